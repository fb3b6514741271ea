//! What a server asks of a matcher.

use fastrand::Rng;
use maskwright::{Grammar, Limits, Matcher, MatcherError, Vocabulary, VocabularyOptions, WarningKind, Workers};

use crate::masks::random_vocabulary;
use crate::sources::Source;
use crate::support::{END, allowed, byte_vocabulary, rounds, tokens_of, vocabulary_with};

fn replayed(grammar: &Grammar, vocabulary: &Vocabulary, tokens: &[u32]) -> Matcher {
    let mut matcher = Matcher::new(grammar, vocabulary).unwrap();
    assert!(tokens.iter().all(|&token| matcher.accept_token(token)));
    matcher
}

#[test]
fn any_order_of_calls_equals_a_fresh_replay() {
    let vocabulary = random_vocabulary(&mut Rng::with_seed(1), 200);
    for seed in 0..rounds(60) {
        let mut random = Rng::with_seed(seed);
        let source = [Source::random_schema, Source::random_regex, Source::random_lark][seed as usize % 3](&mut random);
        let Ok(grammar) = source.constraint().compile() else { continue };
        let (mut matcher, mut tokens) = (Matcher::new(&grammar, &vocabulary).unwrap(), Vec::new());
        for _ in 0..60 {
            let mask = allowed(&mut replayed(&grammar, &vocabulary, &tokens));
            assert_eq!((allowed(&mut matcher), matcher.tokens()), (mask.clone(), &tokens[..]), "{source:?}");
            assert_eq!((matcher.is_complete(), matcher.is_finished()), (mask.contains(&END), tokens.contains(&END)));
            let any_token = random.u32(..vocabulary.size() as u32 + 9);
            match random.u32(..12) {
                0 => {
                    let kept = random.usize(..=tokens.len());
                    matcher.rollback(tokens.len() - kept).unwrap();
                    tokens.truncate(kept);
                }
                1 => std::mem::replace(&mut matcher, replayed(&grammar, &vocabulary, &tokens).fork()).reset(),
                2 => matcher.fork().reset(),
                3 => assert_eq!(matcher.allows_token(any_token), mask.contains(&any_token)),
                4 if !mask.contains(&any_token) => assert!(!matcher.accept_token(any_token)),
                5 => {
                    let forced = matcher.forced_tokens();
                    assert_eq!(matcher.validate_tokens(&forced), forced.len());
                }
                _ => {
                    tokens.extend(random.choice(mask).inspect(|&token| assert!(matcher.accept_token(token))));
                }
            }
        }
    }
}

#[test]
fn after_an_end_token_only_end_tokens_are_allowed_until_a_rollback() {
    let vocabulary = Vocabulary::new(["a", "<end>", "<stop>"], VocabularyOptions::new().eos([2, 1]).size(70)).unwrap();
    let mut matcher = replayed(&Grammar::regex("a+").unwrap(), &vocabulary, &[0, 1, 2]);
    assert!(matcher.is_finished() && matcher.is_complete());
    assert_eq!(allowed(&mut matcher), [1, 2]);
    assert!(matches!(matcher.rollback(4), Err(MatcherError::Rollback { count: 4, accepted: 3, .. })));
    matcher.rollback(2).unwrap();
    assert_eq!((matcher.is_finished(), allowed(&mut matcher)), (false, vec![0, 1, 2]));
    matcher.reset();
    assert_eq!(allowed(&mut matcher), [0]);
}

#[test]
fn masks_along_a_draft_stop_at_the_first_refused_token() {
    let vocabulary = Vocabulary::new(["a", "b", "c", "<end>"], VocabularyOptions::new().eos([3])).unwrap();
    let mut matcher = Matcher::new(&Grammar::regex("ab?c").unwrap(), &vocabulary).unwrap();
    let mut rows = [9; 5];
    assert_eq!(matcher.fill_draft_bitmasks(&[0, 1, 1, 2], rows.chunks_mut(1)), Ok(2));
    assert_eq!(rows, [0b0001, 0b0110, 0b0100, 0, 0]);
    assert_eq!(matcher.fill_draft_bitmasks(&[0, 2, 3], rows.chunks_mut(1)), Ok(3));
    assert_eq!(rows, [0b0001, 0b0110, 0b1000, 0b1000, 0]);
    assert_eq!((matcher.validate_tokens(&[0, 2, 2]), matcher.tokens().len()), (2, 0));

    let too_few = matcher.fill_draft_bitmasks(&[0; 5], rows.chunks_mut(1));
    assert!(matches!(too_few, Err(MatcherError::DraftRows { found: 5, draft: 5, .. })));
    assert!(matches!(matcher.fill_bitmask(&mut rows), Err(MatcherError::BitmaskLength { found: 5, expected: 1, .. })));
}

