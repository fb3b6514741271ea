//! The cost of a rule with effects: that of the text which a fixed strategy would finish it with.
//!
//! The strategy heads for the first needed flag that is clear, and then for the end, by the shortest way that the
//! registers allow. Its choice depends on nothing but the state and the registers, so from any point of its text it
//! would write the rest of that text, and the cost is consistent.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

use foldhash::HashMap;
use maskwright_ir::{Bounds, ByteSet};
use smallvec::{SmallVec, smallvec};

use super::ENDLESS;
use super::costs::{Costs, position};
use super::graph::{Entries, Graph, NodeId};
use super::needs::{Flag, Needs, Way};
use super::plans::Part;
use crate::effect::{self, Claims};
use crate::layout::register;
use crate::tables::{Body, Call, State};
use crate::{Machine, Tables, Thread, Vocabulary};

/// The strategy gives up after this many moves, and as many again for each 16 nodes of the rule.
const MOST_MOVES: usize = 1024;

pub(super) type Registers = SmallVec<[u32; 16]>;

/// A needed flag, and the distance from each state to the end by way of it.
type Goal<'a> = (Flag, &'a [u32]);
/// The bytes to the end by way of the goal, the bytes to the end, and the width of a way.
type Rank = (u32, u32, Reverse<usize>);

/// A run of a rule, apart from any machine.
pub(super) struct Run<'a> {
    state: State<'a>,
    bounds: Bounds,
    /// The handle on the claims is how many of `claims` count.
    registers: Registers,
    claims: ClaimList,
}

#[derive(Default)]
struct ClaimList(Vec<[u32; 2]>);

impl Claims for ClaimList {
    fn count(&self, list: u32, hash: [u32; 2]) -> u32 {
        self.0[..list as usize].iter().filter(|&&claim| claim == hash).count() as u32
    }

    fn push(&mut self, list: u32, hash: [u32; 2]) -> Option<u32> {
        self.0.truncate(list as usize);
        self.0.push(hash);
        Some(list + 1)
    }
}

impl<'a> Run<'a> {
    pub fn starting(state: State<'a>, bounds: Bounds) -> Self {
        Self { state, bounds, registers: smallvec![0; state.body().register_words()], claims: ClaimList::default() }
    }

    pub fn of(thread: &Thread, machine: &'a Machine) -> Self {
        let mut run = Self::starting(machine.tables().state(thread.state), thread.bounds);
        let registers = machine.registers(thread);
        run.registers[..registers.len()].copy_from_slice(registers);
        run.claims.0.extend(machine.claims(thread));
        run.registers[register::CLAIMS as usize] = run.claims.0.len() as u32;
        run
    }

    /// The registers after `effect` on `byte`, if it passes.
    fn after(&mut self, effect: Option<u32>, byte: u8, tables: &Tables) -> Option<Registers> {
        let mut registers = self.registers.clone();
        let passes =
            effect.is_none_or(|effect| effect::run(tables.words(), effect, byte, &mut registers, &mut self.claims));
        passes.then_some(registers)
    }

    fn may_finish(&mut self, tables: &Tables) -> bool {
        self.state.accepts() && self.bounds.min == 0 && self.after(self.state.guard(), 0, tables).is_some()
    }
}

/// The distances, in bytes, that the strategy steers one body by.
#[derive(Debug)]
pub struct Guide {
    first_node: NodeId,
    rows: u32,
    /// For each node, to the end of the rule.
    to_end: Vec<u32>,
    /// The length of each call, by the node where it begins.
    call_lengths: HashMap<NodeId, u32>,
    /// Each needed flag with the distance from each state to the end by way of it, found at the first request.
    needed: Vec<(Flag, OnceLock<Vec<u32>>)>,
    /// What the digits are divided by, if the rule keeps a remainder.
    pub modulus: Option<u32>,
    /// The bytes that are tokens by themselves.
    whole_tokens: ByteSet,
    /// The most bytes that one failed claim adds, if claims are all that can stand in the way.
    longest_detour: Option<u32>,
}

