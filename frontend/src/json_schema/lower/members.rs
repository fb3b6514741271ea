//! What an object of a shape may hold: its declared keys in order, and the classes of its other keys.

use maskwright_ir::{Bounds, RuleId};

use super::Lowerer;
use crate::Diagnostic;
use crate::json_schema::algebra::{KeyRule, Keys, Object, Property, TermId, Witness, without};
use crate::json_schema::{ExtraKeys, KeyOrder};
use crate::text::Language;

/// Each witness that is tracked doubles the states.
const MAX_WITNESSES: usize = 3;
/// Beyond this many classes, keys that match several patterns are left out.
const MAX_CLASSES: usize = 24;
const MAX_VARIANTS: usize = 24;

/// A set of witnesses, one bit each.
pub type Met = usize;

pub struct Key<'a> {
    pub name: &'a str,
    pub term: TermId,
    pub value: RuleId,
    pub is_required: bool,
    pub meets: Met,
}

/// Undeclared keys that are all treated alike.
pub struct Class {
    /// Without the declared keys. `None` is every undeclared key.
    pub keys: Option<Language>,
    pub term: TermId,
    pub value: RuleId,
    pub meets: Met,
}

pub struct Members<'a> {
    pub keys: Vec<Key<'a>>,
    /// Declared keys that must not come.
    pub forbidden: Vec<&'a str>,
    pub classes: Vec<Class>,
    /// The set of all witnesses, which must be met at the end.
    pub all_met: Met,
    /// How many members there are besides the required ones.
    pub further: Bounds,
}

/// The keys of a class, and the patterns that they match.
struct Cell<'p> {
    keys: Language,
    matched: Vec<&'p Language>,
}

impl<'a> Lowerer<'_, 'a, '_> {
    /// Splits `object` until no declared key can be a witness by its value alone, which would need lookahead.
    pub(super) fn variants(&mut self, object: &Object<'a>) -> Result<Vec<Object<'a>>, Diagnostic> {
        let (mut pending, mut variants) = (vec![object.clone()], Vec::new());
        while let Some(mut object) = pending.pop() {
            self.context.budget.spend(40 * object.properties.len() * (1 + object.witnesses.len()))?;
            let candidates = |witness: &Witness<'a>| -> Vec<usize> {
                (0..object.properties.len()).filter(|&key| witness.may_be(object.properties[key].name)).collect()
            };
            let valued = object.witnesses.iter().enumerate().filter(|(_, witness)| witness.value != TermId::ANY);
            let Some((index, keys)) = valued.map(|(at, it)| (at, candidates(it))).find(|(_, keys)| !keys.is_empty())
            else {
                variants.push(object);
                continue;
            };
            let mut witness = object.witnesses.remove(index);
            for key in keys {
                if self.algebra.are_disjoint(object.properties[key].value, witness.value)? {
                    continue;
                }
                if variants.len() + pending.len() >= MAX_VARIANTS {
                    self.narrowed("too many keys could be the one that breaks a negated rule, so only some are tried");
                    break;
                }
                let value = self.algebra.both(object.properties[key].value, witness.value);
                let mut variant = object.clone();
                variant.properties[key] = Property { value, is_required: true, ..variant.properties[key] };
                pending.push(variant);
            }
            let mut except: Vec<&str> = object.properties.iter().map(|property| property.name).collect();
            except.extend_from_slice(&witness.except);
            except.sort_unstable();
            witness.except = except.into();
            object.witnesses.push(witness);
            pending.push(object);
        }
        Ok(variants)
    }

