//! The right side of a definition, read from a flat list of items into expressions.

use std::ops::Range;

use pest::iterators::Pair;

use super::literal::Pattern;
use super::parameter::{Guard, Update};
use super::reader::{Reader, Rule, only_part};
use super::syntax::{Expression, Id, Span};
use crate::Diagnostic;

/// A bracket that is open, or the body itself.
#[derive(Default)]
struct Group<'a> {
    bracket: &'a str,
    start: usize,
    /// The name before a `{`.
    template: Id,
    alternatives: Vec<Id>,
    /// What came before each `&` of the current alternative.
    conjuncts: Vec<Id>,
    items: Vec<Id>,
    /// Where a `~` stands that waits for its item.
    negation: Option<usize>,
    has_alias: bool,
    guard: Option<Guard>,
}

impl Group<'_> {
    /// Whether an item of the kind `rule` may come after one of the kind `previous`.
    fn takes(&self, rule: Rule, text: &str, previous: Rule) -> bool {
        let repeats = [Rule::operator, Rule::count, Rule::braces];
        let ends_sequence = [Rule::or, Rule::and, Rule::alias, Rule::guard, Rule::close].contains(&rule);
        let is_repeat = repeats.contains(&rule);
        match rule {
            _ if self.negation.is_some() && (ends_sequence || is_repeat || rule == Rule::not) => false,
            _ if rule == Rule::comma || text == "}" => self.bracket == "{" && self.items.len() == 1,
            _ if self.bracket == "{" => !(ends_sequence || is_repeat || rule == Rule::open || rule == Rule::not),
            Rule::close => matches!((self.bracket, text), ("(", ")") | ("[", "]")),
            Rule::or => true,
            Rule::guard => previous != Rule::guard,
            _ if previous == Rule::alias || previous == Rule::guard => false,
            _ => !is_repeat || !(self.items.is_empty() || repeats.contains(&previous)),
        }
    }
}

