//! The shortest whole output that is known, for a limit below the floor.
//!
//! No token of a plan runs past the end of the rule that it began in, since a rule does not know its caller. So a list of
//! 100 `"a"` has a floor of 301: `"`, `a`, `",` never becomes `a`, `","`. Splitting the plan's text anew gives 201.

use std::sync::Arc;

use maskwright_ir::{Budget, Exceeded};

use super::costs::{Costs, once, unmetered};
use super::parts::Clock;
use super::plans::fewest_tokens;
use super::price::Shares;
use super::stack::Pricer;
use crate::{Machine, Tables, Vocabulary};

/// An output with a higher floor is not written out.
const LONGEST: u32 = 1 << 18;
const WORK_PER_BYTE: usize = 8;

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
        let mut pricer = Pricer::new(Arc::clone(costs), Shares::default(), Clock { limit: LONGEST, now: 0 });
        let (mut machine, mut text) = (Machine::new(Arc::clone(tables)), Vec::new());
        for _ in 0..costs.start().floor {
            let (_, Some(thread)) = pricer.cheapest(&machine, vocabulary) else { break };
            let written = text.len();
            for token in pricer.first_tokens(&thread, &machine, vocabulary, budget)? {
                text.extend_from_slice(vocabulary.spelling(token));
            }
            budget.spend(64 + WORK_PER_BYTE * (text.len() - written))?;
            if !machine.step_bytes(&text[written..]) {
                return Ok(None);
            }
        }
        Ok(fewest_tokens(&text, vocabulary).filter(|_| machine.is_complete()).map(Arc::from))
    })
}

/// The script for a GPU, whose programs are made outside any limits on work.
pub fn whole_script(costs: &Arc<Costs>, tables: &Arc<Tables>, vocabulary: &Vocabulary) -> Option<Arc<[u32]>> {
    unmetered(|budget| script(costs, tables, vocabulary, budget))
}
