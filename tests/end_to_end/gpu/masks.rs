//! Masks on the device equal those of the CPU, bit for bit.

use std::collections::BTreeSet;

use maskwright::gpu::{GpuDevice, NO_TOKEN, RowOptions};
use maskwright::{Constraint, Grammar, LarkOptions, Matcher, Options, Steering, Vocabulary, VocabularyOptions};

use super::{advance, allowed_tokens, device, new_batch, pick};
use crate::cases::cases;
use crate::support::{END, allowed, byte_vocabulary, project_path, vocabulary_with};

pub struct Run {
    pub name: String,
    pub grammar: Grammar,
    pub text: String,
    pub max_tokens: Option<usize>,
}

impl Run {
    pub fn new(grammar: &Grammar, text: &str, max_tokens: Option<usize>) -> Self {
        Self {
            name: format!("{:?}", grammar.constraint().text()),
            grammar: grammar.clone(),
            text: text.into(),
            max_tokens,
        }
    }
}

/// Pieces of the texts, which cross the boundaries between rules and between characters.
fn vocabulary_for(runs: &[Run]) -> Vocabulary {
    let pieces = runs.iter().flat_map(|run| (2..=6).flat_map(|length| run.text.as_bytes().windows(length)));
    let pieces: BTreeSet<&[u8]> = pieces.collect();
    vocabulary_with(pieces.iter().step_by(pieces.len().div_ceil(300)), VocabularyOptions::new())
}

fn matcher(grammar: &Grammar, vocabulary: &Vocabulary, max_tokens: Option<usize>) -> Matcher {
    match max_tokens {
        Some(limit) => Matcher::with_max_tokens(grammar, vocabulary, limit).unwrap(),
        None => Matcher::new(grammar, vocabulary).unwrap(),
    }
}

fn compare(gpu: &GpuDevice, runs: &[Run]) -> Vec<Matcher> {
    compare_under(gpu, &vocabulary_for(runs), runs)
}

/// Gives each row its text and the end token, whether it takes them or not, and compares at every step. Returns the
/// matchers that went along.
pub fn compare_under(gpu: &GpuDevice, vocabulary: &Vocabulary, runs: &[Run]) -> Vec<Matcher> {
    let mut batch = new_batch(gpu, vocabulary, runs.len());
    let mut rows = Vec::new();
    for (row, Run { grammar, text, max_tokens, .. }) in runs.iter().enumerate() {
        let options = max_tokens.iter().copied().fold(RowOptions::new(), RowOptions::max_tokens);
        batch.set_row_with(gpu.queue(), row, Some(grammar), options).unwrap();
        let matcher = matcher(grammar, vocabulary, *max_tokens);
        rows.push((matcher, [vocabulary.encode(text.as_bytes()).unwrap(), vec![END]].concat(), false));
    }
    for step in 0..=rows.iter().map(|row| row.1.len()).max().unwrap() {
        let tokens: Vec<u32> = rows.iter().map(|row| row.1.get(step).copied().unwrap_or(NO_TOKEN)).collect();
        let masks = allowed_tokens(gpu, &batch, vocabulary.bitmask_words());
        for (row, status) in advance(gpu, &batch, &tokens).into_iter().enumerate() {
            let ((matcher, _, was_rejected), Run { name, text, .. }) = (&mut rows[row], &runs[row]);
            assert_eq!(masks[row], allowed(matcher), "step {step} of {text:?} in {name}");
            *was_rejected |= tokens[row] != NO_TOKEN && !matcher.accept_token(tokens[row]);
            assert_eq!(
                [status.is_complete(), status.is_finished(), status.was_rejected()],
                [matcher.is_complete(), matcher.is_finished(), *was_rejected],
                "step {step} of {text:?} in {name}"
            );
            assert_eq!(status.steering(), matcher.steering(), "step {step} of {text:?} in {name}");
            assert!(!status.was_narrowed(), "step {step} of {text:?} in {name}");
        }
    }
    rows.into_iter().map(|row| row.0).collect()
}

#[test]
fn along_the_texts_of_every_case() {
    let Some(gpu) = device() else { return };
    let mut runs = Vec::new();
    for case in cases() {
        let grammar = case.source.constraint().compile().unwrap();
        let run = |(text, _)| Run { name: case.name.clone(), grammar: grammar.clone(), text, max_tokens: None };
        runs.extend(case.texts.into_iter().map(run));
    }
    // Rows of like length finish together.
    runs.sort_by_key(|run| run.text.len());
    runs.chunk_by(|a, b| a.text.len().max(4).ilog(4) == b.text.len().max(4).ilog(4))
        .for_each(|runs| drop(compare(gpu, runs)));
}

