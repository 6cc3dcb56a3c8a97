//! Follows Argo CD's Applications to their kustomizations and charts.

mod projects;
mod rendered;
mod sets;

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use helm::SetKind;
pub use projects::Projects;
use source::UNKNOWN;
use yaml::Node;

use super::follow::Followed;
use super::hidden::Variables;
use super::listing::has_kustomization;
use super::release::Wanted;
use super::{Applied, ChartSource, Cluster, Release, finding, suggesting};
use crate::rules::gitops::{missing_path, unresolved_ref};

const GROUP: &str = "argoproj.io";
/// Applications can make each other without end, by a prefix.
const MAX_APPLICATIONS: usize = 5000;

/// An Application, or what an ApplicationSet's template gives.
#[derive(Clone)]
pub struct Application {
    object: Arc<Applied>,
    /// The cluster whose findings it adds to.
    home: usize,
}

impl Application {
    fn root(&self) -> Node<'_> {
        let is_set = self.object.kind() == "ApplicationSet";
        if is_set { self.object.spec().get("template") } else { self.object.root() }
    }

    fn spec(&self) -> Node<'_> {
        self.root().get("spec")
    }

    /// Argo CD ignores `source` where there are `sources`.
    fn sources(&self) -> Vec<Node<'_>> {
        let (one, several) = (self.spec().get("source"), self.spec().get("sources"));
        if several.is_empty() && one.is_map() { vec![one] } else { several.items().collect() }
    }
}

pub fn follow(followed: &mut Followed) {
    let mut pending: VecDeque<_> = followed.objects().into_iter().map(|it| (it, 0)).collect();
    let mut seen = BTreeSet::new();
    while let Some((object, home)) = pending.pop_front() {
        let is_set = object.is(GROUP, "ApplicationSet");
        if !is_set && !object.is(GROUP, "Application") {
            continue;
        }
        followed.clusters[home].has_unseen = true;
        for object in if is_set { sets::expand(followed, &object, home) } else { vec![object] } {
            if seen.len() >= MAX_APPLICATIONS {
                let message = format!("this is past the limit of {MAX_APPLICATIONS} Applications");
                return followed.clusters[home].leave_out(object.span(object.root()), message);
            } else if seen.insert(object.document.source().to_owned()) {
                pending.extend(follow_application(followed, Application { object, home }));
            }
        }
    }
}

/// Gives the objects that it leads to, each with the cluster that it is of.
fn follow_application(
    followed: &mut Followed,
    application: Application,
) -> Vec<(Arc<Applied>, usize)> {
    let (clusters, releases) = (followed.clusters.len(), followed.releases.len());
    application.sources().into_iter().for_each(|it| follow_source(followed, &application, it));
    let mut objects = Vec::new();
    for (home, cluster) in followed.clusters.iter().enumerate().skip(clusters) {
        objects.extend(cluster.objects.iter().map(|object| (Arc::clone(object), home)));
    }
    for release in followed.releases[releases..].iter_mut().filter(|it| !it.is_uncertain) {
        if let ChartSource::Own(folder) = &release.chart {
            let rendered = rendered::applications(&followed.repository.files, release, folder)
                .unwrap_or_default();
            release.is_parent = !rendered.is_empty();
            objects.extend(rendered.into_iter().map(|object| (object, application.home)));
        }
    }
    followed.applications.push(application);
    objects
}

/// Sources with one identity hold the same files.
fn identity(source: Node) -> String {
    let revision = [source.get("targetRevision"), source.get("revision")].map(Node::text).concat();
    let revision = if revision.is_empty() { "HEAD" } else { &revision };
    format!("{} {revision}", projects::plain_url(source.get("repoURL").text()))
}

