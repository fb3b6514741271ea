//! One network and one list of terminals for a grammar and all the `%lark` inside it, since they share one lexer.

use foldhash::HashMap;
use maskwright_ir::{Bounds, Rule, RuleId};
use maskwright_options::LarkOptions;
use serde_json::{Map, Value};

use super::languages::{self, Languages};
use super::lexemes::Scope;
use crate::lark::lex::terminal::{Terminal, Texts, is_long};
use crate::lark::network::{self, Input, Network};
use crate::lark::read::definitions::Definitions;
use crate::lark::read::literal::Pattern;
use crate::lark::read::symbols::Symbols;
use crate::lark::read::syntax::{Expression, Id, Syntax};
use crate::lark::{terminals, values};
use crate::regex::{self, Node, NodeId, Tree, Width};
use crate::{Context, Diagnostic, Kind, text};

/// Each `%lark` inside another takes call stack.
const MAX_NESTED_GRAMMARS: usize = 30;

#[derive(Default)]
pub(super) struct Gathered {
    pub network: Network,
    pub terminals: Vec<Terminal>,
    /// The terminals that are used. What a scope ignores comes before the rest of that scope.
    pub written: Vec<Written>,
    pub scopes: Vec<Scope>,
    pub allow_initial_skip: bool,
}

pub(super) struct Written {
    pub terminal: usize,
    pub scope: usize,
    /// Its texts, or as much of their beginning as is known.
    pub root: NodeId,
    pub source: Source,
}

pub(super) enum Source {
    /// With a stop, the root is the body and then the stop.
    Regex {
        is_lazy: bool,
        has_stop: bool,
        counted: Option<Rule>,
    },
    /// All that its scope ignores.
    Ignored,
    Json(RuleId),
    /// No lexer reads it, and it has its texts already.
    Opaque,
}

/// Reads a grammar that lies inside `depth` others.
pub(super) fn load(source: &str, depth: usize, context: &Context<'_>) -> Result<Definitions, Diagnostic> {
    if depth > MAX_NESTED_GRAMMARS {
        return Err(Diagnostic::new(Kind::Unsupported, format!("`%lark` nests more than {MAX_NESTED_GRAMMARS} deep")));
    }
    Definitions::load(source, true, &context.library, context.budget)
}

pub(super) fn gather(
    definitions: &Definitions,
    options: &LarkOptions,
    depth: usize,
    tree: &mut Tree,
    context: &mut Context<'_>,
) -> Result<Gathered, Diagnostic> {
    let mut gatherer = Gatherer { all: Gathered::default(), options: options.clone().start("start"), depth, tree };
    gatherer.all.network.root = gatherer.grammar(definitions, &options.start, None, context)?;
    Ok(gatherer.all)
}

struct Gatherer<'a> {
    all: Gathered,
    options: LarkOptions,
    depth: usize,
    tree: &'a mut Tree,
}

