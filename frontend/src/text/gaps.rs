//! Spares a search the threads that a gap near one of its open ends would start.
//!
//! Wherever `\w.{0,100}\d` matches, it also matches from the last `\w` before that digit. So the gap need not read `\w`,
//! and one thread is inside it where there was one for each letter.

use crate::pattern::{Node, NodeId, Tree, sequence};

/// A pattern that is found in the same texts as `root`.
pub(super) fn tighten(tree: &mut Tree, root: NodeId) -> NodeId {
    let mut parts = sequence(tree, root);
    for _ in ["the beginning", "the end"] {
        if let [outer, gap, ..] = &mut parts[..]
            && let one = one_round(tree, *outer)
            && let &Node::Repeat { body, min: 0, max: max @ Some(_), .. } = tree.node(*gap)
            && let (&Node::Class(marker), &Node::Class(filler)) = (tree.node(one), tree.node(body))
        {
            let others = tree.class(tree.set(filler).intersect(&tree.set(marker).complement()));
            (*outer, *gap) = (one, tree.repeat(others, 0, max));
        }
        parts.reverse();
    }
    tree.push(Node::Concat(parts))
}

/// `part` itself, or the body of a repeat of which a search needs only one round.
fn one_round(tree: &Tree, part: NodeId) -> NodeId {
    if let Node::Repeat { body, min: 1, .. } = *tree.node(part) { body } else { part }
}
