//! Makes a grammar's splits ahead of time.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashSet;
use maskwright_ir::Bounds;

use super::caches::{cache_of, renew_cache};
use super::meter::Meter;
use super::position::{Part, Position};
use super::splitter::Splitter;
use super::walk::Splits;
use crate::memo::Cache;
use crate::tables::{Body, State};
use crate::trie::Node;
use crate::{Tables, Unspellable, Vocabulary};

/// Splits the vocabulary at every state, and the leftovers at every return point, on `threads` threads.
///
/// Counts are taken to be far from their bounds. It stops when the vocabulary's memos are half full.
pub fn warm_up(tables: &Tables, vocabulary: &Vocabulary, threads: NonZeroUsize) -> Result<(), Unspellable> {
    let mut cache = cache_of(tables, vocabulary)?;
    loop {
        warm(tables, vocabulary, &cache, threads);
        if !cache.is_crowded() || vocabulary.memo.is_half_full() {
            return Ok(());
        }
        renew_cache(&mut cache, tables, vocabulary);
    }
}

fn warm(tables: &Tables, vocabulary: &Vocabulary, cache: &Cache, threads: NonZeroUsize) {
    let goes_on = || !vocabulary.memo.is_half_full() && !cache.is_crowded();
    let split = |node, state| {
        let rest = Position { node, state, bounds: Bounds::ANY }.past_literal(|_| {});
        let mut ignore = || {};
        let meter = Meter::new(&mut ignore);
        goes_on().then(|| rest.map(|rest| Splitter::new(vocabulary, cache, &meter, false).split(rest, Part::All)))
    };
    let states: Vec<State<'_>> = tables.bodies().flat_map(Body::states).collect();
    in_parallel(&states, threads, |&state| split(vocabulary.root(), state).is_some());

    let exits_of = |body: Body<'_>| -> Vec<Node<'_>> {
        let splits = body.states().map_while(|state| split(vocabulary.root(), tables.state(state.address)));
        let mut seen = HashSet::default();
        splits
            .flatten()
            .flat_map(|split| &split.exits)
            .map(|exit| exit.node())
            .filter(|node| seen.insert(node.id()))
            .collect()
    };
    let exits: Vec<Vec<Node<'_>>> = tables.bodies().map(exits_of).collect();
    let calls = states.iter().flat_map(|state| state.calls());
    let mut returns: Vec<_> = calls.map(|call| (call.callee().body().number(), call.edge().target_address())).collect();
    returns.sort_unstable();
    returns.dedup();
    in_parallel(&returns, threads, |&(callee, target)| {
        exits[callee].iter().all(|&node| split(node, tables.state(target)).is_some())
    });
}

/// Works on each item, until `work` returns false.
fn in_parallel<T: Sync>(items: &[T], threads: NonZeroUsize, work: impl Fn(&T) -> bool + Sync) {
    let next = AtomicUsize::new(0);
    let run = || while items.get(next.fetch_add(1, Ordering::Relaxed)).is_some_and(&work) {};
    std::thread::scope(|scope| {
        for _ in 1..threads.get().min(items.len()) {
            scope.spawn(run);
        }
        run();
    });
}
