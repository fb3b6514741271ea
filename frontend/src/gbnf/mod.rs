//! Grammars in llama.cpp's GBNF and XGrammar's EBNF: rules over characters, with no lexer and nothing ignored.

mod parser;
#[cfg(test)]
mod tests;
mod xgrammar;

use std::ops::Range;

use foldhash::HashMap;
use maskwright_ir::{Accept, Budget, Label, Rule, RuleId, StateId};

use self::parser::{Expression, Grammar, Id};
use crate::regex::{Dialect, Flags, Node, NodeId, Tree};
use crate::text::{CharSet, Language, Move, Utf8Builder, WORK_PER_SPELLED_EDGE};
use crate::{Context, Diagnostic, Kind, compose, regex, special_token};

/// The most copies of a group that counted repeats make. Past it, the group becomes a rule.
const MAX_COPIES: u32 = 16;
/// The most expressions in a repeat that becomes a leaf, with those of the rules that it uses.
const LEAF_SIZE: usize = 128;
/// The work that such a leaf may take. Past it, the repeat is written out like any other.
const LEAF_WORK: u64 = 1_000_000;

/// Lowers the rule `root` of the grammar in `source`: as llama.cpp reads it, or else as XGrammar does.
pub fn lower(source: &str, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    lower_grammar(&read(source, context.budget)?, context)
}

fn read<'a>(source: &'a str, budget: &Budget) -> Result<Grammar<'a>, Diagnostic> {
    // XGrammar's notation has all of llama.cpp's, so its errors serve both.
    parser::parse(source, false, budget).or_else(|_| parser::parse(source, true, budget))
}

/// The grammar without comments, indentation and blank lines, unless it is refused. It means the same.
pub fn compact(source: &str, budget: &Budget) -> Option<String> {
    let grammar = read(source, budget).ok()?;
    let (mut compact, mut kept) = (String::from(if grammar.is_xgrammar { "%xgrammar\n" } else { "" }), 0);
    for gap in grammar.gaps {
        compact += &source[std::mem::replace(&mut kept, gap.end)..gap.start];
        compact.push(if source[gap].contains('\n') { '\n' } else { ' ' });
    }
    Some((compact + &source[kept..]).trim().to_owned())
}

/// Where the grammar has `*`, `+` or `{n,}`.
pub fn open_repeats(source: &str, budget: &Budget) -> Vec<Range<usize>> {
    read(source, budget).map(|grammar| grammar.open_repeats).unwrap_or_default()
}

/// Lowers XGrammar's EBNF. Where both take a grammar, it differs only in that `\x` takes all the digits after it.
pub fn lower_xgrammar(source: &str, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    lower_grammar(&parser::parse(source, true, context.budget)?, context)
}

