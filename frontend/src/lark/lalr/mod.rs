//! Grammars under Lark's basic and contextual lexers, and its LALR parser.
//!
//! That parser takes a text if it has a derivation in which each reduction is the table's action for the next terminal.
//! A shift always is. So the language is again that of a grammar: each rule once for each state in which it begins, and
//! at its end a ban of the terminals for which a conflict went the other way. Most of those copies then merge again.

mod indentation;
mod inversions;
mod lexicon;
mod names;
mod productions;
mod table;

use std::collections::BTreeSet;

use foldhash::HashMap;
use maskwright_ir::{Exceeded, Interner};
use maskwright_options::{LarkOptions, Lexer, Parser};

use self::lexicon::Lexicon;
use self::productions::Productions;
use self::table::Table;
use super::lex::scanner::Scanner;
use super::network::{INLINING, Input, Mode, Network, Rule};
use super::read::pattern::Patterns;
use super::read::symbols::{Symbol, Symbols};
use super::terminals;
use crate::regex::Tree;
use crate::{Context, Diagnostic};

/// The network of the grammar, and the scanner of its terminals.
pub(super) fn prepare<'a, 'b: 'a>(
    symbols: &mut Symbols<'_>,
    tree: &'a mut Tree,
    lexer: Lexer,
    options: &LarkOptions,
    context: &mut Context<'b>,
) -> Result<(Network, Scanner<'a>), Diagnostic> {
    let budget = context.budget;
    let mut patterns = Patterns::new(symbols.definitions, false, budget);
    let (names, ignored) = (names::assign(symbols, &mut patterns)?, symbols.ignored());
    let productions = Productions::new(symbols, &options.start)?;
    let table = (options.parser == Parser::Lalr).then(|| Table::new(&productions, symbols)).transpose()?;
    let roles = options.postlex.as_ref().map(|it| indentation::Roles::find(it, &names, symbols, tree)).transpose()?;

    let always = [&ignored[..], roles.as_ref().map(|roles| roles.newline).as_slice()].concat();
    let contexts = table.as_ref().filter(|_| lexer == Lexer::Contextual).map(|table| &table.expected);
    let mut used = contexts.map_or_else(|| productions.terminals().collect(), |expected| expected.concat());
    used.extend(&always);
    used.sort_unstable();
    used.dedup();
    let terminals = terminals::of_lark(symbols, &used, &mut patterns, tree, options, context)?;
    let mut scanner = Scanner::new(tree, terminals, false, budget)?;
    let lexicon = Lexicon::new(symbols, &names, &ignored, always, &mut scanner)?;

    let mut network = Network::default();
    let mut modes = HashMap::default();
    let mode = |state: usize, network: &mut Network| -> Result<Mode, Exceeded> {
        let expected = contexts.map_or(&used, |expected| &expected[state]);
        budget.spend(expected.len())?;
        if let Some(&known) = modes.get(expected) {
            return Ok(known);
        }
        let mode = network.mode(&lexicon.lexemes(expected, &mut scanner)?, budget)?;
        modes.insert(expected, mode);
        Ok(mode)
    };
    let further = table.as_ref().map(|table| inversions::bans(&productions, table, symbols, &mut context.warnings));
    unfold(&productions, table.as_ref(), &further.transpose()?.unwrap_or_default(), mode, &mut network, symbols)?;
    network.merge(budget)?;
    if let Some(roles) = &roles {
        network =
            roles.apply(&network, lexicon.gap, options.max_indent, &mut scanner, symbols, &mut context.warnings)?;
        network.merge(budget)?;
    }
    network.simplify(INLINING, budget)?;
    let is_layout = |terminal| roles.as_ref().is_some_and(|roles| roles.is_layout(terminal));
    network
        .place_terminals(|terminal| symbols.terminals.get(terminal).filter(|_| !is_layout(terminal)).map(|it| it.id));
    if let Some(gap) = lexicon.gap {
        network.allow_gaps(gap, budget)?;
    }
    Ok((network, scanner))
}

/// Follows the productions through the table. Without one, as for Earley, there is a single state and no ban.
fn unfold(
    productions: &Productions,
    table: Option<&Table>,
    further_bans: &HashMap<usize, BTreeSet<usize>>,
    mut mode: impl FnMut(usize, &mut Network) -> Result<Mode, Exceeded>,
    network: &mut Network,
    symbols: &Symbols<'_>,
) -> Result<(), Exceeded> {
    // A state of the network is one of the table with an item. The first stands for "the rule has ended".
    let (mut states, mut rules, mut modes) = (Interner::default(), Interner::default(), HashMap::default());
    states.intern(None);
    network.first_mode = mode(0, network)?;
    network.root = rules.intern((0, productions.start)) as usize;
    loop {
        for &(state, rule) in &rules.values()[network.rules.len()..] {
            let rule = &productions.rules[rule];
            network
                .rules
                .push(Rule { name: rule.name.clone(), start: states.intern(Some((state, rule.first))) as usize });
        }
        let Some(&place) = states.values().get(network.graph.steps.len()) else { return Ok(()) };
        let from = network.graph.state(symbols.budget)?;
        let Some((state, item)) = place else {
            network.graph.accepts[from] = true;
            continue;
        };
        symbols.budget.spend(30 * productions.items[item].next.len())?;
        for &(symbol, next) in &productions.items[item].next {
            let target = table.map_or(0, |table| table.after(state, symbol));
            let input = match symbol {
                Symbol::Rule(rule) => Input::Rule(rules.intern((state, rule)) as usize),
                Symbol::Terminal(terminal) => {
                    let known = modes.get(&target).copied().map_or_else(|| mode(target, network), Ok)?;
                    Input::Terminal(terminal, Some(*modes.entry(target).or_insert(known)))
                }
            };
            network.graph.step(from, input, states.intern(Some((target, next))) as usize);
        }
        let mut banned = table.and_then(|table| table.lost.get(&(state, item))).cloned().unwrap_or_default();
        banned.extend(further_bans.get(&item).into_iter().flatten());
        match banned.is_empty() {
            true => network.graph.accepts[from] = productions.items[item].is_complete,
            false => network.graph.step(from, Input::Ban(network.bans.of(banned)), 0),
        }
    }
}
