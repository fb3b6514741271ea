//! Many outputs side by side on the caller's device.

use std::fmt;

use maskwright_backend_wgsl::device as backend;

use super::tables::{tables_for, tokens_of};
use super::wgpu::{Buffer, CommandEncoder, Device, Queue};
use super::{BatchOptions, GpuError, Logits, RowOptions, Words};
use crate::{Grammar, Vocabulary};

/// Rows that decode side by side on one device, each under its own grammar or none.
///
/// It records on the caller's encoder, and never submits or waits for the device. A kernel is compiled when it is first
/// recorded. Setting a row takes effect at the start of the next submission, before all of that submission's commands.
///
/// It keeps the last eight buffers that it was given bound, and so alive. A call on those allocates nothing on the device.
pub struct GpuBatch(backend::Batch, Vocabulary);

/// Room for a copy of a batch's rows: see [`GpuBatch::encode_snapshot`].
#[derive(Debug)]
pub struct Snapshot(backend::Snapshot);

impl GpuBatch {
    /// A batch whose rows have no grammars yet, and so allow every token.
    pub fn new(device: &Device, vocabulary: &Vocabulary, rows: usize) -> Result<Self, GpuError> {
        Self::with_options(device, vocabulary, rows, BatchOptions::new())
    }

    /// Like [`new`](Self::new), with other sizes.
    pub fn with_options(
        device: &Device,
        vocabulary: &Vocabulary,
        rows: usize,
        options: BatchOptions,
    ) -> Result<Self, GpuError> {
        Self::sharing(device, &backend::Compiled::default(), vocabulary, rows, options)
    }

    pub(super) fn sharing(
        device: &Device,
        compiled: &backend::Compiled,
        vocabulary: &Vocabulary,
        rows: usize,
        options: BatchOptions,
    ) -> Result<Self, GpuError> {
        backend::Batch::new(device, compiled, tokens_of(vocabulary), rows, options.0)
            .map(|batch| Self(batch, vocabulary.clone()))
            .map_err(GpuError::new)
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.0.row_count()
    }

    /// Starts a new output in `row`, under `grammar`.
    pub fn set_row(&mut self, queue: &Queue, row: usize, grammar: &Grammar) -> Result<(), GpuError> {
        self.set_row_with(queue, row, Some(grammar), RowOptions::new())
    }

    /// Starts a new output in `row`. Without a grammar it allows every token, until it takes an end token.
    pub fn set_row_with(
        &mut self,
        queue: &Queue,
        row: usize,
        grammar: Option<&Grammar>,
        options: RowOptions,
    ) -> Result<(), GpuError> {
        let tables = grammar.map(|grammar| tables_for(grammar, &self.1)).transpose()?;
        self.0.set_row(queue, row, tables, options.0).map_err(GpuError::new)
    }

    /// Writes each row's mask, as [`Matcher::fill_bitmask`](crate::Matcher::fill_bitmask) does.
    pub fn encode_bitmask<'a>(
        &self,
        encoder: &mut CommandEncoder,
        bitmask: impl Into<Words<'a>>,
    ) -> Result<(), GpuError> {
        self.0.encode_bitmask(encoder, bitmask.into().0).map_err(GpuError::new)
    }

    /// Sets the logit of each token that its row does not allow to negative infinity, for the caller's own sampler.
    pub fn encode_mask<'a>(&self, encoder: &mut CommandEncoder, logits: impl Into<Logits<'a>>) -> Result<(), GpuError> {
        self.0.encode_mask(encoder, logits.into().0).map_err(GpuError::new)
    }

    /// Writes for each row the allowed token with the highest logit, or one drawn at the row's temperature.
    ///
    /// It needs no mask first, and is much quicker than one. Of equal logits the lowest id wins, and NaN loses to every
    /// number. The logits and the rows stay as they are.
    pub fn encode_pick<'a>(
        &self,
        encoder: &mut CommandEncoder,
        logits: impl Into<Logits<'a>>,
        tokens: impl Into<Words<'a>>,
    ) -> Result<(), GpuError> {
        self.0.encode_pick(encoder, logits.into().0, tokens.into().0).map_err(GpuError::new)
    }

    /// Gives each row its token, unless that is [`NO_TOKEN`](super::NO_TOKEN). A row
    /// [rejects](super::RowStatus::was_rejected) a token that it does not allow.
    pub fn encode_advance<'a>(
        &self,
        encoder: &mut CommandEncoder,
        tokens: impl Into<Words<'a>>,
    ) -> Result<(), GpuError> {
        self.0.encode_advance(encoder, tokens.into().0).map_err(GpuError::new)
    }

    /// A snapshot for this batch, which holds nothing yet and can be used any number of times.
    pub fn new_snapshot(&self) -> Snapshot {
        Snapshot(self.0.new_snapshot())
    }

    /// Copies every row to `snapshot`, before a speculative draft.
    pub fn encode_snapshot(&self, encoder: &mut CommandEncoder, snapshot: &mut Snapshot) -> Result<(), GpuError> {
        self.0.encode_snapshot(encoder, &mut snapshot.0).map_err(GpuError::new)
    }

    /// Returns each row to how it stood in `snapshot`, unless it has been set since.
    pub fn encode_restore(&self, encoder: &mut CommandEncoder, snapshot: &Snapshot) -> Result<(), GpuError> {
        self.0.encode_restore(encoder, &snapshot.0).map_err(GpuError::new)
    }

    /// The buffer to copy and give to [`RowStatus::decode`](super::RowStatus::decode): a word for each row, and one more.
    pub fn status_buffer(&self) -> &Buffer {
        self.0.statuses()
    }
}

impl fmt::Debug for GpuBatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("GpuBatch").field("rows", &self.rows()).finish_non_exhaustive()
    }
}
