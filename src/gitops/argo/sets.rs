//! ApplicationSets, with the generators that need no cluster.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use globset::GlobBuilder;
use kustomize::UNKNOWN_WORD;
use regex_lite::Regex;
use yaml::Node;

use super::{MAX_APPLICATIONS, identity};
use crate::gitops::Applied;
use crate::gitops::follow::Followed;
use crate::gitops::repository::is_pattern;
use crate::rules::gitops::not_followed::Gap;

/// By their dotted names.
type Parameters = BTreeMap<String, String>;

/// A copy of the set for each Application, with its template filled in.
pub fn expand(followed: &mut Followed, set: &Arc<Applied>, home: usize) -> Vec<Arc<Applied>> {
    static ACTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\{\{-?\s*\.?(.*?)\s*-?\}\}").expect("the pattern is valid")
    });
    static CONTROL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{-?\s*end\b").expect("the pattern is valid"));
    let (spec, text) = (set.spec(), set.document.source());
    let is_beyond = spec.get("templatePatch").is_set() || CONTROL.is_match(text);
    let mut applications = Vec::new();
    for generator in spec.get("generators").items() {
        let Some(all) = generate(followed, generator).filter(|_| !is_beyond) else {
            followed.clusters[home].leave_out(set.span(generator), Gap::Generator);
            continue;
        };
        applications.extend(all.iter().filter_map(|parameters| {
            let edits = ACTION.captures_iter(text).map(|action| {
                let value = parameters.get(&action[1]).filter(|it| is_safe_in_quotes(it));
                (
                    action.get(0).map_or(0..0, |it| it.range()),
                    value.map_or(UNKNOWN_WORD, |it| it).to_owned(),
                )
            });
            set.edited(edits.collect())
        }));
    }
    applications
}

fn is_safe_in_quotes(value: &str) -> bool {
    !value.contains(['\'', '"', '\\', '\n']) && !value.contains("{{")
}

/// `None` for a generator whose result is not known.
fn generate(followed: &mut Followed, generator: Node) -> Option<Vec<Parameters>> {
    let (kind, options) = generator.entries().next().filter(|_| generator.len() == 1)?;
    let others = ["template", "elementsYaml", "pathParamPrefix"];
    if others.iter().any(|key| options.get(key).is_set()) {
        return None;
    }
    match kind {
        "list" => Some(options.get("elements").items().map(|it| flattened("", it)).collect()),
        "git" => of_git(followed, options),
        "matrix" => {
            let mut both = options.get("generators").items();
            let (left, right) =
                (generate(followed, both.next()?)?, generate(followed, both.next()?)?);
            let pairs = left.iter().flat_map(|one| {
                right.iter().map(|other| other.clone().into_iter().chain(one.clone()).collect())
            });
            (left.len() * right.len() <= MAX_APPLICATIONS).then(|| pairs.collect())
        }
        _ => None,
    }
}

fn flattened(name: &str, node: Node) -> Parameters {
    if !node.is_map() && !node.is_list() {
        return [(name.to_owned(), node.text().to_owned())].into();
    }
    let inner = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
    node.entries().flat_map(|(key, value)| flattened(&inner(key), value)).collect()
}

fn of_git(followed: &mut Followed, options: Node) -> Option<Vec<Parameters>> {
    let wants_files = !options.get("files").is_empty();
    let entries = options.get(if wants_files { "files" } else { "directories" }).items();
    let (mut found, mut excluded) = (BTreeMap::new(), Vec::new());
    for entry in entries {
        let matches = matching(followed, entry.get("path").text())?;
        match entry.get("exclude").is_true() {
            true => excluded.extend(matches.into_iter().map(|(name, _)| name)),
            false => {
                found.extend(matches.into_iter().filter(|(_, it)| it.is_file() == wants_files))
            }
        }
    }
    found.retain(|name, _| !excluded.contains(name));
    if found.is_empty() {
        return None;
    }
    followed.own_sources.insert(identity(options));
    let mut all = Vec::new();
    for (name, path) in found {
        let mut common = flattened("values", options.get("values"));
        let folder = if wants_files { name.rsplit_once('/').map_or(".", |it| it.0) } else { &name };
        let base = folder.rsplit('/').next().unwrap_or_default();
        let names = [("path", folder), ("path.path", folder), ("path.basename", base)];
        common.extend(names.map(|(key, value)| (key.to_owned(), value.to_owned())));
        for (index, part) in folder.split('/').enumerate() {
            common.insert(format!("path[{index}]"), part.into());
            common.insert(format!("index .path.segments {index}"), part.into());
        }
        if !wants_files {
            all.push(common);
            continue;
        }
        let document = yaml::parse_first(&followed.repository.files.read(&path).ok()?).ok()?;
        let root = document.root();
        let items = root.items().chain(Some(root).filter(|it| it.is_map()));
        all.extend(items.map(|it| flattened("", it).into_iter().chain(common.clone()).collect()));
    }
    Some(all)
}

/// What a pattern matches, by its path from the top.
fn matching(followed: &Followed, pattern: &str) -> Option<Vec<(String, PathBuf)>> {
    if pattern.contains("{{") {
        return None;
    }
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher();
    let fixed: Vec<&str> = pattern.split('/').take_while(|it| !is_pattern(it)).collect();
    let fixed = fixed.join("/");
    // A pattern that starts at the top would match in any repository.
    let start = followed.repository.find(&fixed).filter(|_| !fixed.is_empty());
    let entries = start.iter().flat_map(|start| {
        let is_shown =
            |it: &walkdir::DirEntry| !it.file_name().as_encoded_bytes().starts_with(b".");
        let entries = walkdir::WalkDir::new(start).into_iter().filter_entry(is_shown).flatten();
        entries.filter(|it| !it.path_is_symlink()).filter_map(|entry| {
            let name = Path::new(&fixed).join(entry.path().strip_prefix(start.as_path()).ok()?);
            Some((name.to_string_lossy().trim_end_matches('/').to_owned(), entry.into_path()))
        })
    });
    Some(entries.filter(|(name, _)| glob.is_match(name)).collect())
}
