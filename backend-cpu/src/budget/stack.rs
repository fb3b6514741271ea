//! The cost of a whole machine: its top rules, and the stack below them.

use std::sync::Arc;

use foldhash::HashMap;
use maskwright_ir::Bounds;
use smallvec::{SmallVec, smallvec};

use super::ENDLESS;
use super::costs::Costs;
use super::rollout::{Registers, Run};
use crate::layout::{END, register};
use crate::{Machine, Thread, Vocabulary};

const MOST_ROLLOUTS: usize = 4096;

#[derive(Clone, Copy, Debug)]
struct Below {
    /// The cost of finishing the text once the rule above has finished.
    cost: u32,
    /// A cost that no token leads above if it returns to this stack.
    ceiling: u32,
}

/// Remembers what each stack of one machine costs. A stack never changes, but its handle is used again after a rewind.
#[derive(Clone, Debug)]
pub(super) struct StackCosts {
    pub costs: Arc<Costs>,
    by_handle: Vec<Option<Below>>,
    /// The costs of runs that have only set flags, by state, bounds and registers.
    rollouts: HashMap<(u32, Bounds, Registers), u32>,
}

impl StackCosts {
    pub fn new(costs: Arc<Costs>) -> Self {
        Self { costs, by_handle: Vec::new(), rollouts: HashMap::default() }
    }

    /// What to [`truncate`](Self::truncate) to when the machine comes back to where it is now.
    pub fn extent(&self) -> usize {
        self.by_handle.len()
    }

    pub fn truncate(&mut self, extent: usize) {
        self.by_handle.truncate(extent);
    }

    /// The cost of finishing the text.
    pub fn cost(&mut self, machine: &Machine, vocabulary: &Vocabulary) -> u32 {
        let of_thread = |thread: &Thread| {
            self.under(thread, machine, vocabulary).saturating_add(self.of_rule(thread, machine, vocabulary))
        };
        machine.threads().iter().map(of_thread).min().unwrap_or(ENDLESS)
    }

    /// The cost of finishing the text once the rule of `thread` has finished.
    pub fn under(&mut self, thread: &Thread, machine: &Machine, vocabulary: &Vocabulary) -> u32 {
        self.below(thread.stack, machine, vocabulary).cost
    }

    /// A cost that no token leads above.
    pub fn ceiling(&mut self, machine: &Machine, vocabulary: &Vocabulary) -> u32 {
        let of_thread = |thread: &Thread| {
            let below = self.below(thread.stack, machine, vocabulary);
            self.ceiling_over(thread, below, machine)
        };
        machine.threads().iter().map(of_thread).max().unwrap_or(0)
    }

    /// The cost of finishing the rule that `thread` is in.
    #[inline]
    fn of_rule(&mut self, thread: &Thread, machine: &Machine, vocabulary: &Vocabulary) -> u32 {
        let Some(guide) = self.costs.guide(machine.tables().state(thread.state)) else {
            return self.costs.flat(thread.state, thread.bounds.min);
        };
        let roll_out = || guide.cost(Run::of(thread, machine), &self.costs, machine.tables(), vocabulary);
        let registers = machine.registers(thread);
        if registers.iter().take(register::FLAGS as usize).any(|&word| word != 0) {
            return roll_out();
        }
        if self.rollouts.len() == MOST_ROLLOUTS {
            self.rollouts.clear();
        }
        *self.rollouts.entry((thread.state, thread.bounds, registers.into())).or_insert_with(roll_out)
    }

    fn ceiling_over(&self, thread: &Thread, below: Below, machine: &Machine) -> u32 {
        below.ceiling.max(below.cost.saturating_add(self.costs.peak(machine.tables().state(thread.state))))
    }

    #[inline]
    fn known(&self, stack: u32) -> Option<Below> {
        self.by_handle.get(stack as usize).copied().flatten()
    }

    #[inline]
    fn below(&mut self, stack: u32, machine: &Machine, vocabulary: &Vocabulary) -> Below {
        self.known(stack).unwrap_or_else(|| self.find(stack, machine, vocabulary))
    }

    fn find(&mut self, top: u32, machine: &Machine, vocabulary: &Vocabulary) -> Below {
        let mut pending: SmallVec<[u32; 8]> = smallvec![top];
        while let Some(&stack) = pending.last() {
            let callers = || machine.returns(stack).filter(|thread| thread.state != END);
            let waiting = pending.len();
            pending.extend(callers().map(|thread| thread.stack).filter(|&stack| self.known(stack).is_none()));
            if pending.len() > waiting || pending.pop().is_some_and(|stack| self.known(stack).is_some()) {
                continue;
            }
            let ends_text = machine.returns(stack).any(|thread| thread.state == END);
            let mut found = Below { cost: if ends_text { 0 } else { ENDLESS }, ceiling: 0 };
            for thread in callers() {
                let below = self.known(thread.stack).expect("the callers' stacks were found first");
                found.cost = found.cost.min(below.cost.saturating_add(self.of_rule(&thread, machine, vocabulary)));
                found.ceiling = found.ceiling.max(self.ceiling_over(&thread, below, machine));
            }
            self.by_handle.resize(self.by_handle.len().max(stack as usize + 1), None);
            self.by_handle[stack as usize] = Some(found);
        }
        self.known(top).expect("the search ends with its first stack")
    }
}
