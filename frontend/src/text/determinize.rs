//! The subset construction.

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded};

use super::graph::{Graph, Step};

impl Graph {
    /// An equivalent deterministic graph, or `None` if it takes more than `patience` units of work.
    pub fn determinize(&self, patience: u64, budget: &Budget) -> Result<Option<Self>, Exceeded> {
        let give_up_at = budget.spent().saturating_add(patience);
        let loops_on_all =
            |&state: &u32| self.steps(state).iter().filter(|step| step.target == state).count() == self.alphabet.len();
        // Once a search has matched, its other threads no longer matter.
        let accepts_all = self.states().filter(|&state| self.accepts(state)).find(loops_on_all);

        let mut graph = Self::new(self.alphabet.clone());
        let mut subsets = Subsets::new(self.state_count());
        subsets.number(&[0]);
        let (mut steps, mut merged, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(members) = subsets.members(graph.state_count()) {
            let accepts = members.iter().any(|&state| self.accepts(state));
            steps.clear();
            for &state in members {
                steps.extend_from_slice(self.steps(state));
            }
            budget.spend(64 + 6 * steps.len())?;
            budget.check_states(subsets.ends.len())?;
            if budget.spent() > give_up_at {
                return Ok(None);
            }
            steps.sort_unstable_by_key(|step| u64::from(step.class) << 32 | u64::from(step.target));
            steps.dedup();
            for group in steps.chunk_by(|a, b| a.class == b.class) {
                targets.clear();
                targets.extend(group.iter().map(|step| step.target));
                let target = match accepts_all.filter(|state| targets.contains(state)) {
                    Some(state) => subsets.number(&[state]),
                    None => subsets.number(&targets),
                };
                merged.push(Step { class: group[0].class, target });
            }
            graph.push_state(accepts, merged.drain(..));
        }
        Ok(Some(graph))
    }
}

/// Numbers sets of states. Most have one member, and are found without hashing.
struct Subsets {
    members: Vec<u32>,
    ends: Vec<usize>,
    of_single: Vec<Option<u32>>,
    of_several: HashMap<Box<[u32]>, u32>,
}

impl Subsets {
    fn new(states: usize) -> Self {
        Self { members: Vec::new(), ends: Vec::new(), of_single: vec![None; states], of_several: HashMap::default() }
    }

    fn number(&mut self, members: &[u32]) -> u32 {
        let fresh = self.ends.len() as u32;
        let number = match members {
            &[state] => *self.of_single[state as usize].get_or_insert(fresh),
            _ => self.of_several.get(members).copied().unwrap_or_else(|| {
                self.of_several.insert(members.into(), fresh);
                fresh
            }),
        };
        if number == fresh {
            self.members.extend_from_slice(members);
            self.ends.push(self.members.len());
        }
        number
    }

    fn members(&self, number: usize) -> Option<&[u32]> {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        Some(&self.members[start..*self.ends.get(number)?])
    }
}
