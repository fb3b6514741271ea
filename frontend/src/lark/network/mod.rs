//! A grammar as automata over terminals and calls: what every parser is turned into before characters come in.

pub(super) mod build;
mod merge;
mod simplify;

use std::collections::BTreeMap;

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded, Interner};

use super::read::syntax::Id;

pub(super) type State = usize;

/// The state of a lexer: which *lexeme*, itself a terminal, stands for each terminal of the grammar.
pub(super) type Mode = u32;

/// A set of terminals that may not come next.
pub(super) type Ban = u32;

pub(super) const NO_BAN: Ban = 0;

/// The steps that inlining one rule may add, where that serves only speed.
pub(super) const INLINING: usize = 60;

/// The passes count a chain of calls from this length on.
const SHORTEST_CHAIN: usize = 6;

/// Stands for the end of the text in a [`Ban`].
pub(super) const END: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Input {
    Nothing,
    /// With the mode that it leaves the lexer in. Without one, the parser never sees it, so the mode and the ban stay.
    Terminal(usize, Option<Mode>),
    Rule(usize),
    /// Reads nothing, and bans some terminals until one has been read.
    Ban(Ban),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Step {
    pub input: Input,
    pub target: State,
    /// Where the grammar writes the symbol.
    pub origin: Option<Id>,
}

#[derive(Clone, Default)]
pub(super) struct Graph {
    pub steps: Vec<Vec<Step>>,
    /// Whether a rule may end in each state.
    pub accepts: Vec<bool>,
}

impl Graph {
    pub fn state(&mut self, budget: &Budget) -> Result<State, Exceeded> {
        budget.spend(130)?;
        budget.check_states(self.steps.len() + 1)?;
        self.steps.push(Vec::new());
        self.accepts.push(false);
        Ok(self.steps.len() - 1)
    }

    pub fn step(&mut self, from: State, input: Input, target: State) {
        self.steps[from].push(Step { input, target, origin: None });
    }
}

/// Rules may share states.
#[derive(Clone)]
pub(super) struct Rule {
    pub name: String,
    pub start: State,
}

#[derive(Clone)]
pub(super) struct Bans {
    sets: Interner<Vec<usize>>,
    unions: HashMap<(Ban, Ban), Ban>,
}

impl Default for Bans {
    fn default() -> Self {
        let mut sets = Interner::default();
        sets.intern(Vec::new());
        Self { sets, unions: HashMap::default() }
    }
}

impl Bans {
    pub fn of(&mut self, mut terminals: Vec<usize>) -> Ban {
        terminals.sort_unstable();
        terminals.dedup();
        self.sets.intern(terminals)
    }

    pub fn both(&mut self, one: Ban, other: Ban) -> Ban {
        if one == NO_BAN || other == NO_BAN || one == other {
            return one.max(other);
        }
        if let Some(&known) = self.unions.get(&(one, other)) {
            return known;
        }
        let union = self.of([one, other].map(|ban| &self.sets.values()[ban as usize][..]).concat());
        *self.unions.entry((one, other)).or_insert(union)
    }

    pub fn holds(&self, ban: Ban, terminal: usize) -> bool {
        ban != NO_BAN && self.sets.values()[ban as usize].binary_search(&terminal).is_ok()
    }
}

#[derive(Clone, Default)]
pub(super) struct Network {
    pub graph: Graph,
    pub rules: Vec<Rule>,
    /// The rule of the whole text.
    pub root: usize,
    pub bans: Bans,
    /// The lexemes of each mode. A terminal that is not listed stands for itself.
    pub modes: Vec<HashMap<usize, usize>>,
    pub first_mode: Mode,
    /// The sorted names of the rules that are neither inlined nor merged with others.
    pub apart: Vec<String>,
}

impl Network {
    pub fn lexeme(&self, mode: Mode, terminal: usize) -> usize {
        self.modes.get(mode as usize).and_then(|lexemes| lexemes.get(&terminal)).map_or(terminal, |&lexeme| lexeme)
    }

    /// A mode with these lexemes, which must cover all that can come next.
    ///
    /// What a mode says of other terminals is never asked, so any mode that does not disagree will do. Thus the hundreds
    /// of a parser's states come down to a few modes, and rules that differ only in them become equal.
    pub fn mode(&mut self, lexemes: &[(usize, usize)], budget: &Budget) -> Result<Mode, Exceeded> {
        budget.spend((2 + self.modes.len()) * lexemes.len())?;
        let agrees =
            |mode: &HashMap<_, _>| lexemes.iter().all(|(key, lexeme)| mode.get(key).is_none_or(|it| it == lexeme));
        let mode = self.modes.iter().position(agrees).unwrap_or_else(|| {
            self.modes.push(HashMap::default());
            self.modes.len() - 1
        });
        self.modes[mode].extend(lexemes.iter().copied());
        Ok(mode as Mode)
    }

    /// The terminals that some step reads, sorted.
    pub fn terminals(&self) -> Vec<usize> {
        let terminal = |step: &Step| if let Input::Terminal(terminal, _) = step.input { Some(terminal) } else { None };
        let mut terminals: Vec<usize> = self.graph.steps.iter().flatten().filter_map(terminal).collect();
        terminals.sort_unstable();
        terminals.dedup();
        terminals
    }

    /// Gives each step that reads a terminal the `origin` of that terminal, since a rewrite has lost its own.
    pub fn place_terminals(&mut self, origin: impl Fn(usize) -> Option<Id>) {
        for step in self.graph.steps.iter_mut().flatten() {
            step.origin = if let Input::Terminal(terminal, _) = step.input { origin(terminal) } else { None };
        }
    }

    /// Makes a rule of each terminal that often follows itself, as in `WORD~1..30`. Its gap then lies inside that rule, and
    /// leaves a chain of calls, which the passes turn into a counter.
    pub fn call_repeated_terminals(&mut self, budget: &Budget) -> Result<(), Exceeded> {
        let mut links: BTreeMap<Input, usize> = BTreeMap::new();
        for step in self.graph.steps.iter().flatten().filter(|step| matches!(step.input, Input::Terminal(..))) {
            let next = &self.graph.steps[step.target];
            budget.spend(10 + next.len())?;
            let is_link = next.iter().any(|next| next.input == step.input && next.target != step.target);
            *links.entry(step.input).or_default() += usize::from(is_link);
        }
        for (terminal, _) in links.into_iter().filter(|link| link.1 >= SHORTEST_CHAIN) {
            budget.spend(self.graph.steps.iter().map(Vec::len).sum())?;
            let steps = self.graph.steps.iter_mut().flatten().filter(|step| step.input == terminal);
            steps.for_each(|step| step.input = Input::Rule(self.rules.len()));
            let (start, end) = (self.graph.state(budget)?, self.graph.state(budget)?);
            self.graph.step(start, terminal, end);
            self.graph.accepts[end] = true;
            self.rules.push(Rule { name: "repeat".into(), start });
        }
        Ok(())
    }

    /// Allows the terminal `gap` after every other, and before the first. Gaps follow terminals, so only one is ever open.
    pub fn allow_gaps(&mut self, gap: usize, budget: &Budget) -> Result<(), Exceeded> {
        let mut known = HashMap::default();
        let mut with_gap = |graph: &mut Graph, mode, target| -> Result<State, Exceeded> {
            if let Some(&state) = known.get(&(mode, target)) {
                return Ok(state);
            }
            let state = graph.state(budget)?;
            graph.step(state, Input::Nothing, target);
            graph.step(state, Input::Terminal(gap, mode), target);
            known.insert((mode, target), state);
            Ok(state)
        };
        for state in 0..self.graph.steps.len() {
            for index in 0..self.graph.steps[state].len() {
                if let Step { input: Input::Terminal(_, mode), target, .. } = self.graph.steps[state][index] {
                    self.graph.steps[state][index].target = with_gap(&mut self.graph, mode, target)?;
                }
            }
        }
        let call = self.graph.state(budget)?;
        let end = self.graph.state(budget)?;
        self.graph.step(call, Input::Rule(self.root), end);
        self.graph.accepts[end] = true;
        let start = with_gap(&mut self.graph, Some(self.first_mode), call)?;
        self.root = self.rules.len();
        self.rules.push(Rule { name: "text".into(), start });
        Ok(())
    }
}
