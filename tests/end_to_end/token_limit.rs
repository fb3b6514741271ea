//! A limit on tokens shortens open text, and leaves the closed choices to the model.

use maskwright::{
    Cancellation, Constraint, Grammar, JsonSchemaOptions, KeyOrder, Limits, Matcher, MatcherError, MatcherOptions,
    Steering, TextOptions, Unit, Vocabulary, VocabularyOptions,
};

use crate::support::{END, allowed, vocabulary_with};

const WORDS: [&str; 18] = [
    " and",
    "{\"",
    "note",
    "then",
    "\":",
    "\":\"",
    "\",\"",
    "\",",
    " \"",
    "\"}",
    "[\"",
    "\"]",
    "absolutely",
    " not",
    "kind",
    "123",
    "think",
    "aaaaaaaa",
];
/// The token ` and`.
const RAMBLE: u32 = END + 1;

fn vocabulary() -> Vocabulary {
    vocabulary_with(WORDS, VocabularyOptions::new())
}

/// Writes `text` with the longest token each time, as far as the masks let it. Returns whether that was all of it.
fn write(matcher: &mut Matcher, mut text: &str) -> bool {
    while !text.is_empty() {
        let longest = (RAMBLE..).zip(WORDS).filter(|(_, word)| text.starts_with(word)).max_by_key(|word| word.1.len());
        let (token, length) = longest.map_or((text.as_bytes()[0].into(), 1), |(token, word)| (token, word.len()));
        if !(allowed(matcher).contains(&token) && matcher.accept_token(token)) {
            return false;
        }
        text = &text[length..];
    }
    true
}

/// Writes `opening`, rambles as long as it may, and writes `closing`. Returns the tokens of the rambling.
fn ramble(grammar: &Grammar, max_tokens: usize, opening: &str, closing: &str) -> usize {
    let mut matcher = Matcher::with_max_tokens(grammar, &vocabulary(), max_tokens).unwrap();
    assert!(write(&mut matcher, opening), "{opening}");
    let rambled = (0..).take_while(|_| write(&mut matcher, " and")).count();
    assert!(write(&mut matcher, closing) && matcher.is_complete(), "{closing} after {rambled} tokens");
    assert_eq!(matcher.steering(), Steering::Shortened, "{closing}");
    rambled
}

