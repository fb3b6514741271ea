//! Small random modules that keep every promise of a frontend, for property tests and fuzzing.
//!
//! They have empty edges, dead ends, nullable and left-recursive calls, ambiguity, counters, filters and every
//! operation. Their texts are decimal digits, mostly `0` to `3`.

use crate::{
    Accept, Automaton, AutomatonBuilder, Bounds, Label, Leaf, Module, ModuleBuilder, Op, Rule, RuleId, StateId,
};

/// Every byte that a random module can read.
pub const ALPHABET: &[u8] = b"0123456789";

/// A random module. `below(n)` gives a number from 0 to `n - 1`.
pub fn module(below: &mut dyn FnMut(u32) -> u32) -> Module {
    let mut random = Random {
        below,
        module: ModuleBuilder::default(),
        any: Vec::new(),
        never_empty: Vec::new(),
        filterable: Vec::new(),
    };
    let own: Vec<RuleId> = (0..=random.below(4)).map(|_| random.module.declare()).collect();
    random.any.extend(&own);
    for _ in 0..random.below(3) {
        random.add_leaf();
    }
    if random.one_in(3) {
        let rule = match random.below(3) {
            0 => random.keys_in_any_order(),
            1 => random.multiples(),
            _ => random.distinct_items(),
        };
        let id = random.module.add(rule);
        random.any.push(id);
        random.never_empty.push(id);
    }
    let solid: Vec<bool> = own.iter().map(|_| random.one_in(4)).collect();
    random.never_empty.extend(own.iter().zip(&solid).filter(|(_, solid)| **solid).map(|(id, _)| id));
    for (&id, solid) in own.iter().zip(solid) {
        let rule = Rule::own("rule", random.automaton(true, solid)).counted(random.bounds());
        random.module.define(id, rule);
    }
    random.module.finish(own[0])
}

struct Random<'a> {
    below: &'a mut dyn FnMut(u32) -> u32,
    module: ModuleBuilder,
    any: Vec<RuleId>,
    never_empty: Vec<RuleId>,
    filterable: Vec<RuleId>,
}

