//! Each kind of constraint to its frontend, and what the frontend says back to its place in the source.

use std::sync::Arc;

use maskwright_frontend::{Context, Diagnostic, Kind, choice, gbnf, json_schema, lark, regex};
use maskwright_ir::{Budget, Exceeded, Module, RuleId};

use super::documents::{Library, Resolver};
use super::{composite, options};
use crate::constraint::compose::Composite;
use crate::constraint::diagnostic::Report;
use crate::constraint::{Documents, Source};
use crate::{CompileError, Constraint, ErrorKind, JsonSchemaOptions, Place, Warning, WarningKind};

/// One compile, up to the module.
pub(crate) struct Lowering<'a> {
    pub(crate) context: Context<'a>,
    warnings: Vec<Warning>,
    /// The documents of the constraints met so far. Those of a composed constraint serve its parts.
    documents: Documents,
    library: Option<Arc<Library>>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(budget: &'a Budget, resolver: Option<Arc<Resolver>>) -> Self {
        let library = resolver.map(Library::new).map(Arc::new);
        Self { context: Context::new(budget), warnings: Vec::new(), documents: Documents::new(), library }
    }

    /// Adds the rules of `constraint`, and returns the one that matches it.
    pub(crate) fn lower(&mut self, constraint: &Constraint) -> Result<RuleId, CompileError> {
        let outer_documents = self.documents.clone();
        self.documents.extend(constraint.documents().clone());
        let lowered = match constraint.source() {
            Source::Choice(choices) => choice::lower(choices, &mut self.context),
            Source::Regex(pattern) => regex::lower(pattern, &mut self.context),
            Source::JsonSchema { text, options } => {
                json_schema::lower(text, &self.json_schema_options(options), &mut self.context)
            }
            Source::Lark { text, options } => {
                let options = options::of_lark(options, self.json_schema_options(&options.json));
                lark::lower(text, &options, &mut self.context)
            }
            Source::Gbnf(text) => gbnf::lower(text, &mut self.context),
            Source::Composite(Composite { form, parts, .. }) => {
                let parts: Vec<RuleId> = parts.iter().map(|part| self.lower(part)).collect::<Result<_, _>>()?;
                composite::lower(form, &parts, &mut self.context)
            }
        };
        for diagnostic in std::mem::take(&mut self.context.warnings) {
            let kind = warning_kind(diagnostic.kind);
            self.warnings.push(Warning { kind, report: self.report(diagnostic, constraint) });
        }
        let lowered = lowered.map_err(|diagnostic| CompileError {
            kind: error_kind(diagnostic.kind),
            report: self.report(diagnostic, constraint),
        });
        self.documents = outer_documents;
        lowered
    }

    /// The module, its warnings, and the documents that the resolver found.
    pub(super) fn finish(self, start: RuleId) -> (Module, Vec<Warning>, Documents) {
        let found = self.library.map(|library| library.found().clone()).unwrap_or_default();
        (self.context.module.finish(start), self.warnings, found)
    }

    fn json_schema_options(&self, options: &JsonSchemaOptions) -> json_schema::Options {
        json_schema::Options {
            documents: self.documents.iter().map(|(name, text)| (name.clone(), text.to_string())).collect(),
            loader: self.library.clone().map(|library| json_schema::Loader(Arc::new(move |name| library.find(name)))),
            ..options::of_json_schema(options)
        }
    }

    fn report(&self, diagnostic: Diagnostic, constraint: &Constraint) -> Box<Report> {
        let Diagnostic { kind, message, place, help } = diagnostic;
        let (name, text) = match place.document {
            None => (constraint.name().cloned(), constraint.shared_text().cloned()),
            Some(name) => {
                let found = || self.library.as_ref()?.found().get(&name).cloned();
                (Some(name.as_str().into()), self.documents.get(&name).cloned().or_else(found))
            }
        };
        let help = help.or_else(|| if let Kind::Limit(exceeded) = kind { way_past(exceeded) } else { None });
        Box::new(Report { message, help, place: Place::new(name, text, place.span, place.pointer) })
    }
}

/// The refusal for a limit that was passed at no place in particular.
pub(crate) fn refusal(exceeded: Exceeded) -> CompileError {
    let report = Report { message: exceeded.to_string(), help: way_past(exceeded), place: Place::default() };
    CompileError { kind: error_kind(Kind::Limit(exceeded)), report: Box::new(report) }
}

fn way_past(exceeded: Exceeded) -> Option<String> {
    let limit = match exceeded {
        Exceeded::SourceBytes(_) => "source_bytes",
        Exceeded::Nesting(_) => "nesting",
        Exceeded::States(_) => "states",
        Exceeded::Work(_) => "work",
        Exceeded::Cancelled => return None,
    };
    Some(format!("simplify the constraint, or raise `{limit}` in the compile's limits"))
}

fn error_kind(kind: Kind) -> ErrorKind {
    match kind {
        Kind::Invalid | Kind::Unsatisfiable => ErrorKind::Invalid,
        Kind::Unsupported | Kind::Narrowed | Kind::Annotation => ErrorKind::Unsupported,
        Kind::Limit(Exceeded::Cancelled) => ErrorKind::Cancelled,
        Kind::Limit(_) => ErrorKind::Limit,
    }
}

fn warning_kind(kind: Kind) -> WarningKind {
    match kind {
        Kind::Narrowed | Kind::Limit(_) | Kind::Unsupported => WarningKind::Narrowed,
        Kind::Annotation | Kind::Invalid => WarningKind::Annotation,
        Kind::Unsatisfiable => WarningKind::Unsatisfiable,
    }
}
