//! Fewer rules, each deterministic and minimal, before boundaries multiply them.
//!
//! A rule is copied for each way of ending that its callers tell apart, and each copy is a thread. Twenty levels of
//! operators would pay that twenty times. Each level calls the next from one place, so inlining makes them one rule.

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded, Interner, walk};

use super::{Graph, Input, Network, Rule, State, Step, refine};

/// No rule with more steps than this is inlined, or a long chain of rules would take quadratic time.
const LARGEST_INLINED: usize = 3_000;
/// Inlining stops after this much work.
const INLINING_WORK: u64 = 25_000_000;

impl Network {
    /// Inlines each rule whose extra copies have at most `allowance` steps in all. Origins are lost.
    pub fn simplify(&mut self, allowance: usize, budget: &Budget) -> Result<(), Exceeded> {
        self.merge(budget)?;
        let tidy = |(index, rule): (usize, &Rule)| self.graph.tidy(rule.start, index, budget);
        let mut graphs: Vec<Graph> = self.rules.iter().enumerate().map(tidy).collect::<Result<_, _>>()?;
        let mut sites = vec![0usize; graphs.len()];
        sites[self.root] = 1;
        graphs.iter().flat_map(Graph::calls).for_each(|(callee, _)| sites[callee] += 1);
        let callees = |rule: u32| graphs[rule as usize].calls().into_iter().map(|call| call.0 as u32);
        let order = walk::post_order(graphs.len(), self.root as u32, callees);

        // Callees come first. One that is not done yet lies on a cycle through its caller, and stays a call.
        let (mut sizes, deadline) = (vec![None; graphs.len()], budget.spent() + INLINING_WORK);
        for rule in order.into_iter().map(|rule| rule as usize) {
            let before = graphs[rule].calls();
            let is_cheap =
                |callee: usize, size: usize| size <= LARGEST_INLINED && (sites[callee] - 1) * size <= allowance;
            let mut chosen = before.clone();
            chosen.retain(|&(callee, _)| sizes[callee].is_some_and(|size| is_cheap(callee, size)));
            if !chosen.is_empty() && budget.spent() < deadline {
                graphs[rule] = graphs[rule].inlined(&chosen, &graphs, budget)?.tidy(0, rule, budget)?;
                graphs[rule].calls().into_iter().for_each(|(callee, _)| sites[callee] += 1);
                let mut gone = before;
                while let Some((callee, _)) = gone.pop() {
                    sites[callee] -= 1;
                    if sites[callee] == 0 {
                        gone.extend(graphs[callee].calls());
                    }
                }
            }
            let is_recursive = graphs[rule].calls().iter().any(|call| call.0 == rule);
            sizes[rule] = (!is_recursive).then(|| graphs[rule].steps.iter().map(Vec::len).sum::<usize>());
        }

        self.graph = Graph::default();
        for (rule, graph) in self.rules.iter_mut().zip(&graphs) {
            rule.start = self.graph.append(graph, budget)?;
        }
        self.merge(budget)
    }

    /// Makes one of all states with the same future, and so of equal rules. Drops what the root does not reach.
    pub fn merge(&mut self, budget: &Budget) -> Result<(), Exceeded> {
        let start_of = |rule: usize| Some(self.rules[rule].start);
        let block_of = self.graph.blocks(start_of, budget)?;
        let (mut rules, mut rule_of_block) = (Vec::new(), HashMap::default());
        let mut copy = Renumbering::new(&block_of);
        let mut rule = |old: usize, copy: &mut Renumbering<'_>| {
            let Rule { name, start } = &self.rules[old];
            *rule_of_block.entry(block_of[*start]).or_insert_with(|| {
                rules.push(Rule { name: name.clone(), start: copy.number(*start) });
                rules.len() - 1
            })
        };
        let root = rule(self.root, &mut copy);
        let graph = copy.finish(&self.graph, rule);
        (self.graph, self.rules, self.root) = (graph, rules, root);
        Ok(())
    }
}

/// Copies one state of each block, as they are reached.
struct Renumbering<'a> {
    block_of: &'a [usize],
    number_of_block: Vec<Option<State>>,
    kept: Vec<State>,
}

impl<'a> Renumbering<'a> {
    fn new(block_of: &'a [usize]) -> Self {
        Self { block_of, number_of_block: vec![None; block_of.len()], kept: Vec::new() }
    }

    fn number(&mut self, state: State) -> State {
        *self.number_of_block[self.block_of[state]].get_or_insert_with(|| {
            self.kept.push(state);
            self.kept.len() - 1
        })
    }

    fn finish(mut self, old: &Graph, mut rule: impl FnMut(usize, &mut Self) -> usize) -> Graph {
        let mut new = Graph::default();
        while let Some(&state) = self.kept.get(new.steps.len()) {
            let renumber = |step: &Step| {
                let input = if let Input::Rule(callee) = step.input {
                    Input::Rule(rule(callee, &mut self))
                } else {
                    step.input
                };
                Step { input, target: self.number(step.target), origin: None }
            };
            let mut steps: Vec<Step> = old.steps[state].iter().map(renumber).collect();
            steps.sort_unstable();
            steps.dedup();
            new.steps.push(steps);
            new.accepts.push(old.accepts[state]);
        }
        new
    }
}

impl Graph {
    /// Each callee with each state that it returns to, sorted.
    fn calls(&self) -> Vec<(usize, State)> {
        let call = |step: &Step| if let Input::Rule(callee) = step.input { Some((callee, step.target)) } else { None };
        let mut calls: Vec<_> = self.steps.iter().flatten().filter_map(call).collect();
        calls.sort_unstable();
        calls.dedup();
        calls
    }

