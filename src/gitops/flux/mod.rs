//! Follows Flux's Kustomizations, as its controller would apply them one after the other.

mod references;
mod releases;
mod sources;
mod variables;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use kustomize::{Build, Node};
pub use references::{Names, check_references};
use sources::Ref;
use variables::Definitions;

use super::applied::Delivery;
use super::follow::{Followed, Seed, is_top};
use super::hidden::Variables;
use super::listing::{generated_resources, has_kustomization};
use super::{Applied, Cluster};
use crate::rules::gitops::not_followed::Gap;

/// Kustomizations can make each other without end, by a prefix or a variable.
const MAX_BUILDS: usize = 5000;

/// The fields of a Kustomization, and what kustomize calls them.
const ADDITIONS: [(&str, &str); 6] = [
    ("targetNamespace", "namespace"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
    ("patches", "patches"),
    ("images", "images"),
    ("components", "components"),
];

fn is_kustomization(object: &Applied) -> bool {
    object.is("kustomize.toolkit.fluxcd.io", "Kustomization")
}

fn is_release(object: &Applied) -> bool {
    object.is("helm.toolkit.fluxcd.io", "HelmRelease")
}

pub fn follow(followed: &mut Followed, seed: &Seed) {
    let mut objects = followed.objects();
    let mut done = BTreeSet::new();
    let id = |it: &Applied| (it.namespace().to_owned(), it.name().to_owned());
    if let Some(manager) = manage_itself(followed, seed, &objects) {
        done.insert(id(&manager));
        objects = followed.objects();
    }
    // Those of the seed may get their variables from whatever applies them.
    let of_seed = if followed.is_self_managed { 0 } else { objects.len() };
    let (mut pending, mut seen) = (Vec::new(), 0);
    loop {
        let new = (seen..objects.len()).filter(|&at| is_kustomization(&objects[at]));
        pending.extend(new.filter(|&at| done.insert(id(&objects[at]))));
        seen = objects.len();
        if pending.is_empty() {
            break;
        }
        let ready = pending.iter().position(|&at| is_ready(&objects[at], &objects));
        let at = pending.remove(ready.unwrap_or(0));
        let kustomization = Arc::clone(&objects[at]);
        if followed.clusters[0].builds >= MAX_BUILDS {
            let gap = Gap::Limit { most: MAX_BUILDS, things: "Kustomizations" };
            followed.clusters[0].leave_out(kustomization.span(kustomization.root()), gap);
            break;
        }
        let path = kustomization.spec().get("path");
        let Some(folder) = sources::folder(followed, &kustomization, "sourceRef", path, &objects)
        else {
            continue;
        };
        let build = build(followed, &kustomization, &folder);
        let variables = if at < of_seed { Variables::Open } else { Variables::Settled };
        let applied = apply(followed, &kustomization, build, &objects, variables);
        objects.extend(applied);
    }
    for release in objects.iter().filter(|it| is_release(it)) {
        followed.clusters[0].has_unseen = true;
        if let Some(mut release) = releases::read(followed, release, &objects) {
            release.addresses.insert(followed.clusters[0].address.clone());
            followed.releases.push(release);
        }
    }
}

/// Whether all that it takes its meaning from has been built.
fn is_ready(kustomization: &Applied, objects: &[Arc<Applied>]) -> bool {
    let spec = kustomization.spec();
    let source =
        Some(spec.get("sourceRef")).filter(|it| it.get("kind").text() == "ExternalArtifact");
    let mut holders = spec.at("postBuild.substituteFrom").items();
    !is_top(spec.get("path").text())
        && source.is_none_or(|it| sources::artifact(&Ref::of(kustomization, it), objects).is_some())
        && holders.all(|holder| Ref::of(kustomization, holder).find(objects).is_some())
}

/// If one of the seed's Kustomizations applies the seed itself, its result takes the seed's place.
fn manage_itself(
    followed: &mut Followed,
    seed: &Seed,
    objects: &[Arc<Applied>],
) -> Option<Arc<Applied>> {
    let (manager, folder, build) =
        objects.iter().filter(|it| is_kustomization(it)).find_map(|it| {
            let path = it.spec().get("path").text();
            let is_here =
                !is_top(path) || Ref::of(it, it.spec().get("sourceRef")).is_of_bootstrap();
            let folder = followed
                .repository
                .find(path)
                .filter(|it| is_here && seed.folder.starts_with(it))?;
            let build = build(followed, it, &folder);
            let own_file = source::real_path(it.span(it.root()).file.path.as_ref());
            build.files.contains(&own_file).then_some((it, folder, build))
        })?;
    let source = Ref::of(manager, manager.spec().get("sourceRef"));
    followed.own_sources.insert(sources::identity(&source, objects));
    followed.clusters[0] = Cluster::at(&folder);
    followed.written.clear();
    followed.is_self_managed = true;
    apply(followed, manager, build, objects, Variables::Open);
    Some(Arc::clone(manager))
}

fn build(followed: &Followed, kustomization: &Applied, folder: &Path) -> Build {
    let spec = kustomization.spec();
    let span = kustomization.span(spec.get("path")).first_line();
    let mut additions = Vec::new();
    for (field, name) in ADDITIONS.into_iter().filter(|(field, _)| spec.get(field).is_set()) {
        let mut value = kustomization.copy(spec.get(field));
        if field == "components" && spec.get("ignoreMissingComponents").is_true() {
            let present = spec.get(field).items().filter(|it| folder.join(it.text()).exists());
            value = Node::list(present.map(|it| kustomization.copy(it)).collect(), &span);
        }
        additions.push((name, value));
    }
    let labels = spec.at("commonMetadata.labels");
    if !labels.is_empty() {
        let entry = Node::map([("pairs", kustomization.copy(labels))], &span);
        additions.push(("labels", Node::list(vec![entry], &span)));
    }
    if !has_kustomization(folder) {
        let resources = generated_resources(folder).into_iter();
        let resources = resources.map(|name| Node::string(name, &span)).collect();
        additions.push(("resources", Node::list(resources, &span)));
    }
    followed.repository.build(folder, Some(Node::map(additions, &span)), true)
}

/// Adds a build's objects to the cluster, with their variables substituted.
fn apply(
    followed: &mut Followed,
    kustomization: &Applied,
    build: Build,
    objects: &[Arc<Applied>],
    unsubstituted: Variables,
) -> Vec<Arc<Applied>> {
    followed.reached.extend(build.folders.iter().cloned());
    let cluster = &mut followed.clusters[0];
    let definitions = Definitions::of(kustomization, objects);
    let [prunes, replaces] = ["prune", "force"].map(|key| kustomization.spec().get(key).is_true());
    let holders = kustomization.spec().at("postBuild.substituteFrom").items();
    let holders = holders.filter_map(|entry| Ref::of(kustomization, entry).find(objects));
    let mut files = build.files.clone();
    files.extend(holders.map(Arc::as_ref).chain([kustomization]).flat_map(Applied::files));
    let (namespace, files) = (String::new(), Arc::new(files));
    let delivery = Delivery { namespace, prunes, replaces, is_server_side: true, files };
    let mut applied = Vec::new();
    for object in cluster.absorb(build) {
        applied.extend(match &definitions {
            Some(definitions) => Applied::built(object, Variables::Settled, &delivery)
                .and_then(|object| definitions.substitute(object, cluster)),
            None => Applied::built(object, unsubstituted, &delivery),
        });
    }
    cluster.objects.extend(applied.iter().cloned());
    applied
}
