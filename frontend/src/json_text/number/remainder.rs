//! Multiples of a large number, checked with a remainder in a register.
//!
//! Both bounds are first moved to multiples. Digits that follow a bound can then always finish, as that bound. Once they
//! have left both bounds any digits may follow, and [`Op::Reaches`] tells whether few enough of them make a multiple.

use std::cmp::Ordering;

use foldhash::HashMap;
use maskwright_ir::{Accept, AutomatonBuilder, Exceeded, Label, Op, Rule, StateId};
use num_bigint::BigInt;
use num_integer::Integer;

use super::Decimal;
use super::double::FINITE_DIGITS;
use crate::Context;

/// How many zeros may follow the digits that the step needs.
const PADDING: u32 = 20;

/// The multiples of `step` by the factors from `first` to `last`.
pub(super) struct Multiples<'a> {
    pub step: &'a Decimal,
    /// The coefficient of `step`.
    pub modulus: u32,
    pub first: Option<BigInt>,
    pub last: Option<BigInt>,
    pub may_have_point: bool,
    pub needs_point: bool,
}

/// All that the digits so far tell, but for their remainder.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reading {
    /// With how the digits compare, from the left, with those of the least and of the greatest magnitude.
    Whole {
        length: u32,
        to_least: Ordering,
        to_greatest: Ordering,
        is_zero: bool,
    },
    Fraction {
        length: u32,
        on_least: bool,
        on_greatest: bool,
    },
}

impl Multiples<'_> {
    pub fn lower(&self, context: &mut Context<'_>) -> Result<Rule, Exceeded> {
        let mut automaton = AutomatonBuilder::default();
        let negated = |factor: &Option<BigInt>| factor.as_ref().map(|factor| -factor);
        for (sign, first, last) in
            [("", self.first.clone(), self.last.clone()), ("-", negated(&self.last), negated(&self.first))]
        {
            let first = first.unwrap_or_default().max(sign.len().into());
            if last.as_ref().is_some_and(|last| *last < first) {
                continue;
            }
            let digits = |factor: &BigInt| self.step.times(factor).digits(self.step.scale());
            let least = digits(&first);
            let widest = (least.len() + 10).max((FINITE_DIGITS + self.step.scale()) as usize);
            let last = last.unwrap_or_else(|| (BigInt::from(10).pow(widest as u32) - 1) / self.modulus);
            let start = automaton.literal(StateId::START, sign.as_bytes());
            Side { multiples: self, least, greatest: digits(&last) }.build(start, &mut automaton, context)?;
        }
        Ok(Rule::own("multiple", automaton.finish()))
    }
}

/// The magnitudes of one sign, between two multiples that have the step's digits after the point.
struct Side<'a> {
    multiples: &'a Multiples<'a>,
    least: Vec<u8>,
    greatest: Vec<u8>,
}