impl Gatherer<'_> {
    /// Adds a grammar, and returns its root.
    fn grammar(
        &mut self,
        definitions: &Definitions,
        start: &str,
        parent: Option<usize>,
        context: &mut Context<'_>,
    ) -> Result<usize, Diagnostic> {
        let ignore_once = self.settings(definitions, context)?;
        let mut symbols = Symbols::new(definitions, context.budget);
        let Network { mut graph, rules, root, .. } = network::build::build(&mut symbols, start)?;
        let mut languages = Languages::new(definitions, context.budget);
        let ignored =
            definitions.ignored.iter().map(|&body| languages.of(body, self.tree)).collect::<Result<_, _>>()?;
        let scope = self.scope(parent, ignored, ignore_once, definitions.ignored.first().copied().unwrap_or(0));

        let (first_terminal, first_state) = (self.all.terminals.len(), self.all.network.graph.steps.len());
        let (first_rule, mut inputs) = (self.all.network.rules.len(), HashMap::default());
        self.all.terminals.extend(terminals::blank(&symbols));
        self.all
            .network
            .rules
            .extend(rules.into_iter().map(|it| network::Rule { start: first_state + it.start, ..it }));
        // The states keep their places while inner grammars add theirs.
        self.all.network.graph.steps.resize(first_state + graph.steps.len(), Vec::new());
        self.all.network.graph.accepts.append(&mut graph.accepts);
        for (state, mut steps) in (first_state..).zip(graph.steps) {
            for step in &mut steps {
                step.target += first_state;
                step.input = match step.input {
                    Input::Rule(rule) => Input::Rule(first_rule + rule),
                    Input::Terminal(own, _) => {
                        let add = || self.terminal(first_terminal + own, scope, &mut languages, context);
                        let input = inputs.get(&own).copied().map_or_else(add, Ok)?;
                        *inputs.entry(own).or_insert(input)
                    }
                    other => other,
                };
            }
            self.all.network.graph.steps[state] = steps;
        }
        Ok(first_rule + root)
    }

    fn scope(&mut self, parent: Option<usize>, ignored: Vec<NodeId>, ignore_once: bool, origin: Id) -> usize {
        let Gathered { terminals, written, scopes, .. } = &mut self.all;
        let root = self.tree.push(Node::Alternate(ignored));
        written.push(Written { terminal: terminals.len(), scope: scopes.len(), root, source: Source::Ignored });
        terminals.push(terminals::ignored(origin));
        scopes.push(Scope { parent, ignore_once, ..Scope::default() });
        scopes.len() - 1
    }

    /// Adds a terminal of `scope`, and returns what a step that reads it becomes.
    fn terminal(
        &mut self,
        terminal: usize,
        mut scope: usize,
        languages: &mut Languages<'_>,
        context: &mut Context<'_>,
    ) -> Result<Input, Diagnostic> {
        let (syntax, origin) = (&languages.definitions.syntax, self.all.terminals[terminal].origin);
        let whole = syntax.bare(origin);
        let id = match syntax[whole] {
            Expression::Lexeme { body, is_lazy: false, max_tokens: Some(1..), .. } => syntax.bare(body),
            _ => whole,
        };
        let (mut root, mut source) = (self.tree.push(Node::Empty), Source::Opaque);
        self.all.terminals[terminal].texts = match &syntax[id] {
            Expression::Declared if scope == 0 => Texts::Declared,
            Expression::Nested(text) if id == whole => return self.nested(text, id, scope, syntax, context),
            // A limit on tokens belongs to one call of the IR, so this grammar is lowered by itself.
            Expression::Nested(text) => {
                scope = self.scope(Some(scope), Vec::new(), false, id);
                let depth = self.depth + 1;
                Texts::Opaque(terminals::embedded(syntax, id, context, |context| {
                    super::lower_loaded(&load(text, depth, context)?, &[], &self.options, depth, context)
                })?)
            }
            expression => match (terminals::opaque(syntax, id, &self.options, context)?, expression) {
                (Some(rule), Expression::Json(schema)) => {
                    values::forbid_delete(rule, context)?;
                    let blanks = whitespace(schema, self.tree, context).map_err(|it| syntax.place(it, syntax.span(id)));
                    scope = self.scope(Some(scope), blanks?, true, id);
                    (root, source) = (values::beginning(rule, &context.module, self.tree), Source::Json(rule));
                    self.all.terminals[terminal].width.max = u64::MAX;
                    Texts::Nothing
                }
                (Some(rule), _) => Texts::Opaque(rule),
                (None, _) => {
                    root = languages.of(origin, self.tree)?;
                    source = self.regex(terminal, root, &syntax[whole], context)?;
                    Texts::Nothing
                }
            },
        };
        self.all.written.push(Written { terminal, scope, root, source });
        Ok(Input::Terminal(terminal, Some(0)))
    }

    /// The call of the `%lark` at `id`.
    fn nested(
        &mut self,
        source: &str,
        id: Id,
        parent: usize,
        syntax: &Syntax,
        context: &mut Context<'_>,
    ) -> Result<Input, Diagnostic> {
        let earlier = self.all.terminals.len();
        self.depth += 1;
        let root = terminals::embedded(syntax, id, context, |context| {
            self.grammar(&load(source, self.depth, context)?, "start", Some(parent), context)
        })?;
        self.depth -= 1;
        self.all.terminals[earlier..].iter_mut().for_each(|terminal| terminal.origin = id);
        Ok(Input::Rule(root))
    }

    fn regex(
        &mut self,
        terminal: usize,
        root: NodeId,
        written: &Expression,
        context: &Context<'_>,
    ) -> Result<Source, Diagnostic> {
        let is_lazy = matches!(written, Expression::Lexeme { is_lazy: true, .. });
        let has_stop = matches!(written, Expression::Lexeme { is_stop: true, max_tokens: None | Some(1..), .. });
        let (is_plain, mut counted) = (!self.tree.has_assertions(root), None);
        let width = if is_plain { self.tree.width(root) } else { Width { min: 0, max: u64::MAX } };
        self.all.terminals[terminal].width = width;
        if is_plain && !is_lazy && is_long(width) {
            let (unbounded, length) = regex::extract_length(self.tree, root);
            if length != Bounds::ANY {
                let language = text::Language::of_tree(self.tree, unbounded, context.budget)?.with_length(length);
                counted = Some(language.with_length(Bounds { min: 1, ..Bounds::ANY }).utf8(context.budget)?);
            }
        }
        Ok(Source::Regex { is_lazy, has_stop, counted })
    }

    /// Reads `%llguidance`, and returns `ignore_once`. Any grammar can allow an initial skip for the whole text.
    fn settings(&mut self, definitions: &Definitions, context: &mut Context<'_>) -> Result<bool, Diagnostic> {
        let (syntax, mut ignore_once) = (&definitions.syntax, false);
        for (json, span) in &definitions.settings {
            let object: Map<String, Value> = serde_json::from_str(json)
                .map_err(|cause| syntax.invalid(format!("`%llguidance` needs a JSON object: {cause}"), span))?;
            for (name, value) in object {
                let is_on =
                    || value.as_bool().ok_or_else(|| syntax.invalid(format!("`{name}` is `true` or `false`"), span));
                match name.as_str() {
                    "allow_initial_skip" => self.all.allow_initial_skip |= is_on()?,
                    "ignore_once" => ignore_once = is_on()?,
                    "allow_invalid_utf8" if is_on()? => {
                        let message = "`allow_invalid_utf8` is not supported: every text is UTF-8";
                        return Err(syntax.unsupported(message, span));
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
        Ok(ignore_once)
    }
}

/// What llguidance ignores inside a `%json` of this `schema`, and so also between two such values.
fn whitespace(schema: &str, tree: &mut Tree, context: &Context<'_>) -> Result<Vec<NodeId>, Diagnostic> {
    let mut root = Value::Null;
    if schema.contains("x-guidance") {
        context.budget.spend(30 * schema.len())?;
        root = serde_json::from_str(schema).unwrap_or_default();
    }
    let pattern = match root["x-guidance"]["whitespace_pattern"].as_str() {
        None if root["x-guidance"]["whitespace_flexible"] == false => return Ok(Vec::new()),
        pattern => pattern.unwrap_or("[ \t\r\n]+"),
    };
    Ok(vec![languages::literal(&Pattern::regex(pattern.into()), tree, context.budget)?])
}
