//! Narrows the rules that bind tightly and end in one that binds loosely, as `atom: "func" ":" statement` does.
//!
//! The parser shifts whatever the statement can go on with. The rest, as the second `<` of `func: a < b < c`, goes to the
//! operators outside. So each level of them has to tell apart all the ways in which each other level can end, and under
//! many levels that is too much. There the rule bans all that its last part would take, were that just the rule again.

use std::collections::BTreeSet;

use foldhash::HashMap;
use maskwright_ir::{Exceeded, walk};

use super::productions::{Item, Productions};
use super::table::Table;
use crate::lark::read::symbols::{Symbol, Symbols};
use crate::{Diagnostic, Kind};

/// Under fewer levels of operators, the exact form is small enough.
const FEWEST_LEVELS: usize = 10;

/// The further terminals that some complete items ban.
pub(super) fn bans(
    productions: &Productions,
    table: &Table,
    symbols: &Symbols<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<HashMap<usize, BTreeSet<usize>>, Exceeded> {
    let Productions { rules, items, .. } = productions;
    let mut lost: HashMap<usize, BTreeSet<usize>> = HashMap::default();
    table.lost.iter().for_each(|(&(_, item), terminals)| lost.entry(item).or_default().extend(terminals));
    // The productions that end in a rule: their item, their own rule, that last one, and whether it is all of them.
    let last_call = |(index, item): (usize, &Item)| match item.previous {
        Some((before, Symbol::Rule(last))) if item.is_complete => {
            Some((index, item.rule as u32, last as u32, items[before].previous.is_none()))
        }
        _ => None,
    };
    let (units, longer): (Vec<_>, Vec<_>) = items.iter().enumerate().filter_map(last_call).partition(|it| it.3);
    let mut bans = HashMap::default();
    if units.iter().filter(|unit| lost.contains_key(&unit.0)).count() < FEWEST_LEVELS {
        return Ok(bans);
    }
    let mut narrowed = BTreeSet::new();
    for (item, own, last, _) in longer {
        symbols.budget.spend(10 * (rules.len() + units.len()))?;
        let is_above = walk::reaching(rules.len(), units.iter().map(|it| (it.1, it.2)), [own].into_iter());
        if !is_above[last as usize] {
            continue;
        }
        let is_below = walk::reaching(rules.len(), units.iter().map(|it| (it.2, it.1)), [last].into_iter());
        let between = units.iter().filter(|unit| is_below[unit.1 as usize] && is_above[unit.2 as usize]);
        let levels: BTreeSet<&BTreeSet<usize>> = between.filter_map(|unit| lost.get(&unit.0)).collect();
        if levels.len() >= FEWEST_LEVELS {
            bans.insert(item, levels.into_iter().flatten().copied().collect());
            narrowed.insert((own as usize, last as usize));
        }
    }
    for (own, last) in narrowed.into_iter().map(|(own, last)| (&rules[own], &rules[last].name)) {
        let message = format!("`{}` ends in `{last}`, so texts in which an operator follows it are left out", own.name);
        let warning = Diagnostic::new(Kind::Narrowed, message).with_help("in brackets it can still be an operand");
        warnings.push(symbols.definitions.syntax.place(warning, &own.span));
    }
    Ok(bans)
}
