//! Items that must all differ: the scalars of an array with `uniqueItems`, or the undeclared keys of an object.
//!
//! Each value gets one spelling, so that values differ exactly when their texts do. An item then claims each prefix of
//! its text that only so many values begin with, and a prefix is closed once that many items have claimed it. So no item
//! starts on a path whose every end is taken.

use maskwright_ir::{
    Accept, AutomatonBuilder, Bounds, Budget, Edge, Exceeded, Interner, Label, ModuleBuilder, Op, Rule, StateId,
    Symbol, walk,
};

use super::unrolling::{Thread, Unroller};

/// More values than any list can hold.
const ENDLESS: u32 = u32::MAX;

/// A set of values, as a deterministic automaton over their spellings.
#[derive(Clone, Debug)]
pub struct Distinct {
    states: Vec<Prefix>,
    narrowing: Option<String>,
}

#[derive(Clone, Debug, Default)]
struct Prefix {
    /// The position of the first rule whose value ends here.
    whole: Option<usize>,
    /// What that value still reads. All its texts count as one.
    rest: Option<Box<Rule>>,
    /// `(low, high, target)`.
    edges: Vec<(u8, u8, usize)>,
    /// How many values begin with any one text that leads here.
    values: u32,
}

impl Distinct {
    /// The values that any of `items` spells. They have no calls and no effects, and spell a string in one way only.
    /// Of a number's spellings only the shortest without an exponent is kept.
    ///
    /// The IR's determinizer would need every counter unrolled first. Here a subset holds what is left of each, so a
    /// long string is unrolled only as far as the [`Unroller`] allows.
    pub fn new(items: &[Rule], budget: &Budget) -> Result<Self, Exceeded> {
        let starts =
            items.iter().enumerate().map(|(at, item)| (at, StateId::START, item.bounds.unwrap_or(Bounds::ANY)));
        let (mut subsets, mut reached) = (Interner::default(), Vec::from_iter(starts));
        subsets.intern((Numeral::Start, closure(items, &mut reached, budget)?));
        let (mut states, mut unroller) = (Vec::new(), Unroller::new(items, budget)?);
        while let Some((numeral, threads)) = subsets.values().get(states.len()).cloned() {
            budget.check_states(states.len())?;
            if let [(at, _, left)] = threads[..]
                && let Some(rest) = unroller.rest(threads[0])
            {
                let has_text = rest.lengths(budget)?.of_state(StateId::START).least_within(left).is_some();
                states.push(Prefix { whole: has_text.then_some(at), rest: Some(Box::new(rest)), ..Prefix::default() });
                continue;
            }
            let mut moves = moves(items, &threads);
            unroller.narrow(&threads, &mut moves);
            let cuts = moves.iter().flat_map(|&(low, high, _)| [u16::from(low), u16::from(high) + 1]);
            let mut cuts: Vec<u16> = cuts.chain(numeral.cuts().iter().map(|&byte| byte.into())).collect();
            cuts.sort_unstable();
            cuts.dedup();
            budget.spend(64 + cuts.len() * (16 + moves.len() / 4))?;
            let mut edges = Vec::new();
            for (low, high) in cuts.windows(2).map(|cut| (cut[0] as u8, (cut[1] - 1) as u8)) {
                reached.clear();
                reached.extend(moves.iter().filter(|m| m.0 <= low && low <= m.1).map(|m| m.2));
                if let Some(numeral) = numeral.step(low).filter(|_| !reached.is_empty()) {
                    edges.push((low, high, subsets.intern((numeral, closure(items, &mut reached, budget)?)) as usize));
                }
            }
            let finishes =
                |&&(at, state, left): &&Thread| items[at].automaton().accept(state) == Accept::Yes && left.min == 0;
            let whole = threads.iter().find(finishes).filter(|_| numeral.is_shortest()).map(|thread| thread.0);
            states.push(Prefix { whole, edges, ..Prefix::default() });
        }
        count_values(&mut states);
        Ok(Self { states, narrowing: unroller.narrowing() })
    }

    /// Why some values were left out, if any were.
    pub fn narrowing(&self) -> Option<&str> {
        self.narrowing.as_deref()
    }

    /// An estimate of its memory.
    pub fn bytes(&self) -> usize {
        self.states.iter().map(|state| size_of::<Prefix>() + 2 * size_of_val(&*state.edges)).sum()
    }

    /// How many values there are, or `u32::MAX` for that many or more. The list must not promise more items.
    pub fn count(&self) -> u32 {
        self.states[0].values
    }

    /// Adds the states of one item to the rule of its list, from `from` on. `followers` are the edges that leave the end
    /// of the item, each of which reads something and has no effect.
    pub fn splice(
        &self,
        builder: &mut AutomatonBuilder,
        from: StateId,
        followers: &[Edge],
        module: &mut ModuleBuilder,
    ) {
        for first in self.write_except(&[], builder, |_| followers, module) {
            builder.edge(from, first.label, first.target);
        }
    }

