//! What a rule looks at, and the calls that give it that.

use helm::TemplateFile;
use kube::{Object, Pod, Release};
use kustomize::Remark;

use super::upgrade::Upgrade;
use super::{Context, Rule, Settings, all, api};
use crate::diagnostic::Finding;
use crate::reading::Reading;

/// A check depends on nothing but what it is given, the settings and the CRDs, as it does not run
/// again on text that an earlier scenario rendered alike.
pub enum Check {
    Object(for<'a> fn(&Object<'a>, &mut Context<'a>)),
    Pod(for<'a> fn(&Pod<'a>, &mut Context<'a>)),
    /// Of the release it may look only at the [kinds that surround a pod](kube::AROUND_PODS).
    PodInRelease(for<'a> fn(&Pod<'a>, &Release<'a>, &mut Context<'a>)),
    Release(for<'a> fn(&Release<'a>, &mut Context<'a>)),
    /// A release before and after an upgrade.
    Upgrade(for<'a> fn(&Upgrade<'a>, &mut Context<'a>)),
    /// One template, before it runs.
    Template(fn(&TemplateFile) -> Option<Finding>),
    /// What the templates of a chart do under any values.
    Chart(fn(&Reading, &mut Vec<Finding>)),
    /// What kustomize passes in silence.
    Remark(fn(&Remark) -> Option<Finding>),
    /// Another rule's check goes the same way, and calls this file's functions as it does.
    InOtherPass,
    /// It takes a render, a build or an experiment to see. That work describes the fault, and this
    /// file makes the finding of it.
    Fault,
}

fn running(settings: &Settings) -> impl Iterator<Item = &'static Rule> {
    all().filter(|rule| settings.runs(rule))
}

pub fn check_templates(templates: &[&TemplateFile]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in all() {
        if let Check::Template(check) = rule.check {
            findings.extend(templates.iter().copied().filter_map(check));
        }
    }
    findings
}

/// Runs the checks that read a chart without rendering it. Their findings hold on every target.
pub fn check_chart(reading: &Reading, settings: &Settings) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in running(settings) {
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
    let pods = object.pods();
    for rule in running(cx.settings) {
        match rule.check {
            Check::Object(check) => check(object, cx),
            Check::Pod(check) => pods.iter().for_each(|pod| check(pod, cx)),
            _ => {}
        }
    }
}

/// The rules that compare objects. None depends on another's reports.
pub fn release_checks(settings: &Settings) -> impl Iterator<Item = &'static Rule> {
    running(settings).filter(|it| matches!(it.check, Check::Release(_) | Check::PodInRelease(_)))
}

/// Runs one of the [`release_checks`].
pub fn check_release<'a>(rule: &Rule, release: &Release<'a>, cx: &mut Context<'a>) {
    match rule.check {
        Check::Release(check) => check(release, cx),
        Check::PodInRelease(check) => release.pods.iter().for_each(|it| check(it, release, cx)),
        _ => {}
    }
}

pub fn check_upgrade<'a>(upgrade: &Upgrade<'a>, cx: &mut Context<'a>) {
    for rule in running(cx.settings) {
        if let Check::Upgrade(check) = rule.check {
            check(upgrade, cx);
        }
    }
}

pub fn check_remark(remark: &Remark) -> impl Iterator<Item = Finding> {
    all().filter_map(|rule| match rule.check {
        Check::Remark(check) => check(remark),
        _ => None,
    })
}
