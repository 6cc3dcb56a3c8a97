//! Reads Chart.yaml, requirements.yaml and their lock files, and reports what Helm refuses in them.

use std::sync::Arc;

use go::versions::{Constraint, Version};
use source::{SourceFile, Span};
use yaml::{Kind, Node};

use super::metadata::{Dependency, Lock, Metadata};
use super::values_file::yaml_problem;
use crate::Problem;

impl Metadata {
    /// Gives what could be read. `None` means that the file is no YAML map.
    pub fn parse(
        file: &Arc<SourceFile>,
        requirements: Option<&Arc<SourceFile>>,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let mut metadata = Fields { file, problems }.read(|fields, root| fields.metadata(root))?;
        if let Some(file) = requirements {
            let listed =
                Fields { file, problems }.read(|fields, root| fields.dependencies(root)).flatten();
            metadata.dependencies = listed.or(metadata.dependencies);
        }
        Some(metadata)
    }
}

impl Lock {
    pub fn parse(file: &Arc<SourceFile>, problems: &mut Vec<Problem>) -> Option<Self> {
        Fields { file, problems }.read(|fields, root| fields.lock(root)).flatten()
    }
}

struct Fields<'f> {
    file: &'f Arc<SourceFile>,
    problems: &'f mut Vec<Problem>,
}

/// Helm matches the names of fields in any case.
pub fn field<'a>(map: Node<'a>, name: &str) -> Node<'a> {
    map.entries()
        .rev()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map_or(map.get(name), |(_, value)| value)
}

/// Where a scalar is written, or else the key of the nearest node that is there.
pub fn node_span(file: &Arc<SourceFile>, node: Node) -> Span {
    let node = if node.text().is_empty() { node.nearest().key() } else { node };
    Span::new(file, node.range()).first_line()
}

