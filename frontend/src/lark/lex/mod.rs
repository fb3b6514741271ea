//! What a terminal matches after a *boundary*, and the boundaries that it leaves.
//!
//! Where a terminal ends depends on the text after it: `NAME "from"` does not take `afrom`. A boundary holds that
//! condition, with what a lookbehind needs of the text before. The texts of a terminal after a boundary are a *scan*.

mod attempt;
mod contest;
mod formula;
mod hindsight;
mod lines;
mod matching;
pub(super) mod scan;
pub(super) mod scanner;
mod synonyms;
pub(super) mod terminal;
