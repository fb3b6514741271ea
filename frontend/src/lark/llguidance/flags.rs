//! Items in any order, with the parameter in flag registers where it would take a rule for each of its values.
//!
//! `p::_: "a" p::set_bit(0) %if bit_clear(0) | ... | "!" %if is_ones([0:9])` is compiled as the loop `(a | ...)* end`,
//! whose *parts* stay rules of their own. Their calls then get the tests. That is right only if the lexer never depends on
//! which items are left, and if each part can follow each item. Otherwise the compile fails, and is done without flags.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Accept, Automaton, Edge, Effect, Exceeded, Label, Op, Rule, RuleId, StateId, walk};

use super::lexemes::Lexemes;
use super::readings::Readings;
use super::sequels::Lexed;
use crate::lark::lex::scan::Boundary;
use crate::lark::lex::scanner::Scanner;
use crate::lark::network::{Input, Network, Step};
use crate::lark::read::definitions::Definitions;
use crate::lark::read::parameter::Update;
use crate::lark::read::syntax::{Definition, Expression, Id, Syntax};
use crate::{Context, Diagnostic, Kind};

/// With fewer flags, a rule for each value is quick to compile and gives quicker masks.
const FEWEST_FLAGS: u32 = 7;

pub(super) struct Loop {
    name: String,
    /// The name of each part, with the effect of calling it.
    parts: Vec<(String, Effect)>,
    /// The test for leaving, if the end is empty and so no part.
    leaving: Option<Effect>,
}

impl Loop {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().map(|part| &part.0).chain([&self.name])
    }
}

/// Rewrites each rule that has the shape, and that is only entered with no bit set. The loops are sorted by name.
pub(super) fn rewrite(definitions: &mut Definitions) -> Vec<Loop> {
    let Definitions { syntax, names, order, .. } = definitions;
    // How many uses of each rule may pass it a bit.
    let mut entries: HashMap<String, usize> = HashMap::default();
    for (expression, _) in &syntax.expressions {
        if let Expression::Applied(name, update) = expression {
            *entries.entry(name.clone()).or_default() += usize::from(update.apply(None) != Some(0));
        }
    }
    let mut loops = Vec::new();
    for written in order.iter().filter(|name| entries.contains_key(*name)) {
        let (own, name) = (names[written].clone(), format!("{written}::_"));
        let shape = shape(written, own.body(), syntax).filter(|parts| parts.len() == entries[written] + 1);
        let Some(shape) = shape.filter(|_| own.is_parametric && own.parameters.is_empty()) else { continue };
        let mut push = |expression| {
            syntax.expressions.push((expression, own.span.clone()));
            syntax.expressions.len() - 1
        };
        let mut define = |name: &str, body: Id, is_parametric| {
            names.insert(name.into(), Definition { is_parametric, parts: body..body + 1, ..own.clone() });
        };
        let (again, end) = (push(Expression::Name(name.clone())), shape.len() - 1);
        let (mut found, mut alternatives) = (Loop { name, parts: Vec::new(), leaving: None }, Vec::new());
        for (index, (items, effect)) in shape.into_iter().enumerate() {
            let mut calls = Vec::new();
            if index == end && items.is_empty() {
                found.leaving = Some(effect);
            } else {
                let part = format!("{written}::{index}");
                define(&part, push(Expression::Sequence(items)), false);
                calls.push(push(Expression::Name(part.clone())));
                found.parts.push((part, effect));
            }
            calls.extend((index < end).then_some(again));
            alternatives.push(push(Expression::Sequence(calls)));
        }
        define(&found.name, push(Expression::Choice(alternatives)), false);
        define(written, again, true);
        loops.push(found);
    }
    loops.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    loops
}

fn named<'a>(loops: &'a [Loop], name: &str) -> Option<&'a Loop> {
    Some(&loops[loops.binary_search_by(|it| it.name.as_str().cmp(name)).ok()?])
}

