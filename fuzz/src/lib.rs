//! The properties that maskwright is fuzzed against. See `docs/fuzzing.md`.
//!
//! Each is a function of a fuzzer's input that panics on a fault. libFuzzer calls it from `fuzz_targets/`, and
//! `cargo test` calls it on the files of `seeds/` and on seeded random inputs.

mod choices;
mod generate;
mod targets;
#[cfg(test)]
mod tests;
mod walk;

pub use targets::*;

/// How far an input got, so that a test can tell a property that holds from one that never applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was refused, or described nothing to check.
    Refused,
    /// It went through the property's checks.
    Checked,
}
