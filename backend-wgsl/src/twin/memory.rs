//! Threads and records in the words of a state. The twin of `memory.wgsl`.

use maskwright_ir::Bounds;

use super::layout::{Capacity, Head, claim, frame, record, thread};
use maskwright_backend_cpu::Thread;
use maskwright_backend_cpu::effect::{Claims, Quoted};
use maskwright_backend_cpu::layout::register;
use maskwright_backend_cpu::limit::Price;

/// A state and its scratch, with the range that new records go to.
#[derive(Clone, Debug)]
pub(super) struct Memory {
    pub words: Box<[u32]>,
    pub top: u32,
    pub limit: u32,
    /// A record or a thread found no room.
    pub overflowed: bool,
    /// As of the byte that is being read.
    pub quoted: Quoted,
}

impl Memory {
    pub fn new(words: u32) -> Self {
        Self { words: vec![0; words as usize].into(), top: 0, limit: 0, overflowed: false, quoted: Quoted::default() }
    }

    /// Gives the records of one token their room, from the first free word on.
    pub fn begin_step(&mut self, head: Head, capacity: Capacity) {
        self.limit = (head.top + capacity.step).min(head.half + capacity.half_words());
        (self.top, self.overflowed, self.quoted) = (head.top, false, head.quoted);
    }

    pub fn get(&self, handle: u32) -> u32 {
        self.words[handle as usize]
    }

    pub fn set(&mut self, handle: u32, word: u32) {
        self.words[handle as usize] = word;
    }

    /// A field of a record, or 0 where there is no record.
    pub fn field(&self, handle: u32, field: u32) -> u32 {
        if handle == 0 { 0 } else { self.get(handle + field) }
    }

    pub fn size(&self, handle: u32) -> u32 {
        self.field(handle, 0) >> record::SHIFT
    }

    pub fn thread(&self, at: u32) -> Thread {
        Thread {
            state: self.get(at + thread::STATE),
            bounds: Bounds { min: self.get(at + thread::MIN), max: self.get(at + thread::MAX) },
            stack: self.get(at + thread::STACK),
            registers: self.get(at + thread::REGISTERS),
        }
    }

    pub fn set_thread(&mut self, at: u32, thread: Thread) {
        self.set(at + thread::STATE, thread.state);
        self.set(at + thread::MIN, thread.bounds.min);
        self.set(at + thread::MAX, thread.bounds.max);
        self.set(at + thread::STACK, thread.stack);
        self.set(at + thread::REGISTERS, thread.registers);
    }

    pub fn allocate(&mut self, kind: u32, size: u32) -> Option<u32> {
        if size > self.limit - self.top {
            self.overflowed = true;
            return None;
        }
        let handle = self.top;
        self.top += size;
        self.set(handle, kind | size << record::SHIFT);
        Some(handle)
    }

    pub fn copy(&mut self, from: u32, to: u32, count: u32) {
        self.words.copy_within(from as usize..(from + count) as usize, to as usize);
    }

    /// The `count` registers behind a handle.
    pub fn registers(&self, handle: u32, count: usize) -> Vec<u32> {
        (1..=count as u32).map(|word| self.field(handle, word)).collect()
    }

    /// The words that `thread` would keep alive if it were the only one and each rule had one caller.
    pub fn depth(&self, thread: Thread) -> u32 {
        self.field(thread.stack, frame::DEPTH) + self.size(thread.registers) + self.claim_words(thread)
    }

    pub fn claim_words(&self, thread: Thread) -> u32 {
        self.field(self.field(thread.registers, 1 + register::CLAIMS), claim::DEPTH)
    }

    /// Whether two threads differ in nothing but their stacks.
    pub fn tops_match(&self, a: Thread, b: Thread) -> bool {
        let mut words = 1..self.size(a.registers).max(self.size(b.registers));
        (a.state, a.bounds) == (b.state, b.bounds)
            && words.all(|word| self.field(a.registers, word) == self.field(b.registers, word))
    }

