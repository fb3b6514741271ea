//! Constraints made of others, markers, and what a Lark grammar embeds.

use maskwright::{Compiler, Constraint, ErrorKind, Grammar, Matcher, Vocabulary, VocabularyOptions};

use crate::support::{END, allowed, matches, passes, rounds, vocabulary_with};

const ROLL: &str = r#"{"type": "object", "properties": {"sides": {"type": "integer", "minimum": 2}},
    "required": ["sides"], "additionalProperties": false}"#;

/// The first token after [`END`].
const MARKER: u32 = END + 1;
const OTHER_SPECIAL: u32 = END + 2;

fn with_special(marker: &str) -> Vocabulary {
    vocabulary_with([marker, "<pad>"], VocabularyOptions::new().special([MARKER, OTHER_SPECIAL]))
}

/// The bytes of `text`, with `token` for each `§`.
fn tokens(text: &str, token: u32) -> Vec<u32> {
    let pieces: Vec<Vec<u32>> = text.split('§').map(|piece| piece.bytes().map(u32::from).collect()).collect();
    pieces.join(&token)
}

fn tool_calls() -> Constraint {
    let call = |name: &str, arguments| {
        Constraint::sequence([Constraint::choice([name]), arguments, Constraint::marker("</call>")])
    };
    Constraint::free_text([
        ("<call>", call("roll", Constraint::json_schema(ROLL))),
        ("<call>", call("say", Constraint::regex("'[a-z]+'"))),
    ])
}

#[test]
fn a_negated_id_must_not_be_that_of_an_ordinary_token() {
    let vocabulary =
        crate::support::vocabulary_with(["<s>", "</think>"], maskwright::VocabularyOptions::new().special([257]));
    let refusal =
        |grammar: &Grammar| maskwright::Matcher::new(grammar, &vocabulary).err().map(|error| error.to_string());
    assert_eq!(refusal(&Grammar::gbnf("root ::= (!<[256-257,9999]>)*").unwrap()), None);

    let (cache, source) = (maskwright::GrammarCache::new(1 << 20), "root ::= (!<[257-258]>)*");
    let grammar = cache.compile(&Constraint::gbnf(source)).unwrap();
    let respelled = cache.compile(&Constraint::gbnf(format!("{source} # again"))).unwrap();
    for grammar in [Grammar::from_bytes(&grammar.to_bytes()).unwrap(), respelled, grammar] {
        assert!(refusal(&grammar).is_some_and(|message| message.contains("`!<[258]>`")));
    }
    assert!(Grammar::gbnf("root ::= (!<[7]>)*").unwrap().sample(1).is_ok());
}

#[test]
fn every_kind_of_constraint_composes() {
    let item = Constraint::alternatives([
        Constraint::lark("start: \"(\" start? \")\""),
        Constraint::gbnf("root ::= [a-c]{2}"),
        Constraint::json_schema(r#"{"type": "boolean"}"#),
    ]);
    let list = Constraint::sequence([item, Constraint::regex(";?")]).repeat(2..4).compile().unwrap();
    for text in ["(());ab", "truefalse;cc;"] {
        assert!(matches(&list, text), "{text}");
    }
    for text in ["ab", "ab;;ab", "abababab"] {
        assert!(!matches(&list, text), "{text}");
    }
    let maybe = || Constraint::regex("a?");
    assert!(
        matches(&maybe().repeat(3..).compile().unwrap(), "")
            && !matches(&maybe().repeat(..=2).compile().unwrap(), "aaa")
    );
    assert!(matches(&Constraint::sequence([]).compile().unwrap(), ""));
    assert!(maybe().repeat(..0).compile().unwrap().is_unsatisfiable());
}

#[test]
fn a_marker_is_a_special_token_or_plain_text() {
    let grammar =
        Constraint::sequence([Constraint::until("</think>"), Constraint::json_schema(ROLL)]).compile().unwrap();
    let text = r#"a < b, </thin é§{"sides":6}"#;
    let (special, merged) = (with_special("</think>"), vocabulary_with(["</think>"], VocabularyOptions::new()));
    for vocabulary in [&special, &merged] {
        assert!(passes(&grammar, vocabulary, &tokens(text, MARKER)));
        assert!(passes(&grammar, vocabulary, &tokens(&text.replace('§', "</think>"), MARKER)));
        assert!(!passes(&grammar, vocabulary, &tokens(&format!("§{text}"), MARKER)));
    }
    let first = allowed(&mut Matcher::new(&grammar, &special).unwrap());
    assert!(first.contains(&MARKER) && !first.contains(&OTHER_SPECIAL) && !first.contains(&END));
}

#[test]
fn prose_holds_any_number_of_blocks() {
    let grammar = tool_calls().compile().unwrap();
    for text in ["", "no <calls> <cal", r#"<<call>roll{"sides":20}</call> and <call>say'hi'</call>."#] {
        assert!(matches(&grammar, text), "{text}");
    }
    for text in ["<call>", r#"<call>roll{"sides":1}</call>"#, r#"<call>say{"sides":2}</call>"#, "<call>say'hi'."] {
        assert!(!matches(&grammar, text), "{text}");
    }
    assert!(passes(&grammar, &with_special("<call>"), &tokens("so §say'hi'</call>", MARKER)));
}

#[test]
fn free_text_stops_at_the_first_marker_as_a_search_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut word = |lengths| (0..rng.usize(lengths)).map(|_| ['a', 'a', 'é'][rng.usize(..3)]).collect::<String>();
    for _ in 0..rounds(60) {
        let (one, other) = (word(1..=4), word(2..=4));
        let until = Constraint::until(&one).compile().unwrap();
        let without =
            Constraint::free_text([&one, &other].map(|marker| (marker, Constraint::alternatives([])))).compile();
        assert_eq!(without.is_err(), one != other && (one.contains(&other) || other.contains(&one)), "{one} {other}");
        for text in (0..20).map(|_| word(0..=7)) {
            assert_eq!(
                matches(&until, &text),
                text.find(&one).is_some_and(|at| at + one.len() == text.len()),
                "{one} in {text}"
            );
            let is_free = !text.contains(&one) && !text.contains(&other);
            assert!(without.iter().all(|without| matches(without, &text) == is_free), "{one} or {other} in {text}");
        }
    }
}

