//! The two ways through a trie that walks and sweeps share.
//!
//! A vocabulary's trie is far larger than the processor's caches, and a walk that picks its way through it depth first
//! waits for memory twice at each node. A [`Frontier`] goes breadth first, and fetches many nodes at once. [`Scanner`] reads
//! a whole subtree in the order of memory, which pays where there is little to skip.

use std::collections::VecDeque;
use std::hint::black_box;

use crate::trie::Node;

/// So many nodes are fetched together. Fewer than the least are not worth it.
const FETCHED: usize = 48;
const FEWEST_FETCHED: usize = 6;

/// The nodes of one trie that are still to be visited, each with a `T`.
pub(crate) struct Frontier<'a, T> {
    any: Node<'a>,
    queue: VecDeque<(u32, T)>,
    /// How many of the first in the queue have been fetched.
    fetched: usize,
    /// How many nodes it has had.
    pub pushed: usize,
}

impl<'a, T> Frontier<'a, T> {
    /// An empty one, for the trie of `any`.
    #[inline]
    pub fn new(any: Node<'a>) -> Self {
        Self { any, queue: VecDeque::new(), fetched: 0, pushed: 0 }
    }

    #[inline]
    pub fn push(&mut self, node: Node<'a>, value: T) {
        if self.pushed == 0 {
            self.queue.reserve(FETCHED);
        }
        self.pushed += 1;
        self.queue.push_back((node.index, value));
    }

    /// The next node. `also` reads whatever else the caller will read of a node, and returns any sum of it.
    #[inline]
    pub fn pop(&mut self, also: impl Fn(Node<'a>) -> u32) -> Option<(Node<'a>, T)> {
        if self.fetched == 0 && self.queue.len() >= FEWEST_FETCHED {
            // No read depends on another of its loop, so the processor has them all under way together.
            self.fetched = self.queue.len().min(FETCHED);
            let nodes = || self.queue.iter().take(FETCHED).map(|&(index, _)| Node { index, ..self.any });
            black_box(nodes().fold(0, |sum, node| sum ^ node.rank() ^ node.child_count()));
            black_box(nodes().fold(0, |sum, node| sum ^ u32::from(node.children().peek().unwrap_or(0)) ^ also(node)));
        }
        self.fetched = self.fetched.saturating_sub(1);
        self.queue.pop_front().map(|(index, value)| (Node { index, ..self.any }, value))
    }
}

/// Runs a determinized automaton, whose states have 16-bit numbers, over whole subtrees with hardly a branch.
#[derive(Default)]
pub(crate) struct Scanner {
    /// The state at the top, and then at each node below it.
    states: Vec<u16>,
    of_tokens: Vec<u16>,
}

impl Scanner {
    /// Gives each node below `top`, which is in `state`, the state that `step` makes of its parent's, its byte and the
    /// indices of both. Returns the states of the tokens below, by rank, unless `step` gives up.
    #[inline]
    pub fn run(
        &mut self,
        top: Node<'_>,
        state: u16,
        mut step: impl FnMut(u16, u8, [u32; 2]) -> Option<u16>,
    ) -> Option<&[u16]> {
        let descendants = top.descendants();
        let slot = move |index: u32| index.saturating_sub(descendants.first - 1) as usize;
        self.states.resize(self.states.len().max(descendants.parents.len() + 1), 0);
        let states = &mut self.states[..];
        states[0] = state;
        for (at, (&parent, &byte)) in descendants.parents.iter().zip(descendants.bytes).enumerate() {
            states[at + 1] = step(states[slot(parent)], byte, [parent, descendants.first + at as u32])?;
        }
        self.of_tokens.clear();
        self.of_tokens.extend(descendants.token_ends.iter().map(|&end| states[slot(end)]));
        Some(&self.of_tokens)
    }
}
