//! The model: its configuration, tokenizer and key-value cache.

use std::fmt;
use std::path::Path;

use maskwright::{Model, ModelError, Vocabulary, VocabularyOptions};
use tokenizers::Tokenizer;

use crate::chat::{Chat, ChatConfig};
use crate::config::Config;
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

        let chat_path = files.required("tokenizer_config.json")?;
        let mut chat_config: ChatConfig = read_json(&chat_path)?;
        let mut template_path = chat_path;
        if chat_config.chat_template.is_null()
            && let Some(path) = files.optional("chat_template.jinja")?
        {
            chat_config.chat_template = read_text(&path)?.into();
            template_path = path;
        }

        let tokenizer_path = files.required("tokenizer.json")?;
        let tokenizer_json = read_text(&tokenizer_path)?;
        let tokenizer: Tokenizer = tokenizer_json.parse().map_err(|error| LoadError::file(&tokenizer_path, error))?;
        let options =
            VocabularyOptions::new().eos(end_tokens(&config, &chat_config, &tokenizer)).size(config.vocab_size);
        let vocabulary = Vocabulary::from_tokenizer_json(&tokenizer_json, options)
            .map_err(|error| LoadError::file(&tokenizer_path, error))?;
        let chat = Chat::new(tokenizer, &chat_config).map_err(|error| LoadError::file(&template_path, error))?;

        let network = weights::load(&mut files, &config)?;
        Ok(Self { network, chat, vocabulary, context_length: config.max_position_embeddings })
    }
}

/// An instruction-tuned model often names the end of a turn only in its tokenizer's configuration.
fn end_tokens(config: &Config, chat_config: &ChatConfig, tokenizer: &Tokenizer) -> Vec<u32> {
    let mut tokens = config.end_tokens.ids();
    tokens.extend(tokenizer.token_to_id(chat_config.eos_token()));
    tokens.sort_unstable();
    tokens.dedup();
    tokens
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
