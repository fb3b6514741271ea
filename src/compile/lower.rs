//! Each kind of constraint to its frontend, and what the frontend says back to its place in the source.

use std::sync::Arc;

use maskwright_frontend::json_schema::{Content, Writing};
use maskwright_frontend::{
    Context, Diagnostic, Kind, Library, Resolver, choice, gbnf, json_schema, lark, regex, structural_tag, words,
};
use maskwright_ir::{Analyzed, Budget, Module, RuleId};

use super::composite;
use super::diagnostic::{error_kind, refusal, warning_kind, way_past};
use crate::constraint::compose::{Composite, Form};
use crate::constraint::diagnostic::Report;
use crate::constraint::{Documents, Source};
use crate::{CompileError, Constraint, Place, Warning};

/// One compile, up to the module.
pub(crate) struct Lowering<'a> {
    pub(crate) context: Context<'a>,
    warnings: Vec<Warning>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(budget: &'a Budget, resolver: Option<Arc<Resolver>>) -> Self {
        let mut context = Context::new(budget);
        context.library = Library::new(resolver);
        Self { context, warnings: Vec::new() }
    }

    /// Adds the rules of `constraint`, and returns the one that matches it.
    pub(crate) fn lower(&mut self, constraint: &Constraint) -> Result<RuleId, CompileError> {
        self.lower_with(constraint, &[])
    }

    /// A content is a module of its own, since its rules are escaped once the passes have been over them.
    fn content(&mut self, constraint: &Constraint) -> Result<Analyzed, CompileError> {
        let outer_module = std::mem::take(&mut self.context.module);
        let was_in_string = std::mem::replace(&mut self.context.is_in_string, true);
        // A part that is compiled apart would leave only a stand-in here, and go unescaped.
        let parts = self.context.parts.take();
        let start = self.lower(constraint);
        (self.context.is_in_string, self.context.parts) = (was_in_string, parts);
        let module = std::mem::replace(&mut self.context.module, outer_module).finish(start?);
        maskwright_passes::optimize(module, self.context.budget).map_err(refusal)
    }

    fn lower_with(&mut self, constraint: &Constraint, contents: &[Content<'_>]) -> Result<RuleId, CompileError> {
        // The documents of a composed constraint serve its parts.
        let outer_documents = self.context.library.given.clone();
        self.context.library.given.extend(constraint.documents().clone());
        let lowered = match constraint.source() {
            Source::Choice(choices) => choice::lower(choices, &mut self.context),
            Source::Regex(pattern) => regex::lower(pattern, &mut self.context),
            Source::JsonSchema { text, options } => {
                json_schema::lower_with(text, options, contents, &Writing::default(), &mut self.context)
            }
            Source::Lark { text, options } => lark::lower(text, options, &mut self.context),
            Source::Gbnf(text) => gbnf::lower(text, &mut self.context),
            Source::Substring { document, unit } => words::substring(document, *unit, &mut self.context),
            Source::Text(options) => words::text(options, &mut self.context),
            Source::StructuralTag { text, options } => structural_tag::lower(text, options, &mut self.context),
            Source::Composite(Composite { form: Form::Strings(pointers), parts, .. })
                if matches!(parts[0].source(), Source::JsonSchema { .. }) =>
            {
                let modules: Vec<_> = parts[1..].iter().map(|part| self.content(part)).collect::<Result<_, _>>()?;
                let contents = pointers
                    .iter()
                    .zip(&modules)
                    .map(|(pointer, content)| Content { pointer, module: content.module() });
                Ok(self.lower_with(&parts[0], &contents.collect::<Vec<_>>())?)
            }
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
        self.context.library.given = outer_documents;
        lowered
    }

    /// The module, its warnings, and the documents that the resolver found.
    pub(super) fn finish(self, start: RuleId) -> (Module, Vec<Warning>, Documents) {
        (self.context.module.finish(start), self.warnings, self.context.library.into_found())
    }

    fn report(&self, diagnostic: Diagnostic, constraint: &Constraint) -> Box<Report> {
        let Diagnostic { kind, message, place, help } = diagnostic;
        let (name, text) = match place.document {
            None => (constraint.name().cloned(), constraint.shared_text().cloned()),
            Some(name) => (Some(name.as_str().into()), self.context.library.get(&name)),
        };
        let help = help.or_else(|| if let Kind::Limit(exceeded) = kind { way_past(exceeded) } else { None });
        Box::new(Report { message, help, place: Place::new(name, text, place.span, place.pointer) })
    }
}