fn lower_grammar(grammar: &Grammar<'_>, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let (rules, leaves, unwritten) = Default::default();
    let mut lowering = Lowering { grammar, context, rules, leaves, unwritten, states: 0 };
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
            budget.check_automaton(self.states + automaton.state_count(), automaton.edge_count() + tasks.len())?;
            let callee = match &grammar.expressions[id] {
                Expression::Name(name, _) => Some(self.rule(name, grammar.rules[name])),
                Expression::Special(text, span) => Some(self.placed(span, |it| special_token::lower(text, it))?),
                Expression::OtherToken(..) => Some(self.other_tokens(id, None)?),
                Expression::Regex(pattern, span) => {
                    Some(self.placed(span, |it| regex::lower_in(Dialect::Xgrammar, pattern, it))?)
                }
                Expression::Dispatch(blocks, span) => {
                    let blocks: Vec<_> =
                        blocks.iter().map(|(tag, rule)| (tag.as_str(), self.rule(name, *rule))).collect();
                    Some(self.placed(span, |context| compose::free_text(&blocks, context))?)
                }
                &Expression::Repeat { body, min: min @ (0 | 1), max: None } if self.is_other_token(body) => {
                    Some(self.other_tokens(self.resolved(body), Some(min))?)
                }
                Expression::Class(_) => None,
                _ if copies > MAX_COPIES => Some(self.rule(name, id)),
                Expression::Repeat { max, .. } if max.is_none_or(|max| max > 1) => self.leaf(id)?,
                _ => None,
            };
            match (callee, &grammar.expressions[id]) {
                (Some(callee), _) => automaton.edge(from, Label::call(callee), to),
                (_, Expression::Text(text)) => {
                    budget.spend(60 * text.len())?;
                    let last = automaton.literal(from, text.as_bytes());
                    automaton.edge(last, Label::EMPTY, to);
                }
                (_, Expression::Class(set)) => {
                    budget.spend(20 * set.ranges().len())?;
                    let moves: Vec<Move> =
                        set.ranges().iter().map(|&(first, last)| Move { first, last, target: to }).collect();
                    let edges = bytes.automaton.edge_count();
                    bytes.read(from, &moves, false);
                    budget.spend(WORK_PER_SPELLED_EDGE * (bytes.automaton.edge_count() - edges))?;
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
                    budget.spend((turns as usize).saturating_mul(100))?;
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
                (_, Expression::Substring(chunks)) => {
                    budget.spend(chunks.iter().map(|chunk| 150 + 60 * chunk.len()).sum())?;
                    let mut state = automaton.then(from, Label::EMPTY);
                    automaton.edge(from, Label::EMPTY, to);
                    for chunk in chunks {
                        state = automaton.literal(state, chunk.as_bytes());
                        automaton.edge(from, Label::EMPTY, state);
                        automaton.edge(state, Label::EMPTY, to);
                    }
                }
                (None, _) => unreachable!("the others are calls"),
            }
        }
        self.states += bytes.automaton.state_count();
        Ok(Rule::own(name.to_owned(), bytes.automaton.finish()))
    }

    /// Runs another frontend, and moves what it reports to `span`.
    fn placed(
        &mut self,
        span: &Range<usize>,
        lower: impl FnOnce(&mut Context<'_>) -> Result<RuleId, Diagnostic>,
    ) -> Result<RuleId, Diagnostic> {
        let earlier = self.context.warnings.len();
        let rule = lower(self.context).map_err(|error| error.at(span.clone()));
        self.context.warnings[earlier..].iter_mut().for_each(|warning| warning.place.span = Some(span.clone()));
        rule
    }

    /// `id`, or the body of the rule that it names.
    fn resolved(&self, id: Id) -> Id {
        if let Expression::Name(name, _) = self.grammar.expressions[id] { self.grammar.rules[name] } else { id }
    }

    fn is_other_token(&self, id: Id) -> bool {
        matches!(self.grammar.expressions[self.resolved(id)], Expression::OtherToken(..))
    }

    /// The plain text of one `!<...>`, or of at least `min` of them.
    ///
    /// A grammar sees texts, and not where tokens begin. Any number of tokens is any text, but one is only sure to be a
    /// character. A token that is named by its text may be plain text in some tokenizer, so that text is kept out too.
    /// The text of an id is not known here, so the matcher sees to that.
    fn other_tokens(&mut self, id: Id, min: Option<u32>) -> Result<RuleId, Diagnostic> {
        let Expression::OtherToken(token, span) = &self.grammar.expressions[id] else {
            unreachable!("the caller looked")
        };
        self.placed(span, |context| special_token::lower(token, context))?;
        let ids = token.strip_prefix("<[").and_then(|rest| special_token::id_ranges(rest.strip_suffix("]>")?));
        let (budget, mut tree, is_id) = (self.context.budget, Tree::default(), ids.is_some());
        let any = tree.class(CharSet::all());
        let root = match min {
            None if is_id => any,
            None => tree.class(CharSet::single('<').complement()),
            Some(min) => tree.repeat(any, min, None),
        };
        let mut language = Language::of_tree(&tree, root, budget)?;
        if !is_id {
            let around = tree.repeat(any, 0, None);
            let parts = vec![around, tree.literal(token, Flags::default()), around];
            let holding = tree.push(Node::Concat(parts));
            language = language.subtract(&Language::of_tree(&tree, holding, budget)?, budget)?;
        }
        let narrowing = Diagnostic::new(Kind::Narrowed, "here a negated token stands for one character");
        let narrowing = narrowing.at(span.clone()).with_help("under `*` or `+` it is any text");
        if min.is_none() && !self.context.warnings.contains(&narrowing) {
            self.context.warnings.push(narrowing);
        }
        self.context.negated_ids.extend(ids.into_iter().flatten());
        Ok(self.context.module.add(language.utf8(budget)?))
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
            Expression::Choice(parts) => {
                Node::Alternate(parts.iter().map(|&part| self.of(part)).collect::<Option<_>>()?)
            }
            Expression::Sequence(parts) => {
                Node::Concat(parts.iter().map(|&part| self.of(part)).collect::<Option<_>>()?)
            }
            &Expression::Repeat { body, min, max } => Node::Repeat { body: self.of(body)?, min, max, greedy: true },
            _ => return None,
        };
        Some(self.tree.push(node))
    }
}
