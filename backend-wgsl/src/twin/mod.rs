//! A machine of fixed size: the state that the shaders step, and their twin on the CPU.
//!
//! It allows what [`Machine`](maskwright_backend_cpu::Machine) does until its [`Capacity`] runs out. Then it narrows, in one of four
//! ways, each of which sets [`status::NARROWED`]:
//!
//! - Where the stack leaves less than the [headroom](Program::headroom), a rule that can nest spells one fixed text.
//! - Where its claims leave less than the headroom, a rule with distinct items heads straight for its end.
//! - A token that needs too many threads or records is tried again from each thread alone, along the cheapest path.
//! - Where the threads together overfill the arena, the cheapest stays, with its cheapest chain of callers.
//!
//! Those ways need not lead to an end, or keep to a limit on tokens. So one token that does is always allowed: the
//! [exit](Head::exit). If it is taken where the machine narrows, its rule is finished by a text planned ahead.

mod compact;
mod exit;
mod heading;
mod headroom;
pub mod layout;
mod literal;
mod memory;
mod moves;
mod plans;
mod program;
mod walk;

use std::sync::Arc;

use bytemuck::Zeroable;
use maskwright_backend_cpu::limit::{Allowance, Price, terms};
use maskwright_ir::ByteSet;

use self::compact::Keep;
use self::exit::Exit;
pub use self::layout::{Capacity, Head};
use self::layout::{ENDLESS, NO_TOKEN, plan, status, thread};
use self::memory::Memory;
pub use self::program::{Program, Unfit};
use self::walk::{List, Walk};
use maskwright_backend_cpu::bits;

/// The state of one text, in a number of words that never changes.
#[derive(Clone, Debug)]
pub struct FixedMachine {
    program: Arc<Program>,
    capacity: Capacity,
    head: Head,
    status: u32,
    /// The state, and behind it a scratch.
    memory: Memory,
}

/// Where a token would lead.
struct Outcome {
    threads: List,
    /// The position of the cheapest among them.
    cheapest: u32,
    price: Price,
    narrowed: bool,
}

impl FixedMachine {
    /// A machine at the empty text, which closes the text within `max_tokens` steps if that is given.
    pub fn new(program: Arc<Program>, capacity: Capacity, max_tokens: Option<usize>) -> Result<Self, Unfit> {
        let needed = program.least_capacity();
        if capacity.max(needed) != capacity {
            return Err(Unfit::Capacity { needed });
        }
        let mut memory = Memory::new(capacity.state_words() + capacity.scratch_words());
        memory.set_thread(0, program.start());
        let half = capacity.list_words();
        let mut head = Head { threads: 1, half, top: half, tokens_left: ENDLESS, exit: NO_TOKEN, ..Head::zeroed() };
        head.has_parts = (!program.parts.is_empty()).into();
        if max_tokens.is_some() || head.has_parts != 0 {
            let (limit, cap) = terms::limit_and_cap(max_tokens, &program.parts);
            (head.tokens_left, head.shares) = (limit, terms::shares(&program.costs, &program.parts, limit, cap));
        }
        let mut walk = Walk::new(&program, capacity, head, &mut memory);
        head.set_price(walk.price(program.start()));
        if walk.narrowed {
            return Err(Unfit::Capacity { needed: program.capacity_for_limits() });
        }
        if head.cost > head.tokens_left && !program.is_unsatisfiable() {
            let script = (program.script != 0).then(|| program.word(program.script + plan::COST) as usize);
            terms::check_whole(max_tokens, head.cost, script)?;
            head.script = program.script;
        }
        let mut machine = Self { program, capacity, head, status: 0, memory };
        machine.find_exit();
        Ok(machine)
    }

    /// What the state knows about its words.
    pub fn head(&self) -> Head {
        self.head
    }

    /// The words of its threads. At the empty text, no other word of the state is in use.
    pub fn thread_words(&self) -> &[u32] {
        &self.memory.words[..(self.head.threads * thread::WORDS) as usize]
    }

    /// Its [status](layout::status) bits.
    pub fn status(&self) -> u32 {
        self.status | if self.is_complete() { status::COMPLETE } else { 0 }
    }

    /// Whether the text may end here.
    pub fn is_complete(&self) -> bool {
        self.head.cost == 0
    }

    /// Whether the capacity has ruled out something that the grammar may allow.
    pub fn was_narrowed(&self) -> bool {
        self.status & status::NARROWED != 0
    }

    /// Takes `byte` as one step, or returns false and keeps its text.
    pub fn step_byte(&mut self, byte: u8) -> bool {
        self.step_bytes(&[byte])
    }

    /// Takes all of `bytes` as one step, or returns false and keeps its text.
    pub fn step_bytes(&mut self, bytes: &[u8]) -> bool {
        self.step(bytes, self.spells_exit(bytes))
    }

    /// Takes `token`, or returns false and keeps its text.
    pub fn step_token(&mut self, token: u32) -> bool {
        let (vocabulary, is_exit) = (Arc::clone(self.program.vocabulary()), token == self.head.exit);
        let ends = self.is_complete() && vocabulary.end_tokens().contains(&token);
        let accepted = ends || token != NO_TOKEN && self.step(vocabulary.spelling(token), is_exit);
        self.status |= if ends { status::FINISHED } else { 0 } | if accepted { 0 } else { status::REJECTED };
        accepted
    }

