//! Jobs and CronJobs.

use kube::api::is_time_zone;
use kube::{Minors, Object, formats};
use yaml::Node;

use super::{pod, selector};
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::wording::quoted;

const MOST_INDEXED_PARALLELISM: i64 = 100_000;

pub fn job<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    job_spec(spec, server);
    hostnames(object, server);
    let own = spec.get("selector");
    if spec.get("manualSelector").is_true() {
        server.require_when(spec, "selector", "with `manualSelector`");
        selector::selector(own, server);
        selector::must_select(own, spec.get("template"), server);
    } else if server.is_stored {
        // The server wrote the selector.
    } else if own.get("matchLabels").entries().any(|(key, _)| !key.ends_with("job-name"))
        || own
            .get("matchExpressions")
            .items()
            .any(|it| matches!(it.get("operator").text(), "In" | "Exists"))
    {
        server
            .invalid(own, "a Job makes its own `selector`")
            .help("leave it out, or set `manualSelector: true`");
    } else {
        let label = spec.at("template.metadata.labels").get("job-name");
        if label.string().is_some_and(|name| name != object.name)
            && !object.metadata().get("name").is_unknown()
        {
            server.invalid(label, "the label `job-name` must be the Job's name");
        }
    }
}

/// The pods of an indexed Job are named after it and their index.
fn hostnames<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let (mode, name) = (object.spec().get("completionMode"), object.metadata().get("name"));
    if mode.text() == "Indexed" && formats::subdomain(object.name).is_ok() {
        let last = object.spec().get("completions").as_int().unwrap_or(1).saturating_sub(1);
        server.on(server.kept(mode), |server| {
            server.format_text(
                name,
                &format!("{}-{last}", object.name),
                "hostname",
                formats::dns_label,
            );
        });
    }
}

fn job_spec<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    pod::template_in(spec, server);
    let pod = spec.at("template.spec");
    let policy = pod.get("restartPolicy");
    if policy.string().is_some_and(|policy| !matches!(policy, "" | "OnFailure" | "Never")) {
        server
            .invalid(policy, "the `restartPolicy` of a Job's pods must be `OnFailure` or `Never`");
    } else if pod.is_map() && policy.is_zero() {
        server
            .missing(pod, "restartPolicy", "a Job's pods need a `restartPolicy`")
            .help("set `OnFailure` or `Never`; the default, `Always`, is refused");
    }
    server.not_negative(
        spec,
        &[
            "parallelism",
            "completions",
            "activeDeadlineSeconds",
            "backoffLimit",
            "ttlSecondsAfterFinished",
            "backoffLimitPerIndex",
        ],
    );
    server.format(spec.get("managedBy"), "controller name", formats::domain_path);
    indexes(spec, server);
    failure_policy(spec, server);
}

fn indexes<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let mode = spec.get("completionMode");
    server.one_of(mode, &["NonIndexed", "Indexed"]);
    if mode.text() == "Indexed" {
        let is_template = spec.parent().is_some_and(|it| it.name() == "jobTemplate");
        // 1.21 keeps the mode in a CronJob's template even with its gate off.
        let kept = server.kept(mode) | if is_template { Minors::only(21) } else { Minors::NONE };
        server.on(kept, |server| {
            // With neither, both are 1, but not in a CronJob's template.
            if (is_template || spec.get("parallelism").is_set())
                && !spec.get("completions").is_set()
            {
                server.require_when(spec, "completions", "when `completionMode` is `Indexed`");
            }
            server.within(spec.get("parallelism"), 0..=MOST_INDEXED_PARALLELISM);
        });
    } else if !mode.is_unknown() {
        for key in ["backoffLimitPerIndex", "successPolicy"] {
            server.forbid(spec.get(key), "unless `completionMode` is `Indexed`");
        }
    }
    if !spec.get("backoffLimitPerIndex").is_set() {
        server.forbid(spec.get("maxFailedIndexes"), "without `backoffLimitPerIndex`");
    }
    let indexes = 0..=spec.get("completions").as_int().unwrap_or(i64::MAX);
    server.within(spec.get("maxFailedIndexes"), indexes.clone());
    server.require(spec.get("successPolicy"), "rules");
    for rule in spec.at("successPolicy.rules").items() {
        if !rule.get("succeededIndexes").is_set() {
            server.require_set(rule, "succeededCount");
        }
        server.within(rule.get("succeededCount"), indexes.clone());
    }
}

