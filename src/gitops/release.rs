//! A chart as a HelmRelease, an Application or a helmfile deploys it.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use helm::{Install, SetKind};
use rustc_hash::FxBuildHasher;
use source::{SourceFile, Span, UNKNOWN};
use yaml::Node;

use super::post_render::PostRenderer;
use super::{Address, Applied};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChartSource {
    /// One of the repository's own.
    Own(PathBuf),
    /// A third party's, from `--charts` or Helm's cache.
    Fetched(PathBuf),
    Absent(Wanted),
}

impl ChartSource {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Own(path) | Self::Fetched(path) => Some(path),
            Self::Absent(_) => None,
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wanted {
    pub name: String,
    /// A version or a range. Empty for the newest.
    pub version: String,
    /// Empty if it is not known, or no chart repository.
    pub repository: String,
}

impl Wanted {
    /// From the address of the chart itself.
    pub(super) fn at(address: &str, version: &str) -> Self {
        let (repository, name) = address.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        Self { name: name.into(), version: version.into(), repository: repository.into() }
    }

    /// One of which only the name is known, so that no chart at hand can be told to be it.
    pub(super) fn unknown(name: &str) -> Self {
        Self { name: name.into(), version: UNKNOWN.into(), repository: String::new() }
    }

    /// The arguments of `helm pull`, if they are known.
    pub fn pull_arguments(&self) -> Option<Vec<String>> {
        let Self { name, version, repository } = self;
        if !repository.contains("://")
            || [name, version, repository].iter().any(|it| it.contains(UNKNOWN))
        {
            return None;
        }
        let mut arguments = match repository.starts_with("oci://") {
            true => vec![format!("{}/{name}", repository.trim_end_matches('/'))],
            false => vec![name.clone(), format!("--repo={repository}")],
        };
        arguments.extend((!version.is_empty()).then(|| format!("--version={version}")));
        (!arguments[0].starts_with('-')).then_some(arguments)
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("`{}` {}", self.name, self.version).replace(UNKNOWN, "").trim_end())
    }
}

/// One `-f`.
pub struct Values {
    pub file: Arc<SourceFile>,
    /// What the file was printed from, unless it is on disk.
    printed: Option<kustomize::Object>,
}

impl Values {
    /// `None` if it is encrypted.
    pub(super) fn of_file(file: Arc<SourceFile>) -> Option<Self> {
        let is_encrypted = |it: yaml::Document| it.root().at("sops.mac").is_set();
        (!yaml::parse_first(&file.bytes).is_ok_and(is_encrypted))
            .then_some(Self { file, printed: None })
    }

    /// From a map of an object, or from the YAML that one of its strings holds.
    pub(super) fn of(holder: &Applied, values: Node) -> Option<Self> {
        let map =
            if values.is_map() { holder.copy(values) } else { holder.copy_embedded(values)? };
        let printed = kustomize::Object::new(map).ok()?;
        // Places are told apart by the names of their files.
        let name = format!("<values {:x}>", FxBuildHasher.hash_one(printed.text()));
        Some(Self { file: SourceFile::new(name, printed.text().into()), printed: Some(printed) })
    }

    /// The place of a range of its file.
    pub fn locate(&self, span: &Span) -> Option<Span> {
        Arc::ptr_eq(&span.file, &self.file).then(|| match &self.printed {
            Some(printed) => printed.origin_of(span.range.clone()).first_line(),
            None => span.clone(),
        })
    }

    pub fn holds(&self, place: &Span) -> bool {
        match &self.printed {
            Some(printed) => {
                printed.origins().iter().any(|(_, origin)| origin.first_line() == *place)
            }
            None => self.file.path == place.file.path,
        }
    }
}

#[derive(Clone)]
pub struct Release {
    pub chart: ChartSource,
    /// Where the chart is named.
    pub entry: Span,
    pub name: String,
    pub namespace: String,
    /// The winning ones last.
    pub values: Vec<Arc<Values>>,
    pub sets: Vec<(SetKind, String)>,
    pub post_renderers: Vec<Arc<PostRenderer>>,
    /// The destinations that it goes to.
    pub addresses: BTreeSet<Address>,
    /// What is not known, such as further values, may make its objects other than those seen here.
    pub is_uncertain: bool,
    /// Its chart renders Applications, to which it may only hand its values on.
    pub is_parent: bool,
    /// Nothing here names its chart, which is taken to be installed as it renders Applications.
    pub is_presumed: bool,
    /// The values of its helmfile's environment, which its own may quote.
    pub(super) state: Vec<Arc<Values>>,
    /// Further files that decide what it gets.
    pub(super) shaped_by: Arc<BTreeSet<PathBuf>>,
}

impl Release {
    pub(super) fn new(chart: ChartSource, entry: Span, name: &str, namespace: &str) -> Self {
        Self {
            chart,
            entry: entry.first_line(),
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            values: Vec::new(),
            sets: Vec::new(),
            post_renderers: Vec::new(),
            addresses: BTreeSet::new(),
            is_parent: false,
            is_presumed: false,
            state: Vec::new(),
            shaped_by: Arc::default(),
            is_uncertain: name.contains(UNKNOWN) || namespace.contains(UNKNOWN),
        }
    }

