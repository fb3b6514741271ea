//! `uniqueItems` over arrays and objects.

use maskwright::{JsonSchemaOptions as Options, Whitespace};
use serde_json::{Value, json};

use super::{any_order, compile, exactly, is_narrowed, judge};

fn set_of(items: Value) -> Value {
    json!({"type": "array", "items": items, "uniqueItems": true})
}

fn record(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().cloned().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

#[test]
fn no_spelling_hides_a_repeat() {
    let schema = set_of(record(json!({"n": {"type": "number"}, "s": {"type": "string", "maxLength": 3}})));
    let accepted =
        ["[{'n':1,'s':'a'},{'n':1,'s':'b'},{'n':1.5,'s':'a'}]", "[ { 'n' : 1 ,\n's' : '' } , {'n':10,'s':''} ]"];
    let again = [
        "{'n':1,'s':'a'…",
        "{ 'n' : 1 , 's' : 'a'…",
        "{'n':1.0,'s':'a'}]",
        r"{'n':1,'s':'\u0061'}]",
        "{'s':'a','n':1}]",
    ];
    let rejected = again.map(|item| format!("[{{'n':1,'s':'a'}},{item}"));
    for options in [Options::new().exact(true), any_order()] {
        judge(&compile(&schema, options), &accepted, &rejected.each_ref().map(String::as_str));
    }
    let spaced = compile(&schema, Options::new().whitespace(Whitespace::Spaced));
    judge(&spaced, &["[{'n': 1, 's': ''}, {'n': 2, 's': ''}]"], &["[{'n': 1, 's': ''}, {'n': 1, 's': ''…", "[{'n':1…"]);
}

#[test]
fn no_item_begins_that_cannot_end_as_a_new_one() {
    let pair = json!({"type": "array", "items": {"type": "boolean"}, "minItems": 2, "maxItems": 2});
    let all = "[[true,true],[true,false],[false,false],[false,true]";
    exactly(set_of(pair), &[&format!("{all}]")], &[&format!("{all},…"), "[[true,true],[true,false],[t…"]);
    exactly(set_of(record(json!({"n": {"type": "integer"}}))), &["[{'n':1},{'n':12 }]"], &["[{'n':1},{'n':1 …"]);
    let list = json!({"type": "array", "items": {"type": "integer"}});
    exactly(set_of(list), &["[[],[1],[1 ,2],[12]]"], &["[[],[ ]…", "[[1],[1 ]…", "[[1,2],[1,2]]"]);
}

#[test]
fn values_of_any_shape_are_compared() {
    let grammar = compile(&json!({"uniqueItems": true}), any_order());
    let accepted =
        ["[{'a':1,'b':2},{'a':2,'b':1}]", "[{},[],1,'{}',[[1],'x'],{'a':{'b':{'c':1}}}]", "[1,{'b':1,'a':2},2]"];
    let rejected =
        ["[{'a':1,'b':2},{'b':2,'a':1}]", "[{'b':2,'a':1},{'a':1,'b':2}]", "[{},1,{}]", "[[{'a':1}],[{'a':1}]]"];
    judge(&grammar, &accepted, &rejected);
    assert!(is_narrowed(&grammar));
}

#[test]
fn overlapping_alternatives_agree_on_one_order() {
    let (flag, count) = (json!({"type": "boolean"}), json!({"type": "integer"}));
    let forms =
        json!({"anyOf": [record(json!({"a": flag, "b": count})), record(json!({"b": count, "a": {"const": true}}))]});
    let (first, second) = ("{'a':true,'b':1}", "{'b':1,'a':true}");
    let rejected = [format!("[{first},{second}]"), format!("[{second},{first}]")];
    let accepted = ["[{'a':true,'b':1},{'a':true,'b':2}]", "[{'b':1,'a':true}]"];
    judge(&compile(&set_of(forms), Options::new()), &accepted, &rejected.each_ref().map(String::as_str));
}
