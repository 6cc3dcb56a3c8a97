//! How alike two names are, word by word.

use kube::{Object, Release};
use source::suggest;

pub fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::with_capacity(8);
    words.extend(name.split(['-', '.', '_']).filter(|word| !word.is_empty()));
    words
}

/// Where one run of words stands in another.
fn position(words: &[&str], run: &[&str]) -> Option<usize> {
    (!run.is_empty()).then(|| words.windows(run.len()).position(|window| window == run))?
}

pub fn has_run(words: &[&str], run: &[&str]) -> bool {
    position(words, run).is_some()
}

/// The words that say what a name is for: those other than the release's and the chart's name.
pub fn core<'n>(name: &'n str, release: &Release, from: &Object) -> Vec<&'n str> {
    let chart = from.chart.rsplit('/').next().unwrap_or_default();
    let mut prefixes = [words(release.name.unwrap_or_default()), words(chart)];
    prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
    let mut rest = words(name);
    for prefix in prefixes {
        if let Some(at) = position(&rest, &prefix) {
            rest.drain(at..at + prefix.len());
        }
    }
    rest
}

/// Whether one is a mistyping of the other. Names that differ in a number are siblings.
pub fn is_slip(one: &str, other: &str) -> bool {
    let [ours, theirs] = [one, other].map(|name| {
        name.bytes().filter(|byte| !b"-._".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    });
    if ours.clone().eq(theirs.clone()) {
        return one != other;
    }
    if one.is_ascii() && other.is_ascii() && ours.count().abs_diff(theirs.count()) > 1 {
        return false;
    }
    let (ones, others) = (words(one), words(other));
    let mut differing = ones.iter().zip(&others).filter(|(one, other)| one != other);
    let is_digit = |letter: char| letter.is_ascii_digit();
    match (differing.next(), differing.next()) {
        (Some((one, other)), None) if ones.len() == others.len() => {
            one.replace(is_digit, "") != other.replace(is_digit, "")
                && suggest::nearest(one, [*other]).is_some()
                && strsim::osa_distance(one, other) == 1
        }
        _ => false,
    }
}

/// Whether one is the other with words before or after it.
pub fn is_extension(one: &[&str], other: &[&str]) -> bool {
    has_run(one, other) || has_run(other, one)
}

/// How many words only one of them has.
pub fn distance(one: &str, other: &str) -> usize {
    let (ones, others) = (words(one), words(other));
    let only_in =
        |these: &[&str], those: &[&str]| these.iter().filter(|it| !those.contains(it)).count();
    only_in(&ones, &others) + only_in(&others, &ones)
}

/// The one of `names` that `name` is a slip or a part of.
pub fn closest<'n>(name: &str, names: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    let is_close = |other: &&str| is_slip(name, other) || is_extension(&words(name), &words(other));
    names
        .into_iter()
        .filter(is_close)
        .min_by_key(|other| (!is_slip(name, other), distance(name, other)))
}

#[test]
fn siblings_are_no_slips() {
    assert!(is_slip("shop-confg", "shop-config") && is_slip("shop_db", "shop-db"));
    assert!(!is_slip("shop-db", "shop-mq") && !is_slip("shard1-keys", "shard2-keys"));
}
