//! The limit of one matcher, whose machine takes one step a token.

use std::ops::Range;
use std::sync::Arc;

use maskwright_ir::Budget;
use smallvec::SmallVec;

use super::ceiling::{Ceiling, Ceilings};
use super::costs::{ByteBounds, Costs, unmetered};
use super::narrow::{self, Narrowed};
use super::parts::Clock;
use super::price::{Allowance, Price};
use super::script::script;
use super::sheet::Openness;
use super::stack::Pricer;
use super::terms::{self, Refusal};
use crate::{Machine, Tables, Thread, Vocabulary, bits};

/// The work that pricing a node is taken to need, where that is put off.
const WORK_PER_NODE: usize = 20;

/// What a limit has done to a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Steering {
    /// It has removed no token from a mask.
    #[default]
    Untouched,
    /// It has ended open text, a list or an optional part.
    Shortened,
    /// It has ruled out one of some closed choices, or the next digit of a number.
    Decided,
}

#[derive(Clone, Debug)]
pub(crate) struct TokenLimit {
    limit: u32,
    cap: u32,
    byte_bounds: Arc<ByteBounds>,
    /// It is made when bounds in bytes no longer show that the limit is far.
    pricer: Option<Pricer>,
    ceilings: Ceilings,
    /// After each of these numbers of tokens, the limit is known to be far.
    far: Range<usize>,
    /// Under a limit below the floor: the script, and how many tokens have followed it.
    script: Option<(Arc<[u32]>, usize)>,
    /// Threads whose mask lost nothing, and the highest price of its tokens. A string keeps its threads.
    known_highest: Option<(SmallVec<[Thread; 2]>, Price)>,
    /// How many tokens had been taken when a mask first lost one, and when a choice was first decided.
    shortened_at: Option<usize>,
    decided_at: Option<usize>,
}

impl TokenLimit {
    /// The limit of a `machine` at the empty text. Without `max_tokens` it keeps only those of the grammar's parts.
    pub fn new(
        max_tokens: Option<usize>,
        machine: &Machine,
        vocabulary: &Vocabulary,
        budget: &Budget,
    ) -> Result<Self, Refusal> {
        let tables = machine.tables();
        let (limit, cap) = terms::limit_and_cap(max_tokens, tables.limited_parts());
        let mut this = Self {
            limit,
            cap,
            byte_bounds: ByteBounds::of(tables, vocabulary, budget)?,
            pricer: None,
            ceilings: Ceilings::default(),
            far: 0..0,
            script: None,
            known_highest: None,
            shortened_at: None,
            decided_at: None,
        };
        // A limit that would soon be near is priced now, where that can be refused and stalls no step.
        if tables.limited_parts().is_empty() && this.slack(machine).is_some_and(|(slack, _)| slack >= limit / 8) {
            budget.spend(WORK_PER_NODE * this.byte_bounds.distances.node_count())?;
            return Ok(this);
        }
        let costs = Costs::of(tables, vocabulary, budget)?;
        terms::check_parts(&costs, tables.limited_parts())?;
        if costs.start().floor > limit && !tables.is_unsatisfiable() {
            let script = script(&costs, tables, vocabulary, budget)?;
            terms::check_whole(max_tokens, costs.start().floor, script.as_ref().map(|script| script.len()))?;
            this.script = script.map(|script| (script, 0));
        }
        this.begin_pricing(costs, tables);
        Ok(this)
    }

    fn begin_pricing(&mut self, costs: Arc<Costs>, tables: &Tables) {
        let shares = terms::shares(&costs, tables.limited_parts(), self.limit, self.cap);
        self.pricer = Some(Pricer::new(costs, shares, Clock { limit: self.limit, now: 0 }));
        self.ceilings.forget();
    }

    pub fn steering(&self) -> Steering {
        match (self.shortened_at, self.decided_at) {
            (_, Some(_)) => Steering::Decided,
            (Some(_), None) => Steering::Shortened,
            (None, None) => Steering::Untouched,
        }
    }

