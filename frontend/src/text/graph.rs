//! Automata over classes of code points, and their products.

use std::hash::Hash;

use foldhash::HashMap;
use maskwright_ir::{Accept, Automaton, Bounds, Budget, Edge, Exceeded, Label, StateId, normal, walk};

use super::{Alphabet, CharSet};

/// Stands for the state from which nothing is accepted.
const DEAD: u32 = u32::MAX;

/// Reads one character of `class`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Step {
    pub class: u32,
    pub target: u32,
}

/// An automaton without empty edges, not always deterministic. It begins in state 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Graph {
    pub alphabet: Alphabet,
    pub accepts: Vec<bool>,
    /// State `s` owns `steps[offsets[s]..offsets[s + 1]]`, which are sorted.
    offsets: Vec<u32>,
    pub steps: Vec<Step>,
}

/// How a product joins two languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Intersect,
    Union,
    /// The right side must be deterministic.
    Subtract,
}

impl Graph {
    /// A graph without states, to be filled in order by [`push_state`](Self::push_state).
    pub fn new(alphabet: Alphabet) -> Self {
        Self { alphabet, accepts: Vec::new(), offsets: vec![0], steps: Vec::new() }
    }

    /// The graph of every text, or of none.
    pub fn constant(accepts: bool) -> Self {
        let all = CharSet::all();
        let mut graph = Self::new(Alphabet::from_labelled(all.ranges().iter().map(|r| (r.0, r.1, 0)), 1).0);
        graph.push_state(accepts, accepts.then_some(Step { class: 0, target: 0 }));
        graph
    }

    pub fn push_state(&mut self, accepts: bool, steps: impl IntoIterator<Item = Step>) {
        self.accepts.push(accepts);
        self.steps.extend(steps);
        self.offsets.push(self.steps.len() as u32);
    }

    /// Builds the states that `start` reaches. `visit` lists a state's steps, and says whether it accepts.
    pub fn explore<K: Copy + Eq + Hash>(
        alphabet: Alphabet,
        start: K,
        budget: &Budget,
        mut visit: impl FnMut(K, &mut Vec<(u32, K)>) -> Result<bool, Exceeded>,
    ) -> Result<Self, Exceeded> {
        let mut graph = Self::new(alphabet);
        let (mut keys, mut state_of_key) = (vec![start], HashMap::from_iter([(start, 0)]));
        let (mut found, mut steps) = (Vec::new(), Vec::new());
        while let Some(&key) = keys.get(graph.state_count()) {
            let accepts = visit(key, &mut found)?;
            budget.spend(32 + 14 * found.len())?;
            let mut previous = (start, 0);
            for (class, key) in found.drain(..) {
                if key != previous.0 {
                    let number = || {
                        keys.push(key);
                        keys.len() as u32 - 1
                    };
                    previous = (key, *state_of_key.entry(key).or_insert_with(number));
                }
                steps.push(Step { class, target: previous.1 });
            }
            budget.check_states(keys.len())?;
            steps.sort_unstable();
            steps.dedup();
            graph.push_state(accepts, steps.drain(..));
        }
        Ok(graph)
    }

    /// The trie of `texts`.
    pub fn trie(mut texts: Vec<&str>, budget: &Budget) -> Result<Self, Exceeded> {
        budget.spend(texts.iter().map(|text| 4 * text.len() + 16).sum())?;
        texts.sort_unstable();
        texts.dedup();
        let mut characters: Vec<char> = texts.iter().flat_map(|text| text.chars()).collect();
        characters.sort_unstable();
        characters.dedup();
        let sets: Vec<CharSet> = characters.into_iter().map(CharSet::single).collect();
        let (alphabet, _) = Alphabet::new(&sets.iter().collect::<Vec<_>>(), budget)?;
        // A state is a run of the sorted texts, and the length of the prefix that they share.
        Self::explore(alphabet.clone(), (0, texts.len(), 0), budget, |(mut first, end, depth), steps| {
            let accepts = first < end && texts[first].len() == depth;
            first += usize::from(accepts);
            while let Some(next) = texts[first..end].first().and_then(|text| text[depth..].chars().next()) {
                let count = texts[first..end].partition_point(|text| text[depth..].starts_with(next));
                steps.push((alphabet.class_of(next), (first, first + count, depth + next.len_utf8())));
                first += count;
            }
            Ok(accepts)
        })
    }

    pub fn state_count(&self) -> usize {
        self.accepts.len()
    }

    pub fn states(&self) -> std::ops::Range<u32> {
        0..self.accepts.len() as u32
    }

    pub fn accepts(&self, state: u32) -> bool {
        state != DEAD && self.accepts[state as usize]
    }

