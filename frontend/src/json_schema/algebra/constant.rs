//! `enum` and `const`. A listed array or object is a shape like any other, so it takes any whitespace and can be negated.

use maskwright_ir::Bounds;

use super::{Algebra, Array, KeyRule, Keys, Notation, Object, Property, Term, TermId, Types, Union};
use crate::Diagnostic;
use crate::json::{Value, View};
use crate::json_text::number::{Decimal, NumberSet};

impl<'a> Algebra<'a> {
    pub fn decimal(&self, value: Value<'a>) -> Result<Decimal, Diagnostic> {
        self.documents.expect(value, value.as_number().is_some(), "a number")?;
        self.budget.spend(100)?;
        Decimal::parse(value.source()).map_err(|error| self.documents.place(error, value.id()))
    }

    /// The term of one listed value. Its items and members become terms only when somebody looks inside.
    pub fn constant(&mut self, value: Value<'a>) -> TermId {
        self.push(Term::Constant(value.id()), Some(value.id()))
    }

    pub fn enumeration(&mut self, values: Value<'a>) -> Result<TermId, Diagnostic> {
        self.documents.expect(values, values.is_array(), "an array")?;
        let union = self.constants(values.items())?;
        Ok(self.known(union, Some(values.id())))
    }

    pub(super) fn constants(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> Result<Union<'a>, Diagnostic> {
        let (mut union, mut numbers) = (Union::of(Types::NONE), Vec::new());
        for value in values {
            self.budget.spend(16 + 200 * value.count())?;
            match value.view() {
                View::Null => union.words = union.words | Types::NULL,
                View::Bool(truth) => union.words = union.words | if truth { Types::TRUE } else { Types::FALSE },
                View::Number(text) => {
                    numbers.push(self.decimal(value)?);
                    if text.contains('.') {
                        union.notation = Notation::Fraction;
                    }
                }
                View::String(text) => union.strings.literals.push(text),
                View::Array => {
                    let prefix = value.items().map(|item| self.constant(item)).collect();
                    let count = Bounds { min: value.count() as u32, max: value.count() as u32 };
                    union.arrays.push(Array { prefix, rest: TermId::NOTHING, count, ..Array::default() }.into());
                }
                View::Object => union.objects.push(self.constant_object(value).into()),
            }
        }
        if !numbers.is_empty() {
            union.set_numbers(NumberSet::points(numbers));
        }
        union.strings.tidy(self.budget)?;
        Ok(union)
    }

    fn constant_object(&mut self, object: Value<'a>) -> Object<'a> {
        let property = |(position, (name, value))| {
            let (value, position) = (self.constant(value), Some(position));
            Property { name, value, is_required: true, in_properties: position, in_required: position }
        };
        let mut properties: Vec<_> = (0..).zip(object.members()).map(property).collect();
        properties.sort_unstable_by_key(|property| property.name);
        Object { properties, rules: vec![KeyRule { keys: Keys::All, value: TermId::NOTHING }], ..Object::default() }
    }
}
