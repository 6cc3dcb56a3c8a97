//! A checksum that is meant to restart pods, where a change restarts none.

use kube::{Object, ROLLING_KINDS};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Claim, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "misplaced-checksum",
    family: Family::Lifecycle,
    severity: Severity::Warning,
    summary: "A checksum annotates a workload and not its pods, so a change restarts nothing",
    page: include_str!("../../../rules/misplaced-checksum.md"),
    check: Check::Object(check),
};

const SHA256_DIGITS: usize = 64;

fn check<'a>(workload: &Object<'a>, cx: &mut Context<'a>) {
    let rolls = ROLLING_KINDS.contains(&workload.kind);
    if !rolls || !workload.is_built_in() || workload.chart.is_empty() {
        return;
    }
    let template = workload.spec().get("template");
    let is_in_pods = |sum: &str| template.to_json().to_string().contains(sum);
    let mut annotations = workload.metadata().get("annotations").entries().map(|(_, it)| it);
    let Some(checksum) = annotations.find(|it| is_checksum(*it) && !is_in_pods(it.text())) else {
        return;
    };
    let message = format!(
        "`{}` annotates {} `{}` and not its pods, so they keep running when it changes",
        checksum.name(),
        workload.kind,
        workload.name
    );
    cx.report(&RULE, checksum.key(), message)
        .claim(Claim::Code)
        .help("move it to `spec.template.metadata.annotations`");
}

fn is_checksum(node: Node) -> bool {
    node.text().len() == SHA256_DIGITS && node.text().bytes().all(|it| it.is_ascii_hexdigit())
}
