//! Makes the terminals that a grammar writes: regexes, `%json` values and special tokens.

use maskwright_ir::RuleId;
use maskwright_options::LarkOptions;

use super::lex::terminal::{Terminal, Texts};
use super::read::dialect::not_plain_lark;
use super::read::irregular::Parsed;
use super::read::pattern::Patterns;
use super::read::symbols::Symbols;
use super::read::syntax::{Expression, Id, Syntax};
use crate::regex::{Node, Tree, Width};
use crate::{Context, Diagnostic, Kind, json_schema, special_token};

/// A terminal without texts for each that `symbols` has met.
pub(super) fn blank(symbols: &Symbols<'_>) -> Vec<Terminal> {
    let syntax = &symbols.definitions.syntax;
    let describe = |id| match &syntax[syntax.bare(id)] {
        Expression::Literal(pattern) => {
            let mark = if pattern.is_regex { '/' } else { '"' };
            format!("{mark}{:.40}{mark}", pattern.value.replace('\n', "\\n"))
        }
        Expression::Special(text) | Expression::Lexeme { name: text, .. } => text.clone(),
        Expression::Json(_) => "%json".into(),
        _ => "terminal".into(),
    };
    let terminals = symbols.terminals.iter().map(|written| Terminal {
        texts: Texts::Nothing,
        name: written.name.map_or_else(|| describe(written.id).into(), Into::into),
        origin: written.id,
        width: Width { min: 0, max: 0 },
        max_tokens: match syntax[syntax.bare(written.id)] {
            Expression::Lexeme { max_tokens, .. } => max_tokens.filter(|&tokens| tokens > 0),
            _ => None,
        },
    });
    terminals.collect()
}

/// A terminal without texts for all that is ignored.
pub(super) fn ignored(origin: Id) -> Terminal {
    Terminal {
        texts: Texts::Nothing,
        name: "%ignore".into(),
        origin,
        width: Width { min: 0, max: u64::MAX },
        max_tokens: None,
    }
}

/// Gives the `used` terminals the texts that they have in Lark, which never looks at the others.
pub(super) fn of_lark(
    symbols: &Symbols<'_>,
    used: &[usize],
    patterns: &mut Patterns<'_>,
    tree: &mut Tree,
    options: &LarkOptions,
    context: &mut Context<'_>,
) -> Result<Vec<Terminal>, Diagnostic> {
    let (syntax, mut terminals) = (&symbols.definitions.syntax, blank(symbols));
    for &index in used {
        let terminal = &mut terminals[index];
        if matches!(syntax[terminal.origin], Expression::Declared) {
            terminal.texts = Texts::Declared;
        } else if let Some(rule) = opaque(syntax, terminal.origin, options, context)? {
            terminal.texts = Texts::Opaque(rule);
        } else {
            regex(terminal, syntax, patterns, tree, context)?;
        }
    }
    Ok(terminals)
}

/// The rule of a `%json` value or a special token, if `id` is one.
pub(super) fn opaque(
    syntax: &Syntax,
    id: Id,
    options: &LarkOptions,
    context: &mut Context<'_>,
) -> Result<Option<RuleId>, Diagnostic> {
    let id = syntax.bare(id);
    match &syntax[id] {
        Expression::Json(schema) => {
            // llguidance takes an escape such as `\u00e9` only where `x-guidance` asks for it.
            let options = options.json.clone().shortest_strings(options.json.shortest_strings || syntax.is_llguidance);
            embedded(syntax, id, context, |it| json_schema::lower(schema, &options, it))
        }
        Expression::Special(text) => {
            special_token::lower(text, context).map_err(|it| syntax.place(it, syntax.span(id)))
        }
        _ => return Ok(None),
    }
    .map(Some)
}

/// Runs `lower` on the source that stands at `id`, and moves what it reports to that place.
pub(super) fn embedded<T>(
    syntax: &Syntax,
    id: Id,
    context: &mut Context<'_>,
    lower: impl FnOnce(&mut Context<'_>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let whole = syntax.span(id);
    let relocate = |diagnostic: &mut Diagnostic| {
        if diagnostic.place.document.is_none() {
            let inside = diagnostic.place.span.take().unwrap_or(0..whole.end - whole.start);
            diagnostic.place.span = Some(whole.start + inside.start..whole.start + inside.end);
            diagnostic.place.document.clone_from(&syntax.files[whole.file]);
        }
    };
    let earlier = context.warnings.len();
    let mut outcome = lower(context);
    context.warnings[earlier..].iter_mut().chain(outcome.as_mut().err()).for_each(relocate);
    outcome
}

fn regex(
    terminal: &mut Terminal,
    syntax: &Syntax,
    patterns: &mut Patterns<'_>,
    tree: &mut Tree,
    context: &mut Context<'_>,
) -> Result<(), Diagnostic> {
    let (name, span) = (&terminal.name, syntax.span(terminal.origin));
    let (pattern, earlier) = (patterns.of(terminal.origin)?, tree.ids().len());
    let Parsed { root, width, is_narrowed } = patterns.parse(terminal.origin, tree)?;
    if width.min == 0 {
        let in_lark = "make it match at least one character, and put a `?` after its uses in rules";
        let error = not_plain_lark(format!("the terminal `{name}` can match the empty text"), Some(in_lark));
        return Err(syntax.place(error, span));
    }
    for node in tree.ids().rev().take(tree.ids().len() - earlier) {
        if let Node::Look { behind: true, body, .. } = *tree.node(node)
            && (tree.has_assertions(body) || tree.width(body).fixed().is_none())
        {
            let message = format!("a lookbehind in `{name}` has no fixed width, or holds an anchor or a lookaround");
            return Err(syntax.unsupported(message, span).with_help("write several simple lookbehinds"));
        }
    }
    if is_narrowed {
        let message = format!(
            "`{name}` has a back-reference, an atomic group, a conditional or a recursion, so some of its texts are left out"
        );
        let warning =
            Diagnostic::new(Kind::Narrowed, message).with_help("write out the cases that matter as alternatives");
        context.warnings.push(syntax.place(warning, span));
    }
    (terminal.texts, terminal.width) = (Texts::Regex { root, pattern, is_narrowed }, width);
    Ok(())
}
