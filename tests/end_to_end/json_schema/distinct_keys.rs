//! No object holds a key twice, and masks agree with that whichever way the text is split.

use std::collections::HashSet;

use fastrand::Rng;
use maskwright::{JsonSchemaOptions, Matcher, VocabularyOptions};
use serde_json::{Value, json};

use super::{accepts, any_order, compile, exactly, is_narrowed, judge};
use crate::support::{END, allowed, rounds, vocabulary_with};

#[test]
fn a_map_takes_each_key_once() {
    let accepted = ["{'a':1,'b':2,'ab':3,'':4}", r"{'a\'' :1 , 'a\\':2,'a':3}", "{'é':1,'è':2}"];
    let rejected = [
        "{'a':1,'a'…",
        "{'a' :1,'b':2,'a'…",
        "{'a':1,'b':2,'b'…",
        "{'':1,''…",
        r"{'a\'':1,'a\''…",
        r"{'\\':1,'\\'…",
        r"{'a':1,'\u0061':2}",
        r"{'\n':1,'\u000a':2}",
        r"{'/':1,'\/':2}",
    ];
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    for schema in [map, json!({}), json!({"maxProperties": 9}), json!({"minProperties": 2})] {
        exactly(schema, &accepted, &rejected);
    }
}

#[test]
fn each_object_has_its_own_keys() {
    exactly(json!({}), &["{'a':{'a':1,'b':[{'a':1},{'a':2}]},'b':{'b':{}}}"], &["[{'a':{'a':1,'b':2},'a'…"]);
}

#[test]
fn undeclared_keys_differ_from_each_other_and_from_the_declared() {
    let schema = json!({"properties": {"id": {"type": "integer"}, "no": false}});
    let rejected = ["{'id':1,'i':2,'i'…", "{'id':1,'x':2,'id'…", "{'x':1,'no'…", "{'x':1,'id':'text'}"];
    exactly(schema.clone(), &["{'id':1,'i':2,'ids':3,'n':4}"], &rejected);
    judge(&compile(&schema, any_order()), &["{'x':1,'id':2,'y':3}"], &["{'x':1,'id':2,'x'…"]);
}

#[test]
fn keys_of_several_patterns_differ() {
    let schema = json!({"patternProperties": {"^a": {"type": "integer"}, "b$": {"minimum": 5}}});
    exactly(schema, &["{'a':1,'ab':5,'b':7,'c':null}"], &["{'a':1,'b':5,'a'…", "{'ab':5,'ab'…", "{'c':1,'a':1,'c'…"]);
}

#[test]
fn no_key_begins_where_all_are_taken() {
    let schema =
        json!({"properties": {"id": {}}, "patternProperties": {"^[ab][12]$": {}}, "additionalProperties": false});
    let all = "'a1':0,'b2':0,'a2':0,'b1':0";
    exactly(schema, &[&format!("{{'id':0,{all}}}")], &["{'a1':0,'a2':0,'a…", &format!("{{'id':0,{all},…")]);
    exactly(json!({"propertyNames": {"enum": ["x", "y"]}}), &["{'y':0,'x':0}"], &["{'y':0,'y…", "{'y':0,'x':0,…"]);
    exactly(json!({"propertyNames": {"maxLength": 2}}), &["{'ab':0,'a':0}"], &["{'ab':0,'ab…"]);
}

#[test]
fn a_huge_maximum_length_of_distinct_strings_narrows() {
    let schema = json!({"type": "array", "uniqueItems": true, "items": {"type": "string", "maxLength": 65535}});
    let grammar = compile(&schema, JsonSchemaOptions::new());
    assert!(is_narrowed(&grammar) && accepts(&grammar, &json!(["é".repeat(500), "a".repeat(9000)]).to_string()));
    judge(&grammar, &["['a','b']"], &["['a','a'…"]);
}

