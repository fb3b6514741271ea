//! Compiling in a build script.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use crate::{Compiler, Constraint, FileError, JsonSchemaOptions, LarkOptions, Limits};

/// Compiles constraints in `build.rs`, for [`include_grammar!`](crate::include_grammar) to embed. The program itself
/// can then depend on this crate without its default features, and links no compiler.
///
/// ```no_run
/// maskwright::Build::new().path("grammars").run();
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Build {
    paths: Vec<PathBuf>,
    constraints: Vec<(String, Constraint)>,
    schema_options: JsonSchemaOptions,
    lark_options: LarkOptions,
    limits: Limits,
}

impl Build {
    /// A build with nothing to compile yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or those files of a folder whose extensions [`Constraint::from_file`] knows. Each grammar is named
    /// after its file: `item.json` and `item.schema.json` both give `item`. Files that are only referred to or imported
    /// can lie in a subfolder.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Adds a constraint that the build script made, with its own options.
    pub fn constraint(mut self, name: impl Into<String>, constraint: Constraint) -> Self {
        self.constraints.push((name.into(), constraint));
        self
    }

    /// The options of the `.json` files.
    pub fn schema_options(self, schema_options: JsonSchemaOptions) -> Self {
        Self { schema_options, ..self }
    }

    /// The options of the `.lark` files.
    pub fn lark_options(self, lark_options: LarkOptions) -> Self {
        Self { lark_options, ..self }
    }

    /// What each compile may use.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Compiles, passes warnings on to cargo, and tells cargo which files to watch.
    ///
    /// On a refusal or any other error, it shows the marked source and ends the build script with a failure.
    pub fn run(self) {
        if let Err(error) = self.try_run() {
            tell_cargo("error", &format!("{error:#}"));
            process::exit(1);
        }
    }

    fn try_run(&self) -> Result<(), Box<dyn Error>> {
        let output = PathBuf::from(env::var_os("OUT_DIR").ok_or("maskwright::Build runs only in a build script")?);
        let compiler = Compiler::new().limits(self.limits);
        let mut jobs: Vec<_> = self.constraints.iter().cloned().map(|(name, given)| (name, given, None)).collect();
        for path in &self.paths {
            tell_cargo("rerun-if-changed", &path.to_string_lossy());
            for file in files_at(path)? {
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                let name = stem.strip_suffix(".schema").unwrap_or(&stem).to_owned();
                jobs.push((name, self.read(&file)?, Some(file)));
            }
        }

        let mut outputs = BTreeMap::new();
        for (name, constraint, file) in jobs {
            if name.contains(['=', '/', '\\']) || name.contains(char::is_control) {
                return Err(format!("a grammar cannot be named {name:?}").into());
            }
            let grammar = file.iter().fold(compiler.clone(), Compiler::beside).compile(&constraint)?;
            grammar.warnings().iter().for_each(|warning| tell_cargo("warning", &format!("{warning:#}")));
            if let Some(file) = file {
                let neighbours = grammar.constraint().documents().keys().map(|name| file.with_file_name("").join(name));
                neighbours.for_each(|path| tell_cargo("rerun-if-changed", &path.to_string_lossy()));
            }
            if outputs.insert(name.clone(), grammar).is_some() {
                return Err(format!("two grammars are named `{name}`; rename one").into());
            }
        }
        for (name, grammar) in outputs {
            let path = output.join(format!("{name}.mwg"));
            grammar.save(&path)?;
            tell_cargo("rustc-env", &format!("MASKWRIGHT_GRAMMAR_{name}={}", path.display()));
        }
        Ok(())
    }

    fn read(&self, file: &Path) -> Result<Constraint, FileError> {
        Ok(Constraint::from_file(file)?
            .schema_options(self.schema_options.clone())
            .lark_options(self.lark_options.clone()))
    }
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let listed = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listed.map_err(|cause| FileError::Read { path: path.into(), cause })?;
    // Editors and macOS leave hidden files beside the ones that people write.
    let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    files.retain(|file| file.is_file() && !is_hidden(file) && Constraint::reader_for(file).is_some());
    files.sort();
    if files.is_empty() { Err(format!("the folder {} holds no constraint", path.display()).into()) } else { Ok(files) }
}

/// Cargo reads one instruction a line, so a user's newline must not start another.
fn tell_cargo(instruction: &str, text: &str) {
    text.lines().for_each(|line| println!("cargo::{instruction}={line}"));
}
