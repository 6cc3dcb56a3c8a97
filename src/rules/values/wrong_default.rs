//! A fallback that hides what the user sets, or that can never apply.

use std::collections::BTreeMap;

use source::{Extent, Span, line_around};
use template::ast::{Command, Control, Keyword, Node, Operand, Pipeline, Term};
use yaml::Kind;

use crate::diagnostic::{Finding, Severity};
use crate::reading::{Cause, KeyId, Reading, Script, function_of, lone_operand};
use crate::rules::sites::{lowered, read_finding, with_other_places};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "wrong-default",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A default replaces `false` or `0`, hides the value, or can never apply",
    page: include_str!("../../../rules/wrong-default.md"),
    check: Check::Chart(check),
};

/// The booleans that Kubernetes takes as true where they are left out.
const TRUE_IF_ABSENT: [&str; 5] = [
    "allocateLoadBalancerNodePorts",
    "allowPrivilegeEscalation",
    "automountServiceAccountToken",
    "enableServiceLinks",
    "hostUsers",
];

/// The fields in which 0 stops a workload, or lets it stop.
const SCALES: [&str; 2] = ["replicas", "minReplicaCount"];

/// Others in which 0 has a meaning.
const LIMITS: [&str; 7] = [
    "backoffLimit",
    "failedJobsHistoryLimit",
    "maxSurge",
    "maxUnavailable",
    "revisionHistoryLimit",
    "successfulJobsHistoryLimit",
    "terminationGracePeriodSeconds",
];

/// The functions that give text even for nothing, such as `null` or `{}`.
const NEVER_EMPTY: [&str; 6] =
    ["toYaml", "mustToYaml", "toJson", "mustToJson", "toPrettyJson", "toRawJson"];

/// A setting that the user cannot give.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    False,
    FalseByGuard,
    /// With the number that takes its place.
    Zero(i64),
    Scale(i64),
}

type Losses = BTreeMap<(KeyId, Loss), Vec<Span>>;

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let mut losses = Losses::new();
    for script in &reading.scripts {
        script.each_pipeline(|node, pipeline| {
            for (index, command) in pipeline.commands.iter().enumerate() {
                let before = index.checked_sub(1).map(|before| &pipeline.commands[before]);
                let Some(choice) = Choice::of(command, before) else { continue };
                findings.extend(choice.misordered(script, node));
                if let Some(loss) = choice.loss(reading, script, node, pipeline) {
                    losses.entry(loss).or_default().push(script.span(command.extent));
                }
            }
        });
        script.each_node(|node| {
            if let Node::Control(control) = node
                && let Some(key) = guards_true_field(reading, script, control)
            {
                let span = script.span(control.condition.extent);
                losses.entry((key, Loss::FalseByGuard)).or_default().push(span);
            }
        });
    }
    // `unreachable-branch` speaks for these.
    for condition in &reading.seen.fixed_conditions {
        if let Cause::DefaultTrue(key) = condition.cause {
            losses.remove(&(key, Loss::False));
        }
    }
    for ((key, loss), places) in losses {
        findings.push(with_other_places(report(reading, key, loss, places[0].clone()), places));
    }
}

/// A call that takes a value, or else a fallback.
struct Choice<'a> {
    command: &'a Command,
    /// The value, unless a function makes it.
    value: Option<&'a Operand>,
    /// The function that makes it.
    maker: Option<&'static str>,
    fallback: &'a Operand,
}

impl<'a> Choice<'a> {
    fn of(command: &'a Command, before: Option<&'a Command>) -> Option<Self> {
        let (value, maker, fallback) = match (function_of(command)?, &command.arguments[..], before)
        {
            ("default", [fallback, value], None) | ("coalesce", [value, fallback], None) => {
                let last = match &value.term {
                    Term::Group(inner) if value.fields.is_empty() => inner.commands.last(),
                    _ => None,
                };
                (Some(value), last.and_then(function_of), fallback)
            }
            ("default", [fallback], Some(before)) => {
                let value = Some(&before.head).filter(|_| before.arguments.is_empty());
                (value, function_of(before), fallback)
            }
            _ => return None,
        };
        Some(Self { command, value, maker, fallback })
    }

