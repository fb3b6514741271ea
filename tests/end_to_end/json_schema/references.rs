//! References: pointers, anchors, base URIs, other documents and the metaschemas.

use std::sync::{Arc, Mutex};

use maskwright::{Compiler, Constraint, Draft, Grammar};
use serde_json::{Map, json};

use super::{any_order, compile, exactly, is_narrowed, judge};

#[test]
fn pointers_are_unescaped_twice() {
    let schema =
        json!({"$defs": {"a/b~ é": {"anyOf": [false, {"const": 1}]}}, "$ref": "#/$defs/a~1b~0%20%C3%A9/anyOf/1"});
    exactly(schema, &["1"], &["2"]);
    exactly(
        json!({"components": {"schemas": {"Id": {"const": 1}}}, "$ref": "#/components/schemas/Id"}),
        &["1"],
        &["2"],
    );
}

#[test]
fn the_same_text_means_different_things_under_different_bases() {
    let resource =
        |name, value| json!({"$id": name, "items": {"$ref": "#it"}, "$defs": {"x": {"$anchor": "it", "const": value}}});
    let definitions = json!({"one": resource("one/list.json", 1), "two": resource("two/list.json", 2)});
    let items = json!([{"$ref": "one/list.json"}, {"$ref": "https://example.com/a/two/list.json"}]);
    let schema = json!({"$id": "https://example.com/a/root.json", "prefixItems": items, "$defs": definitions});
    exactly(schema, &["[[1],[2]]"], &["[[2]]", "[[1],[1]]"]);
}

#[test]
fn keywords_beside_a_reference_count_from_2019_on() {
    let schema = json!({"$ref": "#/definitions/n", "maximum": 5, "definitions": {"n": {"type": "integer"}}});
    judge(&compile(&schema, any_order()), &["5"], &["6"]);
    let old = compile(&schema, any_order().draft(Draft::Draft7));
    judge(&old, &["6"], &["'a'"]);
    assert_eq!(old.warnings()[0].place().pointer(), Some("/maximum"));
}

#[test]
fn a_dynamic_reference_finds_the_outermost_anchor() {
    let list = json!({"$id": "list", "items": {"$dynamicRef": "#item"}, "$defs": {"any": {"$dynamicAnchor": "item"}}});
    let nulls = json!({"$id": "nulls", "$ref": "list", "$defs": {"null": {"$dynamicAnchor": "item", "type": "null"}}});
    let schema = json!({"prefixItems": [{"$ref": "list"}, {"$ref": "nulls"}], "$defs": {"list": list, "nulls": nulls}});
    exactly(schema, &["[[1],[null]]"], &["[[1],[1]]"]);
}

#[test]
fn other_documents_are_given_or_asked_for_by_relative_path() {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let compiler = Compiler::new().resolver(move |path| {
        log.lock().unwrap().push(path.to_owned());
        Some(json!({"$defs": {"id": {"const": 7}}}).to_string())
    });
    let item = json!({"items": {"$ref": "../../common/ids.json#/$defs/id"}}).to_string();
    let constraint = Constraint::json_schema(r#"{"$ref": "parts/item.json"}"#).document("parts/item.json", item);
    judge(&compiler.compile(&constraint).unwrap(), &["[7]"], &["[8]"]);
    assert_eq!(*asked.lock().unwrap(), ["../common/ids.json"]);
}

#[test]
fn the_metaschemas_are_built_in() {
    let old = ["04", "06", "07"].map(|draft| format!("http://json-schema.org/draft-{draft}/schema#"));
    let new = ["2019-09", "2020-12"].map(|draft| format!("https://json-schema.org/draft/{draft}/schema"));
    for uri in old.iter().chain(&new) {
        let accepted = ["{'type':['string','null'],'properties':{'a':{'minLength':1}},'required':['a'],'x':1}"];
        let rejected = ["{'type':'text'}", "{'not':{'minLength':-1}}", "{'required':['a','a']}", "{'allOf':[]}", "1"];
        judge(&compile(&json!({"$ref": uri}), any_order()), &accepted, &rejected);
    }
    exactly(json!({"$ref": "http://json-schema.org/draft-04/schema#/definitions/positiveInteger"}), &["0"], &["-1"]);
}

#[test]
fn a_cycle_that_reads_nothing_is_cut_with_a_warning() {
    let grammar = compile(&json!({"anyOf": [{"type": "null"}, {"$ref": "#"}]}), any_order());
    judge(&grammar, &["null"], &["1"]);
    assert!(is_narrowed(&grammar));
}

#[test]
fn long_chains_and_deep_nests_fit_a_small_stack() {
    let link = |index: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", index + 1)});
        let wrapped = [
            json!({"allOf": [next, {"minimum": 0}]}),
            json!({"not": {"not": next}}),
            json!({"oneOf": [next, {"const": 0.5}]}),
            next,
        ];
        (index.to_string(), wrapped[index % 4].clone())
    };
    let mut definitions: Map<_, _> = (0..4_000).map(link).collect();
    definitions.insert("4000".into(), json!({"type": "integer"}));
    let chain = json!({"$ref": "#/$defs/0", "$defs": definitions}).to_string();
    let nest = |opening: &str, closing: &str, levels| {
        [opening.repeat(levels), "{\"const\":1}".into(), closing.repeat(levels)].concat()
    };
    let nests =
        [nest("{\"not\":", "}", 900), nest("{\"oneOf\":[{\"items\":{\"const\":2},\"type\":\"array\"},", "]}", 400)];
    let compile_all =
        move || [chain].into_iter().chain(nests).map(|schema| Grammar::json_schema(schema).unwrap()).collect();
    let grammars: Vec<Grammar> =
        std::thread::Builder::new().stack_size(512 << 10).spawn(compile_all).unwrap().join().unwrap();
    grammars.iter().for_each(|grammar| judge(grammar, &["1"], &["-1", "'a'"]));
}
