//! What a reading expects next, and what other readings of the same text may expect beside it.
//!
//! llguidance has one lexer for all readings, and a thread of ours knows only its own. Take `a: "x" "." | "(" a ")"` beside
//! `b: "x" ".." | "[" b "]"`: after the `x` of an `a`, a `b` is under way too, and its `".."` keeps `"."` from ending before
//! a dot. Which readings go together is no context-free matter, so they are overestimated. A further rival only takes
//! texts away, which keeps that sound.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded, Interner};

use crate::lark::flow;
use crate::lark::network::{Input, Network, State};

/// Past this many reads, all those of one terminal count as one.
const MOST_READS: usize = 2_048;

/// By a state and the place of a step among its steps, the terminals that other readings may expect after that step.
/// A step whose text no other reading takes has no entry.
pub(super) type Doubts = HashMap<(State, usize), BTreeSet<usize>>;

/// Sets of *reads*, each of which is a terminal with the state that it leads to.
pub(super) struct Readings<'a> {
    /// No step reads nothing. For [`doubts`](Self::doubts), it is as [`Network::inline`] leaves it.
    network: &'a Network,
    budget: &'a Budget,
    reads: Interner<(usize, State)>,
    /// The read of each terminal with each of its targets.
    read_of: HashMap<(usize, State), usize>,
    /// Whether the rule can end from each state without reading.
    pub can_end: Vec<bool>,
    /// For each state, what comes first before its rule ends.
    first: Vec<FixedBitSet>,
    /// What can come after each rule, whoever calls it.
    after_rule: Vec<FixedBitSet>,
    after_read: Vec<FixedBitSet>,
}

/// The other readings, as far as they are known.
struct Others {
    /// What they may read next, where this one is in each state.
    in_state: Vec<FixedBitSet>,
    /// The same, where this one has just finished each rule.
    after_rule: Vec<FixedBitSet>,
    /// The states to which each rule returns.
    returns: Vec<Vec<State>>,
    reads_of_terminal: HashMap<usize, Vec<usize>>,
    stale: BTreeSet<State>,
    doubts: Doubts,
}

impl Others {
    fn join(&mut self, state: State, reads: &FixedBitSet) {
        if !reads.is_subset(&self.in_state[state]) {
            self.in_state[state].union_with(reads);
            self.stale.insert(state);
        }
    }
}

impl<'a> Readings<'a> {
    pub fn new(network: &'a Network, budget: &'a Budget) -> Result<Self, Exceeded> {
        let (mut calls, mut steps, states) = (Vec::new(), Vec::new(), network.graph.steps.len());
        for (state, own) in network.graph.steps.iter().enumerate() {
            budget.spend(40 * own.len())?;
            for step in own {
                match step.input {
                    Input::Rule(rule) => calls.push((state, rule, step.target)),
                    Input::Terminal(terminal, _) => steps.push((state, (terminal, step.target))),
                    Input::Nothing | Input::Ban(_) => unreachable!("the dialect has no bans"),
                }
            }
        }
        let distinct: BTreeSet<_> = steps.iter().map(|step| step.1).collect();
        let (mut reads, is_coarse) = (Interner::default(), distinct.len() > MOST_READS);
        let number = |&(terminal, target): &_| reads.intern((terminal, if is_coarse { 0 } else { target })) as usize;
        let read_of: HashMap<_, _> = distinct.iter().copied().zip(distinct.iter().map(number)).collect();
        let (start, count) = (|rule: usize| network.rules[rule].start, reads.values().len());
        let ends = (0..states).filter(|&state| network.graph.accepts[state]).collect();
        let can_end = flow::can_end(states, ends, calls.iter().map(|&(from, rule, to)| [from, start(rule), to]));

        // The sets lie in one row: what comes first in each state, what comes next there, after each rule and read.
        let (next, after_rule, after_read) = (states, 2 * states, 2 * states + network.rules.len());
        budget.spend((after_read + count + 3 * calls.len()).saturating_mul(60 + count / 16))?;
        let (mut sets, mut edges) = (vec![FixedBitSet::with_capacity(count); after_read + count], Vec::new());
        steps.iter().for_each(|(state, step)| sets[*state].insert(read_of[step]));
        edges.extend(distinct.iter().map(|step| (after_read + read_of[step], next + step.1)));
        for (from, rule, to) in calls {
            edges.extend([(from, start(rule)), (after_rule + rule, next + to)]);
            edges.extend(can_end[start(rule)].then_some((from, to)));
        }
        for (state, &can_end) in can_end.iter().enumerate() {
            edges.push((next + state, state));
            edges.extend(can_end.then(|| (next + state, after_rule + rule_of(network, state))));
        }
        flow::spread(&mut sets, edges.into_iter().map(|(from, to)| (from as u32, to as u32)).collect());
        let (after_read, after_rule) = (sets.split_off(after_read), sets.split_off(after_rule));
        sets.truncate(next);
        Ok(Self { network, budget, reads, read_of, can_end, first: sets, after_rule, after_read })
    }

    /// The terminals that can come first from `state`, before its rule ends.
    pub fn expected(&self, state: State) -> impl Iterator<Item = usize> {
        self.terminals(&self.first[state])
    }

