//! Makes each scan once, and numbers scans and boundaries.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded, Interner, Rule};

use super::formula::Formula;
use super::hindsight::Hindsight;
use super::matching::{Matching, Past, Persistence};
use super::scan::{self, Boundary, Scan, ScanId, ScanState};
use super::synonyms::{Question, Synonyms};
use super::terminal::{Terminal, Texts};
use crate::regex::Tree;
use crate::text::Alphabet;

/// What a [`Boundary`] stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Surroundings {
    pub past: Past,
    pub condition: Formula,
    /// The rest of a line break, which must be read before any other text.
    pub pending: Option<ScanId>,
}

/// How a terminal is used, as far as that changes its scan.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// It stands in a rule.
    Symbol,
    /// It is part of another terminal, such as a gap. It never ends early, and it keeps every condition.
    Part,
}

pub(in crate::lark) struct Scanner<'a> {
    pub tree: &'a Tree,
    pub budget: &'a Budget,
    pub terminals: Vec<Terminal>,
    terminal_of_texts: HashMap<Texts, usize>,
    pub(super) matching: Matching<'a>,
    pub(super) hindsight: Hindsight,
    /// Whether the lexer is `dynamic_complete`.
    ends_early: bool,
    /// How many boundaries may hold a condition that lingers, and those that do. See [`Self::restrict`].
    pub lingering_room: usize,
    let_linger: HashSet<Boundary>,
    /// Whether a condition that most characters leave open may take of that room.
    pub lets_pervade: bool,
    pub(super) synonyms: Synonyms,
    boundaries: Interner<Surroundings>,
    scans: Interner<Scan>,
    ends: Vec<Vec<Boundary>>,
    known: HashMap<(usize, Role, Boundary), Option<ScanId>>,
    /// Each scan without the first moves that a boundary rules out, by whether each stays.
    filtered: HashMap<(ScanId, Vec<bool>), Option<ScanId>>,
    /// The terminals in which a match has ruled out a path that `re` prefers less.
    pub(super) cut_short: HashSet<usize>,
    /// The terminals that lost some of the early endings of `dynamic_complete`.
    pub lost_early_ends: BTreeSet<usize>,
    /// The boundaries after which no odd case of a letter may come, though some could. See [`Self::shared_end`].
    pub lost_odd_cases: BTreeSet<Boundary>,
    /// The boundaries whose condition lingers where there is no room, and so loses texts.
    pub lingering: BTreeSet<Boundary>,
    /// Leaves that have the texts of some scans, and count where those have a state for each character.
    pub counted: HashMap<ScanId, Rule>,
    /// The terminal whose condition each boundary holds.
    pub left_by: HashMap<Boundary, usize>,
}

impl<'a> Scanner<'a> {
    pub fn new(
        tree: &'a Tree,
        terminals: Vec<Terminal>,
        ends_early: bool,
        budget: &'a Budget,
    ) -> Result<Self, Exceeded> {
        let has_doubts = terminals.iter().any(|it| matches!(it.texts, Texts::Regex { is_narrowed: true, .. }));
        let mut scanner = Self {
            tree,
            budget,
            hindsight: Hindsight::of(tree, &terminals),
            terminals,
            terminal_of_texts: HashMap::default(),
            matching: Matching::new(tree, has_doubts, budget)?,
            ends_early,
            lingering_room: 0,
            let_linger: HashSet::default(),
            lets_pervade: false,
            synonyms: Synonyms::default(),
            boundaries: Interner::default(),
            scans: Interner::default(),
            ends: Vec::new(),
            known: HashMap::default(),
            filtered: HashMap::default(),
            cut_short: HashSet::default(),
            lost_early_ends: BTreeSet::new(),
            lost_odd_cases: BTreeSet::new(),
            lingering: BTreeSet::new(),
            counted: HashMap::default(),
            left_by: HashMap::default(),
        };
        scanner.end(Past::START, Formula::TRUE);
        Ok(scanner)
    }

    pub fn alphabet(&self) -> &Alphabet {
        &self.matching.alphabet
    }

    /// The terminal with these `texts`. If it is new, it gets the name, the place and the width of `like`.
    pub fn terminal(&mut self, texts: Texts, like: usize) -> usize {
        *self.terminal_of_texts.entry(texts).or_insert_with_key(|texts| {
            self.terminals.push(Terminal { texts: texts.clone(), ..self.terminals[like].clone() });
            self.terminals.len() - 1
        })
    }

