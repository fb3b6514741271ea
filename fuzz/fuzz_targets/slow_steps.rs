//! libFuzzer's entry to [`maskwright_fuzz::slow_steps`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maskwright_fuzz::slow_steps(input);
});
