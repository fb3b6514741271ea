//! Masking and picking on a GPU, for a model whose logits lie in host memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::sampler::Picker;
use super::{GenerateError, Generator};
use crate::Grammar;
use crate::gpu::{GpuDevice, GpuError, GpuMatcher, NO_TOKEN, RowOptions};

impl Generator {
    /// This generator, masking and picking tokens on `device`. A CPU matcher follows along and supplies the forced text.
    ///
    /// Each step uploads its logits, so this tests a device rather than saving time. An engine whose logits are on the
    /// device uses a [`GpuBatch`](crate::gpu::GpuBatch). Above temperature zero, a seed gives other draws than on the CPU.
    pub fn with_gpu(self, device: &GpuDevice) -> Result<Self, GpuError> {
        let matcher = GpuMatcher::new(device, self.model.lock().unwrap_or_else(PoisonError::into_inner).vocabulary())?;
        Ok(Self { gpu: Some(Arc::new(Mutex::new(matcher))), ..self })
    }
}

pub(super) fn start<'a>(
    matcher: &'a Mutex<GpuMatcher>,
    grammar: &Grammar,
    options: RowOptions,
) -> Result<impl Picker + use<'a>, GpuError> {
    let mut matcher = matcher.lock().unwrap_or_else(PoisonError::into_inner);
    matcher.start(grammar, options)?;
    Ok(matcher)
}

impl Picker for MutexGuard<'_, GpuMatcher> {
    fn pick(&mut self, logits: &[f32], _: &[u32]) -> Result<Option<u32>, GenerateError> {
        Ok(Some(GpuMatcher::pick(self, logits)?).filter(|&token| token != NO_TOKEN))
    }

    fn advance(&mut self, token: u32) -> Result<bool, GenerateError> {
        Ok(self.accept_token(token)?)
    }
}
