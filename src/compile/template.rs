//! A large schema whose lists of strings change from one request to the next is compiled once.
//!
//! Its tables are kept under its text without those [`Lists`]. A later schema with the same frame takes them, with new
//! rules for the lists that changed, and gets what a whole compile would have given it.

use std::ops::Range;
use std::sync::Arc;

use maskwright_backend_cpu::{Relinkable, Tables};
use maskwright_frontend::{Change, Lists, json_schema};
use maskwright_ir::{Budget, Exceeded};

use super::{Analysis, Compiler, refusal};
use crate::constraint::Source;
use crate::{CompileError, Constraint, Place, Warning};

struct Template {
    tables: Relinkable,
    lists: Lists,
    warnings: Vec<Warning>,
}

/// A [`CompileError`], as [`Budget::cached`] can make one.
struct Refused(CompileError);

impl From<Exceeded> for Refused {
    fn from(exceeded: Exceeded) -> Self {
        Self(refusal(exceeded))
    }
}

/// The lists of `constraint`, if it is a large schema that has any.
pub(super) fn lists(constraint: &Constraint) -> Option<Lists> {
    let Source::JsonSchema { text, .. } = constraint.source() else { return None };
    Lists::find(text)
}

impl Compiler {
    /// The tables and the warnings of `constraint`, through a template. `None` if it needs a plain compile.
    pub(super) fn through_template(
        &self,
        constraint: &Constraint,
    ) -> Result<Option<(Tables, Vec<Warning>)>, CompileError> {
        // A resolver may find other documents each time.
        let Some(now) = self.resolver.is_none().then(|| lists(constraint)).flatten() else { return Ok(None) };
        let frame = constraint.with_text(now.frame().into());
        // The first template is for any lists. If one that it cannot replace has changed, that list joins the key.
        let mut pinned: Vec<String> = Vec::new();
        for _ in 0..2 {
            let budget = self.budget();
            let template = self.template((frame.clone(), pinned.clone()), constraint, &budget)?;
            let changes: Vec<_> = now.changes_since(&template.lists).collect();
            if changes.iter().all(|change| matches!(change, Change::Replaces(..))) {
                return Ok(template.filled(&now, constraint, &budget));
            }
            let key = |change| match change {
                Change::Replaces(..) => None,
                Change::Decisive(text) => Some(text.to_owned()),
                Change::NoLongerTag => Some(String::new()),
            };
            pinned = changes.into_iter().filter_map(key).collect();
        }
        Ok(None)
    }

    fn template(
        &self,
        key: (Constraint, Vec<String>),
        constraint: &Constraint,
        budget: &Budget,
    ) -> Result<Arc<Template>, CompileError> {
        let make = |budget: &Budget| {
            let Analysis { analyzed, warnings, lists, .. } =
                self.analyze_within(constraint, budget).map_err(Refused)?;
            Ok(Arc::new(Template { tables: Relinkable::emit(&analyzed), lists: lists.unwrap_or_default(), warnings }))
        };
        let bytes = |template: &Arc<Template>| {
            template.tables.bytes() + 3 * constraint.size_in_bytes() + 512 * template.warnings.len()
        };
        budget.cached(key, make, bytes).map_err(|Refused(error)| error)
    }
}

impl Template {
    /// `None` if a list is malformed, or a limit is near. A plain compile then has the last word, and names the place.
    fn filled(&self, now: &Lists, constraint: &Constraint, budget: &Budget) -> Option<(Tables, Vec<Warning>)> {
        let replacement = |change| {
            let Change::Replaces(rule, text) = change else { return None };
            Some((rule, json_schema::list(text, budget).ok()?))
        };
        let replacements: Vec<_> = now.changes_since(&self.lists).map(replacement).collect::<Option<_>>()?;
        let (is_changed, limits) = (!replacements.is_empty(), budget.limits());
        let tables = self.tables.with(replacements);
        let is_near_a_limit = budget.spent() > limits.work / 4
            || tables.state_count() > limits.states / 4
            || constraint.size_in_bytes() > limits.source_bytes;
        if is_changed && is_near_a_limit {
            return None;
        }
        let moved = |mut warning: Warning| {
            let place = warning.place();
            if place.document() == constraint.name().map(|name| &**name) {
                let span =
                    place.span().map(|Range { start, end }| now.moved(&self.lists, start)..now.moved(&self.lists, end));
                let pointer = place.pointer().map(str::to_owned);
                warning.report.place =
                    Place::new(constraint.name().cloned(), constraint.shared_text().cloned(), span, pointer);
            }
            warning
        };
        Some((tables, self.warnings.iter().cloned().map(moved).collect()))
    }
}
