//! A model's tokens, indexed for masks.

pub(crate) mod classes;
pub(crate) mod letters;
mod spelling;

use std::fmt;
use std::sync::{Arc, OnceLock};

use maskwright_ir::special;

use self::classes::ClassIndex;
use self::letters::SubtreeLetters;
use self::spelling::Alphabet;
pub use self::spelling::Unspellable;
use crate::memo::Memo;
use crate::trie::{Node, Suffix, Trie};

/// The tokens of a model, with the masks that all its grammars share.
pub struct Vocabulary {
    spellings: Spellings,
    end_tokens: Vec<u32>,
    size: usize,
    trie: Arc<Trie>,
    most_in_a_token: [u32; 256],
    pub(crate) classes: ClassIndex,
    pub(crate) alphabet: Alphabet,
    pub(crate) memo: Memo,
    /// The work that following threads may take in one step.
    pub(crate) step_work: u64,
    /// A mask with more threads than this is swept at once.
    pub(crate) most_split_threads: usize,
    /// Made when a token limit first binds.
    pub(crate) subtree_letters: OnceLock<SubtreeLetters>,
}

impl Vocabulary {
    /// Indexes `tokens`, whose ids are their positions, for masks of at least `size` bits and memos of `memo_bytes`.
    ///
    /// The ids in `end_tokens` end the text, and those in `special_tokens` match only where a grammar names them. The
    /// caller sees to it that all ids lie within the size, and that the tokens have under 2 GB together.
    pub fn new(
        tokens: &[impl AsRef<[u8]>],
        end_tokens: &[u32],
        special_tokens: &[u32],
        size: usize,
        memo_bytes: usize,
    ) -> Self {
        Self::index(Spellings::new(tokens, end_tokens, special_tokens), end_tokens, size.max(tokens.len()), memo_bytes)
    }

    /// These tokens, and behind them an *alias* for each of `names`: a further token that reads as if the one named were
    /// special. Unless `are_text`, those named, which are sorted, read as nothing. The two vocabularies share no masks.
    pub fn with_aliases(&self, names: &[(u32, Vec<u8>)], are_text: bool, memo_bytes: usize) -> Self {
        let mut spellings = Spellings { bytes: Vec::new(), offsets: vec![0] };
        for token in 0..self.spellings.offsets.len() as u32 - 1 {
            if are_text || names.binary_search_by_key(&token, |name| name.0).is_err() {
                spellings.bytes.extend_from_slice(self.spellings.get(token));
            }
            spellings.offsets.push(spellings.bytes.len() as u32);
        }
        spellings.offsets.resize(self.size + 1, spellings.bytes.len() as u32);
        for (token, name) in names {
            spellings.bytes.extend(special::spell(*token, name));
            spellings.offsets.push(spellings.bytes.len() as u32);
        }
        Self::index(spellings, &self.end_tokens, self.size + names.len(), memo_bytes).with_step_work(self.step_work)
    }

    fn index(spellings: Spellings, end_tokens: &[u32], size: usize, memo_bytes: usize) -> Self {
        let whole = (0..spellings.offsets.len() as u32 - 1)
            .map(|token| Suffix { token, length: spellings.get(token).len() as u32 });
        let trie = Trie::new(whole.filter(|suffix| suffix.length > 0), |token| spellings.get(token));
        Self {
            classes: ClassIndex::new(Node::root(&trie), size.div_ceil(32), |token| spellings.get(token)),
            alphabet: Alphabet::new(Node::root(&trie), |token| spellings.get(token)),
            most_in_a_token: spellings.most_of_each_byte(),
            memo: Memo::new(memo_bytes),
            step_work: u64::MAX,
            most_split_threads: 32,
            subtree_letters: OnceLock::new(),
            end_tokens: end_tokens.to_vec(),
            spellings,
            size,
            trie,
        }
    }

    /// Bounds the work of one step. Past it, a [`Matcher`](crate::Matcher) narrows. At first there is no bound.
    #[must_use]
    pub fn with_step_work(mut self, work: u64) -> Self {
        self.step_work = work;
        self
    }

    /// Has every mask swept, as otherwise only those of tangled grammars are, so that tests can judge sweeps on all.
    #[must_use]
    pub fn without_splits(mut self) -> Self {
        self.most_split_threads = 0;
        self
    }

