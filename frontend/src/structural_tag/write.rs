//! Writes a format as one automaton, in which tags share their beginnings and their ends.
//!
//! A format is written from a state to a [`Next`]. It adds no edge into the first, and none out of the second.

use std::collections::BTreeMap;

use foldhash::HashMap;
use maskwright_ir::{Accept, Bounds, Label, Rule, RuleId, StateId};
use maskwright_options::JsonSchemaOptions;

use super::embedded;
use super::format::{Counts, Dispatch, Format, Mark, Tag, Text};
use crate::json::fields::at;
use crate::marked::{self, FreeText, Trie};
use crate::{Context, Diagnostic, compose, special_token};

/// Each way to leave a free text is a leaf, and so a thread. More ways than this are written out as one.
const MOST_LEAVES: usize = 3;

/// What follows a format.
#[derive(Clone)]
struct Next<'a> {
    state: StateId,
    /// If it begins with one of some fixed texts: each, and the state after it.
    heads: Vec<(&'a str, StateId)>,
}

impl Next<'_> {
    fn at(state: StateId) -> Self {
        Self { state, heads: Vec::new() }
    }
}

pub(super) fn rule(
    format: &Format<'_>,
    options: &JsonSchemaOptions,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    let mut writer = Writer { trie: Trie::default(), endings: HashMap::default(), options, context };
    let end = writer.state();
    writer.trie.automaton.set_accept(end, Accept::Yes);
    writer.format(format, StateId::START, &Next::at(end))?;
    let automaton = writer.trie.automaton.finish();
    Ok(context.module.add(Rule::own("structural_tag", automaton)))
}

struct Writer<'a, 'w, 'c> {
    trie: Trie,
    endings: HashMap<(Vec<Mark<'a>>, StateId), Next<'a>>,
    options: &'w JsonSchemaOptions,
    context: &'w mut Context<'c>,
}

impl<'a> Writer<'a, '_, '_> {
    fn format(&mut self, format: &Format<'a>, from: StateId, next: &Next<'a>) -> Result<(), Diagnostic> {
        self.context.budget.spend(100)?;
        match format {
            &Format::Mark(mark) => {
                let after = self.mark(from, mark)?;
                self.skip(after, next.state);
            }
            Format::Text(text) => self.text(text, from, next)?,
            Format::Schema(schema) => {
                let rule = embedded::schema(schema, self.options, self.context)?;
                self.call(from, rule, next.state);
            }
            &Format::Source(notation, source) => {
                let rule = embedded::source(notation, source, self.options, self.context)?;
                self.call(from, rule, next.state);
            }
            Format::Sequence(elements) => self.sequence(elements, from, next)?,
            Format::Or(elements) => elements.iter().try_for_each(|element| self.format(element, from, next))?,
            Format::Repeat { content, min: 0, max: Some(1), .. } => {
                self.skip(from, next.state);
                self.format(content, from, next)?;
            }
            &Format::Repeat { ref content, min, max, place } => {
                let once = rule(content, self.options, self.context)?;
                let rule = compose::repeat(once, min, max, self.context).map_err(|error| at(place, error))?;
                self.call(from, rule, next.state);
            }
            Format::Tag(tag) => {
                let inside = self.mark(from, tag.begin)?;
                self.rest_of_tag(tag, inside, next)?;
            }
            &Format::Separated { ref tags, separator, counts } => {
                self.separated(tags, separator, counts, from, next)?
            }
            Format::Dispatch(dispatch) => self.dispatch(dispatch, from, next)?,
        }
        Ok(())
    }

    fn state(&mut self) -> StateId {
        self.trie.automaton.state()
    }

    fn skip(&mut self, from: StateId, to: StateId) {
        self.trie.automaton.edge(from, Label::EMPTY, to);
    }

    fn call(&mut self, from: StateId, rule: RuleId, to: StateId) {
        self.trie.automaton.edge(from, Label::call(rule), to);
    }

    /// The state after `mark`.
    fn mark(&mut self, from: StateId, mark: Mark<'_>) -> Result<StateId, Diagnostic> {
        match mark {
            Mark::Text(text) => {
                self.context.budget.spend(10 * text.len())?;
                self.context.budget.check_states(self.trie.automaton.state_count() + text.len())?;
                Ok(self.trie.read(from, text))
            }
            Mark::Id(id) => {
                let token = special_token::lower(&format!("<[{id}]>"), self.context)?;
                Ok(self.trie.automaton.then(from, Label::call(token)))
            }
        }
    }

    /// One of `marks`, and then `next`.
    fn before(&mut self, marks: &[Mark<'a>], next: &Next<'a>) -> Result<Next<'a>, Diagnostic> {
        if marks == [Mark::Text("")] {
            return Ok(next.clone());
        }
        let key = (marks.to_vec(), next.state);
        if let Some(known) = self.endings.get(&key) {
            return Ok(known.clone());
        }
        let mut ending = Next::at(self.state());
        for &mark in marks {
            let (mut from, mut rest) = (ending.state, mark);
            if let Mark::Text(text) = mark {
                let (head, tail) = text.split_at(marked::head(text, 0).len());
                let after_head = self.mark(from, Mark::Text(head))?;
                (from, rest) = (self.trie.automaton.then(after_head, Label::EMPTY), Mark::Text(tail));
                ending.heads.push((head, from));
            }
            let after = self.mark(from, rest)?;
            self.skip(after, next.state);
        }
        if ending.heads.len() < marks.len() {
            ending.heads.clear();
        }
        self.endings.insert(key, ending.clone());
        Ok(ending)
    }

