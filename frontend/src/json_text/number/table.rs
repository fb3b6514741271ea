//! A minimal automaton over the twelve characters of a number without an exponent.

use std::hash::Hash;

use maskwright_ir::{Accept, Automaton, Budget, Edge, Exceeded, Interner, Label, StateId, Symbol, normal};

use super::double::FAITHFUL_DIGITS;

/// The symbols are the ten digits, then these.
pub(super) const POINT: u8 = 10;
pub(super) const MINUS: u8 = 11;

/// The byte of each symbol.
const BYTES: [u8; 12] = *b"0123456789.-";

/// Every state can finish, but for the lone start of an empty table.
pub(super) struct Table(Automaton);

/// What a symbol leads to.
pub(super) enum Step<State> {
    To(State),
    Refuse,
    /// The automaton is too large to build.
    GiveUp,
}

/// A deterministic automaton, told state by state.
pub(super) trait Reader {
    type State: Copy + Eq + Hash;

    fn step(&mut self, state: Self::State, symbol: u8) -> Step<Self::State>;
    fn accepts(&self, state: Self::State) -> bool;
}

impl Table {
    /// Visits all that `reader` reaches from `start`, unless that is more than `max_states`.
    pub fn explore<R: Reader>(
        reader: &mut R,
        start: R::State,
        max_states: usize,
        budget: &Budget,
    ) -> Result<Option<Self>, Exceeded> {
        let (mut states, mut automaton) = (Interner::default(), Automaton::with_capacity(16, 64));
        states.intern(start);
        let mut edges: Vec<Edge> = Vec::new();
        while let Some(&state) = states.values().get(automaton.state_count()) {
            budget.spend(100)?;
            budget.check_states(states.values().len())?;
            let mut before = None;
            for symbol in [MINUS, POINT].into_iter().chain(0..POINT) {
                let (byte, target) = match reader.step(state, symbol) {
                    Step::To(target) if states.values().len() <= max_states => (BYTES[usize::from(symbol)], target),
                    Step::Refuse => continue,
                    _ => return Ok(None),
                };
                let goes_on = before.replace((byte, target)) == Some((byte - 1, target));
                match edges.last_mut().map(|edge| &mut edge.label.symbol) {
                    Some(Symbol::Bytes { high, .. }) if goes_on => *high = byte,
                    _ => edges.push(Edge { label: Label::byte(byte), target: StateId(states.intern(target)) }),
                }
            }
            automaton.push_state(if reader.accepts(state) { Accept::Yes } else { Accept::No }, edges.drain(..));
        }
        Ok(Some(Self(normal::minimal(&automaton, budget)?)))
    }

    /// Whether texts can be of any length.
    pub fn is_cyclic(&self) -> bool {
        self.0.has_cycle(|_| true)
    }

    /// The texts that are each a double of their own, without a cycle.
    ///
    /// They have 15 significant digits, or 16 in an integer below 9e15, with up to `max_zeros` zeros on either side.
    pub fn faithful(&self, max_zeros: u32, budget: &Budget) -> Result<Option<Self>, Exceeded> {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        enum Read {
            Zeros(u32),
            /// With whether they may still be an integer below 9e15.
            Digits(u32, bool),
            All,
        }
        struct Counting<'a>(&'a Automaton, u32);
        impl Reader for Counting<'_> {
            type State = (StateId, Read);

            fn step(&mut self, (state, read): Self::State, symbol: u8) -> Step<Self::State> {
                let read = match (read, symbol) {
                    (Read::Zeros(_), POINT | MINUS) => read,
                    (Read::Zeros(zeros), 0) if zeros < self.1 => Read::Zeros(zeros + 1),
                    (Read::Zeros(zeros), 1..=9) => Read::Digits(1, zeros == 0 && symbol < 9),
                    (Read::Digits(count, _), POINT) => Read::Digits(count, false),
                    (Read::Digits(count, is_small), _) if count < FAITHFUL_DIGITS => Read::Digits(count + 1, is_small),
                    (Read::Digits(count, _), 0) if count < self.1 => Read::Digits(count + 1, false),
                    (Read::Digits(FAITHFUL_DIGITS, true), _) => Read::All,
                    _ => return Step::Refuse,
                };
                let byte = BYTES[usize::from(symbol)];
                let reads = |edge: &&Edge| matches!(edge.label.symbol, Symbol::Bytes { low, high } if (low..=high).contains(&byte));
                self.0.edges(state).iter().find(reads).map_or(Step::Refuse, |edge| Step::To((edge.target, read)))
            }

            fn accepts(&self, (state, _): Self::State) -> bool {
                self.0.accept(state) == Accept::Yes
            }
        }
        Self::explore(&mut Counting(&self.0, max_zeros), (StateId::START, Read::Zeros(0)), usize::MAX, budget)
    }

    /// The automaton over bytes, in which each digit ticks if `ticks`.
    pub fn automaton(&self, ticks: bool) -> Automaton {
        let mut automaton = self.0.clone();
        for Edge { label, .. } in automaton.all_edges_mut() {
            label.ticks = ticks && matches!(label.symbol, Symbol::Bytes { low: b'0'.., .. });
        }
        automaton
    }
}
