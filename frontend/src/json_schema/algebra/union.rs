//! A set of JSON values, type by type.

use std::ops::{BitAnd, BitOr, Sub};
use std::rc::Rc;

use maskwright_ir::{Budget, Exceeded};

use super::shape::remove_repeats;
use super::{Algebra, Array, Note, Object, Stop, Strings, Task};
use crate::json_text::number::NumberSet;

/// A set of types, in which each of `null`, `true` and `false` is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Types(u8);

impl Types {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const TRUE: Self = Self(1 << 1);
    pub const FALSE: Self = Self(1 << 2);
    pub const INTEGER: Self = Self(1 << 3);
    /// Integers too.
    pub const NUMBER: Self = Self(3 << 3);
    pub const STRING: Self = Self(1 << 5);
    pub const ARRAY: Self = Self(1 << 6);
    pub const OBJECT: Self = Self(1 << 7);
    pub const ALL: Self = Self(u8::MAX);
    const WORDS: Self = Self(7);

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Types {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Types {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// What the schema suggests about the spelling of whole numbers. The later variant prevails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notation {
    Unsaid,
    /// It writes a listed number with a point, or asks for a `number` that is a multiple.
    Fraction,
    /// It speaks of the type `integer`.
    Digits,
}

#[derive(Clone, Debug)]
pub struct Union<'a> {
    /// Which of `null`, `true` and `false` it holds.
    pub words: Types,
    /// Never the empty set.
    pub numbers: Option<NumberSet>,
    pub notation: Notation,
    pub strings: Strings<'a>,
    pub arrays: Vec<Rc<Array>>,
    pub objects: Vec<Rc<Object<'a>>>,
    /// Without notes the union is exact.
    pub notes: Vec<Note>,
}

impl<'a> Union<'a> {
    /// All values of `types`.
    pub fn of(types: Types) -> Self {
        let says_integer = types & Types::NUMBER == Types::INTEGER;
        let numbers = if says_integer { NumberSet::integers } else { NumberSet::all };
        Self {
            words: types & Types::WORDS,
            numbers: types.meets(Types::NUMBER).then(numbers),
            notation: if says_integer { Notation::Digits } else { Notation::Unsaid },
            strings: if types.meets(Types::STRING) { Strings::all() } else { Strings::default() },
            arrays: types.meets(Types::ARRAY).then(Rc::default).into_iter().collect(),
            objects: types.meets(Types::OBJECT).then(Rc::default).into_iter().collect(),
            notes: Vec::new(),
        }
    }

    /// The types of which it may hold a value.
    pub fn types(&self) -> Types {
        self.words
            | Types::NUMBER.when(self.numbers.is_some())
            | Types::STRING.when(!self.strings.is_empty())
            | Types::ARRAY.when(!self.arrays.is_empty())
            | Types::OBJECT.when(!self.objects.is_empty())
    }

    /// The types of which the exact set may hold a value.
    fn possible_types(&self) -> Types {
        self.notes.iter().fold(self.types(), |types, note| types | note.types)
    }

    pub fn note(&mut self, note: Note) {
        if let Err(index) = self.notes.binary_search(&note) {
            self.notes.insert(index, note);
        }
    }

    /// Takes over the notes of `other` that concern `types`. A doubt about strings is no doubt in a set without strings.
    fn inherit_notes(&mut self, other: &Self, types: Types) {
        other.notes.iter().filter(|note| note.types.meets(types)).for_each(|&note| self.note(note));
    }

    pub fn set_numbers(&mut self, numbers: NumberSet) {
        self.numbers = (!numbers.is_empty()).then_some(numbers);
    }

    fn size(&self) -> usize {
        8 + self.strings.literals.len() + self.strings.languages.len() + self.notes.len()
    }

    pub fn unite<'b>(parts: impl Iterator<Item = &'b Self>, budget: &Budget) -> Result<Self, Exceeded>
    where
        'a: 'b,
    {
        let (mut union, mut takes_any_numeral) = (Self::of(Types::NONE), false);
        for part in parts {
            budget.spend(8 * (part.size() + part.arrays.len() + part.objects.len()))?;
            union.words = union.words | part.words;
            union.notation = union.notation.max(part.notation);
            if let Some(numbers) = &part.numbers {
                takes_any_numeral |= numbers.is_all() && part.notation == Notation::Unsaid;
                let known = union.numbers.take();
                union.numbers = Some(known.map_or(Ok(numbers.clone()), |known| known.union(numbers, budget))?);
            }
            union.strings.literals.extend_from_slice(&part.strings.literals);
            union.strings.languages.extend_from_slice(&part.strings.languages);
            union.strings.contents.extend_from_slice(&part.strings.contents);
            union.arrays.extend_from_slice(&part.arrays);
            union.objects.extend_from_slice(&part.objects);
            union.inherit_notes(part, Types::ALL);
        }
        if takes_any_numeral {
            union.notation = Notation::Unsaid;
        }
        union.strings.tidy(budget)?;
        remove_repeats(&mut union.arrays, budget)?;
        remove_repeats(&mut union.objects, budget)?;
        Ok(union)
    }
}

impl<'a> Algebra<'a> {
    pub(super) fn intersect(&mut self, left: &Union<'a>, right: &Union<'a>, task: Task) -> Result<Union<'a>, Stop> {
        self.budget.spend(4 * (left.size() + right.size()))?;
        let mut union = Union::of(left.words & right.words);
        if let (Some(left), Some(right)) = (&left.numbers, &right.numbers) {
            union.set_numbers(left.intersect(right, self.budget)?);
        }
        union.notation = left.notation.max(right.notation);
        union.strings = left.strings.intersect(&right.strings, self.budget)?;
        union.arrays = self.intersect_shapes(&left.arrays, &right.arrays, task, &mut union.notes)?;
        union.objects = self.intersect_shapes(&left.objects, &right.objects, task, &mut union.notes)?;
        union.notes.sort_unstable();
        union.inherit_notes(left, right.possible_types());
        union.inherit_notes(right, left.possible_types());
        Ok(union)
    }

    /// Removes the values of `rival`, which is bounded on the other side than `union`.
    pub(super) fn subtract(&mut self, union: &mut Union<'a>, rival: &Union<'a>, task: Task) -> Result<(), Stop> {
        self.budget.spend(union.size() + rival.size())?;
        union.inherit_notes(rival, union.types());
        union.words = union.words - rival.words;
        if rival.notation == Notation::Digits {
            union.notation = Notation::Digits;
        }
        if let (Some(numbers), Some(rival)) = (&union.numbers, &rival.numbers) {
            union.set_numbers(numbers.intersect(&rival.complement(self.budget)?, self.budget)?);
        }
        union.strings.subtract(&rival.strings, self.budget)?;
        let mut notes = Vec::new();
        self.subtract_shapes(&mut union.arrays, &rival.arrays, task, &mut notes)?;
        self.subtract_shapes(&mut union.objects, &rival.objects, task, &mut notes)?;
        notes.into_iter().for_each(|note| union.note(note));
        Ok(())
    }
}
