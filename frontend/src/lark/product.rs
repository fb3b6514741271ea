//! Which situations reach each state of the network, and with which each rule can end.
//!
//! This is the intersection of a grammar with a finite machine, the lexer, made only as far as it is reached. In
//! `start: name "from"`, the rule `name` ends in the situation "no letter follows", after which `"from"` has no texts.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use maskwright_ir::Exceeded;

use super::lex::scan::{Boundary, ScanId};
use super::lex::scanner::Scanner;
use super::network::{Ban, Bans, END, Input, Mode, NO_BAN, Network, State, Step};
use super::read::syntax::Id;

/// All that the text so far asks of the next terminal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    boundary: Boundary,
    mode: Mode,
    ban: Ban,
}

/// How the situation has changed since a rule was entered.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Change {
    /// What the last terminal left, or `None` while the rule has read nothing.
    left: Option<(Boundary, Mode)>,
    /// What was banned after that.
    ban: Ban,
}

/// A rule, entered in any situation that it cannot tell from `entry`.
pub(super) struct Instance {
    pub rule: usize,
    pub entry: Situation,
    pub exits: Vec<Change>,
    /// The instance that calls, its change at the call, and the call.
    callers: Vec<(usize, Change, Step)>,
}

/// What can come next in one state: each terminal, and whether the parser sees it.
type Outlook = [(usize, bool)];

/// The scans of an [`Outlook`] in one situation, and what of the situation outlasts one of them.
type Prospects = (Vec<Option<ScanId>>, Option<(Mode, Ban)>);

/// The situations that have reached one state, grouped by what the terminals that can come next make of them.
#[derive(Default)]
struct Arrivals {
    first: Option<Situation>,
    outlook: Option<Rc<Outlook>>,
    by_prospects: HashMap<Prospects, Situation>,
}

pub(super) struct Product<'a, 'b> {
    pub network: &'a Network,
    pub scanner: &'a mut Scanner<'b>,
    bans: Bans,
    /// Instance 0 is the whole text.
    pub instances: Vec<Instance>,
    instance_of_entry: HashMap<(usize, Situation), usize>,
    /// For each state, the bans with which its rule can end from there without reading.
    endings: Vec<Vec<Ban>>,
    arrivals: HashMap<State, Arrivals>,
    representatives: HashMap<(State, Situation), Situation>,
    /// The symbols that were reached, by where the grammar writes them, and whether any text passed them.
    pub passed: BTreeMap<Id, (Input, bool)>,
    /// How many pairs of a state and a situation were reached.
    pub size: usize,
}

impl<'a, 'b> Product<'a, 'b> {
    /// Stops early if its size passes `most`.
    pub fn explore(network: &'a Network, scanner: &'a mut Scanner<'b>, most: usize) -> Result<Self, Exceeded> {
        let mut product = Self {
            network,
            scanner,
            bans: network.bans.clone(),
            instances: Vec::new(),
            instance_of_entry: HashMap::default(),
            endings: vec![Vec::new(); network.graph.steps.len()],
            arrivals: HashMap::default(),
            representatives: HashMap::default(),
            passed: BTreeMap::new(),
            size: 0,
        };
        product.find_endings()?;
        let first = Situation { boundary: Boundary::START, mode: network.first_mode, ban: NO_BAN };
        let mut pending =
            vec![(product.instance(network.root, first)?, network.rules[network.root].start, Change::default())];
        let mut seen = HashSet::default();
        while let Some(position) = pending.pop().filter(|_| product.size <= most) {
            product.scanner.budget.spend(10)?;
            if seen.insert(position) {
                product.size += 1;
                product.visit(position, &mut pending)?;
            }
        }
        Ok(product)
    }

