//! tiktoken files: one token a line, as its bytes in base64 and then its id.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::list::{MAX_SIZE, VocabularyError};

/// The bytes of each token, by id. An id that the file skips has none.
pub(super) fn read(text: &str) -> Result<Vec<Vec<u8>>, VocabularyError> {
    let mut tokens = Vec::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let malformed = |cause: &str| VocabularyError::Malformed(format!("line {} {cause}", index + 1));
        let (bytes, id) = read_line(line).ok_or_else(|| malformed("is not a token in base64 and an id"))?;
        if id >= MAX_SIZE {
            return Err(VocabularyError::TooLarge { size: id.saturating_add(1), most: MAX_SIZE });
        }
        tokens.resize_with(tokens.len().max(id + 1), Vec::new);
        if !std::mem::replace(&mut tokens[id], bytes).is_empty() {
            return Err(malformed(&format!("repeats the id {id}")));
        }
    }
    Ok(tokens)
}

fn read_line(line: &str) -> Option<(Vec<u8>, usize)> {
    let (encoded, id) = line.trim().split_once([' ', '\t'])?;
    Some((STANDARD_PAD_INDIFFERENT.decode(encoded).ok()?, id.trim_start().parse().ok()?))
}
