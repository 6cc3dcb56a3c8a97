//! Renders one scenario on each target, and runs the rules on the result.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use helm::{Capabilities, Render, Renderer, Request, blame};
use kube::api::served_on;
use kube::{Minors, Object, Release, Targets};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use template::{FaultKind, Mode};
use value::Arena;

use super::crds::ChartCrds;
use super::excuses::Excuses;
use super::rendered::{DocumentCache, Placed, Rendered};
use super::stoppers;
use super::verdict::{Suspect, Verdict};
use crate::explore::{Knob, Scenario};
use crate::lint::{Options, documents};
use crate::rules::{self, Context};

/// An arena that grew past this is not kept for the next render.
const MAX_KEPT_ARENA: usize = 64 << 20;

thread_local! {
    static ARENA: RefCell<Arena> = RefCell::default();
}

/// How a chart learns of APIs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// What the target serves, as under `helm install`.
    Served,
    /// What `helm template` claims.
    Claimed,
}

pub struct Checker<'c> {
    pub renderer: &'c Renderer,
    pub options: &'c Options,
    pub targets: &'c Targets,
    on_render: &'c (dyn Fn() + Sync),
    capabilities: [[OnceLock<Capabilities>; 2]; Minors::NEWEST as usize + 1],
    cache: DocumentCache,
    crds: ChartCrds<'c>,
    /// The documents of the given values, whose objects need no second look.
    base_documents: OnceLock<FxHashSet<u64>>,
    /// The documents in which the rules on single objects found nothing, hashed with all that they saw.
    clean: Mutex<FxHashSet<u64>>,
    renders: AtomicUsize,
    verdicts: Mutex<FxHashMap<Question, Arc<OnceLock<Arc<Verdict>>>>>,
}

/// The flags of a scenario, and where it is rendered.
type Question = (Vec<String>, Minors, View);

pub type Inspect<'i> = &'i mut dyn FnMut(&Render) -> bool;

impl<'c> Checker<'c> {
    pub fn new(
        renderer: &'c Renderer,
        options: &'c Options,
        targets: &'c Targets,
        on_render: &'c (dyn Fn() + Sync),
    ) -> Self {
        Self {
            renderer,
            options,
            targets,
            on_render,
            capabilities: [const { [const { OnceLock::new() }; 2] }; _],
            cache: DocumentCache::default(),
            crds: ChartCrds::new(&renderer.chart),
            base_documents: OnceLock::new(),
            clean: Mutex::default(),
            renders: AtomicUsize::new(0),
            verdicts: Mutex::default(),
        }
    }

    pub fn renders(&self) -> usize {
        self.renders.load(Ordering::Relaxed)
    }

    pub fn capabilities(&self, minor: u8, view: View) -> &Capabilities {
        self.capabilities[usize::from(minor)][view as usize].get_or_init(|| {
            let (helm, version) = (self.renderer.helm, self.targets.full_version(minor));
            match view {
                View::Served => {
                    Capabilities::served(helm, version, move |name| served_on(name).contains(minor))
                }
                View::Claimed => Capabilities::claimed(helm, Some(&version)),
            }
        })
    }

    /// Checks the given values on the targets, on `also`, and on any other minor that renders alike.
    pub fn check_base(&self, also: Minors, inspect: Inspect) -> Verdict {
        self.check(
            &Scenario::default(),
            self.targets.minors | also,
            Minors::ALL,
            View::Served,
            inspect,
        )
    }

    /// From now on, an object that came out like one of these is not checked by itself.
    pub fn skip_documents_of(&self, verdict: &Verdict) {
        self.base_documents.get_or_init(|| verdict.documents.iter().copied().collect());
    }

    /// Like [`Self::check`], for the small scenarios that many findings ask about.
    pub fn recall(&self, scenario: &Scenario, minors: Minors, view: View) -> Arc<Verdict> {
        let mut verdicts = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        let verdict = Arc::clone(verdicts.entry((scenario.flags(), minors, view)).or_default());
        drop(verdicts);
        Arc::clone(verdict.get_or_init(|| {
            Arc::new(self.check(scenario, minors, Minors::NONE, view, &mut |_| true))
        }))
    }

    /// The kind and name of what a scenario creates, even if the chart then asks for more values.
    pub fn objects_of(&self, scenario: &Scenario, minor: Minors) -> Vec<(String, String)> {
        let mut names = Vec::new();
        self.check(scenario, minor, Minors::NONE, View::Served, &mut |render| {
            let rendered = Rendered::new(render, &self.cache, self.renderer.helm);
            let objects = rendered.documents.iter().flat_map(|it| objects_in(it, ""));
            names = objects.map(|it| (it.kind.to_owned(), it.name.to_owned())).collect();
            false
        });
        names
    }

