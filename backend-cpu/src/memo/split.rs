//! What a state does with the tokens below a trie node.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use maskwright_ir::ByteSet;
use smallvec::SmallVec;

use crate::trie::{Node, Trie};

/// Many tokens, as a whole mask.
#[derive(Debug)]
pub(crate) struct Bitmap {
    /// No other bitmap has it.
    pub id: u64,
    pub words: Box<[u32]>,
}

impl Bitmap {
    pub fn new(words: Box<[u32]>) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), words })
    }
}

/// The union of a bitmap and a short list, which may repeat tokens.
#[derive(Debug, Default)]
pub(crate) struct TokenSet {
    pub bitmap: Option<Arc<Bitmap>>,
    /// Those of literal text mostly lie in place, which spares an allocation at a miss and a cache line at a hit.
    pub list: SmallVec<[u32; 10]>,
}

impl TokenSet {
    fn heap_bytes(&self) -> usize {
        if self.list.spilled() { size_of_val(&*self.list) } else { 0 }
    }
}

/// The tokens below a node may leave the rule there.
#[derive(Debug)]
pub(crate) struct Exit {
    trie: Arc<Trie>,
    index: u32,
    /// They passed a test of registers on the way, or must pass one to leave.
    pub unsure: bool,
}

impl Exit {
    pub fn new(node: Node<'_>, unsure: bool) -> Self {
        Self { trie: Arc::clone(node.trie), index: node.index, unsure }
    }

    #[inline]
    pub fn node(&self) -> Node<'_> {
        Node { trie: &self.trie, index: self.index }
    }
}

/// Tokens, split by one state and its count. It holds for any stack and any registers.
#[derive(Debug, Default)]
pub(crate) struct Split {
    /// The tokens that end inside the rule.
    pub accepted: TokenSet,
    /// Those that do if the registers allow, which only the interpreter can tell.
    pub unsure: Option<Box<TokenSet>>,
    /// What is left of the tokens that leave the rule, to be split again at its return points.
    pub exits: Box<[Exit]>,
    /// The bytes with which its tokens make a claim that was taken to pass, if any do.
    pub trusted_bytes: Option<Box<ByteSet>>,
    /// It was given up, and holds nothing: tokens cross from rule to rule at too many nodes, as under `name name`.
    pub is_tangled: bool,
}

impl Split {
    pub fn tangled() -> Self {
        Self { is_tangled: true, ..Self::default() }
    }

    /// Its size without bitmaps and tries, which are counted where they are made.
    pub fn own_bytes(&self) -> usize {
        size_of::<Self>()
            + self.accepted.heap_bytes()
            + self.unsure.as_ref().map_or(0, |set| size_of::<TokenSet>() + set.heap_bytes())
            + size_of_val(&*self.exits)
    }
}

/// One pass of a leaf's state over the vocabulary's trie, with no count binding.
pub(crate) struct Precedent {
    /// For each node, the distance of the state there from its body. It is 0 where the pass does not settle the subtree.
    pub states: Vec<u32>,
    /// For each node, the ticks on the way to it.
    pub ticks: Vec<u8>,
    /// For each token by rank, its ticks and the fewest with which the rule can finish after it.
    pub needs: Vec<u8>,
}

impl Precedent {
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.states) + self.ticks.len() + self.needs.len()
    }
}