    /// `object` with the keys that `propertyNames` lists as optional properties, which are counted exactly. `None` if
    /// there are no new ones.
    pub(super) fn declare_listed_names(&mut self, object: &Object<'a>) -> Result<Option<Object<'a>>, Diagnostic> {
        let mut declared = object.clone();
        for names in object.witnesses.iter().map(|witness| witness.name).chain([object.names]) {
            for &name in &self.algebra.values(names)?.strings.literals {
                self.context.budget.spend(40 * (1 + object.rules.len()))?;
                declared.properties.push(Property::new(name, object.value_by_rules(name, self.algebra)));
            }
        }
        declared.properties.sort_by_key(|property| property.name);
        declared.properties.dedup_by_key(|property| property.name);
        Ok((declared.properties.len() > object.properties.len()).then_some(declared))
    }

    /// `None` if it turns out that no object has this shape.
    pub(super) fn members(&mut self, object: &Object<'a>) -> Result<Option<Members<'a>>, Diagnostic> {
        let names = self.algebra.values(object.names)?;
        let witnesses = self.open_witnesses(object)?;
        let closing = self.closing_rule(object);
        let mut properties: Vec<&Property<'a>> = object.properties.iter().collect();
        properties.sort_by_key(|property| {
            let (listed, required) =
                (property.in_properties.unwrap_or(u32::MAX), property.in_required.unwrap_or(u32::MAX));
            let (first, second) =
                if self.key_order == KeyOrder::Required { (required, listed) } else { (listed, required) };
            (first, second, !property.is_required)
        });

        let (mut keys, mut forbidden) = (Vec::with_capacity(properties.len()), Vec::new());
        for &Property { name, value: term, is_required, in_properties, in_required } in properties {
            self.context.budget.spend(20 + name.len() * (4 + witnesses.len()))?;
            let is_shut_out =
                in_properties.or(in_required).is_none() && closing.iter().any(|rule| rule.keys.contains(name));
            let is_allowed = !is_shut_out && (object.names == TermId::ANY || names.strings.contains(name));
            match if is_allowed { self.value(term)? } else { None } {
                Some(value) => {
                    keys.push(Key { name, term, value, is_required, meets: met(&witnesses, |it| it.may_be(name)) })
                }
                None if is_required => return Ok(None),
                None => forbidden.push(name),
            }
        }

        let required = keys.iter().filter(|key| key.is_required).count() as u32;
        let max = if object.count.max == Bounds::UNLIMITED {
            Some(Bounds::UNLIMITED)
        } else {
            object.count.max.checked_sub(required)
        };
        let Some(max) = max else { return Ok(None) };
        let rules: Vec<&KeyRule> =
            object.rules.iter().chain(&closing).filter(|rule| rule.value != TermId::ANY).collect();
        let mut classes = Vec::new();
        if max > 0 && !rules.iter().any(|rule| rule.keys == Keys::All && rule.value == TermId::NOTHING) {
            let names = names.strings.to_language(self.context.budget)?;
            let names = names.intersect(&self.escaping.writable, self.context.budget)?;
            classes = self.classes(object, &rules, &witnesses, names)?;
        }
        let further = Bounds { min: object.count.min.saturating_sub(required), max };
        Ok(Some(Members { keys, forbidden, classes, all_met: met(&witnesses, |_| true), further }))
    }

    /// The rule that `extra_keys = forbid` adds to `object`.
    fn closing_rule(&self, object: &Object<'a>) -> Option<KeyRule> {
        let closes = self.algebra.options.extra_keys == ExtraKeys::Forbid
            && object.lists_properties
            && !object.mentions_extra_keys;
        closes.then(|| {
            let matching = object.rules.iter().filter(|rule| matches!(rule.keys, Keys::Matching(_)));
            let patterns = matching.flat_map(|rule| rule.keys.patterns()).cloned().collect();
            KeyRule { keys: Keys::matching_none(patterns), value: TermId::NOTHING }
        })
    }

    /// The witnesses that no required key meets, each with all that it asks of a key in `keys` and `except`.
    fn open_witnesses(&mut self, object: &Object<'a>) -> Result<Vec<Witness<'a>>, Diagnostic> {
        let mut witnesses = Vec::new();
        for mut witness in object.witnesses.iter().cloned() {
            if witness.name != TermId::ANY {
                witness.keys =
                    Keys::Matching(self.algebra.values(witness.name)?.strings.to_language(self.context.budget)?);
            }
            self.context.budget.spend(40 * object.properties.len())?;
            if !object.properties.iter().any(|property| property.is_required && witness.may_be(property.name)) {
                witnesses.push(witness);
            }
        }
        if witnesses.len() > MAX_WITNESSES {
            self.narrowed("this object must break several rules about its keys, and one key has to break most of them");
        }
        Ok(witnesses)
    }

    fn classes(
        &mut self,
        object: &Object<'a>,
        rules: &[&KeyRule],
        witnesses: &[Witness<'a>],
        names: Language,
    ) -> Result<Vec<Class>, Diagnostic> {
        let budget = self.context.budget;
        let declared = || object.properties.iter().map(|property| property.name);
        // A name that a witness excepts, and the object does not declare, behaves like one more pattern.
        let mut excepted = Vec::new();
        for witness in witnesses {
            let is_undeclared = |name: &&str| object.properties.binary_search_by_key(name, |it| it.name).is_err();
            let names: Vec<&str> = witness.except.iter().copied().filter(is_undeclared).collect();
            excepted.push(if names.is_empty() { None } else { Some(Language::literals(names, budget)?) });
        }
        let mut patterns: Vec<&Language> = Vec::new();
        let keys = rules.iter().map(|rule| &rule.keys).chain(witnesses.iter().map(|witness| &witness.keys));
        for pattern in keys.flat_map(Keys::patterns).chain(excepted.iter().flatten()) {
            budget.spend(patterns.len())?;
            patterns.extend((!patterns.contains(&pattern)).then_some(pattern));
        }

        let mut classes: Vec<Class> = Vec::new();
        for cell in self.cells(names, &patterns, rules)? {
            let matches = |pattern: &Language| cell.matched.contains(&pattern);
            let applying = rules.iter().filter(|rule| rule.keys.holds(matches));
            let mut value = applying.fold(TermId::ANY, |value, rule| self.algebra.both(value, rule.value));
            let mut is_met = Vec::new();
            for (witness, excepted) in witnesses.iter().zip(&excepted) {
                let may_be = witness.keys.holds(matches) && !excepted.as_ref().is_some_and(matches);
                is_met.push(may_be && !self.algebra.are_disjoint(value, witness.value)?);
                if is_met[is_met.len() - 1] && witness.value != TermId::ANY {
                    self.narrowed("one undeclared key must break a negated rule here, and all such keys are made to");
                    value = self.algebra.both(value, witness.value);
                }
            }
            let (term, Some(value)) = (value, self.value(value)?) else { continue };
            let keys = if cell.keys.is_any() { None } else { Some(without(&cell.keys, declared(), budget)?) };
            if keys.as_ref().map_or(Ok(false), |keys| keys.is_empty(budget))? {
                continue;
            }
            classes.push(Class { keys, term, value, meets: met(&is_met, |&is_met| is_met) });
        }
        Ok(classes)
    }

    /// Splits `names` by which of `patterns` match, leaving out the keys that `rules` forbid.
    fn cells<'p>(
        &mut self,
        names: Language,
        patterns: &[&'p Language],
        rules: &[&KeyRule],
    ) -> Result<Vec<Cell<'p>>, Diagnostic> {
        let budget = self.context.budget;
        let mut cells = vec![Cell { keys: names, matched: Vec::new() }];
        for (index, &pattern) in patterns.iter().enumerate() {
            let is_forbidden = |matched: &[&Language]| {
                let is_decided =
                    |rule: &KeyRule| rule.keys.patterns().iter().all(|it| patterns[..=index].contains(&it));
                let forbids =
                    |rule: &KeyRule| rule.value == TermId::NOTHING && rule.keys.holds(|it| matched.contains(&it));
                rules.iter().any(|rule| forbids(rule) && is_decided(rule))
            };
            let is_crowded = cells.len() > MAX_CLASSES.max(index + 1);
            for Cell { keys, matched } in std::mem::take(&mut cells) {
                budget.spend(100 + 4 * (patterns.len() + rules.len()))?;
                let inside = keys.intersect(pattern, budget)?;
                let (is_split, with_pattern) = (!inside.is_empty(budget)?, [&matched[..], &[pattern]].concat());
                if is_split && is_crowded && !matched.is_empty() {
                    self.narrowed(
                        "the patterns of keys overlap in too many ways, so some keys that match several are left out",
                    );
                } else if is_split && !is_forbidden(&with_pattern) {
                    cells.push(Cell { keys: inside, matched: with_pattern });
                }
                if !is_forbidden(&matched) {
                    let keys = if is_split { keys.subtract(pattern, budget)? } else { keys };
                    cells.extend((!keys.is_empty(budget)?).then_some(Cell { keys, matched }));
                }
            }
        }
        Ok(cells)
    }
}

/// The witnesses for which `is_met` holds. Those past the last bit share it, and count only together.
fn met<T>(witnesses: &[T], is_met: impl Fn(&T) -> bool) -> Met {
    let bit = |index: usize| 1 << index.min(MAX_WITNESSES - 1);
    let all = (0..witnesses.len()).fold(0, |all, index| all | bit(index));
    witnesses
        .iter()
        .enumerate()
        .fold(all, |met, (index, witness)| if is_met(witness) { met } else { met & !bit(index) })
}
