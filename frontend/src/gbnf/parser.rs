//! The text of a GBNF grammar, read without recursion into an arena.

use std::ops::Range;

use foldhash::HashMap;
use maskwright_ir::Budget;

use crate::suggest::closest;
use crate::text::CharSet;
use crate::{Diagnostic, Kind};

pub(super) type Id = usize;

pub(super) enum Expression<'a> {
    Choice(Vec<Id>),
    Sequence(Vec<Id>),
    Repeat { body: Id, min: u32, max: Option<u32> },
    Text(String),
    Class(CharSet),
    Name(&'a str, Range<usize>),
    Special(&'a str, Range<usize>),
}

/// It has a rule `root`, and one for every name that it uses.
#[derive(Default)]
pub(super) struct Grammar<'a> {
    pub expressions: Vec<Expression<'a>>,
    pub rules: HashMap<&'a str, Id>,
}

pub(super) fn parse<'a>(source: &'a str, budget: &Budget) -> Result<Grammar<'a>, Diagnostic> {
    budget.check_source(source.len())?;
    budget.spend(5 * source.len())?;
    let mut parser = Parser { source, position: 0, budget, grammar: Grammar::default() };
    while parser.skip_space().is_some() {
        let start = parser.position;
        let Some(name) = parser.head() else {
            return Err(invalid("expected a rule", start..parser.position).with_help("write `name ::= ...`"));
        };
        // As in llama.cpp, a later definition replaces an earlier one.
        let body = parser.body()?;
        parser.grammar.rules.insert(name, body);
    }

    let Grammar { expressions, rules } = &parser.grammar;
    for expression in expressions {
        if let Expression::Name(name, span) = expression
            && !rules.contains_key(name)
        {
            let help = closest(name, rules.keys().copied()).map(|other| format!("did you mean `{other}`?"));
            return Err(Diagnostic { help, ..invalid(format!("the rule `{name}` is not defined"), span.clone()) });
        }
    }
    if !rules.contains_key("root") {
        let error = Diagnostic::new(Kind::Invalid, "the grammar has no rule `root`");
        return Err(error.with_help("name the rule that the whole text must match `root`"));
    }
    Ok(parser.grammar)
}

fn invalid(message: impl Into<String>, span: Range<usize>) -> Diagnostic {
    Diagnostic::new(Kind::Invalid, message).at(span)
}

/// A parenthesis that is open, or the body itself.
#[derive(Default)]
struct Group {
    start: usize,
    alternatives: Vec<Id>,
    items: Vec<Id>,
}

struct Parser<'a, 'b> {
    source: &'a str,
    position: usize,
    budget: &'b Budget,
    grammar: Grammar<'a>,
}

