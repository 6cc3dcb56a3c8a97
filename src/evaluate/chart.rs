//! Renders one scenario of a chart on each target, and runs the rules on the result.

use std::cell::{LazyCell, RefCell};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use helm::{Capabilities, FileCache, Install, MayReuse, Render, Renderer, Request, blame};
use kube::api::served_on;
use kube::{Minors, Object, Release, Targets};
use rustc_hash::FxBuildHasher;
use template::{FaultKind, Mode};
use value::Arena;
use yaml::Node;

use super::beside::{Beside, Owned};
use super::checked::{Checked, Surroundings};
use super::crds::ChartCrds;
use super::documents::Checks;
use super::memory::Memory;
use super::parsed::DocumentCache;
use super::rendered::Rendered;
use super::{Cancel, Evaluation, Focus, Knob, Observation, Passes, Question, View, failures};
use crate::diagnostic::Finding;
use crate::rules::chart::unknown_hook;
use crate::rules::templates::invalid_yaml;
use crate::rules::{self, Check, Claim, ObjectName, Refusal, Settings};

/// An arena that grew past this is not kept for the next render.
const MAX_KEPT_ARENA: usize = 64 << 20;

thread_local! {
    static ARENA: RefCell<Arena> = RefCell::default();
}

pub struct ChartEvaluator<'c> {
    pub renderer: &'c Renderer,
    pub targets: &'c Targets,
    pub install: &'c Install,
    settings: &'c Settings,
    on_render: &'c (dyn Fn() + Sync),
    cancel: Cancel,
    focus: Option<&'c Focus>,
    capabilities: [[OnceLock<Capabilities>; 2]; Minors::NEWEST as usize + 1],
    files: FileCache,
    parsed: DocumentCache,
    crds: ChartCrds<'c>,
    beside: Beside<'c>,
    checked: Checked,
    evaluations: Memory,
    renders: AtomicUsize,
}

impl<'c> ChartEvaluator<'c> {
    pub fn new(
        renderer: &'c Renderer,
        install: &'c Install,
        settings: &'c Settings,
        targets: &'c Targets,
        on_render: &'c (dyn Fn() + Sync),
    ) -> Self {
        Self {
            renderer,
            targets,
            install,
            settings,
            on_render,
            cancel: Cancel::default(),
            focus: None,
            capabilities: std::array::from_fn(|_| Default::default()),
            files: FileCache::default(),
            parsed: DocumentCache::default(),
            crds: ChartCrds::new(&renderer.chart),
            beside: Beside::new(&settings.manifests),
            checked: Checked::default(),
            evaluations: Memory::default(),
            renders: AtomicUsize::new(0),
        }
    }

