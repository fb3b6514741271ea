//! The terms on which a limit is accepted, which a matcher and a row of the GPU share.

use maskwright_ir::Exceeded;

use super::costs::Costs;
use super::price::{ENDLESS, Shares};
use crate::tables::LimitedPart;

/// No text has this many tokens, so it stands in where only parts are limited.
const NO_LIMIT: u32 = 1 << 31;

/// A limit is too small for the shortest text that is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a limit of {limit} tokens is too small")]
pub struct TooFewTokens {
    /// The limit asked for.
    pub limit: usize,
    /// The least limit that would do, if any would.
    pub needed: Option<usize>,
}

/// Why a limit cannot be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The whole text does not fit.
    #[error(transparent)]
    Whole(TooFewTokens),
    /// A part does not fit in its own limit.
    #[error(transparent)]
    Part(TooFewTokens),
    /// Setting it up took too much, or was cancelled.
    #[error(transparent)]
    Exceeded(#[from] Exceeded),
}

/// The number of tokens to count down from, and the [cap](Shares::cap) on the reserve.
pub fn limit_and_cap(max_tokens: Option<usize>, parts: &[LimitedPart]) -> (u32, u32) {
    let whole = max_tokens.map(|tokens| tokens.min(NO_LIMIT as usize) as u32);
    let largest_part = parts.iter().map(|part| part.max_tokens).max();
    (whole.unwrap_or(NO_LIMIT), Shares::cap(whole.or(largest_part).unwrap_or(0)))
}

/// How much of the reserve `limit` affords. The rule with the most texts sets their share, so that a list can take an
/// item and fill all its fields. So does a part whose own limit several texts must split.
pub fn shares(costs: &Costs, parts: &[LimitedPart], limit: u32, cap: u32) -> Shares {
    let whole = Shares::new(limit, costs.start(), costs.most_texts(limit));
    let needs = parts.iter().map(|part| (part.max_tokens, costs.of_part(part))).filter(|(_, need)| need.texts > 1);
    let text = needs.map(|(limit, need)| Shares::new(limit, need, need.texts).text).fold(whole.text, u32::min);
    Shares { text, cap, ..whole }
}

/// Whether each part fits in its own limit.
pub fn check_parts(costs: &Costs, parts: &[LimitedPart]) -> Result<(), Refusal> {
    parts
        .iter()
        .try_for_each(|part| check(part.max_tokens as usize, costs.of_part(part).floor, None).map_err(Refusal::Part))
}

/// Whether a text with this floor, or else its script of this length, fits in `max_tokens`.
pub fn check_whole(max_tokens: Option<usize>, floor: u32, script: Option<usize>) -> Result<(), Refusal> {
    check(max_tokens.unwrap_or(usize::MAX).min(NO_LIMIT as usize), floor, script).map_err(Refusal::Whole)
}

fn check(limit: usize, floor: u32, script: Option<usize>) -> Result<(), TooFewTokens> {
    let needed = (floor != ENDLESS).then(|| script.unwrap_or(usize::MAX).min(floor as usize));
    if needed.is_some_and(|needed| needed <= limit) { Ok(()) } else { Err(TooFewTokens { limit, needed }) }
}
