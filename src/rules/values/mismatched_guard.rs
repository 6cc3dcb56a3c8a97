//! A guard and its block that are about two different values.

use source::Extent;
use template::ast::{Control, Keyword, Node, Operand, Pipeline, Term};

use super::mistaken_dot;
use crate::diagnostic::{Finding, Severity};
use crate::reading::{KeyId, Keys, Reading, Script, function_of};
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "mismatched-guard",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A guard tests one value, and its block prints another in its place",
    page: include_str!("../../../rules/mismatched-guard.md"),
    check: Check::Chart(check),
};

/// A longer block does more than print one value.
const MAX_BLOCK_NODES: usize = 9;

/// An `if` that does nothing but print one value that its guard does not test.
struct Mismatch {
    tested: (Extent, KeyId),
    printed: (Extent, KeyId),
    action: Extent,
}

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let keys = &reading.keys;
    for script in reading.scripts.iter().filter(|script| !script.file.is_notes()) {
        let mut suspects = Vec::new();
        for nodes in script.bodies() {
            walk(keys, script, nodes, &mut Vec::new(), &mut suspects);
        }
        // Where one of the keys does not exist, an earlier rule has said so.
        let is_known = |at: Extent| {
            let mut spans = findings
                .iter()
                .filter(|it| it.severity > Severity::Note)
                .flat_map(|it| it.explains.iter().chain([&it.span]));
            let place = script.span(at);
            spans.any(|it| it.file.path == place.file.path && place.range.contains(&it.range.start))
        };
        suspects.retain(|it| {
            is_slip(keys, script, it) && !is_known(it.tested.0) && !is_known(it.action)
        });
        findings.extend(suspects.iter().map(|suspect| report(keys, script, suspect)));
        script.each_node(|node| findings.extend(mistaken_dot::check(keys, script, node)));
    }
}

/// `tested` holds the keys of the guards around the nodes.
fn walk(
    keys: &Keys,
    script: &Script,
    nodes: &[Node],
    tested: &mut Vec<KeyId>,
    suspects: &mut Vec<Mismatch>,
) {
    for node in nodes {
        let Node::Control(control) = node else { continue };
        let outer = tested.len();
        tested.extend(script.reads_in(control.condition.extent).iter().map(|&(_, key)| key));
        suspects.extend(suspect(keys, script, control, tested));
        walk(keys, script, &control.then, tested, suspects);
        tested.truncate(outer);
        walk(keys, script, &control.otherwise, tested, suspects);
    }
}

fn suspect(keys: &Keys, script: &Script, control: &Control, tested: &[KeyId]) -> Option<Mismatch> {
    if control.keyword != Keyword::If || control.then.len() > MAX_BLOCK_NODES {
        return None;
    }
    let reads = script.reads_of(&control.then);
    let mut untested = reads.iter().filter(|(_, key)| !tested.contains(key));
    let printed = *untested.next().filter(|_| untested.next().is_none())?;
    let action = control.then.iter().find_map(|node| match node {
        Node::Action(pipeline, extent) if pipeline.variables.is_empty() => {
            script.reads_in(*extent).contains(&printed).then_some(*extent)
        }
        Node::Control(inner) if inner.keyword == Keyword::Range => {
            let extent = inner.condition.extent;
            script.reads_in(extent).contains(&printed).then_some(extent)
        }
        _ => None,
    })?;
    let is_within = |inner, outer| keys.ancestry(inner).any(|above| above == outer);
    let is_unused =
        |key| reads.iter().all(|&(_, read)| !is_within(read, key) && !is_within(key, read));
    let mut needs = Vec::new();
    needed(&control.condition, &mut needs);
    let needs = needs.into_iter().filter_map(|it| Some((it.extent, script.key_of(it)?)));
    let mut unused = needs.filter(|&(_, key)| !is_switch(keys, key) && is_unused(key));
    let tested = unused.next().filter(|_| unused.next().is_none())?;
    // Then the guard only chooses how it is printed.
    let is_printed_anyway = script.reads_of(&control.otherwise).iter().any(|it| it.1 == printed.1);
    (!is_switch(keys, printed.1) && !is_printed_anyway).then_some(Mismatch {
        tested,
        printed,
        action,
    })
}

