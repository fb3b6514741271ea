//! Follows all readings of a text abreast, where they enter and leave their recursive rules together.
//!
//! A state is a set of readings, each with its stack. Where several call a rule at once, they go on together in one new
//! rule, and their stacks wait for it. So in `a: "(" a ")" | "x"` beside `b: "(" b ")" | "[" b "))" | "x"`, an `a` learns
//! that the `b` beside it expects `")"`, and never `"))"`. That fails only where a reading may stay in a rule while
//! another reads the same terminal after it.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use maskwright_ir::{Budget, Exceeded, Interner};

use super::readings::Readings;
use crate::lark::network::{Input, Network, Rule, State};

/// A deeper stack comes of recursion that is not called together, and would grow for ever.
const DEEPEST_STACK: usize = 8;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Reading {
    /// The states to return to within the new rule, and last the present one.
    stack: Vec<State>,
    /// Whether it only goes along, and gives the new rule no text.
    is_beside: bool,
}

impl Reading {
    fn then(&self, state: State) -> Self {
        Self { stack: [&self.stack[..], &[state]].concat(), is_beside: self.is_beside }
    }
}

/// The ways on from a set of readings, each with the reading after it. No terminal begins both kinds.
#[derive(Default)]
struct Ways {
    terminals: BTreeMap<usize, Vec<Reading>>,
    /// With the terminals that can come next on that way.
    calls: Vec<(usize, Reading, FixedBitSet)>,
    accepts: bool,
}

struct Follower<'a> {
    plain: &'a Network,
    budget: &'a Budget,
    /// For each state, the terminals that come first, and whether its rule can end instead.
    outlooks: Vec<(FixedBitSet, bool)>,
    nothing: FixedBitSet,
}

/// A network of the same texts, and for each of its states the terminals that other readings may expect there.
type Followed = (Network, Vec<Vec<usize>>);

/// No two terminals of `plain` match one text.
pub(super) fn follow(plain: &Network, budget: &Budget) -> Result<Option<Followed>, Exceeded> {
    let (readings, count) = (Readings::new(plain, budget)?, plain.terminals().last().map_or(0, |last| last + 1));
    let nothing = FixedBitSet::with_capacity(count);
    budget.spend(plain.graph.steps.len() * (50 + count / 8))?;
    let outlook = |state| {
        let mut first = nothing.clone();
        first.extend(readings.expected(state));
        (first, readings.can_end[state])
    };
    let outlooks = (0..plain.graph.steps.len()).map(outlook).collect();
    Follower { plain, budget, outlooks, nothing }.run()
}

