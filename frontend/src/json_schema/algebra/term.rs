//! Terms: boolean formulas over schemas, each stored once. A term always has its exact meaning.

use std::rc::Rc;

use super::{Algebra, Note, Progress, Types, Union};
use crate::json::{NodeId, Value, View};
use crate::json_schema::resolve::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);

impl TermId {
    /// Every value.
    pub const ANY: Self = Self(0);
    /// No value.
    pub const NOTHING: Self = Self(1);

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// A union that was given with the term.
    Known,
    /// A schema whose keywords are read at the first need.
    Schema(NodeId, Scope),
    /// The one value that is written at this node.
    Constant(NodeId),
    /// The order of the operands is the order of their keys.
    All(Rc<[TermId]>),
    Any(Rc<[TermId]>),
    ExactlyOne(Rc<[TermId]>),
    Not(TermId),
    /// A set that is only known to hold `lower` and to lie in `upper`.
    Between {
        lower: TermId,
        upper: TermId,
        note: Note,
    },
}

pub(super) struct Entry<'a> {
    pub term: Term,
    /// The schema that a warning about this term names.
    pub place: Option<NodeId>,
    /// How deep negations nest in the formula.
    pub negations: usize,
    /// What a [`Term::Schema`] says, once it is read.
    pub expansion: Option<TermId>,
    /// Which of the [`Lists`](crate::Lists) it is, if it is just one of them, perhaps with `null`, `true` or `false`.
    pub list: Option<usize>,
    /// Indexed by [`Side`](super::Side).
    pub progress: [Progress<'a>; 2],
}

impl<'a> Algebra<'a> {
    /// A new term, which the caller knows to differ from all others.
    pub fn push(&mut self, term: Term, place: Option<NodeId>) -> TermId {
        self.entries.push(Entry {
            term,
            place,
            negations: 0,
            expansion: None,
            list: None,
            progress: Default::default(),
        });
        TermId(self.entries.len() as u32 - 1)
    }

    fn intern(&mut self, term: Term, operands: &[TermId]) -> TermId {
        if let Some(&known) = self.formulas.get(&term) {
            return known;
        }
        let place = operands.iter().find_map(|operand| self.entries[operand.index()].place);
        let id = self.push(term.clone(), place);
        let inner = operands.iter().map(|operand| self.entries[operand.index()].negations).max().unwrap_or(0);
        self.entries[id.index()].negations = inner + usize::from(matches!(term, Term::Not(_)));
        self.formulas.insert(term, id);
        id
    }

    pub fn term(&self, id: TermId) -> &Term {
        &self.entries[id.index()].term
    }

    /// The schema that `id` comes from.
    pub fn place_of(&self, id: TermId) -> NodeId {
        self.entries[id.index()].place.unwrap_or_else(|| self.documents.root().id())
    }

    /// The term for `union`, which is exact.
    pub fn known(&mut self, union: Union<'a>, place: Option<NodeId>) -> TermId {
        let (id, union) = (self.push(Term::Known, place), Rc::new(union));
        self.entries[id.index()].progress = [Progress::Done(union.clone()), Progress::Done(union)];
        id
    }

    /// The term for all values of `types`.
    pub fn of_types(&mut self, types: Types) -> TermId {
        if let Some(&(_, known)) = self.whole_types.iter().find(|known| known.0 == types) {
            return known;
        }
        let term = self.known(Union::of(types), None);
        self.whole_types.push((types, term));
        term
    }

    /// `term`, for a keyword that some validators enforce and others ignore. It binds values of `types` only.
    ///
    /// A value must satisfy it, yet no value counts as failing it. So whatever is lowered is valid both ways, also under
    /// `not`, `if`, `oneOf` and `maxContains`.
    pub fn unless_negated(&mut self, term: TermId, types: Types, place: NodeId) -> TermId {
        let note = Note { place, types, message: "" };
        self.push(Term::Between { lower: term, upper: TermId::ANY, note }, Some(place))
    }

