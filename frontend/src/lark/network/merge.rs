//! Makes one of all states with the same future, across all rules at once.
//!
//! Two calls are alike if their rules turn out to be equal, as the copies of a recursive rule that LALR makes are. So the
//! IR's minimizer sees a call as a state of its own, with one edge into the callee and one to where it returns.

use foldhash::HashMap;
use maskwright_ir::normal::{Minimizer, letter};
use maskwright_ir::{Accept, Automaton, Budget, Edge, Exceeded, Interner, StateId};

use super::{Graph, Input, Network, Rule, State, Step};

/// The letters of a call. All other inputs come after these.
const CALLS: u32 = 0;
const ENTERS: u32 = 1;
const RETURNS: u32 = 2;

impl Network {
    /// Merges equal states, and so equal rules. Drops what the root does not reach, and the origins.
    pub fn merge(&mut self, budget: &Budget) -> Result<(), Exceeded> {
        let automaton = self.with_calls_as_states(budget)?;
        let mut minimizer = Minimizer::default();
        let class_of = minimizer.classes(&automaton, budget)?;

        // The first state of each class to be reached stands for it.
        let (mut number_of_class, mut rule_of_class) = (vec![None; class_of.len()], vec![None; class_of.len()]);
        let (mut kept, mut rules, mut graph) = (Vec::new(), Vec::new(), Graph::default());
        let mut number = |state: State, kept: &mut Vec<State>| {
            *number_of_class[class_of[state].index()].get_or_insert_with(|| {
                kept.push(state);
                kept.len() - 1
            })
        };
        let mut rule = |old: &Rule, start: State| {
            *rule_of_class[class_of[old.start].index()].get_or_insert_with(|| {
                rules.push(Rule { name: old.name.clone(), start });
                rules.len() - 1
            })
        };
        let root = rule(&self.rules[self.root], number(self.rules[self.root].start, &mut kept));
        while let Some(&state) = kept.get(graph.steps.len()) {
            let mut steps = std::mem::take(&mut self.graph.steps[state]);
            for step in &mut steps {
                if let Input::Rule(callee) = &mut step.input {
                    *callee = rule(&self.rules[*callee], number(self.rules[*callee].start, &mut kept));
                }
                (step.target, step.origin) = (number(step.target, &mut kept), None);
            }
            steps.sort_unstable();
            steps.dedup();
            graph.steps.push(steps);
            graph.accepts.push(self.graph.accepts[state]);
        }
        (self.graph, self.rules, self.root) = (graph, rules, root);
        Ok(())
    }

    fn with_calls_as_states(&self, budget: &Budget) -> Result<Automaton, Exceeded> {
        let Graph { steps, accepts } = &self.graph;
        let edge = |number, target| Edge { label: letter(number), target: StateId::new(target) };
        let (mut inputs, mut calls, mut edges) = (Interner::default(), Interner::default(), Vec::new());
        let mut automaton = Automaton::with_capacity(steps.len(), steps.iter().map(Vec::len).sum());
        let mark = |rule: &Rule| Some((rule.start, self.apart.binary_search(&rule.name).ok()?));
        let marks: HashMap<State, usize> = self.rules.iter().filter_map(mark).collect();
        for (state, (own, &accepts)) in steps.iter().zip(accepts).enumerate() {
            edges.extend(marks.get(&state).map(|&mark| edge(RETURNS + 1 + inputs.intern(Input::Rule(mark)), state)));
            budget.spend(20 + 20 * own.len())?;
            edges.extend(own.iter().map(|&Step { input, target, .. }| match input {
                Input::Rule(rule) => edge(CALLS, steps.len() + calls.intern((rule, target)) as usize),
                _ => edge(RETURNS + 1 + inputs.intern(input), target),
            }));
            edges.sort_unstable();
            automaton.push_state(if accepts { Accept::Yes } else { Accept::No }, edges.drain(..));
        }
        for &(rule, target) in calls.values() {
            automaton.push_state(Accept::No, [edge(ENTERS, self.rules[rule].start), edge(RETURNS, target)]);
        }
        Ok(automaton)
    }
}
