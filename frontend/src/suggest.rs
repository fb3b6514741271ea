//! The name that a misspelling most likely meant.

/// The candidate that few edits, case aside, turn into `name`.
pub(crate) fn closest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 64;
    let allowed = name.len().div_ceil(3).min(3);
    let near = candidates.filter(|other| name.len() <= LONGEST_NAME && other.len().abs_diff(name.len()) <= allowed);
    let lowered = name.to_ascii_lowercase();
    let (edits, best) = near.map(|other| (strsim::osa_distance(&lowered, &other.to_ascii_lowercase()), other)).min()?;
    (edits <= allowed && edits < name.len()).then_some(best)
}