impl Follower<'_> {
    fn run(&self) -> Result<Option<Followed>, Exceeded> {
        // With the readings of a state go the terminals that any of them may expect after the new rule.
        let (mut states, mut rules) = (Interner::default(), Interner::default());
        let (mut network, mut beside) = (Network::default(), Vec::new());
        let entering = |rule: usize, is_beside| Reading { stack: vec![self.plain.rules[rule].start], is_beside };
        rules.intern((self.plain.root, states.intern((vec![entering(self.plain.root, false)], self.nothing.clone()))));
        while let Some((readings, outside)) = states.values().get(network.graph.steps.len()).cloned() {
            let (inside, can_end) = self.next(&readings);
            let Some(ways) = self.ways(&readings)?.filter(|_| !can_end || inside.is_disjoint(&outside)) else {
                return Ok(None);
            };
            let (others, _) = self.next(readings.iter().filter(|reading| reading.is_beside));
            beside.push(others.union(if can_end { &outside } else { &self.nothing }).collect::<Vec<_>>());
            self.budget.spend(8 * beside[beside.len() - 1].len())?;

            let from = network.graph.state(self.budget)?;
            network.graph.accepts[from] = ways.accepts;
            let mut state = |mut readings: Vec<Reading>, outside: &FixedBitSet| {
                readings.sort_unstable();
                readings.dedup_by(|later, earlier| later.stack == earlier.stack);
                self.budget.spend(60 * readings.len() + outside.len() / 8)?;
                Ok::<_, Exceeded>(states.intern((readings, outside.clone())))
            };
            for (terminal, readers) in ways.terminals {
                if readers.iter().any(|reading| !reading.is_beside) {
                    network.graph.step(from, Input::Terminal(terminal, Some(0)), state(readers, &outside)? as State);
                }
            }
            for own in BTreeSet::from_iter(ways.calls.iter().filter(|call| !call.1.is_beside).map(|call| call.0)) {
                let first = &self.outlooks[self.plain.rules[own].start].0;
                let together = || ways.calls.iter().filter(|call| call.0 == own || !call.2.is_disjoint(first));
                let waiting = |call: &(usize, Reading, _)| Reading {
                    stack: call.1.stack.clone(),
                    is_beside: call.1.is_beside || call.0 != own,
                };
                let waiting: Vec<Reading> = together().map(waiting).collect();
                let (mut after, can_end) = self.next(&waiting);
                after.union_with(if can_end { &outside } else { &self.nothing });
                let start = state(together().map(|call| entering(call.0, call.0 != own)).collect(), &after)?;
                let callee = rules.intern((own, start)) as usize;
                network.graph.step(from, Input::Rule(callee), state(waiting, &outside)? as State);
            }
        }
        let rule =
            |&(rule, start): &(usize, u32)| Rule { name: self.plain.rules[rule].name.clone(), start: start as State };
        network.rules = rules.values().iter().map(rule).collect();
        Ok(Some((network, beside)))
    }

    /// The terminals that `readings` expect within the new rule, and whether one of them can end it.
    fn next<'b>(&self, readings: impl IntoIterator<Item = &'b Reading>) -> (FixedBitSet, bool) {
        let (mut terminals, mut any_ends) = (self.nothing.clone(), false);
        for reading in readings {
            any_ends |= reading.stack.iter().rev().all(|&state| {
                terminals.union_with(&self.outlooks[state].0);
                self.outlooks[state].1
            });
        }
        (terminals, any_ends)
    }

    /// A call that competes with a terminal goes on its reading's stack, as does one that competes and may read nothing.
    fn ways(&self, readings: &[Reading]) -> Result<Option<Ways>, Exceeded> {
        let (mut ways, mut pending, mut seen) = (Ways::default(), readings.to_vec(), BTreeSet::new());
        let mut direct = self.nothing.clone();
        while !pending.is_empty() {
            while let Some(mut below) = pending.pop() {
                if below.stack.len() > DEEPEST_STACK {
                    return Ok(None);
                }
                let (is_new, top) = (seen.insert(below.clone()), below.stack.pop());
                ways.accepts |= top.is_none() && !below.is_beside;
                let Some(top) = top.filter(|_| is_new) else { continue };
                self.budget.spend(60 * (1 + self.plain.graph.steps[top].len()))?;
                for step in &self.plain.graph.steps[top] {
                    let after = below.then(step.target);
                    if let Input::Terminal(terminal, _) = step.input {
                        direct.insert(terminal);
                        ways.terminals.entry(terminal).or_default().push(after);
                    } else if let Input::Rule(rule) = step.input {
                        let (next, _) = self.next([&after.then(self.plain.rules[rule].start)]);
                        ways.calls.push((rule, after, next));
                    }
                }
                pending.extend(self.plain.graph.accepts[top].then_some(below));
            }
            self.budget.spend(ways.calls.len().pow(2) * (2 + direct.len() / 64))?;
            let calls = std::mem::take(&mut ways.calls);
            for call @ (rule, after, next) in &calls {
                let start = self.plain.rules[*rule].start;
                let rivals = calls.iter().filter(|other| !other.2.is_disjoint(next));
                if !next.is_disjoint(&direct) || self.outlooks[start].1 && rivals.count() > 1 {
                    pending.push(after.then(start));
                } else {
                    ways.calls.push(call.clone());
                }
            }
        }
        Ok(Some(ways))
    }
}
