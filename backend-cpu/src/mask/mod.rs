//! Token masks, made lazily and remembered.
//!
//! The one operation [splits](split::Split) the tokens below a trie node by a state: into those that end inside the
//! rule, and the leftovers of those that leave it. A mask is the union of the splits down the stack. A split holds
//! for any stack and any registers, so a grammar keeps it, and that of a leaf serves every grammar of the vocabulary.

pub mod bits;
mod cache;
mod discarded;
mod fill;
mod level;
mod memo;
mod position;
mod reach;
mod repeats;
mod scan;
mod shared_map;
mod split;
mod splitter;
mod walk;
mod warm_up;

pub(crate) use self::cache::{Cache, CacheSlots};
pub(crate) use self::fill::fill;
pub(crate) use self::memo::Memo;
pub use self::warm_up::warm_up;
