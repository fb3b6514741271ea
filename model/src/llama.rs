//! The model: its configuration, tokenizer and key-value cache.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use maskwright::{ChatTemplate, Model, ModelError, Vocabulary, VocabularyOptions};
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::chat::Chat;
use crate::chat_config::ChatConfig;
use crate::config::{Config, EndTokens};
use crate::files::{Files, read_json, read_text};
use crate::network::Network;
use crate::{Download, LoadError, weights};

/// A model of the Llama architecture, such as SmolLM2, TinyLlama or Llama 3, with its tokenizer and chat template.
pub struct Llama {
    network: Network,
    chat: Chat,
    vocabulary: Vocabulary,
    context_length: usize,
}

impl Llama {
    /// Loads a folder with `config.json`, `tokenizer.json` and safetensors weights. A name of the form `owner/name` that
    /// is no folder is downloaded from Hugging Face into its usual cache, under its usual environment variables.
    pub fn load(id_or_folder: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_with_progress(id_or_folder, |_| {})
    }

    /// Like [`load`](Self::load), and tells `observer` how each download proceeds.
    pub fn load_with_progress(
        id_or_folder: impl AsRef<Path>,
        observer: impl Fn(Download<'_>) + Send + Sync + 'static,
    ) -> Result<Self, LoadError> {
        let mut files = Files::open(id_or_folder.as_ref(), Box::new(observer))?;
        let config = Config::read(&files.required("config.json")?)?;

        let ChatConfig { template, path: template_path, tokens } = ChatConfig::read(&mut files)?;
        let generation = files.optional("generation_config.json")?;
        let generation: Option<EndTokens> = generation.map(|path| read_json(&path)).transpose()?;

        let tokenizer_path = files.required("tokenizer.json")?;
        let tokenizer_json = read_text(&tokenizer_path)?;
        let tokenizer: Tokenizer = tokenizer_json.parse().map_err(|error| LoadError::file(&tokenizer_path, error))?;
        // An instruction-tuned model often names the end of a turn in only one of its files.
        let mut ends: BTreeSet<u32> = generation.iter().chain([&config.end_tokens]).flat_map(EndTokens::ids).collect();
        ends.extend(tokens.get("eos_token").and_then(|text| tokenizer.token_to_id(text.as_str()?)));
        let options = VocabularyOptions::new().eos(ends).size(config.vocab_size);
        let vocabulary = Vocabulary::from_tokenizer_json(&tokenizer_json, options)
            .map_err(|error| LoadError::file(&tokenizer_path, error))?;
        let chat = Chat::new(tokenizer, template, tokens).map_err(|error| LoadError::file(&template_path, error))?;

        let network = weights::load(&mut files, &config)?;
        Ok(Self { network, chat, vocabulary, context_length: config.max_position_embeddings })
    }

    /// Its chat template.
    pub fn chat_template(&self) -> &ChatTemplate {
        &self.chat.template
    }

    /// The texts of the tokens that end an output.
    pub fn end_tokens(&self) -> Vec<String> {
        let texts = self.vocabulary.eos().iter().filter_map(|&token| self.vocabulary.token(token));
        texts.map(|text| String::from_utf8_lossy(text).into_owned()).collect()
    }

    /// Gives the chat template a further variable, such as `tools`. No text in `value` becomes a special token.
    pub fn with_template_variable(mut self, name: impl Into<String>, value: Value) -> Result<Self, ModelError> {
        self.chat.set_variable(name.into(), value)?;
        Ok(self)
    }
}

impl Model for Llama {
    fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    fn context_length(&self) -> usize {
        self.context_length
    }

    fn encode_chat(&self, system: &str, user: &str) -> Result<Vec<u32>, ModelError> {
        self.chat.encode(system, user)
    }

    fn reset(&mut self) {
        self.network.reset();
    }

    fn forward(&mut self, tokens: &[u32]) -> Result<Vec<f32>, ModelError> {
        if let Some(token) = tokens.iter().find(|&&token| token as usize >= self.vocabulary.size()) {
            return Err(format!("the model has no token {token}").into());
        }
        Ok(self.network.forward(tokens).ok_or("a forward pass needs at least one token")?)
    }
}

impl fmt::Debug for Llama {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Llama").field("context_length", &self.context_length).finish_non_exhaustive()
    }
}
