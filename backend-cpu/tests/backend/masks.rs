use maskwright_backend_cpu::Matcher;
use maskwright_frontend::json_text::KeyRest;
use maskwright_frontend::{Context, regex, words};
use maskwright_ir::{
    Accept, AutomatonBuilder, Bounds, Budget, ByteSet, Label, ModuleBuilder, Op, Rule, StateId, random, text,
};
use maskwright_options::TextOptions;

use crate::{cases, emit, from_regex, from_text, random_tokens, vocabulary, walk};

/// Words, punctuation, characters of every length, and bytes that are no text.
const PIECES: &[&[u8]] = &[
    b"a",
    b"b",
    b"c",
    b"ab",
    b"z",
    b"q",
    b"A",
    b"Z",
    b"0",
    b"7",
    b"_",
    b"-",
    b" ",
    b"\n",
    b".",
    b"\"",
    b"\\",
    b":",
    b",",
    b"\x01",
    b"\xC3\xA9",
    b"\xC2\xA0",
    b"\xE2\x80\xA8",
    b"\xE6\xBC\xA2",
    b"\xF0\x90\x90\x80",
    b"\xE6",
    b"\xE6\xBC",
    b"\xA9",
    b"\xED\xA0",
    b"\xE0\x80",
    b"\xC3",
];

#[test]
fn masks_of_random_modules_equal_trying_every_token() {
    let digits: Vec<&[u8]> = [&b"0123012345"[..]].iter().flat_map(|digits| digits.chunks(1)).collect();
    let vocabularies = [(5, 3), (300, 8), (2500, 12)].map(|(count, longest)| {
        vocabulary(&random_tokens(&mut fastrand::Rng::with_seed(1), &digits, count, longest), 1 << 26)
    });
    for seed in 0..cases(400) {
        let mut random = fastrand::Rng::with_seed(seed);
        let module = random::module(&mut |bound| random.u32(..bound));
        let vocabulary = vocabularies[[0, 1, 1, 1, 0, 1, 1, 2][seed as usize % 8]].clone();
        let mut matcher = Matcher::new(emit(module.clone()), vocabulary).unwrap();
        walk(&mut matcher, &mut random, 6, &|| format!("seed {seed}:\n{}", text::print(&module)));
    }
}

fn random_pattern(random: &mut fastrand::Rng) -> String {
    const CLASSES: &[&str] = &[
        "[a-z]",
        "[a-z]",
        "[A-Za-z0-9_]",
        "[a-z-]",
        ".",
        r"\S",
        "[^\"]",
        "(?s:.)",
        "[ -~]",
        "[^a]",
        "[a-zé]",
        "[a-c]",
        "[0-9]",
        "[0-9a-f]",
        "(?:[a-z]|0[A-Z])",
        "-",
        "\"",
        "(?:[a-z]+-)",
        r#"(?:[^"\\]|\\.)"#,
    ];
    const COUNTS: &[&str] = &["", "*", "+", "+", "?", "{2}", "{3,5}", "{1,9}", "{4,}", "{0,35}"];
    let parts = random.usize(1..=3);
    (0..parts).map(|_| format!("{}{}", random.choice(CLASSES).unwrap(), random.choice(COUNTS).unwrap())).collect()
}

#[test]
fn masks_of_wide_leaves_in_a_row_equal_trying_every_token() {
    let vocabulary = vocabulary(&random_tokens(&mut fastrand::Rng::with_seed(2), PIECES, 4000, 40), 1 << 26);
    for seed in 0..cases(150) {
        let mut random = fastrand::Rng::with_seed(seed);
        let patterns: Vec<String> = (0..random.usize(1..=3)).map(|_| random_pattern(&mut random)).collect();
        let budget = Budget::default();
        let mut context = Context::new(&budget);
        let mut row = AutomatonBuilder::default();
        let mut end = StateId::START;
        for pattern in &patterns {
            end = row.then(end, Label::call(regex::lower(pattern, &mut context).unwrap()));
        }
        row.set_accept(end, Accept::Yes);
        let start = context.module.add(Rule::own("row", row.finish()));
        let mut matcher = Matcher::new(emit(context.module.finish(start)), vocabulary.clone()).unwrap();
        walk(&mut matcher, &mut random, 10, &|| format!("seed {seed}: {patterns:?}"));
    }
}

#[test]
fn masks_of_patterns_that_stay_forked_equal_trying_every_token() {
    let vocabulary = vocabulary(&random_tokens(&mut fastrand::Rng::with_seed(5), PIECES, 4000, 40), 1 << 26);
    for (seed, pattern) in (0..).zip([r"(.{1,5}[a-c.]){1,60}z", "[a-z.]*[a-c][a-z.]{24}-?", "(?:.*a.{20}){2,3}"]) {
        let tables = from_regex(pattern);
        assert!(tables.bodies().flat_map(|body| body.states()).any(|state| state.forks()), "{pattern}");
        let mut matcher = Matcher::new(tables, vocabulary.clone()).unwrap();
        walk(&mut matcher, &mut fastrand::Rng::with_seed(seed), 16, &|| pattern.into());
    }
}

