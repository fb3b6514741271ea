//! llguidance's dialect. The verdicts are those of llguidance 1.9.1.

use super::*;

#[track_caller]
fn check(source: &str, accepted: &[&str], rejected: &[&str]) {
    check_with(&LarkOptions::new().dialect(Dialect::Llguidance), source, accepted, rejected);
}

#[test]
fn a_terminal_is_a_set_of_texts() {
    check("start: /a|ab/ /<.+?>/", &["ab<x>y>"], &["b<x>"]);
    check("start: A\nA: /a|b/ \"c\" /[\\w--\\d]/", &["acé"], &["a", "ac1"]);
    check("start: my-rule{2,} \"\\x41\\u00e9\" \"\" /x*/\nmy-rule: \"a\"..\"c\"", &["abAé", "abcAéxx"], &["aAé"]);
    check("start: T\nT: (/[a-z]+/ & ~(/.*/ \"no\" /.*/)) \"!\"", &["on!"], &["snow!", "!"]);
    check("start: %regex {\"substring_words\": \"the big, red fox\"} \"!\"", &["big, red!", "!"], &["ig!", "the red!"]);
    check("start: ESCAPED_STRING\n%import common.ESCAPED_STRING", &["\"a\n\\\"\""], &["\"a\"b\""]);
    check("start: /[a-z]{0,40}/ \"!\"", &["!", &("a".repeat(40) + "!")], &[&("a".repeat(41) + "!")]);
}

#[test]
fn the_lexer_reads_as_far_as_any_expected_terminal_can() {
    check("start: \"a\" \"bd\" | \"abc\"", &["abc"], &["abd"]);
    check("start: x \"bd\" | \"-\" x \"abc\"?\nx: \"a\"? | \"(\" x \")\"", &["abd", "-abc"], &["-aabd"]);
    check("start: \"if\" \"1\" | /[a-z]+/ \"2\"", &["if1", "if2", "iffy2"], &["iffy1"]);
}

#[test]
fn all_readings_of_a_text_share_one_lexer() {
    check("start: \"a\" \",\" \"b\" | /[ab]/ \",b!\"", &["a,b!", "b,b!"], &["a,b"]);
    check("start: /[ab]/ \",\" \"b\" | \"a\" \",b!\"", &["b,b", "a,b!"], &["a,b"]);
    check("start: \"a\" | /[ab]/ \",\"\n%ignore \" \"", &["a ", "b ,"], &["b "]);
}

#[test]
fn readings_in_different_recursive_rules_go_abreast() {
    let source = "start: a | b\na: \"x\" \".\"+ | \"(\" a \")\"\nb: \"x\" \"..!\" | \"[\" b \"]\"";
    check(source, &["x.", "(x..)", "x..!", "[x..!]"], &["x.."]);
    let source = "start: a | b\na: \"(\" a \")\" | \"x\"\nb: \"(\" b \")\" | \"[\" b \"))\" | \"x\" | \"y\"";
    check(source, &["(((x)))", "([(y))))", "((y))"], &["((x)", "[x)"]);
}

#[test]
fn readings_that_leave_their_rules_at_different_times_narrow_each_other() {
    let source = "start: a \",\" \"b\" | \"(\"* \"x\" \",b!\"\na: \"(\" a \")\"? | \"x\"";
    let (module, warnings) = compile(source, &LarkOptions::new().dialect(Dialect::Llguidance)).unwrap();
    check_module(&module, &["(x),b", "((x,b!"], &["(x,b", "x,b"]);
    assert_eq!(warnings[0].kind, Kind::Narrowed);
}

#[test]
fn ignored_text_comes_neither_first_nor_last() {
    check("start: \"a\" \"b\"\n%ignore \" \"", &["a  b"], &[" ab", "ab "]);
    check("start: \"a\"+\n%ignore \" \"", &["a "], &[" a"]);
    let settings = "%llguidance {\"allow_initial_skip\": true, \"ignore_once\": true}";
    check(&format!("{settings}\nstart: \"a\" \"b\"\n%ignore \" \""), &[" a b"], &["a  b"]);
}

#[test]
fn attributes_end_a_rule_at_its_first_match() {
    check("start: a \"!\"\na[lazy, capture]: /.*;/", &["x;!"], &["x;y;!"]);
    check("start: a \"!\"\na[suffix=END]: /.*/\nEND: \"</a>\"", &["<b></a>!"], &["</a></a>!", "x!"]);
    check("start: a \"!\"\na[stop=\"X\"]: /[a-z]*/", &["abX!"], &["ab!"]);
}

#[test]
fn parameters_and_inner_grammars() {
    let source = "start: list::0\nlist::_: \"a\" list::incr([0:2]) %if lt([0:2], 2)\n \
        | \"b\" list::set_bit(2) %if not(bit_set(2))\n | \"\" %if bit_count_ge(_, 1)";
    check(source, &["aba", "b"], &["", "aaa", "bb"]);
    check("start: \"<\" %lark {\n start: \"}\" a // }\n a: /[}]/\n} a\na: \">\"", &["<}}>"], &["<}>>"]);
}

#[test]
fn plain_lark_points_to_the_dialect() {
    for source in ["start: \"a\"{1,2}", "start: \"a\" \"\"", "start: /a*/", "start[lazy]: /a+/", "start: ~\"b\""] {
        let (module, warnings) = compile(source, &LarkOptions::new()).unwrap();
        check_module(&module, &["a"], &["b"]);
        assert!(warnings[0].message.contains("llguidance"), "{warnings:?}");
        for options in [LarkOptions::new().dialect(Dialect::Lark), LarkOptions::new().parser(Parser::Lalr)] {
            assert!(compile(source, &options).unwrap_err().help.unwrap().contains("dialect=\"llguidance\""));
        }
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    for (source, name) in [
        ("start[temperature=0.5]: /a/", "temperature"),
        ("start: @other", "@other"),
        ("%llguidance {\"allow_invalid_utf8\": true}\nstart: \"a\"", "allow_invalid_utf8"),
        ("start: \"a\" & \"b\"", "`&`"),
        ("start: a::_\na::_: \"a\"", "parameter"),
        ("start: /a\\b/", "word boundaries"),
    ] {
        let error = compile(source, &LarkOptions::new().dialect(Dialect::Llguidance)).unwrap_err();
        assert!(error.message.contains(name), "{source}: {error}");
    }
}
