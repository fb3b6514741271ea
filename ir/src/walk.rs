//! Walks of graphs whose nodes are numbers, such as states or rules. petgraph does the walking, and none recurses.

use foldhash::HashSet;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Bfs, Dfs, DfsPostOrder, GraphBase, GraphRef, IntoNeighbors, VisitMap, Visitable, Walker};

use crate::{Accept, Automaton, Label, StateId};

/// The nodes below `count` that `start` reaches, the nearest first.
pub fn breadth_first<I: Iterator<Item = u32>>(count: usize, start: u32, successors: impl Fn(u32) -> I) -> Vec<u32> {
    let graph = Implicit { count, successors: &successors };
    Bfs::new(graph, start).iter(graph).collect()
}

/// The nodes below `count` that `start` reaches. Each comes after its successors, but for those on a cycle with it.
pub fn post_order<I: Iterator<Item = u32>>(count: usize, start: u32, successors: impl Fn(u32) -> I) -> Vec<u32> {
    let graph = Implicit { count, successors: &successors };
    DfsPostOrder::new(graph, start).iter(graph).collect()
}

/// [`post_order`] for a few nodes of a large graph, in time that does not grow with the others.
pub fn sparse_post_order<I: Iterator<Item = u32>>(start: u32, successors: impl Fn(u32) -> I) -> Vec<u32> {
    let (graph, mut search) = (Implicit { count: 0, successors: &successors }, DfsPostOrder::<_, Sparse>::default());
    search.stack.push(start);
    std::iter::from_fn(|| search.next(graph)).collect()
}

/// The strongly connected components, each before those that lead to it.
pub fn components(count: usize, edges: impl Iterator<Item = (u32, u32)>) -> Vec<Vec<u32>> {
    // Petgraph's other algorithm, Tarjan's, recurses as deep as the graph.
    let components = petgraph::algo::kosaraju_scc(&graph(count, edges));
    components.into_iter().map(|nodes| nodes.into_iter().map(|node| node.index() as u32).collect()).collect()
}

/// For each node, whether it leads to one of `goals`.
pub fn reaching(count: usize, edges: impl Iterator<Item = (u32, u32)>, goals: impl Iterator<Item = u32>) -> Vec<bool> {
    let backwards = graph(count, edges.map(|(from, to)| (to, from)));
    let search = Dfs::from_parts(goals.map(NodeIndex::from).collect(), backwards.visit_map());
    let mut reaches = vec![false; count];
    search.iter(&backwards).for_each(|node| reaches[node.index()] = true);
    reaches
}

impl Automaton {
    /// The states that `from` reaches along the edges that `passes` allows, the nearest first.
    pub fn reached(&self, from: StateId, passes: impl Fn(Label) -> bool) -> Vec<StateId> {
        let targets = |state| self.edges(StateId(state)).iter().filter(|e| passes(e.label)).map(|e| e.target.0);
        breadth_first(self.state_count(), from.0, targets).into_iter().map(StateId).collect()
    }

    /// For each state, whether it reaches an accepting one along the edges that `passes` allows.
    pub fn finishing(&self, passes: impl Fn(Label) -> bool) -> Vec<bool> {
        let accepting = self.states().filter(|&state| self.accept(state) != Accept::No);
        reaching(self.state_count(), self.arrows(&passes), accepting.map(|state| state.0))
    }

    /// Whether the edges that `passes` allows make a cycle.
    pub fn has_cycle(&self, passes: impl Fn(Label) -> bool) -> bool {
        petgraph::algo::toposort(&graph(self.state_count(), self.arrows(&passes)), None).is_err()
    }

    fn arrows(&self, passes: &impl Fn(Label) -> bool) -> impl Iterator<Item = (u32, u32)> {
        self.states().flat_map(move |state| {
            self.edges(state).iter().filter(|edge| passes(edge.label)).map(move |edge| (state.0, edge.target.0))
        })
    }
}

fn graph(count: usize, edges: impl Iterator<Item = (u32, u32)>) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(count, 2 * count);
    (0..count).for_each(|_| _ = graph.add_node(()));
    // Neighbouring edges of an automaton often differ only in what they read.
    let mut latest = None;
    for (from, to) in edges.filter(|&edge| latest.replace(edge) != Some(edge)) {
        graph.add_edge(from.into(), to.into(), ());
    }
    graph
}

#[derive(Default)]
struct Sparse(HashSet<u32>);

impl VisitMap<u32> for Sparse {
    fn visit(&mut self, node: u32) -> bool {
        self.0.insert(node)
    }

    fn is_visited(&self, node: &u32) -> bool {
        self.0.contains(node)
    }

    fn unvisit(&mut self, node: u32) -> bool {
        self.0.remove(&node)
    }
}

/// A graph that a function describes, so that a walk of a small part need not copy the whole.
#[derive(Clone, Copy)]
struct Implicit<F> {
    count: usize,
    successors: F,
}

impl<F> GraphBase for Implicit<F> {
    type NodeId = u32;
    type EdgeId = ();
}

impl<F: Copy> GraphRef for Implicit<F> {}

impl<F: Copy + Fn(u32) -> I, I: Iterator<Item = u32>> IntoNeighbors for Implicit<F> {
    type Neighbors = I;

    fn neighbors(self, node: u32) -> I {
        (self.successors)(node)
    }
}

impl<F> Visitable for Implicit<F> {
    type Map = <DiGraph<(), ()> as Visitable>::Map;

    fn visit_map(&self) -> Self::Map {
        Self::Map::with_capacity(self.count)
    }

    fn reset_map(&self, map: &mut Self::Map) {
        *map = self.visit_map();
    }
}
