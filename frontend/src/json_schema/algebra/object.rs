//! The shape of an object.

use std::cmp::Ordering;
use std::rc::Rc;

use maskwright_ir::Bounds;

use super::shape::{Shape, outside, overlap};
use super::{Algebra, Progress, Side, Stop, TermId, Types};
use crate::text::Language;

/// The objects that meet all of these conditions. The set is closed under negation: see [`Shape::violations`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Object<'a> {
    /// Sorted by name. Each value holds all that this shape asks of that key's value.
    pub properties: Vec<Property<'a>>,
    /// These bind the keys that are not among the properties.
    pub rules: Vec<KeyRule>,
    /// Every key satisfies this.
    pub names: TermId,
    pub witnesses: Vec<Witness<'a>>,
    pub count: Bounds,
    /// Whether a schema has `properties`, and whether one says what other keys may hold.
    pub lists_properties: bool,
    pub mentions_extra_keys: bool,
}

/// A place in a list of names, such as `properties`. It matters only to the order of keys.
pub type Position = Option<u32>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Property<'a> {
    pub name: &'a str,
    pub value: TermId,
    pub is_required: bool,
    pub in_properties: Position,
    /// A key that only a negation requires has none.
    pub in_required: Position,
}

/// The value of each of these keys satisfies `value`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KeyRule {
    pub keys: Keys,
    pub value: TermId,
}

/// A set of keys. It stays symbolic, since most are never built.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Keys {
    All,
    Matching(Language),
    MatchingNone(Rc<[Language]>),
}

/// Some member is like this. It is what remains of a negated rule: to fail `additionalProperties: {"type": "null"}`, an
/// object needs an unlisted key whose value is not `null`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Witness<'a> {
    /// Sorted names that do not count.
    pub except: Rc<[&'a str]>,
    pub keys: Keys,
    /// Its key satisfies this. If that says anything, the other fields say nothing.
    pub name: TermId,
    pub value: TermId,
}

impl Keys {
    pub fn matching_none(patterns: Vec<Language>) -> Self {
        if patterns.is_empty() { Self::All } else { Self::MatchingNone(patterns.into()) }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.holds(|pattern| pattern.contains(name))
    }

    /// Whether it holds a key of which `matches` tells the patterns.
    pub fn holds(&self, matches: impl Fn(&Language) -> bool) -> bool {
        match self {
            Self::All => true,
            Self::Matching(pattern) => matches(pattern),
            Self::MatchingNone(patterns) => !patterns.iter().any(matches),
        }
    }

    pub fn patterns(&self) -> &[Language] {
        match self {
            Self::All => &[],
            Self::Matching(pattern) => std::slice::from_ref(pattern),
            Self::MatchingNone(patterns) => patterns,
        }
    }
}

impl<'a> Property<'a> {
    /// An optional key that no list names.
    pub fn new(name: &'a str, value: TermId) -> Self {
        Self { name, value, is_required: false, in_properties: None, in_required: None }
    }
}

impl Witness<'_> {
    /// Whether the key `name` may be the witness, as far as `except` and `keys` say.
    pub fn may_be(&self, name: &str) -> bool {
        self.except.binary_search(&name).is_err() && self.keys.contains(name)
    }
}

impl Default for Object<'_> {
    fn default() -> Self {
        Self {
            properties: Vec::new(),
            rules: Vec::new(),
            names: TermId::ANY,
            witnesses: Vec::new(),
            count: Bounds::ANY,
            lists_properties: false,
            mentions_extra_keys: false,
        }
    }
}

impl<'a> Object<'a> {
    pub fn with(property: Property<'a>) -> Self {
        Self { properties: vec![property], ..Self::default() }
    }

