//! Reads helmfiles, once for each of their environments. Nothing in them is ever run.

mod children;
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
use state::{Inherited, Miss, State};

use super::listing::has_top_key;
use super::survey::Manifest;
use super::{Address, Cluster, Release, Repository};
use crate::diagnostic::Finding;
use crate::rules::gitops::undefined_state_value::{self, Undefined};

/// A helmfile may have any name.
pub fn is_helmfile(text: &[u8]) -> bool {
    let has_releases = has_top_key(text, "releases:") && text.contains_str(" chart:");
    (has_releases || has_top_key(text, "helmfiles:")) && !has_top_key(text, "kind:")
}

struct Read {
    path: PathBuf,
    log: Cluster,
    releases: Vec<Release>,
    /// Its bases, and the helmfiles that it lists.
    parts: BTreeSet<PathBuf>,
}

/// For each helmfile that is no part of another, what is wrong with it, and its releases.
pub fn read_all(repository: &Repository, helmfiles: &[Manifest]) -> Vec<(Cluster, Vec<Release>)> {
    let all: Vec<Read> =
        helmfiles.par_iter().map(|(path, file)| read(repository, path, file)).collect();
    // Of those that are parts of each other, the first is read.
    let is_part = |own: &Read| {
        let yields = |other: &Read| other.path < own.path || !own.parts.contains(&other.path);
        all.iter().any(|other| other.parts.contains(&own.path) && yields(other))
    };
    let are_parts: Vec<bool> = all.iter().map(is_part).collect();
    let roots = all.into_iter().zip(are_parts).filter(|(_, is_part)| !is_part);
    roots.map(|(it, _)| (it.log, it.releases)).collect()
}

fn read(repository: &Repository, path: &Path, file: &Arc<SourceFile>) -> Read {
    let load = |name: &str| {
        children::with(State::load(repository, path, file, name, Inherited::default()))
    };
    let first = load("default");
    let names = first.iter().flat_map(|it| it.fields("environments")).flat_map(yaml::Node::entries);
    let mut names: BTreeSet<&str> =
        names.map(|it| it.0).filter(|it| !it.contains(UNKNOWN)).collect();
    if names.is_empty() {
        names.insert("default");
    }
    let mut states: Vec<State> = names.into_iter().flat_map(load).collect();
    let mut releases: Vec<_> = states.iter_mut().flat_map(|it| releases::all(it, path)).collect();
    let mut log = Cluster::at(path);
    for state in &states {
        log.findings.extend(state.misses.iter().filter_map(|miss| undefined(miss, state, &states)));
    }
    let parts = states.iter().flat_map(|it| it.bases.iter().chain([&it.path])).cloned().collect();
    for state in states {
        log.findings.extend(state.log.findings);
        log.files.extend(state.log.files.into_iter().chain([state.path]));
        log.shaped_by.extend(state.log.shaped_by);
    }
    // Any of its values may decide what a release gets.
    let shared = Arc::new(&log.files | &log.shaped_by);
    releases.iter_mut().for_each(|release| release.shaped_by = Arc::clone(&shared));
    Read { path: path.to_owned(), log, releases, parts }
}

/// The releases of one environment go to one cluster, unless they name others.
fn address(root: &Path, state: &State, context: &str) -> Address {
    Address { root: root.to_owned(), name: format!("{} {context}", state.environment) }
}

fn undefined(Miss { path, span }: &Miss, state: &State, all: &[State]) -> Option<Finding> {
    let (name, holder) = path.split_last()?;
    let has_it = |state: &State| state.with_values_at(path, |_, _| Some(())).is_some();
    if has_it(state) {
        return None;
    }
    undefined_state_value::report(Undefined {
        environment: &state.environment,
        path,
        span: span.clone(),
        is_elsewhere: all.iter().any(|other| other.path == state.path && has_it(other)),
        near: state.with_values_at(holder, |map, locate| {
            let key = nearest(name, map.entries().map(|(key, _)| key))?;
            Some(locate(map.get(key).key()))
        }),
    })
}
