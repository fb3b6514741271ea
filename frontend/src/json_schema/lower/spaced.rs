//! Writes [canonical](super::canonical) items as JSON, with whitespace that the comparison does not see.

use foldhash::HashMap;
use maskwright_ir::{AutomatonBuilder, Edge, Effect, Label, ModuleBuilder, Op, StateId};

use super::canonical::{ARRAY, COLON, COMMA, END, OBJECT};
use super::writer::{Writer, edge};
use crate::json_text::Distinct;

/// The label that stands for whatever follows an item.
const FOLLOWER: u8 = 0;

/// [`Distinct::splice`], for canonical texts.
///
/// Each edge keeps its claims. Those of an [`END`] move to the first byte after it, whitespace or not: after `{"n":1}`,
/// the space in `{"n":1 ` must be refused if only `}` could follow it.
pub fn splice(items: &Distinct, from: StateId, followers: &[Edge], writer: &mut Writer, module: &mut ModuleBuilder) {
    let (mut plain, mut effects) = (AutomatonBuilder::default(), ModuleBuilder::default());
    items.splice(&mut plain, StateId::START, &[edge(Label::byte(FOLLOWER), StateId::START)], &mut effects);
    let start = effects.declare();
    let (plain, effects) = (plain.finish(), effects.finish(start));
    let states = [vec![from], writer.states(plain.state_count() - 1)].concat();

    let mark_of = |label: Label| {
        let unadorned = Label { effect: None, ..label };
        (FOLLOWER..=OBJECT).find(|&mark| unadorned == Label::byte(mark))
    };
    // These marks may be spelled from a space on, so what is recorded for them must not be the byte.
    let effect_of = |label: Label| -> Effect {
        let is_spelled_freely = matches!(mark_of(label), Some(END | COMMA | COLON));
        let steady = |op: &Op| if is_spelled_freely && *op == Op::RecordByte { Op::RecordEnd } else { op.clone() };
        label.effect.iter().flat_map(|&id| effects.effect(id)).map(steady).collect()
    };
    let token = |&Edge { label, target }: &Edge, writer: &mut Writer| {
        let onward = [edge(Label::EMPTY, states[target.index()])];
        match mark_of(label) {
            Some(COMMA) => writer.separator(b',', &onward),
            Some(COLON) => writer.separator(b':', &onward),
            Some(ARRAY) => edge(Label::byte(b'['), writer.before_token(&onward)),
            Some(OBJECT) => edge(Label::byte(b'{'), writer.before_token(&onward)),
            _ => edge(label, onward[0].target),
        }
    };
    let mut with = |effect: Effect, Edge { label, target }| {
        edge(Label { effect: (!effect.is_empty()).then(|| module.effect(effect)), ..label }, target)
    };

    let mut copies = HashMap::default();
    for (state, next) in plain.states().flat_map(|state| plain.edges(state).iter().map(move |next| (state, next))) {
        if mark_of(next.label).is_none() {
            // Most edges read a plain byte, and share a few effects.
            let copied = || with(effect_of(next.label), *next).label.effect;
            let effect = *copies.entry(next.label.effect).or_insert_with(copied);
            writer.automaton.edge(states[state.index()], Label { effect, ..next.label }, states[next.target.index()]);
            continue;
        }
        let (effect, mut edges) = (effect_of(next.label), Vec::new());
        match mark_of(next.label) {
            Some(FOLLOWER) => edges.extend(followers.iter().map(|&follower| with(effect.clone(), follower))),
            Some(END) => {
                let mut after_gap = Vec::new();
                for after in plain.edges(next.target) {
                    let spelled = token(after, writer);
                    after_gap.push(with(effect_of(after.label), spelled));
                    edges.push(with([effect.clone(), effect_of(after.label)].concat(), spelled));
                }
                edges.extend(writer.gap_before(&after_gap).map(|gap| with(effect, gap)));
            }
            _ => edges.push(with(effect, token(next, writer))),
        }
        writer.add(states[state.index()], &edges);
    }
}
