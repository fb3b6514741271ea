//! Descriptions of constraints.

use maskwright::{Constraint, Detail, Grammar, JsonSchemaOptions, KeyOrder};

fn outline(schema: &str) -> String {
    let description = Grammar::json_schema(schema).unwrap().describe(Detail::Concise);
    description.strip_prefix("Answer in JSON of this form:\n").unwrap().to_owned()
}

#[test]
fn the_outline_keeps_descriptions_ranges_and_choices() {
    let expected = r#"// Inventory item
{
  "name": string (1 to 40 characters),
  "description": string (1 to 160 characters), // One sentence
  "kind": "weapon" | "armor" | "potion" | "other",
  "rarity": "common" | "rare" | "legendary" | "unknown",
  "level": integer (1 to 60),
  "price": integer (0 to 100000) // In gold
}"#;
    assert_eq!(outline(include_str!("../../examples/item.schema.json")), expected);
}

#[test]
fn each_form_has_its_outline() {
    for (schema, expected) in [
        ("true", "any"),
        (r#"{"type": ["string", "null"], "format": "date"}"#, "string (date) | null"),
        (r#"{"exclusiveMinimum": 0, "multipleOf": 0.5}"#, "number (above 0, a multiple of 0.5)"),
        (r#"{"type": "integer", "minimum": 0, "maximum": 4294967295}"#, "integer (at least 0)"),
        (r#"{"prefixItems": [{"const": [1, 2]}], "items": {"type": "null"}}"#, "[[1,2], null, ...]"),
        (r#"{"additionalProperties": {"type": "boolean"}}"#, "{\n  <any key>: boolean\n}"),
        (r#"{"anyOf": [{"const": "a", "description": "First"}, {"const": "b"}]}"#, r#""a" /* First */ | "b""#),
        (r##"{"properties": {"next": {"$ref": "#"}}}"##, "Value = {\n  \"next\"?: Value\n}"),
        (
            r##"{"$ref": "#/$defs/tree", "$defs": {"tree": {"items": {"$ref": "#/$defs/tree"}}}}"##,
            "Tree\nTree = [Tree, ...]",
        ),
    ] {
        assert_eq!(outline(schema), expected);
    }
}

#[test]
fn a_users_text_stays_on_its_line() {
    let schema = r#"{"properties": {"a\nb": {"type": "null", "description": "one\n\"x\": two"}}}"#;
    assert_eq!(outline(schema), "{\n  \"a\\nb\"?: null // one \"x\": two\n}");
}

#[test]
fn shared_and_deep_schemas_are_written_once() {
    let level = |n: usize| {
        format!(r##""d{n}": {{"prefixItems": [{{"$ref": "#/$defs/d{0}"}}, {{"$ref": "#/$defs/d{0}"}}]}}"##, n + 1)
    };
    let levels: Vec<String> = (0..40).map(level).collect();
    let doubling =
        format!(r##"{{"$ref": "#/$defs/d0", "$defs": {{{}, "d40": {{"type": "null"}}}}}}"##, levels.join(","));
    assert_eq!(outline(&doubling).lines().count(), 42);

    let deep = r#"{"items":"#.repeat(100) + r#"{"const": 7}"# + &"}".repeat(100);
    assert_eq!(outline(&deep).matches("...").count(), 100);
}

#[test]
fn other_documents_and_the_key_order_are_followed() {
    let schema = r#"{"properties": {"a": {"$ref": "parts.json#/$defs/count"}, "b": true}, "required": ["b", "a"]}"#;
    let constraint = Constraint::json_schema_with(schema, JsonSchemaOptions::new().key_order(KeyOrder::Required));
    let grammar = constraint.document("parts.json", r#"{"$defs": {"count": {"type": "integer"}}}"#).compile().unwrap();
    assert!(grammar.describe(Detail::Concise).ends_with("{\n  \"b\": any,\n  \"a\": Count\n}\nCount = integer"));
    assert_eq!(grammar.describe(Detail::Light), r#"Answer with a JSON object with the keys "b", "a"."#);
    assert!(grammar.describe(Detail::Full).ends_with(r#""parts.json": {"$defs":{"count":{"type":"integer"}}}"#));
}

#[test]
fn the_description_is_of_the_schema_that_the_masks_enforce() {
    let schema = r#"{"prefixItems": [{"$ref": "a/item.json"}, {"$ref": "b/item.json"}]}"#;
    let constraint = Constraint::json_schema(schema).document("a/item.json", r#"{"type": "null"}"#);
    let grammar = constraint.document("b/item.json", r#"{"type": "boolean"}"#).compile().unwrap();
    let loaded = Grammar::from_bytes(&grammar.to_bytes()).unwrap();
    assert!(loaded.describe(Detail::Concise).ends_with("[Value, Value1]\nValue = null\nValue1 = boolean"));

    for (schema, expected) in [
        (
            r##"{"$ref": "#/$defs/Page%3CUser%3E", "$defs": {"Page<User>": {"type": "null"}}}"##,
            "PageUser\nPageUser = null",
        ),
        (r#"{"type": "string", "nullable": true}"#, "string | null"),
        (r#"{"type": "string", "enum": ["a", 1]}"#, r#""a""#),
        (r#"{"$schema": "http://json-schema.org/draft-04/schema#", "type": "integer", "const": 1}"#, "integer"),
        (
            r#"{"oneOf": [{"properties": {"k": {"const": 1}}}], "discriminator": {"propertyName": "k"}}"#,
            "{\n  \"k\": 1\n}",
        ),
    ] {
        assert_eq!(outline(schema), expected);
    }
}

#[test]
fn a_composed_constraint_lists_its_parts() {
    let parts = [Constraint::until("</think>"), Constraint::json_schema(r#"{"type": "null"}"#).repeat(1..=2)];
    let expected = "Answer with these parts, one directly after the other:\n- Write freely, then write \"</think>\".\n\
                    - Repeat this 1 to 2 times:\n  - Answer in JSON of this form:\n    null";
    assert_eq!(Constraint::sequence(parts).compile().unwrap().describe(Detail::Concise), expected);
}

#[test]
fn every_kind_is_described_at_every_level() {
    let many = Grammar::choice((0..60).map(|number| number.to_string())).unwrap();
    let lark = Grammar::lark("// a comment\nstart:   \"a\"\n").unwrap();
    for (grammar, concise, full) in [
        (many, r#""49", ... (10 more)"#, r#""58", "59""#),
        (Grammar::regex("a{2}").unwrap(), ": a{2}", ": a{2}"),
        (lark, "matches:\nstart: \"a\"", "// a comment\nstart:   \"a\""),
    ] {
        assert_eq!(grammar.describe(Detail::None), "");
        assert_eq!(grammar.describe(Detail::Light).lines().count(), 1);
        assert!(grammar.describe(Detail::Concise).ends_with(concise));
        assert!(grammar.describe(Detail::Full).ends_with(full));
    }
}
