//! Compiles the one call that RocksDB's C API lacks.

use std::env;
use std::path::PathBuf;

fn main() -> Result<(), env::VarError> {
    let source = "src/workshop/wide_columns.cc";
    let rocksdb = PathBuf::from(env::var("DEP_ROCKSDB_CARGO_MANIFEST_DIR")?);
    println!("cargo::rerun-if-changed={source}");
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        .flag("-isystem")
        .flag(rocksdb.join("rocksdb/include"))
        .file(source)
        .compile("wide_columns");
    Ok(())
}
