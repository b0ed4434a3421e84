//! The boundary between the JVM and Dredge.

mod codec;
mod embedded;
mod exports;
mod handles;
mod host;
mod live;
mod server;
