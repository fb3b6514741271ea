//! A graph over classes as an automaton over bytes.

use foldhash::HashMap;
use maskwright_ir::{Accept, Automaton, Budget, Exceeded, Label, Leaf, ModuleBuilder, Rule, RuleId, StateId};

use super::graph::Graph;
use super::{CharSet, Move, Utf8Builder, WORK_PER_SPELLED_EDGE};

/// A way to write texts as bytes. Beyond ASCII it is UTF-8.
pub(crate) trait Spelling: 'static {
    /// The byte before and after the text.
    const QUOTE: Option<u8>;
    /// Adds edges for sorted, disjoint `moves`. The first byte of each character ticks.
    fn read(builder: &mut Utf8Builder, from: StateId, moves: &[Move]);
}

pub(super) struct PlainUtf8;

impl Spelling for PlainUtf8 {
    const QUOTE: Option<u8> = None;

    fn read(builder: &mut Utf8Builder, from: StateId, moves: &[Move]) {
        builder.read(from, moves, true);
    }
}

/// The ranges beyond ASCII that the steps of one leaf may read together: some 350 copies of `\p{L}`.
const MOST_WIDE_RANGES: usize = 250_000;

impl Graph {
    /// Whether the states inside characters, which each state needs for itself, are too many for a leaf.
    pub fn is_too_wide(&self) -> bool {
        let mut weights = vec![0; self.alphabet.len()];
        for (first, last, class) in self.alphabet.runs().filter(|run| run.1 > 0x7F) {
            // A long range takes several byte sequences.
            weights[class as usize] += if last - first > 0x800 { 5 } else { 1 };
        }
        self.steps.iter().map(|step| weights[step.class as usize]).sum::<usize>() > MOST_WIDE_RANGES
    }

    /// The automaton in the spelling `S`. Given a module, it reads each character beyond ASCII by calling a leaf there.
    pub fn spell<S: Spelling>(
        &self,
        module: Option<&mut ModuleBuilder>,
        budget: &Budget,
    ) -> Result<Automaton, Exceeded> {
        let mut builder = Utf8Builder::default();
        let first = S::QUOTE.map_or(StateId::START, |quote| builder.automaton.literal(StateId::START, &[quote]));
        (1..self.state_count()).for_each(|_| _ = builder.automaton.state());
        let closing = S::QUOTE.map(|quote| (quote, builder.automaton.state()));
        let mut ranges_of_class = vec![Vec::new(); self.alphabet.len()];
        self.alphabet.runs().for_each(|(first, last, class)| ranges_of_class[class as usize].push((first, last)));
        if let Some(module) = module {
            self.call_beyond_ascii(&mut ranges_of_class, first, &mut builder, module, budget)?;
        }

        let (mut moves, mut overlapping) = (Vec::new(), Vec::new());
        for state in self.states() {
            let (from, edges_before) = (StateId(first.0 + state), builder.automaton.edge_count());
            for step in self.steps(state) {
                let (ranges, target) = (&ranges_of_class[step.class as usize], StateId(first.0 + step.target));
                budget.spend(12 * ranges.len())?;
                moves.extend(ranges.iter().map(|&(first, last)| Move { first, last, target }));
            }
            moves.sort_by_key(|step| step.first);
            // Each round takes a set of disjoint moves, so only a graph that is not deterministic needs several.
            while !moves.is_empty() {
                moves.dedup_by(|next, kept| {
                    if next.first <= kept.last {
                        overlapping.push(*next);
                    } else if next.first == kept.last + 1 && next.target == kept.target {
                        kept.last = next.last;
                    } else {
                        return false;
                    }
                    true
                });
                S::read(&mut builder, from, &moves);
                budget.spend(overlapping.len())?;
                moves.clear();
                moves.append(&mut overlapping);
            }
            if self.accepts(state) {
                closing.inspect(|&(quote, end)| builder.automaton.edge(from, Label::byte(quote), end));
                builder.automaton.set_accept(closing.map_or(from, |(_, end)| end), Accept::Yes);
            }
            budget.spend(32 + WORK_PER_SPELLED_EDGE * (builder.automaton.edge_count() - edges_before))?;
            budget.check_states(builder.automaton.state_count())?;
        }
        Ok(builder.automaton.finish())
    }

    /// Adds the calls for all steps, and leaves only ASCII in `ranges_of_class`. State 0 of the graph is `first`.
    fn call_beyond_ascii(
        &self,
        ranges_of_class: &mut [Vec<(u32, u32)>],
        first: StateId,
        builder: &mut Utf8Builder,
        module: &mut ModuleBuilder,
        budget: &Budget,
    ) -> Result<(), Exceeded> {
        let mut leaves: HashMap<Vec<u32>, RuleId> = HashMap::default();
        let is_wide = |class: u32| ranges_of_class[class as usize].last().is_some_and(|range| range.1 > 0x7F);
        for state in self.states() {
            let mut steps: Vec<_> = self.steps(state).iter().filter(|step| is_wide(step.class)).collect();
            budget.spend(32 * steps.len())?;
            steps.sort_by_key(|step| step.target);
            for group in steps.chunk_by(|a, b| a.target == b.target) {
                let classes: Vec<u32> = group.iter().map(|step| step.class).collect();
                if !leaves.contains_key(&classes) {
                    let ranges = classes.iter().flat_map(|&class| &ranges_of_class[class as usize]);
                    let set = CharSet::from_ranges(ranges.map(|&(first, last)| (first.max(0x80), last)).collect());
                    budget.spend(100 * set.ranges().len())?;
                    leaves.insert(classes.clone(), module.add(one_character(&set)));
                }
                let call = Label::call(leaves[&classes]).ticking();
                builder.automaton.edge(StateId(first.0 + state), call, StateId(first.0 + group[0].target));
            }
        }
        for ranges in ranges_of_class {
            ranges.retain(|range| range.0 <= 0x7F);
            ranges.iter_mut().for_each(|range| range.1 = range.1.min(0x7F));
        }
        Ok(())
    }
}

fn one_character(set: &CharSet) -> Rule {
    let mut builder = Utf8Builder::default();
    let target = builder.automaton.state();
    builder.automaton.set_accept(target, Accept::Yes);
    let moves: Vec<Move> = set.ranges().iter().map(|&(first, last)| Move { first, last, target }).collect();
    builder.read(StateId::START, &moves, false);
    Rule::shared("character", Leaf::new(builder.automaton.finish()))
}
