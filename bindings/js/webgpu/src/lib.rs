//! What a batch puts on a WebGPU device. `lib/webgpu/` makes the calls on the device, and knows no layout.
//!
//! It is a module of its own, which only users of the GPU download. It has no compiler, and takes grammars and
//! vocabularies as saved bytes.

#![cfg_attr(not(target_family = "wasm"), allow(dead_code, reason = "only WebAssembly gets the exports"))]

mod batch;
mod refusal;
mod window;
