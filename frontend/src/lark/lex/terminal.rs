//! The terminals of a grammar: those that it writes, and those that a lexer makes of them.

use std::rc::Rc;

use maskwright_ir::RuleId;

use super::scan::ScanId;
use crate::lark::read::literal::Pattern;
use crate::lark::read::syntax::Id;
use crate::regex::{NodeId, Width};

#[derive(Clone)]
pub(in crate::lark) struct Terminal {
    pub texts: Texts,
    pub name: Rc<str>,
    /// A place where it is written.
    pub origin: Id,
    pub width: Width,
    /// llguidance's attribute.
    pub max_tokens: Option<u32>,
}

/// What a terminal matches. The numbers are those of other terminals.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::lark) enum Texts {
    /// What Python's `re.match` gives.
    Regex { root: NodeId, pattern: Rc<Pattern>, is_narrowed: bool },
    /// A `%json` value, a special token or another grammar. The terminals on either side see it as the edge of the text.
    Opaque(RuleId),
    /// A `%json` value of llguidance's, and the scan that stands in for it.
    Value(RuleId, ScanId),
    /// Nothing, since it comes from Python code.
    Declared,
    /// Nothing.
    Nothing,
    /// A run of ignored terminals.
    Gap(Vec<usize>),
    /// What Lark's basic or contextual lexer reads as this terminal.
    Contested(Vec<Way>),
    /// A scan that is made already, and looks at nothing before it.
    Fixed(ScanId),
    /// A newline terminal up to its last `\n`. The rest is *pending* in the boundary.
    LineBreak(usize),
    /// The pending rest of a line break, where it is this many columns wide.
    Indentation { columns: u32, tab: u32 },
    /// This one character of the pending rest, after which what is left of that is pending.
    Blank(char),
    /// The empty text, where indentation is pending.
    Indent,
    /// The empty text, where indentation is pending or the text ends.
    Dedent,
}

/// One way for a lexer to give a terminal: a regex wins, and its text has that terminal's type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::lark) struct Way {
    pub winner: usize,
    /// The terminals that are tried before, none of which may match.
    pub rivals: Vec<usize>,
    /// The string that the text must be, where a keyword is read as a name.
    pub only: Option<usize>,
    /// The strings that it must not be.
    pub except: Vec<usize>,
}

/// Whether a terminal of this width is likely a counted repeat, which a counter serves better than a state a character.
pub(in crate::lark) fn is_long(width: Width) -> bool {
    [width.min, width.max].iter().any(|width| (16..u64::MAX).contains(width))
}
