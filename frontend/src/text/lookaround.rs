//! From a Thompson automaton to a graph: empty edges and lookaround are folded into the states.
//!
//! A thread that passes a lookahead carries it on as a *condition*: the threads of the lookahead's body, which read the
//! same characters until one matches or none is left. A lookbehind's body is started at every position, and the threads
//! of all such bodies are the *context*. Threads in either may carry conditions of their own, so any nesting works.
//!
//! In `(?!ab)[ab]+`, the thread that has read `a` is in the loop, on the condition that `b` does not come next.

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded, Interner};

use super::determinize::Origin;
use super::graph::Graph;
use super::{Alphabet, CharSet};
use crate::pattern::{Nfa, State, Tree};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Thread {
    state: u32,
    /// A number in [`Simulation::conditions`].
    conditions: u32,
}

/// The number of the empty list of conditions.
const UNCONDITIONAL: u32 = 0;

/// What the rest of the text must satisfy.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Condition {
    /// It is empty.
    AtEnd,
    /// One of a set of threads matches a prefix of it, or if `negated` none does.
    Matches { threads: u32, negated: bool },
}

/// What the text so far looks like to assertions.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Context {
    at_start: bool,
    /// A set of threads for each lookbehind, inner ones first.
    behind: Vec<u32>,
}

/// The graph of the texts that `nfa` matches as a whole, and the origin of each state if `nfa` has counted rounds.
pub(super) fn fold(nfa: &Nfa, tree: &Tree, budget: &Budget) -> Result<(Graph, Vec<Origin>), Exceeded> {
    let sets: Vec<&CharSet> = tree.sets().iter().collect();
    let (alphabet, classes) = Alphabet::new(&sets, budget)?;
    let mut simulation = Simulation {
        nfa,
        classes: &classes,
        budget,
        thread_sets: Interner::default(),
        conditions: Interner::default(),
        contexts: Interner::default(),
        advanced: HashMap::default(),
        stepped: HashMap::default(),
        next_contexts: HashMap::default(),
        visited_in: vec![0; nfa.states.len()],
        closures: 0,
    };
    simulation.conditions.intern(Vec::new());
    let start = (Thread { state: nfa.start, conditions: UNCONDITIONAL }, simulation.next_context(None)?);
    let later = simulation.contexts.intern(Context { at_start: false, behind: Vec::new() });
    let (mut seeds, mut threads, mut origins) = (Vec::new(), Vec::new(), Vec::new());
    let graph = Graph::explore(alphabet, start, budget, |(thread, context), steps| {
        let surroundings = (thread.conditions, context);
        origins.extend(nfa.rounds.get(thread.state as usize).map(|&rounds| Origin { rounds, surroundings }));
        seeds.push(thread);
        simulation.close(&mut seeds, context, &mut threads)?;
        let accepts = simulation.matches_at_end(&threads)?;
        for thread in threads.drain(..) {
            let State::Read { set, next } = nfa.states[thread.state as usize] else { continue };
            budget.spend(classes[set.index()].len())?;
            for &class in &classes[set.index()] {
                let after = match (thread.conditions, nfa.lookbehinds.len()) {
                    (UNCONDITIONAL, 0) => Some((UNCONDITIONAL, later)),
                    (conditions, _) => simulation.advance(conditions, context, class)?,
                };
                steps.extend(after.map(|(conditions, context)| (class, (Thread { state: next, conditions }, context))));
            }
        }
        Ok(accepts)
    })?;
    Ok((graph, origins))
}

/// Its methods recurse once for each level of nested lookaround, which the parser bounds.
struct Simulation<'a> {
    nfa: &'a Nfa,
    classes: &'a [Vec<u32>],
    budget: &'a Budget,
    thread_sets: Interner<Vec<Thread>>,
    conditions: Interner<Vec<Condition>>,
    contexts: Interner<Context>,
    /// The results of [`advance`](Self::advance).
    advanced: HashMap<(u32, u32, u32), Option<(u32, u32)>>,
    /// What one condition leaves open after a class and in a context, unless it fails.
    stepped: HashMap<(Condition, u32, u32), Option<u32>>,
    next_contexts: HashMap<Option<(u32, u32)>, u32>,
    /// For each state, the last closure that an unconditional thread reached it in.
    visited_in: Vec<u64>,
    closures: u64,
}

