//! Normalizes terms to unions of typed shapes.
//!
//! The items and members of a shape are terms again, normalized only when somebody asks, so cyclic references cost
//! nothing special. Where a union would explode, it is replaced by a bound on the [`Side`] that was asked for. Lowering
//! asks for the lower side and a negation asks for the opposite of its own, so narrowing is sound wherever it happens.
//!
//! | Word | Meaning |
//! |---|---|
//! | Term | A boolean formula over schemas. It always has its exact meaning. |
//! | Union | A set of values, type by type: what a term normalizes to. |
//! | Shape | A conjunction of conditions on one array or one object. A union lists them, so the top is a disjunction. |
//! | Proof | Normalizing a term's upper side to see whether it is empty. It may fail, which costs only spare shapes. |
//!
//! For example `{"properties": {"a": A}, "not": {"required": ["b"]}}` normalizes to all values of the other types and one
//! object shape, in which `a` holds the term of `A` and `b` holds `NOTHING`. `A` has not been read yet.

mod array;
mod constant;
mod object;
mod one_of;
mod shape;
mod strings;
mod term;
mod union;

use std::rc::Rc;

pub use array::{Array, Contains, Uniqueness};
use foldhash::{HashMap, HashSet};
use maskwright_ir::{Budget, Exceeded};
pub use object::{KeyRule, Keys, Object, Property, Witness};
pub use strings::{Strings, without};
use term::Entry;
pub use term::{Term, TermId};
pub use union::{Notation, Types, Union};

use super::JsonSchemaOptions;
use super::contents::Contents;
use super::resolve::{Documents, Scope};
use crate::json::NodeId;
use crate::{Diagnostic, Kind, Lists};

/// How many normalizations may be on the call stack. Deeper ones are restarted from the bottom of it.
const MAX_STACK: usize = 40;
/// How many levels of a value are searched for the proof that no such value exists.
const MAX_PROOF_DEPTH: u32 = 6;
/// How many shapes of one type an intersection may produce, unless its operands already have more.
const MAX_SHAPES: usize = 64;
/// How deep negations may nest in one term. A recursive schema under a negation would deepen them without end.
const MAX_NEGATIONS: usize = 4;
/// Each time that shapes have taken this much work, both allowances shrink.
const PATIENCE: usize = 4_000_000;

/// Which way a union may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// It may lack valid values.
    Lower,
    /// It may hold invalid values.
    Upper,
}

impl Side {
    fn opposite(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }
}

/// Why a union is not exact. It becomes a warning if the union is lowered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Note {
    pub place: NodeId,
    /// The types whose values may be wrong.
    pub types: Types,
    /// Empty where what is left out does not occur in practice.
    pub message: &'static str,
}

/// Why a normalization returned early.
pub enum Stop {
    Refused(Box<Diagnostic>),
    /// The stack is full, and this must be normalized first.
    TooDeep(TermId, Side),
    /// A proof needs a term that is still being normalized.
    Undecided,
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(Box::new(diagnostic))
    }
}

impl From<Exceeded> for Stop {
    fn from(exceeded: Exceeded) -> Self {
        Diagnostic::from(exceeded).into()
    }
}

#[derive(Default)]
enum Progress<'a> {
    #[default]
    Untouched,
    /// Begun at this depth of proof.
    Running(u32),
    Done(Rc<Union<'a>>),
}

/// What an operation on unions needs to know besides its operands.
#[derive(Clone, Copy)]
struct Task {
    side: Side,
    place: NodeId,
    max_shapes: usize,
}

/// Says what the keywords of a schema mean. The algebra knows no keyword.
pub trait Expand<'a> {
    /// The formula that `schema` stands for. It may add terms to `algebra`, and must not normalize any.
    fn expand(&mut self, schema: NodeId, scope: Scope, algebra: &mut Algebra<'a>) -> Result<TermId, Diagnostic>;
}

/// The terms of one compile, with all that is known about each.
pub struct Algebra<'a> {
    pub documents: &'a Documents,
    pub options: &'a JsonSchemaOptions,
    pub budget: &'a Budget,
    pub(super) contents: Contents<'a>,
    pub lists: Lists,
    /// It is taken out while it runs.
    keywords: Option<Box<dyn Expand<'a> + 'a>>,
    entries: Vec<Entry<'a>>,
    formulas: HashMap<Term, TermId>,
    whole_types: Vec<(Types, TermId)>,
    /// How many junctions were made, and for each term the last that held it.
    junctions: u32,
    last_junction: Vec<u32>,
    /// The work spent on shapes. Unlike the budget's figure it is the same in every run, whatever is cached.
    effort: usize,
    /// How many normalizations are on the call stack, and how many of them are proofs.
    stack: usize,
    proof_depth: u32,
    /// Terms whose proof was given up, and is not tried again.
    undecided: HashSet<TermId>,
    warnings: Vec<Diagnostic>,
    warned: HashSet<(NodeId, String)>,
}