    pub fn until(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    pub fn focused(self, focus: &'c Focus) -> Self {
        Self { focus: Some(focus), ..self }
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

    /// The target that a render was made for.
    pub fn target_of(&self, render: &Render) -> Option<u8> {
        let is_its = |&minor: &u8| {
            std::ptr::eq(self.capabilities(minor, View::Served), render.helm.capabilities)
        };
        self.targets.minors.iter().rfind(is_its)
    }

    /// What a scenario shows. The answer is kept, as many findings ask about the same few.
    pub fn evaluate(&self, question: Question) -> Arc<Evaluation> {
        // On all targets and in this mode, it finds the results that exploring has left.
        let wide = Question { wider: self.targets.minors, ..question };
        let evaluate = || self.evaluate_cached(wide, Mode::Curious, &|_| true, &mut |_| true);
        self.evaluations.recall(question, evaluate)
    }

    /// Keeps for [`Self::evaluate`] what was found in another way.
    pub fn remember(&self, question: Question, evaluation: &Arc<Evaluation>) {
        self.evaluations.keep(question, evaluation);
    }

    pub fn remembered(&self, question: Question) -> Option<Arc<Evaluation>> {
        self.evaluations.find(question)
    }

    /// Frees what it has kept on another thread, as that takes a while.
    pub fn discard(self) {
        let kept = (self.files, self.parsed, self.checked, self.evaluations);
        rayon::spawn(|| drop(kept));
    }

    /// Looks at a scenario's render on its newest minor, and runs no rule.
    pub fn inspect<T: Default>(&self, question: Question, look: impl FnMut(&Render) -> T) -> T {
        self.look_at(question, None, look)
    }

    /// The same, but a file that `may_reuse` accepts need not run.
    pub fn inspect_cached<T: Default>(
        &self,
        question: Question,
        may_reuse: MayReuse,
        look: impl FnMut(&Render) -> T,
    ) -> T {
        self.look_at(question, Some(may_reuse), look)
    }

    fn look_at<T: Default>(
        &self,
        question: Question,
        may_reuse: Option<MayReuse>,
        mut look: impl FnMut(&Render) -> T,
    ) -> T {
        let mut seen = T::default();
        self.run(question, Mode::Curious, may_reuse, &mut |render| {
            seen = look(render);
            false
        });
        seen
    }

    /// Renders once for each class of minors that the chart tells apart. `inspect` sees a render
    /// first, and says whether it is worth checking.
    pub fn evaluate_with(
        &self,
        question: Question,
        mode: Mode,
        inspect: &mut dyn FnMut(&Render) -> bool,
    ) -> Evaluation {
        self.run(question, mode, None, inspect)
    }

    /// The same, but a file that would read what it has read before need not run. `inspect` then
    /// sees neither its decisions nor its output.
    pub fn evaluate_cached(
        &self,
        question: Question,
        mode: Mode,
        may_reuse: MayReuse,
        inspect: &mut dyn FnMut(&Render) -> bool,
    ) -> Evaluation {
        // Some checks of the given values read the output of every file.
        let is_given = question.scenario.is_empty();
        self.run(question, mode, Some(if is_given { &|_| false } else { may_reuse }), inspect)
    }

    fn run(
        &self,
        question: Question,
        mode: Mode,
        may_reuse: Option<MayReuse>,
        inspect: &mut dyn FnMut(&Render) -> bool,
    ) -> Evaluation {
        let Question { scenario, minors, wider, view, passes } = question;
        let (install, helm) = (self.install, self.renderer.helm);
        let invented = scenario.assignments();
        let api_versions: Vec<String> =
            install.api_versions.iter().chain(scenario.api_versions()).cloned().collect();
        let text = |knob| scenario.get(&knob).and_then(|value| value.as_str());
        let (mut evaluation, mut arena) =
            (Evaluation { passes, ..Evaluation::default() }, ARENA.take());
        while let Some(minor) = ((minors & self.targets.minors) - evaluation.minors)
            .newest()
            .or((minors - evaluation.minors).newest())
        {
            if self.cancel.is_requested() {
                break;
            }
            arena.reset();
            let request = Request {
                release_name: text(Knob::ReleaseName).unwrap_or(install.release_name()),
                namespace: text(Knob::Namespace).unwrap_or(install.namespace()),
                is_upgrade: install.is_upgrade || scenario.get(&Knob::Upgrade).is_some(),
                capabilities: self.capabilities(minor, view),
                api_versions: &api_versions,
                invented: &invented,
                mode,
            };
            self.renders.fetch_add(1, Ordering::Relaxed);
            (self.on_render)();
            let render = match may_reuse {
                Some(may_reuse) => {
                    self.renderer.render_cached(&self.files, may_reuse, &arena, &request)
                }
                None => self.renderer.render(&arena, &request),
            };
            let render = match render {
                Ok(render) => render,
                Err(error) => {
                    let finding = Finding::from(blame::bad_values(&self.renderer.chart, &error));
                    let claim = Claim::Refusal(Refusal::OfValues);
                    evaluation
                        .observations
                        .push(Observation::plain(finding.on(minors), claim).into());
                    evaluation.is_refused = true;
                    break;
                }
            };
            evaluation.work += render.work;
            evaluation.hit_limit |= render.faults.iter().any(|it| it.kind == FaultKind::Limit);
            evaluation.coverage.record(&render);
            if !inspect(&render) {
                break;
            }
            let is_alike = |other: &u8| {
                *other == minor
                    || evaluation.hit_limit
                    || render.holds_on(self.capabilities(*other, view), helm)
            };
            let alike: Minors =
                ((minors | wider) - evaluation.minors).iter().filter(is_alike).collect();
            self.check(&render, question, alike, &mut evaluation);
            evaluation.is_split = !evaluation.minors.is_empty();
            evaluation.minors |= alike;
            evaluation.depends_on_apis |= !evaluation.observations.is_empty()
                && !evaluation.hit_limit
                && !render.holds_on(self.capabilities(minor, View::Claimed), helm);
        }
        if arena.allocated_bytes() < MAX_KEPT_ARENA {
            ARENA.set(arena);
        }
        evaluation
    }

    fn check<'a>(
        &'a self,
        render: &Render<'a>,
        Question { scenario, passes, .. }: Question,
        targets: Minors,
        evaluation: &mut Evaluation,
    ) {
        let (request, is_given) = (&render.request, scenario.is_empty());
        let mut rendered = Rendered::new(render, &self.parsed, self.renderer.helm);
        let mut failures = failures::find(&rendered);
        if self.settings.skips_tests {
            rendered.documents.retain(|it| !it.objects("").iter().any(Object::is_test));
        }
        let (crds, crds_hash) = self.crds.with(&rendered.documents);
        if is_given && self.focus.is_none() {
            let broken = self
                .crds
                .add_files(&mut rendered)
                .into_iter()
                .chain(invalid_yaml::check_output(render));
            failures.extend(broken.map(|finding| Observation::plain(finding, Claim::Value)));
        }
        let is_refused = failures.iter().any(|it| matches!(it.claim, Claim::Refusal(_)));
        let on_targets = |it: Observation| Observation { finding: it.finding.on(targets), ..it };
        evaluation.observations.extend(failures.into_iter().map(on_targets).map(Arc::new));

        let own = rendered.documents.len();
        self.beside.add_to(&mut rendered);
        let objects = rendered.documents.iter().map(|placed| placed.objects(request.namespace));
        let objects: Vec<Vec<Object>> = objects.collect();
        let faults = render.faults.iter().filter(|fault| !blame::is_refusal(fault));
        evaluation.faults = evaluation.faults.max(faults.count());
        evaluation.broken = evaluation.broken.max(rendered.broken.len());
        evaluation.is_refused |= is_refused;
        evaluation.hit_limit |= rendered.is_cut;
        evaluation.templates.extend(&rendered.templates);
        let is_first = evaluation.minors.is_empty();
        if is_first {
            let all = || objects[..own].iter().flatten();
            evaluation.objects = all().map(ObjectName::of).collect();
            let lasting = all().filter(|it| it.is_kept() || it.hooks().next().is_some());
            evaluation.lasting = lasting.map(ObjectName::of).collect();
        }
        if is_first && is_given && self.settings.shares_cluster {
            evaluation.owned = Owned::all(objects[..own].iter().flatten(), &rendered, &crds);
        }
        if is_refused && !is_given {
            return;
        }

        let (settings, wants_notes) = (self.settings, is_given);
        let is_tried_upgrade = scenario.get(&Knob::Upgrade).is_some();
        let checks = Checks { origins: &rendered, targets, settings, crds: &crds, wants_notes };
        let setting = FxBuildHasher.hash_one((targets, crds_hash, request.namespace, wants_notes));
        let alone = Surroundings::default();
        for (placed, objects) in rendered.documents.iter().zip(&objects[..own]) {
            // What such a hook is at an install, the given values show.
            if is_tried_upgrade && objects.iter().any(|it| !it.is_applied_at_upgrade()) {
                continue;
            }
            let check = || checks.on_document(&placed.parsed.document, objects);
            evaluation.observations.extend(match self.focus {
                Some(focus) => {
                    focus.check(FxBuildHasher.hash_one((placed.parsed.hash, setting)), check)
                }
                None => self.checked.recall(&rendered, (placed, alone), setting, check),
            });
        }
        if self.focus.is_some() {
            return;
        }
        let dropped = rendered.dropped.iter().flat_map(|placed| placed.objects(request.namespace));
        let dropped = checks.run(|cx| dropped.for_each(|it| unknown_hook::check_dropped(&it, cx)));
        evaluation.observations.extend(dropped.into_iter().map(Arc::new));
        if passes == Passes::Only(None) {
            return;
        }
        let (name, is_complete) = (Some(request.release_name), rendered.is_complete);
        let release = Release::new(name, request.namespace, objects.concat(), is_complete);
        evaluation.observations.extend(self.check_release(&checks, &release, passes, setting));
        if is_given && is_first {
            evaluation.pod_security = checks.pod_security(&release);
        }
    }

    /// `setting` is the hash of what the rules see beside the documents.
    fn check_release<'a>(
        &self,
        checks: &Checks<'a, Rendered>,
        release: &Release<'a>,
        passes: Passes,
        setting: u64,
    ) -> Vec<Arc<Observation>> {
        let (rendered, mut found) = (checks.origins, Vec::new());
        let surroundings = LazyCell::new(|| Surroundings::of(rendered, release));
        for rule in rules::release_checks(self.settings).filter(|it| passes.include(it.id())) {
            let in_pass = |it| Observation { pass: Some(rule.id()), ..it };
            let Check::PodInRelease(check) = rule.check else {
                let own = checks.on_release(release, rule).into_iter();
                found.extend(own.map(in_pass).map(Arc::new));
                continue;
            };
            for pod in &release.pods {
                let Some(placed) = rendered.place(pod.spec.document()) else { continue };
                // Through an alias, two objects of a `List` can share one pod.
                let nodes = [pod.owner.node, pod.metadata, pod.spec].map(Node::place);
                let rest = (setting, rule.id(), placed.chart, nodes);
                found.extend(self.checked.recall(rendered, (placed, *surroundings), rest, || {
                    checks.run(|cx| check(pod, release, cx)).into_iter().map(in_pass).collect()
                }));
            }
        }
        found
    }
}
