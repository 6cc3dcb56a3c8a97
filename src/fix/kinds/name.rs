//! A name of an object that is mistyped, or built in another way than the object's own.

use std::collections::BTreeSet;
use std::ops::Range;

use helm::Chart;
use template::ast::Term;

use super::{Context, word};
use crate::fix::script::{Action, Call, Script, function_of, overlap};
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
    let helpers = Helpers::of(cx);
    let kept = helpers.values_in(&model.script, &model.range);
    // What a user may set there, as `existingClaim`, must go on working.
    let loses_nothing =
        |script: &Script, range: &Range<usize>| helpers.values_in(script, range).is_subset(&kept);
    for place in cx.sighting.places() {
        let Some(script) = cx.script(place) else { continue };
        for action in script.actions_in(&place.range) {
            for action in std::iter::once(action).chain(declarations(&script, action)) {
                let calls =
                    script.calls(action).into_iter().filter(|it| loses_nothing(&script, &it.range));
                fixes.extend(calls.flat_map(|call| model.for_call(&script, action, call)));
            }
        }
        let (outline, index) = cx.outline(place);
        let (line, value) = (&outline.lines[index], &outline.lines[index].value);
        let is_whole = line.is_text
            && line.width.is_none()
            && outline.text(value).trim_matches('"')
                == script.text(place.range.clone()).trim_matches('"');
        if is_whole && *place == cx.finding().span && loses_nothing(&script, value) {
            let is_scoped = !script.branches_around(value.start).is_empty()
                && script.actions_in(value).all(|it| it.scope.is_some());
            let text = model.text(model.range.clone(), if is_scoped { "$" } else { "." });
            fixes.push(Fix::new(TITLE, false, [Edit::replace(script.file, value.clone(), text)]));
        }
    }
    fixes
}

/// The templates of all charts that define helpers.
struct Helpers<'c>(Vec<Script<'c>>);

impl<'c> Helpers<'c> {
    fn of(cx: &Context<'c>) -> Self {
        let templates =
            cx.stage.chart().into_iter().flat_map(Chart::all).flat_map(|it| &it.templates);
        Self(templates.filter(|it| !it.parsed().defines.is_empty()).map(Script::of).collect())
    }

    /// The values that a range reads, itself or through helpers.
    fn values_in(&self, script: &Script, range: &Range<usize>) -> BTreeSet<String> {
        let (mut values, mut called) = (BTreeSet::new(), BTreeSet::new());
        let mut pending: Vec<_> =
            script.actions_in(range).map(|it| (script, it, range.clone())).collect();
        while let Some((script, action, range)) = pending.pop() {
            for operand in action.operands().filter(|it| overlap(&it.extent.range(), &range)) {
                let fields = script.fields(operand);
                values.extend(
                    fields.iter().position(|it| *it == "Values").map(|at| fields[at..].join(".")),
                );
            }
            let calls =
                script.calls(action).into_iter().filter(|it| overlap(&it.name_range, &range));
            for call in calls.filter(|call| called.insert(call.name)) {
                let bodies = self
                    .0
                    .iter()
                    .flat_map(|it| it.actions_of(call.name).map(move |action| (it, action)));
                pending
                    .extend(bodies.map(|(script, action)| (script, action, action.range.clone())));
            }
        }
        values
    }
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

    /// In the place of a call: the model's helper, or the whole model.
    fn for_call(&self, script: &Script, action: &Action, call: Call) -> Vec<Fix> {
        let root = script.text(call.argument.unwrap_or_default());
        if root != "." && !root.starts_with('$') {
            return Vec::new();
        }
        let own: Vec<&Action> = self.script.actions_in(&self.range).collect();
        let helper = own
            .iter()
            .flat_map(|it| self.script.calls(it))
            .next()
            .filter(|it| it.name != call.name);
        // A `template` is no command, so nothing else can stand there.
        let is_command =
            action.pipeline.is_some_and(|it| it.extent.start as usize <= call.range.start);
        let whole = self.as_command(&own, root).filter(|_| is_command);
        let edits = [
            helper.map(|it| Edit::replace(script.file, call.name_range, it.name)),
            whole.map(|text| Edit::replace(script.file, call.range, text)),
        ];
        edits.into_iter().flatten().map(|edit| Fix::new(TITLE, false, [edit])).collect()
    }

    /// It as one command, if it is more than a call: one pipeline, or a call with text after it.
    fn as_command(&self, actions: &[&Action], root: &str) -> Option<String> {
        let [action] = actions else { return None };
        let around = [self.range.start..action.range.start, action.range.end..self.range.end];
        let [before, after] = around.map(|it| self.script.text(it).trim_matches('"'));
        let inner = match action.printed() {
            Some(pipeline) => {
                let mut commands = pipeline.commands.iter().filter(|it| function_of(it) != "quote");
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
