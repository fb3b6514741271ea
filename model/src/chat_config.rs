//! Finds a model's chat template and the tokens that it names, where transformers looks for them.

use std::path::PathBuf;

use maskwright::ChatTemplate;
use serde_json::{Map, Value};

use crate::LoadError;
use crate::files::{Files, read_json, read_text};

/// For a base model, which has no template.
const PLAIN_TEMPLATE: &str = "{{ bos_token }}{% for message in messages %}{{ message.content }}\n\n{% endfor %}";

pub(crate) struct ChatConfig {
    pub template: ChatTemplate,
    /// The file that holds the template.
    pub path: PathBuf,
    /// The text of `bos_token`, `eos_token` and their like. One that the model lacks is undefined, not empty.
    pub tokens: Map<String, Value>,
}

impl ChatConfig {
    pub fn read(files: &mut Files) -> Result<Self, LoadError> {
        let config_path = files.required("tokenizer_config.json")?;
        let mut config: Map<String, Value> = read_json(&config_path)?;
        // Older models keep their tokens in a file of their own.
        if !config.contains_key("added_tokens_decoder")
            && let Some(path) = files.optional("special_tokens_map.json")?
        {
            config.extend(read_json::<Map<String, Value>>(&path)?);
        }
        let text_of = |token: &Value| token.get("content").unwrap_or(token).as_str().map(Value::from);
        let tokens = config.iter().filter(|(name, _)| name.ends_with("_token"));
        let tokens = tokens.filter_map(|(name, token)| Some((name.clone(), text_of(token)?))).collect();

        let (source, path) = match files.optional("chat_template.jinja")? {
            Some(path) => (read_text(&path)?, path),
            None => (default_template(config.get("chat_template").unwrap_or(&Value::Null)).into(), config_path),
        };
        let template = ChatTemplate::new(source).map_err(|error| LoadError::file(&path, error))?;
        Ok(Self { template, path, tokens })
    }
}

/// Some models list several templates by name.
fn default_template(templates: &Value) -> &str {
    let listed = templates.as_array().and_then(|all| all.iter().find(|one| one["name"] == "default"));
    let default = listed.map(|one| &one["template"]).or(templates.get("default"));
    default.unwrap_or(templates).as_str().unwrap_or(PLAIN_TEMPLATE)
}
