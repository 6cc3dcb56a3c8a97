//! The name that was probably meant.

/// The candidate that `name` is a slip of: one in another case, or a few keystrokes away.
pub fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let lower = name.to_lowercase();
    let allowed = (name.len() / 4).min(3);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

#[test]
fn only_close_names_are_offered() {
    assert_eq!(nearest("lables", ["name", "labels"]), Some("labels"));
    assert_eq!(nearest("URL", ["url"]), Some("url"));
    assert_eq!(nearest("tag", ["tar"]), None);
}
