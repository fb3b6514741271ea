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
    check("start: a \"!\"\na[suffix=\"\"]: /[a-z]+/", &["ab!"], &["!"]);
}

#[test]
fn a_stop_is_read_again_where_all_that_follows_begins_with_it() {
    let check = |after: &str, stop: &str, accepted: &[&str], rejected: &[&str]| {
        check(&format!("n[stop={stop}]: /.*/\nstart: n {after}"), accepted, rejected);
    };
    check(r#""\nAge: " /[0-9]+/"#, r#""\n""#, &["Bob\nAge: 3"], &["Bob\n\nAge: 3"]);
    check(r#"";" "x""#, r#"";""#, &["ab;x", ";x"], &["ab;;x"]);
    check(r#"(/;x|;y/ | ";z")?"#, r#"";""#, &["a;y", "a;z"], &["a;", "a;;x"]);
    check(r#""</a>!""#, r#""</a>""#, &["</</a>!"], &["</a></a>!"]);
    check(r#"".x""#, "/[.!]/", &["a.x", "a!.x"], &["a..x", "a!x"]);

    check("", r#"";""#, &["a;"], &["a"]);
    check(r#"(";x" | "y")"#, r#"";""#, &["a;;x", "a;y"], &["a;x", "ay"]);
    check("/;+x/", r#"";""#, &["a;;x"], &["a;x"]);
    check("\";x\"\n%ignore \" \"", r#"";""#, &["a; ;x"], &["a;x"]);
}

#[test]
fn a_json_string_holds_no_raw_delete() {
    let value = |text: &str| [format!("\"{text}\""), format!("{{\"{text}\":1}}"), format!("{{\"a\":1,\"b{text}\":1}}")];
    let [taken, refused] = ["~", "~\u{7F}"].map(value);
    check("start: %json {}", &taken.each_ref().map(String::as_str), &refused.each_ref().map(String::as_str));
}

#[test]
fn ignored_text_is_that_of_the_innermost_grammar_that_goes_on() {
    let list = "start: \"[\" j (\",\" j)* \"]\"\nj: %json {\"type\": \"integer\"}\n%ignore \" \"";
    check(list, &["[1 ,2 ]"], &["[1, 2]", "[ 1]"]);
    check("start: \"a\" (\"b\" | %json {})\n%ignore \" \"", &["a b", "a{}"], &["a {}"]);
    check("start: %json {\"type\": \"object\"}+ \"!\"\n%ignore \"#\"", &["{}\n{} !"], &["{}#{}!", "{}#!"]);
    let nested = |ignored| format!("start: \"c\" %lark {{\nstart: \"a\" \"b\"?\n{ignored}\n}} \"d\"\n%ignore \" \"");
    check(&nested("%ignore \"_\""), &["ca_b d", "ca_d"], &["c ab d", "ca d", "cab_d"]);
    check(&nested("%ignore \" \""), &["c a b d", "ca d"], &[" cad"]);
}

#[test]
fn the_lexer_reads_on_across_the_edges_of_inner_grammars() {
    check("start: %json {\"type\": \"number\"} \".\"", &["1.5.", "-1e3."], &["1.", "-0."]);
    check("start: %json {\"type\": \"integer\"} /[.1]/", &["1.", "01"], &["11"]);
    check("start: %json {} \".\"", &["1.5.", "[1].", "true."], &["1."]);
    check("start: /a[n1]*/ %json {}", &["a{}", "antrue", "a-1", "a21"], &["anull", "a1"]);
    check("start: /a+/ %lark {\nstart: /[ab]/ /c*/\n} /[cd]/", &["abc", "abcd"], &["aad", "abcc"]);
}

/// `count` items such as `k7;`, each at most once.
fn in_any_order(start: &str, end: &str, item: &str, count: usize) -> String {
    let item = |bit| format!(" | \"k{bit}\" {item} p::set_bit({bit}) %if bit_clear({bit})\n");
    format!("start: {start}\np::_: {end}\n{}", String::from_iter((0..count).map(item)))
}

#[test]
fn many_items_come_in_any_order() {
    check(&in_any_order("p::0", "\"\"", "\";\"", 64), &["", "k63;k1;k10;"], &["k1;k63;k1;", "k64;"]);
    let all = String::from_iter((0..20).rev().map(|bit| format!("k{bit} =1;")));
    let source =
        in_any_order("(\"{\" p::0)+", "\"}\" %if is_ones([0:20])", "\"=\" %json {} \";\"", 20) + "%ignore \" \"";
    let lacking = format!("{{{}}}", all.replace("k7 =1;", ""));
    check(&source, &[&format!("{{{all}}} {{{all}}}")], &["{}", &lacking, &format!("{{{all}k0=1;}}")]);
    let source = in_any_order("p::0", "\"\" %if and(bit_set(3), bit_set(30))", "\";\"", 40);
    check(&source, &["k30;k2;k3;"], &["", "k3;", "k30;k2;"]);
}

#[test]
fn items_that_the_lexer_tells_apart_by_the_parameter_get_a_rule_for_each_value() {
    let last = "k0;k1;k2;k3;k4;k5;k6;";
    check(&(in_any_order("p::0", "\"\"", "\";\"", 7) + "%ignore \" \""), &["k1; ", last], &[&format!("{last} ")]);
    let source = in_any_order("p::0", "\"\"", "/0?;/", 7) + " | \"k10\" p::set_bit(7) %if bit_clear(7)";
    check(&source, &["k10k10;"], &["k10;"]);
    let source = in_any_order("p::0 \";!\"", "\"\"", "v", 7) + "v[stop=\";\"]: /a*/";
    check(&source, &["k1;;!", &format!("{last}!")], &["k1;!", &format!("{last};!")]);

    let source = in_any_order("p::0", "\"\" %if bit_count_ge(_, 2)", "\";\"", 30);
    let budget = Budget::new(maskwright_ir::Limits { work: 2_000_000, ..Default::default() }, None);
    let error = lower(&source, &LarkOptions::new().dialect(Dialect::Llguidance), &mut Context::new(&budget));
    assert!(error.unwrap_err().help.unwrap().contains("each value of a parameter"));
}

#[test]
fn no_flag_waits_for_an_item_that_has_no_text() {
    let endless = r##"%json {"type": "array", "minItems": 1, "items": {"$ref": "#"}}"##;
    let source = in_any_order("p::0 | \"!\"", "\"\" %if is_ones([0:8])", "\";\"", 7);
    let source = format!("{source} | {endless} p::set_bit(7) %if bit_clear(7)");
    let (module, _) = compile(&source, &LarkOptions::new().dialect(Dialect::Llguidance)).unwrap();
    check_module(&module, &["!"], &["k0;"]);
    assert!(module.rules.iter().all(|rule| !rule.has_registers() || rule.name != "p::_"));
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
        ("start: n %json {\"type\": \"object\"}\nn[stop=\"{\"]: /.*/", "`stop` is not supported in `n`"),
        ("start: (n | m) \";\"\nn[stop=\";\"]: /.*/\nm[suffix=\";\"]: /.*/", "`stop` is not supported in `n`"),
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