    /// One of whose two sides can never be taken.
    fn misordered(&self, script: &Script, node: &Node) -> Option<Finding> {
        let fallback = script.text(self.fallback.extent);
        let finding =
            |message| read_finding(&RULE, RULE.severity, script.span(self.command.extent), message);
        if let Some(maker) = self.maker.filter(|maker| NEVER_EMPTY.contains(maker)) {
            // `{}` and `null` do as well as an empty fallback.
            script.reads_in(self.fallback.extent).first()?;
            let message =
                format!("`{fallback}` is never used: `{maker}` gives text even for nothing");
            return Some(finding(message).with_help(format!("apply `default` before `{maker}`")));
        }
        let value = self.value.filter(|value| is_filled(value, script))?;
        let key = script.key_of(self.fallback)?;
        // The rest of a condition may make up for it.
        if let Node::Control(control) = node
            && script.reads_in(control.condition.extent).iter().filter(|it| it.1 == key).count() > 1
        {
            return None;
        }
        let constant = script.text(value.extent);
        let message = format!("`{fallback}` is never used: the constant {constant} always wins");
        Some(finding(message).with_help(format!("write `{fallback} | default {constant}`")))
    }

    fn loss(
        &self,
        reading: &Reading,
        script: &Script,
        node: &Node,
        pipeline: &Pipeline,
    ) -> Option<(KeyId, Loss)> {
        let key = script.key_of(self.value?)?;
        let written = reading.keys[key].default_value().map_or(Kind::Absent, yaml::Node::kind);
        let is_word = self.fallback.string(script.source()) == Some(b"true");
        let loss = match (&self.fallback.term, written) {
            (Term::Bool(true), Kind::Bool(_) | Kind::Null | Kind::Absent) => Loss::False,
            (_, Kind::Bool(_)) if is_word => Loss::False,
            (&Term::Int(number @ 1..), Kind::Int(_)) => {
                let Node::Action(whole, extent) = node else { return None };
                match field_before(script, *extent) {
                    _ if !std::ptr::eq(whole, pipeline) => return None,
                    field if SCALES.contains(&field) => Loss::Scale(number),
                    field if LIMITS.contains(&field) => Loss::Zero(number),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some((key, loss))
    }
}

fn is_filled(operand: &Operand, script: &Script) -> bool {
    matches!(operand.term, Term::Bool(true) | Term::Int(1..))
        || operand.string(script.source()).is_some_and(|text| !text.is_empty())
}

/// The key on the line of an action that prints its value.
fn field_before<'a>(script: &Script<'a>, action: Extent) -> &'a str {
    let line = line_around(script.source(), action.start as usize);
    let lead = script.text(Extent::new(line.start..action.start as usize));
    lead.split_once(':').map_or("", |(field, _)| field.trim())
}

/// The boolean of a guard that prints it only if true, where the absent field is true as well.
fn guards_true_field(reading: &Reading, script: &Script, control: &Control) -> Option<KeyId> {
    let [Node::Text(_), Node::Action(printed, extent), rest @ ..] = &control.then[..] else {
        return None;
    };
    let (key, first) = (script.key_of(lone_operand(&control.condition)?)?, &printed.commands[0]);
    let is_same = match control.keyword {
        Keyword::With => matches!(first.head.term, Term::Dot) && first.head.fields.is_empty(),
        Keyword::If => script.key_of(&first.head) == Some(key),
        Keyword::Range => false,
    };
    let is_text = reading.keys[key].default_value().is_some_and(|it| it.as_str().is_some());
    (is_same
        && !is_text
        && rest.len() <= 1
        && control.otherwise.is_empty()
        && TRUE_IF_ABSENT.contains(&field_before(script, *extent)))
    .then_some(key)
}

fn report(reading: &Reading, key: KeyId, loss: Loss, span: Span) -> Finding {
    let path = reading.keys.own_path(key);
    let (message, help) = match loss {
        Loss::False => (
            format!("`{path}` cannot be turned off: `false` counts as unset, and becomes `true`"),
            "put the default in values.yaml, and print the value as it is",
        ),
        Loss::FalseByGuard => (
            format!(
                "`{path}` cannot be turned off: `false` leaves the field out, which means true"
            ),
            "test it with `kindIs \"bool\"`, or print it without a guard",
        ),
        Loss::Zero(number) | Loss::Scale(number) => (
            format!("`{path}` cannot be 0: that counts as unset, and becomes {number}"),
            "values.yaml has a default already: print the value as it is",
        ),
    };
    let finding = read_finding(&RULE, RULE.severity, span, message).with_help(help);
    lowered(finding, matches!(loss, Loss::Zero(_)).then_some("few users want 0 here"))
}
