//! Which fields of which kinds a transformer changes: its defaults, and `configurations`.

use source::Span;

use crate::defaults::DEFAULTS;
use crate::kinds::{FIRST, Gvk, LAST};
use crate::problem::{ProblemKind, Result};
use crate::tree::{Data, MAX_DEPTH, Node, path};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Purpose {
    Prefix,
    Suffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    Annotations,
    Images,
    Replicas,
    Vars,
    /// The field names an object of this kind.
    Reference(Gvk<String>),
}

/// The fields of a file of `configurations`, apart from `nameReference`.
const SECTIONS: [(&str, Purpose); 10] = [
    ("namePrefix", Purpose::Prefix),
    ("nameSuffix", Purpose::Suffix),
    ("namespace", Purpose::Namespace),
    ("commonLabels", Purpose::CommonLabels),
    ("labels", Purpose::Labels),
    ("templateLabels", Purpose::TemplateLabels),
    ("commonAnnotations", Purpose::Annotations),
    ("images", Purpose::Images),
    ("replicas", Purpose::Replicas),
    ("varReference", Purpose::Vars),
];

#[derive(Clone, Debug)]
pub(crate) struct FieldSpec {
    pub gvk: Gvk<String>,
    /// Keys only: a list on the way stands for each of its items.
    pub path: Vec<String>,
    pub creates: bool,
    /// `None` for a default.
    pub span: Option<Span>,
}

pub(crate) type Visitor<'v> = &'v mut dyn FnMut(&mut Node) -> Result<()>;

impl FieldSpec {
    pub fn new(gvk: Gvk<&str>, path: &str, creates: bool) -> Self {
        let mut path = path::split(path, '/');
        // No object is deeper, and none may be made so.
        path.truncate(MAX_DEPTH / 2);
        Self { gvk: gvk.owned(), path, creates, span: None }
    }

    pub fn read_all(specs: &[Node]) -> Vec<Self> {
        let read = |spec: &Node| Self {
            span: Some(spec.span.clone()),
            ..Self::new(Gvk::of_fields(spec), spec.text_at("path"), spec.flag("create"))
        };
        specs.iter().map(read).collect()
    }

    pub fn admits(&self, gvk: Gvk<&str>) -> bool {
        self.gvk.borrowed().admits(gvk)
    }

    pub fn has_path(&self, path: &[&str]) -> bool {
        self.path == path
    }

    /// Whether this adds to `known`. kustomize drops one that covers a known one, though it may
    /// cover more.
    pub fn is_new<'s>(&self, mut known: impl Iterator<Item = &'s Self>) -> Result<bool> {
        let covered = known.find(|it| it.path == self.path && self.admits(it.gvk.borrowed()));
        let Some(covered) = covered else { return Ok(true) };
        match self.span.as_ref().or(covered.span.as_ref()) {
            Some(span) if covered.creates != self.creates => {
                let path = self.path.join("/");
                let message = format!("`{path}` is also configured with the opposite `create`");
                Err(ProblemKind::Field.at(span, message))
            }
            _ => Ok(false),
        }
    }

    /// Visits the field in an object of a fitting kind. With `create`, `blank` fills its place.
    pub fn visit(&self, object: &mut Node, blank: Option<&Node>, each: Visitor) -> Result<()> {
        if self.admits(Gvk::of_object(object)) {
            self.descend(object, &self.path, blank.filter(|_| self.creates), each)?;
        }
        Ok(())
    }

    pub fn descend(
        &self,
        node: &mut Node,
        path: &[String],
        blank: Option<&Node>,
        each: Visitor,
    ) -> Result<()> {
        let [key, rest @ ..] = path else { return each(node) };
        if node.is_list() {
            let mut items = node.items_mut().iter_mut();
            return items.try_for_each(|item| self.descend(item, path, blank, each));
        } else if !node.is_map() && !node.is_null() {
            let (path, shape) = (self.path.join("/"), node.shape());
            let message = format!("kustomize looks for `{path}` in this, which is {shape}");
            return Err(ProblemKind::Object.at(&node.span, message));
        }
        let field = match (key.strip_suffix("[]"), blank) {
            (Some(key), _) => {
                if let Some(null) = node.get_mut(key).filter(|list| list.is_null()) {
                    null.data = Data::List(Vec::new());
                }
                node.get_mut(key)
            }
            (None, Some(blank)) if rest.is_empty() => node.ensure(key, || blank.clone()),
            (None, Some(blank)) => node.ensure(key, || Node::map([], &blank.span)),
            (None, None) => node.get_mut(key),
        };
        field.map_or(Ok(()), |field| self.descend(field, rest, blank, each))
    }
}