fn note_then(then: &str, key_order: KeyOrder) -> Grammar {
    let properties = format!(r#"{{"note": {{"type": "string"}}, "then": {then}}}"#);
    let schema = format!(r#"{{"type": "object", "properties": {properties}, "required": ["note", "then"]}}"#);
    Grammar::json_schema_with(schema, JsonSchemaOptions::new().key_order(key_order)).unwrap()
}

#[test]
fn a_rambling_note_leaves_every_later_choice_open() {
    let union = r#"{"anyOf": [{"type": "null"}, {"properties": {"kind": {"const": "a"}}, "required": ["kind"], "type": "object"},
        {"properties": {"kind": {"const": "b"}, "x": {"type": "boolean"}}, "required": ["kind", "x"], "type": "object"}]}"#;
    let cases = [
        (r#"{"enum": ["no", "absolutely not, and never"]}"#, r#""absolutely not, and never""#),
        (r#"{"enum": ["no", "x7f3a9-b2c4-zzqk-0e5d-7"]}"#, r#""x7f3a9-b2c4-zzqk-0e5d-7""#),
        (union, r#"{"kind":"b","x":false}"#),
        (r#"{"type": "integer"}"#, "987654321"),
        (r#"{"type": "integer", "multipleOf": 7}"#, "987654318"),
        (r#"{"type": "number"}"#, "-1234.5678"),
        (r#"{"type": "string"}"#, r#""a short one""#),
    ];
    for (then, value) in cases {
        for key_order in [KeyOrder::Schema, KeyOrder::Any] {
            for closing in [format!(r#"","then":{value}}}"#), format!(r#"", "then": {value}}}"#)] {
                let rambled = ramble(&note_then(then, key_order), 80, r#"{"note":""#, &closing);
                assert!(rambled >= 25, "{rambled} tokens before {closing}");
            }
        }
    }
}

#[test]
fn a_rambling_note_leaves_a_recursive_branch_open() {
    let recursive = r##"{"anyOf": [{"type": "null"}, {"type": "object", "required": ["kind", "then"],
        "properties": {"kind": {"enum": ["no", "absolutely not"]}, "then": {"$ref": "#/properties/then"}}}]}"##;
    let closing = r#"","then":{"kind":"absolutely not","then":null}}"#;
    assert!(ramble(&note_then(recursive, KeyOrder::Schema), 80, r#"{"note":""#, closing) >= 25);
}

#[test]
fn thinking_leaves_the_answer_open() {
    let answer = Constraint::choice(["no", "absolutely not, and never"]);
    let grammar = Constraint::sequence([Constraint::until("</think>"), answer]).compile().unwrap();
    assert!(ramble(&grammar, 80, "", "</think>absolutely not, and never") >= 55);
}

#[test]
fn thinking_leaves_room_for_an_answer_that_may_be_empty() {
    let answer = Constraint::text_with(TextOptions::new());
    let grammar = Constraint::sequence([Constraint::until("</think>"), answer]).compile().unwrap();
    assert!(ramble(&grammar, 80, "", "</think>a short one") >= 40);
}

#[test]
fn free_text_leaves_a_choice_open_that_could_be_more_of_it() {
    let answer = Constraint::choice(["A: no", "A: absolutely not, and never"]);
    let grammar = Constraint::sequence([Constraint::text_with(TextOptions::new()), answer]).compile().unwrap();
    assert!(ramble(&grammar, 80, "", "A: absolutely not, and never") >= 50);
}

#[test]
fn a_quote_is_shortened_as_other_text_is() {
    let answer = Constraint::choice(["no", "absolutely not, and never"]);
    for unit in [Unit::Word, Unit::Character] {
        let quote = Constraint::substring(" and".repeat(200), unit);
        let grammar = Constraint::sequence([quote, Constraint::choice(["|"]), answer.clone()]).compile().unwrap();
        assert!(ramble(&grammar, 80, "and", "|absolutely not, and never") >= 50);
    }
}

#[test]
fn a_list_and_optional_keys_stop_before_a_choice() {
    let schema = r#"{"type": "object", "required": ["note", "then"], "properties": {"note": {"type": "array",
        "items": {"const": "a"}}, "kind": {"type": "string"}, "then": {"enum": ["no", "absolutely not, and never"]}}}"#;
    let mut matcher = Matcher::with_max_tokens(&Grammar::json_schema(schema).unwrap(), &vocabulary(), 80).unwrap();
    assert!(write(&mut matcher, r#"{"note":["a"#));
    let items = (0..).take_while(|_| write(&mut matcher, r#"","a"#)).count();
    assert!(items >= 20 && !write(&mut matcher.fork(), r#""],"kind":"""#), "{items}");
    assert!(write(&mut matcher, r#""],"then":"absolutely not, and never"}"#));
    assert_eq!(matcher.steering(), Steering::Shortened);
}

#[test]
fn with_room_to_spare_nothing_changes() {
    let optional: String = (0..100).map(|key| format!(r#""k{key}": {{"type": "string"}}, "#)).collect();
    let then = format!(r#"{{"type": "object", "properties": {{{optional} "kind": {{"type": "string"}}}}}}"#);
    let text = format!(r#"{{"note":"{}","then":{{"k7":"a"}}}}"#, " and".repeat(300));
    for max_tokens in [450, 8192, usize::MAX] {
        let grammar = note_then(&then, KeyOrder::Schema);
        let mut matcher = Matcher::with_max_tokens(&grammar, &vocabulary(), max_tokens).unwrap();
        assert!(write(&mut matcher, &text) && !matcher.was_steered(), "{max_tokens}");
    }
}

#[test]
fn a_far_limit_still_holds_when_it_is_reached() {
    let grammar = note_then(r#"{"enum": ["no", "absolutely not"]}"#, KeyOrder::Schema);
    assert!(ramble(&grammar, 3000, r#"{"note":""#, r#"","then":"absolutely not"}"#) > 2960);
}

#[test]
fn a_choice_that_does_not_fit_is_reported_as_decided() {
    let steering = |grammar: Grammar, max_tokens, text| {
        let mut matcher = Matcher::with_max_tokens(&grammar, &vocabulary(), max_tokens).unwrap();
        write(&mut matcher, text);
        matcher.steering()
    };
    assert_eq!(steering(Grammar::choice(["no", "yes, of course"]).unwrap(), 5, "no"), Steering::Decided);
    assert_eq!(steering(Grammar::choice(["no", "absolutely not"]).unwrap(), 2, "no"), Steering::Shortened);
    assert_eq!(steering(Grammar::regex("[0-9]+[.]").unwrap(), 4, "98765."), Steering::Decided);
    assert_eq!(steering(Grammar::regex("[a-z]+[.]").unwrap(), 4, "words."), Steering::Shortened);

    // A part that may end anywhere loses nothing until its deadline.
    let part = |pattern| Constraint::sequence([Constraint::regex(pattern).limited(2), Constraint::choice(["."])]);
    assert_eq!(steering(part("[a-z]+").compile().unwrap(), 99, "xy."), Steering::Shortened);
    assert_eq!(steering(part("[0-9]+").compile().unwrap(), 99, "98."), Steering::Decided);
    assert_eq!(steering(part("xy").compile().unwrap(), 99, "xy."), Steering::None);
}

#[test]
fn a_part_has_a_limit_of_its_own_which_is_saved() {
    let parts = [Constraint::until("</think>").limited(20), Constraint::regex("( and)*")];
    let compiled = Constraint::sequence(parts).compile().unwrap();
    for grammar in [Grammar::from_bytes(&compiled.to_bytes()).unwrap(), compiled] {
        let mut matcher = Matcher::new(&grammar, &vocabulary()).unwrap();
        assert_eq!((0..).take_while(|_| write(&mut matcher, " and")).count(), 16);
        assert!(write(&mut matcher, "</think>") && write(&mut matcher, &" and".repeat(50)));
        assert_eq!(matcher.steering(), Steering::Shortened);
        matcher.rollback(60).unwrap();
        assert_eq!((0..).take_while(|_| write(&mut matcher, " and")).count(), 6);
    }
    let may_be_empty = Constraint::sequence([Constraint::regex("a*").limited(2), Constraint::choice(["."])]);
    let writes = |text| write(&mut Matcher::new(&may_be_empty.compile().unwrap(), &vocabulary()).unwrap(), text);
    assert_eq!([".", "aa.", "aaa.", "aaaaaaaaa."].map(writes), [true, true, false, true]);

    let refusal =
        Matcher::new(&Constraint::until("</think>").limited(3).compile().unwrap(), &vocabulary()).unwrap_err();
    assert_eq!(refusal.to_string(), "a part has a `max_tokens` of 3, but its shortest text takes 4 tokens");
    assert!(Constraint::regex("a").limited(0).compile().is_err());
}

/// The least limit that is named, after checking that an output fits in it.
fn least_limit(schema: &str) -> usize {
    let (grammar, vocabulary) = (Grammar::json_schema(schema).unwrap(), vocabulary());
    let refusal = Matcher::with_max_tokens(&grammar, &vocabulary, 1).unwrap_err();
    let MatcherError::TooFewTokens { needed: Some(needed), .. } = refusal else { panic!("{refusal}") };
    let mut matcher = Matcher::with_max_tokens(&grammar, &vocabulary, needed).unwrap();
    while !matcher.is_complete() {
        let token = allowed(&mut matcher)[0];
        assert!(matcher.accept_token(token));
    }
    assert!(matcher.tokens().len() <= needed && Matcher::with_max_tokens(&grammar, &vocabulary, needed - 1).is_err());
    needed
}

#[test]
fn the_least_limit_counts_tokens_that_run_across_values() {
    assert_eq!(least_limit(r#"{"type": "array", "items": {"const": "a"}, "minItems": 100}"#), 201);
    // Zeros are the fewest bytes, but empty strings the fewest tokens: `["`, 49 times `","`, and `"]`.
    assert!((51..=56).contains(&least_limit(r#"{"type": "array", "minItems": 50}"#)));
    // Under one token a byte, the 60 shortest numbers take 171. Owing so many folds the debt.
    let distinct =
        least_limit(r#"{"type": "array", "items": {"type": "integer"}, "uniqueItems": true, "minItems": 60}"#);
    assert!(distinct < 215, "{distinct}");
    // The longest token has ten letters.
    assert!((802..807).contains(&least_limit(r#"{"type": "string", "minLength": 8000}"#)));
}

#[test]
fn a_choice_that_would_go_on_past_the_last_token_is_decided() {
    for (pattern, steering) in
        [("no( way)?", Steering::Decided), ("n[a-z ]*", Steering::Shortened), ("no", Steering::None)]
    {
        let mut matcher = Matcher::with_max_tokens(&Grammar::regex(pattern).unwrap(), &vocabulary(), 2).unwrap();
        assert!(write(&mut matcher, "no"));
        assert_eq!((allowed(&mut matcher), matcher.steering()), (vec![END], steering), "{pattern}");
    }
}

#[test]
fn a_vast_minimum_fits_in_a_limit_that_holds_it() {
    let grammar = Grammar::json_schema(r#"{"type": "string", "minLength": 8000000}"#).unwrap();
    assert!(Matcher::with_max_tokens(&grammar, &vocabulary(), 800_007).is_ok());
    assert!(Matcher::with_max_tokens(&grammar, &vocabulary(), 800_001).is_err());
}

#[test]
fn a_minimum_beside_a_large_pattern_takes_little_work() {
    let schema = r#"{"type": "string", "pattern": "^\\S+( \\S+){0,99}$", "minLength": 100}"#;
    let options = MatcherOptions::new().max_tokens(60).limits(Limits::new().work(100_000_000));
    let mut matcher = Matcher::with_options(&Grammar::json_schema(schema).unwrap(), &vocabulary(), &options).unwrap();
    assert!(write(&mut matcher, &format!("\"a{}\"", " and".repeat(40))) && matcher.is_complete());
}

#[test]
fn setting_a_limit_up_obeys_limits_and_cancellation() {
    let (grammar, vocabulary) = (note_then(r#"{"type": "number"}"#, KeyOrder::Any), vocabulary());
    let (options, cancellation) = (MatcherOptions::new().max_tokens(50), Cancellation::new());
    cancellation.cancel();
    // The second time, the grammar has its costs already.
    for _ in 0..2 {
        let make = |options: MatcherOptions| Matcher::with_options(&grammar, &vocabulary, &options).err();
        let refusal = make(options.clone().limits(Limits::new().work(1000)));
        assert!(matches!(refusal, Some(MatcherError::Limit { name: "work", value: 1000, .. })), "{refusal:?}");
        assert_eq!(make(options.clone().cancellation(cancellation.clone())), Some(MatcherError::Cancelled));
        assert_eq!(make(options.clone()), None);
    }
}
