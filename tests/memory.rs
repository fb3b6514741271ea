//! The limit on work bounds a compile's memory, in every frontend. This is a binary of its own, since it counts all that
//! the process allocates.

#![cfg(feature = "compile")]

use maskwright::{Compiler, Constraint, Dialect, ErrorKind, LarkOptions, Limits, Parser, TextOptions, Unit};
use peak_alloc::PeakAlloc;
use serde_json::{Map, Value, json};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// The default limits, the cap of 500 MB and the inputs are all this many times smaller here.
const SCALE: usize = 32;
const CAP: usize = 500_000_000 / SCALE;

/// `count` words of seven letters that have little in common.
fn words(count: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| (0..7).map(|_| random.lowercase()).collect()).collect()
}

fn schemas(size: usize) -> Vec<Value> {
    let integer = |name| (name, json!({"type": "integer"}));
    vec![
        json!({"enum": words(size / 10)}),
        json!({"const": vec![0; size / 2]}),
        json!({"properties": Map::from_iter(words(size / 30).into_iter().map(integer))}),
        json!({"properties": {"a".repeat(size): {}}}),
        json!({"required": words(size / 10)}),
        json!({"prefixItems": vec![json!({}); size / 3]}),
    ]
}

fn regexes(size: usize) -> Vec<String> {
    vec![
        format!(r"(ab?){{1,{}}}\b", size / 4),
        words(size / 8).join("|"),
        r"\b".repeat(size / 2),
        (0x10000..).filter_map(char::from_u32).take(size / 200).map(|it| format!("[^{it}]")).collect(),
    ]
}

fn gbnf_bodies(size: usize) -> Vec<String> {
    vec![
        format!("(\"a\" root?){{0,{}}}", size / 3),
        format!("\"{}\"", "a".repeat(size)),
        "[^a] ".repeat(size / 10),
        ".".repeat(size),
        "|".repeat(size),
        format!("Substring({}\"a\")", "\"a\",".repeat(size / 4)),
        "<[1-99999998]>".repeat(size / 14),
    ]
}

fn lark_bodies(size: usize) -> Vec<String> {
    vec![
        format!("(\"a\" start \"b\")~0..{}", size / 4),
        format!(r"/(\w{{1,50}} ){{1,{}}}x/", 1 + size / 20_000),
        format!("\"a\"{}", "|".repeat(size)),
        format!("\"{}\"", "a".repeat(size)),
        format!("\"{}\"", words(size / 10).join("\"|\"")),
        format!("{}\na: \"a\"", "a ".repeat(size / 2)),
    ]
}

/// Sources of about `size` bytes, or with counts of that order.
fn hostile(size: usize) -> Vec<Constraint> {
    let mut all = vec![
        Constraint::choice(words(size / 7)),
        Constraint::substring(words(size / 7).concat(), Unit::Character),
        Constraint::text_with(TextOptions::new().ban(words(size / 8))),
    ];
    let excludes = json!({"type": "structural_tag", "format": {"type": "any_text", "excludes": words(size / 10)}});
    all.push(Constraint::structural_tag(excludes.to_string()));
    let summary = Constraint::text_with(TextOptions::new().ban(words(size / 1_000)).max_words(200));
    for schema in [json!({"items": {"maxLength": 2000}}), json!({"items": {"maxLength": 2000}, "uniqueItems": true})] {
        for content in [summary.clone(), summary.clone().repeat(1..=2), all[1].clone()] {
            all.push(Constraint::json_schema(schema.to_string()).strings([("/items", content)]));
        }
    }
    all.extend(schemas(size).iter().map(|schema| Constraint::json_schema(schema.to_string())));
    all.extend(regexes(size).into_iter().map(Constraint::regex));
    all.extend(gbnf_bodies(size).iter().map(|body| Constraint::gbnf(format!("root ::= {body}"))));
    let plain = LarkOptions::new();
    for options in [plain.clone().parser(Parser::Lalr), plain.clone().dialect(Dialect::Llguidance), plain] {
        all.extend(
            lark_bodies(size).iter().map(|body| Constraint::lark_with(format!("start: {body}"), options.clone())),
        );
    }
    all
}

#[test]
fn no_compile_passes_the_cap() {
    let limits = Limits::new().work(200_000_000 / SCALE as u64).states(4_000_000 / SCALE).cache_bytes(0);
    let compiler = Compiler::new().limits(limits.source_bytes((32 << 20) / SCALE));
    let (mut over, mut refused) = (Vec::new(), 0);
    for size in [400_000, 1_300_000, 4_000_000, 30_000_000].map(|size| size / SCALE) {
        for constraint in hostile(size) {
            let before = ALLOCATOR.current_usage();
            ALLOCATOR.reset_peak_usage();
            let outcome = compiler.compile(&constraint);
            let peak = ALLOCATOR.peak_usage() - before;
            let text = constraint.text().unwrap_or_default();
            over.extend(
                (peak > CAP).then(|| format!("{peak} bytes at size {size}: {:?} {text:.40}", constraint.kind())),
            );
            if let Err(error) = outcome {
                assert_eq!(error.kind(), ErrorKind::Limit, "{text:.40}: {error}");
                refused += 1;
            }
        }
    }
    assert!(over.is_empty(), "over {CAP} bytes:\n{}", over.join("\n"));
    assert!(refused > 50, "only {refused} inputs reach a limit");
}