    pub fn steps(&self, state: u32) -> &[Step] {
        &self.steps[self.offsets[state as usize] as usize..self.offsets[state as usize + 1] as usize]
    }

    fn targets(&self, state: u32, class: u32) -> impl Iterator<Item = u32> + Clone {
        let steps = if state == DEAD { &[] } else { self.steps(state) };
        let from_class = &steps[steps.partition_point(|step| step.class < class)..];
        from_class.iter().take_while(move |step| step.class == class).map(|step| step.target)
    }

    fn targets_or_dead(&self, state: u32, class: u32) -> impl Iterator<Item = u32> + Clone {
        let mut targets = self.targets(state, class);
        [targets.next().unwrap_or(DEAD)].into_iter().chain(targets)
    }

    pub fn is_deterministic(&self) -> bool {
        self.states().all(|state| self.steps(state).is_sorted_by(|a, b| a.class < b.class))
    }

    pub fn contains(&self, text: &str) -> bool {
        let (mut states, mut next) = (vec![0], Vec::new());
        for character in text.chars() {
            let class = self.alphabet.class_of(character);
            next.extend(states.drain(..).flat_map(|state| self.targets(state, class)));
            next.sort_unstable();
            next.dedup();
            std::mem::swap(&mut states, &mut next);
        }
        states.iter().any(|&state| self.accepts(state))
    }

    /// Runs both graphs side by side. A side without a step goes on as [`DEAD`], while the other can still decide.
    pub fn product(&self, other: &Self, operation: Operation, budget: &Budget) -> Result<Self, Exceeded> {
        let holds = |left: bool, right: bool| match operation {
            Operation::Intersect => left && right,
            Operation::Union => left || right,
            Operation::Subtract => left && !right,
        };
        let may_hold = |left, right| holds(left != DEAD, right != DEAD) || holds(left != DEAD, false);
        budget.spend(8 * (self.alphabet.runs().len() + other.alphabet.runs().len()))?;
        let (alphabet, pairs) = self.alphabet.join(&other.alphabet);
        Self::explore(alphabet, (0, 0), budget, |(left, right), steps| {
            budget.spend(4 * pairs.len())?;
            for (class, pair) in (0..).zip(&pairs) {
                let rights = other.targets_or_dead(right, pair.1);
                for left in self.targets_or_dead(left, pair.0) {
                    let rights = rights.clone().filter(|&right| may_hold(left, right));
                    budget.spend(rights.clone().count())?;
                    steps.extend(rights.map(|right| (class, (left, right))));
                }
            }
            Ok(holds(self.accepts(left), other.accepts(right)))
        })
    }

    /// The texts of this graph whose length is within `length`, counted in the states.
    pub fn unroll(&self, length: Bounds, budget: &Budget) -> Result<Self, Exceeded> {
        Self::explore(self.alphabet.clone(), (0, length), budget, |(state, left), steps| {
            if let Some(left) = left.tick() {
                steps.extend(self.steps(state).iter().map(|step| (step.class, (step.target, left))));
            }
            Ok(self.accepts(state) && left.min == 0)
        })
    }

    /// This graph without the steps into states that cannot finish. The states keep their numbers.
    pub fn trim(self) -> Self {
        let arrows = self.states().flat_map(|state| self.steps(state).iter().map(move |step| (state, step.target)));
        let live = walk::reaching(self.state_count(), arrows, self.states().filter(|&state| self.accepts(state)));
        if !live.contains(&false) {
            return self;
        }
        let mut graph = Self::new(self.alphabet.clone());
        for state in self.states() {
            graph
                .push_state(self.accepts(state), self.steps(state).iter().copied().filter(|s| live[s.target as usize]));
        }
        graph
    }

    /// The same shape in the IR, with the `label` of each class.
    pub fn automaton(&self, label: impl Fn(u32) -> Label) -> Automaton {
        let mut automaton = Automaton::with_capacity(self.state_count(), self.steps.len());
        let edge = |step: &Step| Edge { label: label(step.class), target: StateId(step.target) };
        for state in self.states() {
            let accept = if self.accepts(state) { Accept::Yes } else { Accept::No };
            automaton.push_state(accept, self.steps(state).iter().map(edge));
        }
        automaton
    }

    /// The graph of an automaton whose [letters](normal::letter) are the classes of `alphabet`.
    pub fn of_automaton(alphabet: Alphabet, automaton: &Automaton) -> Self {
        let mut graph = Self::new(alphabet);
        let step = |edge: &Edge| Step { class: normal::letter_of(edge.label), target: edge.target.0 };
        for state in automaton.states() {
            graph.push_state(automaton.accept(state) == Accept::Yes, automaton.edges(state).iter().map(step));
        }
        graph
    }
}
