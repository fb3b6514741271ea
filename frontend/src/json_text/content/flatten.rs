//! A module and a leaf side by side, as one automaton without calls.
//!
//! A state is a whole stack of the module, with what is left of each counter, and a state of the leaf. So the module's
//! counters become states, and the result has the ticks of the leaf.

use maskwright_ir::{
    Accept, Automaton, Bounds, Budget, ByteSet, Edge, EffectId, FilterId, Interner, Label, Module, RuleId, StateId,
    Symbol,
};

use crate::text::WORK_PER_SPELLED_EDGE;
use crate::{Diagnostic, Kind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Frame {
    rule: RuleId,
    state: StateId,
    left: Bounds,
    /// It applies until the rule has read a byte.
    filter: Option<FilterId>,
    /// The number of the frame that the rule returns to.
    caller: Option<u32>,
}

/// The texts of both. `module` is in final form, and `leaf` has no empty edges. A byte that ticks in `module` gets the
/// effect `on_tick`.
pub fn intersect(
    module: &Module,
    leaf: &Automaton,
    on_tick: Option<EffectId>,
    budget: &Budget,
) -> Result<Automaton, Diagnostic> {
    let called = |rule, filter, caller| Frame {
        rule,
        state: StateId::START,
        left: module.rule(rule).bounds.unwrap_or(Bounds::ANY),
        filter,
        caller,
    };
    let (mut pairs, mut callers) = (Interner::<(Frame, StateId)>::default(), Interner::<Frame>::default());
    pairs.intern((called(module.start, None, None), StateId::START));
    let (mut both, mut edges) = (Automaton::with_capacity(0, 0), Vec::new());
    // Whoever made the module has paid for one copy of its edges.
    let mut paid: usize = module.rules.iter().map(|rule| rule.automaton().all_edges().len()).sum();
    while let Some(&(frame, other)) = pairs.values().get(both.state_count()) {
        let automaton = module.rule(frame.rule).automaton();
        let mut add = |label, frame, other| edges.push(Edge { label, target: StateId(pairs.intern((frame, other))) });
        for &Edge { label, target } in automaton.edges(frame.state) {
            if label.effect.is_some() {
                return Err(refusal("keeps registers, as for distinct keys or multiples"));
            }
            let Some(left) = (if label.ticks { frame.left.tick() } else { Some(frame.left) }) else { continue };
            let next = Frame { state: target, left, filter: None, ..frame };
            match label.symbol {
                Symbol::Bytes { low, high } => {
                    budget.spend(leaf.edges(other).len() / 4)?;
                    let effect = on_tick.filter(|_| label.ticks);
                    for rival in leaf.edges(other) {
                        let Symbol::Bytes { low: first, high: last } = rival.label.symbol else { continue };
                        let (low, high) = (low.max(first), high.min(last));
                        let shared = (low <= high).then(|| ByteSet::range(low, high) & module.filter(frame.filter));
                        for (low, high) in shared.iter().flat_map(|set| set.ranges()) {
                            add(
                                Label { symbol: Symbol::Bytes { low, high }, effect, ..rival.label },
                                next,
                                rival.target,
                            );
                        }
                    }
                }
                Symbol::Call { rule, filter } => {
                    let only_returns = automaton.edges(target).is_empty() && left.min == 0;
                    let caller_of = |number: Option<u32>| number.map(|number| callers.values()[number as usize]);
                    let outer = std::iter::successors(caller_of(frame.caller), |outer| caller_of(outer.caller));
                    let (depth, recurs) =
                        outer.fold((0, false), |(n, found), outer| (n + 1, found || outer.rule == frame.rule));
                    budget.spend(depth)?;
                    if recurs && !only_returns {
                        return Err(refusal("is recursive"));
                    }
                    let caller = if only_returns { frame.caller } else { Some(callers.intern(next)) };
                    add(Label::EMPTY, called(rule, filter, caller), other);
                }
                Symbol::Empty => add(Label::EMPTY, next, other),
            }
        }
        let finishes = match automaton.accept(frame.state) {
            Accept::If(_) => return Err(refusal("keeps registers, as for distinct keys or multiples")),
            accept => accept == Accept::Yes && frame.left.min == 0,
        };
        if let Some(caller) = frame.caller.filter(|_| finishes) {
            add(Label::EMPTY, callers.values()[caller as usize], other);
        }
        budget.spend(6 + 6 * edges.len() + WORK_PER_SPELLED_EDGE * edges.len().saturating_sub(paid))?;
        paid = paid.saturating_sub(edges.len());
        budget.check_states(pairs.values().len())?;
        // The lengths of a state take about a third of the memory of an edge.
        budget.check_automaton(pairs.values().len(), both.all_edges().len() + 3 * both.state_count() / 10)?;
        both.push_state(
            if finishes && frame.caller.is_none() { leaf.accept(other) } else { Accept::No },
            edges.drain(..),
        );
    }
    Ok(both)
}

fn refusal(cause: &str) -> Diagnostic {
    let message = format!(
        "the grammar for this string {cause}, so it can have no special token or marker, and the schema can neither bound \
         the string nor compare it"
    );
    Diagnostic::new(Kind::Unsupported, message).with_help(
        "move `maxLength`, `minLength`, `pattern`, `format` or `enum` into the grammar, and drop `uniqueItems`",
    )
}
