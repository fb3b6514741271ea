//! How a rule finishes from a node that is not listed, where the way depends on the registers.
//!
//! The rule *heads* for the first demanded flag that is clear, and then for the end, by the shortest way that the
//! registers allow, until it comes to a listed node. Each choice depends on nothing but the state and the registers. So
//! from any point of that text it writes the rest of that text, and the first token of the text lowers the floor.
//!
//! The choices are made by [`Signpost`]s, which a GPU gets as they are.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Bounds, Budget, ByteSet, Exceeded};
use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, NodeIndex};
use smallvec::{SmallVec, smallvec};

use super::distances::Distances;
use super::plans::{Piece, fewest_tokens};
use super::price::{ENDLESS, Need};
use super::sheet::Sheet;
use super::way::{Way, begins_item, only_records};
use crate::effect::{self, Claims, HASH_MULTIPLIERS};
use crate::layout::register;
use crate::tables::{Body, Edge, State};
use crate::{Machine, Tables, Thread, Vocabulary};

/// A byte that no token spells alone counts as this many digits, which is more than any remainder needs.
const UNSPELLED_DIGITS: u32 = 16;
/// Items with an edge this wide are priced [as if they were new](Guides::is_in_wide_item).
const WIDE_ITEMS: u32 = 26;
const WORK_PER_MOVE: usize = 32;

pub(super) type Registers = SmallVec<[u32; 16]>;

/// One way by which a state may head for the end. A state's signposts are tried in order.
#[derive(Clone, Copy, Debug)]
pub struct Signpost {
    /// The position of the way in [`Way::all`].
    pub position: u32,
    /// The register word that holds `flags`.
    pub register: u32,
    /// Demanded flags that the way leads to. It is taken while one is clear. With none, the shortest way is taken.
    pub flags: u32,
    /// The bytes that the way reads.
    pub bytes: u32,
    /// The bits of the item's hash that say at which byte of its range the way is first tried.
    pub scatter: u32,
}

/// The next move toward the end.
#[derive(Clone, Copy)]
pub struct Heading<'a> {
    /// The edge or the call.
    pub way: Way<'a>,
    /// For an edge, the byte to read.
    pub byte: u8,
    /// Whether it is taken for a flag.
    pub is_for_flag: bool,
}

impl Heading<'_> {
    /// The tokens that are kept for each call on the way to a flag, since a model splits keys less well than a plan.
    pub const SLACK: u32 = 3;
}

/// A run by its state, its bounds, its registers and a digest of its claims.
pub(super) type RunKey = (u32, Bounds, Registers, [u32; 2]);

/// A run of a rule, apart from any machine.
#[derive(Clone)]
pub(super) struct Run<'a> {
    pub state: State<'a>,
    pub bounds: Bounds,
    /// In place of a handle on the claims, they hold how many there are.
    pub registers: Registers,
    claims: Claimed,
    /// The hash of its item is made up, so the bytes that it picks by that hash get a token each, whatever they are.
    pub is_guess: bool,
}

#[derive(Clone, Default)]
struct Claimed(HashMap<[u32; 2], u32>);

impl Claims for Claimed {
    fn count(&self, _: u32, hash: [u32; 2]) -> u32 {
        self.0.get(&hash).copied().unwrap_or(0)
    }

    fn push(&mut self, count: u32, hash: [u32; 2]) -> Option<u32> {
        *self.0.entry(hash).or_default() += 1;
        Some(count + 1)
    }
}

/// Claims that are tested and not made.
struct Untouched<'a, C>(&'a C);

impl<C: Claims> Claims for Untouched<'_, C> {
    fn count(&self, list: u32, hash: [u32; 2]) -> u32 {
        self.0.count(list, hash)
    }

    fn push(&mut self, list: u32, _: [u32; 2]) -> Option<u32> {
        Some(list)
    }
}

impl<'a> Run<'a> {
    pub fn starting(state: State<'a>, bounds: Bounds) -> Self {
        let registers = smallvec![0; state.body().register_words()];
        Self { state, bounds, registers, claims: Claimed::default(), is_guess: false }
    }

    pub fn of(thread: &Thread, machine: &'a Machine) -> Self {
        let mut run = Self::starting(machine.tables().state(thread.state), thread.bounds);
        let registers = machine.registers(thread);
        run.registers[..registers.len()].copy_from_slice(registers);
        let count = machine.claims(thread).try_fold(0, |count, hash| run.claims.push(count, hash));
        run.registers[register::CLAIMS as usize] = count.unwrap_or(0);
        run
    }