    /// The terminals that can follow `rule` somewhere.
    pub fn after_rule(&self, rule: usize) -> impl Iterator<Item = usize> {
        self.terminals(&self.after_rule[rule])
    }

    /// The terminals that can follow `terminal` somewhere.
    pub fn after_terminal(&self, terminal: usize) -> Result<BTreeSet<usize>, Exceeded> {
        self.budget.spend(20 * self.after_read.len())?;
        let mut after = FixedBitSet::new();
        let own = self.reads.values().iter().zip(&self.after_read).filter(|(read, _)| read.0 == terminal);
        own.for_each(|(_, reads)| after.union_with(reads));
        Ok(self.terminals(&after).collect())
    }

    fn terminals(&self, reads: &FixedBitSet) -> impl Iterator<Item = usize> {
        reads.ones().map(|read| self.reads.values()[read].0)
    }

    /// `twins` lists for each terminal the others that match one of its texts.
    ///
    /// Another reading is followed by its next reads alone, and so returns to any caller. It goes on only while it can
    /// read the same texts as this one, so a grammar in which each text tells which step to take has no doubts.
    pub fn doubts(&self, twins: &[Vec<usize>]) -> Result<Doubts, Exceeded> {
        let Network { graph, rules, .. } = self.network;
        let mut others = Others {
            in_state: vec![FixedBitSet::new(); graph.steps.len()],
            after_rule: vec![FixedBitSet::new(); rules.len()],
            returns: vec![Vec::new(); rules.len()],
            reads_of_terminal: HashMap::default(),
            stale: (0..graph.steps.len()).collect(),
            doubts: Doubts::default(),
        };
        for (read, &(terminal, _)) in self.reads.values().iter().enumerate() {
            others.reads_of_terminal.entry(terminal).or_default().push(read);
        }
        for step in graph.steps.iter().flatten() {
            if let Input::Rule(rule) = step.input {
                others.returns[rule].push(step.target);
            }
        }
        while let Some(state) = others.stale.pop_first() {
            self.pass_on(state, twins, &mut others)?;
        }
        Ok(others.doubts)
    }

    /// Takes the others along each way out of `state`. Those that take another way from there join them.
    fn pass_on(&self, state: State, twins: &[Vec<usize>], others: &mut Others) -> Result<(), Exceeded> {
        let Network { graph, rules, .. } = self.network;
        let (rule, count) = (rule_of(self.network, state), self.reads.values().len());
        let work_of_set = 10 + count / 64;
        self.budget.spend(4 * work_of_set)?;
        let through_call = |callee: usize, target: State| {
            let (start, mut reads) = (rules[callee].start, self.first[rules[callee].start].clone());
            if self.can_end[start] {
                reads.union_with(&self.first[target]);
                reads.extend(self.after_rule[rule].ones().filter(|_| self.can_end[target]));
            }
            reads
        };

        // What is read whichever step this reading takes: by the others, after the rule, or through two steps.
        let (mut anyway, mut by_steps) = (FixedBitSet::with_capacity(count), FixedBitSet::with_capacity(count));
        anyway.union_with(&others.in_state[state]);
        if graph.accepts[state] {
            let left_behind = &anyway | &self.first[state];
            if !left_behind.is_subset(&others.after_rule[rule]) {
                self.budget.spend(work_of_set * others.returns[rule].len())?;
                others.after_rule[rule].union_with(&left_behind);
                others.returns[rule].clone().into_iter().for_each(|target| others.join(target, &left_behind));
            }
            anyway.union_with(&self.after_rule[rule]);
        }
        for step in &graph.steps[state] {
            let mut add = |read| anyway.extend(by_steps.put(read).then_some(read));
            match step.input {
                Input::Rule(callee) => through_call(callee, step.target).ones().for_each(add),
                Input::Terminal(terminal, _) => add(self.read_of[&(terminal, step.target)]),
                _ => {}
            }
        }

        for (index, step) in graph.steps[state].iter().enumerate() {
            match step.input {
                Input::Rule(callee) => {
                    let mut beside = through_call(callee, step.target);
                    self.budget.spend(6 * work_of_set + beside.count_ones(..))?;
                    beside.symmetric_difference_with(&by_steps);
                    beside.union_with(&anyway);
                    others.join(rules[callee].start, &beside);
                }
                Input::Terminal(terminal, _) => {
                    let (own, mut after) = (self.read_of[&(terminal, step.target)], None);
                    let alike = twins[terminal].iter().chain([&terminal]);
                    for reads in alike.filter_map(|it| others.reads_of_terminal.get(it)) {
                        self.budget.spend(5 + reads.len())?;
                        for &read in reads.iter().filter(|&&read| anyway[read] || by_steps[read] && read != own) {
                            self.budget.spend(work_of_set)?;
                            after.get_or_insert_with(FixedBitSet::new).union_with(&self.after_read[read]);
                        }
                    }
                    if let Some(after) = after {
                        self.budget.spend(20 * after.count_ones(..))?;
                        others.doubts.insert((state, index), self.terminals(&after).collect());
                        others.join(step.target, &after);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn rule_of(network: &Network, state: State) -> usize {
    network.rules.partition_point(|rule| rule.start <= state) - 1
}
