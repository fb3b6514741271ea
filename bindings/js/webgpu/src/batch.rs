//! The buffers of a batch, the writes that set its rows, and their statuses.

use maskwright::Vocabulary;
use maskwright::gpu::{self, BatchOptions, BufferKind, Export, RowOptions, RowStatus};
use wasm_bindgen::prelude::*;

use crate::refusal::Refusal;

#[wasm_bindgen]
pub(crate) struct Grammar(maskwright::Grammar);

#[wasm_bindgen]
impl Grammar {
    #[wasm_bindgen(constructor)]
    pub fn new(saved: &[u8]) -> Result<Self, Refusal> {
        Ok(Self(maskwright::Grammar::from_bytes(saved)?))
    }
}

#[wasm_bindgen]
pub(crate) struct Batch(Export);

#[wasm_bindgen]
impl Batch {
    #[wasm_bindgen(constructor)]
    pub fn new(
        saved_vocabulary: &[u8],
        rows: usize,
        binding_bytes: f64,
        threads: Option<u32>,
        arena_words: Option<u32>,
        step_words: Option<u32>,
        grammar_bytes: Option<u32>,
    ) -> Result<Self, Refusal> {
        let options = threads.into_iter().fold(BatchOptions::new(), BatchOptions::threads);
        let options = arena_words.into_iter().fold(options, BatchOptions::arena_words);
        let options = step_words.into_iter().fold(options, BatchOptions::step_words);
        let options = grammar_bytes.into_iter().map(u64::from).fold(options, BatchOptions::grammar_bytes);
        let vocabulary = Vocabulary::from_bytes(saved_vocabulary)?;
        Ok(Self(Export::without_grammars(&vocabulary, rows, options, binding_bytes as u64)?))
    }

    /// The JSON of a `Description`.
    pub fn describe(&self) -> String {
        let buffers = joined(self.0.buffers().iter().map(|image| {
            let kind = match image.kind {
                BufferKind::Uniform => "uniform",
                BufferKind::ReadOnlyStorage => "read-only-storage",
                BufferKind::Storage => "storage",
            };
            format!(r#"{{"label": "{}", "size": {}, "type": "{kind}"}}"#, image.name, image.size)
        }));
        let workgroups = joined(self.0.dispatches().map(|(kernel, [x, y])| format!(r#""{kernel}": [{x}, {y}]"#)));
        let row_parts = joined(self.0.row_parts().map(|(binding, bytes)| format!("[{binding}, {bytes}]")));
        format!(r#"{{"buffers": [{buffers}], "workgroups": {{{workgroups}}}, "rowParts": [{row_parts}]}}"#)
    }

    pub fn first_words(&self, binding: usize) -> Vec<u32> {
        self.0.buffers()[binding].words.clone()
    }

    pub fn set_row(
        &mut self,
        row: usize,
        grammar: &Grammar,
        temperature: f32,
        seed: u32,
        max_tokens: Option<usize>,
    ) -> Result<Vec<u32>, Refusal> {
        let options = RowOptions::new().temperature(temperature).seed(seed.into());
        self.set(row, Some(&grammar.0), max_tokens.into_iter().fold(options, RowOptions::max_tokens))
    }

    pub fn set_free_row(&mut self, row: usize, temperature: f32, seed: u32) -> Result<Vec<u32>, Refusal> {
        self.set(row, None, RowOptions::new().temperature(temperature).seed(seed.into()))
    }

    /// Each write as its binding, its offset, its length and its words.
    fn set(
        &mut self,
        row: usize,
        grammar: Option<&maskwright::Grammar>,
        options: RowOptions,
    ) -> Result<Vec<u32>, Refusal> {
        let mut words = Vec::new();
        for write in self.0.set_row(row, grammar, options)? {
            words.extend([write.binding as u32, write.offset as u32, write.words.len() as u32]);
            words.extend(write.words);
        }
        Ok(words)
    }
}

#[wasm_bindgen]
pub fn shader() -> String {
    gpu::shader_source()
}

/// The JSON of a list of `RowStatus`.
#[wasm_bindgen]
pub fn statuses(words: &[u32]) -> Result<String, Refusal> {
    let describe = |status: RowStatus| {
        format!(
            r#"{{"isComplete": {}, "isFinished": {}, "wasRejected": {}, "wasNarrowed": {}, "steering": "{}"}}"#,
            status.is_complete(),
            status.is_finished(),
            status.was_rejected(),
            status.was_narrowed(),
            status.steering().name(),
        )
    };
    Ok(format!("[{}]", joined(RowStatus::decode(words)?.into_iter().map(describe))))
}

fn joined(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
