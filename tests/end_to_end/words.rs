//! Quotes and free text, against plain searches.

use maskwright::{Compiler, Constraint, Detail, ErrorKind, Grammar, Limits, TextOptions, Unit};

use crate::support::{matches, rounds};

fn random_text(random: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

#[track_caller]
fn check(grammar: &Grammar, allowed: &[&str], refused: &[&str]) {
    let loaded = Grammar::from_bytes(&grammar.to_bytes()).unwrap();
    assert_eq!(loaded.constraint(), grammar.constraint());
    allowed.iter().for_each(|text| assert!(matches(&loaded, text), "{text:?} is refused"));
    refused.iter().for_each(|text| assert!(!matches(&loaded, text), "{text:?} is allowed"));
}

#[test]
fn quotes_are_exactly_the_parts_of_the_document() {
    const PIECES: [&str; 8] = ["a", "a", "b", "é", " ", " ", "'", "—"];
    for seed in 0..rounds(150) {
        let mut random = fastrand::Rng::with_seed(seed);
        let document = random_text(&mut random, &PIECES, 24);
        let characters: Vec<char> = document.chars().collect();
        let is_letter = |at: usize| characters.get(at).is_some_and(|character| character.is_alphabetic());
        let is_in_word = |at: usize| {
            is_letter(at) || characters.get(at) == Some(&'\'') && is_letter(at.wrapping_sub(1)) && is_letter(at + 1)
        };
        let is_cut = |at: usize| !(is_in_word(at.wrapping_sub(1)) && is_in_word(at));
        let may_begin = |at: usize| {
            is_cut(at) && characters[at] != ' ' && !(characters[at] == '\'' && is_letter(at.wrapping_sub(1)))
        };
        let spans =
            || (0..characters.len()).flat_map(|start| (start + 1..=characters.len()).map(move |end| start..end));
        let by_words =
            spans().filter(|span| may_begin(span.start) && is_cut(span.end) && characters[span.end - 1] != ' ');
        let by_words: Vec<String> = by_words.map(|span| characters[span].iter().collect()).collect();

        let [words, anywhere] = [Unit::Word, Unit::Character].map(|unit| Grammar::substring(&document, unit).unwrap());
        let strangers: Vec<String> = (0..30).map(|_| random_text(&mut random, &PIECES, 5)).collect();
        for text in spans().map(|span| characters[span].iter().collect()).chain(strangers) {
            assert_eq!(words.check(&text).is_ok(), by_words.contains(&text), "{text:?} in {document:?}");
            let is_part = !text.is_empty() && document.contains(&text);
            assert_eq!(anywhere.check(&text).is_ok(), is_part, "{text:?} in {document:?}");
        }
    }
}

#[test]
fn a_quote_by_words_changes_no_word_or_number() {
    let document = "\u{FEFF}We can't pay 1,500.25 (in gold),\r\nsaid the well-known cafe\u{301}. 他不会来。";
    check(
        &Grammar::substring(document, Unit::Word).unwrap(),
        &["We", "can't pay 1,500.25", "(in gold),\r\nsaid", "gold", "well", "cafe\u{301}.", "不会"],
        &["", "We can", "t pay", "500.25", "1,500", " pay", "pay ", "cafe", "we", "We pay"],
    );
    assert!(Grammar::substring(" \n", Unit::Word).unwrap().is_unsatisfiable());
}

#[test]
fn the_work_for_a_document_is_linear() {
    let mut random = fastrand::Rng::with_seed(0);
    let prose = (0..4_000).map(|_| random_text(&mut random, &["e", "t", "a", "n", "é"], 8) + " ").collect();
    for document in [prose, "a ".repeat(10_000), "a".repeat(20_000)] {
        // At this rate a megabyte fits the default limit.
        let compiler = Compiler::new().limits(Limits::new().work(160 * document.len() as u64));
        for unit in [Unit::Word, Unit::Character] {
            let grammar = compiler.compile(&Constraint::substring(&document, unit)).unwrap();
            assert!(grammar.size_in_bytes() < 100 * document.len());
        }
    }
}

#[test]
fn text_is_exactly_what_holds_no_ban() {
    const PIECES: [&str; 10] = ["a", "A", "s", "ß", "é", "É", " ", "\u{2003}", "—", "!"];
    /// Each word between brackets, and each run of spaces as one blank.
    fn marked(text: &str) -> String {
        let characters: Vec<char> = text.to_uppercase().chars().collect();
        let runs = characters
            .chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() || a.is_whitespace() && b.is_whitespace());
        runs.map(|run| match String::from_iter(run) {
            word if run[0].is_alphabetic() => format!("<{word}>"),
            _ if run[0].is_whitespace() => " ".into(),
            other => other,
        })
        .collect()
    }
    for seed in 0..rounds(25) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bans: Vec<String> = (0..8).map(|_| random_text(&mut random, &PIECES, 5).trim().to_owned()).collect();
        bans.retain(|ban| !ban.is_empty());
        let max_words = random.u32(..5);
        let grammar = Grammar::text(TextOptions::new().ban(&bans).max_words(max_words)).unwrap();
        let pieces: Vec<&str> = PIECES.into_iter().chain(bans.iter().map(String::as_str)).collect();
        let texts: Vec<String> = (0..300).map(|_| random_text(&mut random, &pieces, 6)).collect();
        for text in texts {
            let is_clean = bans.iter().all(|ban| !marked(&text).contains(&marked(ban)));
            let is_short = text.split_whitespace().count() <= max_words as usize;
            assert_eq!(grammar.check(&text).is_ok(), is_clean && is_short, "{text:?}, {max_words} words, {bans:?}");
        }
    }
}

