use maskwright_backend_cpu::{Matcher, Unspellable};

use crate::{from_regex, from_text, vocabulary};

fn check(pattern: &str, tokens: &[&str]) -> Result<(), Unspellable> {
    Matcher::new(from_regex(pattern), vocabulary(tokens, 1 << 20)).map(drop)
}

#[test]
fn a_required_character_is_named() {
    assert_eq!(check(r"\{a*\}", &["a", "}"]), Err(Unspellable::Character('{')));
    assert_eq!(check("a+漢", &["a", "字"]), Err(Unspellable::Character('漢')));
}

#[test]
fn so_is_one_that_a_spellable_start_makes_required() {
    assert_eq!(check("a|b\n", &["a", "b"]), Err(Unspellable::Character('\n')));
}

#[test]
fn a_character_that_can_be_avoided_is_no_obstacle() {
    assert_eq!(check("a|\nb", &["a", "b"]), Ok(()));
    assert_eq!(check("a(?s:.)*b", &["a", "b", "é"]), Ok(()));
    assert_eq!(check("attack|flee", &["attack", "flee"]), Ok(()));
}

#[test]
fn a_character_inside_a_callee_is_named() {
    let tables =
        from_text("start outer rule outer 0: 'a' -> 1 1: call inner -> 2 2: accept leaf inner 0: 'z' -> 1 1: accept");
    assert_eq!(Matcher::new(tables, vocabulary(&["a"], 1 << 20)).err(), Some(Unspellable::Character('z')));
}
