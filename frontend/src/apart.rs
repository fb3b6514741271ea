//! Parts that are compiled on their own, so that a later compile with the same part only copies the result.
//!
//! While the passes run, the module holds a *stand-in* for each part: a rule that reads one of its first bytes, with an
//! effect that no other rule has. The passes neither inline nor merge such a rule, and need nothing else of a callee.

use std::sync::Arc;

use foldhash::HashMap;
use maskwright_ir::{
    Accept, Analyzed, Automaton, AutomatonBuilder, Body, Budget, ByteSet, EffectId, Exceeded, FilterId, Label, Leaf,
    Module, ModuleBuilder, Op, Receipts, Rule, RuleId, StateId, Symbol,
};

use crate::Diagnostic;

const STAND_IN: &str = "stand-in ";

/// The passes.
pub type Optimize = fn(Module, &Budget) -> Result<Analyzed, Exceeded>;

#[derive(Debug)]
pub(crate) struct Part {
    /// In final form, and its start does not match the empty text.
    module: Module,
    first_bytes: ByteSet,
    may_be_empty: bool,
    pub(crate) warnings: Vec<Diagnostic>,
    receipts: Receipts,
}

/// The parts of one compile.
#[derive(Debug)]
pub struct Parts {
    optimize: Optimize,
    parts: Vec<Arc<Part>>,
    /// By the address of a part.
    stand_ins: HashMap<usize, RuleId>,
}

impl Part {
    fn new(analyzed: &Analyzed, warnings: Vec<Diagnostic>, receipts: Receipts) -> Self {
        let mut module = analyzed.module().clone();
        let start = module.rule(module.start).clone();
        let is_accepting = start.automaton().accept(StateId::START) == Accept::Yes;
        if is_accepting {
            // Then nothing calls it. A copy of its first state goes in front, and does not accept.
            let (old, mut new) = (start.automaton(), AutomatonBuilder::default());
            let states: Vec<StateId> = old.states().map(|_| new.state()).collect();
            for (state, from) in old.states().zip(states.iter().copied()).chain([(StateId::START, StateId::START)]) {
                new.set_accept(from, if from == StateId::START { Accept::No } else { old.accept(state) });
                old.edges(state).iter().for_each(|edge| new.edge(from, edge.label, states[edge.target.index()]));
            }
            module.rules[module.start.index()].body = Body::Own(new.finish());
        }
        let may_be_empty = is_accepting && start.bounds.is_none_or(|bounds| bounds.min == 0);
        Self { first_bytes: analyzed.first(analyzed.module().start), module, may_be_empty, warnings, receipts }
    }

    pub(crate) fn bytes(&self) -> usize {
        let own = |automaton: &Automaton| 16 * automaton.state_count() + size_of_val(automaton.all_edges());
        self.module.rules.iter().map(|rule| 128 + rule.own_automaton().map_or(0, own)).sum()
    }
}

impl Parts {
    /// No parts yet.
    pub fn new(optimize: Optimize) -> Self {
        Self { optimize, parts: Vec::new(), stand_ins: HashMap::default() }
    }

    /// Runs the passes on a part. `budget` has paid for nothing else.
    pub(crate) fn finish(&self, module: Module, warnings: Vec<Diagnostic>, budget: &Budget) -> Result<Part, Exceeded> {
        Ok(Part::new(&(self.optimize)(module, budget)?, warnings, budget.receipts()))
    }

