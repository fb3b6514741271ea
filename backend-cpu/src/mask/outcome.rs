//! What a walk or a scan has found so far.

use std::sync::Arc;

use maskwright_ir::ByteSet;
use smallvec::SmallVec;

use crate::bits;
use crate::memo::{Bitmap, Split, TokenSet};
use crate::trie::Node;

/// A [`TokenSet`] in the making.
#[derive(Default)]
pub(super) struct Gathered<'a> {
    pub fresh: Option<Box<[u32]>>,
    pub bitmaps: SmallVec<[&'a Arc<Bitmap>; 8]>,
    pub list: SmallVec<[u32; 256]>,
}

impl<'a> Gathered<'a> {
    pub fn is_empty(&self) -> bool {
        self.fresh.is_none() && self.bitmaps.is_empty() && self.list.is_empty()
    }

    #[inline(always)]
    pub fn add_tokens(&mut self, tokens: &[u32]) {
        match *tokens {
            [] => {}
            [only] => self.list.push(only),
            _ => self.list.extend_from_slice(tokens),
        }
    }

    /// Adds what may be thousands of tokens.
    #[inline]
    pub fn add_many(&mut self, tokens: &[u32]) {
        match &mut self.fresh {
            Some(mask) => tokens.iter().for_each(|&token| bits::insert(mask, token)),
            None => self.add_tokens(tokens),
        }
    }

    #[inline]
    fn add_set(&mut self, set: &'a TokenSet) {
        if let Some(bitmap) = &set.bitmap {
            self.bitmaps.push(bitmap);
        }
        self.add_tokens(&set.list);
    }
}

/// A split that tokens leave at more nodes than this is tangled.
const MOST_EXITS: usize = 3_000;

/// A [`Split`] in the making.
#[derive(Default)]
pub(super) struct Outcome<'a> {
    pub accepted: Gathered<'a>,
    pub unsure: Gathered<'a>,
    /// Each with whether it is unsure.
    pub exits: SmallVec<[(Node<'a>, bool); 16]>,
    pub trusted_bytes: ByteSet,
    pub is_tangled: bool,
}

impl<'a> Outcome<'a> {
    #[inline]
    pub fn tokens(&mut self, unsure: bool) -> &mut Gathered<'a> {
        if unsure { &mut self.unsure } else { &mut self.accepted }
    }

    pub fn boxed_trusted_bytes(&self) -> Option<Box<ByteSet>> {
        (!self.trusted_bytes.is_empty()).then(|| Box::new(self.trusted_bytes))
    }

    /// Whether there is no use in going on.
    #[inline]
    pub fn is_given_up(&mut self) -> bool {
        self.is_tangled |= self.exits.len() > MOST_EXITS;
        self.is_tangled
    }

    /// Takes the tokens of `split` and returns its exits, all of them unsure if the way there was.
    #[inline]
    pub fn include(&mut self, split: &'a Split, unsure: bool) -> impl Iterator<Item = (Node<'a>, bool)> + use<'a> {
        self.is_tangled |= split.is_tangled;
        split.trusted_bytes.iter().for_each(|bytes| self.trusted_bytes |= **bytes);
        self.tokens(unsure).add_set(&split.accepted);
        if let Some(set) = &split.unsure {
            self.unsure.add_set(set);
        }
        split.exits.iter().map(move |exit| (exit.node(), unsure || exit.unsure))
    }
}
