//! A generator that picks on the device writes what it would on the CPU.

use maskwright::{Generator, Grammar, Model, ModelError, Vocabulary};
use serde_json::{Value, json};

use super::device;
use crate::support::byte_vocabulary;

/// Always likes the bytes of the user's message best, the first most. Without a message, its logits are all NaN.
struct Stubborn {
    vocabulary: Vocabulary,
    logits: Vec<f32>,
}

impl Model for Stubborn {
    fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    fn encode_chat(&self, _: &str, user: &str) -> Result<Vec<u32>, ModelError> {
        Ok([0].into_iter().chain(user.bytes().map(u32::from)).chain([0]).collect())
    }

    fn reset(&mut self) {
        self.logits.clear();
    }

    fn forward(&mut self, tokens: &[u32]) -> Result<Vec<f32>, ModelError> {
        if self.logits.is_empty() {
            let liked: Vec<u32> = tokens[1..].iter().copied().take_while(|&token| token != 0).collect();
            self.logits = vec![if liked.is_empty() { f32::NAN } else { -100.0 }; self.vocabulary.size()];
            (0u8..).zip(liked).for_each(|(rank, token)| self.logits[token as usize] = -f32::from(rank));
        }
        Ok(self.logits.clone())
    }
}

#[test]
fn at_temperature_zero_under_any_kind_of_limit() {
    let Some(gpu) = device() else { return };
    let generator = || Generator::new(Stubborn { vocabulary: byte_vocabulary(), logits: Vec::new() });
    let (on_cpu, on_gpu) = (generator(), generator().with_gpu(gpu).unwrap());
    let distinct =
        |fewest| json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true, "minItems": fewest});
    // The last needs more than the default arena, though no output has to hold it.
    for schema in [json!({"type": "array"}), distinct(2), json!({"type": "array", "items": distinct(2000)})] {
        let grammar = Grammar::json_schema(schema.to_string()).unwrap();
        for liked in ["[,\"ab", "a\"[", ""] {
            let write =
                |generator: &Generator| generator.generate(&grammar, liked).temperature(0.0).max_tokens(30).wait();
            let text = write(&on_gpu).unwrap();
            assert_eq!(text, write(&on_cpu).unwrap(), "{liked:?} in {schema}");
            assert!(jsonschema::is_valid(&schema, &text.parse::<Value>().unwrap()), "{text}");
        }
    }
}
