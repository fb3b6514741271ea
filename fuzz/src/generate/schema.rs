//! JSON Schemas of draft 2020-12 from all keywords, and values near them.
//!
//! Numbers are exact in binary and patterns avoid `.` and `\s`, so that a validator on floats and on another regex
//! engine has the same answer.

use serde_json::{Map, Value, json};

use crate::choices::Choices;

const KEYS: &[&str] = &["a", "b", "ab", "é", "c\""];
const PATTERNS: &[&str] = &["^a", "b$", "^[a-c]+$", "^(ab)*$", "^[0-9]{2,20}$", "^(?!ab)", "é", "^$"];
const FORMATS: &[&str] = &["date", "time", "date-time", "uuid", "ipv4", "ipv6", "json-pointer"];
const TYPES: &[&str] = &["object", "array", "string", "integer", "number", "boolean", "null"];

pub fn document(choices: &mut Choices<'_>) -> Value {
    schema(choices, 3, false)
}

fn number(choices: &mut Choices<'_>) -> Value {
    choices.pick(&[json!(0), json!(1), json!(2), json!(-3), json!(12), json!(100), json!(0.5), json!(-2.25)])
}

/// An object has one key at most, so the order of keys does not matter.
pub fn value(choices: &mut Choices<'_>, depth: u32) -> Value {
    match choices.below(if depth == 0 { 4 } else { 7 }) {
        0 | 1 => number(choices),
        2 => choices.pick(&["a", "", "b", "ab", "abab", "é\n", "12", "2024-02-29"]).into(),
        3 => choices.pick(&[json!(null), json!(true), json!(false), json!([]), json!({})]),
        4 => choices.several(3, |choices| value(choices, depth - 1)).into(),
        _ => json!({ choices.pick(KEYS): value(choices, depth - 1) }),
    }
}

/// Only a schema `inside` the value may refer to the root: a cycle that consumes nothing has no meaning.
fn schema(choices: &mut Choices<'_>, depth: u32, inside: bool) -> Value {
    match choices.below(16) {
        14 => return (!choices.one_in(3)).into(),
        15 if inside => return json!({ "$ref": "#" }),
        _ => {}
    }
    let kind = choices.pick(if depth == 0 { &TYPES[2..] } else { TYPES });
    let mut keywords = Map::new();
    match choices.below(6) {
        4 => {}
        5 if kind != "null" => _ = keywords.insert("type".into(), json!([kind, "null"])),
        _ => _ = keywords.insert("type".into(), kind.into()),
    }
    for _ in 0..choices.below(4) {
        let (name, value) = match kind {
            _ if depth > 0 && choices.one_in(4) => logic(choices, depth - 1, inside),
            "object" => of_objects(choices, depth - 1),
            "array" => of_arrays(choices, depth - 1),
            "string" => of_strings(choices),
            "integer" | "number" => of_numbers(choices),
            _ => {
                keywords.remove("type");
                ("enum", choices.several(4, |choices| value(choices, 1)).into())
            }
        };
        if name == "if" {
            keywords.insert(choices.pick(&["then", "else"]).into(), schema(choices, depth - 1, inside));
        }
        keywords.insert(name.into(), value);
    }
    keywords.into()
}

fn logic(choices: &mut Choices<'_>, depth: u32, inside: bool) -> (&'static str, Value) {
    match choices.pick(&["anyOf", "allOf", "oneOf", "not", "if", "const"]) {
        name @ ("not" | "if") => (name, schema(choices, depth, inside)),
        "const" => ("const", value(choices, 2)),
        name => (name, choices.several(3, |choices| schema(choices, depth, inside)).into()),
    }
}

fn of_objects(choices: &mut Choices<'_>, depth: u32) -> (&'static str, Value) {
    let map = |choices: &mut Choices<'_>, keys| {
        Value::from_iter(choices.several(3, |choices| (choices.pick(keys), schema(choices, depth, true))))
    };
    let keys = |choices: &mut Choices<'_>| {
        Value::from_iter(std::collections::BTreeSet::from_iter(choices.several(2, |choices| choices.pick(KEYS))))
    };
    match choices.below(11) {
        0..3 => ("properties", map(choices, KEYS)),
        3 | 4 => ("required", keys(choices)),
        5 => ("additionalProperties", false.into()),
        6 => (choices.pick(&["additionalProperties", "unevaluatedProperties"]), schema(choices, depth, true)),
        7 => ("patternProperties", map(choices, PATTERNS)),
        8 => (choices.pick(&["minProperties", "maxProperties"]), choices.below(4).into()),
        9 => ("propertyNames", Value::from_iter([of_strings(choices)])),
        _ => ("dependentRequired", json!({ choices.pick(KEYS): keys(choices) })),
    }
}

fn of_arrays(choices: &mut Choices<'_>, depth: u32) -> (&'static str, Value) {
    match choices.below(7) {
        0 | 1 => ("items", schema(choices, depth, true)),
        2 => ("uniqueItems", true.into()),
        3 | 4 => (choices.pick(&["minItems", "maxItems", "minContains", "maxContains"]), choices.below(4).into()),
        5 => ("prefixItems", choices.several(2, |choices| schema(choices, depth, true)).into()),
        _ => (choices.pick(&["contains", "unevaluatedItems"]), schema(choices, depth, true)),
    }
}

fn of_strings(choices: &mut Choices<'_>) -> (&'static str, Value) {
    match choices.below(5) {
        0 | 1 => (choices.pick(&["maxLength", "minLength"]), choices.pick(&[1, 0, 2, 3, 11, 40]).into()),
        2 | 3 => ("pattern", choices.pick(PATTERNS).into()),
        _ => ("format", choices.pick(FORMATS).into()),
    }
}

fn of_numbers(choices: &mut Choices<'_>) -> (&'static str, Value) {
    match choices.below(3) {
        0 | 1 => (choices.pick(&["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]), number(choices)),
        _ => ("multipleOf", choices.pick(&[json!(2), json!(3), json!(0.25), json!(10), json!(9973)])),
    }
}
