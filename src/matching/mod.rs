//! Following outputs under a grammar, token by token: vocabularies, masks, and applying them on the CPU or a GPU.

#[cfg(feature = "gpu-buffers")]
pub mod gpu;
pub(crate) mod logits;
pub(crate) mod matcher;
pub(crate) mod vocabulary;
#[cfg(feature = "parallel")]
pub(crate) mod workers;
