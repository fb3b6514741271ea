//! The rules of the IR.
//!
//! A rule is written once for each set of exits that some caller tells apart, and a terminal likewise. In most places
//! what follows cannot extend what came before, so all exits are alike and there is one copy.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use maskwright_ir::{Accept, Bounds, Edge, Label, Leaf, Rule, RuleId, StateId};

use super::lex::scan::{Boundary, Scan, ScanId, ScanState, reduce};
use super::lex::terminal::{Texts, is_long};
use super::network::State;
use super::product::{Change, Product, Situation};
use super::returns::{Read, Reading, Returns};
use crate::regex::Dialect;
use crate::text::{Language, Move, Utf8Builder, WORK_PER_SPELLED_EDGE};
use crate::{Context, Diagnostic, compose};

/// A terminal is spelled out in its rule if it is short and no step reads more characters than this.
const MAX_INLINE_CHARACTERS: u32 = 10;

/// Short is at most this many states, or for one character this many ranges.
const MAX_INLINE_SIZE: usize = 100;

/// From this many states on, the passes spent as long on copying rules as all else took, and no step was faster for it.
const LARGE_GRAMMAR: usize = 1_000;

/// Adds the rules, and returns that of the whole text.
pub(super) fn emit(
    product: &mut Product<'_, '_>,
    max_ignored: Option<u32>,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    let mut ranges_of_class = vec![Vec::new(); product.scanner.alphabet().len()];
    for (first, last, class) in product.scanner.alphabet().runs() {
        ranges_of_class[class as usize].push((first, last));
    }
    let exits = product.final_exits();
    let (rules, leaves, returns, unwritten, states) = Default::default();
    let mut emitter =
        Emitter { product, context, max_ignored, ranges_of_class, rules, leaves, returns, unwritten, states };
    let start = emitter.rule(0, exits);
    while let Some((id, instance, exits)) = emitter.unwritten.pop() {
        let rule = emitter.write(instance, &exits)?;
        emitter.context.module.define(id, rule);
    }
    if emitter.states > LARGE_GRAMMAR {
        emitter.context.module.factored(emitter.rules.into_values());
    }
    Ok(start)
}

struct Emitter<'a, 'b, 'c, 'd> {
    product: &'a mut Product<'b, 'c>,
    context: &'a mut Context<'d>,
    max_ignored: Option<u32>,
    ranges_of_class: Vec<Vec<(u32, u32)>>,
    rules: HashMap<(usize, Vec<Change>), RuleId>,
    leaves: HashMap<(ScanId, Vec<Boundary>), RuleId>,
    returns: HashMap<(usize, State, Situation), Rc<Returns>>,
    unwritten: Vec<(RuleId, usize, Vec<Change>)>,
    /// The states of all that is written so far.
    states: usize,
}

/// One rule while it is written.
struct Draft<'a> {
    bytes: Utf8Builder,
    entry: Situation,
    exits: &'a [Change],
    /// By the state of the network, the situation as far as it matters there, and the ways in which the rule may end.
    states: HashMap<(State, Situation, Vec<bool>), StateId>,
    arrivals: HashMap<(State, Change), Option<StateId>>,
    readings: HashMap<Reading, Vec<Edge>>,
    pending: Vec<(StateId, State, Change)>,
    /// The readings that states have yet to get.
    unread: Vec<(StateId, Reading)>,
}

impl Emitter<'_, '_, '_, '_> {
    fn rule(&mut self, instance: usize, mut exits: Vec<Change>) -> RuleId {
        exits.sort_unstable();
        *self.rules.entry((instance, exits)).or_insert_with_key(|(_, exits)| {
            let id = self.context.module.declare();
            self.unwritten.push((id, instance, exits.clone()));
            id
        })
    }

