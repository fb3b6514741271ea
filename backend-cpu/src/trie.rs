//! A flat trie of tokens, or of what is left of them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use maskwright_ir::ByteSet;

/// The last `length` bytes of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Suffix {
    pub token: u32,
    pub length: u32,
}

/// A node's children lie side by side, and so do the tokens of its subtree, its own first.
#[derive(Clone, Copy, Debug, Default)]
struct Record {
    first_child: u32,
    first_token: u32,
    /// Where its own tokens end.
    first_token_below: u32,
    end_token: u32,
    /// Its position in `child_bytes`, if it has that many children.
    wide: u32,
    children: u16,
    /// The longest path below, or `u16::MAX` for any longer.
    height: u16,
}

/// A node with this many children keeps the set of their bytes.
const WIDE_FROM: u16 = 6;

#[derive(Debug)]
pub(crate) struct Trie {
    /// Adding a node's index gives a number that no other node of any trie has.
    first_id: u64,
    records: Vec<Record>,
    /// The byte that leads to each node.
    bytes: Vec<u8>,
    parents: Vec<u32>,
    depths: Vec<u32>,
    child_bytes: Vec<ByteSet>,
    tokens: Vec<u32>,
    /// The node at which each of `tokens` ends, and its depth.
    ends: Vec<u32>,
    lengths: Vec<u32>,
}

impl Trie {
    /// Holds `suffixes`, none of them empty, of the tokens that `spelling` spells.
    pub fn new<'a>(suffixes: impl IntoIterator<Item = Suffix>, spelling: impl Fn(u32) -> &'a [u8]) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);

        // The first eight bytes, the length up to nine and the token sort as one number. Only longer texts then need more.
        let with_text = |Suffix { token, length }| {
            let whole = spelling(token);
            (u128::from(length.min(9)) << 32 | u128::from(token), &whole[whole.len() - length as usize..])
        };
        let mut sorted: Vec<(u128, &[u8])> = suffixes.into_iter().map(with_text).collect();
        for (key, text) in &mut sorted {
            let head: u64 = text.iter().take(8).zip((0..8).rev()).map(|(&byte, at)| u64::from(byte) << (8 * at)).sum();
            *key |= u128::from(head) << 64;
        }
        sorted.sort_unstable_by_key(|entry| entry.0);
        for alike in sorted.chunk_by_mut(|a, b| a.0 >> 32 == b.0 >> 32).filter(|alike| alike[0].1.len() > 8) {
            alike.sort_unstable_by_key(|&(key, text)| (text, key));
        }
        sorted.dedup_by_key(|(key, text)| (*key, text.len()));

        let mut trie = Self {
            first_id: 0,
            records: vec![Record { end_token: sorted.len() as u32, ..Record::default() }],
            bytes: vec![0],
            parents: vec![0],
            depths: vec![0],
            child_bytes: Vec::new(),
            tokens: sorted.iter().map(|entry| entry.0 as u32).collect(),
            ends: vec![0; sorted.len()],
            lengths: sorted.iter().map(|entry| entry.1.len() as u32).collect(),
        };
        let mut pending = vec![0];
        while let Some(index) = pending.pop() {
            trie.add_children(index, |entry, depth| match sorted[entry] {
                (key, text) if depth < text.len().min(8) => Some(key.to_be_bytes()[depth]),
                (_, text) => text.get(depth).copied(),
            });
            pending.extend(trie.children_of(index).rev());
        }
        for index in (0..trie.records.len()).rev() {
            let heights = trie.children_of(index).map(|child| trie.records[child].height.saturating_add(1));
            trie.records[index].height = heights.max().unwrap_or(0);
        }
        trie.first_id = NEXT_ID.fetch_add(trie.records.len() as u64, Ordering::Relaxed);
        Arc::new(trie)
    }

    fn add_children(&mut self, index: usize, byte_of: impl Fn(usize, usize) -> Option<u8>) {
        let (mut record, depth) = (self.records[index], self.depths[index]);
        let (first, end) = (record.first_token as usize, record.end_token as usize);
        let mut next = (first..end).find(|&entry| byte_of(entry, depth as usize).is_some()).unwrap_or(end);
        self.ends[first..next].fill(index as u32);
        record.first_token_below = next as u32;
        record.first_child = self.records.len() as u32;
        while next < end
            && let Some(byte) = byte_of(next, depth as usize)
        {
            let after = (next + 1..end).find(|&entry| byte_of(entry, depth as usize) != Some(byte)).unwrap_or(end);
            self.records.push(Record { first_token: next as u32, end_token: after as u32, ..Record::default() });
            self.bytes.push(byte);
            self.parents.push(index as u32);
            self.depths.push(depth + 1);
            record.children += 1;
            next = after;
        }
        if record.children >= WIDE_FROM {
            record.wide = self.child_bytes.len() as u32;
            self.child_bytes.push(self.bytes[record.first_child as usize..].iter().copied().collect());
        }
        self.records[index] = record;
    }

    /// The indices of a node's children, all greater than its own.
    #[inline]
    pub fn children_of(&self, index: usize) -> Range<usize> {
        let record = &self.records[index];
        record.first_child as usize..record.first_child as usize + usize::from(record.children)
    }

    pub fn node_count(&self) -> usize {
        self.records.len()
    }

    pub fn heap_bytes(&self) -> usize {
        size_of::<Self>()
            + self.records.capacity() * (size_of::<Record>() + 9)
            + self.child_bytes.capacity() * size_of::<ByteSet>()
            + self.tokens.len() * 12
    }
}

/// A node of a trie. It stands for the tokens below it, each with the bytes that are still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub trie: &'a Arc<Trie>,
    pub index: u32,
}