fn follow_source(followed: &mut Followed, application: &Application, source: Node) {
    let Application { object, home } = application;
    let (path, chart, url) =
        (source.get("path"), source.get("chart"), source.get("repoURL").text());
    let version = source.get("targetRevision").text();
    if chart.is_set() || url.starts_with("oci://") {
        let scheme = if url.contains("://") { "" } else { "oci://" };
        let wanted =
            Wanted::at(&format!("{scheme}{}/{}", url.trim_end_matches('/'), chart.text()), version);
        return add_release(followed, application, source, ChartSource::Absent(wanted));
    } else if source.get("plugin").is_set() {
        let message = "this source is left out: chartlint runs no plugin".into();
        return followed.clusters[*home]
            .leave_out(object.span(source.get("plugin").key()), message);
    } else if !path.is_set() {
        return;
    }
    let Some(folder) = followed.resolve(&identity(source), path.text(), object.span(path), *home)
    else {
        return;
    };
    // The manifests of any other folder are checked as such.
    if has_kustomization(&folder) && !source.get("helm").is_set() {
        build(followed, object, source, &folder);
    } else if folder.join("Chart.yaml").is_file() {
        add_release(followed, application, source, ChartSource::Own(folder));
    }
}

fn build(followed: &mut Followed, object: &Applied, source: Node, folder: &Path) {
    let (options, span) = (source.get("kustomize"), object.span(source.get("path")).first_line());
    let fields = ["namePrefix", "nameSuffix", "namespace", "patches", "components"];
    let fields = fields.into_iter().filter(|field| options.get(field).is_set());
    let mut additions: Vec<_> =
        fields.map(|field| (field, object.copy(options.get(field)))).collect();
    if options.get("ignoreMissingComponents").is_true() {
        let present =
            options.get("components").items().filter(|it| folder.join(it.text()).exists());
        additions.retain(|(field, _)| *field != "components");
        additions.push((
            "components",
            kustomize::Node::list(present.map(|it| object.copy(it)).collect(), &span),
        ));
    }
    let build =
        followed.repository.build(folder, Some(kustomize::Node::map(additions, &span)), false);
    followed.reached.extend(build.folders.iter().cloned());
    // Other Applications may go to the same cluster.
    let mut cluster = Cluster { has_unseen: true, ..Cluster::at(folder) };
    let objects = cluster.absorb(build).into_iter();
    cluster.objects.extend(objects.filter_map(|it| Applied::built(it, Variables::Open)));
    cluster.files.insert(source::real_path(span.file.path.as_ref()));
    followed.clusters.push(cluster);
}

fn add_release(
    followed: &mut Followed,
    application: &Application,
    source: Node,
    chart: ChartSource,
) {
    let (object, helm) = (&application.object, source.get("helm"));
    let name =
        helm.get("releaseName").as_str().unwrap_or(application.root().at("metadata.name").text());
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
    let findings = &mut followed.clusters[application.home].findings;
    let reference = name.strip_prefix('$').and_then(|rest| rest.split_once('/'));
    let is_open = |text: &str| {
        text.contains(['$', '*', '?', '[']) || text.contains(UNKNOWN) || text.contains("://")
    };
    let (found, is_here) = match (reference, &release.chart) {
        (Some((label, path)), _)
            if !label.starts_with("ARGOCD_") && !is_open(label) && !is_open(path) =>
        {
            let sources = application.sources();
            let Some(&named) = sources.iter().find(|it| it.get("ref").text() == label) else {
                let unknown =
                    finding(&unresolved_ref::RULE, span, format!("no source has `ref: {label}`"));
                findings.push(suggesting(
                    unknown,
                    label,
                    sources.iter().map(|it| it.get("ref").text()),
                ));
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
    match found.filter(|it| it.is_file()).and_then(|it| repository.files.text(&it).ok()) {
        Some(file) => release.add_file(file),
        None if is_here && source.at("helm.ignoreMissingValueFiles").is_true() => {}
        None => {
            release.is_uncertain = true;
            let missing =
                finding(&missing_path::RULE, span, format!("there is no values file `{name}`"));
            let help =
                "a path starts at the chart's folder, and one after `/` or `$ref/` at the top";
            findings.extend(is_here.then(|| missing.with_help(help)));
        }
    }
}
