#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(dredge_format::sst::read(&mut std::io::Cursor::new(bytes)));
    drop(dredge_format::sst::filter_shape(&mut std::io::Cursor::new(bytes)));
});
