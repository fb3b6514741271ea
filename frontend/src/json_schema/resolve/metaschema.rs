//! The metaschemas, built from the table of keywords.
//!
//! They assert what the published ones assert, and their definitions have the same names, so that pointers into them
//! resolve. They have no titles, defaults or descriptions.

use serde_json::{Map, Value, json};

use crate::json_schema::Draft::{self, Draft4, Draft6, Draft7, Draft2019, Draft2020};
use crate::json_schema::table::{Holds, Keyword, Part};

const FOLDERS: [(&str, Draft); 5] = [
    ("draft-04/", Draft4),
    ("draft-06/", Draft6),
    ("draft-07/", Draft7),
    ("draft/2019-09/", Draft2019),
    ("draft/2020-12/", Draft2020),
];

/// The draft and the file within it, such as `schema` or `meta/core`.
fn locate(uri: &str) -> Option<(Draft, &str)> {
    let path =
        uri.strip_prefix("http://").or_else(|| uri.strip_prefix("https://"))?.strip_prefix("json-schema.org/")?;
    FOLDERS.iter().find_map(|&(folder, draft)| Some((draft, path.strip_prefix(folder)?)))
}

/// The draft that a `$schema` names.
pub fn draft(uri: &str) -> Option<Draft> {
    locate(uri).map(|(draft, _)| draft)
}

/// The draft of the vocabulary at `uri`, and its parts, if it is one of the standard's.
pub fn vocabulary(uri: &str) -> Option<(Draft, Vec<Part>)> {
    let (draft, file) = locate(uri)?;
    let name = file.strip_prefix("vocab/")?.replace("format-assertion", "format-annotation");
    let parts = Keyword::ALL.iter().map(|keyword| keyword.part());
    let parts: Vec<Part> = parts.filter(|&part| vocabulary_of(part, draft) == name).collect();
    (!parts.is_empty()).then_some((draft, parts))
}

/// The text of the metaschema or vocabulary at `uri`.
pub fn text(uri: &str) -> Option<String> {
    let (draft, file) = locate(uri)?;
    let vocabulary = if file == "schema" { None } else { Some(file.strip_prefix("meta/")?) };
    let (definitions_key, definitions) = definitions(draft);
    let is_listed = |keyword: &&Keyword| match vocabulary {
        _ if keyword.part() == Part::Extension => false,
        Some(name) => draft > Draft7 && keyword.is_in(draft) && name == vocabulary_of(keyword.part(), draft),
        // Most retired names stay reserved, so that no schema gives them another meaning.
        None if matches!(keyword, Keyword::OldId | Keyword::AdditionalItems) => keyword.is_in(draft),
        None if **keyword == Keyword::Ref => draft > Draft4,
        None => keyword.is_in(draft) || keyword.is_retired_in(draft),
    };
    let entry = |&keyword: &Keyword| (keyword.name().to_owned(), value_of(keyword, draft, definitions_key));
    let properties: Map<_, _> = Keyword::ALL.iter().filter(is_listed).map(entry).collect();
    if properties.is_empty() {
        return None;
    }
    let types = if draft == Draft4 { json!("object") } else { json!(["object", "boolean"]) };
    let mut schema = json!({"$schema": uri, "type": types, "properties": properties, definitions_key: definitions});
    match draft {
        Draft4 => schema["dependencies"] = json!({"exclusiveMaximum": ["maximum"], "exclusiveMinimum": ["minimum"]}),
        Draft2019 => schema["$recursiveAnchor"] = json!(true),
        Draft2020 => schema["$dynamicAnchor"] = json!("meta"),
        _ => {}
    }
    Some(schema.to_string())
}

fn any_schema(draft: Draft) -> Value {
    match draft {
        Draft2019 => json!({"$recursiveRef": "#"}),
        Draft2020 => json!({"$dynamicRef": "#meta"}),
        _ => json!({"$ref": "#"}),
    }
}

