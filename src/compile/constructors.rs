//! The short ways to a grammar, through the default compiler.

use crate::{CompileError, Compiler, Constraint, Grammar, JsonSchemaOptions, LarkOptions, TextOptions, Unit};

impl Constraint {
    /// Compiles this constraint with the default [`Compiler`].
    pub fn compile(&self) -> Result<Grammar, CompileError> {
        Compiler::new().compile(self)
    }
}

impl Grammar {
    /// Compiles [`Constraint::json_schema`].
    pub fn json_schema(schema: impl Into<String>) -> Result<Self, CompileError> {
        Constraint::json_schema(schema).compile()
    }

    /// Compiles [`Constraint::json_schema_with`].
    pub fn json_schema_with(schema: impl Into<String>, options: JsonSchemaOptions) -> Result<Self, CompileError> {
        Constraint::json_schema_with(schema, options).compile()
    }

    /// Compiles [`Constraint::choice`].
    pub fn choice(choices: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, CompileError> {
        Constraint::choice(choices).compile()
    }

    /// Compiles [`Constraint::regex`].
    pub fn regex(pattern: impl Into<String>) -> Result<Self, CompileError> {
        Constraint::regex(pattern).compile()
    }

    /// Compiles [`Constraint::lark`].
    pub fn lark(grammar: impl Into<String>) -> Result<Self, CompileError> {
        Constraint::lark(grammar).compile()
    }

    /// Compiles [`Constraint::lark_with`].
    pub fn lark_with(grammar: impl Into<String>, options: LarkOptions) -> Result<Self, CompileError> {
        Constraint::lark_with(grammar, options).compile()
    }

    /// Compiles [`Constraint::structural_tag`].
    pub fn structural_tag(tag: impl Into<String>) -> Result<Self, CompileError> {
        Constraint::structural_tag(tag).compile()
    }

    /// Compiles [`Constraint::structural_tag_with`].
    pub fn structural_tag_with(tag: impl Into<String>, options: JsonSchemaOptions) -> Result<Self, CompileError> {
        Constraint::structural_tag_with(tag, options).compile()
    }

    /// Compiles [`Constraint::gbnf`].
    pub fn gbnf(grammar: impl Into<String>) -> Result<Self, CompileError> {
        Constraint::gbnf(grammar).compile()
    }

    /// Compiles [`Constraint::substring`].
    pub fn substring(document: impl AsRef<str>, unit: Unit) -> Result<Self, CompileError> {
        Constraint::substring(document, unit).compile()
    }

    /// Compiles [`Constraint::text_with`].
    pub fn text(options: TextOptions) -> Result<Self, CompileError> {
        Constraint::text_with(options).compile()
    }
}
