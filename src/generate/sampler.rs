//! Chooses among the tokens that a mask allows.

use super::{GenerateError, Trace};
use crate::inspect::walk::allowed_tokens;

/// Weights this far below the peak, in natural logarithms, sum to under 10⁻⁵ of it even in the largest vocabulary.
const NEGLIGIBLE: f32 = 25.0;

/// Chooses each token, on the CPU or on a device.
pub(super) trait Picker {
    /// A token that `mask` allows, unless there is none.
    fn pick(&mut self, logits: &[f32], mask: &[u32]) -> Result<Option<u32>, GenerateError>;

    /// Follows the output by one token, or returns false if it cannot.
    fn advance(&mut self, _token: u32) -> Result<bool, GenerateError> {
        Ok(true)
    }
}

pub(super) struct Sampler {
    temperature: f32,
    random: fastrand::Rng,
    /// Each candidate with the sum of the weights up to it.
    cumulative: Vec<(u32, f64)>,
}

impl Sampler {
    pub fn new(temperature: f32, seed: u64) -> Self {
        Self { temperature, random: fastrand::Rng::with_seed(seed), cumulative: Vec::new() }
    }

    /// An allowed token whatever the logits are, NaN and infinities included, unless the mask is empty.
    fn draw(&mut self, logits: &[f32], mask: &[u32]) -> Option<u32> {
        let candidates = || allowed_tokens(mask).map(|token| (token, logits[token as usize]));
        let first = (allowed_tokens(mask).next()?, f32::NEG_INFINITY);
        let (likeliest, peak) = candidates().fold(first, |best, next| if next.1 > best.1 { next } else { best });
        if self.temperature == 0.0 || !peak.is_finite() {
            return Some(likeliest);
        }
        let floor = peak - NEGLIGIBLE * self.temperature;
        let mut total = 0.0;
        self.cumulative.clear();
        candidates().filter(|candidate| candidate.1 >= floor).for_each(|(token, logit)| {
            total += f64::from(((logit - peak) / self.temperature).exp());
            self.cumulative.push((token, total));
        });
        let drawn = self.random.f64() * total;
        let index = self.cumulative.partition_point(|candidate| candidate.1 <= drawn);
        Some(self.cumulative.get(index).map_or(likeliest, |candidate| candidate.0))
    }
}

impl Picker for Sampler {
    fn pick(&mut self, logits: &[f32], mask: &[u32]) -> Result<Option<u32>, GenerateError> {
        Ok(self.draw(logits, mask))
    }
}

pub(super) fn trace(logits: &[f32], mask: &[u32]) -> Trace {
    let peak = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let weight = |logit: f32| f64::from((logit - peak).exp());
    let kept: f64 = allowed_tokens(mask).map(|token| weight(logits[token as usize])).sum();
    let total: f64 = logits.iter().copied().map(weight).sum();
    Trace { allowed: allowed_tokens(mask).count(), removed: (1.0 - kept / total).clamp(0.0, 1.0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_follow_the_softmax_of_the_allowed_logits() {
        let logits = [0.0, 50.0, 3f32.ln() * 2.0];
        let mut sampler = Sampler::new(2.0, 1);
        let mut counts = [0; 3];
        (0..4000).for_each(|_| counts[sampler.draw(&logits, &[0b101]).unwrap() as usize] += 1);
        assert!(counts[1] == 0 && (2900..3100).contains(&counts[2]), "{counts:?}");
    }

    #[test]
    fn broken_logits_still_give_an_allowed_token() {
        for broken in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            for temperature in [0.0, 1.0] {
                assert_eq!(Sampler::new(temperature, 1).draw(&[9.0, broken, broken], &[0b110]), Some(1));
            }
        }
        assert_eq!(Sampler::new(1.0, 1).draw(&[f32::NAN, -5.0], &[0b11]), Some(1));
        assert_eq!(Sampler::new(1.0, 1).draw(&[1.0], &[0]), None);
    }
}
