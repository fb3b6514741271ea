//! The cost of every state of one grammar, in the tokens of one vocabulary.

use std::ops::RangeInclusive;
use std::sync::Arc;

use maskwright_ir::Bounds;

use super::graph::{Entries, Graph};
use super::rollout::Guide;
use super::{ENDLESS, peaks, pricing};
use crate::tables::{Call, State};
use crate::{Tables, Vocabulary};

/// For each state, a number of tokens that is enough to finish its rule.
#[derive(Debug)]
pub struct Costs {
    pub(super) words: Vec<u32>,
    pub(super) entries: Entries,
    /// By body, for those with effects.
    pub(super) guides: Vec<Option<Guide>>,
    /// By body: a cost that no token leads above while it stays within a run of that body.
    peaks: Vec<u32>,
}

impl Costs {
    /// The position, from a state's address, of the word that says where its costs begin.
    pub const COLUMN: u32 = 0;
    /// The position, from a state's address, of the word that says how many costs it has.
    pub const ROWS: u32 = 1;

    /// The costs of `tables` under `vocabulary`. The grammar keeps them for the next request.
    pub fn of(tables: &Tables, vocabulary: &Vocabulary) -> Arc<Self> {
        tables.caches.slot(&vocabulary.memo).derived.get_or_make(|| Self::new(tables, vocabulary))
    }

    fn new(tables: &Tables, vocabulary: &Vocabulary) -> Self {
        let (graph, words, entries) = Graph::new(tables);
        let guides =
            tables.bodies().map(|body| Guide::of(body, tables, &graph, &words, &entries, vocabulary)).collect();
        let mut costs = Self { words, entries, guides, peaks: Vec::new() };
        pricing::run(&mut costs, &graph, tables, vocabulary);
        costs.peaks = peaks::find(&costs, tables, vocabulary.root().height());
        costs
    }

    /// The table, as flat words that lie beside those of the grammar.
    ///
    /// A rule in the state at `address` that must still take `owed` ticks costs `words[words[address + COLUMN] + owed]`
    /// if `owed` is below `words[address + ROWS]`, and else [`ENDLESS`]. A thread costs that, plus the least that any
    /// of its return points costs in the same way. A machine costs what its cheapest thread does.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// Whether [`words`](Self::words) say it all. They do unless a rule has effects, whose costs depend on registers.
    /// For its states the words hold the fewest bytes that would finish it if every test passed.
    pub fn is_flat(&self) -> bool {
        self.guides.iter().all(Option::is_none)
    }

    /// The cost of a state of a rule without effects.
    #[inline]
    pub(super) fn flat(&self, address: u32, owed: u32) -> u32 {
        position(&self.words, address, owed).map_or(ENDLESS, |position| self.words[position as usize])
    }

    /// The lowest and the highest cost of `state` with any of `owed` that it can finish with.
    pub(super) fn spread(&self, state: State<'_>, owed: RangeInclusive<u32>) -> (u32, u32) {
        // Past the rows every cost is the same.
        let rows = self.words[(state.address + Self::ROWS) as usize];
        let feasible = (rows.min(*owed.start())..=rows.min(*owed.end()))
            .filter(|&min| state.fewest_ticks(Bounds { min, ..Bounds::ANY }).is_some());
        let costs = feasible.map(|owed| self.flat(state.address, owed));
        costs.fold((ENDLESS, 0), |(lowest, highest), cost| (lowest.min(cost), highest.max(cost)))
    }

    /// The cost of the callee's whole text.
    pub(super) fn of_call(&self, call: Call<'_>) -> u32 {
        self.entry(call).map_or(ENDLESS, |position| self.words[position as usize])
    }

    /// Where that cost lies, unless it is endless.
    pub fn entry(&self, call: Call<'_>) -> Option<u32> {
        self.entries.position(&self.words, call)
    }

    /// The guide of the rule of `state`, if that has effects.
    #[inline]
    pub fn guide(&self, state: State<'_>) -> Option<&Guide> {
        self.guides[state.body().number()].as_ref()
    }

    #[inline]
    pub(super) fn peak(&self, state: State<'_>) -> u32 {
        self.peaks[state.body().number()]
    }
}

/// Where in `words` the cost of a state lies. That position also names a node of the [`Graph`].
#[inline]
pub(super) fn position(words: &[u32], address: u32, owed: u32) -> Option<u32> {
    (owed < words[(address + Costs::ROWS) as usize]).then(|| words[(address + Costs::COLUMN) as usize] + owed)
}