    fn visit(
        &mut self,
        (instance, state, change): (usize, State, Change),
        pending: &mut Vec<(usize, State, Change)>,
    ) -> Result<(), Exceeded> {
        let (network, now) = (self.network, self.situation(self.instances[instance].entry, change));
        self.scanner.budget.spend(30 + 10 * network.graph.steps[state].len())?;
        if network.graph.accepts[state] && !self.instances[instance].exits.contains(&change) {
            self.instances[instance].exits.push(change);
            for (caller, at_call, call) in self.instances[instance].callers.clone() {
                self.passed.extend(call.origin.map(|origin| (origin, (call.input, true))));
                pending.push((caller, call.target, self.then(at_call, change)));
            }
        }
        for &step in &network.graph.steps[state] {
            let afterwards: Vec<Change> = match step.input {
                Input::Nothing => vec![change],
                Input::Ban(ban) => vec![self.banning(change, ban)],
                Input::Terminal(terminal, mode) => {
                    let scan = self.scan(terminal, now)?;
                    scan.iter().flat_map(|&scan| self.scanner.ends(scan)).map(|&end| now.reading(end, mode)).collect()
                }
                Input::Rule(rule) => {
                    let known = self.instances.len();
                    let callee = self.instance(rule, now)?;
                    if callee == known {
                        pending.push((callee, network.rules[rule].start, Change::default()));
                    }
                    self.instances[callee].callers.push((instance, change, step));
                    self.instances[callee].exits.clone().into_iter().map(|exit| self.then(change, exit)).collect()
                }
            };
            if let Some(origin) = step.origin {
                self.passed.entry(origin).or_insert((step.input, false)).1 |= !afterwards.is_empty();
            }
            pending.extend(afterwards.into_iter().map(|change| (instance, step.target, change)));
        }
        Ok(())
    }

    /// The change `first`, and after it `second`.
    pub fn then(&mut self, first: Change, second: Change) -> Change {
        if second.left.is_some() { second } else { self.banning(first, second.ban) }
    }

    pub fn banning(&mut self, change: Change, ban: Ban) -> Change {
        Change { ban: self.bans.both(change.ban, ban), ..change }
    }

    pub fn situation(&mut self, entry: Situation, change: Change) -> Situation {
        match change.left {
            Some((boundary, mode)) => Situation { boundary, mode, ban: change.ban },
            None => Situation { ban: self.bans.both(entry.ban, change.ban), ..entry },
        }
    }

    pub fn scan(&mut self, terminal: usize, now: Situation) -> Result<Option<ScanId>, Exceeded> {
        if self.bans.holds(now.ban, terminal) {
            return Ok(None);
        }
        self.scanner.scan(self.lexeme(terminal, now), now.boundary)
    }

    pub fn lexeme(&self, terminal: usize, now: Situation) -> usize {
        self.network.lexeme(now.mode, terminal)
    }

    /// The exits of the whole text after which it may end.
    pub fn final_exits(&self) -> Vec<Change> {
        let may_end = |exit: &&Change| {
            !self.bans.holds(exit.ban, END)
                && self.scanner.may_end_text(exit.left.map_or(Boundary::START, |left| left.0))
        };
        self.instances[0].exits.iter().filter(may_end).copied().collect()
    }

    /// The exits that `change` becomes if the rule ends from `state` without reading.
    pub fn exits_from(&mut self, state: State, change: Change) -> impl Iterator<Item = Change> {
        let bans = &mut self.bans;
        self.endings[state].iter().map(move |&ban| Change { ban: bans.both(change.ban, ban), ..change })
    }

    /// The instance of `rule` that serves `situation`.
    pub fn instance(&mut self, rule: usize, situation: Situation) -> Result<usize, Exceeded> {
        let entry = self.representative(self.network.rules[rule].start, situation)?;
        Ok(*self.instance_of_entry.entry((rule, entry)).or_insert_with(|| {
            self.instances.push(Instance { rule, entry, exits: Vec::new(), callers: Vec::new() });
            self.instances.len() - 1
        }))
    }

    /// The first situation to reach `state` in which every terminal that can come next matches as in `situation`.
    pub fn representative(&mut self, state: State, situation: Situation) -> Result<Situation, Exceeded> {
        let arrivals = self.arrivals.entry(state).or_default();
        let (first, outlook) = (*arrivals.first.get_or_insert(situation), arrivals.outlook.clone());
        if first == situation {
            return Ok(situation);
        }
        if let Some(&known) = self.representatives.get(&(state, situation)) {
            return Ok(known);
        }
        // Most states see one situation, so the first is compared only once a second has come.
        let (outlook, unlisted) = match outlook {
            Some(known) => (known, vec![situation]),
            None => (self.outlook(state)?.into(), vec![first, situation]),
        };
        let mut representative = situation;
        for situation in unlisted {
            let prospects = self.prospects(&outlook, situation)?;
            let arrivals = self.arrivals.entry(state).or_default();
            arrivals.outlook = Some(outlook.clone());
            representative = *arrivals.by_prospects.entry(prospects).or_insert(situation);
        }
        self.representatives.insert((state, situation), representative);
        Ok(representative)
    }

