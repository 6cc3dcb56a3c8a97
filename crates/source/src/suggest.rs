//! The name that was probably meant.

/// The candidate that `name` is a slip of: one in another case, or a few keystrokes away.
pub fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let most = (name.len() / 4).min(3);
    let is_as_long = |it: &&str| it.len().abs_diff(name.len()) <= most && *it != name;
    let candidates: Vec<&str> = candidates.into_iter().filter(is_as_long).collect();
    // Most slips are one keystroke, which spoils two letters at most.
    let barely = candidates.iter().copied().filter(|it| differing_bytes(name, it) <= 2);
    nearest_within(name, barely, most.min(1)).or_else(|| nearest_within(name, candidates, most))
}

fn nearest_within<'c>(
    name: &str,
    candidates: impl IntoIterator<Item = &'c str>,
    mut allowed: usize,
) -> Option<&'c str> {
    let (letters, mut best) = (letter_set(name), None);
    for candidate in candidates {
        // Each letter that only one of them has takes a keystroke, and that is cheap to see.
        let theirs = letter_set(candidate);
        let own = [letters & !theirs, theirs & !letters];
        if own.iter().all(|it| it.count_ones() as usize <= allowed) {
            let found = (distance(name, candidate), candidate);
            if found.0 <= allowed && best.is_none_or(|best| found < best) {
                (allowed, best) = (found.0, Some(found));
            }
        }
    }
    best.map(|(_, candidate)| candidate)
}

/// The keystrokes between two names, in either case.
pub fn distance(name: &str, other: &str) -> usize {
    strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase())
}

/// The longer of the stretches that are left of two names without their common start and end.
pub fn differing_bytes(name: &str, other: &str) -> usize {
    let is_same = |(ours, theirs): &(&u8, &u8)| ours.eq_ignore_ascii_case(theirs);
    let (name, other) = (name.as_bytes(), other.as_bytes());
    let start = name.iter().zip(other).take_while(is_same).count();
    let ends = name[start..].iter().rev().zip(other[start..].iter().rev());
    name.len().max(other.len()) - start - ends.take_while(is_same).count()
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
