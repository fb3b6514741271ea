//! Exact decimal numbers.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use crate::{Diagnostic, Kind};

/// The most digits on either side of the point. A double needs 309 before it and 324 after.
const MAX_DIGITS: i64 = 2_000;

/// A number with finitely many decimal digits: `coefficient / 10^scale`, with the least scale.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decimal {
    coefficient: BigInt,
    scale: u32,
}

impl Decimal {
    /// Reads a JSON number. One with more than 2,000 digits before or after the point is refused.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let power = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        if ![whole, fraction, power].into_iter().all(is_digits) {
            return Err(Diagnostic::new(Kind::Invalid, format!("`{text:.40}` is not a number")));
        }

        let digits = [whole, fraction].concat();
        let significant = digits.trim_matches('0');
        if significant.is_empty() {
            return Ok(Self::default());
        }
        let power = i64::from(power.parse().unwrap_or(u32::MAX)) * if exponent.starts_with('-') { -1 } else { 1 };
        let shift = power + (digits.len() - digits.trim_end_matches('0').len()) as i64 - fraction.len() as i64;
        if -shift > MAX_DIGITS || significant.len() as i64 + shift > MAX_DIGITS {
            let message =
                format!("the number `{text:.40}` has more than {MAX_DIGITS} digits before or after the point");
            return Err(Diagnostic::new(Kind::Unsupported, message).with_help("round it, or leave the keyword out"));
        }
        let magnitude = significant.bytes().fold(BigInt::ZERO, |value, digit| value * 10u8 + (digit - b'0'));
        let coefficient = if text.starts_with('-') { -magnitude } else { magnitude };
        Ok(Self { coefficient: shifted(coefficient, shift.max(0) as u32), scale: (-shift).max(0) as u32 })
    }

    /// Whether there is no fraction.
    pub fn is_integer(&self) -> bool {
        self.scale == 0
    }

    /// Whether this is zero.
    pub fn is_zero(&self) -> bool {
        self.coefficient.sign() == Sign::NoSign
    }

    /// Whether this is less than zero.
    pub fn is_negative(&self) -> bool {
        self.coefficient.sign() == Sign::Minus
    }

    /// The value, if it is a whole number that is not negative. It saturates at `u64::MAX`.
    pub fn to_u64(&self) -> Option<u64> {
        (self.is_integer() && !self.is_negative()).then(|| u64::try_from(&self.coefficient).unwrap_or(u64::MAX))
    }

    /// `coefficient / 10^scale`.
    pub(super) fn new(mut coefficient: BigInt, mut scale: u32) -> Self {
        while scale > 0 && (&coefficient % 10u8).sign() == Sign::NoSign {
            coefficient /= 10u8;
            scale -= 1;
        }
        Self { coefficient, scale }
    }

    pub(super) fn coefficient(&self) -> &BigInt {
        &self.coefficient
    }

    /// How many digits follow the point.
    pub(super) fn scale(&self) -> u32 {
        self.scale
    }

    /// About the work of one operation on this number.
    pub(super) fn cost(&self) -> usize {
        let words = (self.coefficient.bits() as usize + 4 * self.scale as usize) / 64;
        20 + words * words
    }

    pub(super) fn negated(&self) -> Self {
        Self { coefficient: -&self.coefficient, scale: self.scale }
    }

    pub(super) fn magnitude(&self) -> Self {
        if self.is_negative() { self.negated() } else { self.clone() }
    }

    pub(super) fn times(&self, factor: &BigInt) -> Self {
        Self::new(&self.coefficient * factor, self.scale)
    }

    /// The floor of the quotient by a positive `divisor`.
    pub(super) fn floor_divide(&self, divisor: &Self) -> BigInt {
        let (dividend, divisor, _) = self.aligned(divisor);
        dividend.div_floor(&divisor)
    }

    pub(super) fn is_multiple_of(&self, divisor: &Self) -> bool {
        self.scale <= divisor.scale && {
            let (dividend, divisor, _) = self.aligned(divisor);
            dividend.is_multiple_of(&divisor)
        }
    }

    pub(super) fn least_common_multiple(&self, other: &Self) -> Self {
        let (left, right, scale) = self.aligned(other);
        Self::new(left.lcm(&right), scale)
    }

    /// The values of the magnitude's digits, with `scale` of them after the point and at least one before it.
    pub(super) fn digits(&self, scale: u32) -> Vec<u8> {
        let mut digits = shifted(self.coefficient.clone(), scale - self.scale).magnitude().to_radix_le(10);
        digits.resize(digits.len().max(scale as usize + 1), 0);
        digits.reverse();
        digits
    }

    /// Both coefficients at one scale, and that scale.
    fn aligned(&self, other: &Self) -> (BigInt, BigInt, u32) {
        let scale = self.scale.max(other.scale);
        let align = |number: &Self| shifted(number.coefficient.clone(), scale - number.scale);
        (align(self), align(other), scale)
    }
}

fn shifted(value: BigInt, places: u32) -> BigInt {
    if places == 0 { value } else { value * BigInt::from(10u8).pow(places) }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.scale == other.scale || self.coefficient.sign() != other.coefficient.sign() {
            return self.coefficient.cmp(&other.coefficient);
        }
        let (left, right, _) = self.aligned(other);
        left.cmp(&right)
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The shortest spelling without an exponent.
impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits: String = self.digits(self.scale).into_iter().map(|digit| char::from(b'0' + digit)).collect();
        let (whole, fraction) = digits.split_at(digits.len() - self.scale as usize);
        let sign = if self.is_negative() { "-" } else { "" };
        let point = if fraction.is_empty() { "" } else { "." };
        write!(formatter, "{sign}{whole}{point}{fraction}")
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Decimal {
            fn from(value: $integer) -> Self {
                Self { coefficient: value.into(), scale: 0 }
            }
        }
    )*};
}

from_integers!(i32, i64, u64, i128);