    /// Its key, if it has claimed and guessed nothing.
    pub fn plain_key(&self) -> Option<RunKey> {
        (self.claims.0.is_empty() && !self.is_guess)
            .then(|| (self.state.address, self.bounds, self.registers.clone(), [0; 2]))
    }

    fn may_finish(&self, tables: &Tables) -> bool {
        let passes =
            |guard| effect::run(tables.words(), guard, 0, &mut self.registers.clone(), &mut Untouched(&self.claims));
        self.state.accepts() && self.bounds.min == 0 && self.state.guard().is_none_or(passes)
    }
}

/// The signposts of all rules with registers.
#[derive(Debug, Default)]
pub(super) struct Guides {
    /// By the address of the state.
    signposts: HashMap<u32, Box<[Signpost]>>,
    in_wide_items: HashSet<u32>,
}

impl Guides {
    pub fn new(tables: &Tables, distances: &Distances, budget: &Budget) -> Result<Self, Exceeded> {
        let mut guides = Self::default();
        for body in tables.bodies().filter(|body| body.register_words() > 0) {
            for (state, mut list) in body.states().zip(goals(body, tables, distances, budget)?) {
                let mut ways: Vec<(usize, Way<'_>)> = Way::all(state).enumerate().collect();
                budget.spend(16 * ways.len())?;
                // Of ways that are equally short the first is taken, and a wide one leaves items more to differ in.
                ways.sort_by_key(|(_, way)| Reverse(way.first_bytes().len()));
                list.extend(ways.into_iter().map(|(position, way)| signpost(position, way, distances)));
                guides.signposts.insert(state.address, list.into());
            }
            guides.in_wide_items.extend(in_wide_items(body, distances).map(|state| state.address));
        }
        Ok(guides)
    }

    /// They are empty in a rule without registers.
    pub fn signposts(&self, address: u32) -> &[Signpost] {
        self.signposts.get(&address).map_or(&[], |list| list)
    }

    /// The next move from the state at `address`, where the rule cannot finish yet. `registers` hold a handle on `count` of `claims`.
    pub fn heading<'a>(
        &self,
        distances: &Distances,
        words: &'a [u32],
        (address, bounds): (u32, Bounds),
        registers: &[u32],
        (claims, count): (&impl Claims, u32),
    ) -> Option<Heading<'a>> {
        let state = State::at(words, address);
        let modulus = distances.rule(state).demands.modulus;
        let (mut best, mut best_rank) = (None, (ENDLESS, ENDLESS));
        for post in self.signposts(address) {
            if best_rank == (0, 0) {
                break;
            } else if post.flags != 0 && post.flags & !registers[post.register as usize] == 0 {
                continue;
            }
            let way = Way::all(state).nth(post.position as usize)?;
            let Some(left) = way.edge.count(bounds) else { continue };
            let by_way = || post.bytes.saturating_add(distances.rough(way.edge.target(), left.min));
            let bytes_left = if post.flags == 0 { by_way() } else { 0 };
            // If each item began at the same place in a range, it would be its predecessor and one more byte.
            let seed = count.wrapping_mul(HASH_MULTIPLIERS[0]) ^ registers[register::ITEM as usize] & post.scatter;
            let scatter = (seed ^ seed >> 15).wrapping_mul(HASH_MULTIPLIERS[1]) >> 16;
            let (low, width) = if way.call.is_some() { (0, 1) } else { (way.edge.low(), way.width()) };
            for byte in (0..width).map(|turn| low + ((scatter + turn) % width) as u8) {
                if (0, bytes_left) >= best_rank {
                    break;
                }
                let mut after = Registers::from_slice(registers);
                let run = |effect| effect::run(words, effect, byte, &mut after, &mut Untouched(claims));
                if !way.edge.effect().is_none_or(run) {
                    continue;
                }
                let is_unspelled = way.call.is_none() && !distances.spelled.contains(byte);
                let digits = digits_to_multiple(after[register::REMAINDER as usize], modulus);
                let rank = (digits + u32::from(is_unspelled) * UNSPELLED_DIGITS, bytes_left);
                if rank < best_rank {
                    (best, best_rank) = (Some(Heading { way, byte, is_for_flag: post.flags != 0 }), rank);
                }
            }
        }
        best
    }

    /// Whether `state` lies inside text that must differ from earlier items. Nearly every token makes it differ,
    /// so it is priced as if it did, with a margin. One price then serves the whole vocabulary.
    pub fn is_in_wide_item(&self, state: State<'_>) -> bool {
        self.in_wide_items.contains(&state.address)
    }
}

