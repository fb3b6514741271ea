//! llguidance's dialect: a terminal is a set of texts, and a lexer reads as far as any expected terminal can.

mod abreast;
mod kinds;
mod languages;
mod lexemes;
mod modes;
mod readings;
mod terms;

use maskwright_ir::{Bounds, Exceeded, RuleId};
use maskwright_options::LarkOptions;
use serde_json::{Map, Value};

use self::languages::Languages;
use self::lexemes::{Language, Lexemes};
use self::modes::Lexed;
use self::terms::Terms;
use super::lex::scanner::Scanner;
use super::lex::terminal::{Terminal, Texts, is_long};
use super::network::{self, Input, Network, Step};
use super::read::definitions::Definitions;
use super::read::symbols::Symbols;
use super::read::syntax::{Expression, Id, Syntax};
use super::terminals;
use crate::regex::{self, Node, Tree, Width};
use crate::{Context, Diagnostic, Kind, text};

/// The steps that inlining one rule may add. Readings that lie in one rule know what each other expects.
const INLINING: usize = 200;
/// The work that may go into joining readings, before the grammar is narrowed instead.
const JOINING_WORK: u64 = 20_000_000;

/// Lowers the grammar inside a `%lark`.
pub(super) type Nested<'a> = dyn Fn(&str, &mut Context<'_>) -> Result<RuleId, Diagnostic> + 'a;

/// What `%llguidance` sets.
#[derive(Default)]
struct Settings {
    allow_initial_skip: bool,
    ignore_once: bool,
}

/// The network of the grammar, and the scanner of its terminals.
pub(super) fn prepare<'a, 'b: 'a>(
    symbols: &mut Symbols<'_>,
    tree: &'a mut Tree,
    options: &LarkOptions,
    nested: &Nested<'_>,
    context: &mut Context<'b>,
) -> Result<(Network, Scanner<'a>), Diagnostic> {
    let (definitions, budget) = (symbols.definitions, context.budget);
    let settings = settings(definitions, context)?;
    let mut network = network::build::build(symbols, &options.start)?;
    let mut terminals = terminals::blank(symbols);
    let mut languages = Languages::new(definitions, budget);
    let mut roots = Vec::new();
    for index in network.terminals() {
        let (terminal, syntax) = (&mut terminals[index], &definitions.syntax);
        if let Some(texts) = opaque(syntax, terminal.origin, options, nested, context)? {
            terminal.texts = texts;
            continue;
        }
        let root = languages.of(terminal.origin, tree)?;
        let is_lazy = matches!(syntax[syntax.bare(terminal.origin)], Expression::Lexeme { is_lazy: true, .. });
        let is_plain = !tree.has_assertions(root);
        terminal.width = if is_plain { tree.width(root) } else { Width { min: 0, max: u64::MAX } };
        let mut counted = None;
        if is_plain && !is_lazy && is_long(terminal.width) {
            let (unbounded, length) = regex::extract_length(tree, root);
            if length != Bounds::ANY {
                let language = text::Language::of_tree(tree, unbounded, budget)?.with_length(length);
                counted = Some(language.with_length(Bounds { min: 1, ..Bounds::ANY }).utf8(budget)?);
            }
        }
        roots.push((index, root, is_lazy, counted));
    }
    // All that is ignored is one terminal, which comes last.
    let skip = definitions.ignored.first().map(|_| terminals.len());
    if let Some(skip) = skip {
        let parts = definitions.ignored.iter().map(|&body| languages.of(body, tree)).collect::<Result<_, _>>()?;
        roots.push((skip, tree.push(Node::Alternate(parts)), false, None));
        terminals.push(terminals::ignored(definitions.ignored[0]));
    }

    let mut scanner = Scanner::new(tree, terminals, false, budget)?;
    let mut terms = Terms::new(scanner.tree, scanner.alphabet().clone(), budget)?;
    let mut lexemes = Lexemes::new(scanner.terminals.len(), skip);
    let mut can_be_empty = vec![false; scanner.terminals.len()];
    for (terminal, root, is_lazy, counted) in roots {
        can_be_empty[terminal] = terms.can_be_empty(root);
        let alone = lexemes.add(terminal, Language { states: terms.automaton(root)?, is_lazy }, &mut scanner)?;
        scanner.counted.extend(alone.zip(counted));
    }
    // A lexer reads no empty text, so the parser passes such a terminal by.
    let can_be_empty = |step: &Step| matches!(step.input, Input::Terminal(terminal, _) if can_be_empty[terminal]);
    let is_void =
        |step: &Step| matches!(step.input, Input::Terminal(it, _) if scanner.terminals[it].texts == Texts::Nothing);
    for steps in &mut network.graph.steps {
        let bypasses: Vec<Step> =
            steps.iter().filter(|it| can_be_empty(it)).map(|it| Step { input: Input::Nothing, ..*it }).collect();
        steps.retain(|step| !(can_be_empty(step) && is_void(step)));
        steps.extend(bypasses);
    }

    let Lexed { mut network, narrowed } = with_modes(network, &mut lexemes, &settings, &mut scanner)?;
    if let Some(Terminal { name, origin, .. }) = narrowed.map(|terminal| &scanner.terminals[terminal]) {
        let message = format!(
            "where a text has several readings, `{name}` is left out wherever one of the others could change how it is read"
        );
        let help = "let the next terminal tell which recursive rule goes on, as a keyword that no name matches does";
        let warning = Diagnostic::new(Kind::Narrowed, message).with_help(help);
        context.warnings.push(definitions.syntax.place(warning, definitions.syntax.span(*origin)));
    }
    network.merge(budget)?;
    network.place_terminals(|terminal| symbols.terminals.get(terminal).map(|written| written.id));
    if let Some(skip) = skip {
        network.allow_gaps(skip, budget)?;
    }
    Ok((network, scanner))
}

