//! The value of an output that is still being written.

use std::sync::mpsc::channel;

use maskwright::Partial;
use serde_json::{Value, json};

use crate::generate::{END, echo, favouring, scripted};

/// Checks `part` against the `whole` that it will become, and counts its values that are final.
fn count_final(partial: &Partial, part: &Value, whole: &Value, pointer: &str) -> usize {
    let inner = |(step, part, whole): (String, &Value, &Value)| {
        count_final(partial, part, whole, &format!("{pointer}/{}", step.replace('~', "~0").replace('/', "~1")))
    };
    let below = match part {
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, item)| inner((at.to_string(), item, &whole[at]))).sum()
        }
        Value::Object(members) => members.iter().map(|(key, value)| inner((key.clone(), value, &whole[key]))).sum(),
        Value::String(text) => {
            assert!(whole.as_str().unwrap().starts_with(text), "{part} at {pointer}");
            0
        }
        _ => {
            assert!(partial.is_final(pointer), "{part} at {pointer}");
            0
        }
    };
    assert!(!partial.is_final(pointer) || part == whole, "{part} at {pointer}");
    below + usize::from(partial.is_final(pointer))
}

#[test]
fn every_prefix_gives_a_part_of_the_value_and_it_only_grows() {
    let text = r#"{"a/b": "é\n\u00e9\ud83d\ude00\\", "n": [12, -1.5e+3, true, null, {}], "o": {"": [[]]}, "z": 70}"#;
    let whole: Value = serde_json::from_str(text).unwrap();
    let (mut finals, mut length) = (0, 0);
    for end in (1..=text.len()).filter(|&end| text.is_char_boundary(end)) {
        let partial = Partial::of_json(&text[..end]);
        let value = partial.value().unwrap();
        let now = (count_final(&partial, value, &whole, ""), value.to_string().len());
        assert!(now.0 >= finals && now.1 >= length, "{value} from {}", &text[..end]);
        assert_eq!(partial.is_final(""), end == text.len());
        (finals, length) = now;
    }
    assert_eq!(finals, 12);
    assert_eq!(Partial::of_json(" ").value(), None);
    assert!(!Partial::of_json(&"[".repeat(100_000)).is_final(""));
}

#[test]
fn a_line_shows_while_it_is_written() {
    const WISH: &str = r#"{"mood": 15, "line": "Halt!"}"#;
    let ((arrive, arrivals), (leave, leaves)) = (channel(), channel());
    let (generator, _) = scripted(move |_, output| {
        if output.ends_with(b"Hal") {
            arrive.send(()).unwrap();
            leaves.recv().unwrap()
        }
        favouring([WISH.as_bytes().get(output.len()).map_or(END, |&byte| byte.into())])
    });
    let mut generation = generator.generate_json::<Value>("true", "").start();
    arrivals.recv().unwrap();
    let partial = generation.partial();
    assert_eq!(partial.value(), Some(&json!({"mood": 15, "line": "Hal"})));
    assert!(partial.is_final("/mood") && !partial.is_final("/line") && !partial.is_final("/none"));
    assert!(!generation.has_ended());

    leave.send(()).unwrap();
    generation.by_ref().for_each(drop);
    assert!(generation.has_ended() && generation.partial().is_final(""));
    assert_eq!(generation.partial().get("/line"), Some("Halt!"));
}

#[test]
fn a_bare_number_and_plain_text_are_final_at_the_end() {
    let (generator, _) = echo();
    let (mut number, mut text) =
        (generator.generate_structured::<u8>("42").start(), generator.generate_regex(r"\[\d", "[4").start());
    number.by_ref().chain(&mut text).for_each(drop);
    assert_eq!((number.partial().get(""), text.partial().get("")), (Some(42), Some("[4")));
    assert!(number.partial().is_final("") && text.partial().is_final(""));
}
