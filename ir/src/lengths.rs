//! Counters: their bounds, and the counts with which each state can finish.
//!
//! A shortest distance is not enough of a guard: `a|bbb` with a minimum of 2 must not allow `a`. So each state knows its
//! whole set of counts, which is always a prefix and then a period.

use foldhash::HashMap;

use crate::{Accept, Automaton, Budget, Exceeded, Interner, StateId};

/// How many ticks a rule must and may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bounds {
    /// The fewest ticks.
    pub min: u32,
    /// The most ticks, or [`Bounds::UNLIMITED`].
    pub max: u32,
}

impl Bounds {
    /// As a maximum: there is none.
    pub const UNLIMITED: u32 = u32::MAX;
    /// Any number of ticks.
    pub const ANY: Self = Self { min: 0, max: Self::UNLIMITED };

    /// What is left after one tick, if there was room for it.
    #[inline]
    pub fn tick(self) -> Option<Self> {
        let max = if self.max == Self::UNLIMITED { self.max } else { self.max.checked_sub(1)? };
        Some(Self { min: self.min.saturating_sub(1), max })
    }
}

/// A set of counts: runs, of which the part from `repeats_from` on comes again after every `period`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LengthSet {
    /// Inclusive, rising and apart. They end before `repeats_from + period`, or, when `period` is 0, anywhere.
    pub runs: Vec<[u32; 2]>,
    /// Where the repeating part begins.
    pub repeats_from: u32,
    /// The length of the repeating part, or 0 when the runs are the whole set.
    pub period: u32,
}

impl LengthSet {
    /// The smallest count of the set within `bounds`.
    pub fn least_within(&self, bounds: Bounds) -> Option<u32> {
        Self::least_in_parts(&self.runs, self.repeats_from, self.period, bounds)
    }

    /// [`least_within`](Self::least_within) on a set's fields, wherever they are stored.
    #[inline]
    pub fn least_in_parts(runs: &[[u32; 2]], repeats_from: u32, period: u32, bounds: Bounds) -> Option<u32> {
        let at_least = |count: u32| runs.iter().find(|run| run[1] >= count).map(|run| run[0].max(count));
        let least = match bounds.min.saturating_sub(repeats_from).checked_div(period) {
            None => at_least(bounds.min)?,
            Some(periods) => {
                let in_next_period = || at_least(repeats_from)?.checked_add(period);
                at_least(bounds.min - periods * period).or_else(in_next_period)?.checked_add(periods * period)?
            }
        };
        (least <= bounds.max).then_some(least)
    }

    /// Gives the set its shortest form, where the repeating part is all or nothing.
    fn with_period(mut runs: Vec<[u32; 2]>, repeats_from: u32, period: u32) -> Self {
        match runs.last_mut() {
            Some(last) if last[0] <= repeats_from && last[1] + 1 == repeats_from + period => last[1] = u32::MAX,
            Some(last) if last[1] >= repeats_from => return Self { runs, repeats_from, period },
            _ => {}
        }
        Self { runs, repeats_from: 0, period: 0 }
    }
}

/// For each state of an automaton, the numbers of ticks with which it can finish. Calls and effects are taken to pass.
#[derive(Clone, Debug)]
pub struct Lengths {
    sets: Interner<LengthSet>,
    set_of_state: Vec<u32>,
}

impl Lengths {
    /// Steps back from the accepting states one tick at a time, until a set of states comes round again.
    pub fn of(automaton: &Automaton, budget: &Budget) -> Result<Self, Exceeded> {
        Self::up_to(automaton, u32::MAX, budget)
    }

