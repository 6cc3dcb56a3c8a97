//! The fields that a kustomization and its side files may have.
//!
//! Go's JSON decoder takes keys in any case, so they are respelled here, once. What does not fit
//! is reported and dropped, and the rest of the build sees only well-typed fields.

use crate::problem::{Problem, ProblemKind};
use crate::tree::{Data, Entry, Node, Tag};

use Type::{Any, Flag, Integer, List, Record, Table, Text};

type Fields = &'static [(&'static str, Type)];

#[derive(Clone, Copy)]
pub(crate) enum Type {
    Text,
    Flag,
    Integer,
    /// A map of strings.
    Table,
    /// A map of anything.
    Any,
    List(&'static Type),
    Record(&'static [Fields]),
}

const TEXTS: Type = List(&Text);
const GVK: Fields = &[("group", Text), ("version", Text), ("kind", Text)];
const NAME: Fields = &[("name", Text), ("namespace", Text)];
const MARKS: Fields = &[("labels", Table), ("annotations", Table)];
const HEAD: Fields = &[("apiVersion", Text), ("kind", Text), ("metadata", Record(&[NAME, MARKS]))];
const SELECTOR: Type =
    Record(&[GVK, NAME, &[("labelSelector", Text), ("annotationSelector", Text)]]);
const SPECS: Type = List(&Record(&[GVK, &[("path", Text), ("create", Flag)]]));
const REPLICA: Type = Record(&[&[("name", Text), ("count", Integer)]]);

const PATCH: Fields = &[
    ("path", Text),
    ("patch", Text),
    ("target", SELECTOR),
    ("options", Record(&[&[("allowNameChange", Flag), ("allowKindChange", Flag)]])),
];

const IMAGE: Type = Record(&[&[
    ("name", Text),
    ("newName", Text),
    ("newTag", Text),
    ("tagSuffix", Text),
    ("digest", Text),
]]);

const LABELS: Fields =
    &[("pairs", Table), ("includeSelectors", Flag), ("includeTemplates", Flag), ("fields", SPECS)];

const CUT: Fields = &[(
    "options",
    Record(&[&[("delimiter", Text), ("index", Integer), ("encoding", Text), ("create", Flag)]]),
)];
const TARGET: Fields = &[("select", SELECTOR), ("reject", List(&SELECTOR)), ("fieldPaths", TEXTS)];
pub(crate) const REPLACEMENT: Type = Record(&[&[
    ("path", Text),
    ("source", Record(&[GVK, NAME, CUT, &[("fieldPath", Text)]])),
    ("sourceValue", Text),
    ("targets", List(&Record(&[TARGET, CUT]))),
]]);

const VAR: Fields = &[
    ("name", Text),
    ("objref", Record(&[GVK, NAME, &[("apiVersion", Text)]])),
    ("fieldref", Record(&[&[("fieldPath", Text)]])),
];

const GENERATOR_OPTIONS: Type =
    Record(&[MARKS, &[("disableNameSuffixHash", Flag), ("immutable", Flag)]]);
const GENERATOR: Fields = &[
    ("behavior", Text),
    ("literals", TEXTS),
    ("files", TEXTS),
    ("envs", TEXTS),
    ("env", Text),
    ("options", GENERATOR_OPTIONS),
];
const SECRET: Fields = &[("type", Text)];

const HELM_GLOBALS: Fields = &[("chartHome", Text), ("configHome", Text)];
const CHART: Fields = &[
    ("version", Text),
    ("repo", Text),
    ("releaseName", Text),
    ("nameTemplate", Text),
    ("valuesFile", Text),
    ("additionalValuesFiles", TEXTS),
    ("valuesInline", Any),
    ("valuesMerge", Text),
    ("includeCRDs", Flag),
    ("skipHooks", Flag),
    ("skipTests", Flag),
    ("apiVersions", TEXTS),
    ("kubeVersion", Text),
    ("debug", Flag),
    ("devel", Flag),
];
const OLD_CHART: Fields = &[
    ("chartName", Text),
    ("chartVersion", Text),
    ("chartRepoUrl", Text),
    ("chartRepoName", Text),
    ("chartHome", Text),
    ("helmBin", Text),
    ("helmHome", Text),
    ("values", Text),
    ("valuesLocal", Any),
    ("valuesMerge", Text),
    ("releaseName", Text),
    ("releaseNamespace", Text),
    ("extraArgs", TEXTS),
];

const SORT: Fields = &[
    ("order", Text),
    ("legacySortOptions", Record(&[&[("orderFirst", TEXTS), ("orderLast", TEXTS)]])),
];

pub(crate) const KUSTOMIZATION: Type = Record(&[
    HEAD,
    &[
        ("resources", TEXTS),
        ("bases", TEXTS),
        ("components", TEXTS),
        ("namespace", Text),
        ("namePrefix", Text),
        ("nameSuffix", Text),
        ("labels", List(&Record(&[LABELS]))),
        ("commonLabels", Table),
        ("commonAnnotations", Table),
        ("patches", List(&Record(&[PATCH]))),
        ("patchesJson6902", List(&Record(&[PATCH]))),
        ("patchesStrategicMerge", TEXTS),
        ("images", List(&IMAGE)),
        ("imageTags", List(&IMAGE)),
        ("replicas", List(&REPLICA)),
        ("replacements", List(&REPLACEMENT)),
        ("vars", List(&Record(&[VAR]))),
        ("configMapGenerator", List(&Record(&[NAME, GENERATOR]))),
        ("secretGenerator", List(&Record(&[NAME, GENERATOR, SECRET]))),
        ("generatorOptions", GENERATOR_OPTIONS),
        ("helmGlobals", Record(&[HELM_GLOBALS])),
        ("helmCharts", List(&Record(&[NAME, CHART]))),
        ("helmChartInflationGenerator", List(&Record(&[OLD_CHART]))),
        ("generators", TEXTS),
        ("transformers", TEXTS),
        ("validators", TEXTS),
        ("configurations", TEXTS),
        ("crds", TEXTS),
        ("openapi", Table),
        ("sortOptions", Record(&[SORT])),
        ("buildMetadata", TEXTS),
    ],
]);

pub(crate) const CONFIGURATION: Type = Record(&[&[
    ("namePrefix", SPECS),
    ("nameSuffix", SPECS),
    ("namespace", SPECS),
    ("commonLabels", SPECS),
    ("labels", SPECS),
    ("templateLabels", SPECS),
    ("commonAnnotations", SPECS),
    ("images", SPECS),
    ("replicas", SPECS),
    ("varReference", SPECS),
    ("nameReference", List(&Record(&[GVK, &[("fieldSpecs", SPECS)]]))),
]]);

/// The fields of all built-in generators and transformers.
pub(crate) const PLUGIN: Type = Record(&[
    HEAD,
    NAME,
    MARKS,
    SECRET,
    HELM_GLOBALS,
    CHART,
    &[
        ("fieldSpecs", SPECS),
        ("prefix", Text),
        ("suffix", Text),
        ("unsetOnly", Flag),
        ("setRoleBindingSubjects", Text),
        ("imageTag", IMAGE),
        ("replica", REPLICA),
        ("replacements", List(&REPLACEMENT)),
        ("jsonOp", Text),
        ("paths", TEXTS),
        ("patches", Text),
    ],
]);
pub(crate) const PATCH_PLUGIN: Type = Record(&[HEAD, PATCH, &[("jsonOp", Text)]]);
pub(crate) const GENERATOR_PLUGIN: Type = Record(&[HEAD, NAME, GENERATOR, SECRET]);

/// How kustomize decodes a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rigour {
    /// A kustomization.
    Strict,
    /// A number will do for a string.
    KnownFields,
    /// Unknown fields are skipped too.
    Loose,
}

pub(crate) struct Checker<'p> {
    pub rigour: Rigour,
    pub problems: &'p mut Vec<Problem>,
}

