//! Small JSON values for the schemas that schemars writes. They are a best effort, and need not be valid.

use serde_json::{Map, Value, json};

/// The most schemas that one witness visits, which ends the search in a recursive type.
const MOST_VISITS: usize = 500;
const MOST_DEPTH: usize = 24;
const MOST_FILLED: u64 = 64;

/// The definition that the `$ref` of `schema` names, with its pointer.
pub(super) fn target<'a>(root: &'a Value, schema: &'a Value) -> Option<(&'a Value, String)> {
    let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
    let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8().ok()?.into_owned();
    Some((root.pointer(&pointer)?, pointer))
}

pub(super) fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || list(schema, "type").iter().any(|own| own == name)
}

/// A value with only what `schema` requires.
pub(super) fn witness(root: &Value, schema: &Value) -> Value {
    Builder { root, visits: 0 }.value(schema, 0).unwrap_or_default()
}

struct Builder<'a> {
    root: &'a Value,
    visits: usize,
}

impl Builder<'_> {
    fn value(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        self.visits += 1;
        if depth > MOST_DEPTH || self.visits > MOST_VISITS {
            return None;
        }
        if let Some(given) = schema.get("const").or(schema["enum"].get(0)).or(schema["examples"].get(0)) {
            return Some(given.clone());
        }
        let branches = list(schema, "anyOf").iter().chain(list(schema, "oneOf"));
        if has_type(schema, "null") || branches.clone().any(|branch| has_type(branch, "null")) {
            return Some(Value::Null);
        }
        let mut parts = vec![self.own_value(schema, depth)?];
        for part in target(self.root, schema).map(|found| found.0).into_iter().chain(list(schema, "allOf")) {
            parts.push(self.value(part, depth + 1)?);
        }
        // A variant without references cannot lead back here, so those are tried first.
        let mut branches: Vec<&Value> = branches.collect();
        branches.sort_by_cached_key(|branch| branch.to_string().contains("\"$ref\""));
        if !branches.is_empty() {
            parts.push(branches.into_iter().find_map(|branch| self.value(branch, depth + 1))?);
        }
        parts.into_iter().reduce(merge)
    }

    fn own_value(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        let least = |keyword: &str| schema[keyword].as_u64().unwrap_or(0).min(MOST_FILLED) as usize;
        Some(match schema["type"].as_str() {
            Some("boolean") => true.into(),
            Some("integer" | "number") => schema["minimum"].as_u64().unwrap_or(0).max(1).into(),
            Some("string") => match schema["format"].as_str() {
                Some("date") => json!("2024-02-29"),
                Some("date-time") => json!("2024-02-29T18:30:00Z"),
                Some("uuid") => json!("67e55044-10b1-426f-9247-bb680e5fe0c8"),
                Some("ipv4") => json!("192.0.2.1"),
                Some("ipv6") => json!("2001:db8::1"),
                _ if least("minLength") > 0 => "a".repeat(least("minLength")).into(),
                // It serves for free text, and for the commonest type that hides behind a plain string.
                _ => json!("192.0.2.1:8080"),
            },
            Some("array") => {
                let items = list(schema, "prefixItems").iter().chain(std::iter::repeat(&schema["items"]));
                items.take(least("minItems")).map(|item| self.value(item, depth + 1)).collect::<Option<_>>()?
            }
            Some("object") => {
                let names = list(schema, "required").iter().filter_map(Value::as_str);
                let member = |name: &str| Some((name.to_owned(), self.value(&schema["properties"][name], depth + 1)?));
                names.map(member).collect::<Option<Map<_, _>>>()?.into()
            }
            _ => Value::Null,
        })
    }
}

/// `first`, followed by the members or items of `second` that it lacks.
pub(super) fn merge(first: Value, second: Value) -> Value {
    match (first, second) {
        (Value::Object(mut members), Value::Object(more)) => {
            more.into_iter().for_each(|(name, value)| _ = members.entry(name).or_insert(value));
            members.into()
        }
        (Value::Array(mut items), Value::Array(more)) => {
            items.extend(more.into_iter().skip(items.len()));
            items.into()
        }
        (Value::Null, second) => second,
        (first, _) => first,
    }
}
