//! The model: its configuration, tokenizer and key-value cache.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use candle_core::{Device, Tensor};
use candle_transformers::models::llama::{self, Cache, Config, LlamaConfig, LlamaEosToks};
use maskwright::{Model, ModelError, Vocabulary, VocabularyOptions};
use serde::Deserialize;
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::chat::{Chat, ChatConfig};
use crate::files::{Files, read_json, read_text};
use crate::{Download, LoadError, weights};

/// candle builds its rotary tables for every position up front.
const MAX_CONTEXT: usize = 131_072;

/// A model of the Llama architecture, such as SmolLM2, TinyLlama or Llama 3, with its tokenizer and chat template.
pub struct Llama {
    network: llama::Llama,
    chat: Chat,
    vocabulary: Vocabulary,
    context_length: usize,
    empty_cache: Cache,
    cache: Cache,
    position: usize,
}

impl Llama {
    /// Loads a folder with `config.json`, `tokenizer.json` and safetensors weights. A name of the form `owner/name` that
    /// is no folder is downloaded from Hugging Face into its usual cache, with `HF_TOKEN` if that is set.
    pub fn load(id_or_folder: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::load_with_progress(id_or_folder, |_| {})
    }

    /// Like [`load`](Self::load), and tells `observer` how each download proceeds.
    pub fn load_with_progress(
        id_or_folder: impl AsRef<Path>,
        observer: impl Fn(Download<'_>) + Send + Sync + 'static,
    ) -> Result<Self, LoadError> {
        let files = Files::open(id_or_folder.as_ref(), Arc::new(observer))?;
        let config = read_config(&files.required("config.json")?)?;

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

        let network = weights::load(&files, &config)?;
        let cache = Cache::new(true, weights::PRECISION, &config, &Device::Cpu)
            .map_err(|error| LoadError::Weights(error.into()))?;
        let context_length = config.max_position_embeddings;
        Ok(Self { network, chat, vocabulary, context_length, empty_cache: cache.clone(), cache, position: 0 })
    }
}

fn read_config(path: &Path) -> Result<Config, LoadError> {
    let mut json: serde_json::Map<String, Value> = read_json(path)?;
    let architecture = json.get("model_type").and_then(Value::as_str).unwrap_or("llama");
    if architecture != "llama" {
        return Err(LoadError::Unsupported(format!(
            "the model's type is `{architecture}`, and only `llama` runs here; \
             use the Python package with transformers for others"
        )));
    }
    // transformers 5 keeps the rotary settings in one object.
    if let Some(rotary) = json.remove("rope_parameters").filter(Value::is_object) {
        json.extend(rotary.get("rope_theta").map(|theta| ("rope_theta".into(), theta.clone())));
        json.extend(rotary.get("factor").map(|_| ("rope_scaling".into(), rotary.clone())));
    }
    let config = LlamaConfig::deserialize(Value::Object(json)).map_err(|error| LoadError::file(path, error))?;
    let mut config = config.into_config(false);
    if config.num_attention_heads == 0 || config.num_key_value_heads == 0 {
        return Err(LoadError::file(path, "the model has no attention heads"));
    }
    config.max_position_embeddings = config.max_position_embeddings.min(MAX_CONTEXT);
    Ok(config)
}

/// An instruction-tuned model often names the end of a turn only in its tokenizer's configuration.
fn end_tokens(config: &Config, chat_config: &ChatConfig, tokenizer: &Tokenizer) -> Vec<u32> {
    let mut tokens = match &config.eos_token_id {
        Some(LlamaEosToks::Single(token)) => vec![*token],
        Some(LlamaEosToks::Multiple(tokens)) => tokens.clone(),
        None => Vec::new(),
    };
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
        self.cache = self.empty_cache.clone();
        self.position = 0;
    }

    fn forward(&mut self, tokens: &[u32]) -> Result<Vec<f32>, ModelError> {
        if tokens.is_empty() {
            return Err("a forward pass needs at least one token".into());
        }
        let input = Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?;
        let logits = self.network.forward(&input, self.position, &mut self.cache)?;
        self.position += tokens.len();
        Ok(logits.squeeze(0)?.to_vec1()?)
    }
}

impl fmt::Debug for Llama {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Llama").field("context_length", &self.context_length).finish_non_exhaustive()
    }
}
