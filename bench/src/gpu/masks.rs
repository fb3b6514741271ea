//! Compares the device's masks with the CPU's over a corpus, at the default size of a state.

use maskwright::gpu::{BatchOptions, GpuDevice, NO_TOKEN, RowOptions, RowStatus};
use maskwright::{Matcher, Vocabulary};

use super::{Script, open_device, random_logits, scripts};
use crate::Result;
use crate::corpus::Corpus;

const ROWS: usize = 16;
const SAMPLED_STEPS: usize = 32;

/// Where the tokens come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Text,
    /// The device draws them from random logits.
    Sampled,
}

#[derive(Default)]
struct Tally {
    masks: usize,
    /// The names of the cases.
    narrowed: Vec<String>,
}

pub fn run(corpus: &Corpus, vocabulary: &Vocabulary) -> Result<()> {
    let (gpu, mut scripts) = (open_device()?, scripts(corpus, vocabulary)?);
    // Rows of like length finish together.
    scripts.sort_by_key(|script| script.tokens.len());
    println!("\n| tokens | grammars | equal masks | narrowed |\n|---|--:|--:|---|");
    for (source, name) in [(Source::Text, "of a valid text"), (Source::Sampled, "sampled")] {
        let mut tally = Tally::default();
        for scripts in scripts.chunks(ROWS) {
            follow(&gpu, vocabulary, scripts, source, &mut tally)?;
        }
        println!("| {name} | {} | {} | {} |", scripts.len(), tally.masks, tally.narrowed.join(", "));
    }
    Ok(())
}

fn follow(
    gpu: &GpuDevice,
    vocabulary: &Vocabulary,
    scripts: &[Script],
    source: Source,
    tally: &mut Tally,
) -> Result<()> {
    let (rows, width) = (scripts.len(), vocabulary.bitmask_words());
    let mut batch = gpu.batch(vocabulary, rows, BatchOptions::new().grammar_bytes(128 << 20))?;
    let mut running = Vec::new();
    for (row, Script { name, grammar, .. }) in scripts.iter().enumerate() {
        let options = RowOptions::new().temperature(1.0).seed(row as u64);
        batch.set_row_with(gpu.queue(), row, Some(grammar), options).map_err(|error| format!("{name}: {error}"))?;
        running.push((row, Matcher::new(grammar, vocabulary)?));
    }
    let logits = gpu.upload(&random_logits(rows * vocabulary.size()))?;
    let (bitmasks, mut expected) = (gpu.buffer(rows * width)?, vec![0; width]);
    let mut narrowed = vec![false; rows];
    for step in 0.. {
        let scripted: Vec<u32> =
            scripts.iter().map(|script| script.tokens.get(step).copied().unwrap_or(NO_TOKEN)).collect();
        let (tokens, mut encoder) = (gpu.upload(&scripted)?, gpu.encoder());
        batch.encode_bitmask(&mut encoder, &bitmasks)?;
        if source == Source::Sampled {
            batch.encode_pick(&mut encoder, &logits, &tokens)?;
        }
        batch.encode_advance(&mut encoder, &tokens)?;
        let [masks, tokens, statuses] = gpu.submit_and_read(encoder, [&bitmasks, &tokens, batch.status_buffer()])?;
        let statuses = RowStatus::decode(&statuses)?;
        for (row, matcher) in &mut running {
            let (mask, token, status) = (&masks[*row * width..][..width], tokens[*row], statuses[*row]);
            matcher.fill_bitmask(&mut expected)?;
            narrowed[*row] = status.was_narrowed();
            let is_subset = mask.iter().zip(&expected).all(|(found, expected)| found & !expected == 0);
            let may_differ = status.was_narrowed() && is_subset && mask.iter().any(|&word| word != 0);
            let is_taken = token == NO_TOKEN || matcher.accept_token(token) && (!status.was_rejected() || may_differ);
            if mask != expected && !may_differ || !is_taken {
                let text = String::from_utf8_lossy(&vocabulary.decode(matcher.tokens())).into_owned();
                return Err(format!("the back ends differ after {text:?} in {}", scripts[*row].name).into());
            }
            tally.masks += usize::from(mask == expected);
        }
        let is_running =
            |row: usize| tokens[row] != NO_TOKEN && !statuses[row].was_rejected() && !statuses[row].is_finished();
        running.retain(|(row, _)| is_running(*row) && (source == Source::Text || step + 1 < SAMPLED_STEPS));
        if running.is_empty() {
            break;
        }
    }
    tally.narrowed.extend(scripts.iter().zip(narrowed).filter(|it| it.1).map(|(script, _)| script.name.clone()));
    Ok(())
}