    /// The texts of `instance` that leave one of the sorted `exits`.
    fn write(&mut self, instance: usize, exits: &[Change]) -> Result<Rule, Diagnostic> {
        let network = self.product.network;
        let (rule, entry) =
            (&network.rules[self.product.instances[instance].rule], self.product.instances[instance].entry);
        let (bytes, states, arrivals, readings, pending, unread) = Default::default();
        let mut draft = Draft { bytes, entry, exits, states, arrivals, readings, pending, unread };
        self.arrive(&mut draft, rule.start, Change::default())?;
        while let Some((from, state, change)) = draft.pending.pop() {
            self.context.budget.check_states(self.states + draft.bytes.automaton.state_count())?;
            if network.graph.accepts[state] && exits.binary_search(&change).is_ok() {
                draft.bytes.automaton.set_accept(from, Accept::Yes);
            }
            for step in &network.graph.steps[state] {
                if let Some(change) = self.product.without_reading(step, change) {
                    if let Some(target) = self.arrive(&mut draft, step.target, change)? {
                        draft.bytes.automaton.edge(from, Label::EMPTY, target);
                    }
                } else if let Some(reading) = self.product.reading(step, entry, change)? {
                    draft.unread.push((from, reading));
                }
            }
            while let Some((from, reading)) = draft.unread.pop() {
                self.read(&mut draft, from, reading)?;
            }
        }
        self.states += draft.bytes.automaton.state_count();
        Ok(Rule::own(rule.name.clone(), draft.bytes.automaton.finish()))
    }

    /// Gives `from` the edges of `reading`.
    fn read(&mut self, draft: &mut Draft<'_>, from: StateId, reading: Reading) -> Result<(), Diagnostic> {
        if !draft.readings.contains_key(&reading) {
            let edges = self.edges(draft, reading)?;
            draft.readings.insert(reading, edges);
        }
        let edges = &draft.readings[&reading];
        self.context.budget.spend(10 + 20 * edges.len())?;
        edges.iter().for_each(|edge| draft.bytes.automaton.edge(from, edge.label, edge.target));
        Ok(())
    }

    fn edges(
        &mut self,
        draft: &mut Draft<'_>,
        Reading { read, target, lasting }: Reading,
    ) -> Result<Vec<Edge>, Diagnostic> {
        match read {
            Read::Instance(callee) => self.calls(draft, callee, target, lasting),
            Read::Terminal(terminal, scan) => {
                let mut groups: BTreeMap<StateId, Vec<Boundary>> = BTreeMap::new();
                for end in self.product.scanner.ends(scan).to_vec() {
                    if let Some(state) = self.arrive(draft, target, lasting.ending(end))? {
                        groups.entry(state).or_default().push(end);
                    }
                }
                self.terminal(&mut draft.bytes, terminal, scan, groups)
            }
        }
    }

    /// The edges that call `callee` and return to `target`.
    ///
    /// The exits with which the rule may end at once get a call of their own, if they cut across the others' groups.
    /// Cutting those groups instead would double the copies at each level of a chain of operators.
    fn calls(
        &mut self,
        draft: &mut Draft<'_>,
        callee: usize,
        target: State,
        before: Change,
    ) -> Result<Vec<Edge>, Diagnostic> {
        let returns = self.returns(draft.entry, callee, target, before)?;
        let (mut ending, mut cuts_across) = (Vec::new(), false);
        for group in &returns.groups {
            let earlier = ending.len();
            if self.product.can_end(target) {
                self.context.budget.spend(4 * group.len())?;
                for &exit in group {
                    let change = self.product.then(before, exit);
                    let mut exits = self.product.exits_from(target, change);
                    ending.extend(exits.any(|it| draft.exits.binary_search(&it).is_ok()).then_some(exit));
                }
            }
            cuts_across |= ![0, group.len()].contains(&(ending.len() - earlier));
        }

        let mut calls = Vec::new();
        if let Some(cover) = &returns.cover {
            for (exits, readings) in cover {
                let state = draft.bytes.automaton.state();
                draft.unread.extend(readings.iter().map(|&reading| (state, reading)));
                calls.push((exits.clone(), state));
            }
        } else {
            for group in &returns.groups {
                let change = self.product.then(before, group[0]);
                let state = self.arrive(draft, target, if cuts_across { change.going_on() } else { change })?;
                calls.extend(state.map(|state| (group.clone(), state)));
            }
        }
        if !ending.is_empty() && (cuts_across || returns.cover.is_some()) {
            let end = draft.bytes.automaton.state();
            draft.bytes.automaton.set_accept(end, Accept::Yes);
            calls.push((ending, end));
        }
        self.context.budget.spend(calls.iter().map(|(exits, _)| 10 + exits.len()).sum())?;
        Ok(calls
            .into_iter()
            .map(|(exits, target)| Edge { label: Label::call(self.rule(callee, exits)), target })
            .collect())
    }

