//! A `kubeVersion` that is too low, or that lacks its `-0`.

use super::{Context, word};
use crate::fix::Fix;

pub fn replace(cx: &Context, range: &str) -> Vec<Fix> {
    let Some(chart) = cx.stage.chart() else { return Vec::new() };
    let old = &chart.metadata.kube_version;
    // A range is worked out by minors, so it may not say all that an upper bound or a patch did.
    let is_minimum = old.strip_prefix(">=").is_some_and(|it| !it.trim().contains([' ', ',', '|']));
    let new = match is_minimum && cx.finding().topic == "prerelease" {
        true => format!("{}-0", old.trim_end()),
        false => range.to_owned(),
    };
    let span = &cx.finding().span;
    let text = if span.text().ends_with(old.as_bytes()) { format!("{new:?}") } else { new.clone() };
    vec![Fix::new(format!("Write `{new}`"), is_minimum, word::edits(span, old, &text))]
}
