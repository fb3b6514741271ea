//! One text for each rule that can nest. It takes no stack, so a call can be made however full the arena is.
//!
//! Leaving such calls out would need a new lookahead for every count and flag. Replacing them needs none.

use maskwright_backend_cpu::Vocabulary;
use maskwright_backend_cpu::layout::{BYTE_SET_WORDS, body, edge, state};
use maskwright_backend_cpu::limit::{Costs, ENDLESS};
use maskwright_backend_cpu::tables::Call;

/// The words of a state with one byte edge.
pub(super) const STATE_WORDS: u32 = state::WORDS + edge::WORDS;

#[derive(Default)]
pub(super) struct Literals {
    /// The start of each rule, and that of its literal.
    pub starts: Vec<(u32, u32)>,
    /// Each literal: the address of its last state, and its tokens.
    pub texts: Vec<(u32, Vec<u32>)>,
}

impl Literals {
    /// Appends to `words` one body that holds a literal for the callee of each of `calls`, if each has a plan.
    pub fn append(words: &mut Vec<u32>, calls: &[Call<'_>], costs: &Costs, vocabulary: &Vocabulary) -> Option<Self> {
        let body = words.len();
        words.resize(body + body::WORDS as usize, 0);
        words[body + body::FOLLOW as usize..][..BYTE_SET_WORDS as usize].fill(u32::MAX);
        let mut literals = Self::default();
        for call in calls {
            let callee = call.callee().address;
            let finish = Some(costs.of_call(*call)).filter(|finish| finish.need.floor != ENDLESS)?;
            let tokens: Vec<u32> = costs.tokens(finish.plan).collect();
            literals.starts.push((callee, words.len() as u32));
            for &byte in tokens.iter().flat_map(|&token| vocabulary.spelling(token)) {
                push_state(words, body, Some(byte));
            }
            literals.texts.push((words.len() as u32, tokens));
            push_state(words, body, None);
        }
        Some(literals)
    }
}

/// A state that reads `byte` and leads to the next, or one that accepts.
fn push_state(words: &mut Vec<u32>, body: usize, byte: Option<u8>) {
    let mut record = [0; STATE_WORDS as usize];
    record[state::BODY as usize] = (body as u32).wrapping_sub(words.len() as u32);
    record[state::FLAGS as usize] = if byte.is_some() { 1 << state::EDGES_SHIFT } else { state::ACCEPTS };
    record[(state::WORDS + edge::FLAGS) as usize] = byte.map_or(0, |byte| u16::from_le_bytes([byte; 2]).into());
    record[(state::WORDS + edge::TARGET) as usize] = STATE_WORDS;
    words.extend(record);
}
