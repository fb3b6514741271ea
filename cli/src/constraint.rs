//! The flags that name a constraint, its options and its limits.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use maskwright::{
    Compiler, Constraint, ConstraintKind, ErrorKind, Grammar, JsonSchemaOptions, LarkOptions, Limits, LoadError,
    read_text,
};

use crate::options::{OptionFlags, Purpose};
use crate::words::WordFlags;
use crate::{Result, terminal};

/// A flood of warnings would hide the result.
const MOST_WARNINGS: usize = 20;

#[derive(Args)]
#[command(next_help_heading = "Constraint (exactly one)", group = ArgGroup::new("constraint").required(true))]
pub struct ConstraintFlags {
    /// A JSON Schema. `$ref` may name files beside it
    #[arg(long, value_name = "FILE", group = "constraint")]
    schema: Option<PathBuf>,
    /// A Lark grammar. `%import` may name files beside it
    #[arg(long, value_name = "FILE", group = "constraint")]
    lark: Option<PathBuf>,
    /// A grammar in llama.cpp's GBNF
    #[arg(long, value_name = "FILE", group = "constraint")]
    gbnf: Option<PathBuf>,
    /// A structural tag in XGrammar's notation
    #[arg(long, value_name = "FILE", group = "constraint")]
    structural_tag: Option<PathBuf>,
    /// A regular expression that the whole output matches
    #[arg(long, value_name = "PATTERN", group = "constraint", allow_hyphen_values = true)]
    regex: Option<String>,
    /// One allowed output; repeat the flag for each
    #[arg(long, value_name = "TEXT", group = "constraint", allow_hyphen_values = true)]
    choice: Vec<String>,
    /// A document, of which the output is a quote
    #[arg(long, value_name = "FILE", group = "constraint")]
    substring: Option<PathBuf>,
    /// Free text, within `--ban` and `--max-words`
    #[arg(long = "text", group = "constraint")]
    is_text: bool,
    /// A file of the kind that its name ends in: .json, .lark, .gbnf, .regex, or .choice with one choice a line
    #[arg(long, value_name = "FILE", group = "constraint")]
    file: Option<PathBuf>,
    /// A grammar that `maskwright compile` wrote
    #[arg(long, value_name = "FILE", group = "constraint")]
    compiled: Option<PathBuf>,

    /// The file that holds the document a `$ref` names; repeat the flag for each
    #[arg(long, value_name = "URI=FILE", value_parser = parse_document, help_heading = "JSON Schema")]
    documents: Vec<(String, PathBuf)>,
    /// The content of the strings at a JSON pointer: a compiled grammar, or a file as for `--file`; repeat the flag for each
    #[arg(long, value_name = "POINTER=FILE", value_parser = parse_document, help_heading = "JSON Schema")]
    strings: Vec<(String, PathBuf)>,
    #[command(flatten)]
    schema_flags: OptionFlags<JsonSchemaOptions>,
    #[command(flatten)]
    lark_flags: OptionFlags<LarkOptions>,
    #[command(flatten)]
    word_flags: WordFlags,
    #[command(flatten)]
    limit_flags: OptionFlags<Limits>,
}

impl ConstraintFlags {
    /// Compiles or loads the grammar, and prints its warnings.
    pub fn grammar(&self, purpose: Purpose) -> Result<Grammar> {
        let grammar = self.grammar_in_silence(purpose)?;
        print_warnings(&grammar);
        Ok(grammar)
    }

    /// The options for the schemas of tools. Their spelling is the template's, so it is left open.
    pub fn options_for_tools(&self) -> Result<JsonSchemaOptions> {
        self.refuse_idle_flags(Some(ConstraintKind::StructuralTag))?;
        Ok(self.schema_flags.options(Purpose::Standard)?)
    }

    pub fn grammar_in_silence(&self, purpose: Purpose) -> Result<Grammar> {
        if let Some(path) = &self.compiled {
            self.refuse_idle_flags(None)?;
            return Grammar::load(path).map_err(|error| match error {
                LoadError::File(_) => error.into(),
                _ => format!("{}: {error}", path.display()).into(),
            });
        }
        self.compiler()?.compile(&self.constraint(purpose)?).map_err(|error| match error.kind() {
            ErrorKind::Limit => format!("{error:#}\n  note: the `--limit-…` flags in `--help` raise the limits").into(),
            _ => error.into(),
        })
    }

