//! Tells manifests from other files.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use kube::api::is_built_in_group;
use memchr::memmem;
use rustc_hash::FxHashSet;
use source::{FileSystem, SourceFile, normalize};
use yaml::{Document, Kind, Node};

use super::{Cause, Skipped};
use crate::config::has_yaml_extension;
use crate::failure::Failure;
use crate::gitops::is_helmfile;

/// The starts of API versions that configure a tool, and are never sent to a cluster.
const TOOL_APIS: &[&str] = &[
    "apiserver.config.k8s.io/",
    "audit.k8s.io/",
    "backstage.io/",
    "builtin",
    "ctlptl.dev/",
    "eksctl.io/",
    "install.istio.io/",
    "k3d.io/",
    "kind.x-k8s.io/",
    "kubeadm.k8s.io/",
    "kubelet.config.k8s.io/",
    "kubeproxy.config.k8s.io/",
    "kubescheduler.config.k8s.io/",
    "kustomize.config.k8s.io/",
    "skaffold/",
];

pub struct Manifest {
    pub path: PathBuf,
    pub file: Arc<SourceFile>,
}

pub enum FileKind {
    Manifest(Manifest),
    Helmfile(Manifest),
    Skipped(Skipped),
    Other,
}

pub fn is_go_template(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "gotmpl")
}

pub fn read(files: &FileSystem, path: PathBuf) -> Result<FileKind, Failure> {
    let unreadable = |error| Failure::io("read", &path, &error);
    if !has_yaml_extension(&path)
        && !is_go_template(&path)
        && !starts_as_manifest(&path).map_err(unreadable)?
    {
        return Ok(FileKind::Other);
    }
    let file = match files.text(&path) {
        Err(error) if error.kind() == ErrorKind::FileTooLarge && !looks_like_one(&path) => {
            return Ok(FileKind::Skipped(Skipped { path, cause: Cause::TooLarge }));
        }
        read => read.map_err(unreadable)?,
    };
    Ok(if is_helmfile(&file.bytes) {
        FileKind::Helmfile(Manifest { path, file })
    } else if is_go_template(&path) || !holds_objects(&file.bytes) {
        FileKind::Other
    } else if is_template(&file) {
        FileKind::Skipped(Skipped { path, cause: Cause::Template })
    } else {
        FileKind::Manifest(Manifest { path, file })
    })
}

/// Whether a stream has documents to check, and what is wrong with it. Its text is not quoted, as
/// nothing tells what in it is secret.
pub fn judge_stream(file: &SourceFile) -> (bool, Option<Failure>) {
    let (mut has_objects, mut fault) = (false, None);
    for (offset, parsed) in yaml::parse_all(&file.bytes) {
        let root = parsed.as_ref().ok().map(Document::root);
        let Some(root) = root.filter(|root| !root.is_map()) else {
            has_objects = true;
            continue;
        };
        let (what, help) = match root.kind() {
            Kind::Null => continue,
            Kind::List => ("a list", "kubectl takes single objects, or one with `kind: List`"),
            _ => ("plain text", "the command before the pipe may have printed an error"),
        };
        let line = file.position(offset + root.range().start).line;
        let message = format!("line {line} of `{}` starts {what}, not a manifest", file.path);
        fault.get_or_insert(Failure::new(message).with_help(help));
    }
    let blank = || Failure::new(format!("`{}` holds no manifest", file.path));
    (has_objects, fault.or_else(|| (!has_objects).then(blank)))
}

fn head_of(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(4096).read_to_end(&mut head)?;
    Ok(head)
}

/// Judges a file by its start, where to read it all would take too long.
pub fn looks_like_one(path: &Path) -> bool {
    let head = head_of(path).unwrap_or_default();
    shows_object(&head) || ["\"apiVersion\"", "\"kind\""].iter().all(|key| head.contains_str(key))
}

/// A file of another extension may be large, or prose that quotes a manifest.
fn starts_as_manifest(path: &Path) -> std::io::Result<bool> {
    let head = head_of(path)?;
    let head = String::from_utf8_lossy(&head);
    let mut lines = head.lines().filter(|line| !line.is_empty() && !line.starts_with(['#', '-']));
    let starts = ["apiVersion:", "kind:", "{\"apiVersion\"", "{\"kind\""];
    Ok(lines.next().is_some_and(|line| starts.iter().any(|start| line.starts_with(start))))
}

