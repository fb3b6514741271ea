//! Internal to maskwright: the WGSL sources. Depend on `maskwright` instead; this crate changes freely.
//!
//! Together they are one module that serves every grammar. Its constants are generated from the Rust layouts.

macro_rules! files {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!($path))),*] };
}

/// The name and the text of each file, in reading order.
pub const FILES: &[(&str, &str)] = files![
    "bindings.wgsl",
    "vocabulary.wgsl",
    "score.wgsl",
    "machine/tables.wgsl",
    "machine/memory.wgsl",
    "machine/effect.wgsl",
    "machine/price.wgsl",
    "machine/moves.wgsl",
    "machine/heading.wgsl",
    "machine/exit.wgsl",
    "machine/walk.wgsl",
    "machine/glide.wgsl",
    "machine/verdict.wgsl",
    "machine/compact.wgsl",
    "splits.wgsl",
    "kernels/sift.wgsl",
    "kernels/settle.wgsl",
    "kernels/apply.wgsl",
    "kernels/scan.wgsl",
    "kernels/pick.wgsl",
    "kernels/advance.wgsl",
];
