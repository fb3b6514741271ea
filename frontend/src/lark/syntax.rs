//! The text of a grammar, read into statements and an arena of expressions.

use std::ops::{Index, Range};

use maskwright_ir::Budget;
use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pair;

use super::literal::Pattern;
use crate::{Diagnostic, Kind};

mod generated {
    #[derive(pest_derive::Parser)]
    #[grammar = "lark/lark.pest"]
    pub(super) struct LarkParser;
}
use generated::{LarkParser, Rule};

/// An expression. The parts of one lie just before it in the arena.
pub(super) type Id = usize;

#[derive(Debug)]
pub(super) enum Expression {
    Choice(Vec<Id>),
    Sequence(Vec<Id>),
    /// `suffix` is the repeat in a regex.
    Repeat {
        body: Id,
        min: u32,
        max: Option<u32>,
        suffix: String,
    },
    Literal(Pattern),
    Name(String),
    /// A use of the template that `name` names. Its arguments, with their own, lie between `name` and this expression.
    Template {
        name: Id,
        arguments: usize,
    },
    Json(String),
    Special(String),
}

/// A place in the grammar or in a file that it imports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Define,
    Override,
    Extend,
}

pub(super) enum Statement {
    /// `parts` ends with the body, which is a `Choice`.
    Definition {
        action: Action,
        name: String,
        span: Span,
        parameters: Vec<String>,
        parts: Range<Id>,
    },
    Ignore {
        parts: Range<Id>,
    },
    /// Each name comes with the name that it gets.
    Import {
        is_relative: bool,
        path: Vec<String>,
        names: Vec<(String, String)>,
        span: Span,
    },
}

/// The expressions of all files.
#[derive(Default)]
pub(super) struct Syntax {
    pub expressions: Vec<(Expression, Span)>,
    /// The path of each file but the grammar itself.
    pub files: Vec<Option<String>>,
}

impl Index<Id> for Syntax {
    type Output = Expression;

    fn index(&self, id: Id) -> &Expression {
        &self.expressions[id].0
    }
}

/// Whether `name` is that of a terminal. The name of an imported one begins with its file's, which may be in lower case.
pub(super) fn is_terminal(name: &str) -> bool {
    name.bytes().rfind(u8::is_ascii_alphabetic).is_some_and(|letter| letter.is_ascii_uppercase())
}

impl Syntax {
    pub fn span(&self, id: Id) -> &Span {
        &self.expressions[id].1
    }

    /// `diagnostic`, pointing at `span`.
    pub fn place(&self, mut diagnostic: Diagnostic, span: &Span) -> Diagnostic {
        diagnostic.place.document.clone_from(&self.files[span.file]);
        diagnostic.at(span.start..span.end)
    }

    pub fn invalid(&self, message: impl Into<String>, span: &Span) -> Diagnostic {
        self.place(Diagnostic::new(Kind::Invalid, message), span)
    }

    /// Reads one file. The names in its definitions pass through `rename`.
    pub fn read(
        &mut self,
        text: &str,
        path: Option<&str>,
        rename: &dyn Fn(&str) -> String,
        budget: &Budget,
    ) -> Result<Vec<Statement>, Diagnostic> {
        budget.spend(20 * text.len())?;
        self.files.push(path.map(str::to_owned));
        let mut reader = Reader { file: self.files.len() - 1, syntax: self, rename, budget };
        let pairs = LarkParser::parse(Rule::file, text).map_err(|error| reader.explain(&error, text))?;
        pairs
            .filter(|pair| !matches!(pair.as_rule(), Rule::line_end | Rule::EOI))
            .map(|p| reader.statement(p))
            .collect()
    }
}

/// A bracket that is open, or the body itself.
#[derive(Default)]
struct Group<'a> {
    bracket: &'a str,
    start: usize,
    /// The name before a `{`.
    template: Id,
    alternatives: Vec<Id>,
    items: Vec<Id>,
}

