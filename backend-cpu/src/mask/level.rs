//! Matches the children of one trie node with the byte edges of one state.

use maskwright_ir::Bounds;

use super::position::Position;
use crate::tables::{Edge, State};
use crate::trie::{Children, Node};

/// One level of a descent into the trie.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    /// Those still to be tried.
    pub children: Children<'a>,
    pub state: State<'a>,
    pub bounds: Bounds,
    /// A test lay on the way here.
    pub unsure: bool,
    /// The descent began here.
    pub is_top: bool,
}

impl<'a> Level<'a> {
    #[inline]
    pub fn new(at: Position<'a>, unsure: bool) -> Self {
        Self { children: at.node.children(), state: at.state, bounds: at.bounds, unsure, is_top: true }
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.children.peek().is_none()
    }

    /// The next child that an edge reads, with its byte and the first such edge.
    #[inline(always)]
    pub fn next_step(&mut self) -> Option<(u8, Node<'a>, Edge<'a>)> {
        // With an index, a byte costs one lookup. Without, the edges are few, and the children between them are skipped.
        if self.state.is_indexed() {
            return self.children.find_map(|(byte, child)| Some((byte, child, self.state.indexed_edge(byte)?)));
        }
        for edge in self.state.edges() {
            if self.children.peek()? <= edge.high() {
                self.children.skip_below(edge.low());
                if self.children.peek()? <= edge.high() {
                    let (byte, child) = self.children.next()?;
                    // In literal text, this spares coming back to each level.
                    if self.state.edge_count() == 1 && byte == edge.high() {
                        self.children.skip_all();
                    }
                    return Some((byte, child, edge));
                }
            }
        }
        None
    }
}
