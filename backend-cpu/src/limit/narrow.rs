//! Removes from a mask the tokens that an allowance does not admit, by walking the vocabulary's trie with the machine.
//!
//! Where [any text of some bytes fares alike](super::even), the subtrees of just those bytes are kept or removed whole.

use maskwright_ir::ByteSet;

use super::even::{Even, Explorer};
use super::price::{Allowance, Price};
use super::sheet::Openness;
use super::stack::Pricer;
use crate::trie::Node;
use crate::vocabulary::letters::{SubtreeLetters, letter};
use crate::{Machine, Thread, Vocabulary};

/// Walking this few tokens is quicker than looking for even bytes.
const FEW_TOKENS: usize = 200;

#[derive(Default)]
pub(super) struct Narrowed {
    /// No token left in the mask leads to a price that is higher in any field.
    pub highest: Price,
    /// Tokens that were removed although they get on with what is owed, and do not end in open text.
    pub denied: Vec<u32>,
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
    subtrees: &'a SubtreeLetters,
    pricer: &'a mut Pricer,
    allowance: Allowance,
    mask: &'a mut [u32],
    pending: Vec<Visit<'a>>,
    narrowed: Narrowed,
}

pub(super) fn run(
    machine: &mut Machine,
    vocabulary: &Vocabulary,
    pricer: &mut Pricer,
    allowance: Allowance,
    mask: &mut [u32],
) -> Narrowed {
    let subtrees = vocabulary.subtree_letters.get_or_init(|| SubtreeLetters::new(vocabulary.root()));
    let (depth, known_stacks, narrowed) = (machine.depth(), pricer.stacks.extent(), Narrowed::default());
    let mut narrower =
        Narrower { machine, vocabulary, subtrees, pricer, allowance, mask, pending: Vec::new(), narrowed };
    narrower.look_below(vocabulary.root(), None);
    while let Some(visit) = narrower.pending.pop() {
        narrower.visit(visit);
    }
    narrower.machine.rewind_to(depth);
    narrower.pricer.stacks.truncate(known_stacks);
    narrower.narrowed
}

impl<'a> Narrower<'a> {
    fn visit(&mut self, Visit { node, byte, depth, known_stacks, even }: Visit<'a>) {
        self.machine.rewind_to(depth);
        self.pricer.stacks.truncate(known_stacks);
        if !self.machine.step_byte(byte) {
            return;
        }
        if !node.tokens_here().is_empty() {
            let price = even.map_or_else(
                || self.pricer.price(self.machine, self.vocabulary, self.allowance.tokens),
                |even| even.price,
            );
            if !self.judge(node.tokens_here(), price) && even.is_none() && self.gets_on(price) {
                self.narrowed.denied.extend(node.tokens_here());
            }
        }
        if node.child_count() > 0 {
            self.look_below(node, even);
        }
    }

    fn gets_on(&self, price: Price) -> bool {
        let tables = self.machine.tables();
        let is_in_text =
            |thread: &Thread| self.pricer.costs.sheet.openness(tables.state(thread.state)) > Openness::Number;
        price.rank < self.allowance.rank && !self.machine.threads().iter().any(is_in_text)
    }

    /// Settles or schedules the children of `node`, which the machine has come to.
    fn look_below(&mut self, node: Node<'a>, inherited: Option<Even>) {
        let candidates = if node.child_count() > 4 { self.machine.candidate_bytes() } else { ByteSet::ALL };
        let children = || node.children().filter(|&(byte, _)| candidates.contains(byte));
        // A literal or an enum leads to few tokens, however many lie below. Walking them tells which choices are denied.
        let is_wide = |thread: &Thread| {
            self.machine.tables().state(thread.state).edges().any(|edge| edge.high() - edge.low() >= 3)
        };
        let even = match inherited {
            None if node.tokens_below().len() > FEW_TOKENS && self.machine.threads().iter().any(is_wide) => {
                let (vocabulary, allowance, longest) = (self.vocabulary, self.allowance, node.height());
                Explorer { machine: self.machine, vocabulary, pricer: self.pricer, allowance, longest }.find()
            }
            _ => inherited,
        };
        let (depth, known_stacks) = (self.machine.depth(), self.pricer.stacks.extent());
        for (byte, child) in children() {
            match even.filter(|even| even.letters & letter(byte) != 0) {
                Some(even) if self.subtrees.below(child) & !even.letters == 0 => {
                    self.judge(child.tokens_here(), even.price);
                    self.judge(child.tokens_below(), even.price);
                }
                even => self.pending.push(Visit { node: child, byte, depth, known_stacks, even }),
            }
        }
    }

    /// Removes `tokens` unless `price` is admitted, and says whether it is.
    fn judge(&mut self, tokens: &[u32], price: Price) -> bool {
        let is_admitted = self.allowance.admits(price);
        if is_admitted {
            self.narrowed.highest = self.narrowed.highest.zip(price, u32::max);
        } else {
            tokens.iter().for_each(|&token| self.mask[token as usize / 32] &= !(1 << (token % 32)));
        }
        is_admitted
    }
}
