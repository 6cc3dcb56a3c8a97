//! Lets very many switches share renders, as each render costs more the more switches a chart has.
//!
//! One switch can hide the fault of another, by creating what that lacks. So each is tried in two
//! groups, a row and a column, and no two are together in both.

/// Fewer are tried one by one.
pub const MANY_SWITCHES: usize = 512;

pub fn rows_and_columns<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let width = items.len().isqrt().max(1);
    let column = |first| items.iter().skip(first).step_by(width).cloned().collect();
    items.chunks(width).map(<[T]>::to_vec).chain((0..width.min(items.len())).map(column)).collect()
}

#[test]
fn each_item_is_tried_without_each_other_one() {
    for count in [0, 1, 2, 9, 11, 30] {
        let items: Vec<usize> = (0..count).collect();
        let groups = rows_and_columns(&items);
        assert!(groups.len() <= 2 * count.isqrt() + 2 && groups.iter().all(|it| !it.is_empty()));
        for one in &items {
            for other in items.iter().filter(|other| *other != one) {
                assert!(groups.iter().any(|it| it.contains(one) && !it.contains(other)));
            }
        }
    }
}
