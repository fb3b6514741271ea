//! Answers that a model is forced into: without a way out, or before it has thought.

use maskwright_frontend::json::{Value, View};
use maskwright_frontend::json_schema::{Keyword, Outline, Property, Schema};

use super::{Finding, Lint, SchemaLinter};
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

/// What a schema lets a model choose from.
#[derive(Clone, Copy)]
pub(super) struct Choices {
    /// Whether some branch allows more than listed values.
    is_open: bool,
    labels: usize,
    has_boolean: bool,
    has_escape: bool,
}

/// The choices of each schema, through references and unions.
pub(super) fn choices(outline: &Outline) -> Vec<Choices> {
    fn branches(schema: Schema<'_>) -> impl Iterator<Item = Schema<'_>> {
        let is_wrapper = schema.get(Keyword::AllOf).is_some_and(|parts| parts.count() == 1);
        let lists = [Keyword::AnyOf, Keyword::OneOf].into_iter().chain(is_wrapper.then_some(Keyword::AllOf));
        lists.flat_map(move |keyword| schema.children(keyword)).chain(schema.targets())
    }
    let own = |schema: Schema<'_>| {
        let labels = schema.literals().count();
        let goes_by_type = labels == 0 && branches(schema).next().is_none();
        let has_type = |test: fn(&str) -> bool| goes_by_type && schema.names(Keyword::Type).any(test);
        let is_way_out = |literal: Value<'_>| literal.view() == View::Null || literal.as_str().is_some_and(is_escape);
        Choices {
            is_open: goes_by_type && schema.get(Keyword::Type).is_none()
                || has_type(|kind| !matches!(kind, "boolean" | "null")),
            labels,
            has_boolean: has_type(|kind| kind == "boolean"),
            has_escape: has_type(|kind| kind == "null")
                || schema.flag(Keyword::Nullable) == Some(true)
                || schema.literals().any(is_way_out),
        }
    };
    outline.summarize(own, branches, |left, right| Choices {
        is_open: left.is_open || right.is_open,
        labels: left.labels.saturating_add(right.labels),
        has_boolean: left.has_boolean || right.has_boolean,
        has_escape: left.has_escape || right.has_escape,
    })
}

impl<'a> SchemaLinter<'a> {
    pub(super) fn answers(&mut self, schema: Schema<'a>) {
        let properties = schema.properties();
        // Leaving out an optional key is a way out.
        for property in properties.iter().filter(|property| property.is_required) {
            self.escape(property.schema);
        }
        self.order(&properties);
    }

    pub(super) fn escape(&mut self, schema: Schema<'a>) {
        match self.closed(schema) {
            Some(Choices { has_escape: true, .. }) | None => {}
            Some(Choices { has_boolean: true, .. }) => self.report(
                Lint::NoEscape,
                schema,
                "a required boolean forces true or false, even when the input says neither",
                "allow null, or use an enum such as [\"yes\", \"no\", \"unknown\"]",
            ),
            Some(Choices { labels: 2.., .. }) => {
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

    fn closed(&self, schema: Schema<'a>) -> Option<Choices> {
        Some(self.choices[schema.index()]).filter(|choices| !choices.is_open)
    }
}
