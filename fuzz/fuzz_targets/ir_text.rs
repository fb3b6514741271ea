//! libFuzzer's entry to [`maskwright_fuzz::ir_text`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maskwright_fuzz::ir_text(input);
});
