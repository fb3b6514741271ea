//! Spares the states of a vast leaf their walks, where they all soon come to read alike.
//!
//! Text without 2,000 banned words has some ten thousand states, and each takes nearly every token. But after `da`, only
//! the tokens that go on with `m` fare otherwise than inside any other word. So two passes over the trie are made ahead of
//! time, from the beginning of a word and from its inside. A walk that comes to a node in the state that a pass had there
//! takes the whole subtree from it, under any count.

use maskwright_ir::{Bounds, ByteSet};

use super::position::Position;
use super::reach::Reach;
use crate::Vocabulary;
use crate::layout::END;
use crate::memo::Precedent;
use crate::tables::{Body, State};
use crate::trie::Node;

/// What a token needs that is not read at all.
const REFUSED: u8 = u8::MAX;
/// Words must begin, and then come to a loop, within this many states.
const NEAR: usize = 16;

/// The passes for `leaf`. There are none if it has no words, or a reach that is as good.
pub(super) fn make(leaf: Body<'_>, vocabulary: &Vocabulary) -> Vec<Precedent> {
    let reads_letters = |state: &State<'_>| (b'a'..=b'z').all(|letter| state.edge_for(letter).is_some());
    let Some(beginning) = leaf.states().take(NEAR).find(reads_letters) else { return Vec::new() };
    let along_q = std::iter::successors(Some(beginning), |state| Some(state.edge_for(b'q')?.target()));
    let inside = along_q
        .take(NEAR)
        .find(|state| state.edge_for(b'q').is_some_and(|edge| edge.target_address() == state.address));
    match inside.filter(|_| Reach::of(beginning, Bounds::ANY, leaf.follow(), false).is_none()) {
        Some(inside) => [inside, beginning].map(|start| pass(start, leaf.follow(), vocabulary.root())).into(),
        None => Vec::new(),
    }
}

fn pass(start: State<'_>, follow: ByteSet, root: Node<'_>) -> Precedent {
    let (descendants, (settled, _)) = (root.descendants(), start.body().repeats());
    let nodes = descendants.parents.len() + 1;
    let (mut states, mut ticks) = (vec![END; nodes], vec![0u8; nodes]);
    let mut needs = vec![REFUSED; root.tokens_below().len()];
    // The nodes at which more happens than a count can tell. A walk has to come to those itself.
    let mut notable = Vec::new();
    states[0] = start.address;
    for (index, (&parent, &byte)) in (1..).zip(descendants.parents.iter().zip(descendants.bytes)) {
        let Some(from) = Some(states[parent as usize]).filter(|&it| it != END).map(|it| start.other(it)) else {
            continue;
        };
        let edge = from.edge_for(byte);
        if from.forks()
            || from.call_count() > 0
            || from.accepts() && follow.contains(byte)
            || edge.is_some_and(|edge| edge.tests())
        {
            notable.push(parent);
        }
        if let Some(edge) = edge {
            states[index] = edge.target_address();
            ticks[index] = ticks[parent as usize].saturating_add(edge.ticks().into());
        }
    }
    for (need, &end) in needs.iter_mut().zip(descendants.token_ends).filter(|(_, end)| states[**end as usize] != END) {
        let state = start.other(states[end as usize]);
        let is_endless = state.fewest_ticks(Bounds { min: settled, ..Bounds::ANY }).is_some();
        let needed = state.fewest_ticks(Bounds::ANY).map(|fewest| fewest.saturating_add(ticks[end as usize].into()));
        match needed.filter(|&needed| is_endless && needed < REFUSED.into()) {
            Some(needed) => *need = needed as u8,
            None => notable.push(end),
        }
    }
    for mut node in notable {
        while std::mem::replace(&mut states[node as usize], END) != END && node != 0 {
            node = descendants.parents[node as usize - 1];
        }
    }
    states.iter_mut().for_each(|state| *state = state.saturating_sub(start.body().address));
    Precedent { states, ticks, needs }
}

/// Whether a pass tells the tokens under `bounds`. Past a minimum, some count must be sure to fit below the maximum.
pub(super) fn hold_under(bounds: Bounds, leaf: Body<'_>) -> bool {
    let (settled, period) = leaf.repeats();
    bounds.min == 0 || bounds.max.saturating_sub(bounds.min) >= settled.saturating_add(period)
}

/// If a pass had the state of `at` there too, adds the tokens below that the rule takes to `mask`, and says so.
#[inline]
pub(super) fn settle(precedents: &[Precedent], at: Position<'_>, mask: &mut [u32]) -> bool {
    let (index, state) = (at.node.index as usize, at.state.address - at.state.body().address);
    let Some(pass) = precedents.iter().find(|pass| pass.states[index] == state) else {
        return false;
    };
    let room = at.bounds.max.saturating_add(pass.ticks[index].into()).min(u32::from(REFUSED) - 1) as u8;
    for (&token, &need) in at.node.tokens_below().iter().zip(&pass.needs[at.node.ranks_below().start as usize..]) {
        mask[token as usize / 32] |= u32::from(need <= room) << (token % 32);
    }
    true
}
