//! What a whole machine needs: its top rules, and the stacks below them.

use std::sync::Arc;

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded};

use super::costs::{Costs, unmetered};
use super::heading::{Followed, Registers, Run, RunKey};
use super::parts::{Clock, StackMemo};
use super::plans::Piece;
use super::price::{ENDLESS, Need, Price, Shares};
use crate::layout::{END, register};
use crate::{Machine, Tables, Thread, Vocabulary};

const MOST_RUNS: usize = 4096;
/// The hash that stands for every text [in a wide item](super::heading::Guides::is_in_wide_item).
const NEW_ITEM: [u32; 2] = [0x4E45_5720, 0x4954_454D];
/// The tokens that such an item is given to differ after all: see [`Pricer::way_aside`].
const NEW_ITEM_MARGIN: u32 = 4;
/// A way aside is looked for among so many of the tokens that begin with each byte.
const TRIED_OF_A_BYTE: usize = 8;

/// Prices the texts of one machine under one limit.
#[derive(Clone, Debug)]
pub(super) struct Pricer {
    pub costs: Arc<Costs>,
    pub shares: Shares,
    pub clock: Clock,
    pub stacks: StackMemo<Price>,
    runs: HashMap<RunKey, Followed>,
}

impl Pricer {
    pub fn new(costs: Arc<Costs>, shares: Shares, clock: Clock) -> Self {
        Self { costs, shares, clock, stacks: StackMemo::default(), runs: HashMap::default() }
    }

    /// Whether some price so far depended on registers.
    pub fn has_followed_headings(&self) -> bool {
        !self.runs.is_empty()
    }

    /// The price of finishing the text with `left` tokens.
    pub fn price(&mut self, machine: &Machine, vocabulary: &Vocabulary, left: u32) -> Price {
        self.price_of(machine.threads(), machine, vocabulary, left)
    }

    /// The same for other `threads` on the stacks of `machine`.
    pub fn price_of(&mut self, threads: &[Thread], machine: &Machine, vocabulary: &Vocabulary, left: u32) -> Price {
        let left = if machine.tables().limited_parts().is_empty() { ENDLESS } else { left };
        threads.iter().fold(Price::UNREAD, |all, thread| {
            let under = self.under(thread.stack, machine, vocabulary);
            all.or_within(under.then(self.of_rule(thread, machine, vocabulary)), left)
        })
    }

    /// The price of finishing the text once a rule that runs on `stack` has finished.
    #[inline]
    fn under(&mut self, stack: u32, machine: &Machine, vocabulary: &Vocabulary) -> Price {
        let mut stacks = std::mem::take(&mut self.stacks);
        let price = stacks.get(stack, &mut { machine }, |memo, _, stack| {
            let resume = |point: Thread| self.resuming(&point, memo, machine, vocabulary);
            machine.returns(stack).map(resume).fold(Price::UNREAD, Price::or)
        });
        self.stacks = stacks;
        price
    }

    fn resuming(
        &mut self,
        point: &Thread,
        memo: &StackMemo<Price>,
        machine: &Machine,
        vocabulary: &Vocabulary,
    ) -> Price {
        if point.state == END {
            return Price::default();
        }
        let price = memo.known(point.stack).then(self.shares.price(self.need(point, false, machine, vocabulary)));
        let closed = self.clock.after_part(point, machine.tables());
        price.zip(Price { floor: closed, reserve: closed, ..Price::default() }, u32::max)
    }

    /// The price of finishing the rule that `thread` is in.
    #[inline]
    fn of_rule(&mut self, thread: &Thread, machine: &Machine, vocabulary: &Vocabulary) -> Price {
        self.shares.price(self.need(thread, true, machine, vocabulary))
    }

    #[inline]
    fn need(&mut self, thread: &Thread, may_guess: bool, machine: &Machine, vocabulary: &Vocabulary) -> Need {
        let state = machine.tables().state(thread.state);
        if self.costs.is_listed(state, thread.bounds.min) {
            return self.costs.finish(state, thread.bounds.min).need;
        }
        self.need_by_heading(thread, may_guess && self.costs.guides.is_in_wide_item(state), machine, vocabulary)
    }