/// What follows a key that starts a line.
fn top_level<'t>(text: &'t [u8], key: &'t str) -> impl Iterator<Item = &'t str> {
    let starts =
        memmem::find_iter(text, key).filter(|&at| at == 0 || b"\r\n".contains(&text[at - 1]));
    starts.map(|at| {
        let rest = &text[at + key.len()..source::line_around(text, at).end];
        std::str::from_utf8(rest).unwrap_or_default().trim().trim_matches(['"', '\''])
    })
}

/// Many tools give their settings an API version of their own, and neither `metadata` nor `spec`.
fn is_for_cluster(api_version: &str, kind: &str, has_body: bool) -> bool {
    let is_kubeconfig = (api_version, kind) == ("v1", "Config");
    let is_custom = api_version.split_once('/').is_some_and(|it| !is_built_in_group(it.0));
    let is_of_tool = is_custom && !has_body && !kind.ends_with("List");
    !is_kubeconfig && !is_of_tool && !TOOL_APIS.iter().any(|tool| api_version.starts_with(tool))
}

/// Two of the three usual keys are enough, so that the lack of the third is reported.
fn is_object(root: Node) -> bool {
    let keys = ["apiVersion", "kind", "metadata"].iter().filter(|key| !root.get(key).is_absent());
    keys.count() >= 2
        && is_for_cluster(
            root.get("apiVersion").text(),
            root.get("kind").text(),
            !root.get("metadata").is_absent() || root.get("spec").is_set(),
        )
}

/// Most manifests show what they are without being parsed, the broken ones too.
fn shows_object(text: &[u8]) -> bool {
    let has_body = ["metadata:", "spec:"].iter().any(|key| top_level(text, key).next().is_some());
    let mut types = top_level(text, "apiVersion:").zip(top_level(text, "kind:"));
    types.any(|(api_version, kind)| is_for_cluster(api_version, kind, has_body))
}

fn holds_objects(text: &[u8]) -> bool {
    if shows_object(text) {
        return true;
    }
    // UTF-16 that lacks its byte order mark is to be reported, not passed over.
    if memmem::find(text, b"a\0p\0i\0V\0e\0r\0").is_some() {
        return true;
    }
    let mentions = |key: &&str| memmem::find(text, key.as_bytes()).is_some();
    let mentioned = ["apiVersion", "kind"].into_iter().filter(mentions).count();
    mentioned > 0
        && yaml::parse_all(text).any(|(_, parsed)| match parsed {
            Ok(document) => is_object(document.root()),
            Err(_) => mentioned == 2 || top_level(text, "apiVersion:").next().is_some(),
        })
}

/// Whether it holds actions of Go or Jinja templates that keep it from being YAML.
fn is_template(file: &SourceFile) -> bool {
    let has_action =
        |text: &[u8]| ["{{", "{%"].iter().any(|open| memmem::find(text, open.as_bytes()).is_some());
    let is_bare_action = |line: &[u8]| {
        let line = line.trim_ascii_start();
        let before = line.split(|byte| b"\"'#".contains(byte)).next().unwrap_or_default();
        has_action(before)
    };
    has_action(&file.bytes)
        && yaml::parse_all(&file.bytes).any(|(offset, parsed)| {
            parsed.is_err_and(|error| {
                let places = error.context.into_iter().chain([error.offset]);
                places
                    .map(|at| file.line_around(offset + at))
                    .any(|line| is_bare_action(&file.bytes[line]))
            })
        })
}

/// Leaves out the files that a kustomization applies as patches, which are only parts of objects.
pub fn without_patches(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let parents: FxHashSet<&OsStr> =
        files.iter().filter_map(|file| Some(file.parent()?.as_os_str())).collect();
    let folders: FxHashSet<&Path> =
        parents.into_iter().flat_map(|parent| Path::new(parent).ancestors().take(3)).collect();
    let patches: FxHashSet<PathBuf> = folders.into_iter().flat_map(patches_of).collect();
    files.retain(|file| !patches.contains(file));
    files.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    files
}

fn patches_of(folder: &Path) -> Vec<PathBuf> {
    let names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
    let path = names.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    let file = path.and_then(|path| SourceFile::read(&path).ok());
    let Some(document) = file.and_then(|file| yaml::parse_first(&file.bytes).ok()) else {
        return Vec::new();
    };
    let lists = ["patches", "patchesStrategicMerge"].map(|key| document.root().get(key));
    let entries = lists.into_iter().flat_map(Node::items);
    let paths = entries.filter_map(|entry| entry.as_str().or(entry.get("path").as_str()));
    paths.map(|path| normalize(&folder.join(path))).collect()
}
