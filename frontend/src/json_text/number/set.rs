//! Sets of numbers, closed under intersection, union and complement.

use std::collections::BTreeSet;
use std::sync::Arc;

use maskwright_ir::{Budget, Exceeded};

use super::Decimal;
use super::lattice::{Gap, Lattice, Lattices};

/// A number at which a set's condition changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cut {
    pub value: Decimal,
    pub is_member: bool,
}

/// A set of numbers. Equality compares how it is written, so unequal sets may have the same members.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NumberSet {
    /// Rising.
    pub(super) cuts: Arc<[Cut]>,
    /// The condition just below each cut, then the one above the last. Every lattice has a member in its gap.
    pub(super) conditions: Arc<[Lattices]>,
}

impl NumberSet {
    /// Every number.
    pub fn all() -> Self {
        Self::uniform(Lattices::all())
    }

    /// No number.
    pub fn empty() -> Self {
        Self::uniform(Lattices::default())
    }

    /// The numbers without a fraction.
    pub fn integers() -> Self {
        Self::multiples_of(&1.into())
    }

    /// The whole multiples of `step`.
    pub fn multiples_of(step: &Decimal) -> Self {
        if step.is_zero() {
            return Self::points([Decimal::default()]);
        }
        Self::uniform(Lattices(vec![Lattice::multiples_of(step.magnitude())]))
    }

    /// `bound` and the numbers above it.
    pub fn at_least(bound: Decimal) -> Self {
        Self::split(Lattices::default(), bound, true, Lattices::all())
    }

    /// The numbers above `bound`.
    pub fn greater_than(bound: Decimal) -> Self {
        Self::split(Lattices::default(), bound, false, Lattices::all())
    }

    /// `bound` and the numbers below it.
    pub fn at_most(bound: Decimal) -> Self {
        Self::split(Lattices::all(), bound, true, Lattices::default())
    }

    /// The numbers below `bound`.
    pub fn less_than(bound: Decimal) -> Self {
        Self::split(Lattices::all(), bound, false, Lattices::default())
    }

    /// Just these numbers.
    pub fn points(values: impl IntoIterator<Item = Decimal>) -> Self {
        let values: BTreeSet<Decimal> = values.into_iter().collect();
        let conditions = vec![Lattices::default(); values.len() + 1].into();
        Self { cuts: values.into_iter().map(|value| Cut { value, is_member: true }).collect(), conditions }
    }

    /// The numbers in both sets.
    pub fn intersect(&self, other: &Self, budget: &Budget) -> Result<Self, Exceeded> {
        if self.is_all() || other.is_all() {
            return Ok(if self.is_all() { other } else { self }.clone());
        }
        self.combine(other, |a, b| a && b, Lattices::intersect, budget)
    }

    /// The numbers in either set.
    pub fn union(&self, other: &Self, budget: &Budget) -> Result<Self, Exceeded> {
        if self.is_empty() || other.is_empty() {
            return Ok(if self.is_empty() { other } else { self }.clone());
        }
        self.combine(other, |a, b| a || b, Lattices::union, budget)
    }

    /// The other numbers.
    pub fn complement(&self, budget: &Budget) -> Result<Self, Exceeded> {
        let cuts = self.cuts.iter().map(|cut| Cut { value: cut.value.clone(), is_member: !cut.is_member });
        let conditions = self.conditions.iter().map(|condition| condition.complement(budget));
        Self::tidy(cuts.collect(), conditions.collect::<Result<_, _>>()?, budget)
    }

    /// Whether there is no member.
    pub fn is_empty(&self) -> bool {
        self.cuts.is_empty() && self.conditions[0].0.is_empty()
    }

    /// Whether the set is plainly that of every number.
    pub fn is_all(&self) -> bool {
        self.cuts.is_empty() && self.conditions[0].is_all()
    }

    /// Whether `number` is a member.
    pub fn contains(&self, number: &Decimal) -> bool {
        match self.cuts.binary_search_by(|cut| cut.value.cmp(number)) {
            Ok(index) => self.cuts[index].is_member,
            Err(index) => self.conditions[index].contains(number),
        }
    }

