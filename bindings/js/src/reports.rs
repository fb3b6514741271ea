//! Errors, warnings and findings as the JSON that `lib/reports.ts` reads.

use std::fmt::{Debug, Display};

use maskwright::{CompileError, LoadError, MatcherError, Mismatch, Place, VocabularyError};
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

/// An error on its way to JavaScript. It is thrown as a string, which tells it from a trap.
pub(crate) struct Refusal(Value);

impl Refusal {
    fn new(class: &str, message: &dyn Display, fields: Value) -> Self {
        Self(json!({"class": class, "message": message.to_string(), "fields": fields}))
    }

    pub(crate) fn of_type(message: impl Display) -> Self {
        Self::new("TypeError", &message, Value::Null)
    }

    pub(crate) fn of_range(message: impl Display) -> Self {
        Self::new("RangeError", &message, Value::Null)
    }

    pub(crate) fn of_vocabulary(message: impl Display) -> Self {
        Self::new("VocabularyError", &message, Value::Null)
    }
}

impl From<Refusal> for JsValue {
    fn from(refusal: Refusal) -> Self {
        refusal.0.to_string().into()
    }
}

pub(crate) fn kind_name(kind: impl Debug) -> String {
    format!("{kind:?}").to_lowercase()
}

pub(crate) fn report(whole: &dyn Display, kind: &str, reason: &str, help: Option<&str>, place: &Place) -> Value {
    let before_end = place.text().zip(place.span()).map(|(text, span)| &text[..span.end]);
    json!({
        "message": whole.to_string(),
        "kind": kind,
        "reason": reason,
        "help": help,
        "document": place.document(),
        "line": place.line(),
        "column": place.column(),
        "endLine": before_end.map(|text| text.split('\n').count()),
        "endColumn": before_end.and_then(|text| text.rsplit('\n').next()).map(|line| line.chars().count() + 1),
        "pointer": place.pointer(),
    })
}

impl From<CompileError> for Refusal {
    fn from(error: CompileError) -> Self {
        let fields = report(&error, &kind_name(error.kind()), error.message(), error.help(), error.place());
        Self::new("CompileError", &error, fields)
    }
}

impl From<Mismatch> for Refusal {
    fn from(mismatch: Mismatch) -> Self {
        let mut fields = report(&mismatch, "mismatch", &mismatch.to_string(), None, mismatch.place());
        fields["offset"] = mismatch.offset().into();
        fields["expected"] = mismatch.expected().into();
        Self::new("MismatchError", &mismatch, fields)
    }
}

impl From<MatcherError> for Refusal {
    fn from(error: MatcherError) -> Self {
        match error {
            MatcherError::Unspellable(_) => Self::of_vocabulary(error),
            MatcherError::TooFewTokens { needed, .. } | MatcherError::TooFewTokensInPart { needed, .. } => {
                Self::new("TokenLimitError", &error, json!({"needed": needed}))
            }
            // Setting up a limit on tokens stops as a compile does.
            MatcherError::Limit { .. } => {
                Self::new("CompileError", &error, report(&error, "limit", &error.to_string(), None, &Place::default()))
            }
            _ => Self::of_range(error),
        }
    }
}

impl From<VocabularyError> for Refusal {
    fn from(error: VocabularyError) -> Self {
        Self::of_vocabulary(error)
    }
}

impl From<LoadError> for Refusal {
    fn from(error: LoadError) -> Self {
        Self::new("LoadError", &error, Value::Null)
    }
}
