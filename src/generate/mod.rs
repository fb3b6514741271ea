//! From a prompt to a typed value in one call.

mod decode;
mod error;
mod eval;
mod generation;
#[cfg(feature = "gpu")]
mod gpu;
mod job;
mod model;
mod partial;
mod report;
mod request;
mod sampler;
mod typed;

use std::fmt;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use self::error::GenerateError;
pub use self::eval::{Evaluation, GoldenError, GoldenSet, Score};
pub use self::generation::Generation;
use self::job::Subject;
pub use self::model::{Model, ModelError};
pub use self::partial::Partial;
pub use self::report::{Generated, Report, Step, Trace};
pub use self::request::Request;
pub use self::typed::schema_for;
use crate::{Constraint, Grammar, GrammarCache, LarkOptions};

const CACHE_BYTES: usize = 64 << 20;

/// Runs a [`Model`] under a constraint. Clones share the model, which serves one request at a time.
///
/// Each `generate_…` method returns a [`Request`]: set its options, then `wait` for it, `await` it, or `start` it and
/// read its tokens as they come.
///
/// ```no_run
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Item {
///     name: String,
///     damage: u8,
/// }
///
/// # async fn example(model: impl maskwright::Model) -> Result<(), maskwright::GenerateError> {
/// let generator = maskwright::Generator::new(model);
/// let item: Item = generator.generate_structured("A fire sword for a level 20 warrior").max_tokens(40).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Generator {
    model: Arc<Mutex<dyn Model>>,
    cache: GrammarCache,
    #[cfg(feature = "gpu")]
    gpu: Option<Arc<Mutex<gpu::DeviceRow>>>,
}

impl Generator {
    /// A generator with a cache of its own, of 64 MiB.
    pub fn new(model: impl Model) -> Self {
        Self {
            model: Arc::new(Mutex::new(model)),
            cache: GrammarCache::new(CACHE_BYTES),
            #[cfg(feature = "gpu")]
            gpu: None,
        }
    }

    /// This generator, compiling through `cache`.
    pub fn with_cache(self, cache: GrammarCache) -> Self {
        Self { cache, ..self }
    }

    /// Generates a `T`, under the schema that [`schema_for`] derives from it.
    pub fn generate_structured<T: JsonSchema + DeserializeOwned>(&self, prompt: impl Into<String>) -> Request<T> {
        self.generate_json(schema_for::<T>(), prompt)
    }

    /// Generates JSON under the given schema, and reads it as a `T`, which may be `serde_json::Value`.
    pub fn generate_json<T: DeserializeOwned>(
        &self,
        schema: impl Into<String>,
        prompt: impl Into<String>,
    ) -> Request<T> {
        Request::new(self, Subject::Schema(schema.into()), prompt.into(), typed::deserialize)
    }

    /// Generates one of `choices`.
    pub fn generate_choice(
        &self,
        choices: impl IntoIterator<Item = impl Into<String>>,
        prompt: impl Into<String>,
    ) -> Request<String> {
        self.text(Subject::Constraint(Constraint::choice(choices)), prompt)
    }

    /// Generates a text that `pattern` matches as a whole.
    pub fn generate_regex(&self, pattern: &str, prompt: impl Into<String>) -> Request<String> {
        self.text(Subject::Constraint(Constraint::regex(pattern)), prompt)
    }

    /// Generates a text of a Lark grammar, with [`LarkOptions::for_generation`].
    pub fn generate_lark(&self, grammar: &str, prompt: impl Into<String>) -> Request<String> {
        self.text(Subject::Constraint(Constraint::lark_with(grammar, LarkOptions::for_generation())), prompt)
    }

    /// Generates a text of a compiled grammar of any kind.
    pub fn generate(&self, grammar: &Grammar, prompt: impl Into<String>) -> Request<String> {
        self.text(Subject::Grammar(grammar.clone()), prompt)
    }

    fn text(&self, subject: Subject, prompt: impl Into<String>) -> Request<String> {
        Request::new(self, subject, prompt.into(), |text| Ok(text.to_owned()))
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Generator").field("cache", &self.cache).finish_non_exhaustive()
    }
}
