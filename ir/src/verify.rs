//! Checks the invariants of a module, and names the rule that breaks one.
//!
//! [`verify`], for any module:
//! - every id is in range, every rule has a state, and ranges and moduli are well formed;
//! - an empty edge neither ticks nor has an effect;
//! - a filtered call goes to an uncounted leaf;
//! - a call that ticks, filters or has an effect goes to a rule that does not match the empty text;
//! - a left-recursive call has no effect;
//! - a conditional accept holds only tests, and is not reached without reading a byte;
//! - all states that accept do so on the same condition or on none, unless the rule has byte edges alone.
//!
//! [`verify_final`], for what back ends take, adds:
//! - no edge is empty, and no called rule matches the empty text;
//! - the edges of a state are sorted and distinct, and their byte ranges are identical or disjoint;
//! - no rule reaches itself without reading a byte;
//! - every rule matches something within its bounds, and every state can finish, unless the module is one empty rule.

use crate::{
    Accept, Automaton, Body, Budget, Edge, EffectId, Label, Limits, Module, Op, Rule, RuleId, StateId, Symbol, walk,
};

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("rule {} `{name}`: {problem}", rule.0)]
pub struct Violation {
    /// The offender.
    pub rule: RuleId,
    /// Its name.
    pub name: String,
    /// What is wrong with it.
    pub problem: String,
}

type Check = Result<(), String>;

