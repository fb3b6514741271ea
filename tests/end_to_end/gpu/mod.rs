//! The GPU back end through its public API, on a real adapter.

mod buffers;
mod errors;
mod export;
#[cfg(feature = "generate")]
mod generator;
mod masks;
mod picking;
mod rows;

use std::io::Write;
use std::sync::LazyLock;

use maskwright::gpu::{GpuBatch, GpuDevice, GpuError, RowStatus, wgpu};

use crate::support::tokens_of;

/// A new device. Without one, the test says that it checked nothing, and in CI it fails.
fn open_device() -> Option<GpuDevice> {
    let opened = GpuDevice::open();
    if let Err(error) = &opened {
        assert!(std::env::var_os("CI").is_none(), "CI needs a GPU adapter: {error}");
        // The harness would swallow `eprintln!`.
        let _ = writeln!(std::io::stderr(), "\nSKIPPED: GPU TESTS CHECK NOTHING HERE, since {error}");
    }
    opened.ok()
}

/// The device that most tests share.
fn device() -> Option<&'static GpuDevice> {
    static DEVICE: LazyLock<Option<GpuDevice>> = LazyLock::new(open_device);
    DEVICE.as_ref()
}

/// What an engine would do through wgpu.
trait Plumbing {
    /// A storage buffer of `words` zeros, which can be written and read back.
    fn buffer(&self, words: usize) -> wgpu::Buffer;
    fn encoder(&self) -> wgpu::CommandEncoder;
    fn submit_and_read<const COUNT: usize>(
        &self,
        encoder: wgpu::CommandEncoder,
        buffers: [&wgpu::Buffer; COUNT],
    ) -> Result<[Vec<u32>; COUNT], GpuError>;
}

impl Plumbing for GpuDevice {
    fn buffer(&self, words: usize) -> wgpu::Buffer {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: 4 * words as u64, usage, mapped_at_creation: false };
        self.device().create_buffer(&descriptor)
    }

    fn encoder(&self) -> wgpu::CommandEncoder {
        self.device().create_command_encoder(&Default::default())
    }

    fn submit_and_read<const COUNT: usize>(
        &self,
        encoder: wgpu::CommandEncoder,
        buffers: [&wgpu::Buffer; COUNT],
    ) -> Result<[Vec<u32>; COUNT], GpuError> {
        self.queue().submit([encoder.finish()]);
        let mut words = [const { Vec::new() }; COUNT];
        for (words, buffer) in words.iter_mut().zip(buffers) {
            *words = self.read(buffer)?;
        }
        Ok(words)
    }
}

fn upload(gpu: &GpuDevice, bytes: &[impl bytemuck::Pod]) -> wgpu::Buffer {
    let buffer = gpu.buffer(size_of_val(bytes) / 4);
    gpu.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(bytes));
    buffer
}

/// The tokens that each row allows.
fn allowed_tokens(gpu: &GpuDevice, batch: &GpuBatch, bitmask_words: usize) -> Vec<Vec<u32>> {
    let (bitmask, mut encoder) = (upload(gpu, &vec![0xAAAA_AAAAu32; batch.rows() * bitmask_words]), gpu.encoder());
    batch.encode_bitmask(&mut encoder, &bitmask).unwrap();
    let [bitmask] = gpu.submit_and_read(encoder, [&bitmask]).unwrap();
    bitmask.chunks(bitmask_words).map(tokens_of).collect()
}

fn advance(gpu: &GpuDevice, batch: &GpuBatch, tokens: &[u32]) -> Vec<RowStatus> {
    let mut encoder = gpu.encoder();
    batch.encode_advance(&mut encoder, &upload(gpu, tokens)).unwrap();
    let [statuses] = gpu.submit_and_read(encoder, [batch.status_buffer()]).unwrap();
    RowStatus::decode(&statuses).unwrap()
}

fn pick(gpu: &GpuDevice, batch: &GpuBatch, logits: &[f32]) -> Vec<u32> {
    let (tokens, mut encoder) = (gpu.buffer(batch.rows()), gpu.encoder());
    batch.encode_pick(&mut encoder, &upload(gpu, logits), &tokens).unwrap();
    let [tokens] = gpu.submit_and_read(encoder, [&tokens]).unwrap();
    tokens
}
