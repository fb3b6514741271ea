//! A string with two counts: the schema's of its characters, and the content's own, such as of its words.
//!
//! A rule has one counter, and the characters take it. The content's count is kept as a **tally**: each of its ticks claims
//! one and the same item, which has room for the maximum. So the content is not copied for each count.

use maskwright_ir::{
    Automaton, Bounds, Budget, Edge, EffectId, Label, Leaf, Lengths, ModuleBuilder, Op, Rule, RuleId, StateId,
};

use super::escape::{Entry, Escaper};
use super::{flatten, says_nothing};
use crate::json_text::shortest_string;
use crate::text::Language;
use crate::{Context, Diagnostic};

/// Up to this many edges the copies are better, since they lose nothing and make a leaf.
const MOST_COPIED: u64 = 400_000;
/// Stands on the edges that are tallied, until the room is known.
const TALLIED: EffectId = EffectId(0);

/// The strings that hold a text of the `content` rule which is also `within`, but for those that reach its maximum and
/// then make ready for one more tick. `None` if a tally is of no use, or would not be live.
pub fn tallied(content: &Rule, within: &Language, context: &mut Context<'_>) -> Result<Option<RuleId>, Diagnostic> {
    let (budget, length, count) = (context.budget, within.length(), content.bounds.unwrap_or(Bounds::ANY));
    let copied = u64::from(count.max) * content.automaton().all_edges().len() as u64;
    let is_large = count.max != Bounds::UNLIMITED && copied > MOST_COPIED;
    if !is_large || content.own_automaton().is_some() || says_nothing(within, content) {
        return Ok(None);
    }
    let (mut module, quoted) =
        (ModuleBuilder::default(), Escaper::plain(budget).run(content.automaton(), Entry::Quoted)?);
    let start =
        module.add(Rule::shared("content", Leaf::new(quoted)).counted(Bounds { max: Bounds::UNLIMITED, ..count }));
    let string = shortest_string(within, budget)?;
    let mut both = flatten::intersect(&module.finish(start), string.automaton(), Some(TALLIED), budget)?;

    // A mask trusts a claim only at a token's first byte, and tokens begin with the space before a word. So the space pays.
    let prepaid = before_a_tick(&both);
    if !shift_tally(&mut both, &prepaid) {
        return Ok(None);
    }
    // Tests must look ahead, so a text pays at once for the ticks that it can no longer avoid.
    let owed = lengths(&both, 0, |label| Some(Label { ticks: label.effect.is_some(), ..label }), budget)?;
    let owed: Vec<_> = both.states().map(|state| owed.of_state(state).least_within(Bounds::ANY)).collect();
    let Some(room) = owed[0].and_then(|owed| count.max.checked_sub(owed)).filter(|&room| room > 0) else {
        return Ok(None);
    };
    // The counter takes every claim to pass, which is right if no length needs one.
    let is_shifted = shift_tally(&mut both, &owed);
    let any = lengths(&both, length.min, Some, budget)?;
    let free = lengths(&both, length.min, |label| label.effect.is_none().then_some(label), budget)?;
    let is_live = is_shifted && both.states().all(|state| any.of_state(state) == free.of_state(state));
    if !is_live || any.of_state(StateId::START).least_within(length).is_none() {
        return Ok(None);
    }

    let claim = context.module.effect(vec![Op::BeginItem, Op::RecordEnd, Op::Claim(room)]);
    both.all_edges_mut().iter_mut().for_each(|edge| edge.label.effect = edge.label.effect.and(Some(claim)));
    // The opening quote begins the item, or a mask would not trust the first claim.
    both.all_edges_mut()[0].label.effect = Some(context.module.effect(vec![Op::BeginItem, Op::RecordEnd]));
    Ok(Some(context.module.add(Rule { is_compact: true, ..Rule::own("content", both).counted(length) })))
}

/// One for each state where a character may begin with a tallied byte, and for those inside its other characters. Zero for
/// the others, but nothing for the end, where what was paid in vain does not matter.
fn before_a_tick(automaton: &Automaton) -> Vec<Option<u32>> {
    let has = |state, wanted: fn(Label) -> bool| automaton.edges(state).iter().any(|edge| wanted(edge.label));
    let mut prepaid: Vec<_> = automaton.states().map(|state| has(state, |_| true).then_some(0)).collect();
    let mut pending: Vec<_> =
        automaton.states().filter(|&it| has(it, |label| label.ticks && label.effect.is_some())).collect();
    while let Some(state) = pending.pop() {
        if prepaid[state.index()].replace(1) == Some(0) {
            let onward =
                automaton.edges(state).iter().filter(|edge| edge.label.effect.is_none()).map(|edge| edge.target);
            pending.extend(onward.filter(|&next| prepaid[next.index()].is_some() && !has(next, |label| label.ticks)));
        }
    }
    prepaid
}

/// Moves the tally forward, so that a text which comes to a state has paid for `ahead` more ticks than before. An edge to a
/// state without a number is free. Returns false if some edge would have to claim twice, or to give a claim back.
fn shift_tally(automaton: &mut Automaton, ahead: &[Option<u32>]) -> bool {
    let sources: Vec<_> =
        automaton.states().flat_map(|state| automaton.edges(state).iter().map(move |_| state)).collect();
    automaton.all_edges_mut().iter_mut().zip(sources).all(|(Edge { label, target }, source)| {
        let claims = match (ahead[source.index()], ahead[target.index()]) {
            (Some(paid), Some(due)) => (due + u32::from(label.effect.is_some())).checked_sub(paid),
            _ => Some(0),
        };
        label.effect = (claims == Some(1)).then_some(TALLIED);
        matches!(claims, Some(0 | 1))
    })
}

/// The lengths of `automaton` [up to](Lengths::up_to) `minimum`, with only the edges that `relabel` keeps.
fn lengths(
    automaton: &Automaton,
    minimum: u32,
    relabel: fn(Label) -> Option<Label>,
    budget: &Budget,
) -> Result<Lengths, Diagnostic> {
    budget.spend(4 * automaton.all_edges().len())?;
    let mut copy = Automaton::with_capacity(automaton.state_count(), automaton.all_edges().len());
    let relabelled = |&Edge { label, target }: &Edge| Some(Edge { label: relabel(label)?, target });
    for state in automaton.states() {
        copy.push_state(automaton.accept(state), automaton.edges(state).iter().filter_map(relabelled));
    }
    Ok(Lengths::up_to(&copy, minimum, budget)?)
}
