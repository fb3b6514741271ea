//! Designs that a mask enforces faithfully, and that make answers worse.

mod answers;
mod keywords;
mod openness;
mod repeats;

use std::fmt;

use maskwright_frontend::json::Value;

#[cfg(feature = "generate")]
pub(crate) use self::answers::is_escape;
use crate::constraint::Source;
use crate::constraint::diagnostic::Report;
use crate::constraint::layout::Notation;
use crate::inspect::schemas::Schemas;
use crate::{Constraint, Grammar, JsonSchemaOptions, Place, WarningKind};
use maskwright_options::named_values;

/// In a comment, this and a list of names silences those lints.
const ALLOW: &str = "lint: allow";

named_values! {
    /// What a [`Finding`] is about.
    Lint as "lint" {
        /// A closed choice or a required boolean with no way to say "none of these".
        NoEscape = "no-escape",
        /// An answer that is generated before its reasoning or evidence.
        AnswerFirst = "answer-first",
        /// A string, an array or a repeat with no upper bound.
        Unbounded = "unbounded",
        /// An object in which the model may invent keys.
        OpenObject = "open-object",
        /// A part that nothing satisfies.
        Unsatisfiable = "unsatisfiable",
        /// A keyword or a required key that looks like a typing mistake.
        Misspelled = "misspelled",
    }
}

/// One place where a constraint's design is likely to make answers worse.
///
/// `{}` gives it on one line, and `{:#}` also shows the source with the place marked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    lint: Lint,
    report: Report,
}

impl Finding {
    fn new(lint: Lint, place: Place, reason: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { lint, report: Report { message: reason.into(), help: Some(fix.into()), place } }
    }

    /// What it is about.
    pub fn lint(&self) -> Lint {
        self.lint
    }

    /// Where it is.
    pub fn place(&self) -> &Place {
        &self.report.place
    }

    /// Why it matters.
    pub fn reason(&self) -> &str {
        &self.report.message
    }

    /// What to change.
    pub fn fix(&self) -> &str {
        self.report.help.as_deref().unwrap_or_default()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: ", self.lint)?;
        self.report.fmt(formatter)
    }
}

impl Grammar {
    /// The findings about this grammar's constraint, in the order of its source.
    ///
    /// A comment such as `lint: allow unbounded, no-escape` silences lints: as `$comment`, for that schema and all
    /// inside it; in a Lark or GBNF grammar, for its line.
    ///
    /// ```
    /// let findings = maskwright::Grammar::regex(r"\d+d6")?.lint();
    /// assert_eq!(findings[0].lint(), maskwright::Lint::Unbounded);
    /// # Ok::<(), maskwright::CompileError>(())
    /// ```
    pub fn lint(&self) -> Vec<Finding> {
        let constraint = self.constraint();
        let mut findings = lint(constraint);
        let warnings = self.warnings().iter().filter(|warning| warning.kind() == WarningKind::Unsatisfiable);
        let schemas = Schemas::read(constraint);
        for warning in warnings {
            let place = warning.place();
            let schema = schemas.as_ref().and_then(|schemas| schemas.root().at(place.pointer()?));
            let is_silenced = match schema {
                Some(schema) => is_silenced(schema, Lint::Unsatisfiable),
                None => is_silenced_on_its_line(place, Lint::Unsatisfiable),
            };
            let is_known = |finding: &Finding| {
                finding.lint == Lint::Unsatisfiable && finding.place().pointer() == place.pointer().or(Some(""))
            };
            if !is_silenced && !findings.iter().any(is_known) {
                let fix = warning.help().unwrap_or("loosen the parts that contradict each other, or remove them");
                findings.push(Finding::new(Lint::Unsatisfiable, place.clone(), warning.message(), fix));
            }
        }
        findings.sort_by_cached_key(|finding| {
            (finding.place().document().map(str::to_owned), finding.place().span().map(|span| span.start))
        });
        findings
    }
}

fn lint(constraint: &Constraint) -> Vec<Finding> {
    match constraint.source() {
        Source::JsonSchema { options, .. } => lint_schema(constraint, options),
        Source::Choice(choices) => answers::lint_choice(constraint, choices).into_iter().collect(),
        Source::Regex(_) => repeats::lint_regex(constraint),
        Source::Lark { .. } => repeats::lint_grammar(constraint, Notation::Lark),
        Source::Gbnf(_) => repeats::lint_grammar(constraint, Notation::Gbnf),
        Source::Composite(composite) => {
            // As a part, a choice is usually a piece of syntax rather than an answer.
            let parts = composite.parts.iter().filter(|part| !matches!(part.source(), Source::Choice(_)));
            parts.flat_map(lint).collect()
        }
    }
}

fn lint_schema(constraint: &Constraint, options: &JsonSchemaOptions) -> Vec<Finding> {
    let Some(schemas) = &Schemas::read(constraint) else { return Vec::new() };
    let mut linter = SchemaLinter { schemas, options, findings: Vec::new() };
    linter.escape(schemas.root());
    for schema in schemas.all() {
        linter.spelling(schema);
        if is_generated(schema) {
            linter.answers(schema);
            linter.openness(schema);
            linter.contradictions(schema);
        }
    }
    linter.findings
}

struct SchemaLinter<'a> {
    schemas: &'a Schemas,
    options: &'a JsonSchemaOptions,
    findings: Vec<Finding>,
}

impl SchemaLinter<'_> {
    fn report(&mut self, lint: Lint, at: Value<'_>, reason: impl Into<String>, fix: impl Into<String>) {
        if !is_silenced(at, lint) {
            self.findings.push(Finding::new(lint, self.schemas.place(at), reason, fix));
        }
    }
}

fn ancestors(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    std::iter::successors(Some(value), |value| value.parent())
}

fn key(value: Value<'_>) -> Option<&str> {
    value.key()?.as_str()
}

/// Whether `schema` shapes a value, rather than testing one that other schemas shape.
fn is_generated(schema: Value<'_>) -> bool {
    let is_test = |value: Value<'_>| {
        matches!(key(value), Some("not" | "if" | "then" | "else" | "contains" | "propertyNames" | "dependentSchemas"))
            && value.parent().and_then(key) != Some("properties")
    };
    !ancestors(schema).any(is_test)
}

fn is_silenced(value: Value<'_>, lint: Lint) -> bool {
    ancestors(value).filter_map(|value| value.get("$comment")?.as_str()).any(|comment| allows(comment, lint))
}

fn is_silenced_on_its_line(place: &Place, lint: Lint) -> bool {
    let rest = place.text().zip(place.span()).and_then(|(text, span)| text[span.start..].lines().next());
    rest.is_some_and(|rest| allows(rest, lint))
}

fn allows(comment: &str, lint: Lint) -> bool {
    comment.split_once(ALLOW).is_some_and(|(_, names)| names.split([' ', ',']).any(|name| name.parse() == Ok(lint)))
}
