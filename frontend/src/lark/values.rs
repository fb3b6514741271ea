//! Where a `%json` meets the terminals around it, in llguidance's dialect.
//!
//! Its lexer reads on across both edges: `/[a-z]+/` cannot end before `true`, nor the number `1` before a dot. So a value
//! gets a scan that stands in for it: its first character, and then any boundary that it can leave. Where its neighbours
//! take only a part of that scan, its rule is cut down to match.

use std::collections::BTreeSet;

use maskwright_ir::{
    Accept, Automaton, Body, ByteSet, Edge, Exceeded, Label, Leaf, ModuleBuilder, Op, Rule, RuleId, StateId, Symbol,
    walk,
};

use super::lex::scan::{self, Boundary, Scan, ScanId, ScanState};
use super::lex::scanner::Scanner;
use super::lex::terminal::Texts;
use crate::Context;
use crate::regex::{Flags, NodeId, Tree};

/// All that can begin a value or go on with one.
const AT_EDGES: &str = "{[\"tfn-+.eE0123456789";
const DELETE: u8 = 0x7F;

/// Takes U+007F out of the classes of characters in the value at `root`, since llguidance refuses it unescaped.
///
/// Each edge keeps its other bytes, so the value can finish as before. One with a test is left, since that counts its texts.
pub(super) fn forbid_delete(root: RuleId, context: &mut Context<'_>) -> Result<(), Exceeded> {
    let module = &mut context.module;
    let edges = |id| module.rule(RuleId(id)).into_iter().flat_map(|rule| rule.automaton().all_edges());
    let reached = walk::sparse_post_order(root.0, |id| edges(id).filter_map(|edge| Some(edge.label.callee()?.0)));
    let only_records = module.effect(vec![Op::RecordByte]);
    let is_class = |edge: &Edge| {
        matches!(edge.label.symbol, Symbol::Bytes { low: ..DELETE, high: DELETE })
            && edge.label.effect.is_none_or(|effect| effect == only_records)
    };
    for id in reached.into_iter().map(RuleId) {
        let Some(rule) = module.rule(id).filter(|rule| rule.automaton().all_edges().iter().any(is_class)) else {
            continue;
        };
        let mut automaton = rule.automaton().clone();
        context.budget.spend(8 * automaton.all_edges().len())?;
        for edge in automaton.all_edges_mut().iter_mut().filter(|edge| is_class(edge)) {
            if let Symbol::Bytes { high, .. } = &mut edge.label.symbol {
                *high = DELETE - 1;
            }
        }
        let body = match &rule.body {
            Body::Shared(leaf) => Body::Shared(leaf.rewritten(automaton)),
            Body::Own(_) => Body::Own(automaton),
        };
        module.define(id, Rule { body, name: rule.name.clone(), ..*rule });
    }
    Ok(())
}

/// The character that all texts of `rule` begin with, or the empty text. The scanner of `tree` can then take the rule.
pub(super) fn beginning(rule: RuleId, module: &ModuleBuilder, tree: &mut Tree) -> NodeId {
    tree.literal(AT_EDGES, Flags::default());
    let first = first_bytes(&edges(rule, module));
    let only: String = first.iter().filter(|_| first.len() == 1).map(char::from).collect();
    tree.literal(&only, Flags::default())
}

/// The texts of the terminal for `rule`.
pub(super) fn texts(rule: RuleId, module: &ModuleBuilder, scanner: &mut Scanner<'_>) -> Result<Texts, Exceeded> {
    let edges = edges(rule, module);
    let states = scan::explore((None, None), scanner.budget, |key, number| {
        let mut state = ScanState::default();
        match key {
            (Some(byte), _) => {
                let own = edges.iter().filter(|(first, _)| first.contains(byte));
                state.restarts.extend(own.map(|&(_, more)| number((None, Some(more)))));
            }
            (_, Some(more)) => state.end = boundary(more, scanner)?,
            _ => {
                let read = |byte: u8| (scanner.alphabet().class_of(byte.into()), number((Some(byte), None)));
                state.moves.extend(first_bytes(&edges).iter().map(read));
                state.moves.sort_unstable();
            }
        }
        Ok(state)
    })?;
    Ok(scanner.add(Scan::Text(states)).map_or(Texts::Nothing, |scan| Texts::Value(rule, scan)))
}

