//! Reads a number digit by digit, and tracks where it lies among the cuts of a set.
//!
//! While the whole part is read, its length is unknown. So the digits are compared with those of every cut from the
//! left, and the length decides at the point or the end.

use maskwright_ir::{Budget, Exceeded};

use super::lattice::Lattices;
use super::residues::Residues;
use super::table::{MINUS, POINT, Reader, Step, Table};
use super::{Decimal, NumberSet, Spelling};

/// The table of the spellings of `set`, unless its moduli need too many states.
pub(super) fn table(set: &NumberSet, spelling: Spelling, budget: &Budget) -> Result<Option<Table>, Exceeded> {
    budget.spend(set.cuts.iter().map(|cut| 4 * cut.value.cost()).sum())?;
    let moduli = || set.cells().flat_map(|(_, lattice)| lattice.moduli());
    let Some(residues) = Residues::new(moduli()) else { return Ok(None) };
    let mut sides = [Side::new(set, false), Side::new(set, true)];
    let has_negatives = sides[1].cuts.iter().any(|cut| !cut.above.0.is_empty() || cut.is_member);
    let has_zero = set.contains(&Decimal::default());
    sides[0].cuts[0].is_member = has_zero;
    // Where no member is negative, a minus sign could only lead a model to `-0`.
    sides[1].cuts[0].is_member = has_zero && has_negatives && spelling != Spelling::Unique;

    let has_point = spelling == Spelling::Fraction || !set.has_only_integers();
    let max_states = if moduli().all(super::is_power_of_ten) { usize::MAX } else { 12_000 + 100 * set.cuts.len() };
    let start = State { negative: false, stage: Stage::Start, tied: (0, 0), residue: 0 };
    Table::explore(&mut Digits { sides, residues, spelling, has_point }, start, max_states, budget)
}

/// The magnitude of a cut.
struct Mark<'a> {
    /// Without the point, and without zeros at the end.
    digits: Vec<u8>,
    whole_digits: u32,
    /// Its place among the marks when their digits are compared from the left.
    rank: u32,
    is_member: bool,
    /// The condition on the magnitudes from here to the next mark.
    above: &'a Lattices,
}

impl Mark<'_> {
    fn digit(&self, position: u32) -> u8 {
        self.digits.get(position as usize).copied().unwrap_or(0)
    }
}

/// The magnitudes of the members of one sign.
struct Side<'a> {
    /// Rising, from zero.
    cuts: Vec<Mark<'a>>,
    by_rank: Vec<usize>,
}

impl<'a> Side<'a> {
    fn new(set: &'a NumberSet, negative: bool) -> Self {
        let mark = |value: &Decimal, is_member, above| {
            let mut digits = value.digits(value.scale());
            let whole_digits = digits.len() as u32 - value.scale();
            digits.truncate(digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1));
            Mark { digits, whole_digits, rank: 0, is_member, above }
        };
        let zero = set.cuts.partition_point(|cut| cut.value.is_negative() || !negative && cut.value.is_zero());
        let mut cuts = vec![mark(&Decimal::default(), false, &set.conditions[zero])];
        let outward = |index: usize| {
            mark(&set.cuts[index].value, set.cuts[index].is_member, &set.conditions[index + usize::from(!negative)])
        };
        if negative {
            cuts.extend((0..zero).rev().map(outward));
        } else {
            cuts.extend((zero..set.cuts.len()).map(outward));
        }
        let mut by_rank: Vec<usize> = (0..cuts.len()).collect();
        by_rank.sort_by_key(|&index| &cuts[index].digits);
        by_rank.iter().zip(0..).for_each(|(&index, rank)| cuts[index].rank = rank);
        Self { cuts, by_rank }
    }

    /// Turns ranks that are tied after a whole part of `length` digits into the cuts that have that whole part.
    fn settle(&self, length: u32, (first, end): (u32, u32)) -> (u32, u32) {
        let index = |rank| self.cuts.partition_point(|cut| (cut.whole_digits, cut.rank) < (length, rank)) as u32;
        (index(first), index(end))
    }
}

