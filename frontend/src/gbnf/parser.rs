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
    Repeat {
        body: Id,
        min: u32,
        max: Option<u32>,
    },
    Text(String),
    Class(CharSet),
    Name(&'a str, Range<usize>),
    Special(String, Range<usize>),
    /// `!<...>`: any token but those.
    OtherToken(String, Range<usize>),
    /// XGrammar's `Regex`.
    Regex(String, Range<usize>),
    /// XGrammar's `Substring`: any run of these.
    Substring(Vec<String>),
    /// XGrammar's `TagDispatch`: free text, in which each tag is followed by its rule.
    Dispatch(Vec<(String, Id)>, Range<usize>),
}

/// It has a rule `root`, and one for every name that it uses.
#[derive(Default)]
pub(super) struct Grammar<'a> {
    pub expressions: Vec<Expression<'a>>,
    pub is_xgrammar: bool,
    pub rules: HashMap<&'a str, Id>,
    /// Each run of blanks and comments, in order.
    pub gaps: Vec<Range<usize>>,
    /// Each `*`, `+` and `{n,}`.
    pub open_repeats: Vec<Range<usize>>,
}

pub(super) fn parse<'a>(source: &'a str, is_xgrammar: bool, budget: &Budget) -> Result<Grammar<'a>, Diagnostic> {
    budget.check_source(source.len())?;
    budget.spend(5 * source.len())?;
    let mut parser = Parser { source, position: 0, budget, grammar: Grammar { is_xgrammar, ..Grammar::default() } };
    parser.eat("\u{FEFF}");
    while parser.skip_space().is_some() {
        let start = parser.position;
        let Some((name, attributes)) = parser.head() else {
            return Err(invalid("expected a rule", start..parser.position).with_help("write `name ::= ...`"));
        };
        attributes.map_or(Ok(()), |list| check_attributes(list, start + name.len() + 1))?;
        // As in llama.cpp, a later definition replaces an earlier one.
        let body = parser.body()?;
        parser.grammar.rules.insert(name, body);
    }

    let Grammar { expressions, rules, .. } = &parser.grammar;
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

pub(super) fn invalid(message: impl Into<String>, span: Range<usize>) -> Diagnostic {
    Diagnostic::new(Kind::Invalid, message).at(span)
}

/// A parenthesis that is open, or the body itself.
#[derive(Default)]
struct Group {
    start: usize,
    /// XGrammar's `(= ...)` says what follows a rule. It only speeds up XGrammar's masks, and changes no text.
    is_hint: bool,
    alternatives: Vec<Id>,
    items: Vec<Id>,
}

pub(super) struct Parser<'a, 'b> {
    source: &'a str,
    pub position: usize,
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

    pub fn eat(&mut self, text: &str) -> bool {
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

    /// Skips blanks and comments, and returns the character after them. A `%xgrammar` line is only there to be refused as
    /// llama.cpp's notation.
    pub fn skip_space(&mut self) -> Option<char> {
        let start = self.position;
        self.take(|character| character.is_ascii_whitespace());
        while self.eat("#") || self.grammar.is_xgrammar && self.eat("%xgrammar") {
            self.take(|character| character != '\n' && character != '\r');
            self.take(|character| character.is_ascii_whitespace());
        }
        // The look for a rule's head reads some gaps twice.
        if start < self.position && self.grammar.gaps.last().is_none_or(|last| last.end <= start) {
            self.grammar.gaps.push(start..self.position);
        }
        self.rest().chars().next()
    }

    pub fn name(&mut self) -> &'a str {
        let marks = if self.grammar.is_xgrammar { "-_." } else { "-_" };
        let is_dot = self.rest().starts_with('.') && !self.rest()[1..].starts_with(|it: char| it.is_ascii_alphabetic());
        self.take(|character| !is_dot && (character.is_ascii_alphanumeric() || marks.contains(character)))
    }

    /// Reads `name ::=`. With the name go XGrammar's attributes, which stand in square brackets after it.
    fn head(&mut self) -> Option<(&'a str, Option<&'a str>)> {
        let name = self.name();
        let attributes = (self.grammar.is_xgrammar && !name.is_empty() && self.eat("["))
            .then(|| self.take(|it| !"]\n".contains(it)));
        let is_closed = attributes.is_none() || self.eat("]");
        self.skip_space();
        (!name.is_empty() && is_closed && self.eat("::=")).then_some((name, attributes))
    }

    pub fn push(&mut self, expression: Expression<'a>) -> Id {
        self.grammar.expressions.push(expression);
        self.grammar.expressions.len() - 1
    }

