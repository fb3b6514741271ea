//! Thompson's construction, which keeps the order of preference.
//!
//! regex-automata's would not do here. It has no lookaround, reads bytes where this reads sets of characters, recurses as
//! deep as the pattern nests, and forgets which states are copies that one counted repeat made.

use std::collections::BTreeMap;

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded};

use super::{Node, NodeId, SetId, Tree};

/// A repeat with fewer optional rounds is not worth comparing its copies.
const FEWEST_COMPARED_ROUNDS: u32 = 4;

/// A state of an [`Nfa`]. Every number in it is another state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum State {
    /// Reads a character of `set`.
    Read { set: SetId, next: u32 },
    /// Goes both ways, and prefers `first`.
    Split { first: u32, second: u32 },
    /// Goes on at the start of the text.
    Start { next: u32 },
    /// Goes on at the end of the text.
    End { next: u32 },
    /// Goes on if the lookaround holds. `body` begins states of its own, which end in a [`State::Match`].
    Look { behind: bool, negated: bool, body: u32, next: u32 },
    /// The pattern, or the body of a lookaround, has matched.
    Match,
}

/// Which copy a state is, where counted repeats are unrolled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rounds {
    /// The same for all copies of one state that owe no further round.
    family: u32,
    /// The rounds used up of the repeats around it, from the outermost. Repeats further in make separate families.
    used: [u32; 3],
    depth: usize,
}

impl Rounds {
    /// Whether this copy has as many rounds left as `other` in each repeat, and so accepts all that `other` does.
    ///
    /// In `(\w{1,20} ?){1,50}`, the first letter of the second word dominates any letter of the third.
    pub fn dominates(&self, other: &Self) -> bool {
        self.family == other.family && self.used.iter().zip(other.used).all(|(&mine, theirs)| mine <= theirs)
    }
}

/// An automaton with empty edges, in which counted repeats are unrolled.
#[derive(Clone, Debug)]
pub struct Nfa {
    /// The first state.
    pub start: u32,
    /// Every state, at its number.
    pub states: Vec<State>,
    /// The bodies of the lookbehinds, inner ones first.
    pub lookbehinds: Vec<u32>,
    /// An entry for each state, or none if no repeat has copies to compare.
    pub rounds: Vec<Rounds>,
}

impl Nfa {
    /// The automaton of `root`.
    pub fn new(tree: &Tree, root: NodeId, budget: &Budget) -> Result<Self, Exceeded> {
        let (states, pending, looks, rounds, families, cursor) = Default::default();
        let mut builder = Builder { tree, budget, states, pending, looks, rounds, families, cursor };
        let start = builder.whole(root)?;
        while let Some((at, node, next)) = builder.pending.pop() {
            builder.cursor = (builder.rounds[at as usize], 0);
            builder.expand(at, node, next)?;
        }
        let lookbehinds = builder.looks.iter().filter(|((_, behind), _)| *behind).map(|(_, &start)| start).collect();
        let rounds = if builder.families.is_empty() { Vec::new() } else { builder.rounds };
        Ok(Self { start, states: builder.states, lookbehinds, rounds })
    }
}

struct Builder<'a> {
    tree: &'a Tree,
    budget: &'a Budget,
    states: Vec<State>,
    /// States still to be filled, each with the node that it begins and the state after that node.
    pending: Vec<(u32, NodeId, u32)>,
    /// The start of each lookaround's body, by the body and whether it looks behind.
    looks: BTreeMap<(NodeId, bool), u32>,
    rounds: Vec<Rounds>,
    /// The family of the state that each family's expansion adds at each position.
    families: HashMap<(u32, u32), u32>,
    /// The state being expanded, with the round that is being laid, and the position of the next state that it adds.
    cursor: (Rounds, u32),
}

impl Builder<'_> {
    fn add(&mut self, state: State) -> Result<u32, Exceeded> {
        self.budget.spend(32)?;
        self.budget.check_states(self.states.len())?;
        let (id, (parent, position)) = (self.states.len() as u32, self.cursor);
        let family = if parent.depth == 0 { id } else { *self.families.entry((parent.family, position)).or_insert(id) };
        self.rounds.push(Rounds { family, ..parent });
        self.cursor.1 += 1;
        self.states.push(state);
        Ok(id)
    }

    /// A state that matches `node` and goes on to `next`.
    fn before(&mut self, node: NodeId, next: u32) -> Result<u32, Exceeded> {
        if let &Node::Class(set) = self.tree.node(node) {
            return self.add(State::Read { set, next });
        }
        let state = self.add(State::Match)?;
        self.pending.push((state, node, next));
        Ok(state)
    }

    fn whole(&mut self, node: NodeId) -> Result<u32, Exceeded> {
        let end = self.add(State::Match)?;
        self.before(node, end)
    }

    fn expand(&mut self, at: u32, node: NodeId, next: u32) -> Result<(), Exceeded> {
        let jump = |state| State::Split { first: state, second: state };
        self.states[at as usize] = match *self.tree.node(node) {
            Node::Empty => jump(next),
            Node::Class(set) => State::Read { set, next },
            Node::Start => State::Start { next },
            Node::End => State::End { next },
            Node::Concat(ref parts) => jump(parts.iter().rev().try_fold(next, |next, &part| self.before(part, next))?),
            Node::Alternate(ref branches) => {
                let mut later = None;
                for &branch in branches.iter().rev() {
                    let first = self.before(branch, next)?;
                    later = Some(later.map_or(Ok(first), |second| self.add(State::Split { first, second }))?);
                }
                jump(later.unwrap_or(at))
            }
            Node::Repeat { body, min, max, greedy } => jump(self.repeat(body, min, max, greedy, next)?),
            Node::Look { behind, negated, body } => {
                // A body serves all copies, so it belongs to none.
                self.cursor = Default::default();
                let start = self.looks.get(&(body, behind)).copied().map_or_else(|| self.whole(body), Ok)?;
                self.looks.insert((body, behind), start);
                State::Look { behind, negated, body: start, next }
            }
        };
        Ok(())
    }

    fn repeat(&mut self, body: NodeId, min: u32, max: Option<u32>, greedy: bool, next: u32) -> Result<u32, Exceeded> {
        let again_or_leave = |again| match greedy {
            true => State::Split { first: again, second: next },
            false => State::Split { first: next, second: again },
        };
        let (rest, required) = match max {
            Some(max) => {
                let (outer, position) = self.cursor;
                let is_compared = max - min >= FEWEST_COMPARED_ROUNDS && outer.depth < outer.used.len();
                let mut rest = next;
                // After the last required round no further one is owed, so it is the first copy of the optional ones.
                for round in (min.saturating_sub(1)..max).rev() {
                    if is_compared {
                        self.cursor = (Rounds { depth: outer.depth + 1, ..outer }, position);
                        self.cursor.0.used[outer.depth] = round;
                    }
                    rest = self.before(body, rest)?;
                    if round >= min {
                        rest = self.add(again_or_leave(rest))?;
                    }
                }
                self.cursor = (outer, self.cursor.1.max(position + 2));
                (rest, min.saturating_sub(1))
            }
            None => {
                let choice = self.add(State::Match)?;
                let again = self.before(body, choice)?;
                self.states[choice as usize] = again_or_leave(again);
                if min == 0 { (choice, 0) } else { (again, min - 1) }
            }
        };
        (0..required).try_fold(rest, |rest, _| self.before(body, rest))
    }
}
