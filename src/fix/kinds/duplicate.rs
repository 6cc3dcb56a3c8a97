//! A key that stands twice in one map, where one of the two can go and nothing with it.

use std::ops::Range;

use super::Context;
use crate::fix::{Edit, Fix};
use crate::rules::Claim;

pub fn remove(cx: &Context) -> Vec<Fix> {
    find(cx).into_iter().collect()
}

fn find(cx: &Context) -> Option<Fix> {
    let (later, earlier) = (&cx.finding().span, &cx.finding().labels.first()?.span);
    let ((outline, second), (_, first)) = (cx.outline(later), cx.outline(earlier));
    let is_key = |index: usize, range| {
        outline.lines.get(index).is_some_and(|it| it.key.as_ref() == Some(range) && !it.is_item())
    };
    let can_merge = cx.sighting.claim != Some(Claim::Clash { are_rivals: true });
    if earlier.file.path != later.file.path
        || first >= second
        || !can_merge
        || !is_key(first, &earlier.range)
        || !is_key(second, &later.range)
    {
        return None;
    }
    let script = cx.script(later);
    let branches = |offset| script.as_ref().map_or(Vec::new(), |it| it.branches_around(offset));
    // The one that stays must be there whenever the other is.
    let implies = |gone: &Range<usize>, kept: &Range<usize>| {
        branches(gone.start).starts_with(&branches(kept.start))
    };
    let [one, other] = [first, second].map(|index| outline.extent(&outline.block(index)));
    let delete = |range| [Edit::delete(&outline.file, range)];
    let lines = |range| {
        outline
            .text(range)
            .lines()
            .map(|it| Some(it.trim()).filter(|it| it.starts_with("{{-")).unwrap_or(it))
    };
    if lines(&one).eq(lines(&other)) {
        let is_whole = |it: &Range<usize>| {
            branches(it.start) == branches(it.end - 1) && !outline.text(it).contains('&')
        };
        let gone = [(&other, &one), (&one, &other)]
            .into_iter()
            .find(|(gone, kept)| implies(gone, kept) && is_whole(gone))?
            .0;
        return Some(Fix::new("Remove the copy", true, delete(gone.clone())));
    }
    let line = outline.extent(&(second..second + 1));
    let is_next = outline.lines.get(outline.block(first).end..second)?.iter().all(|it| !it.is_text);
    let is_bare =
        outline.text(&line).trim_end().ends_with(':') && outline.lines[first].opens_block();
    (is_next && is_bare && implies(&other, &one))
        .then(|| Fix::new("Join the two", false, delete(line)))
}
