//! JSON text without its layout. It builds no values, so that a cache's key costs far less than a parse.

/// The length of the string that opens `text`, with its quotes.
pub fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// JSON without the whitespace between its tokens. Malformed JSON stays malformed.
pub fn compact_json(text: &str) -> String {
    let is_gap = |byte: &u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
    let is_punctuation = |byte: Option<&u8>| byte.is_none_or(|byte| b"{}[]:,".contains(byte));
    let bytes = text.as_bytes();
    let mut compact = String::with_capacity(text.len());
    let (mut kept, mut at) = (0, 0);
    while at < bytes.len() {
        if is_gap(&bytes[at]) {
            compact.push_str(&text[kept..at]);
            at += bytes[at..].iter().take_while(|byte| is_gap(byte)).count();
            kept = at;
            // `1 2` must not become `12`.
            if !is_punctuation(compact.as_bytes().last()) && !is_punctuation(bytes.get(at)) {
                compact.push(' ');
            }
        } else {
            at += if bytes[at] == b'"' { string_length(&bytes[at..]) } else { 1 };
        }
    }
    compact + &text[kept..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_loses_only_the_gaps_between_tokens() {
        assert_eq!(compact_json(" {\n \"a \\\" b\" : [ 1 2 , tr ue ] }\n"), r#"{"a \" b":[1 2,tr ue]}"#);
        assert_eq!(compact_json("\"open é\\"), "\"open é\\");
    }
}
