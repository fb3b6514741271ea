//! Using a grammar again, from a saved file or from the cache, by the size of its source.

use std::hash::{BuildHasher, RandomState};

use maskwright::{Constraint, Grammar, GrammarCache};

use crate::Result;
use crate::corpus::Corpus;
use crate::timings::{Timings, figure};

/// Each with the size that its sources stay under.
const CLASSES: [(&str, usize); 4] =
    [("under 1 KB", 1_000), ("1 to 10 KB", 10_000), ("10 to 100 KB", 100_000), ("over 100 KB", usize::MAX)];

/// A hit is too short to time once.
const HITS: usize = 9;

pub fn load(corpus: &Corpus) -> Result<()> {
    let means = means_by_class(corpus, |constraint| {
        let (mut compiling, mut loading) = (Timings::default(), Timings::default());
        let bytes = compiling.time(|| constraint.compile())?.to_bytes();
        loading.time(|| Grammar::from_bytes(&bytes)).expect("what was saved loads");
        Ok([bytes.len() as f64 / 1e3, compiling.mean(), loading.mean()])
    })?;
    print(["file, KB", "compile, µs", "load, µs", "ratio"], means, |[size, compile, load]| {
        [size, compile, load, compile / load]
    });
    Ok(())
}

/// Each hit starts from the text, as a server's would. The hash is the standard library's, which the cache uses too.
pub fn cache(corpus: &Corpus) -> Result<()> {
    let (cache, hasher) = (GrammarCache::new(64 << 20), RandomState::new());
    let means = means_by_class(corpus, |constraint| {
        let schema = constraint.text().ok_or("it is no schema")?;
        let other_layout = format!("{schema}\n");
        cache.json_schema(schema)?;
        let hashing = Timings::repeat(HITS, || hasher.hash_one(std::hint::black_box(schema)));
        let [same, other] = [schema, &other_layout].map(|text| Timings::repeat(HITS, || cache.json_schema(text)));
        Ok([hashing, same, other].map(|timings| timings.median()))
    })?;
    print(["hash, µs", "hit, µs", "ratio", "hit in another layout, µs"], means, |[hash, same, other]| {
        [hash, same, same / hash, other]
    });
    Ok(())
}

/// The cases of one class, and the means of their figures.
struct Means {
    class: &'static str,
    cases: usize,
    figures: [f64; 3],
}

/// A constraint that `measure` refuses is left out.
fn means_by_class(corpus: &Corpus, mut measure: impl FnMut(&Constraint) -> Result<[f64; 3]>) -> Result<Vec<Means>> {
    let mut classes = CLASSES.map(|(class, _)| Means { class, cases: 0, figures: [0.0; 3] });
    for case in corpus.cases()? {
        let constraint = case?.constraint;
        let Ok(figures) = measure(&constraint) else { continue };
        let means = &mut classes[CLASSES.partition_point(|class| class.1 <= constraint.text().map_or(0, str::len))];
        means.cases += 1;
        for (mean, figure) in means.figures.iter_mut().zip(figures) {
            *mean += (figure - *mean) / means.cases as f64;
        }
    }
    Ok(classes.into_iter().filter(|means| means.cases > 0).collect())
}

fn print(headings: [&str; 4], rows: Vec<Means>, columns: fn([f64; 3]) -> [f64; 4]) {
    println!("| source | cases | {} |\n|---|{}", headings.join(" | "), "--:|".repeat(5));
    for Means { class, cases, figures } in rows {
        println!("| {class} | {cases} | {} |", columns(figures).map(figure).join(" | "));
    }
}
