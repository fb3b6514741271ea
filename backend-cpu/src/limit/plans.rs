//! Lists of tokens that share their parts, so that every state can have one.

use super::price::ENDLESS;
use crate::Vocabulary;

/// A plan, by the position of its first link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlanId(pub u32);

impl PlanId {
    /// The plan without tokens.
    pub const EMPTY: Self = Self(0);
}

/// A stretch of a plan.
#[derive(Clone, Copy, Debug)]
pub enum Piece {
    /// One token.
    Token(u32),
    /// All of another plan.
    Plan(PlanId),
}

/// A plan that is not empty. It names only older plans.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// How many tokens it has.
    pub length: u32,
    /// How it begins. This is not the empty plan.
    pub first: Piece,
    /// How it goes on.
    pub rest: PlanId,
}

#[derive(Debug)]
pub(super) struct Plans(Vec<Link>);

impl Plans {
    pub fn new() -> Self {
        Self(vec![Link { length: 0, first: Piece::Plan(PlanId::EMPTY), rest: PlanId::EMPTY }])
    }

    /// Each plan at its id. The first stands for the empty one.
    pub fn links(&self) -> &[Link] {
        &self.0
    }

    /// The plan of `pieces` in turn.
    pub fn join(&mut self, pieces: &[Piece]) -> PlanId {
        pieces.iter().rfold(PlanId::EMPTY, |rest, &first| {
            let length = match first {
                Piece::Plan(PlanId::EMPTY) => return rest,
                Piece::Plan(only) if rest == PlanId::EMPTY => return only,
                Piece::Plan(plan) => self.0[plan.0 as usize].length,
                Piece::Token(_) => 1,
            };
            self.0.push(Link { length: length.saturating_add(self.0[rest.0 as usize].length), first, rest });
            PlanId(self.0.len() as u32 - 1)
        })
    }

    /// The tokens of `piece`, in order.
    pub fn tokens(&self, piece: Piece) -> impl Iterator<Item = u32> {
        let mut pending = vec![piece];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Piece::Token(token) => return Some(token),
                    Piece::Plan(PlanId::EMPTY) => {}
                    Piece::Plan(plan) => {
                        let link = self.0[plan.0 as usize];
                        pending.extend([Piece::Plan(link.rest), link.first]);
                    }
                }
            }
        })
    }
}

/// The fewest tokens that spell `text`, if any do.
pub(super) fn fewest_tokens(text: &[u8], vocabulary: &Vocabulary) -> Option<Vec<u32>> {
    // For each position: how many tokens spell the text from there on, the first of them, and its length.
    let mut best = vec![(0u32, 0, 0); text.len() + 1];
    for at in (0..text.len()).rev() {
        let options = vocabulary.tokens_beginning(&text[at..]);
        let options = options.map(|(token, length)| (best[at + length].0.saturating_add(1), token, length));
        best[at] = options.min().unwrap_or((ENDLESS, 0, 0));
    }
    let starts = std::iter::successors(Some(0), |&at| Some(at + best[at].2)).take_while(|&at| at < text.len());
    (best[0].0 != ENDLESS).then(|| starts.map(|at| best[at].1).collect())
}
