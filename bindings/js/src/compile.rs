//! Compiling each kind of constraint.

use std::cell::RefCell;
use std::ops::Bound::{Included, Unbounded};

use maskwright::{Compiler, Constraint, LarkOptions, TextOptions};
use wasm_bindgen::prelude::*;

use crate::grammar::Grammar;
use crate::options::Given;
use crate::reports::Refusal;

thread_local! {
    /// The latest compiler, so that compiles with the same `cacheBytes` share a cache.
    static COMPILER: RefCell<Compiler> = RefCell::default();
}

/// One compile: its options, its parts, and then the call that names its kind and uses it up.
#[wasm_bindgen]
pub(crate) struct Request {
    given: Given,
    parts: Vec<Constraint>,
}

#[wasm_bindgen]
impl Request {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str) -> Result<Self, Refusal> {
        Ok(Self { given: Given::new(options)?, parts: Vec::new() })
    }

    pub fn add_grammar(&mut self, part: &Grammar) {
        self.parts.push(part.0.constraint().clone());
    }

    pub fn add_literal(&mut self, text: String) {
        self.parts.push(Constraint::choice([text]));
    }

    /// The parts are the contents of the strings at `pointers`.
    pub fn json_schema(mut self, schema: String, pointers: Vec<String>) -> Result<Grammar, Refusal> {
        let schema = Constraint::json_schema_with(schema, self.given.options()?);
        let schema = with_documents(schema, self.given.texts("documents")?);
        compile(&schema.strings(pointers.into_iter().zip(self.parts)), self.given)
    }

    pub fn structural_tag(mut self, tag: String) -> Result<Grammar, Refusal> {
        let tag = Constraint::structural_tag_with(tag, self.given.options()?);
        compile(&with_documents(tag, self.given.texts("documents")?), self.given)
    }

    pub fn lark(mut self, text: String) -> Result<Grammar, Refusal> {
        let options = self.given.options::<LarkOptions>()?.json(self.given.options()?);
        let documents = [self.given.texts("imports")?, self.given.texts("documents")?].concat();
        compile(&with_documents(Constraint::lark_with(text, options), documents), self.given)
    }

    pub fn gbnf(self, text: String) -> Result<Grammar, Refusal> {
        compile(&Constraint::gbnf(text), self.given)
    }

    pub fn regex(self, pattern: String) -> Result<Grammar, Refusal> {
        compile(&Constraint::regex(pattern), self.given)
    }

    pub fn choice(self, choices: Vec<String>) -> Result<Grammar, Refusal> {
        compile(&Constraint::choice(choices), self.given)
    }

    pub fn substring(self, document: &str, unit: &str) -> Result<Grammar, Refusal> {
        compile(&Constraint::substring(document, unit.parse().map_err(Refusal::of_range)?), self.given)
    }

    pub fn text(self, bans: Vec<String>, max_words: Option<u32>) -> Result<Grammar, Refusal> {
        let options = max_words.into_iter().fold(TextOptions::new().ban(bans), TextOptions::max_words);
        compile(&Constraint::text_with(options), self.given)
    }

    pub fn sequence(self) -> Result<Grammar, Refusal> {
        compile(&Constraint::sequence(self.parts), self.given)
    }

    pub fn alternatives(self) -> Result<Grammar, Refusal> {
        compile(&Constraint::alternatives(self.parts), self.given)
    }

    pub fn repeat(mut self, min: u32, max: Option<u32>) -> Result<Grammar, Refusal> {
        compile(&self.parts.remove(0).repeat((Included(min), max.map_or(Unbounded, Included))), self.given)
    }

    pub fn limited(mut self, max_tokens: u32) -> Result<Grammar, Refusal> {
        compile(&self.parts.remove(0).limited(max_tokens), self.given)
    }

    pub fn marker(self, text: String) -> Result<Grammar, Refusal> {
        compile(&Constraint::marker(text), self.given)
    }

    pub fn until(self, marker: String) -> Result<Grammar, Refusal> {
        compile(&Constraint::until(marker), self.given)
    }

    pub fn free_text(self, markers: Vec<String>) -> Result<Grammar, Refusal> {
        compile(&Constraint::free_text(markers.into_iter().zip(self.parts)), self.given)
    }
}

fn with_documents(constraint: Constraint, documents: Vec<(String, String)>) -> Constraint {
    documents.into_iter().fold(constraint, |whole, (name, text)| whole.document(name, text))
}

/// Takes the last of the options.
fn compile(constraint: &Constraint, mut given: Given) -> Result<Grammar, Refusal> {
    let limits = given.limits()?;
    given.finish()?;
    let compiler = COMPILER.take().limits(limits);
    COMPILER.set(compiler.clone());
    Ok(Grammar(compiler.compile(constraint)?))
}
