#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(dredge_engine::options::parse(bytes, b"default"));
});