/// The states of `body` at which an item that proves to be taken can still be made to differ by a letter or two.
///
/// In a plain string that is anywhere. But `{"a":true` may need a whole further member, so in an object it is only where
/// a letter can be added now.
fn in_wide_items<'a>(body: Body<'a>, distances: &Distances) -> impl Iterator<Item = State<'a>> {
    let takes_letter = |state: State<'_>| {
        let is_free = |edge: &Edge<'_>| distances.rough(edge.target(), 0) <= distances.rough(state, 0);
        let bytes = state.edges().filter(is_free).fold(ByteSet::EMPTY, |all, edge| all | edge.bytes());
        (bytes & distances.spelled).len() >= WIDE_ITEMS as usize
    };
    let demands = &distances.rules[body.number()].demands;
    let is_wide = demands.widest_item_edge >= Some(WIDE_ITEMS);
    let is_plain = demands.narrowest_detour.is_none_or(|width| width >= WIDE_ITEMS);
    let recording = body.states().flat_map(State::edges).filter(move |&edge| is_wide && only_records(edge));
    recording.map(|edge| edge.target()).filter(move |&state| is_plain || takes_letter(state))
}

fn signpost(position: usize, way: Way<'_>, distances: &Distances) -> Signpost {
    let scatter = if begins_item(way.edge) { 0 } else { u32::MAX };
    Signpost { position: position as u32, register: 0, flags: 0, bytes: distances.length(way), scatter }
}

/// For each state of `body` that has a choice, the signposts to the demanded flags that it can reach.
fn goals(
    body: Body<'_>,
    tables: &Tables,
    distances: &Distances,
    budget: &Budget,
) -> Result<Vec<Vec<Signpost>>, Exceeded> {
    let (states, demands) = (Vec::from_iter(body.states()), &distances.rules[body.number()].demands);
    let mut lists = vec![Vec::<Signpost>::new(); states.len()];
    if demands.flags.is_empty() {
        return Ok(lists);
    }
    // The ways backward. Behind the states comes a node for each flag, which leads to the states that can set it.
    let mut backward = DiGraph::<(), u64>::new();
    let nodes: Vec<NodeIndex> = (0..states.len() + demands.flags.len()).map(|_| backward.add_node(())).collect();
    for (&state, &node) in states.iter().zip(&nodes) {
        for way in Way::all(state) {
            backward.add_edge(nodes[distances.position(way.edge.target())], node, distances.length(way).into());
            for flag in demands.met_by(way, tables) {
                backward.add_edge(nodes[states.len() + flag], node, distances.by_way(way, 0).into());
            }
        }
    }
    for (flag, &(register, bit)) in demands.flags.iter().enumerate() {
        budget.spend(8 * backward.edge_count())?;
        let through = dijkstra(&backward, nodes[states.len() + flag], None, |edge| *edge.weight());
        for (&state, list) in states.iter().zip(&mut lists).filter(|(state, _)| Way::all(**state).nth(1).is_some()) {
            let ranked = Way::all(state).enumerate().filter_map(|(position, way)| {
                let to_end = u64::from(distances.by_way(way, 0));
                let by_flag = if demands.met_by(way, tables).any(|met| met == flag) {
                    to_end
                } else {
                    u64::from(distances.length(way)) + through.get(&nodes[distances.position(way.edge.target())])?
                };
                Some(((by_flag, to_end, position), way))
            });
            let Some(((.., position), way)) = ranked.min_by_key(|ranked| ranked.0) else { continue };
            match list.last_mut() {
                Some(last) if (last.position, last.register) == (position as u32, register) => last.flags |= bit,
                _ => list.push(Signpost { register, flags: bit, ..signpost(position, way, distances) }),
            }
        }
    }
    Ok(lists)
}

/// What heading for the end took.
#[derive(Clone, Copy, Debug)]
pub(super) struct Followed {
    pub need: Need,
    /// Whether some move was made for a flag.
    seeks_flag: bool,
}

/// All that it takes to head for an end.
#[derive(Clone, Copy)]
pub(super) struct Pilot<'a> {
    pub tables: &'a Tables,
    pub sheet: &'a Sheet,
    pub guides: &'a Guides,
}

