//! The syntax of each dialect, refusals, and counted repeats.

use fastrand::Rng;
use maskwright_ir::{Budget, Exceeded, Module, reference, verify};

use super::{Dialect, lower};
use crate::text::Language;
use crate::text::tests::by_definition;
use crate::{Context, Diagnostic, Kind};

fn lowered(pattern: &str) -> Result<Module, Diagnostic> {
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let start = lower(pattern, &mut context)?;
    let module = context.module.finish(start);
    verify(&module).unwrap();
    Ok(module)
}

#[track_caller]
fn check(dialect: Dialect, cases: &[(&str, &[&str], &[&str])]) {
    for (pattern, accepted, rejected) in cases {
        let language = Language::pattern(pattern, dialect, &Budget::default()).unwrap();
        accepted.iter().for_each(|text| assert!(language.contains(text), "{pattern} rejects {text:?}"));
        rejected.iter().for_each(|text| assert!(!language.contains(text), "{pattern} accepts {text:?}"));
    }
}

#[test]
fn a_constraint_takes_python_and_javascript_syntax() {
    check(
        Dialect::Whole,
        &[
            (r"(?P<n>a)(?<m>b)(?#c)+", &["abb"], &["abc"]),
            (r"\x41\u0042\U00000043\u{44}\x{45}\106\0\cJ\/\-", &["ABCDEF\0\n/-"], &[]),
            (r"\uD83D\uDE00|[\uD83D\uDE01-\uD83D\uDE02]|\uD83D", &["😀", "😂"], &["😃", ""]),
            (r"a{,2}b{}c{x", &["b{}c{x", "aab{}c{x"], &["aaab{}c{x"]),
            (r"[]a][^]b]", &["]a"], &["a]", "ab"]),
            (r"x[^]", &["x\n"], &["x"]),
            (r"[\w-.][a-][[:digit:][]", &["--1", ".a["], &["/a1", "ab1"]),
            (r"\d\w\s", &["1_\u{2003}"], &["١_ ", "1é "]),
            (r"\W[^\d]\S", &["-é_", "€x€"], &["é--", "-١-", "--\x1C"]),
            (r"[\w\W][\s\S][^\W\d](?a:\W)", &["é\x1Caé"], &["--1-", "--é-"]),
            (r"(?!\W).|\W*+é", &["a"], &["é", "-é"]),
            (r"(?a)\s", &[" "], &["\u{2003}"]),
            (r"\pL\p{Script=Greek}\P{Lu}", &["aβc"], &["abc", "aβC"]),
            (r"(?i)é[^k](?-i:x)", &["Éax"], &["éKx", "é\u{212A}x", "éaX"]),
            (r"((?i)a)a", &["Aa"], &["AA"]),
            ("(?x) a \\  [ ] # note\n b +", &["a  bb"], &["ab"]),
            (r".(?s:.)", &["\r\n"], &["\n\n"]),
            (r"a$\n?", &["a", "a\n"], &[]),
            (r"a\Z\n?", &["a"], &["a\n"]),
            (r"(?m)a$\n^b", &["a\nb"], &[]),
            (r"a*+a|b{1,2}+b", &["bbb"], &["aa", "bb"]),
            (r".*\bis\b.*(?<!\.)", &["it is so"], &["this", "it is."]),
        ],
    );
}

