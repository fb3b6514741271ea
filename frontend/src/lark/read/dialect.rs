//! Errors that only say "this is llguidance's dialect, and not plain Lark".

use crate::{Diagnostic, Kind};

const USE_THE_DIALECT: &str =
    "llguidance's dialect has this: pass `dialect=\"llguidance\"`, or begin with `%llguidance {}`";

/// The error for something that Lark refuses and llguidance takes. `in_lark` says what to write for Lark.
pub(in crate::lark) fn not_plain_lark(message: impl Into<String>, in_lark: Option<&str>) -> Diagnostic {
    let help = in_lark.map_or(USE_THE_DIALECT.into(), |advice| format!("{advice}; {USE_THE_DIALECT}"));
    Diagnostic::new(Kind::Invalid, message).with_help(help)
}

/// Whether `error` came from [`not_plain_lark`].
pub(in crate::lark) fn points_to_llguidance(error: &Diagnostic) -> bool {
    error.help.as_ref().is_some_and(|help| help.ends_with(USE_THE_DIALECT))
}
