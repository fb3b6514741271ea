//! The vocabulary that a benchmark runs on, and what it costs by itself.

use std::hint::black_box;
use std::path::PathBuf;

use maskwright::{Vocabulary, VocabularyOptions};

use crate::Result;
use crate::timings::Timings;

#[derive(clap::Args)]
pub struct Tokenizer {
    /// A tokenizer.json, or under any other extension a tiktoken file
    #[arg(long)]
    tokenizer: PathBuf,
    /// The end token; the default is Llama 3's
    #[arg(long, default_value_t = 128_009)]
    eos: u32,
    /// The width of the logits; the default is Llama 3's for a tiktoken file, and else the number of tokens
    #[arg(long)]
    size: Option<usize>,
}

impl Tokenizer {
    pub fn read(&self) -> Result<Vocabulary> {
        let options = VocabularyOptions::new().eos([self.eos]);
        Ok(if self.tokenizer.extension().is_some_and(|extension| extension == "json") {
            Vocabulary::from_tokenizer_file(
                &self.tokenizer,
                self.size.into_iter().fold(options, VocabularyOptions::size),
            )?
        } else {
            Vocabulary::from_tiktoken_file(&self.tokenizer, options.size(self.size.unwrap_or(128_256)))?
        })
    }

    pub fn measure(&self) -> Result<()> {
        let vocabulary = self.read()?;
        let saved = vocabulary.to_bytes();
        Timings::print_header(&format!("{} tokens, µs", vocabulary.size()));
        Timings::repeat(9, || self.read()).print_row("from its file");
        Timings::repeat(9, || rebuild(&vocabulary)).print_row("from tokens in memory");
        Timings::repeat(9, || Vocabulary::from_bytes(&saved)).print_row("from saved bytes");

        // No word is all ones or all zeros, so none takes a short cut.
        let bitmask = vec![0x6DB6_DB6D; vocabulary.bitmask_words()];
        let (mut singles, mut halves) = (vec![0.0; vocabulary.size()], vec![0; vocabulary.size()]);
        Timings::repeat(999, || maskwright::apply_bitmask(black_box(&mut singles), &bitmask)).print_row("apply, f32");
        Timings::repeat(999, || maskwright::apply_bitmask_f16(black_box(&mut halves), &bitmask))
            .print_row("apply, f16");
        Ok(())
    }
}

/// The same tokens, with no mask remembered.
pub fn rebuild(vocabulary: &Vocabulary) -> Result<Vocabulary> {
    let special = (0..vocabulary.size() as u32).filter(|&token| vocabulary.is_special(token));
    let options = VocabularyOptions::new().eos(vocabulary.eos().iter().copied()).special(special);
    Ok(Vocabulary::new((0..).map_while(|token| vocabulary.token(token)), options)?)
}
