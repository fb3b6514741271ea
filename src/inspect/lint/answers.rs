//! Answers that a model is forced into: without a way out, or before it has thought.

use std::collections::HashSet;

use maskwright_frontend::json::{Value, View};

use super::{Finding, Lint, SchemaLinter};
use crate::inspect::schemas::{Property, list, properties, strings};
use crate::{Constraint, Place};

/// Words that make a label an escape, alone or in a phrase such as `none_of_these`.
const ESCAPES: &str = "none other others unknown unclear unsure uncertain undecided undetermined unspecified \
                       unrelated irrelevant neither neutral nothing null na abstain insufficient applicable";
const REASONING: &str =
    "reasoning reason reasons rationale explanation justification evidence analysis thought thoughts thinking";
const ANSWERS: &str = "answer result verdict conclusion decision label category classification prediction score";

const FORCED: &str = "when none of these fits, the mask still forces one, and it looks like any other answer";

/// Whether `label` says "none of these".
pub(crate) fn is_escape(label: &str) -> bool {
    label.is_empty() || label.eq_ignore_ascii_case("n/a") || has_word(label, ESCAPES)
}

/// Whether one of the words of `name`, in any casing style, is among `words`.
fn has_word(name: &str, words: &str) -> bool {
    let mut spaced = String::new();
    let mut follows_lowercase = false;
    for character in name.chars() {
        spaced.extend((follows_lowercase && character.is_uppercase()).then_some(' '));
        spaced.push(if character.is_alphabetic() { character.to_ascii_lowercase() } else { ' ' });
        follows_lowercase = character.is_lowercase();
    }
    spaced.split_whitespace().any(|word| words.split_whitespace().any(|known| known == word))
}

pub(super) fn lint_choice(constraint: &Constraint, choices: &[String]) -> Option<Finding> {
    (choices.len() > 1 && !choices.iter().any(|choice| is_escape(choice))).then(|| {
        let place = Place::new(constraint.name().cloned(), None, None, None);
        Finding::new(Lint::NoEscape, place, FORCED, "add a choice such as \"other\" or \"unknown\"")
    })
}

/// The values of a schema that allows only a listed few.
#[derive(Default)]
struct Closed {
    labels: usize,
    has_boolean: bool,
    has_escape: bool,
}

impl<'a> SchemaLinter<'a> {
    pub(super) fn answers(&mut self, schema: Value<'a>) {
        let properties = properties(schema, crate::inspect::schemas::puts_required_first(self.options));
        // Leaving out an optional key is a way out.
        for property in properties.iter().filter(|property| property.is_required) {
            self.escape(property.schema);
        }
        self.order(&properties);
    }

    pub(super) fn escape(&mut self, schema: Value<'a>) {
        match self.closed(schema) {
            Some(Closed { has_escape: true, .. }) | None => {}
            Some(Closed { has_boolean: true, .. }) => self.report(
                Lint::NoEscape,
                schema,
                "a required boolean forces true or false, even when the input says neither",
                "allow null, or use an enum such as [\"yes\", \"no\", \"unknown\"]",
            ),
            Some(Closed { labels: 2.., .. }) => {
                self.report(
                    Lint::NoEscape,
                    schema,
                    FORCED,
                    "add a value such as \"other\" or \"unknown\", or allow null",
                );
            }
            Some(_) => {}
        }
    }

    fn order(&mut self, properties: &[Property<'a>]) {
        let is_reasoning = |property: &Property<'_>| has_word(property.name, REASONING);
        let Some(position) = properties.iter().position(is_reasoning) else { return };
        let is_answer = |property: &&Property<'a>| {
            has_word(property.name, ANSWERS)
                || self.closed(property.schema).is_some_and(|closed| closed.has_boolean || closed.labels > 1)
        };
        let Some(answer) = properties[..position].iter().find(is_answer) else { return };
        let (name, reasoning) = (answer.name, properties[position].name);
        let mut fix = format!("move {reasoning:?} before {name:?}");
        if properties.is_sorted_by_key(|property| property.name) {
            fix +=
                "; the keys are in alphabetical order, as serde_json leaves them without its `preserve_order` feature";
        }
        let reason = format!("{name:?} is generated before {reasoning:?}, which can then only excuse it");
        self.report(Lint::AnswerFirst, answer.schema, reason, fix);
    }

    /// Follows references and unions. `None` if any branch allows more than listed values.
    fn closed(&self, schema: Value<'a>) -> Option<Closed> {
        let mut closed = Closed::default();
        let (mut pending, mut seen) = (vec![schema], HashSet::new());
        while let Some(schema) = pending.pop() {
            if !seen.insert(schema.id()) {
                continue;
            }
            let literals: Vec<_> = list(schema, "enum").chain(schema.get("const")).collect();
            let only_part = schema.get("allOf").filter(|parts| parts.count() == 1).into_iter().flat_map(Value::items);
            let branches = list(schema, "anyOf").chain(list(schema, "oneOf")).chain(only_part);
            let branches: Vec<_> = branches.chain(self.schemas.target(schema)).collect();
            if literals.is_empty() && branches.is_empty() {
                schema.get("type")?;
                for kind in strings(schema, "type") {
                    match kind {
                        "boolean" => closed.has_boolean = true,
                        "null" => closed.has_escape = true,
                        _ => return None,
                    }
                }
            }
            for literal in literals {
                closed.labels += 1;
                closed.has_escape |= literal.view() == View::Null || literal.as_str().is_some_and(is_escape);
            }
            pending.extend(branches);
        }
        Some(closed)
    }
}
