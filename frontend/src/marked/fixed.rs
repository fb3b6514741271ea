//! Fixed texts, with their markers.

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Accept, AutomatonBuilder, Bounds, Budget, Exceeded, Label, Leaf, Rule, StateId};

use super::{GAP, markers};
use crate::special_token;

/// An automaton in which texts that are read from one state share their beginnings.
///
/// That is right as long as no other edge leads into a state that [`read`](Self::read) made.
#[derive(Default)]
pub(crate) struct Trie {
    pub(crate) automaton: AutomatonBuilder,
    children: HashMap<(StateId, u8), StateId>,
    special_tokens: HashSet<(StateId, StateId)>,
}

impl Trie {
    /// The state after `text`.
    pub(crate) fn read(&mut self, from: StateId, text: &str) -> StateId {
        let mut path = Vec::with_capacity(text.len() + 1);
        path.push(from);
        for (at, byte) in text.bytes().enumerate() {
            let child = self.children.entry((path[at], byte));
            path.push(*child.or_insert_with(|| self.automaton.then(path[at], Label::byte(byte))));
        }
        for marker in markers(text) {
            let (before, after) = (path[marker.start], path[marker.end]);
            if self.special_tokens.insert((before, after)) {
                let end = special_token::read_by_text(&mut self.automaton, before, &text[marker]);
                self.automaton.edge(end, Label::EMPTY, after);
            }
        }
        path[text.len()]
    }
}

/// A leaf for `text`, whose [`GAP`]s take up to `whitespace` bytes in all.
pub(crate) fn fixed(text: &str, whitespace: u32, budget: &Budget) -> Result<Rule, Exceeded> {
    let text = if whitespace == 0 { text.replace(GAP, "") } else { text.to_owned() };
    let make = |budget: &Budget| {
        budget.spend(40 * text.len())?;
        let (mut trie, mut state) = (Trie::default(), StateId::START);
        for (index, piece) in text.split(GAP).enumerate() {
            if index > 0 {
                state = trie.automaton.then(state, Label::EMPTY);
                for (low, high) in [(b'\t', b'\n'), (b'\r', b'\r'), (b' ', b' ')] {
                    trie.automaton.edge(state, Label::range(low, high).ticking(), state);
                }
            }
            state = trie.read(state, piece);
        }
        trie.automaton.set_accept(state, Accept::Yes);
        Ok::<_, Exceeded>(Leaf::new(trie.automaton.finish()))
    };
    let leaf = budget.cached(("fixed", text.clone()), make, |leaf| leaf.bytes())?;
    let bounds = if text.contains(GAP) { Bounds { min: 0, max: whitespace } } else { Bounds::ANY };
    Ok(Rule::shared("fixed", leaf).counted(bounds))
}
