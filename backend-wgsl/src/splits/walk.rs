//! Makes one split, by reading the sorted tokens with a rule.

use maskwright_backend_cpu::bits;
use maskwright_ir::{ByteSet, special};

use super::rule::Rule;
use crate::layout::{TOKEN_BITS, counts, split};
use crate::vocabulary::Sorted;

/// Searching for fewer tokens than this is quick enough.
const FEWEST_ACCEPTED: usize = 16;
/// Where a first byte leaves more tokens in doubt than this, and than it accepts, a search is likely to test fewer.
const MANY_IN_DOUBT: usize = 256;
/// The few tokens with more ticks than this are listed, so that a bitmap's ticks take at most five more.
const MOST_TICKS_IN_BITMAP: u32 = 31;

/// What a program needs to know about a split.
#[derive(Clone, Debug)]
pub(super) struct Summary {
    /// The states in which accepted tokens end.
    pub ends: Box<[u32]>,
    /// The [bounds](counts) under which it holds.
    pub counts: u32,
}

struct Walk<'a> {
    sorted: &'a Sorted,
    rule: &'a Rule,
    /// Each token that may be allowed, as a [split] lists it.
    entries: Vec<u32>,
    ends: Vec<u32>,
    /// The state and the ticks after each byte of the latest token, and before its first.
    path: Vec<(u32, u32)>,
    work: usize,
}

/// The words of the split of `state` for tokens that begin with one of `first`, unless it would be of no use. It takes
/// from `allowance` one for each token and each byte that it looks at.
pub(super) fn split(
    sorted: &Sorted,
    rule: &Rule,
    (state, first): (u32, ByteSet),
    allowance: &mut usize,
) -> Option<(Vec<u32>, Summary)> {
    let mut walk = Walk { sorted, rule, entries: Vec::new(), ends: Vec::new(), path: vec![(state, 0)], work: 0 };
    let (mut known, mut accepted) = (ByteSet::EMPTY, 0);
    // Aliases begin with this mark, and are not in a mask.
    for byte in first.iter().filter(|&byte| byte != special::OPEN) {
        let before = walk.entries.len();
        let in_doubt = walk.read_tokens(byte);
        let accepted_here = walk.entries.len() - before - in_doubt;
        accepted += accepted_here;
        if in_doubt <= MANY_IN_DOUBT.max(accepted_here) {
            known.insert(byte);
        } else {
            let mut entries = walk.entries.split_off(before);
            entries.retain(|entry| entry >> TOKEN_BITS != split::IN_DOUBT);
            walk.entries.append(&mut entries);
        }
    }
    *allowance = allowance.saturating_sub(walk.work);
    (accepted >= FEWEST_ACCEPTED).then(|| (walk.words(known, accepted), walk.summary()))
}

impl Walk<'_> {
    /// Reads the tokens that begin with `byte`, and returns how many are in doubt.
    fn read_tokens(&mut self, byte: u8) -> usize {
        let (sorted, mut in_doubt) = (self.sorted, 0);
        let mut places = sorted.by_first_byte[usize::from(byte)].clone();
        while let Some(place) = places.next() {
            let entry = sorted.entries[place];
            self.path.truncate(entry.shared as usize + 1);
            let stop = sorted.spelling(place)[self.path.len() - 1..].iter().find(|&&byte| !self.step(byte));
            let (position, ticks) = self.path[self.path.len() - 1];
            let state = &self.rule.states[position as usize];
            let ticks = ticks.saturating_add(state.fewest);
            // A key that a state covers may be a declared one, so a token that completes a rule is left to the device.
            if stop.is_none() && !state.is_final && ticks < split::IN_DOUBT {
                self.entries.push(entry.token | ticks << TOKEN_BITS);
                self.ends.extend((self.ends.last() != Some(&position)).then_some(position));
                continue;
            }
            places.start = stop.map_or(place + 1, |_| sorted.end_of_prefix(place, self.path.len()));
            if stop.is_none_or(|&byte| state.doubtful.contains(byte)) {
                let doubted = &sorted.entries[place..places.start];
                self.entries.extend(doubted.iter().map(|entry| entry.token | split::IN_DOUBT << TOKEN_BITS));
                in_doubt += doubted.len();
            }
        }
        self.work += in_doubt / 8;
        in_doubt
    }

    /// Extends the path by `byte`, if that leaves one move.
    fn step(&mut self, byte: u8) -> bool {
        self.work += 1;
        let (position, ticks) = self.path[self.path.len() - 1];
        let state = &self.rule.states[position as usize];
        let edge = state.edges.iter().find(|edge| edge.high >= byte);
        let edge = edge.filter(|edge| edge.low <= byte && !state.doubtful.contains(byte));
        edge.map(|edge| self.path.push((edge.target, ticks + u32::from(edge.ticks)))).is_some()
    }

    fn words(&self, known: ByteSet, accepted: usize) -> Vec<u32> {
        let (mask_words, ticks_of) = (self.sorted.tokens.size().div_ceil(32), |entry: u32| entry >> TOKEN_BITS);
        let is_in_bitmap = |entry: &u32| accepted > mask_words / 2 && ticks_of(*entry) <= MOST_TICKS_IN_BITMAP;
        let (mapped, mut listed): (Vec<u32>, Vec<u32>) = self.entries.iter().copied().partition(is_in_bitmap);
        // Lanes side by side then test tokens of one length.
        let token_of = |entry: u32| entry % (1 << TOKEN_BITS);
        listed.sort_by_key(|&entry| (ticks_of(entry), self.sorted.tokens.index.spelling(token_of(entry)).len()));

        let most_ticks = mapped.iter().map(|&entry| ticks_of(entry)).max();
        let bitmaps = most_ticks.map_or(0, |ticks| 1 + u32::BITS - ticks.leading_zeros());
        let mut words: Vec<u32> = known.0.iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect();
        words.extend([listed.len() as u32, bitmaps].into_iter().chain(listed));
        for bitmap in 0..bitmaps {
            let start = words.len();
            words.resize(start + mask_words, 0);
            for &entry in mapped.iter().filter(|&&entry| (ticks_of(entry) << 1 | 1) >> bitmap & 1 != 0) {
                bits::insert(&mut words[start..], token_of(entry));
            }
        }
        words
    }

    /// A token fits a maximum just if its ticks do. It also meets any minimum if the rule can take more ticks at will.
    fn summary(mut self) -> Summary {
        self.ends.sort_unstable();
        self.ends.dedup();
        let counts = match self.ends.iter().all(|&end| self.rule.states[end as usize].is_open_ended) {
            true => counts::ANY,
            false if self.rule.is_counted => counts::MAXIMUM,
            false => counts::NONE,
        };
        Summary { ends: self.ends.into(), counts }
    }
}
