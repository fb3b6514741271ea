//! Automata for regexes with `&` and `~`, by Brzozowski's derivatives, which take both at any depth.
//!
//! A state is a term: what is left to match. `ab* & ~a` after `a` is `b* & ~""`. Lists are sorted sets, which keeps the
//! number of terms finite.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use maskwright_ir::{Budget, Exceeded, Interner};

use super::stops::Text;
use crate::lark::lex::scan::{self, Boundary, ScanState};
use crate::regex::{Node, NodeId, SetId, Tree};
use crate::text::Alphabet;

pub(super) type TermId = u32;

const NOTHING: TermId = 0;
const EMPTY: TermId = 1;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Nothing,
    Empty,
    Class(SetId),
    /// One class of the alphabet.
    Letter(u32),
    Then(TermId, TermId),
    Repeat(TermId, u32, Option<u32>),
    Any(Vec<TermId>),
    All(Vec<TermId>),
    Not(TermId),
}

/// Each class that a term can begin with, rising, and what is left after it.
type Moves = Rc<[(u32, TermId)]>;

pub(super) struct Terms<'a> {
    tree: &'a Tree,
    alphabet: Alphabet,
    budget: &'a Budget,
    terms: Interner<Term>,
    /// For each term, whether it takes the empty text, and how deep finding its moves recurses.
    facts: Vec<(bool, usize)>,
    term_of_node: Vec<TermId>,
    moves: HashMap<TermId, Moves>,
}

impl<'a> Terms<'a> {
    pub fn new(tree: &'a Tree, alphabet: Alphabet, budget: &'a Budget) -> Result<Self, Exceeded> {
        let (terms, facts, term_of_node, moves) = Default::default();
        let mut this = Self { tree, alphabet, budget, terms, facts, term_of_node, moves };
        this.intern(Term::Nothing)?;
        this.intern(Term::Empty)?;
        for id in tree.ids() {
            let of = |nodes: &[NodeId]| nodes.iter().map(|node| this.term_of_node[node.index()]).collect::<Vec<_>>();
            let parts = of(tree.node(id).children());
            let term = match *tree.node(id) {
                Node::Class(set) => this.intern(Term::Class(set))?,
                Node::Alternate(_) => this.any(parts)?,
                Node::Repeat { min, max, .. } => this.repeat(parts[0], min, max)?,
                Node::Look { negated: true, .. } => this.intern(Term::Not(parts[0]))?,
                Node::Look { body, .. } => this.all(of(tree.node(body).children()))?,
                _ => parts.iter().rev().try_fold(EMPTY, |rest, &part| this.then(part, rest))?,
            };
            this.term_of_node.push(term);
        }
        Ok(this)
    }

    pub fn of(&self, node: NodeId) -> TermId {
        self.term_of_node[node.index()]
    }

    pub fn can_be_empty(&self, node: NodeId) -> bool {
        self.is_nullable(self.of(node))
    }

    /// The minimal automaton of the texts of `term` but the empty one. All end in [`Boundary::START`].
    pub fn automaton(&mut self, term: TermId, is_lazy: bool) -> Result<Vec<ScanState>, Exceeded> {
        scan::explore((term, false), self.budget, |(term, has_read), number| {
            let end = (has_read && self.is_nullable(term)).then_some(Boundary::START);
            let moves = self.moves(if is_lazy && end.is_some() { NOTHING } else { term })?;
            let moves = moves.iter().map(|&(class, rest)| (class, number((rest, true)))).collect();
            Ok(ScanState { moves, end, restarts: Vec::new() })
        })
    }

    /// `body` before each of these `texts` of `ending`, and last, with the empty text, before its others.
    pub fn by_ending(
        &mut self,
        body: NodeId,
        ending: NodeId,
        texts: BTreeSet<Text>,
    ) -> Result<Vec<(TermId, Text)>, Exceeded> {
        let (mut pieces, mut others) = (Vec::new(), vec![self.of(ending)]);
        for text in texts {
            let spelled = text.iter().rev().try_fold(EMPTY, |rest, &class| {
                self.intern(Term::Letter(class)).and_then(|letter| self.then(letter, rest))
            })?;
            others.push(self.intern(Term::Not(spelled))?);
            pieces.push((self.then(self.of(body), spelled)?, text));
        }
        let others = self.all(others)?;
        pieces.push((self.then(self.of(body), others)?, Text::new()));
        Ok(pieces)
    }

    fn is_nullable(&self, term: TermId) -> bool {
        self.facts[term as usize].0
    }