impl<'a> Pilot<'a> {
    /// What it takes to head from `run` to the end of its rule. The tokens are appended to `pieces`.
    ///
    /// Up to the last move that is made for a flag, the reserve is that of the calls on the way. From there on the sheet
    /// knows it, since what is left depends on no flag.
    pub fn follow(
        self,
        run: Run<'a>,
        vocabulary: &Vocabulary,
        pieces: &mut Vec<Piece>,
        budget: &Budget,
    ) -> Result<Need, Exceeded> {
        Ok(self.follow_to_call(run, vocabulary, pieces, budget, |_| None)?.need)
    }

    /// The same, but `rest` may say how the run goes on from just after a call.
    pub fn follow_to_call(
        self,
        mut run: Run<'a>,
        vocabulary: &Vocabulary,
        pieces: &mut Vec<Piece>,
        budget: &Budget,
        mut rest: impl FnMut(&Run<'a>) -> Option<Followed>,
    ) -> Result<Followed, Exceeded> {
        let (sheet, distances) = (self.sheet, &self.sheet.distances);
        let mut reserved = sheet.finish(run.state, run.bounds.min).need;
        let (mut passed, mut text, mut seeks_flag) = (Need::default(), Vec::new(), false);
        // A heading that passes each state more often than once an item and once a flag goes round in circles.
        let rounds = (run.bounds.min as usize).saturating_add(distances.rule(run.state).demands.flags.len() + 2);
        for _ in 0..rounds.saturating_mul(256 + distances.states(run.state.body().number(), self.tables).len()) {
            budget.spend(WORK_PER_MOVE)?;
            if distances.is_listed(run.state, run.bounds.min) || run.may_finish(self.tables) {
                let mut floor = passed.floor.saturating_add(spell(&mut text, vocabulary, pieces));
                if !run.may_finish(self.tables) {
                    let rest = sheet.finish(run.state, run.bounds.min);
                    pieces.push(Piece::Plan(rest.plan));
                    floor = floor.saturating_add(rest.need.floor);
                }
                return Ok(Followed { need: Need { floor, ..reserved }, seeks_flag });
            }
            let claims = (&run.claims, run.registers[register::CLAIMS as usize]);
            let at = (run.state.address, run.bounds);
            let Some(heading) = self.guides.heading(distances, self.tables.words(), at, &run.registers, claims) else {
                break;
            };
            let Heading { way: Way { edge, call }, byte, is_for_flag } = heading;
            let mut step = Need { rank: 1, ..Need::default() };
            run.is_guess &= !begins_item(edge);
            if let Some(call) = call {
                let (own, callee) = (spell(&mut text, vocabulary, pieces), sheet.of_call(call));
                pieces.push(Piece::Plan(callee.plan));
                step = callee.need.then(Need { floor: own, choices: Heading::SLACK, ..Need::default() });
            } else if run.is_guess && edge.low() < edge.high() {
                step.floor = spell(&mut text, vocabulary, pieces).saturating_add(1);
            } else {
                text.push(byte);
            }
            if let Some(effect) = edge.effect() {
                effect::run(self.tables.words(), effect, byte, &mut run.registers, &mut run.claims);
            }
            (run.state, run.bounds) = (edge.target(), edge.count(run.bounds).unwrap_or(run.bounds));
            passed = passed.then(step);
            if is_for_flag {
                (reserved, seeks_flag) = (passed.then(sheet.finish(run.state, run.bounds.min).need), true);
            }
            if let Some(rest) = call.and_then(|_| rest(&run)) {
                let whole = passed.then(rest.need);
                let need = if rest.seeks_flag { whole } else { Need { floor: whole.floor, ..reserved } };
                return Ok(Followed { need, seeks_flag: seeks_flag || rest.seeks_flag });
            }
        }
        Ok(Followed { need: Need::ENDLESS, seeks_flag })
    }
}

/// Moves `text` to `pieces` as the fewest tokens, and says how many those are.
fn spell(text: &mut Vec<u8>, vocabulary: &Vocabulary, pieces: &mut Vec<Piece>) -> u32 {
    let tokens = fewest_tokens(text, vocabulary);
    text.clear();
    pieces.extend(tokens.iter().flatten().map(|&token| Piece::Token(token)));
    tokens.map_or(ENDLESS, |tokens| tokens.len() as u32)
}

/// The fewest further digits that turn a number with this remainder into a multiple, or 0 without a modulus.
fn digits_to_multiple(remainder: u32, modulus: u32) -> u32 {
    (0..10).find(|&digits| modulus == 0 || effect::reaches(remainder, modulus, digits, digits)).unwrap_or(10)
}