struct Reader<'a> {
    syntax: &'a mut Syntax,
    file: usize,
    rename: &'a dyn Fn(&str) -> String,
    budget: &'a Budget,
}

impl Reader<'_> {
    fn span(&self, pair: &Pair<'_, Rule>) -> Span {
        let start = pair.as_span().start();
        Span { file: self.file, start, end: start + pair.as_str().trim_end().len() }
    }

    fn explain(&self, error: &pest::error::Error<Rule>, text: &str) -> Diagnostic {
        let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
        let expects =
            |rule| matches!(&error.variant, ErrorVariant::ParsingError { positives, .. } if positives.contains(&rule));
        let found = text[start..].chars().next();
        let (message, help) = match found {
            _ if expects(Rule::colon) => ("expected `:`".into(), "names are all in lower case, or all in upper case"),
            _ if expects(Rule::schema) => ("expected a schema in braces".into(), "write `%json { ... }`"),
            Some('"') if expects(Rule::string) => ("this string is not closed".into(), "close it on its line"),
            Some('/') if expects(Rule::regex) => {
                ("this regex is not closed".into(), "write a slash inside it as `\\/`")
            }
            Some('\'') => ("unexpected `'`".into(), "strings take double quotes"),
            Some('{') => ("unexpected `{`".into(), "a counted repeat is written `item~2..5`"),
            Some('=') => ("unexpected `=`".into(), "a rule is written `name: ...`; a grammar with `::=` is GBNF"),
            None | Some('\n' | '\r') => ("the line ends too early".into(), "a `\\` at its end joins it to the next"),
            Some(other) => {
                (format!("unexpected `{other}`"), "a line holds one definition, or goes on from the last with `|`")
            }
        };
        let span = Span { file: self.file, start, end: start + found.map_or(0, char::len_utf8) };
        self.syntax.invalid(message, &span).with_help(help)
    }

    fn statement(&mut self, pair: Pair<'_, Rule>) -> Result<Statement, Diagnostic> {
        let span = self.span(&pair);
        let unsupported = |message: String, help| {
            self.syntax.place(Diagnostic::new(Kind::Unsupported, message), &span).with_help(help)
        };
        match pair.as_rule() {
            Rule::definition => self.definition(Action::Define, pair),
            Rule::replace => self.definition(Action::Override, only_part(pair)),
            Rule::extend => self.definition(Action::Extend, only_part(pair)),
            Rule::ignore => Ok(Statement::Ignore { parts: self.body(only_part(pair), Some("%ignore"))? }),
            Rule::import => self.import(pair),
            Rule::declare => Err(unsupported(
                "`%declare` is not supported: its terminals, such as those of indentation, come from Python code"
                    .into(),
                "give each terminal a pattern, and mark blocks with brackets or keywords",
            )),
            _ => {
                let name =
                    pair.as_str().split(|c: char| c != '%' && !c.is_ascii_alphabetic()).next().unwrap_or_default();
                let help =
                    "the directives are `%ignore`, `%import`, `%override` and `%extend`; `%json` stands in a rule";
                Err(self
                    .syntax
                    .invalid(format!("`{name}` is no directive"), &Span { end: span.start + name.len(), ..span })
                    .with_help(help))
            }
        }
    }

    fn definition(&mut self, action: Action, pair: Pair<'_, Rule>) -> Result<Statement, Diagnostic> {
        let (mut name, mut span, mut modifiers) = ("", self.span(&pair), "");
        let (mut parameters, mut parts) = (Vec::new(), 0..0);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::modifiers => modifiers = part.as_str(),
                Rule::name => (name, span) = (part.as_str(), self.span(&part)),
                Rule::parameters => parameters.extend(part.into_inner().map(|name| (self.rename)(name.as_str()))),
                Rule::body => parts = self.body(part, (is_terminal(name) || name.starts_with('_')).then_some(name))?,
                _ => {}
            }
        }
        if is_terminal(name) && (!modifiers.is_empty() || !parameters.is_empty()) {
            return Err(self
                .syntax
                .invalid(format!("the terminal `{name}` cannot have a `?`, a `!` or parameters"), &span));
        }
        if name.starts_with('_') && modifiers.contains('?') {
            return Err(self.syntax.invalid(format!("`{name}` begins with `_`, so it cannot have a `?`"), &span));
        }
        Ok(Statement::Definition { action, name: (self.rename)(name), span, parameters, parts })
    }

    fn import(&self, pair: Pair<'_, Rule>) -> Result<Statement, Diagnostic> {
        let span = self.span(&pair);
        let words = |pair: Pair<'_, Rule>| pair.into_inner().map(|name| name.as_str().to_owned()).collect::<Vec<_>>();
        let (mut is_relative, mut path, mut list, mut alias) = (false, Vec::new(), None, None);
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::relative => is_relative = true,
                Rule::path => path = words(part),
                Rule::name_list => list = Some(words(part)),
                _ => alias = Some(part.as_str().to_owned()),
            }
        }
        let names = list.unwrap_or_else(|| path.pop().into_iter().collect());
        if path.is_empty() {
            let help = "write `%import file.NAME` or `%import file (ONE, TWO)`";
            return Err(self.syntax.invalid("this import names nothing in its file", &span).with_help(help));
        }
        if alias.as_ref().is_some_and(|alias| is_terminal(alias) != is_terminal(&names[0])) {
            return Err(self.syntax.invalid("an import cannot turn a terminal into a rule, nor the reverse", &span));
        }
        let names = names.into_iter().map(|name| (name.clone(), alias.clone().unwrap_or(name))).collect();
        Ok(Statement::Import { is_relative, path, names, span })
    }

    fn push(&mut self, expression: Expression, span: Span) -> Id {
        self.syntax.expressions.push((expression, span));
        self.syntax.expressions.len() - 1
    }

    /// Reads a body, and returns all its expressions. `without_aliases` names an owner that may have none.
    fn body(&mut self, pair: Pair<'_, Rule>, without_aliases: Option<&str>) -> Result<Range<Id>, Diagnostic> {
        let (first, whole) = (self.syntax.expressions.len(), self.span(&pair));
        let (mut group, mut outer) = (Group { start: whole.start, ..Group::default() }, Vec::new());
        let mut previous = Rule::or;
        for item in pair.into_inner() {
            self.budget.spend(20)?;
            let (rule, text, span) = (item.as_rule(), item.as_str(), self.span(&item));
            let misplaced = |syntax: &Syntax| syntax.invalid(format!("`{:.20}` cannot stand here", text.trim()), &span);
            let is_argument_mark = rule == Rule::comma || text == "}";
            let fits = match rule {
                _ if is_argument_mark => group.bracket == "{" && group.items.len() == 1,
                Rule::operator | Rule::count | Rule::or | Rule::alias | Rule::open if group.bracket == "{" => false,
                Rule::operator | Rule::count => {
                    !group.items.is_empty() && ![Rule::operator, Rule::count, Rule::alias].contains(&previous)
                }
                Rule::close => matches!((group.bracket, text), ("(", ")") | ("[", "]")),
                Rule::or => true,
                _ => previous != Rule::alias,
            };
            if !fits {
                return Err(misplaced(self.syntax));
            }
            previous = rule;
            match rule {
                Rule::or | Rule::comma => self.end_alternative(&mut group, span.start),
                Rule::alias => {
                    if let Some(owner) = without_aliases {
                        return Err(self.syntax.invalid(format!("`{owner}` cannot have an alias"), &span));
                    }
                }
                Rule::open | Rule::template => {
                    let mut inner = Group { bracket: &text[text.len() - 1..], start: span.start, ..Group::default() };
                    if rule == Rule::template {
                        inner.template = self.atom(only_part(item))?;
                    }
                    outer.push(std::mem::replace(&mut group, inner));
                    self.budget.check_nesting(outer.len()).map_err(|limit| self.syntax.place(limit.into(), &span))?;
                }
                Rule::close => {
                    let inner = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                    group.items.push(self.close(inner, span));
                }
                Rule::operator | Rule::count => {
                    let body = group.items.pop().unwrap_or_default();
                    let repeat = repeat(body, item).ok_or_else(|| {
                        self.syntax
                            .invalid(format!("the counts of `{text:.40}` must rise, from 0 to {}", u32::MAX), &span)
                    })?;
                    group.items.push(self.push(repeat, Span { start: self.syntax.span(body).start, ..span }));
                }
                _ => group.items.push(self.atom(item)?),
            }
        }
        if !outer.is_empty() {
            let span = Span { start: group.start, end: group.start + 1, ..whole };
            let help = "inside brackets too, a new line must begin with `|` or follow a `\\`";
            return Err(self.syntax.invalid(format!("this `{}` is not closed", group.bracket), &span).with_help(help));
        }
        self.end_alternative(&mut group, whole.end);
        Ok(first..self.push(Expression::Choice(group.alternatives), whole) + 1)
    }

    fn end_alternative(&mut self, group: &mut Group<'_>, end: usize) {
        let items = std::mem::take(&mut group.items);
        let start = items.first().map_or(end, |&item| self.syntax.span(item).start);
        group.alternatives.push(match items[..] {
            [only] => only,
            _ => self.push(Expression::Sequence(items), Span { file: self.file, start, end }),
        });
    }

    fn close(&mut self, mut group: Group<'_>, closer: Span) -> Id {
        self.end_alternative(&mut group, closer.start);
        let span = Span { start: group.start, ..closer };
        let inner = match group.alternatives[..] {
            _ if group.bracket == "{" => self
                .push(Expression::Template { name: group.template, arguments: group.alternatives.len() }, span.clone()),
            [only] => only,
            _ => self.push(Expression::Choice(group.alternatives), span.clone()),
        };
        if group.bracket != "[" {
            return inner;
        }
        self.push(Expression::Repeat { body: inner, min: 0, max: Some(1), suffix: "?".into() }, span)
    }

    fn atom(&mut self, pair: Pair<'_, Rule>) -> Result<Id, Diagnostic> {
        let (text, mut span) = (pair.as_str(), self.span(&pair));
        let expression = match pair.as_rule() {
            Rule::name => Ok(Expression::Name((self.rename)(text))),
            Rule::special => Ok(Expression::Special(text.into())),
            Rule::json => {
                let schema = only_part(pair);
                span = self.span(&schema);
                Ok(Expression::Json(schema.as_str().into()))
            }
            Rule::range => {
                let ends: Vec<&str> = pair.into_inner().map(|end| end.as_str()).collect();
                Pattern::of_range(ends[0], ends[1]).map(Expression::Literal)
            }
            _ => Pattern::of_literal(text).map(Expression::Literal),
        };
        let expression = expression.map_err(|error| self.syntax.place(error, &span))?;
        Ok(self.push(expression, span))
    }
}

fn only_part(pair: Pair<'_, Rule>) -> Pair<'_, Rule> {
    pair.into_inner().next().expect("the pest grammar gives this rule a part")
}

fn repeat(body: Id, operator: Pair<'_, Rule>) -> Option<Expression> {
    let text = operator.as_str();
    let counts: Vec<u32> = operator.into_inner().map(|count| count.as_str().parse().ok()).collect::<Option<_>>()?;
    let (min, max, suffix) = match counts[..] {
        [] => (u32::from(text == "+"), (text == "?").then_some(1), text.to_owned()),
        [count] => (count, Some(count), format!("{{{count}}}")),
        [min, max] if min <= max => (min, Some(max), format!("{{{min},{max}}}")),
        _ => return None,
    };
    Some(Expression::Repeat { body, min, max, suffix })
}
