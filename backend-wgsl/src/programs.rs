//! The programs in device memory. Rows with one grammar share its program, which stays until its room is needed.

use std::sync::{Arc, Weak};

use crate::twin::Program;
use maskwright_backend_cpu::{Tables, Vocabulary};
use wgpu::{Buffer, Queue};

use crate::Error;
use crate::layout::word_bytes;

/// A program and its place. Each row that runs it holds a reference.
#[derive(Debug)]
pub(crate) struct Resident {
    tables: Weak<Tables>,
    pub program: Arc<Program>,
    pub start: u32,
}

#[derive(Debug)]
pub(crate) struct Programs {
    pub buffer: Buffer,
    /// By rising start.
    residents: Vec<Arc<Resident>>,
}

impl Programs {
    pub fn new(buffer: Buffer) -> Self {
        Self { buffer, residents: Vec::new() }
    }

    /// The program of `tables`, which is uploaded unless it is there.
    pub fn load(
        &mut self,
        queue: &Queue,
        tables: &Arc<Tables>,
        vocabulary: &Arc<Vocabulary>,
    ) -> Result<Arc<Resident>, Error> {
        if let Some(known) = self.residents.iter().find(|known| known.tables.as_ptr() == Arc::as_ptr(tables)) {
            return Ok(Arc::clone(known));
        }
        let program = Arc::new(Program::new(tables, vocabulary)?);
        let size = program.words().len() as u64;
        let is_in_use = |resident: &Arc<Resident>| Arc::strong_count(resident) > 1;
        self.residents.retain(|resident| is_in_use(resident) || resident.tables.strong_count() > 0);
        if self.find_gap(size).is_none() {
            self.residents.retain(is_in_use);
        }
        let (position, start) = self.find_gap(size).ok_or(Error::GrammarsFull(word_bytes(size)))?;
        queue.write_buffer(&self.buffer, word_bytes(start), bytemuck::cast_slice(program.words()));
        let resident = Arc::new(Resident { tables: Arc::downgrade(tables), program, start });
        self.residents.insert(position, Arc::clone(&resident));
        Ok(resident)
    }

    /// The first gap of `size` words: how many residents lie before it, and where it starts.
    fn find_gap(&self, size: u64) -> Option<(usize, u32)> {
        let ends = self.residents.iter().map(|resident| resident.start + resident.program.words().len() as u32);
        let starts = self.residents.iter().map(|resident| resident.start).chain([(self.buffer.size() / 4) as u32]);
        let mut gaps = [0].into_iter().chain(ends).zip(starts).enumerate();
        gaps.find(|&(_, (from, to))| u64::from(to - from) >= size).map(|(position, (from, _))| (position, from))
    }
}
