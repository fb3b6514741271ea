//! Objects whose keys come in any order. One flag a declared key says that it was seen.
//!
//! The flags are the keys' ranks in the trie, so those below a node are a run. A comma, and each step toward fewer keys,
//! tests that an unseen key lies ahead.

use std::ops::Range;

use maskwright_ir::{Bounds, EffectId, FlagSet, Label, Op, StateId};

use super::Lowerer;
use super::members::Key;
use super::object::{Layout, OtherKeys};
use super::productive::Quorum;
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
        let mut close = writer.close(b'}');

        // Under a count, a required key is always welcome and another only if there is room. Each kind has its own comma.
        let kinds: &[Option<bool>] = if writer.bounds == Bounds::ANY { &[None] } else { &[Some(true), Some(false)] };
        let after = writer.states(members.all_met + 1);
        for (met, &after_member) in after.iter().enumerate() {
            let (mut first_entries, mut followers) = (Vec::new(), Vec::new());
            for &kind in kinds {
                let is_of_kind = |key: &Key<'_>| kind.is_none_or(|is_required| is_required == key.is_required);
                let others = if kind == Some(true) {
                    OtherKeys::default()
                } else {
                    self.other_keys(layout, met, &after, writer)?
                };
                let mut after_keys: Vec<Option<StateId>> = vec![None; members.keys.len() + members.forbidden.len()];
                for (key, after_key) in members.keys.iter().zip(&mut after_keys).filter(|(key, _)| is_of_kind(key)) {
                    let mut value = writer.counting_call(key.value, after[met | key.meets]);
                    value.label.ticks &= !key.is_required;
                    *after_key = Some(writer.after_key(value));
                }
                let flags = ranks(layout, is_of_kind);
                let guard = |ranks, closes| self.guard(&flags, ranks, closes);
                let root = layout.trie.guarded(&after_keys, others.after_trie, writer, guard);
                self.check_size(writer)?;

                let unseen =
                    (others.after_trie.is_none() && root.is_some()).then(|| self.guard(&flags, 0..u32::MAX, false));
                let is_endless = !others.entries.is_empty();
                let quote =
                    root.map(|root| edge(Label { effect: unseen.filter(|_| is_endless), ..Label::byte(b'"') }, root));
                let entries: Vec<_> = quote.into_iter().chain(others.entries).collect();
                if !entries.is_empty() {
                    let mut comma = writer.separator(b',', &entries);
                    comma.label.effect = unseen.filter(|_| !is_endless);
                    followers.push(comma);
                    first_entries.extend(entries);
                }
            }
            if met == 0 {
                first_entries.extend(layout.may_be_empty.then(|| writer.close(b'}')));
                writer.open(b'{', &first_entries);
            }
            close.label.effect = all_seen;
            followers.extend((met == members.all_met).then_some(close));
            writer.next_token(after_member, &followers);
        }
        Ok(())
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
