//! The automaton of one array or object, and the whitespace between its tokens.

use maskwright_ir::{Accept, AutomatonBuilder, Bounds, Edge, Label, Rule, RuleId, StateId};

use super::productive::Quorum;
use super::spacing::{Separator, Spacing};

pub struct Writer {
    pub automaton: AutomatonBuilder,
    spacing: Spacing,
    /// The state after the closing bracket.
    pub end: StateId,
    pub bounds: Bounds,
    /// `Some` once the rule has effects.
    pub quorums: Option<Vec<Quorum>>,
    /// Whether it is [compact](Rule::is_compact). Such a rule is written from its end.
    pub is_compact: bool,
    sorted: Vec<Edge>,
}

pub fn edge(label: Label, target: StateId) -> Edge {
    Edge { label, target }
}

impl Writer {
    pub fn new(spacing: Spacing) -> Self {
        let mut automaton = AutomatonBuilder::default();
        automaton.reserve(32, 96);
        let end = automaton.state();
        automaton.set_accept(end, Accept::Yes);
        Self { automaton, spacing, end, bounds: Bounds::ANY, quorums: None, is_compact: false, sorted: Vec::new() }
    }

    pub fn state(&mut self) -> StateId {
        self.automaton.state()
    }

    pub fn states(&mut self, count: usize) -> Vec<StateId> {
        (0..count).map(|_| self.state()).collect()
    }

    pub fn add(&mut self, from: StateId, edges: &[Edge]) {
        self.add_in_order(from, edges, None);
    }

    /// A state whose edges are in order needs no determinizing.
    fn add_in_order(&mut self, from: StateId, edges: &[Edge], gap: Option<Edge>) {
        self.sorted.clear();
        self.sorted.extend_from_slice(edges);
        self.sorted.extend(gap);
        self.sorted.sort_unstable();
        self.sorted.iter().for_each(|next| self.automaton.edge(from, next.label, next.target));
    }

    /// A new state with these edges, if there are any.
    pub fn state_with(&mut self, edges: &[Edge]) -> Option<StateId> {
        (!edges.is_empty()).then(|| self.state()).inspect(|&state| self.add(state, edges))
    }

    /// The edge that reads a gap before one of `edges`, if there may be a gap.
    pub fn gap_before(&mut self, edges: &[Edge]) -> Option<Edge> {
        let whitespace = self.spacing.gap?;
        let after_gap = self.state();
        self.add(after_gap, edges);
        Some(edge(Label::call(whitespace), after_gap))
    }

    /// Lets `from` go on with one of `edges`, each the start of a token.
    pub fn next_token(&mut self, from: StateId, edges: &[Edge]) {
        let gap = self.gap_before(edges);
        self.add_in_order(from, edges, gap);
    }

    /// A new state that goes on with one of `edges`.
    pub fn before_token(&mut self, edges: &[Edge]) -> StateId {
        let (gap, state) = (self.gap_before(edges), self.state());
        self.add_in_order(state, edges, gap);
        state
    }

    /// The edge that reads a comma or a colon, which one of `edges` follows.
    pub fn separator(&mut self, byte: u8, edges: &[Edge]) -> Edge {
        let target = self.before_token(edges);
        match if byte == b',' { self.spacing.comma } else { self.spacing.colon } {
            Separator::Bare => edge(Label::byte(byte), target),
            Separator::Rule(rule) => edge(Label::call(rule), target),
            Separator::BeforeSpace => {
                let before_space = self.state();
                self.automaton.edge(before_space, Label::byte(b' '), target);
                edge(Label::byte(byte), before_space)
            }
        }
    }

    /// The state after a key, which reads the colon and then `value`.
    pub fn after_key(&mut self, value: Edge) -> StateId {
        let colon = self.separator(b':', &[value]);
        self.before_token(&[colon])
    }

    /// Begins the rule with `bracket`, which one of `edges` follows.
    pub fn open(&mut self, bracket: u8, edges: &[Edge]) {
        let inside = self.before_token(edges);
        self.automaton.edge(StateId::START, Label::byte(bracket), inside);
    }

    /// The edge that ends the rule with `bracket`.
    pub fn close(&self, bracket: u8) -> Edge {
        edge(Label::byte(bracket), self.end)
    }

    /// The call for an item or a member's value, which counts if the rule is counted.
    pub fn counting_call(&self, rule: RuleId, target: StateId) -> Edge {
        edge(Label { ticks: self.bounds != Bounds::ANY, ..Label::call(rule) }, target)
    }

    /// Says that the rule has effects, and can finish only if `quorum` holds.
    pub fn depends_on(&mut self, quorum: Quorum) {
        self.quorums.get_or_insert_default().push(quorum);
    }

    pub fn finish(mut self, name: &'static str) -> (Rule, Option<Vec<Quorum>>) {
        if self.is_compact {
            self.automaton.reverse_order();
        }
        let rule = Rule::own(name, self.automaton.finish()).counted(self.bounds);
        (Rule { is_compact: self.is_compact, ..rule }, self.quorums)
    }
}