impl Side<'_> {
    fn build(
        &self,
        start: StateId,
        automaton: &mut AutomatonBuilder,
        context: &mut Context<'_>,
    ) -> Result<(), Exceeded> {
        let nothing =
            Reading::Whole { length: 0, to_least: Ordering::Equal, to_greatest: Ordering::Equal, is_zero: false };
        let (mut pending, mut states) = (vec![(nothing, start)], HashMap::default());
        while let Some((reading, state)) = pending.pop() {
            context.budget.spend(200)?;
            if let Some(test) = self.ending(reading) {
                automaton.set_accept(state, Accept::If(context.module.effect(vec![test])));
            }
            let moves: Vec<_> =
                b".0123456789".iter().filter_map(|&byte| Some((byte, self.step(reading, byte)?))).collect();
            for run in moves.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1) {
                let (low, next) = run[0];
                let target = *states.entry(next).or_insert_with(|| {
                    pending.push((next, automaton.state()));
                    pending[pending.len() - 1].1
                });
                let is_padding = matches!(next, Reading::Fraction { length, .. } if length > self.scale());
                let digit = (low != b'.' && !is_padding).then_some(Op::Digit { modulus: self.multiples.modulus });
                let effect: Vec<Op> = digit.into_iter().chain(self.lookahead(next)).collect();
                let effect = (!effect.is_empty()).then(|| context.module.effect(effect));
                automaton.edge(state, Label { effect, ..Label::range(low, run[run.len() - 1].0) }, target);
            }
        }
        Ok(())
    }

    fn scale(&self) -> u32 {
        self.multiples.step.scale()
    }

    fn whole_digits(&self, bound: &[u8]) -> u32 {
        bound.len() as u32 - self.scale()
    }

    /// The fewest and the most digits that the whole part can have in the end.
    fn whole_lengths(&self, reading: Reading) -> Option<(u32, u32)> {
        let Reading::Whole { length, to_least, to_greatest, is_zero } = reading else { return None };
        let fewest = length.max(self.whole_digits(&self.least) + u32::from(to_least.is_lt()));
        let most = self.whole_digits(&self.greatest) - u32::from(to_greatest.is_gt());
        let most = if is_zero { most.min(1) } else { most };
        (fewest <= most).then_some((fewest, most))
    }

    /// The reading after a point, if the whole part may end here.
    fn after_point(&self, reading: Reading) -> Option<Reading> {
        let Reading::Whole { length, to_least, to_greatest, .. } = reading else { return None };
        (self.whole_lengths(reading)?.0 == length).then_some(Reading::Fraction {
            length: 0,
            on_least: to_least.is_eq() && length == self.whole_digits(&self.least),
            on_greatest: to_greatest.is_eq() && length == self.whole_digits(&self.greatest),
        })
    }

    fn step(&self, reading: Reading, byte: u8) -> Option<Reading> {
        if byte == b'.' {
            return self.after_point(reading).filter(|_| self.multiples.may_have_point);
        }
        let digit = byte - b'0';
        match reading {
            Reading::Whole { is_zero: true, .. } => None,
            Reading::Whole { length, to_least, to_greatest, .. } => {
                let compare = |bound: &[u8]| digit.cmp(&bound[length as usize]);
                (length < self.whole_digits(&self.greatest)).then_some(())?;
                let outgrown = length >= self.whole_digits(&self.least);
                let next = Reading::Whole {
                    length: length + 1,
                    to_least: if outgrown { Ordering::Greater } else { to_least.then(compare(&self.least)) },
                    to_greatest: to_greatest.then(compare(&self.greatest)),
                    is_zero: length == 0 && digit == 0,
                };
                self.whole_lengths(next).map(|_| next)
            }
            Reading::Fraction { length, .. } if length >= self.scale() => (digit == 0
                && length < self.scale() + PADDING)
                .then_some(Reading::Fraction { length: length + 1, on_least: false, on_greatest: false }),
            Reading::Fraction { length, on_least, on_greatest } => {
                let [least, greatest] =
                    [&self.least, &self.greatest].map(|bound| bound[(self.whole_digits(bound) + length) as usize]);
                let is_outside = on_least && digit < least || on_greatest && digit > greatest;
                (!is_outside).then_some(Reading::Fraction {
                    length: length + 1,
                    on_least: on_least && digit == least,
                    on_greatest: on_greatest && digit == greatest,
                })
            }
        }
    }

    /// The test that a multiple lies ahead, where that is in doubt.
    fn lookahead(&self, reading: Reading) -> Option<Op> {
        let (fewest, most) = match reading {
            Reading::Whole { length, to_least, to_greatest, .. } if to_least.is_ne() && to_greatest.is_ne() => {
                let (fewest, most) = self.whole_lengths(reading)?;
                (fewest - length + self.scale(), most - length + self.scale())
            }
            Reading::Fraction { length, on_least: false, on_greatest: false } if length <= self.scale() => {
                (self.scale() - length, self.scale() - length)
            }
            _ => return None,
        };
        let modulus = self.multiples.modulus;
        (most <= modulus.ilog10()).then_some(Op::Reaches { modulus, fewest, most })
    }

    /// The test for ending here, where the digits that are left out are zeros.
    fn ending(&self, reading: Reading) -> Option<Op> {
        let reading = match reading {
            Reading::Whole { .. } if !self.multiples.needs_point => self.after_point(reading)?,
            Reading::Fraction { length: 1.., .. } => reading,
            _ => return None,
        };
        let Reading::Fraction { length, on_least, .. } = reading else { return None };
        let zeros = self.scale().saturating_sub(length);
        if on_least && self.least.iter().rev().take(zeros as usize).any(|&digit| digit != 0) {
            return None;
        }
        let modulus = (0..zeros.min(32)).fold(self.multiples.modulus, |modulus, _| modulus / modulus.gcd(&10));
        Some(Op::Reaches { modulus, fewest: 0, most: 0 })
    }
}
