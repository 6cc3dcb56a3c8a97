//! go-yaml's order of keys, in which `a2` comes before `a10`.

use go::text;

use super::{Entry, YamlStyle};

pub(super) fn sorted<'a>(
    entries: impl Iterator<Item = Entry<'a>>,
    style: YamlStyle,
) -> Vec<Entry<'a>> {
    merge_sort(entries.collect(), style)
}

/// The order is not always transitive, and the standard sort may panic on such a one.
fn merge_sort(mut entries: Vec<Entry>, style: YamlStyle) -> Vec<Entry> {
    let precedes = |one: &Entry, other: &Entry| is_less(&one.key, &other.key, style);
    if entries.is_sorted_by(|earlier, later| !precedes(later, earlier)) {
        return entries;
    }
    let mut merged = Vec::with_capacity(entries.len());
    let mut later = merge_sort(entries.split_off(entries.len() / 2), style).into_iter().peekable();
    for entry in merge_sort(entries, style) {
        merged.extend(std::iter::from_fn(|| later.next_if(|other| precedes(other, &entry))));
        merged.push(entry);
    }
    merged.extend(later);
    merged
}

fn is_less(left: &[u8], right: &[u8], style: YamlStyle) -> bool {
    let mut shared = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    while shared > 0 && left.get(shared).is_some_and(|byte| byte & 0xc0 == 0x80) {
        shared -= 1;
    }
    let (before, left, right) = (&left[..shared], &left[shared..], &right[shared..]);
    let (Some(first), Some(second)) = (text::runes(left).next(), text::runes(right).next()) else {
        return left.len() < right.len();
    };
    let digits_before = || before.iter().rev().take_while(|byte| byte.is_ascii_digit());
    match (text::is_letter(first), text::is_letter(second)) {
        (true, true) => first < second,
        (false, false) => {
            let is_mid_number =
                (first == '0' || second == '0') && digits_before().any(|digit| *digit != b'0');
            let number = |rest: &[u8]| {
                let digits = rest.iter().take_while(|byte| byte.is_ascii_digit());
                digits.fold((i64::from(is_mid_number), 0), |(number, length), digit| {
                    (number.wrapping_mul(10).wrapping_add((digit - b'0').into()), length + 1)
                })
            };
            (number(left), first) < (number(right), second)
        }
        (is_letter, _) if style == YamlStyle::Pretty && digits_before().next().is_some() => {
            is_letter
        }
        (is_letter, _) => !is_letter,
    }
}
