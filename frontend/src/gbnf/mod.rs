//! Grammars in llama.cpp's GBNF: rules over characters, with no lexer and nothing ignored.

mod parser;
#[cfg(test)]
mod tests;

use foldhash::HashMap;
use maskwright_ir::{Accept, Label, Rule, RuleId, StateId};

use self::parser::{Expression, Grammar, Id};
use crate::regex::{Flags, Node, NodeId, Tree};
use crate::text::{Move, Utf8Builder};
use crate::{Context, Diagnostic, special_token};

/// The most copies of a group that counted repeats make. Past it, the group becomes a rule.
const MAX_COPIES: u32 = 16;
/// The most expressions in a repeat that becomes a leaf, with those of the rules that it uses.
const LEAF_SIZE: usize = 128;
/// The work that such a leaf may take. Past it, the repeat is written out like any other.
const LEAF_WORK: u64 = 1_000_000;

/// Lowers the rule `root` of the grammar in `source`.
pub fn lower(source: &str, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let grammar = parser::parse(source, context.budget)?;
    let (rules, leaves, unwritten) = Default::default();
    let mut lowering = Lowering { grammar: &grammar, context, rules, leaves, unwritten, states: 0 };
    let root = lowering.rule("root", grammar.rules["root"]);
    while let Some((id, name, body)) = lowering.unwritten.pop() {
        let rule = lowering.write(name, body)?;
        lowering.context.module.define(id, rule);
    }
    Ok(root)
}

struct Lowering<'a, 'b, 'c> {
    grammar: &'a Grammar<'a>,
    context: &'b mut Context<'c>,
    rules: HashMap<Id, RuleId>,
    leaves: HashMap<Id, Option<RuleId>>,
    unwritten: Vec<(RuleId, &'a str, Id)>,
    /// The states of all that is written so far.
    states: usize,
}

impl<'a> Lowering<'a, '_, '_> {
    fn rule(&mut self, name: &'a str, body: Id) -> RuleId {
        *self.rules.entry(body).or_insert_with(|| {
            let id = self.context.module.declare();
            self.unwritten.push((id, name, body));
            id
        })
    }

    fn write(&mut self, name: &'a str, body: Id) -> Result<Rule, Diagnostic> {
        let (grammar, budget) = (self.grammar, self.context.budget);
        let mut bytes = Utf8Builder::default();
        let end = bytes.automaton.state();
        bytes.automaton.set_accept(end, Accept::Yes);
        // Laying an expression between two states adds no edge into the first and none out of the second.
        let mut tasks = vec![(body, StateId::START, end, 1)];
        while let Some((id, from, to, copies)) = tasks.pop() {
            budget.spend(30)?;
            let automaton = &mut bytes.automaton;
            budget.check_states(self.states + automaton.state_count())?;
            let callee = match &grammar.expressions[id] {
                Expression::Name(name, _) => Some(self.rule(name, grammar.rules[name])),
                Expression::Special(text, span) => {
                    Some(special_token::lower(text, self.context).map_err(|error| error.at(span.clone()))?)
                }
                Expression::Class(_) => None,
                _ if copies > MAX_COPIES => Some(self.rule(name, id)),
                Expression::Repeat { max, .. } if max.is_none_or(|max| max > 1) => self.leaf(id)?,
                _ => None,
            };
            match (callee, &grammar.expressions[id]) {
                (Some(callee), _) => automaton.edge(from, Label::call(callee), to),
                (_, Expression::Text(text)) => {
                    budget.spend(10 * text.len())?;
                    let last = automaton.literal(from, text.as_bytes());
                    automaton.edge(last, Label::EMPTY, to);
                }
                (_, Expression::Class(set)) => {
                    budget.spend(20 * set.ranges().len())?;
                    let moves: Vec<Move> =
                        set.ranges().iter().map(|&(first, last)| Move { first, last, target: to }).collect();
                    bytes.read(from, &moves, false);
                }
                (_, Expression::Choice(parts)) => tasks.extend(parts.iter().map(|&part| (part, from, to, copies))),
                (_, Expression::Sequence(parts)) => {
                    let last = parts.iter().fold(from, |state, &part| {
                        let next = automaton.state();
                        tasks.push((part, state, next, copies));
                        next
                    });
                    automaton.edge(last, Label::EMPTY, to);
                }
                (_, &Expression::Repeat { body, min, max }) => {
                    let turns = max.unwrap_or(min.max(1));
                    budget.check_states(self.states + automaton.state_count() + 2 * turns as usize)?;
                    let mut state = from;
                    for turn in 0..turns {
                        if turn >= min {
                            automaton.edge(state, Label::EMPTY, to);
                        }
                        let first = automaton.then(state, Label::EMPTY);
                        state = automaton.state();
                        tasks.push((body, first, state, copies.saturating_mul(turns)));
                        if max.is_none() && turn + 1 == turns {
                            automaton.edge(state, Label::EMPTY, first);
                        }
                    }
                    automaton.edge(state, Label::EMPTY, to);
                }
                (None, Expression::Name(..) | Expression::Special(..)) => unreachable!("these are calls"),
            }
        }
        self.states += bytes.automaton.state_count();
        Ok(Rule::own(name.to_owned(), bytes.automaton.finish()))
    }

    /// A leaf, counted if need be, for a small repeat over classes, such as the inside of a string, in which whole tokens then lie.
    fn leaf(&mut self, id: Id) -> Result<Option<RuleId>, Diagnostic> {
        if let Some(&known) = self.leaves.get(&id) {
            return Ok(known);
        }
        let mut pattern = Pattern { grammar: self.grammar, tree: Tree::default(), room: LEAF_SIZE, has_class: false };
        let budget = self.context.budget;
        let leaf = match pattern.of(id).filter(|_| pattern.has_class) {
            Some(root) => budget.attempt(LEAF_WORK, || crate::regex::lower_tree(pattern.tree, root, self.context))?,
            None => None,
        };
        budget.spend(20 * (LEAF_SIZE - pattern.room))?;
        self.leaves.insert(id, leaf);
        Ok(leaf)
    }
}

/// Turns a small expression into a regex. A recursive one runs out of room.
struct Pattern<'a> {
    grammar: &'a Grammar<'a>,
    tree: Tree,
    room: usize,
    has_class: bool,
}

impl Pattern<'_> {
    fn of(&mut self, id: Id) -> Option<NodeId> {
        self.room = self.room.checked_sub(1)?;
        let grammar = self.grammar;
        let node = match &grammar.expressions[id] {
            Expression::Text(text) => {
                self.room = self.room.checked_sub(text.len())?;
                return Some(self.tree.literal(text, Flags::default()));
            }
            Expression::Class(set) => {
                self.has_class = true;
                return Some(self.tree.class(set.clone()));
            }
            Expression::Name(name, _) => return self.of(grammar.rules[name]),
            Expression::Special(..) => return None,
            Expression::Choice(parts) => {
                Node::Alternate(parts.iter().map(|&part| self.of(part)).collect::<Option<_>>()?)
            }
            Expression::Sequence(parts) => {
                Node::Concat(parts.iter().map(|&part| self.of(part)).collect::<Option<_>>()?)
            }
            &Expression::Repeat { body, min, max } => Node::Repeat { body: self.of(body)?, min, max, greedy: true },
        };
        Some(self.tree.push(node))
    }
}
