//! The metaschemas, built from one table of what each draft lets a keyword hold.
//!
//! They assert what the published ones assert, and their definitions have the same names, so that pointers into them
//! resolve. They have no titles, defaults or descriptions.

use serde_json::{Map, Value, json};

use crate::json_schema::Draft::{self, Draft4, Draft6, Draft7, Draft2019, Draft2020};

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

/// The text of the metaschema or vocabulary at `uri`.
pub fn text(uri: &str) -> Option<String> {
    let (draft, file) = locate(uri)?;
    let vocabulary = if file == "schema" { None } else { Some(file.strip_prefix("meta/")?) };
    let (definitions_key, definitions) = definitions(draft);
    let mut properties = Map::new();
    for (group, names, first, last, schema) in keywords(draft, definitions_key) {
        if (first..=last).contains(&draft) && vocabulary.is_none_or(|name| name == group && draft > Draft7) {
            properties.extend(names.split(' ').map(|name| (name.to_owned(), schema.clone())));
        }
    }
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

/// The vocabulary, the keywords, the first and last draft that have them, and what they hold.
#[rustfmt::skip]
fn keywords(draft: Draft, definitions: &str) -> Vec<(&'static str, &'static str, Draft, Draft, Value)> {
    const LATEST: Draft = Draft2020;
    let defined = |name| json!({"$ref": format!("#/{definitions}/{name}")});
    let typed = |name| json!({"type": name});
    let formatted = |format| json!({"type": "string", "format": format});
    let matching = |pattern| json!({"type": "string", "pattern": pattern});
    let map_of = |values: &Value| json!({"type": "object", "additionalProperties": values});
    let (schema, schemas, names) = (any_schema(draft), defined("schemaArray"), defined("stringArray"));
    let (count, type_name) = (json!({"type": "integer", "minimum": 0}), defined("simpleTypes"));
    let type_names = json!({"type": "array", "items": type_name, "minItems": 1, "uniqueItems": true});
    let unevaluated = if draft == Draft2019 { "applicator" } else { "unevaluated" };
    let format = if draft == Draft2019 { "format" } else { "format-annotation" };
    vec![
        ("core", "id $schema", Draft4, Draft4, typed("string")),
        ("core", "$schema", Draft6, LATEST, formatted("uri")),
        ("core", "$id", Draft6, Draft7, formatted("uri-reference")),
        ("core", "$id", Draft2019, LATEST, json!({"allOf": [formatted("uri-reference"), matching("^[^#]*#?$")]})),
        ("core", "$ref", Draft6, LATEST, formatted("uri-reference")),
        ("core", "$recursiveRef", Draft2019, LATEST, formatted("uri-reference")),
        ("core", "$dynamicRef", LATEST, LATEST, formatted("uri-reference")),
        ("core", "$anchor", Draft2019, Draft2019, matching("^[A-Za-z][\\w.:-]*$")),
        ("core", "$recursiveAnchor", Draft2019, Draft2019, typed("boolean")),
        ("core", "$anchor $dynamicAnchor $recursiveAnchor", LATEST, LATEST, matching("^[A-Za-z_][\\w.-]*$")),
        ("core", "$vocabulary", Draft2019, LATEST,
            json!({"allOf": [map_of(&typed("boolean")), {"propertyNames": formatted("uri")}]})),
        ("core", "$comment", Draft7, LATEST, typed("string")),
        ("core", "$defs", Draft2019, LATEST, map_of(&schema)),
        ("meta-data", "title description", Draft4, LATEST, typed("string")),
        ("meta-data", "default", Draft4, LATEST, json!({})),
        ("meta-data", "examples", Draft6, LATEST, typed("array")),
        ("meta-data", "readOnly writeOnly", Draft7, LATEST, typed("boolean")),
        ("meta-data", "deprecated", Draft2019, LATEST, typed("boolean")),
        ("validation", "type", Draft4, LATEST, json!({"anyOf": [type_name, type_names]})),
        ("validation", "const", Draft6, LATEST, json!({})),
        ("validation", "enum", Draft4, Draft4, json!({"type": "array", "minItems": 1, "uniqueItems": true})),
        ("validation", "enum", Draft6, LATEST, typed("array")),
        ("validation", "multipleOf", Draft4, LATEST, json!({"type": "number", "not": {"maximum": 0}})),
        ("validation", "minimum maximum", Draft4, LATEST, typed("number")),
        ("validation", "exclusiveMinimum exclusiveMaximum", Draft4, Draft4, typed("boolean")),
        ("validation", "exclusiveMinimum exclusiveMaximum", Draft6, LATEST, typed("number")),
        ("validation", "minLength maxLength minItems maxItems minProperties maxProperties", Draft4, LATEST, count.clone()),
        ("validation", "minContains maxContains", Draft2019, LATEST, count),
        ("validation", "pattern", Draft4, LATEST, formatted("regex")),
        ("validation", "uniqueItems", Draft4, LATEST, typed("boolean")),
        ("validation", "required", Draft4, LATEST, names.clone()),
        ("validation", "dependentRequired", Draft2019, LATEST, map_of(&names)),
        (format, "format", Draft4, LATEST, typed("string")),
        ("content", "contentMediaType contentEncoding", Draft7, LATEST, typed("string")),
        ("content", "contentSchema", Draft2019, LATEST, schema.clone()),
        ("applicator", "items", Draft4, Draft2019, json!({"anyOf": [schema, schemas]})),
        ("applicator", "items", LATEST, LATEST, schema.clone()),
        ("applicator", "prefixItems", LATEST, LATEST, schemas.clone()),
        ("applicator", "additionalItems additionalProperties", Draft4, Draft4, json!({"anyOf": [typed("boolean"), schema]})),
        ("applicator", "additionalItems", Draft6, Draft2019, schema.clone()),
        ("applicator", "additionalProperties contains propertyNames", Draft6, LATEST, schema.clone()),
        ("applicator", "properties patternProperties", Draft4, LATEST, map_of(&schema)),
        ("applicator", "patternProperties", Draft6, LATEST,
            json!({"allOf": [map_of(&schema), {"propertyNames": formatted("regex")}]})),
        ("applicator", "dependentSchemas", Draft2019, LATEST, map_of(&schema)),
        ("applicator", "allOf anyOf oneOf", Draft4, LATEST, schemas),
        ("applicator", "not", Draft4, LATEST, schema.clone()),
        ("applicator", "if then else", Draft7, LATEST, schema.clone()),
        (unevaluated, "unevaluatedItems unevaluatedProperties", Draft2019, LATEST, schema.clone()),
        ("", "definitions", Draft4, LATEST, map_of(&schema)),
        ("", "dependencies", Draft4, LATEST, map_of(&json!({"anyOf": [schema, names]}))),
    ]
}
