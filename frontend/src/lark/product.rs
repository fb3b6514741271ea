//! Which boundaries reach each state of the network, and with which each rule can end.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded};

use super::Lexer;
use super::lexer::{ScanId, Scanner};
use super::network::{Network, State, Step, Symbol};
use super::scan::Boundary;
use super::syntax::{Id, Syntax};
use crate::{Diagnostic, Kind};

/// The boundary at a state, or `None` while the rule has read nothing and it is still that of the caller.
pub(super) type Current = Option<Boundary>;

/// A rule, entered at any boundary that it cannot tell from `entry`.
pub(super) struct Instance {
    pub rule: usize,
    pub entry: Boundary,
    pub exits: Vec<Current>,
    /// The instance that calls, its boundary at the call, and the call.
    callers: Vec<(usize, Current, Step)>,
}

/// The boundaries that have reached one state, grouped by what the terminals that can come next make of them.
#[derive(Default)]
struct Arrivals {
    first: Option<Boundary>,
    next_terminals: Option<Rc<[usize]>>,
    by_scans: HashMap<Vec<Option<ScanId>>, Boundary>,
}

pub(super) struct Product<'a> {
    pub network: &'a Network,
    pub scanner: Scanner<'a>,
    budget: &'a Budget,
    /// Instance 0 is the whole text.
    pub instances: Vec<Instance>,
    instance_of_entry: HashMap<(usize, Boundary), usize>,
    /// For each state, whether its rule can end from there without reading.
    pub can_end: Vec<bool>,
    arrivals: HashMap<State, Arrivals>,
    representatives: HashMap<(State, Boundary), Boundary>,
    /// The symbols that were reached, by where the grammar writes them, and whether any text passed them.
    passed: BTreeMap<Id, (Symbol, bool)>,
}

impl<'a> Product<'a> {
    pub fn explore(network: &'a Network, lexer: Lexer, budget: &'a Budget) -> Result<Self, Exceeded> {
        let mut product = Self {
            network,
            scanner: Scanner::new(network, lexer, budget)?,
            budget,
            instances: Vec::new(),
            instance_of_entry: HashMap::default(),
            can_end: states_that_can_end(network),
            arrivals: HashMap::default(),
            representatives: HashMap::default(),
            passed: BTreeMap::new(),
        };
        let mut pending = vec![(product.instance(0, Boundary::START)?, network.rules[0].start, None)];
        let mut seen = HashSet::default();
        while let Some(position) = pending.pop() {
            budget.spend(10)?;
            if seen.insert(position) {
                product.visit(position, &mut pending)?;
            }
        }
        Ok(product)
    }

    fn visit(
        &mut self,
        (instance, state, current): (usize, State, Current),
        pending: &mut Vec<(usize, State, Current)>,
    ) -> Result<(), Exceeded> {
        let Instance { rule, entry, .. } = self.instances[instance];
        self.budget.spend(30 + 10 * self.network.steps[state].len())?;
        if state == self.network.rules[rule].end {
            self.instances[instance].exits.push(current);
            for &(caller, at_call, call) in &self.instances[instance].callers {
                self.passed.extend(call.origin.map(|origin| (origin, (call.symbol, true))));
                pending.push((caller, call.target, current.or(at_call)));
            }
        }
        for &step in &self.network.steps[state] {
            let afterwards: Vec<Current> = match step.symbol {
                Symbol::Empty => vec![current],
                Symbol::Terminal(terminal) => {
                    let scan = self.scanner.scan(terminal, current.unwrap_or(entry))?;
                    scan.iter().flat_map(|&scan| self.scanner.ends(scan)).copied().map(Some).collect()
                }
                Symbol::Rule(rule) => {
                    let known = self.instances.len();
                    let callee = self.instance(rule, current.unwrap_or(entry))?;
                    if callee == known {
                        pending.push((callee, self.network.rules[rule].start, None));
                    }
                    self.instances[callee].callers.push((instance, current, step));
                    self.instances[callee].exits.iter().map(|exit| exit.or(current)).collect()
                }
            };
            if let Some(origin) = step.origin {
                self.passed.entry(origin).or_insert((step.symbol, false)).1 |= !afterwards.is_empty();
            }
            pending.extend(afterwards.into_iter().map(|current| (instance, step.target, current)));
        }
        Ok(())
    }

    /// The instance of `rule` that serves `boundary`.
    pub fn instance(&mut self, rule: usize, boundary: Boundary) -> Result<usize, Exceeded> {
        let entry = self.representative(self.network.rules[rule].start, boundary)?;
        Ok(*self.instance_of_entry.entry((rule, entry)).or_insert_with(|| {
            self.instances.push(Instance { rule, entry, exits: Vec::new(), callers: Vec::new() });
            self.instances.len() - 1
        }))
    }

