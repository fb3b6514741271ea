//! Examples for each family of keywords, chosen where a simpler design would be unsound or reach a dead end.

use maskwright::{Draft, JsonSchemaOptions};
use serde_json::{Value, json};

use super::{any_order, compile, exactly, is_narrowed, judge};

#[test]
fn a_declared_key_cannot_return_as_an_undeclared_one() {
    let schema = json!({"properties": {"ab": {"type": "integer"}, "a\"é": false, "c": {"type": "null"}}});
    let rejected = ["{'ab':'…", "{'c':null,'ab':'…", "{'ab':1,'ab'…", r"{'a\'é'…", r"{'\u0061b':'x'}"];
    exactly(schema, &["{'ab':1,'c':null,'a':'x','abc':[],'':0}", r"{'a\'è':1,'a\'':2,'a\\':3}"], &rejected);
}

#[test]
fn a_key_meets_every_pattern_that_matches_it() {
    let patterns = json!({"^a": {"minimum": 2}, "b$": {"maximum": 3}});
    let schema = json!({"properties": {"ab": {"type": "integer"}}, "patternProperties": patterns, "additionalProperties": false});
    exactly(
        schema,
        &["{'ab':2,'axb':2.5,'a':9,'b':0}"],
        &["{'ab':4}", "{'ab':2.5}", "{'axb':1}", "{'axb':4}", "{'x':1}"],
    );
}

#[test]
fn counts_of_members_look_ahead() {
    let properties = json!({"a": {}, "b": {}, "c": {}, "d": {}});
    let schema = json!({"properties": properties, "required": ["c"], "maxProperties": 2});
    exactly(schema, &["{'a':1,'c':1}", "{'c':1,'x':1}"], &["{'a':1,'b…", "{'b':1,'c':1,…"]);
    let schema = json!({"properties": properties, "minProperties": 3, "additionalProperties": false});
    exactly(schema, &["{'a':1,'c':1,'d':1}"], &["{'a':1,'d':1}"]);
}

#[test]
fn a_repeated_key_does_not_count_twice() {
    exactly(json!({"minProperties": 2}), &["{'x':1,'xy':1}"], &["{'x':1,'x'…", r"{'x':1,'\u0078':1}"]);
    let schema = json!({"propertyNames": {"enum": ["a", "b"]}, "minProperties": 2});
    exactly(schema, &["{'a':1,'b':1}"], &["{'a':1,'a…", "{'a':1,'b':1,…"]);
}

#[test]
fn a_repeated_key_cannot_overwrite_a_witness() {
    let grammar = compile(&json!({"not": {"additionalProperties": {"type": "string"}}}), any_order());
    judge(&grammar, &["{'x':1}"], &["{}", "{'x':1,'x':'s'}", "1"]);
    assert!(is_narrowed(&grammar));
}

#[test]
fn negation_is_about_values_and_not_spellings() {
    let schema = json!({"not": {"enum": ["a", 1, {"x": 1, "y": [2]}]}});
    let rejected = ["'a'", r"'\u0061'", "1.0", "1e0", "10e-1", "{'y':[2],'x':1}", "{ 'x': 1, 'y': [ 2.0 ] }"];
    exactly(schema, &["'b'", "1.5", "{'x':1}", "{'x':1,'y':[2],'z':0}", "{'y':[2,2],'x':1}"], &rejected);
}

#[test]
fn one_of_excludes_what_two_branches_take() {
    let schema = json!({"type": "object", "oneOf": [{"required": ["a", "b"]}, {"required": ["c"]}]});
    exactly(schema, &["{'a':1,'b':1}", "{'c':1}", "{'c':1,'a':1}"], &["{}", "{'a':1,'b':1,'c'…"]);
    let closed = json!({"properties": {"a": {}}, "additionalProperties": false});
    exactly(json!({"oneOf": [{"required": ["a"]}, closed]}), &["{}", "{'a':1,'x':1}"], &["{'a':1}", "{'x':1}", "1"]);
}

#[test]
fn a_wide_one_of_is_indexed_by_its_tags() {
    let tagged = |tag: Value| json!({"type": "object", "properties": {"tag": {"const": tag}}, "required": ["tag"]});
    let others = [
        tagged(json!(7.0)),
        json!({"const": 8}),
        json!({"enum": [8, 9]}),
        json!({"type": "object", "required": ["z"]}),
    ];
    let branches: Value = (0..40).map(|tag| tagged(json!(tag))).chain(others).collect();
    let grammar = compile(&json!({"oneOf": branches}), any_order());
    judge(&grammar, &["{'tag':8}", "9", "{'z':0}"], &["{'tag':7}", "8", "{'tag':8,'z':0}"]);

    let names: Value = (0..20_000).map(|index| json!({"const": format!("n{}", index % 19_999)})).collect();
    judge(&compile(&json!({"oneOf": names}), any_order().exact(true)), &["'n19998'"], &["'n0'"]);
}

#[test]
fn narrowing_under_a_negation_stays_sound() {
    // Only a part of `hostname` is generated, so its negation must not take the rest of it.
    let grammar = compile(&json!({"type": "string", "not": {"format": "hostname"}}), JsonSchemaOptions::new());
    judge(&grammar, &["'a b'"], &["'a.b'", "'xn--bcher-kva.example'"]);

    let either = |index| json!({"anyOf": [{"properties": {format!("a{index}"): {"const": 1}}}, {"properties": {format!("b{index}"): {"const": 1}}}]});
    let schema = json!({"anyOf": [{"type": "null"}, {"not": {"allOf": (0..12).map(either).collect::<Value>()}}]});
    let grammar = compile(&schema, any_order());
    judge(&grammar, &["null", "{'a0':2,'b0':2}"], &["{}", "{'a11':2}", "{'a0':2,'b11':2,'a10':2,'b9':2}"]);
    assert!(is_narrowed(&grammar));
}

