//! What an AppProject refuses.

use std::sync::Arc;

use globset::GlobBuilder;
use kube::api::ApiKind;
use source::{Span, UNKNOWN};
use yaml::Node;

use super::{Application, GROUP};
use crate::diagnostic::Finding;
use crate::gitops::{Applied, Cluster};
use crate::rules::gitops::project_refusal::{self, Cause, Refusal};

pub const OWN_CLUSTER: [&str; 2] = ["https://kubernetes.default.svc", "in-cluster"];

/// The list of a project that refuses something, and how.
type Objection = Option<(&'static str, Cause)>;

pub struct Projects(Vec<Arc<Applied>>);

impl Projects {
    pub fn among<'o>(objects: impl Iterator<Item = &'o Arc<Applied>>) -> Self {
        Self(objects.filter(|it| it.is(GROUP, "AppProject")).cloned().collect())
    }

    /// Of several projects with one name, none is known to be the one: all must refuse.
    pub fn check(&self, application: &Application, clusters: &[Cluster]) -> Vec<Finding> {
        let name = application.spec().get("project").text();
        let projects: Vec<_> = self.0.iter().filter(|it| it.name() == name).collect();
        let refusal = |holder: &Applied, node: Node, judge: &dyn Fn(Node) -> Objection| {
            let first = projects.first().filter(|_| node.is_set() && !node.is_unknown())?;
            let verdicts: Option<Vec<_>> = projects.iter().map(|it| judge(it.spec())).collect();
            let (list, cause) = verdicts?[0];
            let list = Some(first.spec().get(list)).filter(|it| !it.is_absent()).map(Node::key);
            let list: Span = first.span(list.unwrap_or(first.root().at("metadata.name")));
            let (refused, span) = (node.text(), holder.span(node));
            Some(project_refusal::report(Refusal { project: name, refused, span, list, cause }))
        };
        let urls = application.sources().into_iter().map(|source| source.get("repoURL"));
        let urls = urls.filter_map(|url| {
            refusal(&application.object, url, &|project| of_url(project, &plain_url(url.text())))
        });
        let destination = application.spec().get("destination");
        let namespace = destination.get("namespace");
        let place = refusal(&application.object, namespace, &|it| of_destination(it, destination));
        let objects = clusters[application.builds.clone()].iter().flat_map(|it| &it.objects);
        let kinds = objects.filter_map(|object| {
            refusal(object, object.root().get("kind"), &|project| of_kind(project, object))
        });
        urls.chain(place).chain(kinds).collect()
    }
}

/// An empty list may be filled by a global project, or by what is scoped to this one.
fn judge(
    project: Node,
    key: &'static str,
    permits: impl Fn(Node) -> bool,
    denies: impl Fn(Node) -> bool,
) -> Objection {
    let list = project.get(key);
    match list.items().any(denies) {
        true => Some((key, Cause::Denied)),
        false => {
            (!list.is_empty() && !list.items().any(permits)).then_some((key, Cause::NotListed))
        }
    }
}

fn of_url(project: Node, url: &str) -> Objection {
    let denies =
        |it: Node| it.text().strip_prefix('!').is_some_and(|it| surely_fits(&plain_url(it), url));
    let permits = |it: Node| it.text().starts_with('!') || fits(&plain_url(it.text()), url);
    judge(project, "sourceRepos", permits, denies)
}

fn of_destination(project: Node, destination: Node) -> Objection {
    let namespace = destination.get("namespace").text();
    let permits =
        |it: Node| fits(it.get("namespace").text(), namespace) && may_be_cluster(it, destination);
    let denies = |it: Node| {
        let is_there = |key| {
            let [pattern, text] = [it, destination].map(|it| it.get(key).text());
            !text.is_empty() && surely_fits(pattern, text)
        };
        let denied = it.get("namespace").text().strip_prefix('!');
        denied.is_some_and(|it| surely_fits(it, namespace))
            && (is_there("server") || is_there("name"))
    };
    judge(project, "destinations", permits, denies)
}

/// Whether a custom resource has a namespace is not known here.
fn of_kind(project: Node, object: &Applied) -> Objection {
    let api_version = object.root().get("apiVersion").text();
    let group = api_version.split_once('/').map_or("", |it| it.0);
    let (permitted, denied) = match ApiKind::find(api_version, object.kind())?.is_namespaced {
        true => ("namespaceResourceWhitelist", "namespaceResourceBlacklist"),
        false if project.get("clusterResourceWhitelist").is_empty() => {
            return Some(("clusterResourceWhitelist", Cause::NoList));
        }
        false => ("clusterResourceWhitelist", "clusterResourceBlacklist"),
    };
    let names = |it: Node, fits: fn(&str, &str) -> bool| {
        fits(it.get("group").text(), group)
            && fits(it.get("kind").text(), object.kind())
            && it.get("name").as_str().is_none_or(|name| fits(name, object.name()))
    };
    judge(project, denied, |_| true, |it| names(it, surely_fits))
        .or_else(|| judge(project, permitted, |it| names(it, fits), |_| false))
}

/// Only the cluster knows which name goes with which address.
fn may_be_cluster(permitted: Node, destination: Node) -> bool {
    let key = if destination.get("server").is_set() { "server" } else { "name" };
    let (pattern, text) = (permitted.get(key).text(), destination.get(key).text());
    let other = permitted.get(if key == "server" { "name" } else { "server" }).text();
    let is_alias =
        !other.is_empty() && (!OWN_CLUSTER.contains(&other) || OWN_CLUSTER.contains(&text));
    fits(pattern, text) || is_alias
}

/// A pattern that denies permits all else.
fn fits(pattern: &str, text: &str) -> bool {
    pattern.starts_with('!') || matches(pattern, text) != Some(false)
}

fn surely_fits(pattern: &str, text: &str) -> bool {
    matches(pattern, text) == Some(true)
}

/// `None` if that is not known.
fn matches(pattern: &str, text: &str) -> Option<bool> {
    let glob = GlobBuilder::new(&pattern.replace("**", "*")).build().ok()?;
    let is_known = !pattern.contains(UNKNOWN) && !text.contains(UNKNOWN);
    is_known.then(|| glob.compile_matcher().is_match(text))
}

/// The same for all ways to write one repository's address.
pub fn plain_url(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let rest = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    let rest = rest.strip_prefix("git@").unwrap_or(rest).trim_end_matches('/');
    rest.trim_end_matches(".git").replace(':', "/")
}
