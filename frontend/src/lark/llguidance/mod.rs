//! llguidance's dialect: a terminal is a set of texts, and a lexer reads as far as any expected terminal can.

mod abreast;
mod flags;
mod gather;
mod kinds;
mod languages;
mod lexemes;
mod modes;
mod readings;
mod sequels;
mod stops;
mod terms;

use maskwright_ir::{Exceeded, Interner, RuleId};
use maskwright_options::LarkOptions;

use self::flags::Loop;
use self::gather::{Gathered, Source, Written};
use self::lexemes::{Language, Lexemes, Scope};
use self::sequels::Lexed;
use self::terms::Terms;
use super::lex::scanner::Scanner;
use super::lex::terminal::Terminal;
use super::network::{Input, Network, Step};
use super::read::definitions::Definitions;
use super::values;
use crate::regex::Tree;
use crate::{Context, Diagnostic, Kind};

/// The steps that inlining one rule may add. Readings that lie in one rule know what each other expects.
const INLINING: usize = 200;
/// The work that may go into joining readings, before the grammar is narrowed instead.
const JOINING_WORK: u64 = 20_000_000;

const TOO_MANY_VALUES: &str = "each value of a parameter is a rule of its own, and those of 12 bits fit at the default \
    limits; docs/llguidance.md shows how to write up to 64 items in any order";

/// Lowers the grammar in `source`.
pub(super) fn lower(source: &str, options: &LarkOptions, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let (mut definitions, earlier) = (gather::load(source, 0, context)?, context.warnings.len());
    let loops = flags::rewrite(&mut definitions);
    if !loops.is_empty() {
        if let Ok(rule) = lower_loaded(&definitions, &loops, options, 0, context) {
            return Ok(rule);
        }
        context.warnings.truncate(earlier);
        definitions = gather::load(source, 0, context)?;
    }
    let has_parameters = definitions.names.values().any(|rule| rule.is_parametric);
    lower_loaded(&definitions, &[], options, 0, context).map_err(|error| match error.kind {
        Kind::Limit(Exceeded::Work(_) | Exceeded::States(_)) if has_parameters => error.with_help(TOO_MANY_VALUES),
        _ => error,
    })
}

/// Lowers a grammar that lies inside `depth` others. It fails if flags cannot serve its `loops`.
fn lower_loaded(
    definitions: &Definitions,
    loops: &[Loop],
    options: &LarkOptions,
    depth: usize,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    let (syntax, budget, mut tree) = (&definitions.syntax, context.budget, Tree::default());
    let Gathered { mut network, terminals, written, scopes, allow_initial_skip } =
        gather::gather(definitions, options, depth, &mut tree, context)?;
    let mut scanner = Scanner::new(&tree, terminals, false, budget)?;
    let mut lexemes = lexemes(written, scopes, &mut network, &mut scanner, context)?;
    lexemes.allow_initial_skip = allow_initial_skip && depth == 0;
    let origin = |(index, it): (usize, &Terminal)| (!lexemes.is_skip(index)).then_some(it.origin);
    let origins: Vec<_> = scanner.terminals.iter().enumerate().map(origin).collect();

    network.apart = loops.iter().flat_map(Loop::names).cloned().collect();
    network.apart.sort_unstable();
    network.merge(budget)?;
    network.inline(INLINING, budget)?;
    lexemes.compare(&network.terminals(), budget)?;
    let mut lexed = modes::assign(&network, None, &mut lexemes, &mut scanner)?;
    flags::check_lexer(loops, &network, &lexed, &mut lexemes, &mut scanner)?;
    if lexed.narrowed.is_some() {
        let join = || {
            let (joined, beside) = kinds::join_readings(network, &mut lexemes, &mut scanner)?;
            modes::assign(&joined, beside.as_deref(), &mut lexemes, &mut scanner)
        };
        lexed = budget.attempt(JOINING_WORK, join)?.unwrap_or(lexed);
    }

    let Lexed { mut network, narrowed, refused, .. } = lexed;
    if let Some((terminal, cause)) = refused {
        let Terminal { name, origin, .. } = &scanner.terminals[terminal];
        let error = syntax.unsupported(format!("`stop` is not supported in `{name}`: {cause}"), syntax.span(*origin));
        return Err(error.with_help("write `suffix`, and take that text out of what follows"));
    }
    if let Some(Terminal { name, origin, .. }) = narrowed.map(|terminal| &scanner.terminals[terminal]) {
        let message = format!(
            "where a text has several readings, `{name}` is left out wherever one of the others could change how it is read"
        );
        let help = "let the next terminal tell which recursive rule goes on, as a keyword that no name matches does";
        let warning = Diagnostic::new(Kind::Narrowed, message).with_help(help);
        context.warnings.push(syntax.place(warning, syntax.span(*origin)));
    }
    network.merge(budget)?;
    network.place_terminals(|terminal| origins.get(terminal).copied().flatten());
    let rule = super::join(&network, None, scanner, definitions, options, context)?;
    flags::attach(loops, rule, context)?;
    Ok(rule)
}

