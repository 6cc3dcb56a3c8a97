//! What kustomizations and folders hold, as far as that shows without a build.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use kustomize::FILE_NAMES;
use source::{FileSystem, SourceFile, normalize, read_file};
use yaml::Node;

pub(super) const FLUX_KUSTOMIZATION: &str = "kustomize.toolkit.fluxcd.io/";

/// Whether a manifest may hold an object that leads to further ones.
pub fn may_deploy(text: &[u8]) -> bool {
    text.contains_str(".toolkit.fluxcd.io/")
        || (text.contains_str("argoproj.io/v1alpha1")
            && ["Application", "AppProject"].iter().any(|it| text.contains_str(it)))
}

/// Flux's objects of that kind are often in a file of that name too.
pub fn is_kustomization(file: &Path) -> bool {
    let is_of_flux = |text: Vec<u8>| {
        yaml::parse_first(&text).is_ok_and(|document| {
            document.root().get("apiVersion").text().starts_with("kustomize.toolkit.fluxcd.io/")
        })
    };
    file.file_name().is_some_and(|own| FILE_NAMES.iter().any(|name| own == *name))
        && !read_file(file).is_ok_and(is_of_flux)
}

pub fn has_kustomization(folder: &Path) -> bool {
    FILE_NAMES.iter().any(|name| folder.join(name).is_file())
}

pub struct Listed {
    pub folder: PathBuf,
    pub file: Arc<SourceFile>,
    pub is_component: bool,
    /// Each of its strings, taken as a path.
    pub mentions: Vec<PathBuf>,
    /// Its bases and components, among other paths.
    pub includes: Vec<PathBuf>,
    /// Each word of its comments, taken as a path.
    pub commented: Vec<PathBuf>,
    /// False if it does not parse, and so may mean any file.
    pub is_understood: bool,
}

impl Listed {
    pub fn read(files: &FileSystem, path: &Path) -> Self {
        let folder = path.parent().unwrap_or(path).to_owned();
        // The build says why it cannot be read.
        let file = files.text(path).unwrap_or_else(|_| SourceFile::new("", Vec::new()));
        let (mut mentions, mut includes, mut is_component) = (Vec::new(), Vec::new(), false);
        let document = yaml::parse_first(&file.bytes).ok();
        if let Some(root) = document.as_ref().map(yaml::Document::root) {
            is_component = root.get("kind").text() == "Component";
            add_paths(root, &folder, &mut mentions);
            for key in
                ["resources", "bases", "components", "generators", "transformers", "validators"]
            {
                add_paths(root.get(key), &folder, &mut includes);
            }
        }
        let comments = file.bytes.lines().filter_map(|line| Some(line.split_once_str("#")?.1));
        let words =
            comments.flat_map(|it| it.fields_with(|c| c.is_whitespace() || "#\"'`,".contains(c)));
        let commented = words.map(|word| normalize(&folder.join(word.to_path_lossy()))).collect();
        let is_understood = document.is_some();
        Self { folder, file, is_component, mentions, includes, commented, is_understood }
    }
}

fn add_paths(node: Node, folder: &Path, paths: &mut Vec<PathBuf>) {
    let text = node.as_str().filter(|text| !text.is_empty() && !text.contains('\n'));
    // A generator's file may follow the key that it is to get.
    let name = text.and_then(|text| text.rsplit('=').next());
    paths.extend(name.map(|name| normalize(&folder.join(name))));
    let children = node.items().chain(node.entries().map(|(_, value)| value));
    children.for_each(|child| add_paths(child, folder, paths));
}

/// The resources of the kustomization that Flux writes for a folder that has none.
pub fn generated_resources(folder: &Path) -> Vec<String> {
    let mut resources = Vec::new();
    let mut entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_taken =
            !is_hidden && if is_folder { has_kustomization(path) } else { is_manifest(path) };
        if let Some(name) = path.strip_prefix(folder).ok().filter(|_| is_taken) {
            resources.push(format!("./{}", name.display()));
        }
        if is_folder && (is_taken || is_hidden || path.join("Chart.yaml").exists()) {
            entries.skip_current_dir();
        }
    }
    resources
}

/// Whether a line starts with this key, in text that need not parse.
pub fn has_top_key(text: &[u8], key: &str) -> bool {
    text.find_iter(key).any(|at| source::line_around(text, at).start == at)
}

/// Flux refuses any other YAML, unless its source ignores the file, which is not known here.
pub fn is_manifest(path: &Path) -> bool {
    let has_head = |text: &[u8]| ["apiVersion:", "kind:"].iter().all(|key| has_top_key(text, key));
    path.extension().is_some_and(|end| end == "yaml" || end == "yml")
        && path.is_file()
        && SourceFile::read(path).is_ok_and(|file| has_head(&file.bytes))
}
