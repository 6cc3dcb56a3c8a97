//! The Pod Security level that a Namespace's labels set for its pods.

use kube::{Minors, Pod, Release};
use yaml::Node;

use crate::rules::PodSecurityLevel;

const PREFIX: &str = "pod-security.kubernetes.io";

/// One of a namespace's modes.
pub struct Mode<'a> {
    pub level: PodSecurityLevel,
    /// Admission refuses what the level forbids, and does not only warn of it.
    pub is_enforced: bool,
    /// The minor whose standard holds on every newer cluster too.
    pub version: Option<Minors>,
    pub label: Node<'a>,
}

/// `enforce`, and then a stricter `warn` or `audit`.
pub fn modes<'a>(release: &Release<'a>, pod: &Pod<'a>) -> Vec<Mode<'a>> {
    let Some(namespace) = release.named("Namespace", pod.owner.namespace).next() else {
        return Vec::new();
    };
    let mode = |name: &str| {
        let label = namespace.labels().get(&format!("{PREFIX}/{name}"));
        let level = match label.text() {
            "privileged" => PodSecurityLevel::Privileged,
            "baseline" => PodSecurityLevel::Baseline,
            "restricted" => PodSecurityLevel::Restricted,
            _ => return None,
        };
        let version = namespace.labels().get(&format!("{PREFIX}/{name}-version")).text();
        let minor = version.strip_prefix("v1.").and_then(|minor| minor.parse::<u8>().ok());
        let version =
            minor.filter(|&it| it <= Minors::NEWEST && Minors::ALL.contains(it)).map(Minors::only);
        Some(Mode { level, is_enforced: name == "enforce", version, label })
    };
    let enforced = mode("enforce");
    let floor = enforced.as_ref().map_or(PodSecurityLevel::Privileged, |it| it.level);
    let warned = ["audit", "warn"].into_iter().filter_map(mode).max_by_key(|it| it.level);
    enforced.into_iter().chain(warned.filter(|it| it.level > floor)).collect()
}