/// Schemas with every kind of distinct item.
pub fn schemas() -> Vec<Value> {
    let (digit, unique) =
        (json!({"enum": [1, 2]}), |items| json!({"type": "array", "uniqueItems": true, "items": items}));
    vec![
        json!({"type": "object"}),
        json!({"type": "object", "properties": {"a": digit, "ab": digit, "bb": false}, "additionalProperties": digit}),
        json!({"type": "object", "properties": {"a": digit}, "additionalProperties": digit, "maxProperties": 5}),
        json!({"type": "object", "properties": {"a": digit}, "additionalProperties": digit, "minProperties": 3}),
        json!({"type": "object", "properties": {"a": digit}, "propertyNames": {"pattern": "^[ab]{1,2}$"}}),
        json!({"type": "object", "patternProperties": {"^a": digit, "^b?$": {"const": ""}}, "additionalProperties": false}),
        json!({"type": "object", "anyOf": [{"properties": {"a": digit}}, {"properties": {"b": {"type": "string"}}}]}),
        json!({"type": "object", "additionalProperties": digit, "not": {"propertyNames": {"pattern": "^a"}}}),
        unique(json!({"type": "string"})),
        unique(json!({"type": "string", "maxLength": 2})),
        unique(json!({"type": "integer"})),
        unique(json!({"type": "integer", "minimum": 1, "maximum": 22})),
    ]
}

/// Tokens that run across keys, values and whole members.
pub fn tokens(random: &mut Rng, count: usize) -> Vec<String> {
    let pieces =
        ["a", "b", "\"", "\"", "\":", ",\"", "1", "2", ",", ":", " ", "{\"", "}", "[", "]", "\\", "\":1,\"", "\",\""];
    (0..count).map(|_| (0..random.usize(1..=5)).map(|_| pieces[random.usize(..pieces.len())]).collect()).collect()
}

/// Whether some object of `text`, which may be cut short, spells a key twice.
fn repeats_a_key(text: &[u8]) -> bool {
    let (mut open, mut string, mut at) = (Vec::<HashSet<&[u8]>>::new(), &text[..0], 0);
    while at < text.len() {
        match text[at] {
            b'{' => open.push(HashSet::new()),
            b'}' => drop(open.pop()),
            b':' if !open.last_mut().unwrap().insert(string) => return true,
            b'"' => {
                let begin = at;
                at += 1;
                while at < text.len() && text[at] != b'"' {
                    at += 1 + usize::from(text[at] == b'\\');
                }
                string = &text[begin..at.min(text.len())];
            }
            _ => {}
        }
        at += 1;
    }
    false
}

#[test]
fn masks_equal_trying_every_token_and_never_end_dead() {
    let vocabulary = vocabulary_with(tokens(&mut Rng::with_seed(0), 2500), VocabularyOptions::new());
    for (schema, options) in schemas().iter().flat_map(|it| [(it, JsonSchemaOptions::new()), (it, any_order())]) {
        let grammar = compile(schema, options.max_whitespace(1));
        for seed in 0..rounds(4) {
            let mut random = Rng::with_seed(seed);
            let limited = || Matcher::with_max_tokens(&grammar, &vocabulary, 24);
            let mut matcher = if seed % 4 == 3 { limited() } else { Matcher::new(&grammar, &vocabulary) }.unwrap();
            for _ in 0..40 {
                let (mask, text) = (allowed(&mut matcher), vocabulary.decode(matcher.tokens()));
                let place = || format!("after {} under {schema}", String::from_utf8_lossy(&text));
                let tried: Vec<u32> =
                    (0..vocabulary.size() as u32).filter(|&token| matcher.allows_token(token)).collect();
                assert!(mask == tried && !mask.is_empty() && !repeats_a_key(&text), "{}", place());
                // Short items collide, and a text that stays open has more of them.
                let counts = |token: u32, bytes: &[u8]| {
                    vocabulary.token(token).unwrap().iter().filter(|it| bytes.contains(it)).count()
                };
                let drawn = (0..6).map(|_| mask[random.usize(..mask.len())]);
                let token =
                    drawn.max_by_key(|&it| (it != END, counts(it, b"}]") == 0, counts(it, b"\",").min(1))).unwrap();
                assert!(matcher.accept_token(token));
                if matcher.is_finished() {
                    break;
                } else if random.u32(..8) == 0 {
                    matcher.rollback(1).unwrap();
                }
            }
        }
    }
}
