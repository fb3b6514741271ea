//! The grammar cache.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use maskwright::{Compiler, Constraint, Detail, GrammarCache, JsonSchemaOptions, Whitespace};

fn is_hit(cache: &GrammarCache, constraint: Constraint) -> bool {
    let before = cache.stats().hits;
    cache.compile(&constraint).unwrap();
    cache.stats().hits > before
}

#[test]
fn the_key_ignores_layout_and_nothing_else() {
    let cache = GrammarCache::new(usize::MAX);
    let schema = r#"{"properties": {"a b": true, "c": true}}"#;
    let compact = JsonSchemaOptions::new().whitespace(Whitespace::Compact);
    for (constraint, expected) in [
        (Constraint::json_schema(schema), false),
        (Constraint::json_schema("{\r\n\t\"properties\":{\"a b\" : true,\"c\":true}\n}\n").named("other.json"), true),
        (Constraint::json_schema(r#"{"properties": {"c": true, "a b": true}}"#), false),
        (Constraint::json_schema(r#"{"properties": {"ab": true, "c": true}}"#), false),
        (Constraint::json_schema_with(schema, compact), false),
        (Constraint::json_schema(schema).document("a.json", "true"), false),
        (Constraint::lark("start: \"a b\" | /c d/"), false),
        (Constraint::lark("// greeting\nstart:   \"a b\"  | /c d/\n\n"), true),
        (Constraint::lark("start: \"a b\" | /c  d/"), false),
        (Constraint::lark("start: </think> /a#b/"), false),
        (Constraint::lark("start: </think> /a#c/"), false),
        (Constraint::gbnf("root ::= <a#b>"), false),
        (Constraint::gbnf("root ::= <a#c>"), false),
        (Constraint::json_schema(r#"{"const": 1}"#).repeat(..), false),
        (Constraint::json_schema(r#"{"const":1}"#).repeat(..), true),
        (Constraint::json_schema(r#"{"const":2}"#).repeat(..), false),
        (Constraint::regex("a b"), false),
        (Constraint::regex("a  b"), false),
        (Constraint::choice(["a b"]), false),
    ] {
        assert_eq!(is_hit(&cache, constraint.clone()), expected, "{constraint:?}");
    }
}

#[test]
fn a_malformed_source_does_not_borrow_a_valid_one() {
    let cache = GrammarCache::new(usize::MAX);
    cache.json_schema(r#"{"const": 12}"#).unwrap();
    assert!(cache.json_schema(r#"{"const": 1 2}"#).is_err());
    assert_eq!(cache.stats().entries, 1);
}

#[test]
fn the_least_recently_used_goes_first() {
    let probe = GrammarCache::new(usize::MAX);
    probe.regex("a").unwrap();
    let cache = GrammarCache::new(probe.stats().bytes * 2);
    let hits = ["a", "b", "a", "c", "a", "b"].map(|pattern| is_hit(&cache, Constraint::regex(pattern)));
    assert_eq!(hits, [false, false, true, false, true, false]);
    cache.regex(&"too large ".repeat(100)).unwrap();
    let stats = cache.stats();
    assert_eq!((stats.misses, stats.evictions, stats.entries, stats.bytes), (5, 2, 2, probe.stats().bytes * 2));
    cache.clear();
    assert_eq!((cache.stats().entries, cache.stats().bytes), (0, 0));
}

#[test]
fn the_sources_of_parts_count_toward_the_bound() {
    let cache = GrammarCache::new(10_000);
    let wordy = Constraint::json_schema(format!(r#"{{"const": 1, "title": "{}"}}"#, "a".repeat(10_000)));
    cache.compile(&Constraint::sequence([wordy])).unwrap();
    assert_eq!(cache.stats().entries, 0);
}

#[test]
fn concurrent_requests_compile_once() {
    let compiles = Arc::new(AtomicUsize::new(0));
    let counter = compiles.clone();
    let compiler = Compiler::new().resolver(move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
        // Holds the first compile open while the other threads arrive.
        std::thread::sleep(std::time::Duration::from_millis(50));
        Some("true".into())
    });
    let (cache, barrier) = (GrammarCache::with_compiler(usize::MAX, compiler), Barrier::new(8));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                barrier.wait();
                cache.json_schema(r#"{"$ref": "other.json"}"#).unwrap();
            });
        }
    });
    assert_eq!((compiles.load(Ordering::Relaxed), cache.stats().misses, cache.stats().hits), (1, 1, 7));
}

#[test]
fn a_hit_holds_nothing_of_the_first_callers_text() {
    let cache = GrammarCache::new(usize::MAX);
    let pairs = [
        (Constraint::lark("start: \"a\" // first tenant"), Constraint::lark("start: \"a\"")),
        // This one has a warning, since nothing satisfies `b`.
        (Constraint::lark("start: \"a\" | b // first tenant\nb: b"), Constraint::lark("start: \"a\" | b\n\n\nb: b")),
        (Constraint::regex("a").named("first tenant"), Constraint::regex("a")),
        (
            Constraint::json_schema(r#"{"format": "odd"}"#).named("first"),
            Constraint::json_schema("\n{\"format\":\"odd\"}"),
        ),
        (Constraint::gbnf("root ::= \"a\" # first tenant").repeat(..), Constraint::gbnf("root ::= \"a\"").repeat(..)),
    ];
    for (first, second) in pairs {
        assert!(!is_hit(&cache, first) && is_hit(&cache, second.clone()));
        let (cached, own) = (cache.compile(&second).unwrap(), second.compile().unwrap());
        assert_eq!((cached.constraint(), cached.warnings()), (own.constraint(), own.warnings()));
        assert_eq!(cached.describe(Detail::Full), own.describe(Detail::Full));
        assert_eq!(cached.to_bytes(), own.to_bytes());
    }
}

#[test]
fn a_refusal_quotes_only_its_own_callers_text() {
    let compiler = Compiler::new().resolver(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        None
    });
    let (cache, barrier) = (GrammarCache::with_compiler(usize::MAX, compiler), Barrier::new(2));
    let request = |name| {
        barrier.wait();
        let error = cache.compile(&Constraint::json_schema(r#"{"$ref": "other.json"}"#).named(name)).unwrap_err();
        assert_eq!(error.place().document(), Some(name));
    };
    std::thread::scope(|scope| {
        scope.spawn(|| request("first"));
        request("second");
    });
}
