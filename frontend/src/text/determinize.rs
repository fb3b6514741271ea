//! Makes a graph deterministic.
//!
//! regex-automata does it, with each class as one byte. It cannot drop a member from a subset, and it tells subsets
//! apart by their order too. So counted repeats, and whatever else it gives up on, go to the IR's determinizer.

use maskwright_ir::normal::{self, Determinizer};
use maskwright_ir::{Budget, Exceeded, StateId};
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, NFA, Transition};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};

use super::graph::Graph;
use crate::pattern::Rounds;

/// The work that regex-automata may take. It tries every class in every state, where most have no step.
const ALLOWANCE: u64 = 500_000;

/// Two bytes that are no class. A state reads the first if it accepts, and the second if it accepts whatever follows.
const ACCEPTS: u8 = 254;
const ACCEPTS_ALL: u8 = 255;

/// What a state of a graph is a copy of, if a counted repeat made it. Only copies of one original are compared.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub rounds: Rounds,
    /// What lookaround asks of the text after the state, and what it knows of the text before.
    pub surroundings: (u32, u32),
}

impl Graph {
    /// An equivalent deterministic graph. `origins` has an entry for each state, or none.
    pub fn determinize(&self, origins: &[Origin], budget: &Budget) -> Result<Self, Exceeded> {
        if origins.is_empty()
            && self.alphabet.len() <= ACCEPTS.into()
            && let Some(graph) = budget.attempt(ALLOWANCE, || self.explore_lazy_dfa(budget))?
        {
            return Ok(graph);
        }
        let accepts_all: Vec<bool> = self.states().map(|state| self.accepts_all(state)).collect();
        let dominates = |first: StateId, second: StateId| {
            let copies = origins.get(first.index()).zip(origins.get(second.index()));
            accepts_all[first.index()]
                || copies.is_some_and(|(a, b)| a.surroundings == b.surroundings && a.rounds.dominates(&b.rounds))
        };
        let dominates = (!origins.is_empty() || accepts_all.contains(&true)).then_some(&dominates as _);
        let automaton = Determinizer::default().insist(&self.automaton(normal::letter), dominates, budget)?;
        Ok(Self::of_automaton(self.alphabet.clone(), &automaton))
    }

    /// Whether `state` plainly accepts whatever follows, as a search does once it has matched.
    fn accepts_all(&self, state: u32) -> bool {
        self.accepts(state)
            && self.steps(state).iter().filter(|step| step.target == state).count() == self.alphabet.len()
    }

    /// Asks regex-automata's lazy DFA for one state after another, so that the budget can stop it.
    fn explore_lazy_dfa(&self, budget: &Budget) -> Result<Self, Exceeded> {
        let too_large = Exceeded::States(budget.limits().states);
        budget.spend(1_000 + 16 * self.steps.len())?;
        let nfa = self.thompson().map_err(|_| too_large)?;
        // A cache that is never cleared keeps the ids of its states.
        let config =
            DFA::config().match_kind(MatchKind::All).cache_capacity(1 << 30).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa).map_err(|_| too_large)?;
        let mut cache = dfa.create_cache();
        let start =
            dfa.start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes)).map_err(|_| too_large)?;
        Self::explore(self.alphabet.clone(), start, budget, |state, steps| {
            // The size of a subset is hidden, so it is charged as a share of all states.
            budget.spend(self.alphabet.len() * (24 + self.state_count() / 4))?;
            let mut next = |byte| dfa.next_state(&mut cache, state, byte).map_err(|_| too_large);
            let accepts_all = !next(ACCEPTS_ALL)?.is_dead();
            for class in 0..self.alphabet.len() as u8 {
                let target = if accepts_all { state } else { next(class)? };
                steps.extend((!target.is_dead()).then_some((class.into(), target)));
            }
            Ok(!next(ACCEPTS)?.is_dead())
        })
    }

    /// The graph as regex-automata's NFA. Accepting is a step, since a DFA there reports a match one byte late.
    fn thompson(&self) -> Result<NFA, Box<thompson::BuildError>> {
        let mut builder = thompson::Builder::new();
        builder.start_pattern()?;
        let ids: Vec<_> = self.states().map(|_| builder.add_empty().map_err(Box::new)).collect::<Result<_, _>>()?;
        let matched = builder.add_match()?;
        for state in self.states() {
            let mut transitions = Vec::new();
            for fork in self.steps(state).chunk_by(|a, b| a.class == b.class) {
                let next = match fork {
                    [only] => ids[only.target as usize],
                    _ => builder.add_union(fork.iter().map(|step| ids[step.target as usize]).collect())?,
                };
                transitions.push(Transition { start: fork[0].class as u8, end: fork[0].class as u8, next });
            }
            let marks = [self.accepts(state).then_some(ACCEPTS), self.accepts_all(state).then_some(ACCEPTS_ALL)];
            transitions.extend(marks.into_iter().flatten().map(|end| Transition { start: end, end, next: matched }));
            let reader = builder.add_sparse(transitions)?;
            builder.patch(ids[state as usize], reader)?;
        }
        builder.finish_pattern(ids[0])?;
        Ok(builder.build(ids[0], ids[0])?)
    }
}
