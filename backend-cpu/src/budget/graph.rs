//! The tables with their counters unfolded, and the fewest bytes that finish each node.
//!
//! A node is a state and the number of ticks that its rule still owes. Its moves are the edges that keep to the least
//! count that pays the debt. That count fits under the maximum whenever any does, so maximums need no nodes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use maskwright_ir::Bounds;

use super::ENDLESS;
use super::costs::{Costs, position};
use super::needs::{Needs, Way};
use crate::Tables;
use crate::tables::{Body, Call, State};

/// Minimums are unfolded until the graph has this many nodes and moves. A greater debt counts as endless.
const LARGEST_GRAPH: usize = 8 << 20;
/// The length given to a rule whose flags cannot all be set without calling it again.
const LAST_RESORT: u32 = 1 << 20;

/// A node, by the position of its cost in the words of [`Costs`].
pub(crate) type NodeId = u32;

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Bytes { low: u8, high: u8 },
    Call(NodeId),
    LastResort,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub from: NodeId,
    pub step: Step,
    pub to: NodeId,
}

impl Move {
    /// Whether it reads one of so few bytes that it is likely part of a literal.
    pub fn is_literal(&self) -> bool {
        matches!(self.step, Step::Bytes { low, high } if high - low < 3)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    pub accepts: bool,
    /// Its moves ignore effects, so they give a direction but no cost.
    pub has_effects: bool,
    /// The fewest bytes that finish its rule.
    pub distance: u32,
    first_move: u32,
    end_move: u32,
}

/// What sets a call apart from a plain start of its callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Entry {
    Filtered { callee: u32, first: u32 },
    WithEffects { callee: u32, bounds: Bounds },
}

impl Entry {
    fn of(call: Call<'_>) -> Option<Self> {
        let callee = call.callee().address;
        if call.callee().body().register_words() > 0 {
            Some(Self::WithEffects { callee, bounds: call.bounds() })
        } else {
            call.is_filtered().then(|| Self::Filtered { callee, first: call.first_address() })
        }
    }
}

/// The nodes where such calls begin.
#[derive(Debug, Default)]
pub(super) struct Entries(pub HashMap<Entry, NodeId>);

impl Entries {
    /// The node where `call` begins.
    pub fn position(&self, words: &[u32], call: Call<'_>) -> Option<NodeId> {
        match Entry::of(call) {
            Some(entry) => self.0.get(&entry).copied(),
            None => position(words, call.callee().address, call.bounds().min),
        }
    }
}

pub(super) struct Graph {
    first_node: NodeId,
    nodes: Vec<Node>,
    moves: Vec<Move>,
    /// The nodes that can finish, by rising distance.
    pub order: Vec<NodeId>,
}

impl Graph {
    /// Also returns the words of a table in which every node is endless.
    pub fn new(tables: &Tables) -> (Self, Vec<u32>, Entries) {
        let first_node = tables.words().len() as u32;
        let graph = Self { first_node, nodes: Vec::new(), moves: Vec::new(), order: Vec::new() };
        let words = vec![0; first_node as usize];
        let mut builder = Builder { tables, graph, words, entries: Entries::default(), to_estimate: Vec::new() };
        let counts = counts_of_bodies(tables);
        for (body, count) in tables.bodies().zip(&counts) {
            builder.add_nodes(body, count.unwrap_or(0) + 1);
        }
        for (body, count) in tables.bodies().zip(&counts) {
            body.states().for_each(|state| builder.add_moves(state, *count));
        }
        while let Some((entry, start, body)) = builder.to_estimate.pop() {
            builder.estimate(entry, start, body);
        }

        let Builder { mut graph, mut words, entries, .. } = builder;
        words.resize(first_node as usize + graph.nodes.len(), ENDLESS);
        graph.moves.sort_by_key(|step| step.from);
        let mut end = 0;
        for run in graph.moves.chunk_by(|a, b| a.from == b.from) {
            let node = &mut graph.nodes[(run[0].from - first_node) as usize];
            (node.first_move, end) = (end, end + run.len() as u32);
            node.end_move = end;
        }
        graph.measure();
        (graph, words, entries)
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[(id - self.first_node) as usize]
    }

