//! Puts a mask together from the splits down the stack.
//!
//! Inside the string of `["ab`, the string's split takes most tokens, and leaves `,` of the token `",`. The list that
//! called the string then splits such leftovers, and passes on what is left of `"]}` in turn.

use std::sync::Arc;

use bytemuck::fill_zeroes;
use maskwright_ir::{Bounds, ByteSet};
use smallvec::SmallVec;

use super::meter::Meter;
use super::position::{Part, Position};
use super::repeats;
use super::splitter::Splitter;
use super::sweep::Sweep;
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
/// A mask is swept if it needs more lookups than this.
const MOST_TASKS: u32 = 256;

/// The making of one mask.
pub(crate) struct Filler<'a, 'f, 'h> {
    machine: &'f mut Machine,
    tables: &'a Tables,
    splitter: Splitter<'a, 'f, 'h>,
    mask: &'f mut [u32],
    /// Until then the mask holds what the caller left in it.
    is_written: bool,
    /// What is left of the work that following threads may take, in the interpreter and in sweeps.
    allowance: u64,
    is_partial: bool,
}

/// Tokens that are still to be split by a thread, which may be a return point.
struct Task<'a> {
    node: Node<'a>,
    state: u32,
    bounds: Bounds,
    stack: u32,
    unsure: bool,
    /// The thread, if it is one of the machine's own and has begun or claimed a distinct item.
    in_item: Option<Thread>,
}