#[test]
fn along_texts_that_repeat_keys() {
    let Some(gpu) = device() else { return };
    let texts = [r#"{"b\"":1,"a":2,"ab":1,"b\"":2}"#, r#"{"a":1,"ba" :2,"bb":1,"ba":2}"#, r#"{"b":1,"aa":2,"b":1}"#];
    let mut runs = Vec::new();
    for schema in crate::json_schema::distinct_keys::schemas().iter().filter(|schema| schema["type"] == "object") {
        let grammar = Grammar::json_schema(schema.to_string()).unwrap();
        runs.extend(texts.map(|text| Run::new(&grammar, text, None)));
    }
    compare(gpu, &runs);
}

/// The start of a random text, which leaves strings and whitespace soon.
fn ramble(grammar: &Grammar, random: &mut fastrand::Rng) -> String {
    let mut matcher = Matcher::new(grammar, &byte_vocabulary()).unwrap();
    let next = |_| {
        let bytes: Vec<u8> = allowed(&mut matcher).into_iter().filter_map(|token| token.try_into().ok()).collect();
        let marks: Vec<u8> = bytes.iter().copied().filter(|byte| b"\"':,{}[]".contains(byte)).collect();
        let byte = random.choice(marks).filter(|_| random.bool()).or_else(|| random.choice(bytes))?;
        matcher.accept_token(byte.into()).then_some(byte)
    };
    String::from_utf8_lossy(&(0..120).map_while(next).collect::<Vec<u8>>()).into_owned()
}

fn examples() -> Vec<(String, Constraint)> {
    let root = project_path("examples");
    let files = [root.join("grammars"), root].into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let names: BTreeSet<String> = files.map(|file| file.unwrap().path().display().to_string()).collect();
    let is_constraint =
        |name: &String| [".schema.json", ".lark", ".regex", ".choice"].iter().any(|end| name.ends_with(end));
    names.into_iter().filter(is_constraint).map(|name| (name.clone(), Constraint::from_file(name).unwrap())).collect()
}

#[test]
fn along_random_texts_of_every_example_with_and_without_a_limit() {
    let Some(gpu) = device() else { return };
    let (mut runs, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
    for (name, constraint) in examples() {
        let grammar = constraint.compile().unwrap();
        for max_tokens in [None, Some(110)] {
            let text = ramble(&grammar, &mut random);
            runs.push(Run { name: name.clone(), grammar: grammar.clone(), text, max_tokens });
        }
    }
    assert!(runs.len() >= 16);
    compare(gpu, &runs);
}

#[test]
fn a_leading_space_is_dropped_as_on_the_cpu() {
    let Some(gpu) = device() else { return };
    let vocabulary = vocabulary_with([" yes", "  no", " [", " 1"], VocabularyOptions::new().drops_leading_space());
    let distinct =
        Grammar::json_schema(r#"{"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": true}"#).unwrap();
    let mut batch = new_batch(gpu, &vocabulary, 1);
    for (grammar, limit, text) in [
        (Grammar::regex("yes| no").unwrap(), 1, "  no"),
        (Grammar::regex("(yes)?").unwrap(), 9, " yes"),
        (distinct, 99, " [ 1]"),
    ] {
        batch.set_row_with(gpu.queue(), 0, Some(&grammar), RowOptions::new().max_tokens(limit)).unwrap();
        let mut matcher = Matcher::with_max_tokens(&grammar, &vocabulary, limit).unwrap();
        let tokens = if limit == 1 { vec![END + 2] } else { vocabulary.encode(text.as_bytes()).unwrap() };
        for token in tokens.into_iter().chain([END]) {
            assert_eq!(allowed_tokens(gpu, &batch, vocabulary.bitmask_words())[0], allowed(&mut matcher), "{text}");
            assert!(matcher.accept_token(token) && !advance(gpu, &batch, &[token])[0].was_rejected());
        }
    }
}

#[test]
fn under_each_parser_and_dialect_of_lark() {
    let Some(gpu) = device() else { return };
    let statements = r#"start: stmt+
        stmt: "if" NAME ":" stmt | NAME "=" sum ";"
        sum: NAME | INT | sum "+" sum | "(" sum ")"
        NAME: /[a-z]+/
        INT: /[0-9]+/
        %ignore " ""#;
    let blocks = r#"start: stmt+
        stmt: NAME _NEWLINE | NAME ":" _NEWLINE _INDENT stmt+ _DEDENT
        NAME: /[a-z]+/
        _NEWLINE: /(\n *)+/
        %declare _INDENT _DEDENT"#;
    let thought = r#"start: think answer
        think[lazy]: /(.|\n)*/ "</think>"
        answer: %json {"type": "array", "items": {"type": "integer"}}"#;
    let lalr = ("parser", "lalr");
    let mut runs = Vec::new();
    for (source, settings, text) in [
        (statements, &[lalr][..], "if iffy: x = (a + 12) + b; if = 3;"),
        (statements, &[lalr, ("lexer", "basic")], "if iffy: x = (a + 12) + b; y=3;"),
        (blocks, &[lalr, ("postlex", "python"), ("max_indent", "8")], "a:\n  bc:\n     d\n  e\n\nf\n"),
        (thought, &[("dialect", "llguidance")], "a < b\n</th></think>[1, 23]"),
    ] {
        let mut options = LarkOptions::new();
        settings.iter().for_each(|(name, value)| options.set(name, value).unwrap());
        runs.push(Run::new(&Constraint::lark_with(source, options).compile().unwrap(), text, None));
    }
    // Where a statement begins, `if` is the keyword.
    assert_eq!(compare(gpu, &runs).iter().map(Matcher::is_complete).collect::<Vec<_>>()[1..], [true; 3]);
}

#[test]
fn under_a_structural_tag_whose_markers_are_text_special_or_added() {
    let Some(gpu) = device() else { return };
    let tag = r#"{"type": "structural_tag", "format": {"type": "triggered_tags", "triggers": ["<call>"], "tags": [
        {"begin": "<call>roll", "end": "</call>", "content": {"type": "json_schema", "json_schema":
            {"type": "object", "properties": {"sides": {"type": "integer"}}, "required": ["sides"]}}}]}}"#;
    let grammar = Grammar::structural_tag(tag).unwrap();
    let (pieces, markers) = (["<call>", "</call>", "<c", "all>r", "}</", "sides", " <", "roll{\""], [END + 1, END + 2]);
    for options in
        [VocabularyOptions::new(), VocabularyOptions::new().special(markers), VocabularyOptions::new().added(markers)]
    {
        let vocabulary = vocabulary_with(pieces, options);
        let encode = |text: &str| vocabulary.encode(text.as_bytes()).unwrap();
        let parts = [encode("a <c b"), vec![END + 1], encode(r#"roll{"sides": 6}"#), vec![END + 2], encode("ok")];
        // Under the limit, no text fits after the call.
        for (limit, parts) in [(None, &parts[..]), (Some(24), &parts[..4])] {
            assert!(follow(gpu, &vocabulary, &grammar, limit, &parts.concat()).is_complete());
        }
    }
}

#[test]
fn an_added_token_goes_by_its_name_where_the_grammar_has_that_and_else_by_its_text() {
    let Some(gpu) = device() else { return };
    let (think, other) = (END + 1, END + 2);
    let vocabulary = vocabulary_with(["<think>", "<other>"], VocabularyOptions::new().added([think, other]));
    let grammar = Grammar::lark(r#"start: <think> /[<>a-z]{0,20}/ "!" <other>"#).unwrap();
    for limit in [None, Some(3), Some(200)] {
        let text = if limit == Some(3) { vec![] } else { vec![think, other] };
        let tokens = [vec![think], text, vec![b'!'.into(), other]].concat();
        assert!(follow(gpu, &vocabulary, &grammar, limit, &tokens).is_complete());
    }
}

/// Gives one row `tokens` by picking each, and compares at every step.
fn follow(
    gpu: &GpuDevice,
    vocabulary: &Vocabulary,
    grammar: &Grammar,
    limit: Option<usize>,
    tokens: &[u32],
) -> Matcher {
    let mut batch = new_batch(gpu, vocabulary, 1);
    let options = limit.into_iter().fold(RowOptions::new(), RowOptions::max_tokens);
    batch.set_row_with(gpu.queue(), 0, Some(grammar), options).unwrap();
    let mut matcher = matcher(grammar, vocabulary, limit);
    for &token in tokens {
        let place = format!("after {:?} within {limit:?}", matcher.tokens());
        assert_eq!(allowed_tokens(gpu, &batch, vocabulary.bitmask_words())[0], allowed(&mut matcher), "{place}");
        let logits: Vec<f32> = (0..vocabulary.size() as u32).map(|other| f32::from(other == token)).collect();
        assert_eq!(pick(gpu, &batch, &logits), [token], "{place}");
        assert!(matcher.accept_token(token) && !advance(gpu, &batch, &[token])[0].was_rejected(), "{place}");
    }
    matcher
}

#[test]
fn a_row_tells_shortening_from_deciding() {
    let Some(gpu) = device() else { return };
    let vocabulary = vocabulary_with(["abs", "olute", "absolute", "no", "ly"], VocabularyOptions::new());
    let answer = Grammar::regex(r"[a-z ]*\.(absolutely|no)!").unwrap();
    let number = Grammar::json_schema(r#"{"type": "integer"}"#).unwrap();
    let runs = [
        Run::new(&answer, "so.absolutely!", Some(60)),
        Run::new(&answer, "so it goes on and on and on.absolutely!", Some(20)),
        Run::new(&answer, ".no!", Some(3)),
        Run::new(&number, "12345", Some(3)),
    ];
    let found: Vec<Steering> = compare_under(gpu, &vocabulary, &runs).iter().map(Matcher::steering).collect();
    assert_eq!(found, [Steering::None, Steering::Shortened, Steering::Decided, Steering::Decided]);

    // Picking tells only of the tokens that would have won.
    for (favourite, steering) in [(END + 4, Steering::None), (END + 1, Steering::Decided)] {
        let mut batch = new_batch(gpu, &vocabulary, 1);
        batch.set_row_with(gpu.queue(), 0, Some(&answer), RowOptions::new().max_tokens(3)).unwrap();
        advance(gpu, &batch, &[b'.'.into()]);
        let logits: Vec<f32> = (0..vocabulary.size() as u32).map(|token| f32::from(token == favourite)).collect();
        assert_eq!(advance(gpu, &batch, &pick(gpu, &batch, &logits))[0].steering(), steering);
    }
}