    #[inline]
    pub fn moves(&self, id: NodeId) -> &[Move] {
        &self.moves[self.node(id).first_move as usize..self.node(id).end_move as usize]
    }

    /// The fewest bytes that finish the rule by way of `step`.
    #[inline]
    pub fn distance_by(&self, step: &Move) -> u32 {
        self.node(step.to).distance.saturating_add(match step.step {
            Step::Bytes { .. } => 1,
            Step::Call(callee) => self.node(callee).distance,
            Step::LastResort => LAST_RESORT,
        })
    }

    /// Dijkstra's search as Knuth extended it to grammars: a call counts once both its callee and its target do.
    fn measure(&mut self) {
        let mut waiting = Vec::with_capacity(self.moves.len());
        for (index, step) in (0u32..).zip(&self.moves) {
            waiting.push((step.to, index));
            if let Step::Call(callee) = step.step {
                waiting.push((callee, index));
            }
        }
        waiting.sort_unstable();
        let accepting = (self.first_node..).zip(&self.nodes).filter(|(_, node)| node.accepts);
        let mut nearest: BinaryHeap<_> = accepting.map(|(id, _)| Reverse((0, id))).collect();
        while let Some(Reverse((distance, id))) = nearest.pop() {
            if self.node(id).distance != ENDLESS {
                continue;
            }
            self.nodes[(id - self.first_node) as usize].distance = distance;
            self.order.push(id);
            let first = waiting.partition_point(|waiter| waiter.0 < id);
            for &(_, index) in waiting[first..].iter().take_while(|waiter| waiter.0 == id) {
                let step = &self.moves[index as usize];
                if self.node(step.from).distance == ENDLESS && self.distance_by(step) != ENDLESS {
                    nearest.push(Reverse((self.distance_by(step), step.from)));
                }
            }
        }
    }
}

/// For each body that is counted, the most ticks that any run of it can owe.
pub(super) fn greatest_debts(tables: &Tables) -> Vec<Option<u32>> {
    let mut debts = vec![None; tables.body_count()];
    let calls = tables.bodies().flat_map(Body::states).flat_map(State::calls);
    for (start, bounds) in
        calls.map(|call| (call.callee(), call.bounds())).chain([(tables.start(), tables.start_bounds())])
    {
        let debt = &mut debts[start.body().number()];
        *debt = (*debt).max((bounds != Bounds::ANY).then_some(bounds.min));
    }
    debts
}

/// [`greatest_debts`], lowered until the graph fits.
fn counts_of_bodies(tables: &Tables) -> Vec<Option<u32>> {
    let debts = greatest_debts(tables);
    let size = |body: Body<'_>| body.states().map(|state| 1 + state.edge_count() + state.call_count()).sum::<u32>();
    let sizes: Vec<u32> = tables.bodies().map(size).collect();
    let growth = |most: u32| {
        let rows = debts.iter().map(|debt| debt.unwrap_or(0).min(most) as usize);
        rows.zip(&sizes).map(|(rows, &size)| rows.saturating_mul(size as usize)).fold(0, usize::saturating_add)
    };
    let most = (0..=24).rev().map(|bits| (1 << bits) - 1).find(|&most| growth(most) <= LARGEST_GRAPH).unwrap_or(0);
    debts.into_iter().map(|debt| debt.map(|debt| debt.min(most))).collect()
}

struct Builder<'a> {
    tables: &'a Tables,
    graph: Graph,
    words: Vec<u32>,
    entries: Entries,
    /// Entries of rules with effects, each with its start and its body.
    to_estimate: Vec<(NodeId, NodeId, Body<'a>)>,
}

