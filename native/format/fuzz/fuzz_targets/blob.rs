#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(dredge_format::blob::verify(&mut &*bytes, || false));
});
