//! Python's backtracking `re.match`, one character at a time.
//!
//! `re` tries one path after another and keeps the first that matches, so where a match ends can depend on text far
//! ahead. A mask cannot wait for that text. So all the paths that `re` could still try run side by side, best first, and
//! what depends on the text ahead is kept as a *condition* on it.
//!
//! | Word | Meaning |
//! |---|---|
//! | Continuation | What is left to match, as an interned stack of frames |
//! | Path | A continuation, and the condition under which `re` would get there |
//! | Thread | A path that waits for a character |
//! | Condition | A boolean formula whose atoms say "one of these threads will match". Each character wears it down. |
//! | Past | The little that lookbehinds and `^` need of the text so far |
//!
//! Take `a(bc)?` after `a`. The best thread waits for `b`, and a worse path has matched. So the match ends here on the
//! condition "not: `bc` will match". A `b` turns that into "not: `c` will match", and a `d` then into "true".

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded, Interner};

use super::formula::{Formula, Formulas};
use crate::lark::read::irregular::DOUBT;
use crate::regex::{Node, NodeId, Tree};
use crate::text::{Alphabet, CharSet};

/// The atom "the text ends here". It holds no threads.
const AT_END: u32 = 0;

/// A set of characters: one of the tree, or one that was added later.
type SetId = usize;

/// What is left to match: a frame, and the continuation below it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Continuation(u32);

const DONE: Continuation = Continuation(0);

/// One piece of work that is still to do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Frame {
    Done,
    Node(NodeId),
    /// The children of a concatenation from this index on.
    Rest(NodeId, usize),
    /// A repeat after `count` turns. If `checks_progress`, a last turn that read nothing ends it, as in `re`.
    Turn {
        repeat: NodeId,
        count: u32,
        checks_progress: bool,
    },
}

/// What lookbehinds and `^` need to know about the text so far.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Past(u32);

impl Past {
    pub const START: Self = Self(0);
}

/// What a [`Past`] stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct History {
    at_start: bool,
    /// For each lookbehind, whether it ends here, and its matches under way.
    lookbehinds: Vec<(bool, Vec<Thread>)>,
}

/// A path that waits for a character of `set`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Thread {
    pub set: SetId,
    pub path: Path,
}

pub(super) type Path = (Continuation, Formula);

/// The threads at one position, best first.
#[derive(Default)]
pub(super) struct Front {
    pub threads: Vec<Thread>,
    /// The paths that match here: how many threads rank above each, and its condition.
    matches: Vec<(usize, Formula)>,
    /// The conditions of the paths that reached a [`DOUBT`].
    doubts: Vec<Formula>,
    /// Whether any path ranked below a match.
    pub is_cut_short: bool,
}

/// How long a condition can stay undecided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Persistence {
    Brief,
    /// Some character leaves an atom of it as it is, so it can stay open without end.
    Open,
    /// Most characters leave it open, as they do "no quote follows on this line".
    Pervasive,
}

/// The matcher of all terminals of a grammar. Everything is interned, so equal situations have equal numbers and an
/// automaton can be made of them.
pub(super) struct Matching<'a> {
    tree: &'a Tree,
    budget: &'a Budget,
    pub alphabet: Alphabet,
    classes_of_set: Vec<Vec<u32>>,
    added_sets: HashMap<Vec<u32>, SetId>,
    doubt: Option<SetId>,
    pub formulas: Formulas<'a>,
    frames: Interner<(Frame, Continuation)>,
    /// For each continuation, whether it matches the empty text whatever surrounds it.
    can_stop: Vec<bool>,
    /// For each continuation, whether it has an anchor or a lookaround to come.
    asserts: Vec<bool>,
    /// The threads of each atom. Their order is dropped, since an atom asks only whether any of them matches.
    atoms: Interner<Vec<(SetId, Continuation)>>,
    /// The bodies of the lookbehinds, sorted.
    lookbehinds: Vec<NodeId>,
    histories: Interner<History>,
    next_past: HashMap<(Past, u32), Past>,
    derivatives: HashMap<(Formula, u32, Past), Formula>,
    /// The condition that one of some paths will match. Most classes leave the same few of an atom.
    advanced: HashMap<(Vec<Path>, Past), Formula>,
    persistence: HashMap<Formula, Persistence>,
}

