//! A name that the input lacks may exist in the cluster. This weighs the signs that it does not.

use kube::{Need, Object, Reference, Release, is_in_every_cluster};
use source::UNKNOWN;

use super::candidates::{Candidate, Candidates};
use super::likeness;
use super::suppliers::Suppliers;
use super::{listed, titled};
use crate::diagnostic::Severity;
use crate::rules::{
    Claim, Context, Harm, Lack, Mark, ObjectName, Remedy, Report, Rule, Slip, TextSources,
};

/// A name that no object of the release has.
pub struct Missing<'m, 'a> {
    pub from: &'m Object<'a>,
    /// What names it, as the message's first words.
    pub subject: String,
    pub kind: &'m str,
    pub namespace: &'m str,
    pub name: &'m str,
    pub port: Option<&'m str>,
    pub need: Need,
    /// What the finding points at.
    pub mark: Mark<'a>,
    pub name_mark: Mark<'a>,
    pub namespace_mark: Option<Mark<'a>>,
    /// It was read out of free text. Its own Service is then not what a pod most likely means.
    pub is_in_text: bool,
    /// It may be no name at all, so it is not worth a note.
    pub is_guess: bool,
}

impl<'m, 'a> Missing<'m, 'a> {
    pub fn of(reference: &'m Reference<'a>) -> Self {
        Self {
            from: &reference.from,
            subject: titled(&reference.from),
            kind: reference.kind,
            namespace: reference.namespace(),
            name: reference.name.text(),
            port: reference.port.map(|port| port.text()),
            need: reference.need,
            mark: reference.name.into(),
            name_mark: reference.name.into(),
            namespace_mark: reference.namespace_field.map(Mark::from),
            is_in_text: false,
            is_guess: false,
        }
    }
}

/// Where a name comes from.
#[derive(Clone, Copy, PartialEq)]
enum Author {
    /// The user or the cluster gave it.
    User,
    /// The chart builds it from its own name or the release's.
    Chart,
    /// It is a default, which the user may be meant to replace.
    Values,
    /// It is written out in a template or a manifest.
    Template,
}

pub struct Evidence<'r, 'a> {
    pub release: &'r Release<'a>,
    pub suppliers: Suppliers<'r, 'a>,
    candidates: Candidates<'r, 'a>,
}

impl<'r, 'a> Evidence<'r, 'a> {
    pub fn new(release: &'r Release<'a>, cx: &Context<'a>) -> Self {
        Self {
            release,
            suppliers: Suppliers::new(release, cx),
            candidates: Candidates::new(release),
        }
    }

