//! Which exits of a callee a caller must tell apart. Each set of them costs a copy of the callee, and a thread.

use std::collections::{BTreeMap, BTreeSet};

use maskwright_ir::Exceeded;

use super::lex::scan::{Boundary, ScanId};
use super::network::{Input, State, Step};
use super::product::{Change, Product, Situation};

/// A step of the network in some situation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Reading {
    pub read: Read,
    pub target: State,
    /// As much of the change so far as outlasts the step.
    pub lasting: Change,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Read {
    Instance(usize),
    Terminal(usize, ScanId),
}

/// Sets of exits that may overlap, each with some readings that can follow all of them.
type Cover = Vec<(Vec<Change>, Vec<Reading>)>;

/// The exits of an instance, as one state that it returns to sees them.
pub(super) struct Returns {
    /// Those after which the state reads just the same.
    pub groups: Vec<Vec<Change>>,
    /// Present if it has fewer sets. Three terminals that each an exit may or may not allow make eight groups, or three sets.
    pub cover: Option<Cover>,
}

impl Returns {
    /// For a call in the situation `before`.
    pub fn new(
        product: &mut Product<'_, '_>,
        callee: usize,
        target: State,
        before: Situation,
    ) -> Result<Self, Exceeded> {
        let mut groups: BTreeMap<Situation, Vec<Change>> = BTreeMap::new();
        for exit in product.instances[callee].exits.clone() {
            product.scanner.budget.spend(40)?;
            let situation = product.situation(before, exit);
            groups.entry(product.representative(target, situation)?).or_default().push(exit);
        }
        let groups: Vec<Vec<Change>> = groups.into_values().collect();
        if groups.len() <= 2 || product.instances[callee].can_be_empty() {
            return Ok(Self { groups, cover: None });
        }

        let mut groups_of_reading: BTreeMap<Reading, Vec<usize>> = BTreeMap::new();
        for (index, group) in groups.iter().enumerate() {
            for reading in product.first_readings(target, before, group[0].going_on())? {
                groups_of_reading.entry(reading).or_default().push(index);
            }
        }
        let mut sets: BTreeMap<Vec<usize>, Vec<Reading>> = BTreeMap::new();
        groups_of_reading.into_iter().for_each(|(reading, set)| sets.entry(set).or_default().push(reading));
        let exits = |set: Vec<usize>| set.into_iter().flat_map(|index| &groups[index]).copied().collect();
        let cover = (sets.len() < groups.len()).then(|| sets.into_iter().map(|(set, it)| (exits(set), it)).collect());
        Ok(Self { groups, cover })
    }
}

impl Product<'_, '_> {
    /// The change after `step`, if that reads nothing.
    pub fn without_reading(&mut self, step: &Step, change: Change) -> Option<Change> {
        match step.input {
            Input::Nothing => Some(change),
            Input::Ban(ban) => Some(self.banning(change, ban)),
            Input::Rule(_) | Input::Terminal(..) => None,
        }
    }

    /// What `step` reads, if anything, in a rule that was entered in `entry` and has made `change`.
    pub fn reading(&mut self, step: &Step, entry: Situation, change: Change) -> Result<Option<Reading>, Exceeded> {
        let now = self.situation(entry, change);
        let (read, lasting) = match step.input {
            Input::Nothing | Input::Ban(_) => return Ok(None),
            Input::Rule(callee) => {
                let callee = self.instance(callee, now)?;
                (Read::Instance(callee), if self.instances[callee].can_be_empty() { change } else { Change::default() })
            }
            Input::Terminal(terminal, mode) => {
                let Some(scan) = self.scan(terminal, now)? else { return Ok(None) };
                (Read::Terminal(terminal, scan), now.reading(Boundary::START, mode))
            }
        };
        Ok(Some(Reading { read, target: step.target, lasting }))
    }

    /// The readings of `state`, and of those that it comes to by steps that read nothing.
    fn first_readings(
        &mut self,
        state: State,
        entry: Situation,
        change: Change,
    ) -> Result<BTreeSet<Reading>, Exceeded> {
        let (mut readings, mut pending, mut seen) = (BTreeSet::new(), vec![(state, change)], BTreeSet::new());
        while let Some((state, change)) = pending.pop() {
            for step in &self.network.graph.steps[state] {
                self.scanner.budget.spend(40)?;
                let next = self.without_reading(step, change).map(|change| (step.target, change));
                pending.extend(next.filter(|&next| seen.insert(next)));
                readings.extend(self.reading(step, entry, change)?);
            }
        }
        Ok(readings)
    }
}
