//! The releases of a helmfile.

use std::path::Path;

use helm::SetKind;
use source::UNKNOWN;
use yaml::Node;

use super::state::{Layer, State};
use crate::gitops::release::Wanted;
use crate::gitops::{Applied, ChartSource, Release};
use crate::rules::gitops::missing_path::Sought;

/// With one of these, the objects are other than the chart and the known values make them.
const UNFOLLOWED: [&str; 10] = [
    "dependencies",
    "jsonPatches",
    "postRenderer",
    "secrets",
    "setTemplate",
    "skipSchemaValidation",
    "strategicMergePatches",
    "transformers",
    "valuesTemplate",
    "valuesPathPrefix",
];

/// `root` is the helmfile that the user names.
pub fn all(state: &mut State, root: &Path) -> Vec<Release> {
    let (parts, mut releases) = (state.parts.clone(), Vec::new());
    for part in &parts {
        for entry in part.root().get("releases").items() {
            let inherited = entry.get("inherit").items().filter_map(|it| {
                let name = it.get("template").text();
                let mut templates =
                    parts.iter().map(|part| (&**part, part.root().get("templates").get(name)));
                templates.find(|(_, template)| template.is_set())
            });
            let layers: Vec<_> = inherited.chain([(&**part, entry)]).collect();
            releases.extend(read(state, &layers, root));
        }
    }
    releases
}

/// `layers` are the templates that it inherits, and then the release.
fn read(state: &mut State, layers: &[(&Applied, Node)], root: &Path) -> Option<Release> {
    let field =
        |key| layers.iter().rev().map(|(part, it)| (*part, it.get(key))).find(|it| it.1.is_set());
    let text = |key, release: &[(&str, &str)]| {
        field(key).map_or(String::new(), |(part, node)| state.text(part, node, release))
    };
    let name = text("name", &[]);
    let [namespace, chart, version, installed, condition] =
        ["namespace", "chart", "version", "installed", "condition"]
            .map(|key| text(key, &[("Name", &name)]));
    let switch: Vec<String> = condition.split('.').map(String::from).collect();
    let is_on =
        condition.is_empty() || state.with_values_at(&switch, |it, _| it.as_bool()) == Some(true);
    if installed == "false" || (!is_on && !state.is_open) {
        return None;
    }
    let (part, entry) = field("chart")?;
    let source = match state.repository.find_from(&state.folder, &chart) {
        Some(folder) if folder.join("Chart.yaml").is_file() => ChartSource::Own(folder),
        // Manifests and kustomizations are checked as such.
        Some(_) => return None,
        None if chart.contains(UNKNOWN) || state.repository.is_beyond(&state.folder, &chart) => {
            ChartSource::Absent(Wanted::unknown(&chart))
        }
        None if chart.starts_with('.') && field("hooks").is_none() => {
            state.lacks(Sought::Folder, &chart, part.span(entry));
            return None;
        }
        None => ChartSource::Absent(wanted(state, &chart, &version)),
    };
    let mut release = Release::new(source, part.span(entry), &name, &namespace);
    let usual = state.fields("helmDefaults").filter_map(|it| it.get("kubeContext").as_str()).last();
    let context = field("kubeContext").map(|it| it.1.text()).or(usual).unwrap_or_default();
    release.state.clone_from(&state.values);
    release.addresses.insert(super::address(root, state, context));
    release.is_uncertain |= state.has_gap || !is_on || installed.contains(UNKNOWN);
    release.is_uncertain |= UNFOLLOWED.into_iter().any(|key| field(key).is_some());
    let own = [("Name", &*name), ("Namespace", &*namespace), ("Chart", &*chart)];
    let holder = field("missingFileHandler").or(field("hooks")).and_then(|(_, it)| it.parent());
    for &(part, layer) in layers {
        release.is_uncertain |= layer.get("inherit").items().any(|it| it.get("except").is_set());
        let entries = layer.get("values").items();
        let holder = holder.unwrap_or(layer);
        for found in
            entries.flat_map(|it| state.layers(part, it, holder, Some(&own))).collect::<Vec<_>>()
        {
            release.is_uncertain |= matches!(found, Layer::Partial(_) | Layer::Unknown);
            if let Layer::Known(values) | Layer::Partial(values) = found {
                // vals fetches what such a text names.
                release.is_uncertain |=
                    String::from_utf8_lossy(&values.file.bytes).contains("ref+");
                release.add(Some(values));
            }
        }
        for (key, kind) in [("set", SetKind::Typed), ("setString", SetKind::String)] {
            for entry in layer.get(key).items() {
                let value = state.text(part, entry.get("value"), &own);
                release.is_uncertain |= !entry.get("value").is_set() || value.starts_with("ref+");
                release.set(kind, entry.get("name").text(), &value);
            }
        }
    }
    Some(release)
}

fn wanted(state: &State, chart: &str, version: &str) -> Wanted {
    if chart.starts_with("oci://") {
        return Wanted::at(chart, version);
    }
    let (alias, name) = chart.split_once('/').unwrap_or_default();
    let mut repositories = state.fields("repositories").flat_map(Node::items);
    let url = repositories.find(|it| it.get("name").text() == alias).map(|it| {
        let (url, is_oci) = (it.get("url").text(), it.get("oci").is_true());
        format!(
            "{}{}",
            if is_oci && !url.contains("://") { "oci://" } else { "" },
            url.trim_end_matches('/')
        )
    });
    Wanted::at(&format!("{}/{name}", url.unwrap_or_default()), version)
}
