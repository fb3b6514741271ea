//! Lark's meaning, case by case. The Python package's tests compare random grammars with Lark itself.

mod lalr;
mod llguidance;

use maskwright_ir::{Budget, Exceeded, Module, reference, special};

use super::*;
use crate::Kind;

fn compile(source: &str, options: &LarkOptions) -> Result<(Module, Vec<Diagnostic>), Diagnostic> {
    compile_beside(&[], source, options)
}

fn compile_beside(
    documents: &[(&str, &str)],
    source: &str,
    options: &LarkOptions,
) -> Result<(Module, Vec<Diagnostic>), Diagnostic> {
    compile_within(&Budget::default(), documents, source, options)
}

fn compile_within(
    budget: &Budget,
    documents: &[(&str, &str)],
    source: &str,
    options: &LarkOptions,
) -> Result<(Module, Vec<Diagnostic>), Diagnostic> {
    let mut context = Context::new(budget);
    context.library.given.extend(documents.iter().map(|&(path, text)| (path.into(), text.into())));
    let start = lower(source, options, &mut context)?;
    Ok((context.module.finish(start), context.warnings))
}

#[track_caller]
fn check_with(options: &LarkOptions, source: &str, accepted: &[&str], rejected: &[&str]) {
    check_module(&compile(source, options).unwrap().0, accepted, rejected);
}

#[track_caller]
fn check_module(module: &Module, accepted: &[&str], rejected: &[&str]) {
    let mut matcher = reference::Matcher::new(module);
    accepted.iter().for_each(|text| assert!(matcher.matches(text.as_bytes()), "{text:?} is rejected"));
    rejected.iter().for_each(|text| assert!(!matcher.matches(text.as_bytes()), "{text:?} is accepted"));
}

#[track_caller]
fn check(source: &str, accepted: &[&str], rejected: &[&str]) {
    check_with(&LarkOptions::default(), source, accepted, rejected);
}

#[test]
fn decorations_change_no_text() {
    let source = "\u{FEFF}?start.2: _pair -> one // comment\n  # another\n\n  | kept \\\n \"!\"\r\n_pair: [\"a\"] \"b\"~2..3\n!kept: X\nX.-1: \"x\"i";
    check(source, &["abb", "bbb", "X!"], &["ab", "abbbb", "x"]);
}

#[test]
fn a_terminal_takes_its_whole_match() {
    let source = "start: name \"from\" name\nname: NAME | \"(\" name \")\"\nNAME: /[a-z]+/\n%ignore \" \"";
    check(source, &["a from b", " (a)fromb ", "a fromb"], &["afrom b", "a b from c"]);
    check("start: /1(23)?/ \"2\" /[34]/", &["124", "12323"], &["123"]);
}

#[test]
fn alternatives_of_a_terminal_go_widest_first_and_those_of_a_regex_in_order() {
    check("start: A \"b\"? \".\"\nA: \"a\" | \"ab\"", &["a.", "ab.", "abb."], &["abbb."]);
    check("start: /a|ab/ \"b\"? \".\"", &["a.", "ab."], &["abb."]);
    check("start: /<.+?>/", &["<a>", "<>>"], &["<a>b>"]);
    check("start: /x(|a)*/", &["x"], &["xa"]);
}

#[test]
fn a_recursion_costs_only_the_texts_that_reach_it() {
    let source = r#"start: "x" | /a(?!(?>(?<r>\((?&r)*\))))/ | /(<(?:>|(?1)>))/"#;
    let (module, warnings) = compile(source, &LarkOptions::new()).unwrap();
    check_module(&module, &["x", "<>"], &["a", "<<>>", "<<>"]);
    assert!(warnings[0].kind == Kind::Narrowed && warnings[0].message.contains("recursion"), "{warnings:?}");
}