/// What each alternative of the rule `name` reads before it calls that rule again, and its effect. The end comes last.
fn shape(name: &str, body: Id, syntax: &Syntax) -> Option<Vec<(Vec<Id>, Effect)>> {
    let (mut parts, mut end, mut settable) = (Vec::new(), None, 0u64);
    let flags = |bits: u64| (0..64).filter(|bit| bits >> bit & 1 == 1).collect();
    for &alternative in syntax.parts(body) {
        let (id, guard) = match &syntax[alternative] {
            Expression::Guarded(id, guard) => (*id, Some(guard)),
            _ => (alternative, None),
        };
        let mut items = if let Expression::Sequence(items) = &syntax[id] { items.clone() } else { vec![id] };
        items.retain(|&item| !matches!(&syntax[item], Expression::Literal(it) if it.value.is_empty()));
        match items.last().map(|&last| &syntax[last]) {
            Some(&Expression::Applied(ref callee, Update::Bits { keep: u64::MAX, set })) if callee == name => {
                if set.count_ones() > 1 || guard.is_some_and(|guard| !guard.is_clear(set)) {
                    return None;
                }
                let (test, update) = (guard.map(|_| Op::AnyClear(flags(set))), Op::Set(set.trailing_zeros()));
                items.pop();
                parts.push((items, test.into_iter().chain((set != 0).then_some(update)).collect()));
                settable |= set;
            }
            _ if end.is_none() => end = Some((items, guard)),
            _ => return None,
        }
    }
    let (items, guard) = end.filter(|_| settable.count_ones() >= FEWEST_FLAGS)?;
    let needed = guard.map_or(Some(0), |guard| guard.needed_bits(settable))?;
    parts.push((items, Vec::from_iter((needed != 0).then(|| Op::AllSet(flags(needed))))));
    Some(parts)
}

fn require(holds: bool) -> Result<(), Diagnostic> {
    if holds { Ok(()) } else { Err(Diagnostic::new(Kind::Unsupported, "flags cannot stand for this parameter")) }
}

/// Checks that each part reads something first, and that the lexer does the same whichever items are left.
pub(super) fn check_lexer(
    loops: &[Loop],
    plain: &Network,
    lexed: &Lexed,
    lexemes: &mut Lexemes,
    scanner: &mut Scanner<'_>,
) -> Result<(), Diagnostic> {
    if loops.is_empty() {
        return Ok(());
    }
    require(lexed.narrowed.is_none())?;
    let (readings, start) = (Readings::new(plain, scanner.budget)?, |rule: usize| plain.rules[rule].start);
    // The states that calls lead to without reading.
    let entered = |state: u32| {
        let both = |step: &Step| match step.input {
            Input::Rule(rule) => [Some(start(rule)), readings.can_end[start(rule)].then_some(step.target)],
            _ => [None; 2],
        };
        plain.graph.steps[state as usize].iter().flat_map(both).flatten().map(|state| state as u32)
    };
    for (rule, written) in plain.rules.iter().enumerate() {
        let Some(own) = named(loops, &written.name) else { continue };
        // Ignored text needs a terminal after it, and the last item may have none.
        require(own.leaving.is_none() || lexemes.scopes[0].skip.is_none() || !lexed.may_be_last.contains(&rule))?;
        for part in entered(written.start as u32) {
            let first_states = walk::sparse_post_order(part, entered);
            scanner.budget.spend(20 * first_states.len())?;
            require(!readings.can_end[part as usize] && !first_states.contains(&(written.start as u32)))?;
        }
        scanner.budget.spend(lexemes.languages.len())?;
        let first: BTreeSet<usize> = readings.expected(written.start).collect();
        let mut all: BTreeSet<usize> = readings.after_rule(rule).filter(|_| own.leaving.is_some()).collect();
        all.extend(first.iter().chain(&lexemes.skips));
        require(first.iter().all(|&it| lexemes.class_of(it) == 0))?;
        // Whether a stop is read again depends on all that is expected.
        for stopped in (0..lexemes.languages.len()).filter(|&it| !lexemes.languages[it].stop.is_empty()) {
            require(readings.after_terminal(stopped)?.is_disjoint(&first))?;
        }
        // An item that is gone still counts as a rival. That does no harm if it rules out nothing that could follow.
        for &terminal in &all {
            scanner.budget.spend(20 + 5 * lexemes.rivals[terminal].len())?;
            let rivals: Vec<usize> = lexemes.rivals[terminal].iter().copied().filter(|it| first.contains(it)).collect();
            if rivals.is_empty() {
                continue;
            }
            require(!lexemes.is_skip(terminal) && !rivals.iter().any(|&it| lexemes.languages[it].is_lazy))?;
            let lexeme = lexemes.among(terminal, &all, scanner)?;
            let ends = scanner.scan(lexeme, Boundary::START)?.map_or(Vec::new(), |scan| scanner.ends(scan).to_vec());
            for next in readings.after_terminal(terminal)?.into_iter().chain(lexemes.skips.iter().copied()) {
                for &end in &ends {
                    require(scanner.scan(next, end)? == scanner.scan(next, Boundary::START)?)?;
                }
            }
        }
    }
    Ok(())
}

