//! A grammar of any kind as the content of a JSON string.
//!
//! The **content** is a module in final form. Escaping changes each byte on its own, so it is done edge by edge and keeps
//! calls, counters and effects. Only where the schema has a say in the string too is the content flattened to one rule.

mod escape;
mod flatten;
mod tally;
#[cfg(test)]
mod tests;

use foldhash::HashMap;
use maskwright_ir::{
    Accept, AutomatonBuilder, Body, Bounds, Budget, ByteSet, Edge, Effect, Label, Leaf, Module, Op, Rule, RuleId,
    StateId, Symbol, special,
};

use self::escape::{Entry, Escaper, escaped_bytes};
pub use self::tally::tallied;
use crate::text::Language;
use crate::{Context, Diagnostic, Kind};

/// The rule for the strings that hold a text of `content` which is also `within`, if there are any.
pub fn string_of(content: &Module, within: &Language, context: &mut Context<'_>) -> Result<Option<RuleId>, Diagnostic> {
    let start = content.rule(content.start);
    // Flattening leaves out special tokens, which no string holds, and notices if nothing is left.
    let is_special = |edge: &Edge| matches!(edge.label.symbol, Symbol::Bytes { high: special::OPEN, .. });
    let has_special = content.rules.iter().any(|rule| rule.automaton().all_edges().iter().any(is_special));
    if has_special || matches!(start.body, Body::Shared(_)) || !says_nothing(within, start) {
        return Ok(leaf_of(content, within, context.budget)?.map(|rule| context.module.add(rule)));
    }
    if matches_nothing(start) {
        return Ok(None);
    }
    let ids = content.rule_ids().map(|_| context.module.declare()).collect();
    let inner = Import { content, ids, entered: HashMap::default(), context }.run()?;
    let mut string = AutomatonBuilder::default();
    let end = [Label::byte(b'"'), Label::call(inner), Label::byte(b'"')]
        .into_iter()
        .fold(StateId::START, |state, label| string.then(state, label));
    string.set_accept(end, Accept::Yes);
    Ok(Some(context.module.add(Rule::own("content", string.finish()))))
}

/// The strings of [`string_of`] as one leaf, which a content with recursion or effects cannot be.
pub fn leaf_of(content: &Module, within: &Language, budget: &Budget) -> Result<Option<Rule>, Diagnostic> {
    let start = content.rule(content.start);
    let quoted = |automaton| Escaper::plain(budget).run(automaton, Entry::Quoted);
    if matches!(start.body, Body::Shared(_)) && says_nothing(within, start) && !matches_nothing(start) {
        let rule = Rule::shared("content", Leaf::new(quoted(start.automaton())?));
        return Ok(Some(rule.counted(start.bounds.unwrap_or(Bounds::ANY))));
    }
    let length = within.length();
    let both = quoted(&flatten::intersect(content, within.utf8(budget)?.automaton(), None, budget)?)?;
    let leaf = Leaf::with_minimum(both, length.min);
    let has_text = leaf.lengths(budget)?.of_state(StateId::START).least_within(length).is_some();
    Ok(has_text.then(|| Rule::shared("content", leaf).counted(length)))
}

/// Whether every text of the `start` rule is plainly `within`.
fn says_nothing(within: &Language, start: &Rule) -> bool {
    let shortest = u32::from(start.automaton().accept(StateId::START) == Accept::No);
    within.limits_only_length() && within.length().max == Bounds::UNLIMITED && within.length().min <= shortest
}

fn matches_nothing(start: &Rule) -> bool {
    start.automaton().accept(StateId::START) == Accept::No && start.automaton().all_edges().is_empty()
}

/// Copies the rules of a content, escaped, into the module of the schema.
struct Import<'i, 'c> {
    content: &'i Module,
    /// The copy of each rule.
    ids: Vec<RuleId>,
    /// Copies of leaves that begin only with some of the escaped bytes.
    entered: HashMap<(RuleId, ByteSet), RuleId>,
    context: &'i mut Context<'c>,
}

impl Import<'_, '_> {
    fn run(mut self) -> Result<RuleId, Diagnostic> {
        let budget = self.context.budget;
        for id in self.content.rule_ids() {
            let rule = self.content.rule(id);
            let body = match &rule.body {
                Body::Shared(leaf) => {
                    Body::Shared(Leaf::new(Escaper::plain(budget).run(leaf.automaton(), Entry::Whole)?))
                }
                Body::Own(automaton) => Body::Own(Escaper::new(budget, &mut self).run(automaton, Entry::Whole)?),
            };
            self.context
                .module
                .define(self.ids[id.index()], Rule { name: rule.name.clone(), body, is_compact: false, ..*rule });
        }
        Ok(self.ids[self.content.start.index()])
    }

    /// The calls that together stand for a call of `rule`. All escapes begin with one byte, so no filter tells them apart.
    fn calls(&mut self, rule: RuleId, filter: Option<ByteSet>) -> Result<Vec<Symbol>, Diagnostic> {
        let copy = self.ids[rule.index()];
        let Some(filter) = filter else { return Ok(vec![Symbol::Call { rule: copy, filter: None }]) };
        let callee = self.content.rule(rule).automaton();
        let first = filter & callee.bytes_read(StateId::START);
        let (escaped, plain) = (first & escaped_bytes(), first - escaped_bytes());
        let mut calls = Vec::new();
        if !plain.is_empty() {
            calls.push(Symbol::Call { rule: copy, filter: Some(self.context.module.filter(plain)) });
        }
        if !escaped.is_empty() {
            if !self.entered.contains_key(&(rule, escaped)) {
                let leaf = Leaf::new(Escaper::plain(self.context.budget).run(callee, Entry::Only(escaped))?);
                self.entered.insert((rule, escaped), self.context.module.add(Rule::shared("content", leaf)));
            }
            calls.push(Symbol::Call { rule: self.entered[&(rule, escaped)], filter: None });
        }
        Ok(calls)
    }

    /// `effect`, for an edge that reads a byte as it is, or that reads the backslash before an `escaped` one.
    ///
    /// Tests must look ahead, so they stay on the backslash, before the escape has told which byte it is. That byte is
    /// recorded as the backslash and a number of end marks, which keeps different texts apart.
    fn effect(&self, effect: &Effect, escaped: Option<u8>) -> Result<Effect, Diagnostic> {
        let mut copy = Effect::new();
        for op in effect {
            match op {
                Op::RecordByte => {
                    copy.push(Op::RecordByte);
                    copy.extend(std::iter::repeat_n(Op::RecordEnd, escaped.map_or(0, end_marks)));
                }
                Op::Differs(texts) if texts.iter().flatten().all(|&byte| byte != b'\\') => {
                    let recorded =
                        |text: &Vec<u8>| text.iter().map(|&byte| if byte == b'"' { b'\\' } else { byte }).collect();
                    copy.push(Op::Differs(texts.iter().map(recorded).collect()));
                }
                Op::Differs(_) | Op::ClaimQuoted => {
                    let message =
                        "inside a string, undeclared keys cannot be told from a declared key that has escapes";
                    return Err(Diagnostic::new(Kind::Unsupported, message)
                        .with_help("set `extra_keys` to `forbid` in the content"));
                }
                _ => copy.push(op.clone()),
            }
        }
        Ok(copy)
    }
}

fn end_marks(escaped: u8) -> usize {
    match escaped {
        b'"' => 0,
        b'\\' => 1,
        control => 2 + usize::from(control),
    }
}
