//! Vocabularies.

use maskwright::VocabularyOptions;
use wasm_bindgen::prelude::*;

use crate::options::only_limits;
use crate::reports::Refusal;

/// The options of one vocabulary, and then the call that names its source and uses them up.
#[wasm_bindgen]
pub(crate) struct VocabularyRequest(VocabularyOptions);

#[wasm_bindgen]
impl VocabularyRequest {
    #[wasm_bindgen(constructor)]
    pub fn new(eos: Vec<u32>, special: Vec<u32>, size: Option<usize>, others: &str) -> Result<Self, Refusal> {
        let options = VocabularyOptions::new().eos(eos).special(special).limits(only_limits(others)?);
        Ok(Self(size.into_iter().fold(options, VocabularyOptions::size)))
    }

    /// `bytes` holds the tokens one after another.
    pub fn tokens(
        self,
        mut bytes: &[u8],
        lengths: &[u32],
        added: Vec<u32>,
        drops_leading_space: bool,
    ) -> Result<Vocabulary, Refusal> {
        let options = if drops_leading_space { self.0.drops_leading_space() } else { self.0 };
        let tokens = lengths.iter().map_while(|&length| bytes.split_off(..length as usize));
        Ok(Vocabulary(maskwright::Vocabulary::new(tokens, options.added(added))?))
    }

    pub fn tokenizer_json(self, json: &str) -> Result<Vocabulary, Refusal> {
        Ok(Vocabulary(maskwright::Vocabulary::from_tokenizer_json(json, self.0)?))
    }
}

#[wasm_bindgen]
pub(crate) struct Vocabulary(pub(crate) maskwright::Vocabulary);

#[wasm_bindgen]
impl Vocabulary {
    pub fn from_bytes(bytes: &[u8], options: &str) -> Result<Self, Refusal> {
        Ok(Self(maskwright::Vocabulary::from_bytes_with(bytes, only_limits(options)?)?))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    pub fn continuing(&self) -> Self {
        Self(self.0.continuing())
    }

    pub fn with_eos(&self, tokens: Vec<u32>) -> Result<Self, Refusal> {
        Ok(Self(self.0.with_eos(tokens)?))
    }

    pub fn drops_leading_space(&self) -> bool {
        self.0.drops_leading_space()
    }

    pub fn size(&self) -> usize {
        self.0.size()
    }

    pub fn eos(&self) -> Vec<u32> {
        self.0.eos().to_vec()
    }

    pub fn token(&self, token: u32) -> Result<Vec<u8>, Refusal> {
        self.0.token(token).map(Vec::from).ok_or_else(|| Refusal::of_range(format!("there is no token {token}")))
    }

    pub fn is_special(&self, token: u32) -> bool {
        self.0.is_special(token)
    }

    pub fn encode(&self, text: &[u8]) -> Result<Vec<u32>, Refusal> {
        self.0.encode(text).ok_or_else(|| Refusal::of_vocabulary("no tokens spell this text"))
    }

    pub fn decode(&self, tokens: &[u32]) -> Vec<u8> {
        self.0.decode(tokens)
    }
}