    /// Whether nothing but the end of its rule can follow `state` in `situation`.
    pub fn is_stuck(&mut self, state: State, situation: Situation) -> Result<bool, Exceeded> {
        let arrivals = self.arrivals.entry(state).or_default();
        let outlook = match arrivals.outlook.clone() {
            Some(known) => known,
            None => return Ok(self.network.graph.steps[state].is_empty()),
        };
        for &(terminal, _) in outlook.iter() {
            if self.scan(terminal, situation)?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn prospects(&mut self, outlook: &Outlook, situation: Situation) -> Result<Prospects, Exceeded> {
        let (mut scans, mut outlasting) = (Vec::with_capacity(outlook.len()), None);
        for &(terminal, is_seen) in outlook {
            let scan = self.scan(terminal, situation)?;
            outlasting = outlasting.or((scan.is_some() && !is_seen).then_some((situation.mode, situation.ban)));
            scans.push(scan);
        }
        Ok((scans, outlasting))
    }

    /// The terminals that can be read first from `state`, before its rule ends.
    fn outlook(&mut self, state: State) -> Result<Vec<(usize, bool)>, Exceeded> {
        let (mut outlook, mut pending, mut seen) = (Vec::new(), vec![(state, NO_BAN)], HashSet::default());
        while let Some((state, ban)) = pending.pop() {
            if !seen.insert((state, ban)) {
                continue;
            }
            self.scanner.budget.spend(5 + self.network.graph.steps[state].len())?;
            for step in &self.network.graph.steps[state] {
                match step.input {
                    Input::Nothing => pending.push((step.target, ban)),
                    Input::Ban(more) => pending.push((step.target, self.bans.both(ban, more))),
                    Input::Terminal(terminal, _) if self.bans.holds(ban, terminal) => {}
                    Input::Terminal(terminal, mode) => outlook.push((terminal, mode.is_some())),
                    Input::Rule(rule) => {
                        let start = self.network.rules[rule].start;
                        pending.push((start, ban));
                        pending
                            .extend(self.endings[start].iter().map(|&more| (step.target, self.bans.both(ban, more))));
                    }
                }
            }
        }
        outlook.sort_unstable();
        outlook.dedup();
        Ok(outlook)
    }

    /// Works back from the accepting states. A call is passed once both its callee's start and its target can end.
    fn find_endings(&mut self) -> Result<(), Exceeded> {
        let network = self.network;
        // For each state: who waits for it, with what ban, and for which other state.
        let mut waiting: Vec<Vec<(State, Ban, Option<State>)>> = vec![Vec::new(); network.graph.steps.len()];
        for (source, steps) in network.graph.steps.iter().enumerate() {
            for step in steps {
                match step.input {
                    Input::Nothing => waiting[step.target].push((source, NO_BAN, None)),
                    Input::Ban(ban) => waiting[step.target].push((source, ban, None)),
                    Input::Rule(rule) => {
                        waiting[step.target].push((source, NO_BAN, Some(network.rules[rule].start)));
                        waiting[network.rules[rule].start].push((source, NO_BAN, Some(step.target)));
                    }
                    Input::Terminal(..) => {}
                }
            }
        }
        let accepting = (0..waiting.len()).filter(|&state| network.graph.accepts[state]);
        let mut pending: Vec<(State, Ban)> = accepting.map(|state| (state, NO_BAN)).collect();
        while let Some((state, ban)) = pending.pop() {
            self.scanner.budget.spend(5 + self.endings[state].len())?;
            if !self.endings[state].contains(&ban) {
                self.endings[state].push(ban);
                for (source, own, other) in &waiting[state] {
                    let more = other.map_or(std::slice::from_ref(own), |other| &self.endings[other]);
                    pending.extend(more.iter().map(|&more| (*source, self.bans.both(ban, more))));
                }
            }
        }
        Ok(())
    }
}

impl Situation {
    /// The change that a terminal makes which leaves `end`, and `mode` if the parser sees it.
    pub fn reading(self, end: Boundary, mode: Option<Mode>) -> Change {
        Change { left: Some((end, mode.unwrap_or(self.mode))), ban: if mode.is_some() { NO_BAN } else { self.ban } }
    }
}