impl Random<'_> {
    fn below(&mut self, bound: u32) -> u32 {
        (self.below)(bound)
    }

    fn one_in(&mut self, cases: u32) -> bool {
        self.below(cases) == cases - 1
    }

    fn pick(&mut self, from: fn(&Self) -> &[RuleId]) -> Option<RuleId> {
        let index = self.below(from(self).len().max(1) as u32);
        from(self).get(index as usize).copied()
    }

    fn bounds(&mut self) -> Bounds {
        if !self.one_in(3) {
            return Bounds::ANY;
        }
        let min = self.below(4).saturating_sub(1);
        Bounds { min, max: if self.one_in(4) { Bounds::UNLIMITED } else { min + self.below(4) } }
    }

    fn add_leaf(&mut self) {
        let solid = self.one_in(2);
        let rule = Rule::shared("leaf", Leaf::new(self.automaton(false, solid))).counted(self.bounds());
        let is_counted = rule.bounds.is_some();
        let id = self.module.add(rule);
        self.any.push(id);
        self.never_empty.extend(solid.then_some(id));
        self.filterable.extend((solid && !is_counted).then_some(id));
    }

    /// A `solid` automaton never matches the empty text.
    fn automaton(&mut self, calls: bool, solid: bool) -> Automaton {
        let mut builder = AutomatonBuilder::default();
        let states = 2 + self.below(4);
        for _ in 1..states {
            builder.state();
        }
        for state in (0..states).map(StateId) {
            let must_read = solid && state == StateId::START;
            if !must_read && (state.0 == states - 1 || self.one_in(4)) {
                builder.set_accept(state, Accept::Yes);
            }
            let is_last = state.0 == states - 1;
            for index in 0..self.below(3) + u32::from(!is_last) {
                // Most first edges lead on, or few rules would match anything.
                let leads_on = index == 0 && !is_last && !self.one_in(8);
                let target = if leads_on { state.0 + 1 } else { self.below(states) };
                builder.edge(state, self.label(calls, must_read), StateId(target));
            }
        }
        builder.finish()
    }

    fn label(&mut self, calls: bool, must_read: bool) -> Label {
        let call = match self.below(if calls { 10 } else { 5 }) {
            4 if !must_read => return Label::EMPTY,
            5..=7 if !must_read => return self.pick(|this| &this.any).map_or(Label::EMPTY, Label::call),
            8 => self.pick(|this| &this.never_empty).map(Label::call),
            9 => self.pick(|this| &this.filterable).map(|leaf| {
                let first_bytes = (b'0'..=b'3').filter(|_| self.one_in(2)).collect();
                Label::filtered_call(leaf, self.module.filter(first_bytes))
            }),
            _ => None,
        };
        let label = call.unwrap_or_else(|| {
            let low = self.below(4);
            let high = if self.one_in(3) { low + self.below(4 - low) } else { low };
            Label::range(b'0' + low as u8, b'0' + high as u8)
        });
        Label { ticks: self.one_in(2), ..label }
    }

    /// Each of the keys `0`, `1` and `2` at most once and some of them at least once, then `3` or the end.
    fn keys_in_any_order(&mut self) -> Rule {
        let mut builder = AutomatonBuilder::default();
        let flags = [0, 1 + self.below(31), 32 + self.below(40)];
        let after_key = if flags[1].is_multiple_of(3) { builder.state() } else { StateId::START };
        for (key, flag) in (b'0'..).zip(flags) {
            let mut label = Label::byte(key);
            if self.one_in(3) {
                let mut callee = AutomatonBuilder::default();
                let end = callee.literal(StateId::START, &[key, b'1']);
                callee.set_accept(end, Accept::Yes);
                label = Label::call(self.module.add(Rule::own("key", callee.finish())));
            }
            let unseen = self.module.effect(vec![Op::AnyClear([flag].into_iter().collect()), Op::Set(flag)]);
            (0..=after_key.0).for_each(|from| builder.edge(StateId(from), label.with(unseen), after_key));
        }
        let required = flags.into_iter().filter(|_| self.one_in(2)).collect();
        let has_required = self.module.effect(vec![Op::AllSet(required)]);
        if after_key == StateId::START {
            let end = builder.then(after_key, Label::byte(b'3').with(has_required));
            builder.set_accept(end, Accept::Yes);
        } else {
            builder.set_accept(after_key, Accept::If(has_required));
        }
        Rule::own("keys", builder.finish())
    }

    /// The multiples of some number that have from some fewest to some most digits.
    fn multiples(&mut self) -> Rule {
        let mut builder = AutomatonBuilder::default();
        let (modulus, longest) = (2 + self.below(40), 1 + self.below(4));
        let shortest = 1 + self.below(longest);
        let mut state = StateId::START;
        for read in 1..=longest {
            let reaches = Op::Reaches { modulus, fewest: shortest.saturating_sub(read), most: longest - read };
            let digit = self.module.effect(vec![Op::Digit { modulus }, reaches]);
            state = builder.then(state, Label::range(b'0', b'9').with(digit));
            if read >= shortest {
                let is_multiple = self.module.effect(vec![Op::Reaches { modulus, fewest: 0, most: 0 }]);
                builder.set_accept(state, Accept::If(is_multiple));
            }
        }
        Rule::own("multiples", builder.finish())
    }

    /// Distinct items among `0`, `00`, `01` and `1`, each ended by `2`, then `3`.
    fn distinct_items(&mut self) -> Rule {
        let mut builder = AutomatonBuilder::default();
        let mut label =
            |low, high, operations: &[Op]| Label::range(low, high).with(self.module.effect(operations.to_vec()));
        let zero = builder.then(StateId::START, label(b'0', b'0', &[Op::BeginItem, Op::RecordByte, Op::Claim(3)]));
        let whole = builder.then(StateId::START, label(b'1', b'1', &[Op::BeginItem, Op::RecordByte, Op::Claim(1)]));
        builder.edge(zero, label(b'0', b'1', &[Op::RecordByte, Op::Claim(1)]), whole);
        builder.edge(zero, label(b'2', b'2', &[Op::RecordEnd, Op::Claim(1)]), StateId::START);
        builder.edge(whole, Label::byte(b'2'), StateId::START);
        let end = builder.then(StateId::START, Label::byte(b'3'));
        builder.set_accept(end, Accept::Yes);
        Rule::own("distinct", builder.finish())
    }
}
