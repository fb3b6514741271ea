//! JSON numbers: exact sets of them, and the rules that spell their members.
//!
//! A set is unrolled into one shared leaf when its moduli allow. Otherwise the multiples of each large step keep a
//! remainder in a register, and what neither way can hold is narrowed.

mod decimal;
mod digits;
mod double;
mod lattice;
mod remainder;
mod residues;
mod set;
mod table;
#[cfg(test)]
mod tests;
mod unconstrained;

use std::sync::Arc;

use maskwright_ir::{Accept, AutomatonBuilder, Bounds, Budget, Exceeded, Label, Leaf, Op, Rule, RuleId, StateId};

pub use decimal::Decimal;
use double::FINITE_DIGITS;
use lattice::{Gap, Lattice};
use remainder::Multiples;
pub use set::NumberSet;
use table::Table;

use crate::{Context, Diagnostic};

/// How many more zeros than its set needs a number may have where numbers must differ. Each one is a state.
const SPARE_ZEROS: u32 = 22;
/// How many members stand in for conditions that no automaton of a fair size can check.
const SAMPLE: usize = 2_000;

/// How the members of a set are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spelling {
    /// Any number may have an exponent, a set of integers has digits alone, and other sets may end in zeros.
    Usual,
    /// One spelling a value: no exponent, no zero at the end of a fraction, and no `-0`.
    Unique,
    /// Always with a point, and never with an exponent.
    Fraction,
}

/// The rule of a set.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// It matches no empty text.
    pub rule: RuleId,
    /// The message of a warning, if members were left out.
    pub narrowed: Option<String>,
}

/// Adds a rule that matches the members of `set`.
pub fn lower(set: &NumberSet, spelling: Spelling, context: &mut Context<'_>) -> Result<Lowered, Diagnostic> {
    let budget = context.budget;
    if set.is_all() && spelling == Spelling::Usual {
        let rule =
            Rule::shared("number", unconstrained::ANY_NUMBER.clone()).counted(Bounds { min: 0, max: FINITE_DIGITS });
        return Ok(Lowered { rule: context.module.add(rule), narrowed: None });
    }
    let set = &*set.safe_as_doubles(budget)?;
    let unrolled = cached(set, spelling, false, budget, |budget| {
        Ok(digits::table(set, spelling, budget)?.map(|t| share(set, &t)))
    })?;
    if let Some(rule) = unrolled.map(Shared::into_rule) {
        return Ok(Lowered { rule: context.module.add(rule), narrowed: None });
    }

    let (mut rules, mut rest) = (Vec::new(), NumberSet::empty());
    let mut points: Vec<&Decimal> = set.member_cuts().collect();
    for (gap, lattice) in set.cells() {
        if let Some(multiples) = multiples(set, gap, lattice, spelling) {
            budget.spend(points.len())?;
            points.retain(|&point| ![gap.above, gap.below].contains(&Some(point)) || !lattice.contains(point));
            rules.push(multiples.lower(context)?);
        } else {
            rest = rest.union(&NumberSet::cell(gap, lattice.clone(), budget)?, budget)?;
        }
    }
    let rest = rest.union(&NumberSet::points(points.into_iter().cloned()), budget)?;
    let (table, narrowed) = table_or_sample(&rest, spelling, budget)?;
    if !rest.is_empty() {
        rules.push(share(&rest, &table).into_rule());
    }
    let rules: Vec<RuleId> = rules.into_iter().map(|rule| context.module.add(rule)).collect();
    if let [rule] = rules[..] {
        return Ok(Lowered { rule, narrowed });
    }
    let mut either = AutomatonBuilder::default();
    let end = either.state();
    either.set_accept(end, Accept::Yes);
    rules.into_iter().for_each(|rule| either.edge(StateId::START, Label::call(rule), end));
    Ok(Lowered { rule: context.module.add(Rule::own("number", either.finish())), narrowed })
}

/// The members of `set` as a deterministic leaf without a cycle, and the message of a warning if some were left out.
///
/// No two of them are the same double.
pub fn leaf(set: &NumberSet, spelling: Spelling, budget: &Budget) -> Result<(Arc<Leaf>, Option<String>), Exceeded> {
    let shared = cached(set, spelling, true, budget, |budget| {
        let is_listed = set.cells().next().is_none();
        let set = if is_listed { set.listed_doubles() } else { set.safe_as_doubles(budget)?.into_owned() };
        let (mut table, narrowed) = table_or_sample(&set, spelling, budget)?;
        if !is_listed {
            table = table.faithful(SPARE_ZEROS + set.needed_digits(), budget)?.unwrap_or(table);
        }
        Ok(Some(Shared { leaf: Leaf::new(table.automaton(false)), bounds: Bounds::ANY, narrowed }))
    })?;
    Ok(shared.map_or_else(|| (Leaf::new(AutomatonBuilder::default().finish()), None), |it| (it.leaf, it.narrowed)))
}

