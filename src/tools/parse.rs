//! Takes a reply apart by the patterns of its [`Dialect`].

use super::arguments;
use super::definitions::Definition;
use super::dialect::{Dialect, Piece};
use super::reply::{Call, Reply, ReplyError};
use crate::Matcher;

/// A matcher for the arguments of the tool with this index, as JSON with one byte a token.
pub(super) type Validators<'a> = &'a dyn Fn(usize) -> Result<Matcher, String>;

pub(super) fn parse(
    text: &str,
    dialect: &Dialect,
    tools: &[Definition],
    validators: Validators<'_>,
) -> Result<Reply, ReplyError> {
    let failure = ReplyError { message: "the reply does not begin as the template's do".to_owned(), offset: 0 };
    let mut parser = Parser { text, dialect, tools, validators, failure };
    for opening in dialect.openings.iter().filter(|_| !tools.is_empty()) {
        let mut reply = Reply::default();
        if parser.frame(opening, text, &mut reply).is_some_and(|rest| parser.calls(rest, &mut reply)) {
            return Ok(reply);
        }
    }
    for answer in &dialect.answers {
        let mut reply = Reply::default();
        if parser.ends(answer, text, &mut reply) {
            return Ok(reply);
        }
    }
    Err(parser.failure)
}

struct Parser<'a> {
    text: &'a str,
    dialect: &'a Dialect,
    tools: &'a [Definition],
    validators: Validators<'a>,
    /// That of the reading that got furthest.
    failure: ReplyError,
}

impl<'a> Parser<'a> {
    /// Notes that a reading failed with `left` bytes to go.
    fn fail<T>(&mut self, left: usize, message: impl FnOnce() -> String) -> Option<T> {
        if self.text.len() - left > self.failure.offset {
            self.failure = ReplyError { message: message(), offset: self.text.len() - left };
        }
        None
    }

    fn fixed(&mut self, fixed: &str, text: &'a str) -> Option<&'a str> {
        let is_cut_at_whitespace = || (text.trim_end() == fixed.trim_end()).then_some("");
        let rest = text.strip_prefix(fixed).or_else(is_cut_at_whitespace);
        rest.or_else(|| self.fail(text.len(), || format!("the reply must go on with {fixed:?}")))
    }

    /// Reads what lies around calls, and returns the text after it.
    fn frame(&mut self, pattern: &[Piece], mut text: &'a str, reply: &mut Reply) -> Option<&'a str> {
        for (index, piece) in pattern.iter().enumerate() {
            if let Piece::Text(fixed) = piece {
                text = self.fixed(fixed, text)?;
                continue;
            }
            // Free text reaches as far as it may, so that it ends with a marker rather than with something like one.
            let excluded =
                self.dialect.excludes(piece).into_iter().filter_map(|it| Some(text.find(it)? + it.len() - 1)).min();
            let reach = text.floor_char_boundary(excluded.unwrap_or(text.len()));
            let end = match pattern.get(index + 1) {
                Some(Piece::Text(next)) => {
                    (0..=reach).find(|&at| text.get(at..).is_some_and(|it| it.starts_with(next.trim_end())))
                }
                _ => excluded.is_none().then_some(text.len()),
            };
            let end = end.or_else(|| {
                self.fail(text.len() - reach, || "the reply is cut off, or has a stray marker".to_owned())
            })?;
            let slot = if *piece == Piece::Thought { &mut reply.reasoning } else { &mut reply.content };
            slot.push_str(text[..end].trim());
            text = &text[end..];
        }
        Some(text)
    }

    /// Whether `pattern` is all the rest of the reply.
    fn ends(&mut self, pattern: &[Piece], text: &'a str, reply: &mut Reply) -> bool {
        let Some(rest) = self.frame(pattern, text, reply) else { return false };
        let is_at_end = rest.trim().is_empty();
        if !is_at_end {
            self.fail::<()>(rest.len(), || "the reply must end here".to_owned());
        }
        is_at_end
    }

    /// Whether `text` is calls and a closing.
    fn calls(&mut self, text: &'a str, reply: &mut Reply) -> bool {
        let mut next = self.call(text);
        while let Some((call, rest)) = next {
            reply.calls.push(call);
            let after_separator = self.dialect.separator.as_ref().and_then(|separator| rest.strip_prefix(separator));
            next = after_separator.and_then(|text| self.call(text));
            for closing in self.dialect.closings.iter().filter(|_| next.is_none()) {
                let mut last = Reply::default();
                if self.ends(closing, rest, &mut last) {
                    reply.reasoning.push_str(&last.reasoning);
                    reply.content.push_str(&last.content);
                    return true;
                }
            }
        }
        false
    }

    fn call(&mut self, text: &'a str) -> Option<(Call, &'a str)> {
        (0..self.tools.len()).find_map(|tool| self.call_of(tool, text))
    }

    fn call_of(&mut self, tool: usize, mut text: &'a str) -> Option<(Call, &'a str)> {
        let (name, mut call) = (&self.tools[tool].name, Call::default());
        let run = |text: &str, belongs: fn(char) -> bool| text.find(|it| !belongs(it)).unwrap_or(text.len());
        for (index, piece) in self.dialect.call.iter().enumerate() {
            text = match piece {
                Piece::Text(fixed) => self.fixed(fixed, text)?,
                Piece::Name => {
                    text.strip_prefix(name).or_else(|| self.fail(text.len(), || "there is no such tool".to_owned()))?
                }
                Piece::Index => &text[run(text, |it| it.is_ascii_digit())..],
                Piece::Id => {
                    let (id, rest) = text.split_at(run(text, |it| it.is_ascii_alphanumeric() || "_-".contains(it)));
                    call.id = Some(id.to_owned());
                    rest
                }
                _ => {
                    let validator =
                        (self.validators)(tool).map_or_else(|message| self.fail(text.len(), || message), Some)?;
                    let dialect = self.dialect;
                    match arguments::read(&dialect.style, text, validator, |rest| may_follow(dialect, index, rest)) {
                        Ok((json, length)) => {
                            call.arguments = json;
                            &text[length..]
                        }
                        Err(read) => {
                            let message = || format!("the arguments of `{name}` are not valid, or are cut off");
                            return self.fail((text.len() - read).saturating_sub(1), message);
                        }
                    }
                }
            };
        }
        Some((Call { name: name.clone(), ..call }, text))
    }
}

/// Whether `rest` begins with what follows the piece `index` of a call.
fn may_follow(dialect: &Dialect, index: usize, rest: &str) -> bool {
    let begins = |pattern: &[Piece]| match pattern.first() {
        Some(Piece::Text(fixed)) => rest.starts_with(fixed.trim_end()),
        Some(_) => true,
        None => rest.trim().is_empty(),
    };
    match &dialect.call[index + 1..] {
        [] => dialect.separator.iter().any(|it| rest.starts_with(it)) || dialect.closings.iter().any(|it| begins(it)),
        following => begins(following),
    }
}
