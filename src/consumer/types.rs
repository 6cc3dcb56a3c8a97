//! A value whose type makes the templates take it for something else than it says.

use bstr::ByteSlice;
use helm::{Key, KeyPath};
use serde_json::Value as Json;
use source::Span;

use super::Subject;
use super::experiments::{Experiments, Sight};
use super::leaves::Leaf;
use crate::diagnostic::Finding;
use crate::rules::values::Given;
use crate::rules::values::misread_value::{Misreading, report};

/// A text such as `"false"` where a boolean would take another branch.
pub fn check_boolean(
    subject: &Subject,
    experiments: &Experiments,
    given: &Sight,
    leaf: &Leaf,
) -> Option<Finding> {
    let text = leaf.value.as_str()?;
    let meant = match &*text.to_lowercase() {
        "true" | "yes" | "on" => true,
        "false" | "no" | "off" | "0" => false,
        _ => return None,
    };
    let usage = given.flow.usage(&leaf.path);
    // A chart that prints only what is set takes the text so that it can print `false`.
    let is_only_tested = usage.is_some_and(|it| {
        it.is_deciding
            && !it.is_printed
            && !it.is_carried
            && !it.is_examined
            && it.comparisons.is_empty()
    });
    let is_switch =
        leaf.default.as_ref().is_some_and(Json::is_boolean) || subject.is_condition(&leaf.path);
    // As a text, `true` still passes a test, and it prints alike.
    let is_same = meant && usage.is_some_and(|it| it.is_printed);
    if is_same || (!is_switch && !is_only_tested) {
        return None;
    }
    let other = experiments.see(&leaf.changed_to(meant))?;
    if other.branches == given.branches
        || other.output == given.output
        || (other.has_faults && !given.has_faults)
    {
        return None;
    }
    Some(report(&subject.given(leaf), Misreading::QuotedBoolean { text, meant }))
}

/// A version such as `1.20`, which YAML reads as the number 1.2.
pub fn check_number(subject: &Subject, given: &Sight, leaf: &Leaf) -> Option<Finding> {
    let number =
        leaf.value.as_f64().filter(|_| leaf.text.contains('.') && leaf.text.ends_with('0'))?;
    // An amount is the same in either form.
    let is_amount = leaf.names().any(|name| name == "requests" || name == "limits");
    let is_text = leaf.default.as_ref().is_some_and(Json::is_string) && !is_amount;
    if !is_text || !given.flow.usage(&leaf.path)?.is_printed {
        return None;
    }
    Some(report(&subject.given(leaf), Misreading::LostZero { text: &leaf.text, number }))
}

/// A collection or a large number that an action prints as Go does.
pub fn check_misprint(subject: &Subject, path: &KeyPath, action: &Span) -> Option<Finding> {
    let line = action.file.line_around(action.range.start);
    let is_in_comment = action.file.bytes[line.start..action.range.start].contains_str("# ");
    let mut inside = subject.leaves.iter().filter(|leaf| leaf.path.0.starts_with(&path.0));
    let leaf = inside.find(|leaf| !is_in_comment && leaf.default.as_ref() != Some(&leaf.value))?;
    let misreading = match leaf.path.0.get(path.0.len()) {
        Some(Key::Name(_)) => Misreading::PrintedMap,
        Some(Key::Index(_)) => Misreading::PrintedList,
        None => Misreading::Exponent,
    };
    let key = leaf.keys[path.0.len().checked_sub(1)?].clone();
    let given = Given { path, span: key.unwrap_or_else(|| subject.given(leaf).span) };
    Some(report(&given, misreading).with_label(action.clone(), "it is printed here"))
}
