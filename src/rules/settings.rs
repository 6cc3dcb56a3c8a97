//! What the user has told the rules.

use std::sync::Arc;

use kube::api::{Crds, FeatureGates};
use source::SourceFile;

use super::own::OwnRules;
use super::{Family, Rule};
use crate::knowledge::cluster::Cluster;
use crate::knowledge::image::Images;
use crate::knowledge::operator::Operators;

#[derive(Clone, Default)]
pub struct Settings {
    pub feature_gates: FeatureGates,
    /// The CRDs that the cluster has. They win over those of the input.
    pub crds: Crds,
    pub cluster: Option<Cluster>,
    /// `None` when the user named no level.
    pub pod_security: Option<PodSecurityLevel>,
    pub images: Images,
    pub operators: Operators,
    /// The policy rules that the user selected.
    pub policies: Vec<&'static str>,
    /// `None` when the user named no labels.
    pub required_labels: Option<Vec<String>>,
    pub own: OwnRules,
    /// The objects of `helm test` are left out.
    pub skips_tests: bool,
    /// The manifests that are applied together with a chart.
    pub manifests: Vec<Arc<SourceFile>>,
    /// Other releases are in the same cluster, so the objects that this one owns are listed.
    pub shares_cluster: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PodSecurityLevel {
    Privileged,
    Baseline,
    Restricted,
}

impl Settings {
    /// Other rules always run, since one pass may report for several. Their findings are
    /// filtered afterwards.
    pub fn runs(&self, rule: &Rule) -> bool {
        rule.family != Family::Policy || self.policies.contains(&rule.name)
    }
}