impl<'a> Node<'a> {
    #[inline]
    pub fn root(trie: &'a Arc<Trie>) -> Self {
        Self { trie, index: 0 }
    }

    #[inline]
    fn record(self) -> &'a Record {
        &self.trie.records[self.index as usize]
    }

    /// A number that no other node of any trie has.
    #[inline]
    pub fn id(self) -> u64 {
        self.trie.first_id + u64::from(self.index)
    }

    /// How many bytes lead to it.
    #[inline]
    pub fn depth(self) -> u32 {
        self.trie.depths[self.index as usize]
    }

    /// The most bytes that a token below has left.
    #[inline]
    pub fn height(self) -> u32 {
        if self.record().height == u16::MAX { u32::MAX } else { self.record().height.into() }
    }

    #[inline(always)]
    pub fn child_count(self) -> u32 {
        self.record().children.into()
    }

    /// How many tokens of the trie sort before those here and below.
    #[inline(always)]
    pub fn rank(self) -> u32 {
        self.record().first_token
    }

    /// The ranks of the tokens here and below.
    #[inline]
    pub fn ranks(self) -> Range<u32> {
        self.record().first_token..self.record().end_token
    }

    /// The ranks of the tokens that go on.
    #[inline]
    pub fn ranks_below(self) -> Range<u32> {
        self.record().first_token_below..self.record().end_token
    }

    /// The tokens that end here.
    #[inline(always)]
    pub fn tokens_here(self) -> &'a [u32] {
        &self.trie.tokens[self.record().first_token as usize..self.record().first_token_below as usize]
    }

    /// The tokens that go on.
    #[inline]
    pub fn tokens_below(self) -> &'a [u32] {
        &self.trie.tokens[self.record().first_token_below as usize..self.record().end_token as usize]
    }

    /// The tokens that end here or go on.
    #[inline]
    pub fn tokens_here_and_below(self) -> &'a [u32] {
        &self.trie.tokens[self.record().first_token as usize..self.record().end_token as usize]
    }

    /// The tokens that end here or go on, each with what it had left at `ancestor`.
    pub fn suffixes_from(self, ancestor: Self) -> impl ExactSizeIterator<Item = Suffix> + use<'a> {
        let (trie, depth) = (&**self.trie, self.trie.depths[ancestor.index as usize]);
        let entries = self.record().first_token as usize..self.record().end_token as usize;
        entries.map(move |entry| Suffix { token: trie.tokens[entry], length: trie.lengths[entry] - depth })
    }

    #[inline(always)]
    fn labels(self) -> &'a [u8] {
        &self.trie.bytes[self.trie.children_of(self.index as usize)]
    }

    /// The bytes that lead to a child.
    #[inline]
    pub fn child_bytes(self) -> ByteSet {
        if self.record().children >= WIDE_FROM {
            self.trie.child_bytes[self.record().wide as usize]
        } else {
            self.labels().iter().copied().collect()
        }
    }

    /// The nodes below this one, which has children.
    pub fn descendants(self) -> Descendants<'a> {
        let (trie, record) = (&**self.trie, self.record());
        let token_ends = &trie.ends[record.first_token_below as usize..record.end_token as usize];
        let nodes = record.first_child as usize..=token_ends.iter().fold(0, |last, &end| end.max(last)) as usize;
        Descendants {
            first: record.first_child,
            parents: &trie.parents[nodes.clone()],
            bytes: &trie.bytes[nodes],
            token_ends,
        }
    }

    /// Whether a child has one of `bytes`.
    #[inline]
    pub fn has_child_in(self, bytes: &ByteSet) -> bool {
        if self.record().children >= WIDE_FROM {
            self.child_bytes().intersects(bytes)
        } else {
            self.labels().iter().any(|&byte| bytes.contains(byte))
        }
    }

    #[inline]
    pub fn children(self) -> Children<'a> {
        Children { labels: self.labels(), next: Self { trie: self.trie, index: self.record().first_child } }
    }

    /// The child that `byte` leads to.
    #[inline]
    pub fn child(self, byte: u8) -> Option<Self> {
        let position = self.labels().binary_search(&byte).ok()?;
        Some(Self { trie: self.trie, index: self.record().first_child + position as u32 })
    }

    /// The children whose bytes lie from `low` to `high`.
    #[inline]
    pub fn children_within(self, low: u8, high: u8) -> impl Iterator<Item = (u8, Self)> {
        let mut children = self.children();
        children.skip_below(low);
        children.take_while(move |&(byte, _)| byte <= high)
    }
}

/// The nodes below a node. They lie side by side, each after its parent.
pub(crate) struct Descendants<'a> {
    /// The index of the first.
    pub first: u32,
    pub parents: &'a [u32],
    pub bytes: &'a [u8],
    /// For each of the [tokens below](Node::tokens_below), the node where it ends.
    pub token_ends: &'a [u32],
}

/// Each child of a node with its byte, in rising order.
#[derive(Clone, Copy)]
pub(crate) struct Children<'a> {
    labels: &'a [u8],
    next: Node<'a>,
}

impl Children<'_> {
    /// The byte of the next child.
    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.labels.first().copied()
    }

    #[inline]
    pub fn skip_below(&mut self, low: u8) {
        if self.peek().is_some_and(|byte| byte < low) {
            let skipped = self.labels.partition_point(|&byte| byte < low);
            self.labels = &self.labels[skipped..];
            self.next.index += skipped as u32;
        }
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = (u8, Node<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (byte, child) = (*self.labels.split_off_first()?, self.next);
        self.next.index += 1;
        Some((byte, child))
    }
}