impl<'a> Matching<'a> {
    pub fn new(tree: &'a Tree, has_doubts: bool, budget: &'a Budget) -> Result<Self, Exceeded> {
        let (alphabet, classes_of_set) = Alphabet::new(&tree.sets().iter().collect::<Vec<&CharSet>>(), budget)?;
        let behind = |id| if let Node::Look { behind: true, body, .. } = *tree.node(id) { Some(body) } else { None };
        let mut lookbehinds: Vec<NodeId> = tree.ids().filter_map(behind).collect();
        lookbehinds.sort_unstable();
        lookbehinds.dedup();
        let mut matching = Self {
            tree,
            budget,
            alphabet,
            classes_of_set,
            added_sets: HashMap::default(),
            doubt: tree.sets().iter().position(|set| has_doubts && *set == CharSet::single(DOUBT)),
            formulas: Formulas::new(budget),
            frames: Interner::default(),
            can_stop: vec![true],
            asserts: vec![false],
            atoms: Interner::default(),
            lookbehinds,
            histories: Interner::default(),
            next_past: HashMap::default(),
            derivatives: HashMap::default(),
            advanced: HashMap::default(),
            persistence: HashMap::default(),
        };
        matching.frames.intern((Frame::Done, DONE));
        matching.atoms.intern(Vec::new());
        matching.history(tree.ids().any(|id| *tree.node(id) == Node::Start), |_, _| Vec::new())?;
        Ok(matching)
    }

    pub fn classes(&self, set: SetId) -> &[u32] {
        &self.classes_of_set[set]
    }

    pub fn is_doubt(&self, set: SetId) -> bool {
        self.doubt == Some(set)
    }

    /// The condition that no character follows.
    pub fn text_ends(&mut self) -> Result<Formula, Exceeded> {
        self.formulas.atom(AT_END)
    }

    /// The condition that the next character, if there is one, is in none of the sorted `classes`.
    pub fn next_is_none_of(&mut self, classes: Vec<u32>) -> Result<Formula, Exceeded> {
        if classes.is_empty() {
            return Ok(Formula::TRUE);
        }
        let set = *self.added_sets.entry(classes).or_insert_with_key(|classes| {
            self.classes_of_set.push(classes.clone());
            self.classes_of_set.len() - 1
        });
        let follows = self.one_will_match(&[Thread { set, path: (DONE, Formula::TRUE) }])?;
        self.formulas.unless(Formula::TRUE, follows)
    }

    /// The continuation that matches all of `node`.
    pub fn whole(&mut self, node: NodeId) -> Continuation {
        self.push(Frame::Node(node), DONE)
    }

    /// The paths of those `threads` that read `class`, before their conditions have.
    pub fn readers(&self, threads: &[Thread], class: u32) -> Vec<Path> {
        let reads = |thread: &&Thread| self.classes(thread.set).binary_search(&class).is_ok();
        threads.iter().filter(reads).map(|thread| thread.path).collect()
    }

    /// The past after one more character. A grammar that never looks back has one past, which multiplies no states.
    pub fn past_after(&mut self, past: Past, class: u32) -> Result<Past, Exceeded> {
        if !self.looks_back() {
            return Ok(past);
        }
        if let Some(&known) = self.next_past.get(&(past, class)) {
            return Ok(known);
        }
        let under_way = |this: &Self, index: usize| this.readers(&this.history_of(past).lookbehinds[index].1, class);
        let next = self.history(false, under_way)?;
        self.next_past.insert((past, class), next);
        Ok(next)
    }

