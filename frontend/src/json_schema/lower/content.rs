//! The rules of strings whose content is a grammar.

use maskwright_ir::{Rule, RuleId};

use super::Lowerer;
use crate::json::NodeId;
use crate::json_schema::algebra::Union;
use crate::json_text::content;
use crate::text::{Language, WORK_PER_SPELLED_EDGE};
use crate::{Diagnostic, Kind};

impl Lowerer<'_, '_, '_> {
    pub(super) fn content_rules(&mut self, union: &Union<'_>) -> Result<Vec<RuleId>, Diagnostic> {
        let mut rules = Vec::new();
        for key @ (schema, within) in &union.strings.contents {
            if !self.contents.contains_key(key) {
                let rule = self.content_rule(*schema, within);
                let rule = self.placed(rule, *schema)?;
                self.contents.insert(key.clone(), rule);
            }
            rules.extend(self.contents[key]);
        }
        Ok(rules)
    }

    fn content_rule(&mut self, schema: NodeId, within: &Language) -> Result<Option<RuleId>, Diagnostic> {
        let module = self.algebra.contents.module(schema);
        if !self.algebra.options.exact
            && let Some(rule) = content::tallied(module.rule(module.start), within, self.context)?
        {
            let message = "this string has two large counts, so no white space or other separator follows the last word or \
                           round that its grammar allows";
            self.algebra.warn(Kind::Narrowed, schema, message);
            return Ok(Some(rule));
        }
        content::string_of(module, within, self.context)
    }

    /// The same strings as leaves, for items that must differ.
    pub(super) fn content_leaves(&mut self, union: &Union<'_>) -> Result<Vec<Rule>, Diagnostic> {
        let mut leaves = Vec::new();
        for (schema, within) in &union.strings.contents {
            let leaf = content::leaf_of(self.algebra.contents.module(*schema), within, self.context.budget);
            leaves.extend(self.placed(leaf, *schema)?);
        }
        Ok(leaves)
    }

    fn placed<T>(&mut self, lowered: Result<Option<T>, Diagnostic>, schema: NodeId) -> Result<Option<T>, Diagnostic> {
        // Making the content has paid for one use of it.
        let rules = self.algebra.contents.module(schema).rules.iter();
        let copied =
            if self.used_contents.insert(schema) { 0 } else { rules.map(|it| it.automaton().all_edges().len()).sum() };
        let paid = self.context.budget.spend(WORK_PER_SPELLED_EDGE * copied).map_err(Diagnostic::from);
        let lowered = paid.and(lowered).map_err(|error| self.algebra.documents.place(error, schema))?;
        if lowered.is_none() {
            self.algebra.warn(
                Kind::Unsatisfiable,
                schema,
                "no text of the grammar for this string satisfies its schema",
            );
        }
        Ok(lowered)
    }

    /// A pointer to the wrong place would leave the string that was meant free, and nobody would know.
    pub(super) fn refuse_unused_contents(&self) -> Result<(), Diagnostic> {
        let has_other_cause = self.algebra.warnings().iter().any(|warning| warning.kind == Kind::Unsatisfiable);
        match self.algebra.contents.schemas().find(|schema| !self.used_contents.contains(schema)) {
            Some(schema) if !has_other_cause || self.used_contents.is_empty() => {
                let error = Diagnostic::new(
                    Kind::Invalid,
                    "`strings` points here, but no string value of the output comes from here",
                );
                let help = "point to the schema of a string; for the strings of an array, that is its `items`";
                Err(self.algebra.documents.place(error.with_help(help), schema))
            }
            _ => Ok(()),
        }
    }
}