    /// Reads up to the next rule.
    fn body(&mut self) -> Result<Id, Diagnostic> {
        let (mut group, mut outer) = (Group::default(), Vec::new());
        while let Some(character) = self.skip_space() {
            self.budget.spend(90)?;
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
                let is_hint = self.grammar.is_xgrammar && outer.is_empty() && self.eat("=");
                outer.push(std::mem::replace(&mut group, Group { start, is_hint, ..Group::default() }));
                self.budget.check_nesting(outer.len()).map_err(|limit| Diagnostic::from(limit).at(here))?;
            } else if self.eat(")") {
                let around = outer.pop().ok_or_else(|| invalid("this `)` closes nothing", here))?;
                let (is_hint, inner) = (group.is_hint, self.close(std::mem::replace(&mut group, around)));
                group.items.extend((!is_hint).then_some(inner));
            } else if "*+?{".contains(character) {
                let body = group.items.pop().ok_or_else(|| invalid(format!("`{character}` follows nothing"), here))?;
                let (min, max) = self.counts().ok_or_else(|| {
                    invalid("these counts are malformed", start..self.position)
                        .with_help("write `{3}`, `{2,}` or `{2,5}`")
                })?;
                self.grammar.open_repeats.extend(max.is_none().then_some(start..self.position));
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
        let inside = self.take(|character| character.is_ascii_digit() || " \t\r\n,-".contains(character));
        let (min, max) = inside.split_once(',').unwrap_or((inside, inside));
        let min = min.trim().parse().ok()?;
        let max = if matches!(max.trim(), "" | "-1") { None } else { Some(max.trim().parse().ok()?) };
        (self.eat("}") && max.is_none_or(|max| min <= max)).then_some((min, max))
    }

    /// Reads a string, unless it holds a code point that no text has.
    pub fn string(&mut self) -> Result<Option<String>, Diagnostic> {
        let (start, mut points) = (self.position, Vec::new());
        self.eat("\"");
        while !self.eat("\"") {
            points.push(self.character(start)?);
        }
        Ok(points.into_iter().map(char::from_u32).collect())
    }

    /// As in llama.cpp, a range that runs backward is empty.
    fn class(&mut self, start: usize) -> Result<CharSet, Diagnostic> {
        let (negated, mut ranges) = (self.eat("^"), Vec::new());
        while !self.eat("]") {
            let low = self.character(start)?;
            let high = if !self.rest().starts_with("-]") && self.eat("-") { self.character(start)? } else { low };
            ranges.extend((low <= high).then_some((low, high.min(char::MAX.into()))));
        }
        let set = CharSet::from_ranges(ranges);
        Ok(if negated { set.complement() } else { set })
    }

    fn atom(&mut self, first: char) -> Result<Expression<'a>, Diagnostic> {
        let start = self.position;
        if first == '"' {
            return Ok(self.string()?.map_or(Expression::Class(CharSet::empty()), Expression::Text));
        } else if self.eat("[") {
            return self.class(start).map(Expression::Class);
        } else if self.eat("<") || self.eat("!<") {
            let opening = self.position - 1;
            self.take(|character| character != '>' && character != '\n');
            if !self.eat(">") {
                return Err(invalid("this `<` is not closed", opening..opening + 1));
            }
            let kind = if first == '!' { Expression::OtherToken } else { Expression::Special };
            return Ok(kind(self.source[opening..self.position].into(), start..self.position));
        }
        let (name, span) = (self.name(), start..self.position);
        match name {
            "" if self.eat(".") => Ok(Expression::Class(CharSet::all())),
            "" => Err(invalid(format!("unexpected `{first}`"), start..start + first.len_utf8())),
            _ if self.grammar.is_xgrammar => Ok(self.macro_call(name, start)?.unwrap_or(Expression::Name(name, span))),
            _ => Ok(Expression::Name(name, span)),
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
            'x' if self.grammar.is_xgrammar => {
                self.rest().chars().take(9).take_while(char::is_ascii_hexdigit).count().clamp(1, 8)
            }
            'x' => 2,
            'u' => 4,
            'U' => 8,
            'n' => return Ok('\n'.into()),
            'r' => return Ok('\r'.into()),
            't' => return Ok('\t'.into()),
            other if self.grammar.is_xgrammar && "abfv0e".contains(other) => {
                return Ok("abfv0e".find(other).map_or(0, |index| [0x07, 0x08, 0x0C, 0x0B, 0x00, 0x1B][index]));
            }
            other if other.is_ascii_punctuation() => return Ok(other.into()),
            other => return Err(invalid(format!("`\\{other}` is no escape of GBNF"), start..self.position)),
        };
        let point = (0..digits).try_fold(0, |point, _| Some(point << 4 | self.next()?.to_digit(16)?));
        point.ok_or_else(|| invalid(format!("this escape needs {digits} hexadecimal digits"), start..self.position))
    }
}

/// Refuses the first of these attributes that would change the texts. `start` is their place.
fn check_attributes(list: &str, start: usize) -> Result<(), Diagnostic> {
    let unquoted: String = list.split('"').step_by(2).collect();
    let mut names = unquoted.split(',').map(|attribute| attribute.split('=').next().unwrap_or_default().trim());
    let Some(name) = names.find(|name| !name.starts_with("capture") && *name != "stop_capture") else { return Ok(()) };
    let error = Diagnostic::new(Kind::Unsupported, format!("the attribute `{name:.40}` is not supported"));
    Err(error.at(start..start + list.len()).with_help("write the grammar in llguidance's dialect of Lark"))
}
