//! What the frontends and the passes say, as the public errors and warnings.

use maskwright_frontend::Kind;
use maskwright_ir::Exceeded;

use crate::constraint::diagnostic::Report;
use crate::{CompileError, ErrorKind, Place, WarningKind};

/// The refusal for a limit that was passed at no place in particular.
pub(crate) fn refusal(exceeded: Exceeded) -> CompileError {
    let report = Report { message: exceeded.to_string(), help: way_past(exceeded), place: Place::default() };
    CompileError { kind: error_kind(Kind::Limit(exceeded)), report: Box::new(report) }
}

/// The refusal for what is said about `text`, which is no constraint's source.
#[cfg(feature = "tools")]
pub(crate) fn refusal_in(
    diagnostic: maskwright_frontend::Diagnostic,
    text: Option<&std::sync::Arc<str>>,
) -> CompileError {
    let maskwright_frontend::Diagnostic { kind, message, place, help } = diagnostic;
    let place = Place::new(None, text.cloned(), place.span, place.pointer);
    CompileError { kind: error_kind(kind), report: Box::new(Report { message, help, place }) }
}

pub(super) fn way_past(exceeded: Exceeded) -> Option<String> {
    let limit = match exceeded {
        Exceeded::SourceBytes(_) => "source_bytes",
        Exceeded::Nesting(_) => "nesting",
        Exceeded::States(_) => "states",
        Exceeded::Work(_) => "work",
        Exceeded::Cancelled => return None,
    };
    Some(format!("simplify the constraint, or raise `{limit}` in the compile's limits"))
}

pub(super) fn error_kind(kind: Kind) -> ErrorKind {
    match kind {
        Kind::Invalid | Kind::Unsatisfiable => ErrorKind::Invalid,
        Kind::Unsupported | Kind::Narrowed | Kind::Annotation => ErrorKind::Unsupported,
        Kind::Limit(Exceeded::Cancelled) => ErrorKind::Cancelled,
        Kind::Limit(_) => ErrorKind::Limit,
    }
}

pub(super) fn warning_kind(kind: Kind) -> WarningKind {
    match kind {
        Kind::Narrowed | Kind::Limit(_) | Kind::Unsupported => WarningKind::Narrowed,
        Kind::Annotation | Kind::Invalid => WarningKind::Annotation,
        Kind::Unsatisfiable => WarningKind::Unsatisfiable,
    }
}
