//! Which bytes lie below each node of a vocabulary's trie, so that a whole subtree can be judged at once.

use maskwright_ir::ByteSet;

use crate::trie::Node;

/// A set of ASCII bytes, whose bit 0 also stands for all other bytes.
pub(crate) type Letters = u128;

pub(crate) fn letters(bytes: ByteSet) -> Letters {
    let [first, second, third, fourth] = bytes.0;
    Letters::from(first) | Letters::from(second) << 64 | Letters::from(third | fourth != 0)
}

pub(crate) fn letter(byte: u8) -> Letters {
    1 << if byte.is_ascii() { byte } else { 0 }
}

/// For each node of a trie, the bytes on the paths below it.
#[derive(Debug)]
pub(crate) struct SubtreeLetters(Vec<Letters>);

impl SubtreeLetters {
    pub fn new(root: Node<'_>) -> Self {
        let mut below = vec![0; root.trie.node_count()];
        for index in (0..below.len()).rev() {
            let children = Node { index: index as u32, ..root }.children();
            below[index] = children.fold(0, |all, (byte, child)| all | letter(byte) | below[child.index as usize]);
        }
        Self(below)
    }

    pub fn below(&self, node: Node<'_>) -> Letters {
        self.0[node.index as usize]
    }
}