    /// The price of finishing the text once a rule that runs on `stack` has finished.
    pub fn price(&self, stack: u32) -> Price {
        let fields = [frame::LEAST_COST, frame::RESERVE, frame::RANK, frame::LEAST_RANK];
        let [floor, reserve, rank, least_rank] = fields.map(|at| self.field(stack, at));
        Price { floor, reserve, rank, least_rank }
    }

    fn set_price(&mut self, stack: u32, price: Price) {
        self.set(stack + frame::LEAST_COST, price.floor);
        self.set(stack + frame::RESERVE, price.reserve);
        self.set(stack + frame::RANK, price.rank);
        self.set(stack + frame::LEAST_RANK, price.least_rank);
    }

    /// A stack whose one return point is `resumed`.
    pub fn push_frame(&mut self, resumed: Thread, price: Price) -> Option<u32> {
        let handle = self.allocate(record::FRAME, frame::WORDS)?;
        self.set_thread(handle + frame::THREAD, resumed);
        self.set(handle + frame::NEXT, 0);
        self.set(handle + frame::COST, price.floor);
        self.set_price(handle, price);
        self.set(handle + frame::DEPTH, self.depth(resumed) + frame::WORDS);
        Some(handle)
    }

    /// A stack with the return points of both. An `other` that `is_fresh` is the last record, and gives up its room.
    pub fn unite(&mut self, mut stack: u32, other: u32, is_fresh: bool) -> Option<u32> {
        let price = self.price(stack).or(self.price(other));
        let depth = self.get(stack + frame::DEPTH).max(self.get(other + frame::DEPTH));
        if is_fresh {
            self.top = other;
        }
        let mut point = other;
        while point != 0 {
            let (resumed, cost) = (self.thread(point + frame::THREAD), self.get(point + frame::COST));
            point = self.get(point + frame::NEXT);
            if !self.resumes(stack, resumed) {
                let added = self.allocate(record::FRAME, frame::WORDS)?;
                self.set_thread(added + frame::THREAD, resumed);
                self.set(added + frame::NEXT, stack);
                self.set(added + frame::COST, cost);
                self.set_price(added, price);
                self.set(added + frame::DEPTH, depth);
                stack = added;
            }
        }
        Some(stack)
    }

    /// The first of the cheapest return points, unless the stack is empty.
    pub fn cheapest_frame(&self, stack: u32) -> Option<u32> {
        self.list(stack, frame::NEXT).find(|&at| self.get(at + frame::COST) == self.get(stack + frame::LEAST_COST))
    }

    fn resumes(&self, stack: u32, thread: Thread) -> bool {
        let mut known = self.list(stack, frame::NEXT).map(|point| self.thread(point + frame::THREAD));
        known.any(|known| known.stack == thread.stack && self.tops_match(known, thread))
    }

    /// The records of a list that is linked through the field `next`.
    pub fn list(&self, first: u32, next: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(first), move |&at| Some(self.field(at, next))).take_while(|&at| at != 0)
    }
}

impl Claims for Memory {
    fn quoted(&mut self, _: u32) -> [u32; 2] {
        self.quoted.hash
    }

    fn count(&self, list: u32, hash: [u32; 2]) -> u32 {
        let hashes = self.list(list, claim::NEXT).map(|at| [0, 1].map(|word| self.get(at + claim::HASH + word)));
        hashes.filter(|&claimed| claimed == hash).count() as u32
    }

    fn push(&mut self, list: u32, hash: [u32; 2]) -> Option<u32> {
        let handle = self.allocate(record::CLAIM, claim::WORDS)?;
        self.set(handle + claim::HASH, hash[0]);
        self.set(handle + claim::HASH + 1, hash[1]);
        self.set(handle + claim::NEXT, list);
        self.set(handle + claim::DEPTH, self.field(list, claim::DEPTH) + claim::WORDS);
        Some(handle)
    }
}
