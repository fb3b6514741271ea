//! Logits in each format, wherever their rows lie.

use maskwright::gpu::{Logits, wgpu};
use maskwright::{Grammar, Matcher};

use super::{device, new_batch};
use crate::support::{allowed, byte_vocabulary};

type Format = for<'a> fn(&'a wgpu::Buffer) -> Logits<'a>;

#[test]
fn masking_changes_only_the_refused_logits_and_picking_reads_the_same_ones() {
    let Some(gpu) = device() else { return };
    let (vocabulary, mut random) = (byte_vocabulary(), fastrand::Rng::with_seed(1));
    let grammars = ["[b-y]", r"[\x00-\x05]?", "[^a]"].map(|pattern| Grammar::regex(pattern).unwrap());
    let mut batch = new_batch(gpu, &vocabulary, 4);
    grammars.iter().enumerate().for_each(|(row, grammar)| batch.set_row(gpu.queue(), row, grammar).unwrap());
    let mut masks = Vec::from(grammars.map(|grammar| allowed(&mut Matcher::new(&grammar, &vocabulary).unwrap())));
    masks.push((0..vocabulary.size() as u32).collect());

    let formats: [(Format, usize, u32); 3] = [
        (|buffer| Logits::f32(buffer), 4, 0xFF80_0000),
        (|buffer| Logits::f16(buffer), 2, 0xFC00),
        (|buffer| Logits::bf16(buffer), 2, 0xFF80),
    ];
    for (format, size, negative_infinity) in formats {
        // Rows of 257 halves share words with their neighbours.
        for (offset, stride) in [(0, 257), (1, 257), (333, 300)] {
            // In every format these are positive numbers that rank as their bits do.
            let before: Vec<u32> = (0..1600).map(|_| random.u32(0x1000..0x7000) << (8 * (size - 2))).collect();
            let bytes = |elements: &[u32]| -> Vec<u8> {
                elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect()
            };
            let (mut expected, mut best) = (before.clone(), Vec::<u32>::new());
            for (mask, row) in masks.iter().zip(expected[offset..].chunks_mut(stride)) {
                best.extend(mask.iter().rev().max_by_key(|&&token| row[token as usize]));
                (0..257)
                    .filter(|token| !mask.contains(token))
                    .for_each(|token| row[token as usize] = negative_infinity);
            }

            let (buffer, tokens, mut encoder) =
                (gpu.upload(&bytes(&before)).unwrap(), gpu.buffer(4).unwrap(), gpu.encoder());
            let logits = format(&buffer).offset(offset as u64).stride(stride as u64);
            batch.encode_pick(&mut encoder, logits, &tokens).unwrap();
            batch.encode_mask(&mut encoder, logits).unwrap();
            let [masked, picked] = gpu.submit_and_read(encoder, [&buffer, &tokens]).unwrap();
            let place = format!("{negative_infinity:#x} at {offset} by {stride}");
            assert!(bytemuck::cast_slice::<u32, u8>(&masked) == bytes(&expected), "{place}");
            assert_eq!(picked, best, "{place}");
        }
    }
}
