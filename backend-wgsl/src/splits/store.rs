//! The splits in device memory. All programs share them, and they stay until their room is needed.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use maskwright_ir::ByteSet;

use super::rule::Rule;
use super::walk::Summary;
use crate::room::{Lease, Room};

/// After this many states of new rules, the host forgets the rules without a split.
const MOST_REMEMBERED: usize = 100_000;

/// The number of a rule, one of its states, and first bytes.
pub(super) type Key = (u64, u32, ByteSet);

/// A split on the device, or `None` where a state has none that is of use.
pub(super) type Found = Option<(Lease, Summary)>;

#[derive(Debug)]
pub(super) struct Store {
    room: Room,
    numbers: HashMap<Arc<Rule>, u64>,
    next_number: u64,
    pub found: HashMap<Key, Found>,
    /// How many states the rules have that were added since the last were forgotten.
    new_states: usize,
}

impl Store {
    pub fn new(room: Room) -> Self {
        Self { room, numbers: HashMap::default(), next_number: 0, found: HashMap::default(), new_states: 0 }
    }

    /// A number that only equal rules have.
    pub fn number(&mut self, rule: &Arc<Rule>) -> u64 {
        *self.numbers.entry(Arc::clone(rule)).or_insert_with(|| {
            self.new_states += rule.states.len();
            self.next_number += 1;
            self.next_number
        })
    }

    /// A place for `words` words. If there is none, it calls `drop_programs`, and drops the splits that none then uses.
    pub fn take(&mut self, words: usize, drop_programs: &mut dyn FnMut()) -> Option<Lease> {
        self.room.take(words).or_else(|| {
            drop_programs();
            self.found.retain(|_, found| found.as_ref().is_none_or(|(lease, _)| Arc::strong_count(lease) > 1));
            self.room.take(words)
        })
    }

    /// Keeps the host's memory within bounds: once there is much, only rules with a split on the device stay.
    pub fn tidy(&mut self) {
        if self.new_states > MOST_REMEMBERED {
            let kept: HashSet<u64> =
                self.found.iter().filter(|entry| entry.1.is_some()).map(|entry| entry.0.0).collect();
            self.found.retain(|key, _| kept.contains(&key.0));
            self.numbers.retain(|_, number| kept.contains(number));
            self.new_states = 0;
        }
    }
}