impl Guide {
    /// The guide of `body`, if it has effects.
    pub(super) fn of(
        body: Body<'_>,
        tables: &Tables,
        graph: &Graph,
        words: &[u32],
        entries: &Entries,
        vocabulary: &Vocabulary,
    ) -> Option<Self> {
        if body.register_words() == 0 {
            return None;
        }
        let start = body.start().address;
        let (first_node, rows) = (words[(start + Costs::COLUMN) as usize], words[(start + Costs::ROWS) as usize]);
        let nodes = first_node..first_node + rows * body.states().count() as u32;
        let calls = body.states().flat_map(State::calls).filter_map(|call| entries.position(words, call));
        let needs = Needs::of(body, tables);
        let mut guide = Self {
            first_node,
            rows,
            to_end: nodes.map(|node| graph.node(node).distance).collect(),
            call_lengths: calls.map(|entry| (entry, graph.node(entry).distance)).collect(),
            needed: needs.setters_of_flag.into_keys().map(|flag| (flag, OnceLock::new())).collect(),
            modulus: needs.modulus,
            whole_tokens: vocabulary
                .root()
                .children()
                .filter(|child| !child.1.tokens_here().is_empty())
                .map(|child| child.0)
                .collect(),
            longest_detour: None,
        };
        guide.longest_detour = guide.find_longest_detour(body, Layout { words, entries });
        Some(guide)
    }

    /// The tokens that the strategy takes to finish `run`.
    #[inline(never)]
    pub(super) fn cost(&self, run: Run<'_>, costs: &Costs, tables: &Tables, vocabulary: &Vocabulary) -> u32 {
        let mut cost = 0u32;
        let finishes = self.roll_out(run, costs, tables, |text, call| {
            cost = cost.saturating_add(fewest_tokens(text, vocabulary)[0]);
            cost = cost.saturating_add(call.map_or(0, |call| costs.of_call(call)));
        });
        if finishes { cost } else { ENDLESS }
    }

    /// Appends the text that [`cost`](Self::cost) counts, which must not be endless.
    pub(super) fn plan(
        &self,
        run: Run<'_>,
        costs: &Costs,
        tables: &Tables,
        vocabulary: &Vocabulary,
        parts: &mut Vec<Part>,
    ) {
        self.roll_out(run, costs, tables, |text, call| {
            let (from, mut at) = (fewest_tokens(text, vocabulary), 0);
            while let Some((token, length)) =
                vocabulary.tokens_beginning(&text[at..]).min_by_key(|token| from[at + token.1])
            {
                parts.push(Part::Token(token));
                at += length;
            }
            parts.extend(call.and_then(|call| costs.entry(call)).map(Part::Node));
        });
    }

    /// Whether the strategy finishes `run`. It gives `write` each stretch of bytes, and the call that follows if one does.
    fn roll_out<'a>(
        &self,
        mut run: Run<'a>,
        costs: &Costs,
        tables: &Tables,
        mut write: impl FnMut(&[u8], Option<Call<'a>>),
    ) -> bool {
        let mut text = SmallVec::<[u8; 64]>::new();
        for _ in 0..MOST_MOVES * (1 + self.to_end.len() / 16) {
            if run.may_finish(tables) {
                write(&text, None);
                return true;
            }
            let Some((way, byte)) = self.choose(&mut run, Layout::of(costs), tables) else { break };
            let Some((registers, bounds)) = run.after(way.edge.effect(), byte, tables).zip(way.edge.count(run.bounds))
            else {
                break;
            };
            (run.state, run.bounds, run.registers) = (way.edge.target(), bounds, registers);
            if way.call.is_some() {
                write(&text, way.call);
                text.clear();
            } else {
                text.push(byte);
            }
        }
        false
    }

