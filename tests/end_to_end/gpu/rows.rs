//! Rows as requests come and go, and snapshots of them.

use maskwright::Grammar;
use maskwright::gpu::{BatchOptions, GpuError, NO_TOKEN, RowOptions};

use super::{advance, allowed_tokens, device, new_batch};
use crate::support::{END, byte_vocabulary};

const A: u32 = b'a' as u32;

#[test]
fn a_row_without_a_grammar_allows_all_until_it_ends() {
    let Some(gpu) = device() else { return };
    let mut batch = new_batch(gpu, &byte_vocabulary(), 3);
    let statuses = advance(gpu, &batch, &[0xFF, END, END + 1]);
    let found: Vec<_> = statuses.iter().map(|row| [row.is_complete(), row.is_finished(), row.was_rejected()]).collect();
    assert_eq!(found, [[true, false, false], [true, true, false], [true, false, true]]);
    let all: Vec<u32> = (0..=END).collect();
    assert_eq!(allowed_tokens(gpu, &batch, 9), [all.clone(), vec![END], all.clone()]);

    batch.set_row_with(gpu.queue(), 1, None, RowOptions::new()).unwrap();
    batch.set_row(gpu.queue(), 2, &Grammar::regex("a").unwrap()).unwrap();
    assert_eq!(allowed_tokens(gpu, &batch, 9), [all.clone(), all, vec![A]]);
    assert!(!advance(gpu, &batch, &[NO_TOKEN; 3])[2].was_rejected());
}

#[test]
fn grammars_that_no_row_uses_give_up_their_room() {
    let Some(gpu) = device() else { return };
    let options = BatchOptions::new().grammar_bytes(6000);
    let mut batch = gpu.batch(&byte_vocabulary(), 2, options).unwrap();
    batch.set_row(gpu.queue(), 0, &Grammar::regex("a").unwrap()).unwrap();
    let letters: Vec<_> = ('b'..='z').map(|letter| (letter, Grammar::choice([letter.to_string()]).unwrap())).collect();
    for (letter, grammar) in letters.iter().chain(&letters[..2]) {
        batch.set_row(gpu.queue(), 1, grammar).unwrap();
        assert_eq!(allowed_tokens(gpu, &batch, 9), [[A], [u32::from(*letter)]]);
    }
    let refusal = batch.set_row(gpu.queue(), 1, &Grammar::choice(["x".repeat(100)]).unwrap());
    assert!(matches!(refusal, Err(GpuError::GrammarsFull { needed: 6001.., .. })), "{refusal:?}");
    assert_eq!(allowed_tokens(gpu, &batch, 9), [[A], [A + 2]]);
}

#[test]
fn restoring_undoes_a_draft_in_the_rows_that_were_not_set_since() {
    let Some(gpu) = device() else { return };
    let mut batch = new_batch(gpu, &byte_vocabulary(), 3);
    let grammar = Grammar::lark(r#"start: "a" start "c" | "b""#).unwrap();
    (0..3).for_each(|row| batch.set_row(gpu.queue(), row, &grammar).unwrap());
    advance(gpu, &batch, &[A; 3]);
    let (mut snapshot, mut encoder) = (batch.new_snapshot(), gpu.encoder());
    assert!(batch.encode_restore(&mut encoder, &snapshot).is_err());
    batch.encode_snapshot(&mut encoder, &mut snapshot).unwrap();
    gpu.queue().submit([encoder.finish()]);

    let drafted = [A + 1, A + 2, END, A].map(|token| advance(gpu, &batch, &[token; 3]));
    assert!(drafted[3].iter().all(|row| row.is_finished() && row.was_rejected()));
    batch.set_row(gpu.queue(), 1, &Grammar::regex("b").unwrap()).unwrap();
    let mut encoder = gpu.encoder();
    batch.encode_restore(&mut encoder, &snapshot).unwrap();
    gpu.queue().submit([encoder.finish()]);
    let statuses = advance(gpu, &batch, &[A + 1; 3]);
    assert!(statuses.iter().all(|row| !row.is_finished() && !row.was_rejected()));
    assert_eq!(allowed_tokens(gpu, &batch, 9), [[A + 2], [END], [A + 2]]);

    let other = new_batch(gpu, &byte_vocabulary(), 3);
    assert!(other.encode_restore(&mut gpu.encoder(), &snapshot).is_err());
}