impl<'a> Algebra<'a> {
    pub fn new(documents: &'a Documents, options: &'a JsonSchemaOptions, budget: &'a Budget) -> Self {
        let mut algebra = Self {
            documents,
            options,
            budget,
            contents: Contents::default(),
            lists: Lists::default(),
            keywords: None,
            whole_types: Vec::new(),
            entries: Vec::with_capacity(32),
            formulas: HashMap::default(),
            junctions: 0,
            last_junction: Vec::new(),
            effort: 0,
            stack: 0,
            proof_depth: 0,
            undecided: HashSet::default(),
            warnings: Vec::new(),
            warned: HashSet::default(),
        };
        let constants = [Types::ALL, Types::NONE].map(|types| algebra.known(Union::of(types), None));
        debug_assert_eq!(constants, [TermId::ANY, TermId::NOTHING]);
        algebra
    }

    /// Must be called before a [`Term::Schema`] is normalized.
    pub fn expand_with(&mut self, keywords: impl Expand<'a> + 'a) {
        self.keywords = Some(Box::new(keywords));
    }

    /// Warns about `place`, once.
    pub fn warn(&mut self, kind: Kind, place: NodeId, message: &str) {
        if self.warned.insert((place, message.to_owned())) {
            let warning = self.documents.place(Diagnostic::new(kind, message), place);
            // Finding a pointer walks the document. The next check of the budget sees the cost.
            _ = self.budget.spend(200 + 20 * warning.place.pointer.as_ref().map_or(0, String::len));
            self.warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Values that satisfy `term`: all of them, or else a warning says why not.
    pub fn values(&mut self, term: TermId) -> Result<Rc<Union<'a>>, Diagnostic> {
        self.lower_bound(term).inspect(|_| self.depend_on(term))
    }

    /// The list that `term` is, with its strings, for a caller that only spells them.
    pub fn as_list(&mut self, term: TermId) -> Result<Option<(usize, Rc<Union<'a>>)>, Diagnostic> {
        let union = if self.lists.is_empty() { None } else { Some(self.lower_bound(term)?) };
        Ok(self.entries[term.index()].list.zip(union))
    }

    /// The lower side of `term`, from the bottom of the call stack.
    ///
    /// A chain of references may be longer than the call stack. So when the stack is full, the term that was wanted waits
    /// here, marked as running so that a cycle through it is still seen, while the deepest one is normalized first. The
    /// next attempt finds that one done, and gets further.
    fn lower_bound(&mut self, term: TermId) -> Result<Rc<Union<'a>>, Diagnostic> {
        let (mut wanted, mut waiting) = ((term, Side::Lower), Vec::new());
        let union = loop {
            match self.union_of(wanted.0, wanted.1) {
                Ok(union) => match waiting.pop() {
                    Some(next) => wanted = next,
                    None => break union,
                },
                Err(Stop::TooDeep(deeper, side)) => {
                    *self.progress(wanted.0, wanted.1) = Progress::Running(0);
                    waiting.push(std::mem::replace(&mut wanted, (deeper, side)));
                    continue;
                }
                Err(Stop::Refused(refusal)) if refusal.place.span.is_some() => return Err(*refusal),
                Err(Stop::Refused(refusal)) => return Err(self.documents.place(*refusal, self.place_of(wanted.0))),
                Err(Stop::Undecided) => unreachable!("only a proof is left undecided, and it catches that"),
            }
            if let progress @ Progress::Running(_) = self.progress(wanted.0, wanted.1) {
                *progress = Progress::Untouched;
            }
        };
        for note in union.notes.iter().filter(|note| !note.message.is_empty()) {
            self.warn(Kind::Narrowed, note.place, note.message);
        }
        Ok(union)
    }

    /// Whether it can be proved that no value satisfies both terms.
    pub fn are_disjoint(&mut self, left: TermId, right: TermId) -> Result<bool, Diagnostic> {
        let both = self.both(left, right);
        match self.is_void(both) {
            Err(Stop::Refused(refusal)) => Err(*refusal),
            proof => Ok(proof.unwrap_or(false)),
        }
    }

