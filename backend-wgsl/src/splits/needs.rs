//! Bounds on what finishing needs after a token that a split accepts. A split holds while a limit admits its bound.

use foldhash::HashMap;
use maskwright_backend_cpu::limit::{Costs, Need};
use maskwright_backend_cpu::tables::{Call, State};
use maskwright_ir::{Bounds, ByteSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::rule::{is_final, position, returning_bytes};

pub(super) struct Needs<'a> {
    costs: &'a Costs,
    /// By the address of a state.
    known: HashMap<u32, Need>,
}

impl<'a> Needs<'a> {
    pub fn new(costs: &'a Costs) -> Self {
        Self { costs, known: HashMap::default() }
    }

    /// The most that any of `states` needs, whatever it owes. It is endless where that depends on registers.
    pub fn highest<'t>(&mut self, states: impl Iterator<Item = State<'t>>) -> Need {
        let costs = self.costs;
        let of_state = |state: State<'_>| {
            let can_owe = |&min: &u32| state.fewest_ticks(Bounds { min, ..Bounds::ANY }).is_some();
            let need = |owed| if costs.is_listed(state, owed) { costs.finish(state, owed).need } else { Need::ENDLESS };
            (0..costs.rows(state)).filter(can_owe).map(need).fold(Need::default(), higher)
        };
        let needs = states.map(|state| *self.known.entry(state.address).or_insert_with(|| of_state(state)));
        needs.fold(Need::default(), higher)
    }

    /// For each of a body's `states` that can use the split of the leaf which it covers, the most that the body then needs.
    ///
    /// In the keys of `{"ab": …}` a token may end on the way to `ab`, or in the leaf for other keys. So the bound is that
    /// of the states on the way, and of the return points of their calls.
    pub fn of_covering(&mut self, states: &[State<'_>]) -> Vec<Option<Need>> {
        let mut needs = vec![None; states.len()];
        let mut graph = DiGraph::<(), ()>::new();
        let mut leaf: Option<Leaf<'_>> = None;
        for (source, &state) in states.iter().enumerate() {
            let Some(call) = state.covered_call() else { continue };
            leaf.take_if(|leaf| leaf.start.address != call.callee().address);
            let leaf = leaf.get_or_insert_with(|| Leaf::of(call.callee()));
            let going_on = state.edges().filter(|edge| !(edge.bytes() - leaf.finishing).is_empty());
            graph.extend_with_edges(going_on.map(|edge| (source as u32, position(states, edge.target_address()))));
            let ends = state.calls().map(|call| call.edge().target()).chain([state]);
            needs[source] = leaf.stands_for(state).then(|| self.highest(ends));
        }
        // Each group comes after those that it leads to.
        for group in kosaraju_scc(&graph) {
            let reached = group.iter().flat_map(|&node| graph.neighbors(node).chain([node])).map(NodeIndex::index);
            let need = reached.map(|state| needs[state]).try_fold(Need::default(), |all, it| Some(higher(all, it?)));
            group.iter().for_each(|node| needs[node.index()] = need);
        }
        needs
    }
}

/// A leaf that states cover.
struct Leaf<'a> {
    start: State<'a>,
    /// The bytes that finish it from its start.
    finishing: ByteSet,
    /// It does not go on once it could finish.
    ends_at_once: bool,
}

impl<'a> Leaf<'a> {
    fn of(start: State<'a>) -> Self {
        let finishing = start.edges().filter(|edge| edge.target().accepts());
        Self {
            start,
            finishing: finishing.fold(ByteSet::EMPTY, |all, edge| all | edge.bytes()),
            ends_at_once: start.body().states().all(|state| state.accepts() == is_final(state)),
        }
    }

    /// Whether `state` has one move for each byte, and after a declared text reads only what may follow the leaf.
    fn stands_for(&self, state: State<'_>) -> bool {
        let bytes = state.edges().map(|edge| edge.bytes()).chain(state.calls().map(Call::first));
        let has_one_move = bytes.map(|bytes| bytes.len()).sum::<usize>() == state.first_bytes().len();
        let mut edges = state.edges().chain(state.calls().map(Call::edge));
        let after = state.edges().filter(|edge| edge.bytes().intersects(&self.finishing)).map(|edge| edge.target());
        let next = after.fold(ByteSet::EMPTY, |all, state| all | state.first_bytes() | returning_bytes(state));
        self.ends_at_once
            && has_one_move
            && (next - self.start.body().follow()).is_empty()
            && edges.all(|edge| edge.effect().is_none())
            && state.calls().all(|call| call.bounds() == Bounds::ANY)
    }
}

fn higher(a: Need, b: Need) -> Need {
    Need {
        floor: a.floor.max(b.floor),
        choices: a.choices.max(b.choices),
        texts: a.texts.max(b.texts),
        rank: a.rank.max(b.rank),
    }
}
