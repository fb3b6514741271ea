//! Counts the work of one mask. A unit is about one thread moved over one byte: some tens of nanoseconds.

use std::cell::Cell;

/// Past this much work a step is long, and worth the cost of letting other threads run.
pub(crate) const LONG_STEP: u64 = 2_000;

pub(crate) struct Meter<'h> {
    spent: Cell<u64>,
    /// Called once, when the step proves long.
    warning: Cell<Option<&'h mut dyn FnMut()>>,
}

impl<'h> Meter<'h> {
    #[inline]
    pub fn new(warning: &'h mut dyn FnMut()) -> Self {
        Self { spent: Cell::new(0), warning: Cell::new(Some(warning)) }
    }

    #[inline]
    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Counts `work`, which is best done before it.
    #[inline]
    pub fn spend(&self, work: u64) {
        self.spent.update(|spent| spent + work);
        if self.spent.get() > LONG_STEP {
            self.warn();
        }
    }

    /// Says that long work lies ahead.
    pub fn warn(&self) {
        if let Some(warning) = self.warning.take() {
            warning();
        }
    }
}
