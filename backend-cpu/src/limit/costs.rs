//! What every state of one grammar needs, in the tokens of one vocabulary.

use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use maskwright_ir::{Bounds, Budget, Exceeded, Limits};

use super::distances::{Distances, Rule};
use super::flagged::Flagged;
use super::heading::{Guides, Heading, Pilot, Run, Signpost};
use super::nesting::most_openers;
use super::openness;
use super::peaks::Peaks;
use super::plans::{Link, Piece, PlanId};
use super::price::{ENDLESS, Need};
use super::reserve::Reserver;
use super::search::{Effort, Search, is_literal};
use super::sheet::{Entry, Finish, Openness, Sheet};
use super::way::only_records;
use crate::effect::{Claims, Operation};
use crate::tables::{Body, Call, Edge, LimitedPart, State};
use crate::{Tables, Vocabulary};

const WORK_PER_OWING_NODE: usize = 64;

/// What is made once for a grammar and a vocabulary, each with the work that it took.
#[derive(Default)]
struct Kept {
    bounds: OnceLock<(Arc<ByteBounds>, u64)>,
    costs: OnceLock<(Arc<Costs>, u64)>,
}

impl Kept {
    fn of(tables: &Tables, vocabulary: &Vocabulary) -> Arc<Self> {
        tables.caches.slot(&vocabulary.memo).derived.get_or_make(Self::default)
    }
}

/// The value in `slot`, which `make` gives at first. Later callers are charged the same, so no outcome depends on who
/// came first.
pub(super) fn once<T: Clone>(
    slot: &OnceLock<(T, u64)>,
    budget: &Budget,
    make: impl FnOnce() -> Result<T, Exceeded>,
) -> Result<T, Exceeded> {
    if let Some((value, work)) = slot.get() {
        return budget.spend(usize::try_from(*work).unwrap_or(usize::MAX)).map(|()| value.clone());
    }
    let (before, value) = (budget.spent(), make()?);
    Ok(slot.get_or_init(|| (value, budget.spent() - before)).0.clone())
}

/// Runs work that was admitted when the limit was set up, and can no longer be refused.
pub(super) fn unmetered<T>(work: impl FnOnce(&Budget) -> Result<T, Exceeded>) -> T {
    let budget = Budget::new(Limits { work: u64::MAX, states: usize::MAX, ..Limits::default() }, None);
    work(&budget).expect("no work passes these limits")
}

/// All that a matcher needs far from its limit.
#[derive(Debug)]
pub(super) struct ByteBounds {
    pub distances: Arc<Distances>,
    pub peaks: Peaks,
}

impl ByteBounds {
    pub fn of(tables: &Tables, vocabulary: &Vocabulary, budget: &Budget) -> Result<Arc<Self>, Exceeded> {
        once(&Kept::of(tables, vocabulary).bounds, budget, || {
            let distances = Distances::new(tables, vocabulary, false, budget)?;
            let bound = |state: State<'_>, owed| Some(distances.bound(state, owed));
            let peaks = Peaks::new(tables, &distances, (vocabulary.root().height(), &[]), bound, budget)?;
            Ok(Arc::new(Self { distances: Arc::new(distances), peaks }))
        })
    }
}

/// For each state, a plan that finishes its rule, and the reserve on top of that.
#[derive(Debug)]
pub struct Costs {
    pub(super) sheet: Sheet,
    pub(super) guides: Guides,
    pub(super) floor_peaks: Peaks,
    pub(super) reserve_peaks: Peaks,
    flagged: Flagged,
    /// The need of the whole text, and of each rule at its start.
    start: Need,
    rule_needs: Vec<Need>,
    is_flat: bool,
    pub(super) script: OnceLock<(Option<Arc<[u32]>>, u64)>,
}

impl Costs {
    /// The costs of `tables` under `vocabulary`. The grammar keeps them for the next request.
    pub fn of(tables: &Tables, vocabulary: &Vocabulary, budget: &Budget) -> Result<Arc<Self>, Exceeded> {
        let distances = Arc::clone(&ByteBounds::of(tables, vocabulary, budget)?.distances);
        let make = || Self::new(distances, true, tables, vocabulary, budget).map(Arc::new);
        once(&Kept::of(tables, vocabulary).costs, budget, make)
    }

