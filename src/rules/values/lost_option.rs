//! An unread value that promises a part of a pod, so that a user who sets it is misled.

use bstr::ByteSlice;
use helm::Chart;
use kube::Minors;
use kube::api::{Field, Shape, Type};
use yaml::Node;

use super::{copied_block, twin};
use crate::diagnostic::Severity;
use crate::knowledge::words::VOCABULARY;
use crate::reading::{KeyId, Reading, Written};

/// The types whose fields charts offer under the fields' own names.
pub(super) const HOLDERS: [&str; 3] =
    ["core/v1.PodSpec", "core/v1.Container", "meta/v1.ObjectMeta"];

/// The level of `unused-value` for an entry of these maps.
pub fn severity(reading: &Reading, entry: Written, parents: &[KeyId]) -> Severity {
    let node = entry.node;
    // As in `podLabels.worker`, beside `worker`.
    let is_per_component = || {
        node.parent().is_some_and(names_field) && node.document().root().get(node.name()).is_map()
    };
    let mut keys = parents.iter().filter_map(|&map| reading.keys.find(map, node.name()));
    let is_lost = (names_field(node) || is_per_component())
        && !is_deprecated(node)
        && may_write_pods(reading, entry)
        && keys.all(|key| copied_block::Pasted::of(reading, key).is_none());
    if is_lost { Severity::Warning } else { Severity::Note }
}

/// In a chart that writes no pod, such keys are left over from `helm create`.
fn may_write_pods(reading: &Reading, entry: Written) -> bool {
    let is_its = |chart: &&Chart| chart.values.iter().any(|it| it.file.path == entry.file.path);
    reading.root.chart.all().into_iter().filter(is_its).any(|chart| {
        !chart.metadata.dependencies().is_empty()
            || chart.templates.iter().any(|it| it.file.bytes.contains_str("containers"))
    })
}

/// Whether a key is named after a field, as `tolerations` and `extraVolumeMounts` are.
fn names_field(entry: Node) -> bool {
    let name = entry.name();
    let first = twin::words(name).next().unwrap_or_default();
    let qualifies =
        matches!(first, "pod" | "container") || VOCABULARY.additions.iter().any(|it| it == first);
    let bare = name.strip_prefix(first).filter(|_| qualifies).unwrap_or(name);
    let is_collection = entry.is_map() || entry.is_list() || !entry.is_set();
    let fields = HOLDERS.into_iter().filter_map(Type::named).flat_map(Type::fields);
    let is_named =
        |field: &&Field| [name, bare].iter().any(|it| it.eq_ignore_ascii_case(field.name));
    fields.filter(is_named).filter(|it| it.minors.contains(Minors::NEWEST)).any(|field| match field
        .shape
    {
        // One word, such as `name` or `image`, says too little of a scalar.
        Shape::Scalar(_) => !entry.is_map() && twin::words(field.name).count() > 1,
        _ => is_collection,
    })
}

/// Whether its line, or the comment above it, says that it is on its way out.
fn is_deprecated(entry: Node) -> bool {
    let source = entry.document().source();
    let line = source::line_around(source.as_bytes(), entry.key().range().start);
    let above =
        source[..line.start].lines().rev().take_while(|it| it.trim_start().starts_with('#'));
    above.chain([&source[line]]).any(|it| it.to_lowercase().contains("deprecated"))
}
