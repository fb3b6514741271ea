//! The texts behind the costs, for a machine that has no room to search for them.

use foldhash::HashMap;

use super::ENDLESS;
use super::costs::Costs;
use super::graph::{Entry, Graph, NodeId};
use super::pricing::Search;
use super::rollout::Run;
use crate::{Tables, Vocabulary};

/// A part of a text.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// One token.
    Token(u32),
    /// The text behind the cost at this position of [`Costs::words`].
    Node(NodeId),
}

impl Costs {
    /// Gives `visit` the position of each cost that stands for a text, and the parts of that text. They never cost more
    /// than the whole, and never lead back to it.
    pub fn plans(&self, tables: &Tables, vocabulary: &Vocabulary, mut visit: impl FnMut(NodeId, &[Part])) {
        let (graph, ..) = Graph::new(tables);
        let entries: HashMap<NodeId, Entry> = self.entries.0.iter().map(|(&entry, &node)| (node, entry)).collect();
        let (mut search, mut parts) = (Search::new(&graph, vocabulary), Vec::new());
        for &id in graph.order.iter().filter(|&&id| !matches!(self.words[id as usize], 0 | ENDLESS)) {
            parts.clear();
            if let Some(&Entry::WithEffects { callee, bounds }) = entries.get(&id) {
                let start = tables.state(callee);
                let guide = self.guide(start).expect("a body with effects has a guide");
                guide.plan(Run::starting(start, bounds), self, tables, vocabulary, &mut parts);
            } else if !graph.node(id).has_effects {
                search.plan(id, &self.words, &mut parts);
            }
            parts.retain(|part| !matches!(part, Part::Node(node) if self.words[*node as usize] == 0));
            visit(id, &parts);
        }
    }
}
