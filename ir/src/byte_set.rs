//! A set of bytes in 256 bits.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not, Sub};

/// A set of bytes. Byte `b` is bit `b % 64` of word `b / 64`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ByteSet(pub [u64; 4]);

/// For each number up to 256, the bytes below it.
static BELOW: [ByteSet; 257] = {
    let (mut sets, mut byte) = ([ByteSet::EMPTY; 257], 0);
    while byte < 256 {
        sets[byte + 1] = sets[byte];
        sets[byte + 1].0[byte / 64] |= 1 << (byte % 64);
        byte += 1;
    }
    sets
};

impl ByteSet {
    /// No byte.
    pub const EMPTY: Self = Self([0; 4]);
    /// Every byte.
    pub const ALL: Self = Self([u64::MAX; 4]);

    /// The bytes from `low` to `high`, both included.
    #[inline]
    pub fn range(low: u8, high: u8) -> Self {
        BELOW[usize::from(high) + 1] - BELOW[usize::from(low)]
    }

    /// Adds `byte`.
    #[inline]
    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    /// Whether `byte` is in the set.
    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    /// Whether the set has no byte.
    #[inline]
    pub fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    /// How many bytes the set has.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether the two sets share a byte.
    #[inline]
    pub fn intersects(&self, other: &Self) -> bool {
        !(*self & *other).is_empty()
    }

    /// The bytes, in rising order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u8> + use<> {
        let (mut words, mut at) = (self.0, 0);
        std::iter::from_fn(move || {
            while *words.get(at)? == 0 {
                at += 1;
            }
            let bit = words[at].trailing_zeros();
            words[at] &= words[at] - 1;
            Some((at as u32 * 64 + bit) as u8)
        })
    }

    /// The maximal runs of bytes as inclusive `(low, high)` pairs, in rising order.
    pub fn ranges(&self) -> impl Iterator<Item = (u8, u8)> + use<> {
        let mut bytes = self.iter().peekable();
        std::iter::from_fn(move || {
            let low = bytes.next()?;
            let mut high = low;
            while let Some(next) = bytes.next_if(|&next| next - 1 == high) {
                high = next;
            }
            Some((low, high))
        })
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::EMPTY;
        bytes.into_iter().for_each(|byte| set.insert(byte));
        set
    }
}

impl BitOr for ByteSet {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for ByteSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for ByteSet {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Not for ByteSet {
    type Output = Self;
    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

impl Sub for ByteSet {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self & !other
    }
}

impl fmt::Debug for ByteSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self.ranges().map(|(low, high)| format!("{}-{}", low.escape_ascii(), high.escape_ascii()));
        formatter.debug_set().entries(runs).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_round_trip_across_word_boundaries() {
        for (low, high) in [(0, 0), (0, 255), (63, 64), (64, 127), (200, 255), (255, 255)] {
            let set = ByteSet::range(low, high);
            assert_eq!(set, (low..=high).collect());
            assert_eq!(set.ranges().collect::<Vec<_>>(), [(low, high)]);
        }
    }
}
