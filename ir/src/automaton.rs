//! The automaton of one rule, and its builder.

use crate::{ByteSet, EffectId, FilterId, RuleId, StateId};

/// What an edge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    /// One byte of a range.
    Bytes {
        /// The first byte of the range.
        low: u8,
        /// The last byte of the range.
        high: u8,
    },
    /// A whole text of another rule.
    Call {
        /// The callee.
        rule: RuleId,
        /// Keeps only the texts whose first byte is in this set. The callee is then an uncounted [`Leaf`](crate::Leaf)
        /// that does not match the empty text. "Any key but these" costs one such call for each node of the key trie.
        filter: Option<FilterId>,
    },
    /// Nothing. Such an edge neither ticks nor has an effect.
    Empty,
}

/// What an edge reads and does. Passes compare labels, and never look inside an effect.
///
/// A call that ticks or has an effect does so before the callee runs, and its callee does not match the empty text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    /// What is read.
    pub symbol: Symbol,
    /// Whether the edge counts toward the rule's [`Bounds`](crate::Bounds).
    pub ticks: bool,
    /// Tests and updates of the rule's registers.
    pub effect: Option<EffectId>,
}

impl Label {
    /// Reads nothing.
    pub const EMPTY: Self = Self::plain(Symbol::Empty);

    /// Reads `symbol` and does nothing else.
    pub const fn plain(symbol: Symbol) -> Self {
        Self { symbol, ticks: false, effect: None }
    }

    /// Reads `byte`.
    pub const fn byte(byte: u8) -> Self {
        Self::range(byte, byte)
    }

    /// Reads one byte from `low` to `high`, both included.
    pub const fn range(low: u8, high: u8) -> Self {
        Self::plain(Symbol::Bytes { low, high })
    }

    /// Reads a text of `rule`.
    pub const fn call(rule: RuleId) -> Self {
        Self::plain(Symbol::Call { rule, filter: None })
    }

    /// Reads a text of `rule` whose first byte is in `filter`.
    pub const fn filtered_call(rule: RuleId, filter: FilterId) -> Self {
        Self::plain(Symbol::Call { rule, filter: Some(filter) })
    }

    /// This label, counting toward the rule's bounds.
    pub const fn ticking(self) -> Self {
        Self { ticks: true, ..self }
    }

    /// This label, with `effect`.
    pub const fn with(self, effect: EffectId) -> Self {
        Self { effect: Some(effect), ..self }
    }

    /// The rule that this label calls.
    #[inline]
    pub const fn callee(&self) -> Option<RuleId> {
        match self.symbol {
            Symbol::Call { rule, .. } => Some(rule),
            _ => None,
        }
    }
}

/// A move to `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    /// What the move reads and does.
    pub label: Label,
    /// The state after it.
    pub target: StateId,
}

impl Edge {
    /// An edge that reads nothing.
    pub const fn empty(target: StateId) -> Self {
        Self { label: Label::EMPTY, target }
    }

    /// This edge in a copy of its automaton whose states are numbered from `base`.
    #[inline]
    pub fn shifted(&self, base: usize) -> Self {
        Self { label: self.label, target: StateId::new(self.target.index() + base) }
    }
}

/// Whether a rule may finish in a state. Its [`Bounds`](crate::Bounds) must hold as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Accept {
    /// It may not.
    No,
    /// It may.
    Yes,
    /// It may when this effect, which holds only tests, passes. The empty text does not lead to such a state. An automaton
    /// whose states do not all accept alike is deterministic, and has byte edges alone.
    If(EffectId),
}

/// States and their edges, frozen. It begins in [`StateId::START`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Automaton {
    accepts: Vec<Accept>,
    /// State `s` owns `edges[offsets[s]..offsets[s + 1]]`.
    offsets: Vec<u32>,
    edges: Vec<Edge>,
}

impl Automaton {
    /// An automaton without states, to be filled in order by [`push_state`](Self::push_state).
    pub fn with_capacity(states: usize, edges: usize) -> Self {
        let mut offsets = Vec::with_capacity(states + 1);
        offsets.push(0);
        Self { accepts: Vec::with_capacity(states), offsets, edges: Vec::with_capacity(edges) }
    }

    /// Appends a state with all its edges, which may lead to states that come later.
    #[inline]
    pub fn push_state(&mut self, accept: Accept, edges: impl IntoIterator<Item = Edge>) -> StateId {
        // Most states have an edge or two, for which `extend` takes longer to set up than to run.
        for edge in edges {
            self.edges.push(edge);
        }
        self.offsets.push(self.edges.len() as u32);
        self.accepts.push(accept);
        StateId::new(self.accepts.len() - 1)
    }

