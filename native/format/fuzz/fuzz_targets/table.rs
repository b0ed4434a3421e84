#![no_main]

#[path = "../../tests/support/whole_table.rs"]
mod whole_table;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(whole_table::read(bytes)));
