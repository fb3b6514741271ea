//! The rules and terminals that expressions stand for, numbered as they are met. Templates are expanded here.

use std::rc::Rc;

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded};

use super::definitions::Definitions;
use super::literal::Pattern;
use super::syntax::{Definition, Expression, Id, is_terminal};
use crate::suggest::closest;
use crate::{Diagnostic, Kind};

/// The name under which a [`Scope`] holds the parameter of a parametric rule.
const PARAMETER: &str = "_";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::lark) enum Symbol {
    Terminal(usize),
    Rule(usize),
}

/// What a name or an argument stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::lark) enum Value<'a> {
    Symbol(Symbol),
    Template(&'a str),
    Number(u64),
}

/// The parameters of the rule being expanded.
pub(in crate::lark) type Scope<'a> = Rc<[(&'a str, Value<'a>)]>;

pub(in crate::lark) struct WrittenTerminal<'a> {
    /// A body, or the expression that stands in a rule.
    pub id: Id,
    pub name: Option<&'a str>,
    pub priority: i128,
}

/// A rule, or a template with its arguments.
#[derive(Clone)]
pub(in crate::lark) struct WrittenRule<'a> {
    pub name: &'a str,
    pub body: Id,
    pub scope: Scope<'a>,
}

pub(in crate::lark) struct Symbols<'a> {
    pub definitions: &'a Definitions,
    pub budget: &'a Budget,
    pub terminals: Vec<WrittenTerminal<'a>>,
    pub rules: Vec<WrittenRule<'a>>,
    /// The terminal that a literal stands for.
    pub terminal_of_pattern: HashMap<Pattern, usize>,
    terminal_of_expression: HashMap<Id, usize>,
    rule_of_body: HashMap<(Id, Scope<'a>), usize>,
}

impl<'a> Symbols<'a> {
    pub fn new(definitions: &'a Definitions, budget: &'a Budget) -> Self {
        let (terminals, rules, terminal_of_pattern, terminal_of_expression, rule_of_body) = Default::default();
        Self { definitions, budget, terminals, rules, terminal_of_pattern, terminal_of_expression, rule_of_body }
    }

    /// The rule that the whole text must match.
    pub fn start(&mut self, start: &str) -> Result<usize, Diagnostic> {
        let names = &self.definitions.names;
        let found = names.get_key_value(start);
        let Some((name, rule)) = found.filter(|(name, rule)| !is_terminal(name) && rule.parameters.is_empty()) else {
            let rules = names.keys().map(String::as_str).filter(|name| !is_terminal(name) && *name != start);
            let help = match closest(start, rules) {
                Some(other) => format!("did you mean `{other}`?"),
                None => "define it, or choose another with the option `start`".to_owned(),
            };
            return Err(Diagnostic::new(Kind::Invalid, format!("the grammar has no rule `{start}`")).with_help(help));
        };
        Ok(self.rule(name, rule.body(), Scope::default())?)
    }

    /// The terminal of each `%ignore`. One that names a terminal ignores that very terminal.
    pub fn ignored(&mut self) -> Vec<usize> {
        let Definitions { syntax, names, ignored, .. } = self.definitions;
        let terminal = |&body: &Id| match syntax.parts(body) {
            &[only] => match &syntax[only] {
                Expression::Name(name) => self.named_terminal(name, &names[name]),
                _ => self.terminal(body),
            },
            _ => self.terminal(body),
        };
        ignored.iter().map(terminal).collect()
    }

    pub fn rule(&mut self, name: &'a str, body: Id, scope: Scope<'a>) -> Result<usize, Exceeded> {
        let fresh = self.rules.len();
        let rule = *self.rule_of_body.entry((body, scope.clone())).or_insert(fresh);
        if rule == fresh {
            // Templates can multiply without end, so an instance pays ahead for what later steps spend on it.
            self.budget.spend(if scope.is_empty() { 100 } else { 2_000 + 20 * scope.len() })?;
            self.rules.push(WrittenRule { name, body, scope });
        }
        Ok(rule)
    }

    pub fn named_terminal(&mut self, name: &'a str, definition: &Definition) -> usize {
        let terminal = self.terminal(definition.body());
        self.terminals[terminal] =
            WrittenTerminal { id: definition.body(), name: Some(name), priority: definition.priority };
        terminal
    }

