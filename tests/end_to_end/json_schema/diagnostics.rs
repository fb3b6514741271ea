//! Refusals and warnings name their cause and their place.

use maskwright::{Constraint, ErrorKind, Grammar, JsonSchemaOptions, WarningKind};
use serde_json::json;

use super::{compile, judge};

#[test]
fn a_refusal_points_at_its_keyword() {
    let cases = [
        (json!({"items": {"type": "text"}}), ErrorKind::Invalid, "/items/type", "`type`"),
        (json!({"properties": {"a/b": 3}}), ErrorKind::Invalid, "/properties/a~1b", "must be an object"),
        (json!({"properties": {"a": {"required": true}}}), ErrorKind::Invalid, "/properties/a/required", "`required`"),
        (json!({"maxLength": -1}), ErrorKind::Invalid, "/maxLength", "not negative"),
        (json!({"multipleOf": 0}), ErrorKind::Invalid, "/multipleOf", "greater than 0"),
        (json!({"anyOf": [{"$ref": "#/$defs/gone"}]}), ErrorKind::Invalid, "/anyOf/0/$ref", "#/$defs/gone"),
        (json!({"$ref": "https://example.com/a.json"}), ErrorKind::Invalid, "/$ref", "example.com/a.json"),
        (json!({"pattern": "(a)\\1"}), ErrorKind::Unsupported, "/pattern", "back-reference"),
        (json!({"not": {"uniqueItems": true}}), ErrorKind::Unsupported, "/not/uniqueItems", "no value is left"),
    ];
    for (schema, kind, pointer, cause) in cases {
        let error = Grammar::json_schema(schema.to_string()).unwrap_err();
        assert_eq!((error.kind(), error.place().pointer()), (kind, Some(pointer)), "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn an_error_in_another_document_names_that_document() {
    let constraint = Constraint::json_schema(r#"{"$ref": "b.json"}"#).document("b.json", "{\n\"type\": 1}");
    let error = constraint.compile().unwrap_err();
    assert_eq!((error.place().document(), error.place().line()), (Some("b.json"), Some(2)));
}

#[test]
fn a_definition_that_is_never_used_is_never_judged() {
    let schema = json!({"type": "null", "$defs": {"broken": {"type": 1, "$ref": "missing.json"}}});
    judge(&compile(&schema, JsonSchemaOptions::new()), &["null"], &["1"]);
}

#[test]
fn nothing_is_dropped_in_silence() {
    let properties = json!({
        "colour": {"type": "string", "format": "colour"},
        "newer": {"const": 1},
        "never": {"type": "string", "enum": [1]},
        "people": {"items": {"type": "object"}, "uniqueItems": true},
    });
    let schema = json!({"$schema": "http://json-schema.org/draft-04/schema#", "properties": properties});
    let grammar = compile(&schema, JsonSchemaOptions::new());
    let warnings: Vec<_> = grammar.warnings().iter().map(|it| (it.kind(), it.place().pointer().unwrap())).collect();
    let expected = [
        (WarningKind::Annotation, "/properties/colour/format"),
        (WarningKind::Annotation, "/properties/newer/const"),
        (WarningKind::Unsatisfiable, "/properties/never"),
        (WarningKind::Narrowed, "/properties/people/uniqueItems"),
    ];
    assert_eq!(warnings, expected);

    let error = Grammar::json_schema_with(schema.to_string(), JsonSchemaOptions::new().exact(true)).unwrap_err();
    assert_eq!(error.place().pointer(), Some("/properties/people/uniqueItems"));
}
