use kube::api::ApiKind;
use kube::api::common::CommonKind;
use kube::{Minors, Object, Release};
use rustc_hash::FxHashSet;
use source::suggest;

use super::custom;
use super::wording::quoted;
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "unavailable-api",
    family: Family::Api,
    severity: Severity::Error,
    summary: "A target does not serve this kind in this API version",
    page: include_str!("../../../rules/unavailable-api.md"),
    check: Check::Release(note_absent_crds),
};

/// Finds the kind of an object in a built-in group, and reports the targets that lack it.
pub fn resolve<'a>(object: &Object<'a>, cx: &mut Context<'a>) -> Option<&'static ApiKind> {
    let Some(kind) = ApiKind::find(object.api_version, object.kind) else {
        report_unknown(object, cx);
        return None;
    };
    // Whoever turns on a feature that needs a new API turns that on too.
    let is_opt_in = kind.served.is_empty()
        && !kind.known.contains(Minors::OLDEST)
        && !(kind.known & cx.targets).is_empty();
    let mut report = |minors: Minors, when: &dyn Fn() -> String, help: &dyn Fn() -> String| {
        if !(cx.targets & minors).is_empty() {
            let message = format!("`{}` {} is not served {}", kind.api_version, kind.kind, when());
            let report = cx.report(&RULE, object.node.get("apiVersion"), message);
            report.help(help()).remedy(Remedy::ApiVersion(kind.api_version.into())).on(minors);
            if is_opt_in {
                report.by_choice();
            }
        }
    };
    match (kind.served.oldest(), kind.served.newest()) {
        (Some(first), Some(last)) => {
            let (before, after) = (Minors::before(first), Minors::since(last + 1));
            report(before, &|| format!("before 1.{first}"), &|| predecessor(kind, first));
            report(after, &|| format!("since 1.{}", last + 1), &|| replacement(object));
        }
        _ if kind.known.contains(Minors::OLDEST) && kind.schema().is_some() => {
            report(Minors::ALL, &|| format!("since 1.{}", Minors::OLDEST), &|| replacement(object));
        }
        _ => report(Minors::ALL, &|| "by default".to_owned(), &|| {
            let by_choice = format!("servers of {} have it behind `--runtime-config`", kind.known);
            ApiKind::preferred(kind.kind).map_or(by_choice, |_| replacement(object))
        }),
    }
    Some(kind)
}

fn predecessor(kind: &ApiKind, first: u8) -> String {
    let is_older = |it: &&ApiKind| it.kind == kind.kind && it.served.contains(first - 1);
    match ApiKind::all().iter().rfind(is_older) {
        Some(older) => {
            format!("require 1.{first}, or use `{}` on older clusters", older.api_version)
        }
        None => format!("require 1.{first}, or leave it out on older clusters"),
    }
}

/// What to write instead, with all that the move takes.
pub fn replacement(object: &Object) -> String {
    let Some(next) = ApiKind::preferred(object.kind) else { return "leave it out".to_owned() };
    let changes = match object.kind {
        "PodSecurityPolicy" => {
            return "nothing replaces it: label the namespace for Pod Security Admission"
                .to_owned();
        }
        "Endpoints" => return "use a `discovery.k8s.io/v1` EndpointSlice".to_owned(),
        _ if next.api_version == object.api_version => return "leave it out".to_owned(),
        "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet"
            if !object.spec().get("selector").is_set() =>
        {
            ", where `spec.selector` is required"
        }
        "Ingress" => {
            ", where a path needs `pathType`, and a backend `service.name` and `service.port`"
        }
        "HorizontalPodAutoscaler" if object.api_version.ends_with("v2beta1") => {
            ", where each metric has a `target`"
        }
        "CustomResourceDefinition" => ", where each item of `versions` needs a `schema`",
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            ", where `sideEffects` and `admissionReviewVersions` are required"
        }
        _ => "",
    };
    let since = next.served.oldest().filter(|first| *first > Minors::OLDEST);
    let since = since.map(|first| format!(" (since 1.{first})")).unwrap_or_default();
    format!("use `{}`{since}{changes}", next.api_version)
}

fn report_unknown<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    let (api_version, kind) = (quoted(object.api_version), quoted(object.kind));
    let near = suggest::nearest(object.kind, ApiKind::all().iter().map(|it| it.kind));
    let (key, help) = match (ApiKind::preferred(object.kind), near) {
        (Some(known), _) => ("apiVersion", format!("use `{}`", known.api_version)),
        (None, Some(near)) => ("kind", format!("did you mean `{near}`?")),
        (None, None) => ("kind", "a custom resource needs the group of its CRD".to_owned()),
    };
    let message = format!("no Kubernetes version serves {kind} in {api_version}");
    let remedy = match key {
        "kind" => Remedy::slip(object.kind, ApiKind::all().iter().map(|it| it.kind)),
        _ => Some(Remedy::ApiVersion(object.api_version.into())),
    };
    cx.report(&RULE, object.node.get(key), message).help(help).remedy(remedy);
}

/// A built-in kind in a group that is a slip of its own, such as `rbac.authorization.k8s.io`
/// without its `.io`, only looks like a custom resource.
pub fn is_slip_of_built_in<'a>(object: &Object<'a>, cx: &mut Context<'a>) -> bool {
    let is_slip = is_near_built_in(object);
    if is_slip {
        report_unknown(object, cx);
    }
    is_slip
}

fn is_near_built_in(object: &Object) -> bool {
    let group = object.group();
    let is_near = |own: &str| {
        let short = own.split('.').next().unwrap_or(own);
        own.starts_with(group)
            || group.strip_prefix(short) == Some(".k8s.io")
            || strsim::osa_distance(own, group) <= 1
    };
    let of_kind = ApiKind::all().iter().filter(|it| it.kind == object.kind);
    of_kind.map(|it| it.api_version.split_once('/').map_or("core", |it| it.0)).any(is_near)
}

/// One note for each kind of custom resource that cannot be checked.
fn note_absent_crds<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let mut noted = FxHashSet::default();
    for object in release.objects.iter().filter(|it| !it.is_built_in() && !it.kind.is_empty()) {
        let (group, kind) = (object.group(), object.kind);
        if noted.insert((group, kind))
            && custom::crd_of(object, cx).is_none()
            && CommonKind::find(object.api_version, kind).is_none()
            && !is_near_built_in(object)
            && !object.is_component_configuration()
        {
            let defined = cx.settings.crds.kinds_in(group).chain(cx.input_crds.kinds_in(group));
            let common: Vec<&str> = CommonKind::names_in(group).collect();
            let near = suggest::nearest(kind, defined.chain(common.iter().copied()));
            let near = near.filter(|_| !common.contains(&kind));
            let message = format!(
                "no CRD for `{kind}` of `{group}` is at hand, so its fields are not checked"
            );
            let report = cx.report(&RULE, object.node.get("kind"), message);
            match near {
                Some(near) => {
                    report.severity(Severity::Warning).help(format!("did you mean `{near}`?"))
                }
                None => report
                    .severity(Severity::Note)
                    .help("the cluster must have it; give it with `--crds`"),
            };
        }
    }
}
