//! The rules: one file each, grouped by family.

pub mod api;
pub mod chart;
mod claim;
mod context;
pub mod gitops;
mod id;
mod lifecycle;
pub mod meaning;
pub mod own;
mod policy;
mod rbac;
mod remedy;
pub mod security;
mod settings;
mod sites;
pub mod suppressions;
pub mod templates;
pub mod upgrade;
pub mod values;
mod wiring;
mod workload;

pub use claim::{Claim, Harm, Lack, ObjectName, Refusal};
pub use context::{Context, Mark, Report, TextSources, Traceable};
use helm::ProblemKind;
pub use id::RuleId;
use kube::{Object, Pod, Release};
pub use policy::version_not_bumped;
pub use remedy::{Remedy, Slip};
pub use settings::{PodSecurityLevel, Settings};
pub use wiring::containers::missing_env;

use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;

pub struct Rule {
    pub name: &'static str,
    pub family: Family,
    /// Its usual level. Certainty moves a single finding up or down.
    pub severity: Severity,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// `rules/<name>.md`
    pub page: &'static str,
    pub check: Check,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Chart,
    Templates,
    Values,
    Api,
    Wiring,
    Security,
    Rbac,
    Lifecycle,
    Gitops,
    Upgrade,
    Suppressions,
    /// A team's own rules and admission policies.
    Own,
    /// Matters of taste, which are off unless selected.
    Policy,
}

/// What a rule looks at. An object that an earlier scenario rendered alike is not checked
/// again, so `Object` and `Pod` checks depend on nothing but it, the settings and the CRDs.
pub enum Check {
    Object(for<'a> fn(&Object<'a>, &mut Context<'a>)),
    Pod(for<'a> fn(&Pod<'a>, &mut Context<'a>)),
    Release(ReleaseCheck),
    /// What the templates of a chart do under any values.
    Chart(fn(&Reading, &mut Vec<Finding>)),
    /// Its file has a function that other work calls, such as an upgrade or another rule's pass.
    Elsewhere,
}

pub type ReleaseCheck = for<'a> fn(&Release<'a>, &mut Context<'a>);

pub fn all() -> impl Iterator<Item = &'static Rule> {
    [
        chart::RULES,
        templates::RULES,
        values::RULES,
        api::RULES,
        wiring::RULES,
        wiring::containers::RULES,
        meaning::RULES,
        security::RULES,
        rbac::RULES,
        lifecycle::RULES,
        gitops::RULES,
        upgrade::RULES,
        suppressions::RULES,
        own::RULES,
        policy::RULES,
    ]
    .into_iter()
    .flatten()
    .copied()
}

/// The rule under which a problem that Helm has with a chart is reported.
pub fn for_problem(kind: ProblemKind) -> RuleId {
    match kind {
        ProblemKind::Metadata => chart::chart_metadata::RULE.id(),
        ProblemKind::MissingDependency => chart::missing_dependency::RULE.id(),
        ProblemKind::KubeVersion => chart::kube_version_range::RULE.id(),
        ProblemKind::Schema => chart::values_schema::RULE.id(),
        ProblemKind::Yaml => templates::invalid_yaml::RULE.id(),
        ProblemKind::Syntax => templates::template_syntax::RULE.id(),
        ProblemKind::UndefinedHelper => templates::undefined_helper::RULE.id(),
        ProblemKind::Render => templates::render_error::RULE.id(),
    }
}

/// Runs the checks that read a chart without rendering it. Their findings hold on every target.
pub fn check_chart(reading: &Reading, settings: &Settings) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in all().filter(|rule| settings.runs(rule)) {
        if let Check::Chart(check) = rule.check {
            check(reading, &mut findings);
        }
    }
    findings
}

/// Runs the checks that need only this object.
pub fn check_object<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    if api::is_oversized(object, cx) {
        return;
    }
    let (pods, settings) = (object.pods(), cx.settings);
    for rule in all().filter(|rule| settings.runs(rule)) {
        match rule.check {
            Check::Object(check) => check(object, cx),
            Check::Pod(check) => pods.iter().for_each(|pod| check(pod, cx)),
            Check::Release(_) | Check::Chart(_) | Check::Elsewhere => {}
        }
    }
}

/// The checks that compare objects. None depends on another's reports.
pub fn release_checks(settings: &Settings) -> impl Iterator<Item = (RuleId, ReleaseCheck)> {
    all().filter(|rule| settings.runs(rule)).filter_map(|rule| match rule.check {
        Check::Release(check) => Some((rule.id(), check)),
        _ => None,
    })
}
