//! Decodes under grammars that `build.rs` compiled, with a toy model that likes high bytes best.

use std::error::Error;

use maskwright::{Grammar, Matcher, Vocabulary, VocabularyOptions, apply_bitmask, include_grammar};

const END: u32 = 256;

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", decode(&include_grammar!("loot"))?);
    println!("{}", decode(&include_grammar!("dice"))?);
    Ok(())
}

fn decode(grammar: &Grammar) -> Result<String, Box<dyn Error>> {
    // A real program loads its model's tokens, with `Vocabulary::from_bytes(include_bytes!(..))` for example.
    let bytes = (0..=u8::MAX).map(|byte| [byte]);
    let vocabulary = Vocabulary::new(bytes, VocabularyOptions::new().added_special("<end>", END).eos([END]))?;

    let mut matcher = Matcher::new(grammar, &vocabulary)?;
    let mut bitmask = vec![0; vocabulary.bitmask_words()];
    while !matcher.is_finished() {
        let mut logits: Vec<f32> = (0..=END).map(|token| token as f32).collect();
        matcher.fill_bitmask(&mut bitmask)?;
        apply_bitmask(&mut logits, &bitmask);
        let best = (0..=END).max_by(|&a, &b| logits[a as usize].total_cmp(&logits[b as usize])).unwrap_or(END);
        assert!(matcher.accept_token(best));
    }
    Ok(String::from_utf8(vocabulary.decode(matcher.tokens()))?)
}

#[test]
fn the_embedded_grammars_keep_their_options_and_references() {
    assert_eq!(decode(&include_grammar!("loot")).unwrap(), r#"{"rarity": "rare", "gold": 9}"#);
    assert_eq!(decode(&include_grammar!("dice")).unwrap(), "4d6");
}
