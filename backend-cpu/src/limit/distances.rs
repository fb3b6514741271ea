//! The fewest bytes that finish each state. They take a few passes over the tables, and no look at the tokens.
//!
//! A *node* is a state together with the number of ticks that its rule still owes. Its moves keep to the least count
//! that pays the debt. That count fits under the maximum whenever any does, so maximums need no nodes. A long debt is
//! *folded*: past some hundred rows of nodes, each row is like an earlier one.
//!
//! A node is *listed* if one of its shortest finishes passes no test. Then a table can say what it needs, whatever the
//! registers hold. Nearly all nodes are listed. The others depend on a [heading](super::heading).

use std::ops::Range;

use maskwright_ir::{Bounds, Budget, ByteSet, Exceeded, special};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::price::ENDLESS;
use super::way::{Demands, Way};
use crate::layout::state;
use crate::tables::{Body, Call, State};
use crate::{Tables, Vocabulary};

/// The length of a byte that is no token by itself. Paths avoid such bytes, and a distance from here up bounds nothing.
pub(super) const UNSPELLED: u32 = 1 << 14;
/// The bytes that it may take to make an item differ from all others, or a number a multiple. Each added byte leaves an
/// item equal to an earlier one with a chance of at most one in [`WIDE_ITEMS`].
pub(super) const DETOUR: u32 = 24;
const WIDE_ITEMS: u32 = 8;
/// So many items are each given the longest detour. Over more of them, chance evens out.
const UNLUCKY_ITEMS: u32 = 8;
/// The bytes by which reaching a flag between members may be longer than reaching it from the start, as `, ` is.
const SEPARATOR: u32 = 2;
const SHORT_RULE: u32 = 128;
/// For a GPU, debts are unfolded whole while that adds no more than this many nodes and moves.
const LARGEST_UNFOLDING: u64 = 2 << 20;

/// Planning a counted body takes its words times its rows times the bytes that a search reads. While that passes this, its
/// plans take shorter tokens: of these many ticks.
const LARGEST_PLANNING: u64 = 40 << 20;
const SHORT_REACHES: [u32; 2] = [8, 1];
const WORK_PER_COUNTED_WAY: usize = 6;

/// What is known of one body.
#[derive(Debug, Default)]
pub(super) struct Rule {
    /// Its part of [`Distances::states`].
    states: Range<usize>,
    /// The most ticks that a run can owe, if it is counted.
    pub debt: Option<u32>,
    /// The most ticks of one token in its plans.
    pub reach: u32,
    /// How many nodes each state has.
    pub rows: u32,
    /// Its position in [`Distances::groups`].
    pub group: usize,
    pub demands: Demands,
    /// The bytes that set all demanded flags.
    flag_bytes: u32,
    /// The bytes by which tests can make one item or member longer than the shortest.
    excess: u32,
    /// The fewest bytes of a text of it that may pass a filter, and the bytes that begin such a text.
    quickest: (u32, ByteSet),
    /// Whether any call of it has a filter.
    is_filtered: bool,
}

impl Rule {
    pub fn is_folded(&self) -> bool {
        self.debt.is_some_and(|debt| debt >= self.rows)
    }

    /// The bytes by which tests can make so many `items` longer.
    ///
    /// Where a taken item can always add a byte of a class, each such byte divides the items that it is like. A quarter of
    /// the class is counted on, since some of its bytes end the item or begin a longer character.
    fn excess_of(&self, items: u32) -> u32 {
        let class = self.demands.narrowest_detour.filter(|&width| width >= WIDE_ITEMS && !self.has_narrow_items());
        let usual = class.zip(self.debt).map_or(self.excess, |(width, debt)| 2 + debt.max(1).ilog(width / 4));
        let unlucky = items.min(UNLUCKY_ITEMS);
        unlucky.saturating_mul(self.excess).saturating_add((items - unlucky).saturating_mul(usual))
    }

    /// Whether its items are so narrow that making one differ may take any length.
    pub fn has_narrow_items(&self) -> bool {
        self.demands.widest_item_edge.is_some_and(|width| width < WIDE_ITEMS)
    }
}

/// Bodies that call each other, or one that is in no cycle of calls.
#[derive(Debug)]
pub(super) struct Group {
    pub bodies: Vec<usize>,
    pub is_recursive: bool,
}

