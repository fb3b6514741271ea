//! Numbers for values.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;

/// Numbers values so that equal ones get equal numbers.
#[derive(Clone, Debug)]
pub struct Interner<T> {
    values: Vec<T>,
    /// By hash, so that a value is kept once. Where a hash is taken, the next free one serves.
    numbers: HashMap<u64, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: HashMap::default() }
    }
}

impl<T: Eq + Hash> Interner<T> {
    /// The number of `value`.
    pub fn intern(&mut self, value: T) -> u32 {
        let (mut hash, fresh) = (self.numbers.hasher().hash_one(&value), self.values.len() as u32);
        loop {
            let number = *self.numbers.entry(hash).or_insert(fresh);
            if number == fresh {
                self.values.push(value);
                return fresh;
            } else if self.values[number as usize] == value {
                return number;
            }
            hash = hash.wrapping_add(1);
        }
    }

    /// The values, each at its number.
    pub fn values(&self) -> &[T] {
        &self.values
    }
}