    /// The same costs for a machine that may have to follow a plan to its end, which it cannot do through a folded debt.
    /// Debts are unfolded further, and those that are still folded count as endless.
    pub fn with_whole_plans(tables: &Tables, vocabulary: &Vocabulary) -> Arc<Self> {
        unmetered(|budget| {
            if !ByteBounds::of(tables, vocabulary, budget)?.distances.rules.iter().any(Rule::is_folded) {
                return Self::of(tables, vocabulary, budget);
            }
            let distances = Arc::new(Distances::new(tables, vocabulary, true, budget)?);
            Self::new(distances, false, tables, vocabulary, budget).map(Arc::new)
        })
    }

    fn new(
        distances: Arc<Distances>,
        folds: bool,
        tables: &Tables,
        vocabulary: &Vocabulary,
        budget: &Budget,
    ) -> Result<Self, Exceeded> {
        // The compile has paid for the memory of one node a state.
        budget.spend(WORK_PER_OWING_NODE.saturating_mul(distances.owing_count()))?;
        let (guides, longest) = (Guides::new(tables, &distances, budget)?, vocabulary.root().height());
        let (sheet, search) = (Sheet::new(Arc::clone(&distances)), Search::new(tables, vocabulary));
        let mut planner = Planner { tables, vocabulary, guides: &guides, sheet, search, budget };
        let mut reserver = Reserver::new(&distances, vocabulary);
        for (group, entries) in distances.groups.iter().zip(planner.entries_by_group()) {
            let mut nodes = Vec::new();
            for &body in &group.bodies {
                openness::mark(body, tables, &mut planner.sheet);
                for state in distances.states(body, tables) {
                    let rows = (0..distances.rules[body].rows).filter(|&owed| distances.rough(state, owed) != ENDLESS);
                    nodes.extend(rows.map(|owed| (state, owed)));
                }
            }
            budget.spend(16 * nodes.len())?;
            nodes.sort_by_cached_key(|&(state, owed)| distances.rough(state, owed));
            planner.find_floors(&nodes, &entries)?;
            reserver.run(&nodes, &mut planner.sheet, budget)?;
            for &body in group.bodies.iter().filter(|&&body| folds && distances.rules[body].is_folded()) {
                let reach = distances.rules[body].reach as usize;
                budget.spend(distances.states(body, tables).len().saturating_mul(reach.pow(2)))?;
                planner.sheet.fold(body, tables);
            }
            // Now the reserves that an entry passes are known too.
            for &(entry, call) in &entries {
                planner.enter(entry, call, Effort::Shortest)?;
            }
        }

        let sheet = planner.sheet;
        let pilot = Pilot { tables, sheet: &sheet, guides: &guides };
        let (state, bounds) = (tables.start(), tables.start_bounds());
        let start = match distances.is_listed(state, bounds.min) {
            true => sheet.finish(state, bounds.min).need,
            false => pilot.follow(Run::starting(state, bounds), vocabulary, &mut Vec::new(), budget)?,
        };
        let calls = || tables.bodies().flat_map(Body::states).flat_map(State::calls);
        let mut rule_needs: Vec<Need> = calls().map(|call| sheet.of_call(call).need).chain([start]).collect();
        // If every call has a plan, a listed node without one is where no token ends, as inside a special token.
        let is_whole = rule_needs.iter().all(|need| need.floor != ENDLESS);
        rule_needs.retain(|need| need.texts > 1);
        let entries =
            calls().filter(|call| !call.is_filtered()).map(|call| (call.callee(), sheet.of_call(call).need.floor));
        let flagged = Flagged::new(entries.chain([(state, start.floor)]), tables, &sheet, budget)?;
        let bound = |state: State<'_>, owed| {
            let is_idle = |&bound: &u32| bound == ENDLESS && is_whole && distances.rough(state, owed) != ENDLESS;
            Some(flagged.bound(&sheet, state, owed))
                .filter(|bound| !is_idle(bound) || !distances.is_listed(state, owed))
        };
        let openers = most_openers(tables, &distances, vocabulary, budget)?;
        let floor_peaks = Peaks::new(tables, &distances, (longest, &openers), bound, budget)?;
        let with_reserve = |state: State<'_>, owed| Some(sheet.reserve_above(bound(state, owed)?, state, owed));
        let reserve_peaks = Peaks::new(tables, &distances, (longest, &openers), with_reserve, budget)?;
        let is_listed = |state: State<'_>| (0..distances.rule(state).rows).all(|owed| distances.is_listed(state, owed));
        let is_flat = tables.bodies().flat_map(Body::states).all(is_listed);
        let script = OnceLock::new();
        Ok(Self { sheet, guides, floor_peaks, reserve_peaks, flagged, start, rule_needs, is_flat, script })
    }

    /// What the whole text needs.
    pub fn start(&self) -> Need {
        self.start
    }

    /// The most texts that any rule owes which fits in `limit`.
    pub(super) fn most_texts(&self, limit: u32) -> u32 {
        let fitting = self.rule_needs.iter().filter(|need| need.floor <= limit);
        fitting.map(|need| need.texts).fold(self.start.texts, u32::max)
    }

    /// What a limited part needs.
    pub(super) fn of_part(&self, part: &LimitedPart) -> Need {
        self.sheet.finishes[self.sheet.distances.node(part.start, 0)].need
    }

    /// Whether every node is [listed](Self::is_listed).
    pub fn is_flat(&self) -> bool {
        self.is_flat
    }

    /// For how many debts, from 0 up, `state` has a node of its own.
    pub fn rows(&self, state: State<'_>) -> u32 {
        self.sheet.distances.rule(state).rows
    }

    /// Whether the floor of `state` is the same whatever the registers hold. Else it is found by [headings](Heading).
    #[inline]
    pub fn is_listed(&self, state: State<'_>, owed: u32) -> bool {
        self.sheet.distances.is_listed(state, owed)
    }

    /// Whether the prices after `edge` come out right with the registers unchanged.
    ///
    /// The bytes of a [wide item](Guides::is_in_wide_item) may go unrecorded, since no price inside it depends on its hash.
    #[inline]
    pub(super) fn keeps_registers(&self, edge: Edge<'_>) -> bool {
        if edge.source().body().register_words() == 0 {
            return true;
        } else if edge.writes() {
            return only_records(edge) && self.guides.is_in_wide_item(edge.target());
        }
        let tests_flags = |operation| matches!(operation, Operation::AnyClear(_) | Operation::AllSet(_));
        edge.operations().all(tests_flags) && !self.guides.is_in_wide_item(edge.source())
    }

    /// The fewest bytes that would finish the rule if every test passed.
    pub fn distance(&self, state: State<'_>, owed: u32) -> u32 {
        self.sheet.distances.rough(state, owed)
    }

    /// How the rule finishes from `state`, where it owes `owed` ticks.
    #[inline]
    pub fn finish(&self, state: State<'_>, owed: u32) -> Finish {
        self.sheet.finish(state, owed)
    }

    /// What `state` is in the middle of.
    pub fn openness(&self, state: State<'_>) -> Openness {
        self.sheet.openness(state)
    }

    /// How the callee's whole text goes.
    pub fn of_call(&self, call: Call<'_>) -> Finish {
        self.sheet.of_call(call)
    }

    /// Every plan, at its id.
    pub fn links(&self) -> &[Link] {
        self.sheet.plans.links()
    }

    /// The tokens of `plan`.
    pub fn tokens(&self, plan: PlanId) -> impl Iterator<Item = u32> {
        self.sheet.plans.tokens(Piece::Plan(plan))
    }

    /// The signposts of `state`, if its rule has registers.
    pub fn signposts(&self, state: State<'_>) -> &[Signpost] {
        self.guides.signposts(state.address)
    }

    /// What the rule of `state` divides digits by, or 0.
    pub fn modulus(&self, state: State<'_>) -> u32 {
        self.sheet.distances.rule(state).demands.modulus
    }

    /// The next move of a rule that cannot finish yet, `at` an address in `words` and within some bounds.
    /// Its `registers` hold a handle on `count` of `claims`.
    pub fn heading<'a>(
        &self,
        words: &'a [u32],
        at: (u32, Bounds),
        registers: &[u32],
        (claims, count): (&impl Claims, u32),
    ) -> Option<Heading<'a>> {
        self.guides.heading(&self.sheet.distances, words, at, registers, (claims, count))
    }

    pub(super) fn pilot<'a>(&'a self, tables: &'a Tables) -> Pilot<'a> {
        Pilot { tables, sheet: &self.sheet, guides: &self.guides }
    }

    /// A number that the floor of `state` stays within, whatever the registers hold.
    #[inline]
    pub(super) fn floor_bound(&self, state: State<'_>, owed: u32) -> u32 {
        self.flagged.bound(&self.sheet, state, owed)
    }

    /// The same for its reserve, under any limit.
    #[inline]
    pub(super) fn reserve_bound(&self, state: State<'_>, owed: u32) -> u32 {
        self.sheet.reserve_above(self.floor_bound(state, owed), state, owed)
    }
}

