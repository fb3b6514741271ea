//! Designs that a mask enforces faithfully, and that make answers worse.

mod answers;
mod keywords;
mod openness;
mod repeats;

use std::collections::{HashMap, HashSet};
use std::fmt;

use maskwright_frontend::json::Value;
use maskwright_frontend::json_schema::{Keyword, Outline, Schema};

#[cfg(feature = "generate")]
pub(crate) use self::answers::is_escape;
use crate::constraint::Source;
use crate::constraint::diagnostic::Report;
use crate::inspect::outline::outline;
use crate::{Constraint, Grammar, JsonSchemaOptions, Place, Warning, WarningKind};
use maskwright_options::named_values;

/// In a comment, this and a list of names silences those lints.
const ALLOW: &str = "lint: allow";
/// The keywords whose schemas test a value that other schemas shape.
const TESTS: [Keyword; 7] = {
    use Keyword::*;
    [Not, If, Then, Else, Contains, PropertyNames, DependentSchemas]
};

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
        let warnings = self.warnings().iter().filter(|warning| warning.kind() == WarningKind::Unsatisfiable);
        let mut warnings: Vec<&Warning> = warnings.collect();
        let mut findings = lint(self.constraint(), &mut warnings);
        let pointer = |place: &Place| place.pointer().unwrap_or_default().to_owned();
        let known = findings.iter().filter(|finding| finding.lint == Lint::Unsatisfiable);
        let known: HashSet<String> = known.map(|finding| pointer(finding.place())).collect();
        for warning in warnings {
            let place = warning.place();
            let is_silenced = place.pointer().is_none() && is_silenced_on_its_line(place, Lint::Unsatisfiable);
            if !is_silenced && !known.contains(&pointer(place)) {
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

/// The findings in `constraint`. Those of `warnings` that its schemas silence are removed.
fn lint(constraint: &Constraint, warnings: &mut Vec<&Warning>) -> Vec<Finding> {
    match constraint.source() {
        Source::JsonSchema { options, .. } => lint_schema(constraint, options, warnings),
        Source::Choice(choices) => answers::lint_choice(constraint, choices).into_iter().collect(),
        Source::Regex(pattern) => repeats::lint_regex(constraint, pattern),
        Source::Lark { .. } => repeats::lint_lark(constraint),
        Source::Gbnf(_) => repeats::lint_gbnf(constraint),
        Source::Substring { .. } | Source::StructuralTag { .. } | Source::Text(_) => Vec::new(),
        Source::Composite(composite) => {
            // As a part, a choice is usually a piece of syntax rather than an answer.
            let parts = composite.parts.iter().filter(|part| !matches!(part.source(), Source::Choice(_)));
            parts
                .flat_map(|part| lint(&part.clone().with_documents(constraint.documents().clone()), warnings))
                .collect()
        }
    }
}

fn lint_schema(constraint: &Constraint, options: &JsonSchemaOptions, warnings: &mut Vec<&Warning>) -> Vec<Finding> {
    let Some(outline) = &outline(constraint, options) else { return Vec::new() };
    let (mut silenced, mut is_test) = (Vec::<Vec<Lint>>::new(), Vec::new());
    for schema in outline.schemas() {
        let holder = schema.holder().map(|(holder, keyword)| (holder.index(), keyword));
        is_test.push(holder.is_some_and(|(holder, keyword)| is_test[holder] || TESTS.contains(&keyword)));
        let inherited = holder.map(|(holder, _)| silenced[holder].clone()).unwrap_or_default();
        let own = allowed_by(schema.text(Keyword::Comment).unwrap_or_default());
        silenced.push(own.fold(inherited, |mut all, lint| {
            all.extend((!all.contains(&lint)).then_some(lint));
            all
        }));
    }
    let by_start = |schema: Schema<'_>| (outline.document_of(schema.value()), schema.value().span().start);
    let by_start: HashMap<_, _> = outline.schemas().map(by_start).zip(&silenced).collect();
    warnings.retain(|warning| {
        let place = warning.place();
        let other_document = place.document().filter(|_| place.document() != constraint.name().map(|name| &**name));
        let silenced = place.span().and_then(|span| by_start.get(&(other_document, span.start)));
        !silenced.is_some_and(|lints| lints.contains(&Lint::Unsatisfiable))
    });

    let (choices, extents) = (answers::choices(outline), openness::extents(outline));
    let mut linter = SchemaLinter { constraint, outline, options, silenced, choices, findings: Vec::new() };
    linter.escape(outline.root());
    for schema in outline.schemas() {
        linter.spelling(schema);
        if !is_test[schema.index()] {
            linter.answers(schema);
            linter.openness(schema, extents[schema.index()]);
            linter.contradictions(schema);
        }
    }
    linter.findings
}

/// What depends on other schemas is summed up beforehand, in tables by [`Schema::index`], so linting is linear.
struct SchemaLinter<'a> {
    constraint: &'a Constraint,
    outline: &'a Outline,
    options: &'a JsonSchemaOptions,
    silenced: Vec<Vec<Lint>>,
    choices: Vec<answers::Choices>,
    findings: Vec<Finding>,
}

impl SchemaLinter<'_> {
    fn report(&mut self, lint: Lint, schema: Schema<'_>, reason: impl Into<String>, fix: impl Into<String>) {
        self.report_at(lint, schema, schema.value(), reason.into(), fix.into());
    }

    /// Marks the value `at` in `schema`, at its key if it has one.
    fn report_at(&mut self, lint: Lint, schema: Schema<'_>, at: Value<'_>, reason: String, fix: String) {
        let (name, text) = match self.outline.document_of(at) {
            Some(name) => (Some(name.into()), self.constraint.documents().get(name)),
            None => (self.constraint.name().cloned(), self.constraint.shared_text()),
        };
        // A built-in metaschema has no text here, and is not the user's to mend.
        if text.is_some() && !self.silenced[schema.index()].contains(&lint) {
            let place = Place::new(name, text.cloned(), Some(at.key().unwrap_or(at).span()), Some(at.pointer()));
            self.findings.push(Finding::new(lint, place, reason, fix));
        }
    }
}

fn is_silenced_on_its_line(place: &Place, lint: Lint) -> bool {
    let rest = place.text().zip(place.span()).and_then(|(text, span)| text[span.start..].lines().next());
    rest.is_some_and(|rest| allowed_by(rest).any(|allowed| allowed == lint))
}

fn allowed_by(comment: &str) -> impl Iterator<Item = Lint> {
    comment.split_once(ALLOW).into_iter().flat_map(|(_, names)| names.split([' ', ',']).flat_map(str::parse))
}