    pub fn forget_steering(&mut self) {
        (self.shortened_at, self.decided_at) = (None, None);
    }

    /// Follows a machine that went back to `tokens` tokens.
    pub fn rewind_to(&mut self, tokens: usize) {
        self.forget_stacks();
        self.known_highest = None;
        if tokens < self.far.start {
            self.far = 0..0;
        }
        self.script.iter_mut().for_each(|(_, followed)| *followed = tokens.min(*followed));
        self.shortened_at = self.shortened_at.filter(|&at| at <= tokens);
        self.decided_at = self.decided_at.filter(|&at| at <= tokens);
    }

    fn forget_stacks(&mut self) {
        self.ceilings.forget();
        self.pricer.iter_mut().for_each(|pricer| pricer.stacks.truncate(0));
    }

    fn clock(&self, machine: &Machine) -> Clock {
        Clock { limit: self.limit, now: machine.depth() as u32 }
    }

    /// By how much the highest reserve that the next token can lead to fits in what is left, and by how much each token may
    /// raise that reserve. None lies more than the cap above its floor, so for a wide limit a bound on floors is enough.
    fn slack(&mut self, machine: &Machine) -> Option<(u32, u32)> {
        let (clock, ceilings) = (self.clock(machine), &mut self.ceilings);
        let left = self.limit.checked_sub(clock.now + 1)?;
        let within = |tokens: u32, ceiling: Ceiling| Some((tokens.checked_sub(ceiling.now)?, ceiling.rise));
        let under_cap = left.checked_sub(self.cap);
        let Some(Pricer { costs, .. }) = &self.pricer else {
            return within(under_cap?, ceilings.of_floor_in_bytes(machine, clock, &self.byte_bounds));
        };
        let by_floor = under_cap.and_then(|tokens| within(tokens, ceilings.of_floor(machine, clock, costs)));
        by_floor.or_else(|| within(left, ceilings.of_reserve(machine, clock, costs)))
    }

    /// Whether every token that the grammar allows is admitted. If not, there is a pricer afterwards.
    #[inline]
    fn is_far(&mut self, machine: &Machine, vocabulary: &Vocabulary) -> bool {
        self.far.contains(&machine.depth()) || self.look_ahead(machine, vocabulary)
    }

    fn look_ahead(&mut self, machine: &Machine, vocabulary: &Vocabulary) -> bool {
        let (tables, mut slack) = (machine.tables(), self.slack(machine));
        if slack.is_none() && self.pricer.is_none() {
            self.begin_pricing(unmetered(|budget| Costs::of(tables, vocabulary, budget)), tables);
            slack = self.slack(machine);
        }
        let Some((slack, rise)) = slack else { return false };
        // Each token also takes one of those left.
        let later = if tables.limited_parts().is_empty() { slack / rise.saturating_add(1) } else { 0 };
        self.far = machine.depth()..machine.depth() + 1 + later as usize;
        true
    }

    /// The pricer and the allowance, if there is room for another token.
    fn near(&mut self, machine: &Machine, vocabulary: &Vocabulary) -> Option<(&mut Pricer, Allowance)> {
        let (clock, pricer) = (self.clock(machine), self.pricer.as_mut()?);
        pricer.clock = clock;
        let tokens = self.limit.checked_sub(clock.now + 1)?;
        let price = pricer.price(machine, vocabulary, tokens + 1);
        // Inside a limited part the floor counts the tokens past its deadline, which a whole text does not owe.
        let floor = if machine.is_complete() { 0 } else { price.floor };
        Some((pricer, Allowance { tokens, cap: self.cap, before: Price { floor, ..price } }))
    }

