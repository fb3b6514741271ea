//! The plain productions that Lark makes of a grammar. Their shape decides where LALR has conflicts, so it is Lark's.
//!
//! Options and groups are multiplied out: `a? (b | c)` gives four productions. `x+` is a rule `x | itself x`, which all
//! repeats of the same `x` share.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use maskwright_ir::Exceeded;

use crate::Diagnostic;
use crate::lark::read::symbols::{Scope, Symbol, Symbols, WrittenRule};
use crate::lark::read::syntax::{Expression, Id, Span, is_terminal};

/// From this count on, Lark builds a counted repeat of helper rules.
const LONG_REPEAT: u32 = 50;
/// The most symbols in such a helper.
const HELPER_LENGTH: u32 = 5;

/// A beginning that some productions of one rule share. The items of a rule form a trie, parents first.
pub(super) struct Item {
    pub rule: usize,
    pub previous: Option<(usize, Symbol)>,
    pub next: Vec<(Symbol, usize)>,
    /// Whether a production ends here.
    pub is_complete: bool,
}

pub(super) struct Nonterminal {
    pub name: String,
    pub priority: i128,
    pub span: Span,
    /// The item that has read nothing.
    pub first: usize,
}

#[derive(Default)]
pub(super) struct Productions {
    pub rules: Vec<Nonterminal>,
    pub items: Vec<Item>,
    pub start: usize,
}

impl Productions {
    pub fn new(symbols: &mut Symbols<'_>, start: &str) -> Result<Self, Diagnostic> {
        let (definitions, start) = (symbols.definitions, symbols.start(start)?);
        let span = definitions.syntax.span(symbols.rules[start].body).clone();
        let (productions, rule_of_written, unbuilt, shapes, expansions, helpers) = Default::default();
        let mut builder = Builder { symbols, productions, rule_of_written, unbuilt, shapes, expansions, helpers, span };
        builder.productions.start = builder.rule(start);
        // Rules that the start does not reach count too, since their terminals can stay in the basic lexer.
        for name in definitions.order.iter().filter(|name| !is_terminal(name)) {
            let rule = &definitions.names[name];
            if rule.parameters.is_empty() && !matches!(definitions.syntax[rule.body()], Expression::Declared) {
                let written = builder.symbols.rule(name, rule.body(), Scope::default())?;
                builder.rule(written);
            }
        }
        while let Some((rule, WrittenRule { body, scope, .. })) = builder.unbuilt.pop() {
            let shape = builder.expand(body, &scope)?;
            builder.define(rule, shape)?;
        }
        Ok(builder.productions)
    }

    /// The terminals of the rules that Lark keeps. It drops those that no other names, so a cycle of unused ones stays.
    pub fn terminals(&self) -> impl Iterator<Item = usize> {
        let (mut uses, mut callees) = (vec![0; self.rules.len()], vec![Vec::new(); self.rules.len()]);
        uses[self.start] = 1;
        for item in &self.items {
            if let Some((_, Symbol::Rule(callee))) = item.previous.filter(|(_, it)| *it != Symbol::Rule(item.rule)) {
                uses[callee] += 1;
                callees[item.rule].push(callee);
            }
        }
        let mut dropped: Vec<usize> = (0..uses.len()).filter(|&rule| uses[rule] == 0).collect();
        while let Some(rule) = dropped.pop() {
            for &callee in &callees[rule] {
                uses[callee] -= 1;
                dropped.extend((uses[callee] == 0).then_some(callee));
            }
        }
        self.items.iter().filter_map(move |item| match item.previous {
            Some((_, Symbol::Terminal(terminal))) if uses[item.rule] > 0 => Some(terminal),
            _ => None,
        })
    }

    /// The symbols that lead to `item`.
    pub fn path(&self, item: usize) -> Vec<Symbol> {
        let back = std::iter::successors(self.items[item].previous, |&(item, _)| self.items[item].previous);
        let mut symbols: Vec<Symbol> = back.map(|(_, symbol)| symbol).collect();
        symbols.reverse();
        symbols
    }
}

/// An expression whose repeats have become rules. Equal ones have equal numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    Symbol(Symbol),
    Choice(Vec<usize>),
    Sequence(Vec<usize>),
}

/// What a helper rule is made for: `Loop(x)` is `x+`, and the others are steps of a long counted repeat.
#[derive(PartialEq, Eq, Hash)]
enum Helper {
    Loop(usize),
    Exactly(usize),
    Fewer(usize),
}

