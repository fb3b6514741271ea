//! One walk, and the checks along it.

use std::borrow::Cow;

use maskwright_backend_cpu::Machine;
use maskwright_ir::{ByteSet, Module, reference, special};

use super::coverage::Visits;
use crate::inspect::walk::{WalkError, allowed_tokens, draw_byte, sufficient_limit};
use crate::{Grammar, Matcher, Vocabulary};

/// The tokens by which a text may outgrow a short one.
const SLACK: usize = 150;
/// Tokens tried one by one at each step.
const MOST_TRIED: usize = 500;

/// A broken promise.
type Fault = String;

pub(super) struct Walker<'a> {
    grammar: &'a Grammar,
    vocabulary: &'a Vocabulary,
    reloaded: Result<Grammar, Fault>,
    reference: reference::Matcher<'a>,
    free: Matcher,
    /// Its masks choose the tokens, so that every walk ends.
    limited: Matcher,
    limit: usize,
    random: fastrand::Rng,
    pub visits: Visits,
    pub steps: usize,
}

impl<'a> Walker<'a> {
    pub fn new(
        grammar: &'a Grammar,
        vocabulary: &'a Vocabulary,
        module: &'a Module,
        random: fastrand::Rng,
    ) -> Result<Self, WalkError> {
        let limit = sufficient_limit(grammar, vocabulary)? + SLACK;
        Ok(Self {
            grammar,
            vocabulary,
            reloaded: Grammar::from_bytes(&grammar.to_bytes()).map_err(|error| format!("loading failed: {error}")),
            reference: reference::Matcher::new(module),
            free: Matcher::new(grammar, vocabulary)?,
            limited: Matcher::with_max_tokens(grammar, vocabulary, limit)?,
            limit,
            random,
            visits: Visits::new(grammar.tables().clone()),
            steps: 0,
        })
    }

    /// Walks to the end of a text, and returns it.
    pub fn walk(&mut self) -> Result<Vec<u8>, Fault> {
        let mut text = Vec::new();
        let walked = self.walk_into(&mut text);
        walked.map_err(|fault| format!("{fault}, after {:?}", String::from_utf8_lossy(&text)))?;
        require(
            self.verdict(&text)?,
            format_args!("the finished text {:?} is rejected", String::from_utf8_lossy(&text)),
        )?;
        Ok(text)
    }

    /// Whether `text` is valid, if all judges agree.
    pub fn verdict(&mut self, text: &[u8]) -> Result<bool, Fault> {
        let accepts = |grammar: &Grammar| {
            let mut machine = Machine::new(grammar.tables().clone());
            machine.step_bytes(text) && machine.is_complete()
        };
        let verdicts = [accepts(self.grammar), accepts(self.reloaded.as_ref()?), self.reference.matches(text)];
        let text = String::from_utf8_lossy(text);
        let agree = verdicts == [verdicts[0]; 3];
        require(agree, format_args!("the tables, the loaded file and the reference say {verdicts:?} of {text:?}"))?;
        Ok(verdicts[0])
    }

    fn walk_into(&mut self, text: &mut Vec<u8>) -> Result<(), Fault> {
        self.free.reset();
        self.limited.reset();
        let mut machine = Machine::new(self.grammar.tables().clone());
        // One earlier mask, chosen evenly, to roll back to.
        let mut remembered = (0, Vec::new());
        for step in 0.. {
            self.steps += 1;
            let (mask, limited_mask) = (mask_of(&mut self.free)?, mask_of(&mut self.limited)?);
            self.check_mask(&mask, &mut machine)?;
            let lies_within = mask.iter().zip(&limited_mask).all(|(free, limited)| limited & !free == 0);
            require(lies_within, "the token limit adds a token to the mask")?;
            if self.random.usize(..=step) == 0 {
                remembered = (step, mask);
            }
            let Some(token) = self.choose(&limited_mask, &machine) else { break };
            require(step < self.limit, "the text outgrows the token limit")?;
            let is_accepted = self.free.accept_token(token) && self.limited.accept_token(token);
            require(is_accepted, format_args!("token {token} is in the mask, but is not accepted"))?;
            for &byte in &*bytes_of(self.vocabulary, token) {
                self.visits.record(&machine, byte);
                require(
                    machine.step_byte(byte),
                    format_args!("token {token} is in the mask, but its bytes are refused"),
                )?;
                text.push(byte);
            }
        }
        require(machine.is_complete(), "the mask is a dead end")?;

        let mut fork = self.free.fork();
        fork.rollback(fork.tokens().len() - remembered.0).map_err(|error| error.to_string())?;
        require(
            mask_of(&mut fork)? == remembered.1,
            format_args!("rolling back to step {} changes its mask", remembered.0),
        )
    }

    fn check_mask(&mut self, mask: &[u32], machine: &mut Machine) -> Result<(), Fault> {
        let size = self.vocabulary.size();
        let tried =
            (0..size.min(MOST_TRIED)).map(|index| if size > MOST_TRIED { self.random.usize(..size) } else { index });
        for token in tried.map(|token| token as u32).chain(self.vocabulary.eos().iter().copied()) {
            let is_in_mask = mask[token as usize / 32] >> (token % 32) & 1 == 1;
            let is_allowed = match self.vocabulary.eos().contains(&token) {
                true => machine.is_complete(),
                false => self.free.allows_token(token),
            };
            require(
                is_in_mask == is_allowed,
                format_args!("the mask says {is_in_mask} of token {token}, which is wrong"),
            )?;
        }
        Ok(())
    }

    /// A token of `mask`, or `None` for the end.
    fn choose(&mut self, mask: &[u32], machine: &Machine) -> Option<u32> {
        let vocabulary = self.vocabulary;
        let tokens = allowed_tokens(mask).filter(|token| !vocabulary.eos().contains(token));
        let first_byte = |token| bytes_of(vocabulary, token).first().copied();
        let allowed: ByteSet = tokens.clone().filter_map(first_byte).collect();
        let fresh = allowed & self.visits.fresh_bytes(machine);
        let byte = if !fresh.is_empty() && self.random.u8(..8) > 0 {
            fresh.iter().nth(self.random.usize(..fresh.len()))
        } else {
            draw_byte(allowed, machine.is_complete(), &mut self.random)
        }?;
        let candidates: Vec<u32> = tokens.filter(|&token| first_byte(token) == Some(byte)).collect();
        // Short tokens leave more choices to the next step, and long ones test more of the masks.
        match self.random.bool() {
            true => candidates.into_iter().min_by_key(|&token| bytes_of(vocabulary, token).len()),
            false => self.random.choice(candidates),
        }
    }
}

/// What the machine reads for `token`.
fn bytes_of(vocabulary: &Vocabulary, token: u32) -> Cow<'_, [u8]> {
    let text = vocabulary.token(token).unwrap_or_default();
    if vocabulary.is_special(token) { special::spell(token, text).into() } else { text.into() }
}

fn mask_of(matcher: &mut Matcher) -> Result<Vec<u32>, Fault> {
    let mut mask = vec![0; matcher.vocabulary().bitmask_words()];
    matcher.fill_bitmask(&mut mask).map_err(|error| error.to_string())?;
    Ok(mask)
}

fn require(holds: bool, fault: impl ToString) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault.to_string()) }
}