impl<'a> Parser<'a, '_> {
    fn rest(&self) -> &'a str {
        &self.source[self.position..]
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|character| self.position += character.len_utf8())
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.position += if found { text.len() } else { 0 };
        found
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.len() - rest.trim_start_matches(wanted).len()];
        self.position += taken.len();
        taken
    }

    /// Skips blanks and comments, and returns the character after them.
    fn skip_space(&mut self) -> Option<char> {
        self.take(|character| character.is_ascii_whitespace());
        while self.eat("#") {
            self.take(|character| character != '\n');
            self.take(|character| character.is_ascii_whitespace());
        }
        self.rest().chars().next()
    }

    fn name(&mut self) -> &'a str {
        self.take(|character| character.is_ascii_alphanumeric() || "-_".contains(character))
    }

    /// Reads `name ::=`.
    fn head(&mut self) -> Option<&'a str> {
        let name = self.name();
        self.skip_space();
        (!name.is_empty() && self.eat("::=")).then_some(name)
    }

    fn push(&mut self, expression: Expression<'a>) -> Id {
        self.grammar.expressions.push(expression);
        self.grammar.expressions.len() - 1
    }

    /// Reads up to the next rule.
    fn body(&mut self) -> Result<Id, Diagnostic> {
        let (mut group, mut outer) = (Group::default(), Vec::new());
        while let Some(character) = self.skip_space() {
            self.budget.spend(20)?;
            let start = self.position;
            let is_head = self.head().is_some();
            self.position = start;
            if is_head {
                break;
            }
            let here = start..start + character.len_utf8();
            if self.eat("|") {
                self.end_alternative(&mut group);
            } else if self.eat("(") {
                outer.push(std::mem::replace(&mut group, Group { start, ..Group::default() }));
                self.budget.check_nesting(outer.len()).map_err(|limit| Diagnostic::from(limit).at(here))?;
            } else if self.eat(")") {
                let around = outer.pop().ok_or_else(|| invalid("this `)` closes nothing", here))?;
                let inner = self.close(std::mem::replace(&mut group, around));
                group.items.push(inner);
            } else if "*+?{".contains(character) {
                let body = group.items.pop().ok_or_else(|| invalid(format!("`{character}` follows nothing"), here))?;
                let (min, max) = self.counts().ok_or_else(|| {
                    invalid("these counts are malformed", start..self.position)
                        .with_help("write `{3}`, `{2,}` or `{2,5}`")
                })?;
                group.items.push(self.push(Expression::Repeat { body, min, max }));
            } else {
                let atom = self.atom(character)?;
                group.items.push(self.push(atom));
            }
        }
        if !outer.is_empty() {
            return Err(invalid("this `(` is not closed", group.start..group.start + 1));
        }
        Ok(self.close(group))
    }

    fn end_alternative(&mut self, group: &mut Group) {
        let items = std::mem::take(&mut group.items);
        group.alternatives.push(if let [only] = items[..] { only } else { self.push(Expression::Sequence(items)) });
    }

    fn close(&mut self, mut group: Group) -> Id {
        self.end_alternative(&mut group);
        if let [only] = group.alternatives[..] { only } else { self.push(Expression::Choice(group.alternatives)) }
    }

    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        match self.next()? {
            '*' => return Some((0, None)),
            '+' => return Some((1, None)),
            '?' => return Some((0, Some(1))),
            _ => {}
        }
        let inside = self.take(|character| character.is_ascii_digit() || " ,".contains(character));
        let (min, max) = inside.split_once(',').unwrap_or((inside, inside));
        let min = min.trim().parse().ok()?;
        let max = if max.trim().is_empty() { None } else { Some(max.trim().parse().ok()?) };
        (self.eat("}") && max.is_none_or(|max| min <= max)).then_some((min, max))
    }

    fn atom(&mut self, first: char) -> Result<Expression<'a>, Diagnostic> {
        let start = self.position;
        if self.eat("\"") {
            let mut text = String::new();
            while !self.eat("\"") {
                let point = self.character(start)?;
                text.push(
                    char::from_u32(point)
                        .ok_or_else(|| invalid("a surrogate is no character", start..self.position))?,
                );
            }
            Ok(Expression::Text(text))
        } else if self.eat("[") {
            let (negated, mut ranges) = (self.eat("^"), Vec::new());
            while !self.eat("]") {
                let low = self.character(start)?;
                let high = if !self.rest().starts_with("-]") && self.eat("-") { self.character(start)? } else { low };
                if high < low {
                    return Err(invalid("a range in this class runs backward", start..self.position));
                }
                ranges.push((low, high));
            }
            let set = CharSet::from_ranges(ranges);
            Ok(Expression::Class(if negated { set.complement() } else { set }))
        } else if self.eat(".") {
            Ok(Expression::Class(CharSet::all()))
        } else if self.eat("<") {
            self.take(|character| character != '>' && !character.is_ascii_whitespace());
            if !self.eat(">") {
                return Err(invalid("this `<` is not closed", start..start + 1));
            }
            Ok(Expression::Special(&self.source[start..self.position], start..self.position))
        } else if self.eat("!<") {
            let error = Diagnostic::new(Kind::Unsupported, "`!<...>`, any token but one, is not supported");
            Err(error.at(start..self.position).with_help("compose the grammar with free text up to a marker"))
        } else {
            match self.name() {
                "" => Err(invalid(format!("unexpected `{first}`"), start..start + first.len_utf8())),
                name => Ok(Expression::Name(name, start..self.position)),
            }
        }
    }

    /// One code point of the string or class that begins at `opening`.
    fn character(&mut self, opening: usize) -> Result<u32, Diagnostic> {
        let (start, mark) = (self.position, &self.source[opening..=opening]);
        let unclosed = || invalid(format!("this `{mark}` is not closed"), opening..opening + 1);
        let character = self.next().ok_or_else(unclosed)?;
        if character != '\\' {
            return Ok(character.into());
        }
        let digits = match self.next().ok_or_else(unclosed)? {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            'n' => return Ok('\n'.into()),
            'r' => return Ok('\r'.into()),
            't' => return Ok('\t'.into()),
            other if other.is_ascii_punctuation() => return Ok(other.into()),
            other => return Err(invalid(format!("`\\{other}` is no escape of GBNF"), start..self.position)),
        };
        let point = (0..digits).try_fold(0, |point, _| Some(point << 4 | self.next()?.to_digit(16)?));
        let malformed =
            || invalid(format!("this escape needs {digits} hexadecimal digits, up to 10FFFF"), start..self.position);
        point.filter(|&point| point <= char::MAX.into()).ok_or_else(malformed)
    }
}
