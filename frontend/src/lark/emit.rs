//! The rules of the IR.
//!
//! A rule is written once for each set of exits that some caller tells apart, and a terminal likewise. In most places
//! what follows cannot extend what came before, so all exits are alike and there is one copy.

use std::collections::BTreeMap;

use foldhash::HashMap;
use maskwright_ir::{Accept, Bounds, Label, Leaf, Rule, RuleId, StateId};

use super::lexer::ScanId;
use super::network::{State, Symbol, Terminal};
use super::product::{Current, Product};
use super::scan::{Boundary, Scan, ScanState, reduce};
use crate::regex::{Dialect, Width};
use crate::text::{Language, Move, Utf8Builder};
use crate::{Context, Diagnostic};

/// A terminal is spelled out in its rule if it is short and no step reads more characters than this.
const MAX_INLINE_CHARACTERS: u32 = 10;

/// Short is at most this many states, or for one character this many ranges.
const MAX_INLINE_SIZE: usize = 100;
/// From this many characters on, a terminal is likely a counted repeat that a counter serves better.
const LONG_TERMINAL: u64 = 16;

/// Adds the rules, and returns that of the whole text.
pub(super) fn emit(
    product: &mut Product<'_>,
    max_ignored: Option<u32>,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    let mut ranges_of_class = vec![Vec::new(); product.scanner.matching.alphabet.len()];
    for (first, last, class) in product.scanner.matching.alphabet.runs() {
        ranges_of_class[class as usize].push((first, last));
    }
    let may_end = |exit: &Current| product.scanner.may_end_text(exit.unwrap_or(Boundary::START));
    let exits = product.instances[0].exits.iter().copied().filter(may_end).collect();
    let (rules, leaves, unwritten) = Default::default();
    let mut emitter = Emitter { product, context, max_ignored, ranges_of_class, rules, leaves, unwritten, states: 0 };
    let start = emitter.rule(0, exits);
    while let Some((id, instance, exits)) = emitter.unwritten.pop() {
        let rule = emitter.write(instance, &exits)?;
        emitter.context.module.define(id, rule);
    }
    Ok(start)
}

struct Emitter<'a, 'b, 'c> {
    product: &'a mut Product<'b>,
    context: &'a mut Context<'c>,
    max_ignored: Option<u32>,
    ranges_of_class: Vec<Vec<(u32, u32)>>,
    rules: HashMap<(usize, Vec<Current>), RuleId>,
    leaves: HashMap<(ScanId, Vec<Current>), RuleId>,
    unwritten: Vec<(RuleId, usize, Vec<Current>)>,
    /// The states of all that is written so far.
    states: usize,
}

/// One rule while it is written.
struct Draft<'a> {
    bytes: Utf8Builder,
    entry: Boundary,
    exits: &'a [Current],
    /// By the state of the network, the boundary as far as it matters there, and whether the rule may end with it.
    states: HashMap<(State, Boundary, bool), StateId>,
    pending: Vec<(StateId, State, Current)>,
}

