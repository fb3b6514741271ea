//! Small edits of a valid text.

/// `text` after one slip, which may leave it valid.
pub(super) fn edit(text: &str, random: &mut fastrand::Rng) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    let stranger = if random.u8(..8) == 0 { 'é' } else { random.char(' '..='~') };
    if characters.is_empty() {
        return stranger.into();
    }
    let at = random.usize(..characters.len());
    match random.u8(..6) {
        0 => drop(characters.remove(at)),
        1 => characters.insert(random.usize(..=characters.len()), stranger),
        2 => characters.insert(at, characters[at]),
        3 => characters[at] = stranger,
        4 => characters.swap(at, at.saturating_sub(1)),
        _ => characters.truncate(at),
    }
    String::from_iter(characters)
}