    /// Says that `term` is the `enum` at `values`, in a schema that says no more than its `types`. Returns whether that is
    /// kept apart, which it is only if the types take all its values.
    pub fn keep_apart(&mut self, term: TermId, values: Value<'_>, types: Types) -> bool {
        let is_taken = |value: Value<'_>| match value.view() {
            View::Null => types.meets(Types::NULL),
            _ => value.as_str().is_some() && types.meets(Types::STRING),
        };
        let is_flat = !self.lists.is_empty() && values.items().all(is_taken);
        self.entries[term.index()].list = is_flat.then(|| self.lists.vouch_for(values)).flatten();
        self.entries[term.index()].list.is_some()
    }

    /// Says that something depends on which values `term` has, and not only on its having some.
    pub(super) fn depend_on(&mut self, term: TermId) {
        self.entries[term.index()].list.into_iter().for_each(|list| self.lists.pin(list));
    }

    pub fn not(&mut self, operand: TermId) -> TermId {
        match (operand, self.term(operand)) {
            (TermId::ANY, _) => TermId::NOTHING,
            (TermId::NOTHING, _) => TermId::ANY,
            (_, &Term::Not(inner)) => inner,
            _ => self.intern(Term::Not(operand), &[operand]),
        }
    }

    /// The conjunction of two terms. It is flat and has no repeats, so that recursive schemas yield finitely many.
    pub fn both(&mut self, left: TermId, right: TermId) -> TermId {
        match (left, right) {
            (TermId::ANY, only) | (only, TermId::ANY) => only,
            (TermId::NOTHING, _) | (_, TermId::NOTHING) => TermId::NOTHING,
            _ if left == right => left,
            _ => {
                let mut operands = Vec::new();
                for side in [left, right] {
                    match self.term(side) {
                        Term::All(inner) => operands.extend_from_slice(inner),
                        _ => operands.push(side),
                    }
                }
                self.all(operands)
            }
        }
    }

    pub fn all(&mut self, operands: Vec<TermId>) -> TermId {
        self.junction(operands, TermId::ANY, TermId::NOTHING, Term::All)
    }

    pub fn any(&mut self, operands: Vec<TermId>) -> TermId {
        self.junction(operands, TermId::NOTHING, TermId::ANY, Term::Any)
    }

    pub fn exactly_one(&mut self, mut operands: Vec<TermId>) -> TermId {
        operands.retain(|&operand| operand != TermId::NOTHING);
        match operands[..] {
            [] => TermId::NOTHING,
            [only] => only,
            _ => self.intern(Term::ExactlyOne(operands.as_slice().into()), &operands),
        }
    }

    /// A conjunction or a disjunction, after the simplifications that need no look inside the operands.
    ///
    /// `all([a, ANY, a])` is `a`, and `all([a, not(a)])` is `NOTHING`. The order of the operands is kept.
    fn junction(
        &mut self,
        mut operands: Vec<TermId>,
        neutral: TermId,
        absorbing: TermId,
        make: fn(Rc<[TermId]>) -> Term,
    ) -> TermId {
        // Each entry remembers the last junction that held it, which finds repeats in one pass.
        self.junctions += 1;
        self.last_junction.resize(self.entries.len(), 0);
        let (last, now) = (&mut self.last_junction, self.junctions);
        operands.retain(|&operand| operand != neutral && std::mem::replace(&mut last[operand.index()], now) != now);
        let is_held = |operand: TermId| self.last_junction[operand.index()] == now;
        let meets_its_negation = |&operand: &TermId| matches!(self.term(operand), &Term::Not(inner) if is_held(inner));
        match operands[..] {
            _ if is_held(absorbing) || operands.iter().any(meets_its_negation) => absorbing,
            [] => neutral,
            [only] => only,
            _ => self.intern(make(operands.as_slice().into()), &operands),
        }
    }
}
