//! Tokens by the characters that they hold, so that `[a-z0-9]+` takes a few vector operations and not a walk.

use std::ops::Range;

use maskwright_ir::ByteSet;

use crate::bits;
use crate::trie::{Node, Trie};

/// A set of character classes. A character's class follows from its first byte.
pub(crate) type Classes = u128;

/// Control characters, and bytes that are not UTF-8. Tokens that hold one are always walked.
const ODD: u8 = 0;

/// A space that begins a token. Nearly half of a vocabulary has one, and grammars often read it apart from the rest.
const LEADING_SPACE: u8 = 127;

/// Each of these begins a class that runs to the next. They set apart what patterns treat specially: the Unicode
/// spaces and line ends under C2, E1, E2, E3 and EF, and the large scripts.
const LEAD_CLASSES: [u8; 17] =
    [0xC2, 0xC3, 0xC4, 0xCE, 0xD0, 0xD2, 0xD8, 0xE0, 0xE1, 0xE2, 0xE3, 0xE4, 0xEA, 0xEE, 0xEF, 0xF0, 0xF1];

const CLASS_OF: [u8; 256] = {
    let (mut table, mut byte, mut class, mut leads) = ([ODD; 256], 0, ODD, 0);
    while byte <= 0xF4 {
        let stands_alone = matches!(byte, b'\t' | b'\n' | b'\r' | b' '..=b'~');
        let begins_class = leads < LEAD_CLASSES.len() && LEAD_CLASSES[leads] == byte;
        leads += begins_class as usize;
        class += (stands_alone || begins_class) as u8;
        if stands_alone || leads > 0 {
            table[byte as usize] = class;
        }
        byte += 1;
    }
    table
};

/// The classes from that of one first byte to that of another.
pub(crate) const fn classes_between((low, high): (u8, u8)) -> Classes {
    (2 << CLASS_OF[high as usize]) - (1 << CLASS_OF[low as usize])
}

const fn classes_of(bytes: &[u8]) -> Classes {
    match *bytes {
        [] => 0,
        [byte, ref rest @ ..] => 1 << CLASS_OF[byte as usize] | classes_of(rest),
    }
}

/// Classes that patterns mostly leave out together. With a mask for each, a name takes a dozen passes and not sixty.
const GROUPS: [Classes; 8] = [
    classes_between((b'0', b'9')),
    classes_between((b'A', b'F')),
    classes_between((b'G', b'Z')),
    classes_between((b'a', b'f')),
    classes_between((b'g', b'z')),
    classes_between((0xC2, 0xF4)),
    classes_of(b"\t\n\r\"<>\\^`{|}"),
    classes_of(b"!#$%&'()*+,;=?[]~"),
];

/// The ASCII letters.
pub(crate) const LETTERS: [(u8, u8); 2] = [(b'A', b'Z'), (b'a', b'z')];
/// The first bytes of *foreign* characters: those beyond ASCII, but for the blocks that hold spaces.
pub(crate) const FOREIGN: [(u8, u8); 2] = [(0xC3, 0xE0), (0xE4, 0xF4)];
/// Foreign words are looked for from each of the first few bytes of a token.
pub(crate) const FOREIGN_OFFSETS: u32 = 3;

pub(crate) fn bytes_of(ranges: [(u8, u8); 2]) -> ByteSet {
    ByteSet::range(ranges[0].0, ranges[0].1) | ByteSet::range(ranges[1].0, ranges[1].1)
}

/// Tokens are told apart by their length up to this many characters.
pub(crate) const LONGEST_COUNTED: u32 = 32;

fn continues(byte: u8) -> bool {
    matches!(byte, 0x80..=0xBF)
}

/// What one token holds, or all the tokens of a subtree together.
#[derive(Clone, Copy, Debug, Default)]
struct Contents {
    classes: Classes,
    characters: u32,
}

impl Contents {
    fn of(token: &[u8]) -> Self {
        // A token may end inside a character.
        let is_text = str::from_utf8(token).err().is_none_or(|error| error.error_len().is_none());
        let mut contents = Self { classes: Classes::from(!is_text) << ODD, characters: 0 };
        for (at, &byte) in token.iter().enumerate().filter(|&(_, &byte)| !continues(byte)) {
            contents.classes |= 1 << if (at, byte) == (0, b' ') { LEADING_SPACE } else { CLASS_OF[usize::from(byte)] };
            contents.characters += 1;
        }
        contents
    }
}

