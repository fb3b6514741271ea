//! A fuzzer's input, read as a series of decisions.

use arbitrary::Unstructured;

/// Once the input runs out every decision is the first, so generators put their simplest case first.
pub struct Choices<'a>(Unstructured<'a>);

impl<'a> Choices<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self(Unstructured::new(input))
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        self.0.int_in_range(0..=bound - 1).unwrap_or(0)
    }

    pub fn one_in(&mut self, cases: u32) -> bool {
        self.below(cases) == cases - 1
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    /// From one to `most` values.
    pub fn several<T>(&mut self, most: u32, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..=self.below(most)).map(|_| make(self)).collect()
    }

    /// A generator for decisions that are too many to spell out, such as a vocabulary's.
    pub fn rng(&mut self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.below(1 << 16).into())
    }
}
