//! Refusals and warnings, with their place in the source.

use std::ops::Range;

use maskwright_ir::Exceeded;

/// What a diagnostic is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The source is malformed.
    Invalid,
    /// The source is well formed, but uses a construct that cannot be enforced.
    Unsupported,
    /// A limit was passed.
    Limit(Exceeded),
    /// Only a subset of the valid texts is accepted.
    Narrowed,
    /// A part of the source constrains nothing.
    Annotation,
    /// Nothing satisfies a part of the source.
    Unsatisfiable,
}

/// Where a diagnostic points.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The URI or file name of another document that the source refers to, when the place is in one.
    pub document: Option<String>,
    /// A range of bytes in that document, or in the source.
    pub span: Option<Range<usize>>,
    /// The JSON pointer, in a schema.
    pub pointer: Option<String>,
}

/// A refusal or a warning: the cause, the place and a way out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    /// What it is about.
    pub kind: Kind,
    /// The cause, naming the construct.
    pub message: String,
    /// Boxed, so that a `Result` stays small.
    pub place: Box<Location>,
    /// A way out.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A diagnostic without a place.
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), place: Box::default(), help: None }
    }

    /// This diagnostic, at a range of bytes.
    pub fn at(mut self, span: Range<usize>) -> Self {
        self.place.span = Some(span);
        self
    }

    /// This diagnostic, with a way out.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<Exceeded> for Diagnostic {
    fn from(exceeded: Exceeded) -> Self {
        Self::new(Kind::Limit(exceeded), exceeded.to_string())
    }
}
