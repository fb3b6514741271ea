//! Random valid texts, without a model.

use crate::inspect::walk::{WalkError, allowed_tokens, byte_vocabulary, draw_byte, sufficient_limit};
use crate::{Grammar, Matcher, MatcherError};

/// The bytes by which a text may outgrow a short one before the masks close it.
const SLACK: usize = 400;

/// An endless series of random texts that a grammar accepts. See [`Grammar::sample`].
#[derive(Clone, Debug)]
pub struct Samples {
    matcher: Matcher,
    random: fastrand::Rng,
}

impl Grammar {
    /// Random texts that this grammar accepts, the same ones for the same `seed`.
    ///
    /// They lean toward short and readable, and are not evenly distributed.
    ///
    /// ```
    /// let grammar = maskwright::Grammar::regex(r"\d{1,2}d(6|20)")?;
    /// assert!(grammar.sample(7)?.take(10).all(|text| grammar.check(text).is_ok()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sample(&self, seed: u64) -> Result<Samples, WalkError> {
        // The ids of bytes are not those of a model.
        let (grammar, vocabulary) = (&self.clone().with_negated_ids(&[]), byte_vocabulary(Vec::new()));
        let limit = match sufficient_limit(grammar, &vocabulary) {
            // Every byte is a token here, so nothing else can be missing.
            Err(WalkError::Matcher(MatcherError::Unspellable(_))) => return Err(WalkError::SpecialToken),
            limit => limit? + SLACK,
        };
        Ok(Samples {
            matcher: Matcher::with_max_tokens(grammar, &vocabulary, limit)?,
            random: fastrand::Rng::with_seed(seed),
        })
    }
}

impl Iterator for Samples {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        self.matcher.reset();
        let mut mask = vec![0; self.matcher.vocabulary().bitmask_words()];
        let mut text = Vec::new();
        loop {
            self.matcher.fill_bitmask(&mut mask).ok()?;
            let allowed = allowed_tokens(&mask).filter_map(|token| u8::try_from(token).ok()).collect();
            match draw_byte(allowed, self.matcher.is_complete(), &mut self.random) {
                Some(byte) if self.matcher.accept_token(byte.into()) => text.push(byte),
                // Only the tables of a tampered file can end anywhere else.
                _ => return String::from_utf8(text).ok().filter(|_| self.matcher.is_complete()),
            }
        }
    }
}