impl<'a> Builder<'a> {
    fn add_node(&mut self, accepts: bool, has_effects: bool) -> NodeId {
        self.graph.nodes.push(Node { accepts, has_effects, distance: ENDLESS, ..Node::default() });
        self.graph.first_node + self.graph.nodes.len() as u32 - 1
    }

    fn add_nodes(&mut self, body: Body<'_>, rows: u32) {
        for state in body.states() {
            let column = self.add_node(state.accepts(), body.register_words() > 0);
            for _ in 1..rows {
                self.add_node(false, body.register_words() > 0);
            }
            self.words[(state.address + Costs::COLUMN) as usize] = column;
            self.words[(state.address + Costs::ROWS) as usize] = rows;
        }
    }

    fn column(&self, address: u32) -> NodeId {
        self.words[(address + Costs::COLUMN) as usize]
    }

    fn add_moves(&mut self, state: State<'a>, greatest_debt: Option<u32>) {
        let least = |state: State<'_>, min| state.fewest_ticks(Bounds { min, ..Bounds::ANY });
        for owed in 0..=greatest_debt.unwrap_or(0) {
            for way in Way::all(state) {
                let ticks = u32::from(way.edge.ticks());
                let left = owed.saturating_sub(ticks);
                let keeps_least = |rest| u32::checked_add(rest, ticks) == least(state, owed);
                if greatest_debt.is_none() || least(way.edge.target(), left).is_some_and(keeps_least) {
                    self.add_move(self.column(state.address) + owed, way, left);
                }
            }
        }
    }

    fn add_move(&mut self, from: NodeId, Way { edge, call }: Way<'a>, owed_after: u32) {
        let step = match call {
            None => Some(Step::Bytes { low: edge.low(), high: edge.high() }),
            Some(call) => self.entry(call).map(Step::Call),
        };
        let to = self.column(edge.target_address()) + owed_after;
        self.graph.moves.extend(step.map(|step| Move { from, step, to }));
    }

    /// The node where `call` begins, which is made at the first request.
    fn entry(&mut self, call: Call<'a>) -> Option<NodeId> {
        let start = position(&self.words, call.callee().address, call.bounds().min)?;
        let Some(entry) = Entry::of(call) else { return Some(start) };
        if let Some(&known) = self.entries.0.get(&entry) {
            return Some(known);
        }
        let from = self.add_node(false, matches!(entry, Entry::WithEffects { .. }));
        self.entries.0.insert(entry, from);
        match entry {
            Entry::Filtered { .. } => {
                for edge in call.callee().edges() {
                    let to = self.column(edge.target_address());
                    let steps = (edge.bytes() & call.first()).ranges().map(|(low, high)| Step::Bytes { low, high });
                    self.graph.moves.extend(steps.map(|step| Move { from, step, to }));
                }
            }
            Entry::WithEffects { .. } => self.to_estimate.push((from, start, call.callee().body())),
        }
        Some(from)
    }

    /// Makes `entry` as long as the rule's shortest path and a path through each flag that it needs. Without the
    /// flags, an object whose required keys lead to another such object would pass for short.
    fn estimate(&mut self, entry: NodeId, start: NodeId, body: Body<'a>) {
        let (mut rest, flagless) = (self.add_node(true, true), self.add_node(false, true));
        self.graph.moves.push(Move { from: flagless, step: Step::LastResort, to: rest });
        self.graph.moves.push(Move { from: entry, step: Step::Call(start), to: flagless });
        for setters in Needs::of(body, self.tables).setters_of_flag.into_values() {
            let (through_flag, before) = (self.add_node(false, true), self.add_node(false, true));
            for way in setters {
                self.add_move(through_flag, way, 0);
            }
            self.graph.moves.push(Move { from: before, step: Step::Call(through_flag), to: rest });
            rest = before;
        }
        self.graph.moves.push(Move { from: entry, step: Step::Call(start), to: rest });
    }
}
