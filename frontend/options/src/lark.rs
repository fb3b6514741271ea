//! The options of a Lark grammar.

use crate::table::options;
use crate::{JsonSchemaOptions, named_values};

options! {
    /// How a Lark grammar is read. The defaults are those of `lark.Lark(grammar)`.
    LarkOptions {
        /// Where a terminal may end.
        lexer(lexer: Lexer): Lexer = Lexer::default();
        /// The rule that the whole text must match.
        start(rule: impl Into<String>): String = "start".into();
        /// Bounds each run of ignored text, so that a model cannot stall in it. Lark itself has no bound.
        max_ignored(length: u32): Option<u32> = None;
    }
    /// The options of the grammar's `%json` schemas.
    with json: JsonSchemaOptions
}

impl LarkOptions {
    /// The defaults for generating: ignored text is bounded, so that a model cannot stall in it.
    pub fn for_generation() -> Self {
        Self::new().max_ignored(64).json(JsonSchemaOptions::for_generation())
    }
}

named_values! {
    /// Where a Lark terminal may end. The names and meanings are Lark's.
    #[derive(Default)]
    Lexer as "lexer" {
        /// Only where what follows cannot extend its match.
        #[default]
        Dynamic = "dynamic",
        /// After any text that it matches.
        DynamicComplete = "dynamic_complete",
    }
}
