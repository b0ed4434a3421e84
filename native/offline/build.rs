//! Compiles the few things that RocksDB's C API lacks.

use std::env;
use std::path::PathBuf;

fn main() -> Result<(), env::VarError> {
    let sources =
        ["native/hashes", "scratch_db/operands", "scratch_db/recovery", "scratch_db/wide_columns"]
            .map(|name| format!("src/{name}.cc"));
    let rocksdb = PathBuf::from(env::var("DEP_ROCKSDB_CARGO_MANIFEST_DIR")?);
    sources.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    cc::Build::new()
        .cpp(true)
        .std("c++20")
        .flag("-isystem")
        .flag(rocksdb.join("rocksdb/include"))
        .flag("-idirafter")
        .flag(rocksdb.join("rocksdb"))
        // As RocksDB is built: the classes that these files use have other members otherwise.
        .define("NDEBUG", None)
        .flag("-fno-rtti")
        .files(sources)
        .compile("beside_rocksdb");
    Ok(())
}
