//! Finds the states that have the same future, across all rules at once.
//!
//! The IR's minimizer needs its letters fixed beforehand. Here two calls are the same letter only if their rules turn out
//! to be equal, and so are the copies of a recursive rule that LALR makes.

use std::hash::Hash;

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded};

/// The block of each state, in the coarsest partition whose blocks each have one `signature`.
///
/// A signature sees the blocks of other states, and `dependents[s]` lists the states whose signatures see that of `s`.
/// Only those are looked at again when `s` moves, so a long chain takes linear time.
pub(super) fn blocks<S: Eq + Hash>(
    dependents: &[Vec<usize>],
    budget: &Budget,
    signature: impl Fn(usize, &[usize]) -> Vec<S>,
) -> Result<Vec<usize>, Exceeded> {
    let (mut block_of, mut sizes) = (vec![0; dependents.len()], vec![dependents.len()]);
    let mut stale: Vec<usize> = (0..dependents.len()).collect();
    while !stale.is_empty() {
        let (mut groups, mut group_of_signature) = (Vec::<Vec<usize>>::new(), HashMap::default());
        for &state in &stale {
            let signature = signature(state, &block_of);
            budget.spend(20 + 3 * signature.len())?;
            let group = *group_of_signature.entry((block_of[state], signature)).or_insert(groups.len());
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(state);
        }
        // A stale state sees a new block, so it differs from those that are not stale. Where all were, the largest stays.
        groups.sort_by_key(Vec::len);
        stale.clear();
        for group in groups {
            let old = block_of[group[0]];
            if group.len() < sizes[old] {
                sizes[old] -= group.len();
                for &state in &group {
                    block_of[state] = sizes.len();
                    stale.extend(&dependents[state]);
                }
                sizes.push(group.len());
            }
        }
        stale.sort_unstable();
        stale.dedup();
    }
    Ok(block_of)
}
