//! One [sweep](super::sweep) under way: it takes a set of threads down the vocabulary's trie.
//!
//! Tokens are taken to be allowed, and only those that are not get crossed out, by rank, so a subtree at a time. Inside a
//! name, the descent thus looks at ` café` and ` toString`, and never at the thousands of plain words beside them.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::lessons::{Findings, Lessons};
use super::traverse::{Frontier, Scanner};
use crate::machine::determinized::Determinized;
use crate::machine::sets::{DEAD, DOUBTFUL, SetId};
use crate::memo::{Bitmap, TokenSet};
use crate::trie::Node;
use crate::vocabulary::classes::{ClassIndex, Classes, FOREIGN, FOREIGN_OFFSETS, LETTERS, bytes_of};
use crate::{Tables, Vocabulary, bits};

/// Once a descent has met this many nodes it scans what no reach thins out, and past the second number all.
const SCANS_FROM: usize = 600;
const SCANS_ALL_FROM: usize = 10_000;
/// A scan makes moves that a reach would spare. A grammar is scanned no more once a sweep's scans have made this many
/// moves of more than that work.
const MOST_DEAR_MOVES: u32 = 16;
const CHEAP_MOVE: u64 = 90;
/// The sizes of the subtrees that it then scans. In larger ones there may be much to skip.
const SCANNED_TOKENS: RangeInclusive<usize> = 8..=8_192;
/// The longest tokens are runs of one character. From this length on, a run goes on with shallow sets.
const LONG_RUN: u8 = 3;
/// Nothing is remembered or searched for a node with no more tokens than this, or one that lies deeper.
const FEW_TOKENS: usize = 64;
const DEEPEST_REMEMBERED: u32 = 2;
const LONGEST_LIST: u32 = 256;

/// How things stand at a node.
#[derive(Clone, Copy)]
struct Arrival {
    set: SetId,
    /// The byte that led here, and how often it has in a row.
    run: (u8, u8),
    /// The tokens that go on with any letters and then a foreign character are crossed out.
    is_in_word: bool,
}

impl Arrival {
    fn in_set(set: SetId) -> Self {
        Self { set, run: (0, 0), is_in_word: false }
    }
}

pub(super) struct Descent<'d> {
    tables: &'d Tables,
    vocabulary: &'d Vocabulary,
    sets: &'d mut Determinized,
    lessons: &'d mut Lessons,
    /// Once the work of the sets passes this, a move that is not known counts as refused.
    deadline: u64,
    /// The ranks of the allowed tokens.
    taken: Vec<u32>,
    /// The classes of ASCII letters, and of foreign characters.
    word_classes: [Classes; 2],
    dear_moves: u32,
    /// The large nodes that it is the first to sweep, each with its set.
    new_subtrees: Vec<(SetId, u32)>,
    /// The indices of the nodes whose tokens the set cannot decide.
    doubts: Vec<u32>,
    /// The deadline passed, so tokens may be missing.
    pub is_partial: bool,
    /// Its work besides that of the sets.
    pub work: u64,
}

impl<'d> Descent<'d> {
    pub fn new(
        (tables, vocabulary): (&'d Tables, &'d Vocabulary),
        sets: &'d mut Determinized,
        lessons: &'d mut Lessons,
        deadline: u64,
    ) -> Self {
        let taken = vec![0; vocabulary.root().tokens_below().len().div_ceil(32)];
        let word_classes = [LETTERS, FOREIGN].map(|ranges| ClassIndex::classes_touching(bytes_of(ranges)));
        Self {
            tables,
            vocabulary,
            sets,
            lessons,
            deadline,
            taken,
            word_classes,
            dear_moves: 0,
            new_subtrees: Vec::new(),
            doubts: Vec::new(),
            is_partial: false,
            work: 0,
        }
    }

    /// Sweeps all below `top`, which `set` has come to.
    pub fn walk_below(&mut self, top: Node<'_>, set: SetId) {
        bits::fill(&mut self.taken, top.ranks_below(), true);
        let mut frontier = Frontier::new(top);
        frontier.push(top, Arrival::in_set(set));
        self.walk(frontier, Some(top));
    }