/// What splits leave to the interpreter.
#[derive(Default)]
struct Open<'a> {
    unsure: SmallVec<[&'a TokenSet; 4]>,
    /// The threads whose claims were trusted, each with the bytes that make them.
    trusted: SmallVec<[(Thread, &'a ByteSet); 2]>,
}

impl<'a, 'f, 'h> Filler<'a, 'f, 'h> {
    /// Writes the tokens whose bytes `machine` allows into `mask`, which has the vocabulary's width. Returns false if
    /// that takes more than the vocabulary's bound on a step. The mask then has only some of them.
    #[inline]
    pub fn fill(
        machine: &'f mut Machine,
        (tables, vocabulary, cache): (&'a Tables, &'a Vocabulary, &'a Cache),
        meter: &'f Meter<'h>,
        mask: &'f mut [u32],
    ) -> bool {
        let (splitter, allowance) = (Splitter::new(vocabulary, cache, meter, true), vocabulary.step_work);
        let mut filler = Self { machine, tables, splitter, mask, is_written: false, allowance, is_partial: false };
        filler.fill_below(vocabulary.root(), 0);
        !filler.is_partial
    }

    /// Adds the tokens below `node`, whose first `depth` bytes the machine has just taken.
    fn fill_below(&mut self, node: Node<'a>, depth: u32) {
        let mut open = Open::default();
        if self.machine.threads().len() > self.splitter.vocabulary().most_split_threads
            || !self.add_splits(node, &mut open)
        {
            self.sweep(node, depth);
        } else if !open.unsure.is_empty() {
            self.start_empty();
            self.settle(&open.unsure, node, depth);
        }
        self.start_empty();
        open.trusted.iter().for_each(|(thread, bytes)| self.remove_repeats(thread, **bytes, node, depth));
    }

    /// Returns false if it gave up. What it added by then is right, but for the claims that it trusted.
    #[inline]
    fn add_splits(&mut self, node: Node<'a>, open: &mut Open<'a>) -> bool {
        let mut tasks = SmallVec::<[Task<'a>; 16]>::new();
        for thread in self.machine.threads() {
            let in_item = (thread.registers != 0 && self.machine.has_items(thread)).then_some(*thread);
            let Thread { state, bounds, stack, .. } = *thread;
            tasks.push(Task { node, state, bounds, stack, unsure: false, in_item });
        }
        let (mut seen, mut done) = (Seen::after(48), 0);
        while let Some(Task { node, state, bounds, stack, unsure, in_item }) = tasks.pop() {
            done += 1;
            if done + tasks.len() as u32 > MOST_TASKS {
                return false;
            }
            let at = Position { node, state: self.tables.state(state), bounds };
            let rest =
                if unsure || in_item.is_some() { Some(at) } else { at.past_literal(|tokens| self.add_tokens(tokens)) };
            let Some(rest) = rest else { continue };
            let split = self.splitter.split(rest, if in_item.is_some() { Part::InItem } else { Part::All });
            if split.is_tangled {
                return false;
            }
            if let Some(trusted) = in_item.zip(split.trusted_bytes.as_deref()) {
                open.trusted.push(trusted);
            }
            if unsure {
                open.unsure.push(&split.accepted);
            } else {
                add(self.mask, &mut self.is_written, &split.accepted);
            }
            if let Some(set) = &split.unsure {
                open.unsure.push(set);
            }
            for exit in &split.exits {
                let (node, unsure) = (exit.node(), unsure || exit.unsure);
                if seen.admits((node.id(), stack, unsure)) {
                    for Thread { state, bounds, stack, .. } in self.machine.returns(stack).filter(|it| it.state != END)
                    {
                        tasks.push(Task { node, state, bounds, stack, unsure, in_item: None });
                    }
                }
            }
        }
        true
    }

    #[inline(never)]
    fn sweep(&mut self, node: Node<'a>, depth: u32) {
        let (vocabulary, meter) = (self.splitter.vocabulary(), self.splitter.meter);
        let sweep = Sweep { tables: self.tables, vocabulary, meter, allowance: self.allowance };
        let Self { machine, mask, is_written, .. } = self;
        let rest = sweep.run(machine, node, self.splitter.cache, |set| add(mask, is_written, set));
        self.spend(rest.work);
        self.is_partial |= rest.is_partial;
        self.start_empty();
        self.settle(&[&rest.unsure], node, depth);
    }

    fn spend(&mut self, work: u64) {
        self.splitter.meter.spend(work);
        self.allowance = self.allowance.saturating_sub(work);
    }

    /// Whether the machine allows `bytes`. Once the allowance is spent, that is taken to be no.
    fn tries(&mut self, bytes: &[u8]) -> bool {
        self.is_partial |= self.allowance == 0;
        let before = self.machine.work();
        let is_allowed = self.allowance > 0 && self.machine.allows(bytes);
        self.spend(self.machine.work() - before);
        is_allowed
    }

    /// Takes back the tokens below `node` that repeat an item of `thread`, unless another reading allows them.
    #[inline(never)]
    fn remove_repeats(&mut self, thread: &Thread, trusted_bytes: ByteSet, node: Node<'a>, depth: u32) {
        let from = Position { node, state: self.tables.state(thread.state), bounds: thread.bounds };
        let (item, vocabulary) = (self.machine.item(thread), self.splitter.vocabulary());
        // A split that was put off would hide repeats.
        let split = |at| self.splitter.split_at_any_cost(at);
        let repeats = repeats::find(from, (item, &self.machine.trail(thread)), trusted_bytes, vocabulary, split);
        for repeat in repeats {
            let left = |token| &vocabulary.spelling(token)[depth as usize..];
            let tokens = || repeat.tokens_here_and_below().iter().copied();
            let Some(any) = tokens().find(|&token| bits::contains(self.mask, token)) else { continue };
            let is_leftover = !Arc::ptr_eq(repeat.trie, node.trie);
            let is_read_otherwise = is_leftover || self.tries(&left(any)[..(repeat.depth() - depth) as usize]);
            for token in tokens() {
                if !is_read_otherwise || bits::contains(self.mask, token) && !self.tries(left(token)) {
                    bits::remove(self.mask, token);
                }
            }
        }
    }

    #[inline]
    fn start_empty(&mut self) {
        if !std::mem::replace(&mut self.is_written, true) {
            fill_zeroes(self.mask);
        }
    }

    #[inline]
    fn add_tokens(&mut self, tokens: &[u32]) {
        if !tokens.is_empty() {
            self.start_empty();
            tokens.iter().for_each(|&token| bits::insert(self.mask, token));
        }
    }

    /// Asks the interpreter about the tokens that depend on registers, or on the stack below a cut.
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
                if self.tries(&[byte]) && self.machine.step_byte(byte) {
                    self.add_tokens(child.tokens_here());
                    self.fill_below(child, depth + 1);
                    self.machine.rewind_to(steps);
                }
            }
            return;
        }
        for token in tokens() {
            let left = &self.splitter.vocabulary().spelling(token)[depth as usize..];
            if !bits::contains(self.mask, token) && self.tries(left) {
                bits::insert(self.mask, token);
            }
        }
    }
}

/// Adds `set` to `mask`. A first bitmap is copied, which spares clearing the mask.
#[inline]
fn add(mask: &mut [u32], is_written: &mut bool, set: &TokenSet) {
    match (&set.bitmap, *is_written) {
        (Some(bitmap), true) => bits::unite(mask, &bitmap.words),
        (Some(bitmap), false) => mask.copy_from_slice(&bitmap.words),
        (None, false) if set.list.is_empty() => return,
        (None, false) => fill_zeroes(mask),
        (None, true) => {}
    }
    *is_written = true;
    set.list.iter().for_each(|&token| bits::insert(mask, token));
}
