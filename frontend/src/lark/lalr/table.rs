//! Lark's LALR(1) table: the LR(0) automaton, with lookaheads by the method of DeRemer and Pennello.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded, Interner};

use super::productions::Productions;
use crate::Diagnostic;
use crate::lark::flow::{can_end, spread};
use crate::lark::network::END;
use crate::lark::read::symbols::{Symbol, Symbols};
use crate::lark::terminals;

/// State 0 is the first.
pub(super) struct Table {
    /// The items that have read something, in each state.
    kernels: Interner<Vec<usize>>,
    /// The sorted transitions of each state.
    transitions: Vec<Vec<(Symbol, usize)>>,
    /// The terminals on which each state has an action, sorted: those that its contextual lexer tries.
    pub expected: Vec<Vec<usize>>,
    /// For a state and a complete item, the lookaheads on which the parser does something else than reduce it.
    pub lost: HashMap<(usize, usize), Vec<usize>>,
}

impl Table {
    pub fn new(productions: &Productions, symbols: &Symbols<'_>) -> Result<Self, Diagnostic> {
        let (kernels, transitions, expected, lost) = Default::default();
        let mut table = Self { kernels, transitions, expected, lost };
        table.find_states(productions, symbols.budget)?;
        // The end of the text takes the number after the terminals.
        let end = symbols.terminals.len();
        for (state, reductions) in table.lookaheads(productions, end, symbols.budget)?.into_iter().enumerate() {
            let mut rivals: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            for (item, lookaheads) in reductions {
                symbols.budget.spend(20 * lookaheads.count_ones(..))?;
                lookaheads.ones().for_each(|it| rivals.entry(if it == end { END } else { it }).or_default().push(item));
            }
            let shifted: BTreeSet<usize> = table.shifted(state).collect();
            for (&terminal, items) in &mut rivals {
                let priority = |item: usize| productions.rules[productions.items[item].rule].priority;
                items.sort_by_key(|&item| std::cmp::Reverse(priority(item)));
                // Lark refuses two equal reductions even where a shift would beat both.
                if let [best, second, ..] = items[..]
                    && priority(best) == priority(second)
                {
                    return Err(collision([best, second], terminal, productions, symbols));
                }
                let losers = &items[usize::from(!shifted.contains(&terminal))..];
                losers.iter().for_each(|&item| table.lost.entry((state, item)).or_default().push(terminal));
            }
            let reduced: BTreeSet<usize> = rivals.into_keys().filter(|&terminal| terminal != END).collect();
            table.expected.push(shifted.union(&reduced).copied().collect());
        }
        Ok(table)
    }

    /// The state after `symbol`, which an item of `state` must expect.
    pub fn after(&self, state: usize, symbol: Symbol) -> usize {
        let transitions = &self.transitions[state];
        transitions[transitions.partition_point(|transition| transition.0 < symbol)].1
    }

    fn shifted(&self, state: usize) -> impl Iterator<Item = usize> {
        self.transitions[state]
            .iter()
            .filter_map(|it| if let Symbol::Terminal(terminal) = it.0 { Some(terminal) } else { None })
    }

    fn called(&self, state: usize) -> impl Iterator<Item = usize> {
        self.transitions[state].iter().filter_map(|it| if let Symbol::Rule(rule) = it.0 { Some(rule) } else { None })
    }

    fn find_states(&mut self, productions: &Productions, budget: &Budget) -> Result<(), Exceeded> {
        // It stands for "the start rule has been read, and the text may end", which keeps that state apart.
        const WHOLE: usize = usize::MAX;
        self.kernels.intern(Vec::new());
        while let Some(kernel) = self.kernels.values().get(self.transitions.len()) {
            let mut reads: Vec<(Symbol, usize)> = match kernel.is_empty() {
                true => vec![(Symbol::Rule(productions.start), WHOLE)],
                false => {
                    kernel.iter().filter_map(|&it| productions.items.get(it)).flat_map(|it| it.next.clone()).collect()
                }
            };
            let (mut entered, mut index) = (HashSet::default(), 0);
            while let Some(&(symbol, _)) = reads.get(index) {
                if let Symbol::Rule(rule) = symbol
                    && entered.insert(rule)
                {
                    reads.extend(&productions.items[productions.rules[rule].first].next);
                }
                index += 1;
            }
            budget.spend(50 + 25 * reads.len())?;
            budget.check_states(self.transitions.len())?;
            reads.sort_unstable();
            let groups = reads.chunk_by(|a, b| a.0 == b.0);
            let target = |group: &[(Symbol, usize)]| {
                (group[0].0, self.kernels.intern(group.iter().map(|it| it.1).collect()) as usize)
            };
            self.transitions.push(groups.map(target).collect());
        }
        Ok(())
    }

