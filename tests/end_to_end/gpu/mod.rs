//! The GPU back end through its public API, on a real adapter.

mod allocations;
mod buffers;
mod errors;
mod export;
#[cfg(feature = "generate")]
mod generator;
mod masks;
mod picking;
mod rows;
mod splits;

use std::io::Write;
use std::sync::LazyLock;

use maskwright::Vocabulary;
use maskwright::gpu::{BatchOptions, GpuBatch, GpuDevice, RowStatus};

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

fn new_batch(gpu: &GpuDevice, vocabulary: &Vocabulary, rows: usize) -> GpuBatch {
    gpu.batch(vocabulary, rows, BatchOptions::new()).unwrap()
}

/// The tokens that each row allows.
fn allowed_tokens(gpu: &GpuDevice, batch: &GpuBatch, bitmask_words: usize) -> Vec<Vec<u32>> {
    let (bitmask, mut encoder) =
        (gpu.upload(&vec![0xAAAA_AAAAu32; batch.rows() * bitmask_words]).unwrap(), gpu.encoder());
    batch.encode_bitmask(&mut encoder, &bitmask).unwrap();
    let [bitmask] = gpu.submit_and_read(encoder, [&bitmask]).unwrap();
    bitmask.chunks(bitmask_words).map(tokens_of).collect()
}

fn advance(gpu: &GpuDevice, batch: &GpuBatch, tokens: &[u32]) -> Vec<RowStatus> {
    let mut encoder = gpu.encoder();
    batch.encode_advance(&mut encoder, &gpu.upload(tokens).unwrap()).unwrap();
    let [statuses] = gpu.submit_and_read(encoder, [batch.status_buffer()]).unwrap();
    RowStatus::decode(&statuses).unwrap()
}

fn pick(gpu: &GpuDevice, batch: &GpuBatch, logits: &[f32]) -> Vec<u32> {
    let (tokens, mut encoder) = (gpu.buffer(batch.rows()).unwrap(), gpu.encoder());
    batch.encode_pick(&mut encoder, &gpu.upload(logits).unwrap(), &tokens).unwrap();
    let [tokens] = gpu.submit_and_read(encoder, [&tokens]).unwrap();
    tokens
}
