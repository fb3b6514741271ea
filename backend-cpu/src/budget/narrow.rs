//! Removes from a mask the tokens that cost too much, by walking the vocabulary's trie with the machine.
//!
//! Where [any text of some bytes fares alike](super::even), the subtrees of just those bytes are kept or removed whole.

use maskwright_ir::ByteSet;

use super::even::{Even, SubtreeBytes};
use super::stack::StackCosts;
use crate::vocabulary::trie::Node;
use crate::{Machine, Vocabulary, bits};

/// Walking this few tokens is quicker than looking for even bytes.
const FEW_TOKENS: usize = 200;

pub(super) struct Narrowed {
    /// A cost that no token left in the mask leads above.
    pub ceiling: u32,
    pub lost_tokens: bool,
}

/// A node to visit, and how things stand at its parent.
struct Visit<'a> {
    node: Node<'a>,
    byte: u8,
    depth: usize,
    known_stacks: usize,
    even: Option<Even>,
}

struct Narrower<'a> {
    machine: &'a mut Machine,
    vocabulary: &'a Vocabulary,
    subtrees: &'a SubtreeBytes,
    stack: &'a mut StackCosts,
    allowance: u32,
    mask: &'a mut [u32],
    pending: Vec<Visit<'a>>,
    narrowed: Narrowed,
}

/// Leaves in `mask` the tokens after which `machine` costs at most `allowance`.
pub(super) fn run(
    machine: &mut Machine,
    vocabulary: &Vocabulary,
    stack: &mut StackCosts,
    allowance: u32,
    mask: &mut [u32],
) -> Narrowed {
    let subtrees = vocabulary.subtree_bytes.get_or_init(|| SubtreeBytes::new(vocabulary.root()));
    let (depth, known_stacks) = (machine.depth(), stack.extent());
    let narrowed = Narrowed { ceiling: 0, lost_tokens: false };
    let mut narrower =
        Narrower { machine, vocabulary, subtrees, stack, allowance, mask, pending: Vec::new(), narrowed };
    narrower.look_below(vocabulary.root(), None);
    while let Some(visit) = narrower.pending.pop() {
        narrower.visit(visit);
    }
    narrower.machine.rewind_to(depth);
    narrower.stack.truncate(known_stacks);
    narrower.narrowed
}

impl<'a> Narrower<'a> {
    fn visit(&mut self, Visit { node, byte, depth, known_stacks, even }: Visit<'a>) {
        self.machine.rewind_to(depth);
        self.stack.truncate(known_stacks);
        if !self.machine.step_byte(byte) {
            return;
        }
        if !node.tokens_here().is_empty() {
            let cost = even.map_or_else(|| self.stack.cost(self.machine, self.vocabulary), |even| even.cost);
            self.judge(node.tokens_here(), cost);
        }
        if node.child_count() > 0 {
            self.look_below(node, even);
        }
    }

    /// Settles or schedules the children of `node`, which the machine has come to.
    fn look_below(&mut self, node: Node<'a>, inherited: Option<Even>) {
        let is_large = node.tokens_below().len() > FEW_TOKENS;
        let even = match inherited {
            None if is_large => Even::find(self.machine, self.vocabulary, self.stack, self.allowance, node.height()),
            _ => inherited,
        };
        let candidates = if node.child_count() > 4 { self.machine.candidate_bytes() } else { ByteSet::ALL };
        let (depth, known_stacks) = (self.machine.depth(), self.stack.extent());
        for (byte, child) in node.children().filter(|&(byte, _)| candidates.contains(byte)) {
            match even.filter(|even| even.has(byte)) {
                Some(even) if even.covers(self.subtrees, child) => {
                    self.judge(child.tokens_here(), even.cost);
                    self.judge(child.tokens_below(), even.cost);
                }
                even => self.pending.push(Visit { node: child, byte, depth, known_stacks, even }),
            }
        }
    }

    fn judge(&mut self, tokens: &[u32], cost: u32) {
        if cost <= self.allowance {
            self.narrowed.ceiling = self.narrowed.ceiling.max(cost);
        } else {
            for &token in tokens {
                self.narrowed.lost_tokens |= bits::contains(self.mask, token);
                self.mask[token as usize / 32] &= !(1 << (token % 32));
            }
        }
    }
}
