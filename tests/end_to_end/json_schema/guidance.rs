//! llguidance's `x-guidance`.

use maskwright::{Grammar, JsonSchemaOptions as Options, Whitespace};
use serde_json::{Value, json};

use super::{compile, exactly, judge};

fn guided(guidance: Value) -> Value {
    json!({"x-guidance": guidance, "properties": {"a": {"items": {"type": "array", "items": {"type": "integer"}, "maxItems": 2}, "uniqueItems": true}}})
}

#[test]
fn it_sets_the_whitespace_and_the_separators() {
    let (compact, spaced) = ("{'a':[[1,2]],'b':2,'c':3}", "{'a': [[1, 2]], 'b': 2, 'c': 3}");
    exactly(guided(json!({"whitespace_flexible": false})), &[compact], &[spaced]);
    let fixed = json!({"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": false, "lenient": true});
    exactly(guided(fixed), &[spaced], &[compact, "{ …"]);
    let loose = json!({"item_separator": r"\s{0,2},\s{0,2}", "key_separator": r"\s?:", "whitespace_flexible": false});
    let rejected = ["{'a':[],   …", "{'a':[],\x0c…", "{'a':[[1,2],[1 ,2]]}", "{'b':1,'b' :…"];
    exactly(guided(loose), &[compact, "{'a' :[[1  ,2] ,\n[1]]}"], &rejected);
    exactly(guided(json!({"whitespace_pattern": " {0,2}"})), &[compact, "{  'a' :[ ]}"], &["{   …", "{\n…"]);

    let flexible = guided(json!({"whitespace_flexible": true}));
    judge(&compile(&flexible, Options::new().whitespace(Whitespace::Compact)), &[compact, spaced], &[]);
}

#[test]
fn it_limits_the_escapes() {
    let (plain, escaped) = (r"{'k\n':'é\n'}", r"{'k':'\u00e9'}");
    exactly(guided(json!({"json_allow_general_unicode_escapes": false})), &[plain, r"'\u001e'"], &[escaped, r"'\/'"]);
    exactly(guided(json!({"json_allowed_escapes": "n"})), &[plain], &[escaped, r"'\t…", r"{'\t…", r"'\u…", r"'\\…"]);
    let shortest = Options::new().shortest_strings(true);
    judge(&compile(&json!({}), shortest.clone()), &[plain], &[escaped]);
    judge(&compile(&guided(json!({"json_allow_general_unicode_escapes": true})), shortest), &[plain, escaped], &[]);
}

#[test]
fn it_may_read_one_of_as_any_of() {
    let overlapping = |guidance| json!({"x-guidance": guidance, "oneOf": [{"type": "integer"}, {"minimum": 2}]});
    exactly(overlapping(json!({"coerce_one_of": true})), &["1", "3"], &["0.5"]);
    exactly(overlapping(json!({"coerce_one_of": false})), &["1"], &["3"]);
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    for (name, value) in [
        ("json_allowed_escapes", json!(1)),
        ("item_separator", json!(";")),
        ("whitespace_flexible", json!("no")),
        ("whitespace", json!(false)),
    ] {
        let error = Grammar::json_schema(guided(json!({name: value})).to_string()).unwrap_err();
        assert_eq!(error.place().pointer(), Some(&*format!("/x-guidance/{name}")));
        assert!(error.message().contains(name), "{error}");
    }
}