/// Fills in the floors of a sheet, group by group.
struct Planner<'a> {
    tables: &'a Tables,
    vocabulary: &'a Vocabulary,
    guides: &'a Guides,
    sheet: Sheet,
    search: Search<'a>,
    budget: &'a Budget,
}

impl<'a> Planner<'a> {
    /// The entries into each group, each with one of its calls, from the shortest on.
    fn entries_by_group(&self) -> Vec<Vec<(Entry, Call<'a>)>> {
        let distances = &self.sheet.distances;
        let (mut groups, mut seen) = (vec![Vec::new(); distances.groups.len()], HashSet::default());
        for call in self.tables.bodies().flat_map(Body::states).flat_map(State::calls) {
            let entry = self.sheet.entry(call).filter(|&entry| seen.insert(entry));
            groups[distances.rule(call.callee()).group].extend(entry.map(|entry| (entry, call)));
        }
        groups.iter_mut().for_each(|entries| entries.sort_by_key(|&(_, call)| distances.length_of_call(call)));
        groups
    }

    fn find_floors(&mut self, nodes: &[(State<'a>, u32)], entries: &[(Entry, Call<'a>)]) -> Result<(), Exceeded> {
        self.sweep(nodes, entries, Effort::Shortest)?;
        while self.sweep(nodes, entries, Effort::Exhaustive)? {}
        if self.sweep(nodes, entries, Effort::Longer)? {
            self.sweep(nodes, entries, Effort::Shortest)?;
        }
        Ok(())
    }

