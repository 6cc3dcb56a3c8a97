//! What a report says is wrong, in the terms by which triage picks its experiments.

use kube::Object;

use super::api::{
    deprecated_api, duplicate_resource, gated_field, invalid_value, missing_field, pruned_field,
    sidecar_version, unavailable_api, unknown_field, wrong_type,
};
use super::wiring::containers::missing_env;
use super::{Family, Report, Rule};

#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Claim {
    /// The marked value is wrong for its place.
    Value,
    /// The marked value has another type than its place takes.
    Type,
    /// The marked key has no place there, whatever its value.
    Key,
    /// What the marked text needs is not there.
    Lack(Lack),
    /// The marked text and its first label cannot both stand. Rivals give different answers for
    /// one place, where others could be merged.
    Clash { are_rivals: bool },
    /// Objects that belong together are in different namespaces.
    Apart,
    /// It is unsafe or new, and not broken.
    Choice,
    /// An action is wrong whatever values lead to it.
    Code,
    /// An action fails on the values that it is given.
    Action,
    /// The output does not parse.
    Layout,
    /// The chart's `fail`, `required` or schema refuses the values.
    Refusal(Refusal),
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Refusal {
    /// It asks for a value that has no default, or for a choice.
    AsksForValues,
    /// It depends on what the cluster holds or serves.
    OfCluster,
    OfValues,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Lack {
    /// What a template that supplies it is likely to hold. It only orders the experiments.
    pub text: String,
    /// Set where it is a whole object.
    pub object: Option<ObjectName>,
    pub harm: Harm,
    /// The report is a note, and becomes a warning if other values create the object.
    pub awaits_evidence: bool,
    /// The release has an object that may be the one meant.
    pub has_candidate: bool,
}

/// What follows from a lack.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Harm {
    /// The server refuses the object.
    Refused,
    /// The server refuses the object, as a field that the template writes is empty.
    Incomplete,
    /// A pod does not start, or lacks a file or a variable.
    PodFails,
    /// A route, a monitor, a test or an address leads nowhere.
    LeadsNowhere,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectName {
    pub kind: String,
    pub name: String,
}

impl ObjectName {
    pub fn of(object: &Object) -> Self {
        Self { kind: object.kind.to_owned(), name: object.name.to_owned() }
    }

    pub fn is_workload(&self) -> bool {
        matches!(
            &*self.kind,
            "Deployment" | "StatefulSet" | "DaemonSet" | "Job" | "CronJob" | "Pod"
        )
    }
}

impl Harm {
    pub fn is_refused(self) -> bool {
        matches!(self, Self::Refused | Self::Incomplete)
    }
}

impl Lack {
    /// Whether it is a key of a Secret or a ConfigMap, without which a pod fails.
    pub fn is_key(&self) -> bool {
        self.object.is_none() && self.harm == Harm::PodFails
    }

    pub fn of(text: impl Into<String>, harm: Harm) -> Self {
        Self { text: text.into(), object: None, harm, awaits_evidence: false, has_candidate: false }
    }
}

impl Claim {
    /// That of a report whose rule does not state one. The API server's verdicts follow from
    /// their rule.
    pub fn implied_by(report: &Report) -> Self {
        let is = |rules: &[&'static Rule]| rules.iter().any(|it| it.id() == report.rule.id());
        let node = report.mark.node;
        if report.rule.family == Family::Policy {
            Self::Choice
        } else if is(&[&wrong_type::RULE]) {
            Self::Type
        } else if is(&[&missing_field::RULE]) {
            let key = if report.topic.is_empty() { node.nearest().name() } else { &report.topic };
            // A key that no line writes is named by the rule. Else the values may have been left out.
            let harm = if node.is_absent() && !report.topic.is_empty() {
                Harm::Refused
            } else {
                Harm::Incomplete
            };
            Self::Lack(Lack::of(key, harm))
        } else if is(&[&missing_env::RULE]) {
            Self::Lack(Lack::of(&report.topic, Harm::PodFails))
        } else if is(&[&invalid_value::RULE, &duplicate_resource::RULE]) {
            match report.labels.first() {
                Some(_) => Self::Clash { are_rivals: true },
                None if node.text().is_empty() && node.is_empty() => {
                    Self::Lack(Lack::of(node.name(), Harm::Incomplete))
                }
                None => Self::Value,
            }
        } else if is(&[
            &unknown_field::RULE,
            &pruned_field::RULE,
            &gated_field::RULE,
            &sidecar_version::RULE,
            &unavailable_api::RULE,
            &deprecated_api::RULE,
        ]) {
            Self::Key
        } else {
            Self::Value
        }
    }

    pub fn lack(&self) -> Option<&Lack> {
        if let Self::Lack(lack) = self { Some(lack) } else { None }
    }

    /// Whether Helm itself stops there, so that nothing else would show.
    pub fn stops_helm(&self) -> bool {
        matches!(self, Self::Code | Self::Action | Self::Layout | Self::Refusal(_))
    }
}