/// The operands that must all be set for a condition to hold.
fn needed<'a>(condition: &'a Pipeline, operands: &mut Vec<&'a Operand>) {
    let [command] = &condition.commands[..] else { return };
    let parts = match function_of(command) {
        Some("and") => &command.arguments[..],
        None if command.arguments.is_empty() => std::slice::from_ref(&command.head),
        _ => return,
    };
    for part in parts {
        match &part.term {
            Term::Group(inner) if part.fields.is_empty() => needed(inner, operands),
            _ => operands.push(part),
        }
    }
}

fn is_switch(keys: &Keys, key: KeyId) -> bool {
    keys[key].default_value().is_some_and(|node| node.as_bool().is_some())
}

fn is_blank(keys: &Keys, key: KeyId) -> bool {
    keys[key].default_value().is_none_or(|node| node.is_empty() && node.text().is_empty())
}

fn is_slip(keys: &Keys, script: &Script, suspect: &Mismatch) -> bool {
    let (tested, printed) = (&keys[suspect.tested.1], &keys[suspect.printed.1]);
    // What the user gives for it goes nowhere.
    let is_only_tested = || {
        tested.default_value().is_some_and(|node| node.is_map() || node.is_list())
            && !keys.ancestry(suspect.tested.1).any(|key| keys[key].is_read_whole)
            && tested.children.iter().all(|&child| !keys[child].is_read)
    };
    let are_blank = is_blank(keys, suspect.tested.1) && is_blank(keys, suspect.printed.1);
    // A table of attributes, such as `modes.config`, has a key for each block that it is about.
    let is_attribute = tested.default_value().is_some_and(|it| it.is_map() || it.is_list())
        && printed.default_value().is_some_and(|it| !it.text().is_empty());
    (tested.name == printed.name && !is_attribute)
        || (are_blank && (is_only_tested() || has_original(keys, script, suspect)))
}

/// Whether the file has the block that this one was copied from: one with the same test, that
/// prints the tested value with the same words.
fn has_original(keys: &Keys, script: &Script, suspect: &Mismatch) -> bool {
    // Two scalars often belong together, as a Secret's name and key do, but not in the same field.
    let is_block =
        keys[suspect.tested.1].default_value().is_some_and(|it| it.is_map() || it.is_list());
    let line = |at: Extent| {
        let line = source::line_around(script.source(), at.start as usize);
        let lead = script.text(Extent::new(line.start..at.start as usize));
        let tail = script.text(Extent::new(at.end as usize..line.end.max(at.end as usize)));
        let (field, action) = lead.split_at(lead.find("{{").unwrap_or(0));
        (if is_block { "" } else { field.trim() }, action, tail)
    };
    if !is_block && line(suspect.printed.0).0.is_empty() {
        return false;
    }
    let mut is_found = false;
    script.each_node(|node| {
        let Node::Control(control) = node else { return };
        let key = suspect.tested.1;
        let tests = script.reads_in(control.condition.extent);
        if tests.iter().any(|&(_, it)| it == key) && control.then.len() <= MAX_BLOCK_NODES {
            let reads = script.reads_of(&control.then);
            is_found |= reads.iter().all(|&(_, it)| tests.iter().any(|&(_, test)| test == it))
                && reads.iter().any(|&(at, it)| it == key && line(at) == line(suspect.printed.0));
        }
    });
    is_found
}

fn report(keys: &Keys, script: &Script, suspect: &Mismatch) -> Finding {
    let [tested, printed] = [suspect.tested.1, suspect.printed.1].map(|key| keys.own_path(key));
    let message = format!("this tests `{tested}`, but its block prints `{printed}`");
    let finding = read_finding(&RULE, RULE.severity, script.span(suspect.tested.0), message)
        .with_label(script.span(suspect.printed.0), "this is what it prints")
        .with_help("name the same value in both");
    Finding { explains: vec![script.span(suspect.action)], ..finding }
}
