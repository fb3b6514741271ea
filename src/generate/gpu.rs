//! Masking and picking on a GPU, for a model whose logits lie in host memory.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use maskwright_backend_cpu::bits;
use maskwright_backend_cpu::limit::Costs;
use maskwright_backend_wgsl::device::unless_lost;

use super::sampler::Picker;
use super::{GenerateError, Generator};
use crate::gpu::wgpu::{Buffer, CommandEncoder};
use crate::gpu::{BatchOptions, GpuBatch, GpuDevice, GpuError, NO_TOKEN, RowOptions, RowStatus, Snapshot};
use crate::{Grammar, Vocabulary, apply_bitmask};

impl Generator {
    /// This generator, masking and picking tokens on `device`. A CPU matcher follows along and supplies the forced text.
    ///
    /// Each step uploads its logits, so this tests a device rather than saving time. An engine whose logits are on the
    /// device uses a [`GpuBatch`]. Above temperature zero, a seed gives other draws than on the CPU.
    pub fn with_gpu(self, device: &GpuDevice) -> Result<Self, GpuError> {
        let vocabulary = self.model.lock().unwrap_or_else(PoisonError::into_inner).vocabulary().clone();
        Ok(Self { gpu: Some(Arc::new(Mutex::new(DeviceRow::new(device, vocabulary)?))), ..self })
    }
}

/// A batch of one row. It serves every output, and keeps their splits.
pub(super) struct DeviceRow {
    gpu: GpuDevice,
    vocabulary: Vocabulary,
    sizes: BatchOptions,
    batch: GpuBatch,
    /// The row before its latest token.
    before: Snapshot,
    logits: Buffer,
    token: Buffer,
}

impl DeviceRow {
    fn new(gpu: &GpuDevice, vocabulary: Vocabulary) -> Result<Self, GpuError> {
        let batch = gpu.batch(&vocabulary, 1, BatchOptions::new())?;
        Ok(Self {
            before: batch.new_snapshot(),
            batch,
            logits: gpu.buffer(vocabulary.size())?,
            token: gpu.buffer(1)?,
            sizes: BatchOptions::new(),
            gpu: gpu.clone(),
            vocabulary,
        })
    }

    fn set(&mut self, grammar: Option<&Grammar>, options: RowOptions) -> Result<(), GpuError> {
        self.batch.set_row_with(self.gpu.queue(), 0, grammar, options)
    }

    /// Starts an output, with more device memory if `grammar` needs that.
    fn start(&mut self, grammar: &Grammar, options: RowOptions) -> Result<(), GpuError> {
        // The last grammar gives up its room first.
        self.set(None, options)?;
        match self.set(Some(grammar), options) {
            Err(GpuError::StateTooSmall { .. } | GpuError::GrammarsFull { .. }) => {
                let sizes = self.sizes.fitting(grammar, &self.vocabulary)?;
                (self.batch, self.sizes) = (self.gpu.batch(&self.vocabulary, 1, sizes)?, sizes);
                self.before = self.batch.new_snapshot();
                self.set(Some(grammar), options)
            }
            result => result,
        }
    }

    fn write(&self, buffer: &Buffer, bytes: &[u8]) -> Result<(), GpuError> {
        let write = || {
            self.gpu.queue().write_buffer(buffer, 0, bytes);
            Ok(())
        };
        unless_lost(self.gpu.device(), write).map_err(GpuError::new)
    }

    fn submit(&self, encoder: CommandEncoder) -> Result<RowStatus, GpuError> {
        let [statuses] = self.gpu.submit_and_read(encoder, [self.batch.status_buffer()])?;
        Ok(RowStatus::decode(&statuses)?[0])
    }

    fn pick(&self, logits: &[f32]) -> Result<Option<u32>, GpuError> {
        self.write(&self.logits, bytemuck::cast_slice(logits))?;
        let mut encoder = self.gpu.encoder();
        self.batch.encode_pick(&mut encoder, &self.logits, &self.token)?;
        self.submit(encoder)?;
        Ok(self.gpu.read(&self.token)?.pop().filter(|&token| token != NO_TOKEN))
    }

    fn advance(&mut self, token: u32) -> Result<bool, GpuError> {
        self.write(&self.token, &token.to_ne_bytes())?;
        let mut encoder = self.gpu.encoder();
        self.batch.encode_snapshot(&mut encoder, &mut self.before)?;
        self.batch.encode_advance(&mut encoder, &self.token)?;
        let status = self.submit(encoder)?;
        if status.was_rejected() {
            // Forgetting this rejection lets the next be seen.
            let mut encoder = self.gpu.encoder();
            self.batch.encode_restore(&mut encoder, &self.before)?;
            self.submit(encoder)?;
        }
        Ok(!status.was_rejected())
    }
}

struct GpuPicker<'a> {
    row: MutexGuard<'a, DeviceRow>,
    options: RowOptions,
    /// With registers the device would steer sooner than the CPU, so the host's mask enforces the limit on tokens.
    is_limited_by_host: bool,
}

pub(super) fn start<'a>(
    row: &'a Mutex<DeviceRow>,
    grammar: &Grammar,
    options: RowOptions,
    max_tokens: usize,
) -> Result<impl Picker + use<'a>, GpuError> {
    let mut row = row.lock().unwrap_or_else(PoisonError::into_inner);
    let is_limited_by_host =
        !Costs::with_whole_plans(row.vocabulary.tables_for(grammar), row.vocabulary.inner()).is_flat();
    row.start(grammar, if is_limited_by_host { options } else { options.max_tokens(max_tokens) })?;
    Ok(GpuPicker { row, options, is_limited_by_host })
}

impl Picker for GpuPicker<'_> {
    fn pick(&mut self, logits: &[f32], mask: &[u32]) -> Result<Option<u32>, GenerateError> {
        let mut logits = Cow::Borrowed(logits);
        if self.is_limited_by_host {
            apply_bitmask(logits.to_mut(), mask);
        }
        let picked = self.row.pick(&logits)?;
        if !self.is_limited_by_host || picked.is_some_and(|token| bits::contains(mask, token)) {
            return Ok(picked);
        }
        // A narrowed row can lack every token that the host's limit leaves. The host's masks then finish the output.
        self.row.set(None, self.options)?;
        Ok(self.row.pick(&logits)?.filter(|&token| bits::contains(mask, token)).or_else(|| bits::tokens(mask).next()))
    }

    fn advance(&mut self, token: u32) -> Result<bool, GenerateError> {
        Ok(self.row.advance(token)?)
    }
}