    fn intern(&mut self, term: Term) -> Result<TermId, Exceeded> {
        let of = |term: &TermId| self.facts[*term as usize];
        let deepest = |parts: &[TermId]| 1 + parts.iter().map(|part| of(part).1).max().unwrap_or(0);
        let (facts, size) = match &term {
            Term::Nothing | Term::Class(_) | Term::Letter(_) => ((false, 0), 0),
            Term::Empty => ((true, 0), 0),
            Term::Then(first, rest) if of(first).0 => ((of(rest).0, of(rest).1.max(1 + of(first).1)), 0),
            Term::Then(first, _) => ((false, 1 + of(first).1), 0),
            Term::Repeat(body, min, _) => ((*min == 0, 1 + of(body).1), 0),
            Term::Any(parts) => ((parts.iter().any(|part| of(part).0), deepest(parts)), parts.len()),
            Term::All(parts) => ((parts.iter().all(|part| of(part).0), deepest(parts)), parts.len()),
            Term::Not(body) => ((!of(body).0, 1 + of(body).1), 0),
        };
        self.budget.spend(35 + 4 * size)?;
        self.budget.check_nesting(4 * facts.1)?;
        let id = self.terms.intern(term);
        self.facts.resize(self.terms.values().len(), facts);
        Ok(id)
    }

    fn then(&mut self, first: TermId, rest: TermId) -> Result<TermId, Exceeded> {
        match (first, rest) {
            (NOTHING, _) | (_, NOTHING) => Ok(NOTHING),
            (EMPTY, only) | (only, EMPTY) => Ok(only),
            _ => self.intern(Term::Then(first, rest)),
        }
    }

    fn repeat(&mut self, body: TermId, min: u32, max: Option<u32>) -> Result<TermId, Exceeded> {
        // Turns that read nothing make up any minimum.
        let min = if self.is_nullable(body) { 0 } else { min };
        if max == Some(0) { Ok(EMPTY) } else { self.intern(Term::Repeat(body, min, max)) }
    }

    fn any(&mut self, parts: Vec<TermId>) -> Result<TermId, Exceeded> {
        let inner = |part: &TermId| match &self.terms.values()[*part as usize] {
            Term::Any(inner) => inner.clone(),
            Term::Nothing => Vec::new(),
            _ => vec![*part],
        };
        self.list(parts.iter().flat_map(inner).collect(), Term::Any)
    }

    fn all(&mut self, parts: Vec<TermId>) -> Result<TermId, Exceeded> {
        if parts.contains(&NOTHING) { Ok(NOTHING) } else { self.list(parts, Term::All) }
    }

    fn list(&mut self, mut parts: Vec<TermId>, kind: fn(Vec<TermId>) -> Term) -> Result<TermId, Exceeded> {
        parts.sort_unstable();
        parts.dedup();
        match parts[..] {
            [] => Ok(NOTHING),
            [only] => Ok(only),
            _ => self.intern(kind(parts)),
        }
    }

    fn moves(&mut self, id: TermId) -> Result<Moves, Exceeded> {
        if let Some(known) = self.moves.get(&id) {
            return Ok(known.clone());
        }
        let (term, mut found) = (self.terms.values()[id as usize].clone(), Vec::new());
        match &term {
            Term::Nothing | Term::Empty => {}
            Term::Class(set) => {
                let holds = |first| char::from_u32(first).is_some_and(|it| self.tree.set(*set).contains(it));
                self.budget.spend(self.alphabet.runs().len())?;
                found.extend(self.alphabet.runs().filter(|run| holds(run.0)).map(|run| (run.2, EMPTY)));
            }
            &Term::Letter(class) => found.push((class, EMPTY)),
            Term::Then(..) => self.moves_of_sequence(id, &mut found)?,
            &Term::Repeat(body, min, max) => {
                let rest = self.repeat(body, min.saturating_sub(1), max.map(|max| max - 1))?;
                self.moves_before(body, rest, &mut found)?;
            }
            Term::Any(parts) | Term::All(parts) => {
                parts.iter().try_for_each(|&part| self.moves_before(part, EMPTY, &mut found))?;
            }
            &Term::Not(body) => {
                let mut inner = vec![NOTHING; self.alphabet.len()];
                self.moves(body)?.iter().for_each(|&(class, rest)| inner[class as usize] = rest);
                for (class, rest) in (0..).zip(inner) {
                    found.push((class, self.intern(Term::Not(rest))?));
                }
            }
        }
        self.budget.spend(16 * found.len())?;
        found.sort_unstable();
        let mut moves = Vec::new();
        for group in found.chunk_by(|a, b| a.0 == b.0) {
            let rests = group.iter().map(|step| step.1).collect();
            match &term {
                Term::All(parts) if parts.len() > group.len() => {}
                Term::All(_) => moves.push((group[0].0, self.all(rests)?)),
                _ => moves.push((group[0].0, self.any(rests)?)),
            }
        }
        Ok(self.moves.entry(id).or_insert(moves.into()).clone())
    }

    /// The moves of each part up to the first that must read something.
    fn moves_of_sequence(&mut self, mut id: TermId, found: &mut Vec<(u32, TermId)>) -> Result<(), Exceeded> {
        while let Term::Then(first, rest) = self.terms.values()[id as usize] {
            self.moves_before(first, rest, found)?;
            if !self.is_nullable(first) {
                return Ok(());
            }
            id = rest;
        }
        self.moves_before(id, EMPTY, found)
    }

    fn moves_before(&mut self, first: TermId, rest: TermId, found: &mut Vec<(u32, TermId)>) -> Result<(), Exceeded> {
        for &(class, left) in self.moves(first)?.iter() {
            found.push((class, self.then(left, rest)?));
        }
        Ok(())
    }
}
