//! Lark grammars, with the meaning that Lark 1.3's parsers and lexers give them, or llguidance.
//!
//! | Step | Where | Result |
//! |---|---|---|
//! | Read | `read/` | The rules and terminals of the grammar and its imports |
//! | Parse | `network/` as written; `lalr/` and `llguidance/` make their own | One automaton over terminals a rule |
//! | Lex | `terminals`, `values`, `lex/` | What each terminal matches after each *boundary* |
//! | Join | `product`, `returns`, `emit` | Rules of the IR, specialized to the *situations* that reach them |
//!
//! A situation is a boundary, the lexer's *mode*, and the terminals that the parser has *banned*. There are finitely
//! many, so folding them into the rules leaves the machine neither a lexer nor a parse table.

mod emit;
mod flow;
mod lalr;
mod lex;
mod llguidance;
mod network;
mod product;
mod read;
mod returns;
mod terminals;
#[cfg(test)]
mod tests;
mod values;
mod warnings;

use maskwright_ir::RuleId;
use maskwright_options::{Dialect, Parser};
pub use maskwright_options::{LarkOptions, Lexer};

use self::lex::scanner::Scanner;
use self::lex::terminal::Texts;
use self::network::Network;
use self::product::Product;
use self::read::definitions::Definitions;
use self::read::dialect::points_to_llguidance;
pub use self::read::outline::{OpenRepeat, compact, open_repeats};
use self::read::pattern::Patterns;
use self::read::symbols::Symbols;
use crate::regex::Tree;
use crate::{Context, Diagnostic, Kind};

/// The boundaries in which a condition lingers, times the steps of the network. Under a lexer that has rivals they come
/// from everyday texts, such as a `/` that might have begun a regex, and elsewhere from odd ones, such as `"\"`.
const LINGERING_WITH_RIVALS: usize = 6_000;
const LINGERING_ALONE: usize = 1_500;
/// Any grammar has room for this many, but only if that is all of them: so few would save hardly a text.
const LEAST_LINGERING: usize = 16;
/// A terminal may need a leaf for each pair of them.
const MOST_LINGERING: usize = 100;
/// A condition that most characters leave open doubles every rule, which only a network this small can afford.
const MAX_PERVADED_STEPS: usize = 350;
/// Past this size of the written network's product, warnings name terminals and not each of their uses.
const LARGEST_DETAILED: usize = 20_000;

/// Lowers the grammar in `source`.
pub fn lower(source: &str, options: &LarkOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let earlier = context.warnings.len();
    let rule = lower_in_dialect(source, options, context)?;
    match context.warnings[earlier..].iter().find(|warning| options.json.exact && warning.kind == Kind::Narrowed) {
        Some(narrowing) => Err(Diagnostic { kind: Kind::Unsupported, ..narrowing.clone() }),
        None => Ok(rule),
    }
}

fn lower_in_dialect(source: &str, options: &LarkOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let has_own_lexer = options.parser == Parser::Lalr || options.lexer != Lexer::Dynamic || options.postlex.is_some();
    let says_llguidance =
        source.trim_start_matches('\u{FEFF}').lines().any(|line| line.trim_start().starts_with("%llguidance"));
    let dialect = options.dialect.or(says_llguidance.then_some(Dialect::Llguidance));
    if dialect == Some(Dialect::Llguidance) {
        if has_own_lexer {
            let error = Diagnostic::new(Kind::Invalid, "llguidance's dialect has its own parser and lexer");
            return Err(error.with_help("leave out `parser`, `lexer` and `postlex`"));
        }
        return llguidance::lower(source, options, context);
    }

    // Lark itself refuses such a grammar, so it has no other meaning that could be mistaken.
    let earlier = context.warnings.len();
    match lower_lark(source, options, context) {
        Err(error) if points_to_llguidance(&error) && dialect.is_none() && !has_own_lexer => {
            context.warnings.truncate(earlier);
            let rule = llguidance::lower(source, options, context).map_err(|_| error.clone())?;
            let message = format!("{}, so the grammar is read in llguidance's dialect", error.message);
            context.warnings.insert(earlier, Diagnostic { kind: Kind::Annotation, message, ..error });
            Ok(rule)
        }
        outcome => outcome,
    }
}

