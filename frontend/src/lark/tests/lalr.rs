//! The basic and contextual lexers, LALR's conflicts, and indentation. The verdicts are those of Lark 1.3.1.

use maskwright_ir::Limits;

use super::*;

fn lalr() -> LarkOptions {
    LarkOptions::new().parser(Parser::Lalr)
}

#[test]
fn a_keyword_beats_a_name_only_where_the_lexer_tries_it() {
    let source = "start: \"print\" NAME | NAME \"=\" NAME\nNAME: /[a-z]+/\n%ignore \" \"";
    check_with(&lalr(), source, &["print a", "printer = b", "a = print"], &["printa", "print = b"]);
    check_with(&lalr().lexer(Lexer::Basic), source, &["print a", "printer = b"], &["a = print"]);
    check_with(&LarkOptions::new().lexer(Lexer::Basic), source, &["print a"], &["a = print", "printa"]);
}

#[test]
fn the_first_terminal_in_order_wins_however_short() {
    check_with(&lalr(), "start: \"<\" \"=\" \"a\" | \"<=\" \"b\"", &["<=b"], &["<=a"]);
    check_with(&lalr(), "start: A \"b\" \"1\" | \"ab\" \"2\"\nA.2: \"a\"", &["ab1"], &["ab2"]);
    check_with(&lalr(), "start: /a+/ \"1\" | /[ab]+/ \"2\"", &["a2", "b2"], &["a1"]);
    check_with(&lalr(), "start: B \"1\" | A \"2\"\nB: /[ab]/\nA: /[ac]/", &["a2", "b1"], &["a1"]);
    check_with(&lalr(), "start: \"a\" \" \" \"b\" | \"c\"\n%ignore \" \"", &[" c "], &["a b"]);
}

#[test]
fn the_basic_lexer_keeps_the_terminals_of_an_unused_cycle() {
    let basic = lalr().lexer(Lexer::Basic);
    check_with(&basic, "start: \"a\" \"b\"\nx: \"ab\" x", &["ab"], &[]);
    check_with(&basic, "start: \"a\" \"b\"\nx: \"ab\" y\ny: x", &[], &["ab"]);
}

#[test]
fn a_shift_beats_a_reduction_and_a_priority_settles_two() {
    check_with(&lalr(), "start: x \"a\" \"b\" | x \"c\"\nx: \"a\"+", &["aac"], &["aab"]);
    check_with(&lalr(), "start: x \"c\" \"1\" | y \"c\" \"2\"\nx: \"a\"\ny.2: \"a\"", &["ac2"], &["ac1"]);
    check_with(&lalr(), "start: e\ne: e \"+\" e | \"-\" e | \"(\" e \")\" | \"1\"", &["-1+(1+-1)+1"], &["1+", "1-"]);
    check_with(
        &lalr(),
        "start: \"a\"~60..70",
        &[&"a".repeat(60), &"a".repeat(70)],
        &[&"a".repeat(59), &"a".repeat(71)],
    );
}

#[test]
fn a_collision_is_refused_at_its_rule() {
    let source = "start: x \"c\" \"1\" | y \"c\" \"2\"\nx: \"a\"\ny: \"a\"";
    let error = compile(source, &lalr()).unwrap_err();
    assert!(["`x: \"a\"`", "`y: \"a\"`", "`\"c\"`"].iter().all(|part| error.message.contains(part)), "{error}");
    assert!(["x", "y"].contains(&&source[error.place.span.unwrap()]));
    assert!(compile("start: \"a\"", &LarkOptions::new().lexer(Lexer::Contextual)).is_err());
}

#[test]
fn blocks_follow_their_indentation() {
    let source = "start: tree+\ntree: item+ _NEWLINE [_INDENT tree+ _DEDENT]\nitem: \"a\" | \"(\" item* \")\"\n\
        _NEWLINE: /(\\n[\\t ]*)+/\n%declare _INDENT _DEDENT\n%ignore \" \"";
    let options = lalr().postlex(Default::default()).max_indent(9);
    let accepted = ["a\n  a\n     a\n\n  a\na\n", "a\n\ta\n        a (\na\n )\n", "a\n a\n  a\n "];
    let rejected = ["a\n  a\n a\n", "a\n a", "a\n ", "a\n\t  a\n"];
    check_with(&options, source, &accepted, &rejected);
    let unbalanced = source.replace("\"(\" item*", "open item*") + "\nopen: \"(\"";
    assert_eq!(compile(&unbalanced, &options).unwrap_err().kind, Kind::Unsupported);
}

fn with_work(work: u64) -> Budget {
    Budget::new(Limits { work, ..Limits::default() }, None)
}

