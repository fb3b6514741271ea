//! What each option does to the spelling or the meaning.

use maskwright::{ExtraKeys, Formats, Grammar, JsonSchemaOptions as Options, KeyOrder, Whitespace};
use serde_json::{Value, json};

use super::{any_order, compile, judge};

#[test]
fn whitespace_is_bounded_absent_or_fixed() {
    let with = |options| compile(&json!({"properties": {"a": {"type": "array"}}}), options);
    let (compact, spaced) = ("{'a':[1,2],'b':{}}", "{'a': [1, 2], 'b': {}}");
    judge(&with(Options::new().max_whitespace(2)), &[compact, spaced, "{\r\n'a'\t: [ ]  }"], &["{   …", " …", "{} …"]);
    judge(&with(Options::new().whitespace(Whitespace::Compact)), &[compact], &[spaced]);
    judge(&with(Options::new().whitespace(Whitespace::Spaced)), &[spaced], &[compact, "{ …", "{'a':  …"]);
}

#[test]
fn keys_follow_the_document_or_the_required_array() {
    let schema =
        json!({"allOf": [{"properties": {"z": {}}}], "properties": {"b": {}, "a": {}}, "required": ["r", "a"]});
    let (by_schema, by_required) = ("{'z':0,'b':0,'a':0,'r':0,'x':0}", "{'r':0,'a':0,'z':0,'b':0,'x':0}");
    judge(&compile(&schema, Options::new()), &[by_schema], &[by_required, "{'x…"]);
    judge(&compile(&schema, Options::new().key_order(KeyOrder::Required)), &[by_required], &[by_schema]);
    judge(
        &compile(&schema, any_order()),
        &[by_schema, by_required, "{'x':0,'a':0,'r':0}"],
        &["{'a':0}", "{'a':0,'a'…"],
    );
}

#[test]
fn any_order_takes_objects_of_any_width() {
    let names: Vec<String> = (0..300).map(|index| format!("k{index}")).collect();
    let properties: Value = names.iter().map(|name| (name, json!({"const": 0}))).collect();
    let grammar =
        compile(&json!({"properties": properties, "required": names, "additionalProperties": false}), any_order());
    let members: Vec<String> = names.iter().rev().map(|name| format!("'{name}':0")).collect();
    let (all, but_one) = (members.join(","), members[1..].join(","));
    let rejected = [format!("{{{but_one}}}"), format!("{{{all},…"), format!("{{{but_one},'k1…")];
    judge(&grammar, &[&format!("{{{all}}}")], &rejected.each_ref().map(String::as_str));
}

#[test]
fn forbidding_extra_keys_closes_the_merged_object() {
    let with = |schema| compile(&schema, Options::new().extra_keys(ExtraKeys::Forbid));
    let merged =
        json!({"allOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}, "patternProperties": {"^x": {}}}]});
    judge(&with(merged), &["{'a':{'free':1},'b':1,'x1':1}"], &["{'c…"]);
    judge(&with(json!({"properties": {"a": {}}, "additionalProperties": true})), &["{'c':1}"], &[]);
    // Both branches take `{}` and `{"a": 1}` as the standard reads them, so neither may be generated.
    let rivals = json!({"oneOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]});
    assert!(with(rivals).is_unsatisfiable());
}

#[test]
fn formats_can_be_annotations() {
    let schema = json!({"format": "date"});
    judge(&compile(&schema, Options::new()), &["'2024-02-29'", "1"], &["'x'"]);
    judge(&compile(&schema, Options::new().formats(Formats::Annotate)), &["'x'"], &[]);
}

#[test]
fn caps_bind_only_what_the_schema_leaves_open() {
    let strings = json!({"prefixItems": [{"type": "string"}, {"maxLength": 4}, {"minLength": 3}, {"format": "date"}]});
    let grammar = compile(&strings, Options::new().max_string_length(2));
    judge(&grammar, &["['ab','abcd','abc','2024-01-01']"], &["['abc…", "['','','abcd…"]);

    let arrays = json!({"properties": {"open": {"type": "array"}, "own": {"maxItems": 3}, "long": {"minItems": 3}}});
    let grammar = compile(&arrays, Options::new().max_array_items(2));
    judge(&grammar, &["{'open':[1,2],'own':[1,2,3],'long':[1,2,3]}"], &["{'open':[1,2,…"]);

    let fixed = json!({"items": {"items": {"items": {"type": "null"}}}});
    let tree = json!({"type": ["object", "null"], "properties": {"next": {"$ref": "#"}, "fixed": fixed}});
    let grammar = compile(&tree, Options::new().max_depth(2));
    judge(&grammar, &["{'next':{'next':null,'fixed':[[[null]]]},'x':[1]}"], &["{'next':{'next':{…", "{'x':[[…"]);
}

#[test]
fn strict_mode_fixes_the_spelling_and_refuses_what_is_outside_it() {
    let schema = json!({"type": "object", "properties": {"a": {"type": "null"}, "b": {"type": "array", "items": {"type": "null"}}},
        "required": ["b", "a"], "additionalProperties": false});
    judge(&compile(&schema, Options::new().strict(true)), &["{'a':null,'b':[]}"], &["{'b…", "{ …"]);
    let by_required = Options::new().strict(true).key_order(KeyOrder::Required);
    judge(&compile(&schema, by_required), &["{'b':[],'a':null}"], &["{'a…"]);

    let refused_at = |pointer: &str, replacement: Value| {
        let mut changed = schema.clone();
        *changed.pointer_mut(pointer).unwrap() = replacement;
        let error = Grammar::json_schema_with(changed.to_string(), Options::new().strict(true)).unwrap_err();
        error.place().pointer().unwrap().to_owned()
    };
    assert_eq!(refused_at("/required", json!(["b"])), "/properties/a");
    assert_eq!(refused_at("/additionalProperties", json!(true)), "");
    assert_eq!(refused_at("/type", json!("array")), "");
    assert_eq!(refused_at("/properties/b/items", json!({"type": "object"})), "/properties/b/items");
    assert_eq!(refused_at("/properties/a", json!({"type": "string", "not": {}})), "/properties/a/not");
}
