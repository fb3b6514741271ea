//! Copies the records that threads still reach to the other half of a state. The twin of `compact.wgsl`.

use super::layout::{Capacity, Head, claim, frame, record, thread};
use super::memory::Memory;
use maskwright_backend_cpu::layout::register;

/// Which return points a compaction keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    All,
    Cheapest,
}

impl Memory {
    pub(super) fn compact(&mut self, head: &mut Head, capacity: Capacity, keep: Keep) {
        let first_half = capacity.list_words();
        head.half = if head.half == first_half { first_half + capacity.half_words() } else { first_half };
        self.top = head.half;
        for index in 0..head.threads.max(1) {
            self.carry_thread(index * thread::WORDS, keep);
        }
        let mut scanned = head.half;
        while scanned < self.top {
            match self.get(scanned) & record::KIND {
                record::FRAME => {
                    self.carry_thread(scanned + frame::THREAD, keep);
                    self.carry(scanned + frame::NEXT);
                }
                record::REGISTERS => self.carry(scanned + 1 + register::CLAIMS),
                _ => self.carry(scanned + claim::NEXT),
            }
            scanned += self.size(scanned);
        }
        head.top = self.top;
    }

    fn carry_thread(&mut self, at: u32, keep: Keep) {
        if keep == Keep::Cheapest {
            self.keep_cheapest_frame(at + thread::STACK);
        }
        self.carry(at + thread::STACK);
        self.carry(at + thread::REGISTERS);
    }

    fn keep_cheapest_frame(&mut self, pointer: u32) {
        let Some(cheapest) = self.cheapest_frame(self.get(pointer)) else { return };
        self.set(cheapest + frame::NEXT, 0);
        self.set(cheapest + frame::LEAST_COST, self.get(cheapest + frame::COST));
        self.set(cheapest + frame::DEPTH, self.get(self.get(pointer) + frame::DEPTH));
        self.set(pointer, cheapest);
    }

    /// Copies the record that the word at `pointer` names, unless that was done, and points the word at the copy.
    fn carry(&mut self, pointer: u32) {
        let handle = self.get(pointer);
        if handle == 0 {
            return;
        }
        if self.get(handle) & record::KIND != record::MOVED {
            let size = self.size(handle);
            self.copy(handle, self.top, size);
            self.set(handle, record::MOVED | self.top << record::SHIFT);
            self.top += size;
        }
        self.set(pointer, self.get(handle) >> record::SHIFT);
    }
}
