//! Gives emitted tables other automata for a few rules, without emitting the rest again.

use maskwright_ir::{Automaton, ModuleBuilder, RuleId};

use super::body::BodyWriter;
use crate::Tables;
use crate::layout::{BYTE_SET_WORDS, body, call, header};

/// The words of some tables, and where in them the addresses are.
pub struct Relinkable {
    pub(super) words: Vec<u32>,
    /// The address of each rule's start, and that of each call.
    pub(super) starts: Vec<u32>,
    pub(super) calls: Vec<u32>,
    pub(super) state_counts: Vec<u32>,
}

impl Relinkable {
    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of::<u32>() * (self.words.len() + 2 * self.starts.len() + self.calls.len())
    }

    /// The tables that [`Tables::emit`] would give if these rules had these automata.
    ///
    /// The old and the new automaton of a rule begin with the same bytes, and have no calls, effects or counter. So
    /// nothing changes around them but addresses.
    pub fn with(&self, mut replacements: Vec<(RuleId, Automaton)>) -> Tables {
        replacements.sort_unstable_by_key(|replacement| replacement.0);
        let mut no_rules = ModuleBuilder::default();
        let start = no_rules.declare();
        let module = &no_rules.finish(start);
        // The end of each replaced body, in the old words and in the new.
        let mut ends = vec![(0, 0)];
        let (mut words, mut states) = (Vec::with_capacity(self.words.len()), self.words[header::STATES as usize]);
        for (rule, automaton) in &replacements {
            let address = (self.starts[rule.index()] - body::WORDS) as usize;
            let old = &self.words[address..][..self.words[address + body::LENGTH as usize] as usize];
            words.extend_from_slice(&self.words[ends[ends.len() - 1].0..address]);
            let begin = words.len();
            BodyWriter { module, automaton, lengths: None }.write(&mut words, &mut Vec::new());
            let kept = body::NUMBER as usize..(body::FOLLOW + BYTE_SET_WORDS) as usize;
            words[begin..][kept.clone()].copy_from_slice(&old[kept]);
            states = states + automaton.state_count() as u32 - self.state_counts[rule.index()];
            ends.push((address + old.len(), words.len()));
        }
        words.extend_from_slice(&self.words[ends[ends.len() - 1].0..]);

        let moved = |address: u32| {
            let (old_end, new_end) = ends[ends.partition_point(|end| end.0 <= address as usize) - 1];
            address as usize - old_end + new_end
        };
        let links = self.calls.iter().flat_map(|address| [address + call::CALLEE, address + call::FIRST]);
        for link in links.chain([header::START]).map(moved) {
            words[link] = moved(words[link]) as u32;
        }
        words[header::STATES as usize] = states;
        Tables::from_trusted(words)
    }
}
