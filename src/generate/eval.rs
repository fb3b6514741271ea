//! Measures what enforcement does to accuracy.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::inspect::lint::is_escape;
use crate::{GenerateError, Generated, Request};

/// Prompts with the answers that they should get.
///
/// ```no_run
/// # fn example(generator: maskwright::Generator, grammar: maskwright::Grammar) -> Result<(), Box<dyn std::error::Error>> {
/// let golden = maskwright::GoldenSet::parse(r#"{"prompt": "We won!", "expected": "joy"}"#, "/emotion")?;
/// let evaluation = golden.evaluate(|prompt| generator.generate(&grammar, prompt).temperature(0.0))?;
/// println!("{} against {}", evaluation.enforced.accuracy, evaluation.described.accuracy);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct GoldenSet {
    field: String,
    examples: Vec<(String, Value)>,
}

/// Why a golden set was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GoldenError {
    /// A line is not an example.
    #[error("line {line} of the golden set: {cause}")]
    #[non_exhaustive]
    Line {
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// There is no example.
    #[error("the golden set has no examples")]
    Empty,
    /// The field is not a JSON pointer.
    #[error("the field {0:?} is not a JSON pointer; write \"/{0}\"")]
    Field(String),
}

/// How a model did on a golden set.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The JSON pointer of the field that was scored.
    pub field: String,
    /// The number of examples.
    pub examples: usize,
    /// How often each label was expected. A label is a value's JSON text.
    pub expected: BTreeMap<String, usize>,
    /// The accuracy of always giving the commonest label.
    pub majority_baseline: f64,
    /// The run in which the schema was only described.
    pub described: Score,
    /// The run in which it was also enforced.
    pub enforced: Score,
}

/// The results of one run over a golden set.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// Answers whose field equals the expected value.
    pub correct: usize,
    /// Their share of all examples.
    pub accuracy: f64,
    /// The accuracy's 95% Wilson interval.
    pub interval: (f64, f64),
    /// Answers that hold no JSON. Prose or a code fence around it is forgiven.
    pub parse_failures: usize,
    /// Answers whose JSON lacks the field.
    pub missing_field: usize,
    /// Answers that the token limit steered to a close, or cut off.
    pub at_token_limit: usize,
    /// Output tokens in all.
    pub tokens: usize,
    /// How often each label was given.
    pub labels: BTreeMap<String, usize>,
    /// How often each label that means "none of these" was given.
    pub escapes: BTreeMap<String, usize>,
}

impl GoldenSet {
    /// Reads JSON Lines of `{"prompt": …, "expected": …}`, to be scored on the JSON pointer `field`.
    ///
    /// `expected` is the field's value, or a whole answer that holds the field. Blank lines are skipped.
    pub fn parse(json_lines: &str, field: &str) -> Result<Self, GoldenError> {
        if !field.is_empty() && !field.starts_with('/') {
            return Err(GoldenError::Field(field.into()));
        }
        let lines = (1..).zip(json_lines.trim_start_matches('\u{FEFF}').lines());
        let examples = lines
            .filter(|(_, text)| !text.trim().is_empty())
            .map(|(line, text)| read_example(text, field).map_err(|cause| GoldenError::Line { line, cause }))
            .collect::<Result<Vec<_>, _>>()?;
        if examples.is_empty() { Err(GoldenError::Empty) } else { Ok(Self { field: field.into(), examples }) }
    }

    /// The prompts, in order.
    pub fn prompts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.examples.iter().map(|(prompt, _)| prompt.as_str())
    }

    /// Runs each prompt's request twice, without enforcement and with it. `request` is called once a prompt, in order.
    pub fn evaluate(&self, mut request: impl FnMut(&str) -> Request<String>) -> Result<Evaluation, GenerateError> {
        let mut expected = BTreeMap::new();
        let (mut described, mut enforced) = (Score::default(), Score::default());
        for (prompt, value) in &self.examples {
            *expected.entry(value.to_string()).or_default() += 1;
            let request = request(prompt);
            enforced.add(&request.clone().enforce(true).start().wait()?, &self.field, value);
            described.add(&request.enforce(false).start().wait()?, &self.field, value);
        }
        let examples = self.examples.len();
        for score in [&mut described, &mut enforced] {
            score.accuracy = score.correct as f64 / examples as f64;
            score.interval = wilson_interval(score.accuracy, examples as f64);
        }
        let majority_baseline = expected.values().copied().max().unwrap_or(0) as f64 / examples as f64;
        Ok(Evaluation { field: self.field.clone(), examples, expected, majority_baseline, described, enforced })
    }
}

fn read_example(text: &str, field: &str) -> Result<(String, Value), String> {
    let example: Value = serde_json::from_str(text).map_err(|error| error.to_string().replace(" line 1", ""))?;
    let prompt = example["prompt"].as_str().ok_or("\"prompt\" is missing, or is not a string")?;
    let expected = example.get("expected").ok_or("\"expected\" is missing")?;
    Ok((prompt.into(), expected.pointer(field).unwrap_or(expected).clone()))
}

impl Score {
    fn add(&mut self, answer: &Generated<String>, field: &str, expected: &Value) {
        self.tokens += answer.report.tokens;
        self.at_token_limit += usize::from(answer.report.steered || answer.report.cut_off);
        self.count_escape(expected, 0);
        let Some(json) = find_json(&answer.text) else {
            self.parse_failures += 1;
            return;
        };
        let Some(given) = json.pointer(field) else {
            self.missing_field += 1;
            return;
        };
        let is_same_number = (given.is_f64() || expected.is_f64()) && given.as_f64() == expected.as_f64();
        self.correct += usize::from(given == expected || is_same_number);
        *self.labels.entry(given.to_string()).or_default() += 1;
        self.count_escape(given, 1);
    }

    fn count_escape(&mut self, label: &Value, times: usize) {
        if label.is_null() || label.as_str().is_some_and(is_escape) {
            *self.escapes.entry(label.to_string()).or_default() += times;
        }
    }
}

/// The whole text, or else the value that starts at its first bracket: what a careful caller would dig out.
fn find_json(text: &str) -> Option<Value> {
    let embedded = || serde_json::Deserializer::from_str(&text[text.find(['{', '['])?..]).into_iter().next()?.ok();
    serde_json::from_str(text).ok().or_else(embedded)
}

fn wilson_interval(share: f64, count: f64) -> (f64, f64) {
    const Z: f64 = 1.959_964;
    let centre = share + Z * Z / (2.0 * count);
    let spread = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    let scale = 1.0 + Z * Z / count;
    (((centre - spread) / scale).max(0.0), ((centre + spread) / scale).min(1.0))
}
