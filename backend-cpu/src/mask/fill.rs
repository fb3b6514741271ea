//! Puts a mask together from the splits down the stack.

use maskwright_ir::Bounds;
use smallvec::SmallVec;

use super::position::{Part, Position};
use super::repeats;
use super::splitter::Splitter;
use super::walk::Splits;
use crate::bits;
use crate::layout::END;
use crate::memo::Cache;
use crate::memo::TokenSet;
use crate::seen::Seen;
use crate::trie::Node;
use crate::{Machine, Tables, Thread, Vocabulary};

/// The interpreter tries this many unsure tokens one by one. With more, it takes their next byte for them all.
const MOST_TRIED: usize = 1500;
const DEEPEST_DESCENT: u32 = 6;

/// Writes the tokens whose bytes `machine` allows. `mask` has the vocabulary's width.
#[inline]
pub(crate) fn fill(machine: &mut Machine, tables: &Tables, vocabulary: &Vocabulary, cache: &Cache, mask: &mut [u32]) {
    let splitter = Splitter::new(vocabulary, cache);
    Filler { machine, tables, splitter: &splitter, mask, is_written: false }.fill_below(vocabulary.root(), 0);
}

struct Filler<'a, 'f> {
    machine: &'f mut Machine,
    tables: &'a Tables,
    splitter: &'f Splitter<'a>,
    mask: &'f mut [u32],
    /// Until then the mask holds what the caller left in it.
    is_written: bool,
}

/// Tokens that are still to be split by a thread, which may be a return point.
struct Task<'a> {
    node: Node<'a>,
    state: u32,
    bounds: Bounds,
    stack: u32,
    unsure: bool,
    /// The thread, if it is one of the machine's own and has begun a distinct item.
    in_item: Option<Thread>,
}

impl<'a> Filler<'a, '_> {
    /// Adds the tokens below `node`, whose first `depth` bytes the machine has just taken.
    fn fill_below(&mut self, node: Node<'a>, depth: u32) {
        let mut unsure_sets = SmallVec::<[&TokenSet; 4]>::new();
        let mut tasks = SmallVec::<[Task<'a>; 16]>::new();
        let mut seen = Seen::after(48);
        for thread in self.machine.threads() {
            let in_item = (thread.registers != 0 && self.machine.item(thread) != [0; 2]).then_some(*thread);
            let Thread { state, bounds, stack, .. } = *thread;
            tasks.push(Task { node, state, bounds, stack, unsure: false, in_item });
        }
        let mut trusted = SmallVec::<[Thread; 2]>::new();
        while let Some(Task { node, state, bounds, stack, unsure, in_item }) = tasks.pop() {
            let at = Position { node, state: self.tables.state(state), bounds };
            let rest =
                if unsure || in_item.is_some() { Some(at) } else { at.past_literal(|tokens| self.add_tokens(tokens)) };
            let Some(rest) = rest else { continue };
            let split = self.splitter.split(rest, if in_item.is_some() { Part::InItem } else { Part::All });
            trusted.extend(in_item.filter(|_| split.trusts_claims));
            if unsure {
                unsure_sets.push(&split.accepted);
            } else {
                self.add(&split.accepted);
            }
            if let Some(set) = &split.unsure {
                unsure_sets.push(set);
            }
            for exit in &split.exits {
                let (node, unsure) = (exit.node(), unsure || exit.unsure);
                if seen.admits((node.id(), stack, unsure)) {
                    for next in self.machine.returns(stack).filter(|next| next.state != END) {
                        tasks.push(Task {
                            node,
                            state: next.state,
                            bounds: next.bounds,
                            stack: next.stack,
                            unsure,
                            in_item: None,
                        });
                    }
                }
            }
        }
        self.start_empty();
        if !unsure_sets.is_empty() {
            self.settle(&unsure_sets, node, depth);
        }
        trusted.iter().for_each(|thread| self.remove_repeats(thread, node, depth));
    }

    /// Takes back the tokens below `node` that repeat an item of `thread`, unless another reading allows them.
    #[inline(never)]
    fn remove_repeats(&mut self, thread: &Thread, node: Node<'a>, depth: u32) {
        let from = Position { node, state: self.tables.state(thread.state), bounds: thread.bounds };
        let (item, vocabulary) = (self.machine.item(thread), self.splitter.vocabulary());
        for repeat in repeats::find(from, item, &self.machine.trail(thread)) {
            let left = |token| &vocabulary.spelling(token)[depth as usize..];
            let tokens = || repeat.tokens_here().iter().chain(repeat.tokens_below()).copied();
            let Some(any) = tokens().find(|&token| bits::contains(self.mask, token)) else { continue };
            let is_read_otherwise = self.machine.allows(&left(any)[..(repeat.depth() - depth) as usize]);
            for token in tokens() {
                if !is_read_otherwise || bits::contains(self.mask, token) && !self.machine.allows(left(token)) {
                    bits::remove(self.mask, token);
                }
            }
        }
    }

    #[inline]
    fn start_empty(&mut self) {
        if !std::mem::replace(&mut self.is_written, true) {
            self.mask.fill(0);
        }
    }

    #[inline]
    fn add(&mut self, set: &TokenSet) {
        match &set.bitmap {
            Some(bitmap) if self.is_written => bits::unite(self.mask, &bitmap.words),
            Some(bitmap) => {
                self.mask.copy_from_slice(&bitmap.words);
                self.is_written = true;
            }
            None => {}
        }
        self.add_tokens(&set.list);
    }

    #[inline]
    fn add_tokens(&mut self, tokens: &[u32]) {
        if !tokens.is_empty() {
            self.start_empty();
            tokens.iter().for_each(|&token| bits::insert(self.mask, token));
        }
    }

    /// Asks the interpreter about the tokens that depend on registers.
    #[inline(never)]
    fn settle(&mut self, sets: &[&TokenSet], node: Node<'a>, depth: u32) {
        let tokens = || {
            sets.iter().flat_map(|set| {
                set.bitmap.iter().flat_map(|bitmap| bits::tokens(&bitmap.words)).chain(set.list.iter().copied())
            })
        };
        if depth < DEEPEST_DESCENT && tokens().nth(MOST_TRIED).is_some() {
            let (steps, candidates) = (self.machine.depth(), self.machine.candidate_bytes());
            for (byte, child) in node.children().filter(|&(byte, _)| candidates.contains(byte)) {
                if self.machine.step_byte(byte) {
                    self.add_tokens(child.tokens_here());
                    self.fill_below(child, depth + 1);
                    self.machine.rewind_to(steps);
                }
            }
            return;
        }
        for token in tokens() {
            let left = &self.splitter.vocabulary().spelling(token)[depth as usize..];
            if !bits::contains(self.mask, token) && self.machine.allows(left) {
                bits::insert(self.mask, token);
            }
        }
    }
}