/// The rule for the texts of `rule` that begin as `scan` does, and leave one of `ends`.
pub(super) fn within(
    rule: RuleId,
    scan: ScanId,
    ends: &[Boundary],
    scanner: &mut Scanner<'_>,
    context: &mut Context<'_>,
) -> Result<RuleId, Exceeded> {
    let start = &scanner.get(scan).states()[0];
    let first = AT_EDGES.bytes().filter(|&it| start.target(scanner.alphabet().class_of(it.into())).is_some()).collect();
    let mut kept = Vec::new();
    for (_, more) in edges(rule, &context.module) {
        kept.extend(boundary(more, scanner)?.filter(|end| ends.contains(end)).map(|_| more));
    }
    Ok(cut(rule, first, &kept, context)?.unwrap_or_else(|| context.module.declare()))
}

/// The texts of `id` that begin with one of `first`, and that one of the `kept` sets would go on with.
fn cut(id: RuleId, first: ByteSet, kept: &[ByteSet], context: &mut Context<'_>) -> Result<Option<RuleId>, Exceeded> {
    let edges = edges(id, &context.module);
    context.budget.spend(50 * edges.len())?;
    if !edges.iter().any(|(own, more)| own.intersects(&first) && kept.contains(more)) {
        return Ok(None);
    }
    let is_whole = edges.iter().all(|(own, more)| (*own - first).is_empty() && kept.contains(more));
    let Some(rule) = context.module.rule(id).filter(|_| !is_whole).cloned() else { return Ok(Some(id)) };
    let (old, mut entries) = (rule.automaton(), Vec::new());
    context.budget.spend(20 * (old.state_count() + old.all_edges().len()))?;
    for edge in old.edges(StateId::START) {
        let mut enter = |symbol| entries.push(Edge { label: Label { symbol, ..edge.label }, ..*edge }.shifted(1));
        if let Symbol::Bytes { low, high } = edge.label.symbol {
            (ByteSet::range(low, high) & first).ranges().for_each(|(low, high)| enter(Symbol::Bytes { low, high }));
        } else if let Some(callee) = edge.label.callee() {
            cut(callee, first, kept, context)?.into_iter().for_each(|it| enter(Label::call(it).symbol));
        }
    }
    // An own rule has one way of ending. If that is not kept, only its calls lead on, and they lead to their own ends.
    let is_leaf = rule.own_automaton().is_none();
    entries.retain(|edge| is_leaf || edge.label.callee().is_some() || kept.contains(&goes_on(old)));
    let mut new = Automaton::with_capacity(old.state_count() + 1, old.all_edges().len());
    new.push_state(Accept::No, entries);
    for state in old.states() {
        let accept = if is_leaf && !kept.contains(&old.bytes_read(state)) { Accept::No } else { old.accept(state) };
        new.push_state(accept, old.edges(state).iter().map(|edge| edge.shifted(1)));
    }
    let body = if is_leaf { Body::Shared(Leaf::new(new)) } else { Body::Own(new) };
    Ok(Some(context.module.add(Rule { body, is_compact: false, ..rule })))
}

/// Pairs of the bytes that some texts of `root` begin with, and the bytes that would go on with those texts.
///
/// A value's rule calls at its start only its alternatives. The tests of a rule with effects look ahead to all its ends,
/// so only those of a leaf are told apart.
fn edges(root: RuleId, module: &ModuleBuilder) -> BTreeSet<(ByteSet, ByteSet)> {
    let entries = |id| module.rule(RuleId(id)).into_iter().flat_map(|rule| rule.automaton().edges(StateId::START));
    let order = walk::sparse_post_order(root.0, |id| entries(id).filter_map(|edge| Some(edge.label.callee()?.0)));
    let mut found = BTreeSet::new();
    for rule in order.into_iter().filter_map(|id| module.rule(RuleId(id))) {
        let first = rule.automaton().bytes_read(StateId::START);
        match rule.own_automaton() {
            _ if first.is_empty() => {}
            Some(own) => _ = found.insert((first, goes_on(own))),
            None => found.extend(after_ends(rule.automaton()).map(|more| (first, more))),
        }
    }
    found
}

fn first_bytes(edges: &BTreeSet<(ByteSet, ByteSet)>) -> ByteSet {
    edges.iter().fold(ByteSet::EMPTY, |all, edge| all | edge.0)
}

fn after_ends(automaton: &Automaton) -> impl Iterator<Item = ByteSet> {
    automaton.states().filter(|&state| automaton.accept(state) != Accept::No).map(|end| automaton.bytes_read(end))
}

fn goes_on(automaton: &Automaton) -> ByteSet {
    after_ends(automaton).fold(ByteSet::EMPTY, |all, more| all | more)
}

fn boundary(more: ByteSet, scanner: &mut Scanner<'_>) -> Result<Option<Boundary>, Exceeded> {
    let classes = BTreeSet::from_iter(more.iter().map(|byte| scanner.alphabet().class_of(byte.into())));
    scanner.not_before(classes.into_iter().collect())
}
