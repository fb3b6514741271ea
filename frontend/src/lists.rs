//! The lists of strings in a large schema, kept apart so that one can change without a new compile.
//!
//! A game's schema lists the items in reach, and is otherwise the same each turn. Where such an `enum` is only spelled,
//! and decides nothing, the passes see a *socket* in its place: a stand-in that they cannot look into. Its real rule is
//! put in afterwards. The tables for other strings then differ in that one rule.
//!
//! Lists are found in the text, without parsing, so some finds are no keyword at all. That is safe: a list may change
//! only once the compile has vouched for it, and for every other list with the same text.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use maskwright_ir::{Accept, Analyzed, Automaton, AutomatonBuilder, Label, ModuleBuilder, Op, Rule, RuleId, StateId};

use crate::json::Value;

/// The tables of a smaller schema are quicker to make again than they are worth keeping.
const LARGE: usize = 4096;
const ENUM: &str = r#""enum""#;
const SOCKET: &str = "socket";

/// Each `"enum": [...]` of strings, and perhaps `null`, in one source.
#[derive(Debug, Default)]
pub struct Lists {
    source: Arc<str>,
    lists: Vec<List>,
}

#[derive(Debug)]
struct List {
    span: Range<usize>,
    has_null: bool,
    is_single: bool,
    /// The first list with the same text. Equal schemas share their rules, so it stands for this one from `is_pinned` on.
    first: usize,
    /// Whether it is the `enum` of a schema that says no more, or lies in a copy of another schema.
    is_vouched_for: bool,
    /// Whether more than its own rule depends on its strings.
    is_pinned: bool,
    /// Whether a single string in it would tell some objects apart. The passes must see such a tag, to make one trie of them.
    may_be_tag: bool,
    /// Its socket, and after [`Lists::fill`] the rule that took its place.
    rule: Option<RuleId>,
    strings: Option<Automaton>,
}