    /// Reports a missing name at the level that the evidence allows, or not at all.
    pub fn report(&self, rule: &'static Rule, missing: &Missing<'_, 'a>, cx: &mut Context<'a>) {
        let &Missing { from, kind, namespace, name, need, .. } = missing;
        if self.release.may_hide(kind)
            || name.contains(UNKNOWN)
            || namespace.contains(UNKNOWN)
            || is_in_every_cluster(kind, namespace, name)
            || self.suppliers.supplies(kind, namespace, name)
        {
            return;
        }
        let candidates = self.candidates.of(missing, &self.suppliers);
        let near = candidates.iter().find(|candidate| self.candidates.is_near(missing, candidate));
        if missing.is_guess && near.is_none() && !self.has_own_words(missing) {
            return;
        }
        let place = missing.namespace_mark.clone().filter(|_| namespace != from.namespace);
        let place = place.map(|mark| cx.sources(mark)).unwrap_or_default();
        let author = self.author(missing, cx);
        // A name of the user's may be any in the cluster, unless it just misses one that is here.
        let is_mistyped = |near: &&Candidate| {
            !missing.is_guess && (near.name == name || likeness::is_slip(name, near.name))
        };
        let mistyped = near.filter(is_mistyped).filter(|_| author == Author::User);
        if let Some(near) = mistyped.filter(|_| !cx.sources(missing.name_mark.clone()).uncertain) {
            let help = self.help(missing, &[near], true);
            self.describe(rule, missing, &[near], cx).by_choice().help(help);
        }
        if author == Author::User || place.is_chosen() {
            return;
        }
        if let Some(object) =
            self.release.named(kind, name).next().filter(|_| self.release.name.is_some())
        {
            return self.report_namespace(rule, missing, object, &place, cx);
        }
        let near = near.filter(|near| !cx.sources(near.object.metadata().get("name")).is_chosen());
        let is_slip = near.is_some_and(|near| likeness::is_slip(name, near.name));
        // A lone workload that reaches for the release's bare name means something beside it.
        let is_neighbour = missing.is_in_text
            && self.release.name == Some(name)
            && candidates.iter().all(|candidate| candidate.name == from.name);
        // With no workload at all, the chart is waiting for a value before it creates one.
        let is_waiting = from.kind.ends_with("Autoscaler")
            && self
                .release
                .pods
                .iter()
                .all(|pod| pod.is_short_lived() || pod.owner.chart != from.chart);
        // The name that is left blank may become this one.
        let has_unnamed = candidates.iter().any(|it| it.kind == kind && it.name.is_empty());
        // A default of one word, as in `domain: shop`, is as likely the user's to replace.
        let is_mere_word = missing.is_in_text && !name.contains('-');
        let is_excused = is_waiting
            || has_unnamed
            || ((missing.is_guess || is_mere_word) && author == Author::Values && !is_slip)
            || is_neighbour
            || self.suppliers.may_create(kind, name)
            || (!is_slip && self.suppliers.may_supply(name));
        let is_own = author == Author::Chart && need != Need::Loose;
        let is_warning = (is_own || near.is_some()) && !is_excused;
        if missing.is_guess && !is_warning {
            return;
        }
        let is_given = |it: &Object<'a>| cx.sources(it.metadata().get("name")).given_value;
        let offered = match is_own && is_warning {
            true => self.candidates.likeliest(missing, &candidates, is_given),
            false => near.into_iter().collect(),
        };
        // A host may be another chart's, so only a Service of almost its name, or for the same
        // purpose, speaks against it.
        let is_convincing = |it: &&Candidate| {
            let [own, other] = [name, it.name].map(|it| likeness::core(it, self.release, from));
            !missing.is_in_text
                || strsim::osa_distance(name, it.name) == 1
                || (own.len() > 1 && own.last() == other.last())
        };
        let report = self.describe(rule, missing, &offered, cx);
        report.severity(if is_warning { Severity::Warning } else { Severity::Note });
        // A hook before an upgrade meets the objects that the release had before the user's change.
        let is_vital =
            need == Need::ToStart && !from.is_test() && !from.hooks().eq(["pre-upgrade"]);
        // A default name serves who turns that part on, and the others replace it or bring that.
        let is_example = author == Author::Values;
        report.claim(Claim::Lack(Lack {
            text: format!("kind: {kind}"),
            object: Some(ObjectName { kind: kind.to_owned(), name: name.to_owned() }),
            harm: if is_vital { Harm::PodFails } else { Harm::LeadsNowhere },
            has_candidate: (missing.is_in_text && near.is_some())
                || offered.iter().any(is_convincing),
            awaits_evidence: !is_warning && !is_excused && !is_example && need != Need::Loose,
        }));
        // To create it would mend all who name it, but a wrong name is mended where it is built.
        if offered.is_empty() {
            report.cause(format!("{kind}/{name}"));
        } else if let Some(assumed) = self.assumed_release(name, offered[0]) {
            report.cause(format!("a release called {assumed}"));
        }
        if let [only] = offered[..]
            && only.kind == kind
        {
            let is_sure =
                is_slip && Slip::among(name, candidates.iter().map(|it| it.name)).is_some();
            report.remedy(Remedy::Name(Slip { is_sure, ..Slip::new(name, only.name) }));
        }
        report.help(self.help(missing, &offered, is_warning));
    }

    pub fn has_own_words(&self, missing: &Missing) -> bool {
        let chart = missing.from.chart.rsplit('/').next().unwrap_or_default();
        self.release
            .name
            .is_some_and(|release| missing.name.contains(release) || missing.name.contains(chart))
    }

    fn author(&self, missing: &Missing<'_, 'a>, cx: &Context<'a>) -> Author {
        let sources = cx.sources(missing.name_mark.clone());
        let is_built = sources.release_name || sources.chart_name;
        // In encoded text, a host cannot be told from the password beside it.
        if missing.is_in_text && missing.name_mark.part.is_none() {
            return match (is_built && self.has_own_words(missing), sources.given_value) {
                (true, _) => Author::Chart,
                (false, true) => Author::User,
                (false, false) => Author::Values,
            };
        }
        if sources.uncertain || sources.is_chosen() {
            Author::User
        } else if sources.given_value || (is_built && (sources.literal || !sources.default_value)) {
            Author::Chart
        } else if sources.default_value {
            Author::Values
        } else {
            Author::Template
        }
    }