    /// The conjunction of two terms, which is `known` itself if `further` excludes only what it excludes already. That
    /// lets a shape pass unchanged through a long list of conditions on other tags.
    fn refine(&mut self, known: TermId, further: TermId) -> Result<TermId, Stop> {
        if let &Term::Not(rival) = self.term(further)
            && known != TermId::ANY
        {
            let overlap = self.both(known, rival);
            if self.is_void(overlap)? {
                return Ok(known);
            }
        }
        Ok(self.both(known, further))
    }

    /// Whether it can be proved that no value satisfies `term`: that even its upper bound is empty. `false` is always safe.
    fn is_void(&mut self, term: TermId) -> Result<bool, Stop> {
        if let Progress::Done(union) = self.progress(term, Side::Upper) {
            return Ok(union.types() == Types::NONE);
        }
        if self.proof_depth == MAX_PROOF_DEPTH || self.undecided.contains(&term) {
            return Ok(false);
        }
        self.proof_depth += 1;
        let union = self.union_of(term, Side::Upper);
        self.proof_depth -= 1;
        match union {
            Ok(union) => Ok(union.types() == Types::NONE),
            Err(Stop::TooDeep(..) | Stop::Undecided) => {
                self.undecided.insert(term);
                Ok(false)
            }
            Err(refusal) => Err(refusal),
        }
    }