impl Checker<'_> {
    /// Whether the node, which stands under `name`, can be kept.
    pub fn check(&mut self, node: &mut Node, wanted: Type, name: &str) -> bool {
        let is_scalar = node.as_scalar().is_some();
        match (wanted, &mut node.data) {
            (Text, Data::Scalar(it)) if it.tag == Tag::Null => *node = Node::string("", &node.span),
            (Text, Data::Scalar(it)) if it.tag == Tag::String || self.rigour != Rigour::Strict => {
                it.tag = Tag::String;
            }
            (_, Data::Scalar(it)) if it.tag == Tag::Null => return false,
            (Flag, Data::Scalar(it)) if it.tag == Tag::Bool => {}
            (Integer, Data::Scalar(it)) if it.tag == Tag::Int => it.normalize(),
            (Any, Data::Map(_)) => {}
            (Table, Data::Map(all)) => {
                all.retain_mut(|it| self.check(&mut it.value, Text, &it.key))
            }
            (List(item), Data::List(all)) => all.retain_mut(|it| self.check(it, *item, name)),
            (Record(fields), Data::Map(all)) => all.retain_mut(|it| self.field(it, fields)),
            _ => {
                let needed = match wanted {
                    Text => "a string",
                    Flag => "`true` or `false`",
                    Integer => "an integer",
                    List(_) => "a list",
                    Table | Any | Record(_) => "a map",
                };
                let message = format!("`{name}` needs {needed} here, not {}", node.shape());
                let mut problem = ProblemKind::Field.at(&node.span, message);
                problem.help = (is_scalar && matches!(wanted, Text)).then(|| "quote it".into());
                self.problems.push(problem);
                return false;
            }
        }
        true
    }

    fn field(&mut self, entry: &mut Entry, groups: &[Fields]) -> bool {
        let fields = || groups.iter().copied().flatten();
        let Some((name, wanted)) = fields().find(|it| it.0.eq_ignore_ascii_case(&entry.key)) else {
            if self.rigour != Rigour::Loose {
                let message = format!("kustomize knows no field `{}` here", entry.key);
                let problem = ProblemKind::Field.at(&entry.span, message);
                self.problems.push(problem.suggesting(&entry.key, fields().map(|it| it.0)));
            }
            return false;
        };
        (*name).clone_into(&mut entry.key);
        !entry.value.is_null() && self.check(&mut entry.value, *wanted, name)
    }
}

