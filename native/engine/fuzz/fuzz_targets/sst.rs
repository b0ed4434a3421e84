#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(dredge_engine::sst::read(&mut std::io::Cursor::new(bytes)));
    drop(dredge_engine::sst::filter_shape(&mut std::io::Cursor::new(bytes)));
});
