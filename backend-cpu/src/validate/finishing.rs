//! Checks that every state leads to the end of its rule, counts and registers aside.
//!
//! The search runs backward from the accepting states, over lists that are built while the edges are checked.

use super::{Invalid, ensure};
use crate::layout::{END, state};

/// The end of a list of ways.
const NO_WAY: u32 = 0;
const FINISHES: u32 = u32::MAX;

pub(super) struct Finishing {
    /// For each state and for [`END`]: [`FINISHES`], or the first of the ways that wait for it.
    marks: Vec<u32>,
    ways: Vec<Way>,
}

/// Once what this way waits for finishes, and `callee` does too, so does `source`.
#[derive(Clone, Copy, Default)]
struct Way {
    source: u32,
    /// [`END`] unless the way is a call.
    callee: u32,
    next: u32,
}

/// No two states lie closer than a state's header, so each has a slot of its own.
fn slot(address: u32) -> usize {
    (address / state::WORDS) as usize
}

impl Finishing {
    /// For tables of this many words.
    pub(super) fn new(words: usize) -> Self {
        let mut ways = Vec::with_capacity(words / 6);
        ways.push(Way::default());
        Self { marks: vec![NO_WAY; slot(words as u32) + 1], ways }
    }

    /// Notes an edge or a call. An accepting state has a way to [`END`].
    #[inline]
    pub(super) fn add_way(&mut self, source: u32, callee: u32, target: u32) {
        let next = std::mem::replace(&mut self.marks[slot(target)], self.ways.len() as u32);
        self.ways.push(Way { source, callee, next });
    }

    pub(super) fn check(self, states: &[u32]) -> Result<(), Invalid> {
        let Self { mut marks, mut ways } = self;
        // A way is queued at most twice: for its target, and for its callee.
        let mut queue = vec![NO_WAY; 2 * ways.len()];
        queue[0] = std::mem::replace(&mut marks[slot(END)], FINISHES);
        let (mut done, mut queued) = (0, 1);
        while done < queued {
            let way = queue[done];
            done += 1;
            let Way { source, callee, next } = ways[way as usize];
            let woken = if marks[slot(callee)] == FINISHES {
                std::mem::replace(&mut marks[slot(source)], FINISHES)
            } else {
                ways[way as usize].next = std::mem::replace(&mut marks[slot(callee)], way);
                NO_WAY
            };
            // No branch decides whether a list is queued, since the processor could not predict it.
            for list in [next, woken] {
                queue[queued] = list;
                queued += usize::from(list != NO_WAY && list != FINISHES);
            }
        }
        let finishes = |state| marks[slot(state)] == FINISHES;
        states.iter().try_for_each(|&state| ensure(finishes(state), state as usize, "a state cannot finish"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_agrees_with_repeating_until_nothing_changes() {
        let states: Vec<u32> = (1..=6).map(|number| number * state::WORDS).collect();
        let mut verdicts = [0; 2];
        for seed in 0..2_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut any_of = |choices| random.u32(..choices).saturating_sub(choices - 7) * state::WORDS;
            let ways: Vec<_> = (0..18).map(|way| (states[way % 6], any_of(12), any_of(7))).collect();
            let mut finishing = Finishing::new(40);
            ways.iter().for_each(|&(source, callee, target)| finishing.add_way(source, callee, target));

            let mut finished = vec![END];
            let is_open = |way: &(u32, u32, u32), finished: &[u32]| {
                !finished.contains(&way.0) && finished.contains(&way.1) && finished.contains(&way.2)
            };
            while let Some(way) = ways.iter().find(|way| is_open(way, &finished)) {
                finished.push(way.0);
            }
            let stuck = states.iter().find(|state| !finished.contains(state)).map(|&state| state as usize);
            assert_eq!(finishing.check(&states).err().map(|invalid| invalid.address), stuck, "{ways:?}");
            verdicts[usize::from(stuck.is_some())] += 1;
        }
        assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
    }
}
