//! What the rules say differently of objects once others join them, or once patches change them.

use std::sync::Arc;

use kube::api::Crds;
use kube::{Minors, Object, Release};
use rustc_hash::FxHashMap;
use source::suggest::nearest;

use super::built::{Built, delivered, distinct};
use super::{Observation, locate};
use crate::diagnostic::{Finding, Severity};
use crate::gitops::Applied;
use crate::rules::api::duplicate_resource;
use crate::rules::{self, Claim, Context, Family, Report, Rule, RuleId, Settings};

/// The objects of one build or one release.
pub struct Part {
    pub objects: Vec<Arc<Applied>>,
    /// They may be other than these.
    pub is_uncertain: bool,
}

#[derive(Default)]
pub struct Difference {
    /// The errors and warnings that were not there, each with the number of its part.
    pub new: Vec<(usize, Observation)>,
    /// What no longer holds, and of which object.
    pub gone: Vec<(Arc<Applied>, Finding)>,
    /// What holds as before.
    pub kept: Vec<Kept>,
}

/// A report without its place.
pub struct Kept {
    pub rule: RuleId,
    /// Of the object that it is on.
    pub kind: String,
    pub name: String,
    /// It is more than a note, whatever the cluster gets that is not seen.
    pub is_evident: bool,
}

pub struct Comparer<'j> {
    pub targets: Minors,
    pub settings: &'j Settings,
}

/// A report's rule and message, with the kind, namespace and name of its object.
type Key = (RuleId, String, [String; 3]);

fn key(report: &Report) -> Key {
    let root = report.mark.node.document().root();
    let names = ["kind", "metadata.namespace", "metadata.name"].map(|it| root.at(it).text().into());
    (report.rule.id(), report.message.clone(), names)
}

fn add_texts<'a>(node: yaml::Node<'a>, texts: &mut Vec<&'a str>) {
    texts.extend(node.as_str());
    node.items().chain(node.entries().map(|it| it.1)).for_each(|it| add_texts(it, texts));
}

fn compares_objects(rule: &'static Rule) -> bool {
    rule.family == Family::Wiring || rule.id() == duplicate_resource::RULE.id()
}

impl<'j> Comparer<'j> {
    /// The parts of one cluster, together against each alone. `has_unseen` says that it gets more.
    pub fn together(&self, parts: &[Part], has_unseen: bool) -> Difference {
        let members = parts.iter().enumerate();
        let members =
            members.flat_map(|(number, it)| distinct(&it.objects).map(move |it| (number, it)));
        let (owners, all): (Vec<usize>, Vec<_>) = members.unzip();
        let (built, crds) = (Built::of(all), Crds::default());
        let objects =
            parts.iter().map(|it| distinct(&it.objects).flat_map(|it| delivered(it)).collect());
        let objects: Vec<Vec<Object>> = objects.collect();
        let everything = objects.concat();
        let run = |objects| self.reports(objects, &built, &crds, compares_objects);
        let alone = objects.into_iter().flat_map(run).collect();
        let owner = |node: yaml::Node| built.find(node.document()).map_or(0, |it| owners[it.0]);
        let is_evident = |report: &Report| {
            let lack = report.claim.as_ref().and_then(Claim::lack);
            let mut evidence = report.labels.iter().map(|(mark, _)| owner(mark.node));
            let own = owner(report.mark.node);
            match lack.and_then(|lack| lack.object.as_ref()) {
                // Whatever else comes to the cluster, a slip of a name is one.
                Some(lacking) => {
                    let others = everything.iter().filter(|it| it.kind == lacking.kind);
                    let mut others: Vec<&str> = others.map(|it| it.name).collect();
                    // An operator makes the object that one of its resources names.
                    report.labels.iter().for_each(|it| {
                        add_texts(it.0.node.document().root().get("spec"), &mut others)
                    });
                    others.retain(|it| *it != lacking.name);
                    !has_unseen || nearest(&lacking.name, others).is_some()
                }
                None if has_unseen && lack.is_some() && report.mark.node.is_map() => false,
                None => evidence.all(|part| part == own || !parts[part].is_uncertain),
            }
        };
        difference(alone, run(everything.clone()), &built, &owner, &is_evident)
    }

    /// The objects of one release, after its post-renderers against before them.
    pub fn patched(&self, before: &[Arc<Applied>], after: &[Arc<Applied>]) -> Difference {
        let built = Built::of(before.iter().chain(after));
        let objects =
            [before, after].map(|all| all.iter().flat_map(|it| delivered(it)).collect::<Vec<_>>());
        let mut crds = Crds::default();
        for object in &objects[1] {
            crds.add(object.node);
        }
        let [before, after] = objects.map(|objects| {
            let mut cx = Context::new(self.targets, self.settings, &crds, &built);
            objects.iter().for_each(|object| rules::check_object(object, &mut cx));
            cx.reports.extend(self.reports(objects, &built, &crds, |_| true));
            cx.reports
        });
        difference(before, after, &built, &|_| 0, &|_| true)
    }

    /// Those of the rules that look at all objects.
    fn reports<'a>(
        &self,
        objects: Vec<Object<'a>>,
        built: &'a Built,
        crds: &'a Crds,
        is_asked: fn(&'static Rule) -> bool,
    ) -> Vec<Report<'a>>
    where
        'j: 'a,
    {
        let release = Release::new(None, "", objects, true);
        let mut cx = Context::new(self.targets, self.settings, crds, built);
        for rule in rules::release_checks(self.settings).filter(|rule| is_asked(rule)) {
            rules::check_release(rule, &release, &mut cx);
        }
        cx.reports
    }
}

/// To find a place may take a render, so only the reports that differ are located.
fn difference(
    before: Vec<Report>,
    after: Vec<Report>,
    built: &Built,
    owner: &dyn Fn(yaml::Node) -> usize,
    is_evident: &dyn Fn(&Report) -> bool,
) -> Difference {
    let levels = |reports: &[Report]| {
        let mut levels: FxHashMap<_, Severity> = FxHashMap::default();
        for report in reports {
            let level =
                levels.entry((owner(report.mark.node), key(report))).or_insert(report.severity);
            *level = report.severity.max(*level);
        }
        move |report: &Report| levels.get(&(owner(report.mark.node), key(report))).copied()
    };
    let (was, is) = (levels(&before), levels(&after));
    let mut difference = Difference::default();
    for mut report in before {
        if let Some(level) = is(&report) {
            let (rule, _, [kind, _, name]) = key(&report);
            let is_evident = level > Severity::Note && is_evident(&report);
            difference.kept.push(Kept { rule, kind, name, is_evident });
        } else if let Some((_, object)) = built.find(report.mark.node.document()) {
            report.labels.clear();
            let gone = locate::observation(report, built);
            difference.gone.extend(gone.map(|it| (Arc::clone(object), it.finding)));
        }
    }
    for report in after {
        if report.severity > was(&report).unwrap_or(Severity::Note) && is_evident(&report) {
            let part = owner(report.mark.node);
            difference.new.extend(locate::observation(report, built).map(|it| (part, it)));
        }
    }
    difference
}
