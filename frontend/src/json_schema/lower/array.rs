//! Arrays. A state between items is a position in the tuple, with how many items each `contains` has counted.

use maskwright_ir::{Bounds, Edge, Interner, StateId};

use super::Lowerer;
use super::writer::Writer;
use crate::json_schema::algebra::{Array, Contains, TermId, Uniqueness};
use crate::{Diagnostic, Kind};

/// Beyond this many combinations of counts and choices, the items that `contains` asks for get fixed places.
const MAX_COMBINATIONS: u64 = 4096;

/// A position, which stops at the end of the tuple, and a count for each `contains`.
type Progress = (usize, Vec<u32>);

impl<'a> Lowerer<'_, 'a, '_> {
    pub(super) fn array(&mut self, array: &Array, writer: &mut Writer) -> Result<(), Diagnostic> {
        let array = self.capped_array(array);
        match array.uniqueness {
            Uniqueness::Repeating(place) => {
                self.algebra.warn(Kind::Narrowed, place, "arrays that must break `uniqueItems` are left out");
                Ok(())
            }
            Uniqueness::Unique(place) if array.count.max > 1 => self.unique_array(array, place, writer),
            _ => self.items(array, writer),
        }
    }

    /// `array` under the caller's cap on items, unless it has a maximum of its own.
    pub(super) fn capped_array(&self, array: &Array) -> Array {
        let mut array = array.clone();
        if let Some(cap) = self.algebra.options.max_array_items.filter(|_| array.count.max == Bounds::UNLIMITED) {
            let needed =
                array.contains.iter().fold(array.prefix.len() as u32, |sum, it| sum.saturating_add(it.count.min));
            array.count.max = cap.max(array.count.min).max(needed);
        }
        array
    }

    /// Writes an array, whether or not its items differ.
    pub(super) fn items(&mut self, mut array: Array, writer: &mut Writer) -> Result<(), Diagnostic> {
        let combinations = |contains: &Contains| 2 * (1 + u64::from(highest_count(contains)));
        if array.contains.iter().map(combinations).fold(1, u64::saturating_mul) > MAX_COMBINATIONS {
            self.pin_contained_items(&mut array)?;
        }
        let last = array.contains.iter().map(|contains| contains.from).fold(array.prefix.len().max(1), usize::max);
        let Bounds { min, max } = array.count;
        // Positions count the first items. A counter is needed only for bounds beyond them.
        if min as usize > last || (max as usize > last && max != Bounds::UNLIMITED) {
            writer.bounds = array.count;
        }

        self.context.budget.spend(300 * array.prefix.len())?;
        let (mut known, mut states) = (Interner::<Progress>::default(), vec![StateId::START]);
        known.intern((0, vec![0; array.contains.len()]));
        let mut index = 0;
        while let Some((position, counts)) = known.values().get(index).cloned() {
            let mut edges: Vec<Edge> = Vec::new();
            let choices = if position < max as usize { self.choices(&array, position, &counts)? } else { Vec::new() };
            for (item, counts) in choices {
                let Some(item) = self.value(item)? else { continue };
                let next = known.intern(((position + 1).min(last), counts)) as usize;
                states.resize_with(states.len().max(next + 1), || writer.state());
                edges.push(writer.counting_call(item, states[next]));
            }
            if position > 0 && !edges.is_empty() {
                edges = vec![writer.separator(b',', &edges)];
            }
            let is_met = array.contains.iter().zip(&counts).all(|(contains, &count)| count >= contains.count.min);
            edges.extend((is_met && position >= last.min(min as usize)).then(|| writer.close(b']')));
            if position == 0 {
                writer.open(b'[', &edges)
            } else {
                writer.next_token(states[index], &edges)
            }
            self.check_size(writer)?;
            index += 1;
        }
        Ok(())
    }

    /// Each kind of item that may come at `position`, with the counts after it.
    fn choices(
        &mut self,
        array: &Array,
        position: usize,
        counts: &[u32],
    ) -> Result<Vec<(TermId, Vec<u32>)>, Diagnostic> {
        let mut choices = vec![(array.item(position), counts.to_vec())];
        for (index, contains) in array.contains.iter().enumerate().filter(|(_, contains)| position >= contains.from) {
            // Without a maximum, an item that is not counted need not fail the test.
            let uncounted =
                if contains.count.max == Bounds::UNLIMITED { TermId::ANY } else { self.algebra.not(contains.item) };
            for (item, mut counts) in std::mem::take(&mut choices) {
                self.context.budget.spend(100)?;
                choices.push((self.algebra.both(item, uncounted), counts.clone()));
                if counts[index] < highest_count(contains) {
                    counts[index] += 1;
                    choices.push((self.algebra.both(item, contains.item), counts));
                }
            }
        }
        Ok(choices)
    }

    /// Replaces each `contains` by fixed places for the fewest items that it takes.
    pub(super) fn pin_contained_items(&mut self, array: &mut Array) -> Result<(), Diagnostic> {
        let mut free = 0;
        for contains in std::mem::take(&mut array.contains) {
            self.narrowed("the items that `contains` asks for come first, and no more of them than it needs");
            let pinned = free.max(contains.from)..free.max(contains.from) + contains.count.min as usize;
            self.context.budget.spend(pinned.end.max(array.prefix.len()).saturating_mul(200))?;
            array.prefix.resize(array.prefix.len().max(pinned.end), array.rest);
            let other =
                if contains.count.max == Bounds::UNLIMITED { TermId::ANY } else { self.algebra.not(contains.item) };
            for (position, item) in array.prefix.iter_mut().enumerate().skip(contains.from) {
                *item = self.algebra.both(*item, if pinned.contains(&position) { contains.item } else { other });
            }
            array.rest = self.algebra.both(array.rest, other);
            if !pinned.is_empty() {
                (free, array.count.min) = (pinned.end, array.count.min.max(pinned.end as u32));
            }
        }
        if array.count.min > array.count.max {
            *array = Array { rest: TermId::NOTHING, count: Bounds { min: 1, max: 1 }, ..Array::default() };
        }
        Ok(())
    }
}

/// The highest count that has to be told from those above it.
fn highest_count(contains: &Contains) -> u32 {
    if contains.count.max == Bounds::UNLIMITED { contains.count.min } else { contains.count.max }
}
