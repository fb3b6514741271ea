//! The WebAssembly half of the npm package. Users call the TypeScript in `lib/`, which checks the types of arguments,
//! owns these objects, and turns reports into its classes.

#![cfg_attr(not(target_family = "wasm"), allow(dead_code, reason = "only WebAssembly gets the exports"))]

mod reports;

mod grammar;
mod options;
mod vocabulary;

mod compile;
mod matcher;
