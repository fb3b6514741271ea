//! Writes one automaton as a body.

use foldhash::HashMap;
use maskwright_ir::{
    Accept, Automaton, Bounds, ByteSet, Edge, EffectId, FilterId, Lengths, Module, RuleId, StateId, Symbol, special,
};

use super::{covers, effect, set_words};
use crate::layout::{BYTE_SET_WORDS, body, call, edge, state};

/// With fewer byte edges than this, a scan is as quick as an index.
const INDEXED_FROM: usize = 7;
/// An edge this wide lets thousands of tokens through, so masks are worth sharing between grammars.
const WIDE_RANGE: u8 = 16;

/// A call that waits for the address of its callee.
pub(super) struct PendingCall {
    pub address: usize,
    pub rule: RuleId,
    pub filter: Option<FilterId>,
}

pub(super) struct BodyWriter<'a> {
    pub module: &'a Module,
    pub automaton: &'a Automaton,
    pub lengths: Option<&'a Lengths>,
}

/// Where the parts of a body lie.
struct Addresses {
    body: u32,
    length_sets: Vec<u32>,
    effects: HashMap<EffectId, u32>,
    states: Vec<u32>,
}

impl BodyWriter<'_> {
    /// The words of a leaf.
    pub fn write_leaf(&self) -> Vec<u32> {
        let mut words = Vec::new();
        self.write(&mut words, &mut Vec::new());
        words[body::FINGERPRINT as usize] = fingerprint(&words);
        words
    }

    /// Appends the body, all but its number and its follow set.
    pub fn write(&self, words: &mut Vec<u32>, calls: &mut Vec<PendingCall>) {
        let (begin, earlier_calls) = (words.len(), calls.len());
        words.resize(begin + body::WORDS as usize, 0);
        let length_sets = self.write_length_sets(words, begin);
        let effects = self.write_effects(words, begin);
        let addresses = Addresses { body: begin as u32, length_sets, effects, states: self.place_states(words.len()) };
        words[begin + body::START as usize] = (words.len() - begin) as u32;

        calls.reserve(self.automaton.state_count());
        let covered = covers::find(self.module, self.automaton);
        let (mut continues, mut is_wide, mut reads_special) = (ByteSet::EMPTY, false, false);
        for state in self.automaton.states() {
            let covers = covered.get(state.index()).is_some_and(Option::is_some);
            self.write_state(state, covers, &addresses, words, calls);
            if self.automaton.accept(state) != Accept::No {
                continues |= self.automaton.bytes_read(state);
            }
        }
        for (low, high, _) in byte_edges(self.automaton.all_edges()) {
            is_wide |= high - low >= WIDE_RANGE;
            reads_special |= high == special::OPEN;
        }

        let written = &mut words[begin..];
        written[body::LENGTH as usize] = written.len() as u32;
        written[body::READS_SPECIAL as usize] = reads_special.into();
        written[body::CONTINUES as usize..][..BYTE_SET_WORDS as usize].copy_from_slice(&set_words(continues));
        if is_wide && calls.len() == earlier_calls {
            written[body::FINGERPRINT as usize] = fingerprint(written);
        }
    }

    fn write_length_sets(&self, words: &mut Vec<u32>, body: usize) -> Vec<u32> {
        let (mut settled, mut period) = (0, 1);
        let mut addresses = Vec::new();
        for set in self.lengths.map_or(&[][..], Lengths::sets) {
            addresses.push(words.len() as u32);
            words.extend([set.repeats_from, set.period, set.runs.len() as u32]);
            words.extend(set.runs.as_flattened());
            // The sets of one automaton that repeat share their period.
            period = period.max(set.period);
            settled = settled.max(match set.runs.last() {
                Some(&[from, u32::MAX]) => from,
                Some(&[_, last]) if set.period == 0 => last + 1,
                _ => set.repeats_from,
            });
        }
        words[body + body::SETTLED as usize] = settled;
        words[body + body::PERIOD as usize] = period;
        addresses
    }

    fn write_effects(&self, words: &mut Vec<u32>, body: usize) -> HashMap<EffectId, u32> {
        let mut addresses = HashMap::default();
        if self.module.effects.values().is_empty() {
            return addresses;
        }
        let on_edges = self.automaton.all_edges().iter().filter_map(|edge| edge.label.effect);
        for id in on_edges.chain(self.automaton.states().filter_map(|state| self.guard(state))) {
            addresses.entry(id).or_insert_with(|| {
                let address = words.len() as u32;
                let used = effect::write(self.module.effect(id), words);
                let registers = &mut words[body + body::REGISTERS as usize];
                *registers = used.max(*registers);
                address
            });
        }
        addresses
    }

    fn place_states(&self, mut next: usize) -> Vec<u32> {
        let place = |state| {
            let (address, edges) = (next as u32, self.automaton.edges(state));
            let bytes = byte_edges(edges).count();
            next += state::WORDS as usize + bytes * edge::WORDS as usize + (edges.len() - bytes) * call::WORDS as usize;
            next += if is_indexed(edges, bytes) { state::INDEX_WORDS as usize } else { 0 };
            address
        };
        self.automaton.states().map(place).collect()
    }

    fn guard(&self, state: StateId) -> Option<EffectId> {
        match self.automaton.accept(state) {
            Accept::If(effect) => Some(effect),
            Accept::No | Accept::Yes => None,
        }
    }

    fn write_state(
        &self,
        id: StateId,
        covers: bool,
        addresses: &Addresses,
        words: &mut Vec<u32>,
        calls: &mut Vec<PendingCall>,
    ) {
        let (begin, edges) = (words.len(), self.automaton.edges(id));
        let delta = |address: u32| address.wrapping_sub(begin as u32);
        let effect_delta = |effect: Option<EffectId>| effect.map_or(0, |id| delta(addresses.effects[&id]));
        let record = |flags: u32, Edge { label, target }: &Edge| {
            let does = label.effect.map_or(0, |id| effect::flags(self.module.effect(id)));
            let flags = flags | does | flag(label.ticks, edge::TICKS);
            [flags, delta(addresses.states[target.index()]), effect_delta(label.effect)]
        };

        let lengths = self.lengths.map_or(0, |lengths| delta(addresses.length_sets[lengths.index_of(id)]));
        words.extend([0, 0, delta(addresses.body), lengths, effect_delta(self.guard(id))]);

        let (mut count, mut forks, mut previous) = (0, false, None);
        for (low, high, edge) in byte_edges(edges) {
            debug_assert!(previous.is_none_or(|range: (u8, u8)| range == (low, high) || range.1 < low));
            forks |= previous.replace((low, high)) == Some((low, high));
            words.extend(record(u32::from(low) | u32::from(high) << 8, edge));
            count += 1;
        }
        for edge in &edges[count..] {
            let Symbol::Call { rule, filter } = edge.label.symbol else { continue };
            // The return point of a limited part holds its deadline.
            let only_finishes = self.automaton.accept(edge.target) == Accept::Yes
                && self.automaton.edges(edge.target).is_empty()
                && !self.module.limits_tokens(edge.label);
            let bounds = self.module.rule(rule).bounds.unwrap_or(Bounds::ANY);
            calls.push(PendingCall { address: words.len(), rule, filter });
            words.extend(record(flag(only_finishes, edge::TAIL) | flag(filter.is_some(), edge::FILTERED), edge));
            words.extend([0, 0, bounds.min, bounds.max]);
        }
        let is_indexed = is_indexed(edges, count);
        if is_indexed {
            write_index(edges, words);
        }

        words[begin + state::CALLS as usize] = (edges.len() - count) as u32;
        words[begin + state::FLAGS as usize] = (count as u32) << state::EDGES_SHIFT
            | flag(self.automaton.accept(id) != Accept::No, state::ACCEPTS)
            | flag(forks, state::FORKS)
            | flag(is_indexed, state::INDEXED)
            | flag(covers, state::COVERS);
    }
}

