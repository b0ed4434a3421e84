//! RocksDB folders that no program has open.
