//! What XGrammar's EBNF adds to GBNF: macros such as `Regex("a+")`, and attributes before `::=`.

use std::ops::Range;

use super::parser::{Expression, Parser, invalid};
use crate::{Diagnostic, Kind};

const MACROS: [&str; 6] = ["Regex", "Substring", "Token", "ExcludeToken", "TagDispatch", "TokenTagDispatch"];

enum Argument<'a> {
    Text(String),
    /// A name, a number, `true` or `false`.
    Word(&'a str, Range<usize>),
    Tuple(Vec<Argument<'a>>),
    Named(&'a str, Box<Argument<'a>>),
}

impl<'a> Parser<'a, '_> {
    /// Reads the arguments of the macro `name`, which began at `start`, if it is one.
    pub(super) fn macro_call(&mut self, name: &str, start: usize) -> Result<Option<Expression<'a>>, Diagnostic> {
        if !MACROS.contains(&name) || self.skip_space() != Some('(') {
            return Ok(None);
        }
        let arguments = self.arguments(0)?;
        let span = start..self.position;
        let malformed = || invalid(format!("`{name}` cannot take these arguments"), span.clone());
        let unsupported = |what: &str| {
            let error = Diagnostic::new(Kind::Unsupported, format!("`{what}` is not supported")).at(span.clone());
            error.with_help("write it out as rules, or use a structural tag")
        };
        let (mut texts, mut ids, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        // Unless flags are given, a dot takes a line break too.
        let mut flags = String::from("(?s)");
        for argument in arguments {
            match (name, argument) {
                ("TokenTagDispatch", _) => return Err(unsupported(name)),
                ("Regex" | "Substring", Argument::Text(text)) => texts.push(text),
                ("Token" | "ExcludeToken", Argument::Word(id, _)) if id.parse::<u32>().is_ok() => ids.push(id),
                ("TagDispatch", Argument::Tuple(pair)) => {
                    let [Argument::Text(tag), Argument::Word(rule, span)] = &pair[..] else { return Err(malformed()) };
                    blocks.push((tag.clone(), self.push(Expression::Name(rule, span.clone()))));
                }
                (_, Argument::Named(key, value)) => match (name, key, *value) {
                    ("Regex", "flags", Argument::Text(text)) if text.chars().all(|it| "isu".contains(it)) => {
                        flags =
                            text.chars().flat_map(|flag| ['(', '?', flag, ')']).collect::<String>().replace("(?u)", "");
                    }
                    ("Regex", "json_string", Argument::Word("false", _))
                    | ("TagDispatch", "loop_after_dispatch", Argument::Word("true", _)) => {}
                    ("TagDispatch", "excludes", Argument::Tuple(none)) if none.is_empty() => {}
                    _ => return Err(unsupported(&format!("{name}({key:.40}=...)"))),
                },
                _ => return Err(malformed()),
            }
        }
        let tokens = format!("<[{}]>", ids.join(","));
        Ok(Some(match (name, &texts[..]) {
            ("Regex", [pattern]) => Expression::Regex(flags + pattern, span),
            ("Substring", _) => Expression::Substring(texts),
            ("Token", _) => Expression::Special(tokens, span),
            ("ExcludeToken", _) => Expression::OtherToken(tokens, span),
            ("TagDispatch", _) => Expression::Dispatch(blocks, span),
            _ => return Err(malformed()),
        }))
    }

    /// Reads a list in parentheses. No macro has more than one inside another.
    fn arguments(&mut self, depth: usize) -> Result<Vec<Argument<'a>>, Diagnostic> {
        let (opening, mut arguments) = (self.position, Vec::new());
        let malformed = || invalid("this list of arguments is malformed", opening..opening + 1);
        self.eat("(");
        while self.skip_space() != Some(')') {
            let mut argument = self.argument(depth)?.ok_or_else(malformed)?;
            if let (&Argument::Word(key, _), Some('=')) = (&argument, self.skip_space()) {
                self.eat("=");
                argument = Argument::Named(key, Box::new(self.argument(depth)?.ok_or_else(malformed)?));
            }
            arguments.push(argument);
            if self.skip_space() != Some(')') && !self.eat(",") {
                return Err(malformed());
            }
        }
        self.eat(")");
        Ok(arguments)
    }

    fn argument(&mut self, depth: usize) -> Result<Option<Argument<'a>>, Diagnostic> {
        let (first, start) = (self.skip_space(), self.position);
        Ok(match first {
            Some('"') => self.string()?.map(Argument::Text),
            Some('(') if depth == 0 => Some(Argument::Tuple(self.arguments(1)?)),
            _ => {
                Some(self.name()).filter(|word| !word.is_empty()).map(|word| Argument::Word(word, start..self.position))
            }
        })
    }
}
