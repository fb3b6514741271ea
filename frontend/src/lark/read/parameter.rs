//! The 64-bit parameter of llguidance's parametric rules: `seen::set_bit(2) %if bit_clear(2)`.

use std::cmp::Ordering;

/// `and`, `or` and `not` are read and tested by recursion.
const MAX_DEPTH: usize = 32;

/// Some neighbouring bits of the parameter, as a mask: `[2:4]`, or `_` for all.
#[derive(Clone, Copy, Debug)]
pub(in crate::lark) struct Field(u64);

impl Field {
    fn read(text: &str) -> Option<Self> {
        if text == "_" {
            return Some(Self(u64::MAX));
        }
        let (start, end) = text.strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
        let (start, end) = (number(start.trim())?, number(end.trim())?);
        (start < end && end <= 64).then(|| Self(u64::MAX >> (64 - (end - start)) << start))
    }

    fn bit(text: &str) -> Option<Self> {
        number(text).filter(|&index| index < 64).map(|index| Self(1 << index))
    }

    fn of(self, parameter: u64) -> u64 {
        (parameter & self.0) >> self.0.trailing_zeros()
    }

    fn one(self) -> u64 {
        1 << self.0.trailing_zeros()
    }
}

/// The parameter of a callee, made of its caller's.
#[derive(Clone, Copy, Debug)]
pub(in crate::lark) enum Update {
    /// `parameter & keep | set`.
    Bits { keep: u64, set: u64 },
    /// It stops at the field's greatest value.
    Increment(Field),
    /// It stops at zero.
    Decrement(Field),
}

impl Update {
    pub fn read(text: &str) -> Option<Self> {
        let (name, arguments) = call(text)?;
        Some(match (name, &arguments[..]) {
            ("_", []) => Self::Bits { keep: u64::MAX, set: 0 },
            (constant, []) => Self::Bits { keep: 0, set: number(constant)? },
            ("set_bit", [index]) => Self::Bits { keep: u64::MAX, set: Field::bit(index)?.0 },
            ("clear_bit", [index]) => Self::Bits { keep: !Field::bit(index)?.0, set: 0 },
            ("bit_or", [bits]) => Self::Bits { keep: u64::MAX, set: number(bits)? },
            ("bit_and", [bits]) => Self::Bits { keep: number(bits)?, set: 0 },
            ("incr", [field]) => Self::Increment(Field::read(field)?),
            ("decr", [field]) => Self::Decrement(Field::read(field)?),
            _ => return None,
        })
    }

    /// The new parameter, unless that needs an old one and there is none.
    pub fn apply(self, parameter: Option<u64>) -> Option<u64> {
        match self {
            Self::Bits { keep: 0, set } => Some(set),
            Self::Bits { keep, set } => parameter.map(|old| old & keep | set),
            Self::Increment(field) => parameter.map(|old| if !old & field.0 == 0 { old } else { old + field.one() }),
            Self::Decrement(field) => parameter.map(|old| if old & field.0 == 0 { old } else { old - field.one() }),
        }
    }
}

/// What follows `%if`.
#[derive(Debug)]
pub(in crate::lark) enum Guard {
    Compare { field: Field, counts_bits: bool, value: u64, holds: fn(Ordering) -> bool },
    All(Vec<Guard>),
    Any(Vec<Guard>),
    Not(Box<Guard>),
}

impl Guard {
    pub fn read(text: &str) -> Option<Self> {
        Self::read_within(text, MAX_DEPTH)
    }

    fn read_within(text: &str, depth: usize) -> Option<Self> {
        let inner = |text: &str| Self::read_within(text, depth.checked_sub(1)?);
        let equals = |field, value| Self::Compare { field, counts_bits: false, value, holds: Ordering::is_eq };
        let (name, arguments) = call(text)?;
        Some(match (name, &arguments[..]) {
            ("true", []) => Self::All(Vec::new()),
            ("and", [left, right]) => Self::All(vec![inner(left)?, inner(right)?]),
            ("or", [left, right]) => Self::Any(vec![inner(left)?, inner(right)?]),
            ("not", [only]) => Self::Not(Box::new(inner(only)?)),
            ("bit_clear", [index]) => equals(Field::bit(index)?, 0),
            ("bit_set", [index]) => equals(Field::bit(index)?, 1),
            ("is_zeros", [field]) => equals(Field::read(field)?, 0),
            ("is_ones", [field]) => Field::read(field).map(|field| equals(field, field.of(u64::MAX)))?,
            (_, [field, value]) => {
                let counted = name.strip_prefix("bit_count_");
                let holds = match counted.unwrap_or(name) {
                    "eq" => Ordering::is_eq,
                    "ne" => Ordering::is_ne,
                    "lt" => Ordering::is_lt,
                    "le" => Ordering::is_le,
                    "gt" => Ordering::is_gt,
                    "ge" => Ordering::is_ge,
                    _ => return None,
                };
                Self::Compare {
                    field: Field::read(field)?,
                    counts_bits: counted.is_some(),
                    value: number(value)?,
                    holds,
                }
            }
            _ => return None,
        })
    }

    pub fn holds(&self, parameter: u64) -> bool {
        match self {
            Self::Compare { field, counts_bits, value, holds } => {
                let bits = field.of(parameter);
                holds(if *counts_bits { bits.count_ones().into() } else { bits }.cmp(value))
            }
            Self::All(parts) => parts.iter().all(|part| part.holds(parameter)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(parameter)),
            Self::Not(part) => !part.holds(parameter),
        }
    }

    /// Whether it says just that the one bit of `mask` is clear.
    pub fn is_clear(&self, mask: u64) -> bool {
        matches!(self, Self::Compare { field, .. } if field.0 == mask) && self.holds(0) && !self.holds(mask)
    }

    /// The bits that must be set, if it says no more than that of a parameter whose bits are all `settable`.
    pub fn needed_bits(&self, settable: u64) -> Option<u64> {
        match self {
            // A comparison that fails for the least value and for the greatest but one fails for all between.
            Self::Compare { field, .. } => {
                let bits = field.0 & settable;
                (self.holds(bits) && !self.holds(bits & bits.wrapping_sub(1)) && !self.holds(0)).then_some(bits)
            }
            Self::All(parts) => parts.iter().try_fold(0, |bits, part| Some(bits | part.needed_bits(settable)?)),
            _ => None,
        }
    }
}

fn number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// Splits `name(one, two(a, b))` into its name and arguments.
fn call(text: &str) -> Option<(&str, Vec<&str>)> {
    let Some((name, rest)) = text.split_once('(') else { return Some((text, Vec::new())) };
    let mut depth = 0i64;
    let separates = |character| {
        depth += i64::from(character == '(') - i64::from(character == ')');
        character == ',' && depth == 0
    };
    Some((name.trim(), rest.strip_suffix(')')?.split(separates).map(str::trim).collect()))
}