#[derive(Debug)]
pub(super) struct Distances {
    /// The address of every state, body by body.
    states: Vec<u32>,
    /// The first node of each state, at the state's address divided by its least size.
    columns: Vec<u32>,
    /// By body.
    pub rules: Vec<Rule>,
    /// Callees first.
    pub groups: Vec<Group>,
    by_node: Vec<Distance>,
    /// The bytes that are tokens by themselves.
    pub spelled: ByteSet,
    /// Whether [`bound`](Self::bound) can give bounds at all.
    are_bounds: bool,
}

/// The fewest bytes that finish a rule from one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Distance {
    /// If every test passed.
    rough: u32,
    /// Without a test.
    sure: u32,
}

impl Distance {
    const ENDLESS: Self = Self { rough: ENDLESS, sure: ENDLESS };

    /// The lower of this and the distance by `hop`, whose target has the distance `later`.
    #[inline]
    fn or_by(self, hop: Hop, later: Self) -> Self {
        let sure = if hop.tests { ENDLESS } else { later.sure.saturating_add(hop.length) };
        Self { rough: self.rough.min(later.rough.saturating_add(hop.length)), sure: self.sure.min(sure) }
    }
}

/// A move between the nodes of one body.
#[derive(Clone, Copy)]
struct Hop {
    from: u32,
    to: u32,
    length: u32,
    tests: bool,
}

