//! A compiled grammar, and what can be asked of it.

use maskwright::Compiler;
use serde_json::Value;
use wasm_bindgen::prelude::*;

use crate::reports::{Refusal, kind_name, report};

#[wasm_bindgen]
pub(crate) struct Grammar(pub(crate) maskwright::Grammar);

#[wasm_bindgen]
impl Grammar {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Refusal> {
        Ok(Self(maskwright::Grammar::from_bytes(bytes)?))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    pub fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    pub fn is_unsatisfiable(&self) -> bool {
        self.0.is_unsatisfiable()
    }

    /// As JSON.
    pub fn warnings(&self) -> String {
        let warnings = self.0.warnings().iter();
        Value::from_iter(warnings.map(|it| report(it, &kind_name(it.kind()), it.message(), it.help(), it.place())))
            .to_string()
    }

    /// As JSON.
    pub fn lint(&self) -> String {
        let finding =
            |it: &maskwright::Finding| report(it, &it.lint().to_string(), it.reason(), Some(it.fix()), it.place());
        Value::from_iter(self.0.lint().iter().map(finding)).to_string()
    }

    pub fn check(&self, text: &[u8]) -> Result<(), Refusal> {
        Ok(self.0.check(text)?)
    }

    pub fn describe(&self, detail: &str) -> Result<String, Refusal> {
        Ok(self.0.describe(detail.parse().map_err(Refusal::of_range)?))
    }

    pub fn sample(&self, count: usize, seed: u64) -> Result<Vec<String>, Refusal> {
        Ok(self.0.sample(seed).map_err(Refusal::of_range)?.take(count).collect())
    }

    pub fn list(&self, listing: &str) -> Result<String, Refusal> {
        Ok(Compiler::new().list(self.0.constraint(), listing.parse().map_err(Refusal::of_range)?)?)
    }
}
