//! A dense deterministic automaton over the twelve characters of a number without an exponent.

use std::hash::Hash;

use foldhash::HashMap;
use maskwright_ir::{Accept, Automaton, Budget, Edge, Exceeded, Label, StateId};

/// The symbols are the ten digits, then these.
pub(super) const POINT: u8 = 10;
pub(super) const MINUS: u8 = 11;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Row {
    accepts: bool,
    next: [Option<u32>; 12],
}

/// Every state can finish, but for the lone start of an empty table. The start is state 0.
pub(super) struct Table {
    rows: Vec<Row>,
}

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
        let (mut states, mut rows) = (vec![start], Vec::new());
        let mut numbers = HashMap::default();
        while let Some(&state) = states.get(rows.len()) {
            budget.spend(100)?;
            budget.check_states(states.len())?;
            let mut row = Row { accepts: reader.accepts(state), ..Row::default() };
            let mut latest = None;
            for symbol in 0..=MINUS {
                let target = match reader.step(state, symbol) {
                    Step::To(target) if states.len() <= max_states => target,
                    Step::Refuse => continue,
                    _ => return Ok(None),
                };
                if latest.is_none_or(|(known, _)| known != target) {
                    let number = *numbers.entry(target).or_insert_with(|| {
                        states.push(target);
                        states.len() as u32 - 1
                    });
                    latest = Some((target, number));
                }
                row.next[usize::from(symbol)] = latest.map(|(_, number)| number);
            }
            rows.push(row);
        }
        Ok(Some(Self { rows }.reduced()))
    }

    pub fn state_count(&self) -> usize {
        self.rows.len()
    }

    /// Whether texts can be of any length.
    pub fn is_cyclic(&self) -> bool {
        self.rows.iter().zip(0..).any(|(row, state)| row.next.iter().flatten().any(|&target| target <= state))
    }

    /// The texts of at most `max_digits` digits, without a cycle.
    pub fn unrolled(&self, max_digits: u32, budget: &Budget) -> Result<Option<Self>, Exceeded> {
        struct Counting<'a>(&'a [Row], u32);
        impl Reader for Counting<'_> {
            type State = (u32, u32);

            fn step(&mut self, (state, digits): (u32, u32), symbol: u8) -> Step<(u32, u32)> {
                let digits = digits + u32::from(symbol < POINT);
                match self.0[state as usize].next[usize::from(symbol)] {
                    Some(target) if digits <= self.1 => Step::To((target, digits)),
                    _ => Step::Refuse,
                }
            }

            fn accepts(&self, (state, _): (u32, u32)) -> bool {
                self.0[state as usize].accepts
            }
        }
        Self::explore(&mut Counting(&self.rows, max_digits), (0, 0), usize::MAX, budget)
    }

    /// The automaton over bytes, in which each digit ticks if `ticks`.
    pub fn automaton(&self, ticks: bool) -> Automaton {
        let mut automaton = Automaton::with_capacity(self.rows.len(), 3 * self.rows.len());
        let edge = |label, target: Option<u32>| Some(Edge { label, target: StateId(target?) });
        for row in &self.rows {
            let marks = [(b'-', MINUS), (b'.', POINT)];
            let marks = marks.map(|(byte, symbol)| edge(Label::byte(byte), row.next[usize::from(symbol)]));
            let digits = row.next[..10].chunk_by(|a, b| a == b).scan(b'0', |next, run| {
                let low = std::mem::replace(next, *next + run.len() as u8);
                Some(edge(Label { ticks, ..Label::range(low, *next - 1) }, run[0]))
            });
            let accept = if row.accepts { Accept::Yes } else { Accept::No };
            automaton.push_state(accept, marks.into_iter().chain(digits).flatten());
        }
        automaton
    }

    /// Drops the states that cannot finish, and merges equal states from the last to the first. Apart from the cycles of
    /// a modulus, the result is minimal, and its edges lead forward or loop.
    fn reduced(self) -> Self {
        const ITSELF: u32 = u32::MAX;
        let live = self.live_states();
        let mut merged: Vec<u32> = (0..self.rows.len() as u32).collect();
        let mut known: HashMap<Row, u32> = HashMap::default();
        let mut kept = Vec::new();
        for state in self.postorder(&live) {
            let row = self.rows[state as usize];
            let renamed = |itself: u32| {
                let rename = |target: u32| if target == state { itself } else { merged[target as usize] };
                Row { next: row.next.map(|target| target.filter(|&t| live[t as usize]).map(rename)), ..row }
            };
            let (looping, plain) = (renamed(ITSELF), renamed(state));
            let equal = *known.entry(looping).or_insert(state);
            if equal == state || state == 0 {
                known.entry(plain).or_insert(state);
                kept.push(state);
            } else {
                merged[state as usize] = equal;
            }
        }
        let mut position = vec![0; self.rows.len()];
        kept.iter().rev().zip(0..).for_each(|(&state, index)| position[state as usize] = index);
        let renumber = |target: u32| live[target as usize].then(|| position[merged[target as usize] as usize]);
        let rows = kept.iter().rev().map(|&state| self.rows[state as usize]);
        Self { rows: rows.map(|row| Row { next: row.next.map(|target| renumber(target?)), ..row }).collect() }
    }

    fn live_states(&self) -> Vec<bool> {
        let mut live: Vec<bool> = self.rows.iter().map(|row| row.accepts).collect();
        // States are in breadth-first order, so a sweep from the end settles all but those in a cycle.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (state, row) in self.rows.iter().enumerate().rev() {
                if !live[state] && row.next.iter().flatten().any(|&target| live[target as usize]) {
                    (live[state], changed) = (true, true);
                }
            }
        }
        live
    }

    /// The start and the live states, each after those that it leads to, where no cycle prevents that.
    fn postorder(&self, live: &[bool]) -> Vec<u32> {
        let mut unseen = live.to_vec();
        let (mut order, mut path) = (Vec::new(), vec![0]);
        while let Some(&state) = path.last() {
            unseen[state as usize] = false;
            match self.rows[state as usize].next.iter().flatten().find(|&&target| unseen[target as usize]) {
                Some(&target) => path.push(target),
                None => order.extend(path.pop()),
            }
        }
        order
    }
}
