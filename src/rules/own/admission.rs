//! Puts each object to the policies that match it, as a server does when it is created.

use std::sync::Arc;

use expression::{Content, Data, Fields, Input, Stop};
use kube::Object;
use source::suggest;
use yaml::Node;

use super::Flaw;
use super::matching::{self, Match};
use super::policy::{BINDING, POLICY, Policy, PolicyFile, Written};
use super::stored::{NAME_LABEL, Store, Stored, text};
use super::test::Trial;
use crate::diagnostic::Severity;
use crate::rules::Context;
use crate::rules::api::custom::version_of;

const ABSENT_NAMESPACE: &str = "its Namespace, which is in neither the input nor the policy files";
const ABSENT_PARAMS: &str = "its params, which are in neither the input nor the policy files";

/// All that `--policy` names.
#[derive(Default)]
pub struct Admission {
    files: Vec<Arc<PolicyFile>>,
}

/// A policy under one binding. Without any, `binding` is an absent node.
#[derive(Clone, Copy)]
struct Bound<'a> {
    policy: &'a Policy,
    spec: Node<'a>,
    binding: Node<'a>,
}

/// The objects that a policy can look up. Those of the policy files come first.
struct Cluster<'s, 'a> {
    objects: Vec<&'s Stored<'a>>,
    namespaces: Vec<&'s Stored<'a>>,
}

impl Admission {
    pub fn new(files: Vec<Arc<PolicyFile>>) -> Result<Self, Flaw> {
        let admission = Self { files };
        let mut names = Vec::new();
        for (written, policy) in admission.objects().filter(|(_, it)| it.kind == POLICY) {
            if names.contains(&policy.name) {
                let message = format!("there are two policies named `{}`", policy.name);
                return Err(written.flaw(policy.metadata().get("name"), message));
            }
            names.push(policy.name);
        }
        for (written, binding) in admission.objects().filter(|(_, it)| it.kind == BINDING) {
            let node = binding.spec().get("policyName");
            if !names.contains(&node.text()) {
                let near = suggest::nearest(node.text(), names.iter().copied());
                let help = near.map(|near| format!(": did you mean `{near}`?")).unwrap_or_default();
                let message = format!("no policy file has a policy named `{}`{help}", node.text());
                return Err(written.flaw(node, message));
            }
        }
        Ok(admission)
    }

    pub fn is_empty(&self) -> bool {
        self.files.iter().all(|file| file.policies.is_empty())
    }

    fn objects(&self) -> impl Iterator<Item = (&Written, Object<'_>)> {
        let documents = self.files.iter().flat_map(|file| &file.documents);
        documents.flat_map(|written| written.objects().into_iter().map(move |it| (written, it)))
    }

    fn bound(&self) -> Vec<Bound<'_>> {
        let of_kind =
            |kind| self.objects().filter(move |(_, it)| it.kind == kind).map(|(_, it)| it.spec());
        let (policies, mut all) = (self.files.iter().flat_map(|file| &file.policies), Vec::new());
        let bindings: Vec<Node> = of_kind(BINDING).collect();
        for (policy, spec) in policies.zip(of_kind(POLICY)) {
            let own = bindings.iter().filter(|it| it.get("policyName").text() == policy.rule.name);
            let absent = own.clone().next().is_none().then(|| spec.get("binding"));
            all.extend(own.copied().chain(absent).map(|binding| Bound { policy, spec, binding }));
        }
        all
    }

    pub(super) fn check<'a>(&'a self, store: &Store<'_, 'a>, cx: &mut Context<'a>) {
        let given: Vec<Stored> =
            self.objects().map(|(_, object)| Stored::new(object, cx)).collect();
        let objects: Vec<&Stored> = given.iter().chain(&store.objects).collect();
        let namespaces =
            objects.iter().filter(|it| it.object.kind == "Namespace").copied().collect();
        let (cluster, bound) = (Cluster { objects, namespaces }, self.bound());
        let templates =
            store.release.pods.iter().filter(|pod| !pod.is_embedded && pod.owner.kind != "Pod");
        let pods: Vec<Stored> = templates.map(|pod| Stored::pod(*pod)).collect();
        // A server keeps policies from locking themselves in.
        let is_exempt = |it: &&Stored| it.object.kind == POLICY || it.object.kind == BINDING;
        for stored in store.objects.iter().chain(&pods).filter(|it| !is_exempt(it)) {
            let resource = stored.resource();
            bound.iter().for_each(|it| it.admit(stored, &resource, &cluster, cx));
        }
    }
}

