//! Merges states that behave alike, and numbers the rest canonically.
//!
//! Two states behave alike when they have the same signature: acceptance, and edges by label and by class of target.
//! That minimizes a deterministic automaton, and shrinks one with forks. Partition refinement is needed only for the
//! *kernel*, the states that a cycle reaches. All others, such as every state of a trie, take one hash lookup each.

use hashbrown::HashTable;

use super::partition::Partition;
use super::signature::{PackedEdge, Signature};
use crate::{Automaton, Budget, Exceeded, StateId};

const UNNUMBERED: StateId = StateId(u32::MAX);

/// Holds the buffers, which serve one automaton after another.
#[derive(Default)]
pub struct Minimizer {
    /// For each state, how many edges lead to it from states that are not yet in `order`.
    incoming: Vec<u32>,
    order: Vec<StateId>,
    class_of: Vec<StateId>,
    signatures: Vec<Signature>,
    buffer: Vec<PackedEdge>,
    partition: Partition,
}

impl Minimizer {
    /// The minimal form of `automaton`, whose edges are sorted, not empty, and lead to states that can finish.
    pub fn minimize(&mut self, automaton: &Automaton, budget: &Budget) -> Result<Automaton, Exceeded> {
        self.classes(automaton, budget)?;
        Ok(self.number_breadth_first())
    }

    /// A number for each state, below their count, which two states share just when they behave alike.
    pub fn classes(&mut self, automaton: &Automaton, budget: &Budget) -> Result<&[StateId], Exceeded> {
        budget.spend(8 * (automaton.state_count() + automaton.all_edges().len()))?;
        self.class_of.clear();
        self.class_of.resize(automaton.state_count(), StateId(0));
        self.signatures.clear();
        self.buffer.clear();
        let mut classes = HashTable::with_capacity(automaton.state_count());

        self.sort_topologically(automaton);
        if self.order.len() < automaton.state_count() {
            let kernel = automaton.states().filter(|state| self.incoming[state.index()] > 0);
            self.partition.refine(automaton, kernel, &mut self.class_of, budget)?;
            for index in 0..self.partition.block_count() {
                let class = self.classify(automaton, self.partition.member_of(index), &mut classes);
                debug_assert_eq!(class.index(), index, "blocks have distinct signatures");
            }
        }
        while let Some(state) = self.order.pop() {
            self.class_of[state.index()] = self.classify(automaton, state, &mut classes);
        }
        Ok(&self.class_of)
    }

    /// Puts in `order` the states outside the kernel, each before its targets.
    fn sort_topologically(&mut self, automaton: &Automaton) {
        self.incoming.clear();
        self.incoming.resize(automaton.state_count(), 0);
        automaton.all_edges().iter().for_each(|edge| self.incoming[edge.target.index()] += 1);
        self.order.clear();
        self.order.extend(automaton.states().filter(|state| self.incoming[state.index()] == 0));
        let mut done = 0;
        while let Some(&state) = self.order.get(done) {
            done += 1;
            for edge in automaton.edges(state) {
                self.incoming[edge.target.index()] -= 1;
                if self.incoming[edge.target.index()] == 0 {
                    self.order.push(edge.target);
                }
            }
        }
    }

    /// The class of a state whose targets have theirs.
    #[inline]
    fn classify(&mut self, automaton: &Automaton, state: StateId, classes: &mut HashTable<StateId>) -> StateId {
        let signature = Signature::of(automaton, state, &self.class_of, &mut self.buffer);
        let (signatures, buffer) = (&self.signatures, &self.buffer);
        let fresh = StateId::new(signatures.len());
        let entry = classes.entry(
            signature.hash,
            |class| signatures[class.index()].key(buffer) == signature.key(buffer),
            |class| signatures[class.index()].hash,
        );
        let class = *entry.or_insert(fresh).get();
        if class == fresh {
            self.signatures.push(signature);
        } else {
            self.buffer.truncate(signature.range().start);
        }
        class
    }

    /// The automaton of the classes that the start reaches.
    fn number_breadth_first(&mut self) -> Automaton {
        let start = self.class_of[StateId::START.index()];
        let number_of = &mut self.class_of;
        number_of.fill(UNNUMBERED);
        number_of[start.index()] = StateId::START;
        self.order.push(start);

        let mut result = Automaton::with_capacity(self.signatures.len(), self.buffer.len());
        while let Some(&class) = self.order.get(result.state_count()) {
            let signature = self.signatures[class.index()];
            let edges = &mut self.buffer[signature.range()];
            for edge in edges.iter_mut() {
                let number = &mut number_of[edge.target().index()];
                if *number == UNNUMBERED {
                    *number = StateId::new(self.order.len());
                    self.order.push(edge.target());
                }
                edge.set_target(*number);
            }
            // Only the edges of a fork can have come out of order.
            if !edges.is_sorted() {
                edges.sort_unstable();
            }
            result.push_state(signature.accept, edges.iter().map(|edge| edge.unpack()));
        }
        result
    }
}