    /// What `condition` asks of the text after a character of `class`, which has led to `past`.
    ///
    /// The result holds of a text just when `condition` holds of the character and that text. Each atom is replaced by
    /// what its threads become: "`ab` will match" by "`b` will match" after an `a`, and by "false" after anything else.
    /// [`AT_END`] has no threads, so any character makes it false.
    pub fn derive(&mut self, condition: Formula, class: u32, past: Past) -> Result<Formula, Exceeded> {
        let Some(test) = self.formulas.test(condition) else { return Ok(condition) };
        if let Some(&known) = self.derivatives.get(&(condition, class, past)) {
            return Ok(known);
        }
        let threads = &self.atoms.values()[test.atom as usize];
        self.budget.spend(30 + 2 * threads.len())?;
        let readers = threads.iter().filter(|thread| self.classes(thread.0).binary_search(&class).is_ok());
        let key = (readers.map(|thread| (thread.1, Formula::TRUE)).collect::<Vec<_>>(), past);
        let atom = match self.advanced.get(&key) {
            Some(&known) => known,
            None => {
                let front = self.advance(&key.0, past)?;
                let atom = self.matches_ever(&front)?;
                *self.advanced.entry(key).or_insert(atom)
            }
        };
        let (then, otherwise) = (self.derive(test.then, class, past)?, self.derive(test.otherwise, class, past)?);
        let derivative = self.formulas.choose(atom, then, otherwise)?;
        self.derivatives.insert((condition, class, past), derivative);
        Ok(derivative)
    }

    pub fn persistence(&mut self, condition: Formula, past: Past) -> Result<Persistence, Exceeded> {
        if let Some(&known) = self.persistence.get(&condition) {
            return Ok(known);
        }
        let (mut loops, mut undecided) = (false, 0);
        for class in 0..self.alphabet.len() as u32 {
            let past = self.past_after(past, class)?;
            let rest = self.derive(condition, class, past)?;
            loops = loops || self.formulas.share_an_atom(rest, condition);
            undecided += usize::from(rest.constant().is_none());
        }
        let persistence = match loops {
            _ if 3 * undecided > 2 * self.alphabet.len() => Persistence::Pervasive,
            true => Persistence::Open,
            false => Persistence::Brief,
        };
        Ok(*self.persistence.entry(condition).or_insert(persistence))
    }

    fn looks_back(&self) -> bool {
        !self.lookbehinds.is_empty() || self.histories.values()[0].at_start
    }

    /// Whether a thread of `condition` may yet look at the past.
    pub fn needs_past(&self, condition: Formula) -> bool {
        let threads = |atom: u32| &self.atoms.values()[atom as usize];
        let asserts = |thread: &(SetId, Continuation)| self.asserts[thread.1.0 as usize];
        self.looks_back() && self.formulas.atoms(condition).into_iter().flat_map(threads).any(asserts)
    }

    /// Whether `condition` holds of the empty text. There every thread fails, since it waits for a character.
    pub fn holds_at_end(&self, mut condition: Formula) -> bool {
        while let Some(test) = self.formulas.test(condition) {
            condition = if test.atom == AT_END { test.then } else { test.otherwise };
        }
        condition == Formula::TRUE
    }

    /// The condition that `re.match` ends here: a path matches, and no better one will.
    pub fn matches_here(&mut self, front: &Front) -> Result<Formula, Exceeded> {
        front.matches.iter().try_fold(Formula::FALSE, |any, &(better, condition)| {
            let beaten = self.one_will_match(&front.threads[..better])?;
            let wins = self.formulas.unless(condition, beaten)?;
            self.formulas.or(any, wins)
        })
    }

    /// The condition that `re.match` ends here or later, or may.
    pub fn matches_ever(&mut self, front: &Front) -> Result<Formula, Exceeded> {
        let later = self.one_will_match(&front.threads)?;
        let mut now = front.matches.iter().map(|found| found.1).chain(front.doubts.iter().copied());
        now.try_fold(later, |any, condition| self.formulas.or(any, condition))
    }

