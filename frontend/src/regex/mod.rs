//! A regex constraint as rules: one leaf, or where repeats are large, counted rules that call leaves.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use maskwright_ir::{
    Accept, Automaton, AutomatonBuilder, Bounds, Budget, Exceeded, Label, Leaf, Rule, RuleId, StateId,
};

pub(crate) use crate::pattern::extract_length;
pub use crate::pattern::{Dialect, Flags, Node, NodeId, SetId, Tree, Width, open_repeats};
use crate::pattern::{bounds, sequence, simplify};
use crate::text::Language;
use crate::{Context, Diagnostic};

/// A repeat that would unroll to more characters than this is counted.
const LARGE: u64 = 256;
/// Within a counted repeat, another is counted too if a round could end or go on at more places than this.
const MOST_OPEN_ENDS: u32 = 6;

/// Lowers the texts that `pattern` matches as a whole.
pub fn lower(pattern: &str, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    lower_in(Dialect::Whole, pattern, context)
}

pub(crate) fn lower_in(dialect: Dialect, pattern: &str, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let budget = context.budget;
    let mut tree = Tree::default();
    let root = tree.parse(pattern, dialect, Flags::default(), budget)?;
    if !Sizes::of(&tree).holds_large[root.index()] {
        // The same as below, but cached.
        return Ok(Language::pattern(pattern, dialect, budget)?.add_utf8(context)?);
    }
    Ok(lower_tree(tree, root, context)?)
}

/// Lowers the texts that `root` matches as a whole.
pub(crate) fn lower_tree(mut tree: Tree, root: NodeId, context: &mut Context<'_>) -> Result<RuleId, Exceeded> {
    let budget = context.budget;
    let root = simplify(&mut tree, root, budget)?;
    let root = without_outer_anchors(&mut tree, root);
    let (unbounded, length) = extract_length(&mut tree, root);
    // An assertion sees past the part that it stands in, so such a pattern cannot be taken apart.
    if length != Bounds::ANY || tree.has_assertions(root) {
        return Language::of_tree(&tree, unbounded, budget)?.with_length(length).add_utf8(context);
    }
    let mut lowering = Lowering { sizes: Sizes::of(&tree), tree, context, pending: Vec::new() };
    let start = lowering.rule(root)?;
    while let Some((id, node)) = lowering.pending.pop() {
        let rule = lowering.expand(node)?;
        lowering.context.module.define(id, rule);
    }
    Ok(start)
}

/// Drops the `^` and `$` that always hold around a whole text.
fn without_outer_anchors(tree: &mut Tree, root: NodeId) -> NodeId {
    let ends_text = |id: NodeId| match *tree.node(id) {
        Node::Look { behind: false, negated: false, body } => match sequence(tree, body)[..] {
            [newline, end] => matches!(tree.node(newline), Node::Repeat { min: 0, .. }) && *tree.node(end) == Node::End,
            _ => false,
        },
        ref node => *node == Node::End,
    };
    let mut parts = sequence(tree, root);
    parts.pop_if(|&mut last| ends_text(last));
    parts.drain(..parts.iter().take_while(|&&part| *tree.node(part) == Node::Start).count());
    tree.push(Node::Concat(parts))
}

/// Which nodes are too large to unroll.
struct Sizes {
    is_large: Vec<bool>,
    holds_large: Vec<bool>,
}

impl Sizes {
    fn of(tree: &Tree) -> Self {
        let mut sizes = Self { is_large: Vec::new(), holds_large: Vec::new() };
        let mut unrolled: Vec<u64> = Vec::new();
        for node in tree.ids().map(|id| tree.node(id)) {
            let once = node.children().iter().map(|child| unrolled[child.index()]).fold(0, u64::saturating_add).max(1);
            let copies = if let &Node::Repeat { min, max, .. } = node { max.unwrap_or(min).max(1) } else { 1 };
            let size = once.saturating_mul(copies.into());
            let is_large = copies > 1 && size > LARGE;
            unrolled.push(size);
            sizes.is_large.push(is_large);
            sizes.holds_large.push(is_large || node.children().iter().any(|child| sizes.holds_large[child.index()]));
        }
        sizes
    }

    /// Takes the repeats within `body` that allow many counts for large, and says whether there are any.
    fn enlarge_within(&mut self, body: NodeId, tree: &Tree, budget: &Budget) -> Result<bool, Exceeded> {
        let (mut within, mut pending) = (BTreeSet::new(), vec![body]);
        while let Some(id) = pending.pop() {
            budget.spend(8)?;
            pending.extend(within.insert(id).then(|| tree.node(id).children()).into_iter().flatten());
        }
        for id in within {
            let node = tree.node(id);
            self.is_large[id.index()] |=
                matches!(*node, Node::Repeat { min, max: Some(max), .. } if max - min >= MOST_OPEN_ENDS);
            self.holds_large[id.index()] =
                self.is_large[id.index()] || node.children().iter().any(|child| self.holds_large[child.index()]);
        }
        Ok(self.holds_large[body.index()])
    }
}

/// Whether a text of `once` can both go on, and end before another, in many states.
fn has_many_open_ends(once: &Automaton) -> bool {
    let first = once.bytes_read(StateId::START);
    let is_open = |&state: &StateId| once.accept(state) == Accept::Yes && once.bytes_read(state).intersects(&first);
    once.states().filter(is_open).count() > MOST_OPEN_ENDS as usize
}

