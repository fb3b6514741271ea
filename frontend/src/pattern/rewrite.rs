//! Rewrites of a tree that keep its language, though not its order of preference.

use maskwright_ir::Bounds;

use super::char_set::CharSet;
use super::{Node, NodeId, Tree};

/// Up to this count, unrolling a repeat is as cheap as counting it.
const SMALL_COUNT: u32 = 16;

/// The nodes that `root` matches in turn, with nested sequences opened.
pub(crate) fn sequence(tree: &Tree, root: NodeId) -> Vec<NodeId> {
    let (mut parts, mut pending) = (Vec::new(), vec![root]);
    while let Some(id) = pending.pop() {
        match tree.node(id) {
            Node::Concat(children) => pending.extend(children.iter().rev()),
            _ => parts.push(id),
        }
    }
    parts
}

/// The texts in which `root` matches somewhere.
pub(crate) fn anywhere(tree: &mut Tree, root: NodeId) -> NodeId {
    let mut parts = sequence(tree, root);
    let any_character = tree.class(CharSet::all());
    let any_text = tree.repeat(any_character, 0, None);
    match parts.first() {
        Some(&first) if *tree.node(first) == Node::Start => _ = parts.remove(0),
        _ => parts.insert(0, any_text),
    }
    match parts.last() {
        Some(&last) if *tree.node(last) == Node::End => _ = parts.pop(),
        _ => parts.push(any_text),
    }
    tree.push(Node::Concat(parts))
}

/// Turns large counts into bounds on the whole text's length, where they mean no more than that.
pub(crate) fn extract_length(tree: &mut Tree, root: NodeId) -> (NodeId, Bounds) {
    let mut parts = count_runs(tree, root);
    let mut length = uncount(tree, &mut parts);
    // A lookahead from the start to the end, as in `^(?=.{1,253}$)`, measures the whole text too.
    for part in &mut parts {
        if tree.width(*part).max > 0 {
            break;
        }
        let &Node::Look { behind: false, negated: false, body } = tree.node(*part) else { continue };
        let mut ahead = sequence(tree, body);
        if ahead.last().is_some_and(|&last| *tree.node(last) == Node::End) {
            let Bounds { min, max } = uncount(tree, &mut ahead);
            length = Bounds { min: length.min.max(min), max: length.max.min(max) };
            let body = tree.push(Node::Concat(ahead));
            *part = tree.push(Node::Look { behind: false, negated: false, body });
        }
    }
    // A maximum that no text this short can pass need not be counted.
    for part in &mut parts {
        if let &Node::Repeat { body, min, max: Some(max), .. } = tree.node(*part)
            && length.max != Bounds::UNLIMITED
            && tree.width(body).min.saturating_mul(u64::from(max) + 1) > length.max.into()
        {
            *part = tree.repeat(body, min, None);
        }
    }
    (tree.push(Node::Concat(parts)), length)
}

/// The sequence of `root`, with each long run of one class written as a repeat.
fn count_runs(tree: &mut Tree, root: NodeId) -> Vec<NodeId> {
    let parts = sequence(tree, root);
    let is_same_class =
        |&a: &NodeId, &b: &NodeId| matches!(tree.node(a), Node::Class(_)) && tree.node(a) == tree.node(b);
    let runs: Vec<&[NodeId]> = parts.chunk_by(is_same_class).collect();
    let mut counted = Vec::new();
    for run in runs {
        match u32::try_from(run.len()) {
            Ok(count) if count > SMALL_COUNT => counted.push(tree.repeat(run[0], count, Some(count))),
            _ => counted.extend(run),
        }
    }
    counted
}

/// Trades the count of one part for bounds on the length of all, if the others have a fixed width: `a[bc]{1,99}` is
/// `a[bc]*` with a length from 2 to 100.
fn uncount(tree: &mut Tree, parts: &mut [NodeId]) -> Bounds {
    let whole = tree.push(Node::Concat(parts.to_vec()));
    let is_fixed = |part: NodeId| tree.width(part).fixed().is_some();
    if parts.iter().filter(|&&part| !is_fixed(part)).count() <= 1
        && let Some(widest) = parts.iter_mut().max_by_key(|part| (!is_fixed(**part), tree.width(**part).max))
        && let &Node::Repeat { body, min, max, .. } = tree.node(*widest)
        && max.unwrap_or(min) > SMALL_COUNT
        && tree.width(body).fixed().is_some_and(|width| width > 0)
        && let Some(length) = bounds(tree.width(whole).min, max.map(|_| tree.width(whole).max))
    {
        *widest = tree.repeat(body, 0, None);
        return length;
    }
    Bounds::ANY
}

/// These counts as bounds, if a counter can hold them.
pub(crate) fn bounds(min: u64, max: Option<u64>) -> Option<Bounds> {
    let fit = |count: u64| u32::try_from(count).ok().filter(|&count| count < Bounds::UNLIMITED);
    Some(Bounds { min: fit(min)?, max: max.map_or(Some(Bounds::UNLIMITED), fit)? })
}
