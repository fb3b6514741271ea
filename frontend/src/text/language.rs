//! Regular sets of texts, with their boolean operations.

use std::any::TypeId;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use maskwright_ir::{Bounds, Budget, Exceeded, Label, Leaf, Lengths, Rule, RuleId, StateId};

use super::determinize::Origin;
use super::graph::{Graph, Operation};
use super::spell::{PlainUtf8, Spelling};
use super::{gaps, lookaround};
use crate::pattern::{self, Dialect, Flags, Nfa, NodeId, Tree};
use crate::{Context, Diagnostic};

/// The work spent on determinizing before a graph is kept as it is: this much, and more for each step of the graph.
const PATIENCE: u64 = 5_000_000;
const PATIENCE_PER_STEP: u64 = 384;
const MOST_PATIENCE: u64 = 50_000_000;

/// A regular set of texts: an automaton over code points, and bounds on the length that cost no states.
///
/// The automaton is minimal, unless making it deterministic would explode. Equal values are equal sets, but a length
/// that one holds in its bounds the other may hold in its states.
#[derive(Clone, Debug)]
pub struct Language {
    shared: Arc<Shared>,
    length: Bounds,
}

#[derive(Debug)]
struct Shared {
    graph: Graph,
    hash: u64,
    is_too_wide: bool,
}

impl Language {
    /// Every text.
    pub fn any() -> Self {
        static ANY: LazyLock<Language> = LazyLock::new(|| Language::share(Graph::constant(true)));
        ANY.clone()
    }

    /// No text.
    pub fn nothing() -> Self {
        static NOTHING: LazyLock<Language> = LazyLock::new(|| Language::share(Graph::constant(false)));
        NOTHING.clone()
    }

