//! Reads helmfiles, once for each of their environments. Nothing in them is ever run.

mod releases;
mod state;
mod templates;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rayon::prelude::*;
use source::suggest::nearest;
use source::{SourceFile, UNKNOWN};
use state::{Miss, State};

use super::listing::has_top_key;
use super::survey::Manifest;
use super::{Cluster, Release, Repository, finding};
use crate::diagnostic::{Finding, Severity};
use crate::rules::gitops::undefined_state_value;

/// A helmfile may have any name.
pub fn is_helmfile(text: &[u8]) -> bool {
    has_top_key(text, "releases:") && text.contains_str(" chart:") && !has_top_key(text, "kind:")
}

struct Read {
    path: PathBuf,
    log: Cluster,
    releases: Vec<Release>,
    bases: BTreeSet<PathBuf>,
}

/// For each helmfile that is no other's base, what is wrong with it, and its releases.
pub fn read_all(repository: &Repository, helmfiles: &[Manifest]) -> Vec<(Cluster, Vec<Release>)> {
    let all: Vec<Read> =
        helmfiles.par_iter().map(|(path, file)| read(repository, path, file)).collect();
    let bases: BTreeSet<PathBuf> = all
        .iter()
        .flat_map(|it| it.bases.iter().filter(|base| **base != it.path).cloned())
        .collect();
    all.into_iter().filter(|it| !bases.contains(&it.path)).map(|it| (it.log, it.releases)).collect()
}

fn read(repository: &Repository, path: &Path, file: &Arc<SourceFile>) -> Read {
    let first = State::load(repository, path, file, "default");
    let names = first.fields("environments").flat_map(yaml::Node::entries).map(|(name, _)| name);
    let mut names: BTreeSet<&str> = names.filter(|name| !name.contains(UNKNOWN)).collect();
    if names.is_empty() {
        names.insert("default");
    }
    let mut states: Vec<_> =
        names.into_iter().map(|name| State::load(repository, path, file, name)).collect();
    let mut releases: Vec<_> = states.iter_mut().flat_map(releases::all).collect();
    let mut log = Cluster::at(path);
    for state in &states {
        log.findings.extend(state.misses.iter().filter_map(|miss| undefined(miss, state, &states)));
    }
    let bases = states.iter().flat_map(|state| state.bases.clone()).collect();
    log.files.insert(path.to_owned());
    for state in states {
        log.findings.extend(state.log.findings);
        log.files.extend(state.log.files);
    }
    // Any of its values may decide what a release gets.
    let shared = Arc::new(log.files.clone());
    releases.iter_mut().for_each(|release| release.shaped_by = Arc::clone(&shared));
    Read { path: path.to_owned(), log, releases, bases }
}

/// A flag or a parent helmfile may give the value, so it takes a sign that it was meant to be here.
fn undefined(Miss { path, span }: &Miss, state: &State, all: &[State]) -> Option<Finding> {
    let (name, holder) = path.split_last()?;
    let other = all.iter().find(|other| other.with_values_at(path, |_, _| Some(())).is_some());
    let near = state.with_values_at(holder, |map, locate| {
        let key = nearest(name, map.entries().map(|(key, _)| key))?;
        Some(locate(map.get(key).key()))
    });
    if state.with_values_at(path, |_, _| Some(())).is_some() || (other.is_none() && near.is_none())
    {
        return None;
    }
    let message = format!("environment `{}` has no value `{}`", state.environment, path.join("."));
    let mut found = finding(&undefined_state_value::RULE, span.clone(), message)
        .with_help("define it there, or read it with `get` and a default");
    found.topic = state.environment.to_owned();
    if other.is_some() && near.is_some() {
        (found.severity, found.confidence) = (Severity::Error, Severity::Error.into());
    }
    Some(near.into_iter().fold(found, |found, near| found.with_label(near, "this key is close")))
}