    /// `None` stands for values that are not known.
    pub(super) fn add(&mut self, values: Option<Values>) {
        self.is_uncertain |= values.as_ref().is_none_or(|it| it.file.bytes.contains_str(UNKNOWN));
        self.values.extend(values.map(Arc::new));
    }

    pub(super) fn add_file(&mut self, file: Arc<SourceFile>) {
        self.add(Values::of_file(file));
    }

    pub(super) fn add_values(&mut self, holder: &Applied, values: Node) {
        if values.is_set() && values.as_str() != Some("") {
            self.add(Values::of(holder, values));
        }
    }

    /// One value, in which a comma only parts the items of a list between braces.
    pub(super) fn set(&mut self, kind: SetKind, name: &str, value: &str) {
        self.is_uncertain |= value.contains(UNKNOWN);
        let escaped = value.replace("\\,", ",").replace(',', "\\,");
        let value = if value.starts_with('{') { value } else { &escaped };
        self.sets.push((kind, format!("{name}={value}")));
    }

    /// What Helm is told, with all else as in `usual`.
    pub fn install(&self, usual: Install) -> Install {
        let known =
            |text: &String| Some(text.clone()).filter(|it| !it.is_empty() && !it.contains(UNKNOWN));
        let install = Install {
            release_name: known(&self.name),
            namespace: known(&self.namespace),
            values_files: self.values.iter().map(|it| Arc::clone(&it.file)).collect(),
            sets: self.sets.clone(),
            ..usual
        };
        // Flux shortens a name that is too long.
        let is_taken = install.check_release_name().is_ok();
        Install { release_name: install.release_name.filter(|_| is_taken), ..install }
    }

    /// The place of a range of one of its values files.
    pub fn locate(&self, span: &Span) -> Option<Span> {
        self.values.iter().find_map(|values| values.locate(span))
    }

    /// Whether a place is that of one of its values.
    pub fn gives(&self, place: &Span) -> bool {
        self.values.iter().any(|values| values.holds(place))
    }

    /// The place of the only string of its values that can print a text, as it is or through `tpl`.
    pub fn place_of(&self, text: &str) -> Option<Span> {
        let mut places = Vec::new();
        for values in &self.values {
            let Ok(document) = yaml::parse_first(&values.file.bytes) else { continue };
            let mut pending = vec![document.root()];
            while let Some(node) = pending.pop() {
                pending.extend(node.items().chain(node.entries().map(|(_, value)| value)));
                if node.as_str().is_some_and(|it| may_print(it, text)) {
                    places.extend(values.locate(&Span::new(&values.file, node.range())));
                }
            }
        }
        places.pop().filter(|_| places.is_empty())
    }

    pub fn has_in_state(&self, place: &Span) -> bool {
        self.state.iter().any(|values| values.holds(place))
    }

    /// Whether a place lies in its chart, and that is the repository's own.
    pub fn owns(&self, place: &Span) -> bool {
        let file = source::normalize(place.file.path.as_ref());
        matches!(&self.chart, ChartSource::Own(chart) if file.starts_with(chart))
    }

    pub(super) fn shape_by(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        Arc::make_mut(&mut self.shaped_by).extend(files);
    }

    /// Where it is written, apart from its chart.
    pub fn files(&self) -> BTreeSet<PathBuf> {
        let mut names = self.post_renderer_files();
        names.insert(&self.entry.file.path);
        for values in &self.values {
            match &values.printed {
                Some(it) => names.extend(it.origins().iter().map(|(_, span)| &*span.file.path)),
                None => drop(names.insert(&values.file.path)),
            }
        }
        names
            .into_iter()
            .map(|name| source::normalize(name.as_ref()))
            .chain(self.shaped_by.iter().cloned())
            .collect()
    }

    /// Releases with one identity give the same findings.
    pub(super) fn identity(&self) -> impl Ord + use<> {
        let places = self.values.iter().filter_map(|it| it.printed.as_ref());
        let places = places.flat_map(|it| it.origins()).map(|(_, span)| &span.file.path);
        let files: BTreeSet<String> =
            places.chain(self.values.iter().map(|it| &it.file.path)).cloned().collect();
        (self.entry.clone(), self.is_uncertain, self.content(), files)
    }

    /// All that Helm is given.
    pub fn content(&self) -> impl Ord + use<> {
        let values = self.values.iter().map(|it| it.file.bytes.clone());
        let patches = self.post_renderers.iter().map(|it| it.printed.text().into());
        let texts: Vec<Vec<u8>> = values.chain(patches).collect();
        (self.chart.clone(), self.name.clone(), self.namespace.clone(), texts, self.sets.clone())
    }
}

/// Whether a text has the start and the end that a template writes out.
fn may_print(template: &str, text: &str) -> bool {
    let ends = template.split_once("{{").zip(template.rsplit_once("}}"));
    ends.map_or(template == text, |((start, _), (_, end))| {
        start.len() + end.len() > 0 && text.starts_with(start) && text.ends_with(end)
    })
}