    #[inline(never)]
    fn need_by_heading(&mut self, thread: &Thread, is_new: bool, machine: &Machine, vocabulary: &Vocabulary) -> Need {
        let mut registers = Registers::from_slice(machine.registers(thread));
        registers.resize(registers.len().max(register::FLAGS as usize), 0);
        // A handle is used again after a rewind, so the claims go by their hashes.
        registers[register::CLAIMS as usize] = 0;
        let add = |sum: [u32; 2], hash: [u32; 2]| [0, 1].map(|word| sum[word].wrapping_add(hash[word]).wrapping_add(1));
        let digest = machine.claims(thread).fold([0; 2], add);
        let item = register::ITEM as usize..register::ITEM as usize + 2;
        if is_new {
            registers[item.clone()].copy_from_slice(&NEW_ITEM);
        }
        if self.runs.len() >= MOST_RUNS {
            self.runs.clear();
        }
        let key = (thread.state, thread.bounds, registers, digest);
        let need = self.runs.get(&key).map(|known| known.need).unwrap_or_else(|| {
            let mut run = Run::of(thread, machine);
            run.is_guess = is_new;
            run.registers[item.clone()].copy_from_slice(&key.2[item]);
            let followed = self.follow(run, machine.tables(), vocabulary);
            self.runs.insert(key, followed);
            followed.need
        });
        need.then(Need { floor: if is_new { NEW_ITEM_MARGIN } else { 0 }, ..Need::default() })
    }

    /// Heads from `run` to its end. All prefixes of a key come to one run at its value, so the rest is remembered.
    fn follow(&mut self, run: Run<'_>, tables: &Tables, vocabulary: &Vocabulary) -> Followed {
        let pilot = self.costs.pilot(tables);
        let to_end = |run: &Run<'_>| {
            unmetered(|budget| pilot.follow_to_call(run.clone(), vocabulary, &mut Vec::new(), budget, |_| None))
        };
        let rest = |run: &Run<'_>| Some(*self.runs.entry(run.plain_key()?).or_insert_with(|| to_end(run)));
        unmetered(|budget| pilot.follow_to_call(run, vocabulary, &mut Vec::new(), budget, rest))
    }

    /// The floor of the text with nothing guessed, and the thread whose plan that counts first. There is none if the text
    /// can end here, or has no plan.
    pub fn cheapest(&mut self, machine: &Machine, vocabulary: &Vocabulary) -> (u32, Option<Thread>) {
        let mut floor_of = |thread: Thread, is_return: bool| {
            if thread.state == END {
                return (0, 0, thread);
            }
            let own = self.need(&thread, false, machine, vocabulary).floor;
            let floor = self.under(thread.stack, machine, vocabulary).floor.saturating_add(own);
            (floor.max(if is_return { self.clock.after_part(&thread, machine.tables()) } else { 0 }), own, thread)
        };
        let tops = machine.threads().iter().map(|&thread| floor_of(thread, false));
        let mut best = tops.min_by_key(|priced| priced.0);
        let floor = best.map_or(ENDLESS, |best| best.0);
        while let Some((_, 0, thread)) = best.filter(|best| best.2.state != END) {
            best = machine.returns(thread.stack).map(|point| floor_of(point, true)).min_by_key(|priced| priced.0);
        }
        (floor, best.map(|best| best.2).filter(|thread| thread.state != END && floor != ENDLESS))
    }

    /// A token after which the floor is at most `left`, for an item that was priced as new and is not.
    ///
    /// Its heading may notice that too late to be cheap, but nearly any word that comes next makes it differ.
    pub fn way_aside(&mut self, machine: &mut Machine, vocabulary: &Vocabulary, left: u32) -> Option<u32> {
        let (depth, known_stacks) = (machine.depth(), self.stacks.extent());
        let subtrees = vocabulary.root().children().map(|(_, child)| child.tokens_here_and_below());
        let mut tried = subtrees.flat_map(|tokens| tokens.iter().step_by(tokens.len().div_ceil(TRIED_OF_A_BYTE)));
        let found = tried.find(|&&token| {
            let fits = machine.step_bytes(vocabulary.spelling(token)) && self.cheapest(machine, vocabulary).0 <= left;
            machine.rewind_to(depth);
            self.stacks.truncate(known_stacks);
            fits
        });
        found.copied()
    }

    /// One or more tokens that the plan of `thread` begins with.
    pub fn first_tokens(
        &self,
        thread: &Thread,
        machine: &Machine,
        vocabulary: &Vocabulary,
        budget: &Budget,
    ) -> Result<Vec<u32>, Exceeded> {
        let (state, mut pieces) = (machine.tables().state(thread.state), Vec::new());
        if self.costs.is_listed(state, thread.bounds.min) {
            pieces.push(Piece::Plan(self.costs.finish(state, thread.bounds.min).plan));
        } else {
            self.costs.pilot(machine.tables()).follow(Run::of(thread, machine), vocabulary, &mut pieces, budget)?;
        }
        // A plan may hold a folded debt, after which it says nothing.
        let sure = pieces.iter().take_while(|piece| matches!(piece, Piece::Token(_))).count().max(1);
        Ok(pieces.iter().flat_map(|&piece| self.costs.sheet.plans.tokens(piece)).take(sure).collect())
    }
}