fn failure_policy<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let (policy, replacement) = (spec.get("podFailurePolicy"), spec.get("podReplacementPolicy"));
    if !policy.is_map() {
        return server.one_of(replacement, &["TerminatingOrFailed", "Failed"]);
    }
    server.one_of(replacement, &["Failed"]);
    if spec.at("template.spec.restartPolicy").text() == "OnFailure" {
        server.forbid(policy, "unless the pods' `restartPolicy` is `Never`");
    }
    for rule in policy.get("rules").items() {
        server.require_one_of(rule, "action", &["FailJob", "FailIndex", "Ignore", "Count"]);
        if rule.get("action").text() == "FailIndex" && !spec.get("backoffLimitPerIndex").is_set() {
            let message = "`FailIndex` needs `backoffLimitPerIndex`";
            let with_indexes = server.gate("JobBackoffLimitPerIndex");
            server.invalid(rule.get("action"), message).on(with_indexes);
        }
        let (codes, conditions) = (rule.get("onExitCodes"), rule.get("onPodConditions"));
        if !conditions.is_empty() {
            server.exclusive(codes, conditions);
        } else if !codes.is_set() {
            server.missing(rule, "", "a rule needs `onExitCodes` or `onPodConditions`");
        }
        exit_codes(codes, spec.at("template.spec"), server);
    }
}

fn exit_codes<'a>(codes: Node<'a>, pod: Node<'a>, server: &mut Server<'a, '_>) {
    server.require_one_of(codes, "operator", &["In", "NotIn"]);
    server.require(codes, "values");
    let values = codes.get("values");
    let numbers = values.items().filter_map(Node::as_int);
    if !numbers.clone().is_sorted_by(|a, b| a < b) {
        server.invalid(values, "exit codes must be in rising order, each once");
    } else if codes.get("operator").text() == "In" && numbers.clone().any(|code| code == 0) {
        server.invalid(values, "the exit code 0 is no failure");
    }
    let name = codes.get("containerName");
    let may_be_it = |it: Node| it.get("name").text() == name.text() || it.get("name").is_unknown();
    if name.string().is_some() && !pod::containers(pod).any(may_be_it) {
        server.invalid(name, format!("the pod has no container {}", quoted(name.text())));
    }
}

pub fn cron_job<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    if server.require(spec, "schedule") {
        schedule(spec, server);
    }
    time_zone(spec.get("timeZone"), server);
    server.one_of(spec.given("concurrencyPolicy"), &["Allow", "Forbid", "Replace"]);
    server.not_negative(
        spec,
        &["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"],
    );
    if server.require(spec, "jobTemplate") && server.require(spec.get("jobTemplate"), "spec") {
        let job = spec.at("jobTemplate.spec");
        job_spec(job, server);
        server.forbid(job.get("selector"), "in a CronJob");
        if job.get("manualSelector").is_true() {
            server.forbid(job.get("manualSelector"), "in a CronJob");
        }
    }
}

fn schedule<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let node = spec.get("schedule");
    let Some(text) = node.string() else { return };
    let zoned = text.strip_prefix("CRON_TZ=").or(text.strip_prefix("TZ="));
    let Some((zone, rest)) = zoned.and_then(|rest| rest.split_once(' ')) else {
        return server.format(node, "schedule", formats::schedule);
    };
    let tolerated = Minors::between(22, 28) - server.kept(spec.get("timeZone"));
    let is_sound = is_time_zone(zone) && formats::schedule(rest.trim()).is_ok();
    server
        .invalid(node, "a schedule may not name a time zone")
        .help(format!("write `timeZone: {zone}` beside it"))
        .on(if is_sound { !tolerated } else { Minors::ALL });
}

fn time_zone<'a>(node: Node<'a>, server: &mut Server<'a, '_>) {
    if let Some(zone) = node.string().filter(|zone| !is_time_zone(zone)) {
        server
            .invalid(node, format!("{} is no time zone", quoted(zone)))
            .help("use a name from the IANA database, such as `Europe/Berlin` or `Etc/UTC`");
    }
}