struct Lowering<'a, 'b> {
    tree: Tree,
    sizes: Sizes,
    context: &'a mut Context<'b>,
    /// Rules that are declared, each for a node that holds a large repeat.
    pending: Vec<(RuleId, NodeId)>,
}

impl Lowering<'_, '_> {
    fn holds_large(&self, node: NodeId) -> bool {
        self.sizes.holds_large.get(node.index()).is_some_and(|&holds| holds)
    }

    fn leaf(&self, node: NodeId) -> Result<Rule, Exceeded> {
        Language::of_tree(&self.tree, node, self.context.budget)?.utf8(self.context.budget)
    }

    fn rule(&mut self, node: NodeId) -> Result<RuleId, Exceeded> {
        if !self.holds_large(node) {
            return Language::of_tree(&self.tree, node, self.context.budget)?.add_utf8(self.context);
        }
        let id = self.context.module.declare();
        self.pending.push((id, node));
        Ok(id)
    }

    /// Rules for `children`, with each run of small ones joined into one leaf.
    fn runs(&mut self, children: &[NodeId], join: fn(Vec<NodeId>) -> Node) -> Result<Vec<RuleId>, Exceeded> {
        let runs: Vec<&[NodeId]> = children.chunk_by(|&a, &b| !self.holds_large(a) && !self.holds_large(b)).collect();
        let rule = |run: &[NodeId]| {
            let joined = self.tree.push(join(run.to_vec()));
            self.rule(joined)
        };
        runs.into_iter().map(rule).collect()
    }

    fn expand(&mut self, node: NodeId) -> Result<Rule, Exceeded> {
        let mut builder = AutomatonBuilder::default();
        match self.tree.node(node).clone() {
            Node::Concat(parts) => {
                let parts = self.runs(&parts, Node::Concat)?;
                let end = parts.into_iter().fold(StateId::START, |state, part| builder.then(state, Label::call(part)));
                builder.set_accept(end, Accept::Yes);
            }
            Node::Alternate(branches) => {
                let end = builder.state();
                builder.set_accept(end, Accept::Yes);
                for branch in self.runs(&branches, Node::Alternate)? {
                    builder.edge(StateId::START, Label::call(branch), end);
                }
            }
            Node::Repeat { body, min, max, .. } => {
                return self.repeat(body, min, max, self.sizes.is_large[node.index()]);
            }
            _ => return self.leaf(node),
        }
        Ok(Rule::own("regex", builder.finish()))
    }

    fn repeat(&mut self, body: NodeId, min: u32, max: Option<u32>, is_large: bool) -> Result<Rule, Exceeded> {
        let (budget, width) = (self.context.budget, self.tree.width(body));
        // Rounds that read nothing make up any minimum.
        let rounds = Bounds { min: if width.min == 0 { 0 } else { min }, max: max.unwrap_or(Bounds::UNLIMITED) };
        if !self.holds_large(body) {
            let characters = |width: u64| bounds(width * u64::from(min), max.map(|max| width * u64::from(max)));
            if let Some(length) = width.fixed().filter(|width| (1..=LARGE).contains(width)).and_then(characters) {
                let any_number = self.tree.repeat(body, 0, None);
                return Ok(self.leaf(any_number)?.counted(length));
            }
            let once = self.leaf(body)?;
            // Unrolled, `(.{1,80}\n?){1,20}` has a thread for each byte at which its last line may have begun. Threads
            // that differ only in their counts dominate each other, which leaves two.
            let may_call = width.min > 0 || max.is_none_or(|max| u64::from(max) <= LARGE);
            if !(may_call
                && has_many_open_ends(once.automaton())
                && self.sizes.enlarge_within(body, &self.tree, budget)?)
            {
                return Ok(Rule::shared("repeat", Leaf::new(self.ticking_rounds(once.automaton())?)).counted(rounds));
            }
        }
        let (mut builder, call) = (AutomatonBuilder::default(), Label::call(self.rule(body)?));
        if is_large && width.min > 0 {
            builder.edge(StateId::START, call.ticking(), StateId::START);
            builder.set_accept(StateId::START, Accept::Yes);
            return Ok(Rule::own("repeat", builder.finish()).counted(rounds));
        }
        let (mut state, calls) = (StateId::START, max.unwrap_or(rounds.min));
        budget.check_states(calls as usize)?;
        budget.spend(8 * calls as usize)?;
        for done in 0..calls {
            builder.set_accept(state, if done >= rounds.min { Accept::Yes } else { Accept::No });
            state = builder.then(state, call);
        }
        builder.set_accept(state, Accept::Yes);
        if max.is_none() {
            builder.edge(state, call, state);
        }
        Ok(Rule::own("repeat", builder.finish()))
    }

    /// Any number of texts of `once` that are not empty, each ticking at its first byte.
    fn ticking_rounds(&self, once: &Automaton) -> Result<Automaton, Exceeded> {
        let mut builder = AutomatonBuilder::default();
        let copy = |state: StateId| StateId(state.0 + 1);
        let mut between_rounds = vec![StateId::START];
        for state in once.states() {
            let from = builder.state();
            for edge in once.edges(state) {
                builder.edge(from, Label { ticks: false, ..edge.label }, copy(edge.target));
            }
            between_rounds.extend((once.accept(state) == Accept::Yes).then_some(from));
        }
        for from in between_rounds {
            self.context.budget.spend(4 * once.edges(StateId::START).len())?;
            builder.set_accept(from, Accept::Yes);
            for edge in once.edges(StateId::START) {
                builder.edge(from, edge.label.ticking(), copy(edge.target));
            }
        }
        Ok(builder.finish())
    }
}
