//! Which texts of a `stop` could be read again as the beginning of the next terminal.
//!
//! llguidance does that where each terminal that the parser then expects *begins* with the text, as written: `";x"` and
//! `/;x|;y/` begin with `;`, and `/;+/` does not. Elsewhere it would take the text back, which no mask can do, so the text
//! stays as a suffix does. A terminal with a stop is split into one for each such text, and one for the other texts.

use std::collections::BTreeSet;

use foldhash::HashMap;
use maskwright_ir::Exceeded;

use super::gather::{Source, Written};
use super::terms::{TermId, Terms};
use crate::lark::lex::scanner::Scanner;
use crate::regex::{Node, NodeId};

/// A text, as classes of one character each.
pub(super) type Text = Vec<u32>;

#[derive(Default)]
pub(super) struct Stops {
    /// By the root of a terminal, where that begins with a text of some stop.
    beginnings: HashMap<NodeId, Text>,
    pieces: HashMap<usize, Vec<(TermId, Text)>>,
}

impl Stops {
    pub fn find(written: &[Written], terms: &mut Terms<'_>, scanner: &Scanner<'_>) -> Result<Self, Exceeded> {
        let (tree, mut stops) = (scanner.tree, Self::default());
        let with_stops = written.iter().filter(|it| matches!(it.source, Source::Regex { has_stop: true, .. }));
        let parts = |it: &Written| [0, 1].map(|index| tree.node(it.root).children()[index]);
        let width = |stop| if tree.has_assertions(stop) { u64::MAX } else { tree.width(stop).max };
        let Some(longest) = with_stops.clone().map(|it| width(parts(it)[1])).max() else { return Ok(stops) };
        let beginnings = beginnings(usize::try_from(longest).unwrap_or(usize::MAX), scanner)?;
        for own in with_stops {
            let [body, stop] = parts(own);
            let (states, mut texts) = (terms.automaton(terms.of(stop), false)?, BTreeSet::new());
            for next in written {
                // Its own stop is no part of how a terminal begins.
                let has_stop = matches!(next.source, Source::Regex { has_stop: true, .. });
                let (text, _) = &beginnings[if has_stop { parts(next)[0] } else { next.root }.index()];
                scanner.budget.spend(10 + 10 * text.len())?;
                let mut state = Some(0);
                for (index, &class) in text.iter().enumerate() {
                    state = state.and_then(|state| states[state].target(class));
                    if state.is_some_and(|state| states[state].end.is_some()) {
                        texts.insert(text[..=index].to_vec());
                        stops.beginnings.entry(next.root).or_insert_with(|| text.clone());
                    }
                }
            }
            stops.pieces.insert(own.terminal, terms.by_ending(body, stop, texts)?);
        }
        Ok(stops)
    }

    pub fn beginning(&self, root: NodeId) -> Text {
        self.beginnings.get(&root).cloned().unwrap_or_default()
    }

    /// The pieces of a terminal with a stop, each with the text that may be read again. The last has none.
    pub fn take(&mut self, terminal: usize) -> Option<Vec<(TermId, Text)>> {
        self.pieces.remove(&terminal)
    }
}

/// For each node, up to `longest` of the characters that it begins with, and whether it has no other text than that.
fn beginnings(longest: usize, scanner: &Scanner<'_>) -> Result<Vec<(Text, bool)>, Exceeded> {
    let (tree, mut found) = (scanner.tree, Vec::<(Text, bool)>::new());
    for id in tree.ids() {
        let mut parts = tree.node(id).children().iter().map(|part| &found[part.index()]);
        let (mut text, mut is_all) = (Text::new(), false);
        match *tree.node(id) {
            Node::Class(set) => {
                if let [(first, last)] = *tree.set(set).ranges()
                    && let Some(only) = char::from_u32(first).filter(|_| first == last)
                {
                    (text, is_all) = (vec![scanner.alphabet().class_of(only)], true);
                }
            }
            Node::Empty | Node::Concat(_) | Node::Repeat { min: 1, max: Some(1), .. } => {
                is_all = parts.all(|(more, is_all)| {
                    text.extend(more.iter().take(longest - text.len()));
                    *is_all
                });
            }
            Node::Alternate(_) => {
                text = parts.next().map_or(text, |first| first.0.clone());
                parts.for_each(|(other, _)| text.truncate(text.iter().zip(other).take_while(|(a, b)| a == b).count()));
            }
            _ => {}
        }
        scanner.budget.spend(20 + 2 * text.len())?;
        found.push((text, is_all));
    }
    Ok(found)
}
