//! What `helm template` prints.

use std::error::Error;
use std::path::Path;

use source::Severity;
use source::display_path;
use template::Mode;
use value::Arena;

use super::capabilities::Capabilities;
use super::documents::{self, Role};
use super::error::FlagError;
use super::files::whole_file;
use super::given::Given;
use super::glob::{Dialect, Glob};
use super::render::{Render, Renderer, Request};
use super::{HelmVersion, Install, blame, load};
use crate::{Problem, ProblemKind};

/// The order in which Helm installs kinds. Only Helm 4 knows the last two.
const INSTALL_ORDER: &[&str] = &[
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

#[derive(Clone, Default)]
pub struct OutputOptions {
    pub include_crds: bool,
    pub skip_tests: bool,
    pub no_hooks: bool,
    pub show_only: Vec<String>,
}

pub struct Printed {
    pub text: Vec<u8>,
    /// It holds a key or certificate that only has the right shape.
    pub has_stand_in: bool,
}

struct Entry<'a> {
    path: &'a str,
    text: &'a [u8],
    kind: String,
    role: Role,
}

/// Renders a chart as `helm template` does, or says why Helm would not.
pub fn template(
    path: &Path,
    install: &Install,
    kube_version: Option<&str>,
    options: &OutputOptions,
) -> Result<Printed, Vec<Problem>> {
    let general = |error: &dyn Error| {
        vec![Problem::metadata(whole_file(display_path(path)), error.to_string())]
    };
    let load::Loaded { chart, mut problems } =
        load::load_for(&source::FileSystem::default(), path, path, install)
            .map_err(|it| general(&it))?;
    let given = Given::new(install, &mut problems).map_err(|it| general(&it))?;
    let declared = |problem: &Problem| {
        chart
            .iter()
            .flat_map(|chart| chart.metadata.dependencies())
            .any(|dependency| dependency.span == problem.span)
    };
    problems.retain(|problem| problem.severity == Severity::Error || declared(problem));
    let Some(chart) = chart.filter(|_| problems.is_empty()) else {
        return Err(problems
            .into_iter()
            .map(|problem| Problem { severity: Severity::Error, ..problem })
            .collect());
    };
    let (metadata, capabilities) =
        (&chart.metadata, Capabilities::claimed(install.helm, kube_version));
    if metadata.is_library() {
        return Err(vec![Problem::metadata(
            metadata.span.clone(),
            "a library chart cannot be rendered by itself",
        )]);
    }
    if !metadata.admits(capabilities.plain_version()) {
        let message = format!("`kubeVersion` excludes Kubernetes {}", capabilities.plain_version());
        return Err(vec![Problem::new(
            ProblemKind::KubeVersion,
            Severity::Error,
            metadata.kube_version_span.clone(),
            message,
        )]);
    }
    install.check_release_name().map_err(|it| general(&it))?;
    let (renderer, arena) = (Renderer::new(chart, given, install.helm), Arena::new());
    let request = Request {
        release_name: install.release_name(),
        namespace: install.namespace(),
        is_upgrade: install.is_upgrade,
        capabilities: &capabilities,
        api_versions: &install.api_versions,
        invented: &[],
        mode: Mode::Strict,
    };
    let render = renderer
        .render(&arena, &request)
        .map_err(|error| vec![blame::bad_values(&renderer.chart, &error)])?;
    if let Some(problem) = first_failure(&render) {
        return Err(vec![Problem { severity: Severity::Error, ..problem }]);
    }
    let text = print(&render, &entries(&render, install.helm)?, options);
    let text = if options.show_only.is_empty() {
        text
    } else {
        only(&text, &options.show_only, install.helm).map_err(|it| general(&it))?
    };
    Ok(Printed { text, has_stand_in: render.used_stand_in })
}