    fn progress(&mut self, term: TermId, side: Side) -> &mut Progress<'a> {
        &mut self.entries[term.index()].progress[side as usize]
    }

    /// [`union_of`](Self::union_of), for a caller that goes by the values.
    fn normalize(&mut self, term: TermId, side: Side) -> Result<Rc<Union<'a>>, Stop> {
        self.union_of(term, side).inspect(|_| self.depend_on(term))
    }

    /// The union of `term`, exact or bounded on `side`, computed once.
    ///
    /// Only a proof descends into the items and members of a value. So a running term that is met again at the same depth
    /// of proof is a cycle at one value, as in `{"allOf": [{"$ref": "#"}]}`. Met at a greater depth, it is plain recursion
    /// such as a tree, and the proof must do without it.
    fn union_of(&mut self, term: TermId, side: Side) -> Result<Rc<Union<'a>>, Stop> {
        match self.entries[term.index()].progress[side as usize] {
            Progress::Done(ref union) => return Ok(union.clone()),
            Progress::Running(depth) if depth == self.proof_depth => {
                // The standard gives such a cycle no meaning.
                let message =
                    "this schema refers to itself without descending into the value, so that branch accepts nothing";
                return Ok(self.give_up(term, side, message));
            }
            Progress::Running(_) => return Err(Stop::Undecided),
            Progress::Untouched if self.stack == MAX_STACK => return Err(Stop::TooDeep(term, side)),
            Progress::Untouched => {}
        }
        *self.progress(term, side) = Progress::Running(self.proof_depth);
        self.stack += 1;
        let result = self.evaluate(term, side);
        self.stack -= 1;
        *self.progress(term, side) = result.as_ref().map_or(Progress::Untouched, |union| Progress::Done(union.clone()));
        // An exact union serves both sides.
        if let Ok(exact) = &result
            && exact.notes.is_empty()
            && let other @ Progress::Untouched = self.progress(term, side.opposite())
        {
            *other = Progress::Done(exact.clone());
        }
        result
    }

    /// The bound that says nothing about `term`.
    #[cold]
    fn give_up(&self, term: TermId, side: Side, message: &'static str) -> Rc<Union<'a>> {
        let mut union = Union::of(if side == Side::Lower { Types::NONE } else { Types::ALL });
        union.note(Note { place: self.place_of(term), types: Types::ALL, message });
        Rc::new(union)
    }

    fn evaluate(&mut self, term: TermId, side: Side) -> Result<Rc<Union<'a>>, Stop> {
        self.budget.spend(100)?;
        let strain = self.effort / PATIENCE;
        if self.entries[term.index()].negations > MAX_NEGATIONS.saturating_sub(strain).max(1) {
            return Ok(self.give_up(
                term,
                side,
                "negations pile up here, so the values that depend on them are left out",
            ));
        }
        let task = Task { side, place: self.place_of(term), max_shapes: MAX_SHAPES >> strain.min(5) };
        match self.term(term).clone() {
            Term::Known => unreachable!("a known term is born normalized"),
            Term::Schema(..) => {
                let expansion = self.expansion(term)?;
                let union = self.union_of(expansion, side)?;
                self.entries[term.index()].list = self.entries[expansion.index()].list;
                Ok(union)
            }
            Term::Constant(node) => Ok(Rc::new(self.constants([self.documents.value(node)])?)),
            Term::All(operands) => self.conjoin(&operands, task),
            Term::ExactlyOne(_) | Term::Not(_) => self.conjoin(&[term], task),
            Term::Any(operands) => self.any_of(term, &operands, side),
            Term::Between { lower, upper, note } => {
                let mut bound = self.normalize(if side == Side::Lower { lower } else { upper }, side)?;
                Rc::make_mut(&mut bound).note(note);
                Ok(bound)
            }
        }
    }

    /// The formula that the keywords of `term` stand for, if it is a schema.
    fn expansion(&mut self, term: TermId) -> Result<TermId, Diagnostic> {
        let Entry { term: Term::Schema(node, scope), expansion, .. } = self.entries[term.index()] else {
            return Ok(term);
        };
        let expansion = match expansion {
            Some(known) => known,
            None => {
                let mut keywords = self.keywords.take().expect("expanding a schema normalizes nothing");
                let expansion = keywords.expand(node, scope, self);
                self.keywords = Some(keywords);
                expansion?
            }
        };
        self.entries[term.index()].expansion = Some(expansion);
        if let Entry { term: Term::All(_) | Term::Any(_) | Term::ExactlyOne(_), place, .. } =
            &mut self.entries[expansion.index()]
        {
            *place = Some(node);
        }
        Ok(expansion)
    }

    /// Applies each operand to what the earlier ones left. That context spares most of the cases of a negation.
    ///
    /// Alone, `not {kind: "a", x: X}` has a shape for each key that may be wrong. Subtracted from `{kind: "b"}` it changes
    /// nothing. So negations come last, and a lower bound takes away the upper bound of what they exclude.
    fn conjoin(&mut self, operands: &[TermId], task: Task) -> Result<Rc<Union<'a>>, Stop> {
        let mut so_far: Option<Rc<Union<'a>>> = None;
        let mut excluded = Vec::new();
        for &operand in operands {
            let expansion = self.expansion(operand)?;
            match self.term(expansion).clone() {
                Term::Not(rival) => excluded.push(rival),
                Term::ExactlyOne(branches) => so_far = Some(self.one_of(so_far.as_deref(), &branches, task)?),
                _ => {
                    let next = self.normalize(operand, task.side)?;
                    so_far = Some(match so_far {
                        Some(earlier) => Rc::new(self.intersect(&earlier, &next, task)?),
                        None => next,
                    });
                }
            }
        }
        let mut union = so_far.unwrap_or_else(|| Rc::new(Union::of(Types::ALL)));
        if !excluded.is_empty() {
            let rivals = self.unite(&excluded, task.side.opposite())?;
            self.subtract(Rc::make_mut(&mut union), &rivals, task)?;
        }
        Ok(union)
    }

    /// The union of `operands`, which is `term`. A list beside nothing but words, as in an optional enum, stays a list.
    fn any_of(&mut self, term: TermId, operands: &[TermId], side: Side) -> Result<Rc<Union<'a>>, Stop> {
        if self.lists.is_empty() {
            return self.unite(operands, side);
        }
        let unions = operands.iter().map(|&operand| self.union_of(operand, side)).collect::<Result<Vec<_>, _>>()?;
        let mut others = operands.iter().zip(&unions).filter(|(_, it)| it.types() != it.words || !it.notes.is_empty());
        match (others.next(), others.next()) {
            (Some((only, _)), None) => self.entries[term.index()].list = self.entries[only.index()].list,
            _ => operands.iter().for_each(|&operand| self.depend_on(operand)),
        }
        Ok(Rc::new(Union::unite(unions.iter().map(Rc::as_ref), self.budget)?))
    }

    fn unite(&mut self, operands: &[TermId], side: Side) -> Result<Rc<Union<'a>>, Stop> {
        Ok(match &self.normalize_each(operands, side)?[..] {
            [only] => only.clone(),
            unions => Rc::new(Union::unite(unions.iter().map(Rc::as_ref), self.budget)?),
        })
    }

    fn normalize_each(&mut self, terms: &[TermId], side: Side) -> Result<Vec<Rc<Union<'a>>>, Stop> {
        terms.iter().map(|&term| self.normalize(term, side)).collect()
    }
}
