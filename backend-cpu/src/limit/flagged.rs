//! A bound in tokens on the floors of a rule that waits for flags, as an object with keys in any order does.
//!
//! Bytes bound such a floor four times too high, so a limit would seem near long before it is, and each step would follow
//! headings. But from anywhere in the rule, a heading ends at most one member, and then writes some of the members that
//! it would have written from the start. So the floor of the start and the dearest member are bound enough.

use maskwright_ir::{Budget, Exceeded};

use super::distances::{DETOUR, UNSPELLED};
use super::price::ENDLESS;
use super::sheet::Sheet;
use super::way::Way;
use crate::Tables;
use crate::tables::{Body, State};

#[derive(Clone, Copy, Debug)]
struct Tokens {
    required_members: u32,
    dearest_member: u32,
}

/// By body.
#[derive(Debug)]
pub(super) struct Flagged(Vec<Option<Tokens>>);

impl Flagged {
    /// `entries` gives the start of a rule for each call of it, with the floor of that call.
    pub fn new<'a>(
        entries: impl Iterator<Item = (State<'a>, u32)>,
        tables: &Tables,
        sheet: &Sheet,
        budget: &Budget,
    ) -> Result<Self, Exceeded> {
        let mut floors = vec![None; tables.body_count()];
        for (start, floor) in entries {
            floors[start.body().number()] = floors[start.body().number()].max(Some(floor));
        }
        let of_body = |(body, floor): (Body<'_>, Option<u32>)| {
            let rule = sheet.distances.rule(body.start());
            let Some(floor) = floor.filter(|_| !rule.demands.flags.is_empty() && !rule.has_narrow_items()) else {
                return Ok(None);
            };
            // Where a member is left out, the tokens on each side of it may split otherwise.
            let required_members = floor.saturating_add(rule.demands.flags.len() as u32 + DETOUR);
            Ok(Some(Tokens { required_members, dearest_member: dearest_member(body, sheet, budget)? }))
        };
        tables.bodies().zip(floors).map(of_body).collect::<Result<_, _>>().map(Self)
    }

    /// A number that the floor of `state` stays within, whatever the registers hold.
    #[inline]
    pub fn bound(&self, sheet: &Sheet, state: State<'_>, owed: u32) -> u32 {
        let distances = &sheet.distances;
        if distances.is_listed(state, owed) {
            return sheet.finish(state, owed).need.floor;
        }
        let in_tokens = self.0[state.body().number()].filter(|_| owed == 0).map_or(ENDLESS, |tokens| {
            let member = if distances.awaits_only_flags(state, owed) { 0 } else { tokens.dearest_member };
            tokens.required_members.saturating_add(member)
        });
        in_tokens.min(distances.bound(state, owed))
    }
}

/// The dearest arrival by any way, with a token for each byte. Members that end alike share states, and arrive there by
/// the shorter key, so the most moves to any state are added.
fn dearest_member(body: Body<'_>, sheet: &Sheet, budget: &Budget) -> Result<u32, Exceeded> {
    let distances = &sheet.distances;
    let tokens = |way: Way<'_>| match way.call {
        Some(call) => sheet.of_call(call).need.floor,
        None => Some(distances.length(way)).filter(|&bytes| bytes < UNSPELLED).unwrap_or(ENDLESS),
    };
    let arrivals = body
        .states()
        .zip(distances.depths(body, tokens, budget)?)
        .flat_map(|(state, depth)| Way::all(state).map(move |way| depth.saturating_add(tokens(way))));
    let most_moves = distances.depths(body, |_| 1, budget)?.into_iter().max().unwrap_or(0);
    Ok(arrivals.max().unwrap_or(0).saturating_add(most_moves))
}