fn first_failure(render: &Render) -> Option<Problem> {
    let schemas = render
        .helm
        .root
        .all()
        .into_iter()
        .filter_map(|instance| instance.chart.schema.as_ref()?.problem());
    let mut failures = schemas
        .filter(|problem| problem.severity == Severity::Error)
        .chain(render.violations.iter().map(blame::violation))
        .chain(render.files.iter().filter_map(|file| blame::syntax_error(file.template)))
        .chain(render.faults.iter().map(|fault| blame::fault(render, fault)));
    failures.next()
}

/// The documents, in Helm's order.
fn entries<'a>(render: &Render<'a>, helm: HelmVersion) -> Result<Vec<Entry<'a>>, Vec<Problem>> {
    let mut entries = Vec::new();
    for file in render.files.iter().filter(|file| !file.template.is_notes()) {
        let Some(output) = file.output else { continue };
        let text = output.as_bytes().unwrap_or_default();
        for range in documents::split(text, helm) {
            let document = documents::parse(&text[range.clone()])
                .map_err(|error| vec![blame::invalid_yaml(render, file, range.clone(), &error)])?;
            // Helm reads the field in any case, and prefers the one in lower case.
            let kinds =
                document.root().entries().filter(|(key, _)| key.eq_ignore_ascii_case("kind"));
            let kind =
                kinds.max_by_key(|(key, _)| *key).map_or("", |(_, kind)| kind.text()).to_owned();
            entries.push(Entry {
                path: file.path,
                text: &text[range],
                kind,
                role: documents::role(document.root()),
            });
        }
    }
    let known = &INSTALL_ORDER[..INSTALL_ORDER.len() - if helm == HelmVersion::V3 { 2 } else { 0 }];
    entries.sort_by_cached_key(|entry| {
        (
            known.iter().position(|kind| *kind == entry.kind).unwrap_or(known.len()),
            entry.kind.clone(),
            entry.path,
        )
    });
    Ok(entries)
}

fn print(render: &Render, entries: &[Entry], options: &OutputOptions) -> Vec<u8> {
    let add = |text: &mut Vec<u8>, path: &str, content: &[u8]| {
        [b"---\n# Source: ", path.as_bytes(), b"\n", content, b"\n"]
            .iter()
            .for_each(|part| text.extend_from_slice(part))
    };
    let mut text = Vec::new();
    for instance in render.helm.root.all().into_iter().filter(|_| options.include_crds) {
        instance.chart.crds().for_each(|(name, file)| {
            add(&mut text, &format!("{}/{name}", instance.path), &file.bytes)
        });
    }
    entries
        .iter()
        .filter(|entry| entry.role == Role::Resource)
        .for_each(|entry| add(&mut text, entry.path, entry.text));
    text.truncate(documents::trim(&text, 0..text.len()).end);
    text.push(b'\n');
    let is_shown = |role| matches!(role, Role::Hook { is_test } if !(options.no_hooks || (is_test && options.skip_tests)));
    entries
        .iter()
        .filter(|entry| is_shown(entry.role))
        .for_each(|entry| add(&mut text, entry.path, entry.text));
    text
}

/// The documents of the templates that `patterns` name.
fn only(text: &[u8], patterns: &[String], helm: HelmVersion) -> Result<Vec<u8>, FlagError> {
    let mut shown = Vec::new();
    for pattern in patterns {
        let (glob, before) = (Glob::new(pattern, Dialect::Path), shown.len());
        for document in documents::split(text, helm).map(|range| &text[range]) {
            let lines = String::from_utf8_lossy(document);
            let source = lines
                .lines()
                .find_map(|line| Some(line.split_once("# Source: ")?.1.split_once('/')?.1));
            if source.zip(glob.as_ref()).is_some_and(|(source, glob)| glob.matches(source)) {
                shown.extend([b"---\n", document, b"\n"].concat());
            }
        }
        if shown.len() == before {
            return Err(FlagError::ShowOnly(pattern.clone()));
        }
    }
    Ok(shown)
}
