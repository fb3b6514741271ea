//! Loading a saved grammar beside compiling its source, by the size of that source.

use maskwright::Grammar;

use crate::Result;
use crate::corpus::Corpus;
use crate::timings::{Timings, figure};

/// Each with the size that its sources stay under.
const CLASSES: [(&str, usize); 4] =
    [("under 1 KB", 1_000), ("1 to 10 KB", 10_000), ("10 to 100 KB", 100_000), ("over 100 KB", usize::MAX)];

#[derive(Default)]
struct Class {
    compiling: Timings,
    loading: Timings,
    file_bytes: Vec<usize>,
}

pub fn run(corpus: &Corpus) -> Result<()> {
    let mut classes = <[Class; CLASSES.len()]>::default();
    for case in corpus.cases()? {
        let constraint = case?.constraint;
        let mut compiling = Timings::default();
        let Ok(grammar) = compiling.time(|| constraint.compile()) else { continue };
        let class = &mut classes[CLASSES.partition_point(|class| class.1 <= constraint.text().map_or(0, str::len))];
        let bytes = grammar.to_bytes();
        class.loading.time(|| Grammar::from_bytes(&bytes))?;
        class.compiling = Timings::join([&class.compiling, &compiling].into_iter());
        class.file_bytes.push(bytes.len());
    }

    println!(
        "| source | cases | mean file, KB | mean compile, µs | mean load, µs | ratio |\n|---|{}",
        "--:|".repeat(5)
    );
    for ((name, _), Class { compiling, loading, file_bytes }) in CLASSES.iter().zip(classes) {
        if !file_bytes.is_empty() {
            let kilobytes = file_bytes.iter().sum::<usize>() as f64 / file_bytes.len() as f64 / 1e3;
            let figures = [kilobytes, compiling.mean(), loading.mean(), compiling.mean() / loading.mean()];
            println!("| {name} | {} | {} |", file_bytes.len(), figures.map(figure).join(" | "));
        }
    }
    Ok(())
}
