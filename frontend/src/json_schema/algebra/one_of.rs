//! `oneOf`: each branch, less the other branches where it overlaps them.
//!
//! Comparing all pairs is quadratic, and wide unions are nearly always told apart by a tag. So branches are first indexed
//! by their listed values, or by those of one required key.

use std::rc::Rc;

use foldhash::HashMap;

use super::{Algebra, Progress, Side, Stop, Task, TermId, Types, Union};
use crate::json_text::number::Decimal;

/// Up to this many branches, all pairs are compared.
const FEW_BRANCHES: usize = 8;
/// A set with more numbers than this is not taken for a list of tags.
const FEW_NUMBERS: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Tag<'a> {
    String(&'a str),
    Number(Decimal),
}

impl<'a> Algebra<'a> {
    /// The values of `context` that satisfy exactly one of `branches`.
    ///
    /// Each branch is bounded on the side of the task, and its rivals on the other. `oneOf: [integer, {minimum: 2}]` is
    /// the integers below 2, the fractions from 2 on, and all values of other types.
    pub(super) fn one_of(
        &mut self,
        context: Option<&Union<'a>>,
        branches: &[TermId],
        task: Task,
    ) -> Result<Rc<Union<'a>>, Stop> {
        let wanted = self.normalize_each(branches, task.side)?;
        let rivals = self.normalize_each(branches, task.side.opposite())?;
        let tags = if branches.len() > FEW_BRANCHES { self.tag_branches(&rivals)? } else { vec![None; branches.len()] };
        let untagged: Vec<usize> = (0..branches.len()).filter(|&index| tags[index].is_none()).collect();
        let mut having: HashMap<&Tag<'a>, Vec<usize>> = HashMap::default();
        for (index, tags) in tags.iter().enumerate() {
            tags.iter().flatten().for_each(|tag| having.entry(tag).or_default().push(index));
        }

        let share = Task { max_shapes: (task.max_shapes / branches.len()).max(1), ..task };
        let mut parts = Vec::with_capacity(branches.len());
        for (index, branch) in wanted.iter().enumerate() {
            let mut suspects: Vec<usize> = match &tags[index] {
                Some(tags) => tags.iter().flat_map(|tag| &having[tag]).chain(&untagged).copied().collect(),
                None => (0..branches.len()).collect(),
            };
            self.budget.spend(suspects.len())?;
            suspects.sort_unstable();
            suspects.dedup();
            let mut part = match context {
                Some(context) => self.intersect(context, branch, task)?,
                None => Union::clone(branch),
            };
            for suspect in suspects.into_iter().filter(|&suspect| suspect != index) {
                self.subtract(&mut part, &rivals[suspect], share)?;
            }
            parts.push(part);
        }
        Ok(Rc::new(Union::unite(parts.iter(), self.budget)?))
    }

    /// For each branch, tags of which every value has one. Two branches without a common tag are disjoint.
    fn tag_branches(&mut self, branches: &[Rc<Union<'a>>]) -> Result<Vec<Option<Vec<Tag<'a>>>>, Stop> {
        let key = self.telling_key(branches)?;
        let mut tag_branch = |branch: &Rc<Union<'a>>| match (key, &branch.objects[..]) {
            _ if !branch.notes.is_empty() => Ok(None),
            (Some(key), [object]) if branch.types() == Types::OBJECT => match object.property(key) {
                Some(property) if property.is_required => self.tags_of(property.value),
                _ => Ok(None),
            },
            _ => Ok(listed(branch)),
        };
        branches.iter().map(&mut tag_branch).collect()
    }

    /// A key that the first two objects require with different listed values.
    fn telling_key(&mut self, branches: &[Rc<Union<'a>>]) -> Result<Option<&'a str>, Stop> {
        let mut objects = branches.iter().filter_map(|branch| branch.objects.first());
        let (Some(first), Some(second)) = (objects.next(), objects.next()) else { return Ok(None) };
        for left in first.properties.iter().filter(|property| property.is_required) {
            if let Some(right) = second.property(left.name)
                && let (Some(ours), Some(theirs)) = (self.tags_of(left.value)?, self.tags_of(right.value)?)
                && ours != theirs
            {
                return Ok(Some(left.name));
            }
        }
        Ok(None)
    }

    fn tags_of(&mut self, term: TermId) -> Result<Option<Vec<Tag<'a>>>, Stop> {
        // The attempt at a proof normalizes the term, where that can be done safely from here.
        self.is_void(term)?;
        self.depend_on(term);
        let Progress::Done(union) = self.progress(term, Side::Upper) else { return Ok(None) };
        let tags = listed(union);
        self.budget.spend(50 + 8 * tags.as_ref().map_or(0, Vec::len))?;
        Ok(tags)
    }
}

/// The members of `union`, if they are all listed strings and a few numbers.
fn listed<'a>(union: &Union<'a>) -> Option<Vec<Tag<'a>>> {
    if union.types() - Types::STRING - Types::NUMBER != Types::NONE || !union.strings.is_listed() {
        return None;
    }
    let numbers = union.numbers.as_ref().map_or(Some(Vec::new()), |numbers| numbers.values(FEW_NUMBERS))?;
    Some(
        union
            .strings
            .literals
            .iter()
            .map(|&text| Tag::String(text))
            .chain(numbers.into_iter().map(Tag::Number))
            .collect(),
    )
}
