//! What a grammar keeps for each vocabulary that it has met.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::cache::Slot;
use super::shared::Memo;

/// A grammar's slots, each with the counter of its vocabulary's memo, which tells the vocabularies apart.
#[derive(Debug, Default)]
pub(crate) struct CacheSlots(Mutex<Vec<(Weak<AtomicUsize>, Arc<Slot>)>>);

impl CacheSlots {
    /// The slot for the vocabulary of `memo`. Those of vocabularies that are gone are dropped when a new one comes.
    pub fn slot(&self, memo: &Memo) -> Arc<Slot> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, slot)) = slots.iter().find(|(owner, _)| owner.as_ptr() == Arc::as_ptr(&memo.used)) {
            return Arc::clone(slot);
        }
        let slot = Arc::default();
        memo.watch(&slot);
        slots.retain(|(owner, _)| owner.strong_count() > 0);
        slots.push((Arc::downgrade(&memo.used), Arc::clone(&slot)));
        slot
    }
}
