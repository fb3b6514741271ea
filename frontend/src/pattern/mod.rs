//! Regular expressions as they are written: one parser for four dialects, its trees, and their NFAs.

mod char_set;
mod class;
mod escape;
mod nfa;
mod parser;
mod rewrite;
mod simplify;
mod tree;
mod unicode;

pub use char_set::CharSet;
pub use nfa::{Nfa, Rounds, State};
pub(crate) use parser::is_recursion;
pub use parser::open_repeats;
pub(crate) use rewrite::{anywhere, bounds, extract_length, sequence};
pub(crate) use simplify::simplify;
pub use tree::{Node, NodeId, SetId, Tree, Width};

/// Whose reading of a pattern holds, where Python and JavaScript differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// A regex constraint: Python's meaning with ASCII `\d` and `\w`, and JavaScript's syntax where Python has none.
    Whole,
    /// A schema's `pattern`: ECMA-262, found anywhere in the text.
    Search,
    /// A Lark terminal: Python's `re`, with Unicode `\d` and `\w`.
    Python,
    /// XGrammar's `Regex`: a regex constraint with ECMA-262's classes, in which only ASCII letters have a case.
    Xgrammar,
}

/// The flags that a pattern starts with. It may change them inline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// `i`: letters match in either case.
    pub ignore_case: bool,
    /// `m`: `^` and `$` match at each line.
    pub multi_line: bool,
    /// `s`: `.` matches a line break.
    pub dot_all: bool,
    /// `x`: whitespace and `#` comments are skipped.
    pub verbose: bool,
    /// `a`: `\d`, `\w`, `\s`, `\b` and case know only ASCII.
    pub ascii: bool,
}