    /// Renders once for each class of `minors` that the chart tells apart, and lets each render
    /// stand for the like minors of `wider` too. `inspect` sees a render first, and may reject it.
    pub fn check(
        &self,
        scenario: &Scenario,
        minors: Minors,
        wider: Minors,
        view: View,
        inspect: Inspect,
    ) -> Verdict {
        let (install, helm) = (&self.options.install, self.renderer.helm);
        let invented = scenario.assignments();
        let api_versions: Vec<String> =
            install.api_versions.iter().chain(scenario.api_versions()).cloned().collect();
        let text = |knob| scenario.get(&knob).and_then(|value| value.as_str());
        let (mut verdict, mut arena) = (Verdict::default(), ARENA.take());
        while let Some(minor) = ((minors & self.targets.minors) - verdict.minors)
            .newest()
            .or((minors - verdict.minors).newest())
        {
            arena.reset();
            let request = Request {
                release_name: text(Knob::ReleaseName).unwrap_or(install.release_name()),
                namespace: text(Knob::Namespace).unwrap_or(install.namespace()),
                is_upgrade: install.is_upgrade || scenario.get(&Knob::Upgrade).is_some(),
                capabilities: self.capabilities(minor, view),
                api_versions: &api_versions,
                invented: &invented,
                mode: if self.options.budget.is_some() { Mode::Curious } else { Mode::Tolerant },
            };
            self.renders.fetch_add(1, Ordering::Relaxed);
            (self.on_render)();
            let render = match self.renderer.render(&arena, &request) {
                Ok(render) => render,
                Err(error) => {
                    verdict.is_refused = true;
                    verdict.suspects.extend(scenario.is_empty().then(|| {
                        crate::diagnostic::Finding::from(blame::bad_values(
                            &self.renderer.chart,
                            &error,
                        ))
                        .on(minors)
                        .into()
                    }));
                    break;
                }
            };
            verdict.work += render.work;
            verdict.hit_limit |= render.faults.iter().any(|fault| fault.kind == FaultKind::Limit);
            if !inspect(&render) {
                break;
            }
            let is_alike = |other: &u8| {
                *other == minor
                    || verdict.hit_limit
                    || render.holds_on(self.capabilities(*other, view), helm)
            };
            let alike: Minors =
                ((minors | wider) - verdict.minors).iter().filter(is_alike).collect();
            verdict.minors |= alike;
            self.judge(&render, &request, scenario, alike, &mut verdict);
            verdict.depends_on_apis |= !verdict.suspects.is_empty()
                && !verdict.hit_limit
                && !render.holds_on(self.capabilities(minor, View::Claimed), helm);
        }
        if arena.allocated_bytes() < MAX_KEPT_ARENA {
            ARENA.set(arena);
        }
        verdict
    }

    fn judge<'a>(
        &'a self,
        render: &Render<'a>,
        request: &Request<'a>,
        scenario: &Scenario,
        minors: Minors,
        verdict: &mut Verdict,
    ) {
        let is_refused =
            !render.violations.is_empty() || render.faults.iter().any(blame::is_refusal);
        verdict.is_refused |= is_refused;
        if is_refused && !scenario.is_empty() {
            return;
        }
        let mut rendered = Rendered::new(render, &self.cache, self.renderer.helm);
        let from_templates = rendered.documents.len();
        let mut findings =
            if scenario.is_empty() { self.crds.add_files(&mut rendered) } else { Vec::new() };
        let (crds, crds_hash) = self.crds.with(&rendered.documents[..from_templates]);
        let objects = rendered.documents.iter().flat_map(|it| objects_in(it, request.namespace));
        let release = Release::new(
            Some(request.release_name),
            request.namespace,
            objects.collect(),
            rendered.is_complete,
        );
        verdict.take_stock(&rendered, &rendered.documents[..from_templates], &release);

        let mut excuses =
            Excuses { rendered: &rendered, scenario, is_refused, misfits: &mut verdict.misfits };
        findings.extend(stoppers::find(&mut excuses, self.renderer.given.is_empty()));
        let mut cx = Context::new(minors, &self.options.settings, &crds, &rendered);
        for placed in &rendered.documents {
            let hash = placed.parsed.hash;
            let key = FxBuildHasher.hash_one((hash, minors, crds_hash, request.namespace));
            let clean = || self.clean.lock().unwrap_or_else(PoisonError::into_inner);
            let is_known = || {
                self.base_documents.get().is_some_and(|it| it.contains(&hash))
                    || clean().contains(&key)
            };
            if !scenario.is_empty() && is_known() {
                continue;
            }
            let (document, before) =
                (&placed.parsed.document, (cx.reports.len(), rendered.questions.get()));
            let flaws = documents::check(document, &rendered).into_iter();
            findings.extend(
                flaws.filter(|flaw| !excuses.covers_flaw(document, &flaw.1)).map(|flaw| flaw.0),
            );
            objects_in(placed, request.namespace)
                .iter()
                .for_each(|it| rules::check_object(it, &mut cx));
            if before == (cx.reports.len(), rendered.questions.get()) {
                clean().insert(key);
            }
        }
        rules::release_checks(&self.options.settings).for_each(|check| check(&release, &mut cx));

        let reports =
            cx.reports.into_iter().filter(|it| !it.minors.is_empty() && !excuses.covers_report(it));
        let suspects = findings.into_iter().map(|finding| finding.on(minors).into());
        let suspects = suspects.chain(reports.filter_map(|report| Suspect::of(report, &rendered)));
        let counts =
            |it: &Suspect| !scenario.is_doubtful() || it.finding.rule.name == "undefined-helper";
        verdict.suspects.extend(suspects.filter(counts));
    }
}

fn objects_in<'p>(placed: &'p Placed, namespace: &'p str) -> Vec<Object<'p>> {
    Object::all_in(placed.parsed.document.root(), namespace, placed.chart)
}