    /// The first boundary to reach `state` after which every terminal that can come next matches as after `boundary`.
    pub fn representative(&mut self, state: State, boundary: Boundary) -> Result<Boundary, Exceeded> {
        let arrivals = self.arrivals.entry(state).or_default();
        let first = *arrivals.first.get_or_insert(boundary);
        if first == boundary {
            return Ok(boundary);
        }
        if let Some(&known) = self.representatives.get(&(state, boundary)) {
            return Ok(known);
        }
        let mut scans = |terminals: &[usize], boundary| -> Result<Vec<_>, Exceeded> {
            terminals.iter().map(|&terminal| self.scanner.scan(terminal, boundary)).collect()
        };
        let terminals = match &arrivals.next_terminals {
            Some(known) => known.clone(),
            None => {
                let terminals = next_terminals(self.network, &self.can_end, state, self.budget)?;
                arrivals.by_scans.insert(scans(&terminals, first)?, first);
                arrivals.next_terminals.insert(terminals.into()).clone()
            }
        };
        let representative = *arrivals.by_scans.entry(scans(&terminals, boundary)?).or_insert(boundary);
        self.representatives.insert((state, boundary), representative);
        Ok(representative)
    }

    /// Names the symbols that no text can pass, and the terminals that were narrowed.
    pub fn warnings(&mut self, syntax: &Syntax) -> Result<Vec<Diagnostic>, Exceeded> {
        const LONGEST_MATCH: &str = "put a separator before it, make the earlier terminal stop sooner, or use \
            `lexer=\"dynamic_complete\"`, where a terminal that is not ignored may end early";
        let network = self.network;
        let productive: HashSet<usize> =
            self.instances.iter().filter(|it| !it.exits.is_empty()).map(|it| it.rule).collect();
        let mut warnings = Vec::new();
        let mut endless = None;
        for (&origin, &(symbol, _)) in self.passed.iter().filter(|(_, (_, passed))| !passed) {
            let (name, matches_elsewhere) = match symbol {
                Symbol::Terminal(terminal) => {
                    (&network.terminals[terminal].1, self.scanner.scan(terminal, Boundary::START)?.is_some())
                }
                Symbol::Rule(rule) if productive.contains(&rule) => (&network.rules[rule].name, true),
                Symbol::Rule(rule) => {
                    endless.get_or_insert((&network.rules[rule].name, origin));
                    continue;
                }
                Symbol::Empty => continue,
            };
            let warning = if matches_elsewhere {
                let message =
                    format!("`{name}` can never match here: the terminal before it takes its longest match first");
                Diagnostic::new(Kind::Unsatisfiable, message).with_help(LONGEST_MATCH)
            } else {
                Diagnostic::new(Kind::Unsatisfiable, format!("the terminal `{name}` matches no text here"))
            };
            warnings.push(syntax.place(warning, syntax.span(origin)));
        }
        if let (Some((name, origin)), true) = (endless, warnings.is_empty()) {
            let warning = Diagnostic::new(Kind::Unsatisfiable, format!("the rule `{name}` can never finish"));
            warnings.push(
                syntax.place(warning.with_help("give its recursion an alternative that ends"), syntax.span(origin)),
            );
        }
        for &terminal in &self.scanner.narrowed {
            let (_, name, origin) = &network.terminals[terminal];
            let message = format!("`{name}` does not end early at a place where its lookahead needs more text");
            warnings.push(syntax.place(Diagnostic::new(Kind::Narrowed, message), syntax.span(*origin)));
        }
        Ok(warnings)
    }
}

fn states_that_can_end(network: &Network) -> Vec<bool> {
    // A step lets its source end once both states that it waits for can: its target, and a callee's start.
    let mut waiting: Vec<Vec<(State, State)>> = vec![Vec::new(); network.steps.len()];
    for (source, steps) in network.steps.iter().enumerate() {
        for step in steps {
            match step.symbol {
                Symbol::Empty => waiting[step.target].push((source, step.target)),
                Symbol::Rule(rule) => {
                    waiting[step.target].push((source, network.rules[rule].start));
                    waiting[network.rules[rule].start].push((source, step.target));
                }
                Symbol::Terminal(_) => {}
            }
        }
    }
    let mut can_end = vec![false; network.steps.len()];
    let mut pending: Vec<State> = network.rules.iter().map(|rule| rule.end).collect();
    while let Some(state) = pending.pop() {
        if !std::mem::replace(&mut can_end[state], true) {
            pending.extend(waiting[state].iter().filter(|(_, other)| can_end[*other]).map(|(source, _)| source));
        }
    }
    can_end
}

/// The terminals that can be read first from `state`, before its rule ends.
fn next_terminals(network: &Network, can_end: &[bool], state: State, budget: &Budget) -> Result<Vec<usize>, Exceeded> {
    let (mut terminals, mut pending, mut seen) = (Vec::new(), vec![state], HashSet::default());
    while let Some(state) = pending.pop() {
        if !seen.insert(state) {
            continue;
        }
        budget.spend(5 + network.steps[state].len())?;
        for step in &network.steps[state] {
            match step.symbol {
                Symbol::Empty => pending.push(step.target),
                Symbol::Terminal(terminal) => terminals.push(terminal),
                Symbol::Rule(rule) => {
                    let start = network.rules[rule].start;
                    pending.push(start);
                    pending.extend(can_end[start].then_some(step.target));
                }
            }
        }
    }
    terminals.sort_unstable();
    terminals.dedup();
    Ok(terminals)
}