impl Fields<'_> {
    fn read<T>(mut self, read: impl FnOnce(&mut Self, Node) -> T) -> Option<T> {
        let document = yaml::parse_first(&self.file.bytes)
            .map_err(|error| self.problems.push(yaml_problem(self.file, 0, &error)))
            .ok()?;
        let root = document.root();
        if root.is_set() && !root.is_map() {
            self.refuse(root, "this file must hold a map of fields");
            return None;
        }
        Some(read(&mut self, root))
    }

    fn span(&self, node: Node) -> Span {
        node_span(self.file, node)
    }

    fn refuse(&mut self, node: Node, message: impl Into<String>) -> &mut Problem {
        let mut problem = Problem::metadata(self.span(node), message);
        problem.topic.clone_from(&problem.message);
        let index = self.problems.len();
        self.problems.push(problem);
        &mut self.problems[index]
    }

    /// A scalar as Helm makes a string of it: `1.10` becomes `1.1`.
    fn raw(&mut self, node: Node) -> String {
        match node.kind() {
            Kind::Bool(value) => value.to_string(),
            Kind::Int(number) => number.to_string(),
            Kind::Float(number) => go::number::narrowed(number),
            Kind::List | Kind::Map => {
                self.refuse(node, format!("`{}` must be a string", node.path()));
                String::new()
            }
            _ => node.text().to_owned(),
        }
    }

    fn text(&mut self, node: Node) -> String {
        self.raw(node)
            .chars()
            .map(|c| if c.is_whitespace() { ' ' } else { c })
            .filter(|c| !c.is_control())
            .collect()
    }

    fn switch(&mut self, node: Node) -> bool {
        if node.is_set() && node.as_bool().is_none() {
            self.refuse(node, format!("`{}` must be true or false", node.name()));
        }
        node.is_true()
    }

    fn items<'a>(&mut self, list: Node<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
        if list.is_set() && !list.is_list() {
            self.refuse(list, format!("`{}` must be a list", list.path()));
        }
        list.items()
    }

    fn texts(&mut self, list: Node) -> Vec<String> {
        self.items(list).map(|item| self.text(item)).collect()
    }

    fn maps<'a>(&mut self, list: Node<'a>) -> Vec<Node<'a>> {
        let (maps, others): (Vec<_>, Vec<_>) = self.items(list).partition(|item| item.is_map());
        for other in others {
            self.refuse(other, format!("each entry of `{}` must be a map", list.name()));
        }
        maps
    }

    fn metadata(&mut self, root: Node) -> Metadata {
        let mut text = |name| self.text(field(root, name));
        let annotations = field(root, "annotations");
        let metadata = Metadata {
            name: text("name"),
            version: text("version"),
            api_version: Some(text("apiVersion"))
                .filter(|it| !it.is_empty())
                .unwrap_or("v1".into()),
            app_version: text("appVersion"),
            chart_type: text("type"),
            description: text("description"),
            home: text("home"),
            icon: text("icon"),
            condition: text("condition"),
            tags: text("tags"),
            kube_version: text("kubeVersion"),
            deprecated: self.switch(field(root, "deprecated")),
            sources: self.texts(field(root, "sources")),
            keywords: self.texts(field(root, "keywords")),
            maintainers: self
                .maps(field(root, "maintainers"))
                .into_iter()
                .map(|entry| ["name", "email", "url"].map(|name| self.text(field(entry, name))))
                .collect(),
            annotations: annotations.is_set().then(|| {
                annotations
                    .entries()
                    .map(|(key, value)| (key.to_owned(), self.raw(value)))
                    .collect()
            }),
            dependencies: self.dependencies(root),
            span: self.span(field(root, "name")),
            api_version_span: self.span(field(root, "apiVersion")),
            kube_version_span: self.span(field(root, "kubeVersion")),
        };
        self.validate(root, &metadata);
        metadata
    }

    fn validate(&mut self, root: Node, metadata: &Metadata) {
        let Metadata { name, version, kube_version, .. } = metadata;
        let checks = [
            ("name", name.is_empty(), "Chart.yaml has no `name`".to_owned()),
            (
                "name",
                name.contains('/') || name == "." || name == "..",
                format!("`{name}` cannot be a chart's name"),
            ),
            ("version", version.is_empty(), "Chart.yaml has no `version`".to_owned()),
            (
                "version",
                !version.is_empty() && Version::parse(version).is_err(),
                format!("`{version}` is not a semantic version such as 1.2.3"),
            ),
            (
                "type",
                !matches!(&*metadata.chart_type, "" | "application" | "library"),
                "`type` must be `application` or `library`".to_owned(),
            ),
            (
                "kubeVersion",
                !kube_version.is_empty() && Constraint::parse(kube_version).is_err(),
                format!("`{kube_version}` is not a version range, so no cluster fits it"),
            ),
            (
                "annotations",
                metadata.annotations.is_some() && !field(root, "annotations").is_map(),
                "`annotations` must be a map".to_owned(),
            ),
        ];
        for (name, _, message) in checks.into_iter().filter(|check| check.1) {
            self.refuse(field(root, name), message);
        }
    }

    fn lock(&mut self, root: Node) -> Option<Lock> {
        let generated = field(root, "generated");
        if generated.is_set() && generated.text().parse::<jiff::Timestamp>().is_err() {
            self.refuse(generated, "`generated` must be a time such as 2024-01-31T12:00:00Z");
        }
        let (list, digest) = (field(root, "dependencies"), field(root, "digest"));
        let entries = self.maps(list).into_iter().map(|entry| self.dependency(entry)).collect();
        root.is_set().then(|| Lock {
            dependencies: list.is_set().then_some(entries),
            digest: self.text(digest),
            span: self.span(digest),
        })
    }

    fn dependency(&mut self, entry: Node) -> Dependency {
        let [name, version, repository, condition, alias] =
            ["name", "version", "repository", "condition", "alias"]
                .map(|name| self.text(field(entry, name)));
        let import = |item: Node| match item.as_str() {
            Some(export) => (format!("exports.{export}"), ".".to_owned()),
            None => (item.get("child").text().to_owned(), item.get("parent").text().to_owned()),
        };
        let imports = field(entry, "import-values");
        Dependency {
            name,
            version,
            repository,
            condition,
            tags: self.texts(field(entry, "tags")),
            enabled: self.switch(field(entry, "enabled")),
            imports: self.items(imports).map(import).collect(),
            written_imports: imports.items().map(Node::to_json).collect(),
            alias,
            span: self.span(field(entry, "name")),
            version_span: self.span(field(entry, "version")),
            repository_span: self.span(field(entry, "repository")),
        }
    }

    fn dependencies(&mut self, root: Node) -> Option<Vec<Dependency>> {
        let list = Some(field(root, "dependencies")).filter(|list| list.is_set())?;
        let mut dependencies: Vec<Dependency> = Vec::new();
        for entry in self.maps(list) {
            let dependency = self.dependency(entry);
            let alias = &dependency.alias;
            if !alias
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
            {
                self.refuse(
                    field(entry, "alias"),
                    format!("the alias `{alias}` may hold only letters, digits, `_` and `-`"),
                );
            }
            if dependencies.iter().any(|other| other.key() == dependency.key()) {
                self.refuse(
                    field(entry, "name"),
                    format!("two dependencies are called `{}`", dependency.key()),
                )
                .help = Some("give one an `alias`".into());
            } else {
                dependencies.push(dependency);
            }
        }
        Some(dependencies)
    }
}
