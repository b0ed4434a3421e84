//! The boundary between the JVM and Dredge.

mod bridge;
mod embedded;
mod handles;
mod host;
mod live;
mod server;