fn lower_lark(source: &str, options: &LarkOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    // As in Lark, the parser and the postlexer choose the lexer where none is named.
    let lexer = match (options.parser, options.lexer, &options.postlex) {
        (Parser::Lalr, Lexer::Dynamic | Lexer::Contextual, _) => Lexer::Contextual,
        (_, Lexer::Basic, _) | (_, Lexer::Dynamic, Some(_)) => Lexer::Basic,
        (Parser::Earley, lexer @ (Lexer::Dynamic | Lexer::DynamicComplete), None) => lexer,
        (parser, lexer, _) => {
            let error =
                Diagnostic::new(Kind::Invalid, format!("Lark has no `{lexer}` lexer for this `{parser}` parser"));
            return Err(error.with_help("`contextual` needs `parser=\"lalr\"`, and `dynamic_complete` Earley alone"));
        }
    };
    let definitions = Definitions::load(source, false, &context.library, context.budget)?;
    let (mut symbols, mut tree) = (Symbols::new(&definitions, context.budget), Tree::default());
    if matches!(lexer, Lexer::Basic | Lexer::Contextual) {
        let (network, scanner) = lalr::prepare(&mut symbols, &mut tree, lexer, options, context)?;
        return join(&network, None, scanner, &definitions, options, context);
    }
    let ([network, written], scanner) = prepare_dynamic(&mut symbols, &mut tree, options, context)?;
    join(&network, Some(&written), scanner, &definitions, options, context)
}

/// Earley with a dynamic lexer takes each terminal by itself. The networks are the simplified one and the written one.
fn prepare_dynamic<'a, 'b: 'a>(
    symbols: &mut Symbols<'_>,
    tree: &'a mut Tree,
    options: &LarkOptions,
    context: &mut Context<'b>,
) -> Result<([Network; 2], Scanner<'a>), Diagnostic> {
    let budget = context.budget;
    let (ignored, mut written) = (symbols.ignored(), network::build::build(symbols, &options.start)?);
    let mut used = [written.terminals(), ignored.clone()].concat();
    used.sort_unstable();
    used.dedup();
    let mut patterns = Patterns::new(symbols.definitions, true, budget);
    let terminals = terminals::of_lark(symbols, &used, &mut patterns, tree, options, context)?;
    let mut scanner = Scanner::new(tree, terminals, options.lexer == Lexer::DynamicComplete, budget)?;
    let mut network = written.clone();
    network.simplify(network::INLINING, budget)?;
    if options.lexer == Lexer::DynamicComplete {
        // A terminal that may end anywhere would otherwise keep a thread for each count.
        network.call_repeated_terminals(budget)?;
    }
    network.place_terminals(|terminal| Some(symbols.terminals[terminal].id));
    if let Some(&first) = ignored.first() {
        let gap = scanner.terminal(Texts::Gap(ignored), first);
        network.allow_gaps(gap, budget)?;
        written.allow_gaps(gap, budget)?;
    }
    Ok(([network, written], scanner))
}

/// The rules of `network`. What no text can pass is looked for in `written`, whose steps know their places.
fn join(
    network: &Network,
    written: Option<&Network>,
    mut scanner: Scanner<'_>,
    definitions: &Definitions,
    options: &LarkOptions,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    let steps: usize = network.graph.steps.iter().map(Vec::len).sum();
    let room = if network.modes.is_empty() { LINGERING_ALONE } else { LINGERING_WITH_RIVALS } / steps.max(1);
    (scanner.lingering_room, scanner.lets_pervade) =
        (room.clamp(LEAST_LINGERING, MOST_LINGERING), steps <= MAX_PERVADED_STEPS);
    let is_worthwhile =
        |it: &Product<'_, '_>| it.scanner.lingering_room > LEAST_LINGERING || it.scanner.lingering.is_empty();
    let mut product = Product::explore(network, &mut scanner, is_worthwhile)?;
    if !is_worthwhile(&product) {
        scanner.stop_lingering();
        product = Product::explore(network, &mut scanner, |_| true)?;
    }
    let narrowed = warnings::narrowed(product.scanner, &definitions.syntax);
    let is_plain = written.map(|written| warnings::all_can_pass(written, product.scanner)).transpose()? == Some(true);
    let written = written.filter(|_| !is_plain);
    let is_small = |it: &Product<'_, '_>| it.size <= LARGEST_DETAILED;
    let detailed = written.map(|written| Product::explore(written, product.scanner, is_small)).transpose()?;
    let mut warnings = match detailed.filter(is_small) {
        Some(mut detailed) => warnings::impassable(&mut detailed, &definitions.syntax)?,
        None => warnings::impassable(&mut product, &definitions.syntax)?,
    };
    warnings.extend(narrowed);
    if let Some(cause) = warnings.iter().find(|it| it.kind == Kind::Narrowed && product.instances[0].exits.is_empty()) {
        let message = format!("{}, and no other is left", cause.message);
        return Err(Diagnostic { kind: Kind::Unsupported, message, ..cause.clone() });
    }
    context.warnings.extend(warnings);
    emit::emit(&mut product, options.max_ignored, context)
}