fn definitions(draft: Draft) -> (&'static str, Value) {
    let count = if draft == Draft4 { "positiveInteger" } else { "nonNegativeInteger" };
    let fewest_names = u8::from(draft == Draft4);
    let definitions = json!({
        count: {"type": "integer", "minimum": 0},
        format!("{count}Default0"): {"type": "integer", "minimum": 0},
        "schemaArray": {"type": "array", "items": any_schema(draft), "minItems": 1},
        "simpleTypes": {"enum": ["null", "boolean", "integer", "number", "string", "array", "object"]},
        "stringArray": {"type": "array", "items": {"type": "string"}, "uniqueItems": true, "minItems": fewest_names},
    });
    (if draft <= Draft7 { "definitions" } else { "$defs" }, definitions)
}

/// The name of the vocabulary that holds `part`, in a draft that has vocabularies.
fn vocabulary_of(part: Part, draft: Draft) -> &'static str {
    match (part, draft) {
        (Part::Core | Part::Extension, _) => "core",
        (Part::Applicator, _) | (Part::Unevaluated, Draft2019) => "applicator",
        (Part::Unevaluated, _) => "unevaluated",
        (Part::Validation, _) => "validation",
        (Part::Format, Draft2019) => "format",
        (Part::Format, _) => "format-annotation",
        (Part::Content, _) => "content",
        (Part::MetaData, _) => "meta-data",
    }
}

/// The schema of the value of `keyword`.
fn value_of(keyword: Keyword, draft: Draft, definitions: &str) -> Value {
    let defined = |name| json!({"$ref": format!("#/{definitions}/{name}")});
    let typed = |name| json!({"type": name});
    let formatted = |format| json!({"type": "string", "format": format});
    let matching = |pattern| json!({"type": "string", "pattern": pattern});
    let map_of = |values: Value| json!({"type": "object", "additionalProperties": values});
    let keyed = |values, format| json!({"allOf": [map_of(values), {"propertyNames": formatted(format)}]});
    let set_of = |items: Value| json!({"type": "array", "items": items, "minItems": 1, "uniqueItems": true});
    let schema = any_schema(draft);
    match (keyword.holds(), draft) {
        (Holds::Schema, Draft4) if keyword != Keyword::Not => json!({"anyOf": [typed("boolean"), schema]}),
        (Holds::Schema, _) | (Holds::SchemaOrList, Draft2020) => schema,
        (Holds::SchemaOrList, _) => json!({"anyOf": [schema, defined("schemaArray")]}),
        (Holds::SchemaList, _) => defined("schemaArray"),
        (Holds::SchemaMap, _) | (Holds::PatternMap, Draft4) => map_of(schema),
        (Holds::PatternMap, _) => keyed(schema, "regex"),
        (Holds::DependencyMap, _) => map_of(json!({"anyOf": [schema, defined("stringArray")]})),
        (Holds::NamesMap, _) => map_of(defined("stringArray")),
        (Holds::FlagMap, _) => keyed(typed("boolean"), "uri"),
        (Holds::Names, _) => defined("stringArray"),
        (Holds::TypeNames, _) => json!({"anyOf": [defined("simpleTypes"), set_of(defined("simpleTypes"))]}),
        (Holds::Choices, Draft4) => set_of(json!({})),
        (Holds::Choices | Holds::List, _) => typed("array"),
        (Holds::Text, _) | (Holds::Formatted("uri"), Draft4) => typed("string"),
        (Holds::Formatted(format), _) => formatted(format),
        (Holds::Identifier, Draft6 | Draft7) => formatted("uri-reference"),
        (Holds::Identifier, _) => json!({"allOf": [formatted("uri-reference"), matching("^[^#]*#?$")]}),
        (Holds::AnchorName, Draft2019) => matching("^[A-Za-z][\\w.:-]*$"),
        (Holds::AnchorName, _) => matching("^[A-Za-z_][\\w.-]*$"),
        (Holds::Flag, Draft2020) if keyword == Keyword::RecursiveAnchor => {
            value_of(Keyword::Anchor, draft, definitions)
        }
        (Holds::Flag, _) | (Holds::ExclusiveBound, Draft4) => typed("boolean"),
        (Holds::Number | Holds::ExclusiveBound, _) => typed("number"),
        (Holds::Count, _) => json!({"type": "integer", "minimum": 0}),
        (Holds::Divisor, _) => json!({"type": "number", "not": {"maximum": 0}}),
        (Holds::Anything, _) => json!({}),
    }
}
