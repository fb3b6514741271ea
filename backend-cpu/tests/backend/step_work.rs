//! No step of an ordinary constraint takes much counted work, under a real vocabulary.

use std::sync::{Arc, LazyLock};

use maskwright_backend_cpu::{Matcher, Vocabulary, bits};
use maskwright_frontend::{Context, Diagnostic, gbnf, lark, regex, words};
use maskwright_ir::{Budget, RuleId};
use maskwright_options::{KeyOrder, LarkOptions, TextOptions, Unit};
use serde_json::Value;
use tiktoken_rs::o200k_base_singleton as tokenizer;

use crate::limit::from_schema;
use crate::{emit, vocabulary};

/// Two scans of the whole vocabulary. A cliff takes hundreds.
const MOST_WORK: u64 = 50_000;

const PROSE: &str = "The ferry left an hour late because the fog would not lift and the crew counted crates";

static O200K: LazyLock<Arc<Vocabulary>> = LazyLock::new(|| {
    let tokens: Vec<_> = (0..199_998).map(|token| tokenizer().decode_bytes(&[token]).unwrap()).collect();
    vocabulary(&tokens, 1 << 28)
});

fn check(name: &str, text: &str, most_work: u64, lower: impl FnOnce(&mut Context<'_>) -> Result<RuleId, Diagnostic>) {
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let start = lower(&mut context).unwrap();
    let mut matcher = Matcher::new(emit(context.module.finish(start)), O200K.clone()).unwrap();
    let mut mask = vec![0; O200K.mask_words()];
    let step = |token| {
        matcher.fill_mask(&mut mask);
        assert!(bits::contains(&mask, token) && matcher.accept_token(token), "{name} stops at token {token}");
        matcher.step_work()
    };
    let work: Vec<u64> = tokenizer().encode_ordinary(text).into_iter().map(step).collect();
    assert!(work.iter().all(|&work| work <= most_work), "{name} takes {work:?}");
    assert!(matcher.is_complete(), "{name}");
}

#[test]
fn the_cases_that_stall_other_engines() {
    let cases = include_str!("../../../tests/data/cases.jsonl").lines().map(|line| serde_json::from_str(line).unwrap());
    let slow: Vec<Value> = cases.filter(|case: &Value| case["id"].as_str().unwrap().starts_with("slow-")).collect();
    assert!(slow.len() >= 4);
    for case in slow {
        let [name, kind, source, text] =
            [&case["id"], &case["kind"], &case["source"], &case["accept"][0]].map(|value| value.as_str().unwrap());
        check(name, text, MOST_WORK, |context| match kind {
            "lark" => lark::lower(source, &LarkOptions::new(), context),
            _ => gbnf::lower(source, context),
        });
    }
}

#[test]
fn limits_on_words_and_lines() {
    for pattern in [r"(\w{1,20} ?){1,50}", r"(\S+\s*){1,200}", r"(.{1,80}\n?){1,20}", r"(.{0,80}\n?){1,20}"] {
        check(pattern, PROSE, MOST_WORK, |context| regex::lower(pattern, context));
    }
}

#[test]
fn grammars_whose_rules_may_end_at_any_letter() {
    for grammar in [
        "root ::= line{1,20}\nline ::= ch{1,80} \"\\n\"?\nch ::= [^\\n]",
        "root ::= root root | [^\\n]",
        "root ::= item*\nitem ::= [^\\n]+ | \"(\" root \")\"",
        "root ::= span+\nspan ::= [^*\\n]+ | \"*\" root \"*\" | \"**\" root \"**\"",
    ] {
        check(grammar, PROSE, MOST_WORK, |context| gbnf::lower(grammar, context));
    }
}

#[test]
fn a_state_among_many_bans_takes_no_pass_over_the_vocabulary() {
    let words = (2_000..40_000).filter_map(|token| str::from_utf8(O200K.spelling(token)).ok()?.strip_prefix(' '));
    let is_fit = |word: &&str| word.len() > 7 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let options = TextOptions::new().ban(words.filter(is_fit).take(400)).max_words(30);
    check("bans", PROSE, MOST_WORK / 4, |context| words::text(&options, context));
}

#[test]
fn quotes_of_a_long_document() {
    let document: String = (256..12_000).filter_map(|token| str::from_utf8(O200K.spelling(token)).ok()).collect();
    check("quotes", PROSE, MOST_WORK, |context| words::substring(&(document + PROSE), Unit::Character, context));
}

/// The work of each step along `text`, under each of `limits`, once the splits are made.
fn work_under<const N: usize>(schema: &str, text: &str, limits: [Option<usize>; N]) -> [Vec<u64>; N] {
    let tables = from_schema(schema, KeyOrder::Schema);
    let work = |max_tokens| -> Vec<u64> {
        let mut matcher = Matcher::new(tables.clone(), O200K.clone()).unwrap();
        matcher.limit_tokens(max_tokens, &Budget::default()).unwrap();
        let mut mask = vec![0; O200K.mask_words()];
        let step = |token| {
            matcher.fill_mask(&mut mask);
            assert!(matcher.accept_token(token));
            matcher.step_work()
        };
        tokenizer().encode_ordinary(text).into_iter().map(step).collect()
    };
    work(None);
    limits.map(work)
}

#[test]
fn a_usual_limit_takes_no_work_until_it_is_near() {
    let schema =
        r#"{"required": ["note", "then"], "properties": {"note": {"type": "string"}, "then": {"enum": [1, 22]}}}"#;
    let text = format!(r#"{{"note": "{PROSE}", "then": 22, "more": [{{"a": [1]}}]}}"#);
    let [free, usual, near] = work_under(schema, &text, [None, Some(512), Some(80)]);
    assert_eq!(usual, free);
    assert_ne!(near, free);
}

#[test]
fn hundreds_of_distinct_items_that_are_owed_leave_a_wide_limit_far() {
    let schema = r#"{"type": "array", "uniqueItems": true, "minItems": 300, "items": {"type": "string"}}"#;
    let [free, wide] = work_under(schema, r#"["fog", "ferry", "crew""#, [None, Some(8192)]);
    assert_eq!(wide, free);
}
