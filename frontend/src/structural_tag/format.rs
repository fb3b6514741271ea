//! The tree of a structural tag. Its twenty types of format come down to these.

use std::sync::Arc;

use crate::json::Value;
use crate::style::Style;

pub(super) enum Format<'a> {
    Mark(Mark<'a>),
    Text(Text<'a>),
    Schema(Schema<'a>),
    /// A string that holds a source in another notation.
    Source(Notation, Value<'a>),
    Sequence(Vec<Format<'a>>),
    Or(Vec<Format<'a>>),
    Repeat {
        content: Box<Format<'a>>,
        min: u32,
        max: Option<u32>,
        place: Value<'a>,
    },
    Tag(Box<Tag<'a>>),
    /// Tags with `separator` between them.
    Separated {
        tags: Vec<Tag<'a>>,
        separator: &'a str,
        counts: Counts,
    },
    Dispatch(Dispatch<'a>),
}

/// A fixed text, or a special token by its id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mark<'a> {
    Text(&'a str),
    Id(u32),
}

impl<'a> Mark<'a> {
    pub(super) fn text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// Free text.
pub(super) struct Text<'a> {
    /// With the ends of the tag around it.
    pub(super) excludes: Vec<&'a str>,
    pub(super) may_be_empty: bool,
    pub(super) max_characters: Option<u32>,
    pub(super) max_tokens: Option<u32>,
}

pub(super) struct Schema<'a> {
    /// The schema, or a string that holds it.
    pub(super) source: Value<'a>,
    /// The name that messages give.
    pub(super) tool: Option<&'a str>,
    pub(super) style: Option<Arc<Style>>,
    pub(super) any_order: bool,
    pub(super) max_whitespace: Option<u32>,
    pub(super) excludes: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) enum Notation {
    Regex,
    Ebnf,
    Lark,
}

pub(super) struct Tag<'a> {
    pub(super) begin: Mark<'a>,
    pub(super) content: Format<'a>,
    pub(super) ends: Vec<Mark<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Counts {
    /// The text begins with a tag.
    pub(super) at_least_one: bool,
    /// The text ends with its first tag.
    pub(super) stop_after_first: bool,
}

/// Free text, in which a trigger is always the beginning of a tag.
pub(super) struct Dispatch<'a> {
    /// Each with the length of its trigger.
    pub(super) tags: Vec<(usize, Tag<'a>)>,
    /// With the triggers, and the ends of the tag around it.
    pub(super) excludes: Vec<&'a str>,
    pub(super) counts: Counts,
}
