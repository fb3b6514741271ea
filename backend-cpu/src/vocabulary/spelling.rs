//! Refuses a grammar that could lead a vocabulary to a character that none of its tokens holds.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use maskwright_ir::{ByteSet, special};

use crate::Tables;
use crate::seen::Seen;
use crate::tables::State;
use crate::trie::{Node, Suffix, Trie};

/// The grammar can come to need something that the vocabulary cannot spell.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unspellable {
    /// No token holds this character.
    #[error("the grammar requires the character {0:?}, which no token of the vocabulary holds")]
    Character(char),
    /// No special token has this text or id.
    #[error("the grammar requires the special token {0}, which the vocabulary lacks or has as an end token")]
    SpecialToken(String),
}

/// The units that tokens are made of: characters, bytes outside any, and special tokens.
#[derive(Debug)]
pub(crate) struct Alphabet {
    units: Arc<Trie>,
    /// Every byte of UTF-8 is a unit, so any text can be spelled.
    spells_all_text: bool,
}

impl Alphabet {
    pub fn new<'a>(root: Node<'_>, spelling: impl Fn(u32) -> &'a [u8]) -> Self {
        let alone: ByteSet = root.children().filter(|(_, node)| !node.tokens_here().is_empty()).map(|c| c.0).collect();
        let spells_all_text = ((ByteSet::range(0, 0xBF) | ByteSet::range(0xC2, 0xF4)) - alone).is_empty();
        let mut units: HashSet<&[u8]> = HashSet::default();
        for text in root.tokens_below().iter().map(|&token| spelling(token)) {
            if text[0] == special::OPEN || text.len() == 1 {
                units.insert(text);
            } else if !text.iter().all(|&byte| alone.contains(byte)) {
                for chunk in text.utf8_chunks() {
                    units.extend(chunk.valid().split_inclusive(|_| true).map(str::as_bytes));
                    units.extend(chunk.invalid().chunks(1));
                }
            }
        }
        let units: Vec<&[u8]> = units.into_iter().collect();
        let whole = (0..).zip(&units).map(|(token, unit)| Suffix { token, length: unit.len() as u32 });
        Self { units: Trie::new(whole, |unit| units[unit as usize]), spells_all_text }
    }

    /// Checks that whatever state the units lead to, they also finish its rule. Counts and registers are left aside.
    pub fn check(&self, tables: &Tables) -> Result<(), Unspellable> {
        if tables.is_unsatisfiable() || self.spells_all_text && !tables.bodies().any(|body| body.reads_special()) {
            return Ok(());
        }
        let graph = self.explore(tables);
        let finishing = graph.finishing(tables);
        let stuck = || graph.read_into(&finishing).into_iter().filter(|&state| !finishing[state]);
        let blame = |state: usize| self.first_missing_unit(tables.state(graph.addresses[state]));
        // Where a stuck state has every unit that it wants, one of the states after it has not.
        let any_stuck = || (0..finishing.len()).filter(|&state| !finishing[state]);
        match stuck().next() {
            None => Ok(()),
            Some(_) => stuck().chain(any_stuck()).find_map(blame).map_or(Ok(()), Err),
        }
    }

    fn explore(&self, tables: &Tables) -> Graph {
        let mut graph = Graph::default();
        graph.number(tables.start().address);
        while let Some(&address) = graph.addresses.get(graph.moves.len()) {
            let state = tables.state(address);
            let mut moves: Vec<Move> = self.targets(state).into_iter().map(|to| Move::Unit(graph.number(to))).collect();
            for call in state.calls() {
                let callee = graph.number(call.callee().address);
                moves.push(Move::Call { callee, then: graph.number(call.edge().target_address()) });
            }
            graph.moves.push(moves);
        }
        graph
    }

    /// The states that one unit leads to.
    fn targets(&self, state: State<'_>) -> Vec<u32> {
        let (mut targets, mut pending) = (Vec::new(), vec![(Node::root(&self.units), state)]);
        let mut seen = Seen::after(4096);
        while let Some((node, state)) = pending.pop() {
            for edge in state.edges() {
                for (_, child) in node.children_within(edge.low(), edge.high()) {
                    if !child.tokens_here().is_empty() && targets.last() != Some(&edge.target_address()) {
                        targets.push(edge.target_address());
                    }
                    if child.child_count() > 0 && seen.admits((child.index, edge.target_address())) {
                        pending.push((child, edge.target()));
                    }
                }
            }
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    /// A unit that `state` reads and the vocabulary lacks.
    fn first_missing_unit(&self, state: State<'_>) -> Option<Unspellable> {
        let mut pending = VecDeque::from([(Vec::new(), state)]);
        let mut seen = HashSet::default();
        while let Some((text, state)) = pending.pop_front() {
            for edge in state.edges() {
                let text = [&text[..], &[edge.low()]].concat();
                let missing = match (&text[..], str::from_utf8(&text)) {
                    ([special::OPEN, name @ .., special::CLOSE], _) => Unspellable::SpecialToken(special_name(name)),
                    (_, Ok(character)) => Unspellable::Character(character.chars().next()?),
                    ([0x80..=0xBF, ..], _) => Unspellable::Character(char::REPLACEMENT_CHARACTER),
                    _ => {
                        pending.extend(seen.insert(edge.target_address()).then(|| (text.clone(), edge.target())));
                        continue;
                    }
                };
                if !self.spells(&text) {
                    return Some(missing);
                }
            }
        }
        None
    }

    fn spells(&self, text: &[u8]) -> bool {
        let is_unit = |unit: &[u8]| {
            let step = |node: Node<'_>, &byte: &u8| node.child(byte).map(|child| child.index);
            let end = unit.iter().try_fold(0, |index, byte| step(Node { trie: &self.units, index }, byte));
            end.is_some_and(|index| !Node { trie: &self.units, index }.tokens_here().is_empty())
        };
        is_unit(text) || text.chunks(1).all(is_unit)
    }
}

/// A grammar names a special token by its text, and takes any id, or the other way round.
fn special_name(spelled: &[u8]) -> String {
    match spelled.split_at(special::ID_DIGITS.min(spelled.len())) {
        (id, []) => format!("<[{}]>", String::from_utf8_lossy(id).parse::<u32>().unwrap_or(0)),
        (_, text) => String::from_utf8_lossy(text).into_owned(),
    }
}

#[derive(Clone, Copy)]
enum Move {
    Unit(usize),
    Call { callee: usize, then: usize },
}

/// The states that units and calls reach, numbered from the start.
#[derive(Default)]
struct Graph {
    addresses: Vec<u32>,
    numbers: HashMap<u32, usize>,
    moves: Vec<Vec<Move>>,
}

impl Graph {
    fn number(&mut self, address: u32) -> usize {
        *self.numbers.entry(address).or_insert_with(|| {
            self.addresses.push(address);
            self.addresses.len() - 1
        })
    }

    /// Whether units can finish the rule from each state.
    fn finishing(&self, tables: &Tables) -> Vec<bool> {
        // Once a state finishes, so does each of its waiters whose other state does.
        let mut waiters = vec![Vec::new(); self.moves.len()];
        for (state, moves) in self.moves.iter().enumerate() {
            for &step in moves {
                match step {
                    Move::Unit(next) => waiters[next].push((state, next)),
                    Move::Call { callee, then } => {
                        waiters[callee].push((state, then));
                        waiters[then].push((state, callee));
                    }
                }
            }
        }
        let mut finishing = vec![false; self.moves.len()];
        let mut pending: Vec<usize> =
            (0..self.moves.len()).filter(|&state| tables.state(self.addresses[state]).accepts()).collect();
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut finishing[state], true) {
                pending.extend(waiters[state].iter().filter(|waiter| finishing[waiter.1]).map(|waiter| waiter.0));
            }
        }
        finishing
    }

    /// The states that a text of units can end in, the start first. A callee's start is not one, being only passed.
    fn read_into(&self, finishing: &[bool]) -> Vec<usize> {
        let (mut visited, mut ends, mut pending) = (vec![false; self.moves.len()], vec![0], VecDeque::from([0]));
        while let Some(state) = pending.pop_front() {
            if std::mem::replace(&mut visited[state], true) {
                continue;
            }
            for &step in &self.moves[state] {
                let end = match step {
                    Move::Unit(next) => Some(next),
                    Move::Call { callee, then } => {
                        pending.push_back(callee);
                        finishing[callee].then_some(then)
                    }
                };
                ends.extend(end);
                pending.extend(end);
            }
        }
        ends
    }
}
