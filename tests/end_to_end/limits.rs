//! Limits, cancellation, and steady memory.

use std::thread;

use fastrand::Rng;
use maskwright::{Cancellation, Compiler, Constraint, ErrorKind, Limits, Matcher, Vocabulary, VocabularyOptions};

use crate::sources::{self, Source};
use crate::support::{allowed, rounds, vocabulary_with};

/// One constraint of each kind that nests, `depth` levels deep.
fn nested(depth: usize) -> [Constraint; 5] {
    let wrap = |open: &str, core: &str, close: &str| [&open.repeat(depth), core, &close.repeat(depth)].concat();
    [
        Constraint::json_schema(wrap(r#"{"type": "array", "items": "#, "false", "}")),
        Constraint::json_schema(wrap(r#"{"not": "#, r#"{"type": "null"}"#, "}")),
        Constraint::regex(wrap("(a", "", ")?")),
        Constraint::lark(format!("start: {}", wrap("(\"a\" ", "", ")?"))),
        Constraint::gbnf(format!("root ::= {}", wrap("(\"a\" ", "", ")?"))),
    ]
}

#[test]
fn each_limit_is_named_with_the_way_past_it() {
    for (name, limits) in [
        ("source_bytes", Limits::new().source_bytes(50)),
        ("nesting", Limits::new().nesting(10)),
        ("states", Limits::new().states(5)),
        ("work", Limits::new().work(20)),
    ] {
        // A depth of its own, so that no cache holds the answer.
        for constraint in nested(30 + name.len()).into_iter().filter(|each| !each.text().unwrap().contains("not")) {
            let error = Compiler::new().limits(limits).compile(&constraint).expect_err(name);
            assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
            assert!(error.message().contains(name) && error.help().is_some(), "{error}");
            assert!(constraint.compile().is_ok(), "{constraint:?}");
        }
    }
}

#[test]
fn no_depth_overflows_a_small_stack() {
    let compile_all = || {
        for depth in [100, 490, 990, 100_000] {
            for constraint in nested(depth) {
                let kind = constraint.compile().err().map(|error| error.kind());
                assert!(kind == Some(ErrorKind::Limit) && depth > 100 || kind.is_none() && depth < 1_000, "{depth}");
            }
        }
    };
    thread::Builder::new().stack_size(512 << 10).spawn(compile_all).unwrap().join().unwrap();
}

#[test]
fn a_compile_is_cancelled_while_it_runs() {
    let cancellation = Cancellation::new();
    let switch = cancellation.clone();
    let compiler = Compiler::new().cancellation(cancellation).resolver(move |_| {
        switch.cancel();
        Some(r#"{"type": "object"}"#.into())
    });
    let error = compiler.compile(&Constraint::json_schema(r#"{"$ref": "other.json"}"#)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}

#[test]
fn memos_stay_within_their_bound_while_threads_compile() {
    const BOUND: usize = 1 << 20;
    let mut random = Rng::with_seed(5);
    let options = VocabularyOptions::new().limits(Limits::new().memo_bytes(BOUND));
    let vocabulary = vocabulary_with((0..3_000).map(|_| sources::text(&mut random, 1..5)), options);
    let serve = |vocabulary: &Vocabulary, seed| {
        let (mut random, mut kept) = (Rng::with_seed(seed), Vec::new());
        for _ in 0..rounds(60) {
            let Ok(grammar) = Source::random_schema(&mut random).constraint().compile() else { continue };
            let mut matcher = Matcher::new(&grammar, vocabulary).unwrap();
            for _ in 0..10 {
                assert!(random.choice(allowed(&mut matcher)).is_none_or(|token| matcher.accept_token(token)));
            }
            kept.push(grammar);
        }
        kept
    };
    let kept = thread::scope(|scope| {
        let vocabulary = &vocabulary;
        [1, 2, 3].map(|seed| scope.spawn(move || serve(vocabulary, seed))).map(|server| server.join().unwrap())
    });
    assert!(kept.iter().flatten().count() > 100);
    assert!((1..=BOUND).contains(&vocabulary.memo_bytes()), "{}", vocabulary.memo_bytes());
}