    /// The texts of `terminal` after `boundary`, unless there are none.
    pub fn scan(&mut self, terminal: usize, boundary: Boundary) -> Result<Option<ScanId>, Exceeded> {
        self.scan_as(terminal, Role::Symbol, boundary)
    }

    /// Lets no condition linger from now on, and forgets the scans in which one did.
    pub fn stop_lingering(&mut self) {
        let lingers = |scan: ScanId| self.ends[scan].iter().any(|end| self.let_linger.contains(end));
        self.known.retain(|key, scan| key.1 == Role::Part || !scan.is_some_and(lingers));
        self.lingering_room = 0;
    }

    /// The terminals that were asked for and had no texts, each with the boundary, sorted.
    pub fn failures(&self) -> BTreeSet<(usize, Boundary)> {
        let failed = self.known.iter().filter(|(key, scan)| key.1 == Role::Symbol && scan.is_none());
        failed.map(|(&(terminal, _, boundary), _)| (terminal, boundary)).collect()
    }

    pub fn get(&self, scan: ScanId) -> &Scan {
        &self.scans.values()[scan]
    }

    /// The boundaries that `scan` can leave, sorted.
    pub fn ends(&self, scan: ScanId) -> &[Boundary] {
        &self.ends[scan]
    }

    /// Whether `scan` has all the texts that the regex of `terminal`, which has no assertions, matches whole.
    pub fn is_whole_language(&mut self, terminal: usize, scan: ScanId) -> Result<bool, Exceeded> {
        Ok(self.scan(terminal, Boundary::START)? == Some(scan) && !self.cut_short.contains(&terminal))
    }

    pub fn may_end_text(&self, boundary: Boundary) -> bool {
        let Surroundings { condition, pending, .. } = self.surroundings(boundary);
        pending.is_none() && self.matching.holds_at_end(condition)
    }

    /// The boundary that no character of `classes` may follow.
    pub fn not_before(&mut self, classes: Vec<u32>) -> Result<Option<Boundary>, Exceeded> {
        let condition = self.matching.next_is_none_of(classes)?;
        Ok(self.end(Past::START, condition))
    }

    /// The number of `scan`, unless it has no text.
    pub fn add(&mut self, scan: Scan) -> Option<ScanId> {
        let mut ends: Vec<Boundary> = scan.states().iter().filter_map(|state| state.end).collect();
        ends.extend(matches!(scan, Scan::Opaque(_)).then_some(Boundary::START));
        let id = (!ends.is_empty()).then(|| self.scans.intern(scan) as usize);
        if id == Some(self.ends.len()) {
            ends.sort_unstable();
            ends.dedup();
            self.ends.push(ends);
        }
        id
    }

    pub(super) fn surroundings(&self, boundary: Boundary) -> Surroundings {
        self.boundaries.values()[boundary.0 as usize]
    }

    pub(super) fn boundary(&mut self, surroundings: Surroundings) -> Boundary {
        Boundary(self.boundaries.intern(surroundings))
    }

    /// The boundary for ending on `condition`, unless that is false.
    pub(super) fn end(&mut self, past: Past, condition: Formula) -> Option<Boundary> {
        let is_seen = |this: &Self| this.hindsight.crosses_boundaries() || this.matching.needs_past(condition);
        let past = if past == Past::START || is_seen(self) { past } else { Past::START };
        (condition != Formula::FALSE).then(|| self.boundary(Surroundings { past, condition, pending: None }))
    }

    pub(super) fn scan_as(
        &mut self,
        terminal: usize,
        role: Role,
        boundary: Boundary,
    ) -> Result<Option<ScanId>, Exceeded> {
        self.budget.spend(5)?;
        if let Some(&known) = self.known.get(&(terminal, role, boundary)) {
            return Ok(known);
        }
        self.budget.spend(40)?;
        let scan = self.make(terminal, role, boundary)?;
        for &end in scan.iter().flat_map(|&scan| &self.ends[scan]) {
            self.left_by.entry(end).or_insert(terminal);
        }
        self.known.insert((terminal, role, boundary), scan);
        Ok(scan)
    }