/// What a kustomization and its bases add to the defaults.
pub(crate) struct Config {
    pub added: Vec<(Purpose, FieldSpec)>,
    /// Places among the defaults and the added specs.
    dropped: Vec<usize>,
    /// No base or kustomization has been merged into it yet.
    pub is_fresh: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { added: Vec::new(), dropped: Vec::new(), is_fresh: true }
    }
}

impl Config {
    pub fn all(&self) -> impl Iterator<Item = &(Purpose, FieldSpec)> {
        let all = DEFAULTS.iter().chain(&self.added).enumerate();
        all.filter(|(place, _)| !self.dropped.contains(place)).map(|(_, spec)| spec)
    }

    /// When kustomize merges specs into a fresh set, one for a single kind pushes out a wider one
    /// with the same path, also a default.
    pub fn narrow(&mut self) -> Result<()> {
        self.is_fresh = false;
        let rank = |spec: &FieldSpec| spec.gvk.borrowed().rank(FIRST, LAST);
        for (place, (purpose, wide)) in DEFAULTS.iter().chain(&self.added).enumerate() {
            let narrower = self.added.iter().filter(|(other, spec)| {
                spec.path == wide.path && other == purpose && rank(spec) < rank(wide)
            });
            if !matches!(purpose, Purpose::Reference(_))
                && !self.dropped.contains(&place)
                && !wide.is_new(narrower.map(|(_, spec)| spec))?
            {
                self.dropped.push(place);
            }
        }
        Ok(())
    }

    pub fn specs(&self, purpose: &Purpose) -> impl Iterator<Item = &FieldSpec> {
        self.all().filter(move |(known, _)| known == purpose).map(|(_, spec)| spec)
    }

    pub fn add(&mut self, purpose: Purpose, spec: FieldSpec) -> Result<()> {
        if spec.is_new(self.specs(&purpose))? {
            self.added.push((purpose, spec));
        }
        Ok(())
    }
}

/// The specs of a file of `configurations`.
pub(crate) fn configured(file: &Node) -> Vec<(Purpose, FieldSpec)> {
    let sections = SECTIONS.into_iter().map(|(key, purpose)| (purpose, file.items_at(key)));
    let references = file.items_at("nameReference").iter().map(|target| {
        (Purpose::Reference(Gvk::of_fields(target).owned()), target.items_at("fieldSpecs"))
    });
    let pair = |(purpose, specs): (Purpose, _)| {
        FieldSpec::read_all(specs).into_iter().map(move |spec| (purpose.clone(), spec))
    };
    sections.chain(references).flat_map(pair).collect()
}

/// The specs that the extensions in a file of `crds` stand for.
pub(crate) fn of_definitions(file: &Node) -> Vec<(Purpose, FieldSpec)> {
    /// Definitions may refer to each other in circles.
    const MAX_VISITS: usize = 10_000;
    let properties = |name: &str| file.get(name)?.get("Schema")?.get("properties");
    let is_kind =
        |it: &Node| ["apiVersion", "kind", "metadata"].iter().all(|k| it.get(k).is_some());
    let mut open: Vec<_> = (file.entries().iter())
        .filter_map(|it| Some((it.key.rsplit('.').next()?, String::new(), properties(&it.key)?)))
        .filter(|(_, _, properties)| is_kind(properties))
        .collect();
    let mut specs = Vec::new();
    for _ in 0..MAX_VISITS {
        let Some((kind, path, fields)) = open.pop() else { break };
        let gvk = Gvk { kind, ..Gvk::default() };
        for field in fields.entries() {
            let (path, field) = (format!("{path}/{}", field.key), &field.value);
            let extension = |name: &str| field.get(&format!("x-kubernetes-{name}")).map(Node::text);
            for (name, purpose) in [
                ("annotation", Purpose::Annotations),
                ("label-selector", Purpose::CommonLabels),
                ("identity", Purpose::Prefix),
            ] {
                specs.extend(extension(name).map(|_| (purpose, FieldSpec::new(gvk, &path, false))));
            }
            let target = extension("object-ref-api-version").zip(extension("object-ref-kind"));
            if let Some((version, kind)) = target {
                let path = format!("{path}/{}", extension("object-ref-name-key").unwrap_or("name"));
                let target = Gvk { group: "", version, kind }.owned();
                specs.push((Purpose::Reference(target), FieldSpec::new(gvk, &path, false)));
            }
            let inner = properties(field.text_at("$ref")).filter(|_| path.len() < MAX_DEPTH);
            open.extend(inner.map(|inner| (kind, path, inner)));
        }
    }
    specs
}
