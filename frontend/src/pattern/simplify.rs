//! Copies a tree into a form that makes a smaller automaton. The language stays, though not the order of preference.

use foldhash::HashMap;
use maskwright_ir::{Bounds, Budget, Exceeded};

use super::rewrite::bounds;
use super::{Node, NodeId, Tree};

/// Fewer alternatives gain too little from sharing their beginnings.
const FEWEST_SHARING: usize = 4;

/// The root of the copy, or `root` where a copy would be no better.
pub(crate) fn simplify(tree: &mut Tree, root: NodeId, budget: &Budget) -> Result<NodeId, Exceeded> {
    let may_gain = |id| match *tree.node(id) {
        Node::Alternate(ref branches) => branches.len() >= FEWEST_SHARING,
        Node::Repeat { body, .. } => matches!(tree.node(body), Node::Repeat { .. }),
        ref node => matches!(node, Node::Look { negated: true, .. }),
    };
    if !tree.ids().any(may_gain) {
        return Ok(root);
    }
    let mut copies: Vec<NodeId> = Vec::with_capacity(tree.ids().len());
    let ids = tree.ids();
    let mut copier = Copier { tree, budget, known: HashMap::default() };
    for id in ids {
        let copy = |child: &NodeId| copies[child.index()];
        let copied = match copier.tree.node(id).clone() {
            Node::Concat(parts) => copier.sequence(parts.iter().map(copy).collect())?,
            Node::Alternate(branches) => copier.alternatives(branches.iter().map(copy).collect())?,
            Node::Look { behind, negated, body } => copier.push(Node::Look { behind, negated, body: copy(&body) })?,
            Node::Repeat { body, min, max, .. } => {
                let body = copy(&body);
                copier.push(merged(copier.tree, body, min, max).unwrap_or(Node::Repeat {
                    body,
                    min,
                    max,
                    greedy: true,
                }))?
            }
            leaf => *copier.known.entry(leaf).or_insert(id),
        };
        copies.push(copied);
    }
    Ok(copies[root.index()])
}

struct Copier<'a> {
    tree: &'a mut Tree,
    budget: &'a Budget,
    /// Equal nodes have one copy, so parts can be compared by their ids.
    known: HashMap<Node, NodeId>,
}

impl Copier<'_> {
    fn push(&mut self, node: Node) -> Result<NodeId, Exceeded> {
        self.budget.spend(64 + 4 * node.children().len())?;
        Ok(*self.known.entry(node).or_insert_with_key(|node| self.tree.push(node.clone())))
    }

    /// Joins bans that stand together: `(?!a)(?!b)` is `(?!a|b)`.
    fn sequence(&mut self, parts: Vec<NodeId>) -> Result<NodeId, Exceeded> {
        let banned = |part: &NodeId| match *self.tree.node(*part) {
            Node::Look { behind: false, negated: true, body } => Some(body),
            _ => None,
        };
        let parts: Vec<(NodeId, Option<NodeId>)> = parts.iter().map(|part| (*part, banned(part))).collect();
        let mut joined = Vec::with_capacity(parts.len());
        for run in parts.chunk_by(|a, b| a.1.is_some() && b.1.is_some()) {
            joined.push(if let [(only, _)] = *run {
                only
            } else {
                let body = self.alternatives(run.iter().filter_map(|part| part.1).collect())?;
                self.push(Node::Look { behind: false, negated: true, body })?
            });
        }
        self.push(Node::Concat(joined))
    }

    /// Shares equal beginnings, so that a list of words is a trie: `ab|ac|d|e` is `a(b|c)|d|e`. A thread at its root
    /// then stands for one thread a letter, where it stood for one a word.
    fn alternatives(&mut self, branches: Vec<NodeId>) -> Result<NodeId, Exceeded> {
        if branches.len() < FEWEST_SHARING {
            return self.push(Node::Alternate(branches));
        }
        let parts_of = |branch: NodeId| match self.tree.node(branch) {
            Node::Concat(parts) => parts.clone(),
            _ => vec![branch],
        };
        let mut texts: Vec<Vec<NodeId>> = branches.into_iter().map(parts_of).collect();
        self.budget.spend(texts.iter().map(|text| 32 + 8 * text.len()).sum())?;
        texts.sort_unstable();
        texts.dedup();

        // The forks on the path to the latest text: how many parts lie before each, and its finished branches.
        let mut forks: Vec<(usize, Vec<NodeId>)> = vec![(0, Vec::new())];
        for (index, text) in texts.iter().enumerate() {
            let next = texts.get(index + 1).into_iter().flatten();
            let shared = text.iter().zip(next).take_while(|(a, b)| a == b).count();
            // Closes the forks that the next text does not pass, from the end of this text backwards.
            let (mut end, mut rest) = (text.len(), None);
            loop {
                if forks.last().is_none_or(|fork| fork.0 < shared) {
                    forks.push((shared, Vec::new()));
                }
                let (depth, mut finished) = forks.pop().expect("there is a fork");
                finished.push(self.push(Node::Concat(text[depth..end].iter().copied().chain(rest).collect()))?);
                if depth == shared {
                    forks.push((depth, finished));
                    break;
                }
                (end, rest) = (depth, Some(self.push(Node::Alternate(finished))?));
            }
        }
        self.push(Node::Alternate(forks.swap_remove(0).1))
    }
}

/// A repeat of the repeat `inner` as one, where no count is skipped: `(a{1,40}){1,40}` is `a{1,1600}`.
fn merged(tree: &Tree, inner: NodeId, min: u32, max: Option<u32>) -> Option<Node> {
    let &Node::Repeat { body, min: inner_min, max: inner_max, .. } = tree.node(inner) else { return None };
    let times = |count: u32, inner: Option<u32>| match (count, inner) {
        (0, _) => Some(0),
        (count, inner) => inner.map(|inner| u64::from(count) * u64::from(inner)),
    };
    // The gap between `min` rounds and one more is the widest.
    let next_fewest = (u64::from(min) + 1) * u64::from(inner_min);
    let gapless = max == Some(min) || times(min, inner_max).is_none_or(|most| next_fewest <= most + 1);
    let most = if inner_max == Some(0) { Some(0) } else { max.and_then(|max| times(max, inner_max)) };
    let Bounds { min, max } = bounds(u64::from(min) * u64::from(inner_min), most).filter(|_| gapless)?;
    Some(Node::Repeat { body, min, max: most.map(|_| max), greedy: true })
}
