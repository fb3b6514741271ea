//! Normal forms of one automaton: the project's one subset construction, and its one minimizer.
//!
//! Both compare labels and never look inside a call. So an automaton over any other alphabet, such as classes of
//! characters, can use them by writing each letter as a call: see [`letter`].

mod determinize;
mod minimize;
mod partition;
mod signature;

pub use determinize::Determinizer;
pub use minimize::Minimizer;
pub use signature::fingerprint;

use crate::{Automaton, Budget, Exceeded, Label, RuleId};

/// What is spent on an edge that is added, so that the limit on work also limits memory.
pub const WORK_PER_NEW_EDGE: usize = 16;

/// The label for a letter of another alphabet, which is below 2³¹. Labels sort as their letters do.
pub fn letter(number: u32) -> Label {
    Label::call(RuleId(number))
}

/// The number that [`letter`] was given.
pub fn letter_of(label: Label) -> u32 {
    label.callee().expect("a letter is written as a call").0
}

/// The minimal form of `automaton`, whose edges are sorted and not empty. States that cannot finish are dropped.
pub fn minimal(automaton: &Automaton, budget: &Budget) -> Result<Automaton, Exceeded> {
    let finishes = automaton.finishing(|_| true);
    let mut live = Automaton::with_capacity(automaton.state_count(), automaton.all_edges().len());
    for state in automaton.states() {
        let edges = automaton.edges(state).iter().filter(|edge| finishes[edge.target.index()]);
        live.push_state(automaton.accept(state), edges.copied());
    }
    Minimizer::default().minimize(&live, budget)
}
