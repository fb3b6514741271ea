//! Applies a chat template so that only the template can write a special token.
//!
//! The tokenizer is told to read special tokens as plain text, and learns an unguessable alias for each. The template
//! is rendered around placeholders, its special tokens become their aliases, and only then does the user's text go in.
//! The whole prompt is still encoded in one piece, so ordinary text gets the ids that `transformers` gives it.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use maskwright::ModelError;
use minijinja::{Environment, ErrorKind, context};
use serde::Deserialize;
use serde_json::Value;
use tokenizers::{AddedToken, Tokenizer};

/// For a base model, which has no template.
const PLAIN_TEMPLATE: &str = "{{ bos_token }}{% for message in messages %}{{ message.content }}\n\n{% endfor %}";

/// Stops a template that loops without end.
const TEMPLATE_FUEL: u64 = 1_000_000;

/// The parts of `tokenizer_config.json` that a prompt needs.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct ChatConfig {
    pub chat_template: Value,
    bos_token: Value,
    eos_token: Value,
}

impl ChatConfig {
    pub fn eos_token(&self) -> &str {
        token_text(&self.eos_token)
    }

    /// Some models list several templates by name.
    fn template(&self) -> &str {
        let named = self.chat_template.as_array().and_then(|all| all.iter().find(|one| one["name"] == "default"));
        named.map_or(&self.chat_template, |named| &named["template"]).as_str().unwrap_or(PLAIN_TEMPLATE)
    }
}

fn token_text(token: &Value) -> &str {
    token.get("content").unwrap_or(token).as_str().unwrap_or_default()
}

pub(crate) struct Chat {
    tokenizer: Tokenizer,
    nonce: String,
    /// The rendered template without a system message, and with one.
    frames: [String; 2],
    special_by_alias: HashMap<u32, u32>,
}

impl Chat {
    pub fn new(mut tokenizer: Tokenizer, config: &ChatConfig) -> Result<Self, ModelError> {
        let nonce = format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1));
        let (system, user) = (marker(&nonce, "system"), marker(&nonce, "user"));
        let alone = render(config, &[("user", &user)])?;
        // Some templates refuse a system message, and some drop it.
        let with_system = render(config, &[("system", &system), ("user", &user)])
            .ok()
            .filter(|frame| frame.contains(&system) && frame.contains(&user))
            .unwrap_or_else(|| alone.replace(&user, &format!("{system}\n\n{user}")));
        let mut frames = [alone, with_system];
        if !frames.iter().all(|frame| frame.contains(&user)) {
            return Err("the chat template leaves out the user's message".into());
        }

        let mut specials = Vec::from_iter(tokenizer.get_added_tokens_decoder());
        specials.retain(|(_, token)| token.special && !token.content.is_empty());
        // Longest first, since one special token may contain another.
        specials.sort_by_key(|(id, token)| (std::cmp::Reverse(token.content.len()), *id));
        let alias = |id: u32| marker(&nonce, &id.to_string());
        for (id, token) in &specials {
            frames = frames.map(|frame| frame.replace(&token.content, &alias(*id)));
        }
        let aliases = specials.iter().map(|(id, token)| AddedToken { content: alias(*id), special: false, ..*token });
        tokenizer.add_tokens(aliases)?;
        tokenizer.with_padding(None).with_truncation(None)?.set_encode_special_tokens(true);
        let special_by_alias =
            specials.iter().filter_map(|(id, _)| Some((tokenizer.token_to_id(&alias(*id))?, *id))).collect();
        Ok(Self { tokenizer, nonce, frames, special_by_alias })
    }

    pub fn encode(&self, system: &str, user: &str) -> Result<Vec<u32>, ModelError> {
        let prompt = self.frames[usize::from(!system.is_empty())]
            .replace(&marker(&self.nonce, "system"), system)
            .replace(&marker(&self.nonce, "user"), user);
        let encoding = self.tokenizer.encode(prompt, false)?;
        let ids = encoding.get_ids().iter().zip(encoding.get_tokens());
        ids.map(|(id, text)| match self.special_by_alias.get(id) {
            Some(special) => Ok(*special),
            // A Unigram model may hold a special token as an ordinary piece.
            None if self.tokenizer.get_added_vocabulary().is_special_token(text) => {
                Err(format!("the tokenizer can write `{text}` in the prompt only as a special token").into())
            }
            None => Ok(*id),
        })
        .collect()
    }
}

/// Noncharacters delimit it, so that no special token can overlap its ends.
fn marker(nonce: &str, name: &str) -> String {
    format!("\u{FDD0}{nonce}{name}\u{FDD1}")
}

fn render(config: &ChatConfig, messages: &[(&str, &str)]) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_fuel(Some(TEMPLATE_FUEL));
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |message: String| {
        Err::<String, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
    });
    let messages: Vec<_> = messages.iter().map(|(role, content)| context! { role, content }).collect();
    let (bos_token, eos_token) = (token_text(&config.bos_token), config.eos_token());
    environment
        .render_str(config.template(), context! { messages, bos_token, eos_token, add_generation_prompt => true })
}
