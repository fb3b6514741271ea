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
//! | `walk` | Makes a split by descending the trie and the rule side by side |
//! | `reach`, `stretch`, `scan`, `precedents` | The walk's short cuts: by classes of characters, by runs of letters, by one pass without branches, and by earlier passes |
//! | `sweep`, `descent`, `lessons`, `foreign` | Takes over where splits are *tangled*: one walk of the trie for all threads and their stacks |
//! | `traverse` | The ways through a trie that walks and sweeps share |
//! | `repeats` | The tokens that would repeat a distinct item |

mod caches;
mod descent;
mod fill;
mod foreign;
mod lessons;
mod meter;
mod outcome;
mod position;
mod precedents;
mod reach;
mod repeats;
mod scan;
mod splitter;
mod stretch;
mod sweep;
mod traverse;
mod walk;
mod warm_up;

pub(crate) use self::caches::{cache_of, renew_cache};
pub(crate) use self::fill::Filler;
pub(crate) use self::meter::{LONG_STEP, Meter};
pub(crate) use self::traverse::{Frontier, Scanner};
pub use self::warm_up::warm_up;