impl Distances {
    /// With `unfolds`, debts are folded only where they are vast.
    pub fn new(tables: &Tables, vocabulary: &Vocabulary, unfolds: bool, budget: &Budget) -> Result<Self, Exceeded> {
        let singles = vocabulary.root().children().filter(|(_, node)| !node.tokens_here().is_empty());
        let mut distances = Self {
            states: Vec::with_capacity(tables.state_count()),
            columns: vec![0; tables.words().len() / state::WORDS as usize + 1],
            rules: tables.bodies().map(|_| Rule::default()).collect(),
            groups: Vec::new(),
            by_node: Vec::new(),
            // No token ends inside a special one, so the states in there need not look far from the end.
            spelled: singles.map(|(byte, _)| byte).chain([special::CLOSE]).collect(),
            are_bounds: true,
        };
        budget.spend(2 * tables.state_count())?;
        distances.find_rules(tables);
        distances.place_nodes(tables, vocabulary.root().height(), unfolds, budget)?;
        let mut hops = Vec::with_capacity(256);
        for group in 0..distances.groups.len() {
            // Distances only fall, so in a cycle of calls they settle.
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for member in 0..distances.groups[group].bodies.len() {
                    let body = distances.groups[group].bodies[member];
                    has_changed |= distances.measure(body, tables, &mut hops, budget)?;
                }
                has_changed &= distances.groups[group].is_recursive;
            }
        }
        // Past its rows, a listed floor rises by the dearest stride, which may be more than its bytes.
        let has_strides = |(body, rule): (usize, &Rule)| {
            let is_listed =
                |state| distances.is_listed(state, rule.rows) && distances.rough(state, rule.rows) != ENDLESS;
            rule.is_folded() && distances.states(body, tables).any(is_listed)
        };
        distances.are_bounds &= !distances.rules.iter().enumerate().any(has_strides);
        Ok(distances)
    }

    fn find_rules(&mut self, tables: &Tables) {
        let mut debts = vec![None; tables.body_count()];
        let mut owe = |start: State<'_>, bounds: Bounds| {
            let debt = &mut debts[start.body().number()];
            *debt = (*debt).max((bounds != Bounds::ANY).then_some(bounds.min));
        };
        owe(tables.start(), tables.start_bounds());
        let mut calls = DiGraph::<(), ()>::with_capacity(tables.body_count(), 2 * tables.body_count());
        let bodies: Vec<NodeIndex> = tables.bodies().map(|_| calls.add_node(())).collect();
        let mut latest_caller = vec![usize::MAX; bodies.len()];
        for body in tables.bodies() {
            let (first, mut latest_call) = (self.states.len(), None);
            for state in body.states() {
                self.states.push(state.address);
                for call in state.calls() {
                    let this = Some((call.callee().address, call.bounds()));
                    if std::mem::replace(&mut latest_call, this) == this {
                        continue;
                    }
                    owe(call.callee(), call.bounds());
                    let callee = call.callee().body().number();
                    self.rules[callee].is_filtered |= call.is_filtered();
                    if std::mem::replace(&mut latest_caller[callee], body.number()) != body.number() {
                        calls.add_edge(bodies[body.number()], bodies[callee], ());
                    }
                }
            }
            let demands = if body.register_words() > 0 { Demands::of(body, tables) } else { Demands::default() };
            let flag_bytes = if demands.flags.is_empty() { 0 } else { ENDLESS };
            let rule = &mut self.rules[body.number()];
            (rule.states, rule.demands, rule.flag_bytes) = (first..self.states.len(), demands, flag_bytes);
        }
        self.rules.iter_mut().zip(debts).for_each(|(rule, debt)| rule.debt = debt);
        for members in kosaraju_scc(&calls) {
            members.iter().for_each(|member| self.rules[member.index()].group = self.groups.len());
            let is_recursive = members.len() > 1 || calls.contains_edge(members[0], members[0]);
            self.groups.push(Group { bodies: members.into_iter().map(NodeIndex::index).collect(), is_recursive });
        }
    }

    fn place_nodes(&mut self, tables: &Tables, longest: u32, unfolds: bool, budget: &Budget) -> Result<(), Exceeded> {
        let (mut nodes, mut room) = (0usize, if unfolds { LARGEST_UNFOLDING } else { 0 });
        for (body, rule) in tables.bodies().zip(&mut self.rules) {
            let whole = rule.debt.unwrap_or(0).saturating_add(1);
            let rows = |reach| whole.min(Fold::of(body, reach).rows());
            let planning = |reach| u64::from(body.end() - body.address) * u64::from(rows(reach)) * u64::from(reach);
            let is_too_far = |reach| whole > 1 && planning(reach) > LARGEST_PLANNING;
            let shorten = |reach: u32, shorter| if is_too_far(reach) { reach.min(shorter) } else { reach };
            rule.reach = SHORT_REACHES.into_iter().fold(longest, shorten);
            rule.rows = rows(rule.reach);
            if rule.rows < whole {
                let size = body.states().map(|state| u64::from(1 + state.edge_count() + state.call_count()));
                if let Some(left) = room.checked_sub(size.sum::<u64>().saturating_mul(whole.into())) {
                    (rule.rows, room) = (whole, left);
                }
            }
            // What an item may take counts the rule's own length there, which is then found from itself.
            let is_circular = self.groups[rule.group].is_recursive && body.register_words() > 0 && whole > 1;
            self.are_bounds &= !is_circular;
            budget.spend(rule.states.len().saturating_mul(rule.rows as usize))?;
            for &address in &self.states[rule.states.clone()] {
                self.columns[(address / state::WORDS) as usize] = nodes as u32;
                nodes += rule.rows as usize;
            }
            // Nodes are numbered in 32 bits, whatever the limits allow.
            budget.check_states(if nodes > i32::MAX as usize { usize::MAX } else { nodes / 8 })?;
        }
        self.by_node = vec![Distance::ENDLESS; nodes];
        Ok(())
    }

    /// Lowers the distances of one body as far as those of its callees allow, and says whether any fell.
    fn measure(
        &mut self,
        body: usize,
        tables: &Tables,
        hops: &mut Vec<Hop>,
        budget: &Budget,
    ) -> Result<bool, Exceeded> {
        let mut has_changed = false;
        for owed in 0..self.rules[body].rows {
            has_changed |= self.measure_row(body, owed, tables, hops, budget)?;
        }
        let start = tables.state(self.states[self.rules[body].states.start]);
        if start.body().register_words() > 0 {
            // No item is longer than all hops together, which for the keys of an open object is near enough.
            let (all, rule) =
                (hops.iter().fold(0, |sum: u32, hop| sum.saturating_add(hop.length)), &mut self.rules[body]);
            if all <= SHORT_RULE && rule.debt.is_none() && rule.demands.flags.is_empty() && !rule.has_narrow_items() {
                rule.excess = all + DETOUR;
            } else {
                has_changed |= self.measure_tests(start.body(), tables, budget)?;
            }
        }
        self.rules[body].quickest = (ENDLESS, ByteSet::EMPTY);
        if self.rules[body].is_filtered && start.call_count() == 0 && start.body().fingerprint().is_some() {
            let least = self.filtered_moves(start, 0, ByteSet::ALL).map(|(length, _)| length).min().unwrap_or(ENDLESS);
            let quickest = self.filtered_moves(start, 0, self.spelled).filter(|&(length, _)| length == least);
            self.rules[body].quickest = (least, quickest.fold(ByteSet::EMPTY, |all, (_, bytes)| all | bytes));
        }
        Ok(has_changed)
    }

    /// Lowers the distances of the nodes that owe `owed` ticks, and says whether any fell.
    ///
    /// States are numbered from the start, so one pass backward settles all but what depends on a hop that leads back.
    fn measure_row(
        &mut self,
        body: usize,
        owed: u32,
        tables: &Tables,
        hops: &mut Vec<Hop>,
        budget: &Budget,
    ) -> Result<bool, Exceeded> {
        let (states, is_counted) = (self.rules[body].states.clone(), self.rules[body].debt.is_some());
        let (mut has_changed, mut leads_back) = (false, false);
        hops.clear();
        for at in states.rev() {
            let state = tables.state(self.states[at]);
            let from = self.node(state.address, owed);
            let mut distance = self.by_node[from];
            if owed == 0 && state.accepts() {
                distance = Distance { rough: 0, sure: if state.guard().is_none() { 0 } else { distance.sure } };
            }
            let first = hops.len();
            if is_counted {
                budget.spend(WORK_PER_COUNTED_WAY * (state.edge_count() + state.call_count()) as usize)?;
                hops.extend(self.moves(state, owed).map(|(way, left)| self.hop(from, way, left)));
            } else {
                for edge in state.edges() {
                    hops.push(self.hop(from, Way { edge, call: None }, 0));
                }
                for call in state.calls() {
                    hops.push(self.hop(from, Way { edge: call.edge(), call: Some(call) }, 0));
                }
            }
            for &hop in &hops[first..] {
                distance = distance.or_by(hop, self.by_node[hop.to as usize]);
                leads_back |= hop.to < hop.from;
            }
            has_changed |= std::mem::replace(&mut self.by_node[from], distance) != distance;
        }
        budget.spend(hops.len())?;
        while std::mem::take(&mut leads_back) {
            budget.spend(hops.len())?;
            for &hop in &*hops {
                let lowered = self.by_node[hop.from as usize].or_by(hop, self.by_node[hop.to as usize]);
                leads_back |= std::mem::replace(&mut self.by_node[hop.from as usize], lowered) != lowered;
            }
            has_changed |= leads_back;
        }
        Ok(has_changed)
    }

    #[inline(always)]
    fn hop(&self, from: usize, way: Way<'_>, left: u32) -> Hop {
        let to = self.node(way.edge.target_address(), left) as u32;
        Hop { from: from as u32, to, length: self.length(way), tests: way.edge.tests() }
    }

    /// Finds how many bytes the tests of `body` can add to a finish, and says whether its flags came nearer.
    fn measure_tests(&mut self, body: Body<'_>, tables: &Tables, budget: &Budget) -> Result<bool, Exceeded> {
        let depths = self.depths(body, |way| self.length(way), budget)?;
        let rule = &self.rules[body.number()];
        let mut by_flag = vec![ENDLESS; rule.demands.flags.len()];
        let mut longest = 0;
        for (state, &depth) in body.states().zip(&depths) {
            let through = depth.saturating_add(self.rough(state, 0));
            longest = if through == ENDLESS { longest } else { longest.max(through) };
            if by_flag.is_empty() {
                continue;
            }
            for way in Way::all(state).filter(|way| way.edge.writes()) {
                let bytes = depth.saturating_add(self.by_way(way, 0)).saturating_add(SEPARATOR);
                rule.demands.met_by(way, tables).for_each(|flag| by_flag[flag] = by_flag[flag].min(bytes));
            }
        }
        let flag_bytes = by_flag.into_iter().fold(0, u32::saturating_add);
        let rule = &mut self.rules[body.number()];
        rule.excess = if rule.has_narrow_items() { UNSPELLED } else { longest.saturating_add(DETOUR) };
        Ok(flag_bytes < std::mem::replace(&mut rule.flag_bytes, flag_bytes))
    }

    /// For each state of `body` in order, the length of the shortest path from the start to it.
    pub fn depths(
        &self,
        body: Body<'_>,
        length: impl Fn(Way<'_>) -> u32,
        budget: &Budget,
    ) -> Result<Vec<u32>, Exceeded> {
        let rule = &self.rules[body.number()];
        let first = self.node(body.start().address, 0) as u32;
        let position = |address| {
            let node = self.node(address, 0) as u32 - first;
            (if rule.rows == 1 { node } else { node / rule.rows }) as usize
        };
        let mut depths = vec![ENDLESS; rule.states.len()];
        depths[0] = 0;
        // One pass is enough, unless it lowers a state that it has passed.
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            budget.spend((body.end() - body.address) as usize / 4)?;
            for (from, state) in body.states().enumerate() {
                Way::all(state).for_each(|way| {
                    let (to, by_way) = (position(way.edge.target_address()), depths[from].saturating_add(length(way)));
                    is_settled &= by_way >= depths[to] || to > from;
                    depths[to] = depths[to].min(by_way);
                });
            }
        }
        Ok(depths)
    }

    pub fn node_count(&self) -> usize {
        self.by_node.len()
    }

    /// How many nodes owe ticks.
    pub fn owing_count(&self) -> usize {
        self.by_node.len() - self.states.len()
    }

    #[inline]
    pub fn rule(&self, state: State<'_>) -> &Rule {
        &self.rules[state.body().number()]
    }

    /// The states of the body with this number, from its start on.
    pub fn states<'a>(&self, body: usize, tables: &'a Tables) -> impl ExactSizeIterator<Item = State<'a>> {
        self.states[self.rules[body].states.clone()].iter().map(|&address| tables.state(address))
    }

    /// The position of `state` within its body.
    pub fn position(&self, state: State<'_>) -> usize {
        let rule = self.rule(state);
        (self.node(state.address, 0) - self.node(self.states[rule.states.start], 0)) / rule.rows as usize
    }

    /// The node of the state at `address` that owes `row` ticks, which must be fewer than the rows.
    #[inline]
    pub fn node(&self, address: u32, row: u32) -> usize {
        (self.columns[(address / state::WORDS) as usize] + row) as usize
    }

    /// The ways that keep to the least count, each with what is owed after it.
    #[inline]
    pub fn moves<'a>(&self, state: State<'a>, owed: u32) -> impl Iterator<Item = (Way<'a>, u32)> + use<'a> {
        let least = |state: State<'_>, min| state.fewest_ticks(Bounds { min, ..Bounds::ANY });
        let count = self.rule(state).debt.map(|_| least(state, owed));
        Way::all(state).filter_map(move |way| {
            let ticks = u32::from(way.edge.ticks());
            let left = owed.saturating_sub(ticks);
            let keeps = |count| least(way.edge.target(), left).is_some_and(|rest| rest.checked_add(ticks) == count);
            count.is_none_or(keeps).then_some((way, left))
        })
    }

    /// The node that stands for `state` with `owed` ticks, and how many of them folding by whole periods leaves out.
    #[inline(always)]
    fn folded(&self, state: State<'_>, owed: u32) -> (usize, u32) {
        if owed == 0 {
            return (self.node(state.address, 0), 0);
        }
        let rows = self.rule(state).rows;
        let skipped = if owed < rows { 0 } else { Fold::skipped(owed, rows, state.body().repeats().1) };
        (self.node(state.address, owed - skipped), skipped)
    }

    /// The fewest bytes that finish the rule if every test passes.
    #[inline]
    pub fn rough(&self, state: State<'_>, owed: u32) -> u32 {
        let (node, skipped) = self.folded(state, owed);
        let rough = self.by_node[node].rough;
        if skipped == 0 || rough == ENDLESS {
            return rough;
        }
        // Each period left out is as long as the last one that has rows. Were it any shorter, a heading would gain
        // nothing by a tick, and would lengthen its item instead.
        let period = state.body().repeats().1;
        let each = rough.saturating_sub(self.by_node[node - period as usize].rough).max(period);
        rough.saturating_add(each.saturating_mul(skipped / period)).min(ENDLESS / 2)
    }

    #[inline]
    pub fn is_listed(&self, state: State<'_>, owed: u32) -> bool {
        let distance = self.by_node[self.folded(state, owed).0];
        distance.sure == distance.rough
    }

    /// The bytes that `way` reads. For a callee that is not listed, they are enough to pass its tests.
    #[inline(always)]
    pub fn length(&self, way: Way<'_>) -> u32 {
        match way.call {
            None if self.spelled.contains(way.edge.low()) => 1,
            None => self.length_of_any(way.edge.bytes()),
            Some(call) => self.length_as_way(call),
        }
    }

    fn length_as_way(&self, call: Call<'_>) -> u32 {
        let callee = self.rule(call.callee());
        // Each node of a trie of keys has such a call.
        if call.is_filtered() && call.bounds().min == 0 && call.first().intersects(&callee.quickest.1) {
            return callee.quickest.0;
        }
        // One byte more puts a rule behind a callee of its own group, even where it does nothing else.
        let is_within_group = callee.group == self.rule(call.edge().target()).group;
        // A call reads a byte, although the grammar behind a leading space may match the empty text.
        self.length_of_call(call).max(1).saturating_add(is_within_group.into())
    }

    fn length_of_any(&self, bytes: ByteSet) -> u32 {
        if bytes.intersects(&self.spelled) { 1 } else { UNSPELLED }
    }

    pub fn length_of_call(&self, call: Call<'_>) -> u32 {
        let (start, owed) = (call.callee(), call.bounds().min);
        if call.is_filtered() {
            return self.filtered_moves(start, owed, call.first()).map(|(length, _)| length).min().unwrap_or(ENDLESS);
        }
        let rule = self.rule(start);
        let tests = || rule.flag_bytes.saturating_add(rule.excess_of(owed)).saturating_add(DETOUR);
        self.rough(start, owed).saturating_add(if self.is_listed(start, owed) { 0 } else { tests() })
    }

    /// For each way in which a filtered call may begin, the fewest bytes of its text, and its first bytes.
    ///
    /// Only a leading space filters a rule that begins with a call or a test, and it leaves a way without a filter.
    pub fn filtered_moves(&self, start: State<'_>, owed: u32, filter: ByteSet) -> impl Iterator<Item = (u32, ByteSet)> {
        self.moves(start, owed).filter_map(move |(way, left)| {
            let bytes = way.call.is_none().then(|| way.edge.bytes() & filter).filter(|bytes| !bytes.is_empty())?;
            let target = way.edge.target();
            let is_plain = !way.edge.tests() && self.is_listed(target, left);
            is_plain.then(|| (self.rough(target, left).saturating_add(self.length_of_any(bytes)), bytes))
        })
    }

    /// Whether only its flags keep a rule from ending, as between the members of an object in any order.
    pub fn awaits_only_flags(&self, state: State<'_>, owed: u32) -> bool {
        owed == 0 && self.rough(state, 0) <= 1 && !self.rule(state).demands.flags.is_empty()
    }

    /// The fewest bytes that finish the rule by `way`, from a state that owes `owed` ticks.
    #[inline]
    pub fn by_way(&self, way: Way<'_>, owed: u32) -> u32 {
        let left = owed.saturating_sub(way.edge.ticks().into());
        self.length(way).saturating_add(self.rough(way.edge.target(), left))
    }

    /// A number of tokens that the floor of `state` stays within, whatever the registers hold.
    #[inline]
    pub fn bound(&self, state: State<'_>, owed: u32) -> u32 {
        let mut bytes = self.rough(state, owed);
        if !self.is_listed(state, owed) {
            let rule = self.rule(state);
            let items = rule.excess_of(owed.saturating_add(1));
            let rest = match owed {
                _ if self.awaits_only_flags(state, owed) => DETOUR,
                0 => bytes.max(items),
                _ => bytes.saturating_add(items),
            };
            bytes = rest.saturating_add(rule.flag_bytes);
        }
        if self.are_bounds && bytes < UNSPELLED { bytes } else { ENDLESS }
    }
}

/// How the rows of a counted body repeat.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    /// From this debt on, the states can finish with the same counts again after each `period`.
    pub settled: u32,
    pub period: u32,
    /// The most ticks of one token.
    pub reach: u32,
}

impl Fold {
    pub fn of(body: Body<'_>, reach: u32) -> Self {
        let (settled, period) = body.repeats();
        Self { settled, period, reach }
    }

    /// The most rows that are folded onto each other at once: room for the longest token, and for a few short items.
    pub fn longest_stride(self) -> u32 {
        self.period.max(self.reach).max(if self.reach > 1 { 12 } else { 1 })
    }

    /// Enough rows that no token leads from the last stride back to a debt that has not settled, and
    /// that they hold two periods.
    fn rows(self) -> u32 {
        [self.reach, self.longest_stride(), self.period, 1].into_iter().fold(self.settled, u32::saturating_add)
    }

    /// The least multiple of `stride` that brings `owed` below `rows`.
    pub fn skipped(owed: u32, rows: u32, stride: u32) -> u32 {
        (owed - rows + 1).div_ceil(stride) * stride
    }
}
