//! Automata that many grammars share.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Accept, Automaton, Budget, Exceeded, Lengths};

/// An automaton without calls or effects that outlives one compile: a string, whitespace, a format, a pattern.
///
/// Every stage works on a leaf once and keeps the result in it, so a frontend that keeps the `Arc` pays nothing for the
/// next use. Leaves are never inlined, and their token masks belong to the vocabulary and serve every grammar.
pub struct Leaf {
    automaton: Automaton,
    derived: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Leaf {
    /// Shares `automaton`, which has no calls and no effects.
    pub fn new(automaton: Automaton) -> Arc<Self> {
        debug_assert!(automaton.all_edges().iter().all(|e| e.label.callee().is_none() && e.label.effect.is_none()));
        debug_assert!(automaton.states().all(|state| !matches!(automaton.accept(state), Accept::If(_))));
        Arc::new(Self { automaton, derived: Mutex::default() })
    }

    /// The automaton.
    pub fn automaton(&self) -> &Automaton {
        &self.automaton
    }

    /// The one `T` that belongs to this leaf, made by `make` at the first request.
    pub fn derive<T: Any + Send + Sync, E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let derived = || self.derived.lock().unwrap_or_else(PoisonError::into_inner);
        let find = |values: &[Arc<dyn Any + Send + Sync>]| {
            values.iter().find(|value| (***value).is::<T>()).and_then(|value| Arc::clone(value).downcast().ok())
        };
        if let Some(known) = find(&derived()) {
            return Ok(known);
        }
        // Made outside the lock, since `make` may ask for another derived value.
        let made = Arc::new(make()?);
        let mut values = derived();
        Ok(find(&values).unwrap_or_else(|| {
            values.push(made.clone());
            made
        }))
    }

    /// The counts with which each state can finish.
    pub fn lengths(&self, budget: &Budget) -> Result<Arc<Lengths>, Exceeded> {
        self.derive(|| Lengths::of(&self.automaton, budget))
    }
}

impl fmt::Debug for Leaf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.automaton.fmt(formatter)
    }
}
