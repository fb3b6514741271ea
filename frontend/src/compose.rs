//! Rules made of other rules, and free text with markers in it.
//!
//! A marker is read as the special token with that text, or as the text itself, so one grammar serves every tokenizer.

use std::collections::BTreeMap;

use maskwright_ir::{Accept, AutomatonBuilder, Budget, Label, Op, Rule, RuleId, StateId};

use crate::text::{CharSet, Move, Utf8Builder};
use crate::{Context, Diagnostic, Kind, special_token};

/// Each of `parts` in turn.
pub fn sequence(parts: &[RuleId], context: &mut Context<'_>) -> RuleId {
    let mut automaton = AutomatonBuilder::default();
    let end = parts.iter().fold(StateId::START, |state, &part| automaton.then(state, Label::call(part)));
    finish("sequence", automaton, end, context)
}

/// One of `parts`.
pub fn alternatives(parts: &[RuleId], context: &mut Context<'_>) -> RuleId {
    let mut automaton = AutomatonBuilder::default();
    let end = automaton.state();
    parts.iter().for_each(|&part| automaton.edge(StateId::START, Label::call(part), end));
    finish("alternatives", automaton, end, context)
}

/// `part`, from `min` to `max` times.
pub fn repeat(part: RuleId, min: u32, max: Option<u32>, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let turns = max.unwrap_or(min);
    if turns < min {
        return Err(Diagnostic::new(
            Kind::Invalid,
            format!("a repeat cannot have at least {min} turns and at most {turns}"),
        ));
    }
    context.budget.check_states(turns as usize)?;
    context.budget.spend(30 * turns as usize)?;
    let mut automaton = AutomatonBuilder::default();
    let end = (0..turns).fold(StateId::START, |state, turn| {
        automaton.set_accept(state, if turn < min { Accept::No } else { Accept::Yes });
        automaton.then(state, Label::call(part))
    });
    if max.is_none() {
        automaton.edge(end, Label::call(part), end);
    }
    Ok(finish("repeat", automaton, end, context))
}

/// `part`, of which at most `max_tokens` tokens may hold a byte. It must not begin with a call of the result.
pub fn limited(part: RuleId, max_tokens: u32, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    if max_tokens == 0 {
        return Err(Diagnostic::new(Kind::Invalid, "the `max_tokens` of a part must be at least 1"));
    }
    let mut automaton = AutomatonBuilder::default();
    let within = context.module.effect(vec![Op::Within(max_tokens)]);
    let end = automaton.then(StateId::START, Label::call(part).with(within));
    Ok(finish("limited", automaton, end, context))
}

/// The marker `text` alone.
pub fn marker(text: &str, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    check_marker(text, context.budget)?;
    let mut automaton = AutomatonBuilder::default();
    let end = special_token::read_by_text(&mut automaton, StateId::START, text);
    let plain = automaton.literal(StateId::START, text.as_bytes());
    automaton.set_accept(plain, Accept::Yes);
    Ok(finish("marker", automaton, end, context))
}

/// Any text up to the first `marker`, and that marker.
pub fn until(marker: &str, context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let Search { automaton, found, .. } = Search::new(&[marker], context.budget)?;
    Ok(finish("until", automaton, found[0], context))
}

/// Any text, in which each marker is followed by a text of its rule.
pub fn free_text(blocks: &[(&str, RuleId)], context: &mut Context<'_>) -> Result<RuleId, Diagnostic> {
    let markers: Vec<&str> = blocks.iter().map(|block| block.0).collect();
    let Search { mut automaton, searching, found } = Search::new(&markers, context.budget)?;
    searching.into_iter().for_each(|state| automaton.set_accept(state, Accept::Yes));
    found.iter().zip(blocks).for_each(|(&state, block)| automaton.edge(state, Label::call(block.1), StateId::START));
    Ok(finish("free_text", automaton, StateId::START, context))
}

fn finish(name: &'static str, mut automaton: AutomatonBuilder, end: StateId, context: &mut Context<'_>) -> RuleId {
    automaton.set_accept(end, Accept::Yes);
    context.module.add(Rule::own(name, automaton.finish()))
}

fn check_marker(text: &str, budget: &Budget) -> Result<(), Diagnostic> {
    if text.is_empty() {
        return Err(Diagnostic::new(Kind::Invalid, "a marker cannot be empty"));
    }
    budget.check_states(2 * text.len())?;
    Ok(budget.spend(100 * text.len())?)
}

/// The Aho-Corasick automaton of some markers, which stops at the first that it finds.
struct Search {
    automaton: AutomatonBuilder,
    /// The states between characters in which no marker has been read.
    searching: Vec<StateId>,
    /// The state after each marker.
    found: Vec<StateId>,
}

impl Search {
    fn new(markers: &[&str], budget: &Budget) -> Result<Self, Diagnostic> {
        let mut bytes = Utf8Builder::default();
        let mut children: Vec<BTreeMap<char, StateId>> = vec![BTreeMap::new()];
        let mut found = Vec::new();
        for marker in markers {
            check_marker(marker, budget)?;
            found.push(marker.chars().fold(StateId::START, |node, character| {
                let child = *children[node.index()].entry(character).or_insert_with(|| bytes.automaton.state());
                children.resize(bytes.automaton.state_count(), BTreeMap::new());
                child
            }));
        }
        let marker_at: BTreeMap<StateId, &str> = found.iter().copied().zip(markers.iter().copied()).collect();
        let special = bytes.automaton.state();
        for (&state, marker) in &marker_at {
            let end = special_token::read_by_text(&mut bytes.automaton, special, marker);
            bytes.automaton.edge(end, Label::EMPTY, state);
        }

        // Breadth first, so the node of the longest proper suffix already has all its moves.
        let (mut queue, mut searching) =
            (std::collections::VecDeque::from([(StateId::START, StateId::START)]), Vec::new());
        while let Some((node, suffix)) = queue.pop_front() {
            let inner = marker_at.get(&suffix).or(marker_at.get(&node).filter(|_| !children[node.index()].is_empty()));
            if let Some(inner) = inner {
                let error = Diagnostic::new(Kind::Invalid, format!("the marker `{inner}` lies inside another marker"));
                return Err(error.with_help("keep the shorter one, and put the rest of the longer into its block"));
            }
            if marker_at.contains_key(&node) {
                continue;
            }
            let mut moves = if node == StateId::START { BTreeMap::new() } else { children[suffix.index()].clone() };
            for (&character, &child) in &children[node.index()] {
                queue.push_back((child, moves.insert(character, child).unwrap_or(StateId::START)));
            }
            budget.spend(200 + 50 * moves.len())?;
            bytes.read(node, &all_moves(&moves), false);
            bytes.automaton.edge(node, Label::EMPTY, special);
            children[node.index()] = moves;
            searching.push(node);
        }
        Ok(Self { automaton: bytes.automaton, searching, found })
    }
}

/// `known`, and a move back to the start on every other character.
fn all_moves(known: &BTreeMap<char, StateId>) -> Vec<Move> {
    let others = CharSet::from_ranges(known.keys().map(|&character| (character.into(), character.into())).collect())
        .complement();
    let others = others.ranges().iter().map(|&(first, last)| Move { first, last, target: StateId::START });
    let known =
        known.iter().map(|(&character, &target)| Move { first: character.into(), last: character.into(), target });
    let mut moves: Vec<Move> = known.chain(others).collect();
    moves.sort_unstable_by_key(|step| step.first);
    moves
}
