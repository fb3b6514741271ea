//! Refusals and warnings.

use std::fmt;

use crate::Place;

/// What errors and warnings share: the cause, the place and a way out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Report {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) place: Place,
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, help, place } = self;
        let is_marked = formatter.alternate();
        formatter.write_str(message)?;
        if place.is_known() && is_marked {
            write!(formatter, "\n  at {place}")?;
            place.write_marked(formatter)?;
        } else if place.is_known() {
            write!(formatter, " (at {place})")?;
        }
        help.iter().try_for_each(|help| write!(formatter, "{}{help}", if is_marked { "\n  help: " } else { "; " }))
    }
}

/// Why a constraint was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source is malformed.
    Invalid,
    /// The source is well formed, but uses a construct that cannot be enforced.
    Unsupported,
    /// One of the [`Limits`](crate::Limits) was passed.
    Limit,
    /// The compile was stopped by its [`Cancellation`](crate::Cancellation).
    Cancelled,
}

/// A refusal to compile a constraint.
///
/// `{}` gives the cause, the place and a way out on one line. `{:#}` also shows the source with the place marked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileError {
    pub(crate) kind: ErrorKind,
    pub(crate) report: Box<Report>,
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// Only a subset of the valid texts is accepted.
    Narrowed,
    /// A part of the source constrains nothing.
    Annotation,
    /// Nothing satisfies the source, or a part of it.
    Unsatisfiable,
    /// A loaded grammar runs the tables that another release saved, with any faults that have been mended since.
    Outdated,
}

/// Something that the author of a constraint may not expect. Unless it is [outdated](WarningKind::Outdated), the grammar
/// is sound all the same.
///
/// It prints as a [`CompileError`] does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub(crate) kind: WarningKind,
    pub(crate) report: Box<Report>,
}

macro_rules! expose_report {
    ($type:ident, $kind:ident) => {
        impl $type {
            /// What it is about.
            pub fn kind(&self) -> $kind {
                self.kind
            }

            /// The cause, naming the construct.
            pub fn message(&self) -> &str {
                &self.report.message
            }

            /// A way out.
            pub fn help(&self) -> Option<&str> {
                self.report.help.as_deref()
            }

            /// Where it points.
            pub fn place(&self) -> &Place {
                &self.report.place
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.report.fmt(formatter)
            }
        }
    };
}

expose_report!(CompileError, ErrorKind);
expose_report!(Warning, WarningKind);

impl std::error::Error for CompileError {}
