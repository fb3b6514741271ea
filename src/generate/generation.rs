//! A running generation: its thread, and the handle that blocks on it or awaits it.

use std::collections::VecDeque;
use std::fmt;
use std::future::{Future, poll_fn};
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use super::decode::{self, Listener};
use super::job::{Job, Parse};
use super::{GenerateError, Generated, Partial, Report, Step};

type Outcome = Result<(String, Report), GenerateError>;

/// A running generation. Iterate over it, or await [`next_step`](Self::next_step), for the tokens; then
/// [`wait`](Self::wait) for it, or await it, for the value and its report. Dropping it cancels the generation.
///
/// ```no_run
/// # fn example(generator: maskwright::Generator) -> Result<(), maskwright::GenerateError> {
/// let mut generation = generator.generate_regex(r"\d{1,2}d\d{1,3}", "Roll for a fireball").start();
/// for step in &mut generation {
///     print!("{}", step.text);
/// }
/// println!(" ({} forward passes)", generation.wait()?.report.forward_passes);
/// # Ok(()) }
/// ```
#[must_use = "dropping a generation cancels it"]
pub struct Generation<T> {
    mailbox: Arc<Mailbox>,
    parse: Parse<T>,
    is_json: bool,
}

impl<T> Generation<T> {
    pub(super) fn spawn(job: Job, parse: Parse<T>) -> Self {
        let mailbox = Arc::new(Mailbox::default());
        let (sender, is_json) = (Sender(mailbox.clone()), job.subject.is_json());
        std::thread::spawn(move || {
            let outcome = decode::run(&job, &sender);
            sender.0.lock().outcome = Some(outcome);
        });
        Self { mailbox, parse, is_json }
    }

    /// What the model has written so far, whichever steps have been taken from this handle. It never waits, so a game
    /// can ask on every frame. An output that is not under a JSON Schema is one string.
    ///
    /// ```no_run
    /// # fn example(generation: maskwright::Generation<serde_json::Value>, draw: fn(&str, bool)) {
    /// while !generation.has_ended() {
    ///     let partial = generation.partial();
    ///     draw(partial.get("/line").unwrap_or(""), partial.is_final("/line"));
    /// }
    /// # }
    /// ```
    pub fn partial(&self) -> Partial {
        let mail = self.mailbox.lock();
        let is_whole = matches!(&mail.outcome, Some(Ok((_, report))) if !report.cut_off);
        let text = mail.text.clone();
        drop(mail);
        Partial::of_output(&text, self.is_json, is_whole)
    }

    /// Whether the generation has ended for any reason, so that [`wait`](Self::wait) returns at once.
    pub fn has_ended(&self) -> bool {
        self.mailbox.lock().ended
    }

    /// The next token, or `None` once the generation has ended for any reason.
    pub async fn next_step(&mut self) -> Option<Step> {
        poll_fn(|context| self.mailbox.poll(context, Mail::has_news).map(|mut mail| mail.steps.pop_front())).await
    }

    /// Blocks until the generation ends.
    pub fn wait(self) -> Result<Generated<T>, GenerateError> {
        self.finish(self.mailbox.block(|mail| mail.ended))
    }

    fn finish(&self, mut mail: MutexGuard<'_, Mail>) -> Result<Generated<T>, GenerateError> {
        let (text, report) = mail.outcome.take().ok_or(GenerateError::Panicked)??;
        Ok(Generated { value: (self.parse)(&text)?, text, report })
    }
}

impl<T> Iterator for Generation<T> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        self.mailbox.block(Mail::has_news).steps.pop_front()
    }
}

impl<T> Future for Generation<T> {
    type Output = Result<Generated<T>, GenerateError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.mailbox.poll(context, |mail| mail.ended).map(|mail| self.finish(mail))
    }
}

impl<T> Drop for Generation<T> {
    fn drop(&mut self) {
        self.mailbox.lock().abandoned = true;
    }
}

impl<T> fmt::Debug for Generation<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Generation").finish_non_exhaustive()
    }
}

#[derive(Default)]
struct Mail {
    steps: VecDeque<Step>,
    /// The texts of all steps so far.
    text: String,
    outcome: Option<Outcome>,
    ended: bool,
    abandoned: bool,
    waker: Option<Waker>,
}

impl Mail {
    fn has_news(&self) -> bool {
        self.ended || !self.steps.is_empty()
    }
}

/// Carries steps to a reader that either blocks or polls.
#[derive(Default)]
struct Mailbox {
    mail: Mutex<Mail>,
    changed: Condvar,
}

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn block(&self, is_ready: fn(&Mail) -> bool) -> MutexGuard<'_, Mail> {
        self.changed.wait_while(self.lock(), |mail| !is_ready(mail)).unwrap_or_else(PoisonError::into_inner)
    }

    fn poll(&self, context: &Context<'_>, is_ready: fn(&Mail) -> bool) -> Poll<MutexGuard<'_, Mail>> {
        let mut mail = self.lock();
        if is_ready(&mail) {
            return Poll::Ready(mail);
        }
        mail.waker = Some(context.waker().clone());
        Poll::Pending
    }

    fn deliver(&self, change: impl FnOnce(&mut Mail)) {
        let mut mail = self.lock();
        change(&mut mail);
        let waker = mail.waker.take();
        drop(mail);
        self.changed.notify_all();
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

/// The thread's end of the mailbox. Dropping it wakes the reader, after a panic too.
struct Sender(Arc<Mailbox>);

impl Listener for Sender {
    fn send(&self, step: Step) {
        self.0.deliver(|mail| {
            mail.text += &step.text;
            mail.steps.push_back(step);
        });
    }

    fn has_left(&self) -> bool {
        self.0.lock().abandoned
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.0.deliver(|mail| mail.ended = true);
    }
}
