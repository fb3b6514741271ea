//! The programs in device memory. Rows with one grammar share its program, which stays until its room is needed.

use std::sync::{Arc, Weak};

use maskwright_backend_cpu::Tables;

use crate::Error;
use crate::layout::word_bytes;
use crate::room::{Lease, Room};
use crate::twin::Program;

/// A program and its place. Each row that runs it holds a reference.
#[derive(Debug)]
pub(crate) struct Resident {
    pub tables: Weak<Tables>,
    pub program: Arc<Program>,
    pub start: Lease,
    /// Keeps its splits in device memory.
    pub _splits: Vec<Lease>,
}

#[derive(Debug)]
pub(crate) struct Programs {
    room: Room,
    residents: Vec<Arc<Resident>>,
}

impl Programs {
    pub fn new(words: u32) -> Self {
        Self { room: Room::new(0, words), residents: Vec::new() }
    }

    pub fn find(&self, tables: &Arc<Tables>) -> Option<Arc<Resident>> {
        self.residents.iter().find(|known| known.tables.as_ptr() == Arc::as_ptr(tables)).cloned()
    }

    /// Finds a place for `program`.
    pub fn make_room(&mut self, program: &Program) -> Result<Lease, Error> {
        let words = program.words().len();
        self.residents.retain(|resident| is_in_use(resident) || resident.tables.strong_count() > 0);
        let start = self.room.take(words).or_else(|| {
            self.drop_unused();
            self.room.take(words)
        });
        start.ok_or(Error::GrammarsFull(word_bytes(words as u64)))
    }

    pub fn drop_unused(&mut self) {
        self.residents.retain(is_in_use);
    }

    pub fn keep(&mut self, resident: Resident) -> Arc<Resident> {
        Arc::clone(self.residents.push_mut(Arc::new(resident)))
    }
}

fn is_in_use(resident: &Arc<Resident>) -> bool {
    Arc::strong_count(resident) > 1
}
