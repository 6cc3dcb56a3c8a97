//! The name that was probably meant.

/// The candidate that `name` is a slip of: one in another case, or a few keystrokes away.
pub fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let lower = name.to_lowercase();
    let (letters, mut allowed, mut best) = (letter_set(name), (name.len() / 4).min(3), None);
    for candidate in candidates {
        // Each letter that only one of them has takes a keystroke, and that is cheap to see.
        let may_be_near = candidate.len().abs_diff(name.len()) <= (name.len() / 4).min(3) && {
            let theirs = letter_set(candidate);
            [letters & !theirs, theirs & !letters]
                .iter()
                .all(|it| it.count_ones() as usize <= allowed)
        };
        if may_be_near && candidate != name {
            let found = (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate);
            if found.0 <= allowed && best.is_none_or(|best| found < best) {
                (allowed, best) = (found.0, Some(found));
            }
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// A bit for each ASCII character, in either case. Some share one.
fn letter_set(name: &str) -> u64 {
    name.bytes()
        .filter(u8::is_ascii)
        .fold(0, |set, byte| set | 1 << (byte.to_ascii_uppercase() % 64))
}

#[test]
fn only_close_names_are_offered() {
    assert_eq!(nearest("lables", ["name", "labels"]), Some("labels"));
    assert_eq!(nearest("URL", ["url"]), Some("url"));
    assert_eq!(nearest("tag", ["tar"]), None);
}