    fn make(&mut self, terminal: usize, role: Role, boundary: Boundary) -> Result<Option<ScanId>, Exceeded> {
        let Surroundings { past, condition, pending } = self.surroundings(boundary);
        let scan = match (self.terminals[terminal].texts.clone(), pending) {
            (Texts::Indent | Texts::Dedent, Some(_)) => {
                Scan::Text(vec![ScanState { end: Some(boundary), ..Default::default() }])
            }
            (Texts::Indentation { columns, tab }, Some(rest)) => Scan::Text(self.indentation(rest, columns, tab)?),
            (Texts::Blank(blank), Some(rest)) => Scan::Text(self.blank(rest, blank)?),
            (Texts::Indent | Texts::Indentation { .. } | Texts::Blank(_) | Texts::Declared | Texts::Nothing, _)
            | (_, Some(_)) => {
                return Ok(None);
            }
            (Texts::Dedent | Texts::Opaque(_), _) if !self.may_end_text(boundary) => return Ok(None),
            (Texts::Dedent, _) => {
                let at_end = self.matching.text_ends()?;
                Scan::Text(vec![ScanState { end: self.end(Past::START, at_end), ..Default::default() }])
            }
            (Texts::Opaque(rule), _) => Scan::Opaque(rule),
            (Texts::Gap(ignored), _) => Scan::Gap(self.gap(&ignored, boundary)?),
            (Texts::LineBreak(newline), _) => {
                let Some(whole) = self.scan_as(newline, role, boundary)? else { return Ok(None) };
                Scan::Text(self.line_break(whole)?)
            }
            _ if condition != Formula::TRUE => {
                let free = self.boundary(Surroundings { past, condition: Formula::TRUE, pending });
                let Some(scan) = self.scan_as(terminal, role, free)? else { return Ok(None) };
                return self.restrict(scan, role, boundary);
            }
            (Texts::Regex { root, .. }, _) if past != Past::START && self.hindsight.is_lost_on(root, self.tree) => {
                return self.scan_as(terminal, role, Boundary::START);
            }
            (Texts::Regex { root, is_narrowed, .. }, _) => match (role, self.ends_early && !is_narrowed) {
                (Role::Symbol, false) => return self.scan_as(terminal, Role::Part, boundary),
                _ => Scan::Text(self.attempt(terminal, root, role == Role::Symbol, past)?),
            },
            (Texts::Contested(ways), _) => return self.contest(&ways, past),
            (Texts::Fixed(scan) | Texts::Value(_, scan), _) => return Ok(Some(scan)),
        };
        Ok(self.add(scan))
    }

    /// The texts of `scan` that the condition of `boundary` allows. Their ends inherit what is left of it.
    ///
    /// A condition *lingers* if it outlasts a whole terminal with no end in sight. After `"\"`, a lazy string has ended
    /// only if no quote follows on that line, however many terminals do. Each such boundary multiplies every rule, so
    /// once they fill `lingering_room`, ends that would leave another are dropped.
    fn restrict(&mut self, scan: ScanId, role: Role, boundary: Boundary) -> Result<Option<ScanId>, Exceeded> {
        let Surroundings { past, condition: inherited, .. } = self.surroundings(boundary);
        let read = |this: &mut Self, condition, past, class| -> Result<_, Exceeded> {
            let past = this.matching.past_after(past, class)?;
            let condition = this.matching.derive(condition, class, past)?;
            Ok((condition, if condition == Formula::TRUE { Past::START } else { past }))
        };
        // The first character mostly settles it.
        let start = &self.get(scan).states()[0];
        self.budget.spend(10 + 5 * start.moves.len())?;
        let (mut stays, mut is_settled) = (Vec::with_capacity(start.moves.len()), start.restarts.is_empty());
        for index in 0..start.moves.len() {
            let class = self.get(scan).states()[0].moves[index].0;
            let (rest, _) = read(self, inherited, past, class)?;
            is_settled &= rest.constant().is_some();
            stays.push(rest != Formula::FALSE);
        }
        if is_settled {
            return self.filter(scan, stays);
        }

        let states = scan::explore((0, inherited, past), self.budget, |(index, condition, past), number| {
            let ScanState { moves: all, end, restarts } = self.get(scan).states()[index].clone();
            let mut moves = Vec::with_capacity(all.len());
            for (class, target) in all {
                let (condition, past) = match condition {
                    Formula::TRUE => (condition, past),
                    _ => read(self, condition, past, class)?,
                };
                moves.extend((condition != Formula::FALSE).then(|| (class, number((target, condition, past)))));
            }
            let end = end.map_or(Ok(None), |end| self.inherit(end, (condition, past), role, boundary))?;
            Ok(ScanState {
                moves,
                end,
                restarts: restarts.into_iter().map(|it| number((it, condition, past))).collect(),
            })
        })?;
        Ok(self.add(Scan::Text(states)))
    }

