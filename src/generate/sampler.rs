//! Chooses among the tokens that a mask allows.

use super::Trace;
use crate::walk::allowed_tokens;

pub(super) struct Sampler {
    temperature: f32,
    random: fastrand::Rng,
}

impl Sampler {
    pub fn new(temperature: f32, seed: u64) -> Self {
        Self { temperature, random: fastrand::Rng::with_seed(seed) }
    }

    /// An allowed token whatever the logits are, NaN and infinities included, unless the mask is empty.
    pub fn pick(&mut self, logits: &[f32], mask: &[u32]) -> Option<u32> {
        let logit = |token: u32| logits[token as usize].max(f32::NEG_INFINITY);
        let likeliest =
            allowed_tokens(mask).reduce(|best, token| if logit(token) > logit(best) { token } else { best })?;
        let peak = logit(likeliest);
        if self.temperature == 0.0 || !peak.is_finite() {
            return Some(likeliest);
        }
        let weight = |token: u32| f64::from(((logit(token) - peak) / self.temperature).exp());
        let mut remaining = self.random.f64() * allowed_tokens(mask).map(weight).sum::<f64>();
        let drawn = allowed_tokens(mask).find(|&token| {
            remaining -= weight(token);
            remaining < 0.0
        });
        Some(drawn.unwrap_or(likeliest))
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
        (0..4000).for_each(|_| counts[sampler.pick(&logits, &[0b101]).unwrap() as usize] += 1);
        assert!(counts[1] == 0 && (2900..3100).contains(&counts[2]), "{counts:?}");
    }

    #[test]
    fn broken_logits_still_give_an_allowed_token() {
        for broken in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            for temperature in [0.0, 1.0] {
                assert_eq!(Sampler::new(temperature, 1).pick(&[9.0, broken, broken], &[0b110]), Some(1));
            }
        }
        assert_eq!(Sampler::new(1.0, 1).pick(&[f32::NAN, -5.0], &[0b11]), Some(1));
        assert_eq!(Sampler::new(1.0, 1).pick(&[1.0], &[0]), None);
    }
}