#[test]
fn the_parts_of_a_terminal_are_joined_as_text() {
    check("start: A\nA: /a|b/ \"c\"", &["a", "bc"], &["ac"]);
    check(r#"start: /[^\\"]/ "\x41\n\d\\\"" /\x2e/"#, &["\\A\n\\d\\\"z"], &["\"A\n\\d\\\"z"]);
}

#[test]
fn lookaround_sees_the_neighbours() {
    check("start: /[a-]/ /\\bif\\b/ /[a-]/?", &["-if", "-if-"], &["aif", "-ifa"]);
    check("start: /a(?=bc)/ \"b\" /[cd]/", &["abc"], &["abd"]);
    check("start: /[ab]/~2 /(?<!ab)c$/ /\\n+/?", &["bbc", "bac\n"], &["abc", "bac\n\n"]);
    check("start: \"a\"? /^b/", &["b"], &["ab"]);
}

#[test]
fn dynamic_complete_ends_early_except_in_ignored_text() {
    let options = LarkOptions::new().lexer(Lexer::DynamicComplete);
    check_with(&options, "start: /[a-z]+/ \"s\" \" !\"?\n%ignore / +/", &["cats", "cat  s !"], &["s"]);
    check_with(&options, "start: \"a\" \"b\" / c/\n%ignore / +(?=.)/", &["a  b c"], &["ab  c"]);
    check_with(&options, "start: /a+\\b/ \"a\"", &["aa"], &["a"]);
}

#[test]
fn a_name_that_is_none_of_many_keywords_ends_early_only_past_them() {
    let keywords = ["select", "from", "where", "group", "order", "having", "limit", "join"].join("|");
    let source = format!("start: NAME \"x\"? \".\"\nNAME: /(?!(?:{keywords})\\b)[a-z]+/");
    let (module, warnings) = compile(&source, &LarkOptions::new().lexer(Lexer::DynamicComplete)).unwrap();
    check_module(&module, &["sel.", "selectx.", "abx."], &["select.", "from."]);
    assert!(matches!(&warnings[..], [warning] if warning.message.contains("does not end early")), "{warnings:?}");
}

#[test]
fn a_counted_terminal_that_ends_early_is_called_from_a_chain() {
    let source = "start: WORD~2..8 \".\"\nWORD: /[a-z]{1,2}/\n%ignore \" \"";
    let module = compile(source, &LarkOptions::new().lexer(Lexer::DynamicComplete)).unwrap().0;
    let (most, too_many) = ("a ".repeat(8) + ".", "a ".repeat(9) + ".");
    check_module(&module, &["ab.", " a bcd .", &most], &["a.", &too_many]);
    assert_eq!(module.rules.iter().filter(|rule| &*rule.name == "repeat").count(), 1);
}

#[test]
fn recursion_at_either_end_keeps_its_meaning() {
    check(
        "start: start \"+\" start | \"-\" start | start \"!\" | \"(\" start \")\" | \"1\"",
        &["-1!+-(1+1)!"],
        &["1-", "!1", "1+"],
    );
    check(
        "start: a \".\" | \"y\" dead\na: b | \"x\" |\nb: a | a a | b\ndead: dead | \"y\" dead",
        &["xxx.", "."],
        &["y.", "yy"],
    );
}

#[test]
fn counted_repeats_nest_without_multiplying() {
    check("start: ((\"a\" \"b\"?)~5)~4..5", &[&"ab".repeat(20), &"a".repeat(25)], &[&"a".repeat(21)]);
    let module = compile("start: (((\"a\"~100)~100)~100)~100", &LarkOptions::default()).unwrap().0;
    assert!(module.rules.iter().map(|rule| rule.automaton().state_count()).sum::<usize>() < 1_000);
}

#[test]
fn a_long_counted_terminal_takes_a_counter_unless_its_ends_differ() {
    let source = "start: /[^;]{2,300}/ \";\"";
    check(source, &["éa;", &("é".repeat(300) + ";")], &["é;", &("a".repeat(301) + ";")]);
    let module = compile(source, &LarkOptions::default()).unwrap().0;
    assert!(module.rules.iter().all(|rule| rule.automaton().state_count() < 30));
    check("start: /a{1,20}/ \"a\"?", &[&"a".repeat(21)], &[&"a".repeat(22)]);
    check("start: /a{1,20}/ \"a\"", &[&"a".repeat(21)], &["aa"]);
    check("start: /.{0,20}?;/", &["ab;"], &["a;b;"]);
}

#[test]
fn templates_take_literals_rules_and_templates() {
    let source = "start: list{apply{wrap, \"a\"}, /[,;]/}\nlist{x, s}: x | list{x, s} s x\napply{f, x}: f{f{x}}\nwrap{x}: \"(\" x \")\"";
    check(source, &["((a))", "((a));((a)),((a))"], &["(a)", "((a)),"]);
    check("start: first{\"a\", first{/b*/, start}}\nfirst{x, y}: x", &["a"], &["b"]);
}

#[test]
fn imports_rename_override_and_extend() {
    let documents = [
        ("lib/list.lark", "list: item (SEP item)*\nitem: \"?\"\n%import .marks.COMMA -> SEP\n%ignore \" \""),
        ("lib/marks.lark", "COMMA: \",\""),
    ];
    let source = "start: list\nSEP: \";\"\n%import .lib.list (list, item)\n%import common (INT, DIGIT)\n%override item: INT\n%extend DIGIT: \"x\"";
    check_module(&compile_beside(&documents, source, &LarkOptions::new()).unwrap().0, &["1,2x"], &["?", "1, 2", "1;2"]);
    check("start: INT DIGIT\n%import common (INT, DIGIT)\n%override DIGIT: \"x\"", &["12x"], &["xx"]);
    check("start: \"a\" \"b\"\n%import unicode.WS\n%ignore WS", &["a\u{a0}\nb"], &["a\u{2003}b"]);
}

#[test]
fn every_common_terminal_compiles() {
    let samples = [
        ("SIGNED_NUMBER", "-1.5e+3", "1e"),
        ("SIGNED_FLOAT", "+.5", "5"),
        ("HEXDIGIT", "F", "g"),
        ("CNAME", "_a1", "1a"),
        ("WORD", "aB", "a1"),
        ("ESCAPED_STRING", r#""a\"\\""#, r#""a"b""#),
        ("WS", " \t\r\n\x0c", "\x0b"),
        ("WS_INLINE", " \t", "\n"),
        ("NEWLINE", "\r\n\n", "\r"),
        ("C_COMMENT", "/* *\n*/", "/**/*/"),
        ("CPP_COMMENT", "// a", "//\n"),
        ("SH_COMMENT", "# a", "a"),
        ("SQL_COMMENT", "-- a", "-a"),
    ];
    for (name, good, bad) in samples {
        check(&format!("start: X\n%import common.{name} -> X"), &[good], &[bad]);
    }
}

#[test]
fn runs_of_ignored_text_can_be_bounded() {
    let options = LarkOptions::new().max_ignored(3).start("pair");
    check_with(&options, "pair: \"a\" \"b\"\n%ignore \" \"\n%ignore /é+/", &["   a éébéé "], &["a  é b", "    ab"]);
}

#[test]
fn special_tokens_are_terminals() {
    let module = compile("start: /a+/ END | <[^3-1199,7]> \"b\"\nEND: <|end|>\n%ignore \" \"", &LarkOptions::default())
        .unwrap()
        .0;
    let mut matcher = reference::Matcher::new(&module);
    assert!(matcher.matches(&[b"aa ", &special::spell(5, b"<|end|>")[..]].concat()) && !matcher.matches(b"a<|end|>"));
    for id in [0, 2, 3, 7, 1000, 1199, 1200, 99_999_999] {
        assert_eq!(matcher.matches(&[&special::spell(id, b"<s>")[..], b"b"].concat()), !(3..1200).contains(&id));
    }
}

#[test]
fn an_impossible_symbol_gets_a_warning() {
    for (source, marked, hint) in [
        ("start: \"[\" /.+/ \"]\"", "\"]\"", "dynamic_complete"),
        ("start: word | word word\nword: /[a-z]+/ ", "word", "dynamic_complete"),
        ("start: \"a\" | loop\nloop: \"b\" loop", "loop", "recursion"),
    ] {
        let warnings = compile(source, &LarkOptions::default()).unwrap().1;
        assert_eq!((warnings.len(), warnings[0].kind), (1, Kind::Unsatisfiable), "{warnings:?}");
        assert_eq!(&source[warnings[0].place.span.clone().unwrap()], marked);
        assert!(warnings[0].help.as_ref().unwrap().contains(hint));
    }
}

#[test]
fn what_no_automaton_has_costs_only_its_own_texts() {
    for (source, accepted, rejected, is_narrowed) in [
        ("start: \"a\" | X\n%declare X", &["a"][..], &["X"][..], true),
        (r#"start: /(["'])((?!\1).)*\1/"#, &["'a\"'", "\"\""], &["'a\"", "'a'b'"], false),
        (r"start: /\[(?P<p>=*)\[.*?\](?P=p)\]/", &["[[a]]", "[==[]]]==]"], &["[=[a]]", "[====[a]====]"], true),
        (r"start: /(\w+)=\1|\d|a/ /=\w/?", &["1", "a"], &["a=a=", "b=c", "a=b"], true),
        (r"start: /(?>a|ab)c/ | /(?>b+)b|(xy?)++y/", &["ac", "xyy"], &["abc", "bb", "xy"], false),
        (r"start: /(a)?(?(1)b|c)/ | /d/", &["d"], &["ac", "b"], true),
    ] {
        let (module, warnings) = compile(source, &LarkOptions::new()).unwrap();
        check_module(&module, accepted, rejected);
        assert_eq!(warnings.iter().any(|warning| warning.kind == Kind::Narrowed), is_narrowed, "{source}");
        let exact = LarkOptions::new().json(maskwright_options::JsonSchemaOptions::new().exact(true));
        assert_eq!(compile(source, &exact).err().map(|error| error.kind), is_narrowed.then_some(Kind::Unsupported));
    }
}

#[test]
fn a_condition_may_linger_in_a_small_grammar() {
    check(r#"start: /"(\\"|.)*?"/ "a"* "\""?"#, &[r#""\"aaa"#], &[r#""\"a"a"#]);
}

#[test]
fn mistakes_name_their_place_and_a_way_out() {
    for (source, marked, words) in [
        ("start: valeu\nvalue: \"a\"", "valeu", "did you mean `value`"),
        ("start: INT", "INT", "%import common.INT"),
        ("start: NUMBR\n%import common.NUMBR", "%import common.NUMBR", "did you mean `NUMBER`"),
        ("start: A\nA: \"a\"*", "\"a\"*", "empty text"),
        ("start: A\nA: \"a\" A", "\"a\" A", "contains itself"),
        ("start: A\nA: b\nb: \"b\"", "b", "cannot use the rule"),
        ("start: A\nA: \"a\" /(b/", "/(b/", "closed"),
        ("start: (\"a\"\n\n", "(", "not closed"),
        ("start: \"a\")", ")", "cannot stand here"),
        ("start: \"a\"*?", "?", "cannot stand here"),
        ("start: \"a", "\"", "string is not closed"),
        ("start: 'a'", "'", "double quotes"),
        ("start: \"a\"{2}", "{2}", "~"),
        ("start \"a\"", "\"", "expected `:`"),
        ("start: \"a\"~3..2", "~3..2", "must rise"),
        ("start: \"a\"\nstart: \"b\"", "start", "%override"),
        ("start: t{\"a\", \"b\"}\nt{x}: x", "t{\"a\", \"b\"}", "is given 2"),
        ("start: _INDENT\n%declare _INDENT", "_INDENT", "postlex"),
        ("start: NAME\n%import python.NAME", "%import python.NAME", "grammars/python.lark"),
        ("start: \"a\"\n%include a", "%include", "no directive"),
        ("start: a\n%import .other.a", "%import .other.a", "`other.lark`"),
        ("start: <[5-1]>", "<[5-1]>", "token ids"),
        ("start: %json {\"a\": {\"}\": nul}}", "nul", ""),
    ] {
        let error = compile(source, &LarkOptions::new().dialect(Dialect::Lark)).unwrap_err();
        assert!(format!("{error} {:?}", error.help).contains(words), "{source}: {error:?}");
        assert!(marked.starts_with(&source[error.place.span.clone().unwrap()]), "{source}: {error:?}");
    }
    let documents = [("a.lark", "a: \"a\"\n%import .a.b")];
    let error = compile_beside(&documents, "start: a\n%import .a.a", &LarkOptions::new()).unwrap_err();
    assert_eq!((&*error.message, error.place.document.as_deref()), ("`a.lark` imports itself", Some("a.lark")));
}

#[test]
fn inflating_grammars_meet_a_limit_on_a_small_stack() {
    let run = || {
        let nested =
            |depth| format!("start: A {0}\"a\"{1}\nA: {0}\"a\"{1}", "(\"b\"|".repeat(depth), ")".repeat(depth));
        check(&nested(900), &["ab"], &["a"]);
        assert_eq!(
            compile(&nested(50_000), &LarkOptions::default()).unwrap_err().kind,
            Kind::Limit(Exceeded::Nesting(1_000))
        );
        let doubling: String = (0..40).map(|level| format!("T{level}: T{0} T{0}?\n", level + 1)).collect();
        for source in [format!("start: T0\n{doubling}T40: \"a\""), "start: t{\"a\"}\nt{x}: x | t{t{x}}".into()] {
            assert!(matches!(compile(&source, &LarkOptions::default()).unwrap_err().kind, Kind::Limit(_)));
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap();
}
