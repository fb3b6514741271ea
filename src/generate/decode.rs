//! The decoding loop.

use std::sync::PoisonError;
use std::time::Instant;

use super::job::Job;
use super::sampler::{self, Picker, Sampler};
use super::{GenerateError, Generator, Model, Report, Step, Trace};
use crate::inspect::walk::allowed_tokens;
use crate::{Matcher, MatcherError, MatcherOptions, Vocabulary};

/// Whoever waits for the output.
pub(super) trait Listener {
    fn send(&self, step: Step);
    fn has_left(&self) -> bool;
}

pub(super) fn run(job: &Job, listener: &dyn Listener) -> Result<(String, Report), GenerateError> {
    if !(job.temperature.is_finite() && job.temperature >= 0.0) {
        return Err(GenerateError::Temperature(job.temperature));
    }
    let began = Instant::now();
    let grammar = job.grammar()?;
    if grammar.is_unsatisfiable() {
        return Err(GenerateError::Unsatisfiable);
    }
    let system = job.system_message(&grammar);
    let preparation = began.elapsed();

    // A request that panicked leaves nothing behind that `reset` does not clear.
    let mut model = job.generator.model.lock().unwrap_or_else(PoisonError::into_inner);
    let began = Instant::now();
    let prompt = model.encode_chat(&system, &job.prompt).map_err(GenerateError::Model)?;
    let context = model.context_length();
    if prompt.len() >= context {
        return Err(GenerateError::PromptTooLong { tokens: prompt.len(), context });
    }
    let max_tokens = job.max_tokens.min(context - prompt.len());
    let vocabulary = model.vocabulary().clone();
    let seed = job.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let options = MatcherOptions::new().max_tokens(max_tokens).cancellation(job.cancellation.clone());
    let matcher = match job.enforce.then(|| Matcher::with_options(&grammar, &vocabulary, &options)).transpose() {
        Err(MatcherError::Cancelled) => return Err(GenerateError::Cancelled),
        made => made?,
    };
    let picker: Box<dyn Picker> = match job.generator {
        #[cfg(feature = "gpu")]
        Generator { gpu: Some(ref gpu), .. } if job.enforce => {
            let options = crate::gpu::RowOptions::new().temperature(job.temperature).seed(seed);
            Box::new(super::gpu::start(gpu, &grammar, options, max_tokens)?)
        }
        Generator { .. } => Box::new(Sampler::new(job.temperature, seed)),
    };
    model.reset();

    let mut decoder = Decoder {
        job,
        listener,
        model: &mut *model,
        picker,
        mask: vec![0; vocabulary.bitmask_words()],
        report: Report { seed, prompt_tokens: prompt.len(), ..Report::default() },
        unread: prompt,
        output: Output::default(),
        vocabulary: vocabulary.clone(),
    };
    match matcher {
        Some(matcher) => decoder.constrained(matcher)?,
        None => decoder.unconstrained(max_tokens)?,
    }
    Ok((decoder.output.text, Report { total_time: preparation + began.elapsed(), ..decoder.report }))
}

struct Decoder<'a> {
    job: &'a Job,
    listener: &'a dyn Listener,
    model: &'a mut dyn Model,
    vocabulary: Vocabulary,
    picker: Box<dyn Picker + 'a>,
    mask: Vec<u32>,
    /// Tokens that the model has yet to read.
    unread: Vec<u32>,
    output: Output,
    report: Report,
}

