//! Conditions of divisibility.

use std::iter::successors;

use maskwright_ir::{Budget, Exceeded};
use num_bigint::BigInt;

use super::Decimal;

/// The numbers strictly between two ends, either of which may be missing.
#[derive(Clone, Copy)]
pub(super) struct Gap<'a> {
    pub above: Option<&'a Decimal>,
    pub below: Option<&'a Decimal>,
}

/// The multiples of `step`, or all numbers, less the multiples of each `excluded`. It is never empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Lattice {
    pub step: Option<Decimal>,
    /// Rising. Each is a proper multiple of `step`, and none is a multiple of another.
    pub excluded: Vec<Decimal>,
}

impl Lattice {
    pub fn multiples_of(step: Decimal) -> Self {
        Self { step: Some(step), excluded: Vec::new() }
    }

    pub fn moduli(&self) -> impl Iterator<Item = &Decimal> {
        self.step.iter().chain(&self.excluded)
    }

    /// Whether a number belongs, given which moduli divide it.
    pub fn holds(&self, divides: impl Fn(&Decimal) -> bool) -> bool {
        self.step.iter().all(&divides) && !self.excluded.iter().any(divides)
    }

    pub fn contains(&self, number: &Decimal) -> bool {
        self.holds(|modulus| number.is_multiple_of(modulus))
    }

    /// The members in `gap`, from nearest zero outward. Without a step, those on a grid fine enough to hold some.
    ///
    /// Runs of excluded multiples are short (Jacobsthal's function bounds them), so the next member is always near.
    pub fn members(&self, gap: Gap<'_>) -> impl Iterator<Item = Decimal> {
        let step = self.step.clone().unwrap_or_else(|| {
            let scale = self.excluded.iter().chain(gap.above).chain(gap.below).map(Decimal::scale).max();
            Decimal::new(1.into(), scale.unwrap_or(0) + 1)
        });
        let first = gap.above.map(|above| above.floor_divide(&step) + 1);
        let last = gap.below.map(|below| -below.negated().floor_divide(&step) - 1);
        let (lowest, highest): (Option<BigInt>, Option<BigInt>) = (first.clone(), last.clone());
        let mut rising = successors(lowest.max(Some(BigInt::ZERO)), |factor| Some(factor + 1))
            .take_while(move |factor| last.as_ref().is_none_or(|last| factor <= last))
            .fuse();
        let mut falling = successors(highest.into_iter().chain([BigInt::from(-1)]).min(), |factor| Some(factor - 1))
            .take_while(move |factor| first.as_ref().is_none_or(|first| factor >= first))
            .fuse();
        std::iter::repeat_with(move || [rising.next(), falling.next()])
            .take_while(|pair| pair.iter().any(Option::is_some))
            .flatten()
            .flatten()
            .map(move |factor| step.times(&factor))
            .filter(|number| !self.excluded.iter().any(|modulus| number.is_multiple_of(modulus)))
    }

    pub fn meets(&self, gap: Gap<'_>) -> bool {
        self.step.is_none() || gap.above.is_none() || gap.below.is_none() || self.members(gap).next().is_some()
    }

    /// About the work of testing one number.
    pub fn cost(&self) -> usize {
        1 + self.moduli().map(Decimal::cost).sum::<usize>()
    }

    fn intersect(&self, other: &Self, budget: &Budget) -> Result<Option<Self>, Exceeded> {
        budget.spend((self.cost() + other.cost()) * (4 + self.excluded.len() + other.excluded.len()))?;
        let step = self.step.iter().chain(&other.step).cloned().reduce(|a, b| a.least_common_multiple(&b));
        let on_step = |modulus: &Decimal| step.as_ref().map_or(modulus.clone(), |s| s.least_common_multiple(modulus));
        let mut candidates: Vec<Decimal> = self.excluded.iter().chain(&other.excluded).map(on_step).collect();
        candidates.sort_unstable();
        if step.is_some() && candidates.first() == step.as_ref() {
            return Ok(None);
        }
        let mut excluded: Vec<Decimal> = Vec::new();
        for candidate in candidates {
            if !excluded.iter().any(|smaller| candidate.is_multiple_of(smaller)) {
                excluded.push(candidate);
            }
        }
        Ok(Some(Self { step, excluded }))
    }

    fn includes(&self, other: &Self) -> bool {
        self.step.iter().all(|step| other.step.as_ref().is_some_and(|finer| finer.is_multiple_of(step)))
            && self.excluded.iter().all(|modulus| other.excluded.iter().any(|wider| modulus.is_multiple_of(wider)))
    }
}

/// A union of lattices, sorted, of which none plainly includes another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Lattices(pub Vec<Lattice>);

impl Lattices {
    pub fn all() -> Self {
        Self(vec![Lattice::default()])
    }

    pub fn is_all(&self) -> bool {
        self.0.first() == Some(&Lattice::default())
    }

    pub fn contains(&self, number: &Decimal) -> bool {
        self.0.iter().any(|lattice| lattice.contains(number))
    }

    pub fn union(&self, other: &Self, budget: &Budget) -> Result<Self, Exceeded> {
        let mut union = self.clone();
        other.0.iter().try_for_each(|lattice| union.insert(lattice.clone(), budget))?;
        Ok(union)
    }

    pub fn intersect(&self, other: &Self, budget: &Budget) -> Result<Self, Exceeded> {
        if self.is_all() || other.is_all() {
            return Ok(if self.is_all() { other } else { self }.clone());
        }
        let mut common = Self::default();
        for (left, right) in self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right))) {
            if let Some(both) = left.intersect(right, budget)? {
                common.insert(both, budget)?;
            }
        }
        Ok(common)
    }

    pub fn complement(&self, budget: &Budget) -> Result<Self, Exceeded> {
        self.0.iter().try_fold(Self::all(), |outside, lattice| {
            let off_step = lattice.step.iter().map(|step| Lattice { step: None, excluded: vec![step.clone()] });
            let on_excluded = lattice.excluded.iter().cloned().map(Lattice::multiples_of);
            outside.intersect(&Self(off_step.chain(on_excluded).collect()), budget)
        })
    }

    fn insert(&mut self, lattice: Lattice, budget: &Budget) -> Result<(), Exceeded> {
        budget.spend(lattice.cost() * (1 + self.0.len()))?;
        if self.0.iter().any(|known| known.includes(&lattice)) {
            return Ok(());
        }
        // The multiples of a number and the others are everything, as "integer or not" often is.
        let is_rest = |a: &Lattice, b: &Lattice| {
            a.excluded.is_empty() && b.step.is_none() && b.excluded.as_slice() == a.step.as_slice()
        };
        if self.0.iter().any(|known| is_rest(known, &lattice) || is_rest(&lattice, known)) {
            *self = Self::all();
            return Ok(());
        }
        self.0.retain(|known| !lattice.includes(known));
        self.0.insert(self.0.partition_point(|known| *known < lattice), lattice);
        Ok(())
    }
}
