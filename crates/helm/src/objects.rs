//! The dot of a chart's templates: `.Chart`, `.Release`, `.Files` and the rest.

use value::{Arena, Builtin, Cause, Data, Field, ListType, Map, MapType, Origin, Struct, Value};

use super::HelmVersion;
use super::instance::Instance;
use super::metadata::Dependency;
use super::render::Request;

pub const ROOT_FIELDS: [&str; 7] =
    ["Values", "Release", "Chart", "Capabilities", "Files", "Template", "Subcharts"];
pub const RELEASE_FIELDS: [&str; 6] =
    ["Name", "Namespace", "Service", "Revision", "IsInstall", "IsUpgrade"];

pub fn field<'a>(name: &'static str, value: Value<'a>) -> Field<'a> {
    Field { name, json_name: Some(name), value }
}

pub fn structure<'a>(arena: &'a Arena, type_name: &'static str, fields: &[Field<'a>]) -> Value<'a> {
    Value::new(Data::Struct(arena.alloc(Struct {
        type_name,
        fields: arena.alloc_slice_copy(fields),
        text: None,
        methods: None,
    })))
}

pub struct Objects<'a> {
    arena: &'a Arena,
    helm: HelmVersion,
    release: Value<'a>,
    capabilities: Value<'a>,
}

