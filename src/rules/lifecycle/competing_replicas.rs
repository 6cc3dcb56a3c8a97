//! A number of replicas that each apply sets, and that an autoscaler also owns.

use kube::{Object, Release};

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "competing-replicas",
    family: Family::Lifecycle,
    severity: Severity::Warning,
    summary: "A workload sets `replicas` beside its autoscaler, so each upgrade scales it back",
    page: include_str!("../../../rules/competing-replicas.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let scalers = release.of_kind("HorizontalPodAutoscaler").chain(release.of_kind("ScaledObject"));
    for scaler in scalers.filter(|scaler| has_room(scaler)) {
        let target = scaler.spec().get("scaleTargetRef");
        let kind = target.get("kind").as_str().unwrap_or("Deployment");
        let Some(workload) = release.find(kind, scaler.namespace, target.get("name").text()) else {
            continue;
        };
        // 0 turns the autoscaler off, and a number that `lookup` gives is the autoscaler's own.
        let replicas = workload.spec().get("replicas");
        if !workload.is_built_in()
            || workload.is_stored()
            || replicas.as_int().is_none_or(|count| count == 0)
        {
            continue;
        }
        let sources = cx.sources(replicas);
        if sources.uncertain {
            continue;
        }
        let message = format!(
            "{kind} `{}` sets `replicas` beside its autoscaler, so each upgrade scales it back",
            workload.name
        );
        cx.report(&RULE, replicas.key(), message)
            .severity(if sources.is_optional { Severity::Note } else { RULE.severity })
            .label(target, "this scales it")
            .help("leave `replicas` out while the autoscaler is on");
    }
}

fn has_room(scaler: &Object) -> bool {
    let [least, most] = ["minReplicas", "maxReplicas"].map(|it| scaler.spec().get(it).as_int());
    most != Some(least.unwrap_or(1))
}