    /// For each needed flag that `state` can reach, the position among its ways of the one that heads there.
    pub fn goals<'a>(
        &'a self,
        state: State<'a>,
        costs: &'a Costs,
        tables: &'a Tables,
    ) -> impl Iterator<Item = (Flag, usize)> {
        let layout = Layout::of(costs);
        self.goals_among(|_| true, state, layout, tables).filter_map(move |goal| {
            let ways = Way::all(state).enumerate();
            Some((goal.0, ways.min_by_key(|&(_, way)| self.rank(way, 0, Some(goal), layout, tables))?.0))
        })
    }

    /// The fewest bytes that `way` reads.
    pub fn bytes_of(&self, way: Way<'_>, costs: &Costs) -> u32 {
        self.length(way, Layout::of(costs))
    }

    /// A cost that [`cost`](Self::cost) stays within whatever the item's text is, with `claims` claims made.
    pub(super) fn highest_cost(&self, state: State<'_>, owed: u32, claims: u32, costs: &Costs) -> u32 {
        // Each claim, those of the items still owed too, can stand in the way of each item once.
        let failures = claims.saturating_add(owed).saturating_mul(owed.saturating_add(1));
        let detours = self.longest_detour.map_or(ENDLESS, |detour| detour.saturating_mul(failures));
        self.distance(&costs.words, state.address, owed).saturating_add(detours)
    }

    fn distance(&self, words: &[u32], address: u32, owed: u32) -> u32 {
        position(words, address, owed).map_or(ENDLESS, |node| self.to_end[(node - self.first_node) as usize])
    }

    /// The position of a state within the body.
    fn index(&self, words: &[u32], address: u32) -> usize {
        ((words[(address + Costs::COLUMN) as usize] - self.first_node) / self.rows) as usize
    }

    fn length(&self, way: Way<'_>, layout: Layout<'_>) -> u32 {
        let Some(call) = way.call else { return 1 };
        layout.entries.position(layout.words, call).map_or(ENDLESS, |entry| self.call_lengths[&entry])
    }

    fn distance_by(&self, way: Way<'_>, owed: u32, layout: Layout<'_>) -> u32 {
        let owed = owed.saturating_sub(way.edge.ticks().into());
        self.length(way, layout).saturating_add(self.distance(layout.words, way.edge.target_address(), owed))
    }

    /// The needed flags that are `wanted` and that `state` can reach.
    fn goals_among<'a>(
        &'a self,
        wanted: impl Fn(Flag) -> bool,
        state: State<'a>,
        layout: Layout<'a>,
        tables: &'a Tables,
    ) -> impl Iterator<Item = Goal<'a>> {
        let flags = self.needed.iter().filter(move |(flag, _)| wanted(*flag));
        flags
            .map(move |(flag, known)| {
                (*flag, &known.get_or_init(|| self.distances_through(*flag, state.body(), layout, tables))[..])
            })
            .filter(move |(_, distances)| distances[self.index(layout.words, state.address)] != ENDLESS)
    }

    /// The strategy takes the way of the lowest rank that the registers allow.
    fn rank(&self, way: Way<'_>, owed: u32, goal: Option<Goal<'_>>, layout: Layout<'_>, tables: &Tables) -> Rank {
        let to_end = self.distance_by(way, owed, layout);
        let to_goal = match goal {
            Some((flag, distances)) if !way.sets(tables).any(|set| set == flag) => {
                self.length(way, layout).saturating_add(distances[self.index(layout.words, way.edge.target_address())])
            }
            _ => to_end,
        };
        (to_goal, to_end, Reverse(way.first_bytes().len()))
    }

    fn choose<'a>(&self, run: &mut Run<'a>, layout: Layout<'_>, tables: &Tables) -> Option<(Way<'a>, u8)> {
        let (state, bounds) = (run.state, run.bounds);
        let goal =
            self.goals_among(|(word, bit)| run.registers[word as usize] & bit == 0, state, layout, tables).next();
        let ranked = Way::all(state).map(|way| (self.rank(way, bounds.min, goal, layout, tables), way));
        let mut ways: SmallVec<[_; 16]> = ranked.collect();
        ways.sort_by_key(|ranked| ranked.0);
        let mut options = ways.into_iter().filter(|(_, way)| way.edge.count(bounds).is_some()).map(|ranked| ranked.1);
        match self.modulus {
            None => options.find_map(|way| Some((way, self.first_passing_byte(run, way, tables)?))),
            Some(modulus) => {
                let nearest = |way: Way<'a>| {
                    let remainder =
                        |byte| Some((run.after(way.edge.effect(), byte, tables)?[register::REMAINDER as usize], byte));
                    let passing = way.first_bytes().iter().filter_map(remainder);
                    passing
                        .map(|(remainder, byte)| (digits_to_multiple(remainder, modulus), byte))
                        .min()
                        .map(|best| (best, way))
                };
                options.filter_map(nearest).min_by_key(|((digits, _), _)| *digits).map(|((_, byte), way)| (way, byte))
            }
        }
    }

    /// Begins at a place in the range that differs from item to item, or each would be its predecessor and one more byte.
    fn first_passing_byte(&self, run: &mut Run<'_>, way: Way<'_>, tables: &Tables) -> Option<u8> {
        let bytes = way.first_bytes();
        let (preferred, effect) = (bytes & self.whole_tokens, way.edge.effect());
        let scatter = run.registers[register::CLAIMS as usize].wrapping_add(run.registers[register::ITEM as usize]);
        let skipped = scatter as usize % preferred.len().max(1);
        let in_turn = preferred.iter().skip(skipped).chain(preferred.iter().take(skipped));
        in_turn.chain((bytes - preferred).iter()).find(|&byte| run.after(effect, byte, tables).is_some())
    }

    /// For each state, the fewest bytes that set `flag` and finish.
    fn distances_through(&self, flag: Flag, body: Body<'_>, layout: Layout<'_>, tables: &Tables) -> Vec<u32> {
        let mut sources = vec![Vec::new(); self.to_end.len() / self.rows as usize];
        let mut nearest = BinaryHeap::new();
        for (source, state) in body.states().enumerate() {
            for way in Way::all(state) {
                if way.sets(tables).any(|set| set == flag) {
                    nearest.push(Reverse((self.distance_by(way, 0, layout), source)));
                } else {
                    sources[self.index(layout.words, way.edge.target_address())]
                        .push((source, self.length(way, layout)));
                }
            }
        }
        let mut distances = vec![ENDLESS; sources.len()];
        while let Some(Reverse((distance, state))) = nearest.pop() {
            distances[state] = distances[state].min(distance);
            let earlier = std::mem::take(&mut sources[state]).into_iter();
            nearest.extend(earlier.map(|(source, length)| Reverse((distance.saturating_add(length), source))));
        }
        distances
    }

    fn find_longest_detour(&self, body: Body<'_>, layout: Layout<'_>) -> Option<u32> {
        let is_spelled = |state: State<'_>| state.edges().all(|edge| edge.bytes().intersects(&self.whole_tokens));
        if !self.needed.is_empty() || self.modulus.is_some() || !body.states().all(is_spelled) {
            return None;
        }
        let detour = |(state, owed): (State<'_>, u32)| {
            let shortest = self.distance(layout.words, state.address, owed);
            let ways = || {
                Way::all(state)
                    .map(|way| (way.edge.tests(), self.distance_by(way, owed, layout)))
                    .filter(|way| way.1 != ENDLESS)
            };
            // The strategy goes no further down its list than a way that cannot fail.
            let certain = ways().filter(|way| !way.0).map(|way| way.1).min();
            let longest = certain.or_else(|| ways().map(|way| way.1).max()).unwrap_or(0);
            if shortest == 0 { 0 } else { longest.saturating_sub(shortest) }
        };
        body.states().flat_map(|state| (0..self.rows).map(move |owed| (state, owed))).map(detour).max()
    }
}

/// What finds the node of a state or of a call.
#[derive(Clone, Copy)]
struct Layout<'a> {
    words: &'a [u32],
    entries: &'a Entries,
}

impl<'a> Layout<'a> {
    fn of(costs: &'a Costs) -> Self {
        Self { words: &costs.words, entries: &costs.entries }
    }
}

/// The fewest further digits that turn a number with this remainder into a multiple.
pub fn digits_to_multiple(remainder: u32, modulus: u32) -> u32 {
    (0..10).find(|&digits| effect::reaches(remainder, modulus, digits, digits)).unwrap_or(10)
}

/// The fewest tokens that spell `text` from each position on.
fn fewest_tokens(text: &[u8], vocabulary: &Vocabulary) -> SmallVec<[u32; 64]> {
    let mut from: SmallVec<[u32; 64]> = smallvec![0; text.len() + 1];
    for at in (0..text.len()).rev() {
        let rests = vocabulary.tokens_beginning(&text[at..]).map(|(_, length)| from[at + length]);
        from[at] = rests.min().map_or(ENDLESS, |rest| rest.saturating_add(1));
    }
    from
}
