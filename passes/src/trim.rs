//! Removes what cannot finish: dead states, calls that match nothing, and counted rules whose bounds cannot be met.
//!
//! One search runs backwards from the accepting states of all rules at once. It passes a call when the callee is known
//! to match something, so it takes linear time however the rules refer to each other. An edge that waits for two things,
//! its target and its callee, is more than a walk of a graph can say, so the search is written out.
//!
//! Rules join it from callees to callers, and one that [plainly needs no trimming](Search::is_plainly_whole) stays out.

use maskwright_ir::{
    Accept, Automaton, Body, Budget, ByteSet, Edge, Exceeded, Label, Lengths, Module, Rule, RuleId, StateId, Symbol,
};

use crate::call_graph;
use crate::workspace::Workspace;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    let mut search = Search::new(module, workspace.budget)?;
    for id in call_graph::all_bottom_up(module) {
        search.visit(id)?;
    }
    let mut trimmed = Vec::new();
    for id in module.rule_ids() {
        let rule = module.rule(id);
        if !search.productive[id.index()] {
            trimmed.push((id, Rule { name: rule.name.clone(), ..Rule::nothing() }));
        } else if let Some(automaton) = rule.own_automaton().filter(|_| !search.is_whole(id)) {
            let body = Body::Own(search.live_part(id, automaton));
            trimmed.push((id, Rule { name: rule.name.clone(), body, ..*rule }));
        }
    }
    for (id, rule) in trimmed {
        module.rules[id.index()] = rule;
    }
    Ok(())
}

const END_OF_LIST: u32 = u32::MAX;

/// An edge, in the list of its target or of the callee that it waits for.
#[derive(Clone, Copy)]
struct Link {
    source: u32,
    callee: Option<RuleId>,
    next: u32,
}

/// States are numbered across the rules that have joined. Those of leaves are known to be live.
struct Search<'a> {
    module: &'a Module,
    budget: &'a Budget,
    /// The number of the first state of each rule.
    bases: Vec<u32>,
    rule_of_state: Vec<RuleId>,
    /// By rule, if the module has filters.
    first_of_leaf: Vec<ByteSet>,
    links: Vec<Link>,
    into_state: Vec<u32>,
    waiting_for_rule: Vec<u32>,
    live: Vec<bool>,
    productive: Vec<bool>,
    /// For each rule, how many of its edges and states the search has not passed.
    unpassed: Vec<usize>,
    pending: Vec<u32>,
    /// Counted rules that have gained an edge since their bounds were last tried.
    to_count: Vec<RuleId>,
}

impl<'a> Search<'a> {
    fn new(module: &'a Module, budget: &'a Budget) -> Result<Self, Exceeded> {
        let own = module.rules.iter().filter_map(Rule::own_automaton);
        budget.spend(own.map(|automaton| 3 * (automaton.state_count() + automaton.all_edges().len())).sum())?;
        let first_of_leaf = |rule: &Rule| match &rule.body {
            Body::Shared(leaf) => leaf.automaton().bytes_read(StateId::START),
            Body::Own(_) => ByteSet::EMPTY,
        };
        Ok(Self {
            module,
            budget,
            bases: vec![0; module.rules.len()],
            rule_of_state: Vec::new(),
            first_of_leaf: module
                .rules
                .iter()
                .filter(|_| !module.filters.values().is_empty())
                .map(first_of_leaf)
                .collect(),
            links: Vec::new(),
            into_state: Vec::new(),
            waiting_for_rule: vec![END_OF_LIST; module.rules.len()],
            live: Vec::new(),
            productive: vec![false; module.rules.len()],
            unpassed: vec![0; module.rules.len()],
            pending: Vec::new(),
            to_count: Vec::new(),
        })
    }

    /// Takes in one more rule, and searches as far as the rules so far allow.
    fn visit(&mut self, id: RuleId) -> Result<(), Exceeded> {
        let rule = self.module.rule(id);
        let (automaton, budget) = (rule.automaton(), self.budget);
        let is_productive = match (&rule.body, rule.bounds) {
            (Body::Shared(leaf), Some(bounds)) => {
                leaf.lengths(budget)?.of_state(StateId::START).least_within(bounds).is_some()
            }
            (Body::Shared(_), None) => {
                automaton.accept(StateId::START) != Accept::No || !automaton.all_edges().is_empty()
            }
            (Body::Own(_), None) if self.is_plainly_whole(automaton) => true,
            (Body::Own(_), _) => {
                self.add(id, automaton);
                false
            }
        };
        if is_productive {
            self.found_productive(id);
        }
        self.finish()
    }

    /// Whether every call is known to match something, and every state accepts or leads to a later one. From the last
    /// state to the first, each can then finish.
    fn is_plainly_whole(&self, automaton: &Automaton) -> bool {
        let passes = |edge: &Edge| {
            edge.label.callee().is_none_or(|callee| self.productive[callee.index()] && self.passes_filter(edge.label))
        };
        let gets_on = |state| {
            automaton.edges(state).iter().any(|edge| edge.target > state) || automaton.accept(state) != Accept::No
        };
        automaton.states().all(gets_on) && automaton.all_edges().iter().all(passes)
    }

