//! Normalizes terms to unions of typed shapes.
//!
//! The items and members of a shape are terms again, normalized only when somebody asks, so cyclic references cost
//! nothing special. Where a union would explode, it is replaced by a bound on the [`Side`] that was asked for. Lowering
//! asks for the lower side and a negation asks for the opposite of its own, so narrowing is sound wherever it happens.

mod array;
mod object;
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
pub use union::{Types, Union};

use super::Options;
use super::keywords::Reader;
use super::resolve::Documents;
use crate::json::NodeId;
use crate::{Diagnostic, Kind};

/// How many normalizations may be on the call stack. Deeper ones are restarted from the bottom of it.
const MAX_STACK: usize = 40;
/// How many levels of a value are searched for the proof that no such value exists.
const MAX_PROOF_DEPTH: u32 = 6;
/// How many shapes of one type an intersection may produce, unless its operands already have more.
const MAX_SHAPES: usize = 64;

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

pub struct Algebra<'a> {
    pub documents: &'a Documents,
    pub options: &'a Options,
    pub budget: &'a Budget,
    pub reader: Reader<'a>,
    entries: Vec<Entry<'a>>,
    formulas: HashMap<Term, TermId>,
    junctions: u32,
    last_junction: Vec<u32>,
    stack: usize,
    proof_depth: u32,
    undecided: HashSet<TermId>,
    warnings: Vec<Diagnostic>,
    warned: HashSet<(NodeId, String)>,
}

