//! The generator, with models whose wishes are scripted.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use maskwright::{
    Cancellation, Detail, GenerateError, Generator, GoldenSet, Grammar, Model, ModelError, Vocabulary,
    VocabularyOptions,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

const LONGER: [&str; 6] = ["{\"", "\":", "\",", "name", "level", "ame"];
pub const END: u32 = 256 + LONGER.len() as u32;

#[derive(Default)]
pub struct Log {
    chats: Vec<(String, String)>,
    passes: Vec<Vec<u32>>,
}

type Wish = dyn FnMut(&str, &[u8]) -> Vec<f32> + Send;

/// Its logits are a function of the user's message and the output so far.
struct Scripted {
    vocabulary: Vocabulary,
    wish: Box<Wish>,
    read: Vec<u32>,
    log: Arc<Mutex<Log>>,
}

impl Model for Scripted {
    fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    fn context_length(&self) -> usize {
        300
    }

    fn encode_chat(&self, system: &str, user: &str) -> Result<Vec<u32>, ModelError> {
        self.log.lock().unwrap().chats.push((system.into(), user.into()));
        Ok(user.bytes().map(u32::from).chain([END]).collect())
    }

    fn reset(&mut self) {
        self.read.clear();
    }

    fn forward(&mut self, tokens: &[u32]) -> Result<Vec<f32>, ModelError> {
        self.log.lock().unwrap().passes.push(tokens.to_vec());
        self.read.extend(tokens);
        let (user, output) = self.read.split_at(self.read.iter().position(|&token| token == END).unwrap());
        Ok((self.wish)(&String::from_utf8(self.vocabulary.decode(user))?, &self.vocabulary.decode(output)))
    }
}

pub fn scripted(wish: impl FnMut(&str, &[u8]) -> Vec<f32> + Send + 'static) -> (Generator, Arc<Mutex<Log>>) {
    let tokens = (0..=u8::MAX).map(|byte| vec![byte]).chain(LONGER.map(Vec::from)).chain([Vec::from("<end>")]);
    let vocabulary = Vocabulary::new(tokens, VocabularyOptions::new().eos([END])).unwrap();
    let log = Arc::<Mutex<Log>>::default();
    (Generator::new(Scripted { vocabulary, wish: Box::new(wish), read: Vec::new(), log: log.clone() }), log)
}

pub fn favouring(favourites: impl IntoIterator<Item = u32>) -> Vec<f32> {
    let mut logits = vec![0.0; END as usize + 1];
    favourites.into_iter().for_each(|token| logits[token as usize] = 30.0);
    logits
}

/// Wants to repeat the user's message.
pub fn echo() -> (Generator, Arc<Mutex<Log>>) {
    scripted(|user, output| favouring([user.as_bytes().get(output.len()).map_or(END, |&byte| byte.into())]))
}

