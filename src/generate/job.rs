//! What one generation is to do.

use super::{GenerateError, Generator};
use crate::{Cancellation, Constraint, ConstraintKind, Detail, Grammar, JsonSchemaOptions};

pub(super) type Parse<T> = fn(&str) -> Result<T, GenerateError>;

/// The constraint as the caller gave it. It is compiled on the generation's thread.
#[derive(Clone, Debug)]
pub(super) enum Subject {
    Schema(String),
    Constraint(Constraint),
    Grammar(Grammar),
}

impl Subject {
    pub fn is_json(&self) -> bool {
        match self {
            Self::Schema(_) => true,
            Self::Constraint(constraint) => constraint.kind() == ConstraintKind::JsonSchema,
            Self::Grammar(grammar) => grammar.constraint().kind() == ConstraintKind::JsonSchema,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Job {
    pub generator: Generator,
    pub subject: Subject,
    pub schema_options: JsonSchemaOptions,
    pub strings: Vec<(String, Constraint)>,
    pub prompt: String,
    pub system: String,
    pub inject: Detail,
    pub max_tokens: usize,
    pub temperature: f32,
    pub seed: Option<u64>,
    pub enforce: bool,
    pub trace: bool,
    pub cancellation: Cancellation,
}

impl Job {
    pub fn grammar(&self) -> Result<Grammar, GenerateError> {
        let constraint = match &self.subject {
            Subject::Grammar(grammar) if self.strings.is_empty() => return Ok(grammar.clone()),
            Subject::Grammar(grammar) => grammar.constraint().clone(),
            Subject::Schema(text) => Constraint::json_schema_with(text, self.schema_options.clone()),
            Subject::Constraint(constraint) => constraint.clone(),
        };
        Ok(self.generator.cache.compile(&constraint.strings(self.strings.clone()))?)
    }

    /// The constraint's description, then the caller's system message.
    pub fn system_message(&self, grammar: &Grammar) -> String {
        let description = grammar.describe(self.inject);
        let separator = if description.is_empty() || self.system.is_empty() { "" } else { "\n\n" };
        format!("{description}{separator}{}", self.system)
    }
}
