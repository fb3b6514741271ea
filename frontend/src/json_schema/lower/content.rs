//! The rules of strings whose content is a grammar.

use maskwright_ir::{Rule, RuleId};

use super::Lowerer;
use crate::json::NodeId;
use crate::json_schema::algebra::Union;
use crate::json_text::content;
use crate::{Diagnostic, Kind};

impl Lowerer<'_, '_, '_> {
    pub(super) fn content_rules(&mut self, union: &Union<'_>) -> Result<Vec<RuleId>, Diagnostic> {
        let mut rules = Vec::new();
        for key @ (schema, within) in &union.strings.contents {
            if !self.contents.contains_key(key) {
                let rule = content::string_of(self.algebra.contents.module(*schema), within, self.context);
                let rule = self.placed(rule, *schema)?;
                self.contents.insert(key.clone(), rule);
            }
            rules.extend(self.contents[key]);
        }
        Ok(rules)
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
        self.used_contents.insert(schema);
        let lowered = lowered.map_err(|error| self.algebra.documents.place(error, schema))?;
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
