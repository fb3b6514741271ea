//! The shortest whole output that is known, for a limit below the floor.
//!
//! No token of a plan runs past the end of the rule that it began in, since a rule does not know its caller. So a list of
//! 100 `"a"` has a floor of 301: `"`, `a`, `",` never becomes `a`, `","`. Splitting the plan's text anew gives 201.
//!
//! That text may still be the wrong one to split: 30 strings of ten characters take 91 tokens as planned, and 61 with other
//! characters. So a second text is written by *leaps*: each time the token that lowers the floor most, wherever it ends.

use std::sync::Arc;

use maskwright_ir::{Budget, Exceeded};

use super::costs::{Costs, once, unmetered};
use super::narrow;
use super::parts::Clock;
use super::plans::fewest_tokens;
use super::price::{Price, Shares};
use super::stack::Pricer;
use crate::{Machine, Tables, Vocabulary};

/// An output with a higher floor is not written out.
const LONGEST: u32 = 1 << 18;
const WORK_PER_BYTE: usize = 8;
/// Each leap walks the vocabulary, so an output with a higher floor takes none.
const LONGEST_BY_LEAPS: u32 = 1024;
const WORK_PER_LEAP: usize = 8192;

/// The tokens of an output that is no longer than the floor of `costs`. A grammar with limited parts has none, since
/// splitting anew could give a part more tokens.
pub(super) fn script(
    costs: &Arc<Costs>,
    tables: &Arc<Tables>,
    vocabulary: &Vocabulary,
    budget: &Budget,
) -> Result<Option<Arc<[u32]>>, Exceeded> {
    if costs.start().floor > LONGEST || !tables.limited_parts().is_empty() {
        return Ok(None);
    }
    once(&costs.script, budget, || {
        let mut writer = Writer::new(costs, tables, vocabulary, budget);
        let planned = writer.write(false)?;
        // Where a price depends on registers, pricing every token takes too long.
        let may_leap = costs.start().floor <= LONGEST_BY_LEAPS && !writer.pricer.has_followed_headings();
        let by_leaps = if may_leap { Writer::new(costs, tables, vocabulary, budget).write(true)? } else { None };
        Ok(planned.into_iter().chain(by_leaps).min_by_key(Vec::len).map(Arc::from))
    })
}

struct Writer<'a> {
    machine: Machine,
    pricer: Pricer,
    vocabulary: &'a Vocabulary,
    budget: &'a Budget,
}

impl<'a> Writer<'a> {
    fn new(costs: &Arc<Costs>, tables: &Arc<Tables>, vocabulary: &'a Vocabulary, budget: &'a Budget) -> Self {
        let pricer = Pricer::new(Arc::clone(costs), Shares::default(), Clock { limit: LONGEST, now: 0 });
        Self { machine: Machine::new(Arc::clone(tables)), pricer, vocabulary, budget }
    }

    /// Writes a whole text, and splits it into the fewest tokens.
    fn write(&mut self, leaps: bool) -> Result<Option<Vec<u32>>, Exceeded> {
        let (vocabulary, mut text) = (self.vocabulary, Vec::new());
        for _ in 0..self.pricer.costs.start().floor {
            let (floor, Some(thread)) = self.pricer.cheapest(&self.machine, vocabulary) else { break };
            let tokens = match leaps.then(|| self.leap(floor)).transpose()?.flatten() {
                Some(token) => vec![token],
                None => self.pricer.first_tokens(&thread, &self.machine, vocabulary, self.budget)?,
            };
            let written = text.len();
            text.extend(tokens.into_iter().flat_map(|token| vocabulary.spelling(token)));
            self.budget.spend(64 + WORK_PER_BYTE * (text.len() - written))?;
            if !self.machine.step_bytes(&text[written..]) {
                return Ok(None);
            }
        }
        Ok(fewest_tokens(&text, vocabulary).filter(|_| self.machine.is_complete()))
    }

    /// The token that leads furthest below `floor`, if there is one that the machine takes.
    fn leap(&mut self, floor: u32) -> Result<Option<u32>, Exceeded> {
        let Self { machine, pricer, vocabulary, budget } = self;
        let before = machine.work();
        let mut mask = vec![0; vocabulary.mask_words()];
        let narrowed = narrow::run(machine, vocabulary, pricer, (Price::default(), None), &mut mask);
        budget.spend(WORK_PER_LEAP + (machine.work() - before) as usize)?;
        let best = narrowed.cheapest_removed.filter(|&(after, _)| after < floor);
        Ok(best.map(|(_, token)| token).filter(|&token| machine.allows(vocabulary.spelling(token))))
    }
}

/// The script for a GPU, whose programs are made outside any limits on work.
pub fn whole_script(costs: &Arc<Costs>, tables: &Arc<Tables>, vocabulary: &Vocabulary) -> Option<Arc<[u32]>> {
    unmetered(|budget| script(costs, tables, vocabulary, budget))
}
