//! Constraints on natural language.

use crate::constraint::Source;
use crate::{Constraint, TextOptions, Unit};

impl Constraint {
    /// The output is a quote: a part of `document`, character for character, that is not empty.
    ///
    /// ```
    /// # #[cfg(feature = "compile")] {
    /// use maskwright::{Constraint, Unit};
    ///
    /// let quote = Constraint::substring("The gate can't be opened.", Unit::Word).compile()?;
    /// assert!(quote.check("gate can't be").is_ok() && quote.check("gate can").is_err());
    /// # }
    /// # Ok::<(), maskwright::CompileError>(())
    /// ```
    pub fn substring(document: impl AsRef<str>, unit: Unit) -> Self {
        let document = document.as_ref();
        Self::new(Source::Substring { document: document.strip_prefix('\u{FEFF}').unwrap_or(document).into(), unit })
    }

    /// The output is any text within `options`.
    ///
    /// ```
    /// # #[cfg(feature = "compile")] {
    /// use maskwright::{Constraint, TextOptions};
    ///
    /// let line = Constraint::text_with(TextOptions::new().ban(["damn"]).max_words(3)).compile()?;
    /// assert!(line.check("Hell and damnation!").is_ok() && line.check("DAMN!").is_err());
    /// # }
    /// # Ok::<(), maskwright::CompileError>(())
    /// ```
    pub fn text_with(options: TextOptions) -> Self {
        Self::new(Source::Text(options))
    }

    /// The length of all the documents that it quotes.
    pub(crate) fn quoted_bytes(&self) -> usize {
        match self.source() {
            Source::Substring { document, .. } => document.len(),
            Source::Composite(composite) => composite.parts.iter().map(Self::quoted_bytes).sum(),
            _ => 0,
        }
    }
}
