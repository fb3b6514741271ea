//! How high one token can drive the floor in each body. While that fits, a mask needs no narrowing.

use maskwright_ir::{Bounds, Budget, Exceeded};

use super::distances::{Distances, Group};
use super::price::ENDLESS;
use crate::Tables;
use crate::tables::{LimitedPart, State};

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
        let highest = |state: State<'_>| {
            let (rows, debt) = (distances.rule(state).rows, distances.rule(state).debt.unwrap_or(0));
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
                let mut peak = 0;
                for (position, state) in states.enumerate() {
                    peak = peak.max(highest(state));
                    for call in state.calls() {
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
    // `from_start[bytes * size + body]` is the peak that so many bytes reach from the start of the body.
    let mut from_start: Vec<u32> = Vec::new();
    for bytes in 0..=longest_token {
        let row = from_start.len();
        from_start.extend(group.bodies.iter().map(|&body| peaks[body]));
        let mut raise = |descents: &[Descent]| {
            let mut has_risen = false;
            for &Descent { before, caller, callee, after } in descents.iter().take_while(|it| it.before <= bytes) {
                let peak = after.saturating_add(from_start[row - before as usize * size + callee]);
                has_risen |= peak > from_start[row + caller];
                from_start[row + caller] = from_start[row + caller].max(peak);
            }
            budget.spend(size + descents.len()).map(|()| has_risen)
        };
        raise(&descents[at_start..])?;
        // Calls at the start of a rule read no byte, but form no cycle either.
        while raise(&descents[..at_start])? {}
    }
    // The token's first call may be just ahead, whatever its depth.
    let deepest = &from_start[from_start.len() - size..];
    for Descent { caller, callee, after, .. } in descents {
        let peak = &mut peaks[group.bodies[caller]];
        *peak = after.saturating_add(deepest[callee]).max(*peak);
    }
    Ok(())
}
