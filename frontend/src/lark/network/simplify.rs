//! Fewer rules, each deterministic and minimal, before boundaries multiply them.
//!
//! A rule is copied for each way of ending that its callers tell apart, and each copy is a thread. Twenty levels of
//! operators would pay that twenty times. Each level calls the next from one place, so inlining makes them one rule.

use maskwright_ir::normal::{Determinizer, Minimizer, letter, letter_of};
use maskwright_ir::{Accept, Automaton, Budget, Edge, Exceeded, Interner, Label, StateId, walk};

use super::{Graph, Input, Network, State, Step};

/// No rule with more steps than this is inlined, or a long chain of rules would take quadratic time.
const LARGEST_INLINED: usize = 3_000;
/// Inlining stops after this much work.
const INLINING_WORK: u64 = 25_000_000;
/// A rule with bans calls its closed callees if it has this many: see [`Rewriter::is_closed`].
const MANY_CLOSED: usize = 5;
/// The work after which a small rule keeps its forks.
const PATIENCE: usize = 10_000;

impl Network {
    /// [`inline`](Self::inline), after which rules share what they have in common.
    pub fn simplify(&mut self, allowance: usize, budget: &Budget) -> Result<(), Exceeded> {
        self.inline(allowance, budget)?;
        self.merge(budget)
    }

    /// Inlines each rule whose extra copies have at most `allowance` steps in all. Origins are lost.
    ///
    /// Afterwards no step reads nothing, and the states of each rule lie from its start up to that of the next.
    pub fn inline(&mut self, allowance: usize, budget: &Budget) -> Result<(), Exceeded> {
        let (inputs, determinizer, minimizer) = Default::default();
        let mut rewriter = Rewriter { inputs, rules: self.rules.len(), determinizer, minimizer, budget };
        (0..self.rules.len()).for_each(|rule| _ = rewriter.inputs.intern(Input::Rule(rule)));
        let mut bodies = Vec::with_capacity(self.rules.len());
        for (index, rule) in self.rules.iter().enumerate() {
            let body = rewriter.body(&self.graph, rule.start)?;
            bodies.push(rewriter.tidy(body, index)?);
        }
        let mut calls: Vec<_> = bodies.iter().map(|body| rewriter.calls(body)).collect();
        let mut sites = vec![0usize; bodies.len()];
        sites[self.root] = 1;
        calls.iter().flatten().for_each(|&(callee, _)| sites[callee] += 1);
        let callees = |rule: u32| calls[rule as usize].iter().map(|call| call.0 as u32);
        let order = walk::post_order(bodies.len(), self.root as u32, callees);

        // Callees come first. One that is not done yet lies on a cycle through its caller, and stays a call.
        let (mut sizes, deadline) = (vec![None; bodies.len()], budget.spent() + INLINING_WORK);
        for rule in order.into_iter().map(|rule| rule as usize) {
            let is_cheap =
                |callee: usize, size: usize| size <= LARGEST_INLINED && (sites[callee] - 1) * size <= allowance;
            let mut chosen = calls[rule].clone();
            chosen.retain(|&(callee, _)| sizes[callee].is_some_and(|size| is_cheap(callee, size)));
            let is_closed = |call: &&(usize, StateId)| rewriter.is_closed(&bodies[call.0]);
            let mut parts = chosen.iter().map(|call| call.0).chain([rule]);
            if chosen.iter().filter(is_closed).count() >= MANY_CLOSED && parts.any(|it| rewriter.has_bans(&bodies[it]))
            {
                chosen.retain(|call| !is_closed(&call));
            }
            if !chosen.is_empty() && budget.spent() < deadline {
                let inlined = rewriter.inlined(&bodies[rule], &chosen, &bodies)?;
                bodies[rule] = rewriter.tidy(inlined, rule)?;
                let mut gone = std::mem::replace(&mut calls[rule], rewriter.calls(&bodies[rule]));
                calls[rule].iter().for_each(|&(callee, _)| sites[callee] += 1);
                while let Some((callee, _)) = gone.pop() {
                    sites[callee] -= 1;
                    if sites[callee] == 0 {
                        gone.extend(&calls[callee]);
                    }
                }
            }
            let is_recursive = calls[rule].iter().any(|call| call.0 == rule);
            let stays = is_recursive || self.apart.binary_search(&self.rules[rule].name).is_ok();
            sizes[rule] = (!stays).then(|| bodies[rule].all_edges().len());
        }

        self.graph = Graph::default();
        for ((rule, body), sites) in self.rules.iter_mut().zip(&bodies).zip(sites) {
            rule.start = self.graph.state(budget)?;
            if sites > 0 {
                rewriter.write_back(body, rule.start, &mut self.graph)?;
            }
        }
        Ok(())
    }
}

/// Works on one rule at a time, as an automaton of the IR whose [letters](letter) stand for inputs.
struct Rewriter<'a> {
    /// The first letters are the calls, each under the number of its rule.
    inputs: Interner<Input>,
    rules: usize,
    determinizer: Determinizer,
    minimizer: Minimizer,
    budget: &'a Budget,
}

