//! Builds the prompt that transformers builds, except that only the template can write a special token.
//!
//! The tokenizer is told to read special tokens as plain text, and learns an unguessable alias for each. Those in the
//! messages are hidden from the template, those in its rendering become their aliases, and then the hidden ones return.
//! The whole prompt is still encoded in one piece, so ordinary text gets the ids that transformers gives it.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use maskwright::{ChatTemplate, ModelError};
use serde_json::{Map, Value, json};
use tokenizers::{AddedToken, Tokenizer};

pub(crate) struct Chat {
    pub template: ChatTemplate,
    /// `bos_token` and its like.
    token_variables: Map<String, Value>,
    /// The caller's, whose text is no more trusted than a message's.
    variables: Map<String, Value>,
    /// Some templates refuse a system message, and some drop it.
    takes_system: bool,
    tokenizer: Tokenizer,
    /// The longest first, since one may contain another.
    specials: Vec<Special>,
    special_by_alias: HashMap<u32, u32>,
}

struct Special {
    text: String,
    alias: String,
    /// Stands for the text while the template runs.
    disguise: String,
}

impl Chat {
    pub fn new(
        mut tokenizer: Tokenizer,
        template: ChatTemplate,
        token_variables: Map<String, Value>,
    ) -> Result<Self, ModelError> {
        // Digits between noncharacters: no filter changes them, and no special token overlaps their ends.
        let nonce = format!("{}{}", RandomState::new().hash_one(0), RandomState::new().hash_one(1));
        let marker = |kind: u8, id: u32| format!("\u{FDD0}{nonce}{kind}{id}\u{FDD1}");

        let mut added = Vec::from_iter(tokenizer.get_added_tokens_decoder());
        added.retain(|(_, token)| token.special && !token.content.is_empty());
        added.sort_by_key(|(id, token)| (std::cmp::Reverse(token.content.len()), *id));
        let aliases = added.iter().map(|(id, token)| AddedToken { content: marker(0, *id), special: false, ..*token });
        tokenizer.add_tokens(aliases)?;
        tokenizer.with_padding(None).with_truncation(None)?.set_encode_special_tokens(true);
        let special_by_alias =
            added.iter().filter_map(|(id, _)| Some((tokenizer.token_to_id(&marker(0, *id))?, *id))).collect();
        let specials = added
            .into_iter()
            .map(|(id, token)| Special { text: token.content, alias: marker(0, id), disguise: marker(1, id) })
            .collect();

        let variables = Map::new();
        let mut chat =
            Self { template, token_variables, variables, takes_system: true, tokenizer, specials, special_by_alias };
        chat.probe()?;
        Ok(chat)
    }

    pub fn set_variable(&mut self, name: String, value: Value) -> Result<(), ModelError> {
        self.variables.insert(name, value);
        self.probe()
    }

    fn probe(&mut self) -> Result<(), ModelError> {
        let (system, user) = ("\u{FDD0}1\u{FDD1}", "\u{FDD0}2\u{FDD1}");
        if !self.render(&[("user", user)], &str::to_owned)?.contains(user) {
            return Err("the chat template leaves out the user's message".into());
        }
        let both = self.render(&[("system", system), ("user", user)], &str::to_owned);
        self.takes_system = both.is_ok_and(|prompt| prompt.contains(system) && prompt.contains(user));
        Ok(())
    }

    pub fn encode(&self, system: &str, user: &str) -> Result<Vec<u32>, ModelError> {
        let joined = format!("{system}\n\n{user}");
        let messages = match system {
            "" => vec![("user", user)],
            _ if self.takes_system => vec![("system", system), ("user", user)],
            _ => vec![("user", &*joined)],
        };
        let hide = |text: &str| self.replace_each(text, |special| (&special.text, &special.disguise));
        let rendering = self.render(&messages, &hide)?;

        // A filter can still join or change text into a special token. Without their brackets, it cannot.
        let is_bracket = |character: char| {
            let bounds = |special: &Special| special.text.starts_with(character) || special.text.ends_with(character);
            character.is_ascii_punctuation() && self.specials.iter().any(bounds)
        };
        let harmless = self.render(&messages, &|text| hide(text).replace(is_bracket, "\u{FDD2}"))?;
        let is_forged =
            |special: &&Special| rendering.matches(&special.text).count() > harmless.matches(&special.text).count();
        if let Some(special) = self.specials.iter().find(is_forged) {
            return Err(
                format!("the chat template would turn text of the prompt into the token `{}`", special.text).into()
            );
        }

        let aliased = self.replace_each(&rendering, |special| (&special.text, &special.alias));
        self.tokenize(&self.replace_each(&aliased, |special| (&special.disguise, &special.text)))
    }

    fn replace_each(&self, text: &str, pair: impl Fn(&Special) -> (&String, &String)) -> String {
        self.specials.iter().map(pair).fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
    }

    /// Renders `messages`, with `filter` applied to all that the caller wrote.
    fn render(&self, messages: &[(&str, &str)], filter: &dyn Fn(&str) -> String) -> Result<String, ModelError> {
        let messages = messages.iter().map(|(role, content)| json!({"role": role, "content": filter(content)}));
        let mut variables = self.token_variables.clone();
        variables.extend([("tools".into(), Value::Null), ("documents".into(), Value::Null)]);
        variables.extend(self.variables.iter().map(|(name, value)| (name.clone(), filtered(value, filter))));
        variables.extend([("messages".into(), messages.collect()), ("add_generation_prompt".into(), true.into())]);
        Ok(self.template.render(&variables)?)
    }

    fn tokenize(&self, prompt: &str) -> Result<Vec<u32>, ModelError> {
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

fn filtered(value: &Value, filter: &dyn Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => filter(text).into(),
        Value::Array(items) => items.iter().map(|item| filtered(item, filter)).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (filter(key), filtered(member, filter))).collect(),
        other => other.clone(),
    }
}