#[test]
fn a_schema_that_negates_itself_inside_a_value_is_narrowed_in_time() {
    let item = json!({"if": {"$ref": "#"}, "else": {"not": {"type": "string"}}, "oneOf": [{"items": [{"minimum": 6}], "type": "array"}]});
    let grammar = compile(&json!({"type": "array", "contains": item}), any_order());
    judge(&grammar, &["[[7]]"], &["[]", "[[5]]", "['a']"]);
}

#[test]
fn a_long_chain_of_conditions_on_one_tag_is_exact() {
    let case = |index| json!({"if": {"properties": {"kind": {"const": format!("k{index}")}}}, "then": {"properties": {"size": {"const": index}}}});
    let schema = json!({"properties": {"kind": {"type": "string"}}, "required": ["kind"], "allOf": (0..150).map(case).collect::<Value>()});
    exactly(schema, &["{'kind':'k149','size':149}", "{'kind':'other','size':'any'}"], &["{'kind':'k7','size':8}"]);
}

#[test]
fn dependencies_bind_only_when_their_key_is_there() {
    let schema = json!({"properties": {"a": {}, "b": {}, "c": {}}, "dependencies": {"b": ["a"], "c": {"properties": {"a": {"const": 1}}}}});
    exactly(schema, &["{}", "{'a':2,'b':0}", "{'a':1,'c':0}", "3"], &["{'b':0}", "{'a':2,'c':0}"]);
}

#[test]
fn contains_leaves_room_for_what_it_still_needs() {
    let schema = json!({"contains": {"const": 1}, "minContains": 2, "maxContains": 2, "maxItems": 3});
    exactly(schema, &["[1,1]", "[0,1,1]", "[1,'x',1]"], &["[0,0…", "[1,1,1]", "[1,1,1.0]", "[1]"]);
}

#[test]
fn unique_items_compare_values() {
    let schema = json!({"items": {"type": ["number", "string", "boolean"]}, "uniqueItems": true});
    exactly(
        schema,
        &["[1,10,1.5,'1',true,'','a','ab']"],
        &["[1,1]", "[1,1.0]", "[0,-0]", r"['a','\u0061']", "[true,t…"],
    );
    let schema = json!({"items": {"enum": ["a", "ab"]}, "uniqueItems": true});
    exactly(schema, &["['ab','a']"], &["['ab','ab…", "['a','ab',…"]);
    let schema = json!({"prefixItems": [{"type": "boolean"}, {"enum": [true, 1]}], "items": {"enum": [1, 2, false]}, "uniqueItems": true});
    exactly(schema, &["[true,1,2,false]", "[false,true,1]"], &["[true,t…", "[true,1,1…", "[false,1,2,…"]);
}

#[test]
fn unevaluated_keywords_see_every_branch_that_holds() {
    let branches = json!([{"properties": {"a": {"const": 1}}, "required": ["a"]}, {"properties": {"b": {"const": 2}}, "required": ["b"]}]);
    let schema = json!({"anyOf": branches, "unevaluatedProperties": false});
    exactly(schema, &["{'a':1}", "{'a':1,'b':2}"], &["{'a':1,'b':3}", "{'a':1,'c':3}"]);
    let schema =
        json!({"allOf": [{"prefixItems": [{}]}], "contains": {"type": "string"}, "unevaluatedItems": {"type": "null"}});
    exactly(schema, &["[1,'a',null]"], &["[1,'a',2]"]);
}

#[test]
fn a_key_whose_value_is_impossible_is_never_begun() {
    let endless =
        json!({"properties": {"next": {"$ref": "#/$defs/endless"}, "x": {}}, "required": ["next"], "type": "object"});
    let properties = json!({"a": {"type": "null"}, "loop": {"$ref": "#/$defs/endless"}, "z": {"type": "null"}});
    let schema = json!({"properties": properties, "additionalProperties": false, "$defs": {"endless": endless}});
    exactly(schema, &["{'a':null,'z':null}"], &["{'l…", "{'a':null,'z':null,…"]);

    let schema = json!({"type": "object", "properties": {"a": {}, "b": {"$ref": "#"}}, "additionalProperties": false, "minProperties": 2});
    assert!(compile(&schema, any_order()).is_unsatisfiable());
}

#[test]
fn whole_numbers_take_a_point_only_where_the_schema_suggests_one() {
    exactly(json!({"enum": [1, 2]}), &["1"], &["1.0"]);
    exactly(json!({"enum": [1.0, 2.0]}), &["1", "2.0"], &["1.5"]);
    exactly(json!({"type": "number", "multipleOf": 2}), &["4", "4.00"], &["3.0"]);
    exactly(json!({"type": "integer", "multipleOf": 2}), &["4"], &["4.0"]);
    let grammar = compile(&json!({"anyOf": [{"type": "integer"}, {"enum": [0.5]}]}), any_order().draft(Draft::Draft4));
    judge(&grammar, &["2", "0.5"], &["2.0"]);
}

#[test]
fn what_generators_emit_compiles_as_it_is() {
    exactly(json!({"type": "string", "nullable": true}), &["null", "'a'"], &["1"]);
    exactly(json!({"type": "integer", "format": "uint8", "minimum": 0.0}), &["0", "255"], &["256", "-1"]);
    exactly(json!({"type": "integer", "format": "int32"}), &["-2147483648", "2147483647"], &["2147483648"]);
    exactly(json!({"minimum": 1, "exclusiveMinimum": true}), &["1.5"], &["1"]);
    exactly(json!({"items": [{"type": "null"}], "additionalItems": false}), &["[null]"], &["[1]", "[null,…"]);
}
