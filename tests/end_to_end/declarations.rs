//! Options and keywords are declared once, in Rust. These tests fail until each is also wherever it is written by hand.

use maskwright::{Grammar, JsonSchemaOptions, LarkOptions, Limits, Options};
use maskwright_frontend::json_schema::Keyword;
use serde_json::{Value, json};

const PYTHON_TYPES: &str = "bindings/python/python/maskwright/_native.pyi";
const JAVASCRIPT_TYPES: &str = "bindings/js/lib/options.ts";

#[track_caller]
fn assert_mentions(file: &str, text: &str) {
    let content = maskwright::read_text(format!("{}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert!(content.contains(text), "{file} lacks {text:?}");
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap().to_owned();
    words.fold(first, |camel, word| camel + &word[..1].to_uppercase() + &word[1..])
}

#[test]
fn every_option_has_its_types_and_is_in_the_manual() {
    for (options, page) in [
        (JsonSchemaOptions::DECLARED, "docs/json-schema.md"),
        (LarkOptions::DECLARED, "docs/lark.md"),
        (Limits::DECLARED, "docs/limits.md"),
    ] {
        for name in options.iter().map(|option| option.name) {
            assert_mentions(page, &format!("`{name}`"));
            assert_mentions(PYTHON_TYPES, &format!(" {name}: "));
            // The npm package has no workers.
            if name != "threads" {
                assert_mentions(JAVASCRIPT_TYPES, &format!(" {}?: ", camel_case(name)));
            }
        }
    }
}

#[test]
fn every_keyword_that_asserts_is_in_the_manual() {
    for keyword in Keyword::ALL.iter().filter(|keyword| keyword.asserts()) {
        assert_mentions("docs/json-schema.md", &format!("`{}`", keyword.name()));
    }
}

/// A row of the table that `keywords/` never reads would be dropped in silence, and so would take any value.
#[test]
fn every_keyword_that_asserts_refuses_a_malformed_value() {
    let takes_any_value = [Keyword::Const, Keyword::Nullable, Keyword::Discriminator];
    for keyword in Keyword::ALL.iter().filter(|keyword| keyword.asserts() && !takes_any_value.contains(keyword)) {
        // Some keywords count only beside one of these.
        let mut schema = json!({"if": {}, "then": {}, "items": [{}], "contains": {}});
        schema[keyword.name()] = Value::Null;
        let refusal = Grammar::json_schema(schema.to_string()).err();
        let pointer = refusal.as_ref().and_then(|refusal| refusal.place().pointer());
        assert_eq!(pointer, Some(&*format!("/{}", keyword.name())), "see \"Adding a keyword\" in docs/json-schema.md");
    }
}
