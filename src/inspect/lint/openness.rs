//! Parts of a schema in which a model can go on without end.

use maskwright_frontend::json_schema::{Keyword, Outline, Schema};
use maskwright_frontend::regex::{Dialect, Flags, open_repeats};
use maskwright_ir::Budget;

use super::{Lint, SchemaLinter};
use crate::ExtraKeys;

const SHORT_FORMATS: [&str; 6] = ["date", "time", "date-time", "uuid", "ipv4", "ipv6"];

/// What the schemas of one value say about its size.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    is_listed: bool,
    is_short: bool,
    is_few: bool,
    lists_properties: bool,
    limits_names: bool,
    /// Whether other keys are forbidden or have a schema, which shows that the author wants them. `None` if unsaid.
    rules_other_keys: Option<bool>,
}

impl Extent {
    fn of(schema: Schema<'_>) -> Self {
        let has = |keyword| schema.get(keyword).is_some();
        let forbids = |keyword| schema.flag(keyword) == Some(false);
        let others = schema.get(Keyword::AdditionalProperties).or(schema.get(Keyword::UnevaluatedProperties));
        Self {
            is_listed: has(Keyword::Enum) || has(Keyword::Const),
            is_short: has(Keyword::MaxLength)
                || schema.text(Keyword::Format).is_some_and(|format| SHORT_FORMATS.contains(&format))
                || schema.text(Keyword::Pattern).is_some_and(is_bounded_pattern),
            is_few: has(Keyword::MaxItems)
                || [Keyword::Items, Keyword::AdditionalItems, Keyword::UnevaluatedItems].into_iter().any(forbids),
            lists_properties: has(Keyword::Properties),
            limits_names: has(Keyword::PropertyNames),
            rules_other_keys: others.map(|others| others.as_bool() == Some(false) || others.count() > 0),
        }
    }

    fn and(self, other: Self) -> Self {
        Self {
            is_listed: self.is_listed || other.is_listed,
            is_short: self.is_short || other.is_short,
            is_few: self.is_few || other.is_few,
            lists_properties: self.lists_properties || other.lists_properties,
            limits_names: self.limits_names || other.limits_names,
            rules_other_keys: self.rules_other_keys.max(other.rules_other_keys),
        }
    }
}

/// The extent of the value of each schema: its own, that of what it takes in, and that of a union that it is a branch of.
pub(super) fn extents(outline: &Outline) -> Vec<Extent> {
    let mut extents =
        outline.summarize(Extent::of, |schema| schema.children(Keyword::AllOf).chain(schema.targets()), Extent::and);
    for schema in outline.schemas() {
        if let Some((holder, Keyword::AllOf | Keyword::AnyOf | Keyword::OneOf)) = schema.holder() {
            extents[schema.index()] = extents[schema.index()].and(extents[holder.index()]);
        }
    }
    extents
}

impl SchemaLinter<'_> {
    pub(super) fn openness(&mut self, schema: Schema<'_>, extent: Extent) {
        let has_type = |kind| schema.names(Keyword::Type).any(|given| given == kind);
        if extent.is_listed {
            return;
        }
        if has_type("string") && !extent.is_short && self.options.max_string_length.is_none() {
            let reason = "this string has no upper bound, so a model can fill the whole token limit with it";
            self.report(Lint::Unbounded, schema, reason, "add \"maxLength\"");
        }
        if has_type("array") && !extent.is_few && self.options.max_array_items.is_none() {
            let reason = "this array has no upper bound, so a model that repeats itself never leaves it";
            self.report(Lint::Unbounded, schema, reason, "add \"maxItems\"");
        }

        let closes_by_option =
            self.options.strict || (self.options.extra_keys == ExtraKeys::Forbid && extent.lists_properties);
        let is_closed = extent.rules_other_keys.unwrap_or(closes_by_option || extent.limits_names);
        if (has_type("object") || schema.get(Keyword::Properties).is_some()) && !is_closed {
            let fix = match extent.lists_properties {
                true => "set \"additionalProperties\": false",
                false => "list its \"properties\", and set \"additionalProperties\": false",
            };
            self.report(Lint::OpenObject, schema, "the model may invent keys in this object", fix);
        }
    }
}

fn is_bounded_pattern(pattern: &str) -> bool {
    pattern.starts_with('^')
        && pattern.ends_with('$')
        && open_repeats(pattern, Dialect::Search, Flags::default(), &Budget::default()).is_empty()
}
