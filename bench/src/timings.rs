//! Durations, and their distribution as a table.

use std::hint::black_box;
use std::time::Instant;

/// Durations in nanoseconds.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Timings(Vec<u64>);

impl Timings {
    /// Runs `work` and records how long it took. Dropping its result is not timed.
    #[inline]
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = black_box(work());
        self.0.push(began.elapsed().as_nanos() as u64);
        result
    }

    pub fn repeat<T>(times: usize, mut work: impl FnMut() -> T) -> Self {
        let mut timings = Self::default();
        (0..times).for_each(|_| drop(timings.time(&mut work)));
        timings
    }

    pub fn join<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        Self(parts.flat_map(|part| &part.0).copied().collect())
    }

    /// In microseconds, as all that follow.
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<u64>() as f64 / self.0.len() as f64 / 1e3
    }

    pub fn median(&self) -> f64 {
        self.quantiles()(0.5)
    }

    /// The function from a share, between 0 and 1, to the duration that this share does not exceed.
    pub fn quantiles(&self) -> impl Fn(f64) -> f64 + use<> {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        move |share| {
            let rank = (share * sorted.len() as f64).ceil() as usize;
            sorted.get(rank.saturating_sub(1)).map_or(f64::NAN, |&nanoseconds| nanoseconds as f64 / 1e3)
        }
    }

    pub fn print_header(title: &str) {
        println!("\n| {title} | count | mean | p50 | p90 | p99 | p99.9 | max |\n|---|{}", "--:|".repeat(7));
    }

    pub fn print_row(&self, name: &str) {
        let figures = std::iter::once(self.mean()).chain([0.5, 0.9, 0.99, 0.999, 1.0].map(self.quantiles()));
        println!("| {name} | {} | {} |", self.0.len(), figures.map(figure).collect::<Vec<_>>().join(" | "));
    }
}

/// At least three digits, of which no more than two follow the point.
pub fn figure(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_take_the_nearest_rank() {
        let timings = Timings((1..=100).rev().map(|microseconds| microseconds * 1_000).collect());
        assert_eq!([0.0, 0.5, 0.99, 0.999, 1.0].map(timings.quantiles()), [1.0, 50.0, 99.0, 100.0, 100.0]);
        assert_eq!([timings.mean(), 0.456, 1234.5].map(figure), ["50.5", "0.46", "1234"]);
    }
}
