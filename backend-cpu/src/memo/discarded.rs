//! What the memos have forgotten but not yet freed. Freeing it at once would stall one step for tens of milliseconds.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Each turn of a heap frees one item.
type Heap = Box<dyn Iterator<Item = ()> + Send>;

#[derive(Default)]
pub(crate) struct Discarded {
    heaps: Mutex<Vec<Heap>>,
    /// There are usually none, and then a miss takes no lock.
    has_heaps: AtomicBool,
}

impl Discarded {
    fn heaps(&self) -> MutexGuard<'_, Vec<Heap>> {
        self.heaps.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add<T: 'static>(&self, items: impl IntoIterator<Item = T, IntoIter: Send + 'static>) {
        let mut heaps = self.heaps();
        heaps.push(Box::new(items.into_iter().map(drop)));
        self.has_heaps.store(true, Ordering::Relaxed);
    }

    /// Frees `count` items, or all if there are fewer.
    pub fn free(&self, mut count: usize) {
        if !self.has_heaps.load(Ordering::Relaxed) {
            return;
        }
        let mut heaps = self.heaps();
        while count > 0
            && let Some(heap) = heaps.last_mut()
        {
            if heap.next().is_none() {
                heaps.pop();
            }
            count -= 1;
        }
        self.has_heaps.store(!heaps.is_empty(), Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn items_are_freed_a_few_at_a_time() {
        let (discarded, item) = (Discarded::default(), Arc::new(()));
        (0..3).for_each(|_| discarded.add(vec![Arc::clone(&item); 10]));
        discarded.free(4);
        assert_eq!(Arc::strong_count(&item), 1 + 26);
        discarded.free(usize::MAX);
        assert_eq!(Arc::strong_count(&item), 1);
    }
}
