//! Grammars as the content of JSON strings.

use maskwright::{
    Compiler, Constraint, ConstraintKind, Detail, ErrorKind, Grammar, GrammarCache, JsonSchemaOptions, KeyOrder,
    Limits, TextOptions, Unit, WarningKind, Whitespace,
};
use serde_json::{Value, json};

use crate::support::{matches, rounds};

fn with_strings<const N: usize>(schema: Value, contents: [(&str, Constraint); N]) -> Constraint {
    let options = JsonSchemaOptions::new().whitespace(Whitespace::Compact);
    Constraint::json_schema(schema.to_string()).strings(contents).schema_options(options)
}

fn quote(document: &str) -> Constraint {
    Constraint::substring(document, Unit::Word)
}

#[track_caller]
fn check(constraint: &Constraint, allowed: &[Value], refused: &[Value]) {
    let grammar = Grammar::from_bytes(&constraint.compile().unwrap().to_bytes()).unwrap();
    assert_eq!((grammar.constraint(), constraint.kind()), (constraint, ConstraintKind::JsonSchema));
    allowed.iter().for_each(|value| assert!(matches(&grammar, &value.to_string()), "{value} is refused"));
    refused.iter().for_each(|value| assert!(!matches(&grammar, &value.to_string()), "{value} is allowed"));
}

