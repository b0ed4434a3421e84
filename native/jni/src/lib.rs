//! The boundary between the JVM and Dredge.
