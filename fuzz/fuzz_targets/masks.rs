//! libFuzzer's entry to [`maskwright_fuzz::masks`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maskwright_fuzz::masks(input);
});
