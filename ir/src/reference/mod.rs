//! The slow and obvious matcher, which defines what a module means.
//!
//! It is an Earley recognizer whose items carry registers. It runs any module, before or after the passes, and shares
//! no code with them or with the back ends, so that it can judge both.

mod finishing;
mod registers;

use std::collections::BTreeSet;

use self::finishing::Finishing;
use self::registers::Registers;
use crate::{Accept, ByteSet, Label, Module, RuleId, StateId, Symbol};

/// A run of `rule` that began after `origin` bytes and has come to `state`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    rule: RuleId,
    origin: usize,
    state: StateId,
    ticks: u32,
    registers: Registers,
}

/// What holds between two bytes.
#[derive(Clone, Debug, Default)]
struct Column {
    /// The items that read the byte before. Each can finish, and so can its callers.
    arrived: BTreeSet<Item>,
    /// The calls made here, each with the item that goes on after it. They depend on the byte after.
    calls: Vec<(RuleId, Item)>,
}

/// All that follows from a column, given what comes next.
#[derive(Default)]
struct Expansion {
    calls: Vec<(RuleId, Item)>,
    arrived: BTreeSet<Item>,
    is_complete: bool,
}

/// Reads a text byte by byte.
///
/// A prefix counts as live when some path can finish within the counters' bounds. Effects on the rest of that path are
/// taken to pass, as the frontends promise.
#[derive(Clone, Debug)]
pub struct Matcher<'a> {
    module: &'a Module,
    finishing: Finishing<'a>,
    columns: Vec<Column>,
    text: Vec<u8>,
}

impl<'a> Matcher<'a> {
    /// A matcher that has read nothing.
    pub fn new(module: &'a Module) -> Self {
        let mut matcher =
            Self { module, finishing: Finishing::new(module), columns: vec![Column::default()], text: Vec::new() };
        let first = matcher.begin(module.start);
        matcher.columns[0].arrived.extend(first);
        matcher
    }

    /// Whether the bytes read so far and then `text` are a whole text. Reads nothing.
    pub fn matches(&mut self, text: &[u8]) -> bool {
        self.after(text, Self::is_complete)
    }

    /// Whether the bytes read so far and then `prefix` begin some whole text. Reads nothing.
    pub fn is_live(&mut self, prefix: &[u8]) -> bool {
        self.after(prefix, |matcher| !matcher.columns[0].arrived.is_empty())
    }

    /// Reads `byte` if the text can still be finished after it, and says whether it did.
    pub fn step(&mut self, byte: u8) -> bool {
        let Expansion { calls, arrived, .. } = self.expand(Some(byte));
        if arrived.is_empty() {
            return false;
        }
        let here = self.bytes_read();
        self.columns[here].calls = calls;
        self.columns.push(Column { arrived, calls: Vec::new() });
        self.text.push(byte);
        true
    }

    /// How many bytes have been read.
    pub fn bytes_read(&self) -> usize {
        self.columns.len() - 1
    }

    /// Forgets all but the first `bytes` bytes.
    pub fn rewind_to(&mut self, bytes: usize) {
        self.columns.truncate(bytes + 1);
        self.text.truncate(bytes);
    }

    /// Whether the bytes read are a whole text.
    pub fn is_complete(&mut self) -> bool {
        self.expand(None).is_complete
    }

    /// The bytes that [`step`](Self::step) would read.
    pub fn allowed_bytes(&mut self) -> ByteSet {
        (0..=u8::MAX).filter(|&byte| self.is_live(&[byte])).collect()
    }

    fn after(&mut self, text: &[u8], test: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = self.bytes_read();
        let passes = text.iter().all(|&byte| self.step(byte)) && test(self);
        self.rewind_to(before);
        passes
    }

    fn expand(&mut self, next: Option<u8>) -> Expansion {
        let (module, here) = (self.module, self.bytes_read());
        let mut expansion = Expansion::default();
        let mut items = self.columns[here].arrived.clone();
        let mut pending: Vec<Item> = items.iter().cloned().collect();
        let mut matched_empty = BTreeSet::new();
        while let Some(item) = pending.pop() {
            let mut found = Vec::new();
            if self.accepts(&item) {
                expansion.is_complete |= item.rule == module.start && item.origin == 0;
                let calls = if item.origin == here {
                    matched_empty.insert(item.rule);
                    &expansion.calls
                } else {
                    &self.columns[item.origin].calls
                };
                found.extend(calls.iter().filter(|call| call.0 == item.rule).map(|call| call.1.clone()));
            }
            for edge in module.rule(item.rule).automaton().edges(item.state) {
                let Some(moved) = self.take(&item, edge.label, edge.target, next) else { continue };
                match edge.label.symbol {
                    Symbol::Empty => found.push(moved),
                    Symbol::Bytes { .. } => expansion.arrived.extend([moved]),
                    Symbol::Call { rule, .. } => {
                        found.extend(matched_empty.contains(&rule).then(|| moved.clone()));
                        found.extend(self.begin(rule));
                        expansion.calls.push((rule, moved));
                    }
                }
            }
            pending.extend(found.into_iter().filter(|item| items.insert(item.clone())));
        }
        expansion
    }

    /// A run of `rule` that begins here, if the rule matches anything.
    fn begin(&mut self, rule: RuleId) -> Option<Item> {
        let (origin, state) = (self.bytes_read(), StateId::START);
        let item = Item { rule, origin, state, ticks: 0, registers: Registers::default() };
        self.finishing.can_finish(rule, state, 0).then_some(item)
    }

    /// `item` after an edge, if the next byte, the registers and the bounds allow that edge.
    fn take(&mut self, item: &Item, label: Label, target: StateId, next: Option<u8>) -> Option<Item> {
        let fits = match label.symbol {
            Symbol::Bytes { low, high } => next.is_some_and(|byte| (low..=high).contains(&byte)),
            Symbol::Call { filter, .. } => next.is_none_or(|byte| self.module.filter(filter).contains(byte)),
            Symbol::Empty => true,
        };
        if !fits {
            return None;
        }
        let mut moved = Item { state: target, ..item.clone() };
        if label.ticks && self.module.rule(item.rule).bounds.is_some() {
            moved.ticks += 1;
        }
        if let Some(effect) = label.effect {
            moved.registers = moved.registers.after(self.module.effect(effect), &self.text, next?)?;
        }
        self.finishing.can_finish(item.rule, target, moved.ticks).then_some(moved)
    }

    fn accepts(&self, item: &Item) -> bool {
        let rule = self.module.rule(item.rule);
        rule.bounds.is_none_or(|bounds| (bounds.min..=bounds.max).contains(&item.ticks))
            && match rule.automaton().accept(item.state) {
                Accept::No => false,
                Accept::Yes => true,
                Accept::If(tests) => item.registers.clone().after(self.module.effect(tests), &self.text, 0).is_some(),
            }
    }
}
