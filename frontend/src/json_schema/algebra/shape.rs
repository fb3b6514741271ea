//! Intersection and difference of lists of shapes, for arrays and objects alike. This is where unions can explode.

use std::hash::Hash;
use std::rc::Rc;

use foldhash::HashSet;
use maskwright_ir::{Bounds, Budget, Exceeded};

use super::{Algebra, Note, Side, Stop, Task, Types};

/// A conjunction of conditions on an array or an object. The default has none.
pub(super) trait Shape<'a>: Default + Eq + Hash {
    const TYPE: Types;

    /// A measure of the work of handling it.
    fn size(&self) -> usize;

    /// The values of both shapes, or `None` if it can be proved that there are none.
    fn meet(&self, other: &Self, algebra: &mut Algebra<'a>) -> Result<Option<Self>, Stop>;

    /// A quick test that proves most disjoint shapes so, without building anything.
    fn plainly_differs_from(&self, _other: &Self, _algebra: &mut Algebra<'a>) -> Result<bool, Stop> {
        Ok(false)
    }

    /// One shape for each way in which a value of this type can fail this shape.
    fn violations(&self, algebra: &mut Algebra<'a>) -> Result<Vec<Self>, Stop>;

    /// A guess at how much of `original` is lost by keeping only this part of it.
    fn loss(&self, original: &Self) -> usize;
}

impl<'a> Algebra<'a> {
    /// The values of both shapes. One without conditions has size 0, and changes nothing.
    fn meet<S: Shape<'a>>(&mut self, left: &Rc<S>, right: &Rc<S>) -> Result<Option<Rc<S>>, Stop> {
        self.budget.spend(8)?;
        if left.size() == 0 || right.size() == 0 {
            return Ok(Some(if left.size() == 0 { right.clone() } else { left.clone() }));
        }
        if left.plainly_differs_from(right, self)? {
            return Ok(None);
        }
        let work = 60 + 16 * (left.size() + right.size());
        self.effort += work;
        self.budget.spend(work)?;
        Ok(left.meet(right, self)?.map(Rc::new))
    }

    /// Distributes: `(a | b) & (c | d)` is `a&c | a&d | b&c | b&d`, less the pairs that are proved empty.
    pub(super) fn intersect_shapes<S: Shape<'a>>(
        &mut self,
        left: &[Rc<S>],
        right: &[Rc<S>],
        task: Task,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Rc<S>>, Stop> {
        let mut groups = Vec::with_capacity(left.len());
        for shape in left {
            let mut parts = Vec::new();
            for other in right {
                parts.extend(self.meet(shape, other)?);
            }
            // Each part lies within `shape`, so one that is all of it covers the others.
            if parts.len() > 1 && parts.contains(shape) {
                parts = vec![shape.clone()];
            }
            groups.push((shape.clone(), parts));
        }
        let task = Task { max_shapes: task.max_shapes.max(left.len() + right.len()), ..task };
        self.gather(groups, task, notes)
    }

    /// Takes one rival at a time: `shape - rival` is the union of `shape & violation` over the ways to fail the rival.
    ///
    /// Less `{required: [a, b]}`, a shape becomes "without `a`" and "without `b`". The parts may overlap. A shape that is
    /// proved apart from the rival stays whole, which is what keeps tagged unions from growing.
    pub(super) fn subtract_shapes<S: Shape<'a>>(
        &mut self,
        shapes: &mut Vec<Rc<S>>,
        rivals: &[Rc<S>],
        task: Task,
        notes: &mut Vec<Note>,
    ) -> Result<(), Stop> {
        for rival in rivals {
            let mut overlapping = Vec::new();
            for (index, shape) in shapes.iter().enumerate() {
                overlapping.extend(self.meet(shape, rival)?.map(|_| index));
            }
            if overlapping.is_empty() {
                continue;
            }
            let violations: Vec<Rc<S>> = rival.violations(self)?.into_iter().map(Rc::new).collect();
            let mut groups: Vec<_> = shapes.iter().map(|shape| (shape.clone(), vec![shape.clone()])).collect();
            for index in overlapping {
                let (shape, parts) = &mut groups[index];
                parts.clear();
                for violation in &violations {
                    parts.extend(self.meet(shape, violation)?);
                }
            }
            *shapes = self.gather(groups, Task { max_shapes: task.max_shapes.max(shapes.len()), ..task }, notes)?;
        }
        Ok(())
    }

    /// Collects the parts into which each shape was split, or a bound on them if they are too many.
    ///
    /// Parts lie within their shape, so the unsplit shapes are an upper bound, and any choice of parts is a lower one.
    fn gather<S: Shape<'a>>(
        &mut self,
        mut groups: Vec<(Rc<S>, Vec<Rc<S>>)>,
        task: Task,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Rc<S>>, Stop> {
        groups.retain(|(_, parts)| !parts.is_empty());
        let mut shapes: Vec<Rc<S>> = groups.iter().flat_map(|(_, parts)| parts).cloned().collect();
        remove_repeats(&mut shapes, self.budget)?;
        if shapes.len() <= task.max_shapes {
            return Ok(shapes);
        }
        let message = "the alternatives here overlap in too many ways, so some of their combinations are left out";
        notes.push(Note { place: task.place, types: S::TYPE, message });
        if task.side == Side::Upper {
            return Ok(groups.into_iter().map(|(whole, _)| whole).collect());
        }
        // Every shape keeps its best part before any keeps its second best.
        let mut ranked = Vec::new();
        for (whole, mut parts) in groups {
            parts.sort_by_cached_key(|part| part.loss(&whole));
            ranked.extend(parts.into_iter().enumerate());
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        shapes = ranked.into_iter().map(|(_, part)| part).collect();
        remove_repeats(&mut shapes, self.budget)?;
        shapes.truncate(task.max_shapes);
        Ok(shapes)
    }
}

/// Keeps the first of equal shapes, or only the one without conditions.
pub(super) fn remove_repeats<'a, S: Shape<'a>>(shapes: &mut Vec<Rc<S>>, budget: &Budget) -> Result<(), Exceeded> {
    if shapes.len() > 1 {
        budget.spend(shapes.iter().map(|shape| 16 + 8 * shape.size()).sum())?;
        let (mut seen, has_plain) = (HashSet::default(), shapes.iter().any(|shape| shape.size() == 0));
        shapes.retain(|shape| (shape.size() == 0) == has_plain && seen.insert(shape.clone()));
    }
    Ok(())
}

/// The counts within both bounds, if there are any.
pub(super) fn overlap(left: Bounds, right: Bounds) -> Option<Bounds> {
    Some(Bounds { min: left.min.max(right.min), max: left.max.min(right.max) }).filter(|both| both.min <= both.max)
}

/// The counts below `bounds`, and those above.
pub(super) fn outside(bounds: Bounds) -> impl Iterator<Item = Bounds> {
    let below = bounds.min.checked_sub(1).map(|max| Bounds { min: 0, max });
    let above = bounds.max.checked_add(1).map(|min| Bounds { min, ..Bounds::ANY });
    below.into_iter().chain(above)
}