    /// The bytes that may come next.
    pub fn allowed_bytes(&mut self) -> ByteSet {
        (0..=u8::MAX).filter(|&byte| self.spells_exit(&[byte]) || self.try_bytes(&[byte], false).is_some()).collect()
    }

    /// The tokens that may come next, found by trying each.
    pub fn allowed_tokens(&mut self) -> Vec<u32> {
        let vocabulary = Arc::clone(self.program.vocabulary());
        let mut mask = vec![0; vocabulary.mask_words()];
        for token in 0..vocabulary.size() as u32 {
            let ends = self.is_complete() && vocabulary.end_tokens().contains(&token);
            if ends || token == self.head.exit || self.try_bytes(vocabulary.spelling(token), false).is_some() {
                bits::insert(&mut mask, token);
            }
        }
        mask
    }

    fn spells_exit(&self, bytes: &[u8]) -> bool {
        self.head.exit != NO_TOKEN && self.program.vocabulary().spelling(self.head.exit) == bytes
    }

    fn walk(&mut self) -> Walk<'_> {
        Walk::new(&self.program, self.capacity, self.head, &mut self.memory)
    }

    /// The one test that masks and steps share.
    fn try_bytes(&mut self, bytes: &[u8], is_exit: bool) -> Option<Outcome> {
        if bytes.is_empty() || self.head.threads == 0 || self.status & status::FINISHED != 0 {
            return None;
        }
        let mut walk = self.walk();
        let cheapest = walk.run(bytes).then(|| walk.cheapest());
        let (threads, narrowed) = (walk.queue, walk.narrowed);
        let Head { tokens_left, script, shares, .. } = self.head;
        let is_admitted = |price: Price| {
            // A walk that narrowed may have dropped the dearest reading.
            let price =
                if narrowed { Price { reserve: ENDLESS, rank: ENDLESS, least_rank: ENDLESS, ..price } } else { price };
            let admits = |tokens| Allowance { tokens, cap: shares.cap, before: self.head.price() }.admits(price);
            let is_excused = is_exit && (price.floor < tokens_left || script != 0);
            tokens_left == ENDLESS || is_excused || tokens_left.checked_sub(1).is_some_and(admits)
        };
        match cheapest {
            Some((cheapest, price)) if is_admitted(price) => {
                return Some(Outcome { threads, cheapest, price, narrowed });
            }
            Some(_) => self.status |= status::STEERED,
            None => {}
        }
        self.status |= if narrowed { status::NARROWED } else { 0 };
        None
    }

    fn step(&mut self, bytes: &[u8], is_exit: bool) -> bool {
        match self.try_bytes(bytes, is_exit) {
            // A walk that narrowed may have dropped the reading that the exit counts on.
            Some(outcome) if !(is_exit && outcome.narrowed) => self.keep_threads(outcome),
            _ if is_exit => self.take_exit(),
            _ => return false,
        }
        self.head.top = self.memory.top;
        self.head.quoted = bytes.iter().fold(self.head.quoted, |quoted, &byte| quoted.after(byte));
        self.head.tokens_left -= u32::from(self.head.tokens_left != ENDLESS);
        let stays_on_script = self.head.script != 0 && self.head.cost > self.head.tokens_left;
        self.head.script = if stays_on_script { self.program.word(self.head.script + plan::REST) } else { 0 };
        self.make_room();
        self.find_exit();
        true
    }

    fn keep_threads(&mut self, Outcome { threads, cheapest, price, narrowed }: Outcome) {
        self.memory.copy(threads.start, 0, threads.count * thread::WORDS);
        self.memory.copy(threads.start, cheapest * thread::WORDS, thread::WORDS);
        self.memory.copy(threads.at(cheapest), 0, thread::WORDS);
        self.head.threads = threads.count;
        self.head.set_price(price);
        self.status |= if narrowed { status::NARROWED } else { 0 };
    }

    fn take_exit(&mut self) {
        let thread = self.walk().past_exit();
        self.memory.set_thread(0, thread);
        self.head.threads = u32::from(thread.state < self.program.notes());
        (self.head.cost, self.head.rank, self.head.least_rank) = (1, ENDLESS, ENDLESS);
        self.status |= status::NARROWED;
    }

    fn make_room(&mut self) {
        let Self { capacity, head, memory, .. } = self;
        let is_overfull = |head: &Head| head.top - head.half > capacity.arena;
        if is_overfull(head) {
            memory.compact(head, *capacity, Keep::All);
        }
        if is_overfull(head) {
            head.threads = head.threads.min(1);
            memory.compact(head, *capacity, Keep::Cheapest);
            self.status |= status::NARROWED;
        }
    }

    fn find_exit(&mut self) {
        self.head.exit = NO_TOKEN;
        match self.walk().exit() {
            Exit::Token(token, _) => self.head.exit = token,
            Exit::End => self.head.cost = 0,
            Exit::Lost => {}
        }
    }
}
