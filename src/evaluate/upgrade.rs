//! Renders one scenario as an install of the old chart and an upgrade to the new one, and runs the
//! rules on the two sets of documents.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use helm::{Cluster, Install, Lookup, Render, Renderer, Request, blame};
use kube::api::ApiKind;
use kube::defaults::with_defaults;
use kube::{Minors, Object};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::{Value as Json, json};
use template::{FaultKind, Mode};
use value::{Arena, Marks};
use yaml::Document;

use super::crds::ChartCrds;
use super::documents::{Checks, Origins};
use super::locate::Trail;
use super::parsed::{DocumentCache, Parsed};
use super::rendered::{Placed, Rendered};
use super::{ChartEvaluator, Knob, Scenario, View};
use crate::diagnostic::Finding;
use crate::rules::upgrade::{Revision, Role, Upgrade, outlasts_install, upgrade_refused};
use crate::rules::{Mark, Report, Settings, TextSources, Traceable, check_upgrade};

struct Side<'c> {
    renderer: &'c Renderer,
    parsed: DocumentCache,
    crds: ChartCrds<'c>,
}

pub struct UpgradeEvaluator<'c> {
    /// That of the new chart.
    plain: &'c ChartEvaluator<'c>,
    install: &'c Install,
    settings: &'c Settings,
    old: Side<'c>,
    new: Side<'c>,
    /// The pairs of texts between which nothing was found, by their hash.
    harmless: Mutex<FxHashSet<u64>>,
}

/// What one scenario shows of an upgrade.
#[derive(Default)]
pub struct Step {
    pub findings: Vec<Finding>,
    /// The minors on which the old chart installs.
    pub installs_on: Minors,
    /// The old chart lacks a dependency, or has a document that does not parse.
    pub is_partial: bool,
}