/// Announces each forward pass, and waits for leave to finish it.
fn gated() -> (Generator, Receiver<()>, Sender<()>) {
    let ((arrive, arrivals), (leave, leaves)) = (channel(), channel());
    let (generator, _) = scripted(move |_, _| {
        arrive.send(()).unwrap();
        leaves.recv().unwrap();
        favouring([b'a'.into()])
    });
    (generator, arrivals, leave)
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Item {
    /// What it is called
    name: String,
    level: u8,
}

const SWORD: &str = r#"{"name": "Épée", "level": 20}"#;

#[test]
fn a_type_comes_back_blocking_or_awaited() {
    let (generator, _) = echo();
    let sword = Item { name: "Épée".into(), level: 20 };
    assert_eq!(generator.generate_structured::<Item>(SWORD).wait().unwrap(), sword);
    assert_eq!(pollster::block_on(generator.generate_structured::<Item>(SWORD).into_future()).unwrap(), sword);
    assert_eq!(generator.generate_json::<Value>(r#"{"maximum": 5}"#, "4").wait().unwrap(), 4);
    assert_eq!(generator.generate_choice(["attack", "flee"], "f").wait().unwrap(), "flee");
    assert_eq!(generator.generate_regex(r"\dd\d", "2d66").wait().unwrap(), "2d6");
    assert_eq!(generator.generate_lark(r#"start: "(" start? ")""#, "(()").wait().unwrap(), "(())");
}

#[test]
fn a_field_of_a_type_takes_a_grammar() {
    let names = [("/properties/name", maskwright::Constraint::choice(["Épieu", "Axe"]))];
    assert_eq!(echo().0.generate_structured::<Item>(SWORD).strings(names).wait().unwrap().name, "Épieu");
}

#[test]
fn forced_text_is_fed_in_one_pass_as_the_tokenizer_splits_it() {
    let (generator, log) = echo();
    let generated = generator.generate_structured::<Item>(SWORD).start().wait().unwrap();
    let (report, passes) = (generated.report, &log.lock().unwrap().passes);
    assert_eq!(passes[0][report.prompt_tokens..][..3], [256, 259, 257], "{{\" and name and \":");
    assert!(passes.iter().any(|pass| pass.ends_with(&[260, 257, 32])), "level and \": and a space");
    assert_eq!(report.forward_passes, passes.len());
    assert_eq!(report.forward_passes + report.forward_passes_saved, report.tokens + 1);
    assert!(report.forward_passes_saved >= 6 && !report.steered);
}

#[test]
fn a_choice_is_read_together_with_the_text_that_it_forces() {
    let (generator, log) = echo();
    assert_eq!(generator.generate_regex("(name|level)[0-9]", "n2341").wait().unwrap(), "name1");
    assert_eq!(log.lock().unwrap().passes[1], [259]);
}

#[test]
fn steps_stream_whole_characters_and_trace_the_mask() {
    let (generator, _) = echo();
    let request = generator.generate_regex("[éè][0-4]!", "é9").temperature(0.0).trace(true);
    let steps: Vec<_> = request.clone().start().collect();
    assert_eq!(steps.iter().map(|step| &step.text[..]).collect::<Vec<_>>(), ["", "é", "0", "!"]);
    let [wanted, unwanted] = [1, 2].map(|index| steps[index].trace.unwrap());
    assert!(wanted.allowed == 2 && wanted.removed < 0.001 && unwanted.allowed == 5 && unwanted.removed > 0.999);
    assert!(steps[3].forced);

    let awaited = pollster::block_on(async {
        let (mut generation, mut text) = (request.start(), String::new());
        while let Some(step) = generation.next_step().await {
            text += &step.text;
        }
        (text, generation.await.unwrap().value)
    });
    assert_eq!(awaited, ("é0!".into(), "é0!".into()));
}

#[test]
fn a_model_that_never_closes_still_gives_a_value_of_the_type() {
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code, reason = "deserializing is the test")]
    struct Everything {
        small: (u8, i8, u32, i64, u64, usize, f32, f64, char),
        kind: Option<Kind>,
        counts: HashMap<String, u16>,
        children: Vec<Everything>,
    }
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code, reason = "deserializing is the test")]
    enum Kind {
        Plain,
        Named { name: String },
        Numbered(i32),
    }

    let mut random = fastrand::Rng::with_seed(1);
    let (generator, _) = scripted(move |_, _| {
        let mut logits: Vec<f32> = (0..=END).map(|_| random.f32() * 3.0).collect();
        b"\"}],".iter().for_each(|&closer| logits[usize::from(closer)] = -30.0);
        logits
    });
    for seed in 0..20 {
        let limit = 100 + 9 * seed as usize;
        let generated = generator.generate_structured::<Everything>("").max_tokens(limit).seed(seed).start().wait();
        let report = generated.unwrap().report;
        assert!(report.steered && report.tokens <= limit, "{report:?}");
    }
}

#[test]
fn a_value_that_the_limit_decided_is_an_error_that_holds_it() {
    let (generator, _) = echo();
    let request = generator.generate_choice(["no", "yes, of course"], "yes, of course").max_tokens(5);
    for error in [request.clone().wait().unwrap_err(), pollster::block_on(request.clone().into_future()).unwrap_err()] {
        assert_eq!(error.decided_value::<String>().as_deref(), Some("no"), "{error}");
    }
    assert_eq!(request.start().wait().unwrap().report.steering, maskwright::Steering::Decided);
    assert_eq!(generator.generate_regex("[a-z]*", "shortened").max_tokens(5).wait().unwrap(), "short");
}

#[test]
fn no_spelling_of_an_integer_defeats_serde() {
    let (generator, _) = echo();
    for wish in ["-0", "1.0", "1e2", "256", "99999999999999999999999"] {
        generator.generate_structured::<u8>(wish).wait().unwrap();
        generator.generate_structured::<i64>(wish).wait().unwrap();
    }
    let mixed: Value = generator.generate_json("true", r#"["-0", -0.5, 1e-0, -0]"#).wait().unwrap();
    assert_eq!(mixed, serde_json::json!(["-0", -0.5, 1.0, 0]));
    assert!(generator.generate_structured::<f32>("1e999").wait().unwrap().is_finite());
}

#[test]
fn the_seed_decides_the_output() {
    let (generator, _) = scripted(|_, _| favouring([]));
    let run = |seed| generator.generate_regex("[a-z]{12}", "").seed(seed).wait().unwrap();
    assert!(run(1) == run(1) && run(1) != run(2));
}

#[test]
fn the_description_comes_before_the_system_message() {
    let (generator, log) = echo();
    let request = generator.generate_structured::<Item>(SWORD).system("Be brief.");
    request.clone().wait().unwrap();
    request.inject(Detail::None).wait().unwrap();
    let outline = "{\n  \"name\": string, // What it is called\n  \"level\": integer (0 to 255)\n}\n\nBe brief.";
    let chats = &log.lock().unwrap().chats;
    assert!(chats[0].0.ends_with(outline), "{}", chats[0].0);
    assert_eq!(chats[1], ("Be brief.".into(), SWORD.into()));
}

#[test]
fn a_hopeless_request_fails_before_the_first_pass() {
    let (generator, log) = echo();
    let failure = |request: maskwright::Request<String>| request.wait().unwrap_err();
    let nothing = Grammar::json_schema("false").unwrap();
    assert!(matches!(failure(generator.generate_regex("(", "")), GenerateError::Compile(_)));
    assert!(matches!(failure(generator.generate(&nothing, "")), GenerateError::Unsatisfiable));
    assert!(matches!(failure(generator.generate_regex("x{9}", "").max_tokens(8)), GenerateError::Matcher(_)));
    assert!(matches!(failure(generator.generate_regex("x{9}", "a".repeat(295))), GenerateError::Matcher(_)));
    assert!(matches!(failure(generator.generate_regex("x", "a".repeat(300))), GenerateError::PromptTooLong { .. }));
    assert!(matches!(failure(generator.generate_regex("x", "").temperature(f32::NAN)), GenerateError::Temperature(_)));
    assert!(log.lock().unwrap().passes.is_empty());
}

#[test]
fn a_failing_model_is_an_error_and_serves_the_next_request() {
    let (generator, _) = scripted(|user, _| match user {
        "panic" => panic!("as the test asks"),
        "short" => vec![0.0],
        _ => favouring([b'b'.into()]),
    });
    let run = |prompt| generator.generate_regex("a|b", prompt).wait();
    assert!(matches!(run("panic"), Err(GenerateError::Panicked)));
    assert!(matches!(run("short"), Err(GenerateError::Model(_))));
    assert_eq!(run("").unwrap(), "b");
}

#[test]
fn cancelling_or_dropping_stops_before_the_next_pass() {
    let (generator, arrivals, leave) = gated();
    let cancellation = Cancellation::new();
    let generation = generator.generate_regex("[ab]{9}", "").cancellation(cancellation.clone()).start();
    arrivals.recv().unwrap();
    cancellation.cancel();
    leave.send(()).unwrap();
    assert!(matches!(generation.wait(), Err(GenerateError::Cancelled)));

    let generation = generator.generate_regex("[ab]{9}", "").start();
    arrivals.recv().unwrap();
    drop((generation, generator));
    leave.send(()).unwrap();
    assert!(arrivals.recv().is_err(), "the thread ends and drops the model");
}

#[test]
fn an_evaluation_scores_both_runs() {
    let lines = [
        (r#"{"label": "joy"}"#, r#""joy""#),
        (r#"{"label": "none"}"#, r#"{"label": "joy"}"#),
        (r#"{"label": "jolly"}"#, r#""joy""#),
        (r#"{"label": "none""#, r#""none""#),
    ];
    let lines = lines.map(|(wish, expected)| format!("{{\"prompt\": {wish:?}, \"expected\": {expected}}}\r\n\r\n"));
    let golden = GoldenSet::parse(&format!("\u{FEFF}{}", lines.concat()), "/label").unwrap();
    let schema = r#"{"type": "object", "properties": {"label": {"enum": ["joy", "none"]}}, "required": ["label"]}"#;
    let grammar = Grammar::json_schema_with(schema, maskwright::JsonSchemaOptions::for_generation()).unwrap();
    let (generator, _) = echo();
    let evaluation = golden.evaluate(|prompt| generator.generate(&grammar, prompt)).unwrap();

    let (described, enforced) = (evaluation.described, evaluation.enforced);
    assert_eq!((evaluation.examples, evaluation.majority_baseline), (4, 0.75));
    assert_eq!((described.correct, described.parse_failures, described.labels["\"jolly\""]), (1, 1, 1));
    assert_eq!((enforced.correct, enforced.parse_failures, enforced.escapes["\"none\""]), (3, 0, 2));
    assert!((enforced.interval.0 - 0.3006).abs() < 1e-3 && (enforced.interval.1 - 0.9544).abs() < 1e-3);
}

#[test]
fn a_bad_golden_set_names_its_line() {
    for (text, field, cause) in [
        ("\n{\"prompt\": \"a\"}", "/a", "line 2 of the golden set: \"expected\" is missing"),
        ("\n\n[1,", "/a", "line 3"),
        ("\n", "/a", "no examples"),
        ("", "label", "write \"/label\""),
    ] {
        let message = GoldenSet::parse(text, field).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_output_lacks_the_space_that_the_decoder_drops() {
    let options = VocabularyOptions::new().eos([END]).added_special("<end>", END).drops_leading_space();
    let vocabulary =
        Vocabulary::new((0..=u8::MAX).map(|byte| vec![byte]).chain([" yes", " no"].map(Vec::from)), options);
    let wish = Box::new(|_: &str, _: &[u8]| favouring([257]));
    let generator =
        Generator::new(Scripted { vocabulary: vocabulary.unwrap(), wish, read: Vec::new(), log: Arc::default() });
    assert_eq!(generator.generate_regex("(yes|no) (yes|no)", "Well?").temperature(0.0).wait().unwrap(), "no no");
}
