//! What the memos have forgotten but not yet freed. Freeing it at once would stall one step for tens of milliseconds.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Each turn of a heap frees one item.
type Heap = Box<dyn Iterator<Item = ()> + Send>;

#[derive(Default)]
pub(super) struct Discarded(Mutex<Vec<Heap>>);

impl Discarded {
    fn heaps(&self) -> MutexGuard<'_, Vec<Heap>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add<T: 'static>(&self, items: impl IntoIterator<Item = T, IntoIter: Send + 'static>) {
        self.heaps().push(Box::new(items.into_iter().map(drop)));
    }

    /// Frees `count` items, or all if there are fewer.
    pub fn free(&self, mut count: usize) {
        let mut heaps = self.heaps();
        while count > 0
            && let Some(heap) = heaps.last_mut()
        {
            if heap.next().is_none() {
                heaps.pop();
            }
            count -= 1;
        }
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
