//! Findings about a constraint's design.

use maskwright::{Constraint, ExtraKeys, Grammar, JsonSchemaOptions, KeyOrder, Lint};

/// Each finding's name and pointer.
fn lint_with(schema: &str, options: JsonSchemaOptions) -> Vec<String> {
    let findings = Grammar::json_schema_with(schema, options).unwrap().lint();
    findings.iter().map(|finding| format!("{} #{}", finding.lint(), finding.place().pointer().unwrap())).collect()
}

fn lint(schema: &str) -> Vec<String> {
    lint_with(schema, JsonSchemaOptions::new().extra_keys(ExtraKeys::Forbid))
}

/// The source text that each finding marks.
fn marks(constraint: Constraint) -> Vec<String> {
    let findings = constraint.compile().unwrap().lint();
    findings.iter().map(|finding| finding.place().text().unwrap()[finding.place().span().unwrap()].into()).collect()
}

#[test]
fn a_closed_answer_needs_a_way_out() {
    let required = |schema: &str| {
        lint(&format!(
            r#"{{"properties": {{"a": {schema}}}, "required": ["a"], "$defs": {{"e": {{"enum": [1, 2]}}}}}}"#
        ))
    };
    for closed in [
        r#"{"enum": ["yes", "no"]}"#,
        r#"{"enum": ["mother", "brother"]}"#,
        r#"{"type": "boolean"}"#,
        r#"{"oneOf": [{"const": "a"}, {"const": "b"}]}"#,
        r##"{"$ref": "#/$defs/e"}"##,
    ] {
        assert_eq!(required(closed), ["no-escape #/properties/a"], "{closed}");
    }
    for open in [
        r#"{"enum": ["yes", "NoneOfThese"]}"#,
        r#"{"enum": ["a", "b", null]}"#,
        r#"{"type": ["boolean", "null"]}"#,
        r#"{"const": "tag"}"#,
        r##"{"anyOf": [{"$ref": "#/$defs/e"}, {"type": "integer"}]}"##,
    ] {
        assert_eq!(required(open), [""; 0], "{open}");
    }
    assert_eq!(lint(r#"{"properties": {"optional": {"type": "boolean"}}}"#), [""; 0]);
    assert_eq!(Grammar::choice(["a", "b"]).unwrap().lint()[0].lint(), Lint::NoEscape);
    assert_eq!(Grammar::choice(["a", "N/A"]).unwrap().lint(), []);
}

#[test]
fn reasoning_belongs_before_the_answer() {
    let schema = r#"{"properties": {"answer": true, "myReasoning": true}, "required": ["myReasoning", "answer"]}"#;
    assert_eq!(lint(schema), ["answer-first #/properties/answer"]);
    assert!(Grammar::json_schema(schema).unwrap().lint().iter().any(|finding| finding.fix().contains("serde_json")));
    assert_eq!(
        lint_with(schema, JsonSchemaOptions::new().extra_keys(ExtraKeys::Forbid).key_order(KeyOrder::Required)),
        [""; 0]
    );
    assert_eq!(lint(r#"{"properties": {"evidence": true, "label": true, "reason": true}}"#), [""; 0]);
}

#[test]
fn strings_and_arrays_need_bounds() {
    let list = r#"{"type": "array", "items": {"type": "string", "pattern": "^a+$"}}"#;
    assert_eq!(lint(list), ["unbounded #", "unbounded #/items"]);
    assert_eq!(lint_with(list, JsonSchemaOptions::new().max_string_length(9).max_array_items(9)), [""; 0]);
    for bounded in [
        r#"{"type": "string", "pattern": "^[+*]{1,9}$"}"#,
        r#"{"type": "string", "format": "uuid"}"#,
        r#"{"allOf": [{"type": "string"}, {"maxLength": 9}]}"#,
        r#"{"type": "array", "prefixItems": [true], "items": false}"#,
        r#"{"type": "integer", "not": {"type": "string"}}"#,
    ] {
        assert_eq!(lint(bounded), [""; 0], "{bounded}");
    }
}

#[test]
fn repeats_are_marked_in_patterns_and_grammars() {
    assert_eq!(marks(Constraint::regex(r"\d+d\d{1,}[*+]\+x{2,3}.*?")), ["+", "{1,}", "*"]);
    let lark =
        "start: \"+\" a* INT // b+\na: /x+/\n | \"y\"+ // lint: allow unbounded\n%import common.INT\n%ignore / +/\n";
    assert_eq!(marks(Constraint::lark(lark)), ["*", "+", "INT"]);
    assert_eq!(marks(Constraint::gbnf("root ::= [+]{2,} \"*\"{1,2} \"a\"+")), ["{2,}", "+"]);
}

#[test]
fn an_object_should_be_closed() {
    let open = r#"{"properties": {"a": {"type": "object"}}}"#;
    assert_eq!(lint_with(open, JsonSchemaOptions::new()), ["open-object #", "open-object #/properties/a"]);
    assert_eq!(lint(open), ["open-object #/properties/a"]);
    assert_eq!(lint(r#"{"type": "object", "additionalProperties": {"type": "null"}}"#), [""; 0]);
}

#[test]
fn a_part_that_nothing_satisfies_is_named() {
    let optional = r#"{"properties": {"a": {"type": "integer", "minimum": 5, "maximum": 1}}}"#;
    assert_eq!(lint(optional), ["unsatisfiable #/properties/a"]);
    assert_eq!(lint(r#"{"type": "integer", "minimum": 5, "maximum": 1}"#), ["unsatisfiable #"]);
    let subtle = r#"{"properties": {"a": {"type": "integer", "minimum": 5, "maximum": 6, "multipleOf": 7}}}"#;
    assert_eq!(lint(subtle), ["unsatisfiable #/properties/a"]);
}

#[test]
fn a_misspelling_gets_its_correction() {
    let schema = r#"{"max_length": 1, "requried": [], "x-order": 1, "min": 1, "required": ["nmae"],
                     "properties": {"name": true, "tpye": true}}"#;
    let findings = Grammar::json_schema(schema).unwrap().lint();
    let fixes = findings.iter().filter(|finding| finding.lint() == Lint::Misspelled).map(|finding| finding.fix());
    assert_eq!(
        Vec::from_iter(fixes),
        ["maxLength", "required", "minimum", "name"].map(|word| format!("write {word:?}"))
    );
}

#[test]
fn a_schema_inside_a_request_is_pointed_out() {
    let tool = r#"{"items": {"name": "roll", "parameters": {"type": "null"}}}"#;
    assert!(lint(tool).contains(&"misspelled #/items/parameters".into()));
    assert_eq!(lint(r#"{"type": "null", "parameters": {"type": "null"}}"#), [""; 0]);
}

#[test]
fn a_comment_silences_a_lint_below_it() {
    let schema = r#"{"type": "array", "items": {"$comment": "lint: allow no-escape, unbounded",
                     "type": "array", "items": {"type": "string"}}}"#;
    assert_eq!(lint(schema), ["unbounded #"]);
}

#[test]
fn lint_reads_what_the_masks_enforce() {
    let required = |schema| lint(&format!(r#"{{"properties": {{"a": {schema}}}, "required": ["a"]}}"#));
    assert_eq!(required(r#"{"type": "boolean", "nullable": true}"#), [""; 0]);
    let hidden = r##"{"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#/definitions/a",
                     "maxLength": 5}, "definitions": {"a": {"type": "string"}}}"##;
    assert_eq!(lint(hidden), ["unbounded #/definitions/a"]);
}

#[test]
fn a_long_chain_that_many_keys_share_is_followed() {
    let link = |n: usize| format!(r##""d{n}": {{"$ref": "#/$defs/d{}"}}"##, n + 1);
    let key = |n: usize| format!(r##""k{n}": {{"$ref": "#/$defs/d0"}}"##);
    let list = |each: &dyn Fn(usize) -> String| (0..2_000).map(each).collect::<Vec<_>>().join(",");
    let (links, keys, names) = (list(&link), list(&key), list(&|n| format!(r#""k{n}""#)));
    let schema = format!(
        r#"{{"properties": {{{keys}}}, "required": [{names}], "$defs": {{{links}, "d2000": {{"enum": [1, 2]}}}}}}"#
    );
    assert_eq!(lint(&schema).len(), 2_000);
}

#[test]
fn the_examples_are_clean() {
    let paths = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap();
    let examples: Vec<_> = paths.filter_map(|entry| Constraint::from_file(entry.unwrap().path()).ok()).collect();
    assert!(examples.len() >= 7);
    for grammar in examples.iter().map(|example| example.compile().unwrap()) {
        assert_eq!((grammar.lint(), grammar.warnings()), (vec![], &[][..]));
    }
}