pub(crate) fn is_component(kustomization: &Node) -> bool {
    kustomization.text_at("kind") == "Component"
}

/// What is wrong with the `kind` or the `apiVersion`.
pub(crate) fn head_problem(kustomization: &Node) -> Option<Problem> {
    let wanted = match kustomization.text_at("kind") {
        "" | "Kustomization" => "kustomize.config.k8s.io/v1beta1",
        "Component" => "kustomize.config.k8s.io/v1alpha1",
        _ => {
            let message = "`kind` must be `Kustomization` or `Component`";
            return Some(ProblemKind::Field.at(kustomization.span_at("kind"), message));
        }
    };
    let version = kustomization.given("apiVersion").filter(|it| it.text() != wanted)?;
    Some(ProblemKind::Field.at(&version.span, format!("`apiVersion` must be `{wanted}`")))
}

pub(crate) fn is_empty(kustomization: &Node) -> bool {
    kustomization.entries().iter().all(|Entry { key, value, .. }| {
        key == "apiVersion"
            || key == "kind"
            || value.as_scalar().is_some_and(|it| it.text.is_empty())
    })
}

/// Adds fields to a kustomization. Lists grow, and other values are replaced.
pub(crate) fn extend(kustomization: &mut Node, additions: &Node) {
    for Entry { key, span, value, .. } in additions.entries() {
        match kustomization.get_mut(key).map(|known| &mut known.data) {
            Some(Data::List(items)) => items.extend_from_slice(value.items()),
            _ => kustomization.set(key, span, value.clone()),
        }
    }
}
