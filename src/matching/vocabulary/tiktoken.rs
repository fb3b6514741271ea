//! tiktoken files: one token a line, as its bytes in base64 and then its id.

use super::{MAX_SIZE, VocabularyError};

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
    Some((decode_base64(encoded)?, id.trim_start().parse().ok()?))
}

fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len() * 3 / 4);
    let (mut pending, mut pending_bits) = (0_u32, 0);
    for digit in text.trim_end_matches('=').bytes() {
        let value = match digit {
            b'A'..=b'Z' => digit - b'A',
            b'a'..=b'z' => digit - b'a' + 26,
            b'0'..=b'9' => digit - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            _ => return None,
        };
        pending = pending << 6 | u32::from(value);
        pending_bits += 6;
        if pending_bits >= 8 {
            pending_bits -= 8;
            bytes.push((pending >> pending_bits) as u8);
        }
    }
    (pending_bits < 6).then_some(bytes)
}
