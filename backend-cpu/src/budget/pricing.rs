//! Finds for each node of the graph a token that brings it nearest to the end.
//!
//! A node's cost is one more than that of the place where its best token ends. A cost is only ever lowered, so the
//! table is consistent after any amount of search, and the search can be kept short.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::ENDLESS;
use super::costs::Costs;
use super::graph::{Entry, Graph, Move, NodeId, Step};
use super::plans::Part;
use super::rollout::Run;
use crate::vocabulary::trie::Node as TrieNode;
use crate::{Tables, Vocabulary};

/// How many places a quick search goes on from.
const QUICK_SEARCH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// Quickly, along the paths of fewest bytes, whose later nodes all have their costs.
    Shortest,
    /// Quickly, along longer literals too: more bytes can be fewer tokens.
    Longer,
    /// Every token, for a vocabulary that lacks some bytes and for special tokens.
    Exhaustive,
}

pub(super) fn run(costs: &mut Costs, graph: &Graph, tables: &Tables, vocabulary: &Vocabulary) {
    let entries: HashMap<NodeId, Entry> = costs.entries.0.iter().map(|(&entry, &node)| (node, entry)).collect();
    let mut search = Search::new(graph, vocabulary);
    let mut sweep = |effort| {
        let mut lowered = false;
        for &id in &graph.order {
            let (node, known) = (graph.node(id), costs.words[id as usize]);
            let is_longer = |step: &Move| step.is_literal() && graph.distance_by(step) > node.distance;
            let may_gain = match effort {
                Effort::Shortest => known > 1,
                Effort::Longer => known > 1 && graph.moves(id).iter().any(is_longer),
                Effort::Exhaustive => known == ENDLESS,
            };
            let cost = if !may_gain {
                continue;
            } else if node.has_effects {
                let Some(&Entry::WithEffects { callee, bounds }) = entries.get(&id) else { continue };
                let start = tables.state(callee);
                let guide = costs.guide(start).expect("a body with effects has a guide");
                guide.cost(Run::starting(start, bounds), costs, tables, vocabulary)
            } else if node.accepts {
                0
            } else {
                search.best(id, &costs.words, effort).cost
            };
            lowered |= cost < known;
            costs.words[id as usize] = cost.min(known);
        }
        lowered
    };
    sweep(Effort::Shortest);
    while sweep(Effort::Exhaustive) {}
    if sweep(Effort::Longer) {
        sweep(Effort::Shortest);
    }
    for &id in graph.order.iter().filter(|&id| graph.node(*id).has_effects && !entries.contains_key(id)) {
        costs.words[id as usize] = graph.node(id).distance;
    }
}

/// Part of a token has been read, up to `text`, and has led to `node` within the calls at `calls`.
#[derive(Clone, Copy)]
struct Place<'a> {
    text: TrieNode<'a>,
    node: NodeId,
    /// The innermost call that the token has entered, as an index into [`Search::returns`].
    calls: Option<usize>,
    /// The cost of finishing after all those calls.
    below: u32,
}

/// The first part of a node's cheapest text, and where that leads.
#[derive(Clone, Copy)]
struct Best {
    cost: u32,
    first: Part,
    node: NodeId,
    calls: Option<usize>,
}

pub(super) struct Search<'a> {
    graph: &'a Graph,
    root: TrieNode<'a>,
    pending: Vec<Place<'a>>,
    returns: Vec<Place<'a>>,
}

impl<'a> Search<'a> {
    pub fn new(graph: &'a Graph, vocabulary: &'a Vocabulary) -> Self {
        Self { graph, root: vocabulary.root(), pending: Vec::new(), returns: Vec::new() }
    }

    /// Finds again the text that gave `from` its cost, or one as cheap.
    pub fn plan(&mut self, from: NodeId, costs: &[u32], parts: &mut Vec<Part>) {
        let efforts = [Effort::Shortest, Effort::Longer, Effort::Exhaustive].into_iter();
        let best = efforts.map(|effort| self.best(from, costs, effort)).find(|best| best.cost <= costs[from as usize]);
        let Best { first, node, calls, .. } = best.expect("a search goes the same way again, and no cost has risen");
        let callers = std::iter::successors(calls, |&call| self.returns[call].calls);
        parts.extend([first, Part::Node(node)]);
        parts.extend(callers.map(|call| Part::Node(self.returns[call].node)));
    }

    fn best(&mut self, from: NodeId, costs: &[u32], effort: Effort) -> Best {
        let (graph, cost) = (self.graph, |node: NodeId| costs[node as usize]);
        self.returns.clear();
        self.pending.clear();
        self.pending.push(Place { text: self.root, node: from, calls: None, below: 0 });
        let mut best = Best { cost: ENDLESS, first: Part::Node(from), node: from, calls: None };
        let mut seen = HashSet::default();
        for _ in 0..if effort == Effort::Exhaustive { usize::MAX } else { QUICK_SEARCH } {
            let Some(place) = self.pending.pop() else { break };
            let node = graph.node(place.node);
            if effort == Effort::Exhaustive && !seen.insert((place.text.index, place.node)) {
                continue;
            }
            let is_tried = |step: &&Move| match effort {
                Effort::Exhaustive => true,
                Effort::Longer if step.is_literal() => true,
                _ => graph.distance_by(step) == node.distance,
            };
            for step in graph.moves(place.node).iter().filter(is_tried) {
                let rest = cost(step.to).saturating_add(place.below);
                let mut offer = |first, first_cost| {
                    let cost = rest.saturating_add(first_cost);
                    if cost < best.cost {
                        best = Best { cost, first, node: step.to, calls: place.calls };
                    }
                };
                match step.step {
                    Step::Bytes { low, high } => {
                        for text in continuations(place.text, low, high, effort) {
                            if let Some(&token) = text.tokens_here().first() {
                                offer(Part::Token(token), 1);
                            }
                            self.pending.extend((text.child_count() > 0).then_some(Place {
                                text,
                                node: step.to,
                                ..place
                            }));
                        }
                    }
                    Step::Call(callee) => {
                        if place.text.index == self.root.index {
                            offer(Part::Node(callee), cost(callee));
                        }
                        if effort != Effort::Exhaustive && !graph.node(callee).has_effects {
                            let calls = Some(self.returns.len());
                            self.returns.push(Place { node: step.to, ..place });
                            self.pending.push(Place { node: callee, calls, below: rest, ..place });
                        }
                    }
                    Step::LastResort => {}
                }
            }
            if let (true, Some(call)) = (node.accepts, place.calls) {
                self.pending.push(Place { text: place.text, ..self.returns[call] });
            }
        }
        best
    }
}

/// The children of `text` to try for a range. Any of its bytes serves the rule alike, so a quick search takes three:
/// one that ends a token, and the two with the longest tokens below them.
fn continuations(text: TrieNode<'_>, low: u8, high: u8, effort: Effort) -> SmallVec<[TrieNode<'_>; 3]> {
    let children = || text.children_within(low, high).map(|child| child.1);
    if effort == Effort::Exhaustive || high - low < 3 {
        return children().collect();
    }
    let mut tallest: [Option<TrieNode<'_>>; 2] = [None; 2];
    for child in children() {
        if tallest[0].is_none_or(|second| child.height() > second.height()) {
            tallest[0] = Some(child);
            tallest.sort_by_key(|child| child.map(TrieNode::height));
        }
    }
    let ends_token = |child: &TrieNode<'_>| !child.tokens_here().is_empty();
    let another = if tallest.iter().flatten().any(ends_token) { None } else { children().find(ends_token) };
    another.into_iter().chain(tallest.into_iter().flatten()).collect()
}
