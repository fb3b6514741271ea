//! Partition refinement by signatures, for the states of an automaton that lie on or behind a cycle.
//!
//! A state is *dirty* when one of its targets has changed block. A block with dirty states splits by signature, and
//! its largest part keeps the block's number, so that a state changes block at most log n times.

use super::signature::{PackedEdge, Signature};
use crate::{Automaton, Budget, Exceeded, StateId};

/// A run of [`Partition::members`], of which those from `dirty_from` on are dirty.
#[derive(Clone, Copy)]
struct Block {
    begin: usize,
    dirty_from: usize,
    end: usize,
}

impl Block {
    fn clean(begin: usize, end: usize) -> Self {
        Self { begin, dirty_from: end, end }
    }
}

const END_OF_LIST: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Partition {
    members: Vec<StateId>,
    position_of: Vec<u32>,
    blocks: Vec<Block>,
    dirty_blocks: Vec<usize>,
    /// For each state, the head of its list in `sources`, whose entries are a source and the next entry.
    first_source: Vec<u32>,
    sources: Vec<(StateId, u32)>,
    signed: Vec<(Signature, StateId)>,
    buffer: Vec<PackedEdge>,
    moved: Vec<StateId>,
}

impl Partition {
    /// Finds the coarsest partition of `states`, which no edge leaves, and writes their blocks to `block_of`, where
    /// they are all 0 at first.
    pub fn refine(
        &mut self,
        automaton: &Automaton,
        states: impl Iterator<Item = StateId>,
        block_of: &mut [StateId],
        budget: &Budget,
    ) -> Result<(), Exceeded> {
        self.reset(automaton, states);
        while let Some(index) = self.dirty_blocks.pop() {
            let work = self.split(automaton, index, block_of) + self.dirty_sources(block_of);
            budget.spend(6 * work)?;
        }
        Ok(())
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// One of the states in a block.
    pub fn member_of(&self, block: usize) -> StateId {
        self.members[self.blocks[block].begin]
    }

    fn reset(&mut self, automaton: &Automaton, states: impl Iterator<Item = StateId>) {
        self.members.clear();
        self.members.extend(states);
        self.position_of.resize(automaton.state_count(), 0);
        self.first_source.clear();
        self.first_source.resize(automaton.state_count(), END_OF_LIST);
        self.sources.clear();
        for &state in &self.members {
            for edge in automaton.edges(state) {
                let head = &mut self.first_source[edge.target.index()];
                if self.sources.get(*head as usize).is_none_or(|latest| latest.0 != state) {
                    self.sources.push((state, std::mem::replace(head, self.sources.len() as u32)));
                }
            }
        }
        self.blocks.clear();
        self.blocks.push(Block { begin: 0, dirty_from: 0, end: self.members.len() });
        self.dirty_blocks.clear();
        self.dirty_blocks.push(0);
    }

    /// Splits a block, lists in `moved` the states that left it, and returns the work done.
    fn split(&mut self, automaton: &Automaton, index: usize, block_of: &mut [StateId]) -> usize {
        let Block { begin, dirty_from, end } = self.blocks[index];
        self.buffer.clear();
        self.signed.clear();
        let mut work = 0;
        for &state in &self.members[dirty_from..end] {
            work += 1 + automaton.edges(state).len();
            self.signed.push((Signature::of(automaton, state, block_of, &mut self.buffer), state));
        }
        let buffer = &self.buffer;
        // Equal signatures are slow to compare, and their hashes nearly always give the order.
        self.signed.sort_unstable_by_key(|signed| signed.0.hash);
        if !self.signed.is_sorted_by_key(|signed| signed.0.key(buffer)) {
            self.signed.sort_unstable_by_key(|signed| signed.0.key(buffer));
        }
        for (position, &(_, state)) in (dirty_from..).zip(&self.signed) {
            self.members[position] = state;
            self.position_of[state.index()] = position as u32;
        }

        // A dirty state leads into a new block and a clean one does not, so the clean ones are a part of their own.
        let first_new = self.blocks.len();
        let mut largest = Block::clean(begin, dirty_from);
        let mut part_begin = dirty_from;
        for part in self.signed.chunk_by(|a, b| a.0.key(buffer) == b.0.key(buffer)) {
            let mut part = Block::clean(part_begin, part_begin + part.len());
            part_begin = part.end;
            if part.end - part.begin > largest.end - largest.begin {
                std::mem::swap(&mut part, &mut largest);
            }
            if part.begin < part.end {
                self.blocks.push(part);
            }
        }
        self.blocks[index] = largest;

        self.moved.clear();
        for (number, block) in self.blocks.iter().enumerate().skip(first_new) {
            for &state in &self.members[block.begin..block.end] {
                block_of[state.index()] = StateId::new(number);
                self.moved.push(state);
            }
        }
        work
    }

    /// Marks as dirty the states that lead to one that moved, and returns the work done.
    fn dirty_sources(&mut self, block_of: &[StateId]) -> usize {
        let mut work = 0;
        for moved in &self.moved {
            let mut at = self.first_source[moved.index()];
            while let Some(&(source, next)) = self.sources.get(at as usize) {
                (at, work) = (next, work + 1);
                let index = block_of[source.index()].index();
                let (block, position) = (&mut self.blocks[index], self.position_of[source.index()] as usize);
                if position >= block.dirty_from || block.end - block.begin == 1 {
                    continue;
                }
                if block.dirty_from == block.end {
                    self.dirty_blocks.push(index);
                }
                block.dirty_from -= 1;
                self.members.swap(position, block.dirty_from);
                self.position_of[self.members[position].index()] = position as u32;
                self.position_of[source.index()] = block.dirty_from as u32;
            }
        }
        work
    }
}
