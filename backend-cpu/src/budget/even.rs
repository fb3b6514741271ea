//! Finds bytes of which every text leaves the cost on one side of the allowance, as most do within a string.

use std::collections::VecDeque;

use foldhash::HashSet;
use maskwright_ir::ByteSet;

use super::ENDLESS;
use super::costs::Costs;
use super::stack::StackCosts;
use crate::tables::Edge;
use crate::vocabulary::trie::Node;
use crate::{Machine, Thread, Vocabulary};

/// A set of ASCII bytes, whose bit 0 also stands for all other bytes.
type Letters = u128;

const LOWERCASE: Letters = ((1 << 26) - 1) << b'a';
/// A search that meets more states than this finds nothing.
const MOST_STATES: usize = 2048;

fn letters(bytes: ByteSet) -> Letters {
    let [first, second, third, fourth] = bytes.0;
    Letters::from(first) | Letters::from(second) << 64 | Letters::from(third | fourth != 0)
}

fn letter(byte: u8) -> Letters {
    1 << if byte.is_ascii() { byte } else { 0 }
}

/// Roughly how much of a vocabulary holds one of `letters`.
fn weight(letters: Letters) -> u32 {
    letters.count_ones() + 16 * (letters & LOWERCASE).count_ones() + 64 * (letters & (letter(b' ') | 1)).count_ones()
}

/// For each node of a vocabulary's trie, the bytes on the paths below it.
#[derive(Debug)]
pub(crate) struct SubtreeBytes(Vec<Letters>);

impl SubtreeBytes {
    pub(super) fn new(root: Node<'_>) -> Self {
        let mut below = vec![0; root.trie.node_count()];
        for index in (0..below.len()).rev() {
            let children = Node { index: index as u32, ..root }.children();
            below[index] = children.fold(0, |all, (byte, child)| all | letter(byte) | below[child.index as usize]);
        }
        Self(below)
    }
}

/// Every text of `letters` that the machine allows leaves it on the same side of the allowance as `cost`.
#[derive(Clone, Copy)]
pub(super) struct Even {
    letters: Letters,
    /// Within the allowance, no such text costs more.
    pub cost: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Within,
    Beyond,
}

impl Even {
    /// Looks at texts of up to `longest` bytes.
    pub fn find(
        machine: &Machine,
        vocabulary: &Vocabulary,
        stack: &mut StackCosts,
        allowance: u32,
        longest: u32,
    ) -> Option<Self> {
        let tops = machine.threads().iter().map(|thread| (*thread, stack.under(thread, machine, vocabulary))).collect();
        let search = Search { machine, costs: &stack.costs, tops, allowance, longest };
        let within = search.widest(Side::Within);
        if within.is_some_and(|even| even.letters & LOWERCASE == LOWERCASE) {
            return within;
        }
        [search.widest(Side::Beyond), within].into_iter().flatten().max_by_key(|even| weight(even.letters))
    }

    pub fn has(self, byte: u8) -> bool {
        self.letters & letter(byte) != 0
    }

    /// Whether all that lies below `node` is such a text.
    pub fn covers(self, subtrees: &SubtreeBytes, node: Node<'_>) -> bool {
        subtrees.0[node.index as usize] & !self.letters == 0
    }
}

struct Search<'a> {
    machine: &'a Machine,
    costs: &'a Costs,
    /// Each thread, with the cost of its stack.
    tops: Vec<(Thread, u32)>,
    allowance: u32,
    longest: u32,
}

impl Search<'_> {
    /// Gives up letters until those left keep every thread in its rule and on `side`.
    fn widest(&self, side: Side) -> Option<Even> {
        let mut even = Even { letters: Letters::MAX, cost: if side == Side::Within { 0 } else { ENDLESS } };
        for (thread, under) in &self.tops {
            // What an earlier thread allowed holds all the more for fewer letters.
            while !self.explore(thread, *under, side, &mut even)? {}
        }
        Some(even)
    }

    /// Follows the byte edges of `even`, giving up the letters that lead astray. Says whether it came to the end.
    fn explore(&self, thread: &Thread, under: u32, side: Side, even: &mut Even) -> Option<bool> {
        let claims = self.machine.claims(thread).count() as u32;
        let start = self.machine.tables().state(thread.state);
        // Each state comes with its gate: the lightest letters on the way to it, without which it is not reached so.
        let mut pending = VecDeque::from([(start, Letters::MAX)]);
        let (mut seen, mut highest) = (HashSet::default(), 0);
        while let Some((state, gate)) = pending.pop_front() {
            let called = state.calls().fold(ByteSet::EMPTY, |all, call| all | call.first());
            let mut astray = letters(if state.accepts() { called | state.body().follow() } else { called });
            for edge in state.edges() {
                let read = letters(edge.bytes()) & even.letters;
                if read == 0 || !edge.tests() && seen.contains(&edge.target_address()) {
                    continue;
                }
                let cost = self.cost_after(edge, thread, claims, side).map(|cost| cost.saturating_add(under));
                match cost.filter(|&cost| (cost <= self.allowance) == (side == Side::Within)) {
                    Some(cost) if seen.insert(edge.target_address()) => {
                        highest = highest.max(cost);
                        pending.push_back((edge.target(), std::cmp::min_by_key(gate, read, |&gate| weight(gate))));
                    }
                    Some(_) => {}
                    None => astray |= read,
                }
            }
            if seen.len() > MOST_STATES {
                return None;
            }
            if astray & even.letters != 0 {
                even.letters &= !std::cmp::min_by_key(astray & even.letters, gate, |&letters| weight(letters));
                return Some(false);
            }
        }
        even.cost = even.cost.max(highest);
        Some(true)
    }

    /// The cost of the rule after `edge` at its worst for `side`, unless the registers could make it any.
    fn cost_after(&self, edge: Edge<'_>, thread: &Thread, claims: u32, side: Side) -> Option<u32> {
        let target = edge.target();
        let owed = thread.bounds.min.saturating_sub(self.longest)..=thread.bounds.min;
        match (self.costs.guide(target), side) {
            (None, Side::Within) => Some(self.costs.spread(target, owed).1),
            (None, Side::Beyond) => Some(self.costs.spread(target, owed).0),
            (Some(_), Side::Beyond) => Some(u32::from(!target.accepts())),
            (Some(_), Side::Within) if edge.tests() => None,
            (Some(guide), Side::Within) => owed.map(|owed| guide.highest_cost(target, owed, claims, self.costs)).max(),
        }
    }
}
