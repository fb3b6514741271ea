//! Masks as words: token `t` is bit `t % 32` of word `t / 32`.

use std::ops::Range;

/// Sets the bit of `token`.
#[inline(always)]
pub fn insert(mask: &mut [u32], token: u32) {
    mask[token as usize / 32] |= 1 << (token % 32);
}

/// Clears the bit of `token`.
#[inline]
pub fn remove(mask: &mut [u32], token: u32) {
    mask[token as usize / 32] &= !(1 << (token % 32));
}

/// The index of each word that has bits within `range`, with those bits.
#[inline]
pub(crate) fn spans(mut range: Range<u32>) -> impl Iterator<Item = (usize, u32)> {
    std::iter::from_fn(move || {
        let from = Some(range.start).filter(|_| !range.is_empty())?;
        let count = (32 - from % 32).min(range.end - from);
        range.start += count;
        Some((from as usize / 32, u32::MAX >> (32 - count) << (from % 32)))
    })
}

/// Sets all the bits of `range`, or clears them.
#[inline]
pub(crate) fn fill(mask: &mut [u32], range: Range<u32>, value: bool) {
    spans(range).for_each(|(word, bits)| mask[word] = if value { mask[word] | bits } else { mask[word] & !bits });
}

/// Whether the bit of `token` is set.
#[inline(always)]
pub fn contains(mask: &[u32], token: u32) -> bool {
    mask[token as usize / 32] >> (token % 32) & 1 != 0
}

/// The tokens of `mask`, in rising order.
pub fn tokens(mask: &[u32]) -> impl Iterator<Item = u32> {
    (0..).zip(mask).filter(|&(_, &word)| word != 0).flat_map(|(index, &word)| {
        let rest = std::iter::successors(Some(word), |&rest| Some(rest & (rest - 1)).filter(|&rest| rest != 0));
        rest.map(move |rest| 32 * index + rest.trailing_zeros())
    })
}

/// Adds the tokens of `other`.
pub fn unite(mask: &mut [u32], other: &[u32]) {
    combine(mask, other, |word, other| word | other);
}

/// Removes the tokens of `other`.
pub fn subtract(mask: &mut [u32], other: &[u32]) {
    combine(mask, other, |word, other| word & !other);
}

/// Keeps only the tokens of `other`.
pub fn intersect(mask: &mut [u32], other: &[u32]) {
    combine(mask, other, |word, other| word & other);
}

#[inline]
fn combine(mask: &mut [u32], other: &[u32], operation: impl Fn(u32, u32) -> u32) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn combine_avx2(mask: &mut [u32], other: &[u32], operation: impl Fn(u32, u32) -> u32) {
            combine_portably(mask, other, operation);
        }
        #[allow(unsafe_code, reason = "vectors twice as wide, in the hottest loop")]
        // SAFETY: the processor was just seen to have AVX2.
        return unsafe { combine_avx2(mask, other, operation) };
    }
    combine_portably(mask, other, operation);
}

#[inline(always)]
fn combine_portably(mask: &mut [u32], other: &[u32], operation: impl Fn(u32, u32) -> u32) {
    for (word, &other) in mask.iter_mut().zip(other) {
        *word = operation(*word, other);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_path_agrees_with_the_portable_one_at_every_length() {
        for length in 0..100u32 {
            let words = |seed: u32| (1..=length).map(|at| at.wrapping_mul(seed)).collect::<Vec<_>>();
            let (mut chosen, mut portable) = (words(0x9E37_79B1), words(0x9E37_79B1));
            unite(&mut chosen, &words(0x85EB_CA6B));
            subtract(&mut chosen, &words(0xC2B2_AE35));
            combine_portably(&mut portable, &words(0x85EB_CA6B), |word, other| word | other);
            combine_portably(&mut portable, &words(0xC2B2_AE35), |word, other| word & !other);
            assert_eq!(chosen, portable);
            assert!(tokens(&chosen).eq((0..32 * length).filter(|&token| contains(&portable, token))));
        }
    }
}
