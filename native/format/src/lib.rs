//! RocksDB's files: SST, blob, MANIFEST, WAL and OPTIONS. Bytes go in and values come out, or the
//! reverse. Callers open the files.

pub mod blob;
mod coding;
pub mod log;
pub mod manifest;
mod name;
pub mod options;
pub mod sst;
pub mod wal;

pub use name::FileName;