    /// The members in rising order, if there are `at_most` that many.
    pub fn values(&self, at_most: usize) -> Option<Vec<Decimal>> {
        if self.cells().any(|(gap, lattice)| lattice.step.is_none() || gap.above.is_none() || gap.below.is_none()) {
            return None;
        }
        let mut values = BTreeSet::new();
        for value in self.member_cuts().cloned().chain(self.cells().flat_map(|(gap, lattice)| lattice.members(gap))) {
            values.insert(value);
            if values.len() > at_most {
                return None;
            }
        }
        Some(values.into_iter().collect())
    }

    /// The members of `lattice` in `gap`.
    pub(super) fn cell(gap: Gap<'_>, lattice: Lattice, budget: &Budget) -> Result<Self, Exceeded> {
        let above = gap.above.cloned().map_or_else(Self::all, Self::greater_than);
        let below = gap.below.cloned().map_or_else(Self::all, Self::less_than);
        above.intersect(&below, budget)?.intersect(&Self::uniform(Lattices(vec![lattice])), budget)
    }

    /// Each lattice, with the gap in which it holds.
    pub(super) fn cells(&self) -> impl Iterator<Item = (Gap<'_>, &Lattice)> {
        let conditions = self.conditions.iter().enumerate();
        conditions
            .flat_map(move |(index, lattices)| lattices.0.iter().map(move |lattice| (gap(&self.cuts, index), lattice)))
    }

    pub(super) fn member_cuts(&self) -> impl Iterator<Item = &Decimal> {
        self.cuts.iter().filter(|cut| cut.is_member).map(|cut| &cut.value)
    }

    /// Whether no member has a fraction.
    pub fn has_only_integers(&self) -> bool {
        self.member_cuts().all(Decimal::is_integer)
            && self.cells().all(|(_, lattice)| lattice.step.as_ref().is_some_and(Decimal::is_integer))
    }

    fn uniform(condition: Lattices) -> Self {
        Self { cuts: Arc::default(), conditions: [condition].into() }
    }

    fn split(below: Lattices, value: Decimal, is_member: bool, above: Lattices) -> Self {
        Self { cuts: [Cut { value, is_member }].into(), conditions: [below, above].into() }
    }

    fn combine(
        &self,
        other: &Self,
        at_cut: fn(bool, bool) -> bool,
        in_gap: fn(&Lattices, &Lattices, &Budget) -> Result<Lattices, Exceeded>,
        budget: &Budget,
    ) -> Result<Self, Exceeded> {
        let (mut left, mut right) = (0, 0);
        let (mut cuts, mut conditions) = (Vec::new(), Vec::new());
        loop {
            conditions.push(in_gap(&self.conditions[left], &other.conditions[right], budget)?);
            let next = self.cuts.get(left).into_iter().chain(other.cuts.get(right)).map(|cut| &cut.value).min();
            let Some(value) = next else { return Self::tidy(cuts, conditions, budget) };
            let pass = |set: &Self, index: &mut usize| match set.cuts.get(*index) {
                Some(cut) if cut.value == *value => {
                    *index += 1;
                    cut.is_member
                }
                _ => set.conditions[*index].contains(value),
            };
            let is_member = at_cut(pass(self, &mut left), pass(other, &mut right));
            cuts.push(Cut { value: value.clone(), is_member });
        }
    }

    /// Drops the lattices that miss their gap, then the cuts at which nothing changes.
    fn tidy(cuts: Vec<Cut>, mut conditions: Vec<Lattices>, budget: &Budget) -> Result<Self, Exceeded> {
        for (index, condition) in conditions.iter_mut().enumerate() {
            let gap = gap(&cuts, index);
            let ends: usize = gap.above.into_iter().chain(gap.below).map(Decimal::cost).sum();
            budget.spend(ends + condition.0.iter().map(|lattice| 4 * (ends + lattice.cost())).sum::<usize>())?;
            condition.0.retain(|lattice| lattice.meets(gap));
        }
        let above = conditions.split_off(1);
        let mut kept = Vec::new();
        for (cut, condition) in cuts.into_iter().zip(above) {
            if conditions.last() != Some(&condition) || condition.contains(&cut.value) != cut.is_member {
                kept.push(cut);
                conditions.push(condition);
            }
        }
        Ok(Self { cuts: kept.into(), conditions: conditions.into() })
    }
}

/// The gap below cut `index`.
fn gap(cuts: &[Cut], index: usize) -> Gap<'_> {
    Gap { above: cuts[..index].last().map(|cut| &cut.value), below: cuts.get(index).map(|cut| &cut.value) }
}