    /// Takes `set` from `top` down to the nodes that an earlier sweep left in `doubts`, and sweeps those.
    pub fn walk_to(&mut self, doubts: &[u32], top: Node<'_>, set: SetId) {
        let (vocabulary, mut frontier) = (self.vocabulary, Frontier::new(top));
        let nodes = || doubts.iter().map(|&index| Node { index, ..top });
        // A loop of its own lets the reads from memory overlap.
        let path = |node: Node<'_>| {
            &vocabulary.spelling(node.tokens_here_and_below()[0])[top.depth() as usize..node.depth() as usize]
        };
        for (node, path) in nodes().zip(nodes().map(path).collect::<Vec<_>>()) {
            let set = path.iter().fold(set, |set, &byte| self.step(set, byte, path.len() == 1));
            bits::fill(&mut self.taken, node.ranks(), true);
            frontier.push(node, Arrival::in_set(set));
        }
        self.walk(frontier, None);
    }

    /// The moves from `top` are made whatever they cost, so that a mask which is cut short still has the shortest tokens.
    /// Only a first sweep has one, and only that makes its sets shallow.
    fn walk<'a>(&mut self, mut frontier: Frontier<'a, Arrival>, top: Option<Node<'a>>) {
        let (vocabulary, mut scanner) = (self.vocabulary, Scanner::default());
        while let Some((node, mut at)) = frontier.pop(|node| vocabulary.classes.fetch_tails(node)) {
            if at.set == DEAD || at.set == DOUBTFUL {
                self.doubts.extend((at.set == DOUBTFUL).then_some(node.index));
                bits::fill(&mut self.taken, node.ranks(), false);
                continue;
            } else if node.child_count() == 0 {
                continue;
            }
            let tokens = node.tokens_below().len();
            if tokens > FEW_TOKENS && top.is_some() && node.depth() <= DEEPEST_REMEMBERED && self.recalls(node, at) {
                continue;
            }
            let reach = self.lessons.reach(at.set, tokens, self.sets, self.tables);
            let is_behind = frontier.pushed > if reach.is_some() { SCANS_ALL_FROM } else { SCANS_FROM };
            let may_scan = SCANNED_TOKENS.contains(&tokens) && !self.lessons.has_dear_moves;
            if is_behind && may_scan && self.scan(&mut scanner, node, at.set) {
                continue;
            }
            at.is_in_word = at.is_in_word || tokens > FEW_TOKENS && self.crosses_out_foreign_words(node, at.set);
            let [letters, foreign] = self.word_classes;
            let in_word =
                reach.filter(|_| at.is_in_word).map_or(0, |reach| reach.endless_classes() & letters | foreign);
            let is_top = top.is_some_and(|top| top.index == node.index);
            for (byte, child) in node.children() {
                if reach.is_some_and(|reach| {
                    reach.takes_all_of(byte, child, vocabulary)
                        || at.is_in_word && vocabulary.classes.has_tail_within(byte, child.index, in_word)
                }) {
                    continue;
                }
                let run = if byte == at.run.0 { at.run.1.saturating_add(1) } else { 1 };
                let set = self.sets.known_move(at.set, byte).unwrap_or_else(|| {
                    let is_cut =
                        top.is_some() && run > LONG_RUN && child.height() >= LONG_RUN.into() && self.may_move();
                    let from = if is_cut { self.sets.shallow(at.set) } else { at.set };
                    self.step(from, byte, is_top)
                });
                let is_in_word = at.is_in_word && byte.is_ascii_alphabetic();
                frontier.push(child, Arrival { set, run: (byte, run), is_in_word });
            }
        }
        self.work += frontier.pushed as u64 / 3;
    }

    /// Takes the subtree of `node` from an earlier sweep that came to it in the same set. If there is none, this will be one.
    fn recalls(&mut self, node: Node<'_>, at: Arrival) -> bool {
        let Some(Findings { taken, doubts }) = self.lessons.findings(at.set, node.index) else {
            // What was crossed out from above holds for this machine, and not for all that the set leaves in doubt.
            self.new_subtrees
                .extend((!at.is_in_word || !self.sets.is_in_doubt(at.set)).then_some((at.set, node.index)));
            return false;
        };
        let ranks = node.ranks_below();
        bits::spans(ranks.clone())
            .for_each(|(word, within)| self.taken[word] = self.taken[word] & !within | taken[word] & within);
        let from_node = doubts[doubts.partition_point(|doubt| doubt.0 < ranks.start)..].iter();
        self.doubts.extend(from_node.take_while(|doubt| doubt.0 < ranks.end).map(|doubt| doubt.1));
        true
    }

    /// Leaves what it found to later sweeps, and returns the indices of the nodes whose tokens the set cannot decide.
    pub fn finish(self) -> Vec<u32> {
        if !self.is_partial && !self.new_subtrees.is_empty() {
            let root = self.vocabulary.root();
            let mut doubts: Vec<_> = self.doubts.iter().map(|&index| (Node { index, ..root }.rank(), index)).collect();
            doubts.sort_unstable();
            self.lessons.add_findings(Findings { taken: self.taken, doubts }, &self.new_subtrees);
        }
        self.doubts
    }

    /// Crosses out the tokens that go on from `node` with any letters and then a foreign character, if `set` takes none.
    fn crosses_out_foreign_words(&mut self, node: Node<'_>, set: SetId) -> bool {
        let (depth, foreign) = (node.depth(), &mut self.lessons.foreign);
        let takes_none = depth < FOREIGN_OFFSETS
            && !self.sets.is_in_doubt(set)
            && self.sets.threads(set).iter().all(|thread| foreign.is_out_of_reach(thread.state, self.tables));
        if takes_none {
            let words = self.vocabulary.classes.foreign_words(depth);
            bits::spans(node.ranks_below()).for_each(|(word, within)| self.taken[word] &= !(words[word] & within));
        }
        takes_none
    }

    /// Sweeps the nodes below `node`, which `set` has come to, unless that takes too many dear moves.
    fn scan(&mut self, scanner: &mut Scanner, node: Node<'_>, set: SetId) -> bool {
        let doubts = self.doubts.len();
        let step = |from, byte, [_, index]: [u32; 2]| {
            let next = match self.sets.known_move(from, byte) {
                Some(next) => next,
                None => self.make_move_in_scan(from, byte)?,
            };
            if next == DOUBTFUL {
                self.doubts.push(index);
                // Its subtree is settled by that.
                return Some(DEAD);
            }
            Some(next)
        };
        let Some(sets) = scanner.run(node, set, step) else {
            self.lessons.has_dear_moves = true;
            self.doubts.truncate(doubts);
            return false;
        };
        for (rank, &set) in node.ranks_below().zip(sets) {
            self.taken[rank as usize / 32] &= !(u32::from(set == DEAD) << (rank % 32));
        }
        self.work += node.tokens_below().len() as u64 / 10;
        true
    }

    #[inline(always)]
    fn step(&mut self, set: SetId, byte: u8, is_first_byte: bool) -> SetId {
        self.sets.known_move(set, byte).unwrap_or_else(|| self.make_move(set, byte, is_first_byte))
    }

    fn may_move(&self) -> bool {
        self.sets.work() <= self.deadline && self.sets.has_room()
    }

    #[inline(never)]
    fn make_move(&mut self, set: SetId, byte: u8, is_first_byte: bool) -> SetId {
        if !is_first_byte && !self.may_move() {
            self.is_partial = true;
            return DEAD;
        }
        self.sets.make_move(self.tables, set, byte)
    }

    #[inline(never)]
    fn make_move_in_scan(&mut self, set: SetId, byte: u8) -> Option<SetId> {
        let before = self.sets.work();
        let next = self.make_move(set, byte, false);
        self.dear_moves += u32::from(self.sets.work() - before > CHEAP_MOVE);
        (self.dear_moves <= MOST_DEAR_MOVES).then_some(next)
    }

    /// The allowed tokens. Their mask begins as none or as all, whichever leaves fewer bits to turn.
    pub fn accepted(&mut self) -> TokenSet {
        let by_rank = self.vocabulary.root().tokens_below();
        let count: u32 = self.taken.iter().map(|word| word.count_ones()).sum();
        self.work += u64::from(count.min(by_rank.len() as u32 - count) / 32);
        if count <= LONGEST_LIST {
            return TokenSet {
                bitmap: None,
                list: bits::tokens(&self.taken).map(|rank| by_rank[rank as usize]).collect(),
            };
        }
        let is_most = 2 * count as usize > by_rank.len();
        let mut mask: Box<[u32]> = match is_most {
            true => self.vocabulary.classes.all_tokens().into(),
            false => vec![0; self.vocabulary.mask_words()].into(),
        };
        let mut turn = |&token: &u32| mask[token as usize / 32] ^= 1 << (token % 32);
        for (&taken, tokens) in self.taken.iter().zip(by_rank.chunks(32)) {
            let mut turned = if is_most { !taken } else { taken };
            if turned == u32::MAX {
                tokens.iter().for_each(&mut turn);
                continue;
            }
            while let Some(token) = tokens.get(turned.trailing_zeros() as usize) {
                turn(token);
                turned &= turned - 1;
            }
        }
        TokenSet { bitmap: Some(Bitmap::new(mask)), list: SmallVec::new() }
    }
}