    pub fn compiler(&self) -> Result<Compiler> {
        let compiler = Compiler::new().limits(self.limit_flags.options(Purpose::Standard)?);
        Ok(self.source_file().into_iter().fold(compiler, Compiler::beside))
    }

    pub fn source_file(&self) -> Option<&Path> {
        [&self.schema, &self.lark, &self.gbnf, &self.structural_tag, &self.file].into_iter().find_map(Option::as_deref)
    }

    fn constraint(&self, purpose: Purpose) -> Result<Constraint> {
        let read = |path: &Path, make: fn(String) -> Constraint| -> Result<Constraint> {
            Ok(make(read_text(path)?).named(&path.file_name().unwrap_or_default().to_string_lossy()))
        };
        let plain = match self {
            Self { schema: Some(path), .. } => read(path, Constraint::json_schema)?,
            Self { lark: Some(path), .. } => read(path, Constraint::lark)?,
            Self { gbnf: Some(path), .. } => read(path, Constraint::gbnf)?,
            Self { structural_tag: Some(path), .. } => read(path, Constraint::structural_tag)?,
            Self { file: Some(path), .. } => Constraint::from_file(path)?,
            Self { substring: Some(path), .. } => self.word_flags.substring(path)?,
            Self { is_text: true, .. } => self.word_flags.text()?,
            Self { regex: Some(pattern), .. } => Constraint::regex(pattern),
            Self { choice, .. } => Constraint::choice(choice),
        };
        self.refuse_idle_flags(Some(plain.kind()))?;
        let json = self.schema_flags.options(purpose)?;
        let mut constraint =
            plain.lark_options(self.lark_flags.options(purpose)?.json(json.clone())).schema_options(json);
        for (uri, path) in &self.documents {
            constraint = constraint.document(uri, read_text(path)?);
        }
        for (pointer, path) in &self.strings {
            let content = match path.extension().is_some_and(|extension| extension == "mwg") {
                true => Grammar::load(path)?.constraint().clone(),
                false => Constraint::from_file(path)?,
            };
            constraint = constraint.strings([(pointer, content)]);
        }
        Ok(constraint)
    }

    /// A flag that would change nothing is a mistake that the user should hear of.
    fn refuse_idle_flags(&self, kind: Option<ConstraintKind>) -> Result<()> {
        self.word_flags.refuse_idle(self.substring.is_some(), self.is_text)?;
        let (has_schema_flags, has_lark_flags) = (
            !self.schema_flags.is_empty() || !self.documents.is_empty() || !self.strings.is_empty(),
            !self.lark_flags.is_empty(),
        );
        match kind {
            Some(ConstraintKind::Lark) => Ok(()),
            None if has_schema_flags || has_lark_flags => {
                Err("a compiled grammar keeps the options that it was compiled with; compile its source again".into())
            }
            _ if has_lark_flags => Err("the Lark flags apply only to a Lark grammar".into()),
            Some(kind)
                if has_schema_flags && !matches!(kind, ConstraintKind::JsonSchema | ConstraintKind::StructuralTag) =>
            {
                Err("the JSON Schema flags apply only to a schema, to a structural tag, or to a Lark grammar's `%json`"
                    .into())
            }
            _ => Ok(()),
        }
    }
}

pub fn print_warnings(grammar: &Grammar) {
    let (shown, rest) = grammar.warnings().split_at(grammar.warnings().len().min(MOST_WARNINGS));
    shown.iter().for_each(|warning| terminal::note(format_args!("warning: {warning:#}")));
    if !rest.is_empty() {
        terminal::note(format_args!("warning: {} more are not shown", rest.len()));
    }
}

fn parse_document(flag: &str) -> Result<(String, PathBuf)> {
    let (uri, file) = flag.rsplit_once('=').ok_or("expected a name, `=` and a file")?;
    Ok((uri.into(), file.into()))
}
