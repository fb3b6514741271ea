//! A grammar in a file: its constraint, its warnings and its tables.

use std::path::Path;
use std::sync::Arc;

use maskwright_backend_cpu::{Tables, layout};

use super::{Content, LoadError, Reader, Writer, constraint, damaged};
use crate::diagnostic::Report;
use crate::{Constraint, FileError, Grammar, Place, Warning, WarningKind, files};

const GRAMMAR: Content = Content { magic: b"MWGRAMMR", name: "grammar" };

/// Tables are a cache of the source. Only the release that wrote them uses them: another may lay them out differently,
/// or have mended a fault in them.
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
        })
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. The bytes need no alignment, and are checked in full: whatever
    /// loads is safe to run.
    ///
    /// A grammar that another release saved is compiled again from the source that the file carries. Without the
    /// feature `compile`, its tables are used as they are.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut reader = GRAMMAR.open(bytes)?;
        let constraint = constraint::read(&mut reader)?;
        let (release, layout) = (reader.string()?, reader.u32()?);
        if layout != layout::VERSION || cfg!(feature = "compile") && release != RELEASE {
            return compile_again(&constraint);
        }
        let (warnings, words) = (reader.list(read_warning)?, reader.words()?);
        reader.finish()?;
        Ok(Self::new(Tables::from_words(words).map_err(damaged)?, constraint, warnings))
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