    /// Whether a `machine` that has just lost some readings can still finish in time. With limits on parts, or under a
    /// script, any reading may be the one that does.
    pub fn can_finish(&mut self, machine: &Machine, vocabulary: &Vocabulary) -> bool {
        if self.script.is_some() || !machine.tables().limited_parts().is_empty() {
            return false;
        }
        let fits = self.look_ahead(machine, vocabulary)
            || self
                .near(machine, vocabulary)
                .is_some_and(|(pricer, allowance)| pricer.cheapest(machine, vocabulary).0 <= allowance.tokens + 1);
        (self.far, self.known_highest) = (0..0, None);
        fits
    }

    /// The token that is allowed whatever it leads to: the first of a finish that fits.
    fn exit(&mut self, machine: &mut Machine, vocabulary: &Vocabulary) -> Option<u32> {
        let (pricer, allowance) = self.near(machine, vocabulary)?;
        let (floor, thread) = pricer.cheapest(machine, vocabulary);
        if floor <= allowance.tokens + 1 {
            let thread = thread?;
            return unmetered(|budget| pricer.first_tokens(&thread, machine, vocabulary, budget)).first().copied();
        } else if allowance.before.floor <= allowance.tokens + 1 {
            return pricer.way_aside(machine, vocabulary, allowance.tokens);
        }
        let (script, followed) = self.script.as_ref()?;
        script.get(*followed).copied().filter(|_| *followed == machine.depth())
    }

    /// Takes `token`, read as `bytes`, as one step of `machine`, if both the machine and the limit allow it.
    #[inline]
    pub fn step(&mut self, machine: &mut Machine, vocabulary: &Vocabulary, token: u32, bytes: &[u8]) -> bool {
        let clock = self.clock(machine);
        let is_far = self.is_far(machine, vocabulary);
        let is_taken = match is_far {
            true => machine.step_bytes(bytes),
            false => self.step_near(machine, vocabulary, token, bytes),
        };
        debug_assert!(!(is_far && is_taken) || self.keeps_reserve(clock, machine, vocabulary), "a ceiling is too low");
        if is_taken && !machine.tables().limited_parts().is_empty() {
            self.tick(clock, machine);
        }
        is_taken
    }

    /// Whether the token that `machine` took at `clock` has left room for the reserve, if there are prices to tell.
    fn keeps_reserve(&mut self, clock: Clock, machine: &Machine, vocabulary: &Vocabulary) -> bool {
        let allowance = Allowance { tokens: clock.limit - clock.now - 1, cap: self.cap, before: Price::default() };
        self.pricer.as_mut().is_none_or(|pricer| {
            pricer.clock = clock;
            allowance.admits(pricer.price(machine, vocabulary, allowance.tokens))
        })
    }

    fn tick(&mut self, clock: Clock, machine: &mut Machine) {
        let was_in_number = self.is_in_number(machine);
        // The grammar itself then lacks the tokens that would have gone on, so narrowing a mask would not notice.
        if clock.tick(machine) {
            self.shortened_at.get_or_insert(machine.depth());
            if was_in_number {
                self.decided_at.get_or_insert(machine.depth());
            }
        }
        // What was found for a part that had no stamp yet held only for this token.
        self.forget_stacks();
    }

    fn is_in_number(&self, machine: &Machine) -> bool {
        let Some(pricer) = &self.pricer else { return false };
        let openness = |thread: &Thread| pricer.costs.sheet.openness(machine.tables().state(thread.state));
        machine.threads().iter().any(|thread| openness(thread) == Openness::Number)
    }

