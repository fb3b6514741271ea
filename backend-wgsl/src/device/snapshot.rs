//! Copies of a batch's rows, to come back to after a speculative draft.

use wgpu::{Buffer, BufferUsages, CommandEncoder};

use super::batch::Batch;
use super::buffers;
use super::loss::{check_alive, unless_lost};
use crate::Error;

/// Room for the rows of one batch.
#[derive(Debug)]
pub struct Snapshot {
    /// Tells its batch from others.
    origin: Buffer,
    /// `None` if the device could not make them. Using the snapshot is then the error.
    copies: Option<[Buffer; 3]>,
    /// The occupant of each row when the snapshot was last taken.
    occupants: Vec<u64>,
}

impl Batch {
    /// A snapshot that holds nothing yet.
    pub fn new_snapshot(&self) -> Snapshot {
        let usage = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let copy = |(_, stride)| buffers::empty(&self.device, "snapshot", self.row_count() as u64 * stride, usage);
        let copies = unless_lost(&self.device, || Ok(self.parts().map(copy))).ok();
        Snapshot { origin: self.statuses().clone(), copies, occupants: Vec::new() }
    }

    /// Copies every row to `snapshot`.
    pub fn encode_snapshot(&self, encoder: &mut CommandEncoder, snapshot: &mut Snapshot) -> Result<(), Error> {
        let copies = self.copies_in(snapshot)?;
        for ((part, _), copy) in self.parts().into_iter().zip(copies) {
            encoder.copy_buffer_to_buffer(part, 0, copy, 0, copy.size());
        }
        snapshot.occupants.clone_from(&self.occupants);
        Ok(())
    }

    /// Copies back every row that has not been set since the snapshot was taken.
    pub fn encode_restore(&self, encoder: &mut CommandEncoder, snapshot: &Snapshot) -> Result<(), Error> {
        let copies = self.copies_in(snapshot)?;
        if snapshot.occupants.is_empty() {
            return Err(Error::Argument("the snapshot has not been taken".to_owned()));
        }
        let is_kept = |row: &usize| self.occupants[*row] == snapshot.occupants[*row];
        let kept: Vec<usize> = (0..self.row_count()).filter(is_kept).collect();
        for run in kept.chunk_by(|a, b| a + 1 == *b) {
            for ((part, stride), copy) in self.parts().into_iter().zip(copies) {
                let offset = run[0] as u64 * stride;
                encoder.copy_buffer_to_buffer(copy, offset, part, offset, run.len() as u64 * stride);
            }
        }
        Ok(())
    }

    /// The buffers that hold the rows, each with the bytes of one row.
    fn parts(&self) -> [(&Buffer, u64); 3] {
        self.blueprint.row_parts().map(|(binding, bytes)| (&self.buffers[binding], bytes))
    }

    fn copies_in<'a>(&self, snapshot: &'a Snapshot) -> Result<&'a [Buffer; 3], Error> {
        if snapshot.origin != *self.statuses() {
            return Err(Error::Argument("the snapshot is of another batch".to_owned()));
        }
        check_alive(&self.device)?;
        snapshot.copies.as_ref().ok_or(Error::DeviceLost)
    }
}