#[test]
fn a_batch_on_threads_equals_its_rows_one_by_one() {
    let mut random = Rng::with_seed(2);
    let (vocabulary, other) =
        (random_vocabulary(&mut Rng::with_seed(3), 500), random_vocabulary(&mut Rng::with_seed(3), 500));
    let grammars: Vec<_> =
        (0..9).filter_map(|_| Source::random_schema(&mut random).constraint().compile().ok()).collect();
    let start = |row: usize| Matcher::new(&grammars[row % grammars.len()], &vocabulary).unwrap();
    let mut matchers: Vec<_> = (0..41).map(start).collect();
    let words = vocabulary.bitmask_words();
    let mut bitmask = vec![0; matchers.len() * words];
    for threads in [3, 2, 1, 3, 2, 3, 2, 3] {
        let workers = Workers::new(Limits::new().threads(threads)).unwrap();
        assert_eq!(workers.threads(), threads);
        workers.fill_bitmasks(matchers.iter_mut().zip(bitmask.chunks_mut(words))).unwrap();
        for (matcher, row) in matchers.iter_mut().zip(bitmask.chunks(words)) {
            assert_eq!(tokens_of(row), allowed(&mut replayed(matcher.grammar(), &other, matcher.tokens())));
            assert!(random.choice(tokens_of(row)).is_none_or(|token| matcher.accept_token(token)));
        }
    }
}

#[test]
fn what_nothing_satisfies_has_a_warning_and_an_empty_mask() {
    let grammar = Grammar::choice([""; 0]).unwrap();
    assert!(grammar.is_unsatisfiable());
    assert_eq!(grammar.warnings()[0].kind(), WarningKind::Unsatisfiable);
    assert_eq!(allowed(&mut Matcher::new(&grammar, &byte_vocabulary()).unwrap()), [0; 0]);
}

#[test]
fn a_vocabulary_that_cannot_spell_the_grammar_is_refused_by_character() {
    let vocabulary = Vocabulary::new(["a", "<end>"], VocabularyOptions::new().eos([1])).unwrap();
    let error = Matcher::new(&Grammar::choice(["a{"]).unwrap(), &vocabulary).unwrap_err();
    assert!(matches!(&error, MatcherError::Unspellable(message) if message.contains("'{'")), "{error}");
}

/// The forced tokens after `before`, with a bar after each.
fn forced(choices: &[&str], before: &[&str]) -> String {
    let longer = ["re", "it", "tit", "le", "title", "fund", "refund", "\":", " \"", "{\"", " é", " è", "\u{e9}"];
    let vocabulary = vocabulary_with(longer, VocabularyOptions::new());
    let tokens: Vec<u32> = before.iter().flat_map(|piece| vocabulary.encode(piece.as_bytes()).unwrap()).collect();
    let mut matcher = replayed(&Grammar::choice(choices.iter().copied()).unwrap(), &vocabulary, &tokens);
    let show = |&token: &u32| format!("{}|", String::from_utf8_lossy(vocabulary.token(token).unwrap()));
    matcher.forced_tokens().iter().map(show).collect()
}

#[test]
fn forced_text_comes_in_the_tokenizers_own_pieces() {
    assert_eq!(forced(&["{\"title\": 1}"], &[]), "{\"|title|\":| |1|}|");
    assert_eq!(forced(&["{\"title\": 1}"], &["{\"", "t"]), "it|le|\":| |1|}|");
    assert_eq!(forced(&["title"], &["title"]), "");
}

#[test]
fn a_tail_that_could_merge_is_held_back() {
    assert_eq!(forced(&["title:refund", "title:replacement"], &[]), "title|:|");
    assert_eq!(forced(&["title:remit", "title:replacement"], &[]), "title|:|re|");
    assert_eq!(forced(&["\": \"a\"", "\": 1"], &[]), "\":|");
    assert_eq!(forced(&["le é", "le è"], &[]), "le|");
}
