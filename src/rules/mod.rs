//! The rules: one file each, grouped by family.

pub mod api;
pub mod chart;
mod check;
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

pub use check::{
    Check, check_chart, check_object, check_release, check_remark, check_templates, check_upgrade,
    release_checks,
};
pub use claim::{Claim, Harm, Lack, ObjectName, Refusal};
pub use context::{Context, Mark, Report, TextSources, Traceable};
use helm::ProblemKind;
pub use id::RuleId;
pub use policy::version_not_bumped;
pub use remedy::{Remedy, Slip};
pub use settings::{PodSecurityLevel, Settings};
pub use wiring::containers::missing_env;

use crate::diagnostic::Severity;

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