    fn returns(
        &mut self,
        entry: Situation,
        callee: usize,
        target: State,
        before: Change,
    ) -> Result<Rc<Returns>, Diagnostic> {
        let (before, instance) = (self.product.situation(entry, before), &self.product.instances[callee]);
        let key = (callee, target, if instance.can_be_empty() { before } else { instance.entry });
        if let Some(known) = self.returns.get(&key) {
            return Ok(known.clone());
        }
        let returns = Returns::new(self.product, callee, target, before)?;
        Ok(self.returns.entry(key).or_insert(Rc::new(returns)).clone())
    }

    /// The state of the draft for arriving at `state` with `change`, unless that plainly leads nowhere.
    fn arrive(&mut self, draft: &mut Draft<'_>, state: State, change: Change) -> Result<Option<StateId>, Diagnostic> {
        self.context.budget.spend(20)?;
        if let Some(&known) = draft.arrivals.get(&(state, change)) {
            return Ok(known);
        }
        self.context.budget.spend(60)?;
        let situation = self.product.situation(draft.entry, change);
        let situation = self.product.representative(state, situation)?;
        let may_end = self.product.exits_from(state, change).map(|exit| draft.exits.binary_search(&exit).is_ok());
        let key = (state, situation, may_end.collect::<Vec<bool>>());
        let mut arrival = draft.states.get(&key).copied();
        if arrival.is_none() && (key.2.contains(&true) || !self.product.is_stuck(state, situation)?) {
            let id = if draft.states.is_empty() { StateId::START } else { draft.bytes.automaton.state() };
            draft.pending.push((id, state, change));
            arrival = Some(*draft.states.entry(key).or_insert(id));
        }
        Ok(*draft.arrivals.entry((state, change)).or_insert(arrival))
    }

    /// The edges by which any state reads `scan`.
    fn terminal(
        &mut self,
        bytes: &mut Utf8Builder,
        terminal: usize,
        scan: ScanId,
        groups: BTreeMap<StateId, Vec<Boundary>>,
    ) -> Result<Vec<Edge>, Diagnostic> {
        let max_tokens = self.product.scanner.terminals[terminal].max_tokens;
        if let (Scan::Text(states), None) = (self.product.scanner.get(scan), max_tokens)
            && !groups.is_empty()
            && self.is_narrow(terminal, states)
        {
            let start = bytes.automaton.state();
            let ids = self.spell(bytes, start, states, false)?;
            for (end, id) in states.iter().zip(ids).filter_map(|(state, id)| Some((state.end?, id))) {
                if let Some((&target, _)) = groups.iter().find(|(_, ends)| ends.contains(&end)) {
                    bytes.automaton.edge(id, Label::EMPTY, target);
                }
            }
            return Ok(vec![Edge::empty(start)]);
        }
        let mut edges = Vec::new();
        for (target, ends) in groups {
            let leaf = self.leaf(terminal, scan, ends)?;
            let callee = max_tokens.map_or(Ok(leaf), |tokens| compose::limited(leaf, tokens, self.context))?;
            edges.push(Edge { label: Label::call(callee), target });
        }
        Ok(edges)
    }

    /// Whether so few tokens lie inside a terminal that a shared leaf would only cost. One character of a class counts
    /// as narrow: in `/[a-z]/+` every token would leave the leaf.
    fn is_narrow(&self, terminal: usize, states: &[ScanState]) -> bool {
        let classes = |state: usize| states[state].moves.iter().map(|step| &self.ranges_of_class[step.0 as usize]);
        let characters = |state| classes(state).flatten().map(|(first, last)| last - first + 1).sum::<u32>();
        match self.product.scanner.terminals[terminal].width.max {
            1 => classes(0).map(Vec::len).sum::<usize>() <= MAX_INLINE_SIZE,
            u64::MAX => false,
            _ => {
                states.len() <= MAX_INLINE_SIZE
                    && (0..states.len()).all(|state| characters(state) <= MAX_INLINE_CHARACTERS)
            }
        }
    }

