//! The table of what each node and each call needs.

use std::sync::Arc;

use foldhash::HashMap;
use maskwright_ir::Bounds;

use super::distances::{Distances, Fold};
use super::plans::{PlanId, Plans};
use super::price::{ENDLESS, Need};
use crate::Tables;
use crate::tables::{Call, State};

/// How a rule finishes from some point.
#[derive(Clone, Copy, Debug)]
pub struct Finish {
    /// What that takes. A node that is not listed has no floor here.
    pub need: Need,
    /// The tokens that the floor counts. Where a debt was folded, only the first of them is right.
    pub plan: PlanId,
}

impl Finish {
    pub(super) const ENDLESS: Self = Self { need: Need::ENDLESS, plan: PlanId::EMPTY };
}

/// What a state is in the middle of, where the model decides how long that gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Openness {
    /// Nothing of the kind.
    #[default]
    Closed,
    /// Digits. Cutting them short changes the value.
    Number,
    /// Text of a few kinds of characters, of which a token may hold only one.
    Word,
    /// Text of nearly any characters.
    Prose,
}

/// A call whose need is not that of its callee's start: it has a filter, or tests to pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Entry {
    callee: u32,
    bounds: Bounds,
    filter: Option<u32>,
}

/// What a folded body needs for every `ticks` that it owes past its rows.
#[derive(Clone, Copy, Debug)]
struct Stride {
    ticks: u32,
    need: Need,
}

#[derive(Debug)]
pub(super) struct Sheet {
    pub distances: Arc<Distances>,
    /// By node.
    pub finishes: Vec<Finish>,
    /// By the first node of each state.
    pub openness: Vec<Openness>,
    pub entries: HashMap<Entry, Finish>,
    /// By body.
    strides: Vec<Option<Stride>>,
    pub plans: Plans,
}

impl Sheet {
    /// A sheet on which everything is endless.
    pub fn new(distances: Arc<Distances>) -> Self {
        Self {
            finishes: vec![Finish::ENDLESS; distances.node_count()],
            openness: vec![Openness::Closed; distances.node_count()],
            entries: HashMap::default(),
            strides: vec![None; distances.rules.len()],
            plans: Plans::new(),
            distances,
        }
    }

    #[inline]
    pub fn finish(&self, state: State<'_>, owed: u32) -> Finish {
        if owed == 0 || owed < self.distances.rule(state).rows {
            return self.finishes[self.distances.node(state.address, owed)];
        }
        let Some(stride) = self.strides[state.body().number()] else { return Finish::ENDLESS };
        let skipped = Fold::skipped(owed, self.distances.rule(state).rows, stride.ticks);
        let Finish { need, plan } = self.finishes[self.distances.node(state.address, owed - skipped)];
        let strides = skipped / stride.ticks;
        Finish { need: need.zip(stride.need, |own, each| own.saturating_add(each.saturating_mul(strides))), plan }
    }

    /// The highest reserve of `state` if its floor stays within `floor`. Only a heading can tell that of the way to a flag.
    pub fn reserve_above(&self, floor: u32, state: State<'_>, owed: u32) -> u32 {
        let is_known = self.distances.rule(state).demands.flags.is_empty() || self.distances.is_listed(state, owed);
        if is_known { floor.saturating_add(self.finish(state, owed).need.most_above_floor()) } else { ENDLESS }
    }

    #[inline]
    pub fn openness(&self, state: State<'_>) -> Openness {
        self.openness[self.distances.node(state.address, 0)]
    }

    pub fn entry(&self, call: Call<'_>) -> Option<Entry> {
        let (start, bounds) = (call.callee(), call.bounds());
        let filter = call.is_filtered().then(|| call.first_address());
        let is_special = filter.is_some() || !self.distances.is_listed(start, bounds.min);
        is_special.then_some(Entry { callee: start.address, bounds, filter })
    }

    /// How the callee's whole text goes.
    #[inline]
    pub fn of_call(&self, call: Call<'_>) -> Finish {
        let mut finish = match self.entry(call) {
            Some(entry) => self.entries.get(&entry).copied().unwrap_or(Finish::ENDLESS),
            None => self.finish(call.callee(), call.bounds().min),
        };
        finish.need.texts = finish.need.texts.saturating_add((self.openness(call.callee()) > Openness::Number).into());
        finish
    }

    /// Finds the stride of a folded body, once its rows are final.
    ///
    /// A debt past the rows takes the first token of a row in the last stride. That token leads at most `reach` rows
    /// further back. If those rows, too, rise by no more than the stride's need, the token lowers the floor.
    pub fn fold(&mut self, body: usize, tables: &Tables) {
        let (distances, rows) = (&self.distances, self.distances.rules[body].rows);
        let Some(start) = distances.states(body, tables).next() else { return };
        let fold = Fold::of(start.body(), distances.rules[body].reach);
        let stride_of = |ticks: u32| {
            let mut need = Need::default();
            for state in distances.states(body, tables) {
                let column = &self.finishes[distances.node(state.address, 0)..][..rows as usize];
                let last = &column[(rows - ticks - fold.reach) as usize..];
                for (before, after) in last.iter().zip(&last[ticks as usize..]) {
                    let rise =
                        |after, before| if after == ENDLESS && before != ENDLESS { ENDLESS } else { after - before };
                    let rises = after.need.zip(before.need, |after, before| rise(after, before.min(after)));
                    need = need.zip(rises, u32::max);
                }
            }
            Stride { ticks, need }
        };
        let strides = (fold.period..=fold.longest_stride()).step_by(fold.period as usize).map(stride_of);
        let slope = |a: &Stride, b: &Stride| u64::from(a.need.floor) * u64::from(b.ticks);
        self.strides[body] = strides.min_by(|a, b| slope(a, b).cmp(&slope(b, a)));
    }
}
