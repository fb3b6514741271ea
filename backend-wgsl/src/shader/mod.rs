//! The one shader that serves every grammar: its text, what naga reads from it, and its translations.

#[cfg(feature = "device")]
mod interface;
mod source;
#[cfg(feature = "device")]
mod translate;

#[cfg(feature = "device")]
pub use interface::{Shader, validated};
pub use source::source;