    /// Appends a copy of `callee`, which goes on in `target` wherever it would finish.
    pub fn push_returning_to(&mut self, callee: &Self, target: StateId) {
        let base = self.state_count();
        for state in callee.states() {
            let leave = (callee.accept(state) == Accept::Yes).then_some(Edge::empty(target));
            // The ticks of a leaf that no rule counts must not count here.
            let copy = |edge: &Edge| Edge { label: Label { ticks: false, ..edge.label }, ..edge.shifted(base) };
            self.push_state(Accept::No, callee.edges(state).iter().map(copy).chain(leave));
        }
    }

    /// Frees the room for further states and edges.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.accepts.shrink_to_fit();
        self.offsets.shrink_to_fit();
        self.edges.shrink_to_fit();
    }

    /// How many states there are.
    #[inline]
    pub fn state_count(&self) -> usize {
        self.accepts.len()
    }

    /// Every state, in order.
    #[inline]
    pub fn states(&self) -> impl DoubleEndedIterator<Item = StateId> + ExactSizeIterator + use<> {
        (0..self.accepts.len() as u32).map(StateId)
    }

    /// Whether the rule may finish in `state`.
    #[inline]
    pub fn accept(&self, state: StateId) -> Accept {
        self.accepts[state.index()]
    }

    /// The edges that leave `state`.
    #[inline]
    pub fn edges(&self, state: StateId) -> &[Edge] {
        &self.edges[self.offsets[state.index()] as usize..self.offsets[state.index() + 1] as usize]
    }

    /// The bytes that the byte edges of `state` read.
    #[inline]
    pub fn bytes_read(&self, state: StateId) -> ByteSet {
        self.edges(state).iter().fold(ByteSet::EMPTY, |set, edge| match edge.label.symbol {
            Symbol::Bytes { low, high } => set | ByteSet::range(low, high),
            _ => set,
        })
    }

    /// The edges of all states.
    #[inline]
    pub fn all_edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The edges of all states, to relabel in place.
    #[inline]
    pub fn all_edges_mut(&mut self) -> &mut [Edge] {
        &mut self.edges
    }

    /// Whether each state accepts, to change in place.
    pub fn accepts_mut(&mut self) -> &mut [Accept] {
        &mut self.accepts
    }
}

/// Takes states and edges in any order. It begins with [`StateId::START`] alone.
#[derive(Clone, Debug)]
pub struct AutomatonBuilder {
    accepts: Vec<Accept>,
    edges: Vec<(StateId, Edge)>,
}

impl Default for AutomatonBuilder {
    fn default() -> Self {
        Self { accepts: vec![Accept::No], edges: Vec::new() }
    }
}

impl AutomatonBuilder {
    /// Adds a state that does not accept.
    #[inline]
    pub fn state(&mut self) -> StateId {
        self.accepts.push(Accept::No);
        StateId::new(self.accepts.len() - 1)
    }

    /// How many states there are so far.
    pub fn state_count(&self) -> usize {
        self.accepts.len()
    }

    /// How many edges there are so far.
    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Says whether the rule may finish in `state`.
    pub fn set_accept(&mut self, state: StateId, accept: Accept) {
        self.accepts[state.index()] = accept;
    }

    /// Adds an edge.
    #[inline]
    pub fn edge(&mut self, from: StateId, label: Label, target: StateId) {
        self.edges.push((from, Edge { label, target }));
    }

    /// Adds an edge to a new state, and returns that state.
    #[inline]
    pub fn then(&mut self, from: StateId, label: Label) -> StateId {
        let target = self.state();
        self.edge(from, label, target);
        target
    }

    /// Adds a chain of new states that reads `bytes`, and returns its end.
    pub fn literal(&mut self, from: StateId, bytes: &[u8]) -> StateId {
        bytes.iter().fold(from, |state, &byte| self.then(state, Label::byte(byte)))
    }

    /// Makes room for further states and edges.
    pub fn reserve(&mut self, states: usize, edges: usize) {
        self.accepts.reserve(states);
        self.edges.reserve(edges);
    }

    /// Reverses the order of all states but the start, so that the edges of an automaton that was written from its end
    /// lead forward.
    pub fn reverse_order(&mut self) {
        let count = self.accepts.len() as u32;
        let reversed = |state: StateId| if state == StateId::START { state } else { StateId(count - state.0) };
        self.accepts[1..].reverse();
        self.edges.iter_mut().for_each(|(from, edge)| (*from, edge.target) = (reversed(*from), reversed(edge.target)));
    }

    /// Freezes the automaton. Each state keeps its edges in the order they were added.
    pub fn finish(self) -> Automaton {
        let mut offsets = vec![0u32; self.accepts.len() + 1];
        for (from, _) in &self.edges {
            offsets[from.index()] += 1;
        }
        let mut end = 0;
        for offset in &mut offsets {
            end += *offset;
            *offset = end;
        }
        let mut edges = vec![Edge { label: Label::EMPTY, target: StateId::START }; self.edges.len()];
        for (from, edge) in self.edges.iter().rev() {
            offsets[from.index()] -= 1;
            edges[offsets[from.index()] as usize] = *edge;
        }
        Automaton { accepts: self.accepts, offsets, edges }
    }
}
