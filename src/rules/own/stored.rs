//! The objects of a release as a server would show them to admission, when they are created.

use std::cell::OnceCell;

use expression::{Content, Data, Fields, NOT_RENDERED};
use kube::api::common::CommonKind;
use kube::api::{ApiKind, Crd, Scalar, Shape, Type};
use kube::{Object, Pod, Quantity, Release};
use serde_json::{Value as Json, json};
use yaml::Node;

use crate::rules::Context;
use crate::rules::api::custom::crd_of;
use crate::rules::api::custom::stored::{SeenBy, resource};

const SERVERS_FIELD: &str = "a field that the server sets";
const SET_BY_SERVER: Content = Content::Unknown(SERVERS_FIELD);
const SET_BY_CONTROLLER: Content = Content::Unknown("what a controller writes into a pod");

pub struct Store<'r, 'a> {
    pub release: &'r Release<'a>,
    pub objects: Vec<Stored<'a>>,
    all: OnceCell<Data<'a>>,
}

/// Its data is worked out when a rule first applies to it.
pub struct Stored<'a> {
    pub object: Object<'a>,
    /// Set where it stands for the pods of this template of `object`.
    pub template: Option<Pod<'a>>,
    crd: Option<Crd<'a>>,
    data: OnceCell<Data<'a>>,
}

impl<'r, 'a> Store<'r, 'a> {
    pub fn new(release: &'r Release<'a>, cx: &Context<'a>) -> Self {
        let sent = release.objects.iter().filter(|it| !it.is_component_configuration());
        let objects = sent.map(|object| Stored::new(*object, cx)).collect();
        Self { release, objects, all: OnceCell::new() }
    }

    /// All objects as one list.
    pub fn all(&self) -> &Data<'a> {
        self.all.get_or_init(|| match self.release.is_complete {
            true => Content::List(self.objects.iter().map(|it| it.data().clone()).collect()).into(),
            false => Content::Unknown("the part of the release that could not be rendered").into(),
        })
    }
}

impl<'a> Stored<'a> {
    pub fn new(object: Object<'a>, cx: &Context<'a>) -> Self {
        Self { object, template: None, crd: crd_of(&object, cx), data: OnceCell::new() }
    }

    /// The Pod that a workload's controller would create.
    pub fn pod(template: Pod<'a>) -> Self {
        let object = Object { api_version: "v1", kind: "Pod", ..template.owner };
        Self { object, template: Some(template), crd: None, data: OnceCell::new() }
    }

    /// Where a fault is shown that lies in no field.
    pub fn node(&self) -> Node<'a> {
        self.template.and_then(|pod| pod.spec.parent()).unwrap_or(self.object.node)
    }

    pub fn is_namespaced(&self) -> bool {
        let Object { api_version, kind, .. } = self.object;
        let built_in = || ApiKind::find(api_version, kind).map(|it| it.is_namespaced);
        let common = || CommonKind::find(api_version, kind).map(|it| it.is_namespaced);
        self.crd.map(Crd::is_namespaced).or_else(built_in).or_else(common).unwrap_or(true)
    }

    /// Such as `ingresses`. Without a CRD, it is taken to follow Kubernetes' convention.
    pub fn resource(&self) -> String {
        let common = || CommonKind::find(self.object.api_version, self.object.kind);
        if let Some(plural) = self.crd.map(Crd::plural).or_else(|| Some(common()?.plural)) {
            return plural.to_owned();
        }
        let kind = self.object.kind.to_lowercase();
        match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
            Some(stem) => format!("{stem}ies"),
            None if kind == "endpoints" => kind,
            None if ["s", "x", "ch", "sh"].iter().any(|end| kind.ends_with(end)) => kind + "es",
            None => kind + "s",
        }
    }

    pub fn data(&self) -> &Data<'a> {
        self.data.get_or_init(|| {
            let mut data = match (self.template, self.crd) {
                (Some(Pod { metadata, spec, .. }), _) => {
                    let mut pod = json!({"apiVersion": "v1", "kind": "Pod"});
                    (pod["metadata"], pod["spec"]) = (metadata.to_json(), spec.to_json());
                    self.built_in(pod)
                }
                _ if self.object.is_built_in() => self.built_in(self.object.node.to_json()),
                (_, Some(crd)) => resource(&self.object, crd, SeenBy::Policy),
                _ => Data::of(self.object.node),
            };
            data.set_default("metadata", Content::map([]));
            data.get_mut("metadata").into_iter().for_each(|it| self.complete_metadata(it));
            data
        })
    }

    fn built_in(&self, written: Json) -> Data<'a> {
        let schema =
            ApiKind::find(self.object.api_version, self.object.kind).and_then(ApiKind::schema);
        let shape = schema.map_or(Shape::Any, Shape::Object);
        let mut data = placed(kube::defaults::with_defaults(written), self.node(), &shape);
        if schema.is_some_and(|schema| schema.field("status").is_some()) {
            data.set(
                "status",
                Content::Map(Fields { hidden: Some(SERVERS_FIELD), ..Fields::default() }),
            );
        }
        if let (Some(spec), "Service") = (data.get_mut("spec"), self.object.kind)
            && self.object.spec().get("type").text() != "ExternalName"
        {
            for key in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
                spec.set_default(key, SET_BY_SERVER);
            }
        }
        data
    }

    fn complete_metadata(&self, metadata: &mut Data<'a>) {
        let Object { kind, name, namespace, .. } = self.object;
        if self.template.is_some() {
            for key in ["name", "generateName", "ownerReferences"] {
                metadata.set(key, SET_BY_CONTROLLER);
            }
        }
        for key in ["name", "uid", "creationTimestamp", "generation", "managedFields"] {
            metadata.set_default(key, SET_BY_SERVER);
        }
        if self.is_namespaced() {
            metadata.set_default("namespace", text(namespace));
        } else if let Content::Map(fields) = &mut metadata.content {
            fields.known.remove("namespace");
        }
        if kind == "Namespace" {
            metadata.set_default("labels", Content::map([]));
            metadata.get_mut("labels").into_iter().for_each(|it| it.set(NAME_LABEL, text(name)));
        }
    }
}

