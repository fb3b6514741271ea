//! Removes from a mask the tokens that an allowance does not admit.
//!
//! It walks the vocabulary's trie beside [sets](Sets) of the machine's threads, on their real stacks, and prices each set
//! once. Inside a string most letters *stay*: they lead back to the set that they left. A subtree of just such letters is
//! kept or removed whole. Where registers decide a price, the machine itself goes to that node, and a new walk starts there.

use std::ops::RangeInclusive;

use maskwright_ir::Bounds;

use super::price::{Allowance, Price};
use super::sheet::Openness;
use super::stack::Pricer;
use crate::machine::run_straight;
use crate::machine::sets::{DEAD, SetId, Sets};
use crate::mask::{Frontier, Scanner};
use crate::trie::Node;
use crate::vocabulary::letters::{FOREIGN, Letters, SubtreeLetters, letter, missing_after};
use crate::{Machine, Thread, Vocabulary};

/// Once a walk has met this many nodes, it scans the subtrees of these sizes in which nothing stays.
const SCANS_FROM: usize = 600;
const SCANNED_TOKENS: RangeInclusive<usize> = 4..=8_192;
const COMMON_LETTER: u8 = b'e';

#[derive(Default)]
pub(super) struct Narrowed {
    /// No token left in the mask leads to a price that is higher in any field.
    pub highest: Price,
    /// Tokens that were removed although they get on with what is owed, and do not end in open text.
    pub denied: Vec<u32>,
    /// The work ran out, so tokens were removed without a price.
    pub is_partial: bool,
    /// The lowest floor that a removed token leads to, and a long such token, which the mask may never have had.
    pub cheapest_removed: Option<(u32, u32)>,
}

/// What becomes of the tokens that end in a set.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Admitted,
    Removed,
    /// Removed, and listed in [`Narrowed::denied`].
    Denied,
}

/// What is known of a set so far.
#[derive(Clone, Copy, Default)]
struct Notes {
    verdict: Option<Verdict>,
    floor: u32,
    /// The letters that stay or that the set refuses, and those that do neither.
    staying: Letters,
    leaving: Letters,
    /// Foreign characters stay, but a token that ends inside one gets another verdict: it needs a token more.
    needs_whole_characters: bool,
}

struct Narrower<'a> {
    machine: &'a mut Machine,
    vocabulary: &'a Vocabulary,
    subtrees: &'a SubtreeLetters,
    pricer: &'a mut Pricer,
    allowance: Option<Allowance>,
    /// The price before the token.
    before: Price,
    mask: &'a mut [u32],
    /// Once the machine's work passes this, what is still to be priced is removed.
    deadline: u64,
    sets: Sets,
    notes: Vec<Notes>,
    scanner: Scanner,
    /// The nodes that the machine must go to.
    in_doubt: Vec<Node<'a>>,
    narrowed: Narrowed,
}

/// `before` is the price of `machine`. Without an `allowance`, no token is admitted.
pub(super) fn run(
    machine: &mut Machine,
    vocabulary: &Vocabulary,
    pricer: &mut Pricer,
    (before, allowance): (Price, Option<Allowance>),
    mask: &mut [u32],
) -> Narrowed {
    let (depth, known_stacks) = (machine.depth(), pricer.stacks.extent());
    let mut narrower = Narrower {
        before,
        deadline: machine.work().saturating_add(vocabulary.step_work),
        machine,
        vocabulary,
        subtrees: vocabulary.subtree_letters.get_or_init(|| SubtreeLetters::new(vocabulary.root())),
        pricer,
        allowance,
        mask,
        sets: Sets::new(),
        notes: Vec::new(),
        scanner: Scanner::default(),
        in_doubt: vec![vocabulary.root()],
        narrowed: Narrowed::default(),
    };
    while let Some(top) = narrower.in_doubt.pop() {
        narrower.walk_from(top);
        narrower.machine.rewind_to(depth);
        narrower.pricer.stacks.truncate(known_stacks);
    }
    narrower.narrowed
}

impl<'a> Narrower<'a> {
    /// Takes the machine to `top` in one step, and judges the tokens there and below.
    fn walk_from(&mut self, top: Node<'a>) {
        let Some(&token) = top.tokens_here_and_below().first() else { return };
        if self.gives_up(top) || !self.machine.step_bytes(&self.vocabulary.spelling(token)[..top.depth() as usize]) {
            return;
        }
        let first = self.machine.restart(&mut self.sets);
        self.notes.clear();
        self.notes.resize(self.sets.len(), Notes::default());
        self.judge(top.tokens_here(), first);
        let (mut frontier, subtrees) = (Frontier::new(top), self.subtrees);
        frontier.push(top, first);
        while let Some((node, set)) = frontier.pop(|node| subtrees.fetch_children(node)) {
            if frontier.pushed > SCANS_FROM && SCANNED_TOKENS.contains(&node.tokens_below().len()) && self.drifts(set) {
                self.scan(node, set);
                continue;
            }
            for (byte, child) in node.children() {
                match self.sure_move(set, byte).unwrap_or_else(|| self.step_to(child, set, byte)) {
                    DEAD => {}
                    _ if self.stays_in(set, byte, child) => {
                        self.judge(child.tokens_here_and_below(), set);
                    }
                    next => {
                        self.judge(child.tokens_here(), next);
                        if child.child_count() > 0 {
                            frontier.push(child, next);
                        }
                    }
                }
            }
        }
    }

