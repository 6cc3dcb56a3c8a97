//! The Applications that a chart renders, in an app of apps.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use helm::{Capabilities, Given, Install, Renderer, Request};
use source::Span;
use template::{Mode, Strand};
use value::{Arena, Value};

use super::GROUP;
use crate::gitops::{Applied, Release};

/// There are none if the chart fails, which linting the release reports.
pub fn applications(
    files: &source::FileSystem,
    release: &Release,
    folder: &Path,
) -> Option<Vec<Arc<Applied>>> {
    let install = release.install(Install::default());
    let chart = helm::load(files, folder, folder, install.helm).ok()?.chart?;
    if !chart.own_templates().any(|template| template.file.bytes.contains_str(GROUP)) {
        return None;
    }
    let given = Given::new(&install, &mut Vec::new()).ok()?;
    let (renderer, arena) = (Renderer::new(chart, given, install.helm), Arena::new());
    let request = Request {
        release_name: install.release_name(),
        namespace: install.namespace(),
        is_upgrade: false,
        capabilities: &Capabilities::claimed(install.helm, None),
        api_versions: &[],
        invented: &[],
        mode: Mode::Tolerant,
    };
    let render = renderer.render(&arena, &request).ok().filter(|it| it.faults.is_empty())?;
    let mut applications = Vec::new();
    for output in render.files.iter().filter_map(|file| file.output) {
        for (offset, parsed) in yaml::parse_all(output.as_bytes().unwrap_or_default()) {
            let Ok(document) = parsed else { continue };
            let root = document.root();
            if matches!(root.get("kind").text(), "Application" | "ApplicationSet")
                && !document.has_unknown()
            {
                let places = places(output, offset, document.source(), release);
                applications.push(Applied::rendered(document, places));
            }
        }
    }
    Some(applications)
}

/// Where the key and the value of each line are written, by their starts in the document.
fn places(output: Value, offset: usize, source: &str, release: &Release) -> Vec<(usize, Span)> {
    let written = |strand: &Strand| {
        let span = strand.source.span().or_else(|| template::span_of(*strand.way.last()?))?;
        let given = release.values.iter().find_map(|values| values.locate(&span));
        Some(given.unwrap_or(span)).filter(|it| it.text().iter().any(u8::is_ascii_alphanumeric))
    };
    let place = |Range { start, end }| {
        template::trace(output, offset + start..offset + end).iter().find_map(written)
    };
    let (mut places, mut end) = (vec![(0, release.entry.clone())], 0);
    for line in source.split_inclusive('\n') {
        end += line.len();
        let content = line.trim_start_matches([' ', '-']);
        let (start, length) = (end - content.len(), content.trim_end().len());
        let colon = content.find(": ").or(content.trim_end().strip_suffix(':').map(str::len));
        let parts =
            [0..colon.unwrap_or(length), colon.map_or(length, |at| at + ": ".len())..length];
        for part in parts.into_iter().filter(|part| !part.is_empty()) {
            places.extend(
                place(start + part.start..start + part.end).map(|span| (start + part.start, span)),
            );
        }
    }
    places
}