/// Adds the tests to each copy of a loop that `root` reaches.
pub(super) fn attach(loops: &[Loop], root: RuleId, context: &mut Context<'_>) -> Result<(), Diagnostic> {
    if loops.is_empty() {
        return Ok(());
    }
    for id in finishing_rules(root, context)? {
        let Some(rule) = context.module.rule(id) else { continue };
        if let Some(own) = named(loops, &rule.name) {
            let tested = with_tests(own, &rule.automaton().clone(), context)?;
            context.module.define(id, Rule::own(own.name.clone(), tested));
        }
    }
    Ok(())
}

/// Each state must offer every part, so that whatever is missing can still come.
fn with_tests(own: &Loop, plain: &Automaton, context: &mut Context<'_>) -> Result<Automaton, Diagnostic> {
    let mut effect = |effect: &Effect| (!effect.is_empty()).then(|| context.module.effect(effect.clone()));
    let effects: Vec<_> = own.parts.iter().map(|part| effect(&part.1)).collect();
    let leaving = own.leaving.as_ref().and_then(effect).map_or(Accept::Yes, Accept::If);
    let mut tested = Automaton::with_capacity(plain.state_count() + 1, 2 * plain.all_edges().len());
    // The start gets a copy of its own, where no flag is set yet.
    for state in [StateId::START].into_iter().chain(plain.states()) {
        context.budget.spend(plain.edges(state).len() * (20 + own.parts.len()))?;
        let (mut edges, mut offered) = (Vec::new(), BTreeSet::new());
        for edge in plain.edges(state) {
            let callee = edge.label.callee().and_then(|callee| context.module.rule(callee));
            let part = own.parts.iter().position(|part| callee.is_some_and(|callee| callee.name == part.0));
            require(part.is_some())?;
            offered.extend(part);
            edges.push(Edge {
                label: Label { effect: part.and_then(|it| effects[it]), ..edge.label },
                ..edge.shifted(1)
            });
        }
        let (is_full, accepts) = (offered.len() == own.parts.len(), plain.accept(state) == Accept::Yes);
        require(if own.leaving.is_some() { is_full && accepts } else { is_full || accepts })?;
        let accepts = accepts && (leaving == Accept::Yes || tested.state_count() > 0);
        tested.push_state(if accepts { leaving } else { Accept::No }, edges);
    }
    Ok(tested)
}

/// The rules that `root` reaches, if each has a text. A test must not wait for a part that has none, as a `%json` may.
fn finishing_rules(root: RuleId, context: &Context<'_>) -> Result<Vec<RuleId>, Diagnostic> {
    let edges = |id| context.module.rule(RuleId(id)).into_iter().flat_map(|rule| rule.automaton().all_edges());
    let order = walk::sparse_post_order(root.0, |id| edges(id).filter_map(|edge| Some(edge.label.callee()?.0)));
    let (order, mut done) = (Vec::from_iter(order.into_iter().map(RuleId)), HashSet::default());
    let can_finish = |rule: &Rule, done: &HashSet<RuleId>| -> Result<bool, Exceeded> {
        context.budget.spend(50 + 20 * rule.automaton().all_edges().len())?;
        let fits = |bounds| Ok(rule.lengths(context.budget)?.of_state(StateId::START).least_within(bounds).is_some());
        let has_path = rule.automaton().finishing(|label| label.callee().is_none_or(|it| done.contains(&it)))[0];
        Ok(has_path && rule.bounds.map_or(Ok::<_, Exceeded>(true), fits)?)
    };
    while done.len() < order.len() {
        let before = done.len();
        for &id in &order {
            if !done.contains(&id) && context.module.rule(id).map_or(Ok(false), |rule| can_finish(rule, &done))? {
                done.insert(id);
            }
        }
        require(done.len() > before)?;
    }
    Ok(order)
}