    /// Searches from each node and entry that may gain by `effort`, the nearest first, and says whether any floor fell.
    fn sweep(
        &mut self,
        nodes: &[(State<'a>, u32)],
        entries: &[(Entry, Call<'a>)],
        effort: Effort,
    ) -> Result<bool, Exceeded> {
        let distances = Arc::clone(&self.sheet.distances);
        let (mut entries, mut has_fallen) = (entries.iter().peekable(), false);
        for &(state, owed) in nodes.iter().filter(|&&(state, owed)| distances.is_listed(state, owed)) {
            let (node, distance) = (distances.node(state.address, owed), distances.rough(state, owed));
            while let Some(&(entry, call)) = entries.next_if(|(_, call)| distances.length_of_call(*call) < distance) {
                has_fallen |= self.enter(entry, call, effort)?;
            }
            let known = self.sheet.finishes[node].need.floor;
            let is_longer = |(way, _)| is_literal(way) && distances.by_way(way, owed) > distance;
            let may_gain = match effort {
                Effort::Shortest => known > 1,
                // Inside an optional key, ending the key is as quick as going on with it.
                Effort::Longer if state.covered_call().is_some() => false,
                Effort::Longer => known > 1 && distances.moves(state, owed).any(is_longer),
                Effort::Exhaustive => known == ENDLESS,
            };
            if distance == 0 {
                self.sheet.finishes[node].need.floor = 0;
            } else if may_gain {
                let floor = self.search.best((state, owed, None), effort, &self.sheet, self.budget)?;
                if floor < known {
                    let plan = self.sheet.plans.join(&self.search.pieces);
                    self.sheet.finishes[node] = Finish { need: Need { floor, ..Need::ENDLESS }, plan };
                    has_fallen = true;
                }
            }
        }
        for &(entry, call) in entries {
            has_fallen |= self.enter(entry, call, effort)?;
        }
        Ok(has_fallen)
    }

    /// Prices `entry` anew, and says whether its floor fell.
    fn enter(&mut self, entry: Entry, call: Call<'a>, effort: Effort) -> Result<bool, Exceeded> {
        let known = self.sheet.entries.get(&entry).copied().unwrap_or(Finish::ENDLESS);
        if effort == Effort::Longer || effort == Effort::Exhaustive && known.need.floor != ENDLESS {
            return Ok(false);
        }
        let (start, bounds) = (call.callee(), call.bounds());
        let need = if call.is_filtered() {
            let floor = self.search.best((start, bounds.min, Some(call.first())), effort, &self.sheet, self.budget)?;
            Need { floor, ..self.sheet.finish(start, bounds.min).need }
        } else {
            self.search.pieces.clear();
            let pilot = Pilot { tables: self.tables, sheet: &self.sheet, guides: self.guides };
            pilot.follow(Run::starting(start, bounds), self.vocabulary, &mut self.search.pieces, self.budget)?
        };
        let has_fallen = need.floor < known.need.floor;
        let plan = if has_fallen { self.sheet.plans.join(&self.search.pieces) } else { known.plan };
        self.sheet
            .entries
            .insert(entry, Finish { need: Need { floor: need.floor.min(known.need.floor), ..need }, plan });
        Ok(has_fallen)
    }
}
