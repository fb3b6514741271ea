//! What a device or a caller gets wrong is an error that names it.

use std::fmt::Debug;

use maskwright::gpu::{BatchOptions, GpuBatch, GpuError, Logits, RowOptions, RowStatus, wgpu};
use maskwright::{Grammar, MatcherError};

use super::{device, open_device};
use crate::support::byte_vocabulary;

#[track_caller]
fn assert_refused(result: Result<impl Debug, GpuError>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_batch_past_the_limits_of_the_device() {
    let Some(gpu) = device() else { return };
    let batch = |rows, options| GpuBatch::with_options(gpu.device(), &byte_vocabulary(), rows, options);
    assert_refused(batch(0, BatchOptions::new()), "at least one row");
    assert_refused(batch(usize::MAX, BatchOptions::new()), "the rows of a batch");
    assert_refused(batch(10_000, BatchOptions::new()), "the bytes of the states");
    assert_refused(batch(1, BatchOptions::new().grammar_bytes(u64::MAX)), "the bytes for grammars");
    assert_refused(batch(1, BatchOptions::new().threads(u32::MAX).arena_words(u32::MAX)), "the words of one state");
}

#[test]
fn a_row_that_cannot_be_set() {
    let Some(gpu) = device() else { return };
    let (vocabulary, tiny) = (byte_vocabulary(), BatchOptions::new().arena_words(1).step_words(1));
    let (word, plain) = (Grammar::choice(["word"]).unwrap(), RowOptions::new());
    let mut batch = GpuBatch::with_options(gpu.device(), &vocabulary, 1, tiny).unwrap();
    assert_refused(batch.set_row(gpu.queue(), 0, &word), "see `BatchOptions::fitting`");

    let mut batch =
        GpuBatch::with_options(gpu.device(), &vocabulary, 1, tiny.fitting(&word, &vocabulary).unwrap()).unwrap();
    let mut set = |row, options| batch.set_row_with(gpu.queue(), row, Some(&word), options);
    assert_eq!(set(0, plain), Ok(()));
    assert_refused(set(1, plain), "no row 1");
    [-1.0, f32::NAN, f32::INFINITY]
        .into_iter()
        .for_each(|bad| assert_refused(set(0, plain.temperature(bad)), "temperature"));
    let too_few = set(0, plain.max_tokens(3));
    assert!(matches!(too_few, Err(GpuError::Matcher(MatcherError::TooFewTokens { limit: 3, needed: Some(4), .. }))));
}

#[test]
fn a_buffer_that_does_not_hold_the_rows() {
    let Some(gpu) = device() else { return };
    let batch = GpuBatch::new(gpu.device(), &byte_vocabulary(), 2).unwrap();
    let (buffer, mut encoder) = (gpu.buffer(2 * 257).unwrap(), gpu.encoder());
    let mut mask = |logits: Logits<'_>| batch.encode_mask(&mut encoder, logits);
    assert_refused(mask(Logits::f32(&buffer).offset(1)), "has 2056 bytes, but its 2 rows end at byte 2060");
    assert_refused(mask(Logits::f16(&buffer).offset(u64::MAX).stride(u64::MAX)), "has 2056 bytes");
    assert_refused(mask(Logits::f32(&buffer).stride(256)), "a stride of 256");
    let (size, usage) = (4096, wgpu::BufferUsages::COPY_DST);
    let unusable =
        gpu.device().create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    assert_refused(mask(Logits::f32(&unusable)), "STORAGE");
    assert_refused(batch.encode_advance(&mut encoder, &gpu.buffer(1).unwrap()), "the buffer of tokens");
    assert_refused(gpu.submit_and_read(encoder, [&unusable]), "COPY_SRC");
    assert_eq!(RowStatus::decode(&[0, 1]), Err(GpuError::CutLoops));
}

#[test]
fn a_lost_device() {
    // wgpu frees a lost device's buffers only when it is next polled.
    for is_polled in [false, true] {
        let Some(gpu) = open_device() else { return };
        let mut batch = GpuBatch::new(gpu.device(), &byte_vocabulary(), 1).unwrap();
        let (buffer, mut encoder, mut old) = (gpu.buffer(257).unwrap(), gpu.encoder(), batch.new_snapshot());
        batch.encode_snapshot(&mut encoder, &mut old).unwrap();
        gpu.device().destroy();
        if is_polled {
            gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
        }
        let outcomes = [
            batch.set_row(gpu.queue(), 0, &Grammar::choice(["word"]).unwrap()),
            batch.set_row_with(gpu.queue(), 0, None, RowOptions::new()),
            batch.encode_bitmask(&mut encoder, &buffer),
            batch.encode_mask(&mut encoder, &buffer),
            batch.encode_pick(&mut encoder, &buffer, &buffer),
            batch.encode_advance(&mut encoder, &buffer),
            batch.encode_snapshot(&mut encoder, &mut batch.new_snapshot()),
            batch.encode_restore(&mut encoder, &old),
            gpu.read(&buffer).map(drop),
            GpuBatch::new(gpu.device(), &byte_vocabulary(), 1).map(drop),
        ];
        assert_eq!(outcomes, [const { Err(GpuError::DeviceLost) }; 10]);
    }
}
