//! The vocabulary that `--tokenizer` names.

use std::path::Path;

use maskwright::{Vocabulary, VocabularyOptions};

use crate::Result;

/// Neither kind of file names an end token, so without `eos` one is added after the last token.
pub fn read(path: &Path, eos: &[u32], size: Option<usize>) -> Result<Vocabulary> {
    let options = size.map_or(VocabularyOptions::new(), |size| VocabularyOptions::new().size(size));
    let read = |options| match path.extension().is_some_and(|extension| extension == "json") {
        true => Vocabulary::from_tokenizer_file(path, options),
        false => Vocabulary::from_tiktoken_file(path, options),
    };
    if !eos.is_empty() {
        return Ok(read(options.eos(eos.iter().copied()))?);
    }
    let end = read(VocabularyOptions::new().eos([0]))?.size() as u32;
    Ok(read(options.added_special("<end>", end).eos([end]))?)
}
