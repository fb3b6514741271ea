use maskwright_ir::{Body, Budget, Module, reference, special};

use super::*;

fn compile(source: &str) -> Result<Module, Diagnostic> {
    let budget = Budget::default();
    let mut context = Context::new(&budget);
    let start = lower(source, &mut context)?;
    Ok(context.module.finish(start))
}

#[track_caller]
fn check(source: &str, accepted: &[&str], rejected: &[&str]) {
    let module = compile(source).unwrap();
    let mut matcher = reference::Matcher::new(&module);
    accepted.iter().for_each(|text| assert!(matcher.matches(text.as_bytes()), "{text:?} is rejected"));
    rejected.iter().for_each(|text| assert!(!matcher.matches(text.as_bytes()), "{text:?} is accepted"));
}

#[test]
fn rules_span_lines_and_recurse() {
    let source = "\u{FEFF}# sums\nroot ::=\n  sum\r\nsum ::= sum \"+\" an-atom # left\n  | an-atom\nan-atom ::= [0-9]+ | (\n \"(\" sum \")\"\n)";
    check(source, &["1", "12+(3+4)+5"], &["", "1+", "(1", "1 +2"]);
}

#[test]
fn classes_and_escapes_are_code_points() {
    check(
        r#"root ::= [^a-c\]é] [-+\x41-\u0043-] . "\"\\\t\U0001F600#""#,
        &["ü-\n\"\\\t😀#", "dC漢\"\\\t😀#"],
        &["é-x\"\\\t😀#", "]Ax\"\\\t😀#", "dDx\"\\\t😀#"],
    );
}

#[test]
fn repeats_count_with_and_without_leaves() {
    for unit in ["\"a\"", "[a]", "(\"a\" | \"(\" root \")\")"] {
        for (suffix, min, max) in [
            ("*", 0, 30),
            ("+", 1, 30),
            ("?", 0, 1),
            ("{3}", 3, 3),
            ("{2,}", 2, 30),
            ("{ 0, 20 }", 0, 20),
            ("{2}{2,3}", 4, 6),
        ] {
            let module = compile(&format!("root ::= {unit}{suffix} \"\" \".\"")).unwrap();
            let mut matcher = reference::Matcher::new(&module);
            for count in 0..=30 {
                let expected = (min..=max).contains(&count) && (suffix, count) != ("{2}{2,3}", 5);
                assert_eq!(
                    matcher.matches(("a".repeat(count) + ".").as_bytes()),
                    expected,
                    "{count} of {unit}{suffix}"
                );
            }
        }
    }
}

#[test]
fn the_inside_of_a_string_is_one_leaf() {
    let module = compile("root ::= \"'\" char* \"'\"\nchar ::= [^'\\\\] | \"\\\\\" [n']").unwrap();
    assert!(matches!(module.rules[..], [Rule { body: Body::Own(_), .. }, Rule { body: Body::Shared(_), .. }]));
}

#[test]
fn special_tokens_match_by_text_or_id() {
    let module = compile("root ::= <think> | <[7]>").unwrap();
    let mut matcher = reference::Matcher::new(&module);
    assert!(matcher.matches(&special::spell(1, b"<think>")) && matcher.matches(&special::spell(7, b"<s>")));
    assert!(!matcher.matches(b"<think>") && !matcher.matches(&special::spell(8, b"<s>")));
}

#[test]
fn a_negated_token_is_plain_text_without_that_token() {
    check("root ::= (!</think>)* \".\"", &["a <b> </think.", "."], &["a</think>."]);
    check("root ::= other+\nother ::= !<[1-3,9]>", &["any words"], &[""]);
    check("root ::= !<a>{2}", &["xy"], &["<a", "xyz"]);
}

#[test]
fn what_llama_cpp_can_never_match_is_empty() {
    check(r#"root ::= [a-cz-x\U00010000-\UFFFFFFFF]+ | "\uD83D""#, &["abc😀"], &["y", "z", ""]);
}

#[test]
fn xgrammar_has_hints_escapes_and_macros() {
    check("root ::= a.b \";\"\na.b[capture=\"x,y\"] ::= [0-9]{1,-1} (=\";\" | \"x\")", &["12;"], &["12", "12;;"]);
    check(r#"root ::= [^\0\f]+ "\e\x4e2d" ()"#, &["ab\x1b中"], &["a\x0c\x1b中"]);
    check(r#"root ::= Regex("\\s\\W.")"#, &["\u{FEFF}é\n"], &["\u{85}!a"]);
    check(r#"root ::= Regex("[kÉ].", flags="i")"#, &["K\r"], &["k\n", "éa", "\u{212A}a"]);
    check(r#"root ::= Regex("a+", flags="i") Substring("x", "yy", "z")"#, &["aA", "ayyz", "axyy"], &["ay", "axz"]);
    check("root ::= TagDispatch((\"<a>\", n), excludes=())\nn ::= [0-9]", &["x<a>1y", ""], &["<a>x"]);
    check(r#"root ::= "\x41B""#, &["AB"], &["\u{41B}"]);
    check("root ::= \"\\x41B\"\n%xgrammar", &["\u{41B}"], &["AB"]);
}

#[test]
fn a_compact_grammar_keeps_its_literals_and_its_notation() {
    let compact = |source| compact(source, &Budget::default());
    let source = "# top\n\nroot ::=  [#  \"]  </think> # c\r  <#a>\n\n  | \"/  #\" # d";
    assert_eq!(compact(source).unwrap(), "root ::= [#  \"] </think> <#a>\n| \"/  #\"");
    assert_eq!(compact("root ::= \"\\x41B\"\n%xgrammar").unwrap(), "%xgrammar\nroot ::= \"\\x41B\"");
    assert_eq!(compact("root ::= ("), None);
}

#[test]
fn mistakes_name_their_place() {
    for (source, message, marked) in [
        ("root ::= valeu\nvalue ::= \"a\"", "`valeu` is not defined", "valeu"),
        ("root ::= (\"a\"\nnext ::= \"b\"", "not closed", "("),
        ("root ::= \"a", "not closed", "\""),
        ("root ::= [\\d]", "no escape", "\\d"),
        ("root ::= \"a\"{3,2}", "counts", "{3,2}"),
        ("root ::= * é", "follows nothing", "*"),
        ("root ::= é", "unexpected", "é"),
        ("root ::= !<a", "not closed", "<"),
        ("root[lazy] ::= [a]+", "`lazy` is not supported", "lazy"),
        ("root ::= Regex(\"a\", json_string=true)", "json_string", "Regex(\"a\", json_string=true)"),
        ("root ::= Regex(\"(\")", "never closed", "Regex(\"(\")"),
        ("root: \"a\"", "expected a rule", "root"),
    ] {
        let error = compile(source).unwrap_err();
        assert!(error.message.contains(message), "{error}");
        assert_eq!(&source[error.place.span.unwrap()], marked);
    }
    assert!(compile("start ::= \"a\"").unwrap_err().message.contains("`root`"));
    assert!(compile(&format!("root ::= {}", "(".repeat(50_000))).unwrap_err().message.contains("nesting"));
}
