//! Compiled grammars, kept by their source.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::constraint::Source;
use crate::constraint::compose::Composite;
use crate::constraint::layout::{Notation, compact_grammar, compact_json};
use crate::{CompileError, Compiler, Constraint, Grammar};

/// Keeps the most recently used grammars, with their warm masks, within a number of bytes. Clones share them.
///
/// The key is the source and its options. Layout and a grammar's comments are no part of it, but the order of keys is,
/// since that is the order of generation. Threads that ask for one constraint at once compile it once.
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
    /// Their bytes, each as of its last request.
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

    /// The grammar of `constraint`. The warnings of a hit point into the source that was compiled. A refusal is not kept.
    pub fn compile(&self, constraint: &Constraint) -> Result<Grammar, CompileError> {
        let verbatim = Key::new(constraint.clone());
        let known = self.lock().by_spelling.get(&verbatim).cloned();
        let key = known.unwrap_or_else(|| Arc::new(Key::new(without_layout(constraint))));
        let slot = self.lock().slot(&key);
        let mut is_miss = false;
        let outcome = slot.get_or_init(|| {
            is_miss = true;
            self.compiler.compile(constraint)
        });
        let mut shelf = self.lock();
        shelf.stats.misses += u64::from(is_miss);
        shelf.stats.hits += u64::from(!is_miss && outcome.is_ok());
        let bytes = outcome.as_ref().ok().map(|grammar| grammar.size_in_bytes() + key.bytes());
        // A grammar that can never fit must not push out the others.
        shelf.settle(&key, &slot, bytes.filter(|&bytes| bytes <= self.max_bytes), is_miss.then_some(verbatim));
        shelf.shrink_to(self.max_bytes);
        outcome.clone()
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
        CacheStats { entries: shelf.by_age.len(), ..shelf.stats }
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
fn without_layout(constraint: &Constraint) -> Constraint {
    let mut source = constraint.source().clone();
    match &mut source {
        Source::JsonSchema { text, .. } => *text = compact_json(text).into(),
        Source::Lark { text, .. } => *text = compact_grammar(text, Notation::Lark).into(),
        Source::Gbnf(text) => *text = compact_grammar(text, Notation::Gbnf).into(),
        Source::Composite(Composite { parts, .. }) => parts.iter_mut().for_each(|part| *part = without_layout(part)),
        Source::Choice(_) | Source::Regex(_) => {}
    }
    Constraint::new(source).with_documents(constraint.documents().clone())
}

/// Filled by the first request, while later ones wait on it.
type Slot = Arc<OnceLock<Result<Grammar, CompileError>>>;

#[derive(Default)]
struct Entry {
    slot: Slot,
    bytes: usize,
    /// Its key in [`Shelf::by_age`], or zero while it compiles.
    last_used: u64,
    /// Its key in [`Shelf::by_spelling`].
    spelling: Option<Key>,
}

#[derive(Default)]
struct Shelf {
    entries: HashMap<Arc<Key>, Entry>,
    /// From each constraint that was compiled, as it was given, to its key. Most requests repeat one to the byte, and
    /// then need not have their layout removed. The texts are those that the grammars hold anyway.
    by_spelling: HashMap<Key, Arc<Key>>,
    by_age: BTreeMap<u64, Arc<Key>>,
    clock: u64,
    stats: CacheStats,
}

impl Shelf {
    fn slot(&mut self, key: &Arc<Key>) -> Slot {
        self.entries.entry(key.clone()).or_default().slot.clone()
    }

    /// Records the use and the size of what `slot` holds, or without a size forgets it.
    fn settle(&mut self, key: &Arc<Key>, slot: &Slot, bytes: Option<usize>, spelling: Option<Key>) {
        let Some(entry) = self.entries.get_mut(key).filter(|entry| Arc::ptr_eq(&entry.slot, slot)) else { return };
        self.stats.bytes -= entry.bytes;
        let kept = self.by_age.remove(&entry.last_used);
        let Some(bytes) = bytes else {
            self.remove(key);
            return;
        };
        if let Some(spelling) = spelling {
            entry.spelling = Some(spelling.clone());
            self.by_spelling.insert(spelling, key.clone());
        }
        self.clock += 1;
        self.stats.bytes += bytes;
        self.by_age.insert(self.clock, kept.unwrap_or_else(|| key.clone()));
        (entry.bytes, entry.last_used) = (bytes, self.clock);
    }

    fn remove(&mut self, key: &Key) -> Option<Entry> {
        let entry = self.entries.remove(key)?;
        if let Some(spelling) = &entry.spelling {
            self.by_spelling.remove(spelling);
        }
        Some(entry)
    }

    fn shrink_to(&mut self, max_bytes: usize) {
        while self.stats.bytes > max_bytes
            && let Some((_, oldest)) = self.by_age.pop_first()
        {
            self.stats.bytes -= self.remove(&oldest).map_or(0, |entry| entry.bytes);
            self.stats.evictions += 1;
        }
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