    /// The rule for those texts of `scan` that leave one of `ends`.
    fn leaf(&mut self, terminal: usize, scan: ScanId, ends: Vec<Boundary>) -> Result<RuleId, Diagnostic> {
        if let Texts::Value(rule, _) = self.product.scanner.terminals[terminal].texts {
            return Ok(super::values::within(rule, scan, &ends, self.product.scanner, self.context)?);
        }
        let key = (scan, ends);
        if let Some(&known) = self.leaves.get(&key) {
            return Ok(known);
        }
        let (mut states, max) = match self.product.scanner.get(scan) {
            &Scan::Opaque(rule) => return Ok(rule),
            Scan::Text(states) => (states.clone(), None),
            Scan::Gap(states) => (states.clone(), self.max_ignored),
        };
        let takes_all = key.1.len() == self.product.scanner.ends(scan).len();
        let counted = if takes_all { self.counted(terminal, scan)? } else { None };
        let rule = match counted {
            Some(rule) => rule,
            None => {
                for state in &mut states {
                    state.end = state.end.filter(|end| key.1.binary_search(end).is_ok()).map(|_| Boundary::START);
                }
                let (states, mut bytes) = (reduce(states, self.context.budget)?, Utf8Builder::default());
                let ids = self.spell(&mut bytes, StateId::START, &states, max.is_some())?;
                for (_, id) in states.iter().zip(ids).filter(|(state, _)| state.end.is_some()) {
                    bytes.automaton.set_accept(id, Accept::Yes);
                }
                let bounds = Bounds { min: 0, max: max.unwrap_or(Bounds::UNLIMITED) };
                Rule::shared("", Leaf::new(bytes.automaton.finish())).counted(bounds)
            }
        };
        self.states += rule.automaton().state_count();
        let name = self.product.scanner.terminals[terminal].name.to_string();
        let id = self.context.module.add(Rule { name: name.into(), ..rule });
        self.leaves.insert(key, id);
        Ok(id)
    }

    /// The leaf of a terminal like `/[^"]{1,200}/` as one loop and a counter, so that all its positions share a mask.
    fn counted(&mut self, terminal: usize, scan: ScanId) -> Result<Option<Rule>, Diagnostic> {
        let (scanner, budget) = (&mut *self.product.scanner, self.context.budget);
        let Texts::Regex { root, pattern, is_narrowed: false } = scanner.terminals[terminal].texts.clone() else {
            return Ok(scanner.counted.get(&scan).cloned());
        };
        let is_plain = !scanner.tree.has_assertions(root);
        if !is_long(scanner.tree.width(root)) || !is_plain || !scanner.is_whole_language(terminal, scan)? {
            return Ok(None);
        }
        Ok(Some(Language::pattern(&pattern.to_regex(), Dialect::Python, budget)?.utf8(budget)?))
    }

    /// Copies an automaton over classes into `bytes`, beginning in `start`, and returns the copy of each state.
    fn spell(
        &self,
        bytes: &mut Utf8Builder,
        start: StateId,
        states: &[ScanState],
        ticks: bool,
    ) -> Result<Vec<StateId>, Diagnostic> {
        let ids: Vec<StateId> =
            [start].into_iter().chain(states[1..].iter().map(|_| bytes.automaton.state())).collect();
        let mut moves = Vec::new();
        for (state, &id) in states.iter().zip(&ids) {
            moves.clear();
            for &(class, target) in &state.moves {
                let ranges = self.ranges_of_class[class as usize].iter();
                moves.extend(ranges.map(|&(first, last)| Move { first, last, target: ids[target] }));
            }
            self.context.budget.spend(20 + 10 * moves.len())?;
            moves.sort_by_key(|step| step.first);
            moves.dedup_by(|next, run| {
                let continues = run.last + 1 == next.first && run.target == next.target;
                run.last = if continues { next.last } else { run.last };
                continues
            });
            let edges = bytes.automaton.edge_count();
            bytes.read(id, &moves, ticks);
            self.context.budget.spend(WORK_PER_SPELLED_EDGE * (bytes.automaton.edge_count() - edges))?;
            state.restarts.iter().for_each(|&restart| bytes.automaton.edge(id, Label::EMPTY, ids[restart]));
            self.context.budget.check_states(self.states + bytes.automaton.state_count())?;
        }
        Ok(ids)
    }
}