    /// [`splice`](Self::splice), with followers for each of the rules that the values came from, and without the values
    /// that are spelled `except`. Any text that leads toward one of those must lead to endless others too. Returns the
    /// edges that begin the item.
    pub fn write_except<'f>(
        &self,
        except: &[Vec<u8>],
        builder: &mut AutomatonBuilder,
        followers: impl Fn(usize) -> &'f [Edge],
        module: &mut ModuleBuilder,
    ) -> Vec<Edge> {
        // From the last to the first, as a compact rule is written. No edge leads to a state that is left out.
        let (mut places, mut first) = (vec![StateId::START; self.states.len()], Vec::new());
        (1..places.len()).rev().filter(|&at| self.states[at].values > 0).for_each(|at| places[at] = builder.state());
        let record = module.effect(vec![Op::RecordByte]);
        for (index, state) in self.states.iter().enumerate() {
            for &(low, high, target) in &state.edges {
                let values = self.states[target].values;
                let effect =
                    match values {
                        ENDLESS if index > 0 => Some(record),
                        // A byte that leaves no value behind tells nothing.
                        _ if index > 0 && values == state.values => None,
                        _ => {
                            let begin = (index == 0).then_some(Op::BeginItem);
                            let claim = (values != ENDLESS).then_some(Op::Claim(values));
                            let differs = (values == 1 && !except.is_empty()).then(|| Op::Differs(except.to_vec()));
                            Some(module.effect(
                                begin.into_iter().chain([Op::RecordByte]).chain(differs).chain(claim).collect(),
                            ))
                        }
                    };
                let (label, target) = (Label { effect, ..Label::range(low, high) }, places[target]);
                if index == 0 { first.push(Edge { label, target }) } else { builder.edge(places[index], label, target) }
            }
            if let Some(rule) = state.whole {
                let effect = (state.values > 1).then(|| module.effect(vec![Op::RecordEnd, Op::Claim(1)]));
                let rest = state.rest.as_deref().map(|rest| Label::call(module.add(rest.clone())));
                let end = rest.map_or(places[index], |call| builder.then(places[index], call));
                followers(rule).iter().for_each(|next| builder.edge(end, Label { effect, ..next.label }, next.target));
            }
        }
        first
    }
}

/// The bytes that each thread reads, and the thread that follows.
fn moves(items: &[Rule], threads: &[Thread]) -> Vec<(u8, u8, Thread)> {
    let of_thread = |&(at, state, left): &Thread| {
        items[at].automaton().edges(state).iter().filter_map(move |edge| {
            let Symbol::Bytes { low, high } = edge.label.symbol else { return None };
            let mut left = if edge.label.ticks { left.tick()? } else { left };
            if left.min == 0 && items[at].automaton().edges(edge.target).is_empty() {
                // Strings of every length end in one state.
                left = Bounds::ANY;
            }
            Some((low, high, (at, edge.target, left)))
        })
    };
    threads.iter().flat_map(of_thread).collect()
}

/// `pending` and what its empty edges reach, sorted.
fn closure(items: &[Rule], pending: &mut Vec<Thread>, budget: &Budget) -> Result<Vec<Thread>, Exceeded> {
    let mut threads = Vec::new();
    while let Some(thread @ (at, state, left)) = pending.pop() {
        if let Err(position) = threads.binary_search(&thread) {
            let edges = items[at].automaton().edges(state);
            budget.spend(16 + edges.len() + threads.len() / 8)?;
            threads.insert(position, thread);
            pending.extend(edges.iter().filter(|edge| edge.label == Label::EMPTY).map(|edge| (at, edge.target, left)));
        }
    }
    Ok(threads)
}

/// Drops the edges that lead to no value, and counts back from the ends. An edge that closes a cycle leads to a state
/// that is not counted yet and still endless, so every state that reaches a cycle stays so.
fn count_values(states: &mut [Prefix]) {
    let edges =
        states.iter().zip(0..).flat_map(|(state, from)| state.edges.iter().map(move |edge| (from, edge.2 as u32)));
    let ends = states.iter().zip(0..).filter(|(state, _)| state.whole.is_some()).map(|(_, end)| end);
    let live = walk::reaching(states.len(), edges, ends);
    for (state, &is_live) in states.iter_mut().zip(&live) {
        state.values = if is_live { ENDLESS } else { 0 };
        state.edges.retain(|edge| live[edge.2]);
    }
    let order = walk::post_order(states.len(), 0, |from| states[from as usize].edges.iter().map(|edge| edge.2 as u32));
    for index in order.into_iter().map(|index| index as usize) {
        let below =
            |&(low, high, target): &(u8, u8, usize)| states[target].values.saturating_mul(u32::from(high - low) + 1);
        let state = &states[index];
        states[index].values = state.edges.iter().map(below).fold(state.whole.is_some().into(), u32::saturating_add);
    }
}

/// How far an item is into the shortest spelling of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Numeral {
    Start,
    NotANumber,
    Minus,
    MinusZero,
    Integer,
    /// After the point, or a zero of the fraction.
    OpenFraction,
    Fraction,
}

impl Numeral {
    /// The bytes at which [`step`](Self::step) changes its answer.
    fn cuts(self) -> &'static [u8] {
        if self == Self::NotANumber { b"" } else { b"-./01:" }
    }

    fn step(self, byte: u8) -> Option<Self> {
        Some(match (self, byte) {
            (Self::Start, b'-') => Self::Minus,
            (Self::Minus, b'0') => Self::MinusZero,
            (Self::Start | Self::Minus | Self::Integer, b'0'..=b'9') => Self::Integer,
            (Self::Start | Self::NotANumber, _) => Self::NotANumber,
            (Self::MinusZero | Self::Integer, b'.') | (Self::OpenFraction | Self::Fraction, b'0') => Self::OpenFraction,
            (Self::OpenFraction | Self::Fraction, b'1'..=b'9') => Self::Fraction,
            _ => return None,
        })
    }

    fn is_shortest(self) -> bool {
        matches!(self, Self::NotANumber | Self::Integer | Self::Fraction)
    }
}
