//! The pipeline: a constraint through its frontend, the passes and the back end.

mod cache;
mod composite;
mod constructors;
mod diagnostic;
mod lower;
mod parts;
mod recent;
mod template;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use maskwright_backend_cpu::Tables;
use maskwright_frontend::{Lists, Resolver};
use maskwright_ir::{Analyzed, Budget, Interrupt};

pub use self::cache::{CacheStats, GrammarCache};
pub(crate) use self::diagnostic::refusal;
#[cfg(feature = "tools")]
pub(crate) use self::diagnostic::refusal_in;
pub(crate) use self::lower::Lowering;
use self::parts::PartCache;
use crate::constraint::diagnostic::Report;
use crate::{Cancellation, CompileError, Constraint, Grammar, Limits, Place, Warning, WarningKind, files};

/// Compiles constraints under chosen [`Limits`], with a way to cancel and a way to find other documents.
///
/// The constructors of [`Grammar`] use the default compiler, which reads no file.
///
/// A compiler keeps the automata of patterns and numbers, and the tables of large schemas, for later grammars, within
/// [`Limits::cache_bytes`]. That saves time and changes no result. Clones share that cache, and a new compiler shares
/// the default compiler's.
///
/// ```
/// use maskwright::{Cancellation, Compiler, Constraint, ErrorKind};
///
/// let cancellation = Cancellation::new();
/// let compiler = Compiler::new().cancellation(cancellation.clone());
/// let action = Constraint::choice(["attack", "flee"]);
/// assert!(compiler.compile(&action).is_ok());
///
/// cancellation.cancel();
/// assert_eq!(compiler.compile(&action).unwrap_err().kind(), ErrorKind::Cancelled);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Compiler {
    limits: Limits,
    interrupt: Option<Interrupt>,
    resolver: Option<Arc<Resolver>>,
    parts: Arc<PartCache>,
}

impl Default for Compiler {
    fn default() -> Self {
        static DEFAULT: LazyLock<Compiler> = LazyLock::new(|| {
            let limits = Limits::default();
            Compiler { limits, interrupt: None, resolver: None, parts: PartCache::new(limits.cache_bytes) }
        });
        DEFAULT.clone()
    }
}

/// A constraint after the passes.
pub(crate) struct Analysis {
    pub(crate) analyzed: Analyzed,
    pub(crate) warnings: Vec<Warning>,
    /// The constraint, with the documents that the resolver found.
    pub(crate) constraint: Constraint,
    negated_ids: Vec<(u32, u32)>,
    /// Those of a large schema, with their rules.
    lists: Option<Lists>,
}

impl Compiler {
    /// A compiler with the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// What each compile may use. With another [`cache_bytes`](Limits::cache_bytes), the compiler has a cache of its own.
    pub fn limits(self, limits: Limits) -> Self {
        let keeps_cache = limits.cache_bytes == self.parts.max_bytes();
        Self { limits, parts: if keeps_cache { self.parts } else { PartCache::new(limits.cache_bytes) }, ..self }
    }

    /// An estimate of the bytes in the compiler's cache.
    pub fn cached_bytes(&self) -> usize {
        self.parts.bytes()
    }

    /// Once this switch is thrown, compiles end with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        self.cancel_when(move || cancellation.is_cancelled())
    }

    /// Cancels a compile once `should_stop` says so, as at a deadline. It is asked on the compiling thread, several
    /// times a millisecond, and takes the place of a [`cancellation`](Self::cancellation).
    pub fn cancel_when(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { interrupt: Some(Arc::new(should_stop)), ..self }
    }

    /// Asks `resolver` for the text of each document that `$ref` or `%import` names and the constraint does not hold.
    /// It is given a URI, or a path relative to the source. The grammar's [`Constraint`] keeps what was found.
    pub fn resolver(self, resolver: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        let resolve = move |name: &str| {
            resolver(name).map(files::clean).ok_or_else(|| "the resolver does not have it".to_owned())
        };
        Self { resolver: Some(Arc::new(resolve)), ..self }
    }

    /// Reads those documents from files, by their paths relative to the file `source`.
    ///
    /// A path may lead upward, so this is not for constraints that strangers send.
    pub fn beside(self, source: impl AsRef<Path>) -> Self {
        let folder = source.as_ref().parent().map(PathBuf::from).unwrap_or_default();
        Self { resolver: Some(Arc::new(move |name: &str| files::read_neighbour(&folder, name))), ..self }
    }

    /// Compiles `constraint`.
    pub fn compile(&self, constraint: &Constraint) -> Result<Grammar, CompileError> {
        let (tables, mut warnings, constraint, negated_ids) = match self.through_template(constraint)? {
            Some((tables, warnings)) => (tables, warnings, constraint.clone(), Vec::new()),
            None => {
                let Analysis { analyzed, warnings, constraint, negated_ids, .. } = self.analyze(constraint)?;
                (Tables::emit(&analyzed), warnings, constraint, negated_ids)
            }
        };
        if tables.is_unsatisfiable() && warnings.iter().all(|warning| warning.kind != WarningKind::Unsatisfiable) {
            let message = "no text satisfies this constraint, so its first mask is empty".to_owned();
            let place = Place::new(constraint.name().cloned(), None, None, None);
            let report = Box::new(Report { message, help: None, place });
            warnings.push(Warning { kind: WarningKind::Unsatisfiable, report });
        }
        Ok(Grammar::new(tables, constraint, warnings).with_negated_ids(&negated_ids))
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget::new(self.limits.of_one_compile(), self.interrupt.clone()).with_cache(self.parts.clone())
    }

    pub(crate) fn analyze(&self, constraint: &Constraint) -> Result<Analysis, CompileError> {
        self.analyze_within(constraint, &self.budget())
    }

    fn analyze_within(&self, constraint: &Constraint, budget: &Budget) -> Result<Analysis, CompileError> {
        let mut lowering = Lowering::new(budget, self.resolver.clone());
        lowering.context.parts = Some(maskwright_frontend::Parts::new(maskwright_passes::optimize));
        lowering.context.lists = template::lists(constraint);
        let start = lowering.lower(constraint)?;
        let parts = lowering.context.parts.take().expect("no frontend takes the parts away");
        let mut lists = lowering.context.lists.take();
        let mut negated_ids = std::mem::take(&mut lowering.context.negated_ids);
        negated_ids.sort_unstable();
        negated_ids.dedup();
        let (module, warnings, documents) = lowering.finish(start);
        let mut analyzed = parts.link(module, budget).map_err(refusal)?;
        lists.iter_mut().for_each(|lists| lists.fill(&mut analyzed));
        Ok(Analysis {
            analyzed,
            warnings,
            negated_ids,
            lists,
            constraint: constraint.clone().with_documents(documents),
        })
    }

    /// The module as the frontends build it, before any pass.
    pub(crate) fn unoptimized(&self, constraint: &Constraint) -> Result<maskwright_ir::Module, CompileError> {
        let budget = self.budget();
        let mut lowering = Lowering::new(&budget, self.resolver.clone());
        let start = lowering.lower(constraint)?;
        Ok(lowering.finish(start).0)
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Compiler").field("limits", &self.limits).finish_non_exhaustive()
    }
}
