//! The `llguidance` crate as an engine, with its default slices and limits.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie};
use llguidance::{Matcher, ParserFactory};
use maskwright::{Constraint, ConstraintKind, Vocabulary};

use crate::Result;
use crate::engine::{Engine, allows};

pub struct Llguidance(ParserFactory);

impl Engine for Llguidance {
    type Sequence = Matcher;

    fn new(vocabulary: &Vocabulary) -> Result<Self> {
        let bytes_of = |token| match vocabulary.token(token)? {
            text if text.is_empty() || vocabulary.is_special(token) => {
                Some([&[TokTrie::SPECIAL_TOKEN_MARKER], format!("<[{token}]>").as_bytes()].concat())
            }
            bytes => Some(bytes.to_vec()),
        };
        let tokens: Vec<Vec<u8>> = (0..).map_while(bytes_of).collect();
        let trie = TokTrie::from(&TokRxInfo::new(tokens.len() as u32, vocabulary.eos()[0]), &tokens);
        // Without a tokenizer of its own it computes exact masks, as maskwright does, and forces no split.
        let environment: TokEnv = Arc::new(ApproximateTokEnv::new(trie));
        let mut factory = ParserFactory::new_simple(&environment)?;
        factory.quiet();
        Ok(Self(factory))
    }

    fn start(&self, constraint: &Constraint, bitmask: &mut [u32]) -> Option<Matcher> {
        let text = constraint.text()?;
        let grammar = match constraint.kind() {
            ConstraintKind::JsonSchema => TopLevelGrammar::from_json_schema(serde_json::from_str(text).ok()?),
            ConstraintKind::Lark => TopLevelGrammar::from_lark(text.into()),
            ConstraintKind::Regex => TopLevelGrammar::from_regex(text),
            _ => return None,
        };
        let mut matcher = Matcher::new(self.0.create_parser(grammar));
        fill(&mut matcher, bitmask).then_some(matcher)
    }

    fn restart(matcher: &mut Matcher) {
        // After a failure the matcher refuses every step, which the caller sees.
        let _ = matcher.reset();
    }

    fn step(matcher: &mut Matcher, token: u32, bitmask: &mut [u32]) -> bool {
        fill(matcher, bitmask) && allows(bitmask, token) && matcher.consume_token(token).is_ok()
    }
}

fn fill(matcher: &mut Matcher, bitmask: &mut [u32]) -> bool {
    matcher.compute_mask_or_eos().map(|mask| bitmask.copy_from_slice(&mask.as_slice()[..bitmask.len()])).is_ok()
}
