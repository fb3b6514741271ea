//! Masking and picking on a GPU, for a model whose logits lie in host memory.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use maskwright_backend_cpu::bits;
use maskwright_backend_cpu::limit::Costs;
use maskwright_backend_wgsl::{device, unless_lost};

use super::sampler::Picker;
use super::{GenerateError, Generator};
use crate::gpu::wgpu::{Buffer, CommandEncoder};
use crate::gpu::{BatchOptions, GpuBatch, GpuDevice, GpuError, NO_TOKEN, RowOptions, RowStatus};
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

/// A batch of one row. It serves every output, since its kernels take a while to compile.
pub(super) struct DeviceRow {
    gpu: GpuDevice,
    vocabulary: Vocabulary,
    sizes: BatchOptions,
    batch: GpuBatch,
    logits: Buffer,
    token: Buffer,
}

impl DeviceRow {
    fn new(gpu: &GpuDevice, vocabulary: Vocabulary) -> Result<Self, GpuError> {
        let buffer = |words| on_device(gpu, || device::buffer(gpu.device(), words));
        Ok(Self {
            batch: GpuBatch::new(gpu.device(), &vocabulary, 1)?,
            logits: buffer(vocabulary.size())?,
            token: buffer(1)?,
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
                (self.batch, self.sizes) =
                    (GpuBatch::with_options(self.gpu.device(), &self.vocabulary, 1, sizes)?, sizes);
                self.set(Some(grammar), options)
            }
            result => result,
        }
    }

    fn submit(&self, record: impl FnOnce(&mut CommandEncoder) -> Result<(), GpuError>) -> Result<RowStatus, GpuError> {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        record(&mut encoder)?;
        on_device(&self.gpu, || self.gpu.queue().submit([encoder.finish()]))?;
        Ok(RowStatus::decode(&self.gpu.read(self.batch.status_buffer())?)?[0])
    }

    fn pick(&self, logits: &[f32]) -> Result<Option<u32>, GpuError> {
        on_device(&self.gpu, || self.gpu.queue().write_buffer(&self.logits, 0, bytemuck::cast_slice(logits)))?;
        self.submit(|encoder| self.batch.encode_pick(encoder, &self.logits, &self.token))?;
        Ok(self.gpu.read(&self.token)?.pop().filter(|&token| token != NO_TOKEN))
    }

    fn advance(&self, token: u32) -> Result<bool, GpuError> {
        on_device(&self.gpu, || self.gpu.queue().write_buffer(&self.token, 0, &token.to_ne_bytes()))?;
        let mut before = self.batch.new_snapshot();
        let status = self.submit(|encoder| {
            self.batch.encode_snapshot(encoder, &mut before)?;
            self.batch.encode_advance(encoder, &self.token)
        })?;
        if status.was_rejected() {
            // Forgetting this rejection lets the next be seen.
            self.submit(|encoder| self.batch.encode_restore(encoder, &before))?;
        }
        Ok(!status.was_rejected())
    }
}

fn on_device<T>(gpu: &GpuDevice, call: impl FnOnce() -> T) -> Result<T, GpuError> {
    unless_lost(gpu.device(), || Ok(call())).map_err(GpuError::new)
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
