//! How far terminals look before their own start. Each past that a boundary keeps multiplies scans and rules.
//!
//! Most lookbehinds stay inside their terminal, as that of `/".*?(?<!\\)"/` does, and then no boundary need keep one.

use super::terminal::{Terminal, Texts};
use crate::regex::{Node, NodeId, Tree};

/// The most characters that some terminal looks at before its start, and the widest lookbehind.
pub(super) struct Hindsight {
    before_start: u64,
    widest: u64,
}

impl Hindsight {
    pub fn of(tree: &Tree, terminals: &[Terminal]) -> Self {
        let (mut reaches, mut widest) = (Vec::<u64>::with_capacity(tree.ids().len()), 0);
        for node in tree.ids().map(|id| tree.node(id)) {
            let inside = |child: &NodeId| reaches[child.index()];
            let reach = match node {
                Node::Start => u64::MAX,
                &Node::Look { behind: true, body, .. } => tree.width(body).max,
                Node::Concat(parts) => parts
                    .iter()
                    .rfold(0, |later: u64, part| later.saturating_sub(tree.width(*part).min).max(inside(part))),
                _ => node.children().iter().map(inside).max().unwrap_or(0),
            };
            reaches.push(reach);
            widest = widest.max(reach);
        }
        let reach = |it: &Terminal| if let Texts::Regex { root, .. } = it.texts { reaches[root.index()] } else { 0 };
        Self { before_start: terminals.iter().map(reach).max().unwrap_or(0), widest }
    }

    /// Whether any terminal sees the text before it.
    pub fn crosses_boundaries(&self) -> bool {
        self.before_start > 0
    }

    /// Whether the scan of `root` is the same after any text.
    pub fn is_lost_on(&self, root: NodeId, tree: &Tree) -> bool {
        !self.crosses_boundaries() || !tree.has_assertions(root) && tree.width(root).min >= self.widest
    }
}
