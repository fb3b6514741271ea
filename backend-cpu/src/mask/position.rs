//! A node of a trie and a state of a rule, side by side.

use maskwright_ir::Bounds;

use crate::tables::{Call, State};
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
    /// See [`Scope::ShortOfTest`](crate::memo::Scope::ShortOfTest).
    ShortOfTest,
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
