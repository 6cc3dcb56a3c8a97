//! The first steps of a chart's lint, which the proof of a fix takes too.

use std::sync::Arc;

use helm::{Render, Renderer};
use value::Arena;

use crate::diagnostic::Finding;
use crate::evaluate::{Evaluation, check_values};
use crate::reading::{self, Reading};
use crate::rules::{self, Settings};

/// What a lint has done that need not be done again for the chart before its edits.
pub struct Groundwork {
    pub renderer: Arc<Renderer>,
    /// What shows without a render.
    pub read: Vec<Finding>,
    /// What the given values show and print, if all targets render alike.
    pub given: Option<(Arc<Evaluation>, Texts)>,
}

/// The output of each template, by its path.
pub type Texts = Vec<(String, Vec<u8>)>;

pub fn texts_of(render: &Render) -> Texts {
    let files = render.files.iter().filter(|file| !file.template.is_notes());
    files.filter_map(|file| Some((file.path.to_owned(), file.text()?.to_vec()))).collect()
}

/// What each file shows by itself.
pub fn check_files(Renderer { chart, given, .. }: &Renderer) -> Vec<Finding> {
    let values = chart.all().into_iter().filter(|it| it.is_own).flat_map(|it| &it.values);
    let syntax = rules::check_templates(&chart.own_templates().collect::<Vec<_>>());
    syntax.into_iter().chain(values.chain(&given.files).flat_map(check_values)).collect()
}

/// Gives `go_on` the reading of a chart, with all that shows without a render.
pub fn read<T>(
    renderer: &Renderer,
    settings: &Settings,
    go_on: impl FnOnce(&Reading, Vec<Finding>) -> T,
) -> T {
    let (arena, parsed) = (Arena::new(), reading::Parsed::default());
    let reading = reading::read(&arena, &parsed, renderer);
    let mut findings = check_files(renderer);
    findings.extend(rules::check_chart(&reading, settings));
    go_on(&reading, findings)
}