    fn step_near(&mut self, machine: &mut Machine, vocabulary: &Vocabulary, token: u32, bytes: &[u8]) -> bool {
        machine.merge_as_sets_do();
        let depth = machine.depth();
        let Some((pricer, allowance)) = self.near(machine, vocabulary) else { return false };
        let known_stacks = pricer.stacks.extent();
        if !machine.step_bytes(bytes) {
            return false;
        }
        if !allowance.admits(pricer.price(machine, vocabulary, allowance.tokens)) {
            machine.rewind_to(depth);
            pricer.stacks.truncate(known_stacks);
            // A token that is read as other bytes than its own stands for the one that has them.
            let is_exit =
                |exit| vocabulary.spelling(exit) == bytes && (exit == token || vocabulary.spelling(token) != bytes);
            if !self.exit(machine, vocabulary).is_some_and(is_exit) || !machine.step_bytes(bytes) {
                return false;
            }
        }
        if let Some((script, followed)) = &mut self.script {
            *followed += usize::from(
                *followed == depth && script.get(depth).is_some_and(|&next| vocabulary.spelling(next) == bytes),
            );
        }
        true
    }

    /// Removes from the mask of `machine` the tokens that the limit does not allow. Says whether it could within the bound
    /// on a step's work. If not, it has removed more.
    #[inline]
    pub fn narrow(&mut self, machine: &mut Machine, vocabulary: &Vocabulary, mask: &mut [u32]) -> bool {
        self.is_far(machine, vocabulary) || self.is_known_to_fit(machine) || self.narrow_near(machine, vocabulary, mask)
    }

    fn is_known_to_fit(&self, machine: &Machine) -> bool {
        // Less room under a maximum allows fewer tokens, and changes no price.
        let is_within = |(now, then): (&Thread, &Thread)| {
            now.bounds.max <= then.bounds.max
                && (now.state, now.bounds.min, now.stack, now.registers)
                    == (then.state, then.bounds.min, then.stack, then.registers)
        };
        let left = self.limit.checked_sub(machine.depth() as u32 + 1);
        self.known_highest.as_ref().zip(left).is_some_and(|((threads, highest), tokens)| {
            Allowance { tokens, cap: self.cap, before: Price::default() }.admits(*highest)
                && threads.len() == machine.threads().len()
                && machine.threads().iter().zip(threads).all(is_within)
        })
    }

    fn narrow_near(&mut self, machine: &mut Machine, vocabulary: &Vocabulary, mask: &mut [u32]) -> bool {
        machine.merge_as_sets_do();
        let free = mask.to_vec();
        let allowance = self.near(machine, vocabulary).map(|(_, allowance)| allowance);
        let Some(pricer) = &mut self.pricer else { return true };
        let price = pricer.price(machine, vocabulary, allowance.map_or(0, |allowance| allowance.tokens + 1));
        let has_choice = price.reserve > price.floor;
        // With no token left, the walk only tells whether a choice is lost, as `no way` is after `no`.
        let narrowed = match allowance.is_some() || has_choice {
            true => narrow::run(machine, vocabulary, pricer, (price, allowance), mask),
            false => Narrowed::default(),
        };
        if allowance.is_none() {
            mask.fill(0);
        }
        self.known_highest = (*mask == *free && allowance.is_some() && !narrowed.is_partial)
            .then(|| (machine.threads().into(), narrowed.highest));
        if *mask != *free {
            self.exit(machine, vocabulary).inspect(|&exit| bits::insert(mask, exit));
        }
        if *mask == *free {
            return true;
        }
        self.shortened_at.get_or_insert(machine.depth());

        let is_lost = |token: u32| bits::contains(&free, token) && !bits::contains(mask, token);
        // Losing `abs` beside `absolutely` loses only a way to split a text. Losing the longest token loses the text.
        let is_longest = |token| {
            !vocabulary.tokens_extending(vocabulary.spelling(token)).iter().any(|&longer| bits::contains(&free, longer))
        };
        let denies_choice = has_choice && narrowed.denied.iter().any(|&token| is_lost(token) && is_longest(token));
        let digits = || vocabulary.root().children_within(b'0', b'9').flat_map(|(_, node)| node.tokens_here());
        if denies_choice || self.is_in_number(machine) && digits().any(|&digit| is_lost(digit)) {
            self.decided_at.get_or_insert(machine.depth());
        }
        !narrowed.is_partial
    }
}
