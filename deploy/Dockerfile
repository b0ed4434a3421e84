# Fluss's own image, with Dredge in lib/. After ./dev build jars, in the root of the checkout:
#   docker build --file deploy/Dockerfile --tag fluss-dredge:0.9.1-incubating dist
# Dredge stays off until metrics.reporters names it: see docs/install.md.
ARG FLUSS_IMAGE=apache/fluss:0.9.1-incubating
FROM ${FLUSS_IMAGE}
COPY --chown=fluss:fluss dredge-fluss.jar /opt/fluss/lib/