struct Builder<'a, 'b> {
    symbols: &'b mut Symbols<'a>,
    productions: Productions,
    rule_of_written: HashMap<usize, usize>,
    unbuilt: Vec<(usize, WrittenRule<'a>)>,
    shapes: HashMap<Shape, usize>,
    /// The productions of each shape.
    expansions: Vec<Rc<[Vec<Symbol>]>>,
    helpers: HashMap<Helper, usize>,
    /// The repeat that is being expanded.
    span: Span,
}

impl<'a> Builder<'a, '_> {
    fn add_rule(&mut self, name: String, priority: i128, span: Span) -> usize {
        let Productions { rules, items, .. } = &mut self.productions;
        rules.push(Nonterminal { name, priority, span, first: items.len() });
        items.push(Item { rule: rules.len() - 1, previous: None, next: Vec::new(), is_complete: false });
        rules.len() - 1
    }

    fn rule(&mut self, written: usize) -> usize {
        if let Some(&known) = self.rule_of_written.get(&written) {
            return known;
        }
        let source = self.symbols.rules[written].clone();
        let definition = &self.symbols.definitions.names[source.name];
        let rule = self.add_rule(source.name.into(), definition.priority, definition.span.clone());
        self.rule_of_written.insert(written, rule);
        self.unbuilt.push((rule, source));
        rule
    }

    fn define(&mut self, rule: usize, shape: usize) -> Result<(), Exceeded> {
        let Productions { rules, items, .. } = &mut self.productions;
        let mut children = HashMap::default();
        for production in self.expansions[shape].iter() {
            self.symbols.budget.spend(10 + 60 * production.len())?;
            let last = production.iter().fold(rules[rule].first, |item, &symbol| {
                *children.entry((item, symbol)).or_insert_with(|| {
                    let child = items.len();
                    items.push(Item { rule, previous: Some((item, symbol)), next: Vec::new(), is_complete: false });
                    items[item].next.push((symbol, child));
                    child
                })
            });
            items[last].is_complete = true;
        }
        Ok(())
    }

    fn shape(&mut self, shape: Shape) -> Result<usize, Exceeded> {
        let budget = self.symbols.budget;
        if let Some(&known) = self.shapes.get(&shape) {
            return Ok(known);
        }
        let weight = |productions: &[Vec<Symbol>]| productions.iter().map(|it| 24 + 6 * it.len()).sum::<usize>();
        let mut productions = Vec::new();
        match &shape {
            Shape::Symbol(symbol) => productions.push(vec![*symbol]),
            Shape::Choice(parts) => {
                budget.spend(parts.iter().map(|&part| weight(&self.expansions[part])).sum())?;
                let mut seen = HashSet::default();
                productions.extend(
                    parts.iter().flat_map(|&it| self.expansions[it].iter()).filter(|it| seen.insert(*it)).cloned(),
                );
            }
            Shape::Sequence(parts) => {
                productions.push(Vec::new());
                for tails in parts.iter().map(|&part| &self.expansions[part]) {
                    budget.spend(productions.len().saturating_mul(weight(tails)))?;
                    if let [tail] = &tails[..] {
                        productions.iter_mut().for_each(|head| head.extend(tail));
                        continue;
                    }
                    budget.spend(weight(&productions).saturating_mul(tails.len()))?;
                    productions =
                        productions.iter().flat_map(|head| tails.iter().map(|it| [&head[..], it].concat())).collect();
                    productions.sort_unstable();
                    productions.dedup();
                }
            }
        }
        self.expansions.push(productions.into());
        self.shapes.insert(shape, self.expansions.len() - 1);
        Ok(self.expansions.len() - 1)
    }