impl<'c> UpgradeEvaluator<'c> {
    pub fn new(
        old: &'c Renderer,
        plain: &'c ChartEvaluator<'c>,
        install: &'c Install,
        settings: &'c Settings,
    ) -> Self {
        let side = |renderer: &'c Renderer| Side {
            renderer,
            parsed: DocumentCache::default(),
            crds: ChartCrds::new(&renderer.chart),
        };
        let (old, new) = rayon::join(|| side(old), || side(plain.renderer));
        Self { plain, install, settings, old, new, harmless: Mutex::default() }
    }

    /// Renders once for each class of targets that either chart tells apart.
    pub fn evaluate(&self, scenario: &Scenario) -> Step {
        let (mut step, mut left) = (Step::default(), self.plain.targets.minors);
        let invented = scenario.assignments();
        let api_versions: Vec<String> =
            self.install.api_versions.iter().chain(scenario.api_versions()).cloned().collect();
        let text = |knob| scenario.get(&knob).and_then(Json::as_str);
        while let Some(minor) = left.newest() {
            let request = Request {
                release_name: text(Knob::ReleaseName).unwrap_or(self.install.release_name()),
                namespace: text(Knob::Namespace).unwrap_or(self.install.namespace()),
                is_upgrade: false,
                capabilities: self.plain.capabilities(minor, View::Served),
                api_versions: &api_versions,
                invented: &invented,
                mode: Mode::Tolerant,
            };
            left = left - self.compare(&request, minor, left, &mut step).unwrap_or(left);
        }
        step
    }

    /// Gives those of `minors` that it has dealt with, or `None` if the values do not merge.
    fn compare(
        &self,
        request: &Request,
        minor: u8,
        minors: Minors,
        step: &mut Step,
    ) -> Option<Minors> {
        let (arena, helm) = (Arena::new(), self.new.renderer.helm);
        let before = self.old.renderer.render(&arena, request).ok()?;
        let minors = self.alike(&before, minor, minors);
        let is_explored = !request.invented.is_empty();
        if !before.faults.is_empty() || (is_explored && !before.violations.is_empty()) {
            return Some(minors);
        }
        let mut old = Rendered::new(&before, &self.old.parsed, helm);
        if !old.broken.is_empty() {
            return Some(minors);
        }
        let (old_crds, _) = self.old.crds.with(&old.documents);
        let old_templated = old.documents.len();
        self.old.crds.add_files(&mut old);
        let installed = Installed::of(&old, old_templated, request);

        let upgrading = Request { is_upgrade: true, ..*request };
        let after =
            self.new.renderer.render_over(Some(Arc::new(installed)), &arena, &upgrading).ok()?;
        let minors = self.alike(&after, minor, minors);
        let mut new = Rendered::new(&after, &self.new.parsed, helm);
        let (new_crds, _) = self.new.crds.with(&new.documents);
        let new_templated = new.documents.len();
        self.new.crds.add_files(&mut new);
        step.installs_on |= minors;
        step.is_partial |= !old.is_complete;
        let stops = self.stops(&after, request, &arena);
        step.findings.extend(stops.into_iter().map(|finding| finding.on(minors)));

        let revision = |rendered, templated, crds| {
            let objects = with_roles(rendered, templated, request.namespace);
            Revision::new(objects, crds, rendered.is_complete)
        };
        let upgrade = Upgrade {
            old: revision(&old, old_templated, &old_crds),
            new: revision(&new, new_templated, &new_crds),
            helm,
            release_name: request.release_name,
            namespace: request.namespace,
            changes: Vec::new(),
        };
        step.findings.extend(self.check(upgrade, &Both { old: &old, new: &new }, minors));
        Some(minors)
    }

    /// Those of `minors` for which a render on `minor` stands.
    fn alike<'a>(&'a self, render: &Render<'a>, minor: u8, minors: Minors) -> Minors {
        let helm = self.new.renderer.helm;
        let holds = |other| render.holds_on(self.plain.capabilities(other, View::Served), helm);
        minors.iter().filter(|&other| other == minor || holds(other)).collect()
    }

    /// What stops the upgrade's render, but for faults that an install has too.
    fn stops(&self, after: &Render, install: &Request, arena: &Arena) -> Vec<Finding> {
        // What follows the first may only be its echo.
        let fault = after.faults.iter().find(|it| it.kind != FaultKind::Limit);
        let fault = fault.map(|it| (blame::fault(after, it), blame::is_refusal(it)));
        let is_news = |(problem, is_refusal): &(helm::Problem, bool)| {
            *is_refusal
                || self.new.renderer.render(arena, install).is_ok_and(|plain| {
                    plain.faults.iter().all(|it| blame::fault(&plain, it).span != problem.span)
                })
        };
        // `values-schema` reports those of the given values.
        let violations = after.violations.iter().filter(|_| !install.invented.is_empty());
        let stops = violations.map(|it| (blame::violation(it), true)).chain(fault.filter(is_news));
        stops
            .map(|(problem, is_refusal)| upgrade_refused::stopped_render(problem, is_refusal))
            .collect()
    }

    fn check<'a>(&'a self, upgrade: Upgrade<'a>, both: &'a Both, targets: Minors) -> Vec<Finding> {
        let harmless = || self.harmless.lock();
        let compared = std::cell::RefCell::new(Vec::new());
        let is_news = |old: &Object, new: &Object| {
            let texts @ [before, after] = [old, new].map(|it| it.node.document().source());
            let hash = || FxBuildHasher.hash_one((texts, new.node.range(), targets));
            let hash = (before != after).then(hash).filter(|hash| !harmless().contains(hash));
            let document = std::ptr::from_ref(new.node.document());
            hash.map(|hash| compared.borrow_mut().push((document, hash))).is_some()
        };
        let (settings, crds) = (self.settings, &self.settings.crds);
        let checks = Checks { origins: both, targets, settings, crds, wants_notes: true };
        let found = checks.run(|cx| {
            check_upgrade(&upgrade.compared(&is_news), cx);
            let is_about =
                |report: &Report, document| std::ptr::eq(report.mark.node.document(), document);
            let clean = compared.take().into_iter();
            let clean =
                clean.filter(|(document, _)| !cx.reports.iter().any(|it| is_about(it, *document)));
            harmless().extend(clean.map(|(_, hash)| hash));
        });
        found.into_iter().map(|observation| observation.finding).collect()
    }
}

/// The documents after the first `templated` come from `crds/`.
fn with_roles<'a>(
    rendered: &'a Rendered,
    templated: usize,
    namespace: &'a str,
) -> Vec<(Object<'a>, Role)> {
    let documents = rendered.documents.iter().enumerate();
    let objects = documents.flat_map(|(index, placed)| {
        placed.objects(namespace).into_iter().map(move |it| (it, role(&it, index >= templated)))
    });
    objects.collect()
}