    /// Sets that give the right [least count](LengthSet::least_within) for bounds that ask for at most `minimum` ticks.
    ///
    /// Of the counts from `minimum` on, such bounds only ever find the first. So a set holds all that follow it, and each
    /// state is visited once more. Exact sets would take quadratic time where texts are long and do not loop.
    pub fn up_to(automaton: &Automaton, minimum: u32, budget: &Budget) -> Result<Self, Exceeded> {
        let mut sources: Vec<Vec<(StateId, bool)>> = vec![Vec::new(); automaton.state_count()];
        for state in automaton.states() {
            for edge in automaton.edges(state) {
                let sources = &mut sources[edge.target.index()];
                if sources.last() != Some(&(state, edge.label.ticks)) {
                    sources.push((state, edge.label.ticks));
                }
            }
        }

        let mut runs: Vec<Vec<[u32; 2]>> = vec![Vec::new(); automaton.state_count()];
        let mut count_of_layer: HashMap<Vec<u64>, u32> = HashMap::default();
        let mut pending: Vec<StateId> = automaton.states().filter(|&s| automaton.accept(s) != Accept::No).collect();
        let (mut members, mut one_tick_back) = (Vec::new(), Vec::new());
        let mut count = 0;
        let repeats_from = loop {
            if count == minimum {
                Self::open_from_first(&sources, pending, count, &mut runs, budget)?;
                break None;
            }
            let mut layer = vec![0u64; automaton.state_count().div_ceil(64)];
            while let Some(state) = pending.pop() {
                let (word, bit) = (&mut layer[state.index() / 64], 1 << (state.0 % 64));
                if *word & bit == 0 {
                    *word |= bit;
                    members.push(state);
                    for &(source, ticks) in &sources[state.index()] {
                        if ticks { one_tick_back.push(source) } else { pending.push(source) }
                    }
                }
            }
            budget.spend(8 * layer.len() + 2 * members.len() + one_tick_back.len())?;
            let first_seen = *count_of_layer.entry(layer).or_insert(count);
            if first_seen != count {
                break Some(first_seen);
            }
            for state in members.drain(..) {
                match runs[state.index()].last_mut() {
                    Some(run) if run[1] + 1 == count => run[1] = count,
                    _ => runs[state.index()].push([count, count]),
                }
            }
            std::mem::swap(&mut pending, &mut one_tick_back);
            count += 1;
        };

        let mut sets = Interner::default();
        let intern = |runs| {
            sets.intern(match repeats_from {
                Some(first) => LengthSet::with_period(runs, first, count - first),
                None => LengthSet { runs, ..LengthSet::default() },
            })
        };
        let set_of_state = runs.into_iter().map(intern).collect();
        Ok(Self { sets, set_of_state })
    }

    /// Gives each state all counts from its first one on that is at least `count`, with which the `pending` ones finish.
    fn open_from_first(
        sources: &[Vec<(StateId, bool)>],
        mut pending: Vec<StateId>,
        mut count: u32,
        runs: &mut [Vec<[u32; 2]>],
        budget: &Budget,
    ) -> Result<(), Exceeded> {
        let mut one_tick_back = Vec::new();
        while !pending.is_empty() {
            while let Some(state) = pending.pop() {
                match runs[state.index()].last_mut() {
                    Some([_, u32::MAX]) => continue,
                    Some(run) if run[1] + 1 == count => run[1] = u32::MAX,
                    _ => runs[state.index()].push([count, u32::MAX]),
                }
                budget.spend(2 + sources[state.index()].len())?;
                for &(source, ticks) in &sources[state.index()] {
                    if ticks { one_tick_back.push(source) } else { pending.push(source) }
                }
            }
            std::mem::swap(&mut pending, &mut one_tick_back);
            count += 1;
        }
        Ok(())
    }

    /// The counts with which `state` can finish.
    pub fn of_state(&self, state: StateId) -> &LengthSet {
        &self.sets()[self.index_of(state)]
    }

    /// An estimate of the memory that this holds.
    pub fn bytes(&self) -> usize {
        4 * self.set_of_state.len() + self.sets().iter().map(|set| 192 + 24 * set.runs.len()).sum::<usize>()
    }

    /// The distinct sets.
    pub fn sets(&self) -> &[LengthSet] {
        self.sets.values()
    }

    /// The position of the set of `state` in [`sets`](Self::sets).
    pub fn index_of(&self, state: StateId) -> usize {
        self.set_of_state[state.index()] as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AutomatonBuilder, Label};

    #[test]
    fn counts_follow_a_prefix_and_a_period() {
        // a | bbb(cc)*
        let mut builder = AutomatonBuilder::default();
        let tick = |byte| Label::byte(byte).ticking();
        let short = builder.then(StateId::START, tick(b'a'));
        let long = b"bbb".iter().fold(StateId::START, |state, &byte| builder.then(state, tick(byte)));
        let odd = builder.then(long, tick(b'c'));
        builder.edge(odd, tick(b'c'), long);
        builder.set_accept(short, Accept::Yes);
        builder.set_accept(long, Accept::Yes);
        let lengths = Lengths::of(&builder.finish(), &Budget::default()).unwrap();

        let least = |state, min, max| lengths.of_state(state).least_within(Bounds { min, max });
        assert_eq!(least(StateId::START, 0, 9), Some(1));
        assert_eq!(least(StateId::START, 2, 2), None);
        assert_eq!(least(StateId::START, 1_000_000, Bounds::UNLIMITED), Some(1_000_001));
        assert_eq!(least(long, 7, 8), Some(8));
        assert_eq!(least(short, 1, Bounds::UNLIMITED), None);
    }
}
