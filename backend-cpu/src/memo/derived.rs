//! Values that a later stage works out once and leaves with what they describe, which need not know their types.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// At most one value of each type.
#[derive(Debug, Default)]
pub(crate) struct Derived(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Derived {
    /// The value of the type `T`. While one thread makes it, only those wait that want the same.
    pub fn get_or_make<T: Send + Sync + 'static>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = cells.iter().find_map(|cell| Arc::clone(cell).downcast::<OnceLock<Arc<T>>>().ok());
        let cell = known.unwrap_or_else(|| {
            let cell = Arc::new(OnceLock::new());
            cells.push(cell.clone());
            cell
        });
        drop(cells);
        Arc::clone(cell.get_or_init(|| Arc::new(make())))
    }
}
