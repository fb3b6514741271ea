//! Regular sets of texts, as automata over code points, and their lowering to UTF-8.

mod alphabet;
mod char_set;
mod determinize;
mod graph;
mod language;
mod lookaround;
mod minimize;
#[cfg(test)]
pub(crate) mod tests;
mod utf8;

pub use alphabet::Alphabet;
pub use char_set::CharSet;
pub use language::Language;
pub(crate) use language::Spelling;
pub use utf8::{Move, Utf8Builder};
