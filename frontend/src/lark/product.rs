//! Which situations reach each state of the network, and with which each rule can end.
//!
//! This is the intersection of a grammar with a finite machine, the lexer, made only as far as it is reached. In
//! `start: name "from"`, the rule `name` ends in the situation "no letter follows", after which `"from"` has no texts.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet, HashSetExt};
use maskwright_ir::{Exceeded, Interner};

use super::lex::scan::{Boundary, ScanId};
use super::lex::scanner::Scanner;
use super::network::{Ban, Bans, END, Input, Mode, NO_BAN, Network, State, Step};
use super::read::syntax::Id;

/// All that the text so far asks of the next terminal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// Whether the rule must read another terminal before it ends. No exit has this.
    goes_on: bool,
}

/// A rule, entered in any situation that it cannot tell from `entry`.
pub(super) struct Instance {
    pub rule: usize,
    pub entry: Situation,
    pub exits: Vec<Change>,
    /// The instance that calls, its change at the call, and the call.
    callers: Vec<(usize, Change, Step)>,
}

impl Instance {
    pub fn can_be_empty(&self) -> bool {
        self.exits.iter().any(|exit| exit.left.is_none())
    }
}

/// What can come next in one state: each terminal, and whether the parser sees it.
type Outlook = Vec<(usize, bool)>;

/// The scans of an [`Outlook`] in one situation, and what of the situation outlasts one of them.
type Prospects = (Vec<Option<ScanId>>, Option<(Mode, Ban)>);

/// The situations that have reached one state, grouped by what the terminals that can come next make of them.
#[derive(Clone, Default)]
struct Arrivals {
    first: Option<Situation>,
    outlook: Option<u32>,
    /// Sorted by the number of the prospects.
    by_prospects: Vec<(u32, Situation)>,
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
    arrivals: Vec<Arrivals>,
    /// Many states share one, as all do that expect an expression.
    outlooks: Interner<Outlook>,
    prospects: Interner<Prospects>,
    prospects_of: HashMap<(u32, Situation), u32>,
    /// The symbols that were reached, by where the grammar writes them, and whether any text passed them.
    pub passed: HashMap<Id, (Input, bool)>,
    /// How many pairs of a state and a situation were reached.
    pub size: usize,
}

