//! Keeps a number on the right side of its conditions for a reader that rounds it to a double, as nearly all do.
//!
//! Rounding never changes the order of two numbers, but may make them equal. So a bound that is included is safe. What
//! needs care is a number that must differ from another: `0.99999999999999999` is below 1, and is read as 1.

use std::borrow::Cow;

use foldhash::HashSet;
use maskwright_ir::{Budget, Exceeded};

use super::lattice::Lattices;
use super::set::Cut;
use super::{Decimal, NumberSet};

/// Two numbers of at most this many significant digits are never the same double.
pub(super) const FAITHFUL_DIGITS: u32 = 15;
/// A number of this many digits, with its point anywhere, neither overflows a double nor is rounded to zero.
pub(super) const FINITE_DIGITS: u32 = 308;

impl Decimal {
    fn to_double(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::INFINITY)
    }

    /// The shortest number that is read as `double`, if that is finite.
    fn of_double(double: f64) -> Option<Self> {
        Self::parse(&format!("{double:e}")).ok()
    }

    fn whole_digits(&self) -> u32 {
        self.digits(self.scale()).len() as u32 - self.scale()
    }
}

impl NumberSet {
    /// The most digits in the spelling of a member: as many as are safe, or as the numbers that define the set need.
    pub(super) fn max_digits(&self) -> u32 {
        // No list of cuts keeps `1.00000000000000001` out of "not an integer", but a short spelling does.
        let avoids_multiples = self.cells().any(|(_, lattice)| lattice.step.is_none() && !lattice.excluded.is_empty());
        self.needed_digits().max(if avoids_multiples { FAITHFUL_DIGITS } else { FINITE_DIGITS })
    }

    /// Enough digits for a member in each gap between the cuts.
    pub(super) fn needed_digits(&self) -> u32 {
        let moduli = || self.cells().flat_map(|(_, lattice)| lattice.moduli());
        let numbers = || self.cuts.iter().map(|cut| &cut.value).chain(moduli());
        let longest = |length: fn(&Decimal) -> u32| numbers().map(length).max().unwrap_or(0);
        2 + longest(Decimal::whole_digits) + longest(Decimal::scale)
    }

    /// This set, without the members that are read as a cut that is no member, or as infinity.
    ///
    /// Below an excluded 1 it then ends at the double before, 0.9999999999999999.
    pub(super) fn safe_as_doubles(&self, budget: &Budget) -> Result<Cow<'_, Self>, Exceeded> {
        if self.cuts.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let digits = self.max_digits();
        let is_approached = |index: usize, value: &Decimal| {
            let mut lattices = self.conditions[index..=index + 1].iter().flat_map(|lattices| &lattices.0);
            lattices.any(|lattice| match &lattice.step {
                _ if value.is_zero() => digits > FINITE_DIGITS,
                Some(step) => value.whole_digits() + value.scale().max(step.scale()) > FAITHFUL_DIGITS,
                None => digits > FAITHFUL_DIGITS,
            })
        };
        // The cuts of all numbers but some open intervals, which may overlap.
        let mut ends: Vec<Decimal> = Vec::new();
        for (index, Cut { value, is_member }) in self.cuts.iter().enumerate() {
            if *is_member || !is_approached(index, value) {
                continue;
            }
            budget.spend(200 + 8 * value.cost())?;
            let [below, above] = [f64::next_down, f64::next_up].map(|next| Decimal::of_double(next(value.to_double())));
            match (below, above, ends.last_mut()) {
                (Some(below), Some(above), Some(last)) if below <= *last => *last = above,
                (Some(below), Some(above), _) => ends.extend([below, above]),
                _ => {}
            }
        }
        let mut safe = Cow::Borrowed(self);
        if !ends.is_empty() {
            let gaps = [Lattices::all(), Lattices::default()].into_iter().cycle().take(ends.len() + 1).collect();
            let cuts = ends.into_iter().map(|value| Cut { value, is_member: true }).collect();
            safe = Cow::Owned(self.intersect(&Self { cuts, conditions: gaps }, budget)?);
        }
        // A schema that names a number beyond the doubles is not meant for a reader of doubles.
        if safe.max_digits() > FINITE_DIGITS
            && self.cuts.iter().all(|cut| cut.value.to_double().is_finite())
            && let Some(greatest) = Decimal::of_double(f64::MAX)
        {
            let finite = Self::at_least(greatest.negated()).intersect(&Self::at_most(greatest), budget)?;
            safe = Cow::Owned(safe.intersect(&finite, budget)?);
        }
        Ok(safe)
    }

    /// The cuts that are members, less those that are the same double as an earlier one.
    pub(super) fn listed_doubles(&self) -> Self {
        let mut seen = HashSet::default();
        Self::points(self.member_cuts().filter(|value| seen.insert((value.to_double() + 0.0).to_bits())).cloned())
    }
}