fn require(holds: bool, problem: &str) -> Check {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

fn each_rule(module: &Module, mut check: impl FnMut(RuleId, &Rule) -> Check) -> Result<(), Violation> {
    module.rule_ids().zip(&module.rules).try_for_each(|(id, rule)| {
        check(id, rule).map_err(|problem| Violation { rule: id, name: rule.name.to_string(), problem })
    })
}

fn each_state(automaton: &Automaton, mut check: impl FnMut(StateId) -> Check) -> Check {
    automaton.states().try_for_each(|state| check(state).map_err(|problem| format!("state {}: {problem}", state.0)))
}

/// Checks what holds of every module, from a frontend's to the final one.
pub fn verify(module: &Module) -> Result<(), Violation> {
    if module.start.index() >= module.rules.len() {
        let problem = "the start rule does not exist".to_owned();
        return Err(Violation { rule: module.start, name: String::new(), problem });
    }
    each_rule(module, |_, rule| {
        let automaton = rule.automaton();
        require(automaton.state_count() > 0, "it has no state")?;
        let reads_only_bytes = automaton.all_edges().iter().all(|e| matches!(e.label.symbol, Symbol::Bytes { .. }));
        let mut accepts = automaton.states().map(|state| automaton.accept(state)).filter(|&it| it != Accept::No);
        let are_alike = accepts.next().is_none_or(|first| accepts.all(|other| other == first));
        require(are_alike || reads_only_bytes, "it accepts in two ways, among edges that are not bytes")?;
        each_state(automaton, |state| {
            if let Accept::If(effect) = automaton.accept(state) {
                let is_test = |op: &Op| matches!(op, Op::AnyClear(_) | Op::AllSet(_) | Op::Reaches { .. });
                require(operations(module, effect)?.iter().all(is_test), "a conditional accept updates a register")?;
            }
            automaton.edges(state).iter().try_for_each(|edge| check_edge(module, automaton, edge))
        })
    })?;
    check_calls(module)
}

fn check_calls(module: &Module) -> Result<(), Violation> {
    let nullable = least_fixed_point(module, |rule, nullable| {
        let accepts = |&state: &StateId| rule.automaton().accept(state) != Accept::No;
        rule.bounds.is_none_or(|bounds| bounds.min == 0)
            && leading_states(rule.automaton(), nullable).iter().any(accepts)
    });
    let left_calls = |id: RuleId| {
        let automaton = module.rule(id).automaton();
        let edges = leading_states(automaton, &nullable).into_iter().flat_map(|state| automaton.edges(state));
        edges.filter_map(|edge| Some((edge.label.callee()?, edge.label.effect)))
    };
    each_rule(module, |id, rule| {
        for &Edge { label, .. } in rule.automaton().all_edges() {
            let is_plain = |callee: RuleId| {
                !nullable[callee.index()] || label == Label::call(callee) || module.limits_tokens(label)
            };
            require(label.callee().is_none_or(is_plain), "a call that is not plain may match the empty text")?;
        }
        let is_conditional = |&state: &StateId| matches!(rule.automaton().accept(state), Accept::If(_));
        let leading = leading_states(rule.automaton(), &nullable);
        require(!leading.iter().any(is_conditional), "the empty text is accepted on a condition")?;
        let left_callees = |rule| left_calls(RuleId(rule)).map(|(callee, _)| callee.0);
        let leads_back = |callee: RuleId| walk::breadth_first(nullable.len(), callee.0, left_callees).contains(&id.0);
        let mut with_effects = left_calls(id).filter_map(|(callee, effect)| effect.map(|_| callee));
        require(!with_effects.any(leads_back), "a left-recursive call has an effect")
    })
}

/// The states that a rule can reach without reading a byte.
fn leading_states(automaton: &Automaton, nullable: &[bool]) -> Vec<StateId> {
    automaton.reached(StateId::START, |label| label.callee().map_or(label == Label::EMPTY, |id| nullable[id.index()]))
}

fn operations(module: &Module, effect: EffectId) -> Result<&[Op], String> {
    let operations = module.effects.values().get(effect.index()).ok_or("an effect does not exist")?;
    for op in operations {
        if let Op::Digit { modulus } | Op::Reaches { modulus, .. } = op {
            require((1..=Op::MAX_MODULUS).contains(modulus), "a modulus is out of range")?;
        }
    }
    Ok(operations)
}

fn check_edge(module: &Module, automaton: &Automaton, &Edge { label, target }: &Edge) -> Check {
    require(target.index() < automaton.state_count(), "an edge leads to a state that does not exist")?;
    if let Some(effect) = label.effect {
        operations(module, effect)?;
    }
    match label.symbol {
        Symbol::Empty => require(!label.ticks && label.effect.is_none(), "an empty edge ticks or has an effect"),
        Symbol::Bytes { low, high } => require(low <= high, "a byte range runs backwards"),
        Symbol::Call { rule, filter } => {
            let callee = module.rules.get(rule.index()).ok_or("a callee does not exist")?;
            let Some(filter) = filter else { return Ok(()) };
            require(filter.index() < module.filters.values().len(), "a filter does not exist")?;
            let is_plain_leaf = matches!(callee.body, Body::Shared(_)) && callee.bounds.is_none();
            require(is_plain_leaf, "a filtered call goes to a rule that is not an uncounted leaf")
        }
    }
}

/// Checks the final form, which is described at [`Analyzed`](crate::Analyzed).
pub fn verify_final(module: &Module) -> Result<(), Violation> {
    verify(module)?;
    if let [only] = &module.rules[..]
        && only.bounds.is_none()
        && only.automaton() == Rule::nothing().automaton()
    {
        return Ok(());
    }
    each_rule(module, |_, rule| {
        let automaton = rule.automaton();
        let finishes = automaton.finishing(|_| true);
        each_state(automaton, |state| {
            require(finishes[state.index()], "it cannot finish")?;
            check_final_edges(module, automaton.edges(state))
        })?;
        let Some(bounds) = rule.bounds else { return Ok(()) };
        let unlimited = Budget::new(Limits { work: u64::MAX, ..Limits::default() }, None);
        let lengths = rule.lengths(&unlimited).map_err(|exceeded| exceeded.to_string())?;
        require(lengths.of_state(StateId::START).least_within(bounds).is_some(), "its bounds cannot be met")
    })?;

    let grounded = least_fixed_point(module, |rule, grounded| {
        let first_edges = rule.automaton().edges(StateId::START);
        first_edges.iter().filter_map(|edge| edge.label.callee()).all(|id| grounded[id.index()])
    });
    let productive = least_fixed_point(module, |rule, productive| {
        let passes = |label: Label| label.callee().is_none_or(|callee| productive[callee.index()]);
        rule.own_automaton().is_none_or(|own| own.finishing(passes)[0])
    });
    each_rule(module, |id, _| {
        require(grounded[id.index()], "it leads into left recursion")?;
        require(productive[id.index()], "it matches nothing")
    })
}

fn check_final_edges(module: &Module, edges: &[Edge]) -> Check {
    require(edges.is_sorted_by(|a, b| a < b), "the edges are not sorted and distinct")?;
    for pair in edges.windows(2) {
        if let [first @ Symbol::Bytes { high, .. }, second @ Symbol::Bytes { low, .. }] =
            [pair[0].label.symbol, pair[1].label.symbol]
        {
            require(first == second || high < low, "two byte ranges overlap in part")?;
        }
    }
    edges.iter().try_for_each(|edge| match edge.label.symbol {
        Symbol::Empty => require(false, "an edge is empty"),
        Symbol::Bytes { .. } => Ok(()),
        Symbol::Call { rule, filter } => {
            let callee = module.rule(rule);
            let is_nullable = callee.automaton().accept(StateId::START) != Accept::No
                && callee.bounds.is_none_or(|bounds| bounds.min == 0);
            require(!is_nullable, "a callee matches the empty text")?;
            let passes = || callee.automaton().bytes_read(StateId::START).intersects(&module.filter(filter));
            require(filter.is_none() || passes(), "a filter leaves nothing")
        }
    })
}

/// The rules of which `holds` is true, given those of which it is already known to be.
fn least_fixed_point(module: &Module, holds: impl Fn(&Rule, &[bool]) -> bool) -> Vec<bool> {
    let mut callers = vec![Vec::new(); module.rules.len()];
    for id in module.rule_ids() {
        for callee in module.rule(id).automaton().all_edges().iter().filter_map(|edge| edge.label.callee()) {
            callers[callee.index()].push(id);
        }
    }
    let mut known = vec![false; module.rules.len()];
    let mut round: Vec<RuleId> = module.rule_ids().collect();
    while !round.is_empty() {
        for id in std::mem::take(&mut round) {
            if !known[id.index()] && holds(module.rule(id), &known) {
                known[id.index()] = true;
                round.append(&mut callers[id.index()]);
            }
        }
        round.sort_unstable();
        round.dedup();
    }
    known
}