impl Reader<'_> {
    /// Reads a body, and returns all its expressions. `without_aliases` names an owner that may have none.
    pub(super) fn body(
        &mut self,
        pair: Pair<'_, Rule>,
        without_aliases: Option<&str>,
    ) -> Result<Range<Id>, Diagnostic> {
        let (first, whole) = (self.syntax.expressions.len(), self.span(&pair));
        let (mut group, mut outer) = (Group { start: whole.start, ..Group::default() }, Vec::new());
        let mut previous = Rule::or;
        for item in pair.into_inner() {
            self.budget.spend(60)?;
            let (rule, text, span) = (item.as_rule(), item.as_str(), self.span(&item));
            self.check_dialect(&item)?;
            if !group.takes(rule, text, previous) {
                return Err(self.syntax.invalid(format!("`{:.20}` cannot stand here", text.trim()), &span));
            }
            previous = rule;
            match rule {
                Rule::or | Rule::comma => self.end_alternative(&mut group, span.start),
                Rule::and => self.end_conjunct(&mut group, span.start),
                Rule::not => group.negation = Some(span.start),
                Rule::guard => {
                    let help = "write one such as `bit_clear(3)`, `lt([0:4], 9)` or `and(bit_set(0), is_zeros([1:3]))`";
                    let malformed = || self.syntax.invalid("this condition is malformed", &span).with_help(help);
                    group.guard = Some(Guard::read(only_part(item).as_str()).ok_or_else(malformed)?);
                }
                Rule::alias => match without_aliases.filter(|_| !self.syntax.is_llguidance) {
                    Some(owner) => return Err(self.syntax.invalid(format!("`{owner}` cannot have an alias"), &span)),
                    None => group.has_alias = true,
                },
                Rule::open | Rule::template => {
                    let bracket = if rule == Rule::template { "{" } else { text };
                    let mut inner = Group { bracket, start: span.start, ..Group::default() };
                    if rule == Rule::template {
                        inner.template = self.atom(only_part(item))?;
                    }
                    outer.push(std::mem::replace(&mut group, inner));
                    self.budget.check_nesting(outer.len()).map_err(|limit| self.syntax.place(limit.into(), &span))?;
                }
                Rule::close => {
                    let inner = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                    let closed = self.close(inner, span);
                    self.add_item(&mut group, closed);
                }
                Rule::operator | Rule::count | Rule::braces => {
                    let body = group.items.pop().unwrap_or_default();
                    let repeat = repeat(body, item).ok_or_else(|| {
                        self.syntax
                            .invalid(format!("the counts of `{text:.40}` must rise, from 0 to {}", u32::MAX), &span)
                    })?;
                    group.items.push(self.push(repeat, Span { start: self.syntax.span(body).start, ..span }));
                }
                _ => {
                    let atom = self.atom(item)?;
                    self.add_item(&mut group, atom);
                }
            }
        }
        if !outer.is_empty() {
            let span = Span { start: group.start, end: group.start + 1, ..whole };
            let help = "inside brackets too, a new line must begin with `|` or follow a `\\`";
            return Err(self.syntax.invalid(format!("this `{}` is not closed", group.bracket), &span).with_help(help));
        }
        if let Some(start) = group.negation {
            return Err(self.syntax.invalid("nothing follows this `~`", &Span { start, end: start + 1, ..whole }));
        }
        self.end_alternative(&mut group, whole.end);
        Ok(first..self.push(Expression::Choice(group.alternatives), whole) + 1)
    }

    fn add_item(&mut self, group: &mut Group<'_>, mut item: Id) {
        if let Some(start) = group.negation.take() {
            item = self.push(Expression::Complement(item), Span { start, ..*self.syntax.span(item) });
        }
        group.items.push(item);
    }

    /// One expression for `parts`, which end at `end`.
    fn join(&mut self, parts: Vec<Id>, kind: fn(Vec<Id>) -> Expression, end: usize) -> Id {
        let start = parts.first().map_or(end, |&part| self.syntax.span(part).start);
        if let [only] = parts[..] { only } else { self.push(kind(parts), Span { file: self.file, start, end }) }
    }

    fn end_conjunct(&mut self, group: &mut Group<'_>, end: usize) {
        group.conjuncts.push(self.join(std::mem::take(&mut group.items), Expression::Sequence, end));
    }

    fn end_alternative(&mut self, group: &mut Group<'_>, end: usize) {
        self.end_conjunct(group, end);
        let mut alternative = self.join(std::mem::take(&mut group.conjuncts), Expression::Intersection, end);
        if let Some(guard) = group.guard.take() {
            alternative =
                self.push(Expression::Guarded(alternative, guard), Span { end, ..*self.syntax.span(alternative) });
        }
        self.syntax.aliased.extend(std::mem::take(&mut group.has_alias).then_some(alternative));
        group.alternatives.push(alternative);
    }

    /// Brackets around one item leave a trace too, since LALR makes different rules of `a+` and `(a)+`.
    fn close(&mut self, mut group: Group<'_>, closer: Span) -> Id {
        self.end_alternative(&mut group, closer.start);
        let span = Span { start: group.start, ..closer };
        if group.bracket == "{" {
            return self.push(Expression::Template { name: group.template, arguments: group.alternatives.len() }, span);
        }
        let inner = self.push(Expression::Choice(group.alternatives), span.clone());
        if group.bracket != "[" {
            return inner;
        }
        self.push(Expression::Repeat { body: inner, min: 0, max: Some(1), suffix: "?".into() }, span)
    }

    pub(super) fn atom(&mut self, pair: Pair<'_, Rule>) -> Result<Id, Diagnostic> {
        let (rule, text, mut span) = (pair.as_rule(), pair.as_str(), self.span(&pair));
        let is_llguidance = self.syntax.is_llguidance;
        let expression = match rule {
            Rule::name => Ok(Expression::Name((self.rename)(text))),
            Rule::special => Ok(Expression::Special(text.into())),
            Rule::json | Rule::substring | Rule::nested => {
                let braced = only_part(pair);
                let text = braced.as_str();
                span = self.span(&braced);
                Ok(match rule {
                    Rule::json => Expression::Json(text.into()),
                    Rule::substring => Expression::Substring(text.into()),
                    _ => {
                        (span.start, span.end) = (span.start + 1, span.end - 1);
                        Expression::Nested(text[1..text.len() - 1].into())
                    }
                })
            }
            Rule::applied => {
                let parts: Vec<&str> = pair.into_inner().map(|part| part.as_str()).collect();
                let help = "write a number, `_`, or one such as `set_bit(3)` or `incr([0:4])`";
                let malformed = || self.syntax.invalid("this parameter is malformed", &span).with_help(help);
                Ok(Expression::Applied((self.rename)(parts[0]), Update::read(parts[1]).ok_or_else(malformed)?))
            }
            Rule::reference => {
                let error = self.syntax.unsupported(format!("the reference `{text:.40}` is not supported"), &span);
                return Err(
                    error.with_help("write the other grammar in its place, with `%lark { ... }` or `%json { ... }`")
                );
            }
            Rule::range => {
                let ends: Vec<&str> = pair.into_inner().map(|end| end.as_str()).collect();
                let read = if is_llguidance { Pattern::of_llguidance_range } else { Pattern::of_range };
                read(ends[0], ends[1]).map(Expression::Literal)
            }
            _ if is_llguidance => Pattern::of_llguidance_literal(text).map(Expression::Literal),
            _ => Pattern::of_literal(text).map(Expression::Literal),
        };
        let expression = expression.map_err(|error| self.syntax.place(error, &span))?;
        Ok(self.push(expression, span))
    }
}

fn repeat(body: Id, operator: Pair<'_, Rule>) -> Option<Expression> {
    let text = operator.as_str();
    if operator.as_rule() == Rule::braces {
        let inside = &text[1..text.len() - 1];
        let (min, max) = inside.split_once(',').unwrap_or((inside, inside));
        let count = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
        let (min, max) = (count(min.trim())?.unwrap_or(0), count(max.trim())?);
        return max.is_none_or(|max| min <= max).then(|| Expression::Repeat { body, min, max, suffix: text.into() });
    }
    let counts: Vec<u32> = operator.into_inner().map(|count| count.as_str().parse().ok()).collect::<Option<_>>()?;
    let (min, max, suffix) = match counts[..] {
        [] => (u32::from(text == "+"), (text == "?").then_some(1), text.to_owned()),
        [count] => (count, Some(count), format!("{{{count}}}")),
        [min, max] if min <= max => (min, Some(max), format!("{{{min},{max}}}")),
        _ => return None,
    };
    Some(Expression::Repeat { body, min, max, suffix })
}