    /// Exactly these texts.
    pub fn literals<'a>(texts: impl IntoIterator<Item = &'a str>, budget: &Budget) -> Result<Self, Exceeded> {
        Self::reduce(Graph::trie(texts.into_iter().collect(), budget)?, &[], budget)
    }

    /// The texts that `pattern` accepts: as a whole, or in [`Dialect::Search`] anywhere.
    pub fn pattern(pattern: &str, dialect: Dialect, budget: &Budget) -> Result<Self, Diagnostic> {
        let make = |budget: &Budget| {
            let mut tree = Tree::default();
            let root = tree.parse(pattern, dialect, Flags::default(), budget)?;
            let mut root = pattern::simplify(&mut tree, root, budget)?;
            if dialect == Dialect::Search {
                root = gaps::tighten(&mut tree, root);
                root = pattern::anywhere(&mut tree, root);
            }
            let (root, length) = pattern::extract_length(&mut tree, root);
            Ok(Self::of_tree(&tree, root, budget)?.with_length(length))
        };
        budget.cached((pattern.to_owned(), dialect), make, |language| pattern.len() + language.bytes())
    }

    /// The texts that `root` matches as a whole.
    pub fn of_tree(tree: &Tree, root: NodeId, budget: &Budget) -> Result<Self, Exceeded> {
        let (graph, origins) = lookaround::fold(&Nfa::new(tree, root, budget)?, tree, budget)?;
        Self::reduce(graph, &origins, budget)
    }

    fn reduce(graph: Graph, origins: &[Origin], budget: &Budget) -> Result<Self, Exceeded> {
        let mut graph = graph.trim();
        if !graph.is_deterministic() {
            let patience = MOST_PATIENCE.min(PATIENCE + PATIENCE_PER_STEP * graph.steps.len() as u64);
            graph = budget.attempt(patience, || graph.determinize(origins, budget))?.unwrap_or(graph);
        }
        Ok(Self::share(graph.minimize(budget)?))
    }

    fn share(graph: Graph) -> Self {
        let hash = foldhash::fast::FixedState::default().hash_one(&graph);
        Self { shared: Arc::new(Shared { is_too_wide: graph.is_too_wide(), graph, hash }), length: Bounds::ANY }
    }

    fn graph(&self) -> &Graph {
        &self.shared.graph
    }

    /// An estimate of the memory that this language holds, with the spare room of its vectors.
    pub(crate) fn bytes(&self) -> usize {
        let graph = self.graph();
        256 + 10 * graph.state_count() + 16 * graph.steps.len() + 24 * graph.alphabet.runs().len()
    }

    /// The texts of this language whose number of code points is within `length`.
    pub fn with_length(&self, length: Bounds) -> Self {
        let length = Bounds { min: self.length.min.max(length.min), max: self.length.max.min(length.max) };
        if length.min > length.max { Self::nothing() } else { Self { shared: self.shared.clone(), length } }
    }

    /// The bounds that are kept beside the automaton.
    pub fn length(&self) -> Bounds {
        self.length
    }

    /// Whether the automaton takes every text, so that only [`length`](Self::length) constrains.
    pub fn limits_only_length(&self) -> bool {
        let graph = self.graph();
        graph.accepts == [true] && graph.steps.len() == graph.alphabet.len()
    }

    /// Whether this is plainly every text.
    pub fn is_any(&self) -> bool {
        self.limits_only_length() && self.length == Bounds::ANY
    }

    fn has_empty_graph(&self) -> bool {
        self.graph().accepts == [false]
    }

    /// Whether there is no text.
    pub fn is_empty(&self, budget: &Budget) -> Result<bool, Exceeded> {
        if self.length == Bounds::ANY || self.limits_only_length() {
            return Ok(self.has_empty_graph());
        }
        Ok(self.lengths(budget)?.of_state(StateId::START).least_within(self.length).is_none())
    }

    fn lengths(&self, budget: &Budget) -> Result<Arc<Lengths>, Exceeded> {
        let skeleton = || self.graph().automaton(|_| Label::byte(0).ticking());
        let measure = |budget: &Budget| Lengths::of(&skeleton(), budget).map(Arc::new);
        budget.cached(self.without_length(), measure, |lengths| self.bytes() + lengths.bytes())
    }

    /// Whether `text` is a member.
    pub fn contains(&self, text: &str) -> bool {
        let length = u32::try_from(text.chars().count()).unwrap_or(Bounds::UNLIMITED);
        (self.length.min..=self.length.max).contains(&length) && self.graph().contains(text)
    }

    /// The texts in both languages.
    pub fn intersect(&self, other: &Self, budget: &Budget) -> Result<Self, Exceeded> {
        let both = match (self.limits_only_length(), other.limits_only_length()) {
            (true, _) => other.clone(),
            (_, true) => self.clone(),
            _ => self.without_length().product(&other.without_length(), Operation::Intersect, budget)?,
        };
        Ok(both.with_length(self.length).with_length(other.length))
    }

    /// The texts in either language.
    pub fn union(&self, other: &Self, budget: &Budget) -> Result<Self, Exceeded> {
        if self.is_any() || other.has_empty_graph() || self == other {
            Ok(self.clone())
        } else if other.is_any() || self.has_empty_graph() {
            Ok(other.clone())
        } else if self.length == other.length {
            let either = self.without_length().product(&other.without_length(), Operation::Union, budget)?;
            Ok(either.with_length(self.length))
        } else {
            self.product(other, Operation::Union, budget)
        }
    }

    /// The texts of this language that are not in `other`.
    pub fn subtract(&self, other: &Self, budget: &Budget) -> Result<Self, Exceeded> {
        // A bound of `other` that this language already obeys need not be unrolled.
        let min = if other.length.min <= self.length.min { 0 } else { other.length.min };
        let max = if other.length.max >= self.length.max { Bounds::UNLIMITED } else { other.length.max };
        Ok(match (other.limits_only_length(), min, max) {
            _ if other.has_empty_graph() => self.clone(),
            (true, 0, Bounds::UNLIMITED) => Self::nothing(),
            (true, 0, max) => self.with_length(Bounds { min: max + 1, ..Bounds::ANY }),
            (true, min, Bounds::UNLIMITED) => self.with_length(Bounds { max: min - 1, ..Bounds::ANY }),
            _ => {
                let other = other.without_length().with_length(Bounds { min, max });
                self.without_length().product(&other, Operation::Subtract, budget)?.with_length(self.length)
            }
        })
    }

    /// The texts outside this language.
    pub fn complement(&self, budget: &Budget) -> Result<Self, Exceeded> {
        Self::any().subtract(self, budget)
    }

    /// The same texts, with the bounds on the length counted in the states.
    pub fn unrolled(&self, budget: &Budget) -> Result<Self, Exceeded> {
        match self.length {
            Bounds::ANY => Ok(self.clone()),
            length => Self::reduce(self.graph().unroll(length, budget)?, &[], budget),
        }
    }

    fn without_length(&self) -> Self {
        Self { shared: self.shared.clone(), length: Bounds::ANY }
    }

    fn product(&self, other: &Self, operation: Operation, budget: &Budget) -> Result<Self, Exceeded> {
        let make = |budget: &Budget| {
            let (left, right) = (self.unrolled(budget)?, other.unrolled(budget)?);
            let deterministic = match operation == Operation::Subtract && !right.graph().is_deterministic() {
                true => Some(right.graph().determinize(&[], budget)?),
                false => None,
            };
            let right = deterministic.as_ref().unwrap_or(right.graph());
            Self::reduce(left.graph().product(right, operation, budget)?, &[], budget)
        };
        let bytes = |product: &Self| self.bytes() + other.bytes() + product.bytes();
        budget.cached((self.clone(), other.clone(), operation), make, bytes)
    }

    /// A rule for the UTF-8 of these texts. The first byte of each character ticks.
    pub fn utf8(&self, budget: &Budget) -> Result<Rule, Exceeded> {
        Ok(Rule::shared("text", self.leaf::<PlainUtf8>(budget)?).counted(self.length))
    }

    /// The automaton in a spelling, without the bounds on the length.
    pub(crate) fn leaf<S: Spelling>(&self, budget: &Budget) -> Result<Arc<Leaf>, Exceeded> {
        let key = (self.without_length(), TypeId::of::<S>());
        let spell = |budget: &Budget| self.graph().spell::<S>(None, budget).map(Leaf::new);
        budget.cached(key, spell, |leaf| self.bytes() + leaf.bytes())
    }

    /// Adds a rule for the texts of [`utf8`](Self::utf8), which calls other rules where one leaf would be huge.
    pub fn add_utf8(&self, context: &mut Context<'_>) -> Result<RuleId, Exceeded> {
        self.add::<PlainUtf8>("text", context)
    }

    /// Adds a rule for these texts in a spelling.
    pub(crate) fn add<S: Spelling>(&self, name: &'static str, context: &mut Context<'_>) -> Result<RuleId, Exceeded> {
        let (graph, budget) = (self.graph(), context.budget);
        let rule = match self.shared.is_too_wide {
            true => Rule::own(name, graph.spell::<S>(Some(&mut context.module), budget)?),
            false => Rule::shared(name, self.leaf::<S>(budget)?),
        };
        Ok(context.module.add(rule.counted(self.length)))
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        let same_graph = || Arc::ptr_eq(&self.shared, &other.shared) || self.graph() == other.graph();
        self.length == other.length && self.shared.hash == other.shared.hash && same_graph()
    }
}

impl Eq for Language {}

impl Hash for Language {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.shared.hash, self.length).hash(hasher);
    }
}
