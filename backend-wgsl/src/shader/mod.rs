//! The one shader that serves every grammar: its text, what naga reads from it, and its translations.

mod interface;
mod source;
mod translate;

pub use interface::{Shader, validated};
pub use source::source;
