//! Which bytes lie below each node of a vocabulary's trie, so that a whole subtree can be judged at once.

use crate::trie::Node;

/// A set of ASCII bytes, whose bit 0 also stands for all other bytes.
pub(crate) type Letters = u128;

pub(crate) const FOREIGN: Letters = 1;

#[inline]
pub(crate) fn letter(byte: u8) -> Letters {
    1 << if byte.is_ascii() { byte } else { 0 }
}

/// How many bytes of a character are missing after `byte`, when `missing` were before.
pub(crate) fn missing_after(missing: u8, byte: u8) -> u8 {
    match byte {
        0x80..0xC0 => missing.saturating_sub(1),
        _ => (byte.leading_ones() as u8).saturating_sub(1),
    }
}

/// What lies below each node of a trie.
#[derive(Debug)]
pub(crate) struct SubtreeLetters {
    below: Vec<Letters>,
    cuts_character: Vec<bool>,
}

impl SubtreeLetters {
    pub fn new(root: Node<'_>) -> Self {
        let (count, node) = (root.trie.node_count(), |index: usize| Node { index: index as u32, ..root });
        let mut missing = vec![0; count];
        for index in 0..count {
            for (byte, child) in node(index).children() {
                missing[child.index as usize] = missing_after(missing[index], byte);
            }
        }
        let (mut below, mut cuts_character) = (vec![0; count], vec![false; count]);
        for index in (0..count).rev() {
            cuts_character[index] = missing[index] > 0 && !node(index).tokens_here().is_empty();
            for (byte, child) in node(index).children() {
                below[index] |= letter(byte) | below[child.index as usize];
                cuts_character[index] |= cuts_character[child.index as usize];
            }
        }
        Self { below, cuts_character }
    }

    /// Reads what it knows of the first child of `node`, for a [`Frontier`](crate::mask::Frontier).
    #[inline]
    pub fn fetch_children(&self, node: Node<'_>) -> u32 {
        node.children().next().map_or(0, |(_, child)| self.below(child) as u32 ^ child.rank())
    }

    /// The bytes on the paths below `node`.
    #[inline]
    pub fn below(&self, node: Node<'_>) -> Letters {
        self.below[node.index as usize]
    }

    /// Whether a token at or below `node` ends inside a character.
    #[inline]
    pub fn cuts_character(&self, node: Node<'_>) -> bool {
        self.cuts_character[node.index as usize]
    }
}
