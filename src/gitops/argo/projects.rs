//! What an AppProject refuses.

use std::sync::Arc;

use globset::GlobBuilder;
use source::UNKNOWN;
use yaml::Node;

use super::{Application, GROUP};
use crate::diagnostic::Finding;
use crate::gitops::{Applied, finding};
use crate::rules::gitops::project_refusal;

const OWN_CLUSTER: [&str; 2] = ["https://kubernetes.default.svc", "in-cluster"];

pub struct Projects(Vec<Arc<Applied>>);

impl Projects {
    pub fn among<'o>(objects: impl Iterator<Item = &'o Arc<Applied>>) -> Self {
        Self(objects.filter(|it| it.is(GROUP, "AppProject")).cloned().collect())
    }

    /// Of several projects with one name, none is known to be the one: all must refuse.
    pub fn check(&self, application: &Application) -> Vec<Finding> {
        let name = application.spec().get("project").text();
        let projects: Vec<_> = self.0.iter().filter(|it| it.name() == name).collect();
        let refusal = |node: Node, list: &str, permits: &dyn Fn(Node) -> bool| {
            let first = projects.first().filter(|_| node.is_set() && !node.is_unknown())?;
            // An empty list may be filled by a global project, or by what is scoped to this one.
            let mut lists = projects.iter().map(|project| project.spec().get(list));
            lists.all(|list| !list.is_empty() && !list.items().any(permits)).then(|| {
                let message = format!("project `{name}` does not permit `{}`", node.text());
                finding(&project_refusal::RULE, application.object.span(node), message).with_label(
                    first.span(first.spec().get(list).key()).first_line(),
                    "it permits these",
                )
            })
        };
        let urls = application.sources().into_iter().map(|source| source.get("repoURL"));
        let urls = urls.filter_map(|url| {
            refusal(url, "sourceRepos", &|it| fits(&plain_url(it.text()), &plain_url(url.text())))
        });
        let destination = application.spec().get("destination");
        let namespace = destination.get("namespace");
        let place = refusal(namespace, "destinations", &|it| {
            fits(it.get("namespace").text(), namespace.text()) && may_be_cluster(it, destination)
        });
        urls.chain(place).collect()
    }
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

/// A pattern that denies permits all else. What it denies is not looked at.
fn fits(pattern: &str, text: &str) -> bool {
    let glob = || GlobBuilder::new(&pattern.replace("**", "*")).build();
    pattern.starts_with('!')
        || [pattern, text].iter().any(|it| it.contains(UNKNOWN))
        || glob().map_or(true, |glob| glob.compile_matcher().is_match(text))
}

/// The same for all ways to write one repository's address.
pub fn plain_url(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let rest = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    let rest = rest.strip_prefix("git@").unwrap_or(rest).trim_end_matches('/');
    rest.trim_end_matches(".git").replace(':', "/")
}
