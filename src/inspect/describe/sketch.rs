//! A schema as a type-like sketch.
//!
//! A schema that others refer to is written once, under a name, so the sketch is linear in the source and ends on
//! recursive schemas. Conditions such as `not` and `if` are left to the mask.

use std::collections::{HashMap, HashSet};

use maskwright_frontend::json::compact_json;
use maskwright_frontend::json_schema::{Binds, Keyword, Outline, Schema};

use super::facts::{facts, one_line};
use super::{MOST_CHOICES, quoted, shortened};

/// A schema nested deeper is given a name and written afterwards, which also bounds the recursion here.
const MOST_DEPTH: usize = 12;

/// The type that each keyword suggests where `type` is absent.
const HINTS: [(Binds, &str); 4] =
    [(Binds::Objects, "object"), (Binds::Arrays, "array"), (Binds::Strings, "string"), (Binds::Numbers, "number")];

pub(super) fn write(outline: &Outline) -> String {
    let (mut sketch, root) = (Sketch::default(), outline.root());
    let body = sketch.schema(root, 0, "");
    let title = root.text(Keyword::Title).map(|title| format!("// {}\n", one_line(title)));
    let mut text = title.unwrap_or_default() + &heading(root);
    let mut definitions = String::new();
    let mut next = 0;
    while let Some(&schema) = sketch.named.get(next) {
        if schema.index() != root.index() {
            let body = sketch.schema(schema, 0, "");
            definitions += &format!("\n{}{} = {body}", heading(schema), sketch.names[&schema.index()]);
        }
        next += 1;
    }
    text.extend(sketch.names.get(&root.index()).map(|name| format!("{name} = ")));
    text + &body + &definitions
}

fn description(schema: Schema<'_>) -> Option<String> {
    schema.text(Keyword::Description).map(one_line).filter(|text| !text.is_empty())
}

fn heading(schema: Schema<'_>) -> String {
    description(schema).map(|text| format!("// {text}\n")).unwrap_or_default()
}

#[derive(Default)]
struct Sketch<'a> {
    named: Vec<Schema<'a>>,
    names: HashMap<usize, String>,
    taken: HashSet<String>,
}

impl<'a> Sketch<'a> {
    fn schema(&mut self, schema: Schema<'a>, depth: usize, indent: &str) -> String {
        match schema.value().as_bool() {
            Some(takes_all) => if takes_all { "any" } else { "never" }.into(),
            None if depth > MOST_DEPTH => self.name(schema),
            None if schema.flag(Keyword::Nullable) == Some(true) => self.conjunction(schema, depth, indent) + " | null",
            None => self.conjunction(schema, depth, indent),
        }
    }

    fn conjunction(&mut self, schema: Schema<'a>, depth: usize, indent: &str) -> String {
        let literals = shortened(schema.literals().map(|literal| compact_json(literal.source())), MOST_CHOICES);
        if !literals.is_empty() {
            return literals.join(" | ");
        }
        let mut parts: Vec<_> = schema.targets().map(|target| vec![self.name(target)]).collect();
        let mut kinds: Vec<&str> = schema.names(Keyword::Type).collect();
        if kinds.is_empty() {
            let has_format = schema.get(Keyword::Format).is_some();
            let is_hinted = |family| schema.binds(family) || family == Binds::Strings && has_format;
            kinds.extend(HINTS.iter().filter(|hint| is_hinted(hint.0)).map(|hint| hint.1));
        }
        parts.push(kinds.into_iter().map(|kind| self.typed(schema, kind, depth + 1, indent)).collect());
        for keyword in [Keyword::AnyOf, Keyword::OneOf] {
            parts.push(schema.children(keyword).map(|branch| self.noted(branch, depth + 1, indent)).collect());
        }
        parts.extend(schema.children(Keyword::AllOf).map(|part| vec![self.noted(part, depth + 1, indent)]));
        parts.retain(|union| union.iter().any(|branch| branch != "any"));
        let grouped = |union: &Vec<String>| match union.len() > 1 && parts.len() > 1 {
            true => format!("({})", union.join(" | ")),
            false => union.join(" | "),
        };
        if parts.is_empty() { "any".into() } else { parts.iter().map(grouped).collect::<Vec<_>>().join(" & ") }
    }

    /// A schema that has no line of its own to carry its description.
    fn noted(&mut self, schema: Schema<'a>, depth: usize, indent: &str) -> String {
        let note = description(schema).map(|text| format!(" /* {} */", text.replace("*/", "* /")));
        self.schema(schema, depth, indent) + &note.unwrap_or_default()
    }

    fn typed(&mut self, schema: Schema<'a>, kind: &str, depth: usize, indent: &str) -> String {
        match kind {
            "object" => self.object(schema, depth, indent) + &facts(schema, kind),
            "array" => self.array(schema, depth, indent) + &facts(schema, kind),
            "string" | "integer" | "number" => format!("{kind}{}", facts(schema, kind)),
            _ => one_line(kind),
        }
    }

    fn object(&mut self, schema: Schema<'a>, depth: usize, indent: &str) -> String {
        let declared = schema.properties();
        let mut names: HashSet<&str> = declared.iter().map(|property| property.name).collect();
        let mut members: Vec<(String, Option<Schema<'a>>)> = Vec::new();
        for property in declared {
            let mark = if property.is_required { "" } else { "?" };
            members.push((quoted(property.name) + mark, Some(property.schema)));
        }
        members
            .extend(schema.names(Keyword::Required).filter(|name| names.insert(name)).map(|name| (quoted(name), None)));
        for value in schema.children(Keyword::PatternProperties) {
            members.push((format!("<key matching {}>", quoted(value.key().unwrap_or_default())), Some(value)));
        }
        let others = schema.children(Keyword::AdditionalProperties).find(|others| others.value().is_object());
        members.extend(others.map(|value| ("<any key>".into(), Some(value))));
        members.retain(|(_, value)| value.and_then(|value| value.value().as_bool()) != Some(false));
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

    fn array(&mut self, schema: Schema<'a>, depth: usize, indent: &str) -> String {
        let (leading, rest) = schema.items();
        let mut items: Vec<String> = leading.into_iter().map(|item| self.noted(item, depth, indent)).collect();
        let rest = rest.filter(|rest| rest.value().is_object());
        items.extend(rest.map(|rest| self.noted(rest, depth, indent) + ", ..."));
        if items.is_empty() { "array".into() } else { format!("[{}]", items.join(", ")) }
    }

    fn name(&mut self, schema: Schema<'a>) -> String {
        if let Some(name) = self.names.get(&schema.index()) {
            return name.clone();
        }
        let given = schema.key().or(schema.text(Keyword::Title)).unwrap_or_default();
        let mut letters = given.chars().filter(|&character| character.is_alphanumeric() || character == '_');
        let mut name =
            letters.next().map_or("Value".into(), |first| String::from_iter(first.to_uppercase().chain(letters)));
        while !self.taken.insert(name.clone()) {
            name += &self.named.len().to_string();
        }
        self.names.insert(schema.index(), name.clone());
        self.named.push(schema);
        name
    }
}
