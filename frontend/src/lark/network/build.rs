//! The network of a grammar as it is written, with the rules that its start needs.

use foldhash::HashMap;

use super::{Input, Network, Rule, State, Step};
use crate::Diagnostic;
use crate::lark::read::symbols::{Scope, Symbol, Symbols, WrittenRule};
use crate::lark::read::syntax::{Expression, Id};

/// The most copies of a group that counted repeats make. Past it, the group becomes a rule.
const MAX_COPIES: u32 = 16;

/// An expression that is yet to be laid between two states. It adds no step into `from` and none out of `to`.
struct Task {
    id: Id,
    from: State,
    to: State,
    /// How many copies of it the repeats around it make.
    copies: u32,
}

struct Builder<'a, 'b> {
    symbols: &'b mut Symbols<'a>,
    network: Network,
    /// Only rules that are called get here, which an argument that its template does not use is not.
    rule_of_written: HashMap<usize, usize>,
    /// Each with its start.
    unbuilt: Vec<(usize, State)>,
    /// That of the rule being built.
    scope: Scope<'a>,
    tasks: Vec<Task>,
}

pub(in crate::lark) fn build(symbols: &mut Symbols<'_>, start: &str) -> Result<Network, Diagnostic> {
    let start = symbols.start(start)?;
    let (network, rule_of_written, unbuilt, scope, tasks) = Default::default();
    let mut builder = Builder { symbols, network, rule_of_written, unbuilt, scope, tasks };
    builder.network.root = builder.rule(start)?;
    while let Some((written, start)) = builder.unbuilt.pop() {
        builder.rule_body(written, start)?;
        while let Some(task) = builder.tasks.pop() {
            builder.lay(task)?;
        }
    }
    Ok(builder.network)
}

impl Builder<'_, '_> {
    fn state(&mut self) -> Result<State, Diagnostic> {
        Ok(self.network.graph.state(self.symbols.budget)?)
    }

    fn empty(&mut self, from: State, target: State) {
        self.network.graph.step(from, Input::Nothing, target);
    }

    fn rule(&mut self, written: usize) -> Result<usize, Diagnostic> {
        let fresh = self.network.rules.len();
        let rule = *self.rule_of_written.entry(written).or_insert(fresh);
        if rule == fresh {
            let start = self.state()?;
            self.network.rules.push(Rule { name: self.symbols.rules[written].name.into(), start });
            self.unbuilt.push((written, start));
        }
        Ok(rule)
    }

    /// Lays a rule's alternatives. One that begins with the rule itself starts from its end, and one that ends with it
    /// returns to its start. So `e: e "+" e | N` becomes the loop `N ("+" N)*`, which is neither recursive nor ambiguous.
    fn rule_body(&mut self, written: usize, start: State) -> Result<(), Diagnostic> {
        let WrittenRule { body, scope, .. } = self.symbols.rules[written].clone();
        let (syntax, end) = (&self.symbols.definitions.syntax, self.state()?);
        self.network.graph.accepts[end] = true;
        self.scope = scope;
        let mut alternatives = vec![body];
        while let Some(alternative) = alternatives.pop() {
            let Some(alternative) = self.symbols.unguarded(alternative, &self.scope)? else { continue };
            let mut items = match &syntax[alternative] {
                Expression::Choice(inner) => {
                    alternatives.extend(inner);
                    continue;
                }
                Expression::Sequence(items) => &items[..],
                _ => std::slice::from_ref(&alternative),
            };
            let (mut from, mut to) = (start, end);
            if let [first, rest @ ..] = items
                && self.is_call_of(written, *first)?
            {
                (from, items) = (end, rest);
            }
            if let [rest @ .., last] = items
                && self.is_call_of(written, *last)?
            {
                (to, items) = (start, rest);
            }
            self.chain(items, from, to, 1)?;
        }
        Ok(())
    }

    fn is_call_of(&mut self, written: usize, id: Id) -> Result<bool, Diagnostic> {
        let syntax = &self.symbols.definitions.syntax;
        let id = syntax.bare(id);
        let is_named =
            matches!(syntax[id], Expression::Name(_) | Expression::Template { .. } | Expression::Applied(..));
        Ok(is_named && self.symbols.symbol(id, &self.scope)? == Symbol::Rule(written))
    }

    fn chain(&mut self, items: &[Id], mut from: State, end: State, copies: u32) -> Result<(), Diagnostic> {
        if items.is_empty() {
            self.empty(from, end);
        }
        for (index, &id) in items.iter().enumerate() {
            let to = if index + 1 == items.len() { end } else { self.state()? };
            self.tasks.push(Task { id, from, to, copies });
            from = to;
        }
        Ok(())
    }

    fn lay(&mut self, Task { id, from, to, copies }: Task) -> Result<(), Diagnostic> {
        self.symbols.budget.spend(60)?;
        let syntax = &self.symbols.definitions.syntax;
        let Some(id) = self.symbols.unguarded(syntax.bare(id), &self.scope)? else { return Ok(()) };
        let is_group =
            matches!(syntax[id], Expression::Choice(_) | Expression::Sequence(_) | Expression::Repeat { .. });
        match syntax[id] {
            Expression::Intersection(_) => {
                let error = syntax.invalid("`&` stands only in a terminal", syntax.span(id));
                return Err(error.with_help("write the name of this rule in upper case"));
            }
            _ if !is_group || copies > MAX_COPIES => {
                let symbol = match is_group {
                    true => Symbol::Rule(self.symbols.rule("group", id, self.scope.clone())?),
                    false => self.symbols.symbol(id, &self.scope)?,
                };
                let input = match symbol {
                    Symbol::Terminal(terminal) => Input::Terminal(terminal, Some(0)),
                    Symbol::Rule(written) => Input::Rule(self.rule(written)?),
                };
                self.network.graph.steps[from].push(Step { input, target: to, origin: Some(id) });
            }
            Expression::Choice(ref alternatives) => {
                self.tasks.extend(alternatives.iter().map(|&id| Task { id, from, to, copies }));
            }
            Expression::Sequence(ref items) => self.chain(items, from, to, copies)?,
            Expression::Repeat { body, min, max, .. } => {
                let turns = max.unwrap_or(min.max(1));
                self.symbols.budget.spend((turns as usize).saturating_mul(200))?;
                let mut state = from;
                for turn in 0..turns {
                    if turn >= min {
                        self.empty(state, to);
                    }
                    let (mut first, next) = (state, self.state()?);
                    if max.is_none() && turn + 1 == turns {
                        first = self.state()?;
                        [state, next].into_iter().for_each(|before| self.empty(before, first));
                    }
                    self.tasks.push(Task { id: body, from: first, to: next, copies: copies.saturating_mul(turns) });
                    state = next;
                }
                self.empty(state, to);
            }
            _ => unreachable!("only groups are left"),
        }
        Ok(())
    }
}
