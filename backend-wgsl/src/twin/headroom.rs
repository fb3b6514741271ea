//! How much of an arena a grammar needs, so that a text which has begun can always be finished in it.

use foldhash::HashMap;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::layout::{Capacity, claim, frame};
use maskwright_backend_cpu::Tables;
use maskwright_backend_cpu::effect::Operation;
use maskwright_backend_cpu::tables::{Body, Call, Edge, State};

/// The most bytes of a character, which a vocabulary may hold only whole.
const CHARACTER_BYTES: u32 = 4;

pub(super) struct Needs<'a> {
    /// The arena that any rule needs, given that the calls of `nesting` are replaced by literals.
    pub headroom: u32,
    /// What one thread needs in order to read one character.
    pub least_capacity: Capacity,
    /// For rules that together break every cycle of calls, a call to each.
    pub nesting: Vec<Call<'a>>,
    /// The most words that one rule claims on its way to the end.
    pub claim_words: u32,
}

impl<'a> Needs<'a> {
    pub fn of(tables: &'a Tables) -> Self {
        let bodies: Vec<Body<'_>> = tables.bodies().collect();
        let number = |call: &Call<'_>| call.callee().body().number();
        let mut calls_to = vec![None; bodies.len()];
        let mut callees = vec![Vec::new(); bodies.len()];
        for (body, callees) in bodies.iter().zip(&mut callees) {
            for call in body.states().flat_map(State::calls) {
                calls_to[number(&call)] = Some(call);
                callees.push((number(&call), 0));
            }
            callees.sort_unstable();
            callees.dedup();
        }
        let mut nests = vec![false; bodies.len()];
        longest_path(&callees, |callee| nests[callee] = true);

        // Each body leads to its callees, and to one last node that stands for a literal or for no call at all.
        let (mut claim_words, mut most_per_move) = (0, 0);
        for (index, (&body, callees)) in bodies.iter().zip(&mut callees).enumerate() {
            let items = Items::of(body);
            let fewest = calls_to[index].map_or(tables.start_bounds(), Call::bounds).min;
            let registers = 1 + body.register_words() as u32;
            // When the arena is found full, one item may be under way. Those that the count asks for are free, and
            // heading for the end passes each beginning of an item once.
            let count = fewest.saturating_add(1 + items.beginnings);
            let claims = items.most_claims.saturating_mul(count).saturating_mul(claim::WORDS);
            let own = claims.saturating_add(registers + frame::WORDS);
            callees.retain(|&(callee, _)| !nests[callee]);
            callees.push((bodies.len(), 0));
            callees.iter_mut().for_each(|(_, words)| *words = own);
            most_per_move = most_per_move.max(registers + frame::WORDS + claim::WORDS);
            claim_words = claim_words.max(claims);
        }
        callees.push(Vec::new());
        let headroom = longest_path(&callees, |_| ());

        let first_calls = bodies.iter().map(|body| body.start().calls().map(|call| (number(&call), 1)).collect());
        let moves = 1 + longest_path(&first_calls.collect::<Vec<_>>(), |_| ()) + CHARACTER_BYTES;
        let least_capacity = Capacity { threads: 1, arena: headroom, step: moves.saturating_mul(most_per_move) };
        let nesting = calls_to.into_iter().zip(nests).filter_map(|(call, nests)| call.filter(|_| nests)).collect();
        Self { headroom, least_capacity, nesting, claim_words }
    }
}

/// What a body does with distinct items.
#[derive(Default)]
struct Items {
    /// The most claims that one item makes.
    most_claims: u32,
    /// How many states can begin an item.
    beginnings: u32,
}

impl Items {
    fn of(body: Body<'_>) -> Self {
        let claims_of = |edge: Edge<'_>| {
            edge.operations().filter(|it| matches!(it, Operation::Claim { .. } | Operation::ClaimQuoted)).count() as u32
        };
        let begins_item = |edge: Edge<'_>| edge.operations().any(|it| it == Operation::BeginItem);
        if body.register_words() == 0 || body.states().flat_map(ways).all(|edge| claims_of(edge) == 0) {
            return Self::default();
        }
        let states: Vec<State<'_>> = body.states().collect();
        let numbers: HashMap<u32, usize> = states.iter().map(|state| state.address).zip(0..).collect();
        let mut within_item = vec![Vec::new(); states.len()];
        let mut first_claims = 0;
        for (source, &state) in states.iter().enumerate() {
            for edge in ways(state) {
                let (target, claims) = (numbers[&edge.target_address()], claims_of(edge));
                if begins_item(edge) {
                    first_claims = first_claims.max(claims);
                } else {
                    within_item[source].push((target, claims));
                }
            }
        }
        let begins = |state: &&State<'_>| ways(**state).any(begins_item);
        let beginnings = states.iter().filter(begins).count() as u32;
        Self { most_claims: first_claims + longest_path(&within_item, |_| ()), beginnings }
    }
}

fn ways(state: State<'_>) -> impl Iterator<Item = Edge<'_>> {
    state.edges().chain(state.calls().map(Call::edge))
}

/// The greatest weight of a path through `arcs`, which give each node's targets and weights. An arc that would close a
/// cycle is left out, and its target reported.
fn longest_path(arcs: &[Vec<(usize, u32)>], mut closes_cycle: impl FnMut(usize)) -> u32 {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = arcs.iter().map(|_| graph.add_node(())).collect();
    for (&source, arcs) in nodes.iter().zip(arcs) {
        graph.extend_with_edges(arcs.iter().map(|&(target, _)| (source, nodes[target])));
    }
    let (mut order, mut longest) = (DfsPostOrder::empty(&graph), vec![None::<u32>; arcs.len()]);
    for root in nodes {
        order.move_to(root);
        while let Some(node) = order.next(&graph) {
            let mut best = 0;
            for &(target, weight) in &arcs[node.index()] {
                // A target comes before its source, unless the source was reached through it.
                match longest[target] {
                    Some(below) => best = below.saturating_add(weight).max(best),
                    None => closes_cycle(target),
                }
            }
            longest[node.index()] = Some(best);
        }
    }
    longest.into_iter().flatten().max().unwrap_or(0)
}
