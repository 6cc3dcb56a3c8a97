//! An API version that is gone, and the fields that changed with it.

use kube::api::ApiKind;

use super::{Context, word};
use crate::fix::outline::Outline;
use crate::fix::stage::Subject;
use crate::fix::{Edit, Fix};

/// The new versions of these have other defaults, which decide whether a request is let through.
const OTHER_DEFAULTS: [&str; 3] =
    ["CustomResourceDefinition", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// The fields of a metric in `autoscaling/v2beta1`, each with the lines that now stand for it.
const METRIC_FIELDS: [(&str, &[&str]); 4] = [
    ("targetAverageUtilization", &["target:", "  type: Utilization", "  averageUtilization"]),
    ("targetAverageValue", &["target:", "  type: AverageValue", "  averageValue"]),
    ("targetValue", &["target:", "  type: Value", "  value"]),
    ("metricName", &["metric:", "  name"]),
];

/// A selector cannot change, and these labels do with each version.
const CHANGING_LABELS: [&str; 3] = ["chart", "helm.sh/chart", "app.kubernetes.io/version"];

pub fn replace(cx: &Context, wrong: &str) -> Vec<Fix> {
    let Some(kind) = cx.finding().resource.as_ref().map(|it| &*it.kind) else { return Vec::new() };
    let last = ApiKind::find(wrong, kind).and_then(|it| it.served.newest());
    let fitting = ApiKind::all().iter().filter(|it| {
        it.kind == kind && (cx.finding().k8s - it.served).is_empty() && it.served.newest() > last
    });
    let Some(new) =
        fitting.max_by_key(|it| (it.served.newest(), it.api_version.rsplit('/').next()))
    else {
        return Vec::new();
    };
    let Some(edit) =
        cx.way().into_iter().find_map(|it| word::edits(it, wrong, new.api_version).pop())
    else {
        return Vec::new();
    };
    let (outline, _) = cx.outline(&cx.finding().span);
    let (lines, spec) = (0..outline.lines.len(), outline.child(None, "spec"));
    let mut is_safe = has_one_version(cx, &outline) && !OTHER_DEFAULTS.contains(&kind);
    let changes: Vec<Edit> = match kind {
        "Ingress" => {
            let backends = lines.filter(|&it| outline.key(it) == "backend");
            backends
                .flat_map(|it| backend(&outline, it).into_iter().chain(path_type(&outline, it)))
                .collect()
        }
        "HorizontalPodAutoscaler" => lines.filter_map(|it| metric_field(&outline, it)).collect(),
        "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet"
            if outline.child(spec, "selector").is_none() =>
        {
            is_safe &= cx.stage.chart().is_none();
            selector(&outline, spec, cx.stage.chart().is_some()).into_iter().collect()
        }
        // An empty selector meant no pod, and now means all.
        "PodDisruptionBudget"
            if outline
                .child(spec, "selector")
                .is_some_and(|it| outline.value(it).contains("{}")) =>
        {
            return Vec::new();
        }
        _ => Vec::new(),
    };
    let edits = changes.into_iter().chain([edit]);
    vec![Fix::new(format!("Move it to `{}`", new.api_version), is_safe, edits)]
}

/// Otherwise the same lines serve clusters that are no targets, or a patch may name the version.
fn has_one_version(cx: &Context, outline: &Outline) -> bool {
    let lines = (0..outline.lines.len())
        .filter(|&it| outline.key(it) == "apiVersion" && outline.lines[it].column == 0);
    let versions: Vec<&str> = lines.map(|it| outline.value(it)).collect();
    matches!(versions[..], [only] if !only.contains("{{"))
        && !matches!(cx.stage.subject, Subject::Manifests { are_built_on: true, .. })
}

/// For an object that has the new version already.
pub fn rewrite_field(cx: &Context) -> Vec<Fix> {
    let (outline, index) = cx.outline(&cx.finding().span);
    let edits = match outline.key(index) {
        "backend" => backend(&outline, index),
        "serviceName" | "servicePort" => {
            outline.parent(index).map_or(Vec::new(), |it| backend(&outline, it))
        }
        _ => metric_field(&outline, index).into_iter().collect(),
    };
    vec![Fix::new("Write it as this API version has it", has_one_version(cx, &outline), edits)]
}

pub fn add_path_type(cx: &Context) -> Vec<Fix> {
    let (outline, index) = cx.outline(&cx.finding().span);
    let backend = outline.siblings(index).into_iter().find(|&it| outline.key(it) == "backend");
    // `Prefix` is as likely to be meant.
    vec![Fix::new(
        "Add `pathType: ImplementationSpecific`",
        false,
        backend.and_then(|it| path_type(&outline, it)),
    )]
}

/// Puts lines in the place of a key. The last one takes its `:` and its value.
fn replace_key(outline: &Outline, index: usize, lines: &[&str]) -> Option<Edit> {
    let line = &outline.lines[index];
    let text = lines.join(&format!("\n{}", " ".repeat(line.column)));
    Some(Edit::replace(&outline.file, line.key.clone()?, text))
}

fn metric_field(outline: &Outline, index: usize) -> Option<Edit> {
    let (_, lines) = METRIC_FIELDS.iter().find(|(old, _)| *old == outline.key(index))?;
    replace_key(outline, index, lines)
}

fn backend(outline: &Outline, index: usize) -> Vec<Edit> {
    let is_default = outline.key(index) == "backend"
        && outline.parent(index).is_some_and(|it| outline.key(it) == "spec");
    let mut edits =
        Vec::from_iter(replace_key(outline, index, &["defaultBackend"]).filter(|_| is_default));
    let fields =
        outline.block(index).filter(|&it| matches!(outline.key(it), "serviceName" | "servicePort"));
    for (position, field) in fields.enumerate() {
        let value = outline.value(field);
        let is_number = value.starts_with(|it: char| it.is_ascii_digit() || it == '{');
        let lines: &[&str] = match outline.key(field) {
            "serviceName" => &["service:", "  name"],
            _ if is_number => &["service:", "  port:", "    number"],
            _ => &["service:", "  port:", "    name"],
        };
        edits.extend(replace_key(outline, field, &lines[position.min(1)..]));
    }
    edits
}

/// What a path without one had.
fn path_type(outline: &Outline, backend: usize) -> Option<Edit> {
    let is_of_path = outline.key(outline.parent(backend)?) == "paths";
    let has_one = outline.siblings(backend).iter().any(|&it| outline.key(it) == "pathType");
    replace_key(outline, backend, &["pathType: ImplementationSpecific", "backend"])
        .filter(|_| is_of_path && !has_one)
}

/// The old versions took the labels of the pods.
fn selector(outline: &Outline, spec: Option<usize>, is_template: bool) -> Option<Edit> {
    let template = outline.child(spec, "template")?;
    let labels = outline.child(Some(outline.child(Some(template), "metadata")?), "labels")?;
    // What follows a condition or a helper is not always there.
    let entries = outline
        .block(labels)
        .skip(1)
        .take_while(|&it| !outline.text(&outline.lines[it].range).trim_start().starts_with("{{"));
    let is_steady = |&index: &usize| {
        let changes = CHANGING_LABELS.contains(&outline.key(index))
            || outline.value(index).contains("Version");
        !(outline.key(index).is_empty() || (is_template && changes))
    };
    let entries = entries
        .filter(is_steady)
        .map(|it| format!("    {}: {}", outline.key(it), outline.value(it)));
    let entries: Vec<String> = entries.collect();
    let lines =
        ["selector:", "  matchLabels:"].into_iter().chain(entries.iter().map(String::as_str));
    replace_key(outline, template, &lines.chain(["template"]).collect::<Vec<_>>())
        .filter(|_| !entries.is_empty())
}
