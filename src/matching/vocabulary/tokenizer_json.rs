//! Hugging Face's `tokenizer.json`: the bytes of each token, and the parts of the file that split text.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::decoder::Decoder;
use super::list::{Entries, MAX_SIZE, TokenList, VocabularyError, malformed};
use super::tokenizer::{Normalizer, Tokenizer};

/// The members of a JSON object, of which the large ones are never parsed.
type Sections<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn read(json: &str) -> Result<(Tokenizer, TokenList), VocabularyError> {
    let sections: Sections<'_> = serde_json::from_str(json).map_err(malformed)?;
    let model = sections.get("model").ok_or_else(|| malformed("it has no \"model\", so it is not a tokenizer.json"))?;
    let steps = |name: &str| steps_of(sections.get(name).copied());
    let (normalizers, mut splitters) = (steps("normalizer")?, steps("pre_tokenizer")?);
    let has_decoder = sections.get("decoder").is_some_and(|decoder| decoder.get() != "null");
    let decoder = if has_decoder { Decoder::new(&steps("decoder")?)? } else { Decoder::absent() };

    // Of the normalizers, only the one that writes a space as `▁` belongs to the spelling of tokens.
    let mut respellers = Vec::from_iter(normalizers.iter().filter(|step| step["pattern"]["String"] == " ").cloned());
    match sections.get("version").map_or(r#""1.0""#, |version| version.get()) {
        r#""1.0""# => {}
        // It took the two ways of spelling out of the pre-tokenizer.
        r#""2.0""# => {
            for step in steps("piece_normalizer")?.iter().filter(|step| step["type"] == "Metaspace") {
                respellers.push(json!({"type": "Replace", "pattern": {"String": " "}, "content": step["replacement"]}));
            }
            let fields: Sections<'_> = serde_json::from_str(model.get()).map_err(malformed)?;
            if fields.get("byte_level").is_some_and(|flag| flag.get() == "true") {
                splitters.push(json!({"type": "ByteLevel", "trim_offsets": false, "use_regex": false}));
            }
        }
        later => return Err(malformed(format!("its version is {later:.20}, and only 1.0 and 2.0 are known"))),
    }
    splitters.retain(|step| step["type"] != "WhitespaceSplit");
    for step in splitters.iter_mut().filter_map(Value::as_object_mut) {
        step.insert("add_prefix_space".into(), false.into());
        step.insert("prepend_scheme".into(), "never".into());
        // Version 2.0 may leave these out.
        step.entry("behavior").or_insert("Isolated".into());
        step.entry("invert").or_insert(false.into());
    }

    let raw = |steps| to_raw_value(&steps).map_err(malformed);
    let normalizer = raw(json!({"type": "Sequence", "normalizers": respellers}))?;
    let pre_tokenizer = raw(json!({"type": "Sequence", "pretokenizers": splitters}))?;
    let mut kept = BTreeMap::from([("model", *model), ("normalizer", &normalizer), ("pre_tokenizer", &pre_tokenizer)]);
    kept.extend(sections.get("added_tokens").map(|added| ("added_tokens", *added)));
    let json = serde_json::to_string(&kept).map_err(malformed)?;

    let (tokenizer, entries) = Tokenizer::with_entries(&json)?;
    let list = TokenList { tokenizer_json: Some(json.into()), ..tokens(entries, &decoder, &normalizers)? };
    Ok((tokenizer, list))
}

fn tokens(entries: Entries, decoder: &Decoder, normalizers: &[Value]) -> Result<TokenList, VocabularyError> {
    let Entries { mut names, added } = entries;
    let size = names.keys().chain(added.keys()).max().map_or(0, |&id| (id as usize).saturating_add(1));
    if size > MAX_SIZE {
        return Err(VocabularyError::TooLarge { size, most: MAX_SIZE });
    }
    let drops_leading_space = decoder.drops_leading_space;
    let mut list = TokenList { tokens: vec![Vec::new(); size], drops_leading_space, ..TokenList::default() };

    let needs_normalizer = added.values().any(|token| token.is_normalized && !token.is_special);
    let normalizer = Normalizer::new(if needs_normalizer { normalizers } else { &[] })?;
    for (id, token) in added {
        if token.is_special {
            names.remove(&id);
            list.tokens[id as usize] = token.content.into_bytes();
            list.special.push(id);
            continue;
        }
        // The decoder is given the normalized text: under Llama 2's normalizer `<tool>` becomes `▁<tool>`.
        names.insert(id, if token.is_normalized { normalizer.apply(&token.content)? } else { token.content.clone() });
        list.names.push((id, token.content.into_bytes()));
    }

    for (id, name) in names {
        let bytes = decoder.bytes_of(&name, false)?;
        if drops_leading_space {
            let start = decoder.bytes_of(&name, true)?;
            list.irregular_starts.extend((start != bytes.strip_prefix(b" ").unwrap_or(&bytes)).then_some((id, start)));
        }
        list.tokens[id as usize] = bytes;
    }
    Ok(list)
}

/// The steps of a normalizer, a pre-tokenizer or a decoder, with sequences flattened and regexes as version 1.0 has them.
fn steps_of(section: Option<&RawValue>) -> Result<Vec<Value>, VocabularyError> {
    let mut pending: Vec<Value> = vec![serde_json::from_str(section.map_or("null", RawValue::get)).map_err(malformed)?];
    let mut steps = Vec::new();
    while let Some(mut step) = pending.pop() {
        if let Some(regex) = step.pointer_mut("/pattern/Regex").filter(|regex| regex.is_object()) {
            *regex = regex["pattern"].take();
        }
        match ["normalizers", "pretokenizers", "decoders"].iter().find_map(|key| step[key].as_array()) {
            Some(inner) => pending.extend(inner.iter().rev().cloned()),
            None if step.is_null() => {}
            None => steps.push(step),
        }
    }
    Ok(steps)
}
