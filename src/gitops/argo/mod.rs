//! Follows Argo CD's Applications to their kustomizations and charts.

mod projects;
mod releases;
mod rendered;
mod sets;

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub use projects::Projects;
pub use rendered::{environments, install, may_render_applications};
use yaml::Node;

use super::applied::Delivery;
use super::follow::Followed;
use super::hidden::Variables;
use super::listing::{has_kustomization, is_manifest};
use super::release::Wanted;
use super::{Address, Applied, ChartSource, Cluster, Destination};
use crate::rules::gitops::not_followed::Gap;

const GROUP: &str = "argoproj.io";
/// Applications can make each other without end, by a prefix.
const MAX_APPLICATIONS: usize = 5000;

/// An Application, or what an ApplicationSet's template gives.
#[derive(Clone)]
pub struct Application {
    object: Arc<Applied>,
    /// The cluster whose findings it adds to.
    home: usize,
    /// The clusters that it builds.
    builds: Range<usize>,
}

impl Application {
    fn root(&self) -> Node<'_> {
        let is_set = self.object.kind() == "ApplicationSet";
        if is_set { self.object.spec().get("template") } else { self.object.root() }
    }

    fn spec(&self) -> Node<'_> {
        self.root().get("spec")
    }

    fn delivery(&self) -> Delivery {
        let policy = self.spec().get("syncPolicy");
        let has_option = |option| policy.get("syncOptions").items().any(|it| it.text() == option);
        Delivery {
            namespace: self.spec().at("destination.namespace").text().to_owned(),
            prunes: policy.at("automated.prune").is_true(),
            replaces: has_option("Force=true"),
            is_server_side: has_option("ServerSideApply=true"),
            files: Arc::default(),
        }
    }

    fn destination<'f>(&self, followed: &'f mut Followed) -> &'f mut Destination {
        let (named, seed) = (self.spec().get("destination"), &followed.clusters[0].address);
        let cluster = [named.get("server"), named.get("name")].map(Node::text).concat();
        let cluster = match &*cluster {
            known if projects::OWN_CLUSTER.contains(&known) => projects::OWN_CLUSTER[0],
            // It may be another for each Application.
            unknown if unknown.contains(source::UNKNOWN) => self.name(),
            known => known,
        };
        let address = Address { root: seed.root.clone(), name: format!("{} {cluster}", seed.name) };
        followed.destinations.entry(address.name.clone()).or_insert_with(|| Destination {
            address,
            may_hold_alternatives: true,
            ..Destination::default()
        })
    }

    fn name(&self) -> &str {
        self.root().at("metadata.name").text()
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
                let gap = Gap::Limit { most: MAX_APPLICATIONS, things: "Applications" };
                return followed.clusters[home].leave_out(object.span(object.root()), gap);
            } else if seen.insert(object.document.source().to_owned()) {
                pending.extend(follow_application(
                    followed,
                    Application { object, home, builds: 0..0 },
                ));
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
            let rendered = rendered::applications(followed.repository, release, folder);
            release.is_parent = !rendered.is_empty();
            objects.extend(rendered.into_iter().map(|object| (object, application.home)));
        }
    }
    followed
        .applications
        .push(Application { builds: clusters..followed.clusters.len(), ..application });
    objects
}

/// Sources with one identity hold the same files.
fn identity(source: Node) -> String {
    let revision = [source.get("targetRevision"), source.get("revision")].map(Node::text).concat();
    let revision = if revision.is_empty() { "HEAD" } else { &revision };
    format!("{} {revision}", projects::plain_url(source.get("repoURL").text()))
}

fn follow_source(followed: &mut Followed, application: &Application, source: Node) {
    let Application { object, home, .. } = application;
    let (path, chart, url) =
        (source.get("path"), source.get("chart"), source.get("repoURL").text());
    let version = source.get("targetRevision").text();
    if chart.is_set() || url.starts_with("oci://") {
        let scheme = if url.contains("://") { "" } else { "oci://" };
        let wanted =
            Wanted::at(&format!("{scheme}{}/{}", url.trim_end_matches('/'), chart.text()), version);
        return releases::add(followed, application, source, ChartSource::Absent(wanted));
    } else if source.get("plugin").is_set() {
        let span = object.span(source.get("plugin").key());
        return followed.clusters[*home].leave_out(span, Gap::Plugin);
    } else if !path.is_set() {
        return;
    }
    let Some(folder) = followed.resolve(&identity(source), path.text(), object.span(path), *home)
    else {
        return;
    };
    if has_kustomization(&folder) && !source.get("helm").is_set() {
        build(followed, application, source, &folder);
    } else if folder.join("Chart.yaml").is_file() {
        releases::add(followed, application, source, ChartSource::Own(folder));
    } else {
        add_manifests(followed, application, source, &folder);
    }
}

fn build(followed: &mut Followed, application: &Application, source: Node, folder: &Path) {
    let object = &application.object;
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
    cluster.shaped_by.extend(object.files());
    let objects = cluster.absorb(build).into_iter();
    let delivery = Delivery { files: Arc::new(cluster.files.clone()), ..application.delivery() };
    cluster.objects.extend(objects.filter_map(|it| Applied::built(it, Variables::Open, &delivery)));
    cluster.files.insert(source::real_path(span.file.path.as_ref()));
    let destination = application.destination(followed);
    let Address { root, name } = destination.address.clone();
    cluster.address = Address { root, name: format!("{name} {}", application.name()) };
    if !cluster.is_broken {
        destination.parts.push(cluster.objects.clone());
        destination.files.extend(cluster.places());
    }
    followed.clusters.push(cluster);
}

/// The manifests are checked as such. Here they only join the others of their destination.
fn add_manifests(followed: &mut Followed, application: &Application, source: Node, folder: &Path) {
    let (options, repository) = (source.get("directory"), followed.repository);
    if options.get("include").is_set() || options.get("exclude").is_set() {
        return;
    }
    let depth = if options.get("recurse").is_true() { usize::MAX } else { 1 };
    let entries = walkdir::WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter();
    let files = entries.flatten().filter(|it| it.file_type().is_file() && is_manifest(it.path()));
    let paths: Vec<_> = files.map(walkdir::DirEntry::into_path).collect();
    let texts = paths.iter().filter_map(|path| repository.text(path));
    let objects = texts.flat_map(|file| Applied::all_in(&file, &application.delivery())).collect();
    let destination = application.destination(followed);
    destination.parts.push(objects);
    destination.files.extend(paths);
}
