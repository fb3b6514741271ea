//! The grammars and texts that a benchmark runs.

use std::path::{Path, PathBuf};

use maskwright::Constraint;
use serde_json::Value;

use crate::Result;

/// A constraint that comes without texts gets this many from `Grammar::sample`.
const SAMPLES: usize = 20;

#[derive(clap::Args)]
pub struct Corpus {
    /// Files, or folders of them: MaskBench cases, or constraints (.json, .lark, .gbnf, .regex, .choice). The valid
    /// texts of NAME.lark are the list "accept" of NAME.samples.json, or without that file random ones
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Takes every Nth file
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
}

pub struct Case {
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
        Ok(files.into_iter().step_by(self.every.get()).map(|file| read(&file)))
    }
}

fn read(file: &Path) -> Result<Case> {
    let constraint = Constraint::from_file(file)?;
    let entry: Value = constraint.text().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    if let (Some(schema), Some(tests)) = (entry.get("schema"), entry["tests"].as_array()) {
        let first_valid = tests.iter().find(|test| test["valid"] == true).map(|test| spaced(&test["data"]));
        return Ok(Case { constraint: Constraint::json_schema(spaced(schema)), texts: Vec::from_iter(first_valid) });
    }
    let texts = match file.with_extension("samples.json") {
        given if given.exists() => {
            serde_json::from_value(serde_json::from_str::<Value>(&maskwright::read_text(given)?)?["accept"].take())?
        }
        _ => constraint.compile()?.sample(0)?.take(SAMPLES).collect(),
    };
    Ok(Case { constraint, texts })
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
