//! A schema as a type-like outline.
//!
//! A schema that others refer to is written once, under a name, so the outline is linear in the source and ends on
//! recursive schemas. Conditions such as `not` and `if` are left to the mask.

use std::collections::{HashMap, HashSet};

use maskwright_frontend::json::{NodeId, Value};

use super::facts::{facts, one_line};
use super::{MOST_CHOICES, quoted, shortened};
use crate::JsonSchemaOptions;
use crate::constraint::layout::compact_json;
use crate::inspect::schemas::{Schemas, list, properties, reference, strings};

/// A schema nested deeper is given a name and written afterwards, which also bounds the recursion here.
const MOST_DEPTH: usize = 12;

/// The type that each keyword suggests where `type` is absent.
const HINTS: [(&str, &[&str]); 4] = [
    ("object", &["properties", "additionalProperties", "patternProperties", "required"]),
    ("array", &["items", "prefixItems"]),
    ("string", &["pattern", "format", "minLength", "maxLength"]),
    ("number", &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]),
];

pub(super) fn write(schemas: &Schemas, options: &JsonSchemaOptions) -> String {
    let mut outline = Outline { schemas, options, named: Vec::new(), names: HashMap::new(), taken: HashSet::new() };
    let root = schemas.root();
    let body = outline.schema(root, 0, "");
    let title = root.get("title").and_then(Value::as_str).map(|title| format!("// {}\n", one_line(title)));
    let mut text = title.unwrap_or_default() + &heading(root);
    let mut definitions = String::new();
    let mut next = 0;
    while let Some(&schema) = outline.named.get(next) {
        if schema.id() != root.id() {
            let body = outline.schema(schema, 0, "");
            definitions += &format!("\n{}{} = {body}", heading(schema), outline.names[&schema.id()]);
        }
        next += 1;
    }
    text.extend(outline.names.get(&root.id()).map(|name| format!("{name} = ")));
    text + &body + &definitions
}

fn description(schema: Value<'_>) -> Option<String> {
    schema.get("description").and_then(Value::as_str).map(one_line).filter(|text| !text.is_empty())
}

fn heading(schema: Value<'_>) -> String {
    description(schema).map(|text| format!("// {text}\n")).unwrap_or_default()
}

struct Outline<'a> {
    schemas: &'a Schemas,
    options: &'a JsonSchemaOptions,
    named: Vec<Value<'a>>,
    names: HashMap<NodeId, String>,
    taken: HashSet<String>,
}

impl<'a> Outline<'a> {
    fn schema(&mut self, schema: Value<'a>, depth: usize, indent: &str) -> String {
        if schema.as_bool() == Some(false) {
            return "never".into();
        }
        if depth > MOST_DEPTH {
            return self.name(schema);
        }
        let literals = shortened(self.literals(schema), MOST_CHOICES);
        if !literals.is_empty() {
            return literals.join(" | ");
        }
        let mut parts = Vec::new();
        match self.schemas.target(schema) {
            Some(target) => parts.push(vec![self.name(target)]),
            None => parts.extend(reference(schema).map(|uri| vec![format!("see {}", quoted(uri))])),
        }
        let mut kinds: Vec<&str> = strings(schema, "type").collect();
        if kinds.is_empty() {
            let is_hinted = |keywords: &[&str]| keywords.iter().any(|keyword| schema.get(keyword).is_some());
            kinds.extend(HINTS.iter().filter(|hint| is_hinted(hint.1)).map(|hint| hint.0));
        }
        parts.push(kinds.into_iter().map(|kind| self.typed(schema, kind, depth + 1, indent)).collect());
        for keyword in ["anyOf", "oneOf"] {
            parts.push(list(schema, keyword).map(|branch| self.noted(branch, depth + 1, indent)).collect());
        }
        parts.extend(list(schema, "allOf").map(|part| vec![self.noted(part, depth + 1, indent)]));
        parts.retain(|union| union.iter().any(|branch| branch != "any"));
        let grouped = |union: &Vec<String>| match union.len() > 1 && parts.len() > 1 {
            true => format!("({})", union.join(" | ")),
            false => union.join(" | "),
        };
        if parts.is_empty() { "any".into() } else { parts.iter().map(grouped).collect::<Vec<_>>().join(" & ") }
    }

