//! Bounds on the prices that one token can lead a machine to, found without a look at any token.

use super::costs::{ByteBounds, Costs};
use super::parts::{Clock, StackMemo};
use super::peaks::Peaks;
use super::price::ENDLESS;
use crate::layout::END;
use crate::tables::State;
use crate::{Machine, Thread};

/// A floor or a reserve that the next token stays within.
#[derive(Clone, Copy)]
pub(super) struct Ceiling {
    pub now: u32,
    /// The most by which each further token raises it.
    pub rise: u32,
}

/// What is known of a stack without pricing it.
#[derive(Clone, Copy, Debug, Default)]
struct Bound {
    /// Its own price stays within this.
    own: u32,
    /// No token that returns to it leads to a higher one.
    ceiling: u32,
}

/// What has been found for the stacks of one machine.
#[derive(Clone, Debug, Default)]
pub(super) struct Ceilings {
    floors: StackMemo<Bound>,
    reserves: StackMemo<Bound>,
}

impl Ceilings {
    pub fn forget(&mut self) {
        self.floors.truncate(0);
        self.reserves.truncate(0);
    }

    pub fn of_floor_in_bytes(&mut self, machine: &Machine, clock: Clock, bytes: &ByteBounds) -> Ceiling {
        let bound = |state: State<'_>, owed| bytes.distances.bound(state, owed);
        find(machine, &mut self.floors, clock, (&bytes.peaks, bound), u32::min)
    }

    pub fn of_floor(&mut self, machine: &Machine, clock: Clock, costs: &Costs) -> Ceiling {
        let bound = |state: State<'_>, owed| costs.floor_bound(state, owed);
        find(machine, &mut self.floors, clock, (&costs.floor_peaks, bound), u32::min)
    }

    pub fn of_reserve(&mut self, machine: &Machine, clock: Clock, costs: &Costs) -> Ceiling {
        let bound = |state: State<'_>, owed| costs.reserve_bound(state, owed);
        find(machine, &mut self.reserves, clock, (&costs.reserve_peaks, bound), u32::max)
    }
}

/// `bound` bounds the price of a state with a debt, and `either` joins those of two return points as [`Price::or`] does.
///
/// [`Price::or`]: super::Price::or
#[inline]
fn find(
    machine: &Machine,
    memo: &mut StackMemo<Bound>,
    clock: Clock,
    (peaks, bound): (&Peaks, impl Fn(State<'_>, u32) -> u32),
    either: fn(u32, u32) -> u32,
) -> Ceiling {
    let tables = machine.tables();
    let over = |thread: &Thread, below: Bound| {
        below.ceiling.max(below.own.saturating_add(peaks.of(tables.state(thread.state))))
    };
    let of_return = |point: Thread, memo: &StackMemo<Bound>| {
        if point.state == END {
            return Bound::default();
        }
        let below = memo.known(point.stack);
        let own = below.own.saturating_add(bound(tables.state(point.state), point.bounds.min));
        Bound { own: own.max(clock.after_part(&point, tables)), ceiling: over(&point, below) }
    };
    let join = |a: Bound, b: Bound| Bound { own: either(a.own, b.own), ceiling: a.ceiling.max(b.ceiling) };
    let of_thread = |thread: &Thread| {
        let below = memo.get(thread.stack, &mut { machine }, |memo, _, stack| {
            let points = machine.returns(stack).map(|point| of_return(point, memo));
            points.reduce(join).unwrap_or(Bound { own: ENDLESS, ceiling: 0 })
        });
        over(thread, below)
    };
    Ceiling { now: machine.threads().iter().map(of_thread).max().unwrap_or(0), rise: peaks.highest }
}
