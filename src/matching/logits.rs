//! Applying a bitmask to logits.

/// Sets the logit of every token that `bitmask` does not allow to negative infinity, and leaves the others as they are.
/// Logits past the end of the mask are not allowed.
///
/// ```
/// let mut logits = [0.5, 1.5, 2.5];
/// maskwright::apply_bitmask(&mut logits, &[0b101]);
/// assert_eq!(logits, [0.5, f32::NEG_INFINITY, 2.5]);
/// ```
pub fn apply_bitmask(logits: &mut [f32], bitmask: &[u32]) {
    apply(logits, bitmask, f32::NEG_INFINITY);
}

/// Like [`apply_bitmask`], for the bits of IEEE half-precision logits.
pub fn apply_bitmask_f16(logits: &mut [u16], bitmask: &[u32]) {
    apply(logits, bitmask, 0xFC00);
}

/// Like [`apply_bitmask`], for the bits of bfloat16 logits.
pub fn apply_bitmask_bf16(logits: &mut [u16], bitmask: &[u32]) {
    apply(logits, bitmask, 0xFF80);
}

#[allow(unsafe_code, reason = "the instruction set is chosen at run time")]
fn apply<T: Copy>(logits: &mut [T], bitmask: &[u32], removed: T) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: this processor has AVX2, which is all that the function asks for.
        return unsafe { apply_avx2(logits, bitmask, removed) };
    }
    apply_portable(logits, bitmask, removed);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn apply_avx2<T: Copy>(logits: &mut [T], bitmask: &[u32], removed: T) {
    apply_portable(logits, bitmask, removed);
}

/// Inlined into each caller, so that it is vectorized with the caller's instruction set.
#[inline(always)]
fn apply_portable<T: Copy>(logits: &mut [T], bitmask: &[u32], removed: T) {
    let (covered, beyond) = logits.split_at_mut(logits.len().min(bitmask.len().saturating_mul(32)));
    beyond.fill(removed);
    let (blocks, rest) = covered.as_chunks_mut::<32>();
    for (block, &word) in blocks.iter_mut().zip(bitmask) {
        match word {
            u32::MAX => {}
            0 => *block = [removed; 32],
            _ => select(block, word, removed),
        }
    }
    if let Some(&word) = bitmask.get(blocks.len()) {
        select(rest, word, removed);
    }
}

/// An unconditional store of a selected value compiles to a compare and a blend for each vector.
#[inline(always)]
fn select<T: Copy>(logits: &mut [T], word: u32, removed: T) {
    for (bit, logit) in logits.iter_mut().enumerate() {
        // Testing bits in lanes as wide as the logits saves narrowing the results.
        let half = (word >> (bit / 16 * 16)) as u16;
        let is_allowed = if size_of::<T>() == 2 { half & (1 << (bit % 16)) != 0 } else { word & (1 << bit) != 0 };
        *logit = std::hint::select_unpredictable(is_allowed, *logit, removed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_keeps_exactly_the_allowed_logits() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..100).chain([1_000, 1_024]) {
            let words = (length / 32 + random.usize(..3)).saturating_sub(1);
            let bitmask: Vec<u32> = (0..words).map(|_| [0, u32::MAX, random.u32(..)][random.usize(..3)]).collect();
            let is_allowed = |token: usize| bitmask.get(token / 32).is_some_and(|word| word >> (token % 32) & 1 != 0);
            let halves: Vec<u16> = (0..length).map(|_| random.u16(..0x7000)).collect();
            let expected = |removed: u16| -> Vec<u16> {
                halves.iter().enumerate().map(|(token, &bits)| if is_allowed(token) { bits } else { removed }).collect()
            };
            let applied = |apply: fn(&mut [u16], &[u32])| {
                let mut logits = halves.clone();
                apply(&mut logits, &bitmask);
                logits
            };
            assert_eq!(applied(apply_bitmask_f16), expected(0xFC00));
            assert_eq!(applied(apply_bitmask_bf16), expected((f32::NEG_INFINITY.to_bits() >> 16) as u16));
            assert_eq!(applied(|logits, bitmask| apply_portable(logits, bitmask, 7)), expected(7));

            let widen = |bits: &u16| f32::from_bits(u32::from(*bits) << 16);
            let mut singles: Vec<f32> = halves.iter().map(widen).collect();
            apply_bitmask(&mut singles, &bitmask);
            assert_eq!(singles, expected(0xFF80).iter().map(widen).collect::<Vec<_>>());
        }
    }
}
