//! What is measured of an engine, and maskwright as one.

use maskwright::{Constraint, Matcher, Vocabulary};

use crate::{Result, tokenizer};

pub trait Engine: Sized {
    type Sequence;

    /// An engine over the same tokens as `vocabulary`, which has served no grammar.
    fn new(vocabulary: &Vocabulary) -> Result<Self>;

    /// Compiles, and writes the first mask. `None` is a refusal.
    fn start(&self, constraint: &Constraint, bitmask: &mut [u32]) -> Option<Self::Sequence>;

    /// Goes back to the empty text, and keeps all that the engine has learned about the grammar.
    fn restart(sequence: &mut Self::Sequence);

    /// Writes the mask, and takes `token` if the mask allows it.
    fn step(sequence: &mut Self::Sequence, token: u32, bitmask: &mut [u32]) -> bool;
}

pub fn allows(bitmask: &[u32], token: u32) -> bool {
    bitmask[token as usize / 32] >> (token % 32) & 1 != 0
}

pub struct Maskwright(Vocabulary);

impl Engine for Maskwright {
    type Sequence = Matcher;

    fn new(vocabulary: &Vocabulary) -> Result<Self> {
        tokenizer::rebuild(vocabulary).map(Self)
    }

    fn start(&self, constraint: &Constraint, bitmask: &mut [u32]) -> Option<Matcher> {
        let mut matcher = Matcher::new(&constraint.compile().ok()?, &self.0).ok()?;
        matcher.fill_bitmask(bitmask).is_ok().then_some(matcher)
    }

    fn restart(matcher: &mut Matcher) {
        matcher.reset();
    }

    fn step(matcher: &mut Matcher, token: u32, bitmask: &mut [u32]) -> bool {
        matcher.fill_bitmask(bitmask).is_ok() && allows(bitmask, token) && matcher.accept_token(token)
    }
}
