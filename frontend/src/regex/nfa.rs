//! Thompson's construction, which keeps the order of preference.

use std::collections::BTreeMap;

use maskwright_ir::{Budget, Exceeded};

use super::{Node, NodeId, SetId, Tree};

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

/// An automaton with empty edges, in which counted repeats are unrolled.
#[derive(Clone, Debug)]
pub struct Nfa {
    /// The first state.
    pub start: u32,
    /// Every state, at its number.
    pub states: Vec<State>,
    /// The bodies of the lookbehinds, inner ones first.
    pub lookbehinds: Vec<u32>,
}

impl Nfa {
    /// The automaton of `root`.
    pub fn new(tree: &Tree, root: NodeId, budget: &Budget) -> Result<Self, Exceeded> {
        let mut builder = Builder { tree, budget, states: Vec::new(), pending: Vec::new(), looks: BTreeMap::new() };
        let start = builder.whole(root)?;
        while let Some((at, node, next)) = builder.pending.pop() {
            builder.expand(at, node, next)?;
        }
        let lookbehinds = builder.looks.iter().filter(|((_, behind), _)| *behind).map(|(_, &start)| start).collect();
        Ok(Self { start, states: builder.states, lookbehinds })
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
}

impl Builder<'_> {
    fn add(&mut self, state: State) -> Result<u32, Exceeded> {
        self.budget.spend(8)?;
        self.budget.check_states(self.states.len())?;
        self.states.push(state);
        Ok(self.states.len() as u32 - 1)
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
                let optional = |rest, _| self.before(body, rest).and_then(|again| self.add(again_or_leave(again)));
                ((min..max).try_fold(next, optional)?, min)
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
