//! Masking and picking on a GPU, for a model whose logits lie in host memory.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::sampler::Picker;
use super::{GenerateError, Generator};
use crate::gpu::{GpuDevice, GpuError, GpuMatcher, NO_TOKEN, RowOptions};
use crate::{Grammar, apply_bitmask};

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

struct GpuPicker<'a> {
    matcher: MutexGuard<'a, GpuMatcher>,
    /// The device cannot plan this grammar's finish, so the host's mask enforces the limit on tokens.
    is_limited_by_host: bool,
}

pub(super) fn start<'a>(
    matcher: &'a Mutex<GpuMatcher>,
    grammar: &Grammar,
    options: RowOptions,
    max_tokens: usize,
) -> Result<impl Picker + use<'a>, GpuError> {
    let mut matcher = matcher.lock().unwrap_or_else(PoisonError::into_inner);
    let limited = matcher.start(grammar, options.max_tokens(max_tokens));
    let is_limited_by_host = matches!(limited, Err(GpuError::Unsupported(_)));
    if is_limited_by_host { matcher.start(grammar, options) } else { limited }?;
    Ok(GpuPicker { matcher, is_limited_by_host })
}

impl Picker for GpuPicker<'_> {
    fn pick(&mut self, logits: &[f32], mask: &[u32]) -> Result<Option<u32>, GenerateError> {
        let mut logits = Cow::Borrowed(logits);
        if self.is_limited_by_host {
            apply_bitmask(logits.to_mut(), mask);
        }
        Ok(Some(self.matcher.pick(&logits)?).filter(|&token| token != NO_TOKEN))
    }

    fn advance(&mut self, token: u32) -> Result<bool, GenerateError> {
        Ok(self.matcher.accept_token(token)?)
    }
}
