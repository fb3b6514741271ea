//! `tokenizer.rs` without the `tokenizers` crate, which is too large for a web page. It gives the same tokens or refuses
//! the file, and leaves the splitting of text to `merges.rs`.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::list::{AddedToken, Entries, VocabularyError, malformed};

pub(super) struct Tokenizer;

impl Tokenizer {
    pub(super) fn parse(_json: &str) -> Result<Self, VocabularyError> {
        Ok(Self)
    }

    pub(super) fn with_entries(json: &str) -> Result<(Self, Entries), VocabularyError> {
        let id = |id: &Value| id.as_u64()?.try_into().ok();
        let names = match member(raw_member(json, "model")?, "vocab")? {
            Value::Object(ids) => ids.into_iter().map(|(name, number)| Some((id(&number)?, name))).collect(),
            Value::Array(scored) => (0..).zip(scored).map(|(id, it)| Some((id, it[0].as_str()?.into()))).collect(),
            _ => None,
        };
        let added_token = |token: &Value| {
            let (is_special, is_normalized) = (token["special"].as_bool()?, token["normalized"].as_bool()?);
            let content = token["content"].as_str()?.into();
            Some((id(&token["id"])?, AddedToken { content, is_special, is_normalized }))
        };
        let added =
            member(json, "added_tokens")?.as_array().into_iter().flatten().map(added_token).collect::<Option<_>>();
        let entries = Entries {
            names: names.ok_or_else(|| malformed("its model has no \"vocab\" of names and ids"))?,
            added: added.ok_or_else(|| malformed("one of its \"added_tokens\" lacks a field"))?,
        };
        Ok((Self, entries))
    }

    pub(super) fn encode(&self, _text: &str) -> Option<Vec<u32>> {
        None
    }
}

fn raw_member<'a>(object: &'a str, name: &str) -> Result<&'a str, VocabularyError> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(object).map_err(malformed)?;
    Ok(members.get(name).map_or("null", |member| member.get()))
}

fn member(object: &str, name: &str) -> Result<Value, VocabularyError> {
    serde_json::from_str(raw_member(object, name)?).map_err(malformed)
}

fn too_hard(what: &str) -> VocabularyError {
    malformed(format!("{what} takes the feature `tokenizers`: read the file with that, or in Python, and save it"))
}

pub(super) struct Normalizer(Vec<Value>);

impl Normalizer {
    pub(super) fn new(steps: &[Value]) -> Result<Self, VocabularyError> {
        Ok(Self(steps.to_vec()))
    }

    pub(super) fn apply(&self, text: &str) -> Result<String, VocabularyError> {
        self.0.iter().try_fold(text.to_owned(), |text, step| match (step["type"].as_str(), step["prepend"].as_str()) {
            (Some("Prepend"), Some(prefix)) => Ok(format!("{prefix}{text}")),
            (Some("Replace"), _) => Replacer::new(step)?.apply(text),
            (Some("NFC" | "NFD" | "NFKC" | "NFKD"), _) if text.is_ascii() => Ok(text),
            _ => Err(too_hard(&format!("the normalizer {} on the added token {text:?}", step["type"]))),
        })
    }
}

/// A step `Replace` whose pattern is plain text.
pub(super) struct Replacer(String, String);

impl Replacer {
    pub(super) fn new(step: &Value) -> Result<Self, VocabularyError> {
        let texts = step["pattern"]["String"].as_str().filter(|from| !from.is_empty()).zip(step["content"].as_str());
        texts.map(|(from, to)| Self(from.into(), to.into())).ok_or_else(|| too_hard("a `Replace` with a regex"))
    }

    pub(super) fn apply(&self, text: String) -> Result<String, VocabularyError> {
        Ok(text.replace(&self.0, &self.1))
    }
}
