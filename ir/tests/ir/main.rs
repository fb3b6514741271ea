//! Tests of the reference matcher, the verifier, the text form and DOT, on small written modules.

use maskwright_ir::reference::Matcher;
use maskwright_ir::{Module, dot, text, verify_final};

fn module(rules: &str) -> Module {
    text::parse(&format!("start main\n{rules}")).unwrap()
}

/// Asserts which texts are whole, which only begin one, and which do neither.
#[track_caller]
fn assert_language(rules: &str, whole: &[&str], begun: &[&str], dead: &[&str]) {
    let module = module(rules);
    let mut matcher = Matcher::new(&module);
    for (texts, expected) in [(whole, (true, true)), (begun, (false, true)), (dead, (false, false))] {
        for text in texts {
            assert_eq!((matcher.matches(text.as_bytes()), matcher.is_live(text.as_bytes())), expected, "{text:?}");
        }
    }
}

#[test]
fn the_reference_runs_nullable_and_left_recursive_calls() {
    let balanced = "rule main 0: accept call main -> 1 1: '(' -> 2 2: call main -> 3 3: ')' -> 4 4: accept";
    assert_language(balanced, &["", "()", "(()())()"], &["(", "()(("], &[")", "())"]);
    assert_language("rule main 0: 'a' -> 1 1: call main -> 2 2: accept", &[], &[], &["", "a"]);
}

#[test]
fn the_reference_looks_ahead_at_counts_and_filters() {
    let gap = "rule main count 2.. 0: 'a' tick -> 3 'b' tick -> 1 1: 'b' tick -> 2 2: 'b' tick -> 3 3: accept";
    assert_language(gap, &["bbb"], &["", "bb"], &["a"]);
    let filtered =
        "rule main 0: 'x' -> 1 'y' -> 2 1: call word first [ 'b' ] -> 3 2: call word first [ 'z' ] -> 3 3: accept
                    leaf word 0: 'a'..'b' -> 1 1: accept 'a' -> 1";
    assert_language(filtered, &["xb", "xba"], &["x"], &["xa", "y"]);
}

#[test]
fn the_reference_runs_every_operation() {
    let flags =
        "rule main 0: 'a' { any_clear(0) set(0) } -> 0 'b' { any_clear(40) set(40) } -> 0 '.' { all_set(40) } -> 1
                 1: accept";
    assert_language(flags, &["b.", "ba.", "ab."], &["a"], &["aa", "a.", "bab"]);
    let multiples = "rule main 0: '0'..'9' { digit(25) reaches(25,0,1) } -> 1
                     1: accept { reaches(25,0,0) } '0'..'9' { digit(25) reaches(25,0,0) } -> 2 2: accept";
    assert_language(multiples, &["0", "25", "50", "75"], &["2", "7"], &["1", "26", "9"]);
    let distinct = "rule main 0: accept 'a' { begin_item() record_byte() claim(2) } -> 1
                    1: ',' { record_end() claim(1) } -> 0 'b' { record_byte() claim(1) } -> 0";
    assert_language(distinct, &["a,ab", "aba,"], &["a,a"], &["a,a,", "abab", "a,aba"]);
}

#[test]
fn the_verifier_refuses_an_effect_on_a_left_recursive_call() {
    let with = |first: &str| {
        let main = "rule main 0: call first -> 1 'x' -> 2  1: call other { set(0) } -> 2  2: accept";
        text::parse(&format!("start main {main} rule other 0: call main -> 1 1: accept leaf first {first}"))
    };
    assert!(with("0: 'a' -> 1 1: accept").is_ok());
    assert_eq!(with("0: accept 'a' -> 0").unwrap_err().problem, "a left-recursive call has an effect");
}

#[test]
fn the_verifier_refuses_a_tick_on_a_call_that_may_read_nothing() {
    let parsed = text::parse("start main rule main count 1..2 0: call blank tick -> 1 1: accept leaf blank 0: accept");
    assert_eq!(parsed.unwrap_err().problem, "a call that is not plain may match the empty text");
}

#[test]
fn the_verifier_names_each_breach_of_the_final_form() {
    for (rules, problem) in [
        ("rule main 0: empty -> 1 1: accept", "state 0: an edge is empty"),
        ("rule main 0: accept 'b' -> 0 'a' -> 0", "state 0: the edges are not sorted and distinct"),
        ("rule main 0: accept 'a'..'c' -> 0 'c' -> 0", "state 0: two byte ranges overlap in part"),
        ("rule main 0: accept 'a' -> 1 1:", "state 1: it cannot finish"),
        ("rule main 0: accept 'a' -> 1 1: call main -> 0", "state 1: a callee matches the empty text"),
        ("rule main count 2..2 0: 'a' tick -> 1 1: accept", "its bounds cannot be met"),
        ("rule main 0: 'a' -> 1 call main -> 1 1: accept", "it leads into left recursion"),
        ("rule main 0: 'a' -> 1 1: call main -> 2 2: accept", "it matches nothing"),
        (
            "rule main 0: accept call a first [ 'b' ] -> 0 leaf a 0: 'a' -> 1 1: accept",
            "state 0: a filter leaves nothing",
        ),
    ] {
        assert_eq!(verify_final(&module(rules)).unwrap_err().to_string(), format!("rule 0 `main`: {problem}"));
    }
    assert_eq!(verify_final(&module("rule main 0:")), Ok(()));
}

#[test]
fn a_parse_error_names_its_line_and_cause() {
    for (rules, error) in [
        ("rule main\n0: 'ab' -> 0", "line 3: expected an edge, found `'ab'`"),
        ("rule main\n0: call other -> 0", "line 3: expected the name of a rule, found `other`"),
        ("rule main\n1: accept", "line 3: expected `0:`, found `1:`"),
        ("rule main 0: 'a' ->", "line 2: expected a state, found the end"),
        ("rule main 0:\nrule main 0:", "line 3: `main` is defined twice"),
        ("leaf main 0: call main -> 0", "line 2: a leaf has a call or an effect"),
        ("rule main 0: 'a' -> 7", "line 2: state 0: an edge leads to a state that does not exist"),
        ("rule main 0: empty tick -> 0", "line 2: state 0: an empty edge ticks or has an effect"),
        ("rule main 0: 'a' { digit(0) } -> 0", "line 2: state 0: a modulus is out of range"),
    ] {
        assert_eq!(text::parse(&format!("start main\n{rules}")).unwrap_err().to_string(), error);
    }
}

#[test]
fn names_and_bytes_stay_text_when_printed() {
    let mut module = module("rule main 0: accept '\"' -> 0 '\\' -> 0 '#' -> 0 '.'..':' -> 0 ''' -> 0 0x0a -> 0");
    module.rules[0].name = "a \"} b".into();
    let printed = text::print(&module);
    let windows_copy = format!("\u{feff}{}", printed.replace('\n', "\r\n"));
    assert_eq!(text::parse(&windows_copy).unwrap().rules[0].automaton(), module.rules[0].automaton());
    let drawn = dot(&module);
    for label in [r#"label="rule a____b""#, r#"[label="'\"'"]"#, r#"[label="'\\'"]"#, r#"[label="0x0a"]"#] {
        assert!(drawn.contains(label), "{label} is not in {drawn}");
    }
}
