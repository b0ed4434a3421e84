# Values for Fluss's own Helm chart. Pass this file after your own values: see docs/install.md.

image:
  # Built from deploy/Dockerfile, and pushed to the registry that image.registry names.
  repository: fluss-dredge
  tag: 0.9.1-incubating

metrics:
  # This replaces your list, so name every reporter that you use.
  reporters: prometheus,dredge
  dredge:
    # The chart demands a port for each reporter. Dredge opens none.
    port: 1
