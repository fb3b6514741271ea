//! Each property on its seed files, which include every past finding, and on seeded random inputs.

use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

use fastrand::Rng;

use crate::Outcome;

/// What the random inputs of a property are.
#[derive(Clone, Copy)]
enum Inputs {
    /// Bytes, for a property that reads them as decisions.
    Random,
    /// Seed files with a piece replaced by one of another, for a property that reads a text.
    Spliced,
}

/// Runs `usual` random inputs times `MASKWRIGHT_TEST_SCALE`. A failing input is saved where cargo-fuzz saves its own.
fn run(name: &str, property: fn(&[u8]) -> Outcome, inputs: Inputs, usual: u64) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut paths: Vec<_> =
        fs::read_dir(root.join("seeds").join(name)).unwrap().map(|file| file.unwrap().path()).collect();
    paths.sort();
    let seeds: Vec<Vec<u8>> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
    for (path, seed) in paths.iter().zip(&seeds) {
        assert!(catch_unwind(|| property(seed)).is_ok(), "{} fails", path.display());
    }

    let count = usual * std::env::var("MASKWRIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let checked = (0..count).filter(|&number| {
        let mut rng = Rng::with_seed(number);
        let input = match inputs {
            Inputs::Random => (0..rng.usize(16..600)).map(|_| rng.u8(..)).collect(),
            Inputs::Spliced => splice(&seeds, &mut rng),
        };
        let outcome = catch_unwind(|| property(&input)).unwrap_or_else(|_| {
            let folder = root.join("artifacts").join(name);
            fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(number.to_string()), &input)).unwrap();
            panic!("fuzz/artifacts/{name}/{number} fails");
        });
        outcome == Outcome::Checked
    });
    let checked = checked.count() as u64;
    assert!(checked * 20 >= count, "only {checked} of {count} inputs reached the checks");
}

fn splice(seeds: &[Vec<u8>], rng: &mut Rng) -> Vec<u8> {
    let mut piece = || {
        let seed = rng.choice(seeds).unwrap();
        let start = rng.usize(..seed.len());
        (seed, start..seed.len().min(start + rng.usize(..4).pow(2)))
    };
    let ((into, replaced), (from, taken)) = (piece(), piece());
    [&into[..replaced.start], &from[taken], &into[replaced.end..]].concat()
}

#[test]
fn frontends() {
    run("frontends", crate::frontends, Inputs::Spliced, 400);
}

#[test]
fn ir_text() {
    run("ir_text", crate::ir_text, Inputs::Spliced, 2000);
}

#[test]
fn compiled_file() {
    run("compiled_file", crate::compiled_file, Inputs::Random, 2000);
}

#[test]
fn passes() {
    run("passes", crate::passes, Inputs::Random, 60);
}

#[test]
fn masks() {
    run("masks", crate::masks, Inputs::Random, 100);
}

#[test]
fn slow_steps() {
    run("slow_steps", crate::slow_steps, Inputs::Random, 60);
}

#[test]
fn schemas() {
    run("schemas", crate::schemas, Inputs::Random, 1500);
}

#[cfg(feature = "gpu")]
#[test]
fn gpu() {
    use std::io::{Write, stderr};

    match maskwright::gpu::GpuDevice::open() {
        Ok(_) => run("gpu", crate::gpu, Inputs::Random, 60),
        Err(error) if std::env::var_os("CI").is_some() => panic!("CI needs a GPU adapter: {error}"),
        // The harness would swallow `eprintln!`.
        Err(error) => writeln!(stderr(), "\nSKIPPED: THE SHADERS WERE NOT FUZZED: {error}").unwrap(),
    }
}
