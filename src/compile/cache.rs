//! Compiled grammars, kept by their source.

use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use maskwright_frontend::json::compact_json;
use maskwright_frontend::{gbnf, lark};
use maskwright_ir::Budget;

use super::recent::Recent;
use crate::constraint::Source;
use crate::constraint::compose::Composite;
use crate::{CompileError, Compiler, Constraint, Grammar};

/// Keeps the most recently used grammars, with their warm masks, within a number of bytes. Clones share them.
///
/// The key is the source and its options. Layout and a grammar's comments are no part of it, but the order of keys is,
/// since that is the order of generation. Threads that ask for one constraint at once compile it once. Requests
/// share tables and masks, but never text: each grammar holds the source of its own request.
///
/// ```
/// let cache = maskwright::GrammarCache::new(64 << 20);
/// cache.json_schema(r#"{"type": "boolean"}"#)?;
/// cache.json_schema(r#"{ "type" : "boolean" }"#)?;
/// assert_eq!((cache.stats().misses, cache.stats().hits), (1, 1));
/// # Ok::<(), maskwright::CompileError>(())
/// ```
#[derive(Clone)]
pub struct GrammarCache {
    compiler: Compiler,
    max_bytes: usize,
    shelf: Arc<Mutex<Shelf>>,
}

/// The counters of a [`GrammarCache`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Requests that were given a grammar that another request compiled.
    pub hits: u64,
    /// Requests that compiled.
    pub misses: u64,
    /// Grammars dropped to stay within the bound.
    pub evictions: u64,
    /// Grammars held now.
    pub entries: usize,
    /// Their bytes.
    pub bytes: usize,
}

impl GrammarCache {
    /// An empty cache that holds at most `max_bytes`.
    pub fn new(max_bytes: usize) -> Self {
        Self::with_compiler(max_bytes, Compiler::new())
    }

    /// Like [`new`](Self::new), with a compiler's limits and resolver. A hit does not ask the resolver again.
    pub fn with_compiler(max_bytes: usize, compiler: Compiler) -> Self {
        Self { compiler, max_bytes, shelf: Arc::default() }
    }

    /// The grammar of `constraint`. A refusal is not kept.
    pub fn compile(&self, constraint: &Constraint) -> Result<Grammar, CompileError> {
        let spelling = Key::new(constraint.clone());
        if let Some(grammar) = self.lock().hit(&spelling) {
            return Ok(grammar);
        }
        let key = Arc::new(Key::new(without_layout(constraint, &self.compiler.budget())));
        let slot = self.lock().slot(&key);
        let mut refusal = None;
        let mut is_miss = false;
        let shared = slot.get_or_init(|| {
            is_miss = true;
            self.compiler.compile(constraint).map_err(|error| refusal = Some(error)).ok()
        });
        let mut shelf = self.lock();
        shelf.stats.hits += u64::from(!is_miss && shared.is_some());
        shelf.stats.misses += u64::from(is_miss || shared.is_none());
        if is_miss {
            shelf.settle(key, spelling, shared.as_ref(), self.max_bytes);
        }
        drop(shelf);
        match (shared, refusal) {
            (Some(grammar), _) => self.with_own_text(grammar, constraint),
            (None, Some(refusal)) => Err(refusal),
            // The other request's refusal would quote its source.
            (None, None) => self.compiler.compile(constraint),
        }
    }

    /// `shared` as if it had been compiled from `constraint`, which has the same key.
    fn with_own_text(&self, shared: &Grammar, constraint: &Constraint) -> Result<Grammar, CompileError> {
        let constraint = constraint.clone().with_documents(shared.constraint().documents().clone());
        if constraint == *shared.constraint() {
            return Ok(shared.clone());
        }
        // Warnings quote the source, and only compiling finds their places in this one.
        let warnings = match shared.warnings() {
            [] => Vec::new(),
            _ => self.compiler.compile(&constraint)?.warnings().to_vec(),
        };
        Ok(Grammar::new(Arc::clone(shared.tables()), constraint, warnings).with_negated_ids(shared.negated_ids()))
    }

    /// [`compile`](Self::compile) for a JSON Schema with the default options.
    pub fn json_schema(&self, schema: &str) -> Result<Grammar, CompileError> {
        self.compile(&Constraint::json_schema(schema))
    }

    /// [`compile`](Self::compile) for a list of texts.
    pub fn choice(&self, choices: impl IntoIterator<Item = impl Into<String>>) -> Result<Grammar, CompileError> {
        self.compile(&Constraint::choice(choices))
    }

    /// [`compile`](Self::compile) for a regular expression.
    pub fn regex(&self, pattern: &str) -> Result<Grammar, CompileError> {
        self.compile(&Constraint::regex(pattern))
    }