    pub(super) fn property(&self, name: &str) -> Option<&Property<'a>> {
        self.properties.binary_search_by(|property| property.name.cmp(name)).ok().map(|index| &self.properties[index])
    }

    /// What the rules ask of the value of the key `name`.
    pub fn value_by_rules(&self, name: &str, algebra: &mut Algebra<'a>) -> TermId {
        let applying = self.rules.iter().filter(|rule| rule.value != TermId::ANY && rule.keys.contains(name));
        applying.fold(TermId::ANY, |value, rule| algebra.both(value, rule.value))
    }

    fn is_closed(&self) -> bool {
        self.rules.iter().any(|rule| rule.keys == Keys::All && rule.value == TermId::NOTHING)
    }

    /// Whether some member may still be `witness`.
    fn admits(&self, witness: &Witness<'a>, algebra: &mut Algebra<'a>) -> Result<bool, Stop> {
        let covering = self.rules.iter().filter(|rule| rule.keys == Keys::All || rule.keys == witness.keys);
        let extra = covering.fold(TermId::ANY, |value, rule| algebra.both(value, rule.value));
        let declared = self.properties.iter().filter(|property| witness.may_be(property.name));
        for value in [extra].into_iter().chain(declared.map(|property| property.value)) {
            let candidate = algebra.both(value, witness.value);
            if !algebra.is_void(candidate)? {
                let name = algebra.both(self.names, witness.name);
                return Ok(!algebra.is_void(name)?);
            }
        }
        Ok(false)
    }

    /// The properties of both shapes, with the positions of `other` after ours. `None` if a required one is impossible.
    ///
    /// Rules do not bind properties, so a key that only one side lists takes in now what the other's rules ask of it.
    /// `{properties: {a: A}}` and `{additionalProperties: B}` give `a: A & B`.
    fn merge_properties(&self, other: &Self, algebra: &mut Algebra<'a>) -> Result<Option<Vec<Property<'a>>>, Stop> {
        let end = |position: fn(&Property<'a>) -> Position| {
            self.properties.iter().filter_map(position).max().map_or(0, |last| last.saturating_add(1))
        };
        let (properties_end, required_end) = (end(|it| it.in_properties), end(|it| it.in_required));
        let mut merged = Vec::with_capacity(self.properties.len().max(other.properties.len()));
        let (mut lefts, mut rights) = (self.properties.iter().peekable(), other.properties.iter().peekable());
        loop {
            let order = match (lefts.peek(), rights.peek()) {
                (None, None) => return Ok(Some(merged)),
                (Some(left), Some(right)) => left.name.cmp(right.name),
                (left, _) => left.map_or(Ordering::Greater, |_| Ordering::Less),
            };
            let (left, right) = (lefts.next_if(|_| order.is_le()).copied(), rights.next_if(|_| order.is_ge()).copied());
            let name = left.or(right).map_or("", |property| property.name);
            let left = left.unwrap_or_else(|| Property::new(name, self.value_by_rules(name, algebra)));
            let right = right.unwrap_or_else(|| Property::new(name, other.value_by_rules(name, algebra)));

            let (value, is_required) =
                (algebra.refine(left.value, right.value)?, left.is_required || right.is_required);
            // What one side already required, with the same value, has had its proof.
            let is_news_to = |side: Property<'_>| (side.value, side.is_required) != (value, true);
            if is_required
                && (value == TermId::NOTHING || is_news_to(left) && is_news_to(right) && algebra.is_void(value)?)
            {
                return Ok(None);
            }
            let in_properties = left.in_properties.or(right.in_properties.map(|at| at.saturating_add(properties_end)));
            let in_required = left.in_required.or(right.in_required.map(|at| at.saturating_add(required_end)));
            merged.push(Property { name, value, is_required, in_properties, in_required });
        }
    }
}

