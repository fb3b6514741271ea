//! Text that must come next, in the tokens that the model saw in training.

use maskwright_backend_cpu::{self as backend, Machine};
use maskwright_ir::special;

use super::Matcher;

/// Longer text takes several calls.
const MOST_BYTES: usize = 2_048;
/// How many accepted tokens the tokenizer sees before the forced text, since they decide where its words begin.
const CONTEXT_TOKENS: usize = 4;

impl Matcher {
    /// The tokens of the text that must come next, split as the tokenizer would split it. The matcher stays as it is,
    /// and would accept them all. A runtime can feed them to the model in one forward pass.
    ///
    /// A tail that could merge with what follows is held back: under the choices `refund` and `replacement`, nothing
    /// is forced, although `re` must come. An end token is never forced.
    pub fn forced_tokens(&mut self) -> Vec<u32> {
        let forced = self.forced_bytes();
        let text = forced.split(|&byte| byte == special::OPEN).next().unwrap_or_default();
        if text.is_empty() {
            return if forced.is_empty() { Vec::new() } else { self.only_special_token().into_iter().collect() };
        }
        let settled = settled_length(self.inner.machine_mut(), self.vocabulary.inner(), text);
        let mut tokens = if settled == 0 { Vec::new() } else { self.split_in_context(text).unwrap_or_default() };
        tokens.truncate(self.boundaries(&tokens).take_while(|&end| end <= settled).count());
        tokens.truncate(self.validate_tokens(&tokens));
        tokens
    }

    /// A tokenizer whose decoder drops a leading space puts one before every text, so that counts as forced.
    fn forced_bytes(&mut self) -> Vec<u8> {
        if !(self.tokens().is_empty()
            && self.vocabulary.drops_leading_space()
            && self.inner.machine_mut().step_byte(b' '))
        {
            return self.inner.forced_bytes(MOST_BYTES);
        }
        let mut forced = self.inner.forced_bytes(MOST_BYTES);
        self.inner.machine_mut().rewind_to(0);
        if forced.first().is_some_and(|&first| first != special::OPEN) {
            forced.insert(0, b' ');
        }
        forced
    }

    fn split_in_context(&self, text: &[u8]) -> Option<Vec<u32>> {
        let recent = self.tokens().iter().rev().take(CONTEXT_TOKENS);
        let count = recent.take_while(|&&token| !self.vocabulary.is_special(token)).count();
        let context = self.vocabulary.spell(&self.tokens()[self.tokens().len() - count..]);
        let Some(mut tokens) = self.vocabulary.encode(&[&context, text].concat()) else {
            return self.vocabulary.encode(text);
        };
        let last_of_context = self.boundaries(&tokens).position(|end| end == context.len());
        match last_of_context {
            Some(last) => Some(tokens.split_off(last + 1)),
            None if context.is_empty() => Some(tokens),
            // The model has stopped inside what the tokenizer would make one token.
            None => self.vocabulary.encode(text),
        }
    }

    /// The offset at which each of `tokens` ends.
    fn boundaries(&self, tokens: &[u32]) -> impl Iterator<Item = usize> {
        tokens.iter().scan(0, |end, &token| {
            *end += self.vocabulary.token(token)?.len();
            Some(*end)
        })
    }

    fn only_special_token(&mut self) -> Option<u32> {
        let index = self.inner.vocabulary().clone();
        let mut allowed =
            index.tokens_extending(&[special::OPEN]).iter().filter(|&&token| self.inner.allows_token(token));
        allowed.next().filter(|_| allowed.next().is_none()).map(|&token| self.vocabulary.token_of(token))
    }
}

/// How much of `text`, which the machine must take next, lies before every token that could run past its end.
fn settled_length(machine: &mut Machine, vocabulary: &backend::Vocabulary, text: &[u8]) -> usize {
    let depth = machine.depth();
    machine.step_bytes(text);
    let next_bytes = machine.allowed_bytes();
    let mut can_extend = |tail: &[u8]| {
        let rest = |token: &u32| &vocabulary.spelling(*token)[tail.len()..];
        // The tokens are sorted by their bytes, so all that go on with one byte can be skipped at once.
        let mut tokens = vocabulary.tokens_extending(tail);
        while let Some(byte) = tokens.first().map(|token| rest(token)[0]) {
            let (alike, others) = tokens.split_at(tokens.partition_point(|token| rest(token)[0] == byte));
            if next_bytes.contains(byte) && alike.iter().any(|token| machine.allows(rest(token))) {
                return true;
            }
            tokens = others;
        }
        false
    };
    let settled = (0..text.len()).find(|&start| can_extend(&text[start..])).unwrap_or(text.len());
    machine.rewind_to(depth);
    settled
}