    /// Whether words lead from `set` to ever new sets, as under a minimum length. Then no subtree stays.
    fn drifts(&mut self, set: SetId) -> bool {
        let next = self.after(set, COMMON_LETTER);
        next == DEAD || self.sets.is_in_doubt(next) || !self.stay_in(next, letter(COMMON_LETTER))
    }

    /// Judges the tokens below `node`, which `set` has come to, in one pass over its subtree.
    fn scan(&mut self, node: Node<'a>, set: SetId) {
        let mut scanner = std::mem::take(&mut self.scanner);
        let step = |from, byte, [_, index]: [u32; 2]| {
            self.sure_move(from, byte).or_else(|| Some(self.step_to(Node { index, ..node }, from, byte)))
        };
        for (token, &set) in node.tokens_below().iter().zip(scanner.run(node, set, step).unwrap_or_default()) {
            if self.notes[usize::from(set)].verdict != Some(Verdict::Admitted) && set != DEAD {
                self.judge(std::slice::from_ref(token), set);
            }
        }
        self.scanner = scanner;
    }

    /// The set at `node`, which `byte` leads to from `set`. It is dead too where the subtree is dealt with in another way.
    #[inline(never)]
    fn step_to(&mut self, node: Node<'a>, set: SetId, byte: u8) -> SetId {
        if self.sets.known_move(set, byte).is_none() && self.gives_up(node) {
            return DEAD;
        }
        let next = self.after(set, byte);
        if self.sets.is_in_doubt(next) {
            self.in_doubt.push(node);
            return DEAD;
        }
        next
    }

    /// Removes the tokens at and below `node` if the work has run out. Those of one byte are priced whatever it costs.
    fn gives_up(&mut self, node: Node<'_>) -> bool {
        let is_over = (self.machine.work() > self.deadline || !self.sets.has_room()) && node.depth() > 1;
        if is_over {
            self.narrowed.is_partial = true;
            self.remove(node.tokens_here_and_below());
        }
        is_over
    }

    #[inline]
    fn sure_move(&self, set: SetId, byte: u8) -> Option<SetId> {
        self.sets.known_move(set, byte).filter(|&next| !self.sets.is_in_doubt(next))
    }

    #[inline]
    fn after(&mut self, set: SetId, byte: u8) -> SetId {
        self.sets.known_move(set, byte).unwrap_or_else(|| self.make_move(set, byte))
    }

    #[inline(never)]
    fn make_move(&mut self, set: SetId, byte: u8) -> SetId {
        let costs = &self.pricer.costs;
        let next = self.machine.make_move(&mut self.sets, set, byte, |edge| costs.keeps_registers(edge));
        self.notes.resize(self.sets.len(), Notes::default());
        next
    }

    /// Whether all that `set` allows of `byte` and the subtree behind it, `node`, gets the verdict of `set`.
    #[inline]
    fn stays_in(&mut self, set: SetId, byte: u8, node: Node<'_>) -> bool {
        self.stay_in(set, letter(byte))
            && self.stay_in(set, self.subtrees.below(node))
            && !(self.notes[usize::from(set)].needs_whole_characters && self.subtrees.cuts_character(node))
    }

    #[inline]
    fn stay_in(&mut self, set: SetId, letters: Letters) -> bool {
        loop {
            let notes = &self.notes[usize::from(set)];
            match letters & !notes.staying {
                0 => return true,
                others if others & notes.leaving != 0 => return false,
                untried => self.try_letter(set, 1 << untried.ilog2()),
            }
        }
    }

    #[inline(never)]
    fn try_letter(&mut self, set: SetId, one: Letters) {
        let mut seen = Vec::new();
        let is_counted = matches!(self.sets.threads(set), [only] if only.bounds.max != Bounds::UNLIMITED);
        let stays = self.comes_back(set, (set, one.trailing_zeros() as u8), 0, is_counted, &mut seen)
            && (one != FOREIGN || self.all_come_back(set, (set, 0x80..=0xFF), 0, is_counted, &mut seen));
        let needs_whole_characters = stays && seen.iter().any(|&(inside, _)| self.verdict(inside) != self.verdict(set));
        let notes = &mut self.notes[usize::from(set)];
        notes.needs_whole_characters |= needs_whole_characters;
        *if stays { &mut notes.staying } else { &mut notes.leaving } |= one;
    }

