//! Merges states that behave alike, and numbers the rest canonically.
//!
//! Two states behave alike when they have the same signature: acceptance, and edges by label and by class of target.
//! That minimizes a deterministic automaton, and shrinks one with forks. Partition refinement is needed only for the
//! *kernel*, the states that a cycle reaches. All others, such as every state of a trie, take one hash lookup each.

use hashbrown::HashTable;
use maskwright_ir::{Accept, Automaton, Budget, Edge, Exceeded, Label, Module, StateId, Symbol};

use crate::edges::{hash_edges, own_automata};
use crate::partition::Partition;
use crate::workspace::Workspace;

const UNNUMBERED: StateId = StateId(u32::MAX);

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    for automaton in own_automata(module) {
        *automaton = workspace.minimizer.minimize(automaton, workspace.budget)?;
    }
    Ok(())
}

/// A signature, whose edges lie in a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Signature {
    accept: Accept,
    begin: u32,
    end: u32,
}

impl Signature {
    /// Appends to `buffer` the signature of `state`, with neighbouring ranges joined where they lead the same way.
    #[inline]
    pub fn of(automaton: &Automaton, state: StateId, class_of: &[StateId], buffer: &mut Vec<Edge>) -> Self {
        let begin = buffer.len();
        let to_class = |edge: &Edge| Edge { label: edge.label, target: class_of[edge.target.index()] };
        let mut previous = begin;
        for group in automaton.edges(state).chunk_by(|a, b| a.label.symbol == b.label.symbol) {
            let current = buffer.len();
            buffer.extend(group.iter().map(to_class));
            if group.len() > 1 {
                sort_and_dedup_from(buffer, current);
            }
            let (earlier, later) = buffer[previous..].split_at_mut(current - previous);
            if join(earlier, later) {
                buffer.truncate(current);
            } else {
                previous = current;
            }
        }
        Self { accept: automaton.accept(state), begin: begin as u32, end: buffer.len() as u32 }
    }

    #[inline]
    pub fn read(self, buffer: &[Edge]) -> (Accept, &[Edge]) {
        (self.accept, &buffer[self.begin as usize..self.end as usize])
    }

    #[inline]
    fn hash(self, buffer: &[Edge]) -> u64 {
        let seed = match self.accept {
            Accept::No => 0,
            Accept::Yes => 1,
            Accept::If(effect) => 2 + u64::from(effect.0),
        };
        hash_edges(seed, self.read(buffer).1)
    }
}

fn sort_and_dedup_from(buffer: &mut Vec<Edge>, begin: usize) {
    buffer[begin..].sort_unstable();
    let mut end = begin + 1;
    for at in begin + 1..buffer.len() {
        if buffer[at] != buffer[end - 1] {
            buffer[end] = buffer[at];
            end += 1;
        }
    }
    buffer.truncate(end);
}

/// Widens the edges on one range over those on the next, if the ranges touch and nothing else differs.
#[inline]
fn join(earlier: &mut [Edge], later: &[Edge]) -> bool {
    let (Some(first), Some(second)) = (earlier.first(), later.first()) else { return false };
    let (Symbol::Bytes { low, high: end }, Symbol::Bytes { low: next, high }) =
        (first.label.symbol, second.label.symbol)
    else {
        return false;
    };
    let rest = |edge: &Edge| (edge.target, Label { symbol: Symbol::Empty, ..edge.label });
    let joins = end + 1 == next && earlier.iter().map(rest).eq(later.iter().map(rest));
    if joins {
        earlier.iter_mut().for_each(|edge| edge.label.symbol = Symbol::Bytes { low, high });
    }
    joins
}

#[derive(Default)]
pub(crate) struct Minimizer {
    /// For each state, how many edges lead to it from states that are not yet in `order`.
    incoming: Vec<u32>,
    order: Vec<StateId>,
    class_of: Vec<StateId>,
    signatures: Vec<Signature>,
    buffer: Vec<Edge>,
    partition: Partition,
}

impl Minimizer {
    /// `automaton` has sorted edges, none of them empty, and no dead state.
    pub fn minimize(&mut self, automaton: &Automaton, budget: &Budget) -> Result<Automaton, Exceeded> {
        budget.spend(4 * (automaton.state_count() + automaton.all_edges().len()))?;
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
        Ok(self.number_breadth_first())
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
            signature.hash(buffer),
            |class| signatures[class.index()].read(buffer) == signature.read(buffer),
            |class| signatures[class.index()].hash(buffer),
        );
        let class = *entry.or_insert(fresh).get();
        if class == fresh {
            self.signatures.push(signature);
        } else {
            self.buffer.truncate(signature.begin as usize);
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
            let edges = &mut self.buffer[signature.begin as usize..signature.end as usize];
            for edge in edges.iter_mut() {
                let number = &mut number_of[edge.target.index()];
                if *number == UNNUMBERED {
                    *number = StateId::new(self.order.len());
                    self.order.push(edge.target);
                }
                edge.target = *number;
            }
            if edges.windows(2).any(|pair| pair[0].target > pair[1].target && pair[0].label == pair[1].label) {
                edges.sort_unstable();
            }
            result.push_state(signature.accept, edges.iter().copied());
        }
        result
    }
}
