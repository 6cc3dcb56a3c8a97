//! A name of an object that is mistyped, or built in another way than the object's own.

use std::ops::Range;

use source::Span;
use template::ast::Term;

use super::{Context, word};
use crate::fix::script::{Action, Script};
use crate::fix::{Edit, Fix};
use crate::rules::Slip;

const TITLE: &str = "Build the name as the object does";

/// How the object that was meant writes its name.
struct Model<'c> {
    script: Script<'c>,
    range: Range<usize>,
}

pub fn replace(cx: &Context, slip: &Slip) -> Vec<Fix> {
    let mut fixes = word::replace(cx, slip);
    let Some(model) = Model::find(cx) else { return fixes };
    for place in cx.way() {
        let Some(script) = cx.script(place) else { continue };
        for action in script.actions_in(&place.range) {
            let actions = std::iter::once(action).chain(declarations(&script, action));
            fixes.extend(actions.flat_map(|action| model.for_calls(&script, action)));
        }
        let (outline, index) = cx.outline(place);
        let value = &outline.lines[index].value;
        let is_whole = outline.text(value).trim_matches('"').as_bytes()
            == place
                .text()
                .trim_ascii_start()
                .strip_prefix(b"\"")
                .and_then(|it| it.strip_suffix(b"\""))
                .unwrap_or(place.text());
        // What a user may set there, as `existingClaim`, must stay.
        let takes_values = script
            .actions_in(value)
            .flat_map(Action::operands)
            .any(|it| script.fields(it).contains(&"Values"));
        if is_whole
            && outline.lines[index].is_text
            && !takes_values
            && !script.actions_in(value).any(|it| it.indentation().is_some())
        {
            let is_scoped = !script.branches_around(value.start).is_empty()
                && script.actions_in(value).all(|it| it.scope.is_some());
            let text = model.text(model.range.clone(), if is_scoped { "$" } else { "." });
            fixes.push(Fix::new(TITLE, false, [Edit::replace(script.file, value.clone(), text)]));
        }
    }
    fixes
}

/// The actions that give a value to the variables which this one reads.
fn declarations<'s>(
    script: &'s Script<'s>,
    action: &'s Action,
) -> impl Iterator<Item = &'s Action<'s>> {
    let reads = move |slot: &usize| {
        action.operands().any(|it| matches!(it.term, Term::Variable(own) if own == *slot))
    };
    script.actions.iter().filter(move |other| {
        let mut slots = other.pipeline.iter().flat_map(|it| &it.variables).flatten();
        other.body == action.body && other.range.end <= action.range.start && slots.any(reads)
    })
}

impl<'c> Model<'c> {
    fn find(cx: &Context<'c>) -> Option<Self> {
        let way = cx.way();
        cx.finding().labels.iter().filter(|label| !way.contains(&&label.span)).find_map(|label| {
            let (script, (outline, index)) = (cx.script(&label.span)?, cx.outline(&label.span));
            let is_name =
                outline.key(index) == "name" && outline.key(outline.parent(index)?) == "metadata";
            let range = outline.lines[index].value.clone();
            // Its variables mean nothing in another file.
            let is_portable = script.actions_in(&range).all(|action| {
                action.prints()
                    && action.operands().all(|it| match it.term {
                        Term::Variable(slot) => slot == 0,
                        Term::Dot => action.scope.is_none(),
                        _ => true,
                    })
            });
            (is_name && is_portable).then_some(Self { script, range })
        })
    }

    /// A part of it, for a place where `root` is the chart's root.
    fn text(&self, range: Range<usize>, root: &str) -> String {
        let mut text = self.script.text(range.clone()).to_owned();
        let operands = self.script.actions_in(&range).flat_map(Action::operands);
        let mut dots: Vec<_> =
            operands.filter(|it| matches!(it.term, Term::Dot) && root != ".").collect();
        dots.retain(|it| range.contains(&(it.extent.start as usize)));
        dots.sort_by_key(|it| std::cmp::Reverse(it.extent.start));
        for dot in dots {
            let at = dot.extent.start as usize - range.start;
            text.replace_range(at..at + usize::from(dot.fields.is_empty()), root);
        }
        text
    }

    /// For each helper that an action calls: the model's helper instead, or the whole model.
    fn for_calls(&self, script: &Script, action: &Action) -> Vec<Fix> {
        let own: Vec<&Action> = self.script.actions_in(&self.range).collect();
        let helpers: Vec<_> = own.iter().flat_map(|it| self.script.calls(it)).collect();
        let mut edits = Vec::new();
        for call in script.calls(action) {
            let root = script.text(call.argument.unwrap_or_default());
            if !matches!(root, "." | "$") && !root.starts_with('$') {
                continue;
            }
            let helper = helpers.first().filter(|it| it.name != call.name);
            edits.extend(helper.map(|it| Edit::replace(script.file, call.name_range, it.name)));
            let whole = self.as_command(&own, root).filter(|_| {
                action.pipeline.is_some_and(|it| it.extent.start as usize <= call.range.start)
            });
            edits.extend(whole.map(|text| Edit::replace(script.file, call.range, text)));
        }
        edits.into_iter().map(|edit| Fix::new(TITLE, false, [edit])).collect()
    }

    /// It as one command, if it is more than a call: one pipeline, or a call with text after it.
    fn as_command(&self, actions: &[&Action], root: &str) -> Option<String> {
        let [action] = actions else { return None };
        let name = Span::new(self.script.file, self.range.clone());
        let around = [name.range.start..action.range.start, action.range.end..name.range.end];
        let [before, after] = around.map(|it| self.script.text(it).trim_matches('"'));
        let inner = match action.printed() {
            Some(pipeline) => {
                let mut commands = pipeline
                    .commands
                    .iter()
                    .filter(|it| crate::fix::script::function_of(it) != "quote");
                self.text(
                    pipeline.extent.start as usize..commands.next_back()?.extent.end as usize,
                    root,
                )
            }
            None => self
                .text(self.script.calls(action).first()?.range.clone(), root)
                .replacen("template", "include", 1),
        };
        Some(match (before, after) {
            ("", "") => inner,
            _ => format!("printf \"{before}%s{after}\" ({inner})"),
        })
    }
}
