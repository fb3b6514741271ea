//! The name that a misspelling most likely meant.

/// The candidate that few edits, case aside, turn into `name`.
pub(crate) fn closest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 64;
    let allowed = name.len().div_ceil(3).min(3);
    let near = candidates.filter(|other| name.len() <= LONGEST_NAME && other.len().abs_diff(name.len()) <= allowed);
    let (edits, best) = near.map(|other| (edits(name.as_bytes(), other.as_bytes()), other)).min()?;
    (edits <= allowed && edits < name.len()).then_some(best)
}

/// The Levenshtein distance.
fn edits(left: &[u8], right: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=right.len()).collect();
    for (done, a) in left.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], done + 1);
        for (column, b) in right.iter().enumerate() {
            let best = (diagonal + usize::from(!a.eq_ignore_ascii_case(b))).min(row[column].min(row[column + 1]) + 1);
            diagonal = std::mem::replace(&mut row[column + 1], best);
        }
    }
    row[right.len()]
}