impl<'a, 'b> Product<'a, 'b> {
    /// Stops early unless it `goes_on`.
    pub fn explore(
        network: &'a Network,
        scanner: &'a mut Scanner<'b>,
        goes_on: fn(&Self) -> bool,
    ) -> Result<Self, Exceeded> {
        let mut product = Self {
            network,
            scanner,
            bans: network.bans.clone(),
            instances: Vec::new(),
            instance_of_entry: HashMap::default(),
            endings: vec![Vec::new(); network.graph.steps.len()],
            arrivals: vec![Arrivals::default(); network.graph.steps.len()],
            outlooks: Interner::default(),
            prospects: Interner::default(),
            prospects_of: HashMap::default(),
            passed: HashMap::default(),
            size: 0,
        };
        product.find_endings()?;
        let first = Situation { boundary: Boundary::START, mode: network.first_mode, ban: NO_BAN };
        // Breadth first, so that the room for lingering goes to the shortest texts.
        let whole = product.instance(network.root, first)?;
        let mut pending = VecDeque::from([(whole, network.rules[network.root].start, Change::default())]);
        let mut seen = HashSet::with_capacity(2 * network.graph.steps.len());
        while let Some(position) = pending.pop_front().filter(|_| goes_on(&product)) {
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
        pending: &mut VecDeque<(usize, State, Change)>,
    ) -> Result<(), Exceeded> {
        let (network, now) = (self.network, self.situation(self.instances[instance].entry, change));
        self.scanner.budget.spend(30 + 10 * network.graph.steps[state].len())?;
        if network.graph.accepts[state] && !self.instances[instance].exits.contains(&change) {
            self.instances[instance].exits.push(change);
            for (caller, at_call, call) in self.instances[instance].callers.clone() {
                self.passed.extend(call.origin.map(|origin| (origin, (call.input, true))));
                pending.push_back((caller, call.target, self.then(at_call, change)));
            }
        }
        for &step in &network.graph.steps[state] {
            let mut earlier = pending.len();
            let arrive = |change| (instance, step.target, change);
            match step.input {
                Input::Nothing => pending.push_back(arrive(change)),
                Input::Ban(ban) => pending.push_back(arrive(self.banning(change, ban))),
                Input::Terminal(terminal, mode) => {
                    let ends = self.scan(terminal, now)?.map_or(&[][..], |scan| self.scanner.ends(scan));
                    pending.extend(ends.iter().map(|&end| arrive(now.reading(end, mode))));
                }
                Input::Rule(rule) => {
                    let known = self.instances.len();
                    let callee = self.instance(rule, now)?;
                    self.instances[callee].callers.push((instance, change, step));
                    if callee == known {
                        pending.push_back((callee, network.rules[rule].start, Change::default()));
                        earlier += 1;
                    }
                    for index in 0..self.instances[callee].exits.len() {
                        pending.push_back(arrive(self.then(change, self.instances[callee].exits[index])));
                    }
                }
            }
            if let Some(origin) = step.origin {
                self.passed.entry(origin).or_insert((step.input, false)).1 |= pending.len() > earlier;
            }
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

    /// Whether the rule can end from `state` without reading.
    pub fn can_end(&self, state: State) -> bool {
        !self.endings[state].is_empty()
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
        let arrivals = &mut self.arrivals[state];
        let (first, outlook) = (*arrivals.first.get_or_insert(situation), arrivals.outlook);
        if first == situation {
            return Ok(situation);
        }
        // Most states see one situation, so the first is compared only once a second has come.
        let outlook = match outlook {
            Some(known) => known,
            None => {
                let outlook = self.outlook(state)?;
                let by_prospects = vec![(self.prospects(outlook, first)?, first)];
                self.arrivals[state] = Arrivals { first: Some(first), outlook: Some(outlook), by_prospects };
                outlook
            }
        };
        let (prospects, known) = (self.prospects(outlook, situation)?, &mut self.arrivals[state].by_prospects);
        let index = known.binary_search_by_key(&prospects, |it| it.0);
        let index = index.inspect_err(|&index| known.insert(index, (prospects, situation))).unwrap_or_else(|new| new);
        Ok(known[index].1)
    }

    /// Whether nothing but the end of its rule can follow `state` in `situation`.
    pub fn is_stuck(&mut self, state: State, situation: Situation) -> Result<bool, Exceeded> {
        let Some(outlook) = self.arrivals[state].outlook else { return Ok(self.network.graph.steps[state].is_empty()) };
        let prospects = self.prospects(outlook, situation)?;
        Ok(self.prospects.values()[prospects as usize].0.iter().all(Option::is_none))
    }

    fn prospects(&mut self, outlook: u32, situation: Situation) -> Result<u32, Exceeded> {
        if let Some(&known) = self.prospects_of.get(&(outlook, situation)) {
            return Ok(known);
        }
        let count = self.outlooks.values()[outlook as usize].len();
        self.scanner.budget.spend(40 + 4 * count)?;
        let (mut scans, mut outlasting) = (Vec::with_capacity(count), None);
        for index in 0..count {
            let (terminal, is_seen) = self.outlooks.values()[outlook as usize][index];
            let scan = self.scan(terminal, situation)?;
            outlasting = outlasting.or((scan.is_some() && !is_seen).then_some((situation.mode, situation.ban)));
            scans.push(scan);
        }
        Ok(*self.prospects_of.entry((outlook, situation)).or_insert(self.prospects.intern((scans, outlasting))))
    }

    /// The terminals that can be read first from `state`, before its rule ends.
    fn outlook(&mut self, state: State) -> Result<u32, Exceeded> {
        let (mut outlook, mut pending, mut seen) = (Vec::new(), vec![(state, NO_BAN)], HashSet::default());
        while let Some((state, ban)) = pending.pop() {
            if !seen.insert((state, ban)) {
                continue;
            }
            if let (Some(known), NO_BAN) = (self.arrivals[state].outlook, ban) {
                let known = &self.outlooks.values()[known as usize];
                self.scanner.budget.spend(5 + 4 * known.len())?;
                outlook.extend(known);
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
        Ok(self.outlooks.intern(outlook))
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

impl Change {
    /// This change, where the rule may not end with it.
    pub fn going_on(self) -> Self {
        Self { goes_on: true, ..self }
    }

    /// This change by a terminal, where that leaves `end`.
    pub fn ending(self, end: Boundary) -> Self {
        Self { left: self.left.map(|(_, mode)| (end, mode)), ..self }
    }
}

impl Situation {
    /// The change that a terminal makes which leaves `end`, and `mode` if the parser sees it.
    pub fn reading(self, end: Boundary, mode: Option<Mode>) -> Change {
        let ban = if mode.is_some() { NO_BAN } else { self.ban };
        Change { left: Some((end, mode.unwrap_or(self.mode))), ban, goes_on: false }
    }
}
