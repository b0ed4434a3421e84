#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(dredge_engine::blob::verify(&mut &*bytes, || false));
});
