//! The options of a Lark grammar.

pub use crate::indenter::Indenter;
use crate::options;
use crate::{JsonSchemaOptions, named_values};

options! {
    /// How a Lark grammar is read. The defaults are those of `lark.Lark(grammar)`.
    LarkOptions {
        /// The parser that will read the text.
        parser(parser: Parser): Parser = Parser::default();
        /// Where a terminal may end. The default stands for `contextual` under LALR, and else `basic` with `postlex`.
        lexer(lexer: Lexer): Lexer = Lexer::default();
        /// The rule that the whole text must match.
        start(rule: impl Into<String>): String = "start".into();
        /// Bounds each run of ignored text, so that a model cannot stall in it. Lark itself has no bound.
        max_ignored(length: u32): Option<u32> = None;
        /// Blocks by indentation: `python`, or the parameters of Lark's Indenter, as in `NL_type=_NL tab_len=4`.
        postlex(indenter: Indenter): Option<Indenter> = None;
        /// The deepest indentation under `postlex`.
        max_indent(columns: u32): u32 = 32;
        /// Whose notation and lexing hold. Unset, it is llguidance's for a grammar that only llguidance takes.
        dialect(dialect: Dialect): Option<Dialect> = None;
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
        /// Where the first terminal of the whole grammar that matches does.
        Basic = "basic",
        /// Where the first terminal that the LALR parser expects, and that matches, does.
        Contextual = "contextual",
    }
}

named_values! {
    /// One of Lark's parsers.
    #[derive(Default)]
    Parser as "parser" {
        /// It takes every text that the rules derive.
        #[default]
        Earley = "earley",
        /// It settles each conflict in one way, and so may take fewer.
        Lalr = "lalr",
    }
}

named_values! {
    /// The program whose "Lark" a grammar is written in.
    Dialect as "dialect" {
        /// Lark itself.
        Lark = "lark",
        /// llguidance, which OpenAI's custom tools and guidance use.
        Llguidance = "llguidance",
    }
}
