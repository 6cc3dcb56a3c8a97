//! The Helm sources of Applications.

use std::path::Path;

use helm::SetKind;
use source::{UNKNOWN, normalize};
use yaml::Node;

use super::{Application, identity};
use crate::gitops::follow::Followed;
use crate::gitops::repository::is_pattern;
use crate::gitops::{ChartSource, Release};
use crate::rules::gitops::missing_path::{self, Sought};
use crate::rules::gitops::unresolved_ref;

pub fn add(followed: &mut Followed, application: &Application, source: Node, chart: ChartSource) {
    let (object, helm) = (&application.object, source.get("helm"));
    let name = helm.get("releaseName").as_str().unwrap_or(application.name());
    let namespace = helm
        .get("namespace")
        .as_str()
        .unwrap_or(application.spec().at("destination.namespace").text());
    let entry = ["chart", "path"].map(|key| source.get(key)).into_iter().find(|it| it.is_set());
    let mut release = Release::new(chart, object.span(entry.unwrap_or(source)), name, namespace);
    for entry in helm.get("valueFiles").items() {
        add_values_file(followed, application, source, entry, &mut release);
    }
    let inline = Some(helm.get("valuesObject")).filter(|it| it.is_set());
    release.add_values(object, inline.unwrap_or(helm.get("values")));
    release.is_uncertain |=
        !helm.get("fileParameters").is_empty() || helm.get("skipSchemaValidation").is_true();
    for parameter in helm.get("parameters").items() {
        let [name, value] = ["name", "value"].map(|key| parameter.get(key).text());
        // Argo CD puts its build environment into the value.
        release.is_uncertain |= value.contains('$');
        let kind =
            if parameter.get("forceString").is_true() { SetKind::String } else { SetKind::Typed };
        release.set(kind, name, value);
    }
    release.shape_by(object.files());
    release.addresses.insert(application.destination(followed).address.clone());
    followed.releases.push(release);
}

fn add_values_file(
    followed: &mut Followed,
    application: &Application,
    source: Node,
    entry: Node,
    release: &mut Release,
) {
    let (name, span, repository) =
        (entry.text(), application.object.span(entry), followed.repository);
    let cluster = &mut followed.clusters[application.home];
    let reference = name.strip_prefix('$').and_then(|rest| rest.split_once('/'));
    let is_open = |text: &str| {
        is_pattern(text) || text.contains('$') || text.contains(UNKNOWN) || text.contains("://")
    };
    let (found, is_here) = match (reference, &release.chart) {
        (Some((label, path)), _)
            if !label.starts_with("ARGOCD_") && !is_open(label) && !is_open(path) =>
        {
            let sources = application.sources();
            let Some(&named) = sources.iter().find(|it| it.get("ref").text() == label) else {
                let labels = sources.iter().map(|it| it.get("ref").text()).collect();
                cluster.findings.push(unresolved_ref::of_source(label, span, labels));
                release.is_uncertain = true;
                return;
            };
            let found = repository.find(path);
            followed.own_sources.extend(found.is_some().then(|| identity(named)));
            // Its folder shows the source to be this repository.
            let folder = path.rsplit_once('/').and_then(|(folder, _)| repository.find(folder));
            (found, folder.is_some() || followed.own_sources.contains(&identity(named)))
        }
        _ if is_open(name) => (None, false),
        (_, ChartSource::Own(_)) if name.starts_with('/') => (repository.find(name), true),
        (_, ChartSource::Own(folder)) => {
            (repository.find_from(folder, name), !repository.is_beyond(folder, name))
        }
        _ => (None, false),
    };
    let is_defaults = |path: &Path| matches!(&release.chart, ChartSource::Own(it) if it.join("values.yaml") == path);
    if release.values.is_empty() && found.as_deref().is_some_and(is_defaults) {
        return;
    }
    if let Some(file) = found.and_then(|it| repository.text(&it)) {
        return release.add_file(file);
    } else if !is_here {
        release.is_uncertain = true;
        return;
    }
    let beside = release.chart.path().map(|chart| normalize(&chart.join(name)));
    let places: Vec<_> =
        repository.places_of(reference.map_or(name, |it| it.1)).chain(beside).collect();
    if !source.at("helm.ignoreMissingValueFiles").is_true() {
        release.is_uncertain = true;
        cluster.shaped_by.extend(places.clone());
        let sought = Sought::ValuesOfApplication;
        cluster.findings.push(missing_path::report(sought, name, span, followed.is_presumed));
    }
    release.shape_by(places);
}
