//! A large schema in which a list of strings changes between compiles.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use maskwright::{Compiler, Constraint, Grammar, Limits};
use serde_json::{Value, json};

use super::judge;

/// `part`, with each `"LIST"` in it replaced by `list`, among enough else to be large.
fn schema(part: &Value, list: &Value, padding: usize) -> Constraint {
    let field = |n| json!({"type": "array", "items": {"enum": [format!("a{n}"), "b"]}, "maxItems": n, "format": "odd"});
    let mut properties: serde_json::Map<_, _> = (0..padding).map(|n| (format!("field{n}"), field(n))).collect();
    properties.shift_insert(padding / 2, "x".into(), part.clone());
    let schema = json!({"properties": properties, "$defs": {"item": {"enum": "LIST"}}, "additionalProperties": false});
    let schema = if part.to_string().contains("$defs") { schema } else { json!({"properties": schema["properties"]}) };
    Constraint::json_schema(schema.to_string().replace(r#""LIST""#, &list.to_string()))
}

/// A compiler with a cache of its own.
fn compiler() -> Compiler {
    Compiler::new().limits(Limits::new().cache_bytes(30 << 20))
}

/// Compiles `part` with one list and then another. The second grammar is the one that a fresh compiler gives.
#[track_caller]
fn changed(part: Value, before: Value, now: Value) -> Grammar {
    let seasoned = compiler();
    seasoned.compile(&schema(&part, &before, 60)).unwrap();
    let [grammar, fresh] = [seasoned, compiler()].map(|it| it.compile(&schema(&part, &now, 60)).unwrap());
    assert!(grammar.to_bytes() == fresh.to_bytes(), "{part}");
    Grammar::from_bytes(&grammar.to_bytes()).unwrap()
}

#[test]
fn the_grammar_is_that_of_a_fresh_compile() {
    let (before, now) = (json!(["key", "rope"]), json!(["lamp", "la\"mp", "sword", "key", "key"]));
    let with = |part| changed(part, before.clone(), now.clone());
    judge(&with(json!({"type": "string", "enum": "LIST"})), &["{'x':'lamp'}", r"{'x':'la\'mp'}"], &["{'x':'r…"]);
    judge(&with(json!({"items": {"$ref": "#/$defs/item"}})), &["{'x':['key','sword']}"], &["{'x':['r…"]);
    let twice = json!({"prefixItems": [{"enum": "LIST"}, {"enum": "LIST"}, {"enum": "LIST", "title": "third"}]});
    judge(&with(twice), &["{'x':['lamp','lamp','lamp']}"], &["{'x':['key','r…", "{'x':['key','key','r…"]);
}

#[test]
fn a_list_may_be_optional() {
    let (plain, with_null) = (json!(["key", "rope"]), json!(["lamp", null, "key"]));
    for part in [json!({"anyOf": [{"enum": "LIST"}, {"type": "null"}]}), json!({"enum": "LIST", "nullable": true})] {
        let grammar = changed(part, plain.clone(), json!(["lamp", "key"]));
        judge(&grammar, &["{'x':'lamp'}", "{'x':null}"], &["{'x':'r…"]);
    }
    let listed = |before: &Value, now: &Value| changed(json!({"enum": "LIST"}), before.clone(), now.clone());
    judge(&listed(&json!(["a", "b", null]), &with_null), &["{'x':'lamp'}", "{'x':null}"], &["{'x':'a…"]);
    judge(&listed(&plain, &with_null), &["{'x':null}"], &[]);
    judge(&listed(&with_null, &plain), &["{'x':'rope'}"], &["{'x':n…"]);
    let typed = changed(json!({"type": "string", "enum": "LIST"}), json!(["a", "b", null]), with_null);
    judge(&typed, &["{'x':'lamp'}"], &["{'x':n…"]);
    let not_optional = json!({"not": {"anyOf": [{"enum": "LIST"}, {"type": "null"}]}});
    judge(&changed(not_optional, plain, json!(["lamp", "key"])), &["{'x':'rope'}"], &["{'x':'lamp'}", "{'x':n…"]);
}

#[test]
fn a_list_may_have_one_string_or_none() {
    let action =
        |tag: Value, item: Value| json!({"type": "object", "properties": {"do": tag, "it": item}, "required": ["do"]});
    let list = json!({"enum": "LIST"});
    let as_item =
        json!({"anyOf": [action(json!({"const": "go"}), list.clone()), action(json!({"const": "x"}), json!({}))]});
    let as_tag = json!({"anyOf": [action(list.clone(), json!({})), action(json!({"const": "x"}), json!({}))]});
    for (before, now) in
        [(json!(["a", "b"]), json!(["c"])), (json!(["a"]), json!(["c"])), (json!(["a"]), json!(["c", "d"]))]
    {
        let with = |part: &Value| changed(part.clone(), before.clone(), now.clone());
        judge(&with(&list), &["{'x':'c'}"], &["{'x':'a…"]);
        judge(&with(&as_item), &["{'x':{'do':'go','it':'c'}}"], &["{'x':{'do':'go','it':'a…"]);
        judge(&with(&as_tag), &["{'x':{'do':'c'}}"], &["{'x':{'do':'a…"]);
    }
    judge(&changed(list, json!(["a"]), json!([])), &["{}"], &["{'x':…"]);
}

#[test]
fn a_list_that_decides_something_is_not_just_replaced() {
    let with = |part| changed(part, json!(["key", "rope"]), json!(["key", "sword"]));
    let beside_plain = |other| with(json!({"prefixItems": [{"enum": "LIST"}, other]}));
    judge(&beside_plain(json!({"enum": "LIST", "maxLength": 4})), &["{'x':['sword','key']}"], &["{'x':['key','r…"]);
    judge(&beside_plain(json!({"not": {"enum": "LIST"}})), &["{'x':['key','rope']}"], &["{'x':['key','sword']}"]);
    judge(&beside_plain(json!({"const": {"enum": "LIST"}})), &["{'x':['key',{'enum':['key','sword']}]}"], &[]);
    judge(&with(json!({"items": {"enum": "LIST"}, "uniqueItems": true})), &["{'x':['sword']}"], &["{'x':['r…"]);
    judge(&with(json!({"propertyNames": {"enum": "LIST"}})), &["{'x':{'sword':1}}"], &["{'x':{'r…"]);
    let tagged = |tags| json!({"type": "object", "properties": {"k": {"enum": tags}}, "required": ["k"]});
    let rivals = json!({"oneOf": [tagged(json!("LIST")), tagged(json!(["sword", "axe"]))]});
    judge(&with(rivals), &["{'x':{'k':'axe'}}"], &["{'x':{'k':'s…"]);
}

#[test]
fn a_malformed_list_is_refused_at_its_place() {
    let (compiler, part) = (compiler(), json!({"enum": "LIST"}));
    let good = schema(&part, &json!(["key", "rope"]), 60);
    compiler.compile(&good).unwrap();
    let bad = good.text().unwrap().replace("rope", r"r\ope");
    let error = compiler.compile(&Constraint::json_schema(&bad)).unwrap_err();
    assert_eq!(error.place().span().unwrap().start, bad.find('\\').unwrap());
}

#[test]
fn the_rest_of_the_schema_is_not_compiled_again() {
    // A compile asks whether to stop once for every so much work that it does.
    let looks = Arc::new(AtomicUsize::new(0));
    let counter = looks.clone();
    let compiler = compiler().cancel_when(move || counter.fetch_add(1, Ordering::Relaxed) == usize::MAX);
    for part in [json!({"enum": "LIST"}), json!({"anyOf": [{"type": "null"}, {"enum": "LIST"}]})] {
        let [first, second, single] = [json!(["key", "rope"]), json!(["lamp", "key"]), json!(["lamp"])].map(|list| {
            compiler.compile(&schema(&part, &list, 1_000)).unwrap();
            looks.swap(0, Ordering::Relaxed)
        });
        assert!(first >= 10 * second.max(single).max(1), "{first}, {second} and {single} for {part}");
    }
}
