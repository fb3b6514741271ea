//! `compile --emit gpu-buffers`: a batch's buffers as a safetensors file, which engines can already read.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::Args;
use maskwright::gpu::{BatchOptions, Export, RowOptions};
use maskwright::{Grammar, Vocabulary, VocabularyOptions};
use safetensors::tensor::{Dtype, TensorView};

use crate::{Result, vocabulary};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For --emit gpu-buffers")]
pub struct BatchFlags {
    /// A tokenizer.json, or a tiktoken file [default: a token for each byte, and the end token 256]
    #[arg(long, value_name = "FILE", requires = "eos")]
    tokenizer: Option<PathBuf>,
    /// An end token of that tokenizer; repeat the flag for each
    #[arg(long, value_name = "ID", requires = "tokenizer")]
    eos: Vec<u32>,
    /// The width of the model's logits, if that is more than the tokenizer's size
    #[arg(long, value_name = "TOKENS", requires = "tokenizer")]
    logits: Option<usize>,
    /// The rows of the batch [default: 1]
    #[arg(long, value_name = "COUNT")]
    rows: Option<u16>,
    /// The token limit of each row
    #[arg(long, value_name = "TOKENS")]
    max_tokens: Option<usize>,
}

impl BatchFlags {
    /// A tensor holds a buffer's first words. The metadata gives each buffer's size and each kernel's workgroups.
    pub fn export(&self, grammar: &Grammar) -> Result<Vec<u8>> {
        let vocabulary = match &self.tokenizer {
            Some(path) => vocabulary::read(path, &self.eos, self.logits)?,
            None => Vocabulary::new(
                (0..=u8::MAX).map(|byte| vec![byte]).chain([b"<end>".into()]),
                VocabularyOptions::new().eos([256]),
            )?,
        };
        let row = self.max_tokens.map_or(RowOptions::new(), |most| RowOptions::new().max_tokens(most));
        let rows = vec![row; self.rows.unwrap_or(1).into()];
        let export = Export::new(grammar, &vocabulary, &rows, BatchOptions::new().fitting(grammar, &vocabulary)?)?;

        let buffers = export.buffers().iter().map(|image| serde_json::json!({"name": image.name, "bytes": image.size}));
        let workgroups: serde_json::Map<_, _> =
            export.dispatches().map(|(kernel, counts)| (kernel.into(), counts.into())).collect();
        let batch = serde_json::json!({
            "release": env!("CARGO_PKG_VERSION"),
            "rows": rows.len(),
            "tokens": vocabulary.size(),
            "buffers": buffers.collect::<Vec<_>>(),
            "workgroups": workgroups,
        });
        let mut tensors = Vec::new();
        for image in export.buffers() {
            tensors.push((
                image.name,
                TensorView::new(Dtype::U32, vec![image.words.len()], bytemuck::cast_slice(&image.words))?,
            ));
        }
        Ok(safetensors::serialize(tensors, Some(HashMap::from([("maskwright".to_owned(), batch.to_string())])))?)
    }
}