impl<'a> Bound<'a> {
    fn admit(
        self,
        stored: &Stored<'a>,
        resource: &str,
        cluster: &Cluster<'_, 'a>,
        cx: &mut Context<'a>,
    ) {
        let constraints = [self.spec.get("matchConstraints"), self.binding.get("matchResources")];
        let by_rules =
            |all: Match, it: &Node| all.and(|| matching::by_rules(*it, stored, resource));
        let matched = constraints.iter().fold(Match::Yes, by_rules);
        if matched == Match::No {
            return;
        }
        let namespace = cluster.namespace_of(stored);
        let selected = match stored.object.kind {
            "Namespace" => Some(stored.data()),
            _ => stored.is_namespaced().then_some(&namespace),
        };
        let matched = constraints.iter().fold(matched, |all, it| {
            let by_namespace =
                |labelled| matching::by_labels(it.get("namespaceSelector"), labelled);
            all.and(|| matching::by_labels(it.get("objectSelector"), stored.data()))
                .and(|| selected.map_or(Match::Yes, by_namespace))
        });
        if matched == Match::No {
            return;
        }
        let (request, null) = (request(stored, resource), Content::Null.into());
        let authorizer = Content::Unknown("`authorizer`, which only a cluster has").into();
        for params in self.params(stored, cluster) {
            let inputs = [
                Input::subject("object", stored.data()),
                Input::beside("oldObject", &null),
                Input::beside("request", &request),
                Input::beside("params", &params),
                Input::beside("namespaceObject", &namespace),
                Input::beside("authorizer", &authorizer),
            ];
            self.judge(stored, matched, &inputs, cx);
        }
    }

    fn judge(
        self,
        stored: &Stored<'a>,
        mut matched: Match,
        inputs: &[Input<'_, 'a>],
        cx: &mut Context<'a>,
    ) {
        let mut failed = None;
        for condition in &self.policy.conditions {
            let outcome = condition.expression.test(inputs);
            match outcome.result {
                Ok(true) => {}
                Ok(false) => return,
                Err(Stop::Unknown(what)) => matched = matched.and(|| Match::Open(what)),
                Err(stop) => failed = failed.or(Some((condition, outcome.last, stop))),
            }
        }
        let mut actions = self.binding.get("validationActions").items();
        let denies = self.binding.is_absent() || actions.any(|action| action.text() == "Deny");
        let trial = Trial {
            rule: self.policy.rule,
            severity: if denies { Severity::Error } else { Severity::Warning },
            subject: stored.node(),
            fails_closed: self.spec.get("failurePolicy").text() != "Ignore",
            doubt: if let Match::Open(what) = matched { Some(what) } else { None },
        };
        match failed {
            Some((test, last, stop)) => {
                trial.stop(last.unwrap_or(trial.subject), &test.message, stop, cx)
            }
            None => self.policy.validations.iter().for_each(|test| trial.run(test, inputs, cx)),
        }
    }

    /// The object must pass under each. The cluster may hold those that are not found here.
    fn params(self, stored: &Stored, cluster: &Cluster<'_, 'a>) -> Vec<Data<'a>> {
        let (kind, wanted) = (self.spec.get("paramKind"), self.binding.get("paramRef"));
        if !kind.is_set() || (self.binding.is_set() && !wanted.is_set()) {
            return vec![Content::Null.into()];
        }
        let namespace = wanted.get("namespace").as_str().filter(|it| !it.is_empty());
        let is_wanted = |it: &&&Stored| {
            it.object.kind == kind.get("kind").text()
                && it.object.api_version == kind.get("apiVersion").text()
                && wanted.is_set()
                && (!it.is_namespaced()
                    || it.object.namespace == namespace.unwrap_or(stored.object.namespace))
                && ["", it.object.name].contains(&wanted.get("name").text())
                && matching::by_labels(wanted.get("selector"), it.data()) == Match::Yes
        };
        let found: Vec<_> =
            cluster.objects.iter().filter(is_wanted).map(|it| it.data().clone()).collect();
        if found.is_empty() { vec![Content::Unknown(ABSENT_PARAMS).into()] } else { found }
    }
}

impl<'a> Cluster<'_, 'a> {
    /// Of one that is not at hand, only the name is known.
    fn namespace_of(&self, stored: &Stored<'a>) -> Data<'a> {
        let name = stored.object.namespace;
        let partly = |key: &'a str, value: Content<'a>| Fields {
            known: [(key.into(), value.into())].into(),
            hidden: Some(ABSENT_NAMESPACE),
        };
        if !stored.is_namespaced() {
            return Content::Null.into();
        }
        if let Some(found) = self.namespaces.iter().find(|it| it.object.name == name) {
            return found.data().clone();
        }
        let mut metadata = partly("labels", Content::Map(partly(NAME_LABEL, text(name))));
        metadata.known.insert("name".into(), text(name).into());
        Content::Map(partly("metadata", Content::Map(metadata))).into()
    }
}

fn request<'a>(stored: &Stored<'a>, resource: &str) -> Data<'a> {
    let object = stored.object;
    let versioned = |key, value| {
        Content::map([
            ("group", text(object.group())),
            ("version", text(version_of(&object))),
            (key, value),
        ])
    };
    let kind = versioned("kind", text(object.kind));
    let resource = versioned("resource", Content::text(resource.to_owned()));
    let name = stored.data().get("metadata").and_then(|metadata| metadata.get("name"));
    let mut request = Data::from(Content::map([
        ("operation", text("CREATE")),
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("name", name.map_or(Content::Null, |name| name.content.clone())),
        ("dryRun", Content::Bool(false)),
        ("options", Content::Unknown("`request.options`, which only a cluster has")),
        ("uid", Content::Unknown("`request.uid`, which only a cluster has")),
        ("userInfo", Content::Unknown("`request.userInfo`, which only a cluster has")),
    ]));
    if stored.is_namespaced() {
        request.set("namespace", text(object.namespace));
    }
    request
}
