//! Constraints made of other constraints, and free text with markers in it.

use std::ops::{Bound, RangeBounds};

use crate::Constraint;
use crate::constraint::Source;

/// Comparing, saving and dropping a constraint recurse through its parts, so their depth is bounded.
pub(crate) const MAX_DEPTH: usize = 100;
/// A part that is used twice counts twice.
pub(crate) const MAX_PARTS: usize = 100_000;

/// How the parts of a [`Composite`] make a text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Sequence,
    Alternatives,
    /// The sequence of the parts, repeated.
    Repeat {
        min: u32,
        max: Option<u32>,
    },
    /// The sequence of the parts, within this many tokens.
    Limited(u32),
    Marker(String),
    Until(String),
    /// The marker of each part.
    FreeText(Vec<String>),
    /// A JSON Schema, and then the content of the strings at each of these pointers.
    Strings(Vec<String>),
    /// What is left of a composite that passed [`MAX_DEPTH`] or [`MAX_PARTS`]. Compiling it is an error.
    Oversized,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Composite {
    pub(crate) form: Form,
    pub(crate) parts: Vec<Constraint>,
    depth: usize,
    size: usize,
}

impl Composite {
    pub(crate) fn new(form: Form, parts: Vec<Constraint>) -> Self {
        let (mut depth, mut size) = (1, parts.len());
        for part in &parts {
            if let Source::Composite(inner) = part.source() {
                (depth, size) = (depth.max(inner.depth + 1), size.saturating_add(inner.size));
            }
        }
        if depth > MAX_DEPTH || size > MAX_PARTS {
            return Self { form: Form::Oversized, parts: Vec::new(), depth: MAX_DEPTH, size: 0 };
        }
        Self { form, parts, depth, size }
    }
}

/// Composition. The result compiles to one automaton, like any other constraint.
///
/// A *marker* is a text such as `</think>`. It matches the special token with that text if the vocabulary has one, and
/// also the same characters in ordinary tokens.
///
/// ```
/// use maskwright::Constraint;
///
/// // Think freely, then answer.
/// let answer = Constraint::sequence([Constraint::until("</think>"), Constraint::choice(["yes", "no"])]);
///
/// // Prose with any number of dice rolls in it.
/// let roll = Constraint::sequence([Constraint::regex(r"\d+d\d+"), Constraint::marker("</roll>")]);
/// let prose = Constraint::free_text([("<roll>", roll)]);
/// # #[cfg(feature = "compile")]
/// # assert!(answer.compile().is_ok() && prose.compile().is_ok());
/// ```
impl Constraint {
    /// The output is a text of each of `parts` in turn, with nothing between them.
    pub fn sequence(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::composite(Form::Sequence, parts)
    }

    /// The output is a text of one of `parts`.
    pub fn alternatives(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::composite(Form::Alternatives, parts)
    }

    /// The output is several texts of this constraint, as many as `counts` allows: `1..=3`, `2..` or `..`.
    pub fn repeat(self, counts: impl RangeBounds<u32>) -> Self {
        let min = match counts.start_bound() {
            Bound::Included(&min) => min,
            Bound::Excluded(&below) => below.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let max = match counts.end_bound() {
            Bound::Included(&max) => Some(max),
            Bound::Excluded(0) => return Self::alternatives([]),
            Bound::Excluded(&above) => Some(above - 1),
            Bound::Unbounded => None,
        };
        Self::composite(Form::Repeat { min, max }, [self])
    }

    /// The output is a text of this constraint, and at most `max_tokens` tokens hold a byte of it. The masks close the
    /// part in time, as [a limit on the whole output](crate::Matcher::with_max_tokens) closes that.
    ///
    /// `Constraint::until("</think>").limited(300)` bounds a model's thinking.
    pub fn limited(self, max_tokens: u32) -> Self {
        Self::composite(Form::Limited(max_tokens), [self])
    }

    /// The output is the marker `text`.
    pub fn marker(text: impl Into<String>) -> Self {
        Self::composite(Form::Marker(text.into()), [])
    }

    /// The output is any text up to the first `marker`, and that marker.
    pub fn until(marker: impl Into<String>) -> Self {
        Self::composite(Form::Until(marker.into()), [])
    }

    /// The output is any text, in which each marker of `blocks` is followed by a text of its constraint.
    ///
    /// A marker may have several blocks, of which any one follows it. It may not lie inside another marker.
    pub fn free_text(blocks: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        let (markers, parts): (_, Vec<Self>) = blocks.into_iter().map(|(marker, part)| (marker.into(), part)).unzip();
        Self::composite(Form::FreeText(markers), parts)
    }

    fn composite(form: Form, parts: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Source::Composite(Composite::new(form, parts.into_iter().collect())))
    }
}