    /// How many bits a mask has.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// How many words a mask has.
    #[inline]
    pub fn mask_words(&self) -> usize {
        self.size.div_ceil(32)
    }

    /// The tokens that end the text.
    #[inline]
    pub fn end_tokens(&self) -> &[u32] {
        &self.end_tokens
    }

    /// The bytes that `token` feeds to the machine: see [`special`]. An end token has none, and neither has a token
    /// that is never allowed.
    #[inline]
    pub fn spelling(&self, token: u32) -> &[u8] {
        self.spellings.get(token)
    }

    /// The tokens whose spelling begins `bytes`, each with its length, from the shortest to the longest.
    pub fn tokens_beginning<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = (u32, usize)> {
        self.path(bytes)
            .zip(1..)
            .flat_map(|(node, length)| node.tokens_here().iter().map(move |&token| (token, length)))
    }

    /// The tokens whose spelling begins with `bytes` and goes on.
    pub fn tokens_extending(&self, bytes: &[u8]) -> &[u32] {
        std::iter::once(self.root()).chain(self.path(bytes)).nth(bytes.len()).map_or(&[], Node::tokens_below)
    }

    /// How often one token holds `byte` at most.
    pub(crate) fn most_in_a_token(&self, byte: u8) -> u32 {
        self.most_in_a_token[usize::from(byte)]
    }

    /// How many bytes the memos of this vocabulary and its grammars hold.
    pub fn memo_bytes(&self) -> usize {
        self.memo.used_bytes()
    }

    #[inline]
    pub(crate) fn root(&self) -> Node<'_> {
        Node::root(&self.trie)
    }

    /// Whether `node` lies in the trie of whole tokens, and not in one of leftovers.
    #[inline]
    pub(crate) fn holds(&self, node: Node<'_>) -> bool {
        Arc::ptr_eq(node.trie, &self.trie)
    }

    fn path<'a>(&'a self, bytes: &[u8]) -> impl Iterator<Item = Node<'a>> {
        bytes.iter().scan(self.root(), |node, &byte| {
            *node = node.child(byte)?;
            Some(*node)
        })
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Vocabulary");
        fields.field("size", &self.size).field("end_tokens", &self.end_tokens).finish_non_exhaustive()
    }
}

struct Spellings {
    bytes: Vec<u8>,
    /// Token `t` is spelled `bytes[offsets[t]..offsets[t + 1]]`.
    offsets: Vec<u32>,
}

impl Spellings {
    fn new(tokens: &[impl AsRef<[u8]>], end_tokens: &[u32], special_tokens: &[u32]) -> Self {
        let set = |ids: &[u32]| ids.iter().copied().collect::<foldhash::HashSet<u32>>();
        let (end_tokens, special_tokens) = (set(end_tokens), set(special_tokens));
        let mut spellings = Self { bytes: Vec::new(), offsets: vec![0] };
        for (token, text) in (0..).zip(tokens.iter().map(AsRef::as_ref)) {
            let holds_mark = text.iter().any(|&byte| byte == special::OPEN || byte == special::CLOSE);
            if holds_mark || end_tokens.contains(&token) {
                // It feeds nothing.
            } else if special_tokens.contains(&token) {
                spellings.bytes.extend(special::spell(token, text));
            } else {
                spellings.bytes.extend_from_slice(text);
            }
            spellings.offsets.push(spellings.bytes.len() as u32);
        }
        spellings
    }

    fn most_of_each_byte(&self) -> [u32; 256] {
        let (mut most, mut counts) = ([0; 256], [0; 256]);
        for text in (0..self.offsets.len() as u32 - 1).map(|token| self.get(token)) {
            text.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
            for byte in text.iter().map(|&byte| usize::from(byte)) {
                most[byte] = most[byte].max(std::mem::take(&mut counts[byte]));
            }
        }
        most
    }

    #[inline]
    fn get(&self, token: u32) -> &[u8] {
        match self.offsets.get(token as usize..) {
            Some(&[begin, end, ..]) => &self.bytes[begin as usize..end as usize],
            _ => &[],
        }
    }
}