fn byte_edges(edges: &[Edge]) -> impl Iterator<Item = (u8, u8, &Edge)> {
    edges.iter().filter_map(|edge| match edge.label.symbol {
        Symbol::Bytes { low, high } => Some((low, high, edge)),
        _ => None,
    })
}

/// A state with a wide edge is looked up for thousands of tokens, so it gets an index sooner.
fn is_indexed(edges: &[Edge], byte_edge_count: usize) -> bool {
    match byte_edge_count {
        0 | 1 | 256.. => false,
        INDEXED_FROM.. => true,
        _ => byte_edges(edges).any(|(low, high, _)| high - low >= WIDE_RANGE),
    }
}

fn write_index(edges: &[Edge], words: &mut Vec<u32>) {
    let mut index = [0u8; 256];
    for (number, (low, high, _)) in byte_edges(edges).enumerate() {
        if index[usize::from(low)] == 0 {
            index[usize::from(low)..=usize::from(high)].fill(number as u8 + 1);
        }
    }
    words.extend(index.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
}

fn flag(condition: bool, flag: u32) -> u32 {
    if condition { flag } else { 0 }
}

/// Never 0, and the same on every machine, since it is saved. The memo confirms a hit by comparing the words.
fn fingerprint(body: &[u32]) -> u32 {
    let mix = |hash: u32, word: &u32| (hash ^ word).wrapping_mul(0x9E37_79B1).rotate_left(15);
    body[body::CONTENT as usize..].iter().fold(0, mix) | 1
}