    /// Whether each character that goes on with `byte` from the set `from`, where it lacks `missing` bytes, is refused or
    /// leads `home`. `seen` collects the sets inside characters.
    ///
    /// A lone thread that went *straight*, without a choice, may have used up some of its maximum. That changes no price,
    /// and the mask already lacks the tokens that pass it.
    fn comes_back(
        &mut self,
        home: SetId,
        (from, byte): (SetId, u8),
        missing: u8,
        was_straight: bool,
        seen: &mut Vec<(SetId, (u8, bool))>,
    ) -> bool {
        if !self.sets.has_room() {
            return false;
        }
        let next = self.after(from, byte);
        if next == DEAD {
            return true;
        }
        let (tables, missing) = (self.machine.tables(), missing_after(missing, byte));
        let goes_straight = |mut only| run_straight(tables, &mut only, &[byte]).is_empty();
        let is_straight = was_straight && matches!(*self.sets.threads(from), [only] if goes_straight(only));
        let is_home = match (self.sets.threads(home), self.sets.threads(next)) {
            (&[before], &[after, ..]) if before.bounds.max != Bounds::UNLIMITED => {
                is_straight && (after.state, after.bounds.min) == (before.state, before.bounds.min)
            }
            _ => next == home,
        };
        if is_home {
            return true;
        } else if missing == 0 || self.sets.is_in_doubt(next) || from != home && byte >= 0xC0 {
            return false;
        } else if seen.contains(&(next, (missing, is_straight))) {
            return true;
        }
        seen.push((next, (missing, is_straight)));
        self.all_come_back(home, (next, 0..=0xFF), missing, is_straight, seen)
    }

    /// The same for each of `bytes`. Neighbours mostly make the same move, which is then looked at once.
    fn all_come_back(
        &mut self,
        home: SetId,
        (from, mut bytes): (SetId, RangeInclusive<u8>),
        missing: u8,
        was_straight: bool,
        seen: &mut Vec<(SetId, (u8, bool))>,
    ) -> bool {
        let mut latest = None;
        bytes.all(|byte| {
            let next = self.sets.known_move(from, byte).map(|next| (next, byte.leading_ones()));
            let is_known =
                next.is_some_and(|(next, _)| next == DEAD) || next.is_some() && !was_straight && next == latest;
            latest = next;
            is_known || self.comes_back(home, (from, byte), missing, was_straight, seen)
        })
    }

    /// Keeps or removes `tokens`, which end in `set`.
    #[inline]
    fn judge(&mut self, tokens: &[u32], set: SetId) {
        if tokens.is_empty() {
            return;
        }
        match self.verdict(set) {
            Verdict::Admitted => return,
            Verdict::Removed => {}
            Verdict::Denied => self.narrowed.denied.extend(tokens),
        }
        self.remove(tokens);
        let floor = self.notes[usize::from(set)].floor;
        let is_longer = |other| self.vocabulary.spelling(tokens[0]).len() > self.vocabulary.spelling(other).len();
        if self.narrowed.cheapest_removed.is_none_or(|best| floor < best.0 || floor == best.0 && is_longer(best.1)) {
            self.narrowed.cheapest_removed = Some((floor, tokens[0]));
        }
    }

    #[inline]
    fn verdict(&mut self, set: SetId) -> Verdict {
        self.notes[usize::from(set)].verdict.unwrap_or_else(|| self.price(set))
    }

    #[inline(never)]
    fn price(&mut self, set: SetId) -> Verdict {
        let (threads, tables) = (self.sets.threads(set), self.machine.tables());
        let left = self.allowance.map_or(0, |allowance| allowance.tokens);
        let price = self.pricer.price_of(threads, self.machine, self.vocabulary, left);
        let is_in_text = |thread: &Thread| self.pricer.costs.openness(tables.state(thread.state)) > Openness::Number;
        let verdict = if self.allowance.is_some_and(|allowance| allowance.admits(price)) {
            self.narrowed.highest = self.narrowed.highest.zip(price, u32::max);
            Verdict::Admitted
        } else if price.rank < self.before.rank && !threads.iter().any(is_in_text)
            || price.least_rank < self.before.least_rank && !threads.iter().all(is_in_text)
        {
            Verdict::Denied
        } else {
            Verdict::Removed
        };
        let notes = &mut self.notes[usize::from(set)];
        notes.floor = price.floor;
        *notes.verdict.insert(verdict)
    }

    fn remove(&mut self, tokens: &[u32]) {
        tokens.iter().for_each(|&token| self.mask[token as usize / 32] &= !(1 << (token % 32)));
    }
}
