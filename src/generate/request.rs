//! One generation's options.

use std::fmt;
use std::future::{Future, IntoFuture};
use std::pin::Pin;

use super::job::{Job, Parse, Subject};
use super::{GenerateError, Generation, Generator};
use crate::{Cancellation, Constraint, Detail, JsonSchemaOptions};

/// A generation that has not begun. Set its options, then [`wait`](Self::wait), `await` or [`start`](Self::start) it.
#[must_use = "a request does nothing until it is waited for, awaited or started"]
pub struct Request<T> {
    job: Job,
    parse: Parse<T>,
}

impl<T> Request<T> {
    pub(super) fn new(generator: &Generator, subject: Subject, prompt: String, parse: Parse<T>) -> Self {
        let job = Job {
            generator: generator.clone(),
            subject,
            schema_options: JsonSchemaOptions::for_generation(),
            strings: Vec::new(),
            prompt,
            system: String::new(),
            inject: Detail::default(),
            max_tokens: 512,
            temperature: 0.7,
            seed: None,
            enforce: true,
            trace: false,
            cancellation: Cancellation::new(),
        };
        Self { job, parse }
    }

    /// Sets the system message.
    pub fn system(mut self, message: impl Into<String>) -> Self {
        self.job.system = message.into();
        self
    }

    /// Sets how the constraint is described before the system message. The default is [`Detail::Concise`].
    pub fn inject(mut self, detail: Detail) -> Self {
        self.job.inject = detail;
        self
    }

    /// Sets the token limit, 512 by default, within which the masks close the output. The model's context also bounds it.
    pub fn max_tokens(mut self, tokens: usize) -> Self {
        self.job.max_tokens = tokens;
        self
    }

    /// Sets the temperature, 0.7 by default. Zero takes the likeliest allowed token.
    pub fn temperature(mut self, temperature: f32) -> Self {
        self.job.temperature = temperature;
        self
    }

    /// Sets the seed, which is random by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.job.seed = Some(seed);
        self
    }

    /// Sets how the schema of `generate_structured` or `generate_json` is compiled. The default is
    /// [`JsonSchemaOptions::for_generation`].
    pub fn schema_options(mut self, options: JsonSchemaOptions) -> Self {
        self.job.schema_options = options;
        self
    }

    /// Makes each constraint the content of some strings of the schema, as [`Constraint::strings`] does.
    pub fn strings(mut self, contents: impl IntoIterator<Item = (impl Into<String>, Constraint)>) -> Self {
        self.job.strings.extend(contents.into_iter().map(|(pointer, content)| (pointer.into(), content)));
        self
    }

    /// With `false`, the constraint is only described and the output may be anything: the baseline for comparisons.
    pub fn enforce(mut self, enforce: bool) -> Self {
        self.job.enforce = enforce;
        self
    }

    /// With `true`, each step that asks the model carries a [`Trace`](super::Trace).
    pub fn trace(mut self, trace: bool) -> Self {
        self.job.trace = trace;
        self
    }

    /// Ends the generation, before its next forward pass, once `cancellation` is cancelled.
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.job.cancellation = cancellation;
        self
    }

    /// Begins on a new thread. The handle gives the tokens as they come, and then the value with a report.
    pub fn start(self) -> Generation<T> {
        Generation::spawn(self.job, self.parse)
    }

    /// Generates the value, blocking this thread. Here and with `await`, a value in which the token limit decided a
    /// choice is the error [`GenerateError::Decided`].
    pub fn wait(self) -> Result<T, GenerateError> {
        GenerateError::unless_decided(self.start().wait()?)
    }
}

/// Any executor can await a request, since the work runs on a thread of its own. Dropping the future cancels it.
impl<T: 'static> IntoFuture for Request<T> {
    type Output = Result<T, GenerateError>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { GenerateError::unless_decided(self.start().await?) })
    }
}

impl<T> Clone for Request<T> {
    fn clone(&self) -> Self {
        Self { job: self.job.clone(), parse: self.parse }
    }
}

impl<T> fmt::Debug for Request<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Request").field("prompt", &self.job.prompt).finish_non_exhaustive()
    }
}
