//! Which of a folder's OPTIONS files is read.

use dredge_engine::options_file;

const OPTIONS: &str = include_str!("../../format/tests/samples/rocksdb-8.options");

#[test]
fn the_newest_finished_options_file_counts() {
    let folder = tempfile::tempdir().unwrap();
    for (name, levels) in [("999999", 3), ("1000000", 4), ("1000001.dbtmp", 5)] {
        let text = OPTIONS.replace("num_levels=7", &format!("num_levels={levels}"));
        std::fs::write(folder.path().join(format!("OPTIONS-{name}")), text).unwrap();
    }
    assert_eq!(options_file::read(folder.path(), b"default").unwrap().levels, 4);
}