    fn describe<'c>(
        &self,
        rule: &'static Rule,
        missing: &Missing<'_, 'a>,
        offered: &[&Candidate<'_, 'a>],
        cx: &'c mut Context<'a>,
    ) -> &'c mut Report<'a> {
        let &Missing { kind, name, .. } = missing;
        let lack = match self.release.name {
            Some(_) => "this chart does not create",
            None => "the input does not hold",
        };
        let message = format!("{} names {kind} `{name}`, which {lack}", missing.subject);
        let report = cx.report(rule, missing.mark.clone(), message);
        if let Some(word) = self.telling_word(missing) {
            report.label(word, "this part of the name is written here");
        }
        for Candidate { kind, name, object } in offered {
            let label = match object.kind == *kind {
                true => format!("this {kind} is `{name}`"),
                false => format!("the operator of this {} creates {kind} `{name}`", object.kind),
            };
            report.label(object.metadata().get("name"), label);
        }
        if let Some(object) = self.release.named(kind, name).next() {
            let label = format!("this one is in namespace `{}`", object.namespace);
            report.label(object.metadata().get("name"), label);
        }
        report
    }

    /// The last word of a name that a chart builds, which leads into the helper that builds it.
    fn telling_word(&self, missing: &Missing<'_, 'a>) -> Option<Mark<'a>> {
        let Mark { node, part } = missing.name_mark.clone();
        let word = likeness::core(missing.name, self.release, missing.from).pop()?;
        let end = part.map_or(node.text().len(), |part| part.end);
        let is_built =
            missing.name.contains(self.release.name?) && node.text()[..end].ends_with(word);
        is_built.then(|| (node, end - word.len()..end).into())
    }

    fn help(&self, missing: &Missing, offered: &[&Candidate], is_warning: bool) -> String {
        let &Missing { kind, name, .. } = missing;
        let [first, ..] = offered else {
            return match is_warning {
                true => {
                    format!("name the {kind} only under the values that create it, or create it")
                }
                false => format!("if it exists in the cluster, add `{kind}/{name}` to `external`"),
            };
        };
        if first.kind != kind {
            return format!("did you mean the {} of that name?", first.kind);
        }
        let question = format!("did you mean {}?", listed(offered.iter().map(|it| it.name), "or"));
        match self.assumed_release(name, first) {
            Some(assumed) => {
                format!("{question} This name is right only for a release called `{assumed}`")
            }
            None => question,
        }
    }

    /// The name of the release under which a candidate would have the missing name.
    fn assumed_release<'n>(&self, name: &'n str, candidate: &Candidate) -> Option<&'n str> {
        let release = self.release.name.filter(|release| !name.contains(release))?;
        let (before, after) = candidate.name.split_once(release)?;
        let assumed = name.strip_prefix(before)?.strip_suffix(after)?;
        (!after.is_empty() && !assumed.is_empty()).then_some(assumed)
    }

    /// Reports a name whose object stands in another namespace.
    fn report_namespace(
        &self,
        rule: &'static Rule,
        missing: &Missing<'_, 'a>,
        object: &Object<'a>,
        place: &TextSources,
        cx: &mut Context<'a>,
    ) {
        let field = object.metadata().get("namespace");
        let message = format!(
            "{} looks for {} in namespace `{}`, but it is in `{}`",
            missing.subject,
            titled(object),
            missing.namespace,
            object.namespace
        );
        // A chart that pins its objects to a namespace is for that one.
        let is_pinned = missing.namespace_mark.is_none()
            && missing.namespace == self.release.namespace
            && field.is_set()
            && cx.sources(field).literal;
        let is_settled =
            !place.default_value && !is_pinned && !is_moved_apart(missing.from, object, cx);
        let mark = missing.namespace_mark.clone().unwrap_or(missing.mark.clone());
        cx.report(rule, mark, message)
            .claim(Claim::Apart)
            .cause(format!("{} {}", missing.namespace, object.namespace))
            .severity(if is_settled { Severity::Warning } else { Severity::Note })
            .label(
                if field.is_set() { field } else { object.metadata().get("name") },
                "it is created here",
            )
            .label(
                missing.from.metadata().get("name"),
                format!("this {} looks for it", missing.from.kind),
            )
            .help("take both namespaces from the same value, such as `.Release.Namespace`");
    }
}

/// Whether values put one of two objects in a namespace of its own, which the user must then
/// prepare. One chart's `namespaceOverride` should move all of that chart's objects.
pub fn is_moved_apart<'a>(one: &Object<'a>, other: &Object<'a>, cx: &Context<'a>) -> bool {
    let fields = [one, other].map(|object| object.metadata().get("namespace"));
    fields.into_iter().filter(|field| field.is_set()).map(|field| cx.sources(field)).any(
        |sources| {
            sources.default_value
                || sources.is_chosen()
                || (sources.given_value && one.chart != other.chart)
        },
    )
}
