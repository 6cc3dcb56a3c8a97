//! A value that is read under another name or in another map than it has.

use bstr::ByteSlice;
use source::suggest::nearest;
use template::ast::{Node, Operand};

use super::{Context, word};
use crate::diagnostic::Finding;
use crate::fix::script::{Action, Script, function_of, overlap};
use crate::fix::{Edit, Fix};
use crate::rules::Slip;

/// One name, such as `enabled`, stands in too many maps to say which was meant.
const MIN_SHARED_NAMES: usize = 2;

pub fn rename(cx: &Context, wrong: &[String], meant: &[String], is_sure: bool) -> Vec<Fix> {
    let shortest = wrong.len().min(meant.len()).saturating_sub(1);
    let shared =
        wrong.iter().zip(meant).take(shortest).take_while(|(ours, theirs)| ours == theirs).count();
    let edits_at = |site: &source::Span| {
        let (script, mut edits) = (cx.script(site)?, Vec::new());
        for action in script.actions_in(&site.range) {
            for operand in action.operands().filter(|it| overlap(&it.extent.range(), &site.range)) {
                let Some(edit) = respell(&script, operand, &wrong[shared..], &meant[shared..])
                else {
                    continue;
                };
                edits.push((!may_remove_object(&script, action, operand)).then_some(edit)?);
            }
        }
        Some(edits).filter(|edits| !edits.is_empty())
    };
    let reads =
        cx.sites().into_iter().filter(|it| **it != cx.finding().span || cx.script(it).is_some());
    // Half a renaming would leave a guard and its block at odds.
    let edits: Option<Vec<Vec<Edit>>> = reads.map(edits_at).collect();
    let title = format!("Read `{}`", meant.join(".").replace(".*", "[]"));
    edits.map(|edits| Fix::new(title, is_sure, edits.concat())).into_iter().collect()
}

fn respell(script: &Script, operand: &Operand, wrong: &[String], meant: &[String]) -> Option<Edit> {
    let is_field = |name: &String| name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let fields = script.fields(operand);
    let first = fields.windows(wrong.len().max(1)).position(|run| run == wrong)?;
    let range =
        operand.fields[first].start as usize..operand.fields[first + wrong.len() - 1].end as usize;
    meant.iter().all(is_field).then(|| Edit::replace(script.file, range, meant.join(".")))
}

/// Whether whoever has set the value would lose an object, once the condition reads it.
fn may_remove_object(script: &Script, action: &Action, operand: &Operand) -> bool {
    let (Node::Control(control), Some(block)) = (action.node, script.block_of(action)) else {
        return false;
    };
    let holders = action.commands().into_iter().filter(|it| {
        it.extent.start <= operand.extent.start && operand.extent.end <= it.extent.end
    });
    let only_adds = control.otherwise.is_empty()
        && control.condition.commands.len() == 1
        && holders.map(function_of).all(|function| matches!(function, "" | "and" | "or"));
    !only_adds && script.file.bytes[block].contains_str("\nkind:")
}

/// For a given key whose label is the chart's key that is close, if no other one there is as close.
pub fn respell_given(cx: &Context) -> Vec<Fix> {
    let find = || {
        let close = &cx.finding().labels.first()?.span;
        let (values, index) = cx.outline(close);
        let siblings = values.siblings(index).into_iter().map(|it| values.key(it));
        let slip = Slip::among(cx.finding().span.text().to_str().ok()?, siblings)?;
        (slip.meant.as_bytes() == close.text()).then(|| word::replace(cx, &slip))
    };
    find().unwrap_or_default()
}

/// Most unknown keys have no close one, and to know that spares loading the chart again.
pub fn may_respell(finding: &Finding) -> bool {
    let close = finding.labels.first().and_then(|label| label.span.text().to_str().ok());
    nearest(&finding.span.text().to_str_lossy(), close).is_some()
}

/// For a read that fails, where one key of the values ends in the same names.
pub fn relocate(cx: &Context) -> Vec<Fix> {
    let find = || {
        let span = &cx.finding().span;
        let (script, values) = (cx.script(span)?, cx.chart_of(span)?.values.as_ref()?);
        let mut operands = script.actions_in(&span.range).flat_map(Action::operands);
        let fields = script.fields(operands.find(|it| it.extent.range() == span.range)?);
        let wrong = fields.strip_prefix(&["Values"])?;
        let mut all = Vec::new();
        gather_paths(values.documents.first()?.1.root(), &mut Vec::new(), &mut all);
        let shared = |path: &[&str]| {
            path.iter().rev().zip(wrong.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        let most =
            all.iter().map(|path| shared(path)).max().filter(|it| *it >= MIN_SHARED_NAMES)?;
        all.retain(|path| shared(path) == most);
        let [meant] = &all[..] else { return None };
        let owned = |path: &[&str]| path.iter().map(|it| it.to_string()).collect::<Vec<_>>();
        (meant != wrong).then(|| rename(cx, &owned(wrong), &owned(meant), false))
    };
    find().unwrap_or_default()
}

fn gather_paths<'v>(node: yaml::Node<'v>, path: &mut Vec<&'v str>, all: &mut Vec<Vec<&'v str>>) {
    for (key, value) in node.entries() {
        path.push(key);
        all.push(path.clone());
        gather_paths(value, path, all);
        path.pop();
    }
}
