//! Named sets of characters, and case. The tables are regex-syntax's.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use super::char_set::CharSet;
use super::{Dialect, Flags};

/// Python 3.11 knows Unicode 14, so what later versions added is neither a digit nor a letter to its `re`.
static PYTHON_DIGIT: LazyLock<CharSet> = LazyLock::new(|| built_in(r"[\p{Nd}&&\p{Age=14.0}]"));
static PYTHON_WORD: LazyLock<CharSet> = LazyLock::new(|| built_in(r"[\p{L}\p{N}_&&\p{Age=14.0}]"));

const ASCII_DIGIT: &[(u32, u32)] = &[(0x30, 0x39)];
const ASCII_WORD: &[(u32, u32)] = &[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)];
const ASCII_SPACE: &[(u32, u32)] = &[(0x09, 0x0D), (0x20, 0x20)];
/// The spaces outside ASCII on which all dialects agree.
const WIDE_SPACE: &[(u32, u32)] = &[
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
];

/// The set that regex-syntax reads `class` as.
fn look_up(class: &str) -> Option<CharSet> {
    match regex_syntax::parse(class).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(from_syntax(&class)),
        HirKind::Class(Class::Bytes(class)) => class.to_unicode_class().as_ref().map(from_syntax),
        HirKind::Literal(literal) => str::from_utf8(&literal.0).ok()?.chars().next().map(CharSet::single),
        _ => None,
    }
}

fn built_in(class: &str) -> CharSet {
    look_up(class).expect("regex-syntax has its Unicode tables")
}

fn from_syntax(class: &ClassUnicode) -> CharSet {
    CharSet::from_ranges(class.iter().map(|range| (range.start().into(), range.end().into())).collect())
}

/// `\p{name}`.
pub(super) fn property(name: &str) -> Option<CharSet> {
    let plain = name.chars().all(|character| character.is_ascii_alphanumeric() || " _-=.".contains(character));
    match name {
        "Cs" | "Surrogate" => Some(CharSet::empty()),
        _ => plain.then(|| look_up(&format!(r"\p{{{name}}}")))?,
    }
}

/// `[:name:]` in a class.
pub(super) fn posix(name: &str) -> Option<CharSet> {
    regex_syntax::ast::ClassAsciiKind::from_name(name).and_then(|_| look_up(&format!("[[:{name}:]]")))
}

/// `\d`.
pub(super) fn digit(dialect: Dialect, flags: Flags) -> CharSet {
    if dialect == Dialect::Python && !flags.ascii {
        PYTHON_DIGIT.clone()
    } else {
        CharSet::from_ranges(ASCII_DIGIT.into())
    }
}

/// `\w`.
pub(super) fn word(dialect: Dialect, flags: Flags) -> CharSet {
    if dialect == Dialect::Python && !flags.ascii {
        PYTHON_WORD.clone()
    } else {
        CharSet::from_ranges(ASCII_WORD.into())
    }
}

/// `\s`.
pub(super) fn space(dialect: Dialect, flags: Flags) -> CharSet {
    let own: &[(u32, u32)] = match dialect {
        _ if flags.ascii => return CharSet::from_ranges(ASCII_SPACE.into()),
        Dialect::Whole => &[(0x85, 0x85)],
        Dialect::Search | Dialect::Xgrammar => &[(0xFEFF, 0xFEFF)],
        Dialect::Python => &[(0x1C, 0x1F), (0x85, 0x85)],
    };
    CharSet::from_ranges([ASCII_SPACE, WIDE_SPACE, own].concat())
}

/// What ends a line, for `.` and the line anchors.
pub(super) fn line_break(dialect: Dialect) -> CharSet {
    match dialect {
        Dialect::Search => CharSet::from_ranges(vec![(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)]),
        Dialect::Whole | Dialect::Python | Dialect::Xgrammar => CharSet::single('\n'),
    }
}

/// `set`, and if the flags ignore case, the other cases of its members.
pub(super) fn with_case(set: CharSet, dialect: Dialect, flags: Flags) -> CharSet {
    if !flags.ignore_case {
        return set;
    }
    let is_ascii = flags.ascii || dialect == Dialect::Xgrammar;
    let cased = if is_ascii { CharSet::range('A', 'z') } else { CharSet::range('A', LAST_CASED) };
    let range =
        |&(first, last): &(u32, u32)| Some(ClassUnicodeRange::new(first.try_into().ok()?, last.try_into().ok()?));
    let mut class = ClassUnicode::new(set.intersect(&cased).ranges().iter().filter_map(range));
    class.case_fold_simple();
    let folded = from_syntax(&class).intersect(&cased).union(&set);
    // Python alone takes the Turkish dotted and dotless letters for cases of `i`.
    if dialect == Dialect::Python && !flags.ascii && "iİı".chars().any(|letter| folded.contains(letter)) {
        return folded.union(&CharSet::from_ranges("iIİı".chars().map(|c| (c.into(), c.into())).collect()));
    }
    folded
}

/// The work of [`with_case`], which visits each member.
pub(super) fn case_work(set: &CharSet) -> usize {
    let members = set.ranges().iter().map(|&(first, last)| (last + 1).min(LAST_CASED.into()).saturating_sub(first));
    64 + 4 * members.sum::<u32>() as usize
}

/// No character after the second plane has a case.
const LAST_CASED: char = '\u{1FFFF}';
