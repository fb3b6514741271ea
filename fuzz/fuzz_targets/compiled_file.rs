//! libFuzzer's entry to [`maskwright_fuzz::compiled_file`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maskwright_fuzz::compiled_file(input);
});