impl<'a> Algebra<'a> {
    pub fn new(documents: &'a Documents, options: &'a Options, budget: &'a Budget) -> Self {
        let mut algebra = Self {
            documents,
            options,
            budget,
            reader: Reader::new(documents, budget),
            entries: Vec::with_capacity(32),
            formulas: HashMap::default(),
            junctions: 0,
            last_junction: Vec::new(),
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

    /// Warns about `place`, once.
    pub fn warn(&mut self, kind: Kind, place: NodeId, message: &str) {
        if self.warned.insert((place, message.to_owned())) {
            let warning = self.documents.place(Diagnostic::new(kind, message), place);
            // Finding a pointer walks the document. The next check of the budget sees the cost.
            _ = self.budget.spend(200 + 20 * warning.place.pointer.as_ref().map_or(0, String::len));
            self.warnings.push(warning);
        }
    }

    pub fn into_warnings(self) -> Vec<Diagnostic> {
        self.warnings
    }

    /// Values that satisfy `term`: all of them, or else a warning says why not.
    pub fn values(&mut self, term: TermId) -> Result<Rc<Union<'a>>, Diagnostic> {
        let (mut wanted, mut waiting) = ((term, Side::Lower), Vec::new());
        let union = loop {
            match self.normalize(wanted.0, wanted.1) {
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

    /// Whether it can be proved that no value satisfies `term`.
    fn is_void(&mut self, term: TermId) -> Result<bool, Stop> {
        if let Progress::Done(union) = self.progress(term, Side::Upper) {
            return Ok(union.types() == Types::NONE);
        }
        if self.proof_depth == MAX_PROOF_DEPTH || self.undecided.contains(&term) {
            return Ok(false);
        }
        self.proof_depth += 1;
        let union = self.normalize(term, Side::Upper);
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

    fn normalize(&mut self, term: TermId, side: Side) -> Result<Rc<Union<'a>>, Stop> {
        match self.entries[term.index()].progress[side as usize] {
            Progress::Done(ref union) => return Ok(union.clone()),
            Progress::Running(depth) if depth == self.proof_depth => return Ok(self.endless_cycle(term, side)),
            Progress::Running(_) => return Err(Stop::Undecided),
            Progress::Untouched if self.stack == MAX_STACK => return Err(Stop::TooDeep(term, side)),
            Progress::Untouched => {}
        }
        *self.progress(term, side) = Progress::Running(self.proof_depth);
        self.stack += 1;
        let result = self.evaluate(term, side);
        self.stack -= 1;
        *self.progress(term, side) = result.as_ref().map_or(Progress::Untouched, |union| Progress::Done(union.clone()));
        if let Ok(exact) = &result
            && exact.notes.is_empty()
            && let other @ Progress::Untouched = self.progress(term, side.opposite())
        {
            *other = Progress::Done(exact.clone());
        }
        result
    }

    /// The standard gives no meaning to a schema that applies itself to the same value again.
    #[cold]
    fn endless_cycle(&self, term: TermId, side: Side) -> Rc<Union<'a>> {
        let message = "this schema refers to itself without descending into the value, so that branch accepts nothing";
        let mut union = Union::of(if side == Side::Lower { Types::NONE } else { Types::ALL });
        union.note(Note { place: self.place_of(term), types: Types::ALL, message });
        Rc::new(union)
    }

    fn evaluate(&mut self, term: TermId, side: Side) -> Result<Rc<Union<'a>>, Stop> {
        self.budget.spend(100)?;
        let task = Task { side, place: self.place_of(term), max_shapes: MAX_SHAPES };
        match self.term(term).clone() {
            Term::Known => unreachable!("a known term is born normalized"),
            Term::Schema(..) => {
                let expansion = self.expansion(term)?;
                self.normalize(expansion, side)
            }
            Term::Constant(node) => Ok(Rc::new(self.constants([self.documents.value(node)])?)),
            Term::All(operands) => self.conjoin(&operands, task),
            Term::ExactlyOne(_) | Term::Not(_) => self.conjoin(&[term], task),
            Term::Any(operands) => {
                let unions = operands.iter().map(|&operand| self.normalize(operand, side));
                let unions = unions.collect::<Result<Vec<_>, _>>()?;
                Ok(Rc::new(Union::unite(unions.iter().map(Rc::as_ref), self.budget)?))
            }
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
        let expansion = expansion.map_or_else(|| self.read_keywords(self.documents.value(node), scope), Ok)?;
        self.entries[term.index()].expansion = Some(expansion);
        Ok(expansion)
    }

    /// Applies each operand to what the earlier ones left. That context spares most of the cases of a negation.
    fn conjoin(&mut self, operands: &[TermId], task: Task) -> Result<Rc<Union<'a>>, Stop> {
        let mut so_far: Option<Rc<Union<'a>>> = None;
        let mut excluded = Vec::new();
        for &operand in operands {
            let expansion = self.expansion(operand)?;
            so_far = Some(match (self.term(expansion).clone(), so_far) {
                (Term::Not(rival), kept) => {
                    excluded.push(rival);
                    so_far = kept;
                    continue;
                }
                (Term::ExactlyOne(branches), context) => self.one_of(context.as_deref(), &branches, task)?,
                (_, None) => self.normalize(operand, task.side)?,
                (_, Some(left)) => {
                    let right = self.normalize(operand, task.side)?;
                    Rc::new(self.intersect(&left, &right, task)?)
                }
            });
        }
        let mut union = so_far.unwrap_or_else(|| Rc::new(Union::of(Types::ALL)));
        for rival in excluded {
            let rival = self.normalize(rival, task.side.opposite())?;
            self.subtract(Rc::make_mut(&mut union), &rival, task)?;
        }
        Ok(union)
    }

    /// Each branch, less the other branches where it overlaps them.
    fn one_of(&mut self, context: Option<&Union<'a>>, branches: &[TermId], task: Task) -> Result<Rc<Union<'a>>, Stop> {
        let mut sides =
            |side| branches.iter().map(|&branch| self.normalize(branch, side)).collect::<Result<Vec<_>, _>>();
        let (wanted, rivals) = (sides(task.side)?, sides(task.side.opposite())?);
        let share = Task { max_shapes: (task.max_shapes / branches.len()).max(1), ..task };
        let mut parts = Vec::with_capacity(branches.len());
        for (index, branch) in wanted.iter().enumerate() {
            let mut part = match context {
                Some(context) => self.intersect(context, branch, task)?,
                None => Union::clone(branch),
            };
            for rival in rivals[..index].iter().chain(&rivals[index + 1..]) {
                self.subtract(&mut part, rival, share)?;
            }
            parts.push(part);
        }
        Ok(Rc::new(Union::unite(parts.iter(), self.budget)?))
    }
}
