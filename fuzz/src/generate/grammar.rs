//! Regexes and Lark grammars over a few characters, so that their parts overlap.

use crate::choices::Choices;

pub fn word(choices: &mut Choices<'_>) -> String {
    choices.several(3, |choices| choices.pick(&["a", "b", "ab", "1", " ", "é", "漢", "😀", ","])).concat()
}

pub fn regex(choices: &mut Choices<'_>, depth: u32) -> String {
    const CLASSES: &[&str] = &["[a-z]", "[ab]", r"\d", r"\w", r"\s", r"\S", ".", "[^a]", "[α-ω]", r#"[^"\\]"#];
    const COUNTS: &[&str] = &["*", "+", "?", "{2}", "{1,3}", "{2,}", "{0,20}", "{3,300}", "+?"];
    let inner = |choices: &mut Choices<'_>| regex(choices, depth.saturating_sub(1));
    match choices.below(if depth == 0 { 3 } else { 12 }) {
        0 => word(choices),
        1 => choices.pick(CLASSES).to_owned(),
        2 | 3 => format!("{}{}", choices.pick(CLASSES), choices.pick(COUNTS)),
        4..7 => inner(choices) + &inner(choices),
        7 | 8 => format!("({}|{})", inner(choices), inner(choices)),
        9 | 10 => format!("({}){}", inner(choices), choices.pick(COUNTS)),
        _ => format!("{}{}", choices.pick(&["(?!a)", "(?=.*1)", "(?<!b)", r"\b", "^"]), inner(choices)),
    }
}

/// Three rules that call each other freely, so that many are ambiguous, nullable or recursive on the left.
pub fn lark(choices: &mut Choices<'_>) -> String {
    let mut text = String::new();
    for name in ["start", "x", "y"] {
        text += &format!("{name}: {}\n", alternatives(choices, 2));
    }
    for name in ["T", "U"] {
        let class = choices.pick(&["[a-z]", "[ab]", "[0-9]", "[^ ,]", "a|ab", "é"]);
        text += &format!("{name}: /({class}){}/\n", choices.pick(&["+", "", "{1,3}", "+?b", "*1"]));
    }
    text + choices.pick(&["", "%ignore \" \"\n", "%ignore /[ \\n]+/\n"])
}

fn alternatives(choices: &mut Choices<'_>, depth: u32) -> String {
    let item = |choices: &mut Choices<'_>| {
        let atom = match choices.below(if depth == 0 { 4 } else { 5 }) {
            0 | 1 => format!("\"{}\"", word(choices)),
            2 => choices.pick(&["T", "U"]).to_owned(),
            3 => choices.pick(&["x", "y", "start"]).to_owned(),
            _ => format!("({})", alternatives(choices, depth - 1)),
        };
        atom + choices.pick(&["", "", "", "", "?", "*", "+", "~1..3"])
    };
    choices.several(3, |choices| choices.several(3, item).join(" ")).join(" | ")
}
