//! A vocabulary in the order of its spellings, and as words. See `vocabulary.wgsl`.

use std::ops::Range;
use std::sync::Arc;

use maskwright_backend_cpu::{Vocabulary, bits};

use crate::layout::{FIRST_NODES, NODE_FIELDS, NODE_LEVELS, Shape, TOKEN_BITS};

/// Testing this few tokens is as quick as testing the nodes between them.
const FEW_TOKENS: usize = 24;

/// The tokens of a batch.
#[derive(Clone, Debug)]
pub struct Tokens {
    /// Their spellings, and behind them those of their [aliases](Vocabulary::with_aliases).
    pub index: Arc<Vocabulary>,
    /// The token that each alias stands for, in rising order.
    pub owners: Vec<u32>,
}

impl Tokens {
    /// The width of the logits.
    pub(crate) fn size(&self) -> usize {
        self.index.size() - self.owners.len()
    }
}

impl From<Arc<Vocabulary>> for Tokens {
    fn from(index: Arc<Vocabulary>) -> Self {
        Self { index, owners: Vec::new() }
    }
}

/// One of the sorted readings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub token: u32,
    /// How many bytes it shares with the one before.
    pub shared: u32,
    /// The next place whose entry shares fewer with the one before it.
    next_shallower: u32,
}

/// The readings that can be allowed, sorted by their spellings, the end tokens first.
#[derive(Debug)]
pub(crate) struct Sorted {
    pub tokens: Tokens,
    pub entries: Vec<Entry>,
    /// The places of those that begin with each byte, and then those of the end tokens.
    pub by_first_byte: Vec<Range<usize>>,
}

impl Sorted {
    pub fn new(tokens: Tokens) -> Self {
        let index = &tokens.index;
        let (mut entries, mut previous) = (Vec::new(), &[][..]);
        let mut by_first_byte = vec![0..0; FIRST_NODES as usize];
        // The index's trie has its tokens in this order.
        for (place, &token) in index.end_tokens().iter().chain(index.tokens_extending(&[])).enumerate() {
            let spelling = index.spelling(token);
            let shared = spelling.iter().zip(previous).take_while(|(a, b)| a == b).count() as u32;
            entries.push(Entry { token, shared, next_shallower: 0 });
            let group = &mut by_first_byte[spelling.first().map_or(FIRST_NODES as usize - 1, |&byte| byte.into())];
            *group = place - group.len()..place + 1;
            previous = spelling;
        }
        let mut sorted = Self { tokens, entries, by_first_byte };
        for place in (0..sorted.entries.len()).rev() {
            let shared = sorted.entries[place].shared as usize;
            let next = if shared == 0 { sorted.entries.len() } else { sorted.end_of_prefix(place, shared) };
            sorted.entries[place].next_shallower = next as u32;
        }
        sorted
    }

    /// The first place after `place` whose reading lacks the first `length` bytes of the one there. `length` is not 0.
    pub fn end_of_prefix(&self, place: usize, length: usize) -> usize {
        let mut end = place + 1;
        while let Some(entry) = self.entries.get(end).filter(|entry| entry.shared as usize >= length) {
            end = entry.next_shallower as usize;
        }
        end
    }

    pub fn spelling(&self, place: usize) -> &[u8] {
        self.tokens.index.spelling(self.entries[place].token)
    }

    /// The first words of the buffer `vocabulary`. It notes in `shape` where their parts begin.
    pub fn words(&self, shape: &mut Shape) -> Vec<u32> {
        let Tokens { index, owners } = &self.tokens;
        let (mut positions, mut bytes) = (vec![0], Vec::new());
        for reading in 0..index.size() as u32 {
            bytes.extend_from_slice(index.spelling(reading));
            positions.push(bytes.len() as u32);
        }
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let spellings: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let mut end_tokens = vec![0; index.mask_words()];
        index.end_tokens().iter().for_each(|&token| bits::insert(&mut end_tokens, token));
        let (nodes, mut sorted, mut places) = (self.nodes(&positions), Vec::new(), vec![0; index.size()]);
        for (place, entry) in (0..).zip(&self.entries) {
            sorted.push(entry.token | entry.shared.min(u8::MAX.into()) << TOKEN_BITS);
            places[entry.token as usize] = place;
        }

        let mut words = positions;
        let append = |part: &[u32]| {
            words.extend_from_slice(part);
            (words.len() - part.len()) as u32
        };
        [shape.spellings, shape.end_tokens, shape.nodes, shape.sorted, shape.places, shape.owners] =
            [&spellings, &end_tokens, nodes.as_flattened(), &sorted, &places, owners].map(append);
        (shape.sorted_count, shape.aliases) = (sorted.len() as u32, owners.len() as u32);
        words
    }

    /// The nodes, level by level. Those of the first always have children, which picking counts on.
    fn nodes(&self, positions: &[u32]) -> Vec<[u32; NODE_FIELDS as usize]> {
        let mut pending: Vec<(Range<usize>, usize)> = self.by_first_byte.iter().map(|it| (it.clone(), 1)).collect();
        let mut nodes = Vec::new();
        while let Some((places, level)) = pending.get(nodes.len()).cloned() {
            let first = self.entries[places.clone()].first().map(|entry| entry.token);
            let start = first.map_or(0, |token| positions[token as usize]);
            let length = first.map_or(0, |token| self.tokens.index.spelling(token).len().min(level));
            let first_child = pending.len();
            if level == 1 || places.len() > FEW_TOKENS && length == level && level < NODE_LEVELS as usize {
                let mut place = places.start;
                while place < places.end {
                    let end = self.end_of_prefix(place, level + 1);
                    pending.push((place..end, level + 1));
                    place = end;
                }
            }
            let rest = [places.start, places.len(), first_child, pending.len() - first_child].map(|it| it as u32);
            nodes.push([start, start + length as u32, rest[0], rest[1], rest[2], rest[3]]);
        }
        nodes
    }
}
