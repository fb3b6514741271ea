//! The shape of an array.

use maskwright_ir::Bounds;

use super::shape::{Shape, outside, overlap};
use super::{Algebra, Stop, TermId, Types};
use crate::json::NodeId;

/// The arrays that meet all of these conditions. An array may be shorter than `prefix`, if `count` allows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub prefix: Vec<TermId>,
    /// The items after the prefix.
    pub rest: TermId,
    pub count: Bounds,
    pub contains: Vec<Contains>,
    pub uniqueness: Uniqueness,
}

/// Of the items from the index `from` on, `count` satisfy `item`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Contains {
    pub from: usize,
    pub item: TermId,
    pub count: Bounds,
}

/// What is asked of equal items, and by which `uniqueItems`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uniqueness {
    Free,
    Unique(NodeId),
    Repeating(NodeId),
}

impl Default for Array {
    fn default() -> Self {
        let (rest, count, uniqueness) = (TermId::ANY, Bounds::ANY, Uniqueness::Free);
        Self { prefix: Vec::new(), rest, count, contains: Vec::new(), uniqueness }
    }
}

impl Array {
    pub fn item(&self, index: usize) -> TermId {
        self.prefix.get(index).copied().unwrap_or(self.rest)
    }

    /// Whether `contains` may still be met.
    fn admits(&self, contains: &Contains, algebra: &mut Algebra<'_>) -> Result<bool, Stop> {
        if contains.count.min == 0 {
            return Ok(true);
        }
        if contains.from as u64 + u64::from(contains.count.min) > u64::from(self.count.max) {
            return Ok(false);
        }
        for index in (contains.from..=self.prefix.len().max(contains.from)).take_while(|&i| i < self.count.max as usize)
        {
            let candidate = algebra.both(self.item(index), contains.item);
            if !algebra.is_void(candidate)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl<'a> Shape<'a> for Array {
    const TYPE: Types = Types::ARRAY;

    fn size(&self) -> usize {
        let others = [self.rest != TermId::ANY, self.count != Bounds::ANY, self.uniqueness != Uniqueness::Free];
        self.prefix.len() + self.contains.len() + others.into_iter().filter(|&is_set| is_set).count()
    }

    fn meet(&self, other: &Self, algebra: &mut Algebra<'a>) -> Result<Option<Self>, Stop> {
        let Some(count) = overlap(self.count, other.count) else { return Ok(None) };
        let uniqueness = match (self.uniqueness, other.uniqueness) {
            (Uniqueness::Unique(_), Uniqueness::Repeating(_)) | (Uniqueness::Repeating(_), Uniqueness::Unique(_)) => {
                return Ok(None);
            }
            (Uniqueness::Free, stricter) | (stricter, _) => stricter,
        };
        let mut both = Self { rest: TermId::NOTHING, count, uniqueness, ..Self::default() };
        let length = self.prefix.len().max(other.prefix.len());
        for index in (0..=length).take_while(|&index| index < count.max as usize) {
            let item = algebra.both(self.item(index), other.item(index));
            let is_new = item != self.item(index) || item != other.item(index);
            // A position that nothing can fill ends the array there.
            if item == TermId::NOTHING || is_new && algebra.is_void(item)? {
                both.count.max = index as u32;
                break;
            }
            if index < length { both.prefix.push(item) } else { both.rest = item }
        }
        if both.count.min > both.count.max {
            return Ok(None);
        }
        for contains in self.contains.iter().chain(other.contains.iter().filter(|one| !self.contains.contains(one))) {
            if !both.admits(contains, algebra)? {
                return Ok(None);
            }
            both.contains.push(*contains);
        }
        Ok(Some(both))
    }

    fn violations(&self, algebra: &mut Algebra<'a>) -> Result<Vec<Self>, Stop> {
        let at_least = |min| Bounds { min, ..Bounds::ANY };
        let mut violations: Vec<Self> = outside(self.count).map(|count| Self { count, ..Self::default() }).collect();
        for (index, &item) in self.prefix.iter().enumerate().filter(|&(_, &item)| item != TermId::ANY) {
            algebra.budget.spend(4 * index)?;
            let prefix = std::iter::repeat_n(TermId::ANY, index).chain([algebra.not(item)]).collect();
            violations.push(Self { prefix, count: at_least(index as u32 + 1), ..Self::default() });
        }
        // "All the rest satisfy this" fails where one of them does not, which is why `Contains` has `from`.
        if self.rest != TermId::ANY && self.count.max as usize > self.prefix.len() {
            let contains = Contains { from: self.prefix.len(), item: algebra.not(self.rest), count: at_least(1) };
            violations.push(Self { contains: vec![contains], ..Self::default() });
        }
        for contains in &self.contains {
            violations.extend(outside(contains.count).map(|count| match count.max {
                0 => Self {
                    prefix: vec![TermId::ANY; contains.from],
                    rest: algebra.not(contains.item),
                    ..Self::default()
                },
                _ => Self { contains: vec![Contains { count, ..*contains }], ..Self::default() },
            }));
        }
        violations.extend(match self.uniqueness {
            Uniqueness::Free => None,
            Uniqueness::Unique(place) => {
                Some(Self { uniqueness: Uniqueness::Repeating(place), count: at_least(2), ..Self::default() })
            }
            Uniqueness::Repeating(place) => Some(Self { uniqueness: Uniqueness::Unique(place), ..Self::default() }),
        });
        Ok(violations)
    }

    fn loss(&self, original: &Self) -> usize {
        let cannot_be_spelled = matches!(self.uniqueness, Uniqueness::Repeating(_));
        self.size().saturating_sub(original.size()) + 100 * usize::from(cannot_be_spelled)
    }
}
