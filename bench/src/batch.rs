//! A batch in which each row follows its own text under its own grammar, and starts again at its end.

use maskwright::{Limits, Matcher, Vocabulary, Workers};

use crate::corpus::Corpus;
use crate::timings::{Timings, figure};
use crate::{Result, tokenizer};

const STEPS: usize = 200;
/// Thread counts take turns this often, so that a slow spell of the machine hits them alike.
const ROUNDS: usize = 5;

pub fn run(corpus: &Corpus, vocabulary: &Vocabulary, rows: usize, most_threads: usize) -> Result<()> {
    let mut usable = Vec::new();
    for case in corpus.cases()? {
        let case = case?;
        let tokens = case.texts.first().and_then(|text| vocabulary.encode(text.as_bytes()));
        let (Ok(grammar), Some(tokens)) = (case.constraint.compile(), tokens) else { continue };
        if !tokens.is_empty() && Matcher::new(&grammar, vocabulary)?.validate_tokens(&tokens) == tokens.len() {
            usable.push((grammar, tokens));
        }
        if usable.len() == rows {
            break;
        }
    }

    let mut results: Vec<[Timings; 2]> = (0..most_threads).map(|_| Default::default()).collect();
    for _ in 0..ROUNDS {
        for (threads, passes) in (1..).zip(&mut results) {
            let (workers, vocabulary) =
                (Workers::new(Limits::new().threads(threads))?, tokenizer::rebuild(vocabulary)?);
            let batch = || usable.iter().cycle().take(rows);
            let mut matchers = batch().map(|row| Ok(Matcher::new(&row.0, &vocabulary)?)).collect::<Result<Vec<_>>>()?;
            let mut bitmask = vec![0; rows * vocabulary.bitmask_words()];
            for timings in passes {
                for step in 0..STEPS {
                    for (matcher, (_, tokens)) in matchers.iter_mut().zip(batch()) {
                        match step % (tokens.len() + 1) {
                            0 => matcher.reset(),
                            position => assert!(matcher.accept_token(tokens[position - 1])),
                        }
                    }
                    let rows = matchers.iter_mut().zip(bitmask.chunks_mut(vocabulary.bitmask_words()));
                    timings.time(|| workers.fill_bitmasks(rows))?;
                }
            }
        }
    }

    println!("| {rows} rows of {} grammars | threads | mean, µs | p50, µs | speed-up of the mean |", usable.len());
    println!("|---|--:|--:|--:|--:|");
    for (pass, name) in ["cold", "warm"].into_iter().enumerate() {
        for (threads, timings) in (1..).zip(results.iter().map(|passes| &passes[pass])) {
            let figures = [timings.mean(), timings.median(), results[0][pass].mean() / timings.mean()];
            println!("| {name} | {threads} | {} |", figures.map(figure).join(" | "));
        }
    }
    Ok(())
}
