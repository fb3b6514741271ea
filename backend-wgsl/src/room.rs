//! A stretch of a buffer that is let out in pieces.

use std::sync::{Arc, Weak};

/// The address of a piece, which stays taken while a clone of this lives.
pub(crate) type Lease = Arc<u32>;

#[derive(Debug)]
pub(crate) struct Room {
    start: u32,
    end: u32,
    /// The start and the end of each piece, in rising order.
    pieces: Vec<(u32, u32, Weak<u32>)>,
}

impl Room {
    pub fn new(start: u32, end: u32) -> Self {
        Self { start, end, pieces: Vec::new() }
    }

    /// A piece of `words` words. Only when the end is full does it look for the first gap.
    pub fn take(&mut self, words: usize) -> Option<Lease> {
        let fits = |from: u32, to: u32| (to - from) as usize >= words;
        let mut gap = (self.pieces.len(), self.pieces.last().map_or(self.start, |piece| piece.1));
        if !fits(gap.1, self.end) {
            self.pieces.retain(|piece| piece.2.strong_count() > 0);
            let ends = [self.start].into_iter().chain(self.pieces.iter().map(|piece| piece.1));
            let starts = self.pieces.iter().map(|piece| piece.0).chain([self.end]);
            let (position, (from, _)) = ends.zip(starts).enumerate().find(|&(_, (from, to))| fits(from, to))?;
            gap = (position, from);
        }
        let lease = Arc::new(gap.1);
        self.pieces.insert(gap.0, (gap.1, gap.1 + words as u32, Arc::downgrade(&lease)));
        Some(lease)
    }
}

/// Words to copy to an address of a buffer.
pub(crate) type Upload = (u32, Vec<u32>);