    /// The rule that stands for `part` in `module`.
    pub(crate) fn stand_in(&mut self, part: Arc<Part>, module: &mut ModuleBuilder, budget: &Budget) -> RuleId {
        if let Some(&known) = self.stand_ins.get(&Arc::as_ptr(&part).addr()) {
            return known;
        }
        budget.refund_repeated(&part.receipts);
        let number = self.parts.len() as u32;
        let (mut automaton, unique) = (AutomatonBuilder::default(), module.effect(vec![Op::Set(number); 2]));
        let end = automaton.state();
        automaton.set_accept(end, Accept::Yes);
        for byte in (0..=u8::MAX).filter(|&byte| part.first_bytes.contains(byte)) {
            automaton.edge(StateId::START, Label::byte(byte).with(unique), end);
        }
        let mut rule = module.add(Rule::own(format!("{STAND_IN}{number}"), automaton.finish()));
        if part.may_be_empty {
            let mut optional = AutomatonBuilder::default();
            let end = optional.then(StateId::START, Label::call(rule));
            [StateId::START, end].into_iter().for_each(|state| optional.set_accept(state, Accept::Yes));
            rule = module.add(Rule::own("optional", optional.finish()));
        }
        self.stand_ins.insert(Arc::as_ptr(&part).addr(), rule);
        self.parts.push(part);
        rule
    }

    /// Runs the passes on `module`, and puts each part in the place of its stand-in.
    pub fn link(&self, module: Module, budget: &Budget) -> Result<Analyzed, Exceeded> {
        let analyzed = (self.optimize)(module, budget)?;
        if self.parts.is_empty() {
            return Ok(analyzed);
        }
        let mut linker = Linker { module: analyzed.module().clone(), leaves: HashMap::default(), states: 0 };
        for id in analyzed.module().rule_ids() {
            let rule = analyzed.module().rule(id);
            let number = rule.name.strip_prefix(STAND_IN).and_then(|number| number.parse::<usize>().ok());
            match number.and_then(|number| self.parts.get(number)) {
                Some(part) => linker.add(&part.module, id, budget)?,
                None => linker.module.rules[id.index()] = linker.with_known_leaf(rule),
            }
        }
        Analyzed::new(linker.module, budget)
    }
}

struct Linker {
    module: Module,
    /// By their numbers of states and edges.
    leaves: HashMap<(usize, usize), Vec<Arc<Leaf>>>,
    states: usize,
}

impl Linker {
    /// Parts from different times may hold equal leaves, which must not show in the tables.
    fn with_known_leaf(&mut self, rule: &Rule) -> Rule {
        let Body::Shared(leaf) = &rule.body else { return rule.clone() };
        let alike =
            self.leaves.entry((leaf.automaton().state_count(), leaf.automaton().all_edges().len())).or_default();
        let same = alike.iter().find(|known| Arc::ptr_eq(known, leaf));
        let known = same.or_else(|| alike.iter().find(|known| known.automaton() == leaf.automaton())).cloned();
        alike.extend(known.is_none().then(|| leaf.clone()));
        Rule { body: Body::Shared(known.unwrap_or_else(|| leaf.clone())), ..rule.clone() }
    }

    /// Adds the rules of `part`, of which the start becomes the rule `place`.
    fn add(&mut self, part: &Module, place: RuleId, budget: &Budget) -> Result<(), Exceeded> {
        let effects = part.effects.values().iter().map(|effect| EffectId(self.module.effects.intern(effect.clone())));
        let effects: Vec<EffectId> = effects.collect();
        let filters = part.filters.values().iter().map(|&filter| FilterId(self.module.filters.intern(filter)));
        let filters: Vec<FilterId> = filters.collect();
        let first = self.module.rules.len();
        let moved = |id: RuleId| {
            if id == part.start { place } else { RuleId::new(first + id.index() - usize::from(id > part.start)) }
        };

        for id in part.rule_ids() {
            let mut rule = self.with_known_leaf(part.rule(id));
            if let Body::Own(automaton) = &mut rule.body {
                for edge in automaton.all_edges_mut() {
                    edge.label.effect = edge.label.effect.map(|effect| effects[effect.index()]);
                    if let Symbol::Call { rule, filter } = &mut edge.label.symbol {
                        (*rule, *filter) = (moved(*rule), filter.map(|filter| filters[filter.index()]));
                    }
                }
                for accept in automaton.accepts_mut() {
                    if let Accept::If(effect) = accept {
                        *effect = effects[effect.index()];
                    }
                }
                self.states += automaton.state_count();
            }
            match id == part.start {
                true => self.module.rules[place.index()] = rule,
                false => self.module.rules.push(rule),
            }
        }
        budget.check_states(self.states)
    }
}