impl Simulation<'_> {
    /// The conditions and the context after a character of `class`, unless a condition fails.
    fn advance(&mut self, conditions: u32, context: u32, class: u32) -> Result<Option<(u32, u32)>, Exceeded> {
        if let Some(&known) = self.advanced.get(&(conditions, context, class)) {
            return Ok(known);
        }
        let next = self.next_context(Some((context, class)))?;
        let advanced = self.step_conditions(conditions, class, next)?.map(|conditions| (conditions, next));
        self.budget.spend(24)?;
        self.advanced.insert((conditions, context, class), advanced);
        Ok(advanced)
    }

    /// The context after a context and a class, or the first one.
    fn next_context(&mut self, previous: Option<(u32, u32)>) -> Result<u32, Exceeded> {
        if let Some(&known) = self.next_contexts.get(&previous) {
            return Ok(known);
        }
        let mut context = Context { at_start: previous.is_none(), behind: Vec::new() };
        for (index, &body) in self.nfa.lookbehinds.iter().enumerate() {
            // A body asks only about the lookbehinds inside it, which come before it.
            self.budget.spend(32 + 4 * index)?;
            let so_far = self.contexts.intern(context.clone());
            let mut seeds = vec![Thread { state: body, conditions: UNCONDITIONAL }];
            if let Some((previous, class)) = previous {
                let threads = self.contexts.values()[previous as usize].behind[index];
                seeds.extend(self.step(threads, class, false, so_far)?);
            }
            let threads = self.closure(seeds, so_far)?;
            context.behind.push(self.thread_sets.intern(threads));
        }
        let next = self.contexts.intern(context);
        self.next_contexts.insert(previous, next);
        Ok(next)
    }

    /// The threads that survive a character. With `keep_matches`, one that has matched waits for its conditions.
    fn step(&mut self, threads: u32, class: u32, keep_matches: bool, after: u32) -> Result<Vec<Thread>, Exceeded> {
        let mut survivors = Vec::new();
        for thread in self.thread_sets.values()[threads as usize].clone() {
            self.budget.spend(8)?;
            let state = match self.nfa.states[thread.state as usize] {
                State::Read { set, next } if self.classes[set.index()].binary_search(&class).is_ok() => next,
                State::Match if keep_matches => thread.state,
                _ => continue,
            };
            let conditions = self.step_conditions(thread.conditions, class, after)?;
            survivors.extend(conditions.map(|conditions| Thread { state, conditions }));
        }
        Ok(survivors)
    }

    fn step_conditions(&mut self, conditions: u32, class: u32, after: u32) -> Result<Option<u32>, Exceeded> {
        let mut open = Vec::new();
        for index in 0..self.conditions.values()[conditions as usize].len() {
            self.budget.spend(6)?;
            let key = (self.conditions.values()[conditions as usize][index], class, after);
            let left = self.stepped.get(&key).copied().map_or_else(|| self.step_condition(key.0, class, after), Ok)?;
            self.stepped.insert(key, left);
            let Some(left) = left else { return Ok(None) };
            open.extend_from_slice(&self.conditions.values()[left as usize]);
        }
        Ok(Some(self.number(open)?))
    }

    /// That none of several threads matches is a condition for each of them. So in `(?!.*(many|banned|words))`, the
    /// thread of `.*`, whose closure is large, is the same condition everywhere, and is stepped once for each class.
    fn step_condition(&mut self, condition: Condition, class: u32, after: u32) -> Result<Option<u32>, Exceeded> {
        self.budget.spend(24)?;
        let Condition::Matches { threads, negated } = condition else { return Ok(None) };
        let seeds = self.step(threads, class, true, after)?;
        let groups = if negated { seeds.into_iter().map(|seed| vec![seed]).collect() } else { vec![seeds] };
        let mut open = Vec::new();
        for seeds in groups {
            let threads = self.closure(seeds, after)?;
            if !self.require(threads, negated, &mut open) {
                return Ok(None);
            }
        }
        Ok(Some(self.number(open)?))
    }

    /// Adds a condition to `open` unless it is decided. Returns false if it has failed.
    fn require(&mut self, threads: Vec<Thread>, negated: bool, open: &mut Vec<Condition>) -> bool {
        if threads.is_empty() {
            return negated;
        }
        if threads.iter().any(|thread| thread.conditions == UNCONDITIONAL && self.has_matched(thread)) {
            return !negated;
        }
        open.push(Condition::Matches { threads: self.thread_sets.intern(threads), negated });
        true
    }

    fn number(&mut self, mut conditions: Vec<Condition>) -> Result<u32, Exceeded> {
        self.budget.spend(24 + 4 * conditions.len())?;
        conditions.sort_unstable();
        conditions.dedup();
        Ok(self.conditions.intern(conditions))
    }

    fn has_matched(&self, thread: &Thread) -> bool {
        matches!(self.nfa.states[thread.state as usize], State::Match)
    }

    fn matches_at_end(&self, threads: &[Thread]) -> Result<bool, Exceeded> {
        self.budget.spend(threads.len())?;
        'threads: for thread in threads.iter().filter(|thread| self.has_matched(thread)) {
            for condition in &self.conditions.values()[thread.conditions as usize] {
                if let &Condition::Matches { threads, negated } = condition
                    && self.matches_at_end(&self.thread_sets.values()[threads as usize])? == negated
                {
                    continue 'threads;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn closure(&mut self, mut seeds: Vec<Thread>, context: u32) -> Result<Vec<Thread>, Exceeded> {
        self.budget.spend(64)?;
        let mut threads = Vec::new();
        self.close(&mut seeds, context, &mut threads)?;
        threads.sort_unstable();
        Ok(threads)
    }

    /// Moves `pending` along empty edges, and adds the threads that read or match to `closed`.
    fn close(&mut self, pending: &mut Vec<Thread>, context: u32, closed: &mut Vec<Thread>) -> Result<(), Exceeded> {
        self.closures += 1;
        let (closure, mut visited) = (self.closures, None);
        while let Some(thread) = pending.pop() {
            let is_new = match thread.conditions {
                UNCONDITIONAL => std::mem::replace(&mut self.visited_in[thread.state as usize], closure) != closure,
                _ => visited.get_or_insert_with(HashSet::default).insert(thread),
            };
            if !is_new {
                continue;
            }
            self.budget.spend(4)?;
            let moved = |state| Thread { state, ..thread };
            match self.nfa.states[thread.state as usize] {
                State::Read { .. } | State::Match => closed.push(thread),
                State::Split { first, second } => pending.extend([moved(second), moved(first)]),
                State::Start { next } => {
                    pending.extend(self.contexts.values()[context as usize].at_start.then_some(moved(next)));
                }
                State::End { next } => {
                    let open =
                        [&self.conditions.values()[thread.conditions as usize][..], &[Condition::AtEnd]].concat();
                    pending.push(Thread { state: next, conditions: self.number(open)? });
                }
                State::Look { behind, negated, body, next } => {
                    let threads = self.look(behind, body, context)?;
                    let mut open = self.conditions.values()[thread.conditions as usize].clone();
                    if self.require(threads, negated, &mut open) {
                        pending.push(Thread { state: next, conditions: self.number(open)? });
                    }
                }
            }
        }
        Ok(())
    }

    /// The threads that decide a lookaround here.
    fn look(&mut self, behind: bool, body: u32, context: u32) -> Result<Vec<Thread>, Exceeded> {
        if !behind {
            return self.closure(vec![Thread { state: body, conditions: UNCONDITIONAL }], context);
        }
        let index = self.nfa.lookbehinds.iter().take_while(|&&start| start != body).count();
        let threads = &self.thread_sets.values()[self.contexts.values()[context as usize].behind[index] as usize];
        self.budget.spend(index + threads.len())?;
        Ok(threads.iter().copied().filter(|thread| self.has_matched(thread)).collect())
    }
}
