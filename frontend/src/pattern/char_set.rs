//! Sets of code points.

const LAST_BEFORE_SURROGATES: u32 = 0xD7FF;
const FIRST_AFTER_SURROGATES: u32 = 0xE000;

/// A set of Unicode scalar values. It never holds a surrogate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CharSet {
    /// Inclusive, rising and apart.
    ranges: Vec<(u32, u32)>,
}

impl CharSet {
    /// No character.
    pub fn empty() -> Self {
        Self::default()
    }

    /// Every character.
    pub fn all() -> Self {
        Self::range('\0', char::MAX)
    }

    /// One character.
    pub fn single(character: char) -> Self {
        Self { ranges: vec![(character.into(), character.into())] }
    }

    /// The characters from `first` to `last`, both included.
    pub fn range(first: char, last: char) -> Self {
        Self::from_ranges(vec![(first.into(), last.into())])
    }

    /// The characters in any of these inclusive ranges, which may overlap and hold surrogates.
    pub fn from_ranges(mut ranges: Vec<(u32, u32)>) -> Self {
        for index in 0..ranges.len() {
            let (first, last) = ranges[index];
            if first < FIRST_AFTER_SURROGATES && last > LAST_BEFORE_SURROGATES {
                ranges[index].1 = LAST_BEFORE_SURROGATES;
                ranges.push((FIRST_AFTER_SURROGATES, last));
            }
        }
        ranges.retain(|(first, last)| first <= last);
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self { ranges }
    }

    /// The inclusive ranges, rising and apart.
    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.ranges
    }

    /// Whether there is no character.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Whether `character` is a member.
    pub fn contains(&self, character: char) -> bool {
        let index = self.ranges.partition_point(|range| range.1 < character.into());
        self.ranges.get(index).is_some_and(|range| range.0 <= character.into())
    }

    /// The characters in either set.
    pub fn union(&self, other: &Self) -> Self {
        Self::from_ranges([self.ranges(), other.ranges()].concat())
    }

    /// The characters in both sets.
    pub fn intersect(&self, other: &Self) -> Self {
        self.complement().union(&other.complement()).complement()
    }

    /// The characters outside this set.
    pub fn complement(&self) -> Self {
        let mut gaps = Vec::with_capacity(self.ranges.len() + 2);
        let mut next = 0;
        for &(first, last) in &self.ranges {
            if first > next {
                gaps.push((next, first - 1));
            }
            next = last + 1;
        }
        gaps.push((next, char::MAX.into()));
        Self::from_ranges(gaps)
    }
}
