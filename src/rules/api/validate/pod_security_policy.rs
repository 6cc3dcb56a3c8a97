//! PodSecurityPolicies, which servers had until 1.24.

use kube::Object;

use crate::rules::api::server::Server;

/// Each strategy that a policy must have, with its rules.
const STRATEGIES: &[(&str, &[&str])] = &[
    ("runAsUser", &["MustRunAs", "MustRunAsNonRoot", "RunAsAny"]),
    ("seLinux", &["MustRunAs", "RunAsAny"]),
    ("supplementalGroups", &["MustRunAs", "MayRunAs", "RunAsAny"]),
    ("fsGroup", &["MustRunAs", "MayRunAs", "RunAsAny"]),
];

pub fn policy<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    for (key, rules) in STRATEGIES {
        server.require(spec, key);
        server.require_one_of(spec.get(key), "rule", rules);
    }
}
