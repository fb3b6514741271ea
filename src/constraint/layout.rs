//! Tells a source's literals and comments from the rest, without parsing it.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Lark,
    Gbnf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    /// A quoted string, a special token, or GBNF's character class.
    Literal,
    /// Lark's `/pattern/`.
    Pattern,
    Comment,
    /// Spaces, tabs and newlines.
    Gap,
    /// A name, or any other one character.
    Code,
}

/// Splits a grammar into pieces that cover it.
pub(crate) fn pieces(text: &str, notation: Notation) -> impl Iterator<Item = (Piece, Range<usize>)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &text[start..];
        let run = |belongs: fn(char) -> bool| rest.find(|character| !belongs(character)).unwrap_or(rest.len());
        let is_name = |character: char| character.is_ascii_alphanumeric() || character == '_';
        let (piece, length) = match (rest.chars().next()?, notation) {
            ('"', _) => (Piece::Literal, delimited(rest.as_bytes(), b'"')),
            ('<', _) => (Piece::Literal, rest.find('>').map_or(rest.len(), |end| end + 1)),
            ('[', Notation::Gbnf) => (Piece::Literal, delimited(rest.as_bytes(), b']')),
            ('/', Notation::Lark) if !rest.starts_with("//") => (Piece::Pattern, delimited(rest.as_bytes(), b'/')),
            ('#', _) | ('/', Notation::Lark) => (Piece::Comment, run(|character| character != '\n')),
            (' ' | '\t' | '\n', _) => (Piece::Gap, run(|character| matches!(character, ' ' | '\t' | '\n'))),
            (first, _) if is_name(first) => (Piece::Code, run(is_name)),
            // A backslash continues its line, so the gap after it is not mere layout.
            ('\\', _) => (Piece::Code, rest.find('\n').map_or(rest.len(), |end| end + 1)),
            (other, _) => (Piece::Code, other.len_utf8()),
        };
        start += length;
        Some((piece, start - length..start))
    })
}

/// The length of the literal that opens `text`, through its unescaped `closer`.
pub(crate) fn delimited(text: &[u8], closer: u8) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != closer {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// The grammar without comments, indentation and blank lines. It means the same.
pub(crate) fn compact_grammar(text: &str, notation: Notation) -> String {
    let mut compact = String::with_capacity(text.len());
    let mut gap = "";
    for (piece, range) in pieces(text, notation) {
        match piece {
            Piece::Gap if text[range.clone()].contains('\n') => gap = "\n",
            Piece::Gap | Piece::Comment => gap = if gap.is_empty() { " " } else { gap },
            _ => {
                compact.push_str(if compact.is_empty() { "" } else { gap });
                compact.push_str(&text[range]);
                gap = "";
            }
        }
    }
    compact
}

/// JSON without the whitespace between its tokens. Malformed JSON stays malformed.
pub(crate) fn compact_json(text: &str) -> String {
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
            at += if bytes[at] == b'"' { delimited(&bytes[at..], b'"') } else { 1 };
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

    #[test]
    fn a_grammar_keeps_its_literals() {
        let lark = "// top\n\nstart:  \"a  #\"  /b  \\/ \"/ // c\n\n   | x # d\n";
        assert_eq!(compact_grammar(lark, Notation::Lark), "start: \"a  #\" /b  \\/ \"/\n| x");
        assert_eq!(compact_grammar("root ::=  [#  \"] # c\n", Notation::Gbnf), "root ::= [#  \"]");
        for notation in [Notation::Lark, Notation::Gbnf] {
            assert_eq!(compact_grammar(r#"</think>  <#a"> "/  #" # b"#, notation), r#"</think> <#a"> "/  #""#);
        }
    }
}