#[derive(Clone)]
struct Shared {
    leaf: Arc<Leaf>,
    bounds: Bounds,
    narrowed: Option<String>,
}

impl Shared {
    fn into_rule(self) -> Rule {
        Rule::shared("number", self.leaf).counted(self.bounds)
    }
}

/// A counter keeps the digits finite, so that the leaf stays a few states.
fn share(set: &NumberSet, table: &Table) -> Shared {
    let is_cyclic = table.is_cyclic();
    let bounds = if is_cyclic { Bounds { min: 0, max: set.max_digits() } } else { Bounds::ANY };
    Shared { leaf: Leaf::new(table.automaton(is_cyclic)), bounds, narrowed: None }
}

/// Whether `modulus` is 1, 0.1, 0.01 and so on.
fn is_power_of_ten(modulus: &Decimal) -> bool {
    u8::try_from(modulus.coefficient()) == Ok(1)
}

/// The members of `lattice` in `gap` and at its ends, if a register can check them.
fn multiples<'a>(set: &NumberSet, gap: Gap<'_>, lattice: &'a Lattice, spelling: Spelling) -> Option<Multiples<'a>> {
    let step = lattice.step.as_ref().filter(|step| lattice.excluded.is_empty() && !is_power_of_ten(step))?;
    let modulus = u32::try_from(step.coefficient()).ok().filter(|&modulus| modulus <= Op::MAX_MODULUS)?;
    let is_included = |end: &Decimal| u8::from(set.contains(end) && lattice.contains(end));
    (spelling != Spelling::Unique || step.is_integer()).then(|| Multiples {
        step,
        modulus,
        first: gap.above.map(|end| end.floor_divide(step) + 1 - is_included(end)),
        last: gap.below.map(|end| -end.negated().floor_divide(step) - 1 + is_included(end)),
        may_have_point: match spelling {
            Spelling::Usual => !set.has_only_integers(),
            Spelling::Unique => false,
            Spelling::Fraction => true,
        },
        needs_point: spelling == Spelling::Fraction,
    })
}

/// The table of `set`, or else that of a subset with the message of a warning.
fn table_or_sample(set: &NumberSet, spelling: Spelling, budget: &Budget) -> Result<(Table, Option<String>), Exceeded> {
    if let Some(table) = digits::table(set, spelling, budget)? {
        return Ok((table, None));
    }
    let quota = (SAMPLE / set.cells().count()).max(16);
    let (mut points, mut ranges) = (Vec::from_iter(set.member_cuts().cloned()), NumberSet::empty());
    let mut is_exact = true;
    for (gap, lattice) in set.cells() {
        if lattice.step.as_ref().is_none_or(is_power_of_ten) {
            let mut range = NumberSet::cell(gap, Lattice { step: lattice.step.clone(), excluded: Vec::new() }, budget)?;
            if let Some(least) = lattice.excluded.first() {
                // No multiple lies between zero and the least modulus.
                let (zero, opposite) = (Decimal::default(), least.negated());
                let between =
                    |a, b| NumberSet::cell(Gap { above: Some(a), below: Some(b) }, Lattice::default(), budget);
                range = range.intersect(&between(&opposite, &zero)?.union(&between(&zero, least)?, budget)?, budget)?;
            }
            ranges = ranges.union(&range, budget)?;
        }
        if !lattice.moduli().all(is_power_of_ten) || !lattice.excluded.is_empty() {
            let mut members = lattice.members(gap);
            for member in members.by_ref().take(quota) {
                budget.spend(4 * (lattice.cost() + member.cost()))?;
                points.push(member);
            }
            is_exact &= lattice.step.is_some() && members.next().is_none();
        }
    }
    let subset = ranges.union(&NumberSet::points(points), budget)?;
    let table = digits::table(&subset, spelling, budget)?.ok_or(Exceeded::States(budget.limits().states))?;
    let message =
        "these conditions of `multipleOf` need too many remainders, so only numbers near zero or a bound are kept";
    Ok((table, (!is_exact).then(|| message.to_owned())))
}

/// What `make` gives for this set.
fn cached(
    set: &NumberSet,
    spelling: Spelling,
    is_acyclic: bool,
    budget: &Budget,
    make: impl FnOnce(&Budget) -> Result<Option<Shared>, Exceeded>,
) -> Result<Option<Shared>, Exceeded> {
    budget.cached((set.clone(), spelling, is_acyclic), make, |made| {
        let key_bytes = 256 * set.cuts.len() + set.cells().map(|(_, lattice)| 4 * lattice.cost()).sum::<usize>();
        key_bytes + made.as_ref().map_or(0, |shared| shared.leaf.bytes())
    })
}
