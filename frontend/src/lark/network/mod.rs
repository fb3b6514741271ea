//! The rules that the start rule needs, each as an automaton over terminals and calls.

mod terminals;

use std::rc::Rc;

use foldhash::HashMap;
use maskwright_ir::RuleId;

use super::LarkOptions;
use super::definitions::{Definition, Definitions};
use super::literal::Pattern;
use super::pattern::Patterns;
use super::syntax::{Expression, Id, is_terminal};
use crate::regex::{NodeId, Tree};
use crate::suggest::closest;
use crate::{Context, Diagnostic, Kind};

/// The most copies of a group that counted repeats make. Past it, the group becomes a rule.
const MAX_COPIES: u32 = 16;

pub(super) type State = usize;

pub(super) enum Terminal {
    Regex(NodeId, Rc<Pattern>),
    /// A `%json` value or a special token. The terminals on either side see it as the edge of the text.
    Opaque(RuleId),
    /// A run of ignored terminals.
    Gap(Vec<usize>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Empty,
    Terminal(usize),
    Rule(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub symbol: Symbol,
    pub target: State,
    /// Where the grammar writes the symbol.
    pub origin: Option<Id>,
}

pub(super) struct Rule {
    pub name: String,
    pub start: State,
    pub end: State,
}

/// Rule 0 is the whole text: ignored text, then the start rule.
#[derive(Default)]
pub(super) struct Network {
    pub rules: Vec<Rule>,
    pub steps: Vec<Vec<Step>>,
    /// Each with its name, and a place where it is written.
    pub terminals: Vec<(Terminal, String, Id)>,
    pub tree: Tree,
}

/// What a name or an argument stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value<'a> {
    Symbol(Symbol),
    Template(&'a str),
}

/// The parameters of the template being expanded.
type Scope<'a> = Rc<[(&'a str, Value<'a>)]>;

/// An expression that is yet to be laid between two states. It adds no step into `from` and none out of `to`.
struct Task<'a> {
    id: Id,
    from: State,
    to: State,
    scope: Scope<'a>,
    /// How many copies of it the repeats around it make.
    copies: u32,
}

struct Builder<'a, 'b, 'c> {
    definitions: &'a Definitions,
    options: &'a LarkOptions,
    context: &'b mut Context<'c>,
    patterns: Patterns<'a>,
    network: Network,
    terminal_of_pattern: HashMap<Rc<Pattern>, usize>,
    terminal_of_expression: HashMap<Id, usize>,
    rule_of_body: HashMap<(Id, Scope<'a>), usize>,
    /// The bodies of the rules that nothing calls yet. An argument that its template does not use stays here.
    uncalled: HashMap<usize, (Id, Scope<'a>)>,
    unbuilt: Vec<(usize, Id, Scope<'a>)>,
    gap: Option<usize>,
    /// For a state, the one before it in which ignored text may come.
    before_gap: HashMap<State, State>,
    tasks: Vec<Task<'a>>,
}

impl Network {
    pub fn build(
        definitions: &Definitions,
        options: &LarkOptions,
        context: &mut Context<'_>,
    ) -> Result<Self, Diagnostic> {
        let start = definitions.names.get_key_value(&options.start);
        let Some((name, start)) = start.filter(|(name, rule)| !is_terminal(name) && rule.parameters.is_empty()) else {
            let rules = definitions
                .names
                .keys()
                .map(String::as_str)
                .filter(|name| !is_terminal(name) && *name != options.start);
            let help = match closest(&options.start, rules) {
                Some(other) => format!("did you mean `{other}`?"),
                None => "define it, or choose another with the option `start`".to_owned(),
            };
            return Err(
                Diagnostic::new(Kind::Invalid, format!("the grammar has no rule `{}`", options.start)).with_help(help)
            );
        };
        let mut builder = Builder {
            definitions,
            options,
            patterns: Patterns::new(definitions, context.budget),
            context,
            network: Self::default(),
            terminal_of_pattern: HashMap::default(),
            terminal_of_expression: HashMap::default(),
            rule_of_body: HashMap::default(),
            uncalled: HashMap::default(),
            unbuilt: Vec::new(),
            gap: None,
            before_gap: HashMap::default(),
            tasks: Vec::new(),
        };
        builder.whole_text(name, start)?;
        while let Some((rule, body, scope)) = builder.unbuilt.pop() {
            builder.rule_body(rule, body, &scope)?;
            while let Some(task) = builder.tasks.pop() {
                builder.lay(task)?;
            }
        }
        Ok(builder.network)
    }
}

impl<'a> Builder<'a, '_, '_> {
    fn state(&mut self) -> Result<State, Diagnostic> {
        self.context.budget.spend(50)?;
        self.context.budget.check_states(self.network.steps.len() + 1)?;
        self.network.steps.push(Vec::new());
        Ok(self.network.steps.len() - 1)
    }

    fn empty(&mut self, from: State, target: State) {
        self.network.steps[from].push(Step { symbol: Symbol::Empty, target, origin: None });
    }

    fn whole_text(&mut self, name: &str, start: &Definition) -> Result<(), Diagnostic> {
        if let Some(&first) = self.definitions.ignored.first() {
            let ignored: Vec<usize> =
                self.definitions.ignored.iter().map(|&body| self.regex(body, None)).collect::<Result<_, _>>()?;
            ignored.iter().try_for_each(|&terminal| self.check_width(terminal))?;
            self.gap = Some(self.network.terminals.len());
            self.network.terminals.push((Terminal::Gap(ignored), "%ignore".into(), first));
        }
        let (begin, end) = (self.state()?, self.state()?);
        let first = self.with_gap_before(begin)?;
        self.network.rules.push(Rule { name: "text".into(), start: first, end });
        let symbol = self.rule(name, start.body, Scope::default())?;
        self.step(begin, Step { symbol, target: end, origin: None })
    }

    fn step(&mut self, from: State, mut step: Step) -> Result<(), Diagnostic> {
        match step.symbol {
            Symbol::Terminal(terminal) => {
                self.check_width(terminal)?;
                step.target = self.with_gap_before(step.target)?;
            }
            Symbol::Rule(rule) => {
                self.unbuilt.extend(self.uncalled.remove(&rule).map(|(body, scope)| (rule, body, scope)))
            }
            Symbol::Empty => {}
        }
        self.network.steps[from].push(step);
        Ok(())
    }

    /// A state that leads to `target` through ignored text or none. Gaps follow terminals, so only one is ever open.
    fn with_gap_before(&mut self, target: State) -> Result<State, Diagnostic> {
        let Some(gap) = self.gap else { return Ok(target) };
        if let Some(&known) = self.before_gap.get(&target) {
            return Ok(known);
        }
        let state = self.state()?;
        self.empty(state, target);
        self.network.steps[state].push(Step { symbol: Symbol::Terminal(gap), target, origin: None });
        self.before_gap.insert(target, state);
        Ok(state)
    }

    fn rule(&mut self, name: &str, body: Id, scope: Scope<'a>) -> Result<Symbol, Diagnostic> {
        let fresh = self.network.rules.len();
        let rule = *self.rule_of_body.entry((body, scope.clone())).or_insert(fresh);
        if rule == fresh {
            // Templates can multiply without end, so an instance pays ahead for what later steps spend on it.
            self.context.budget.spend(if scope.is_empty() { 100 } else { 2_000 + 20 * scope.len() })?;
            let (start, end) = (self.state()?, self.state()?);
            self.network.rules.push(Rule { name: name.into(), start, end });
            self.uncalled.insert(rule, (body, scope));
        }
        Ok(Symbol::Rule(rule))
    }

    /// Lays a rule's alternatives. One that begins with the rule itself starts from its end, and one that ends with it
    /// returns to its start. So `e: e "+" e | N` becomes the loop `N ("+" N)*`, which is neither recursive nor ambiguous.
    fn rule_body(&mut self, rule: usize, body: Id, scope: &Scope<'a>) -> Result<(), Diagnostic> {
        let Rule { start, end, .. } = self.network.rules[rule];
        let mut alternatives = vec![body];
        while let Some(alternative) = alternatives.pop() {
            let mut items = match &self.definitions.syntax[alternative] {
                Expression::Choice(inner) => {
                    alternatives.extend(inner);
                    continue;
                }
                Expression::Sequence(items) => &items[..],
                _ => std::slice::from_ref(&alternative),
            };
            let (mut from, mut to) = (start, end);
            if let [first, rest @ ..] = items
                && self.is_call_of(rule, *first, scope)?
            {
                (from, items) = (end, rest);
            }
            if let [rest @ .., last] = items
                && self.is_call_of(rule, *last, scope)?
            {
                (to, items) = (start, rest);
            }
            self.chain(items.iter().copied(), from, to, scope, 1)?;
        }
        Ok(())
    }

    fn is_call_of(&mut self, rule: usize, id: Id, scope: &Scope<'a>) -> Result<bool, Diagnostic> {
        let is_named = matches!(self.definitions.syntax[id], Expression::Name(_) | Expression::Template { .. });
        Ok(is_named && self.symbol(id, scope)? == Symbol::Rule(rule))
    }

    fn chain(
        &mut self,
        items: impl ExactSizeIterator<Item = Id>,
        mut from: State,
        end: State,
        scope: &Scope<'a>,
        copies: u32,
    ) -> Result<(), Diagnostic> {
        let count = items.len();
        if count == 0 {
            self.empty(from, end);
        }
        for (index, id) in items.enumerate() {
            let to = if index + 1 == count { end } else { self.state()? };
            self.tasks.push(Task { id, from, to, scope: scope.clone(), copies });
            from = to;
        }
        Ok(())
    }

    fn lay(&mut self, Task { id, from, to, scope, copies }: Task<'a>) -> Result<(), Diagnostic> {
        self.context.budget.spend(30)?;
        let syntax = &self.definitions.syntax;
        let is_group =
            matches!(syntax[id], Expression::Choice(_) | Expression::Sequence(_) | Expression::Repeat { .. });
        match syntax[id] {
            _ if !is_group || copies > MAX_COPIES => {
                let symbol = if is_group { self.rule("group", id, scope)? } else { self.symbol(id, &scope)? };
                self.step(from, Step { symbol, target: to, origin: Some(id) })?;
            }
            Expression::Choice(ref alternatives) => {
                self.tasks.extend(alternatives.iter().map(|&id| Task { id, from, to, scope: scope.clone(), copies }));
            }
            Expression::Sequence(ref items) => self.chain(items.iter().copied(), from, to, &scope, copies)?,
            Expression::Repeat { body, min, max: None, .. } => {
                let (first, last) = (self.state()?, self.state()?);
                [(from, first), (last, first), (last, to)].into_iter().for_each(|(a, b)| self.empty(a, b));
                if min == 0 {
                    self.empty(from, to);
                }
                self.tasks.push(Task { id: body, from: first, to: last, scope, copies });
            }
            Expression::Repeat { body, min, max: Some(max), .. } => {
                let mut state = from;
                for count in 0..max {
                    if count >= min {
                        self.empty(state, to);
                    }
                    let next = self.state()?;
                    let copies = copies.saturating_mul(max);
                    self.tasks.push(Task { id: body, from: state, to: next, scope: scope.clone(), copies });
                    state = next;
                }
                self.empty(state, to);
            }
            _ => unreachable!("only groups are left"),
        }
        Ok(())
    }

    /// The terminal or rule that a name, a literal or a use of a template stands for.
    fn symbol(&mut self, root: Id, scope: &Scope<'a>) -> Result<Symbol, Diagnostic> {
        let syntax = &self.definitions.syntax;
        let first = if let Expression::Template { name, .. } = syntax[root] { name } else { root };
        let mut values = Vec::new();
        for id in first..=root {
            self.context.budget.spend(20 + scope.len())?;
            let value = match &syntax[id] {
                Expression::Name(name) => match scope.iter().find(|(parameter, _)| parameter == name) {
                    Some(&(_, argument)) => argument,
                    None => self.named(name, id)?,
                },
                &Expression::Template { arguments, .. } => {
                    let arguments = values.split_off(values.len() - arguments);
                    Value::Symbol(self.instance(values.pop(), arguments, id)?)
                }
                _ => Value::Symbol(Symbol::Terminal(self.terminal(id, None)?)),
            };
            values.push(value);
        }
        match values[0] {
            Value::Symbol(symbol) => Ok(symbol),
            Value::Template(name) => {
                Err(syntax.invalid(format!("the template `{name}` needs arguments"), syntax.span(root)))
            }
        }
    }

    fn named(&mut self, name: &'a str, id: Id) -> Result<Value<'a>, Diagnostic> {
        let definition = self.definitions.names.get(name).ok_or_else(|| self.definitions.undefined(name, id))?;
        Ok(if is_terminal(name) {
            Value::Symbol(Symbol::Terminal(self.terminal(definition.body, Some(name))?))
        } else if definition.parameters.is_empty() {
            Value::Symbol(self.rule(name, definition.body, Scope::default())?)
        } else {
            Value::Template(name)
        })
    }

    fn instance(
        &mut self,
        template: Option<Value<'a>>,
        arguments: Vec<Value<'a>>,
        id: Id,
    ) -> Result<Symbol, Diagnostic> {
        let syntax = &self.definitions.syntax;
        let Some(Value::Template(name)) = template else {
            return Err(syntax.invalid("only a template takes arguments", syntax.span(id)));
        };
        let Definition { parameters, body } = &self.definitions.names[name];
        if parameters.len() != arguments.len() {
            let message =
                format!("`{name}` has the parameters `{}`, but is given {}", parameters.join(", "), arguments.len());
            return Err(syntax.invalid(message, syntax.span(id)));
        }
        self.rule(name, *body, parameters.iter().map(String::as_str).zip(arguments).collect())
    }
}
