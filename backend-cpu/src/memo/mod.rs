//! Where masks are remembered. It knows neither the tables nor the vocabulary, so that both can own a part of it.
//!
//! A grammar has a [`Cache`] of splits for each vocabulary. The vocabulary has one [`Memo`], with the splits of leaves
//! that all its grammars share, and with the bound in bytes on both.

mod cache;
mod derived;
mod discarded;
mod shared;
mod shared_map;
mod slots;
mod split;

pub(crate) use self::cache::{Cache, Key, Scope, Stored};
pub(crate) use self::shared::{LeafKey, Memo};
pub(crate) use self::slots::CacheSlots;
pub(crate) use self::split::{Bitmap, Exit, Precedent, Split, TokenSet};
