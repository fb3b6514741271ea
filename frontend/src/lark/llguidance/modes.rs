//! Which terminals the parser expects after each step, and so the mode of the lexer there.
//!
//! Where a rule can end, that includes what its caller expects. So a rule is copied for each such set that matters.

use std::collections::BTreeSet;

use foldhash::HashMap;
use maskwright_ir::{Exceeded, Interner};

use super::lexemes::{Language, Lexemes};
use super::readings::{Doubts, Readings};
use super::sequels::{Lexed, Lexer, SOME};
use crate::lark::lex::scanner::Scanner;
use crate::lark::network::{Input, Network, Rule, State};

/// `plain` with modes. Unless what is expected `beside` each state is known, it is as [`Network::inline`] leaves it.
pub(super) fn assign(
    plain: &Network,
    beside: Option<&[BTreeSet<usize>]>,
    lexemes: &mut Lexemes,
    scanner: &mut Scanner<'_>,
) -> Result<Lexed, Exceeded> {
    let budget = scanner.budget;
    let readings = Readings::new(plain, budget)?;
    let doubts = if beside.is_none() { readings.doubts(&lexemes.twins)? } else { Doubts::default() };
    let can_change = |it: usize| !lexemes.rivals[it].is_empty() || !lexemes.languages[it].beginning.is_empty();
    let listed: Vec<usize> =
        (0..lexemes.twins.len()).map(|it| if can_change(it) { it } else { SOME - lexemes.class_of(it) }).collect();
    let (mut sets, mut known) = (Interner::default(), HashMap::default());
    let nothing = sets.intern(BTreeSet::new());
    let mut expected = |state: State, outside: u32, sets: &mut Interner<BTreeSet<usize>>| -> Result<u32, Exceeded> {
        let outside = if readings.can_end[state] { outside } else { nothing };
        if let Some(&set) = known.get(&(state, outside)) {
            return Ok(set);
        }
        let own = readings.expected(state).map(|terminal| listed[terminal]);
        let all: Vec<usize> = own.chain(sets.values()[outside as usize].iter().copied()).collect();
        budget.spend(50 + 15 * all.len())?;
        Ok(*known.entry((state, outside)).or_insert(sets.intern(BTreeSet::from_iter(all))))
    };

    let mut lexer = Lexer { lexemes, scanner, lexed: Lexed::default(), detours: HashMap::default() };
    let (mut rules, mut states, mut sequels) = (Interner::default(), Interner::default(), HashMap::default());
    let first = expected(plain.rules[plain.root].start, nothing, &mut sets)?;
    let first = lexer.sequel(None, [0; 2], &sets.values()[first as usize], &BTreeSet::new())?;
    lexer.lexed.network.root = rules.intern((plain.root, nothing)) as usize;
    let mut detoured = Vec::new();
    loop {
        let network = &mut lexer.lexed.network;
        for &(rule, outside) in &rules.values()[network.rules.len()..] {
            let Rule { name, start } = &plain.rules[rule];
            network.rules.push(Rule { name: name.clone(), start: states.intern((*start, outside)) as State });
        }
        let Some(&(state, outside)) = states.values().get(network.graph.steps.len()) else { break };
        let from = network.graph.state(budget)?;
        network.graph.accepts[from] = plain.graph.accepts[state];
        for (index, step) in plain.graph.steps[state].iter().enumerate() {
            let doubts = beside.map_or(doubts.get(&(state, index)), |beside| beside.get(step.target));
            budget.spend(50 + 10 * doubts.map_or(0, BTreeSet::len))?;
            let next = expected(step.target, outside, &mut sets)?;
            let input = match step.input {
                Input::Rule(rule) => Input::Rule(rules.intern((rule, next)) as usize),
                Input::Terminal(terminal, _) => {
                    let beside = sets.intern(doubts.into_iter().flatten().map(|&it| listed[it]).collect());
                    budget.spend(doubts.map_or(0, |_| lexer.lexemes.twins[terminal].len()))?;
                    let Language { scope, stop, .. } = &lexer.lexemes.languages[terminal];
                    let scopes = [*scope, doubts.and_then(|_| lexer.scope_of_inner_twin(terminal)).unwrap_or(*scope)];
                    let (key, sets) = ((scopes, stop.clone(), next, beside), sets.values());
                    let make = || lexer.sequel(Some(terminal), scopes, &sets[next as usize], &sets[beside as usize]);
                    let sequel = sequels.get(&key).copied().map_or_else(make, Ok)?;
                    detoured.push((from, index, *sequels.entry(key).or_insert(sequel)));
                    Input::Terminal(terminal, Some(sequel.mode))
                }
                other => other,
            };
            lexer.lexed.network.graph.step(from, input, states.intern((step.target, outside)) as State);
        }
    }

    for (from, index, sequel) in detoured {
        let target = lexer.lexed.network.graph.steps[from][index].target;
        lexer.lexed.network.graph.steps[from][index].target = lexer.detour(sequel, target)?;
    }
    lexer.begin_with(first)?;
    let is_last = |&&(_, after): &&(usize, u32)| lexer.skipping(0, &sets.values()[after as usize]).is_none();
    lexer.lexed.may_be_last = rules.values().iter().filter(is_last).map(|call| call.0).collect();
    lexer.lexed.network.apart.clone_from(&plain.apart);
    Ok(lexer.lexed)
}
