//! The grammars and texts that a benchmark runs.

use std::path::{Path, PathBuf};

use maskwright::{Constraint, LarkOptions, Options};
use serde_json::Value;

use crate::Result;

/// A constraint that comes without texts gets this many from `Grammar::sample`.
const SAMPLES: usize = 20;

#[derive(clap::Args)]
pub struct Corpus {
    /// Files, or folders of them: MaskBench cases, or constraints (.json, .lark, .gbnf, .regex, .choice). The valid
    /// texts of NAME.lark are the list "accept" of NAME.samples.json, or without that file random ones. A .jsonl file
    /// has a case on each line, as tests/data/cases.jsonl has
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Takes every Nth case
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
}

pub struct Case {
    /// Its file, or its "id".
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    pub name: String,
    pub constraint: Constraint,
    /// Valid texts. Of a MaskBench case, the first.
    pub texts: Vec<String>,
}

impl Corpus {
    /// Each case is read when its turn comes, so that the corpus does not count as an engine's memory.
    pub fn cases(&self) -> Result<impl Iterator<Item = Result<Case>>> {
        let mut files = Vec::new();
        for path in &self.paths {
            if !path.is_dir() {
                files.push(path.clone());
                continue;
            }
            let mut listed = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
            let extensions = ["json", "lark", "gbnf", "regex", "choice"];
            listed.retain(|file| extensions.iter().any(|known| file.extension() == Some(known.as_ref())));
            listed.retain(|file| !file.to_string_lossy().ends_with(".samples.json"));
            listed.sort();
            files.extend(listed);
        }
        let mut places = Vec::new();
        for file in files {
            match file.extension() == Some("jsonl".as_ref()) {
                true => places
                    .extend(maskwright::read_text(&file)?.lines().map(|line| (file.clone(), Some(line.to_owned())))),
                false => places.push((file, None)),
            }
        }
        let read = |(file, line): (PathBuf, Option<String>)| line.map_or_else(|| read(&file), |line| read_line(&line));
        Ok(places.into_iter().step_by(self.every.get()).map(read))
    }
}

fn read_line(line: &str) -> Result<Case> {
    let case: Value = serde_json::from_str(line)?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let source = text(&case["source"]);
    let constraint = match case["kind"].as_str() {
        Some("schema") => Constraint::json_schema(source),
        Some("structural_tag") => Constraint::structural_tag(source),
        Some("choice") => Constraint::choice(serde_json::from_str::<Vec<String>>(&source)?),
        Some("regex") => Constraint::regex(source),
        Some("gbnf") => Constraint::gbnf(source),
        Some("lark") => {
            let mut options = LarkOptions::new();
            case["options"]
                .as_object()
                .into_iter()
                .flatten()
                .try_for_each(|(name, it)| options.set(name, &text(it)))?;
            Constraint::lark_with(source, options)
        }
        _ => return Err(format!("no case is of the kind {}", case["kind"]).into()),
    };
    Ok(Case { name: text(&case["id"]), constraint, texts: serde_json::from_value(case["accept"].clone())? })
}

fn read(file: &Path) -> Result<Case> {
    let (name, constraint) = (file.display().to_string(), Constraint::from_file(file)?);
    let entry: Value = constraint.text().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    if let (Some(schema), Some(tests)) = (entry.get("schema"), entry["tests"].as_array()) {
        let first_valid = tests.iter().find(|test| test["valid"] == true).map(|test| spaced(&test["data"]));
        return Ok(Case {
            name,
            constraint: Constraint::json_schema(spaced(schema)),
            texts: Vec::from_iter(first_valid),
        });
    }
    let texts = match file.with_extension("samples.json") {
        given if given.exists() => {
            serde_json::from_value(serde_json::from_str::<Value>(&maskwright::read_text(given)?)?["accept"].take())?
        }
        _ => constraint.compile()?.sample(0)?.take(SAMPLES).collect(),
    };
    Ok(Case { name, constraint, texts })
}

/// JSON as Python writes it, and so as MaskBench spells its texts.
fn spaced(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let member = |(key, value): (&String, &Value)| format!("{}: {}", Value::from(key.as_str()), spaced(value));
            format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}
