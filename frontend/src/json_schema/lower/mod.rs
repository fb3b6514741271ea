//! Spells the unions of the algebra as rules.
//!
//! Each array or object shape is a rule, built from a queue so that nothing recurses. Counts are ticks and obligations
//! are states, so their lookahead is derived, and the passes trim what cannot finish. Only any key order and uniqueness
//! use effects, which must look ahead themselves: see [`productive`].

mod any_order;
mod array;
mod canonical;
mod content;
mod key_trie;
mod members;
mod object;
mod productive;
mod scalar;
mod spaced;
mod spacing;
mod styled;
mod undeclared;
mod unique;
mod writer;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use maskwright_ir::{Accept, AutomatonBuilder, Label, Rule, RuleId, StateId};

use self::key_trie::Exits;
use self::productive::Built;
pub use self::scalar::list;
use self::spacing::{Escaping, Spacing};
pub use self::styled::Writing;
use self::writer::Writer;
use super::KeyOrder;
use super::algebra::{Algebra, Array, Object, Term, TermId, Types, Union};
use crate::json::NodeId;
use crate::text::Language;
use crate::{Context, Diagnostic, Kind};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Container<'a> {
    Array(Rc<Array>),
    Object(Rc<Object<'a>>),
    /// One of the others, in a form of the style.
    Styled(Box<Container<'a>>, styled::FormId),
}

/// A rule that is declared and waits to be built.
struct Job<'a> {
    rule: RuleId,
    container: Container<'a>,
    /// The first term that had this shape, and the job that asked for it.
    term: TermId,
    parent: Option<usize>,
    /// How many arrays and objects are open inside it. It stays 0 unless depth is capped.
    depth: u32,
    /// Whether other shapes of its union may begin alike, and has had no listed value yet that may tell it from them.
    awaits_tag: bool,
}

struct Lowerer<'l, 'a, 'c> {
    algebra: &'l mut Algebra<'a>,
    context: &'l mut Context<'c>,
    writing: &'l Writing,
    spacing: Spacing,
    escaping: Escaping,
    key_order: KeyOrder,
    /// By the address of a union, which the algebra keeps alive, the depth, and the position in the style.
    values: HashMap<(usize, u32, Option<usize>), Option<RuleId>>,
    containers: HashMap<(Container<'a>, u32), RuleId>,
    jobs: Vec<Job<'a>>,
    current: Option<usize>,
    built: Vec<Built>,
    /// Rules that are known to match nothing.
    barren: HashSet<RuleId>,
    exits: Exits,
    contents: HashMap<(NodeId, Language), Option<RuleId>>,
    used_contents: HashSet<NodeId>,
    states: usize,
    /// How many more states may go into comparing arrays and objects.
    comparing_room: usize,
}

/// Lowers the root of the schema.
pub fn lower<'a>(
    algebra: &mut Algebra<'a>,
    root: TermId,
    writing: &Writing,
    context: &mut Context<'_>,
) -> Result<RuleId, Diagnostic> {
    let options = algebra.options;
    let (spacing, escaping) = Spacing::of(algebra, context)?;
    let mut lowerer = Lowerer {
        algebra,
        context,
        writing,
        spacing,
        escaping,
        key_order: options.key_order,
        values: HashMap::default(),
        containers: HashMap::default(),
        jobs: Vec::new(),
        current: None,
        built: Vec::new(),
        barren: HashSet::default(),
        exits: Exits::default(),
        contents: HashMap::default(),
        used_contents: HashSet::default(),
        states: 0,
        comparing_room: canonical::STATES_IN_ALL,
    };
    let start = lowerer.value(root)?;
    lowerer.run_jobs()?;
    lowerer.refuse_unused_contents()?;
    lowerer.refuse_if_narrowed_to_nothing(start)?;
    for built in lowerer.built {
        context.module.define(built.id, built.rule);
    }
    Ok(start.unwrap_or_else(|| context.module.declare()))
}