/// Which part of the number is being read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stage {
    Start,
    Whole {
        length: u32,
        is_zero: bool,
    },
    /// `position` counts all digits, for as long as a cut is tied.
    Fraction {
        position: u32,
        may_end: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    negative: bool,
    stage: Stage,
    /// The marks whose digits begin with those read: a range of ranks in the whole part, and then one of indices. The
    /// marks before the range are smaller.
    tied: (u32, u32),
    residue: u32,
}

struct Digits<'a> {
    sides: [Side<'a>; 2],
    residues: Residues<'a>,
    spelling: Spelling,
    has_point: bool,
}

/// The part of a sorted run that has `digit`, as a range that counts from `first`.
fn narrow<T>(first: u32, run: &[T], digit_of: impl Fn(&T) -> u8, digit: u8) -> (u32, u32) {
    let before = |digit| first + run.partition_point(|item| digit_of(item) < digit) as u32;
    (before(digit), before(digit + 1))
}

impl Digits<'_> {
    fn advance(&self, state: State, symbol: u8) -> Option<(Stage, (u32, u32))> {
        let side = &self.sides[usize::from(state.negative)];
        let whole = |length: u32, (first, end): (u32, u32)| {
            let stage = Stage::Whole { length: length + 1, is_zero: length == 0 && symbol == 0 };
            let longest = side.cuts.last().map_or(0, |cut| cut.whole_digits);
            if length >= longest {
                return (Stage::Whole { length: longest + 1, is_zero: false }, (0, 0));
            }
            let run = &side.by_rank[first as usize..end as usize];
            (stage, narrow(first, run, |&index| side.cuts[index].digit(length), symbol))
        };
        let fraction = |position: u32, (first, end): (u32, u32), may_end| {
            let position = match end - first {
                0 if side.cuts[first as usize - 1].above.0.is_empty() => return None,
                0 => 0,
                1 => position.min(side.cuts[first as usize].digits.len() as u32),
                _ => position,
            };
            Some((Stage::Fraction { position, may_end }, (first, end)))
        };
        match (state.stage, symbol) {
            (Stage::Start, 0..=9) => Some(whole(0, (0, side.cuts.len() as u32))),
            (Stage::Whole { length, is_zero: false }, 0..=9) => Some(whole(length, state.tied)),
            (Stage::Whole { length, .. }, POINT) if self.has_point => {
                fraction(length, side.settle(length, state.tied), false)
            }
            (Stage::Fraction { position, .. }, 0..=9) => {
                let run = &side.cuts[state.tied.0 as usize..state.tied.1 as usize];
                let tied = narrow(state.tied.0, run, |cut| cut.digit(position), symbol);
                fraction(position + 1, tied, symbol != 0 || self.spelling != Spelling::Unique)
            }
            _ => None,
        }
    }
}

impl Reader for Digits<'_> {
    type State = State;

    fn step(&mut self, state: State, symbol: u8) -> Step<State> {
        if (state.stage, state.negative, symbol) == (Stage::Start, false, MINUS) {
            return Step::To(State { negative: true, ..state });
        }
        let Some((stage, tied)) = self.advance(state, symbol) else { return Step::Refuse };
        match self.residues.step(state.residue, symbol) {
            Some(residue) => Step::To(State { stage, tied, residue, ..state }),
            None => Step::GiveUp,
        }
    }

    fn accepts(&self, state: State) -> bool {
        let side = &self.sides[usize::from(state.negative)];
        let (position, (first, end)) = match state.stage {
            Stage::Whole { length, .. } if self.spelling != Spelling::Fraction => {
                (length, side.settle(length, state.tied))
            }
            Stage::Fraction { position, may_end: true } => (position, state.tied),
            _ => return false,
        };
        match side.cuts[first as usize..end as usize].first() {
            Some(cut) if cut.digits.len() <= position as usize => cut.is_member,
            _ => {
                let lattices = &side.cuts[first as usize - 1].above.0;
                lattices.iter().any(|lattice| lattice.holds(|modulus| self.residues.divides(modulus, state.residue)))
            }
        }
    }
}
