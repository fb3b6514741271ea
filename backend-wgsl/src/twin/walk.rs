//! Tries one token on a state, which it only reads. The twin of `walk.wgsl`.

use super::Program;
use super::layout::{Capacity, Head, thread};
use super::memory::Memory;
use maskwright_backend_cpu::Thread;
use maskwright_backend_cpu::limit::Price;
use maskwright_backend_cpu::tables::{Call, Edge};

/// What a thread can do with a byte.
#[derive(Clone, Copy)]
pub(super) enum Move<'a> {
    Read(Edge<'a>),
    Call(Call<'a>),
    /// Resumes the thread of this frame.
    Return(u32),
}

/// Threads in the scratch.
#[derive(Clone, Copy)]
pub(super) struct List {
    pub start: u32,
    pub count: u32,
}

impl List {
    pub fn at(self, index: u32) -> u32 {
        self.start + index * thread::WORDS
    }
}

pub(super) struct Walk<'a> {
    pub program: &'a Program,
    pub capacity: Capacity,
    pub head: Head,
    pub memory: &'a mut Memory,
    /// The threads before the byte, and behind them those that their calls and returns have made.
    pub queue: List,
    /// The threads after the byte.
    next: List,
    /// The walk follows one path, taking the cheapest move each time.
    is_frugal: bool,
    /// The current byte may lead along more than one path.
    pub has_choice: bool,
    /// Registers that the only thread made and nothing else points to, so that it can update them in place.
    pub owned_registers: u32,
    /// A byte of the token came before the current one.
    pub has_read: bool,
    /// The capacity has ruled out a move.
    pub narrowed: bool,
}

impl<'a> Walk<'a> {
    pub fn new(program: &'a Program, capacity: Capacity, head: Head, memory: &'a mut Memory) -> Self {
        memory.begin_step(head, capacity);
        let list = |number| List { start: capacity.state_words() + number * capacity.list_words(), count: 0 };
        let (queue, next) = (list(0), list(1));
        let (is_frugal, has_choice, owned_registers, has_read, narrowed) = (false, false, 0, false, false);
        Self {
            program,
            capacity,
            head,
            memory,
            queue,
            next,
            is_frugal,
            has_choice,
            owned_registers,
            has_read,
            narrowed,
        }
    }

    /// Whether the state takes `bytes`. The threads after them are then in the queue, and their records in the arena.
    ///
    /// Where it narrows and fails, it tries each thread alone. So what one thread takes by itself, the state takes.
    pub fn run(&mut self, bytes: &[u8]) -> bool {
        if self.attempt(List { start: 0, count: self.head.threads }, bytes) {
            return true;
        }
        self.narrowed |= self.memory.overflowed;
        self.is_frugal = true;
        self.narrowed
            && (0..self.head.threads).any(|index| self.attempt(List { start: index * thread::WORDS, count: 1 }, bytes))
    }

    /// The position of the queue's first cheapest thread, and the price of them all.
    pub fn cheapest(&mut self) -> (u32, Price) {
        let left = if self.head.has_parts == 0 { u32::MAX } else { self.head.tokens_left.saturating_sub(1) };
        (0..self.queue.count).fold((0, Price::UNREAD), |(cheapest, all), index| {
            let price = self.price(self.memory.thread(self.queue.at(index)));
            (if price.floor < all.floor { index } else { cheapest }, all.or_within(price, left))
        })
    }

    fn attempt(&mut self, threads: List, bytes: &[u8]) -> bool {
        self.memory.begin_step(self.head, self.capacity);
        (self.owned_registers, self.has_read) = (0, false);
        self.queue.count = threads.count;
        self.memory.copy(threads.start, self.queue.start, self.queue.count * thread::WORDS);
        bytes.iter().all(|&byte| self.step(byte))
    }

    fn step(&mut self, byte: u8) -> bool {
        self.has_choice = self.queue.count > 1 || self.offers_choice(self.memory.thread(self.queue.start), byte);
        if self.has_choice {
            self.owned_registers = 0;
        }
        self.next.count = 0;
        let mut expanded = 0;
        while expanded < self.queue.count && !self.memory.overflowed {
            let thread = self.memory.thread(self.queue.at(expanded));
            expanded += 1;
            let mut moves = self.moves(thread, byte);
            if self.is_frugal && self.has_choice {
                (expanded, self.queue.count) = (0, 0);
                moves = self.cheapest_move(thread, moves, byte).into_iter().collect();
            }
            for choice in moves {
                let Some(moved) = self.make(thread, choice, byte) else { continue };
                match choice {
                    Move::Read(_) => self.next.count = self.add(self.next, 0, moved, false),
                    Move::Call(call) => self.queue.count = self.add(self.queue, expanded, moved, !call.is_tail()),
                    Move::Return(_) => self.queue.count = self.add(self.queue, expanded, moved, false),
                }
            }
        }
        (self.memory.quoted, self.has_read) = (self.memory.quoted.after(byte), true);
        std::mem::swap(&mut self.queue, &mut self.next);
        self.queue.count > 0 && !self.memory.overflowed
    }

    fn offers_choice(&self, thread: Thread, byte: u8) -> bool {
        let state = self.program.state(thread.state);
        state.forks()
            || state.accepts() && state.body().may_precede(byte)
            || state.calls().any(|call| call.begins_with(byte))
    }

    fn cheapest_move<'m>(&mut self, thread: Thread, moves: Vec<Move<'m>>, byte: u8) -> Option<Move<'m>> {
        let top = self.memory.top;
        let priced = moves.into_iter().filter_map(|choice| {
            let cost = self.make(thread, choice, byte).map(|moved| self.rough_cost(moved));
            self.memory.top = top;
            Some((choice, cost?))
        });
        priced.min_by_key(|&(_, cost)| cost).map(|(choice, _)| choice)
    }

    /// Puts `thread` in `list`, and returns its new count. All but the first `expanded` can take on more return points.
    fn add(&mut self, list: List, expanded: u32, thread: Thread, has_fresh_frame: bool) -> u32 {
        for index in 0..list.count {
            let known = self.memory.thread(list.at(index));
            if !self.memory.tops_match(known, thread) {
                continue;
            }
            if known.stack == thread.stack {
                return list.count;
            }
            if index >= expanded && known.stack != 0 && thread.stack != 0 {
                let stack = self.memory.unite(known.stack, thread.stack, has_fresh_frame).unwrap_or(0);
                self.memory.set(list.at(index) + thread::STACK, stack);
                return list.count;
            }
        }
        if list.count == self.capacity.threads {
            self.memory.overflowed = true;
            return list.count;
        }
        self.memory.set_thread(list.at(list.count), thread);
        list.count + 1
    }
}