    /// For each state, its complete items with the terminals that can follow them.
    ///
    /// A *call* is a state with a rule that it expects. What can follow one is what the state after it can shift, also
    /// past rules that can be empty, and what can follow each call whose production it can end.
    fn lookaheads(
        &self,
        productions: &Productions,
        end: usize,
        budget: &Budget,
    ) -> Result<Vec<BTreeMap<usize, FixedBitSet>>, Exceeded> {
        let can_end = items_that_can_end(productions, budget)?;
        let states = 0..self.transitions.len();
        let calls: Vec<(usize, usize)> =
            states.flat_map(|state| self.called(state).map(move |it| (state, it))).collect();
        let firsts: Vec<usize> =
            (0..=self.transitions.len()).map(|it| calls.partition_point(|call| call.0 < it)).collect();
        let number = |(state, rule): (usize, usize)| {
            (firsts[state] + calls[firsts[state]..firsts[state + 1]].partition_point(|call| call.1 < rule)) as u32
        };
        budget.spend(calls.len() * (50 + end / 16))?;

        let mut follow = vec![FixedBitSet::with_capacity(end + 1); calls.len()];
        follow[number((0, productions.start)) as usize].insert(end);
        let (mut reads, mut includes, mut reductions, mut pending) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (call, &(state, rule)) in (0..).zip(&calls) {
            let after = self.after(state, Symbol::Rule(rule));
            budget.spend(self.transitions[after].len())?;
            follow[call as usize].extend(self.shifted(after));
            let skipped = self.called(after).filter(|&next| can_end[productions.rules[next].first]);
            reads.extend(skipped.map(|next| (call, number((after, next)))));

            // Lark also follows the items of this rule that are under way, which gives more lookaheads than the textbook.
            let is_own = |&&item: &&usize| productions.items.get(item).is_some_and(|item| item.rule == rule);
            pending.extend(self.kernels.values()[state].iter().filter(is_own).map(|&it| (state, it, false)));
            pending.push((state, productions.rules[rule].first, true));
            while let Some((state, item, is_whole)) = pending.pop() {
                budget.spend(20)?;
                reductions.extend((is_whole && productions.items[item].is_complete).then_some((state, item, call)));
                for &(symbol, next) in &productions.items[item].next {
                    if let (Symbol::Rule(last), true) = (symbol, can_end[next]) {
                        includes.push((number((state, last)), call));
                    }
                    pending.push((self.after(state, symbol), next, is_whole));
                }
            }
        }
        budget.spend((reads.len() + includes.len() + reductions.len()) * (10 + end / 64))?;
        spread(&mut follow, reads);
        spread(&mut follow, includes);

        let mut lookaheads = vec![BTreeMap::<usize, FixedBitSet>::new(); self.transitions.len()];
        for (state, item, call) in reductions {
            lookaheads[state].entry(item).or_default().union_with(&follow[call as usize]);
        }
        Ok(lookaheads)
    }
}

/// Whether each item can become complete without reading.
fn items_that_can_end(productions: &Productions, budget: &Budget) -> Result<Vec<bool>, Exceeded> {
    let Productions { rules, items, .. } = productions;
    budget.spend(10 * items.len())?;
    let calls = items.iter().enumerate().filter_map(|(after, item)| match item.previous? {
        (before, Symbol::Rule(rule)) => Some([before, rules[rule].first, after]),
        _ => None,
    });
    Ok(can_end(items.len(), (0..items.len()).filter(|&item| items[item].is_complete).collect(), calls))
}

fn collision(items: [usize; 2], terminal: usize, productions: &Productions, symbols: &Symbols<'_>) -> Diagnostic {
    let terminals = terminals::blank(symbols);
    let name = |symbol| match symbol {
        Symbol::Terminal(terminal) => &*terminals[terminal].name,
        Symbol::Rule(rule) => productions.rules[rule].name.as_str(),
    };
    let rule = |item: usize| &productions.rules[productions.items[item].rule];
    let [one, other] = items.map(|item| {
        let symbols: Vec<&str> = productions.path(item).into_iter().map(name).collect();
        format!("{}: {:.80}", rule(item).name, symbols.join(" "))
    });
    let next = terminals.get(terminal).map_or("the end of the text".into(), |it| format!("`{}`", it.name));
    let message = format!("LALR has a reduce/reduce collision between `{one}` and `{other}`, before {next}");
    let help = "Lark refuses it too: give one rule a priority, as in `name.2: ...`, or leave out `parser` for Earley";
    symbols.definitions.syntax.invalid(message, &rule(items[1]).span).with_help(help)
}