/// The label that each Namespace gets.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

pub fn text(text: &str) -> Content<'_> {
    if text.contains(source::UNKNOWN) {
        Content::Unknown(NOT_RENDERED)
    } else {
        Content::text(text)
    }
}

/// Joins what the server made of a node with where each part of that is written.
fn placed<'a>(stored: Json, node: Node<'a>, shape: &Shape) -> Data<'a> {
    let content = match (stored, shape) {
        _ if node.is_unknown() && !node.is_map() => Content::Unknown(NOT_RENDERED),
        (Json::Object(entries), _) => {
            let known = entries.into_iter().map(|(key, value)| {
                let inner = match shape {
                    Shape::Object(schema) => schema.field(&key).map_or(&Shape::Any, |it| &it.shape),
                    Shape::Map(inner) => inner,
                    _ => &Shape::Any,
                };
                let data = placed(value, written(node, &key), inner);
                (key.into(), data)
            });
            let hidden = node.is_unknown().then_some(NOT_RENDERED);
            Content::Map(Fields { known: known.collect(), hidden })
        }
        (Json::Array(items), _) => {
            let inner = if let Shape::List(inner) = shape { inner } else { &Shape::Any };
            let nodes = node.items().chain(std::iter::repeat(node));
            Content::List(
                items.into_iter().zip(nodes).map(|(it, at)| placed(it, at, inner)).collect(),
            )
        }
        (amount, Shape::Scalar(Scalar::Quantity)) => {
            let amount = amount.as_str().map_or_else(|| amount.to_string(), str::to_owned);
            Content::text(Quantity::canonical(&amount).unwrap_or(amount))
        }
        (Json::Null, Shape::Scalar(Scalar::String | Scalar::Bytes)) => Content::text(""),
        (Json::Null, _) => Content::Null,
        (Json::Bool(truth), _) => Content::Bool(truth),
        (Json::Number(number), _) => match number.as_i64().or(node.as_int()) {
            Some(whole) => Content::Int(whole),
            None => Content::Double(number.as_f64().unwrap_or_default()),
        },
        (Json::String(text), _) => Content::text(text),
    };
    let mut data = Data { place: Some(node), content };
    if let Shape::Object(schema) = shape {
        plain_structs(schema).iter().for_each(|key| data.set_default(key, Content::map([])));
    }
    data
}

/// A Secret's `stringData` goes into its `data`.
fn written<'a>(map: Node<'a>, key: &str) -> Node<'a> {
    let plain = match (map.name(), key) {
        ("data", _) => map.parent().map(|secret| secret.get("stringData").get(key)),
        (_, "data") if !map.get(key).is_set() => Some(map.get("stringData")),
        _ => None,
    };
    plain.filter(|it| it.is_set()).unwrap_or_else(|| map.get(key))
}

/// The fields that are no pointers in Go, so that they are there even when empty.
fn plain_structs(schema: &Type) -> &'static [&'static str] {
    match schema.name() {
        "Container" | "EphemeralContainer" | "PersistentVolumeClaimSpec" => &["resources"],
        "PodTemplateSpec" | "JobTemplateSpec" => &["metadata"],
        _ => &[],
    }
}
