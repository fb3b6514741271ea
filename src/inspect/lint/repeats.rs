//! Repeats with no upper bound, in patterns and grammars.

use std::ops::Range;
use std::sync::Arc;

use maskwright_frontend::lark::OpenRepeat;
use maskwright_frontend::regex::{self, Dialect, Flags};
use maskwright_frontend::{gbnf, lark};
use maskwright_ir::Budget;

use super::{Finding, Lint, is_silenced_on_its_line};
use crate::{Constraint, Place};

pub(super) fn lint_regex(constraint: &Constraint, pattern: &str) -> Vec<Finding> {
    let repeats = regex::open_repeats(pattern, Dialect::Whole, Flags::default(), &Budget::default());
    let place = |span| Place::new(constraint.name().cloned(), constraint.shared_text().cloned(), Some(span), None);
    repeats.into_iter().map(|span| finding(place(span), OpenRepeat::Quantifier)).collect()
}

pub(super) fn lint_lark(constraint: &Constraint) -> Vec<Finding> {
    lint_grammar(constraint, |text| lark::open_repeats(text, &Budget::default()))
}

pub(super) fn lint_gbnf(constraint: &Constraint) -> Vec<Finding> {
    let quantifier = |span| (span, OpenRepeat::Quantifier);
    lint_grammar(constraint, |text| gbnf::open_repeats(text, &Budget::default()).into_iter().map(quantifier).collect())
}

fn lint_grammar(constraint: &Constraint, repeats: impl Fn(&str) -> Vec<(Range<usize>, OpenRepeat)>) -> Vec<Finding> {
    let own = constraint.shared_text().map(|text| (constraint.name().cloned(), text));
    let imported = constraint.documents().iter().map(|(name, text)| (Some(Arc::from(&name[..])), text));
    let mut findings = Vec::new();
    for (name, text) in own.into_iter().chain(imported) {
        for (span, kind) in repeats(text) {
            let place = Place::new(name.clone(), Some(text.clone()), Some(span), None);
            findings.extend((!is_silenced_on_its_line(&place, Lint::Unbounded)).then(|| finding(place, kind)));
        }
    }
    findings
}

fn finding(place: Place, kind: OpenRepeat) -> Finding {
    let reason = match (kind, place.text().zip(place.span())) {
        (OpenRepeat::Import, Some((text, span))) => format!("`{}` has no upper bound on its length", &text[span]),
        _ => "this repeat has no upper bound, so a model can stay in it until the token limit".to_owned(),
    };
    let fix = match kind {
        OpenRepeat::Operator => "give it a bound, such as `~ 1..20`",
        OpenRepeat::Quantifier => "give it a bound, such as `{1,20}`",
        OpenRepeat::Import => "define your own terminal, with a bound such as `/[0-9]{1,6}/`",
    };
    Finding::new(Lint::Unbounded, place, reason, fix)
}
