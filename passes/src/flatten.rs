//! Spells out the calls that most tokens run across, and makes a leaf of each loop over characters.
//!
//! A mask costs a split of the vocabulary wherever tokens leave a rule. In `ch+` they leave after every character, so one
//! mask takes thousands of splits. With `ch` copied in it takes one, and as a leaf that one serves every grammar.

use foldhash::HashSet;
use maskwright_ir::{
    Accept, Automaton, Body, ByteSet, Edge, Exceeded, Label, Leaf, Module, Rule, RuleId, StateId, Symbol,
};

use crate::call_graph;
use crate::edges::callees;
use crate::expand::{Call, copy_in};
use crate::workspace::Workspace;

/// From this many letters, digits and first bytes of wider characters on, a set of bytes makes many tokens.
const MANY_BYTES: usize = 3;
/// A loop over ranges of this many bytes is worth a leaf.
const LONG_RANGE: u8 = 8;
/// The edges of the largest callee that is copied: enough for one character of `\p{L}`.
const LARGEST_CALLEE: usize = 4_000;
/// Those of the largest that is copied only so that no call is left, as an escape beside plain characters is.
const LARGEST_BYSTANDER: usize = 100;
/// The edges that this pass may write in a module.
const ALLOWANCE: usize = 100_000;
/// How many levels of calls one rule takes in.
const MOST_ROUNDS: usize = 8;

pub(crate) fn run(module: &mut Module, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
    let order = call_graph::bottom_up(module);
    let mut flattener = Flattener { facts: vec![Facts::default(); module.rules.len()], allowance: ALLOWANCE };
    order.iter().for_each(|&id| flattener.learn_openings(module.rule(id), id));
    let has_seam =
        |own: &Automaton| own.all_edges().iter().any(|edge| flattener.is_seam(own, edge)) || has_call_within_words(own);
    let any_seam = order.iter().filter_map(|&id| module.rule(id).own_automaton()).any(has_seam);
    for id in order {
        if any_seam {
            flattener.flatten(module, id, workspace)?;
            flattener.learn_size(module.rule(id), id);
        }
        share(&mut module.rules[id.index()]);
    }
    Ok(())
}

/// Makes a leaf of `rule` if it is a loop over characters.
pub(crate) fn share(rule: &mut Rule) {
    if let Some(own) = rule.own_automaton().filter(|own| is_loop_over_characters(own)) {
        rule.body = Body::Shared(Leaf::new(own.clone()));
    }
}

/// Whether a byte edge of `state` reads a letter, a digit or the first byte of a wider character.
pub(crate) fn reads_letter(automaton: &Automaton, state: StateId) -> bool {
    automaton.bytes_read(state).intersects(&(letters() | ByteSet::range(0xC2, 0xF4)))
}

/// The states that a wide range of letters leads to.
fn states_within_words(automaton: &Automaton) -> HashSet<StateId> {
    automaton.all_edges().iter().filter(|edge| reads_words(edge)).map(|edge| edge.target).collect()
}

fn reads_words(edge: &Edge) -> bool {
    matches!(edge.label.symbol, Symbol::Bytes { low, high } if high - low >= LONG_RANGE && is_wide(ByteSet::range(low, high)))
}

/// Whether a call without a filter may begin just after any of many letters.
pub(crate) fn has_call_within_words(automaton: &Automaton) -> bool {
    let is_call = |edge: &Edge| matches!(edge.label.symbol, Symbol::Call { filter: None, .. });
    automaton.all_edges().iter().any(|edge| reads_words(edge) && automaton.edges(edge.target).iter().any(is_call))
}

/// What is known of a rule. Recursion may leave the sets too small, which only copies less.
#[derive(Clone, Copy, Default)]
struct Facts {
    /// The bytes that begin its texts.
    first: ByteSet,
    /// Those that begin a text of one character, or any character of several bytes.
    alone: ByteSet,
    is_copyable: bool,
    /// Its edges with those of its callees, if it has neither loops nor recursion and all of that can be copied.
    finite_size: Option<usize>,
}

struct Flattener {
    facts: Vec<Facts>,
    allowance: usize,
}

impl Flattener {
    fn learn_openings(&mut self, rule: &Rule, id: RuleId) {
        let automaton = rule.automaton();
        let mut alone = automaton.bytes_read(StateId::START) & ByteSet::range(0xC2, 0xF4);
        for edge in automaton.edges(StateId::START).iter().filter(|edge| automaton.accept(edge.target) != Accept::No) {
            alone |= match edge.label.symbol {
                Symbol::Bytes { low, high } => ByteSet::range(low, high),
                _ => edge.label.callee().map_or(ByteSet::EMPTY, |callee| self.facts[callee.index()].alone),
            };
        }
        self.facts[id.index()] = Facts { first: self.first(automaton, StateId::START), alone, ..Facts::default() };
    }