    /// The shape of a body, made from the inside out.
    fn expand(&mut self, body: Id, scope: &Scope<'a>) -> Result<usize, Diagnostic> {
        let syntax = &self.symbols.definitions.syntax;
        let (mut pending, mut done) = (vec![(body, false)], Vec::new());
        while let Some((id, has_parts)) = pending.pop() {
            if !has_parts {
                pending.push((id, true));
                pending.extend(syntax.parts(id).iter().rev().map(|&part| (part, false)));
                continue;
            }
            let parts = done.split_off(done.len() - syntax.parts(id).len());
            done.push(match syntax[id] {
                Expression::Choice(_) => self.shape(Shape::Choice(parts))?,
                Expression::Sequence(_) => self.shape(Shape::Sequence(parts))?,
                Expression::Repeat { min, max, .. } => {
                    self.span = syntax.span(id).clone();
                    self.repeat(parts[0], min, max)?
                }
                _ => match self.symbols.symbol(id, scope)? {
                    Symbol::Rule(written) => {
                        let rule = self.rule(written);
                        self.shape(Shape::Symbol(Symbol::Rule(rule)))?
                    }
                    terminal => self.shape(Shape::Symbol(terminal))?,
                },
            });
        }
        Ok(done[0])
    }

    fn repeat(&mut self, body: usize, min: u32, max: Option<u32>) -> Result<usize, Exceeded> {
        let nothing = self.shape(Shape::Sequence(Vec::new()))?;
        let Some(max) = max else {
            let many = self.helper(Helper::Loop(body), |this, itself| {
                let again = this.shape(Shape::Sequence(vec![itself, body]))?;
                this.shape(Shape::Choice(vec![body, again]))
            })?;
            return if min == 0 { self.shape(Shape::Choice(vec![many, nothing])) } else { Ok(many) };
        };
        if max < LONG_REPEAT {
            let counts: Result<_, _> = (min..=max).map(|count| self.run(&[(body, count)])).collect();
            return self.shape(Shape::Choice(counts?));
        }

        // Each helper takes the last one `times` times, and then the body `more` times.
        let mut owed = body;
        for (times, more) in factors(min.into()) {
            owed = self.exactly(owed, times, body, more)?;
        }
        if min == max {
            return Ok(owed);
        }
        // `fewer` takes any count of the body below that of `full`.
        let (mut full, mut fewer, steps) = (body, nothing, factors(u64::from(max - min) + 1));
        for (index, &(times, more)) in steps.iter().enumerate() {
            let mut runs: Vec<_> = (0..times).map(|count| [(full, count), (fewer, 1)]).collect();
            runs.extend((0..more).map(|count| [(full, times), (body, count)]));
            let runs = runs.iter().map(|run| self.run(run)).collect::<Result<_, _>>()?;
            let choice = self.shape(Shape::Choice(runs))?;
            fewer = self.helper(Helper::Fewer(choice), |_, _| Ok(choice))?;
            if index + 1 < steps.len() {
                full = self.exactly(full, times, body, more)?;
            }
        }
        self.shape(Shape::Sequence(vec![owed, fewer]))
    }

    /// Each shape so many times, in turn.
    fn run(&mut self, parts: &[(usize, u32)]) -> Result<usize, Exceeded> {
        self.shape(Shape::Sequence(parts.iter().flat_map(|&(shape, count)| (0..count).map(move |_| shape)).collect()))
    }

    fn exactly(&mut self, last: usize, times: u32, body: usize, more: u32) -> Result<usize, Exceeded> {
        let run = self.run(&[(last, times), (body, more)])?;
        self.helper(Helper::Exactly(run), |_, _| Ok(run))
    }

    /// The shape of a call of the helper. `body` gets that shape too.
    fn helper(
        &mut self,
        key: Helper,
        body: impl FnOnce(&mut Self, usize) -> Result<usize, Exceeded>,
    ) -> Result<usize, Exceeded> {
        if let Some(&known) = self.helpers.get(&key) {
            return Ok(known);
        }
        let rule = self.add_rule("repeat".into(), 0, self.span.clone());
        let call = self.shape(Shape::Symbol(Symbol::Rule(rule)))?;
        self.helpers.insert(key, call);
        let body = body(self, call)?;
        self.define(rule, body).map(|()| call)
    }
}

/// The steps `n = times * n + more` that lead from 1 to `count`, each as long a helper as fits.
fn factors(mut count: u64) -> Vec<(u32, u32)> {
    let mut steps = Vec::new();
    while count > HELPER_LENGTH.into() {
        let split = |times: u32| (times, (count % u64::from(times)) as u32);
        let step = (3..=HELPER_LENGTH).rev().map(split).find(|(times, more)| times + more <= HELPER_LENGTH);
        steps.push(step.unwrap_or(split(2)));
        count /= u64::from(steps[steps.len() - 1].0);
    }
    steps.push((count as u32, 0));
    steps.reverse();
    steps
}
