//! Repeats with no upper bound, in patterns and grammars.

use std::ops::Range;
use std::sync::Arc;

use super::{Finding, Lint, is_silenced_on_its_line};
use crate::constraint::layout::{Notation, Piece, pieces};
use crate::{Constraint, Place};

const REASON: &str = "this repeat has no upper bound, so a model can stay in it until the token limit";
const PATTERN_FIX: &str = "give it a bound, such as `{1,20}`";

/// The terminals of Lark's `common` that repeat without a bound. Its whitespace is bounded when generating.
const OPEN_TERMINALS: [&str; 10] = [
    "INT",
    "SIGNED_INT",
    "DECIMAL",
    "FLOAT",
    "SIGNED_FLOAT",
    "NUMBER",
    "SIGNED_NUMBER",
    "ESCAPED_STRING",
    "WORD",
    "CNAME",
];

pub(super) fn lint_regex(constraint: &Constraint) -> Vec<Finding> {
    let repeats = unbounded_repeats(constraint.text().unwrap_or_default());
    let place = |span| Place::new(constraint.name().cloned(), constraint.shared_text().cloned(), Some(span), None);
    repeats.into_iter().map(|span| Finding::new(Lint::Unbounded, place(span), REASON, PATTERN_FIX)).collect()
}

pub(super) fn lint_grammar(constraint: &Constraint, notation: Notation) -> Vec<Finding> {
    let own = constraint.shared_text().map(|text| (constraint.name().cloned(), text));
    let imported = constraint.documents().iter().map(|(name, text)| (Some(Arc::from(&name[..])), text));
    let mut findings = Vec::new();
    for (name, text) in own.into_iter().chain(imported) {
        let mut report = |span, reason: &str, fix: &str| {
            let place = Place::new(name.clone(), Some(text.clone()), Some(span), None);
            if !is_silenced_on_its_line(&place, Lint::Unbounded) {
                findings.push(Finding::new(Lint::Unbounded, place, reason, fix));
            }
        };
        let mut line = "";
        for (piece, span) in pieces(text, notation) {
            if span.start == 0 || text[..span.start].ends_with('\n') {
                line = &text[span.start..];
            }
            match (piece, &text[span.clone()], notation) {
                _ if line.starts_with("%ignore") => {}
                (Piece::Pattern, pattern, _) => {
                    for repeat in unbounded_repeats(pattern) {
                        report(span.start + repeat.start..span.start + repeat.end, REASON, PATTERN_FIX);
                    }
                }
                (Piece::Code, "*" | "+", Notation::Lark) => report(span, REASON, "give it a bound, such as `~ 1..20`"),
                (Piece::Code, "*" | "+" | "{", Notation::Gbnf) => {
                    if let Some(length) = unbounded_repeat(&text.as_bytes()[span.start..]) {
                        report(span.start..span.start + length, REASON, PATTERN_FIX);
                    }
                }
                (Piece::Code, name, _) if line.starts_with("%import common") && OPEN_TERMINALS.contains(&name) => {
                    let reason = format!("`{name}` has no upper bound on its length");
                    report(span, &reason, "define your own terminal, with a bound such as `/[0-9]{1,6}/`");
                }
                _ => {}
            }
        }
    }
    findings
}

/// Where a valid `pattern` has `*`, `+` or `{n,}`.
pub(super) fn unbounded_repeats(pattern: &str) -> Vec<Range<usize>> {
    let pattern = pattern.as_bytes();
    let mut repeats = Vec::new();
    let (mut at, mut is_in_class) = (0, false);
    while let Some(rest) = pattern.get(at..).filter(|rest| !rest.is_empty()) {
        at += match rest {
            [b'\\', ..] => 2,
            [b'[', b':', ..] if is_in_class => rest.iter().position(|&byte| byte == b']').map_or(1, |end| end + 1),
            [b'[', ..] if !is_in_class => {
                is_in_class = true;
                // A `]` that comes first is a member.
                [&b"[]"[..], b"[^]"].into_iter().find(|opening| rest.starts_with(opening)).map_or(1, <[u8]>::len)
            }
            _ if is_in_class => {
                is_in_class = rest[0] != b']';
                1
            }
            _ => unbounded_repeat(rest).inspect(|length| repeats.push(at..at + length)).unwrap_or(1),
        };
    }
    repeats
}

/// The length of the unbounded repeat operator that `text` starts with.
fn unbounded_repeat(text: &[u8]) -> Option<usize> {
    match text {
        [b'*' | b'+', ..] => Some(1),
        [b'{', rest @ ..] => {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            rest[digits..].starts_with(b",}").then_some(digits + 3)
        }
        _ => None,
    }
}
