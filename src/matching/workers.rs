//! Masks on several threads.

use std::num::NonZero;
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, mem, process, thread};

use maskwright_backend_cpu as backend;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::{Grammar, Limits, Matcher, MatcherError, Vocabulary};

/// Threads that wait for work. Make one set and keep it: starting a thread costs as much as a hundred masks.
///
/// In a forked child the threads start again at the first batch.
///
/// ```
/// use maskwright::{Grammar, Limits, Matcher, Vocabulary, VocabularyOptions, Workers};
///
/// let vocabulary = Vocabulary::new(["a", "b", "<end>"], VocabularyOptions::new().eos([2]))?;
/// let mut matchers = vec![Matcher::new(&Grammar::choice(["ab"])?, &vocabulary)?; 64];
/// let mut bitmask = vec![0; 64 * vocabulary.bitmask_words()];
///
/// let workers = Workers::new(Limits::new().threads(2))?;
/// workers.fill_bitmasks(matchers.iter_mut().zip(bitmask.chunks_mut(vocabulary.bitmask_words())))?;
/// assert_eq!(bitmask, [0b001; 64]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Workers {
    threads: NonZero<usize>,
    helpers: Option<Mutex<Helpers>>,
}

/// The threads besides the caller's.
#[derive(Debug)]
struct Helpers {
    pool: Arc<ThreadPool>,
    /// The process that has these threads. A forked child inherits the pool without them.
    process: u32,
}

impl Helpers {
    fn start(count: NonZero<usize>) -> io::Result<Self> {
        let builder =
            ThreadPoolBuilder::new().num_threads(count.get()).thread_name(|index| format!("maskwright-{index}"));
        Ok(Self { pool: Arc::new(builder.build().map_err(io::Error::other)?), process: process::id() })
    }
}

impl Drop for Helpers {
    fn drop(&mut self) {
        // Ending the pool takes locks that the parent's threads may have held at the fork.
        if self.process != process::id() {
            mem::forget(Arc::clone(&self.pool));
        }
    }
}

/// Rows that a thread takes at once: few, since one mask that is not yet memoized can cost as much as all the others.
const ROWS_A_TURN: usize = 4;

impl Workers {
    /// Starts as many threads as `limits` allows, less one: the thread that calls does its share.
    pub fn new(limits: Limits) -> io::Result<Self> {
        let threads = NonZero::new(limits.threads).map_or_else(thread::available_parallelism, Ok)?;
        Ok(Self { threads, helpers: NonZero::new(threads.get() - 1).map(Helpers::start).transpose()?.map(Mutex::new) })
    }

    /// The number of threads that work, the caller's included.
    pub fn threads(&self) -> usize {
        self.threads.get()
    }

    /// The helpers of this process. Without them the caller does all the work, so this never waits: a lock that was
    /// held at a fork stays held.
    fn pool(&self) -> Option<Arc<ThreadPool>> {
        let mut helpers = self.helpers.as_ref()?.try_lock().ok()?;
        if helpers.process != process::id() {
            *helpers = Helpers::start(NonZero::new(self.threads() - 1)?).ok()?;
        }
        Some(Arc::clone(&helpers.pool))
    }

    /// Calls [`Matcher::fill_bitmask`] on each matcher and its row. If a row has the wrong length, none is filled.
    pub fn fill_bitmasks<'a>(
        &self,
        rows: impl IntoIterator<Item = (&'a mut Matcher, &'a mut [u32])>,
    ) -> Result<(), MatcherError> {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.iter().try_for_each(|(matcher, row)| matcher.check_length(row))?;
        let turn_count = rows.len().div_ceil(ROWS_A_TURN);
        let turns = Mutex::new(rows.chunks_mut(ROWS_A_TURN));
        let work = &|index: usize| loop {
            let mut turns = turns.lock().unwrap_or_else(PoisonError::into_inner);
            // Working from opposite ends keeps most rows in the same core's cache from step to step.
            let Some(turn) = (if index.is_multiple_of(2) { turns.next() } else { turns.next_back() }) else { break };
            drop(turns);
            turn.iter_mut().for_each(|(matcher, row)| matcher.fill_row(row));
        };
        match self.pool() {
            None => work(0),
            Some(helpers) => helpers.in_place_scope(|scope| {
                (1..self.threads().min(turn_count)).for_each(|index| scope.spawn(move |_| work(index)));
                work(0);
            }),
        }
        Ok(())
    }

    /// Computes ahead of time the masks that `grammar` is likely to need, so that its first outputs are as fast as its
    /// later ones. They go to the vocabulary's memo.
    pub fn warm_up(&self, grammar: &Grammar, vocabulary: &Vocabulary) -> Result<(), MatcherError> {
        backend::warm_up(vocabulary.tables_for(grammar), vocabulary.index_for(grammar)?, self.threads)
            .map_err(MatcherError::unspellable)
    }
}
