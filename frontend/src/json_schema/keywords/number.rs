//! The keywords of numbers, and the formats that OpenAPI and schemars give to integers.

use super::{Binds, Keyword, Keywords, Reader};
use crate::Diagnostic;
use crate::json_schema::algebra::{Notation, TermId, Types, Union};
use crate::json_text::number::NumberSet;

impl<'a> Reader<'_, 'a> {
    pub(super) fn restrict_numbers(&self, keywords: &Keywords<'a>, union: &mut Union<'a>) -> Result<(), Diagnostic> {
        for (keyword, value) in keywords.iter().filter(|(keyword, _)| keyword.binds() == Binds::Numbers) {
            let Some(numbers) = &union.numbers else { break };
            let allowed = match keyword {
                // Draft 4 spells an exclusive bound as a flag beside the bound.
                Keyword::ExclusiveMinimum | Keyword::ExclusiveMaximum if value.as_bool().is_some() => continue,
                Keyword::Minimum if !keywords.is_set(Keyword::ExclusiveMinimum) => {
                    NumberSet::at_least(self.algebra.decimal(value)?)
                }
                Keyword::Maximum if !keywords.is_set(Keyword::ExclusiveMaximum) => {
                    NumberSet::at_most(self.algebra.decimal(value)?)
                }
                Keyword::Minimum | Keyword::ExclusiveMinimum => NumberSet::greater_than(self.algebra.decimal(value)?),
                Keyword::Maximum | Keyword::ExclusiveMaximum => NumberSet::less_than(self.algebra.decimal(value)?),
                _ => {
                    let divisor = self.algebra.decimal(value)?;
                    self.documents.expect(value, !divisor.is_zero() && !divisor.is_negative(), "greater than 0")?;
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
        let (low, high) = (NumberSet::at_least(least.into()), NumberSet::at_most((least + (1 << bits) - 1).into()));
        let mut union = Union::of(Types::ALL);
        union.set_numbers(low.intersect(&high, self.budget)?);
        Ok(Some(self.algebra.known(union, None)))
    }
}
