//! Masks on several threads.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::thread;

use maskwright_backend_cpu as backend;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::{Grammar, Limits, Matcher, MatcherError, Vocabulary};

/// Threads that wait for work. Make one set and keep it: starting a thread costs as much as a hundred masks.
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
    /// The threads besides the caller's, if there are any.
    helpers: Option<ThreadPool>,
}

/// Rows that a thread takes at once: few, since one mask that is not yet memoized can cost as much as all the others.
const ROWS_A_TURN: usize = 4;

impl Workers {
    /// Starts as many threads as `limits` allows, less one: the thread that calls does its share.
    pub fn new(limits: Limits) -> std::io::Result<Self> {
        let threads = limits.threads.map_or_else(thread::available_parallelism, Ok)?;
        let start = |count: NonZero<usize>| {
            ThreadPoolBuilder::new().num_threads(count.get()).thread_name(|index| format!("maskwright-{index}")).build()
        };
        Ok(Self { helpers: NonZero::new(threads.get() - 1).map(start).transpose().map_err(std::io::Error::other)? })
    }

    /// The number of threads that work, the caller's included.
    pub fn threads(&self) -> usize {
        1 + self.helpers.as_ref().map_or(0, ThreadPool::current_num_threads)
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
        match &self.helpers {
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
        let threads = NonZero::new(self.threads()).unwrap_or(NonZero::<usize>::MIN);
        backend::warm_up(grammar.tables(), vocabulary.inner(), threads).map_err(MatcherError::unspellable)
    }
}