#[test]
fn bans_are_whole_words_in_any_case_and_script() {
    let bans = ["damn", "Sword fight", "c++", "won't", "straße", "дурак", "笨蛋", "कम"];
    check(
        &Grammar::text(TextOptions::new().ban(bans)).unwrap(),
        &["", "damnation", "goddamn", "damné", "sword, fight", "sword fighter", "abc++", "дураки", "笨", "कमी"],
        &[
            "damn",
            "Oh, DaMn!",
            "_damn_",
            "damn's",
            "❤️damn",
            "a ſword \n FIGHT.",
            "C++x",
            "won’t",
            "STRASSE",
            "ДУРАК",
            "你是笨蛋吗",
            "कम",
        ],
    );
}

#[test]
fn thousands_of_bans_take_little_work() {
    let mut random = fastrand::Rng::with_seed(0);
    let bans: Vec<String> =
        (0..2_000).map(|_| (0..random.usize(4..10)).map(|_| random.lowercase()).collect()).collect();
    let constraint = Constraint::text_with(TextOptions::new().ban(&bans).max_words(20));
    let grammar = Compiler::new().limits(Limits::new().work(40_000_000)).compile(&constraint).unwrap();
    for ban in &bans {
        assert!(
            grammar.check(format!("a {}.", ban.to_uppercase())).is_err() && grammar.check(format!("{ban}é")).is_ok()
        );
    }
}

#[test]
fn a_blank_ban_is_a_mistake() {
    let error = Grammar::text(TextOptions::new().ban(["a", " "])).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::Invalid, "the ban at index 1 is blank"));
}

#[test]
fn descriptions() {
    let line = Grammar::text(TextOptions::new().ban(["damn"]).max_words(9)).unwrap();
    assert_eq!(
        line.describe(Detail::Concise),
        r#"Answer in free text of at most 9 words. Never write any of these: "damn""#
    );
    let quote = Grammar::substring("secret", Unit::Word).unwrap();
    assert!(!quote.describe(Detail::Concise).contains("secret") && quote.describe(Detail::Full).contains("secret"));
}
