//! The one regex that a terminal stands for.
//!
//! Lark joins the texts of a terminal's parts and only then parses them, so `/a|b/ "c"` means `a|bc`. This does the same.

use std::cmp::Reverse;
use std::rc::Rc;

use foldhash::HashMap;
use maskwright_ir::Budget;

use super::definitions::Definitions;
use super::irregular::{self, Parsed};
use super::literal::Pattern;
use super::syntax::{Expression, Id};
use crate::regex::{Flags, Tree, Width};
use crate::{Diagnostic, Kind};

pub(in crate::lark) struct Patterns<'a> {
    definitions: &'a Definitions,
    budget: &'a Budget,
    /// Whether Lark compiles each regex by itself, as its dynamic lexers do.
    is_alone: bool,
    known: HashMap<Id, Rc<Pattern>>,
    /// The regex literals met so far, of which one is likely at fault when a joined text does not parse.
    regexes: Vec<Id>,
}

impl<'a> Patterns<'a> {
    pub fn new(definitions: &'a Definitions, is_alone: bool, budget: &'a Budget) -> Self {
        Self { definitions, budget, is_alone, known: HashMap::default(), regexes: Vec::new() }
    }

    /// The pattern of an expression inside a terminal.
    pub fn of(&mut self, root: Id) -> Result<Rc<Pattern>, Diagnostic> {
        for id in self.definitions.syntax.inside_out(root, &self.known, |id| self.parts(id))? {
            let pattern = self.join(id)?;
            self.budget.check_source(pattern.value.len()).and(self.budget.spend(100 + 15 * pattern.value.len()))?;
            self.known.insert(id, pattern);
        }
        Ok(self.known[&root].clone())
    }

    /// Parses the pattern of `id`, which [`of`](Self::of) has made.
    pub fn parse(&self, id: Id, tree: &mut Tree) -> Result<Parsed, Diagnostic> {
        let pattern = &self.known[&id];
        if !pattern.is_regex {
            let root =
                tree.literal(&pattern.value, Flags { ignore_case: !pattern.flags.is_empty(), ..Flags::default() });
            return Ok(Parsed { root, width: tree.width(root), is_narrowed: false });
        }
        let parse = |id: Id, tree: &mut Tree| {
            let parsed = irregular::parse(&self.known[&id].to_regex(), self.is_alone, tree, self.budget);
            parsed.map_err(|error| self.definitions.syntax.place(error, self.definitions.syntax.span(id)))
        };
        parse(id, tree).map_err(|error| {
            let alone = self.regexes.iter().rev().filter_map(|&literal| parse(literal, tree).err());
            alone.into_iter().find(|alone| alone.message == error.message).unwrap_or(error)
        })
    }

    fn width(&self, id: Id) -> Result<Width, Diagnostic> {
        Ok(self.parse(id, &mut Tree::default())?.width)
    }

    fn parts(&self, id: Id) -> &'a [Id] {
        match &self.definitions.syntax[id] {
            Expression::Name(_) => self.definitions.bindings.get(&id).map_or(&[], std::slice::from_ref),
            _ => self.definitions.syntax.parts(id),
        }
    }

    fn join(&mut self, id: Id) -> Result<Rc<Pattern>, Diagnostic> {
        let (syntax, parts) = (&self.definitions.syntax, self.parts(id));
        self.budget.spend(parts.iter().map(|part| self.known[part].value.len()).sum())?;
        Ok(Rc::new(match (&syntax[id], parts) {
            (Expression::Literal(pattern), _) => {
                self.regexes.extend(pattern.is_regex.then_some(id));
                pattern.clone()
            }
            (Expression::Repeat { body, suffix, .. }, _) => {
                let body = &self.known[body];
                Pattern { value: format!("(?:{}){suffix}", body.to_regex()), is_regex: true, flags: body.flags.clone() }
            }
            (_, [only]) => return Ok(self.known[only].clone()),
            (Expression::Sequence(_), []) => Pattern::default(),
            (Expression::Sequence(_), _) => {
                Pattern::regex(parts.iter().map(|part| self.known[part].to_regex()).collect())
            }
            // `re` keeps the first alternative that matches, so Lark puts the widest first.
            (Expression::Choice(_), _) => {
                let mut ranked = Vec::with_capacity(parts.len());
                for &part in parts {
                    let (pattern, width) = (&self.known[&part], self.width(part)?);
                    ranked.push((Reverse((width.max, width.min, pattern.value.chars().count())), pattern.to_regex()));
                }
                ranked.sort_by_key(|(rank, _)| *rank);
                let texts: Vec<String> = ranked.into_iter().map(|(_, text)| text).collect();
                Pattern::regex(format!("(?:{})", texts.join("|")))
            }
            _ => {
                let message = "a template, `%json`, a special token or a declared name cannot be part of a terminal or of `%ignore`";
                let error = Diagnostic::new(Kind::Unsupported, message).with_help("use it in a rule");
                return Err(syntax.place(error, syntax.span(id)));
            }
        }))
    }
}
