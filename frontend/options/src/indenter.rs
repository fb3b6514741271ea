//! The parameters of Lark's `Indenter`.

use std::fmt;
use std::str::FromStr;

use crate::{ValueKind, value_as_text};

/// Blocks by indentation, as Lark's `Indenter` makes them. The default is its `PythonIndenter`.
///
/// As text it is `python`, or those of Lark's parameters that differ from that one's:
/// `NL_type=_NL OPEN_PAREN_types=LPAR,LSQB CLOSE_PAREN_types=RPAR,RSQB INDENT_type=_IN DEDENT_type=_OUT tab_len=4`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Indenter {
    /// `NL_type`: the terminal of a line break, with the indentation after it.
    pub newline: String,
    /// `OPEN_PAREN_types`: the terminals after which line breaks are ignored.
    pub open_parens: Vec<String>,
    /// `CLOSE_PAREN_types`: the terminals that end this.
    pub close_parens: Vec<String>,
    /// `INDENT_type`: the declared terminal that opens a block.
    pub indent: String,
    /// `DEDENT_type`: the declared terminal that closes one.
    pub dedent: String,
    /// `tab_len`: how many columns a tab counts for.
    pub tab_len: u32,
}

impl Default for Indenter {
    fn default() -> Self {
        Self {
            newline: "_NEWLINE".into(),
            open_parens: names("LPAR,LSQB,LBRACE"),
            close_parens: names("RPAR,RSQB,RBRACE"),
            indent: "_INDENT".into(),
            dedent: "_DEDENT".into(),
            tab_len: 8,
        }
    }
}

fn names(list: &str) -> Vec<String> {
    list.split(',').filter(|name| !name.is_empty()).map(Into::into).collect()
}

impl FromStr for Indenter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut indenter = Self::default();
        for setting in text.split_whitespace().filter(|_| text != "python") {
            match setting.split_once('=') {
                Some(("NL_type", name)) => indenter.newline = name.into(),
                Some(("OPEN_PAREN_types", list)) => indenter.open_parens = names(list),
                Some(("CLOSE_PAREN_types", list)) => indenter.close_parens = names(list),
                Some(("INDENT_type", name)) => indenter.indent = name.into(),
                Some(("DEDENT_type", name)) => indenter.dedent = name.into(),
                Some(("tab_len", columns)) => {
                    indenter.tab_len =
                        columns.parse().ok().filter(|&it| it > 0).ok_or("`tab_len` is a number from 1")?;
                }
                _ => {
                    return Err(
                        "write `python`, or `NAME=value` for any of NL_type, OPEN_PAREN_types, CLOSE_PAREN_types, \
                        INDENT_type, DEDENT_type and tab_len"
                            .into(),
                    );
                }
            }
        }
        Ok(indenter)
    }
}

impl fmt::Display for Indenter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { newline, indent, dedent, tab_len, .. } = self;
        let (open, close) = (self.open_parens.join(","), self.close_parens.join(","));
        write!(formatter, "NL_type={newline} OPEN_PAREN_types={open} CLOSE_PAREN_types={close} ")?;
        write!(formatter, "INDENT_type={indent} DEDENT_type={dedent} tab_len={tab_len}")
    }
}

value_as_text!(Indenter, ValueKind::Text);