#[test]
fn a_composed_grammar_is_saved_with_its_source() {
    let parts = [Constraint::until("</think>"), tool_calls().repeat(1..=2), Constraint::lark("start: A\n%import .a.A")];
    let compiler = Compiler::new().resolver(|path| (path == "a.lark").then(|| "A: \"!\"".into()));
    let grammar = compiler.compile(&Constraint::sequence(parts)).unwrap();
    let loaded = Grammar::from_bytes(&grammar.to_bytes()).unwrap();
    assert_eq!(loaded.constraint(), grammar.constraint());
    assert!(matches(&loaded, "hm</think><call>say'a'</call>!"));
    assert_eq!(loaded.constraint().compile().unwrap().to_bytes(), grammar.to_bytes());
}

#[test]
fn mistakes_name_their_part_and_huge_compositions_are_refused() {
    let error =
        Constraint::sequence([Constraint::regex("a"), Constraint::regex("b(").named("second")]).compile().unwrap_err();
    assert_eq!((error.place().document(), error.place().text()), (Some("second"), Some("b(")));
    assert_eq!(Constraint::until("").compile().unwrap_err().kind(), ErrorKind::Invalid);

    let run = || {
        let nest = |levels, copies| {
            (0..levels).fold(Constraint::regex("a"), |part, _| Constraint::sequence(vec![part; copies]))
        };
        assert!(matches(&Grammar::from_bytes(&nest(100, 1).compile().unwrap().to_bytes()).unwrap(), "a"));
        for huge in [nest(101, 1), nest(100_000, 1), nest(60, 2)] {
            assert_eq!(huge.compile().unwrap_err().kind(), ErrorKind::Unsupported);
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_lark_grammar_embeds_schemas_and_special_tokens() {
    let grammar =
        Grammar::lark(format!("start: (NAME %json {ROLL})+ <|done|>\nNAME: /[a-z]+/\n%ignore \" \"")).unwrap();
    let vocabulary = with_special("<|done|>");
    assert!(passes(&grammar, &vocabulary, &tokens(r#"hit {"sides": 20} hurt{"sides":6} §"#, MARKER)));
    assert!(!passes(&grammar, &vocabulary, &tokens(r#"hit{"sides":1}§"#, MARKER)));
    assert!(!passes(&grammar, &vocabulary, &tokens(r#"hit{"sides":2}§"#, OTHER_SPECIAL)));
    assert!(Matcher::new(&grammar, &with_special("<|other|>")).is_err());

    let by_id = Grammar::lark(format!("start: <[{OTHER_SPECIAL}-999]>")).unwrap();
    assert_eq!(allowed(&mut Matcher::new(&by_id, &vocabulary).unwrap()), [OTHER_SPECIAL]);
}

#[test]
fn a_special_token_that_the_vocabulary_lacks_is_named() {
    let grammar = Grammar::lark("start: \"a\" <|absent|> | \"b\" <|done|>").unwrap();
    let error = Matcher::new(&grammar, &with_special("<|done|>")).err().unwrap();
    assert!(error.to_string().contains("<|absent|>"), "{error}");
}
