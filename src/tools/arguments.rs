//! Reads arguments in a [`Style`], and gives them as JSON.
//!
//! A style need not say whether `5` is a number or a string. So the JSON of each reading goes to a matcher of the tool's
//! schema as it grows, and a reading that the schema refuses gives way to the next. The result is valid by construction.

use std::rc::Rc;

use maskwright_frontend::style::{Body, Escapes, Form, Style, Type};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::Matcher;

/// Bytes that the search may handle for each byte of the text. Only a failing search comes near it.
const WORK_PER_BYTE: usize = 200;

/// Past this many bytes, a key is not taken to hold the text that ends keys.
const LONGEST_ODD_KEY: usize = 64;

/// A container that is being read, or a member of one that has been.
struct Open<'a> {
    form: &'a Form,
    /// The key of the current member, as it was written.
    key: &'a str,
    /// The member before it.
    earlier: Option<Rc<Open<'a>>>,
    outer: Option<Rc<Open<'a>>>,
    /// The member repeats a key, or lies in one that does, and is left out.
    is_dropped: bool,
}

/// Chains are as long as the text makes them, so they are freed without recursion.
impl Drop for Open<'_> {
    fn drop(&mut self) {
        let mut pending = Vec::from_iter([self.earlier.take(), self.outer.take()].into_iter().flatten());
        while let Some(next) = pending.pop() {
            if let Some(mut last) = Rc::into_inner(next) {
                pending.extend([last.earlier.take(), last.outer.take()].into_iter().flatten());
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Goal {
    /// A value at this position of the style.
    Value(usize),
    /// The end of a key that began at this offset.
    Key(usize),
    AfterValue,
}

/// A reading that is still to be tried.
struct Step<'a> {
    at: usize,
    goal: Goal,
    open: Option<Rc<Open<'a>>>,
    /// The JSON so far is this many bytes of what came before, and then `added`.
    kept: usize,
    added: String,
}

/// Reads arguments at the start of `text`, up to where `may_end` allows. `matcher` takes one byte a token.
///
/// Returns their JSON and their length, or else how far it got.
pub(super) fn read(
    style: &Style,
    text: &str,
    matcher: Matcher,
    may_end: impl Fn(&str) -> bool,
) -> Result<(String, usize), usize> {
    let first = Step { at: 0, goal: Goal::Value(0), open: None, kept: 0, added: String::new() };
    let mut search = Search { style, text, matcher, json: String::new(), pending: vec![first], work: 0 };
    let mut furthest = 0;
    while let Some(step) = search.pending.pop().filter(|_| search.work < WORK_PER_BYTE * (text.len() + 100)) {
        if !search.feed(&step) {
            continue;
        }
        furthest = furthest.max(step.at);
        let tried = search.pending.len();
        match (step.goal, &step.open) {
            (Goal::Value(position), _) => search.value(&step, position),
            (Goal::Key(start), Some(open)) => search.key(&step, start, open),
            (_, Some(open)) => search.after_value(&step, open),
            (_, None) if search.matcher.is_complete() && may_end(&text[step.at..]) => {
                return Ok((search.json, step.at));
            }
            (_, None) => {}
        }
        search.pending[tried..].reverse();
    }
    Err(furthest)
}

struct Search<'a> {
    style: &'a Style,
    text: &'a str,
    /// It has read `json`.
    matcher: Matcher,
    json: String,
    /// The best is last.
    pending: Vec<Step<'a>>,
    work: usize,
}

impl<'a> Search<'a> {
    /// Whether the schema can go on from the JSON of `step`.
    fn feed(&mut self, step: &Step<'a>) -> bool {
        self.json.truncate(step.kept);
        let is_back = self.matcher.rollback(self.matcher.tokens().len() - step.kept).is_ok();
        self.json.push_str(&step.added);
        self.work += 1 + step.added.len();
        is_back && step.added.bytes().all(|byte| self.matcher.accept_token(byte.into()))
    }

    /// Offers a reading whose JSON goes on with `added`, unless `is_dropped`.
    fn offer(&mut self, rest: &str, goal: Goal, open: Option<Rc<Open<'a>>>, added: &str, is_dropped: bool) {
        let added = if is_dropped { String::new() } else { added.to_owned() };
        self.pending.push(Step { at: self.text.len() - rest.len(), goal, open, kept: self.json.len(), added });
    }

    fn value(&mut self, step: &Step<'a>, position: usize) {
        let (text, is_dropped) = (&self.text[step.at..], step.open.as_ref().is_some_and(|open| open.is_dropped));
        for form in &self.style.positions[position] {
            let earlier = self.pending.len();
            let inside = text.strip_prefix(&form.before);
            let closed = |(json, rest): (String, &'a str)| Some((json, rest.strip_prefix(&form.after)?));
            let whole = match &form.body {
                Body::Text { escapes, ends, .. } => {
                    let stop = [form.stop().to_owned()];
                    let (string, rest) =
                        unescape(inside.unwrap_or_default(), if ends.is_empty() { &stop } else { ends }, escapes);
                    closed((json!(string).to_string(), rest))
                }
                Body::Json(types) => inside.and_then(|inside| json_value(inside, types)).and_then(closed),
                Body::Word(word) => inside.and_then(|rest| closed((json!(word).to_string(), rest))),
                Body::Items(list) | Body::Members(list, _) => {
                    let is_array = matches!(form.body, Body::Items(_));
                    if let Some(inside) = inside {
                        let open = Rc::new(Open { form, key: "", earlier: None, outer: step.open.clone(), is_dropped });
                        let goal =
                            if is_array { Goal::Value(list.values) } else { Goal::Key(self.text.len() - inside.len()) };
                        self.offer(inside, goal, Some(open), if is_array { "[" } else { "{" }, is_dropped);
                    }
                    let rest = list.empty.as_ref().and_then(|empty| text.strip_prefix(empty));
                    rest.map(|rest| (if is_array { "[]" } else { "{}" }.to_owned(), rest))
                }
            };
            if let Some((json, rest)) = whole {
                self.work += json.len();
                self.offer(rest, Goal::AfterValue, step.open.clone(), &json, is_dropped);
            }
            self.prefer_longer(earlier);
        }
    }

    /// A key ends wherever a value could begin. `before` is the member before it, or the container's opening.
    fn key(&mut self, step: &Step<'a>, start: usize, before: &Rc<Open<'a>>) {
        let Body::Members(list, keys) = &before.form.body else { return };
        let (text, forms) = (self.text, &self.style.positions[list.values]);
        let begins_value = |&at: &usize| {
            let empty = |form: &'a Form| match &form.body {
                Body::Items(list) | Body::Members(list, _) => list.empty.as_ref(),
                _ => None,
            };
            let beginnings = forms.iter().flat_map(|form| [Some(&form.before), empty(form)]).flatten();
            text.is_char_boundary(at) && { beginnings }.any(|beginning| text[at..].starts_with(beginning))
        };
        let Some(end) = (step.at..text.len()).find(begins_value) else { return };
        let key = &text[start..end];
        if keys.repeats && key.starts_with('/') {
            return; // a closing tag
        }
        let earlier = std::iter::successors(Some(&**before), |open| open.earlier.as_deref());
        let is_repeated = earlier.filter(|open| open.earlier.is_some()).any(|open| open.key == key);
        let is_dropped = is_repeated || before.outer.as_ref().is_some_and(|outer| outer.is_dropped);
        let open =
            Open { form: before.form, key, earlier: Some(before.clone()), outer: before.outer.clone(), is_dropped };
        let comma = if before.earlier.is_some() { "," } else { "" };
        let added = format!("{comma}{}:", json!(unescape(key, &[], &keys.escapes).0));
        self.work += key.len();
        self.offer(&text[end..], Goal::Value(list.values), Some(Rc::new(open)), &added, is_dropped);
        if key.len() < LONGEST_ODD_KEY {
            self.offer(&text[text.ceil_char_boundary(end + 1)..], Goal::Key(start), Some(before.clone()), "", true);
        }
    }

    fn after_value(&mut self, step: &Step<'a>, open: &Rc<Open<'a>>) {
        let (text, is_dropped) = (&self.text[step.at..], open.outer.as_ref().is_some_and(|outer| outer.is_dropped));
        let (rest, list, bracket) = match &open.form.body {
            Body::Items(list) => (Some(text), list, "]"),
            Body::Members(list, keys) => {
                let rest = text.strip_prefix(if keys.repeats { open.key } else { "" });
                (rest.and_then(|rest| rest.strip_prefix(&keys.closing)), list, "}")
            }
            _ => return,
        };
        let earlier = self.pending.len();
        match rest.and_then(|rest| rest.strip_prefix(&list.separator)) {
            Some(next) if bracket == "]" => {
                self.offer(next, Goal::Value(list.values), Some(open.clone()), ",", is_dropped)
            }
            Some(next) => self.offer(next, Goal::Key(self.text.len() - next.len()), Some(open.clone()), "", true),
            None => {}
        }
        if let Some(rest) = rest.and_then(|rest| rest.strip_prefix(&open.form.after)) {
            self.offer(rest, Goal::AfterValue, open.outer.clone(), bracket, is_dropped);
        }
        self.prefer_longer(earlier);
    }

    /// Orders the readings after the `earlier` ones, so that `</` ends a container before `<` begins a key `/…`.
    fn prefer_longer(&mut self, earlier: usize) {
        self.pending[earlier..].sort_by_key(|step| std::cmp::Reverse(step.at));
    }
}

/// The string up to the first of `ends`, and the text from there.
fn unescape<'t>(mut text: &'t str, ends: &[String], escapes: &Escapes) -> (String, &'t str) {
    let mut plain = String::new();
    while let Some(first) = text.chars().next().filter(|_| !ends.iter().any(|end| text.starts_with(end))) {
        let escape = escapes.iter().filter(|(_, spelling)| text.starts_with(spelling)).max_by_key(|it| it.1.len());
        let (character, length) = escape.map_or((first, first.len_utf8()), |(it, spelling)| (*it, spelling.len()));
        plain.push(character);
        text = &text[length..];
    }
    (plain, text)
}

/// The JSON value at the start of `text`, if it is of one of `types`, and the text after it.
fn json_value<'t>(text: &'t str, types: &[Type]) -> Option<(String, &'t str)> {
    let kind = match text.bytes().next()? {
        b'"' => Type::String,
        b'[' => Type::Array,
        b'{' => Type::Object,
        b'n' => Type::Null,
        b't' | b'f' => Type::Boolean,
        _ => Type::Number,
    };
    let length = match types.contains(&kind).then_some(kind)? {
        Type::String | Type::Array | Type::Object => {
            let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
            values.next()?.ok().map(|_| values.byte_offset())?
        }
        _ => {
            let length = text.find(|it: char| !it.is_ascii_alphanumeric() && !"+-.".contains(it)).unwrap_or(text.len());
            serde_json::from_str::<IgnoredAny>(&text[..length]).ok().map(|_| length)?
        }
    };
    Some((text[..length].to_owned(), &text[length..]))
}