impl<'a> Shape<'a> for Object<'a> {
    const TYPE: Types = Types::OBJECT;

    fn size(&self) -> usize {
        let others =
            self.names != TermId::ANY || self.count != Bounds::ANY || self.lists_properties || self.mentions_extra_keys;
        (1 + self.properties.len()) * (1 + self.rules.len() + self.witnesses.len()) - 1 + usize::from(others)
    }

    /// Looks for a tag: a required key whose listed strings differ.
    fn plainly_differs_from(&self, other: &Self, algebra: &mut Algebra<'a>) -> Result<bool, Stop> {
        algebra.budget.spend(self.properties.len() + other.properties.len())?;
        for left in self.properties.iter().filter(|property| property.is_required) {
            let Some(right) = other.property(left.name) else { continue };
            let terms = [left.value, right.value];
            let known = terms.map(|term| &algebra.entries[term.index()].progress[Side::Upper as usize]);
            if let [Progress::Done(left), Progress::Done(right)] = known
                && left.types() & right.types() == Types::STRING
                && left.strings.plainly_differs_from(&right.strings)
            {
                terms.into_iter().for_each(|term| algebra.depend_on(term));
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn meet(&self, other: &Self, algebra: &mut Algebra<'a>) -> Result<Option<Self>, Stop> {
        let Some(count) = overlap(self.count, other.count) else { return Ok(None) };
        let Some(properties) = self.merge_properties(other, algebra)? else { return Ok(None) };
        let mut both = Self {
            properties,
            rules: concatenate(&self.rules, &other.rules),
            names: algebra.both(self.names, other.names),
            witnesses: concatenate(&self.witnesses, &other.witnesses),
            count,
            lists_properties: self.lists_properties || other.lists_properties,
            mentions_extra_keys: self.mentions_extra_keys || other.mentions_extra_keys,
        };
        if both.is_closed() {
            both.rules = vec![KeyRule { keys: Keys::All, value: TermId::NOTHING }];
            both.properties.retain(|property| property.value != TermId::NOTHING);
            if both.properties.len() < count.min as usize {
                return Ok(None);
            }
        }
        if both.properties.iter().filter(|property| property.is_required).count() > count.max as usize {
            return Ok(None);
        }
        for witness in &both.witnesses {
            if !both.admits(witness, algebra)? {
                return Ok(None);
            }
        }
        Ok(Some(both))
    }

    fn violations(&self, algebra: &mut Algebra<'a>) -> Result<Vec<Self>, Stop> {
        let mut violations: Vec<Self> = outside(self.count).map(|count| Self { count, ..Self::default() }).collect();
        for property in self.properties.iter().filter(|property| property.is_required || property.value != TermId::ANY)
        {
            // An optional key must be there to be wrong. A required key is wrong when it is missing, too.
            let wrong = Property::new(property.name, algebra.not(property.value));
            violations.push(Self::with(Property { is_required: !property.is_required, ..wrong }));
        }
        let witnessed = |witness| Self { witnesses: vec![witness], ..Self::default() };
        let except: Rc<[&str]> = self.properties.iter().map(|property| property.name).collect();
        for rule in self.rules.iter().filter(|rule| rule.value != TermId::ANY) {
            let (keys, value) = (rule.keys.clone(), algebra.not(rule.value));
            violations.push(witnessed(Witness { except: except.clone(), keys, name: TermId::ANY, value }));
        }
        if self.names != TermId::ANY {
            let name = algebra.not(self.names);
            violations.push(witnessed(Witness { except: Rc::default(), keys: Keys::All, name, value: TermId::ANY }));
        }
        // "Some member is like this" fails where a rule says that none is.
        for witness in &self.witnesses {
            violations.push(if witness.name == TermId::ANY {
                let properties = witness.except.iter().map(|name| Property::new(name, TermId::ANY)).collect();
                let rules = vec![KeyRule { keys: witness.keys.clone(), value: algebra.not(witness.value) }];
                Self { properties, rules, ..Self::default() }
            } else {
                Self { names: algebra.not(witness.name), ..Self::default() }
            });
        }
        Ok(violations)
    }

    /// Restricting a key that the schema never lists loses least, and demanding a further key loses most.
    fn loss(&self, original: &Self) -> usize {
        let of_properties = self.properties.iter().map(|property| match original.property(property.name) {
            Some(before) if before == property => 0,
            Some(before) if before.is_required => 6,
            Some(_) if property.is_required => 4,
            Some(_) => 2,
            None if property.is_required => 8,
            None => 1,
        });
        let demands_keys = self.witnesses.len() > original.witnesses.len() || self.count != original.count;
        of_properties.sum::<usize>() + 7 * usize::from(demands_keys)
    }
}

fn concatenate<T: Clone + PartialEq>(left: &[T], right: &[T]) -> Vec<T> {
    left.iter().chain(right.iter().filter(|item| !left.contains(item))).cloned().collect()
}
