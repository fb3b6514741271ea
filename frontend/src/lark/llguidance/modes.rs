//! Which terminals the parser expects after each step, and so the mode of the lexer there.
//!
//! Where a rule can end, that includes what its caller expects. So a rule is copied for each such set that matters.

use std::collections::BTreeSet;

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded, Interner};

use super::lexemes::Lexemes;
use crate::lark::lex::scanner::Scanner;
use crate::lark::lex::terminal::Texts;
use crate::lark::network::{Input, Mode, Network, Rule, State};

/// Stands for any terminal, in a set that otherwise lists only those with rivals.
const SOME: usize = usize::MAX;

#[derive(Clone, Default, PartialEq)]
struct Expectation {
    terminals: BTreeSet<usize>,
    /// Whether the rule can end instead.
    can_end: bool,
}

/// `plain` with modes. Ignored text needs a terminal that could follow it, and repeats only if it `may_repeat`.
pub(super) fn assign(
    plain: &Network,
    lexemes: &mut Lexemes,
    skips_first: bool,
    may_repeat: bool,
    scanner: &mut Scanner<'_>,
) -> Result<Network, Exceeded> {
    let budget = scanner.budget;
    let expectations = expectations(plain, lexemes, budget)?;
    let mut sets = Interner::default();
    let nothing = sets.intern(BTreeSet::new());
    let expected = |state: State, outside: u32, sets: &mut Interner<BTreeSet<usize>>| {
        let Expectation { terminals, can_end } = &expectations[state];
        let all = terminals | &sets.values()[if *can_end { outside } else { nothing } as usize];
        budget.spend(30 + 10 * all.len()).map(|()| sets.intern(all))
    };
    let mut mode_of = |expected: &BTreeSet<usize>, skips: bool, network: &mut Network| -> Result<Mode, Exceeded> {
        let skip = lexemes.skip.filter(|_| skips && !expected.is_empty());
        let expected: BTreeSet<usize> = expected.iter().copied().filter(|&it| it != SOME).chain(skip).collect();
        let mut found = Vec::new();
        for &terminal in &expected {
            let mut lexeme = lexemes.among(terminal, &expected, scanner)?;
            if Some(terminal) == skip && may_repeat {
                lexeme = scanner.terminal(Texts::Gap(vec![lexeme]), terminal);
            }
            found.push((terminal, lexeme));
        }
        found.extend(lexemes.skip.filter(|_| skip.is_none()).map(|it| (it, scanner.terminal(Texts::Nothing, it))));
        network.mode(&found, budget)
    };

    let (mut network, mut modes) = (Network::default(), HashMap::default());
    let (mut rules, mut states) = (Interner::default(), Interner::default());
    let first = expected(plain.rules[plain.root].start, nothing, &mut sets)?;
    network.first_mode = mode_of(&sets.values()[first as usize], skips_first, &mut network)?;
    network.root = rules.intern((plain.root, nothing)) as usize;
    loop {
        for &(rule, outside) in &rules.values()[network.rules.len()..] {
            let Rule { name, start } = &plain.rules[rule];
            network.rules.push(Rule { name: name.clone(), start: states.intern((*start, outside)) as State });
        }
        let Some(&(state, outside)) = states.values().get(network.graph.steps.len()) else { return Ok(network) };
        let from = network.graph.state(budget)?;
        network.graph.accepts[from] = plain.graph.accepts[state];
        for step in &plain.graph.steps[state] {
            let next = expected(step.target, outside, &mut sets)?;
            let input = match step.input {
                Input::Rule(rule) => Input::Rule(rules.intern((rule, next)) as usize),
                Input::Terminal(terminal, _) => {
                    let known = modes.get(&next).copied();
                    let mode = known.map_or_else(|| mode_of(&sets.values()[next as usize], true, &mut network), Ok)?;
                    Input::Terminal(terminal, Some(*modes.entry(next).or_insert(mode)))
                }
                other => other,
            };
            network.graph.step(from, input, states.intern((step.target, outside)) as State);
        }
    }
}

/// What each state expects within its rule: the least solution, found by updating whoever depends on a change.
fn expectations(network: &Network, lexemes: &Lexemes, budget: &Budget) -> Result<Vec<Expectation>, Exceeded> {
    let graph = &network.graph;
    let mut dependents = vec![Vec::new(); graph.steps.len()];
    for (state, step) in
        graph.steps.iter().enumerate().flat_map(|(state, steps)| steps.iter().map(move |it| (state, it)))
    {
        if let Input::Rule(rule) = step.input {
            dependents[network.rules[rule].start].push(state);
        }
        dependents[step.target].extend((!matches!(step.input, Input::Terminal(..))).then_some(state));
    }
    let mut all = vec![Expectation::default(); graph.steps.len()];
    let mut stale: BTreeSet<State> = (0..all.len()).collect();
    while let Some(state) = stale.pop_last() {
        let mut own = Expectation { terminals: BTreeSet::new(), can_end: graph.accepts[state] };
        for step in &graph.steps[state] {
            let passes = match step.input {
                Input::Terminal(terminal, _) => {
                    own.terminals.extend(lexemes.has_rivals(terminal).then_some(terminal).into_iter().chain([SOME]));
                    false
                }
                Input::Rule(rule) => {
                    own.terminals.extend(&all[network.rules[rule].start].terminals);
                    all[network.rules[rule].start].can_end
                }
                Input::Nothing | Input::Ban(_) => true,
            };
            if passes {
                own.terminals.extend(&all[step.target].terminals);
                own.can_end |= all[step.target].can_end;
            }
        }
        budget.spend(20 + 10 * (graph.steps[state].len() + own.terminals.len()))?;
        if own != all[state] {
            all[state] = own;
            stale.extend(&dependents[state]);
        }
    }
    Ok(all)
}
