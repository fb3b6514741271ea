//! Which terminals the parser expects after each step, and so the mode of the lexer there.
//!
//! Where a rule can end, that includes what its caller expects. So a rule is copied for each such set that matters.

use std::collections::BTreeSet;

use foldhash::HashMap;
use maskwright_ir::{Exceeded, Interner};

use super::Settings;
use super::lexemes::Lexemes;
use super::readings::{Doubts, Readings};
use crate::lark::lex::scanner::Scanner;
use crate::lark::lex::terminal::Texts;
use crate::lark::network::{Input, Mode, Network, Rule, State};

/// Stands for any terminal, in a set that otherwise lists only those with rivals.
const SOME: usize = usize::MAX;

/// A network with modes.
pub(super) struct Lexed {
    pub network: Network,
    /// A terminal that may have lost texts to a reading that is not sure to be under way.
    pub narrowed: Option<usize>,
}

/// `plain` with modes. Unless what is expected `beside` each state is known, it is as [`Network::inline`] leaves it.
pub(super) fn assign(
    plain: &Network,
    beside: Option<&[BTreeSet<usize>]>,
    lexemes: &mut Lexemes,
    settings: &Settings,
    scanner: &mut Scanner<'_>,
) -> Result<Lexed, Exceeded> {
    let budget = scanner.budget;
    let readings = Readings::new(plain, budget)?;
    let doubts = if beside.is_none() { readings.doubts(&lexemes.twins)? } else { Doubts::default() };
    let listed: Vec<usize> =
        (0..lexemes.twins.len()).map(|it| if lexemes.has_rivals(it) { it } else { SOME }).collect();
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

    let mut lexer = Lexer { lexemes, scanner, settings, lexed: Lexed { network: Network::default(), narrowed: None } };
    let (mut rules, mut states, mut modes) = (Interner::default(), Interner::default(), HashMap::default());
    let first = expected(plain.rules[plain.root].start, nothing, &mut sets)?;
    lexer.lexed.network.first_mode =
        lexer.mode(&sets.values()[first as usize], &BTreeSet::new(), settings.allow_initial_skip)?;
    lexer.lexed.network.root = rules.intern((plain.root, nothing)) as usize;
    loop {
        let network = &mut lexer.lexed.network;
        for &(rule, outside) in &rules.values()[network.rules.len()..] {
            let Rule { name, start } = &plain.rules[rule];
            network.rules.push(Rule { name: name.clone(), start: states.intern((*start, outside)) as State });
        }
        let Some(&(state, outside)) = states.values().get(network.graph.steps.len()) else { return Ok(lexer.lexed) };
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
                    let make = || lexer.mode(&sets.values()[next as usize], &sets.values()[beside as usize], true);
                    let mode = modes.get(&(next, beside)).copied().map_or_else(make, Ok)?;
                    Input::Terminal(terminal, Some(*modes.entry((next, beside)).or_insert(mode)))
                }
                other => other,
            };
            lexer.lexed.network.graph.step(from, input, states.intern((step.target, outside)) as State);
        }
    }
}

struct Lexer<'a, 'b> {
    lexemes: &'a mut Lexemes,
    scanner: &'a mut Scanner<'b>,
    settings: &'a Settings,
    lexed: Lexed,
}

impl Lexer<'_, '_> {
    /// The mode where `expected` are, and `beside` may be. Ignored text needs a terminal that is sure to be able to follow.
    fn mode(&mut self, expected: &BTreeSet<usize>, beside: &BTreeSet<usize>, skips: bool) -> Result<Mode, Exceeded> {
        let Self { lexemes, scanner, lexed, .. } = self;
        let skip = lexemes.skip.filter(|_| skips && !expected.is_empty());
        let sure: BTreeSet<usize> = expected.iter().copied().filter(|&it| it != SOME).chain(skip).collect();
        let (all, mut found) = (&sure | beside, Vec::new());
        for &terminal in &sure {
            let mut lexeme = lexemes.among(terminal, &all, scanner)?;
            if (lexed.narrowed.is_none() || lexed.narrowed == lexemes.skip)
                && all.len() > sure.len()
                && lexeme != lexemes.among(terminal, &sure, scanner)?
            {
                lexed.narrowed = Some(terminal);
            }
            if Some(terminal) == skip && !self.settings.ignore_once {
                lexeme = scanner.terminal(Texts::Gap(vec![lexeme]), terminal);
            }
            found.push((terminal, lexeme));
        }
        if let Some(unexpected) = lexemes.skip.filter(|_| skip.is_none()) {
            lexed.narrowed = lexed.narrowed.or((!beside.is_empty()).then_some(unexpected));
            found.push((unexpected, scanner.terminal(Texts::Nothing, unexpected)));
        }
        lexed.network.mode(&found, scanner.budget)
    }
}
