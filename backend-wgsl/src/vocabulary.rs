//! A vocabulary as words. See `vocabulary.wgsl`.

use maskwright_backend_cpu::{Vocabulary, bits};

use crate::layout::FIRST_NODES;

/// The position of each spelling, and then the other parts, each from the word that its field names.
pub(crate) struct VocabularyWords {
    pub words: Vec<u32>,
    pub spellings: u32,
    pub end_tokens: u32,
    pub nodes: u32,
    pub sorted: u32,
}

impl VocabularyWords {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let (mut positions, mut bytes) = (vec![0], Vec::new());
        for token in 0..vocabulary.size() as u32 {
            bytes.extend_from_slice(vocabulary.spelling(token));
            positions.push(bytes.len() as u32);
        }
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let mut end_tokens = vec![0; vocabulary.mask_words()];
        vocabulary.end_tokens().iter().for_each(|&token| bits::insert(&mut end_tokens, token));
        let (nodes, sorted) = index(vocabulary, &positions);

        let mut words = positions;
        let mut append = |part: &[u32]| {
            words.extend_from_slice(part);
            (words.len() - part.len()) as u32
        };
        let spellings: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let [spellings, end_tokens, nodes, sorted] =
            [&spellings, &end_tokens, nodes.as_flattened(), &sorted].map(&mut append);
        Self { words, spellings, end_tokens, nodes, sorted }
    }
}

/// The nodes for one byte and for two, and the tokens sorted by those bytes, the end tokens first.
fn index(vocabulary: &Vocabulary, positions: &[u32]) -> (Vec<[u32; 4]>, Vec<u32>) {
    let prefix = |token: u32| {
        let spelling = vocabulary.spelling(token);
        &spelling[..spelling.len().min(2)]
    };
    let can_be_allowed = |token: &u32| !prefix(*token).is_empty() || vocabulary.end_tokens().contains(token);
    let mut sorted: Vec<u32> = (0..vocabulary.size() as u32).filter(can_be_allowed).collect();
    sorted.sort_by_key(|&token| prefix(token));

    let (mut nodes, mut first) = (vec![[0; 4]; FIRST_NODES as usize], 0);
    for group in sorted.chunk_by(|&a, &b| prefix(a) == prefix(b)) {
        let (start, bytes) = (positions[group[0] as usize], prefix(group[0]));
        let (number, length) = (nodes.len() as u32, bytes.len() as u32);
        let parent = &mut nodes[bytes.first().map_or(FIRST_NODES as usize - 1, |&byte| byte.into())];
        *parent = [start, start + length.min(1), number - parent[3], parent[3] + 1];
        nodes.push([start, start + length, first, group.len() as u32]);
        first += group.len() as u32;
    }
    (nodes, sorted)
}
