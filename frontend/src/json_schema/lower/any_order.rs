//! Objects whose keys come in any order. One flag a declared key says that it was seen.
//!
//! The flags are the keys' ranks in the trie, so those below a node are a run. A comma, and each step toward fewer keys,
//! tests that an unseen key lies ahead.

use std::ops::Range;

use maskwright_ir::{Bounds, Edge, EffectId, FlagSet, Label, Op, StateId};

use super::Lowerer;
use super::members::{Key, Met};
use super::object::Layout;
use super::productive::Quorum;
use super::undeclared::Entrances;
use super::writer::{Writer, edge};
use crate::Diagnostic;

impl<'a> Lowerer<'_, 'a, '_> {
    pub(super) fn keys_in_any_order(&mut self, layout: &Layout<'a>, writer: &mut Writer) -> Result<(), Diagnostic> {
        let members = &layout.members;
        let values =
            |is_required| members.keys.iter().filter(move |key| key.is_required == is_required).map(|key| key.value);
        writer.depends_on(Quorum::all(values(true)));
        if members.classes.is_empty() {
            writer.depends_on(Quorum { count: members.further.min as usize, of: values(false).collect() });
        }
        let required = ranks(layout, |key| key.is_required);
        let all_seen = (!required.is_empty())
            .then(|| self.context.module.effect(vec![Op::AllSet(required.into_iter().collect())]));
        let close = edge(Label { effect: all_seen, ..Label::byte(b'}') }, writer.end);

        // The states after a member, by the witnesses met: before the first undeclared member, and from then on.
        let sets = members.all_met + 1;
        let before = writer.states(sets);
        let has_stages = layout.undeclared.as_ref().is_some_and(|undeclared| undeclared.sets_first_apart());
        let since = if has_stages { writer.states(sets) } else { before.clone() };
        for met in 0..sets {
            let (mut first, mut later_comma) = (Entrances::default(), None);
            if let Some(undeclared) = &layout.undeclared {
                let later;
                (first, later) = self.undeclared_member((members, undeclared), met, &since, writer)?;
                later_comma = self.comma_before_later(undeclared, &later, writer).filter(|_| has_stages);
            }
            let close = (met == members.all_met).then_some(close);
            let (mut entries, mut commas) = self.next_member(layout, met, &before, first, writer)?;
            if met == 0 {
                entries.extend(layout.may_be_empty.then(|| writer.close(b'}')));
                writer.open(b'{', &entries);
            }
            commas.extend(close);
            writer.next_token(before[met], &commas);
            if has_stages {
                let (_, mut commas) = self.next_member(layout, met, &since, Entrances::default(), writer)?;
                commas.extend(later_comma.into_iter().chain(close));
                writer.next_token(since[met], &commas);
            }
        }
        Ok(())
    }

    /// Writes the declared members that come when `met` are met, each leading to a state of `after`. Returns the edges
    /// that begin their keys or one of `others`, and the commas that lead to those edges.
    fn next_member(
        &mut self,
        layout: &Layout<'a>,
        met: Met,
        after: &[StateId],
        mut others: Entrances,
        writer: &mut Writer,
    ) -> Result<(Vec<Edge>, Vec<Edge>), Diagnostic> {
        let members = &layout.members;
        // Under a count, a required key is always welcome and another only if there is room. Each kind has its own comma.
        let kinds: &[Option<bool>] = if writer.bounds == Bounds::ANY { &[None] } else { &[Some(true), Some(false)] };
        let (mut all_entries, mut commas) = (Vec::new(), Vec::new());
        for &kind in kinds {
            let is_of_kind = |key: &Key<'_>| kind.is_none_or(|is_required| is_required == key.is_required);
            let others = if kind == Some(true) { Entrances::default() } else { std::mem::take(&mut others) };
            let mut after_keys: Vec<Option<StateId>> = vec![None; members.keys.len() + members.forbidden.len()];
            for (key, after_key) in members.keys.iter().zip(&mut after_keys).filter(|(key, _)| is_of_kind(key)) {
                let mut value = writer.counting_call(key.value, after[met | key.meets]);
                value.label.ticks &= !key.is_required;
                *after_key = Some(writer.after_key(value));
            }
            let flags = ranks(layout, is_of_kind);
            let guard = |ranks, closes| self.guard(&flags, ranks, closes);
            let after_trie = writer.state_with(&others.after_trie);
            let root = layout.trie.guarded(&after_keys, after_trie, writer, guard);
            self.check_size(writer)?;

            let unseen = (after_trie.is_none() && root.is_some()).then(|| self.guard(&flags, 0..u32::MAX, false));
            let has_others = !others.edges.is_empty();
            let quote =
                root.map(|root| edge(Label { effect: unseen.filter(|_| has_others), ..Label::byte(b'"') }, root));
            let entries: Vec<_> = quote.into_iter().chain(others.edges).collect();
            if !entries.is_empty() {
                let mut comma = writer.separator(b',', &entries);
                comma.label.effect = unseen.filter(|_| !has_others);
                commas.push(comma);
                all_entries.extend(entries);
            }
        }
        Ok((all_entries, commas))
    }

    /// Tests that one of the sorted `flags` within `ranks` is clear. An effect that `closes` a key sets its flag, too.
    fn guard(&mut self, flags: &[u32], ranks: Range<u32>, closes: bool) -> EffectId {
        let [begin, end] = [ranks.start, ranks.end].map(|rank| flags.partition_point(|&flag| flag < rank));
        let unseen: FlagSet = flags[begin..end].iter().copied().collect();
        self.context
            .module
            .effect([Op::AnyClear(unseen)].into_iter().chain(closes.then_some(Op::Set(ranks.start))).collect())
    }
}

/// The ranks of the keys that are `chosen`, sorted.
fn ranks(layout: &Layout<'_>, chosen: impl Fn(&Key<'_>) -> bool) -> Vec<u32> {
    let keys = layout.members.keys.iter().enumerate().filter(|(_, key)| chosen(key));
    let mut ranks: Vec<u32> = keys.map(|(index, _)| layout.trie.rank(index)).collect();
    ranks.sort_unstable();
    ranks
}
