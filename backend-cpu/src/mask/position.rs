//! A node of a trie and a state of a rule, side by side.

use maskwright_ir::Bounds;

use crate::tables::{Call, Edge, State};
use crate::trie::Node;

/// Walking this few tokens is quicker than keeping their split.
const FEW_TOKENS: usize = 24;

/// The part of a node's tokens that a walk is about.
#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    All,
    /// Those for which this filtered call is made.
    Called(Call<'a>),
    /// See [`Scope::InItem`](crate::memo::Scope::InItem).
    InItem,
    /// See [`Scope::ShortOfFinish`](crate::memo::Scope::ShortOfFinish).
    ShortOfFinish,
    /// See [`Scope::UpToClaim`](crate::memo::Scope::UpToClaim).
    UpToClaim,
}

/// The tokens below `node`, about to be read from `state`.
#[derive(Clone, Copy)]
pub(super) struct Position<'a> {
    pub node: Node<'a>,
    pub state: State<'a>,
    pub bounds: Bounds,
}

impl<'a> Position<'a> {
    #[inline]
    pub fn has_few_tokens(&self) -> bool {
        self.node.tokens_below().len() <= FEW_TOKENS
    }

    /// Gives `take` each child that is wanted and that an edge reads, with its byte and the first such edge.
    #[inline(always)]
    pub fn for_each_step(&self, is_wanted: impl Fn(Node<'a>) -> bool, mut take: impl FnMut(u8, Node<'a>, Edge<'a>)) {
        let (mut children, mut edges) = (self.node.children(), self.state.edges().peekable());
        // With an index, a byte costs one lookup. Without, the edges are few, and the children between them are skipped.
        let is_indexed = self.state.is_indexed();
        loop {
            if !is_indexed {
                let Some(byte) = children.peek() else { return };
                while edges.next_if(|edge| edge.high() < byte).is_some() {}
                let Some(edge) = edges.peek() else { return };
                if byte < edge.low() {
                    children.skip_below(edge.low());
                    continue;
                }
            }
            let Some((byte, child)) = children.next() else { return };
            if is_wanted(child)
                && let Some(edge) = if is_indexed { self.state.indexed_edge(byte) } else { edges.peek().copied() }
            {
                take(byte, child, edge);
            }
        }
    }

    /// The call whose callee the state [covers](crate::layout::state::COVERS), where that holds and is of use.
    #[inline]
    pub fn covered_call(&self) -> Option<Call<'a>> {
        self.state.covered_call().filter(|_| self.bounds == Bounds::ANY && !self.has_few_tokens())
    }

    /// Follows text that leaves no choice, which is one path of the trie and not worth a split. Gives `take` the tokens
    /// that end on the way, and returns the position of any that go further.
    #[inline]
    pub fn past_literal(mut self, mut take: impl FnMut(&[u32])) -> Option<Self> {
        while self.bounds == Bounds::ANY
            && let Some(edge) = self.state.literal_edge()
        {
            (self.node, self.state) = (self.node.child(edge.low())?, edge.target());
            take(self.node.tokens_here());
        }
        (self.node.child_count() > 0).then_some(self)
    }
}
