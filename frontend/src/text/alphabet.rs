//! Code points grouped into the few classes that an automaton tells apart.

use maskwright_ir::{Budget, Exceeded, Interner};

use super::CharSet;

/// A partition of all characters into numbered classes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alphabet {
    /// `(first, last, class)`, rising. Neighbours that touch differ in class.
    runs: Vec<(u32, u32, u32)>,
    len: usize,
}

impl Alphabet {
    /// The fewest classes of which each set is a union, and for each set its classes in rising order.
    pub fn new(sets: &[&CharSet], budget: &Budget) -> Result<(Self, Vec<Vec<u32>>), Exceeded> {
        let all = CharSet::all();
        let ranges = sets.iter().flat_map(|set| set.ranges()).chain(all.ranges());
        let mut cuts: Vec<u32> = ranges.flat_map(|&(first, last)| [first, last + 1]).collect();
        budget.spend(4 * cuts.len())?;
        cuts.sort();
        cuts.dedup();
        let cut = |point: u32| cuts.partition_point(|&cut| cut < point);
        let pieces = |&(first, last): &(u32, u32)| cut(first)..cut(last + 1);

        // Each set moves its pieces out of their class, into one new class for each old one.
        let mut label_of_piece = vec![0; cuts.len()];
        let mut moved_to = vec![0];
        for set in sets {
            let first_new = moved_to.len();
            for pieces in set.ranges().iter().map(pieces) {
                budget.spend(4 * pieces.len())?;
                for label in &mut label_of_piece[pieces] {
                    if moved_to[*label] < first_new {
                        moved_to[*label] = moved_to.len();
                        moved_to.push(0);
                    }
                    *label = moved_to[*label];
                }
            }
        }

        let runs = all.ranges().iter().flat_map(pieces);
        let runs = runs.map(|piece| (cuts[piece], cuts[piece + 1] - 1, label_of_piece[piece] as u32));
        let (alphabet, class_of_label) = Self::from_labelled(runs, moved_to.len());
        let classes_of = |set: &&CharSet| {
            let pieces = set.ranges().iter().flat_map(pieces);
            let mut classes: Vec<u32> = pieces.map(|piece| class_of_label[label_of_piece[piece]]).collect();
            classes.sort_unstable();
            classes.dedup();
            classes
        };
        Ok((alphabet, sets.iter().map(classes_of).collect()))
    }

    /// Makes a class of each label below `labels` that occurs, numbered as they first occur, and returns that numbering.
    pub(super) fn from_labelled(labelled: impl Iterator<Item = (u32, u32, u32)>, labels: usize) -> (Self, Vec<u32>) {
        let mut class_of_label = vec![u32::MAX; labels];
        let mut alphabet = Self { runs: Vec::new(), len: 0 };
        for (first, last, label) in labelled {
            let class = &mut class_of_label[label as usize];
            if *class == u32::MAX {
                *class = alphabet.len as u32;
                alphabet.len += 1;
            }
            match alphabet.runs.last_mut() {
                Some(run) if run.2 == *class && run.1 + 1 == first => run.1 = last,
                _ => alphabet.runs.push((first, last, *class)),
            }
        }
        (alphabet, class_of_label)
    }

    /// The classes that refine both alphabets, and for each the two classes that it lies in.
    pub(super) fn join(&self, other: &Self) -> (Self, Vec<(u32, u32)>) {
        let (mut pairs, mut runs) = (Interner::default(), Vec::new());
        let (mut left, mut right) = (&self.runs[..], &other.runs[..]);
        while let (Some(a), Some(b)) = (left.first(), right.first()) {
            let last = a.1.min(b.1);
            runs.push((a.0.max(b.0), last, pairs.intern((a.2, b.2))));
            left = &left[usize::from(a.1 == last)..];
            right = &right[usize::from(b.1 == last)..];
        }
        (Self { runs, len: pairs.values().len() }, pairs.values().to_vec())
    }

    /// How many classes there are.
    #[expect(clippy::len_without_is_empty, reason = "there is always a class")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The class of `character`.
    pub fn class_of(&self, character: char) -> u32 {
        self.runs[self.runs.partition_point(|run| run.1 < character.into())].2
    }

    /// `(first, last, class)` for ranges that cover all characters in rising order.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = (u32, u32, u32)> + '_ {
        self.runs.iter().copied()
    }
}
