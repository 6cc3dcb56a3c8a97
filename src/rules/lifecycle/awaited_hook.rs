//! A pod that waits for a hook, while Helm waits for the pod.

use std::ops::Range;

use kube::{ContainerRole, Object, Release};

use crate::diagnostic::Severity;
use crate::rules::workload::steps::arguments;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "awaited-hook",
    family: Family::Lifecycle,
    severity: Severity::Warning,
    summary: "A pod waits for a hook that runs only once the pod is ready",
    page: include_str!("../../../rules/awaited-hook.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let runs_late = |job: &&Object| {
        job.hooks().any(|it| it == "post-install") && job.hooks().all(|it| it != "pre-install")
    };
    for job in release.of_kind("Job").filter(runs_late) {
        // Helm waits for workloads, and not for Jobs.
        for pod in release.pods.iter().filter(|pod| !pod.is_short_lived() && !pod.is_embedded) {
            for container in pod.containers().filter(|it| it.role == ContainerRole::Init) {
                let mut before = "";
                let waits = arguments(&container).find_map(|word| {
                    let before = std::mem::replace(&mut before, word.text());
                    Some((word, find_job(before, word.text(), job.name)?))
                });
                let Some(mark) = waits else { continue };
                let message = format!(
                    "{} `{}` waits for Job `{}`, which `helm install --wait` runs only once the pod is ready",
                    pod.owner.kind, pod.owner.name, job.name
                );
                cx.report(&RULE, mark, message)
                    .label(job.annotation("helm.sh/hook"), "it runs after the install")
                    .help("make the Job a `pre-install` hook, or no hook at all")
                    .cause(job.name);
            }
        }
    }
}

/// Where a text names a Job, as in `job/NAME` or `job NAME`. `before` is the argument before it.
fn find_job(before: &str, text: &str, name: &str) -> Option<Range<usize>> {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '-';
    let mut places = text.match_indices(name).map(|(at, _)| at..at + name.len());
    places.find(|place| {
        let lead = if place.start == 0 { before } else { &text[..place.start] };
        let kind = lead.trim_end_matches([' ', '/', '"', '\'']).rsplit([' ', '/', '\n']).next();
        kind.is_some_and(|it| matches!(it.split(['.', '-']).next(), Some("job" | "jobs")))
            && !text[..place.start].ends_with(is_in_name)
            && !text[place.end..].starts_with(is_in_name)
    })
}
