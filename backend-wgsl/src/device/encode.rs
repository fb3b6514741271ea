//! Records the kernels of a batch on an encoder.

use wgpu::CommandEncoder;

use super::batch::Batch;
use super::bindings::Strided;
use super::loss::check_alive;
use crate::error::Error;
use crate::kernels::Kernel;
use crate::layout::format;

/// A caller's buffer, what it holds, and the elements of one row.
type Argument<'a> = (Strided<'a>, &'static str, u32);

impl Batch {
    /// Writes each row's mask to `bitmask`.
    pub fn encode_bitmask(&self, encoder: &mut CommandEncoder, bitmask: Strided<'_>) -> Result<(), Error> {
        let bitmask = (bitmask, "bitmasks", self.blueprint.shape.tokens.div_ceil(32));
        self.dispatch(encoder, None, Some(bitmask), &[Kernel::Sift, Kernel::Settle])
    }

    /// Sets the logit of each token that its row does not allow to negative infinity.
    pub fn encode_mask(&self, encoder: &mut CommandEncoder, logits: Strided<'_>) -> Result<(), Error> {
        let apply = if logits.rows.format == format::F32 { Kernel::ApplySingle } else { Kernel::ApplyHalf };
        self.dispatch(encoder, Some(logits), None, &[Kernel::Sift, Kernel::Settle, apply])
    }

    /// Writes to `tokens` the allowed token with the highest logit, or one drawn at the row's temperature.
    pub fn encode_pick(
        &self,
        encoder: &mut CommandEncoder,
        logits: Strided<'_>,
        tokens: Strided<'_>,
    ) -> Result<(), Error> {
        self.dispatch(encoder, Some(logits), Some((tokens, "tokens", 1)), &[Kernel::Scan, Kernel::Pick])
    }

    /// Gives each row its token.
    pub fn encode_advance(&self, encoder: &mut CommandEncoder, tokens: Strided<'_>) -> Result<(), Error> {
        self.dispatch(encoder, None, Some((tokens, "tokens", 1)), &[Kernel::Advance])
    }

    /// Without `words` the kernels use the batch's own bitmask.
    fn dispatch(
        &self,
        encoder: &mut CommandEncoder,
        logits: Option<Strided<'_>>,
        words: Option<Argument<'_>>,
        kernels: &[Kernel],
    ) -> Result<(), Error> {
        let (device, shape) = (&self.device, &self.blueprint.shape);
        let bind = |(buffer, name, width): Argument<'_>| {
            self.bindings.bind((device, &self.pipelines.view_layout), buffer, name, [shape.rows, width])
        };
        // All is at hand before anything is recorded: something invalid would spoil the caller's encoder.
        check_alive(device)?;
        let logits = logits.map(|logits| bind((logits, "logits", shape.tokens))).transpose()?;
        let words = words.map(bind).transpose()?;
        let pipelines =
            kernels.iter().map(|&kernel| self.pipelines.get(device, kernel)).collect::<Result<Vec<_>, _>>()?;

        let descriptor = wgpu::ComputePassDescriptor { label: Some("maskwright"), timestamp_writes: None };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        pass.set_bind_group(0, &self.own_buffers, &[]);
        let views = [logits.as_ref().unwrap_or(&self.no_logits), words.as_ref().unwrap_or(&self.own_bitmask)];
        for (index, (group, offsets)) in (1..).zip(views) {
            pass.set_bind_group(index, group, offsets);
        }
        for (kernel, pipeline) in kernels.iter().zip(pipelines) {
            let [across, down] = kernel.workgroups(shape);
            pass.set_pipeline(&pipeline);
            pass.dispatch_workgroups(across, down, 1);
        }
        Ok(())
    }
}