    /// A schema that has no line of its own to carry its description.
    fn noted(&mut self, schema: Value<'a>, depth: usize, indent: &str) -> String {
        let note = description(schema).map(|text| format!(" /* {} */", text.replace("*/", "* /")));
        self.schema(schema, depth, indent) + &note.unwrap_or_default()
    }

    fn literals(&self, schema: Value<'a>) -> impl Iterator<Item = String> {
        let constant = schema.get("const");
        let listed = list(schema, "enum").filter(move |_| constant.is_none());
        constant.into_iter().chain(listed).map(|literal| compact_json(self.schemas.text(literal)))
    }

    fn typed(&mut self, schema: Value<'a>, kind: &str, depth: usize, indent: &str) -> String {
        match kind {
            "object" => self.object(schema, depth, indent) + &facts(schema, kind),
            "array" => self.array(schema, depth, indent) + &facts(schema, kind),
            "string" | "integer" | "number" => format!("{kind}{}", facts(schema, kind)),
            _ => one_line(kind),
        }
    }

    fn object(&mut self, schema: Value<'a>, depth: usize, indent: &str) -> String {
        let declared = properties(schema, crate::inspect::schemas::puts_required_first(self.options));
        let mut names: HashSet<&str> = declared.iter().map(|property| property.name).collect();
        let mut members: Vec<(String, Option<Value<'a>>)> = Vec::new();
        for property in declared {
            let mark = if property.is_required { "" } else { "?" };
            members.push((quoted(property.name) + mark, Some(property.schema)));
        }
        members.extend(strings(schema, "required").filter(|name| names.insert(name)).map(|name| (quoted(name), None)));
        for (pattern, value) in schema.get("patternProperties").into_iter().flat_map(Value::members) {
            members.push((format!("<key matching {}>", quoted(pattern)), Some(value)));
        }
        let others = schema.get("additionalProperties").filter(|value| value.is_object());
        members.extend(others.map(|value| ("<any key>".into(), Some(value))));
        members.retain(|(_, value)| value.and_then(Value::as_bool) != Some(false));
        if members.is_empty() {
            return "object".into();
        }

        let inner = format!("{indent}  ");
        let mut text = String::from("{");
        for (index, (key, value)) in members.iter().enumerate() {
            let body = value.map_or("any".into(), |value| self.schema(value, depth, &inner));
            let comma = if index + 1 < members.len() { "," } else { "" };
            let comment = value.and_then(description).map(|text| format!(" // {text}")).unwrap_or_default();
            text += &format!("\n{inner}{key}: {body}{comma}{comment}");
        }
        format!("{text}\n{indent}}}")
    }

    fn array(&mut self, schema: Value<'a>, depth: usize, indent: &str) -> String {
        let leading = list(schema, "prefixItems").chain(list(schema, "items"));
        let mut items: Vec<String> = leading.map(|item| self.noted(item, depth, indent)).collect();
        let rest =
            ["items", "additionalItems"].into_iter().find_map(|key| schema.get(key).filter(|rest| rest.is_object()));
        items.extend(rest.map(|rest| self.noted(rest, depth, indent) + ", ..."));
        if items.is_empty() { "array".into() } else { format!("[{}]", items.join(", ")) }
    }

    fn name(&mut self, schema: Value<'a>) -> String {
        if let Some(name) = self.names.get(&schema.id()) {
            return name.clone();
        }
        let given = schema.key().or(schema.get("title")).and_then(Value::as_str).unwrap_or_default();
        let mut letters = given.chars().filter(|&character| character.is_alphanumeric() || character == '_');
        let mut name =
            letters.next().map_or("Value".into(), |first| String::from_iter(first.to_uppercase().chain(letters)));
        while !self.taken.insert(name.clone()) {
            name += &self.named.len().to_string();
        }
        self.names.insert(schema.id(), name.clone());
        self.named.push(schema);
        name
    }
}
