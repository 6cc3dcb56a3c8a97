//! What a chart and its single actions render under the given values.

use std::collections::BTreeMap;
use std::ops::Range;

use helm::{Render, Renderer};
use kube::Minors;
use rustc_hash::FxHashSet;
use source::{FileSystem, SourceFile, Span};
use value::{Cause, Marks, Origin, Place, Unit, Value};

use super::charts::ChartUse;
use super::index::is_same_file;
use crate::evaluate::{ChartEvaluator, Question, Scenario};

/// How many different results of one action are shown.
const MOST_RESULTS: usize = 3;

/// Looks at the render for the newest target.
fn inspect<T: Default>(chart: &ChartUse, renderer: &Renderer, look: impl FnMut(&Render) -> T) -> T {
    let options = &chart.options;
    let targets = options.targets.clone().unwrap_or_else(|| Minors::ALL.into());
    let evaluator =
        ChartEvaluator::new(renderer, &options.install, &options.settings, &targets, &|| ());
    evaluator.inspect(Question::new(&Scenario::default(), targets.minors), look)
}

/// By template or schema: its output or its complaints. Output that is random is left out.
pub fn outputs(chart: &ChartUse, files: &FileSystem) -> BTreeMap<String, Vec<u8>> {
    let Some(renderer) = chart.renderer(files) else { return BTreeMap::new() };
    inspect(chart, &renderer, |render| {
        let mut outputs = BTreeMap::<String, Vec<u8>>::new();
        for file in &render.files {
            let output = file.output.filter(|output| !output.marks().has(Marks::RANDOM));
            outputs.insert(
                file.path.to_owned(),
                output.and_then(Value::as_bytes).unwrap_or_default().to_vec(),
            );
        }
        // The words of a complaint hold the names of keys, so only their number is compared.
        for (_, schema, ..) in &render.violations {
            outputs.entry(schema.file.path.clone()).or_default().push(0);
        }
        outputs
    })
}

#[derive(Default)]
pub struct Results {
    /// What it printed, each text once.
    pub texts: Vec<String>,
    /// Whether its branch was taken, each time that it was asked.
    pub taken: Vec<bool>,
    pub fault: Option<String>,
}

pub fn of_action(chart: &ChartUse, action: &Span) -> Results {
    let Some(renderer) = chart.renderer(&chart.options.files) else { return Results::default() };
    let is_here = |place: &Place| lies_in(place, &action.file, &action.range);
    inspect(chart, &renderer, |render| {
        let mut results = Results {
            taken: render
                .decisions
                .iter()
                .filter(|it| is_here(&it.place))
                .map(|it| it.taken)
                .collect(),
            fault: render
                .faults
                .iter()
                .find(|it| it.calls.iter().chain([&it.place]).any(is_here))
                .map(|it| it.message.clone()),
            ..Results::default()
        };
        let outputs = render.files.iter().filter_map(|file| file.output);
        let mut pending: Vec<Value> =
            render.decisions.iter().map(|it| it.value).chain(outputs).collect();
        let mut visited = FxHashSet::<*const Origin>::default();
        while let Some(value) = pending.pop().filter(|_| results.texts.len() < MOST_RESULTS) {
            match value.origin.filter(|origin| visited.insert(*origin)).map(|origin| origin.cause) {
                Some(Cause::Call { arguments, .. }) => pending.extend(arguments),
                Some(Cause::Output { pieces, .. }) => {
                    let (output, mut start) = (value.as_bytes().unwrap_or_default(), 0);
                    for piece in pieces {
                        let text =
                            output.get(start..piece.end as usize).filter(|_| is_here(&piece.place));
                        let text = text.map(|it| String::from_utf8_lossy(it).into_owned());
                        results.texts.extend(text.filter(|it| !results.texts.contains(it)));
                        pending.extend(piece.value);
                        start = piece.end as usize;
                    }
                }
                _ => {}
            }
        }
        results.texts.truncate(MOST_RESULTS);
        results
    })
}

fn lies_in(place: &Place, file: &SourceFile, range: &Range<usize>) -> bool {
    range.contains(&(place.start as usize))
        && matches!(place.unit, Unit::File(own) if is_same_file(own, file))
}