    /// Follows `paths`, best first, until each waits for a character or matches.
    ///
    /// The search is depth first, as `re`'s is, so threads come out in the order of preference. For any one text ahead,
    /// no thread repeats a better one and none ranks below a match: that keeps the number of fronts finite. In `a|ab|ac`
    /// after `a`, the first path matches whatever follows, and no thread is left. In `a(?=b)|ab|ac` both are left, on
    /// the condition that no `b` follows.
    pub fn advance(&mut self, paths: &[Path], past: Past) -> Result<Front, Exceeded> {
        let mut front = Front::default();
        // With each path goes the number of its innermost turns that check progress and have read nothing yet.
        let mut pending: Vec<(Path, u32)> = paths.iter().rev().map(|&path| (path, 0)).collect();
        let mut tried: HashMap<(Continuation, u32), Formula> = HashMap::default();
        let mut matched = Formula::FALSE;
        while let Some(((continuation, condition), idle)) = pending.pop() {
            self.budget.spend(20)?;
            // A path counts only where no better one has matched, or has come the same way.
            let earlier = tried.entry((continuation, idle)).or_insert(Formula::FALSE);
            let condition = self.formulas.unless(condition, matched)?;
            let condition = self.formulas.unless(condition, *earlier)?;
            if condition == Formula::FALSE {
                continue;
            }
            *earlier = self.formulas.or(*earlier, condition)?;

            let (frame, below) = self.frames.values()[continuation.0 as usize];
            let mut then = |next, condition, idle| pending.push(((next, condition), idle));
            match frame {
                Frame::Done => {
                    front.matches.push((front.threads.len(), condition));
                    front.is_cut_short |= !pending.is_empty();
                    matched = self.formulas.or(matched, condition)?;
                }
                Frame::Rest(node, index) => {
                    let children = self.tree.node(node).children();
                    let rest =
                        if index + 1 < children.len() { self.push(Frame::Rest(node, index + 1), below) } else { below };
                    then(
                        children.get(index).map_or(rest, |&child| self.push(Frame::Node(child), rest)),
                        condition,
                        idle,
                    );
                }
                // `re` leaves a loop after a turn that read nothing, so `(|a)*` stops before an `a`.
                Frame::Turn { checks_progress: true, .. } if idle > 0 => then(below, condition, idle - 1),
                Frame::Turn { repeat, count, .. } => {
                    for (next, is_idle) in self.turns(repeat, count, below).into_iter().rev().flatten() {
                        then(next, condition, idle + u32::from(is_idle));
                    }
                }
                Frame::Node(node) => match self.tree.node(node) {
                    Node::Class(set) if self.is_doubt(set.index()) => {
                        front.doubts.push(condition);
                        front.is_cut_short = true;
                        matched = self.formulas.or(matched, condition)?;
                    }
                    Node::Class(set) => front.threads.push(Thread { set: set.index(), path: (below, condition) }),
                    Node::Concat(_) => then(self.push(Frame::Rest(node, 0), below), condition, idle),
                    Node::Alternate(children) => {
                        children
                            .iter()
                            .rev()
                            .for_each(|&child| then(self.push(Frame::Node(child), below), condition, idle));
                    }
                    Node::Repeat { .. } => {
                        let turn = Frame::Turn { repeat: node, count: 0, checks_progress: false };
                        then(self.push(turn, below), condition, idle);
                    }
                    assertion => {
                        let holds = self.assertion(assertion, past)?;
                        then(below, self.formulas.and(condition, holds)?, idle);
                    }
                },
            }
        }
        Ok(front)
    }

    /// The ways on from a repeat, best first, each with whether it begins a turn that checks progress.
    fn turns(&mut self, repeat: NodeId, count: u32, below: Continuation) -> [Option<(Continuation, bool)>; 2] {
        let Node::Repeat { body, min, max, greedy } = *self.tree.node(repeat) else { return [None; 2] };
        let stop = (count >= min).then_some((below, false));
        let again = max.is_none_or(|max| count < max).then(|| {
            let checks_progress = count >= min && self.tree.width(body).min == 0;
            // Without a maximum, all counts past the minimum are alike.
            let count = count.saturating_add(1).min(max.unwrap_or(min));
            let turn = self.push(Frame::Turn { repeat, count, checks_progress }, below);
            (self.push(Frame::Node(body), turn), checks_progress)
        });
        if greedy { [again, stop] } else { [stop, again] }
    }