    /// The terminal of a body, or of an expression in a rule. Equal literals are one terminal.
    pub fn terminal(&mut self, id: Id) -> usize {
        let fresh = self.terminals.len();
        let terminal = *self.terminal_of_expression.entry(id).or_insert_with(|| match &self.definitions.syntax[id] {
            Expression::Literal(pattern) => *self.terminal_of_pattern.entry(pattern.clone()).or_insert(fresh),
            _ => fresh,
        });
        if terminal == fresh {
            self.terminals.push(WrittenTerminal { id, name: None, priority: 0 });
        }
        terminal
    }

    /// The terminal or rule that a name, a literal or a use of a template stands for.
    pub fn symbol(&mut self, root: Id, scope: &Scope<'a>) -> Result<Symbol, Diagnostic> {
        let syntax = &self.definitions.syntax;
        let first = if let Expression::Template { name, .. } = syntax[root] { name } else { root };
        let mut values = Vec::new();
        for id in first..=root {
            self.budget.spend(20 + scope.len())?;
            let value = match &syntax[id] {
                Expression::Name(name) => match scope.iter().find(|(parameter, _)| parameter == name) {
                    Some(&(_, argument)) => argument,
                    None => self.named(name, None, id)?,
                },
                Expression::Applied(name, update) => {
                    let number = update.apply(parameter(scope)).ok_or_else(|| self.not_parametric(id))?;
                    self.named(name, Some(number), id)?
                }
                &Expression::Template { arguments, .. } => {
                    let arguments = values.split_off(values.len() - arguments);
                    Value::Symbol(Symbol::Rule(self.instance(values.pop(), arguments, id)?))
                }
                _ => Value::Symbol(Symbol::Terminal(self.terminal(id))),
            };
            values.push(value);
        }
        match values[0] {
            Value::Symbol(symbol) => Ok(symbol),
            _ => Err(syntax.invalid("this template needs arguments", syntax.span(root))),
        }
    }

    /// The alternative `id` without its `%if`, unless that fails.
    pub fn unguarded(&self, id: Id, scope: &Scope<'a>) -> Result<Option<Id>, Diagnostic> {
        let Expression::Guarded(body, guard) = &self.definitions.syntax[id] else { return Ok(Some(id)) };
        Ok(guard.holds(parameter(scope).ok_or_else(|| self.not_parametric(id))?).then_some(*body))
    }

    fn not_parametric(&self, id: Id) -> Diagnostic {
        let syntax = &self.definitions.syntax;
        syntax
            .invalid("this needs a parameter, and its rule has none", syntax.span(id))
            .with_help("write `name::_: ...`")
    }

    fn named(&mut self, name: &'a str, number: Option<u64>, id: Id) -> Result<Value<'a>, Diagnostic> {
        let Definitions { syntax, names, .. } = self.definitions;
        let definition = names.get(name).ok_or_else(|| self.definitions.undefined(name, id))?;
        if definition.is_parametric != number.is_some() {
            let fault = if number.is_some() { "takes no parameter" } else { "needs a parameter, as in `name::0`" };
            return Err(syntax.invalid(format!("`{name}` {fault}"), syntax.span(id)));
        }
        Ok(if is_terminal(name) || matches!(syntax[definition.body()], Expression::Declared) {
            Value::Symbol(Symbol::Terminal(self.named_terminal(name, definition)))
        } else if definition.parameters.is_empty() {
            let scope = number.map(|number| (PARAMETER, Value::Number(number))).into_iter().collect();
            Value::Symbol(Symbol::Rule(self.rule(name, definition.body(), scope)?))
        } else {
            Value::Template(name)
        })
    }

    fn instance(
        &mut self,
        template: Option<Value<'a>>,
        arguments: Vec<Value<'a>>,
        id: Id,
    ) -> Result<usize, Diagnostic> {
        let Definitions { syntax, names, .. } = self.definitions;
        let Some(Value::Template(name)) = template else {
            return Err(syntax.invalid("only a template takes arguments", syntax.span(id)));
        };
        let parameters = &names[name].parameters;
        if parameters.len() != arguments.len() {
            let message =
                format!("`{name}` has the parameters `{}`, but is given {}", parameters.join(", "), arguments.len());
            return Err(syntax.invalid(message, syntax.span(id)));
        }
        Ok(self.rule(name, names[name].body(), parameters.iter().map(String::as_str).zip(arguments).collect())?)
    }
}

fn parameter(scope: &Scope<'_>) -> Option<u64> {
    scope.iter().find_map(|&(_, value)| if let Value::Number(number) = value { Some(number) } else { None })
}