/// Grammars without recursion and registers, then some with them.
fn contents() -> (Vec<Constraint>, Vec<Constraint>) {
    let any_order = JsonSchemaOptions::new().key_order(KeyOrder::Any).max_whitespace(1);
    let schema = |schema: Value| Constraint::json_schema_with(schema.to_string(), any_order.clone());
    let regular = vec![
        quote("He said \"no\\yes\",\n\tthen\u{1} left — é."),
        Constraint::substring("a\"\\n\n\u{1F}é", Unit::Character),
        Constraint::text_with(TextOptions::new().ban(["a", "n"]).max_words(2)),
        Constraint::regex(r#"(["\\\x00-\x1fa]{2,3}é)*"#),
        Constraint::choice(["", "\"", "\\", "\\\"", "\n", "n"]),
        Constraint::sequence([Constraint::until("</a>"), Constraint::choice(["\n", "x"]).repeat(1..=3)]),
        Constraint::gbnf("root ::= \"\\\"\" b | \"x\"\nb ::= \"\\n\" root"),
    ];
    let others = vec![
        Constraint::lark(r#"start: "\"" start "\\" | "\n""#),
        schema(
            json!({"type": "object", "properties": {"a": {"multipleOf": 7}, "b": {"type": "string"}}, "required": ["b"]}),
        ),
        schema(json!({"type": "array", "items": {"enum": ["a", "a\n", "a\"", "ab", 1]}, "uniqueItems": true})),
        with_strings(json!({"type": "array", "items": {"type": "string"}}), [("/items", quote("a \"b\""))]),
        Constraint::structural_tag(
            json!({"type": "structural_tag", "format": {"type": "json_schema", "json_schema": {"enum": ["a", "b"]}}})
                .to_string(),
        ),
    ];
    (regular, others)
}

/// Compares a string of `content` with `content` itself, on samples of each and on those with one character less.
fn compare(content: &Constraint, schema: Value, satisfies: fn(&str) -> bool) {
    let (inner, outer) = (content.compile().unwrap(), with_strings(schema, [("", content.clone())]).compile().unwrap());
    let count = rounds(6) as usize;
    let mut texts: Vec<String> = inner.sample(1).unwrap().take(count).collect();
    // A sample ends early at a dead end.
    let strings: Vec<String> = outer.sample(2).unwrap().take(count).collect();
    assert_eq!(strings.len(), count);
    for string in strings {
        let text: String = serde_json::from_str(&string).unwrap();
        assert!(inner.check(&text).is_ok() && satisfies(&text), "{string} under {content:?}");
        texts.push(text);
    }
    let mut random = fastrand::Rng::with_seed(3);
    for text in texts {
        let gap = random.usize(..=text.chars().count());
        let shorter: String = text.chars().enumerate().filter(|(at, _)| *at != gap).map(|(_, kept)| kept).collect();
        for text in [text, shorter] {
            let is_valid = inner.check(&text).is_ok() && satisfies(&text);
            assert_eq!(outer.check(json!(text).to_string()).is_ok(), is_valid, "{text:?} under {content:?}");
        }
    }
}

#[test]
fn a_string_holds_exactly_the_texts_of_its_grammar() {
    let (regular, others) = contents();
    regular.iter().chain(&others).for_each(|content| compare(content, json!({"type": "string"}), |_| true));
}

#[test]
fn the_schema_still_bounds_the_string() {
    for content in contents().0 {
        let schema = json!({"type": "string", "minLength": 2, "maxLength": 9});
        compare(&content, schema, |text| (2..=9).contains(&text.chars().count()));
        compare(&content, json!({"type": "string", "pattern": "[\"\\n]"}), |text| text.contains(['"', '\n']));
    }
    let listed = with_strings(json!({"enum": ["a b", "b a", 1]}), [("", quote("a b c"))]);
    check(&listed, &[json!("a b"), json!(1)], &[json!("b a"), json!("c")]);
}

#[test]
fn json_in_a_string_keeps_its_keys_and_items_distinct() {
    let [_, object, array, ..] = &contents().1[..] else { unreachable!() };
    check(
        &with_strings(
            json!({"prefixItems": [true, true]}),
            [("/prefixItems/0", object.clone()), ("/prefixItems/1", array.clone())],
        ),
        &[json!([r#"{"x":1,"b":"\n","x\"":2,"":3,"a":14}"#, r#"["a\"","a","a\n",1]"#])],
        &[
            json!([r#"{"x":1,"x":2,"b":""}"#]),
            json!([r#"{"b":"","x":1,"a":"x","a":"y"}"#]),
            json!([r#"{"b":"","a":15}"#]),
            json!([r#"{"b":""}"#, r#"["a","a"]"#]),
        ],
    );
}

#[test]
fn a_pointer_names_one_schema_among_equal_ones() {
    let fact = json!({"type": "object", "properties": {"text": {"type": ["string", "null"]}}});
    let schema =
        json!({"properties": {"a": fact, "b": fact, "c": {"items": {"$ref": "#/$defs/f"}}}, "$defs": {"f": fact}});
    check(
        &with_strings(
            schema,
            [("/properties/b/properties/text", quote("one")), ("#/$defs/f/properties/text", quote("two"))],
        ),
        &[json!({"a": {"text": "any"}, "b": {"text": "one"}, "c": [{"text": "two"}, {"text": null}]})],
        &[json!({"b": {"text": "two"}}), json!({"c": [{"text": "one"}]})],
    );
}

#[test]
fn contents_under_one_of_and_unique_items() {
    let one_of = json!({"oneOf": [{"type": "string"}, {"type": "string", "maxLength": 3}, {"type": "null"}]});
    check(
        &with_strings(one_of, [("/oneOf/0", quote("one three"))]),
        &[json!("three"), json!(null)],
        &[json!("one"), json!("four")],
    );
    let set = json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true});
    check(
        &with_strings(set, [("/items", quote("a \"b\""))]),
        &[json!(["a", "\"b\"", "b"])],
        &[json!(["a", "a"]), json!(["c"])],
    );
}

#[test]
fn mistakes_are_named_with_their_place() {
    let schema = json!({"properties": {"list": {"type": "array"}, "f": {"$ref": "#/$defs/f"}, "s": {"maxLength": 9}}, "$defs": {"f": {}}});
    let refusal = |pointer, content| with_strings(schema.clone(), [(pointer, content)]).compile().unwrap_err();
    let missing = refusal("/properties/f/properties/x", quote("a"));
    assert_eq!(missing.help(), Some(r#"a pointer does not follow `$ref`: write "/$defs/f/properties/x""#));
    let unused = refusal("/properties/list", quote("a"));
    assert_eq!((unused.kind(), unused.place().pointer()), (ErrorKind::Invalid, Some("/properties/list")));
    let recursive = refusal("/properties/s", contents().1.remove(0));
    assert_eq!((recursive.kind(), recursive.place().pointer()), (ErrorKind::Unsupported, Some("/properties/s")));
    assert_eq!(refusal("/properties/s", Constraint::regex("(")).kind(), ErrorKind::Invalid);
    assert!(Constraint::regex("a").strings([("", quote("a"))]).compile().is_err());

    let too_short = with_strings(json!({"type": "string", "minLength": 5}), [("", quote("a b"))]).compile().unwrap();
    assert!(too_short.is_unsatisfiable() && too_short.warnings()[0].kind() == WarningKind::Unsatisfiable);
}

#[test]
fn the_work_for_a_bounded_quote_is_linear() {
    let mut random = fastrand::Rng::with_seed(0);
    let document: String = (0..20_000).map(|_| if random.u8(..6) == 0 { ' ' } else { random.lowercase() }).collect();
    let constraint =
        with_strings(json!({"type": "string", "minLength": 10, "maxLength": 200}), [("", quote(&document))]);
    // At this rate a megabyte fits the default limit.
    assert!(Compiler::new().limits(Limits::new().work(190 * 20_000)).compile(&constraint).is_ok());
}

#[test]
fn the_cache_and_the_description_know_the_contents() {
    let cache = GrammarCache::new(1 << 20);
    let [one, two] = ["one", "two"]
        .map(|text| cache.compile(&with_strings(json!({"type": "string"}), [("", quote(text))])).unwrap());
    assert!(matches(&one, "\"one\"") && !matches(&two, "\"one\""));
    let description = "Answer in JSON of this form:\nstring\nInside the string at \"\": Answer only with an exact quote from the document.";
    assert_eq!(one.describe(Detail::Concise), description);
}