impl Emitter<'_, '_, '_> {
    fn rule(&mut self, instance: usize, mut exits: Vec<Current>) -> RuleId {
        exits.sort_unstable();
        *self.rules.entry((instance, exits)).or_insert_with_key(|(_, exits)| {
            let id = self.context.module.declare();
            self.unwritten.push((id, instance, exits.clone()));
            id
        })
    }

    fn write(&mut self, instance: usize, exits: &[Current]) -> Result<Rule, Diagnostic> {
        let network = self.product.network;
        let (rule, entry) =
            (&network.rules[self.product.instances[instance].rule], self.product.instances[instance].entry);
        let mut draft =
            Draft { bytes: Utf8Builder::default(), entry, exits, states: HashMap::default(), pending: Vec::new() };
        self.arrive(&mut draft, rule.start, None)?;
        while let Some((from, state, current)) = draft.pending.pop() {
            self.context.budget.check_states(self.states + draft.bytes.automaton.state_count())?;
            if state == rule.end && exits.binary_search(&current).is_ok() {
                draft.bytes.automaton.set_accept(from, Accept::Yes);
            }
            for step in &network.steps[state] {
                match step.symbol {
                    Symbol::Empty => {
                        let target = self.arrive(&mut draft, step.target, current)?;
                        draft.bytes.automaton.edge(from, Label::EMPTY, target);
                    }
                    Symbol::Rule(callee) => {
                        let callee = self.product.instance(callee, current.unwrap_or(entry))?;
                        let exits = self.product.instances[callee].exits.clone();
                        for (target, exits) in self.group(&mut draft, step.target, current, exits)? {
                            draft.bytes.automaton.edge(from, Label::call(self.rule(callee, exits)), target);
                        }
                    }
                    Symbol::Terminal(terminal) => {
                        let Some(scan) = self.product.scanner.scan(terminal, current.unwrap_or(entry))? else {
                            continue;
                        };
                        let ends = self.product.scanner.ends(scan).iter().copied().map(Some).collect();
                        let groups = self.group(&mut draft, step.target, current, ends)?;
                        self.terminal(&mut draft.bytes, from, terminal, scan, groups)?;
                    }
                }
            }
        }
        self.states += draft.bytes.automaton.state_count();
        Ok(Rule::own(rule.name.clone(), draft.bytes.automaton.finish()))
    }

    /// The state of the draft for arriving at `state` with `current`.
    fn arrive(&mut self, draft: &mut Draft<'_>, state: State, current: Current) -> Result<StateId, Diagnostic> {
        self.context.budget.spend(40)?;
        let boundary = self.product.representative(state, current.unwrap_or(draft.entry))?;
        let may_end = self.product.can_end[state] && draft.exits.binary_search(&current).is_ok();
        let is_first = draft.states.is_empty();
        Ok(*draft.states.entry((state, boundary, may_end)).or_insert_with(|| {
            let id = if is_first { StateId::START } else { draft.bytes.automaton.state() };
            draft.pending.push((id, state, current));
            id
        }))
    }

    /// Groups the exits of a callee or a terminal by the state that they lead to.
    fn group(
        &mut self,
        draft: &mut Draft<'_>,
        target: State,
        current: Current,
        exits: Vec<Current>,
    ) -> Result<BTreeMap<StateId, Vec<Current>>, Diagnostic> {
        let mut groups: BTreeMap<StateId, Vec<Current>> = BTreeMap::new();
        for exit in exits {
            let is_dead =
                self.product.network.steps[target].is_empty() && draft.exits.binary_search(&exit.or(current)).is_err();
            if !is_dead {
                groups.entry(self.arrive(draft, target, exit.or(current))?).or_default().push(exit);
            }
        }
        Ok(groups)
    }

    fn terminal(
        &mut self,
        bytes: &mut Utf8Builder,
        from: StateId,
        terminal: usize,
        scan: ScanId,
        groups: BTreeMap<StateId, Vec<Current>>,
    ) -> Result<(), Diagnostic> {
        if let Scan::Text(states) = self.product.scanner.get(scan)
            && self.is_narrow(terminal, states)
        {
            let ids = self.spell(bytes, from, states, false)?;
            for (state, id) in states.iter().zip(ids).filter(|(state, _)| state.end.is_some()) {
                if let Some((&target, _)) = groups.iter().find(|(_, ends)| ends.contains(&state.end)) {
                    bytes.automaton.edge(id, Label::EMPTY, target);
                }
            }
            return Ok(());
        }
        for (target, ends) in groups {
            bytes.automaton.edge(from, Label::call(self.leaf(terminal, scan, ends)?), target);
        }
        Ok(())
    }

    /// Whether so few tokens lie inside a terminal that a shared leaf would only cost. One character of a class counts
    /// as narrow: in `/[a-z]/+` every token would leave the leaf.
    fn is_narrow(&self, terminal: usize, states: &[ScanState]) -> bool {
        let ranges = |state: &ScanState| {
            state.moves.iter().flat_map(|step| &self.ranges_of_class[step.0 as usize]).copied().collect::<Vec<_>>()
        };
        let network = self.product.network;
        let Terminal::Regex(root, _) = network.terminals[terminal].0 else { return false };
        let characters = |state| ranges(state).iter().map(|(first, last)| last - first + 1).sum::<u32>();
        match network.tree.width(root).max {
            1 => ranges(&states[0]).len() <= MAX_INLINE_SIZE,
            u64::MAX => false,
            _ => {
                states.len() <= MAX_INLINE_SIZE && states.iter().all(|state| characters(state) <= MAX_INLINE_CHARACTERS)
            }
        }
    }

    /// The rule for those texts of `scan` that leave one of `ends`.
    fn leaf(&mut self, terminal: usize, scan: ScanId, ends: Vec<Current>) -> Result<RuleId, Diagnostic> {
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
                    state.end = key.1.binary_search(&state.end).is_ok().then_some(Boundary::START);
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
        let id =
            self.context.module.add(Rule { name: self.product.network.terminals[terminal].1.clone().into(), ..rule });
        self.leaves.insert(key, id);
        Ok(id)
    }

    /// The leaf of a terminal like `/[^"]{1,200}/` as one loop and a counter, so that all its positions share a mask.
    fn counted(&mut self, terminal: usize, scan: ScanId) -> Result<Option<Rule>, Diagnostic> {
        let (network, budget) = (self.product.network, self.context.budget);
        let Terminal::Regex(root, ref pattern) = network.terminals[terminal].0 else { return Ok(None) };
        let Width { min, max } = network.tree.width(root);
        let is_long = [min, max].iter().any(|width| (LONG_TERMINAL..u64::MAX).contains(width));
        if !is_long || network.tree.has_assertions(root) || !self.product.scanner.is_whole_language(terminal, scan)? {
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
            bytes.read(id, &moves, ticks);
            state.restarts.iter().for_each(|&restart| bytes.automaton.edge(id, Label::EMPTY, ids[restart]));
            self.context.budget.check_states(self.states + bytes.automaton.state_count())?;
        }
        Ok(ids)
    }
}