    fn sequence(&mut self, mut elements: &[Format<'a>], mut from: StateId, next: &Next<'a>) -> Result<(), Diagnostic> {
        while let [Format::Mark(mark), rest @ ..] = elements {
            (from, elements) = (self.mark(from, *mark)?, rest);
        }
        let mut next = next.clone();
        for (index, element) in elements.iter().enumerate().rev() {
            next = match element {
                &Format::Mark(mark) => self.before(&[mark], &next)?,
                _ if index == 0 => return self.format(element, from, &next),
                _ => {
                    let state = self.state();
                    self.format(element, state, &next)?;
                    Next::at(state)
                }
            };
        }
        self.skip(from, next.state);
        Ok(())
    }

    fn rest_of_tag(&mut self, tag: &Tag<'a>, inside: StateId, next: &Next<'a>) -> Result<(), Diagnostic> {
        let end = self.before(&tag.ends, next)?;
        self.format(&tag.content, inside, &end)
    }

    fn separated(
        &mut self,
        tags: &[Tag<'a>],
        separator: &str,
        counts: Counts,
        from: StateId,
        next: &Next<'a>,
    ) -> Result<(), Diagnostic> {
        let (before_tag, after_tag) = (self.trie.automaton.then(from, Label::EMPTY), Next::at(self.state()));
        for tag in tags {
            let inside = self.mark(before_tag, tag.begin)?;
            self.rest_of_tag(tag, inside, &after_tag)?;
        }
        self.skip(after_tag.state, next.state);
        if !counts.at_least_one {
            self.skip(from, next.state);
        }
        if !counts.stop_after_first {
            let after_separator = self.mark(after_tag.state, Mark::Text(separator))?;
            self.skip(after_separator, before_tag);
        }
        Ok(())
    }

    fn text(&mut self, text: &Text<'a>, from: StateId, next: &Next<'a>) -> Result<(), Diagnostic> {
        let max = if text.max_tokens == Some(0) { 0 } else { text.max_characters.unwrap_or(Bounds::UNLIMITED) };
        let length = Bounds { min: (!text.may_be_empty).into(), max };
        let language = marked::avoiding(&text.excludes, self.context.budget)?.with_length(length);
        if let Some(max_tokens @ 1..) = text.max_tokens {
            let free = self.context.module.add(FreeText::new(language, [""]).rule(self.context.budget)?);
            let limited = compose::limited(free, max_tokens, self.context)?;
            self.call(from, limited, next.state);
            return Ok(());
        }
        self.free_text(FreeText::new(language, [""]), from, next)
    }

    /// `text`, with the heads of `next` as its ends.
    fn free_text(&mut self, text: FreeText, from: StateId, next: &Next<'a>) -> Result<(), Diagnostic> {
        let is_fused = (1..=MOST_LEAVES).contains(&next.heads.len());
        let unfused = [("", next.state)];
        for &(head, after) in if is_fused { &next.heads[..] } else { &unfused } {
            let leaf = FreeText { ends: vec![head.to_owned()], ..text.clone() }.rule(self.context.budget)?;
            let leaf = self.context.module.add(leaf);
            self.call(from, leaf, after);
        }
        Ok(())
    }

    fn dispatch(&mut self, dispatch: &Dispatch<'a>, from: StateId, next: &Next<'a>) -> Result<(), Diagnostic> {
        let Counts { at_least_one, stop_after_first } = dispatch.counts;
        let searching = self.state();
        let after_tag = if stop_after_first { next.clone() } else { Next::at(searching) };
        // A head is a trigger, with the rest of the marker in which it ends. Each has the state after it.
        let mut heads: BTreeMap<&str, StateId> = BTreeMap::new();
        for (trigger, tag) in &dispatch.tags {
            let (head, rest) = match tag.begin {
                Mark::Text(begin) => {
                    let around = marked::markers(begin).find(|marker| marker.start < *trigger && *trigger < marker.end);
                    let (head, rest) = begin.split_at(around.map_or(*trigger, |marker| marker.end));
                    (head, Mark::Text(rest))
                }
                id => ("", id),
            };
            let after_head = *heads.entry(head).or_insert_with(|| self.trie.automaton.state());
            let inside = self.mark(after_head, rest)?;
            self.rest_of_tag(tag, inside, &after_tag)?;
        }
        if at_least_one {
            for (&head, &after_head) in &heads {
                let after = self.mark(from, Mark::Text(head))?;
                self.skip(after, after_head);
            }
        } else {
            self.skip(from, searching);
        }
        if at_least_one && stop_after_first {
            return Ok(());
        }

        let text = FreeText::new(marked::avoiding(&dispatch.excludes, self.context.budget)?, heads.keys().copied());
        self.free_text(text.clone(), searching, next)?;
        let text = FreeText { ends_at_first: true, ..text };
        if heads.len() <= MOST_LEAVES {
            return self.free_text(text, searching, &Next { state: searching, heads: heads.into_iter().collect() });
        }
        for (found, after_head) in text.write(&mut self.trie, searching, self.context.budget)?.into_iter().zip(heads) {
            self.skip(found, after_head.1);
        }
        Ok(())
    }
}