    /// The boundary that a terminal leaves in place of its `own`, with the `rest` of the condition of the one `before`.
    fn inherit(
        &mut self,
        own: Boundary,
        (rest, past): Question,
        role: Role,
        before: Boundary,
    ) -> Result<Option<Boundary>, Exceeded> {
        if rest == Formula::TRUE {
            return Ok(Some(own));
        }
        let (own, inherited) = (self.surroundings(own), self.surroundings(before).condition);
        let persistence =
            if role == Role::Symbol { self.matching.persistence(rest, past)? } else { Persistence::Brief };
        let lingers = persistence != Persistence::Brief
            || role == Role::Symbol && self.matching.formulas.share_an_atom(rest, inherited);
        if lingers && (self.lingering_room == 0 || persistence == Persistence::Pervasive && !self.lets_pervade) {
            self.lingering.insert(before);
            return Ok(None);
        }
        // The terminal may have kept no past, where the inherited condition still needs one.
        let past = if self.hindsight.crosses_boundaries() { own.past } else { past };
        let both = self.matching.formulas.and(own.condition, rest)?;
        let Some(end) = self.shared_end(past, both)? else { return Ok(None) };
        if lingers && self.let_linger.len() == self.lingering_room && !self.let_linger.contains(&end) {
            self.lingering.insert(before);
            return Ok(None);
        }
        self.let_linger.extend(lingers.then_some(end));
        if let Some(&cause) = self.left_by.get(&before) {
            self.left_by.entry(end).or_insert(cause);
        }
        Ok(Some(end))
    }

    /// `scan`, whose start has only moves, with each of those that `stays`.
    fn filter(&mut self, scan: ScanId, stays: Vec<bool>) -> Result<Option<ScanId>, Exceeded> {
        if !stays.contains(&false) || !stays.contains(&true) {
            return Ok(Some(scan).filter(|_| !stays.contains(&false)));
        }
        let key = (scan, stays);
        if let Some(&known) = self.filtered.get(&key) {
            return Ok(known);
        }
        let (mut states, mut stays) = (self.get(scan).states().to_vec(), key.1.iter());
        states[0].moves.retain(|_| stays.next() == Some(&true));
        let filtered = self.add(Scan::Text(scan::reduce(states, self.budget)?));
        Ok(*self.filtered.entry(key).or_insert(filtered))
    }

    /// One or more of the `ignored` terminals: each end restarts in the scans that its boundary allows.
    fn gap(&mut self, ignored: &[usize], boundary: Boundary) -> Result<Vec<ScanState>, Exceeded> {
        let mut states = vec![ScanState::default()];
        let mut start_of_scan: HashMap<ScanId, usize> = HashMap::default();
        let mut index = 0;
        while let Some(state) = states.get(index) {
            let boundary = if index == 0 { Some(boundary) } else { state.end };
            for (&terminal, boundary) in ignored.iter().filter_map(|terminal| Some((terminal, boundary?))) {
                let Some(scan) = self.scan_as(terminal, Role::Part, boundary)? else { continue };
                let start = *start_of_scan.entry(scan).or_insert(states.len());
                states[index].restarts.push(start);
                if start == states.len() {
                    self.append(scan, &mut states)?;
                }
            }
            index += 1;
        }
        Ok(states)
    }

    /// Copies the states of `scan` behind `states`.
    pub(super) fn append(&self, scan: ScanId, states: &mut Vec<ScanState>) -> Result<(), Exceeded> {
        let (start, inner) = (states.len(), self.get(scan).states());
        states.extend(inner.iter().map(|state| state.renamed(|target| Some(start + target))));
        self.budget.spend(inner.iter().map(|state| 20 + state.moves.len()).sum())
    }
}