    /// The condition that an anchor or a lookaround holds here. One that looks back is decided at once.
    fn assertion(&mut self, node: &Node, past: Past) -> Result<Formula, Exceeded> {
        let constant = |holds| if holds { Formula::TRUE } else { Formula::FALSE };
        match *node {
            Node::Start => Ok(constant(self.history_of(past).at_start)),
            Node::End => self.text_ends(),
            Node::Look { behind: true, negated, body } => {
                let index = self.lookbehinds.partition_point(|&known| known < body);
                Ok(constant(self.history_of(past).lookbehinds[index].0 != negated))
            }
            Node::Look { negated, body, .. } => {
                let path = (self.whole(body), Formula::TRUE);
                let front = self.advance(&[path], past)?;
                let found = self.matches_ever(&front)?;
                self.formulas.choose(found, constant(!negated), constant(negated))
            }
            _ => Ok(Formula::TRUE),
        }
    }

    /// The condition that one of `threads` goes on to match. Threads with the same condition share one atom, so the
    /// hundred ways through a long alternation cost one variable.
    fn one_will_match(&mut self, threads: &[Thread]) -> Result<Formula, Exceeded> {
        self.budget.spend(10 * threads.len())?;
        // What lies past a place where a thread can stop makes no difference, and dropping it makes more atoms equal.
        let shortened = |next: Continuation| if self.can_stop[next.0 as usize] { DONE } else { next };
        let mut threads: Vec<_> = threads.iter().map(|it| (it.path.1, it.set, shortened(it.path.0))).collect();
        threads.sort_unstable();
        threads.dedup();
        threads.chunk_by(|a, b| a.0 == b.0).try_fold(Formula::FALSE, |any, group| {
            let atom =
                self.formulas.atom(self.atoms.intern(group.iter().map(|&(_, set, next)| (set, next)).collect()))?;
            let succeeds = self.formulas.and(group[0].0, atom)?;
            self.formulas.or(any, succeeds)
        })
    }

    /// The continuation that does `frame`, then `below`.
    fn push(&mut self, frame: Frame, below: Continuation) -> Continuation {
        let number = self.frames.intern((frame, below));
        if number as usize == self.can_stop.len() {
            let asserts = match frame {
                Frame::Done => false,
                Frame::Node(node) | Frame::Turn { repeat: node, .. } => self.tree.has_assertions(node),
                Frame::Rest(node, index) => {
                    let asserts = |part: &NodeId| self.tree.has_assertions(*part);
                    asserts(&node) && self.tree.node(node).children()[index..].iter().any(asserts)
                }
            };
            self.asserts.push(asserts || self.asserts[below.0 as usize]);
            let is_optional = |node: &NodeId| self.tree.width(*node).min == 0 && !self.tree.has_assertions(*node);
            self.can_stop.push(
                self.can_stop[below.0 as usize]
                    && match frame {
                        Frame::Done => true,
                        Frame::Node(node) => is_optional(&node),
                        Frame::Rest(node, index) => self.tree.node(node).children()[index..].iter().all(is_optional),
                        Frame::Turn { repeat, count, .. } => {
                            matches!(*self.tree.node(repeat), Node::Repeat { min, .. } if count >= min)
                        }
                    },
            );
        }
        Continuation(number)
    }

    fn history_of(&self, past: Past) -> &History {
        &self.histories.values()[past.0 as usize]
    }

    /// Each lookbehind starts afresh here, above the paths that are `under_way`: it has one width, so they end first.
    fn history(&mut self, at_start: bool, under_way: impl Fn(&Self, usize) -> Vec<Path>) -> Result<Past, Exceeded> {
        let mut lookbehinds = Vec::with_capacity(self.lookbehinds.len());
        for index in 0..self.lookbehinds.len() {
            let mut paths = under_way(self, index);
            paths.insert(0, (self.whole(self.lookbehinds[index]), Formula::TRUE));
            let front = self.advance(&paths, Past::START)?;
            lookbehinds.push((!front.matches.is_empty(), front.threads));
        }
        Ok(Past(self.histories.intern(History { at_start, lookbehinds })))
    }
}