/// Gives the `written` terminals their texts, and the `scopes` their classes.
fn lexemes(
    written: Vec<Written>,
    mut scopes: Vec<Scope>,
    network: &mut Network,
    scanner: &mut Scanner<'_>,
    context: &Context<'_>,
) -> Result<Lexemes, Exceeded> {
    let mut terms = Terms::new(scanner.tree, scanner.alphabet().clone(), scanner.budget)?;
    let (mut lexemes, mut stops) = (Lexemes::default(), stops::Stops::find(&written, &mut terms, scanner)?);
    lexemes.languages.resize(scanner.terminals.len(), Language::default());
    let has_limits = scanner.terminals.iter().any(|it| it.max_tokens.is_some());
    let (mut classes, mut skip_of_class) = (Interner::default(), Vec::new());
    // What a step that reads each terminal becomes.
    let mut inputs = vec![Vec::new(); scanner.terminals.len()];
    for Written { terminal, scope, root, source } in written {
        let mut language = Language { scope, beginning: stops.beginning(root), ..Language::default() };
        let read = |terminal| Input::Terminal(terminal, Some(0));
        match source {
            Source::Ignored => {
                let own = &mut scopes[scope];
                own.class = classes.intern((terms.of(root), own.ignore_once, has_limits.then_some(scope))) as usize;
                if own.class == skip_of_class.len() {
                    language.states = terms.automaton(terms.of(root), false)?;
                    skip_of_class.push(lexemes.add(terminal, language, scanner)?.map(|_| terminal));
                    lexemes.skips.extend(skip_of_class[own.class]);
                }
                own.skip = skip_of_class[own.class];
            }
            Source::Opaque | Source::Json(_) => {
                if let Source::Json(rule) = source {
                    scanner.terminals[terminal].texts = values::texts(rule, &context.module, scanner)?;
                }
                lexemes.languages[terminal] = language;
                inputs[terminal].push(read(terminal));
            }
            Source::Regex { is_lazy, mut counted, .. } => {
                for (term, stop) in stops.take(terminal).unwrap_or(vec![(terms.of(root), Vec::new())]) {
                    let mut piece = terminal;
                    if !stop.is_empty() {
                        piece = scanner.terminals.len();
                        scanner.terminals.push(scanner.terminals[terminal].clone());
                    }
                    let states = terms.automaton(term, is_lazy)?;
                    let alone = lexemes.add(piece, Language { states, is_lazy, stop, ..language.clone() }, scanner)?;
                    scanner.counted.extend(alone.zip(counted.take()));
                    inputs[terminal].extend(alone.map(|_| read(piece)));
                }
                // A lexer reads no empty text, so the parser passes such a terminal by.
                inputs[terminal].extend(terms.can_be_empty(root).then_some(Input::Nothing));
                if inputs[terminal].is_empty() {
                    inputs[terminal].push(read(terminal));
                }
            }
        }
    }
    for steps in &mut network.graph.steps {
        for step in std::mem::take(steps) {
            let own = if let Input::Terminal(terminal, _) = step.input { &inputs[terminal][..] } else { &[step.input] };
            scanner.budget.spend(10 * own.len())?;
            steps.extend(own.iter().map(|&input| Step { input, ..step }));
        }
    }
    lexemes.scopes = scopes;
    Ok(lexemes)
}
