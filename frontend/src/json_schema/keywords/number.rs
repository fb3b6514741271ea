//! The keywords of numbers, and the formats that OpenAPI and schemars give to integers.

use super::{Keyword, Keywords};
use crate::Diagnostic;
use crate::json::Value;
use crate::json_schema::algebra::{Algebra, Notation, TermId, Types, Union};
use crate::json_text::number::{Decimal, NumberSet};

pub const KEYWORDS: &[Keyword] =
    &[Keyword::Minimum, Keyword::Maximum, Keyword::ExclusiveMinimum, Keyword::ExclusiveMaximum, Keyword::MultipleOf];

impl<'a> Algebra<'a> {
    pub(super) fn decimal(&self, value: Value<'a>) -> Result<Decimal, Diagnostic> {
        self.expect(value, value.as_number().is_some(), "a number")?;
        self.budget.spend(100)?;
        Decimal::parse(value.source()).map_err(|error| self.documents.place(error, value.id()))
    }

    pub(super) fn restrict_numbers(&self, keywords: &Keywords<'a>, union: &mut Union<'a>) -> Result<(), Diagnostic> {
        // Draft 4 spells an exclusive bound as a flag beside the bound.
        let is_flagged = |keyword| keywords.get(keyword).and_then(Value::as_bool) == Some(true);
        for &keyword in KEYWORDS {
            let (Some(value), Some(numbers)) = (keywords.get(keyword), &union.numbers) else { continue };
            let allowed = match keyword {
                Keyword::ExclusiveMinimum | Keyword::ExclusiveMaximum if value.as_bool().is_some() => continue,
                Keyword::Minimum if !is_flagged(Keyword::ExclusiveMinimum) => NumberSet::at_least(self.decimal(value)?),
                Keyword::Maximum if !is_flagged(Keyword::ExclusiveMaximum) => NumberSet::at_most(self.decimal(value)?),
                Keyword::Minimum | Keyword::ExclusiveMinimum => NumberSet::greater_than(self.decimal(value)?),
                Keyword::Maximum | Keyword::ExclusiveMaximum => NumberSet::less_than(self.decimal(value)?),
                _ => {
                    let divisor = self.decimal(value)?;
                    self.expect(value, !divisor.is_zero() && !divisor.is_negative(), "greater than 0")?;
                    union.notation = union.notation.max(Notation::Fraction);
                    NumberSet::multiples_of(&divisor)
                }
            };
            union.set_numbers(numbers.intersect(&allowed, self.budget)?);
        }
        Ok(())
    }

    /// The values whose numbers fit a format such as `int32` or `uint8`, if `name` is one.
    pub(super) fn integer_format(&mut self, name: &str) -> Result<Option<TermId>, Diagnostic> {
        let unsigned = name.strip_prefix('u');
        let bits = match unsigned.unwrap_or(name) {
            "int8" => 8,
            "int16" => 16,
            "int32" => 32,
            "int64" | "int" => 64,
            _ => return Ok(None),
        };
        let least: i128 = if unsigned.is_some() { 0 } else { -1 << (bits - 1) };
        let (low, high) = (NumberSet::at_least(least.into()), NumberSet::less_than((least + (1 << bits)).into()));
        let mut union = Union::of(Types::ALL);
        union.set_numbers(low.intersect(&high, self.budget)?);
        Ok(Some(self.known(union, None)))
    }
}
