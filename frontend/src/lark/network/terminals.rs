//! The terminals of the network: regexes, `%json` values and special tokens, each made once.

use maskwright_ir::RuleId;

use super::{Builder, Terminal};
use crate::lark::syntax::{Expression, Id};
use crate::regex::Node;
use crate::{Diagnostic, Kind, json_schema, special_token};

impl Builder<'_, '_, '_> {
    /// Lark checks only the terminals that are read, which an unused argument of a template is not.
    pub(super) fn check_width(&self, terminal: usize) -> Result<(), Diagnostic> {
        let syntax = &self.definitions.syntax;
        match &self.network.terminals[terminal] {
            &(Terminal::Regex(root, _), ref name, id) if self.network.tree.width(root).min == 0 => Err(syntax
                .invalid(format!("the terminal `{name}` can match the empty text"), syntax.span(id))
                .with_help("make it match at least one character, and put a `?` after its uses in rules")),
            _ => Ok(()),
        }
    }

    pub(super) fn terminal(&mut self, id: Id, name: Option<&str>) -> Result<usize, Diagnostic> {
        if let Some(&known) = self.terminal_of_expression.get(&id) {
            return Ok(known);
        }
        let syntax = &self.definitions.syntax;
        let inner = match &syntax[id] {
            Expression::Choice(alternatives) if alternatives.len() == 1 => alternatives[0],
            _ => id,
        };
        let opaque = match &syntax[inner] {
            Expression::Json(schema) => Some((self.schema(schema, inner)?, "%json")),
            Expression::Special(text) => {
                let rule = special_token::lower(text, self.context);
                Some((rule.map_err(|error| syntax.place(error, syntax.span(inner)))?, text.as_str()))
            }
            _ => None,
        };
        let terminal = match opaque {
            Some((rule, text)) => {
                self.network.terminals.push((Terminal::Opaque(rule), name.unwrap_or(text).into(), inner));
                self.network.terminals.len() - 1
            }
            None => self.regex(id, name)?,
        };
        self.terminal_of_expression.insert(id, terminal);
        Ok(terminal)
    }

    fn schema(&mut self, schema: &str, id: Id) -> Result<RuleId, Diagnostic> {
        let syntax = &self.definitions.syntax;
        let whole = syntax.span(id);
        let relocate = |diagnostic: &mut Diagnostic| {
            if diagnostic.place.document.is_none() {
                let inside = diagnostic.place.span.take().unwrap_or(0..schema.len());
                diagnostic.place.span = Some(whole.start + inside.start..whole.start + inside.end);
                diagnostic.place.document.clone_from(&syntax.files[whole.file]);
            }
        };
        let earlier = self.context.warnings.len();
        let mut rule = json_schema::lower(schema, &self.options.json, self.context);
        self.context.warnings[earlier..].iter_mut().chain(rule.as_mut().err()).for_each(relocate);
        rule
    }

    pub(super) fn regex(&mut self, id: Id, name: Option<&str>) -> Result<usize, Diagnostic> {
        let pattern = self.patterns.of(id)?;
        if let Some(&known) = self.terminal_of_pattern.get(&pattern) {
            return Ok(known);
        }
        let (syntax, tree) = (&self.definitions.syntax, &mut self.network.tree);
        let earlier = tree.ids().len();
        let root = self.patterns.parse(id, tree)?;
        let mark = if pattern.is_regex { '/' } else { '"' };
        let name =
            name.map_or_else(|| format!("{mark}{:.40}{mark}", pattern.value.replace('\n', "\\n")), str::to_owned);
        for node in tree.ids().skip(earlier) {
            if let Node::Look { behind: true, body, .. } = *tree.node(node)
                && (tree.has_assertions(body) || tree.width(body).fixed().is_none())
            {
                let message =
                    format!("a lookbehind in `{name}` has no fixed width, or holds an anchor or a lookaround");
                let error = Diagnostic::new(Kind::Unsupported, message).with_help("write several simple lookbehinds");
                return Err(syntax.place(error, syntax.span(id)));
            }
        }
        self.network.terminals.push((Terminal::Regex(root, pattern.clone()), name, id));
        self.terminal_of_pattern.insert(pattern, self.network.terminals.len() - 1);
        Ok(self.network.terminals.len() - 1)
    }
}
