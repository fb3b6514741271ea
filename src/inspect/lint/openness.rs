//! Parts of a schema in which a model can go on without end.

use maskwright_frontend::json::Value;

use super::repeats::unbounded_repeats;
use super::{Lint, SchemaLinter, key};
use crate::ExtraKeys;
use crate::inspect::schemas::{list, strings};

const SHORT_FORMATS: [&str; 6] = ["date", "time", "date-time", "uuid", "ipv4", "ipv6"];

impl<'a> SchemaLinter<'a> {
    pub(super) fn openness(&mut self, schema: Value<'a>) {
        let has_type = |kind| strings(schema, "type").any(|given| given == kind);
        if !["string", "array", "object"].into_iter().any(has_type) && schema.get("properties").is_none() {
            return;
        }
        let peers = self.peers(schema);
        let values = |keyword: &'static str| peers.iter().filter_map(move |peer| peer.get(keyword));
        let has = |keyword| values(keyword).next().is_some();
        let forbids = |keyword| values(keyword).any(|value| value.as_bool() == Some(false));
        if has("enum") || has("const") {
            return;
        }

        let is_short = has("maxLength")
            || self.options.max_string_length.is_some()
            || values("format").filter_map(Value::as_str).any(|format| SHORT_FORMATS.contains(&format))
            || values("pattern").filter_map(Value::as_str).any(is_bounded_pattern);
        if has_type("string") && !is_short {
            let reason = "this string has no upper bound, so a model can fill the whole token limit with it";
            self.report(Lint::Unbounded, schema, reason, "add \"maxLength\"");
        }

        let is_few = has("maxItems")
            || self.options.max_array_items.is_some()
            || ["items", "additionalItems", "unevaluatedItems"].into_iter().any(forbids);
        if has_type("array") && !is_few {
            let reason = "this array has no upper bound, so a model that repeats itself never leaves it";
            self.report(Lint::Unbounded, schema, reason, "add \"maxItems\"");
        }

        let closes_by_option =
            self.options.strict || (self.options.extra_keys == ExtraKeys::Forbid && has("properties"));
        // A schema for the other keys shows that the author wants them.
        let is_closed = match values("additionalProperties").chain(values("unevaluatedProperties")).next() {
            Some(others) => others.as_bool() != Some(true) && (others.as_bool().is_some() || others.count() > 0),
            None => closes_by_option || has("propertyNames"),
        };
        if (has_type("object") || schema.get("properties").is_some()) && !is_closed {
            let fix = match has("properties") {
                true => "set \"additionalProperties\": false",
                false => "list its \"properties\", and set \"additionalProperties\": false",
            };
            self.report(Lint::OpenObject, schema, "the model may invent keys in this object", fix);
        }
    }

    /// `schema`, and those near it that constrain the same value.
    fn peers(&self, schema: Value<'a>) -> Vec<Value<'a>> {
        let holder = |branch: &Value<'a>| {
            let union = branch.parent().filter(|list| list.is_array());
            union.filter(|&list| matches!(key(list), Some("allOf" | "anyOf" | "oneOf")))?.parent()
        };
        let mut peers: Vec<_> = std::iter::successors(Some(schema), holder).collect();
        peers.extend(peers.clone().into_iter().flat_map(|peer| list(peer, "allOf")));
        peers.extend(peers.clone().into_iter().filter_map(|peer| self.schemas.target(peer)));
        peers
    }
}

fn is_bounded_pattern(pattern: &str) -> bool {
    pattern.starts_with('^') && pattern.ends_with('$') && unbounded_repeats(pattern).is_empty()
}
