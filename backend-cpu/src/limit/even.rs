//! Finds bytes of which every text gets the same verdict, as most do within a string.

use std::collections::VecDeque;

use foldhash::HashSet;
use maskwright_ir::{Bounds, ByteSet};

use super::price::{Allowance, ENDLESS, Price};
use super::stack::Pricer;
use super::way::Way;
use crate::vocabulary::letters::{Letters, letter, letters};
use crate::{Machine, Thread, Vocabulary};

const LOWERCASE: Letters = ((1 << 26) - 1) << b'a';
/// A search that meets more nodes than this finds nothing.
const MOST_NODES: usize = 8192;

/// Roughly how much of a vocabulary holds one of `letters`.
fn weight(letters: Letters) -> u32 {
    letters.count_ones() + 16 * (letters & LOWERCASE).count_ones() + 64 * (letters & (letter(b' ') | 1)).count_ones()
}

/// Every text of `letters` that the machine allows gets the verdict that `price` gets.
#[derive(Clone, Copy)]
pub(super) struct Even {
    pub letters: Letters,
    /// If it is admitted, no such text is dearer in any field. Else none is cheaper in any.
    pub price: Price,
}

pub(super) struct Explorer<'a> {
    pub machine: &'a Machine,
    pub vocabulary: &'a Vocabulary,
    pub pricer: &'a mut Pricer,
    pub allowance: Allowance,
    /// Longer texts do not matter.
    pub longest: u32,
}

impl Explorer<'_> {
    pub fn find(mut self) -> Option<Even> {
        let admitted = self.widest(true);
        if admitted.is_some_and(|even| even.letters & LOWERCASE == LOWERCASE) {
            return admitted;
        }
        [self.widest(false), admitted].into_iter().flatten().max_by_key(|even| weight(even.letters))
    }

    /// Gives up letters until those left keep every thread in its rule, with the verdict `admits`.
    fn widest(&mut self, admits: bool) -> Option<Even> {
        let extreme = if admits { 0 } else { ENDLESS };
        let mut even = Even { letters: Letters::MAX, price: Price { floor: extreme, reserve: extreme, rank: extreme } };
        for thread in self.machine.threads() {
            // What an earlier thread allowed holds all the more for fewer letters.
            while !self.explore(thread, admits, &mut even)? {}
        }
        Some(even)
    }

    /// Follows the byte edges of `even`, giving up the letters that lead astray. Says whether it came to the end.
    fn explore(&mut self, thread: &Thread, admits: bool, even: &mut Even) -> Option<bool> {
        let under = self.pricer.under(thread.stack, self.machine, self.vocabulary);
        // Each point comes with its gate: the lightest letters on the way to it, without which it is not reached so.
        let mut pending = VecDeque::from([(*thread, Letters::MAX, 0)]);
        let (mut seen, mut price) = (HashSet::default(), even.price);
        while let Some((at, gate, depth)) = pending.pop_front().filter(|pending| pending.2 < self.longest) {
            let state = self.machine.tables().state(at.state);
            let called = state.calls().fold(ByteSet::EMPTY, |all, call| all | call.first());
            let mut astray = letters(if state.accepts() { called | state.body().follow() } else { called });
            for edge in state.edges() {
                let read = letters(edge.bytes()) & even.letters;
                let min = at.bounds.min.saturating_sub(edge.ticks().into());
                let next = Thread { state: edge.target_address(), bounds: Bounds { min, ..at.bounds }, ..at };
                if read == 0 || edge.target().fewest_ticks(Bounds { min, ..Bounds::ANY }).is_none() {
                    continue;
                } else if !self.keeps_registers(Way { edge, call: None }, min) {
                    astray |= read;
                    continue;
                } else if seen.contains(&(next.state, min)) {
                    continue;
                }
                let after = under.then(self.pricer.of_rule(&next, self.machine, self.vocabulary));
                let widened = if admits { price.zip(after, u32::max) } else { price.zip(after, u32::min) };
                if self.allowance.admits(widened) == admits {
                    price = widened;
                    seen.insert((next.state, min));
                    pending.push_back((next, std::cmp::min_by_key(gate, read, |&gate| weight(gate)), depth + 1));
                } else {
                    astray |= read;
                }
            }
            if seen.len() > MOST_NODES {
                return None;
            }
            if astray & even.letters != 0 {
                even.letters &= !std::cmp::min_by_key(astray & even.letters, gate, |&letters| weight(letters));
                return Some(false);
            }
        }
        even.price = price;
        Some(true)
    }

    /// Whether the registers that the thread has now give the right price after `way`, where it owes `owed` ticks.
    fn keeps_registers(&self, way: Way<'_>, owed: u32) -> bool {
        let (target, costs) = (way.edge.target(), &self.pricer.costs);
        target.body().register_words() == 0
            || !way.edge.ticks()
                && (way.edge.effect().is_none() || way.only_records(self.machine.tables()))
                && (costs.is_listed(target, owed) || costs.guides.is_in_wide_item(target))
    }
}