    /// Copies `other` behind these states, and returns its start.
    fn append(&mut self, other: &Self, budget: &Budget) -> Result<State, Exceeded> {
        let base = self.steps.len();
        budget.spend(other.steps.iter().map(|steps| 10 + 2 * steps.len()).sum())?;
        budget.check_states(base + other.steps.len())?;
        let shifted =
            |steps: &Vec<Step>| steps.iter().map(|step| Step { target: base + step.target, ..*step }).collect();
        self.steps.extend(other.steps.iter().map(shifted));
        self.accepts.extend(&other.accepts);
        Ok(base)
    }

    /// This graph with a copy of the callee in place of each of the sorted `calls`.
    fn inlined(&self, calls: &[(usize, State)], rules: &[Self], budget: &Budget) -> Result<Self, Exceeded> {
        let (mut graph, mut starts) = (self.clone(), Vec::new());
        for &(callee, target) in calls {
            let start = graph.append(&rules[callee], budget)?;
            for state in start..graph.steps.len() {
                if std::mem::take(&mut graph.accepts[state]) {
                    graph.step(state, Input::Nothing, target);
                }
            }
            starts.push(start);
        }
        for step in graph.steps[..self.steps.len()].iter_mut().flatten() {
            if let Input::Rule(callee) = step.input
                && let Ok(index) = calls.binary_search(&(callee, step.target))
            {
                *step = Step { input: Input::Nothing, target: starts[index], origin: None };
            }
        }
        Ok(graph)
    }

    /// The graph of the rule `own` alone, which begins in state 0.
    fn tidy(&self, start: State, own: usize, budget: &Budget) -> Result<Self, Exceeded> {
        let mut graph = self.determinized(start, budget)?;
        if let Some(start) = graph.fold_recursion(own, budget)? {
            graph = graph.determinized(start, budget)?;
        }
        let block_of = graph.blocks(|_| None, budget)?;
        let mut copy = Renumbering::new(&block_of);
        copy.number(0);
        Ok(copy.finish(&graph, |callee, _| callee))
    }

    /// Turns calls of `own` at its very beginning or end into loops, and returns the new start if there were any.
    fn fold_recursion(&mut self, own: usize, budget: &Budget) -> Result<Option<State>, Exceeded> {
        let is_own = |step: &Step| step.input == Input::Rule(own);
        let is_last: Vec<bool> =
            self.steps.iter().zip(&self.accepts).map(|(steps, &ends)| ends && steps.is_empty()).collect();
        let is_tail = |step: &Step| is_own(step) && is_last[step.target];
        let (left, others): (Vec<Step>, Vec<Step>) = self.steps[0].iter().partition(|step| is_own(step));
        if left.is_empty() && !self.steps.iter().flatten().any(is_tail) {
            return Ok(None);
        }
        // A loop may lead back to state 0, and a call from there is no longer the first thing.
        let start = self.state(budget)?;
        (self.steps[start], self.accepts[start]) = (others, self.accepts[0]);
        for (steps, &accepts) in self.steps.iter_mut().zip(&self.accepts) {
            let restart = Step { input: Input::Nothing, target: start, origin: None };
            steps.iter_mut().filter(|step| is_tail(step)).for_each(|step| *step = restart);
            steps.extend(left.iter().filter(|_| accepts).map(|step| Step { input: Input::Nothing, ..*step }));
        }
        Ok(Some(start))
    }

    /// The subset construction. Once that has made many more states than it has seen, forks stay as they are.
    fn determinized(&self, start: State, budget: &Budget) -> Result<Self, Exceeded> {
        let (mut sets, mut graph, mut seen) = (Interner::default(), Self::default(), HashSet::default());
        sets.intern(vec![start]);
        while let Some(mut pending) = sets.values().get(graph.steps.len()).cloned() {
            let from = graph.state(budget)?;
            let (mut closure, mut reads) = (HashSet::default(), Vec::new());
            while let Some(state) = pending.pop() {
                if closure.insert(state) {
                    budget.spend(10 + 6 * self.steps[state].len())?;
                    graph.accepts[from] |= self.accepts[state];
                    for step in &self.steps[state] {
                        match step.input {
                            Input::Nothing => pending.push(step.target),
                            input => reads.push((input, step.target)),
                        }
                    }
                }
            }
            seen.extend(closure);
            reads.sort_unstable();
            reads.dedup();
            let joins = sets.values().len() < 100 + 4 * seen.len();
            for group in reads.chunk_by(|a, b| joins && a.0 == b.0) {
                graph.step(from, group[0].0, sets.intern(group.iter().map(|read| read.1).collect()) as State);
            }
        }
        Ok(graph)
    }

    /// The block of each state. Two calls are alike if `start_of` gives their rules' starts, and those are in one block.
    fn blocks(&self, start_of: impl Fn(usize) -> Option<State>, budget: &Budget) -> Result<Vec<usize>, Exceeded> {
        let callee_start = |step: &Step| if let Input::Rule(rule) = step.input { start_of(rule) } else { None };
        let mut dependents = vec![Vec::new(); self.steps.len()];
        for (state, steps) in self.steps.iter().enumerate() {
            let seen = steps.iter().flat_map(|step| callee_start(step).into_iter().chain([step.target]));
            seen.for_each(|other| dependents[other].push(state));
        }
        refine::blocks(&dependents, budget, |state, block_of| {
            let input = |step: &Step| callee_start(step).map_or(step.input, |start| Input::Rule(block_of[start]));
            let mut signature: Vec<_> =
                self.steps[state].iter().map(|it| Some((input(it), block_of[it.target]))).collect();
            signature.extend(self.accepts[state].then_some(None));
            signature.sort_unstable();
            signature.dedup();
            signature
        })
    }
}
