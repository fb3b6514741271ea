//! Rules, the module that holds them, and its builder.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::{
    Accept, Automaton, AutomatonBuilder, Bounds, Budget, ByteSet, Effect, EffectId, Exceeded, FilterId, Interner,
    Label, Leaf, Lengths, Op, RuleId,
};

/// The automaton of a rule.
#[derive(Clone, Debug)]
pub enum Body {
    /// One that belongs to this module.
    Own(Automaton),
    /// One that many modules share.
    Shared(Arc<Leaf>),
}

/// A named set of texts.
#[derive(Clone, Debug)]
pub struct Rule {
    /// For people who read the IR. It has no meaning, and need not be unique.
    pub name: Cow<'static, str>,
    /// The automaton.
    pub body: Body,
    /// A path counts only if the number of its ticking edges lies within these bounds. Without bounds, ticks mean
    /// nothing, so one leaf serves every `maxLength` and none.
    pub bounds: Option<Bounds>,
    /// Its frontend wrote it with next to no states that behave alike, and equal rules in one way, so the passes do not
    /// minimize it. That is true of a schema's objects, and saves a fifth of a compile.
    pub is_compact: bool,
}

impl Rule {
    /// A rule with an automaton of its own.
    pub fn own(name: impl Into<Cow<'static, str>>, automaton: Automaton) -> Self {
        Self { name: name.into(), body: Body::Own(automaton), bounds: None, is_compact: false }
    }

    /// A rule over a shared leaf.
    pub fn shared(name: impl Into<Cow<'static, str>>, leaf: Arc<Leaf>) -> Self {
        Self { name: name.into(), body: Body::Shared(leaf), bounds: None, is_compact: false }
    }

    /// A rule that matches no text.
    pub fn nothing() -> Self {
        Self::own("nothing", AutomatonBuilder::default().finish())
    }

    /// This rule, counted.
    pub fn counted(self, bounds: Bounds) -> Self {
        Self { bounds: (bounds != Bounds::ANY).then_some(bounds), ..self }
    }

    /// The automaton, whoever owns it.
    #[inline]
    pub fn automaton(&self) -> &Automaton {
        match &self.body {
            Body::Own(automaton) => automaton,
            Body::Shared(leaf) => leaf.automaton(),
        }
    }

    /// The automaton, unless it is a shared leaf.
    #[inline]
    pub fn own_automaton(&self) -> Option<&Automaton> {
        match &self.body {
            Body::Own(automaton) => Some(automaton),
            Body::Shared(_) => None,
        }
    }

    /// The counts with which each state can finish.
    pub fn lengths(&self, budget: &Budget) -> Result<Arc<Lengths>, Exceeded> {
        match &self.body {
            Body::Own(automaton) => Lengths::of(automaton, budget).map(Arc::new),
            Body::Shared(leaf) => leaf.lengths(budget),
        }
    }

    /// Whether a run of this rule keeps more than its state: it is counted, or has effects.
    pub fn has_registers(&self) -> bool {
        self.bounds.is_some()
            || self.own_automaton().is_some_and(|automaton| {
                automaton.all_edges().iter().any(|edge| edge.label.effect.is_some())
                    || automaton.states().any(|state| matches!(automaton.accept(state), Accept::If(_)))
            })
    }
}

/// A set of rules. Its language is that of `start`.
#[derive(Clone, Debug)]
pub struct Module {
    /// Indexed by [`RuleId`].
    pub rules: Vec<Rule>,
    /// The rule that the whole text must match.
    pub start: RuleId,
    /// Indexed by [`EffectId`].
    pub effects: Interner<Effect>,
    /// Indexed by [`FilterId`].
    pub filters: Interner<ByteSet>,
    /// The rules that are [factored](ModuleBuilder::factored). The last pass to ask empties it.
    pub factored: HashSet<RuleId>,
}

impl Module {
    /// Every rule's id, in order.
    pub fn rule_ids(&self) -> impl DoubleEndedIterator<Item = RuleId> + ExactSizeIterator + use<> {
        (0..self.rules.len() as u32).map(RuleId)
    }

    /// The rule `id`.
    #[inline]
    pub fn rule(&self, id: RuleId) -> &Rule {
        &self.rules[id.index()]
    }

    /// Appends a rule.
    pub fn push(&mut self, rule: Rule) -> RuleId {
        self.rules.push(rule);
        RuleId::new(self.rules.len() - 1)
    }

    /// The effect `id`.
    pub fn effect(&self, id: EffectId) -> &Effect {
        &self.effects.values()[id.index()]
    }

    /// Whether `label` is the call of a part with [a limit of its own](Op::Within).
    pub fn limits_tokens(&self, label: Label) -> bool {
        label.effect.is_some_and(|effect| matches!(self.effect(effect)[..], [Op::Within(_)]))
    }

    /// The first bytes that a call with this filter may read.
    #[inline]
    pub fn filter(&self, id: Option<FilterId>) -> ByteSet {
        id.map_or(ByteSet::ALL, |id| self.filters.values()[id.index()])
    }
}

/// Collects rules, which may be called before they are defined.
#[derive(Debug, Default)]
pub struct ModuleBuilder {
    rules: Vec<Option<Rule>>,
    leaves: HashMap<(usize, Option<Bounds>), RuleId>,
    effects: Interner<Effect>,
    filters: Interner<ByteSet>,
    factored: HashSet<RuleId>,
}

impl ModuleBuilder {
    /// Reserves an id. A rule that is never defined matches nothing.
    pub fn declare(&mut self) -> RuleId {
        self.rules.push(None);
        RuleId::new(self.rules.len() - 1)
    }

    /// Gives a declared rule its meaning.
    pub fn define(&mut self, id: RuleId, rule: Rule) {
        self.rules[id.index()] = Some(rule);
    }

    /// The rule `id`, once it is defined.
    pub fn rule(&self, id: RuleId) -> Option<&Rule> {
        self.rules[id.index()].as_ref()
    }

    /// Adds a rule. A leaf that was added with the same bounds before keeps its id.
    pub fn add(&mut self, rule: Rule) -> RuleId {
        let id = RuleId::new(self.rules.len());
        if let Body::Shared(leaf) = &rule.body {
            let known = *self.leaves.entry((Arc::as_ptr(leaf).addr(), rule.bounds)).or_insert(id);
            if known != id {
                return known;
            }
        }
        self.rules.push(Some(rule));
        id
    }

    /// Says that a frontend has inlined these rules into each other as far as that pays, so no pass need try again.
    pub fn factored(&mut self, rules: impl Iterator<Item = RuleId>) {
        self.factored.extend(rules);
    }

    /// The id of `effect`.
    pub fn effect(&mut self, effect: Effect) -> EffectId {
        EffectId(self.effects.intern(effect))
    }

    /// The id of a set of first bytes.
    pub fn filter(&mut self, first_bytes: ByteSet) -> FilterId {
        FilterId(self.filters.intern(first_bytes))
    }

    /// Freezes the module.
    pub fn finish(self, start: RuleId) -> Module {
        let rules = self.rules.into_iter().map(|rule| rule.unwrap_or_else(Rule::nothing)).collect();
        Module { rules, start, effects: self.effects, filters: self.filters, factored: self.factored }
    }
}