#[derive(Debug)]
pub(crate) struct ClassIndex {
    mask_words: usize,
    /// For each class, a mask of the tokens that hold it.
    holding: Vec<u32>,
    /// For each of [`GROUPS`], a mask of the tokens that hold any of it.
    holding_any: Vec<u32>,
    /// For each length up to [`LONGEST_COUNTED`], a mask of the tokens no longer than that. Then one of all tokens.
    no_longer: Vec<u32>,
    /// For each node of the vocabulary's trie, the classes of the tokens in its subtree.
    subtree_classes: Vec<Classes>,
    /// The same, without the characters before the node's own byte.
    tail_classes: Vec<Classes>,
    /// For each node, the most characters of a token in its subtree, or `u8::MAX` for more.
    subtree_characters: Vec<u8>,
    /// For each offset, the ranks of the tokens that go on from there with any letters and then a foreign character.
    foreign_words: [Vec<u32>; FOREIGN_OFFSETS as usize],
}

impl ClassIndex {
    pub fn new<'a>(root: Node<'_>, mask_words: usize, spelling: impl Fn(u32) -> &'a [u8]) -> Self {
        let trie: &Trie = root.trie;
        let mut index = Self {
            mask_words,
            holding: vec![0; Classes::BITS as usize * mask_words],
            holding_any: vec![0; GROUPS.len() * mask_words],
            no_longer: vec![0; (LONGEST_COUNTED as usize + 2) * mask_words],
            subtree_classes: vec![0; trie.node_count()],
            tail_classes: vec![0; trie.node_count()],
            subtree_characters: vec![0; trie.node_count()],
            foreign_words: std::array::from_fn(|_| vec![0; root.tokens_below().len().div_ceil(32)]),
        };
        let foreign = bytes_of(FOREIGN);
        for (rank, text) in (0..).zip(root.tokens_below()).map(|(rank, &token)| (rank, spelling(token))) {
            for (offset, ranks) in index.foreign_words.iter_mut().enumerate().filter(|_| !text.is_ascii()) {
                let after_letters = text.iter().skip(offset).find(|byte| !byte.is_ascii_alphabetic());
                if after_letters.is_some_and(|&byte| foreign.contains(byte)) {
                    bits::insert(ranks, rank);
                }
            }
        }
        for node in (0..trie.node_count()).rev() {
            let (mut classes, mut characters) = (0, 0);
            for &token in (Node { index: node as u32, ..root }).tokens_here() {
                let contents = Contents::of(spelling(token));
                index.add(token, contents);
                (classes, characters) = (contents.classes, contents.characters.try_into().unwrap_or(u8::MAX));
            }
            let mut tail = classes & 1 << ODD;
            for (byte, child) in (Node { index: node as u32, ..root }).children() {
                let child = child.index as usize;
                index.tail_classes[child] |= Classes::from(!continues(byte)) << CLASS_OF[usize::from(byte)];
                tail |= index.tail_classes[child];
                classes |= index.subtree_classes[child];
                characters = characters.max(index.subtree_characters[child]);
            }
            (index.subtree_classes[node], index.subtree_characters[node]) = (classes, characters);
            index.tail_classes[node] = tail;
        }
        for (group, union) in GROUPS.into_iter().zip(index.holding_any.chunks_mut(mask_words.max(1))) {
            members(group).for_each(|class| bits::unite(union, &index.holding[class * mask_words..]));
        }
        for word in mask_words..index.no_longer.len() {
            index.no_longer[word] |= index.no_longer[word - mask_words];
        }
        index
    }

    fn add(&mut self, token: u32, Contents { classes, characters }: Contents) {
        bits::insert(&mut self.no_longer[characters.min(LONGEST_COUNTED + 1) as usize * self.mask_words..], token);
        members(classes).for_each(|class| bits::insert(&mut self.holding[class * self.mask_words..], token));
    }

    /// The classes whose characters all begin with one of `first_bytes`.
    pub fn classes_within(first_bytes: ByteSet) -> Classes {
        let all = !(1 << ODD | Classes::from(!first_bytes.contains(b' ')) << LEADING_SPACE);
        (!first_bytes).iter().fold(all, |classes, byte| classes & !(1 << CLASS_OF[usize::from(byte)]))
    }

    /// The classes of the characters that hold one of `bytes`.
    pub fn classes_touching(bytes: ByteSet) -> Classes {
        let touched = |byte| if continues(byte) { Classes::MAX } else { 1 << CLASS_OF[usize::from(byte)] };
        bytes.iter().fold(0, |classes, byte| classes | touched(byte))
    }

    /// Whether the tokens of a node of the vocabulary's trie may hold one of `classes`, from the node's own byte on.
    #[inline]
    pub fn has_tail_among(&self, node: u32, classes: Classes) -> bool {
        classes == Classes::MAX || self.tail_classes[node as usize] & classes != 0
    }

    /// `classes`, for tokens whose leading space was read before.
    pub fn after_space(classes: Classes) -> Classes {
        classes | 1 << LEADING_SPACE
    }

    /// The ranks of the tokens that go on from `offset` with any letters and then a foreign character.
    pub fn foreign_words(&self, offset: u32) -> &[u32] {
        &self.foreign_words[offset as usize]
    }

    /// Reads what [`has_tail_within`](Self::has_tail_within) will of the children of `node`.
    #[inline]
    pub fn fetch_tails(&self, node: Node<'_>) -> u32 {
        fetch(&self.tail_classes, node)
    }

    /// Reads what [`is_within`](Self::is_within) will of the children of `node`.
    #[inline]
    pub fn fetch_subtrees(&self, node: Node<'_>) -> u32 {
        fetch(&self.subtree_classes, node)
    }

    /// A mask of all the tokens of the trie.
    pub fn all_tokens(&self) -> &[u32] {
        &self.no_longer[(LONGEST_COUNTED as usize + 1) * self.mask_words..]
    }

    /// A mask of the tokens that begin with a space.
    pub fn beginning_with_space(&self) -> &[u32] {
        &self.holding[usize::from(LEADING_SPACE) * self.mask_words..]
    }

    /// Whether the tokens of a node of the vocabulary's trie, to which `byte` leads, are just `classes` from there on.
    #[inline]
    pub fn has_tail_within(&self, byte: u8, node: u32, classes: Classes) -> bool {
        self.tail_classes[node as usize] & !classes == 0 && !continues(byte)
    }

    /// A mask of the tokens that hold only `classes`, and no more than `characters`, if that is given.
    pub fn tokens_within(&self, classes: Classes, characters: Option<u32>) -> Box<[u32]> {
        let row = characters.unwrap_or(LONGEST_COUNTED + 1) as usize;
        let mut mask: Box<[u32]> = self.no_longer[row * self.mask_words..][..self.mask_words].into();
        let mut excluded = self.subtree_classes[0] & !classes;
        for (index, group) in GROUPS.into_iter().enumerate().filter(|(_, group)| group & classes == 0) {
            bits::subtract(&mut mask, &self.holding_any[index * self.mask_words..]);
            excluded &= !group;
        }
        members(excluded).for_each(|class| bits::subtract(&mut mask, &self.holding[class * self.mask_words..]));
        mask
    }

    /// Whether [`tokens_within`](Self::tokens_within) holds the whole subtree of a node of the vocabulary's trie.
    #[inline]
    pub fn is_within(&self, node: u32, classes: Classes, characters: Option<u32>) -> bool {
        self.subtree_classes[node as usize] & !classes == 0
            && characters.is_none_or(|most| u32::from(self.subtree_characters[node as usize]) <= most)
    }
}

fn members(classes: Classes) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(classes), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// Reads the classes of the first, the middle and the last child of `node`. The processor fetches their neighbours.
#[inline]
fn fetch(classes: &[Classes], node: Node<'_>) -> u32 {
    let Range { start, end } = node.trie.children_of(node.index as usize);
    [start, (start + end) / 2, end].into_iter().fold(0, |sum, at| sum ^ classes[at.min(end - 1)] as u32)
}
