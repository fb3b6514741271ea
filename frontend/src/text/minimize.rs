//! The smallest form of a graph: the IR's minimizer merges its states, and then classes that they treat alike merge.

use maskwright_ir::normal::{self, Minimizer};
use maskwright_ir::{Budget, Exceeded, Interner};

use super::Alphabet;
use super::graph::{Graph, Step};

impl Graph {
    /// The smallest form of a trimmed graph. Deterministic graphs of equal languages give equal results.
    pub fn minimize(&self, budget: &Budget) -> Result<Self, Exceeded> {
        let minimal = Minimizer::default().minimize(&self.automaton(normal::letter), budget)?;
        let graph = Self::of_automaton(self.alphabet.clone(), &minimal);

        let mut behaviours = vec![Vec::new(); graph.alphabet.len()];
        for state in graph.states() {
            graph.steps(state).iter().for_each(|step| behaviours[step.class as usize].push((state, step.target)));
        }
        let mut distinct = Interner::default();
        let kinds: Vec<u32> = behaviours.iter().map(|behaviour| distinct.intern(behaviour)).collect();
        if distinct.values().len() == kinds.len() {
            return Ok(graph);
        }
        // Classes are numbered by their least characters, before and after, so the states stay in canonical order.
        let runs = graph.alphabet.runs().map(|(first, last, class)| (first, last, kinds[class as usize]));
        let (alphabet, class_of_kind) = Alphabet::from_labelled(runs, kinds.len());
        let renamed = |step: &Step| Step { class: class_of_kind[kinds[step.class as usize] as usize], ..*step };
        let (mut merged, mut steps) = (Self::new(alphabet), Vec::new());
        for state in graph.states() {
            steps.extend(graph.steps(state).iter().map(renamed));
            steps.sort_unstable();
            steps.dedup();
            merged.push_state(graph.accepts(state), steps.drain(..));
        }
        Ok(merged)
    }
}
