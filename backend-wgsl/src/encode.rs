//! Records the kernels of a batch on an encoder.

use wgpu::{BindGroup, CommandEncoder};

use crate::kernels::Kernel;
use crate::layout::{SIFTED_TOKENS, SLICES, SLICES_PER_WORKGROUP, WIDE_LANES, format};
use crate::{Batch, Error, Strided};

impl Batch {
    /// Writes each row's mask to `bitmask`.
    pub fn encode_bitmask(&self, encoder: &mut CommandEncoder, bitmask: Strided<'_>) -> Result<(), Error> {
        let bitmask = self.bind(bitmask, "bitmasks", self.shape.tokens.div_ceil(32))?;
        self.dispatch(encoder, &self.no_logits, &bitmask, &[Kernel::Sift, Kernel::Settle]);
        Ok(())
    }

    /// Sets the logit of each token that its row does not allow to negative infinity.
    pub fn encode_mask(&self, encoder: &mut CommandEncoder, logits: Strided<'_>) -> Result<(), Error> {
        let apply = if logits.format == format::F32 { Kernel::ApplySingle } else { Kernel::ApplyHalf };
        let logits = self.bind(logits, "logits", self.shape.tokens)?;
        self.dispatch(encoder, &logits, &self.own_bitmask, &[Kernel::Sift, Kernel::Settle, apply]);
        Ok(())
    }

    /// Writes to `tokens` the allowed token with the highest logit, or one drawn at the row's temperature.
    pub fn encode_pick(
        &self,
        encoder: &mut CommandEncoder,
        logits: Strided<'_>,
        tokens: Strided<'_>,
    ) -> Result<(), Error> {
        let (logits, tokens) = (self.bind(logits, "logits", self.shape.tokens)?, self.bind(tokens, "tokens", 1)?);
        self.dispatch(encoder, &logits, &tokens, &[Kernel::Scan, Kernel::Pick]);
        Ok(())
    }

    /// Gives each row its token.
    pub fn encode_advance(&self, encoder: &mut CommandEncoder, tokens: Strided<'_>) -> Result<(), Error> {
        self.dispatch(encoder, &self.no_logits, &self.bind(tokens, "tokens", 1)?, &[Kernel::Advance]);
        Ok(())
    }

    fn bind(&self, buffer: Strided<'_>, name: &str, width: u32) -> Result<BindGroup, Error> {
        buffer.bind(&self.device, &self.kernels.view_layout, name, [self.shape.rows, width])
    }

    fn dispatch(&self, encoder: &mut CommandEncoder, logits: &BindGroup, words: &BindGroup, kernels: &[Kernel]) {
        let descriptor = wgpu::ComputePassDescriptor { label: Some("maskwright"), timestamp_writes: None };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        for (index, group) in (0..).zip([&self.own_buffers, logits, words]) {
            pass.set_bind_group(index, group, &[]);
        }
        for &kernel in kernels {
            let [across, down] = self.workgroups(kernel);
            pass.set_pipeline(self.kernels.pipeline(&self.device, kernel));
            pass.dispatch_workgroups(across, down, 1);
        }
    }

    fn workgroups(&self, kernel: Kernel) -> [u32; 2] {
        let (tokens, rows) = (self.shape.tokens, self.shape.rows);
        match kernel {
            Kernel::Sift => [tokens.div_ceil(SIFTED_TOKENS), rows],
            Kernel::ApplySingle => [tokens.div_ceil(WIDE_LANES), rows],
            // A row may begin inside a word.
            Kernel::ApplyHalf => [(tokens / 2 + 1).div_ceil(WIDE_LANES), rows],
            Kernel::Scan => [SLICES / SLICES_PER_WORKGROUP, rows],
            Kernel::Settle => [self.shape.workgroups, 1],
            Kernel::Pick => [self.shape.workgroups.min(rows), 1],
            Kernel::Advance => [rows, 1],
        }
    }
}
