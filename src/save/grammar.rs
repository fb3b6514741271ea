//! A grammar in a file: its constraint, its warnings and its tables.

use std::path::Path;
use std::sync::Arc;

use maskwright_backend_cpu::{Tables, layout};

use super::{Content, LoadError, Reader, Writer, constraint, damaged};
use crate::constraint::diagnostic::Report;
use crate::{Constraint, FileError, Grammar, Place, Warning, WarningKind, files};

const GRAMMAR: Content = Content { magic: b"MWGRAMMR", name: "grammar" };

/// A file names the release that wrote it, since a later one may have mended a fault in its tables.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

impl Grammar {
    /// The grammar as a file's content. The same constraint always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        GRAMMAR.seal(|writer| {
            constraint::write(writer, self.constraint());
            writer.string(RELEASE);
            writer.u32(layout::VERSION);
            writer.list(self.warnings().iter(), write_warning);
            writer.words(self.tables().words());
            if !self.negated_ids().is_empty() {
                writer.list(self.negated_ids().iter(), |writer, &(first, end)| {
                    writer.u32(first);
                    writer.u32(end);
                });
            }
        })
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. The bytes need no alignment, and are checked in full: whatever
    /// loads is safe to run.
    ///
    /// It opens whatever an earlier release saved. With the feature `compile`, such a grammar is compiled again from
    /// the source that the file carries, and so gains later fixes. It keeps its saved tables if that would refuse or
    /// narrow it, as for one that needed raised [`Limits`](crate::Limits), and then has a warning of the kind
    /// [`Outdated`](WarningKind::Outdated).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut reader = GRAMMAR.open(bytes)?;
        let constraint = constraint::read(&mut reader)?;
        let (release, layout) = (reader.string()?, reader.u32()?);
        if layout > layout::VERSION {
            return compile_again(&constraint);
        }
        let (warnings, words) = (reader.list(read_warning)?, reader.words()?);
        let has_ids = reader.version() > 1 && !reader.is_at_end();
        let negated_ids = if has_ids { reader.list(|reader| Ok((reader.u32()?, reader.u32()?)))? } else { Vec::new() };
        reader.finish()?;
        let saved = Self::new(Tables::from_words(migrate(layout, words)?).map_err(damaged)?, constraint, warnings);
        let saved = saved.with_negated_ids(&negated_ids);
        Ok(if release == RELEASE { saved } else { saved.renewed(release) })
    }

    /// This grammar, which another `release` saved, compiled again. Where that does worse, it is kept with a warning.
    fn renewed(self, release: &str) -> Self {
        const SEE_WHERE: &str = "compile its `constraint()` to see where";
        let (cause, help) = match compile_again(self.constraint()) {
            Ok(renewed) if renewed.narrowings() <= self.narrowings() => return renewed,
            Ok(_) => ("this release would narrow its constraint further".to_owned(), SEE_WHERE),
            Err(LoadError::Compile(error)) => {
                (format!("this release refuses its constraint: {}", error.message()), SEE_WHERE)
            }
            Err(_) => ("this program has no compiler".to_owned(), "compile and save it again with this release"),
        };
        let message = format!(
            "the grammar runs the tables that release {release:?} saved, with any faults of theirs, since {cause}"
        );
        let report = Box::new(Report { message, help: Some(help.to_owned()), place: Place::default() });
        let others = self.warnings().iter().filter(|warning| warning.kind != WarningKind::Outdated).cloned();
        let warnings = [Warning { kind: WarningKind::Outdated, report }].into_iter().chain(others).collect();
        Self::new(Arc::clone(self.tables()), self.constraint().clone(), warnings).with_negated_ids(self.negated_ids())
    }

    fn narrowings(&self) -> usize {
        self.warnings().iter().filter(|warning| warning.kind() == WarningKind::Narrowed).count()
    }

    /// Writes [`to_bytes`](Self::to_bytes) to a file. A reader sees the old file or the new one, never a part.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        files::write_atomically(path.as_ref(), &self.to_bytes())
    }

    /// Reads a file as [`from_bytes`](Self::from_bytes) does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        Self::from_bytes(&files::read(path.as_ref())?)
    }
}

/// Brings tables to the present layout. A program without the compiler has no other way to open an old file, so every
/// layout that was ever released needs an arm here.
fn migrate(layout: u32, words: Vec<u32>) -> Result<Vec<u32>, LoadError> {
    match layout {
        // Layout 2 only adds to layout 1.
        1 | layout::VERSION => Ok(words),
        _ => Err(damaged(format!("there is no table layout {layout}"))),
    }
}

#[cfg(feature = "compile")]
fn compile_again(constraint: &Constraint) -> Result<Grammar, LoadError> {
    constraint.compile().map_err(LoadError::Compile)
}

#[cfg(not(feature = "compile"))]
fn compile_again(_: &Constraint) -> Result<Grammar, LoadError> {
    Err(LoadError::NeedsCompiler)
}

fn write_warning(writer: &mut Writer, warning: &Warning) {
    writer.string(match warning.kind() {
        WarningKind::Narrowed => "narrowed",
        WarningKind::Annotation => "annotation",
        WarningKind::Unsatisfiable => "unsatisfiable",
        WarningKind::Outdated => "outdated",
    });
    writer.string(warning.message());
    writer.option(warning.help(), Writer::string);
    let place = warning.place();
    writer.option(place.document(), Writer::string);
    writer.option(place.shared_text(), Writer::text);
    writer.option(place.span(), |writer, span| {
        writer.size(span.start);
        writer.size(span.end);
    });
    writer.option(place.pointer(), Writer::string);
}

fn read_warning(reader: &mut Reader<'_>) -> Result<Warning, LoadError> {
    let kind = match reader.string()? {
        "narrowed" => WarningKind::Narrowed,
        "annotation" => WarningKind::Annotation,
        "unsatisfiable" => WarningKind::Unsatisfiable,
        "outdated" => WarningKind::Outdated,
        _ => return Err(damaged("the kind of a warning is unknown")),
    };
    let message = reader.string()?.to_owned();
    let help = reader.option(Reader::string)?.map(str::to_owned);
    let place = Place::new(
        reader.option(Reader::string)?.map(Arc::from),
        reader.option(Reader::text)?,
        reader.option(|reader| Ok(reader.size()?..reader.size()?))?,
        reader.option(Reader::string)?.map(str::to_owned),
    );
    Ok(Warning { kind, report: Box::new(Report { message, help, place }) })
}