#[test]
fn a_schema_pattern_is_an_ecma_search() {
    check(
        Dialect::Search,
        &[
            ("b+", &["abc", "\nb"], &["ac"]),
            ("^a|b$", &["ax", "xb"], &["xa", "b\n"]),
            ("^.$", &["😀"], &["\r", "\u{2028}"]),
            (r"^\s$", &["\u{FEFF}"], &["\u{85}"]),
            (r"^\w\d$", &["a1"], &["é1", "a١"]),
            ("^[^]*[a]$", &["\na"], &["b"]),
            ("^[^][]+$", &["a"], &["[", "]"]),
            ("a[]", &[], &["a", "a[]"]),
            (r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$", &["-1.5", ".5"], &["", "-.", "1.2.3"]),
        ],
    );
}

#[test]
fn a_terminal_has_pythons_unicode_classes() {
    check(
        Dialect::Python,
        &[
            (r"\d\w\w\s", &["١é²\x1c"], &["²aa ", "1a\u{301} "]),
            (r"(?a:\w)", &["a"], &["é"]),
            (r"(?i)[a-z]", &["İ", "ı", "ſ", "\u{212A}"], &["é"]),
            (r"(?ai)k", &["K"], &["\u{212A}"]),
            (r"[[:alpha:]]", &[":]"], &["x"]),
        ],
    );
}

#[test]
fn a_refusal_names_the_construct_and_its_place() {
    for (pattern, kind, place, words) in [
        (r"(a)\1b", Kind::Unsupported, r"\1", "back-reference"),
        (r"(?<x>é)\k<x>b", Kind::Unsupported, r"\k<x>", "back-reference"),
        ("(a(?-1)?b)", Kind::Unsupported, "(?-1)", "recursion"),
        ("(?P<x>a)(?P=x)b", Kind::Unsupported, "(?P=x)", "back-reference"),
        ("a(?>b)", Kind::Unsupported, "(?>", "atomic group"),
        ("(a)(?(1)b)", Kind::Unsupported, "(?(", "conditional group"),
        ("(ab)*+", Kind::Unsupported, "*+", "possessive"),
        ("a(b(c)", Kind::Invalid, "(", "never closed"),
        ("a)", Kind::Invalid, ")", "closes no group"),
        ("a[bc", Kind::Invalid, "[bc", "never closed"),
        ("[az-é9-0]", Kind::Invalid, "9-0", "backwards"),
        ("a|{2}", Kind::Invalid, "{2}", "nothing to repeat"),
        ("a**", Kind::Invalid, "*", "nothing to repeat"),
        ("a{3,2}", Kind::Invalid, "{3,2}", "minimum"),
        ("a{99999999999}", Kind::Invalid, "{99999999999}", "at most"),
        (r"\p{Nope}", Kind::Invalid, r"\p{Nope}", "property"),
        (r"a\qb", Kind::Invalid, r"\q", "unknown"),
        (r"\u12", Kind::Invalid, r"\u12", "hexadecimal"),
        ("a\\", Kind::Invalid, "\\", "backslash"),
    ] {
        let error = lowered(pattern).unwrap_err();
        assert_eq!((error.kind, &pattern[error.place.span.clone().unwrap()]), (kind, place), "{pattern}");
        assert!(error.message.contains(words), "{pattern}: {error}");
    }
}

#[test]
fn no_nesting_overflows_a_small_stack() {
    let nested = |open: &str, close: &str, depth| format!("{}a{}", open.repeat(depth), close.repeat(depth));
    let test = move || {
        assert!(reference::Matcher::new(&lowered(&nested("(b|", ")+", 1000)).unwrap()).matches(b"ab"));
        assert!(reference::Matcher::new(&lowered(&(nested("(?=(?<!b", "))", 16) + "a")).unwrap()).matches(b"a"));
        lowered(&nested("(b", "){1,300}", 1000)).unwrap();
        assert_eq!(lowered(&nested("(", ")", 50_000)).unwrap_err().kind, Kind::Limit(Exceeded::Nesting(1000)));
        assert_eq!(lowered(&nested("(?=", ")", 33)).unwrap_err().kind, Kind::Unsupported);
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn large_repeats_are_counted_not_unrolled() {
    for pattern in [
        "[a-z]{1,1000000}",
        r"^(?!none$)\w{5,1000000}$",
        r"^\d{1,100000}-([a-z]+ ){2,100000}$",
        "(((((a{1,40}){1,40}){1,40}){1,40}){1,40})b",
        "(a{1,9999},){1,9999}",
        "([a-z]{1,80} ?){1,20}",
    ] {
        let states: usize = lowered(pattern).unwrap().rules.iter().map(|rule| rule.automaton().state_count()).sum();
        assert!(states < 20, "{pattern} has {states} states");
    }
}

#[test]
fn counted_repeats_keep_their_language() {
    let (mut rng, mut accepted) = (Rng::with_seed(4), 0);
    for pattern in [
        "(aé){129,131}b?",
        "a{0,260}(ab?){2,130}",
        "(a*é?){129,130}b",
        "(a{257,258}b){1,2}|é{3,}",
        "(a{0,257}b?){2}",
        "(a{257}|b)+",
        "(a{2}){129,130}é*",
        "(a{129,130}){0,2}b*",
        "((a{1,3}){2,44}){2}",
        "(a{2,13}b?){3,20}",
        "(a{0,13}é?){1,20}b?",
    ] {
        let module = lowered(pattern).unwrap();
        let mut matcher = reference::Matcher::new(&module);
        for _ in 0..25 {
            let mut run = || {
                let count = rng.choice([0, 1, 2, 128, 129, 130, 131, 132, 257, 258, 259, 260, 261, 264, 265]).unwrap();
                rng.choice(["a", "a", "aé", "ab"]).unwrap().repeat(count) + rng.choice(["", "b"]).unwrap()
            };
            for text in [run(), run(), run() + &run()] {
                let expected = by_definition(pattern, Dialect::Whole, &text);
                assert_eq!(matcher.matches(text.as_bytes()), expected, "{pattern} on {text}");
                accepted += usize::from(expected);
            }
        }
    }
    assert!(accepted > 50, "{accepted}");
}

#[test]
fn many_copies_of_a_wide_class_share_one_leaf() {
    let budget = &Budget::default();
    let mut context = Context::new(budget);
    let start = lower(r"(?i)(\p{L}{1,50} ){1,200}\b.", &mut context).unwrap();
    let module = context.module.finish(start);
    assert!(budget.spent() < 20_000_000, "{}", budget.spent());
    let mut matcher = reference::Matcher::new(&module);
    for (letters, expected) in [(50, true), (51, false)] {
        assert_eq!(matcher.matches(format!("Olé {} x", "ж".repeat(letters)).as_bytes()), expected);
    }
    assert!(!matcher.matches("a€ x".as_bytes()));
}