/// `network` with the modes of the lexer. Where that would narrow it, its readings are first joined as far as they can be.
fn with_modes(
    mut network: Network,
    lexemes: &mut Lexemes,
    settings: &Settings,
    scanner: &mut Scanner<'_>,
) -> Result<Lexed, Exceeded> {
    let budget = scanner.budget;
    network.merge(budget)?;
    network.inline(INLINING, budget)?;
    lexemes.compare(&network.terminals(), budget)?;
    let apart = modes::assign(&network, None, lexemes, settings, scanner)?;
    if apart.narrowed.is_none() {
        return Ok(apart);
    }
    let join = || {
        let (joined, beside) = kinds::join_readings(network, lexemes, scanner)?;
        modes::assign(&joined, beside.as_deref(), lexemes, settings, scanner)
    };
    Ok(budget.attempt(JOINING_WORK, join)?.unwrap_or(apart))
}

/// The texts of a terminal that no lexer reads, if `id` is one.
fn opaque(
    syntax: &Syntax,
    id: Id,
    options: &LarkOptions,
    nested: &Nested<'_>,
    context: &mut Context<'_>,
) -> Result<Option<Texts>, Diagnostic> {
    let id = syntax.bare(id);
    let rule = match &syntax[id] {
        Expression::Declared => return Ok(Some(Texts::Declared)),
        Expression::Nested(source) => {
            Some(terminals::embedded(syntax, id, context, |context| nested(source, context))?)
        }
        &Expression::Lexeme { body, is_lazy: false, max_tokens: Some(1..), .. } => {
            return opaque(syntax, body, options, nested, context);
        }
        _ => terminals::opaque(syntax, id, options, context)?,
    };
    Ok(rule.map(Texts::Opaque))
}

fn settings(definitions: &Definitions, context: &mut Context<'_>) -> Result<Settings, Diagnostic> {
    let (syntax, mut settings) = (&definitions.syntax, Settings::default());
    for (json, span) in &definitions.settings {
        let object: Map<String, Value> = serde_json::from_str(json)
            .map_err(|cause| syntax.invalid(format!("`%llguidance` needs a JSON object: {cause}"), span))?;
        for (name, value) in object {
            let is_on =
                || value.as_bool().ok_or_else(|| syntax.invalid(format!("`{name}` is `true` or `false`"), span));
            match name.as_str() {
                "allow_initial_skip" => settings.allow_initial_skip = is_on()?,
                "ignore_once" => settings.ignore_once = is_on()?,
                "allow_invalid_utf8" if is_on()? => {
                    return Err(syntax.unsupported("`allow_invalid_utf8` is not supported: every text is UTF-8", span));
                }
                // Forcing chooses among the tokens of a text, and changes no text.
                "allow_invalid_utf8" | "no_forcing" => _ = is_on()?,
                _ => {
                    let warning =
                        Diagnostic::new(Kind::Annotation, format!("`{name:.40}` is no setting of llguidance"));
                    context.warnings.push(syntax.place(warning, span));
                }
            }
        }
    }
    Ok(settings)
}
