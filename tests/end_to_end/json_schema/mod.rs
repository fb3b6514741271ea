//! JSON Schema: examples of each family of keywords, refusals and warnings, and a comparison with a validator.

mod against_validator;
mod changing;
mod diagnostics;
mod dialects;
pub mod distinct_keys;
mod doubles;
mod guidance;
mod keywords;
mod options;
mod random;
mod references;
mod unique;

use std::sync::LazyLock;

use maskwright::{Grammar, JsonSchemaOptions, KeyOrder, Matcher, Vocabulary, WarningKind};
use serde_json::Value;

use crate::support::byte_vocabulary;

static BYTES: LazyLock<Vocabulary> = LazyLock::new(byte_vocabulary);

fn any_order() -> JsonSchemaOptions {
    JsonSchemaOptions::new().key_order(KeyOrder::Any)
}

#[track_caller]
fn compile(schema: &Value, options: JsonSchemaOptions) -> Grammar {
    Grammar::json_schema_with(schema.to_string(), options).unwrap_or_else(|error| panic!("{error}\n{schema}"))
}

/// The matcher after `prefix`, if it takes that much.
fn after(grammar: &Grammar, prefix: &str) -> Option<Matcher> {
    let mut matcher = Matcher::new(grammar, &BYTES).unwrap();
    prefix.bytes().all(|byte| matcher.accept_token(byte.into())).then_some(matcher)
}

fn accepts(grammar: &Grammar, text: &str) -> bool {
    after(grammar, text).is_some_and(|matcher| matcher.is_complete())
}

fn is_narrowed(grammar: &Grammar) -> bool {
    grammar.warnings().iter().any(|warning| warning.kind() == WarningKind::Narrowed)
}

/// Checks texts, in which `'` stands for `"`. A rejected text that ends in `…` must not even be a live prefix.
#[track_caller]
fn judge(grammar: &Grammar, accepted: &[&str], rejected: &[&str]) {
    for text in accepted.iter().map(|text| text.replace('\'', "\"")) {
        assert!(accepts(grammar, &text), "{text} is rejected");
    }
    for text in rejected.iter().map(|text| text.replace('\'', "\"")) {
        match text.strip_suffix('…') {
            Some(prefix) => assert!(after(grammar, prefix).is_none(), "{prefix} is a live prefix"),
            None => assert!(!accepts(grammar, &text), "{text} is accepted"),
        }
    }
}

/// Checks texts whose keys are in the schema's order, under both orders, and that nothing was narrowed.
#[track_caller]
fn exactly(schema: Value, accepted: &[&str], rejected: &[&str]) {
    for options in [JsonSchemaOptions::new(), any_order()] {
        judge(&compile(&schema, options.exact(true)), accepted, rejected);
    }
}
