//! Finds the rules that match nothing, for the sake of rules with effects.
//!
//! A test such as "an unseen key lies ahead" is wrong if that key's value turns out to be impossible, and no pass can
//! mend it. Whether a recursive value is possible is known only when all rules exist. So rules with effects are built in
//! the hope that their callees match something, and built again where that was wrong.

use foldhash::HashSet;
use maskwright_ir::{Accept, Automaton, Budget, Edge, Exceeded, Lengths, Rule, RuleId, StateId};

use super::Lowerer;

/// At least `count` of these rules must match something.
pub struct Quorum {
    pub count: usize,
    pub of: Vec<RuleId>,
}

impl Quorum {
    pub fn all(rules: impl IntoIterator<Item = RuleId>) -> Self {
        let of: Vec<RuleId> = rules.into_iter().collect();
        Self { count: of.len(), of }
    }
}

pub struct Built {
    pub id: RuleId,
    pub rule: Rule,
    pub job: Option<usize>,
    /// For a rule with effects: what they need, beyond a path through its automaton.
    pub quorums: Option<Vec<Quorum>>,
}

impl Lowerer<'_, '_, '_> {
    /// Discards the rules with effects that call a rule which matches nothing, and returns their jobs.
    pub(super) fn take_misled_jobs(&mut self) -> Result<Vec<usize>, Exceeded> {
        if self.built.iter().all(|built| built.quorums.is_none()) {
            return Ok(Vec::new());
        }
        let barren = self.barren_rules()?;
        let calls_barren = |edge: &Edge| edge.label.callee().is_some_and(|callee| barren.contains(&callee));
        let is_misled =
            |built: &&Built| built.quorums.is_some() && built.rule.automaton().all_edges().iter().any(calls_barren);
        // One job may have built several rules, which all go.
        let mut jobs: Vec<usize> = self.built.iter().filter(is_misled).filter_map(|built| built.job).collect();
        jobs.sort_unstable();
        jobs.dedup();
        self.built.retain(|built| built.job.is_none_or(|job| jobs.binary_search(&job).is_err()));
        self.barren.extend(barren);
        Ok(jobs)
    }

    pub(super) fn barren_rules(&self) -> Result<HashSet<RuleId>, Exceeded> {
        let mut barren: HashSet<RuleId> = self.built.iter().map(|built| built.id).collect();
        // Callees tend to be built after their callers, so one round from the back settles most rules.
        let mut doubtful: Vec<&Built> = self.built.iter().rev().collect();
        loop {
            let before = doubtful.len();
            for built in std::mem::take(&mut doubtful) {
                if built.can_finish(&barren, self.context.budget)? {
                    barren.remove(&built.id);
                } else {
                    doubtful.push(built);
                }
            }
            if doubtful.len() == before {
                return Ok(barren);
            }
        }
    }
}

impl Built {
    fn can_finish(&self, barren: &HashSet<RuleId>, budget: &Budget) -> Result<bool, Exceeded> {
        let automaton = self.rule.automaton();
        budget.spend(20 + automaton.state_count() / 8)?;
        let holds = |quorum: &Quorum| quorum.of.iter().filter(|rule| !barren.contains(rule)).count() >= quorum.count;
        if !self.quorums.iter().flatten().all(holds) {
            return Ok(false);
        }
        let usable = |state| {
            let is_usable = |edge: &&Edge| edge.label.callee().is_none_or(|callee| !barren.contains(&callee));
            automaton.edges(state).iter().filter(is_usable)
        };
        if let Some(bounds) = self.rule.bounds {
            let mut rest = Automaton::with_capacity(automaton.state_count(), automaton.all_edges().len());
            automaton.states().for_each(|state| _ = rest.push_state(automaton.accept(state), usable(state).copied()));
            return Ok(Lengths::of(&rest, budget)?.of_state(StateId::START).least_within(bounds).is_some());
        }
        // Every open object comes here, and building a graph for petgraph took a twentieth of a usual compile.
        let (mut is_seen, mut pending) = (vec![false; automaton.state_count()], vec![StateId::START]);
        while let Some(state) = pending.pop() {
            if automaton.accept(state) != Accept::No {
                return Ok(true);
            }
            budget.spend(1 + automaton.edges(state).len())?;
            let targets = usable(state).map(|edge| edge.target);
            pending.extend(targets.filter(|target| !std::mem::replace(&mut is_seen[target.index()], true)));
        }
        Ok(false)
    }
}
