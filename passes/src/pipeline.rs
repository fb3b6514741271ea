//! The order of the passes.

use maskwright_ir::{Analyzed, Budget, Exceeded, Module, Violation, verify, verify_final};

use crate::workspace::Workspace;
use crate::{
    counts, flatten, inline, leaves, left_recursion, merge, normalize, nullable, survey, tail_calls, ticks, trim,
    unreachable,
};

/// Brings `module` to its final form, and analyses it.
pub fn optimize(module: Module, budget: &Budget) -> Result<Analyzed, Exceeded> {
    optimize_observed(module, budget, &mut |_, _| {})
}

/// [`optimize`], which shows `observe` the name of each pass and the module that it left.
pub fn optimize_observed(
    module: Module,
    budget: &Budget,
    observe: &mut dyn FnMut(&'static str, &Module),
) -> Result<Analyzed, Exceeded> {
    let mut pipeline = Pipeline { module, workspace: Workspace::new(budget), observe };
    pipeline.check("the frontend", verify);

    pipeline.run("leaves", leaves::run)?;
    pipeline.run("ticks", ticks::run)?;
    pipeline.remove_empty_moves()?;
    // Left calls show only now that nothing can hide before them.
    if pipeline.run("left_recursion", left_recursion::run)? {
        pipeline.remove_empty_moves()?;
    }
    pipeline.run("minimize", normalize::minimize)?;
    let may_have_loops = survey::may_have_loops_of_calls(&pipeline.module);
    if may_have_loops {
        pipeline.run("tail_calls", tail_calls::run)?;
    }
    // Calls of equal rules become one call, which is cheaper than inlining both.
    pipeline.run("merge", merge::run)?;
    // These come before `inline`, which would scatter copies of what they make into one leaf.
    if may_have_loops {
        pipeline.run("counts", counts::run)?;
        pipeline.run("flatten", flatten::run)?;
    } else {
        pipeline.module.rules.iter_mut().for_each(flatten::share);
    }
    if pipeline.run("inline", inline::run)? {
        pipeline.run("merge", merge::run)?;
    }
    pipeline.run("unreachable", unreachable::run)?;

    pipeline.check("the last pass", verify_final);
    // A short compile may have spent too little since it was cancelled to notice.
    budget.look()?;
    Analyzed::new(pipeline.module, budget)
}

struct Pipeline<'a> {
    module: Module,
    workspace: Workspace<'a>,
    observe: &'a mut dyn FnMut(&'static str, &Module),
}

impl Pipeline<'_> {
    /// Afterwards every edge reads at least one byte, and leads to a state that can finish.
    fn remove_empty_moves(&mut self) -> Result<(), Exceeded> {
        self.run("nullable", nullable::run)?;
        // A rule that matched the empty text alone now matches nothing.
        self.run("trim", trim::run)?;
        self.run("determinize", normalize::determinize)
    }

    fn run<T>(
        &mut self,
        name: &'static str,
        pass: fn(&mut Module, &mut Workspace<'_>) -> Result<T, Exceeded>,
    ) -> Result<T, Exceeded> {
        let outcome = pass(&mut self.module, &mut self.workspace)?;
        let own = self.module.rules.iter().filter_map(|rule| rule.own_automaton());
        let (states, edges) = own.fold((0, 0), |sum, own| (sum.0 + own.state_count(), sum.1 + own.all_edges().len()));
        self.workspace.budget.check_automaton(states, edges)?;
        self.check(name, verify);
        (self.observe)(name, &self.module);
        Ok(outcome)
    }

    fn check(&self, suspect: &str, verifier: fn(&Module) -> Result<(), Violation>) {
        if cfg!(debug_assertions)
            && let Err(violation) = verifier(&self.module)
        {
            panic!("{suspect} left a broken module: {violation}");
        }
    }
}