fn role(object: &Object, is_in_crds: bool) -> Role {
    match object.hooks().next() {
        _ if is_in_crds => Role::Definition,
        Some(_) => Role::Hook,
        None => Role::Managed,
    }
}

/// The cluster as the install leaves it.
struct Installed {
    documents: Vec<Arc<Parsed>>,
    templated: usize,
    /// A random value stands in an object that can hardly change.
    has_frozen_dice: bool,
    release_name: String,
    namespace: String,
}

impl Installed {
    fn of(rendered: &Rendered, templated: usize, request: &Request) -> Self {
        let is_frozen = |it: &Object| {
            let is_sealed = it.node.get("immutable").is_true();
            it.hooks().next().is_none()
                && (is_sealed || matches!(it.kind, "Job" | "Pod" | "PersistentVolumeClaim"))
        };
        let mut random = rendered.documents.iter().filter(|it| it.marks().has(Marks::RANDOM));
        Self {
            has_frozen_dice: random.any(|it| it.objects("").iter().any(is_frozen)),
            documents: rendered.documents.iter().map(|it| Arc::clone(&it.parsed)).collect(),
            templated,
            release_name: request.release_name.to_owned(),
            namespace: request.namespace.to_owned(),
        }
    }

    fn stored(&self, object: &Object, role: Role) -> Option<Json> {
        let mut stored = with_defaults(object.node.to_json());
        let metadata = stored.get_mut("metadata")?.as_object_mut()?;
        if is_namespaced(object) {
            metadata.insert("namespace".to_owned(), object.namespace.into());
        }
        let marks = [
            ("labels", "app.kubernetes.io/managed-by", "Helm"),
            ("annotations", "meta.helm.sh/release-name", &self.release_name),
            ("annotations", "meta.helm.sh/release-namespace", &self.namespace),
        ];
        for (map, key, text) in marks.into_iter().filter(|_| role == Role::Managed) {
            let map = metadata.entry(map).or_insert_with(|| json!({})).as_object_mut();
            map.map(|it| it.insert(key.to_owned(), text.into()));
        }
        Some(stored)
    }
}

fn is_namespaced(object: &Object) -> bool {
    ApiKind::find(object.api_version, object.kind).is_none_or(|kind| kind.is_namespaced)
}

impl Cluster for Installed {
    fn needs_fresh_values(&self) -> bool {
        self.has_frozen_dice
    }

    fn find(&self, &Lookup { api_version, kind, namespace, name }: &Lookup) -> Option<Json> {
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        let objects = self.documents.iter().enumerate().flat_map(|(index, parsed)| {
            let objects = Object::all_in(parsed.document.root(), &self.namespace, "").into_iter();
            objects.map(move |it| (it, role(&it, index >= self.templated)))
        });
        let mut found = objects
            .filter(|(it, _)| {
                it.kind == kind && it.group() == group && (name.is_empty() || it.name == name)
            })
            .filter(|(it, _)| {
                namespace.is_empty() || it.namespace == namespace || !is_namespaced(it)
            })
            .filter(|(it, role)| outlasts_install(it, *role))
            .filter_map(|(it, role)| self.stored(&it, role));
        match name {
            "" => Some(json!({"apiVersion": api_version, "items": found.collect::<Vec<_>>()})),
            _ if (kind, name) == ("Namespace", &self.namespace) => found.next().or_else(|| {
                Some(json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}))
            }),
            _ => found.next(),
        }
    }
}

/// The origins of two renders, each of which knows only its own documents.
struct Both<'b, 'a> {
    old: &'b Rendered<'a, 'b>,
    new: &'b Rendered<'a, 'b>,
}

impl Origins for Both<'_, '_> {
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail> {
        self.new.locate(document, range.clone()).or_else(|| self.old.locate(document, range))
    }
}

impl Traceable for Both<'_, '_> {
    fn sources(&self, mark: &Mark) -> TextSources {
        let is_new = |it: &Placed| std::ptr::eq(&it.parsed.document, mark.node.document());
        if self.new.documents.iter().any(is_new) {
            self.new.sources(mark)
        } else {
            self.old.sources(mark)
        }
    }
}