impl<'a> Objects<'a> {
    pub fn new(arena: &'a Arena, helm: HelmVersion, request: &Request<'a>, revision: i64) -> Self {
        let builtin = |value: Value<'a>, builtin| {
            value.with_origin(Some(Origin::new(arena, Cause::Builtin(builtin))))
        };
        let release = [
            ("IsInstall", builtin((!request.is_upgrade).into(), Builtin::IsInstall)),
            ("IsUpgrade", builtin(request.is_upgrade.into(), Builtin::IsUpgrade)),
            ("Name", builtin(request.release_name.into(), Builtin::ReleaseName)),
            ("Namespace", builtin(request.namespace.into(), Builtin::Namespace)),
            ("Revision", Value::int(revision)),
            ("Service", "Helm".into()),
        ];
        let release =
            Map::of(arena, MapType::Any, None, release.map(|(key, value)| (key.as_bytes(), value)))
                .into();
        Self {
            arena,
            helm,
            release,
            capabilities: request.capabilities.value(arena, request.api_versions),
        }
    }

    fn values_type(&self) -> MapType {
        MapType::Values(if self.helm == HelmVersion::V3 {
            "chartutil.Values"
        } else {
            "common.Values"
        })
    }

    /// The dot of an instance's templates. `subcharts` holds the dots of its children.
    pub fn dot(
        &self,
        instance: &Instance<'a>,
        values: &'a Map<'a>,
        subcharts: &'a Map<'a>,
    ) -> &'a Map<'a> {
        let arena = self.arena;
        let files = instance.chart.files.iter().map(|(name, file)| {
            (
                name.as_bytes(),
                Value::from(&file.bytes[..])
                    .with_origin(Some(Origin::new(arena, Cause::File(file)))),
            )
        });
        let entries = [
            ("Capabilities", self.capabilities),
            ("Chart", self.chart(instance)),
            ("Files", Map::of(arena, MapType::Files, None, files).into()),
            ("Release", self.release),
            ("Subcharts", subcharts.into()),
            ("Values", values.viewed_as(arena, self.values_type()).into()),
        ];
        Map::of(
            arena,
            self.values_type(),
            None,
            entries.map(|(key, value)| (key.as_bytes(), value)),
        )
    }

    pub fn template(&self, name: &'a str, base_path: &'a str) -> &'a Map<'a> {
        Map::of(
            self.arena,
            self.values_type(),
            None,
            [(&b"BasePath"[..], base_path.into()), (b"Name", name.into())],
        )
    }

    /// A struct in Helm 3, whose JSON leaves out what is empty. A map with every field in Helm 4.
    fn record(
        &self,
        type_name: &'static str,
        fields: &[(&'static str, &'static str, Value<'a>)],
    ) -> Value<'a> {
        if self.helm == HelmVersion::V4 {
            return Map::of(
                self.arena,
                MapType::Any,
                None,
                fields.iter().map(|&(name, _, value)| (name.as_bytes(), value)),
            )
            .into();
        }
        let field = |&(name, json_name, value): &(_, &'static str, Value<'a>)| Field {
            name,
            json_name: (value.is_true() || matches!(name, "IsRoot" | "Repository"))
                .then_some(json_name),
            value,
        };
        structure(self.arena, type_name, &fields.iter().map(field).collect::<Vec<_>>())
    }

    fn strings(&self, texts: &'a [String]) -> Value<'a> {
        let list_type = match self.helm {
            HelmVersion::V3 if texts.is_empty() => ListType::NilStrings,
            HelmVersion::V3 => ListType::Strings,
            HelmVersion::V4 => ListType::Any,
        };
        Value::list(self.arena, list_type, texts.iter().map(|text| text.as_str().into()))
    }

    /// An empty list of a struct is nil.
    fn records(&self, records: impl ExactSizeIterator<Item = Value<'a>>) -> Value<'a> {
        let is_nil = self.helm == HelmVersion::V3 && records.len() == 0;
        Value::list(self.arena, if is_nil { ListType::Nil } else { ListType::Any }, records)
    }

    fn dependency(&self, dependency: &'a Dependency) -> Value<'a> {
        let import = |(child, parent): &'a (String, String)| {
            Map::of(
                self.arena,
                MapType::Strings,
                None,
                [(&b"child"[..], child.as_str().into()), (b"parent", parent.as_str().into())],
            )
            .into()
        };
        let fields = [
            ("Name", "name", dependency.key().into()),
            ("Version", "version", dependency.version.as_str().into()),
            ("Repository", "repository", dependency.repository.as_str().into()),
            ("Condition", "condition", dependency.condition.as_str().into()),
            ("Tags", "tags", self.strings(&dependency.tags)),
            ("Enabled", "enabled", true.into()),
            (
                "ImportValues",
                "import-values",
                Value::list(self.arena, ListType::Any, dependency.imports.iter().map(import)),
            ),
            ("Alias", "alias", dependency.alias.as_str().into()),
        ];
        self.record("*chart.Dependency", &fields)
    }

    fn chart(&self, instance: &Instance<'a>) -> Value<'a> {
        let (arena, metadata) = (self.arena, &instance.chart.metadata);
        let text = |text: &'a String| Value::from(text.as_str());
        let maintainer = |[name, email, url]: &'a [String; 3]| {
            self.record(
                "*chart.Maintainer",
                &[
                    ("Name", "name", text(name)),
                    ("Email", "email", text(email)),
                    ("URL", "url", text(url)),
                ],
            )
        };
        let annotations_type =
            if metadata.annotations.is_some() { MapType::Strings } else { MapType::NilStrings };
        let annotations =
            metadata.annotations.iter().flatten().map(|(key, value)| (key.as_bytes(), text(value)));
        let fields = [
            (
                "Name",
                "name",
                Value::from(instance.name)
                    .with_origin(Some(Origin::new(arena, Cause::Builtin(Builtin::ChartName)))),
            ),
            ("Home", "home", text(&metadata.home)),
            ("Sources", "sources", self.strings(&metadata.sources)),
            ("Version", "version", text(&metadata.version)),
            ("Description", "description", text(&metadata.description)),
            ("Keywords", "keywords", self.strings(&metadata.keywords)),
            (
                "Maintainers",
                "maintainers",
                self.records(metadata.maintainers.iter().map(maintainer)),
            ),
            ("Icon", "icon", text(&metadata.icon)),
            ("APIVersion", "apiVersion", text(&metadata.api_version)),
            ("Condition", "condition", text(&metadata.condition)),
            ("Tags", "tags", text(&metadata.tags)),
            ("AppVersion", "appVersion", text(&metadata.app_version)),
            ("Deprecated", "deprecated", metadata.deprecated.into()),
            (
                "Annotations",
                "annotations",
                Map::of(arena, annotations_type, None, annotations).into(),
            ),
            ("KubeVersion", "kubeVersion", text(&metadata.kube_version)),
            (
                "Dependencies",
                "dependencies",
                self.records(instance.enabled.iter().map(|dependency| self.dependency(dependency))),
            ),
            ("Type", "type", text(&metadata.chart_type)),
            ("IsRoot", "IsRoot", instance.scope.is_empty().into()),
        ];
        self.record("struct { chart.Metadata; IsRoot bool }", &fields)
    }
}
