//! How high one token can drive the floor in each body. While that fits, a mask needs no narrowing.

use maskwright_ir::{Bounds, Budget, Exceeded};

use super::distances::{Distances, Group, Rule};
use super::price::ENDLESS;
use crate::Tables;
use crate::tables::{LimitedPart, State};

/// The nesting of a longer token is bounded by that of its stretches of this many bytes.
const STRETCH: u32 = 32;

/// A call within a group of bodies, which are named by their positions in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Descent {
    /// The fewest bytes that the caller reads before it.
    before: u32,
    caller: usize,
    callee: usize,
    /// The most that the caller needs after it.
    after: u32,
}

#[derive(Debug)]
pub(super) struct Peaks {
    /// By body: the highest floor of any of its states, or of a stack that one token builds on one.
    by_body: Vec<u32>,
    /// The highest of those, and so the most by which one token raises any floor.
    pub highest: u32,
}

impl Peaks {
    /// `bound` gives a number that the floor of a state with a debt stays within, or none if no token ends there.
    pub fn new(
        tables: &Tables,
        distances: &Distances,
        longest_token: u32,
        bound: impl Fn(State<'_>, u32) -> Option<u32>,
        budget: &Budget,
    ) -> Result<Self, Exceeded> {
        let highest_counted = |state: State<'_>, rule: &Rule| {
            let (rows, debt) = (rule.rows, rule.debt.unwrap_or(0));
            let can_finish = |min| state.fewest_ticks(Bounds { min, ..Bounds::ANY }).is_some();
            // Of the folded debts, the greatest need the most.
            let debts = (0..rows).chain(rows.max(debt.saturating_sub(rows))..=debt);
            let bounds =
                debts.filter_map(|owed| bound(state, owed).filter(|&bound| bound != ENDLESS || can_finish(owed)));
            bounds.max().unwrap_or(0)
        };
        budget.spend(2 * distances.node_count())?;
        let (mut by_body, mut positions) = (vec![0; tables.body_count()], vec![0; tables.body_count()]);
        for (number, group) in distances.groups.iter().enumerate() {
            group.bodies.iter().enumerate().for_each(|(position, &body)| positions[body] = position);
            let mut descents = Vec::new();
            for &body in &group.bodies {
                let mut states = distances.states(body, tables).peekable();
                let start = states.peek().copied().filter(|_| group.is_recursive);
                let depths = start.map(|start| distances.depths(start.body(), |_| 1, budget)).transpose()?;
                let (mut peak, rule) = (0, &distances.rules[body]);
                let highest = |state| match rule.debt {
                    None => bound(state, 0).unwrap_or(0),
                    Some(_) => highest_counted(state, rule),
                };
                let mut latest = None;
                for (position, state) in states.enumerate() {
                    peak = peak.max(highest(state));
                    for call in state.calls() {
                        // The nodes of a trie of keys all make one call, of a leaf.
                        let this = Some((call.callee().address, call.edge().target_address()));
                        if call.is_filtered() && depths.is_none() && std::mem::replace(&mut latest, this) == this {
                            continue;
                        }
                        let (callee, after) = (call.callee().body().number(), highest(call.edge().target()));
                        match depths.as_ref().filter(|_| distances.rules[callee].group == number) {
                            Some(depths) => {
                                let (caller, callee) = (positions[body], positions[callee]);
                                descents.push(Descent { before: depths[position], caller, callee, after });
                            }
                            None => peak = peak.max(after.saturating_add(by_body[callee])),
                        }
                    }
                }
                by_body[body] = peak;
            }
            if group.is_recursive {
                nest(group, descents, longest_token, &mut by_body, budget)?;
            }
            // A token that enters a limited part might leave more of it to do than the part's own limit holds.
            for &body in &group.bodies {
                let is_tight = |part: &LimitedPart| part.max_tokens <= by_body[body];
                if tables.limited_part(body).is_some_and(is_tight) {
                    by_body[body] = ENDLESS;
                }
            }
        }
        Ok(Self { highest: by_body.iter().copied().max().unwrap_or(0), by_body })
    }

    #[inline]
    pub fn of(&self, state: State<'_>) -> u32 {
        self.by_body[state.body().number()]
    }
}

/// Raises the peaks of a recursive group by the calls that one token can nest, as `[[[[` does.
fn nest(
    group: &Group,
    mut descents: Vec<Descent>,
    longest_token: u32,
    peaks: &mut [u32],
    budget: &Budget,
) -> Result<(), Exceeded> {
    descents.sort_unstable();
    descents.dedup();
    let (size, at_start) = (group.bodies.len(), descents.partition_point(|descent| descent.before == 0));
    // `gains[bytes * size + body]` is the most that so many bytes put on the stack from the start of the body.
    let mut gains: Vec<u32> = Vec::new();
    for bytes in 0..=longest_token.min(STRETCH) {
        let row = gains.len();
        gains.resize(row + size, 0);
        let mut raise = |descents: &[Descent]| {
            let mut has_risen = false;
            for &Descent { before, caller, callee, after } in descents.iter().take_while(|it| it.before <= bytes) {
                let gain = after.saturating_add(gains[row - before as usize * size + callee]);
                has_risen |= gain > gains[row + caller];
                gains[row + caller] = gains[row + caller].max(gain);
            }
            budget.spend(size + descents.len()).map(|()| has_risen)
        };
        raise(&descents[at_start..])?;
        // Calls at the start of a rule read no byte, but form no cycle either.
        while raise(&descents[..at_start])? {}
    }
    // In each stretch of the token, the first call may be just ahead, whatever its depth.
    let last = &gains[gains.len() - size..];
    let each = descents.iter().map(|first| first.after.saturating_add(last[first.callee])).max().unwrap_or(0);
    let highest = group.bodies.iter().map(|&body| peaks[body]).max().unwrap_or(0);
    let peak = highest.saturating_add(each.saturating_mul(longest_token.div_ceil(STRETCH).max(1)));
    group.bodies.iter().for_each(|&body| peaks[body] = peak);
    Ok(())
}