/// What it takes to follow a change of one list.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// A new automaton for this rule, from this text.
    Replaces(RuleId, &'a str),
    /// A new compile, which holds only for this text.
    Decisive(&'a str),
    /// A new compile, which holds for any list of several strings.
    NoLongerTag,
}

impl Lists {
    /// The lists in `source`, if it is large and has any. One without strings is part of the frame, since it takes its key away.
    pub fn find(source: &Arc<str>) -> Option<Self> {
        let (mut lists, mut firsts) = (Vec::<List>::new(), HashMap::default());
        let mut has_empty_list = false;
        let searched = if source.len() >= LARGE { source.as_bytes() } else { &[] };
        for at in memchr::memmem::find_iter(searched, ENUM) {
            let Some(value) = source[at + ENUM.len()..].trim_ascii_start().strip_prefix(':') else { continue };
            let start = source.len() - value.trim_ascii_start().len();
            if lists.last().is_none_or(|last| last.span.end <= at)
                && let Some((rest, strings, has_null)) = after_list(&source.as_bytes()[start..])
            {
                if strings == 0 {
                    has_empty_list = true;
                    continue;
                }
                let span = start..source.len() - rest.len();
                let first = *firsts.entry(&source[span.clone()]).or_insert(lists.len());
                lists.push(List {
                    span,
                    has_null,
                    is_single: strings == 1,
                    first,
                    is_vouched_for: false,
                    is_pinned: false,
                    may_be_tag: false,
                    rule: None,
                    strings: None,
                });
            }
        }
        (has_empty_list || !lists.is_empty()).then(|| Self { source: source.clone(), lists })
    }

    /// The source without the lists. It still shows which of them are equal, and which hold `null`.
    pub fn frame(&self) -> String {
        let (mut frame, mut done) = (format!("{}\0", self.lists.len()), 0);
        frame.reserve(self.source.len());
        for list in &self.lists {
            let null = if list.has_null { "null" } else { "" };
            frame.extend([&self.source[done..list.span.start], "\0", &list.first.to_string(), null, "\0"]);
            done = list.span.end;
        }
        frame + &self.source[done..]
    }

    /// Each list that differs from that in `earlier`, which has the same frame and has been compiled.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = Change<'a>> {
        let pairs = self.lists.iter().zip(&earlier.lists).enumerate().filter(|(index, (now, _))| now.first == *index);
        pairs.filter_map(|(_, (now, before))| {
            let text = &self.source[now.span.clone()];
            (*text != earlier.source[before.span.clone()]).then_some(match before.rule {
                _ if before.is_pinned || before.may_be_tag && now.is_single => Change::Decisive(text),
                _ if before.may_be_tag && before.is_single => Change::NoLongerTag,
                Some(rule) => Change::Replaces(rule, text),
                None => Change::Decisive(text),
            })
        })
    }

    /// Where the byte at `offset` of the source of `earlier`, outside its lists, lies in this one.
    pub fn moved(&self, earlier: &Self, offset: usize) -> usize {
        let before = earlier.lists.partition_point(|list| list.span.end <= offset).checked_sub(1);
        before.map_or(offset, |last| offset - earlier.lists[last].span.end + self.lists[last].span.end)
    }

    /// Puts the rule of each list in the place of its socket.
    pub fn fill(&mut self, analyzed: &mut Analyzed) {
        self.lists.iter_mut().for_each(|list| list.rule = None);
        for id in analyzed.module().rule_ids() {
            let rule = analyzed.module().rule(id);
            let effect = rule.automaton().all_edges().first().and_then(|edge| edge.label.effect);
            if let Some(effect) = effect.filter(|_| rule.name == SOCKET)
                && let [Op::Set(index)] = analyzed.module().effect(effect)[..]
                && let Some(strings) = self.lists[index as usize].strings.take()
            {
                self.lists[index as usize].rule = Some(id);
                analyzed.substitute(id, Rule::own("value", strings));
            }
        }
        let doubted: Vec<usize> =
            self.lists.iter().filter(|list| !list.is_vouched_for).map(|list| list.first).collect();
        doubted.into_iter().for_each(|first| self.pin(first));
    }

    /// Whether these are the lists of this very text.
    pub(crate) fn are_of(&self, source: &str) -> bool {
        std::ptr::eq(&*self.source, source)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    /// Vouches for the lists in `value`. Returns the number that stands for the first of them.
    pub(crate) fn vouch_for(&mut self, value: Value<'_>) -> Option<usize> {
        let span = (!self.is_empty() && value.document() == 0).then(|| value.span())?;
        let [begin, end] = [span.start, span.end].map(|at| self.lists.partition_point(|list| list.span.start < at));
        self.lists[begin..end].iter_mut().for_each(|list| list.is_vouched_for = true);
        self.lists[begin..end].first().map(|list| list.first)
    }

    pub(crate) fn pin(&mut self, list: usize) {
        self.lists[list].is_pinned = true;
    }

    /// The socket of `list`, unless that is pinned, or is a tag here. `strings` gives its real automaton.
    pub(crate) fn socket<E>(
        &mut self,
        list: usize,
        may_be_tag: bool,
        module: &mut ModuleBuilder,
        strings: impl FnOnce() -> Result<Automaton, E>,
    ) -> Result<Option<RuleId>, E> {
        let entry = &mut self.lists[list];
        entry.may_be_tag |= may_be_tag;
        if may_be_tag && entry.is_single {
            return Ok(None);
        }
        if entry.rule.is_none() && !entry.is_pinned {
            // It begins as the strings do. No pass inlines a rule with an effect, and this one differs for each list.
            let (mut socket, effect) = (AutomatonBuilder::default(), module.effect(vec![Op::Set(list as u32)]));
            let end = socket.then(StateId::START, Label { effect: Some(effect), ..Label::byte(b'"') });
            socket.set_accept(end, Accept::Yes);
            (entry.strings, entry.rule) = (Some(strings()?), Some(module.add(Rule::own(SOCKET, socket.finish()))));
        }
        Ok(entry.rule)
    }
}

/// What follows the list that `text` begins with, how many strings that holds, and whether it holds `null`.
fn after_list(text: &[u8]) -> Option<(&[u8], usize, bool)> {
    let (mut text, mut strings, mut has_null) = (text.strip_prefix(b"[")?, 0, false);
    loop {
        text = text.trim_ascii_start();
        if let Some(rest) = text.strip_prefix(b"null") {
            (text, has_null) = (rest, true);
        } else if !text.starts_with(b"]") {
            text = text.strip_prefix(b"\"")?;
            while *text.first()? != b'"' {
                text = text.get(if text[0] == b'\\' { 2 } else { 1 }..)?;
            }
            (text, strings) = (&text[1..], strings + 1);
        }
        match text.trim_ascii_start().split_first()? {
            (b',', rest) => text = rest,
            (b']', rest) => return Some((rest, strings, has_null)),
            _ => return None,
        }
    }
}
