//! Splitting text into tokens when only the tokens are known: byte-pair merges in the order of the ids, inside the
//! pieces that the pattern of Llama 3 and `cl100k_base` cuts. For those vocabularies this is the tokenizer itself.

/// Merging is quadratic, and no token is nearly this long.
const LONGEST_PIECE: usize = 1_024;

/// The tokens of `text`, given the id of any token's bytes. `None` if some byte has no token.
pub(super) fn encode(mut text: &str, id_of: &impl Fn(&[u8]) -> Option<u32>) -> Option<Vec<u32>> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(piece_length(text));
        for chunk in piece.as_bytes().chunks(LONGEST_PIECE) {
            merge(chunk, id_of, &mut tokens)?;
        }
        text = rest;
    }
    Some(tokens)
}

/// Appends the tokens of one piece.
pub(super) fn merge(piece: &[u8], id_of: &impl Fn(&[u8]) -> Option<u32>, tokens: &mut Vec<u32>) -> Option<()> {
    if let Some(whole) = id_of(piece) {
        tokens.push(whole);
        return Some(());
    }
    // Part `i` lies between cuts `i` and `i + 1`; `joined[i]` is the token that parts `i` and `i + 1` would make.
    let mut cuts: Vec<usize> = (0..=piece.len()).collect();
    let mut joined: Vec<Option<u32>> = piece.windows(2).map(id_of).collect();
    while let Some((_, first)) = joined.iter().enumerate().filter_map(|(part, &id)| Some((id?, part))).min() {
        cuts.remove(first + 1);
        joined.remove(first);
        for part in first.saturating_sub(1)..joined.len().min(first + 1) {
            joined[part] = id_of(&piece[cuts[part]..cuts[part + 2]]);
        }
    }
    cuts.windows(2).try_for_each(|part| id_of(&piece[part[0]..part[1]]).map(|id| tokens.push(id)))
}

/// The length of the first piece: a contraction, a word, up to three digits, punctuation, or whitespace.
fn piece_length(text: &str) -> usize {
    let run_end = |from: usize, belongs: fn(char) -> bool| text.len() - text[from..].trim_start_matches(belongs).len();
    let is_newline = |character| matches!(character, '\r' | '\n');
    let is_letter = |character: char| character.is_alphabetic() && !character.is_numeric();
    let is_punctuation = |character: char| !character.is_whitespace() && !character.is_alphanumeric();
    let Some(first) = text.chars().next() else { return 0 };

    let starts_with = |prefix: &&str| text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    if let Some(contraction) = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"].into_iter().find(starts_with) {
        return contraction.len();
    }
    if first.is_numeric() {
        return text.chars().take(3).take_while(|character| character.is_numeric()).map(char::len_utf8).sum();
    }
    let word_end = run_end(first.len_utf8(), is_letter);
    if is_letter(first) || (word_end > first.len_utf8() && !is_newline(first)) {
        return word_end;
    }
    let space = usize::from(first == ' ');
    let punctuation_end = run_end(space, is_punctuation);
    if punctuation_end > space {
        return run_end(punctuation_end, is_newline);
    }
    let blank = &text[..run_end(0, char::is_whitespace)];
    let last = blank.char_indices().next_back().map_or(0, |(index, _)| index);
    match blank.rfind(is_newline) {
        Some(newline) => newline + 1,
        // The last blank goes with the word that follows.
        None if last > 0 && blank.len() < text.len() => last,
        None => blank.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_follow_the_pattern() {
        let pieces = ["{\"", "it", "'LL", "\":", "  ", " go", " ", "123", "4", " -\n\n", " \n", "é", "_id", "  "];
        let text = pieces.concat();
        let mut rest = text.as_str();
        for piece in pieces {
            assert_eq!(&rest[..piece_length(rest)], piece);
            rest = &rest[piece.len()..];
        }
    }

    #[test]
    fn the_lowest_id_merges_first() {
        let tokens = ["a", "b", "c", "bc", "ab", "bcbc"];
        let id_of = |bytes: &[u8]| tokens.iter().position(|token| token.as_bytes() == bytes).map(|id| id as u32);
        assert_eq!(encode("abc", &id_of), Some(vec![0, 3]));
        assert_eq!(encode("abcbcab", &id_of), Some(vec![0, 5, 4]));
        assert_eq!(encode("abd", &id_of), None);
    }
}
