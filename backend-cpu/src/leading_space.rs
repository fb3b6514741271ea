//! Tables for a tokenizer whose decoder drops the space that begins an output.
//!
//! The tokens `▁yes` and `yes` then both decode to `yes`, and ` yes` takes two spaces. So one small rule goes in front of
//! the grammar, and masks, limits and the GPU need know nothing of it:
//!
//! ```text
//! start = " " grammar | grammar, if that does not begin with " "
//! ```

use std::sync::Arc;

use maskwright_ir::ByteSet;

use crate::layout::{BYTE_SET_WORDS, body, call, edge, header, state};
use crate::{Machine, Tables};

const SPACE: u8 = b' ';

impl Tables {
    /// The tables of what tokens may spell, if the text without its first space is to satisfy these.
    pub fn behind_leading_space(self: &Arc<Self>) -> &Arc<Self> {
        if self.is_unsatisfiable() { self } else { self.spaced.get_or_init(|| Arc::new(prefixed(self))) }
    }
}

fn prefixed(tables: &Arc<Tables>) -> Tables {
    let mut machine = Machine::new(Arc::clone(tables));
    let (first, accepts) = (machine.allowed_bytes(), if machine.is_complete() { state::ACCEPTS } else { 0 });
    // A call is made only together with a byte, so the states that call stand for the grammar's empty text themselves.
    let direct = first - ByteSet::range(SPACE, SPACE);
    let calls = |first: ByteSet| u32::from(!first.is_empty());

    // The new body goes behind the others, which moves the byte sets behind them.
    let states = || tables.bodies().flat_map(|body| body.states());
    let address = tables.bodies().map(|body| body.end()).max().unwrap_or(header::WORDS);
    let start = address + body::WORDS;
    let spaced = start + state::WORDS + edge::WORDS + calls(direct) * call::WORDS;
    let end = spaced + state::WORDS + calls(first) * call::WORDS;
    let length = end + state::WORDS - address;
    let (direct_set, first_set) =
        (tables.words().len() as u32 + length, tables.words().len() as u32 + length + BYTE_SET_WORDS);

    let (bodies, sets) = tables.words().split_at(address as usize);
    let mut words = bodies.to_vec();
    for caller in states() {
        let first_call = caller.address + state::WORDS + caller.edge_count() * edge::WORDS;
        for number in 0..caller.call_count() {
            words[(first_call + number * call::WORDS + call::FIRST) as usize] += length;
        }
    }
    words[header::START as usize] = start;
    words[header::MIN as usize] = 0;
    words[header::MAX as usize] = u32::MAX;
    words[header::BODIES as usize] += 1;
    words[header::STATES as usize] += 3;

    let mut head = [0; body::WORDS as usize];
    head[body::LENGTH as usize] = length;
    head[body::NUMBER as usize] = tables.body_count() as u32;
    head[body::START as usize] = body::WORDS;
    head[body::PERIOD as usize] = 1;
    if accepts != 0 {
        head[body::CONTINUES as usize + usize::from(SPACE / 32)] = 1 << (SPACE % 32);
    }
    words.extend(head);

    let (grammar, bounds) = (tables.start().address, tables.start_bounds());
    let state_at = |at: u32, flags: u32, calls: u32| [flags, calls, address.wrapping_sub(at), 0, 0];
    let call_from =
        |at: u32, flags: u32, set: u32| [edge::TAIL | flags, end - at, 0, grammar, set, bounds.min, bounds.max];
    words.extend(state_at(start, accepts | 1 << state::EDGES_SHIFT, calls(direct)));
    words.extend([u32::from(SPACE) << 8 | u32::from(SPACE), spaced - start, 0]);
    if !direct.is_empty() {
        words.extend(call_from(start, if direct == first { 0 } else { edge::FILTERED }, direct_set));
    }
    words.extend(state_at(spaced, accepts, calls(first)));
    if !first.is_empty() {
        words.extend(call_from(spaced, 0, first_set));
    }
    words.extend(state_at(end, state::ACCEPTS, 0));

    words.extend(sets);
    words.extend([direct, first].into_iter().flat_map(crate::emit::set_words));
    Tables::from_trusted(words)
}
