//! A step makes no buffer and no bind group. wgpu logs each that it makes, and this counts them.

use std::cell::Cell;

use maskwright::Grammar;
use maskwright::gpu::{Logits, Words};

use super::{device, new_batch};
use crate::support::byte_vocabulary;

thread_local! {
    /// The buffers and the bind groups that this thread has made.
    static MADE: Cell<[usize; 2]> = const { Cell::new([0; 2]) };
}

struct Counter;

impl log::Log for Counter {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("wgpu_core::device")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let (message, [buffers, groups]) = (record.args().to_string(), MADE.get());
            let is = |call| usize::from(message.starts_with(call));
            MADE.set([buffers + is("Device::create_buffer("), groups + is("Device::create_bind_group ->")]);
        }
    }

    fn flush(&self) {}
}

#[test]
fn only_the_first_step_on_some_buffers_allocates() {
    const STEPS: u64 = 150;
    let Some(gpu) = device() else { return };
    log::set_logger(&Counter).unwrap();
    let mut batch = new_batch(gpu, &byte_vocabulary(), 2);
    let grammar = Grammar::regex("(abc){50}").unwrap();
    (0..2).for_each(|row| batch.set_row(gpu.queue(), row, &grammar).unwrap());
    let [logits, tokens, bitmasks] = [2 * 257, 2, 2 * 9].map(|words| gpu.buffer(words * STEPS as usize).unwrap());
    let (mut snapshot, mut encoder, mut made) = (batch.new_snapshot(), gpu.encoder(), Vec::new());

    log::set_max_level(log::LevelFilter::Trace);
    for step in 0..STEPS {
        // Each step has its own offsets, and the last ends where the buffers do.
        let (scores, column) =
            (Logits::f32(&logits).offset(step * 2 * 257), Words::new(&tokens).offset(step).stride(STEPS));
        batch.encode_snapshot(&mut encoder, &mut snapshot).unwrap();
        batch.encode_restore(&mut encoder, &snapshot).unwrap();
        batch.encode_bitmask(&mut encoder, Words::new(&bitmasks).offset(step * 2 * 9)).unwrap();
        batch.encode_mask(&mut encoder, scores).unwrap();
        batch.encode_pick(&mut encoder, scores, column).unwrap();
        batch.encode_advance(&mut encoder, column).unwrap();
        made.push(MADE.take());
    }
    log::set_max_level(log::LevelFilter::Off);
    assert_eq!(made[0], [3, 3], "a table of views and a bind group for each buffer");
    assert_eq!(made[1..], [[0, 0]; STEPS as usize - 1]);

    let [tokens] = gpu.submit_and_read(encoder, [&tokens]).unwrap();
    assert_eq!(byte_vocabulary().decode(&tokens), b"abc".repeat(100));
}