fn narrowings(warnings: &[Diagnostic]) -> Vec<&str> {
    warnings.iter().filter(|it| it.kind == Kind::Narrowed).map(|it| it.message.as_str()).collect()
}

#[test]
fn rivals_that_begin_like_a_name_do_not_multiply_its_ends() {
    let functions: Vec<String> = ('a'..='z').map(|letter| format!("{letter}is{letter}k{letter}")).collect();
    let terminals: String = functions.iter().map(|it| format!("{}.1: \"{it}(\"i\n", it.to_uppercase())).collect();
    let source = format!(
        "start: e\ne: atom (\"in\"i atom)*\natom: NAME | \"(\" e \")\" | ({}) e \")\"\n{terminals}NAME: /[a-z]+/\n%ignore \" \"",
        functions.join(" | ").to_uppercase()
    );
    let (module, warnings) = compile_within(&with_work(5_000_000), &[], &source, &lalr()).unwrap();
    check_module(&module, &["aisaka(ais in b)", "zis IN(zisz)", "AİSAKA(a)"], &["aisaka (a)", "ain b"]);
    assert!(matches!(narrowings(&warnings)[..], [message] if message.contains("Kelvin")), "{warnings:?}");
}

#[test]
fn a_rival_that_fails_many_terminals_later_costs_no_text() {
    let division = "start: (u (\"/\" u)* \";\")+\nu: /[a-z]+/ | /\\/[^\\/\\n]+\\//\n%ignore /[ \\n]/";
    let (module, warnings) = compile(division, &lalr().lexer(Lexer::Basic)).unwrap();
    check_module(&module, &["a / b;", "a / b; c;\nd / e;", "/a/;"], &["a / b / c;", "a / b; c / d;"]);
    assert_eq!(narrowings(&warnings), [""; 0]);

    let log = "start: (IP \"!\" | EMAIL \"!\" | WORD)+\nIP.3: /(\\d{1,3}\\.){3}\\d{1,3}/\n\
        EMAIL.2: /[a-z\\d.-]+@[a-z]+\\.[a-z]+/\nWORD: /[a-z\\d]+|[.@-]/\n%ignore \" \"";
    check_with(&lalr(), log, &["done.", "re-try 3.14 a.b@c", "1.2.3.4! a.b@c.d!"], &["1.2.3.4", "a.b@c.d"]);
}

/// Levels of operators above `atom`, from `e0` on.
fn operators(levels: usize) -> String {
    let level = |(index, operator)| format!("e{index}: e{0} (\"{operator}\" e{0})*\n", index + 1);
    "+-*/%&|^<>~?".chars().take(levels).enumerate().map(level).collect::<String>() + &format!("e{levels}: atom\n")
}

#[test]
fn under_many_levels_no_operator_follows_a_lambda() {
    for (levels, is_exact) in [(4, true), (12, false)] {
        let lambda = "start: e0\natom: \"a\" | \"(\" e0 \")\" | \"f\" body\nbody: e0 | \"pass\"\n";
        let (module, warnings) = compile(&(lambda.to_owned() + &operators(levels)), &lalr()).unwrap();
        check_module(&module, &["fa+a*a", "a*fa+a", "(fpass)+a", "a-fpass"], &["f", "fa+"]);
        assert_eq!(reference::Matcher::new(&module).matches(b"fpass+a"), is_exact);
        assert_eq!(narrowings(&warnings).is_empty(), is_exact);
    }
}

#[test]
fn a_grammar_too_large_for_every_column_keeps_the_usual_ones() {
    let source = "start: line+\nline: e0 _NEWLINE | \"if\" e0 block\nblock: _NEWLINE _INDENT line+ _DEDENT\n\
        atom: \"a\" | \"(\" e0 \")\" | \"f\" block \".\"\n_NEWLINE: /(\\n[\\t ]*)+/\n%declare _INDENT _DEDENT\n";
    let (source, options) = (source.to_owned() + &operators(2), lalr().postlex(Default::default()));
    let (usual, unusual) = (["ifa\n    ifa\n\ta+(a\n)\na\n"], ["ifa\n a\n", "f\n    a\n.\n"]);
    let (module, warnings) = compile(&source, &options).unwrap();
    check_module(&module, &[&usual[..], &unusual].concat(), &[]);
    assert_eq!(narrowings(&warnings), [""; 0]);

    let (module, warnings) = compile_within(&with_work(12_000_000), &[], &source, &options).unwrap();
    check_module(&module, &usual, &unusual);
    assert_eq!(narrowings(&warnings).len(), 2, "{warnings:?}");
}