    /// [`compile`](Self::compile) for a Lark grammar with the default options.
    pub fn lark(&self, grammar: &str) -> Result<Grammar, CompileError> {
        self.compile(&Constraint::lark(grammar))
    }

    /// The counters.
    pub fn stats(&self) -> CacheStats {
        let shelf = self.lock();
        CacheStats { entries: shelf.entries.len(), bytes: shelf.entries.bytes(), ..shelf.stats }
    }

    /// Drops every grammar, and counts each as an eviction.
    pub fn clear(&self) {
        self.lock().shrink_to(0);
    }

    fn lock(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for GrammarCache {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("GrammarCache")
            .field("max_bytes", &self.max_bytes)
            .field("stats", &self.stats())
            .finish()
    }
}

/// A constraint that is hashed once, outside the lock.
#[derive(Clone, PartialEq, Eq)]
struct Key {
    hash: u64,
    constraint: Constraint,
}

impl Key {
    fn new(constraint: Constraint) -> Self {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self { hash: HASHER.hash_one(&constraint), constraint }
    }

    fn bytes(&self) -> usize {
        size_of::<(Self, Entry)>() + self.constraint.size_in_bytes()
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.hash);
    }
}

/// What constraints that differ only in their names, layout and comments have in common.
fn without_layout(constraint: &Constraint, budget: &Budget) -> Constraint {
    let mut source = constraint.source().clone();
    match &mut source {
        Source::JsonSchema { text, .. } | Source::StructuralTag { text, .. } => *text = compact_json(text).into(),
        Source::Lark { text, .. } => *text = lark::compact(text, budget).map_or(text.clone(), Arc::from),
        Source::Gbnf(text) => *text = gbnf::compact(text, budget).map_or(text.clone(), Arc::from),
        Source::Composite(Composite { parts, .. }) => {
            parts.iter_mut().for_each(|part| *part = without_layout(part, budget))
        }
        Source::Choice(_) | Source::Regex(_) | Source::Substring { .. } | Source::Text(_) => {}
    }
    Constraint::new(source).with_documents(constraint.documents().clone())
}

/// Filled by the first request, while later ones wait on it. It holds `None` after a refusal.
type Slot = Arc<OnceLock<Option<Grammar>>>;

struct Entry {
    grammar: Grammar,
    /// Its key in [`Shelf::by_spelling`].
    spelling: Key,
}

#[derive(Default)]
struct Shelf {
    entries: Recent<Arc<Key>, Entry>,
    /// From each constraint that was compiled, as it was given, to its key. Most requests repeat one to the byte, and
    /// then need not have their layout removed. The texts are those that the grammars hold anyway.
    by_spelling: HashMap<Key, Arc<Key>>,
    compiling: HashMap<Arc<Key>, Slot>,
    stats: CacheStats,
}

impl Shelf {
    fn hit(&mut self, spelling: &Key) -> Option<Grammar> {
        let entry = self.entries.get(self.by_spelling.get(spelling)?)?;
        self.stats.hits += 1;
        Some(entry.grammar.clone())
    }

    fn slot(&mut self, key: &Arc<Key>) -> Slot {
        match self.entries.get(key) {
            Some(entry) => Arc::new(Some(entry.grammar.clone()).into()),
            None => self.compiling.entry(key.clone()).or_default().clone(),
        }
    }

    /// Ends the compile of `key`, and keeps its grammar, unless that could never fit and would only push out the others.
    fn settle(&mut self, key: Arc<Key>, spelling: Key, grammar: Option<&Grammar>, max_bytes: usize) {
        self.compiling.remove(&key);
        let Some(grammar) = grammar.cloned() else { return };
        let bytes = grammar.size_in_bytes() + key.bytes();
        let Some(room) = max_bytes.checked_sub(bytes) else { return };
        self.shrink_to(room);
        self.by_spelling.insert(spelling.clone(), key.clone());
        self.entries.put(key, Entry { grammar, spelling }, bytes);
    }

    fn shrink_to(&mut self, max_bytes: usize) {
        self.entries.shrink_to(max_bytes, |oldest| {
            self.by_spelling.remove(&oldest.spelling);
            self.stats.evictions += 1;
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spelling_leaves_with_its_grammar() {
        let cache = GrammarCache::new(4_000);
        for number in 0..50 {
            cache.json_schema(&format!("{{ \"const\": {number} }}")).unwrap();
            cache.json_schema(&format!("{{\"const\":{number}}}")).unwrap();
            cache.json_schema(&format!("{{\"const\":{number}")).unwrap_err();
        }
        let CacheStats { hits, evictions, entries, .. } = cache.stats();
        assert!(hits == 50 && evictions > 0 && entries > 0);
        assert_eq!(cache.lock().by_spelling.len(), entries);
    }
}
