//! Decodes four rows under four kinds of constraint, 60 steps in one submission, with nothing read back in between.
//!
//! The logits are all zero, so each row draws evenly from what it allows. An engine's model would write them.
//!
//! ```sh
//! cargo run --example gpu_steps --features gpu
//! ```

use maskwright::gpu::{GpuBatch, GpuDevice, RowOptions, RowStatus, Words};
use maskwright::{Grammar, JsonSchemaOptions, Vocabulary, VocabularyOptions, Whitespace};

const STEPS: usize = 60;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut tokens: Vec<String> = (' '..='~').map(String::from).collect();
    tokens.push("<end>".to_owned());
    let vocabulary = Vocabulary::new(&tokens, VocabularyOptions::new().eos([tokens.len() as u32 - 1]))?;
    let schema = r#"{"type": "array", "items": {"type": "integer", "minimum": 1, "maximum": 20}, "minItems": 3}"#;
    let grammars = [
        Grammar::json_schema_with(schema, JsonSchemaOptions::new().whitespace(Whitespace::Spaced))?,
        Grammar::choice(["attack", "flee", "parley"])?,
        Grammar::regex(r"[1-9]d(4|6|8|20)")?,
        Grammar::lark(r#"start: /[0-9]/ | "(" start ("+" | "*") start ")""#)?,
    ];

    let gpu = GpuDevice::open()?;
    let mut batch = GpuBatch::new(gpu.device(), &vocabulary, grammars.len())?;
    for (row, grammar) in grammars.iter().enumerate() {
        // The last step is for the end token.
        let options = RowOptions::new().temperature(1.0).seed(row as u64).max_tokens(STEPS - 1);
        batch.set_row_with(gpu.queue(), row, Some(grammar), options)?;
    }

    let (logits, outputs) = (gpu.buffer(batch.rows() * vocabulary.size())?, gpu.buffer(batch.rows() * STEPS)?);
    let mut encoder = gpu.encoder();
    for step in 0..STEPS as u64 {
        let next_tokens = Words::new(&outputs).offset(step).stride(STEPS as u64);
        batch.encode_pick(&mut encoder, &logits, next_tokens)?;
        batch.encode_advance(&mut encoder, next_tokens)?;
    }
    let [outputs, statuses] = gpu.submit_and_read(encoder, [&outputs, batch.status_buffer()])?;
    for (output, status) in outputs.chunks(STEPS).zip(RowStatus::decode(&statuses)?) {
        assert!(status.is_finished());
        println!("{}", String::from_utf8(vocabulary.decode(output))?);
    }
    Ok(())
}