    fn learn_size(&mut self, rule: &Rule, id: RuleId) {
        let (automaton, own_size) = (rule.automaton(), rule.automaton().all_edges().len());
        if own_size > LARGEST_CALLEE || rule.has_registers() {
            return;
        }
        let below: Option<usize> = callees(automaton).map(|callee| self.facts[callee.index()].finite_size).sum();
        let size = below.map(|below| below + own_size).filter(|&size| size <= LARGEST_CALLEE);
        let facts = &mut self.facts[id.index()];
        (facts.is_copyable, facts.finite_size) = (true, size.filter(|_| !automaton.has_cycle(|_| true)));
    }

    fn first(&self, automaton: &Automaton, state: StateId) -> ByteSet {
        let called = automaton.edges(state).iter().filter_map(|edge| edge.label.callee());
        called.fold(automaton.bytes_read(state), |set, callee| set | self.facts[callee.index()].first)
    }

    /// Whether many tokens run across the end of this call: a letter can be all of it, and a letter can come next.
    fn is_seam(&self, automaton: &Automaton, edge: &Edge) -> bool {
        matches!(edge.label.symbol, Symbol::Call { rule, filter: None } if makes_many_tokens(self.facts[rule.index()].alone))
            && makes_many_tokens(self.first(automaton, edge.target))
    }

    fn flatten(&mut self, module: &mut Module, id: RuleId, workspace: &mut Workspace<'_>) -> Result<(), Exceeded> {
        // A callee that comes up again in a later round may be recursive, and would come up for ever.
        let mut taken_in = HashSet::default();
        for round in 0..MOST_ROUNDS {
            let Some(caller) = module.rule(id).own_automaton() else { break };
            let mut calls = Call::all(caller);
            workspace.budget.spend(calls.iter().map(|call| 8 + caller.edges(call.edge.target).len()).sum())?;
            let within_words = states_within_words(caller);
            calls.retain(|Call { state, edge, callee }| {
                let Facts { is_copyable, finite_size, first, .. } = self.facts[callee.index()];
                // In `[a-z] [a-z0-9]*` the callee would be split anew after each first letter.
                let is_leaf = || callees(module.rule(*callee).automaton()).next().is_none();
                if is_copyable && within_words.contains(state) && is_wide(first) && (finite_size.is_some() || is_leaf())
                {
                    return true;
                }
                // A callee with a loop has good masks of its own, unless it can end anywhere and begin again.
                let is_repeated =
                    || caller.edges(edge.target).iter().any(|next| next.label.symbol == edge.label.symbol);
                match finite_size {
                    Some(size) => round > 0 && size <= LARGEST_BYSTANDER || self.is_seam(caller, edge),
                    None => is_copyable && !taken_in.contains(callee) && is_repeated() && self.is_seam(caller, edge),
                }
            });
            let Some(flatter) = copy_in(module, caller, &calls, &mut self.allowance, workspace)? else { break };
            taken_in.extend(calls.iter().map(|call| call.callee));
            module.rules[id.index()].body = Body::Own(flatter);
        }
        Ok(())
    }
}

fn letters() -> ByteSet {
    ByteSet::range(b'0', b'9') | ByteSet::range(b'A', b'Z') | ByteSet::range(b'a', b'z')
}

/// Whether `bytes` hold much of an alphabet.
fn is_wide(bytes: ByteSet) -> bool {
    (bytes & (letters() - ByteSet::range(b'0', b'9'))).len() > LONG_RANGE.into()
}

fn makes_many_tokens(bytes: ByteSet) -> bool {
    (bytes & letters()).len() >= MANY_BYTES || bytes.intersects(&ByteSet::range(0xC2, 0xF4))
}

/// Whether `automaton` could be a leaf, and has a cycle that many tokens fit in.
fn is_loop_over_characters(automaton: &Automaton) -> bool {
    let reads_bytes = |edge: &Edge| edge.label.callee().is_none() && edge.label.effect.is_none();
    let is_long =
        |label: Label| matches!(label.symbol, Symbol::Bytes { low, high } if high - low >= LONG_RANGE || high > 0x7F);
    // A cycle has an edge that does not lead forward, and most rules without calls, such as tries, have no wide one.
    let leads_back =
        |state: StateId| automaton.edges(state).iter().any(|edge| edge.target <= state && is_long(edge.label));
    automaton.all_edges().iter().all(reads_bytes)
        && automaton.states().any(leads_back)
        && automaton.states().all(|state| !matches!(automaton.accept(state), Accept::If(_)))
        && automaton.has_cycle(is_long)
}
