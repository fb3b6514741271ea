//! Checking, sampling and fuzzing a grammar without a model.

use std::collections::HashSet;

use maskwright::{Constraint, Fuzzer, Grammar, WalkError};
use serde_json::Value;

const SCHEMAS: [&str; 4] = [
    include_str!("../../examples/item.schema.json"),
    include_str!("../../examples/quest.schema.json"),
    include_str!("../../examples/npc.schema.json"),
    include_str!("../../examples/dialogue.schema.json"),
];

#[test]
fn a_mismatch_says_where_and_what_was_expected() {
    let rarity = Constraint::json_schema(r#"{"type": "array", "items": {"enum": ["rare", "common"]}}"#);
    for (constraint, text, offset, message) in [
        (rarity.clone(), &b"[\"epic\"]"[..], 2, "expected `common\"` or `rare\"`, found `e`"),
        (rarity, b"[\"rare\"", 7, "expected `,`, `]` or whitespace, found the end"),
        (Constraint::regex(r"\d+"), b"1\n", 1, "expected `0` to `9` or the end, found `\\n`"),
        (Constraint::choice(["aé", "aèb"]), "aê".as_bytes(), 1, "expected `èb` or `é`, found `ê`"),
        (Constraint::regex(r"\p{Greek}"), b"\xCE", 0, "expected a non-ASCII character, found a byte that is not UTF-8"),
        (Constraint::json_schema("false"), b"", 0, "no text satisfies this constraint"),
    ] {
        let mismatch = constraint.compile().unwrap().check(text).unwrap_err();
        assert_eq!(mismatch.offset(), offset);
        assert!(mismatch.to_string().starts_with(message), "{mismatch}");
    }
}

#[test]
fn samples_are_valid_varied_and_repeatable() {
    for schema in SCHEMAS {
        let validator = jsonschema::validator_for(&schema.parse::<Value>().unwrap()).unwrap();
        let grammar = Grammar::json_schema(schema).unwrap();
        let texts: Vec<String> = grammar.sample(1).unwrap().take(30).collect();
        for text in &texts {
            assert!(validator.is_valid(&text.parse().unwrap()), "{text}");
        }
        assert_eq!(texts.iter().collect::<HashSet<_>>().len(), 30);
        assert_eq!(grammar.sample(1).unwrap().next().unwrap(), texts[0]);
    }
}

#[test]
fn samples_end_however_the_grammar_grows() {
    let exploding = Constraint::lark(r#"start: "a" start start start | "b" start start | "!""#);
    for constraint in [exploding, Constraint::regex("[a-z]{3000}"), Constraint::choice([""])] {
        let grammar = constraint.compile().unwrap();
        assert_eq!(grammar.sample(0).unwrap().take(5).filter(|text| grammar.check(text).is_ok()).count(), 5);
    }
    assert!(matches!(Grammar::json_schema("false").unwrap().sample(0), Err(WalkError::Unsatisfiable)));
    assert!(matches!(Grammar::lark("start: <think>").unwrap().sample(0), Err(WalkError::SpecialToken)));
}

#[test]
fn the_examples_fuzz_clean() {
    let commands = Constraint::lark(include_str!("../../examples/commands.lark"));
    for constraint in SCHEMAS.map(Constraint::json_schema).into_iter().chain([commands]) {
        let grammar = constraint.compile().unwrap();
        let report = Fuzzer::new().walks(10).near_misses(5).run(&grammar).unwrap();
        assert_eq!(report.faults, [""; 0]);
        assert_eq!(report.near_misses.iter().filter(|text| grammar.check(text).is_err()).count(), 5);
    }
}

#[test]
fn coverage_grows_with_the_walks() {
    let grammar = Grammar::choice(["attack", "flee", "hide", "parley"]).unwrap();
    let [one, many] = [1, 20].map(|walks| Fuzzer::new().walks(walks).run(&grammar).unwrap());
    assert!(one.states.covered < one.states.total && one.edges.covered < one.edges.total);
    assert_eq!((many.states.covered, many.edges.covered), (many.states.total, many.edges.total));
}
