//! How high one token can drive the floor or the reserve in each body. While that fits, a mask needs no narrowing.

use maskwright_ir::{Bounds, Budget, Exceeded};

use super::distances::{Distances, Rule};
use super::nesting::{Descent, most_stacked};
use super::price::ENDLESS;
use crate::Tables;
use crate::tables::{LimitedPart, State};

#[derive(Debug)]
pub(super) struct Peaks {
    /// By body: the highest price of any of its states, or of a stack that one token builds on one.
    by_body: Vec<u32>,
    /// The highest of those, and so the most by which one token raises any price.
    pub highest: u32,
}

impl Peaks {
    /// `bound` gives a number that the price of a state with a debt stays within, or none if no token ends there.
    /// `openers` may have the [most openers](super::nesting::most_openers) of each group.
    pub fn new(
        tables: &Tables,
        distances: &Distances,
        (longest_token, openers): (u32, &[u32]),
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
                let token = (longest_token, openers.get(number).copied());
                let stacked = most_stacked(descents, group.bodies.len(), token, budget)?;
                let highest = group.bodies.iter().map(|&body| by_body[body]).max().unwrap_or(0);
                group.bodies.iter().for_each(|&body| by_body[body] = highest.saturating_add(stacked));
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
