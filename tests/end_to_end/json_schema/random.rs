//! Random schemas from all keywords, and random values. Both draw on few names and numbers, so that they often meet.

use fastrand::Rng;
use maskwright::Draft;
use serde_json::{Map, Value, json};

const NAMES: &[&str] = &["a", "b", "ab", "c", "é", "a\"", ""];
const STRINGS: &[&str] = &["", "a", "b", "ab", "ba", "abc", "é", "\n", "2024-02-29", "1.2.3.4"];
const NUMBERS: &[&str] = &["0", "1", "2", "3", "4", "6", "-1", "-2", "10", "0.5", "1.5", "-2.25"];
const PATTERNS: &[&str] = &["^a", "b$", "a", "^[ab]*$", "^.?$", "^(?!a)", "^(ab)+$", "é"];
const TYPES: &[&str] = &["null", "boolean", "integer", "number", "string", "array", "object"];

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

fn number(random: &mut Rng) -> Value {
    pick(random, NUMBERS).parse().unwrap()
}

/// From one to `most` different items of `from`.
fn several(random: &mut Rng, from: &[&'static str], most: usize) -> Vec<&'static str> {
    let mut all = from.to_vec();
    random.shuffle(&mut all);
    all[..random.usize(1..=most)].to_vec()
}

pub fn value(random: &mut Rng, depth: u32) -> Value {
    match random.u32(if depth == 0 { 0..6 } else { 1..14 }) {
        0 => Value::Null,
        1 => random.bool().into(),
        2 | 3 => number(random),
        4 | 5 => pick(random, STRINGS).into(),
        6..=8 => (0..random.usize(..4)).map(|_| value(random, depth - 1)).collect(),
        _ => (0..random.usize(..4)).map(|_| (pick(random, NAMES), value(random, depth - 1))).collect(),
    }
}

/// `seed` with one small change, which often crosses the edge of a schema.
pub fn neighbour(random: &mut Rng, seed: &Value) -> Value {
    let mut changed = seed.clone();
    match (&mut changed, random.u32(..3)) {
        (Value::Array(items), 0) if !items.is_empty() => _ = items.remove(random.usize(..items.len())),
        (Value::Array(items), 1) if !items.is_empty() => {
            let index = random.usize(..items.len());
            items[index] = neighbour(random, &items[index]);
        }
        (Value::Array(items), _) => items.insert(random.usize(..=items.len()), value(random, 0)),
        (Value::Object(members), 0) => members.retain(|_, _| random.u32(..3) > 0),
        (Value::Object(members), 1) => members.values_mut().take(1).for_each(|inner| *inner = neighbour(random, inner)),
        (Value::Object(members), _) => _ = members.insert(pick(random, NAMES).into(), value(random, 1)),
        _ => return value(random, 1),
    }
    changed
}

pub struct Schemas<'a> {
    pub random: &'a mut Rng,
    pub draft: Draft,
}

impl Schemas<'_> {
    pub fn document(&mut self) -> Value {
        let mut root = self.object_schema(3, false);
        root["definitions"] = json!({"shared": self.object_schema(2, false)});
        root
    }

    /// A reference stands only `inside` a value, since a cycle that reads nothing has no meaning.
    fn schema(&mut self, depth: u32, inside: bool) -> Value {
        match self.random.u32(..16) {
            0 if self.draft != Draft::Draft4 => self.random.bool().into(),
            1 | 2 if inside => json!({"$ref": pick(self.random, &["#", "#/definitions/shared"])}),
            _ => self.object_schema(depth, inside),
        }
    }

    fn object_schema(&mut self, depth: u32, inside: bool) -> Value {
        // Keywords of one family interact most.
        let family = self.random.u32(if depth == 0 { 0..3 } else { 0..9 });
        let mut schema = Map::new();
        for _ in 0..self.random.u32(1..=depth + 2) {
            let family = if depth > 0 && self.random.u32(..4) == 0 { 8 } else { family };
            let keywords = match family {
                0 => self.general(),
                1 => self.of_numbers(),
                2 => self.of_strings(),
                3 | 4 => self.of_arrays(depth - 1),
                5..=7 => self.of_objects(depth - 1),
                _ => self.logic(depth - 1, inside),
            };
            schema.extend(keywords.as_object().unwrap().clone());
        }
        let types = ["", "number", "string", "array", "array", "object", "object", "object", ""][family as usize];
        if !types.is_empty() && self.random.bool() {
            schema.insert("type".into(), types.into());
        }
        schema.into()
    }

    fn list(&mut self, depth: u32, inside: bool) -> Value {
        (0..self.random.usize(1..4)).map(|_| self.schema(depth, inside)).collect()
    }

    fn map(&mut self, keys: &[&'static str], depth: u32, inside: bool) -> Value {
        several(self.random, keys, 3).into_iter().map(|key| (key, self.schema(depth, inside))).collect()
    }

    fn general(&mut self) -> Value {
        match self.random.u32(..5) {
            0 | 1 => json!({"type": several(self.random, TYPES, 3)}),
            2 => json!({"const": value(self.random, 1)}),
            3 => json!({"required": several(self.random, NAMES, 2)}),
            _ => {
                json!({"enum": [value(self.random, 0), [value(self.random, 0)], {"a": value(self.random, 1)}, 7, "c"]})
            }
        }
    }

    fn of_numbers(&mut self) -> Value {
        let (bound, flag) = pick(self.random, &[("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")]);
        match self.random.u32(..5) {
            0 => json!({"multipleOf": pick(self.random, &[0.25, 0.5, 1.5, 2.0, 3.0])}),
            1 => json!({"type": "integer"}),
            2 if self.draft == Draft::Draft4 => json!({bound: number(self.random), flag: self.random.bool()}),
            2 => json!({flag: number(self.random)}),
            _ => json!({bound: number(self.random)}),
        }
    }

    fn of_strings(&mut self) -> Value {
        match self.random.u32(..8) {
            0..=3 => json!({pick(self.random, &["minLength", "maxLength"]): self.random.u32(..4)}),
            4 => json!({"format": pick(self.random, &["date", "ipv4"])}),
            _ => json!({"pattern": pick(self.random, PATTERNS)}),
        }
    }

    fn of_arrays(&mut self, depth: u32) -> Value {
        let (tuple, rest) =
            if self.draft == Draft::Draft2020 { ("prefixItems", "items") } else { ("items", "additionalItems") };
        match self.random.u32(..11) {
            0 | 1 => json!({"items": self.schema(depth, true)}),
            2 => json!({tuple: self.list(depth, true)}),
            3 => json!({tuple: self.list(depth, true), rest: self.schema(depth, true)}),
            4 | 5 => json!({pick(self.random, &["minItems", "maxItems"]): self.random.u32(..4)}),
            6 => json!({"contains": self.schema(depth, true)}),
            7 => {
                let bound = pick(self.random, &["minContains", "maxContains"]);
                json!({"contains": self.schema(depth, true), bound: self.random.u32(..3)})
            }
            8 => json!({"uniqueItems": true, "items": {"enum": [1, 2, "a", "ab", null, 1.5]}}),
            9 => json!({"uniqueItems": self.random.bool()}),
            _ => json!({"unevaluatedItems": self.schema(depth, true)}),
        }
    }

    fn of_objects(&mut self, depth: u32) -> Value {
        let (on_names, on_schemas) = match self.draft {
            Draft::Draft2019 | Draft::Draft2020 => ("dependentRequired", "dependentSchemas"),
            _ => ("dependencies", "dependencies"),
        };
        match self.random.u32(..15) {
            0..=3 => json!({"properties": self.map(NAMES, depth, true)}),
            4 | 5 => json!({"required": several(self.random, NAMES, 2)}),
            6 => json!({"additionalProperties": false}),
            7 => json!({"additionalProperties": self.schema(depth, true)}),
            8 => json!({"patternProperties": self.map(PATTERNS, depth, true)}),
            9 if self.random.bool() => json!({"propertyNames": {"enum": several(self.random, NAMES, 4)}}),
            9 => json!({"propertyNames": self.of_strings()}),
            10 => json!({pick(self.random, &["minProperties", "maxProperties"]): self.random.u32(..4)}),
            11 | 12 => {
                let triggers = several(self.random, NAMES, 3).into_iter();
                json!({on_names: triggers.map(|name| (name, several(self.random, NAMES, 2))).collect::<Value>()})
            }
            13 => json!({on_schemas: self.map(NAMES, depth, false)}),
            _ => json!({"unevaluatedProperties": self.schema(depth, true)}),
        }
    }

    fn logic(&mut self, depth: u32, inside: bool) -> Value {
        match self.random.u32(..7) {
            0 | 1 => json!({"not": self.schema(depth, inside)}),
            2 => {
                let keywords = ["if"].into_iter().chain(several(self.random, &["then", "else"], 2));
                keywords.map(|keyword| (keyword, self.schema(depth, inside))).collect()
            }
            _ => json!({pick(self.random, &["allOf", "anyOf", "oneOf"]): self.list(depth, inside)}),
        }
    }
}
