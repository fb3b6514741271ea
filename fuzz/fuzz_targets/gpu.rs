//! libFuzzer's entry to [`maskwright_fuzz::gpu`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maskwright_fuzz::gpu(input);
});