    fn add(&mut self, id: RuleId, automaton: &Automaton) {
        let (base, end) = (self.live.len() as u32, self.live.len() + automaton.state_count());
        self.bases[id.index()] = base;
        self.rule_of_state.resize(end, id);
        self.into_state.resize(end, END_OF_LIST);
        self.live.resize(end, false);
        self.links.reserve(automaton.all_edges().len());
        self.unpassed[id.index()] = automaton.state_count() + automaton.all_edges().len();
        for state in automaton.states() {
            for edge in automaton.edges(state) {
                if self.passes_filter(edge.label) {
                    let head = &mut self.into_state[(base + edge.target.0) as usize];
                    let next = std::mem::replace(head, self.links.len() as u32);
                    self.links.push(Link { source: base + state.0, callee: edge.label.callee(), next });
                }
            }
            if automaton.accept(state) != Accept::No {
                self.reach(base + state.0);
            }
        }
    }

    #[inline]
    fn passes_filter(&self, label: Label) -> bool {
        let Symbol::Call { rule, filter: filter @ Some(_) } = label.symbol else { return true };
        self.first_of_leaf[rule.index()].intersects(&self.module.filter(filter))
    }

    fn reach(&mut self, state: u32) {
        if !std::mem::replace(&mut self.live[state as usize], true) {
            self.pending.push(state);
        }
    }

    fn finish(&mut self) -> Result<(), Exceeded> {
        loop {
            while let Some(state) = self.pending.pop() {
                let id = self.rule_of_state[state as usize];
                self.unpassed[id.index()] -= 1;
                self.pass_edges(self.into_state[state as usize]);
                if self.module.rule(id).bounds.is_some() {
                    self.count_later(id);
                } else if state == self.bases[id.index()] {
                    self.found_productive(id);
                }
            }
            if self.to_count.is_empty() {
                return Ok(());
            }
            let mut counted = std::mem::take(&mut self.to_count);
            counted.sort_unstable();
            counted.dedup();
            for id in counted {
                if !self.productive[id.index()] && self.meets_bounds(id)? {
                    self.found_productive(id);
                }
            }
        }
    }

    /// Passes each edge of a list, or moves it to the list of the callee that it must wait for.
    fn pass_edges(&mut self, mut at: u32) {
        while at != END_OF_LIST {
            let Link { source, callee, next } = self.links[at as usize];
            if let Some(callee) = callee.filter(|callee| !self.productive[callee.index()]) {
                self.links[at as usize].next = std::mem::replace(&mut self.waiting_for_rule[callee.index()], at);
            } else {
                let id = self.rule_of_state[source as usize];
                self.unpassed[id.index()] -= 1;
                if callee.is_some() && self.module.rule(id).bounds.is_some() {
                    self.count_later(id);
                }
                self.reach(source);
            }
            at = next;
        }
    }

    fn count_later(&mut self, id: RuleId) {
        if !self.productive[id.index()] && self.to_count.last() != Some(&id) {
            self.to_count.push(id);
        }
    }

    fn found_productive(&mut self, id: RuleId) {
        self.productive[id.index()] = true;
        self.pass_edges(self.waiting_for_rule[id.index()]);
    }

    fn meets_bounds(&self, id: RuleId) -> Result<bool, Exceeded> {
        let rule = self.module.rule(id);
        let (Some(bounds), true) = (rule.bounds, self.live[self.bases[id.index()] as usize]) else { return Ok(false) };
        self.budget.spend(rule.automaton().all_edges().len())?;
        let lengths = Lengths::of(&self.live_part(id, rule.automaton()), self.budget)?;
        Ok(lengths.of_state(StateId::START).least_within(bounds).is_some())
    }

    fn is_whole(&self, id: RuleId) -> bool {
        self.unpassed[id.index()] == 0
    }

    /// The states and edges of a rule that the search has passed, among which is its start.
    fn live_part(&self, id: RuleId, automaton: &Automaton) -> Automaton {
        let live = &self.live[self.bases[id.index()] as usize..][..automaton.state_count()];
        let number = |count: &mut u32, &live: &bool| Some(StateId(std::mem::replace(count, *count + u32::from(live))));
        let numbers: Vec<StateId> = live.iter().scan(0, number).collect();
        let mut part = Automaton::with_capacity(automaton.state_count(), automaton.all_edges().len());
        for state in automaton.states().filter(|state| live[state.index()]) {
            let passed = automaton.edges(state).iter().filter(|edge| {
                live[edge.target.index()]
                    && edge.label.callee().is_none_or(|callee| self.productive[callee.index()])
                    && self.passes_filter(edge.label)
            });
            let renumbered = passed.map(|edge| Edge { label: edge.label, target: numbers[edge.target.index()] });
            part.push_state(automaton.accept(state), renumbered);
        }
        part
    }
}
