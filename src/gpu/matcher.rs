//! One output on a device, for logits in host memory.

use super::wgpu::{Buffer, CommandEncoder};
use super::{BatchOptions, GpuBatch, GpuDevice, GpuError, NO_TOKEN, RowOptions, RowStatus};
use crate::{Grammar, MatcherError, Vocabulary};

/// A [`GpuBatch`] of one row that submits each call and waits for it.
///
/// It checks a device against the CPU, and serves a model that runs elsewhere. A [`Matcher`](crate::Matcher) is quicker
/// for that. Make one and [`start`](Self::start) it for each output, since its kernels are compiled on first use.
#[derive(Debug)]
pub struct GpuMatcher {
    device: GpuDevice,
    vocabulary: Vocabulary,
    options: BatchOptions,
    batch: GpuBatch,
    logits: Buffer,
    bitmask: Buffer,
    token: Buffer,
}

impl GpuMatcher {
    /// A matcher without a grammar.
    pub fn new(device: &GpuDevice, vocabulary: &Vocabulary) -> Result<Self, GpuError> {
        let options = BatchOptions::new();
        Ok(Self {
            batch: GpuBatch::with_options(device.device(), vocabulary, 1, options)?,
            logits: device.buffer(vocabulary.size()),
            bitmask: device.buffer(vocabulary.bitmask_words()),
            token: device.buffer(1),
            device: device.clone(),
            vocabulary: vocabulary.clone(),
            options,
        })
    }

    /// Starts a new output under `grammar`, with more device memory if it needs that.
    pub fn start(&mut self, grammar: &Grammar, options: RowOptions) -> Result<(), GpuError> {
        let fitting = self.options.fitting(grammar, &self.vocabulary)?;
        if fitting != self.options {
            self.batch = GpuBatch::with_options(self.device.device(), &self.vocabulary, 1, fitting)?;
            self.options = fitting;
        }
        // The last grammar gives up its room first.
        self.batch.set_row_with(self.device.queue(), 0, None, options)?;
        self.batch.set_row_with(self.device.queue(), 0, Some(grammar), options)
    }

    /// Writes the tokens that may come next, as [`Matcher::fill_bitmask`](crate::Matcher::fill_bitmask) does.
    pub fn fill_bitmask(&mut self, bitmask: &mut [u32]) -> Result<(), GpuError> {
        let (found, expected) = (bitmask.len(), self.vocabulary.bitmask_words());
        if found != expected {
            return Err(MatcherError::BitmaskLength { found, expected }.into());
        }
        let mut encoder = self.device.encoder();
        self.batch.encode_bitmask(&mut encoder, &self.bitmask)?;
        bitmask.copy_from_slice(&self.run(encoder, &self.bitmask)?.0);
        Ok(())
    }

    /// The token that [`GpuBatch::encode_pick`] chooses, which is not yet accepted. It is [`NO_TOKEN`] if none is allowed.
    pub fn pick(&mut self, logits: &[f32]) -> Result<u32, GpuError> {
        let (found, expected) = (logits.len(), self.vocabulary.size());
        if found != expected {
            return Err(GpuError::Argument(format!(
                "there are {found} logits, but the vocabulary has {expected} tokens"
            )));
        }
        self.device.queue().write_buffer(&self.logits, 0, bytemuck::cast_slice(logits));
        let mut encoder = self.device.encoder();
        self.batch.encode_pick(&mut encoder, &self.logits, &self.token)?;
        Ok(self.run(encoder, &self.token)?.0[0])
    }

    /// Takes `token`, or returns false and keeps its output.
    pub fn accept_token(&mut self, token: u32) -> Result<bool, GpuError> {
        self.device.queue().write_buffer(&self.token, 0, &token.to_ne_bytes());
        let (mut encoder, mut before) = (self.device.encoder(), self.batch.new_snapshot());
        self.batch.encode_snapshot(&mut encoder, &mut before)?;
        self.batch.encode_advance(&mut encoder, &self.token)?;
        let was_rejected = self.run(encoder, &self.token)?.1.was_rejected();
        if was_rejected {
            // Forgetting this rejection lets the next be seen.
            let mut encoder = self.device.encoder();
            self.batch.encode_restore(&mut encoder, &before)?;
            self.device.queue().submit([encoder.finish()]);
        }
        Ok(!was_rejected && token != NO_TOKEN)
    }

    /// How the output stands.
    pub fn status(&self) -> Result<RowStatus, GpuError> {
        Ok(self.run(self.device.encoder(), &self.token)?.1)
    }

    fn run(&self, encoder: CommandEncoder, result: &Buffer) -> Result<(Vec<u32>, RowStatus), GpuError> {
        let [result, statuses] = self.device.submit_and_read(encoder, [result, self.batch.status_buffer()])?;
        Ok((result, RowStatus::decode(&statuses)?[0]))
    }
}
