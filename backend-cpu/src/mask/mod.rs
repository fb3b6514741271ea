//! Token masks, made lazily and remembered.
//!
//! The one operation [splits](crate::memo::Split) the tokens below a trie node by a state: into those that end inside
//! the rule, and the leftovers of those that leave it. A mask is the union of the splits down the stack. A split holds
//! for any stack and any registers, so a grammar keeps it, and that of a leaf serves every grammar of the vocabulary.
//!
//! | File | Job |
//! |---|---|
//! | `fill` | Puts a mask together, and asks the interpreter about what splits leave open |
//! | `splitter` | Looks a split up, or has it made and keeps it |
//! | `walk`, `level` | Makes a split by descending the trie and the rule side by side |
//! | `reach`, `scan` | The walk's two short cuts: by classes of characters, and by one pass without branches |
//! | `sweep` | Takes over where splits are *tangled*: one walk of the trie for all threads and their stacks |
//! | `repeats` | The tokens that would repeat a distinct item |

mod caches;
mod fill;
mod level;
mod meter;
mod outcome;
mod position;
mod reach;
mod repeats;
mod scan;
mod splitter;
mod sweep;
mod walk;
mod warm_up;

pub(crate) use self::caches::{cache_of, renew_cache};
pub(crate) use self::fill::Filler;
pub(crate) use self::meter::{LONG_STEP, Meter};
pub use self::warm_up::warm_up;
