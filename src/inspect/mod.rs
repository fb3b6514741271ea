//! Looking at a grammar without a model: checking a text, describing, linting, listing, sampling and fuzzing.

pub(crate) mod check;
#[cfg(feature = "compile")]
pub(crate) mod describe;
#[cfg(feature = "compile")]
pub(crate) mod fuzz;
#[cfg(feature = "compile")]
pub(crate) mod lint;
#[cfg(feature = "compile")]
pub(crate) mod listing;
#[cfg(feature = "compile")]
mod outline;
#[cfg(feature = "compile")]
pub(crate) mod sample;
#[cfg(feature = "compile")]
pub(crate) mod walk;