fn share_a_key(objects: &[Rc<Object<'_>>]) -> bool {
    let mut names = HashSet::default();
    objects.len() > 1 && objects.iter().flat_map(|object| &object.properties).any(|it| !names.insert(it.name))
}

impl<'a> Lowerer<'_, 'a, '_> {
    fn run_jobs(&mut self) -> Result<(), Diagnostic> {
        let mut next = 0;
        loop {
            while next < self.jobs.len() {
                self.build(next)?;
                next += 1;
            }
            let misled = self.take_misled_jobs()?;
            if misled.is_empty() {
                return Ok(());
            }
            misled.into_iter().try_for_each(|job| self.build(job))?;
        }
    }

    /// An empty first mask must mean that the schema is unsatisfiable, and not that all its values were left out.
    fn refuse_if_narrowed_to_nothing(&self, start: Option<RuleId>) -> Result<(), Diagnostic> {
        let Some(cause) = self.algebra.warnings().iter().find(|warning| warning.kind == Kind::Narrowed) else {
            return Ok(());
        };
        match start {
            Some(start) if !self.barren_rules()?.contains(&start) => Ok(()),
            _ => {
                let message = format!("{}, and no value is left", cause.message);
                Err(Diagnostic { kind: Kind::Unsupported, message, ..cause.clone() }
                    .with_help("simplify this part of the schema"))
            }
        }
    }

    fn build(&mut self, job: usize) -> Result<(), Diagnostic> {
        self.current = Some(job);
        let mut writer = Writer::new(self.spacing);
        let (name, written) = match self.without_excluded(self.jobs[job].container.clone())? {
            Container::Array(array) => ("array", self.array(&array, &mut writer)),
            Container::Object(object) => ("object", self.object(&object, &mut writer)),
            Container::Styled(shape, form) => ("arguments", self.styled(&shape, form, &mut writer)),
        };
        written.map_err(|error| match error.place.span {
            Some(_) => error,
            None => self.algebra.documents.place(error, self.place()),
        })?;
        let (rule, quorums) = writer.finish(name);
        self.keep(Built { id: self.jobs[job].rule, rule, job: Some(job), quorums })
    }

    fn keep(&mut self, built: Built) -> Result<(), Diagnostic> {
        let automaton = built.rule.automaton();
        self.states += automaton.state_count();
        self.context.budget.check_states(self.states)?;
        self.context.budget.spend(50 + 20 * automaton.all_edges().len())?;
        self.built.push(built);
        Ok(())
    }

    /// Checks the size of a rule while it grows.
    fn check_size(&self, writer: &Writer) -> Result<(), Diagnostic> {
        self.context.budget.spend(16)?;
        Ok(self
            .context
            .budget
            .check_automaton(self.states + writer.automaton.state_count(), writer.automaton.edge_count())?)
    }

    /// The schema of the shape that is being built.
    fn place(&self) -> NodeId {
        self.algebra.place_of(self.current.map_or(TermId::ANY, |job| self.jobs[job].term))
    }

    fn narrowed(&mut self, message: &str) {
        self.algebra.warn(Kind::Narrowed, self.place(), message);
    }

    /// The rule for a value inside the current container, unless it is known that there is no such value.
    fn value(&mut self, term: TermId) -> Result<Option<RuleId>, Diagnostic> {
        if let Some((list, union)) = self.algebra.as_list(term)? {
            let may_be_tag = self.take_tag();
            let strings = || {
                let strings = Union { words: Types::NONE, ..Union::clone(&union) };
                scalar::literals(&strings, self.context.budget).map(AutomatonBuilder::finish)
            };
            if let Some(socket) = self.algebra.lists.socket(list, may_be_tag, &mut self.context.module, strings)? {
                return self.literals_or(&Union::of(union.words), vec![socket]);
            }
        }
        let union = self.algebra.values(term)?;
        if union.types() == Types::STRING && union.strings.is_listed() {
            self.take_tag();
        }
        let depth = self.current.map_or(0, |job| self.jobs[job].depth);
        let is_cut = self.algebra.options.max_depth.is_some_and(|cap| depth >= cap) && self.is_endless(term)?;
        let key = (Rc::as_ptr(&union).addr(), if is_cut { u32::MAX } else { depth }, self.position());
        let rule = match self.values.get(&key) {
            Some(&known) => known,
            None => {
                let rule = self.written(&union, term, (!is_cut).then_some(depth))?;
                self.values.insert(key, rule);
                rule
            }
        };
        Ok(rule.filter(|rule| !self.barren.contains(rule)))
    }

    /// Whether the current container still awaited a tag.
    fn take_tag(&mut self) -> bool {
        self.current.is_some_and(|job| std::mem::take(&mut self.jobs[job].awaits_tag))
    }

    /// Whether the schema lets `term` nest without end: it takes any value, or it lies inside itself.
    fn is_endless(&mut self, term: TermId) -> Result<bool, Diagnostic> {
        let union = self.algebra.values(term)?;
        for job in std::iter::successors(self.current, |&job| self.jobs[job].parent) {
            if Rc::ptr_eq(&union, &self.algebra.values(self.jobs[job].term)?) {
                return Ok(true);
            }
            self.context.budget.spend(8)?;
        }
        Ok(term == TermId::ANY)
    }

    /// Without a `depth`, arrays and objects are left out.
    fn union(&mut self, union: &Union<'a>, term: TermId, depth: Option<u32>) -> Result<Option<RuleId>, Diagnostic> {
        let place = self.algebra.place_of(term);
        let mut callees = self.scalar_rules(union, place)?;
        if let Some(depth) = depth {
            let (arrays, first_job) = (union.arrays.iter().cloned().map(Container::Array), self.jobs.len());
            for container in arrays.chain(union.objects.iter().cloned().map(Container::Object)) {
                callees.push(self.container(container, term, depth));
            }
            let has_rivals = union.arrays.len() > 1 || share_a_key(&union.objects);
            self.jobs[first_job..].iter_mut().for_each(|job| job.awaits_tag = has_rivals);
        }
        let is_exact = union.notes.iter().all(|note| note.message.is_empty());
        let rule = self.literals_or(union, callees)?;
        if rule.is_none() && depth.is_some() && is_exact && matches!(self.algebra.term(term), Term::Schema(..)) {
            self.algebra.warn(Kind::Unsatisfiable, place, "no value satisfies this schema");
        }
        Ok(rule)
    }

    /// The rule for the words and listed strings of `union`, and the texts of `callees`.
    fn literals_or(&mut self, union: &Union<'a>, callees: Vec<RuleId>) -> Result<Option<RuleId>, Diagnostic> {
        let mut automaton = match (scalar::has_literals(union), &callees[..]) {
            (false, []) => return Ok(None),
            (false, &[only]) => return Ok(Some(only)),
            (false, _) => AutomatonBuilder::default(),
            (true, _) => scalar::literals(union, self.context.budget)?,
        };
        if !callees.is_empty() {
            let end = automaton.state();
            automaton.set_accept(end, Accept::Yes);
            callees.into_iter().for_each(|callee| automaton.edge(StateId::START, Label::call(callee), end));
        }
        let id = self.context.module.declare();
        self.keep(Built { id, rule: Rule::own("value", automaton.finish()), job: None, quorums: None })?;
        Ok(Some(id))
    }

    /// Makes the current rule the union of `variants` of its shape.
    fn either(&mut self, variants: impl Iterator<Item = Container<'a>>, writer: &mut Writer) {
        let Some(job) = self.current else { return };
        let (term, outer_depth) = (self.jobs[job].term, self.jobs[job].depth.saturating_sub(1));
        for variant in variants {
            writer.automaton.edge(StateId::START, Label::call(self.container(variant, term, outer_depth)), writer.end);
        }
    }

    fn container(&mut self, container: Container<'a>, term: TermId, outer_depth: u32) -> RuleId {
        let depth = outer_depth + u32::from(self.algebra.options.max_depth.is_some());
        *self.containers.entry((container, depth)).or_insert_with_key(|(container, _)| {
            let rule = self.context.module.declare();
            self.jobs.push(Job {
                rule,
                container: container.clone(),
                term,
                parent: self.current,
                depth,
                awaits_tag: false,
            });
            rule
        })
    }
}
