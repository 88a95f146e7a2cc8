//! The name that a misspelt one was probably meant to be.

/// `. Did you mean x?`, or nothing if no candidate is near.
pub fn suggestion(name: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let limit = name.chars().count().div_ceil(3).min(3);
    let nearest = (candidates.into_iter())
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= 4 * limit)
        .map(|candidate| (strsim::osa_distance(name, candidate.as_ref()), candidate))
        .filter(|(distance, _)| (1..=limit).contains(distance) && *distance < name.chars().count())
        .min_by_key(|(distance, _)| *distance);
    nearest.map_or(String::new(), |(_, candidate)| format!(". Did you mean {}?", candidate.as_ref()))
}