impl Rewriter<'_> {
    /// The part of `graph` that `start` reaches.
    fn body(&mut self, graph: &Graph, start: State) -> Result<Automaton, Exceeded> {
        let (mut states, mut body, mut edges) = (Interner::default(), Automaton::with_capacity(8, 8), Vec::new());
        states.intern(start);
        while let Some(&state) = states.values().get(body.state_count()) {
            self.budget.spend(20 + 20 * graph.steps[state].len())?;
            edges.extend(graph.steps[state].iter().map(|&Step { input, target, .. }| Edge {
                label: if input == Input::Nothing { Label::EMPTY } else { letter(self.inputs.intern(input)) },
                target: StateId(states.intern(target)),
            }));
            edges.sort_unstable();
            body.push_state(if graph.accepts[state] { Accept::Yes } else { Accept::No }, edges.drain(..));
        }
        Ok(body)
    }

    /// Copies `body` into `graph`, whose last state is `start`.
    fn write_back(&self, body: &Automaton, start: State, graph: &mut Graph) -> Result<(), Exceeded> {
        for state in body.states() {
            let copy = if state == StateId::START { start } else { graph.state(self.budget)? };
            self.budget.spend(20 * body.edges(state).len())?;
            let step =
                |edge: &Edge| Step { input: self.input(edge), target: start + edge.target.index(), origin: None };
            graph.steps[copy] = body.edges(state).iter().map(step).collect();
            graph.accepts[copy] = body.accept(state) == Accept::Yes;
        }
        Ok(())
    }

    fn input(&self, edge: &Edge) -> Input {
        self.inputs.values()[letter_of(edge.label) as usize]
    }

    fn has_bans(&self, body: &Automaton) -> bool {
        body.all_edges().iter().any(|edge| matches!(self.input(edge), Input::Ban(_)))
    }

    /// Whether `body` calls something and then ends in a terminal, as `"abs" "(" expr ")"` does. It has so few exits that
    /// all the copies of a caller with bans can share it.
    fn is_closed(&self, body: &Automaton) -> bool {
        let (mut edges, is_last) = (body.all_edges().iter(), |edge: &&Edge| body.accept(edge.target) == Accept::Yes);
        edges.clone().filter(is_last).all(|edge| matches!(self.input(edge), Input::Terminal(..)))
            && edges.any(|edge| matches!(self.input(edge), Input::Rule(_)))
    }

    /// Each callee with each state that it returns to, sorted.
    fn calls(&self, body: &Automaton) -> Vec<(usize, StateId)> {
        let steps = body.all_edges().iter().map(|edge| (letter_of(edge.label) as usize, edge.target));
        let mut calls: Vec<_> = steps.filter(|step| step.0 < self.rules).collect();
        calls.sort_unstable();
        calls.dedup();
        calls
    }

    /// `body` with a copy of the callee in place of each of the sorted `calls`.
    fn inlined(&self, body: &Automaton, calls: &[(usize, StateId)], all: &[Automaton]) -> Result<Automaton, Exceeded> {
        let mut starts = vec![body.state_count()];
        for (index, &(callee, _)) in calls.iter().enumerate() {
            self.budget.spend(12 * (all[callee].state_count() + all[callee].all_edges().len()))?;
            starts.push(starts[index] + all[callee].state_count());
        }
        let mut inlined = Automaton::with_capacity(starts[calls.len()], 2 * body.all_edges().len());
        let enter = |edge: &Edge| match calls.binary_search(&(letter_of(edge.label) as usize, edge.target)) {
            Ok(index) => Edge::empty(StateId::new(starts[index])),
            Err(_) => *edge,
        };
        body.states().for_each(|state| _ = inlined.push_state(body.accept(state), body.edges(state).iter().map(enter)));
        calls.iter().for_each(|&(callee, target)| inlined.push_returning_to(&all[callee], target));
        Ok(inlined)
    }

    /// The minimal form of the `body` of the rule `own`.
    fn tidy(&mut self, mut body: Automaton, own: usize) -> Result<Automaton, Exceeded> {
        self.determinizer.determinize_within(&mut body, PATIENCE, self.budget)?;
        if let Some(folded) = self.with_loops(&body, letter(own as u32))? {
            body = folded;
            self.determinizer.determinize_within(&mut body, PATIENCE, self.budget)?;
        }
        self.minimizer.minimize(&body, self.budget)
    }

    /// `body` with loops for the calls of `itself` at its very beginning or end, if there are any.
    fn with_loops(&self, body: &Automaton, itself: Label) -> Result<Option<Automaton>, Exceeded> {
        let is_last = |state| body.accept(state) == Accept::Yes && body.edges(state).is_empty();
        let is_tail = |edge: &Edge| edge.label == itself && is_last(edge.target);
        let (left, others): (Vec<Edge>, _) = body.edges(StateId::START).iter().partition(|edge| edge.label == itself);
        if left.is_empty() && !body.all_edges().iter().any(is_tail) {
            return Ok(None);
        }
        self.budget.spend(8 * (body.state_count() * (1 + left.len()) + body.all_edges().len()))?;
        // A loop may lead back to the old start, and a call from there is no longer the first thing.
        let states = body.states().map(|state| (body.accept(state), body.edges(state)));
        let mut folded = Automaton::with_capacity(body.state_count() + 1, 2 * body.all_edges().len());
        for (accept, edges) in [(body.accept(StateId::START), &others[..])].into_iter().chain(states) {
            let kept = edges.iter().map(|it| if is_tail(it) { Edge::empty(StateId::START) } else { it.shifted(1) });
            let again = left.iter().filter(|_| accept == Accept::Yes).map(|edge| Edge::empty(edge.target).shifted(1));
            folded.push_state(accept, kept.chain(again));
        }
        Ok(Some(folded))
    }
}
