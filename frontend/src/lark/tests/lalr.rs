//! The basic and contextual lexers, LALR's conflicts, and indentation. The verdicts are those of Lark 1.3.1.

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
