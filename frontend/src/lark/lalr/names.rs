//! The name that Lark gives each terminal. It breaks ties in the lexer, and an `Indenter` finds brackets by it.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::lark::read::pattern::Patterns;
use crate::lark::read::symbols::Symbols;
use crate::lark::read::syntax::{Expression, Id, Syntax, is_terminal};
use crate::{Diagnostic, Kind};

/// The strings that have a name of their own, in the order of [`MARK_NAMES`].
const MARKS: &str = ".,:;+-*/\\|?!@#$%^&_<>=\"'`~(){}[]\n\t ";
const MARK_NAMES: &str = "DOT COMMA COLON SEMICOLON PLUS MINUS STAR SLASH BACKSLASH VBAR QMARK BANG AT HASH DOLLAR \
    PERCENT CIRCUMFLEX AMPERSAND UNDERSCORE LESSTHAN MORETHAN EQUAL DBLQUOTE QUOTE BACKQUOTE TILDE LPAR RPAR LBRACE \
    RBRACE LSQB RSQB NEWLINE TAB SPACE";

/// Names the terminals, and makes each literal stand for the last named terminal with the same pattern, as in Lark.
pub(super) fn assign(
    symbols: &mut Symbols<'_>,
    patterns: &mut Patterns<'_>,
) -> Result<HashMap<usize, String>, Diagnostic> {
    let definitions = symbols.definitions;
    let (terminals, mut rules): (Vec<&String>, Vec<&String>) =
        definitions.order.iter().partition(|name| is_terminal(name));
    let mut named: Vec<(usize, String)> = terminals
        .into_iter()
        .map(|name| (symbols.named_terminal(name, &definitions.names[name]), name.clone()))
        .collect();
    let ignored = symbols.ignored().into_iter().enumerate().filter(|&(_, it)| symbols.terminals[it].name.is_none());
    named.extend(ignored.map(|(index, terminal)| (terminal, format!("__IGNORE_{index}"))));
    // The grammar's own definitions stand in the order of their places, after those of its imports.
    named.sort_by_key(|(terminal, _)| {
        let span = definitions.syntax.span(symbols.terminals[*terminal].id);
        (span.file == 0).then_some(span.start)
    });
    for &(terminal, _) in &named {
        match patterns.of(symbols.terminals[terminal].id) {
            Ok(pattern) => _ = symbols.terminal_of_pattern.insert((*pattern).clone(), terminal),
            Err(error) if matches!(error.kind, Kind::Limit(_)) => return Err(error),
            // It is reported if the terminal is used.
            Err(_) => {}
        }
    }

    let mut taken: HashSet<String> = named.iter().map(|(_, name)| name.clone()).collect();
    let (mut names, mut unnamed) = (HashMap::from_iter(named), 0..);
    rules.sort_by_key(|name| !definitions.names[*name].parameters.is_empty());
    for id in rules.into_iter().flat_map(|name| literals(&definitions.syntax, definitions.names[name].body())) {
        let Expression::Literal(pattern) = &definitions.syntax[id] else { continue };
        names.entry(symbols.terminal(id)).or_insert_with(|| {
            let name = name_of_string(&pattern.value).filter(|name| !pattern.is_regex && taken.insert(name.clone()));
            name.unwrap_or_else(|| format!("__ANON_{}", unnamed.next().unwrap_or(0)))
        });
    }
    Ok(names)
}

fn name_of_string(text: &str) -> Option<String> {
    let is_word = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    match MARKS.find(text).filter(|_| text.len() == 1) {
        Some(index) => MARK_NAMES.split_whitespace().nth(index).map(Into::into),
        None if text == "\r\n" => Some("CRLF".into()),
        None => is_word.then(|| text.to_uppercase()),
    }
}

/// The literals of a body in the order in which Lark meets them: the deepest in its own tree first, then left to right.
fn literals(syntax: &Syntax, body: Id) -> Vec<Id> {
    let (mut found, mut pending) = (Vec::new(), vec![(body, 0)]);
    while let Some((id, depth)) = pending.pop() {
        let depth = depth + usize::from(syntax.aliased.contains(&id));
        let levels = match syntax[id] {
            Expression::Choice(_) => 2,
            Expression::Repeat { .. } => 1,
            Expression::Template { name, .. } => {
                found.extend((name..id).map(|argument| (Reverse(depth + 2), argument)));
                0
            }
            _ => 0,
        };
        found.push((Reverse(depth), id));
        pending.extend(syntax.parts(id).iter().map(|&part| (part, depth + levels)));
    }
    found.sort_unstable();
    found.into_iter().map(|(_, id)| id).collect()
}