impl Decoder<'_> {
    fn constrained(&mut self, mut matcher: Matcher) -> Result<(), GenerateError> {
        loop {
            self.take_forced_tokens(&mut matcher)?;
            let logits = if matcher.is_complete() {
                matcher.fill_bitmask(&mut self.mask)?;
                if allowed_tokens(&self.mask).all(|token| self.is_end(token)) {
                    self.report.forward_passes_saved += 1;
                    break;
                }
                self.forward()?
            } else {
                self.forward_while_masking(&mut matcher)?
            };
            let token = match self.picker.pick(&logits, &self.mask)? {
                Some(token) if self.accept(&mut matcher, token)? => token,
                _ => return Err(GenerateError::DeadEnd(self.output.text.clone())),
            };
            if self.is_end(token) {
                break;
            }
            self.emit(token, false, self.trace(&logits));
        }
        (self.report.steered, self.report.steering) = (matcher.was_steered(), matcher.steering());
        Ok(())
    }

    fn accept(&mut self, matcher: &mut Matcher, token: u32) -> Result<bool, GenerateError> {
        Ok(self.picker.advance(token)? && matcher.accept_token(token))
    }

    fn take_forced_tokens(&mut self, matcher: &mut Matcher) -> Result<(), GenerateError> {
        for token in matcher.forced_tokens() {
            if !self.accept(matcher, token)? {
                break;
            }
            self.report.forward_passes_saved += 1;
            self.emit(token, true, None);
        }
        // The model has not read its own last choice yet. If that was `w`, which forced `eapon`, it reads `weapon`.
        let follows_a_choice = self.report.forward_passes > 0 && self.unread.len() > 1;
        if follows_a_choice
            && !self.unread.iter().any(|&token| self.vocabulary.is_special(token))
            && let Some(natural) = self.vocabulary.encode(&self.vocabulary.spell(&self.unread))
            && natural.len() <= self.unread.len()
        {
            self.unread = natural;
        }
        Ok(())
    }

    fn unconstrained(&mut self, max_tokens: usize) -> Result<(), GenerateError> {
        for token in 0..self.vocabulary.size() as u32 {
            let is_text = !self.vocabulary.is_special(token) && self.vocabulary.token(token) != Some(&[]);
            self.mask[token as usize / 32] |= u32::from(is_text || self.is_end(token)) << (token % 32);
        }
        while self.report.tokens < max_tokens {
            let logits = self.forward()?;
            match self.picker.pick(&logits, &self.mask)? {
                Some(token) if !self.is_end(token) => self.emit(token, false, self.trace(&logits)),
                _ => return Ok(()),
            }
        }
        self.report.cut_off = true;
        Ok(())
    }

    /// The mask depends only on tokens already chosen, so another thread computes it while the model runs.
    fn forward_while_masking(&mut self, matcher: &mut Matcher) -> Result<Vec<f32>, GenerateError> {
        let mut mask = std::mem::take(&mut self.mask);
        let (logits, filled) = std::thread::scope(|scope| {
            let masking = scope.spawn(|| matcher.fill_bitmask(&mut mask));
            (self.forward(), masking.join())
        });
        self.mask = mask;
        filled.map_err(|_| GenerateError::Panicked)??;
        logits
    }

    fn forward(&mut self) -> Result<Vec<f32>, GenerateError> {
        if self.job.cancellation.is_cancelled() || self.listener.has_left() {
            return Err(GenerateError::Cancelled);
        }
        let began = Instant::now();
        let logits = self.model.forward(&self.unread).map_err(GenerateError::Model)?;
        self.report.model_time += began.elapsed();
        self.report.forward_passes += 1;
        self.unread.clear();
        let (found, expected) = (logits.len(), self.vocabulary.size());
        if found != expected {
            return Err(GenerateError::Model(format!("it gave {found} logits for {expected} tokens").into()));
        }
        Ok(logits)
    }

    fn emit(&mut self, token: u32, forced: bool, trace: Option<Trace>) {
        self.unread.push(token);
        self.report.tokens += 1;
        let bytes = if self.report.tokens == 1 {
            Some(self.vocabulary.first_text(token))
        } else {
            self.vocabulary.token(token)
        };
        let text = self.output.push(bytes.unwrap_or_default()).to_owned();
        self.listener.send(Step { token, text, forced, trace });
    }

    fn trace(&self, logits: &[f32]) -> Option<Trace> {
        self.job.trace.then(|| sampler::trace(logits, &self.mask))
    }

    fn is_end(&self, token: u32) -> bool {
        self.vocabulary.eos().contains(&token)
    }
}

/// Joins tokens that may end inside a character.
#[derive(Default)]
struct Output {
    text: String,
    unfinished: Vec<u8>,
}

impl Output {
    /// Appends `bytes`, and returns the characters that they complete.
    fn push(&mut self, bytes: &[u8]) -> &str {
        self.unfinished.extend_from_slice(bytes);
        let tail = self.unfinished.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let may_continue = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        let finished = self.unfinished.len() - if may_continue { tail.len() } else { 0 };
        let start = self.text.len();
        self.text.push_str(&String::from_utf8_lossy(&self.unfinished[..finished]));
        self.unfinished.drain(..finished);
        &self.text[start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_waits_for_the_end_of_a_character() {
        let mut output = Output::default();
        let pieces = [&b"a\xE6"[..], b"\xBC", b"\xA2b", b"\xFFc\xE6", b"d"].map(|bytes| output.push(bytes).to_owned());
        assert_eq!(pieces, ["a", "", "漢b", "\u{FFFD}c", "\u{FFFD}d"]);
    }
}
