//! An order of functions that saves a twenty-fifth of the compressed file. gzip finds a repeat only within 32 KB.

use std::collections::HashMap;

/// The length of the pieces by which bodies are compared.
const PIECE: usize = 6;
/// A piece of more bodies than this is in reach anywhere.
const MOST_HOLDERS: usize = 200;
/// After so many bytes, a body counts half as much.
const HALF_LIFE: f32 = 8000.0;

/// The indices of `bodies`. The next is always the one that shares most of its rare pieces with the latest.
pub fn alike_together(bodies: &[&[u8]]) -> Vec<usize> {
    let mut holders = HashMap::<&[u8], Vec<usize>>::new();
    for (index, body) in bodies.iter().enumerate() {
        for piece in body.windows(PIECE) {
            let known = holders.entry(piece).or_default();
            if known.last() != Some(&index) {
                known.push(index);
            }
        }
    }

    let mut likeness = vec![0.0_f32; bodies.len()];
    let mut left = Vec::from_iter(0..bodies.len());
    let mut order = Vec::new();
    while let Some(best) = (0..left.len()).max_by(|&a, &b| likeness[left[a]].total_cmp(&likeness[left[b]])) {
        let next = left.swap_remove(best);
        order.push(next);
        let fading = 0.5_f32.powf(bodies[next].len() as f32 / HALF_LIFE);
        likeness.iter_mut().for_each(|it| *it *= fading);

        let mut pieces = Vec::from_iter(bodies[next].windows(PIECE));
        pieces.sort_unstable();
        pieces.dedup();
        for sharers in pieces.iter().map(|piece| &holders[piece]).filter(|it| it.len() <= MOST_HOLDERS) {
            for &other in sharers {
                likeness[other] += 1.0 / (sharers.len() * bodies[other].len()) as f32;
            }
        }
    }
    order
}