#[test]
fn masks_of_runs_of_digits_and_letters_equal_trying_every_token() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut tokens = random_tokens(&mut random, &[b"0", b"1", b"2", b"5", b"9"], 500, 5);
    tokens.extend(random_tokens(&mut random, &[b".", b"a", b"f", b"q", b"a", b"f", b"Z", b"1"], 2000, 7));
    let vocabulary = vocabulary(&tokens, 1 << 26);
    let patterns = [
        r"(0|[1-9][0-9]{0,2})\.[0-9]{2}",
        "25[0-5]|2[0-4][0-9]|1?[0-9]{1,2}",
        "[0-9a-f]{4}Z[0-9]+",
        r"[a-z]{1,4}(\.[a-z]{2,3})+",
        r"(\.[A-Za-z]{0,300}){2}1",
        r"\.(?!faq)[a-z]{3,}",
    ];
    for pattern in patterns.into_iter().cycle().take(4 * patterns.len()) {
        let mut matcher = Matcher::new(from_regex(pattern), vocabulary.clone()).unwrap();
        walk(&mut matcher, &mut random, 8, &|| pattern.into());
    }
}

#[test]
fn masks_of_text_without_many_words_equal_trying_every_token() {
    let mut random = fastrand::Rng::with_seed(7);
    let letters: [&[u8]; 4] = [b"a", b"b", b"q", b"\xC3\xA9"];
    let words = random_tokens(&mut random, &letters, 150, 5).into_iter().skip(256);
    let bans: Vec<String> = words.map(|word| String::from_utf8(word).unwrap()).collect();
    let pieces = [&letters[..], &letters, &[b" ", b" ", b"A", b"\"", b"\xC3"]].concat();
    let vocabulary = vocabulary(&random_tokens(&mut random, &pieces, 3000, 9), 1 << 26);
    for (min, max) in [(0, Bounds::UNLIMITED), (0, 4), (3, 900), (2, 3)] {
        let budget = Budget::default();
        let mut context = Context::new(&budget);
        let text = words::text(&TextOptions { bans: bans.clone(), max_words: None }, &mut context).unwrap();
        let mut module = context.module.finish(text);
        module.rules[text.index()] = module.rule(text).clone().counted(Bounds { min, max });
        let tables = emit(module);
        assert!(tables.words().len() > 30_000, "the leaf is too small for passes ahead of time");
        let mut matcher = Matcher::new(tables, vocabulary.clone()).unwrap();
        walk(&mut matcher, &mut random, 20, &|| format!("from {min} to {max} words"));
    }
}

/// Any number of keys, each followed by a comma, but each of `declared` by a colon, and if `once`, only once.
fn open_keys(declared: &[&str], once: bool) -> maskwright_ir::Module {
    let mut module = ModuleBuilder::default();
    let rest = module.add(Rule::shared("rest", KeyRest::START.leaf()));
    let mut keys = AutomatonBuilder::default();
    let (after_declared, after_other) = (keys.state(), keys.state());
    keys.edge(after_declared, Label::byte(b':'), StateId::START);
    keys.edge(after_other, Label::byte(b','), StateId::START);
    keys.set_accept(after_other, Accept::Yes);
    let mut pending = vec![(String::new(), StateId::START)];
    while let Some((prefix, state)) = pending.pop() {
        let mut taken: ByteSet = declared.iter().filter_map(|key| key.strip_prefix(&prefix)?.bytes().next()).collect();
        for byte in taken.iter() {
            pending.push((format!("{prefix}{}", char::from(byte)), keys.then(state, Label::byte(byte))));
        }
        if let Some(flag) = declared.iter().position(|key| *key == prefix).map(|flag| flag as u32) {
            let unseen = module.effect(vec![Op::AnyClear([flag].into_iter().collect()), Op::Set(flag)]);
            keys.edge(state, Label { effect: once.then_some(unseen), ..Label::byte(b'"') }, after_declared);
            taken.insert(b'"');
        }
        keys.edge(state, Label::filtered_call(rest, module.filter(!taken)), after_other);
    }
    let start = module.add(Rule::own("keys", keys.finish()));
    module.finish(start)
}

#[test]
fn masks_of_open_keys_equal_trying_every_token() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut tokens = random_tokens(&mut random, PIECES, 1500, 9);
    tokens.extend(random_tokens(&mut random, &[b"a", b"b", b"\"", b"\":", b"\",", b"ab\":"], 1500, 9));
    let vocabulary = vocabulary(&tokens, 1 << 26);
    for once in [false, true] {
        let tables = emit(open_keys(&["a", "ab", "abba", "b", "bb"], once));
        assert!(tables.start().covered_call().is_some());
        for prefix in ["", "a", "ab", "abb", "abba", "b", "a\":", "a\":a", "ab\":b\":", "z\",b"] {
            let mut matcher = Matcher::new(tables.clone(), vocabulary.clone()).unwrap();
            assert!(prefix.bytes().all(|byte| matcher.accept_token(byte.into())));
            walk(&mut matcher, &mut random, 3, &|| format!("open keys, once: {once}"));
        }
    }
}

#[test]
fn calls_may_nest_deeper_than_walks_do() {
    let rules =
        (0..3000).map(|n| format!("rule r{n} count 0..9 0: call r{} tick -> 1 1: accept 'b' tick -> 1\n", n + 1));
    let tables = from_text(&format!("start r0\n{} rule r3000 0: 'a' -> 1 1: accept", rules.collect::<String>()));
    let vocabulary = vocabulary(&random_tokens(&mut fastrand::Rng::with_seed(4), &[b"a", b"b"], 30, 4), 1 << 26);
    let mut matcher = Matcher::new(tables, vocabulary).unwrap();
    let run = move || walk(&mut matcher, &mut fastrand::Rng::with_seed(4), 2, &|| "a chain of calls".into());
    std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap();
}
