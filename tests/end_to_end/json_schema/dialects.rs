//! Sources that are not plainly a schema of one draft: wrappers, other dialects, and keywords from outside the draft.

use maskwright::{CompileError, Constraint, Draft, ErrorKind, Formats, Grammar, JsonSchemaOptions as Options};
use serde_json::{Value, json};

use super::{compile, exactly, judge};

const DRAFT_3: &str = "http://json-schema.org/draft-03/schema#";
const DRAFT_2020: &str = "https://json-schema.org/draft/2020-12/schema";

fn refusal(schema: &Value) -> CompileError {
    Grammar::json_schema(schema.to_string()).expect_err(&schema.to_string())
}

#[test]
fn a_wrapper_is_refused_with_the_key_of_its_schema() {
    let schema = json!({"type": "object"});
    let tool = json!({"name": "roll", "description": "Rolls a die", "parameters": schema});
    for (wrapper, pointer) in [
        (json!({"name": "item", "strict": true, "schema": schema}), "/schema"),
        (json!({"type": "json_schema", "json_schema": {"name": "item", "schema": schema}}), "/json_schema/schema"),
        (json!({"type": "json_schema", "json_schema": schema}), "/json_schema"),
        (json!({"format": {"type": "json_schema", "schema": {}}}), "/format/schema"),
        (json!({"name": "roll", "input_schema": schema}), "/input_schema"),
        (json!({"name": "roll", "inputSchema": schema}), "/inputSchema"),
        (json!({"tools": [{"type": "function", "function": tool}]}), "/tools/0/function/parameters"),
        (tool, "/parameters"),
    ] {
        let error = refusal(&wrapper);
        assert_eq!((error.kind(), error.place().pointer()), (ErrorKind::Invalid, Some(pointer)), "{error}");
        assert!(error.message().contains(pointer.rsplit('/').next().unwrap()), "{error}");
    }
    exactly(json!({"type": "null", "name": "a", "schema": schema}), &["null"], &["{}"]);
    exactly(json!({"properties": {"schema": schema}}), &["{'schema':{}}"], &["{'schema':1}"]);
}

#[test]
fn a_dialect_with_unknown_keywords_is_refused() {
    for (schema, pointer) in [
        (json!({"$schema": DRAFT_3, "divisibleBy": 3}), "/$schema"),
        (json!({"$schema": "https://example.com/dialect", "type": "integer"}), "/$schema"),
        (json!({"items": {"$id": "a.json", "$schema": DRAFT_3, "divisibleBy": 3}}), "/items/$schema"),
        (json!({"items": {"$schema": DRAFT_3, "divisibleBy": 3}}), "/items/$schema"),
    ] {
        let error = refusal(&schema);
        assert_eq!((error.kind(), error.place().pointer()), (ErrorKind::Unsupported, Some(pointer)), "{error}");
    }
    let old = json!({"$schema": DRAFT_3, "divisibleBy": 3}).to_string();
    let error = Constraint::json_schema(r#"{"$ref": "old.json"}"#).document("old.json", old).compile().unwrap_err();
    assert_eq!(error.place().document(), Some("old.json"));

    exactly(json!({"$schema": "http://json-schema.org/schema#", "type": "null"}), &["null"], &["1"]);
    exactly(json!({"type": "null", "$defs": {"unused": {"$schema": DRAFT_3}}}), &["null"], &["1"]);
    judge(
        &compile(&json!({"$schema": DRAFT_3, "type": "null"}), Options::new().draft(Draft::Draft4)),
        &["null"],
        &["1"],
    );
}

#[test]
fn a_metaschema_chooses_its_vocabularies() {
    let with = |vocabularies: Value| {
        let properties = json!({"n": {"type": "integer"}, "never": false, "day": {"format": "date"}});
        let schema = json!({"$schema": "https://example.com/meta", "properties": properties});
        let metaschema = json!({"$schema": DRAFT_2020, "$vocabulary": vocabularies});
        let constraint = Constraint::json_schema_with(schema.to_string(), Options::new().formats(Formats::Annotate));
        constraint.document("https://example.com/meta", metaschema.to_string()).compile()
    };
    let standard = |name| format!("https://json-schema.org/draft/2020-12/vocab/{name}");
    let no_validation = with(json!({standard("applicator"): true, "https://example.com/own": false})).unwrap();
    judge(&no_validation, &["{'n':'one','day':'x'}"], &["{'never':1}"]);
    let formats = with(json!({standard("applicator"): true, standard("format-assertion"): true})).unwrap();
    judge(&formats, &["{'day':'2024-02-29'}"], &["{'day':'x'}"]);
    let error = with(json!({standard("applicator"): true, "https://example.com/own": true})).unwrap_err();
    assert!(error.message().contains("https://example.com/own"), "{error}");
}

#[test]
fn no_value_counts_as_failing_a_keyword_that_its_draft_lacks() {
    let retired = json!({"dependencies": {"a": ["b"]}});
    for options in [Options::new(), Options::new().draft(Draft::Draft2020), Options::new().draft(Draft::Draft2019)] {
        let with = |schema| compile(&schema, options.clone());
        judge(&with(retired.clone()), &["{'b':1,'a':1}", "{}"], &["{'a':1}"]);
        assert!(with(json!({"type": "object", "not": retired})).is_unsatisfiable());
        judge(&with(json!({"oneOf": [retired, {"required": ["a"]}]})), &["{}"], &["{'a':1}"]);
        judge(&with(json!({"if": retired, "then": {"required": ["x"]}})), &["{'x':1,'a':1}"], &["{'a':1}"]);
        judge(&with(json!({"contains": retired, "maxContains": 1})), &["[{}]"], &["[{},{'a':1}]"]);
        let evaluating = json!({"a": {"properties": {"b": true}}});
        let closed = json!({"properties": {"a": true}, "dependencies": evaluating, "unevaluatedProperties": false});
        judge(&with(closed), &["{'a':1}"], &["{'a':1,'b':1}"]);
    }
    judge(&compile(&json!({"not": retired}), Options::new().draft(Draft::Draft7)), &["{'a':1}"], &["{}"]);

    let recursive = json!({"type": "array", "items": {"not": {"$recursiveRef": "#"}}});
    judge(&compile(&recursive, Options::new().draft(Draft::Draft2020)), &["[]"], &["[1]"]);
    assert!(compile(&json!({"type": "integer", "not": {"format": "int8"}}), Options::new()).is_unsatisfiable());
    let not_uuid = json!({"type": "string", "not": {"format": "uuid"}});
    assert!(compile(&not_uuid, Options::new().draft(Draft::Draft7)).is_unsatisfiable());
    exactly(not_uuid, &["'x'"], &[]);
}

#[test]
fn a_discriminator_requires_its_tag() {
    let pet =
        |kind: &str| json!({"type": "object", "properties": {"kind": {"const": kind, "default": kind}, "n": true}});
    for union in ["oneOf", "anyOf"] {
        let pets = json!({union: [pet("cat"), pet("dog")], "discriminator": {"propertyName": "kind"}});
        exactly(json!({"anyOf": [pets, {"type": "null"}]}), &["{'kind':'dog','n':1}", "null"], &["{}", "{'n':1}"]);
        exactly(json!({"oneOf": [pets, pet("eel")], "discriminator": "kind"}), &["{'kind':'eel'}"], &["{}"]);
    }
    let negated = json!({"not": {"type": "object", "discriminator": {"propertyName": "kind"}}});
    exactly(negated, &["1"], &["{}"]);
}
