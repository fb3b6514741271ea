//! Regular sets of texts, as automata over classes of code points, and their lowering to UTF-8.
//!
//! | Step | File | Done by |
//! |---|---|---|
//! | A pattern's sets of characters become a few classes | `alphabet` | us: regex-automata's classes are of bytes |
//! | A search drops the matches that others imply | `gaps` | us |
//! | Its NFA loses its empty edges and its lookaround | `lookaround` | us: regex-automata has no lookaround |
//! | Determinize | `determinize` | regex-automata, or the IR where counts need more |
//! | Minimize | `minimize` | the IR |
//! | Intersect, unite, subtract | `graph` | us: regex-automata has no products |
//! | Spell as bytes | `spell`, `utf8` | regex-syntax gives the byte ranges, and we share their states |
//!
//! Bytes come last because `\p{L}` is one edge over classes and hundreds of states over bytes, and because a JSON
//! string spells some characters as escapes. On MaskBench's patterns, regex-automata's own parser, NFA and DFA over bytes
//! take three times as long as all of this, and its minimizer comes on top.

mod alphabet;
mod determinize;
mod gaps;
mod graph;
mod language;
mod lookaround;
mod minimize;
mod spell;
#[cfg(test)]
pub(crate) mod tests;
mod utf8;

pub use alphabet::Alphabet;
pub use language::Language;
pub(crate) use spell::Spelling;
pub use utf8::{Move, Utf8Builder};
pub(crate) use utf8::{WORK_PER_SPELLED_EDGE, push_range};

pub use crate::pattern::CharSet;
