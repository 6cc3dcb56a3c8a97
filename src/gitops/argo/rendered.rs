//! The Applications that a chart renders, in an app of apps.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use helm::Install;
use source::Span;
use template::Strand;
use value::Value;

use super::GROUP;
use crate::gitops::applied::Delivery;
use crate::gitops::follow::Followed;
use crate::gitops::listing::{has_top_key, may_deploy};
use crate::gitops::output::Printed;
use crate::gitops::{Applied, ChartSource, Helm, Output, Release, Repository};

pub fn may_render_applications(files: &source::FileSystem, chart: &Path) -> bool {
    let entries = walkdir::WalkDir::new(chart.join("templates")).into_iter().flatten();
    let templates = entries.filter(|entry| entry.file_type().is_file());
    let mut texts = templates.filter_map(|entry| files.read(entry.path()).ok());
    texts.any(|text| text.contains_str(GROUP) && may_deploy(&text))
}

/// The further values files in a chart's folder, and in the folders right below it.
pub fn environments(repository: &Repository, chart: &Path) -> Vec<PathBuf> {
    let parse = |path: &Path| yaml::parse_first(&repository.text(path)?.bytes).ok();
    let defaults = chart.join("values.yaml");
    let listed = parse(&defaults);
    let has_values = |path: &PathBuf| {
        let is_listed =
            |key: &str| listed.as_ref().is_some_and(|it| !it.root().get(key).is_absent());
        repository.text(path).is_some_and(|it| !has_top_key(&it.bytes, "apiVersion:"))
            && parse(path).is_some_and(|it| it.root().entries().any(|(key, _)| is_listed(key)))
    };
    let mut files: Vec<_> =
        ["*.y*ml", "*/*.y*ml"].iter().flat_map(|it| repository.glob(chart, it)).collect();
    files
        .retain(|it| *it != defaults && !it.starts_with(chart.join("templates")) && has_values(it));
    files.sort();
    files.dedup();
    files
}

/// Starts from the Applications of a chart that nothing here deploys.
pub fn install(followed: &mut Followed, chart: &Path, values: Option<&Path>) {
    let repository = followed.repository;
    let Some(definition) = repository.text(&chart.join("Chart.yaml")) else { return };
    let entry = Span::new(&definition, 0..definition.bytes.len());
    let mut release = Release::new(ChartSource::Own(chart.to_owned()), entry, "", "");
    values.and_then(|path| repository.text(path)).into_iter().for_each(|it| release.add_file(it));
    followed.written = applications(repository, &release, chart);
    let cluster = &mut followed.clusters[0];
    cluster.address.name =
        values.and_then(|it| it.strip_prefix(chart).ok()?.to_str()).unwrap_or_default().into();
    cluster
        .shaped_by
        .extend(values.map(Path::to_path_buf).into_iter().chain([chart.join("values.yaml")]));
    followed.releases.push(Release { is_parent: true, is_presumed: true, ..release });
}

/// There are none if the chart fails, which linting the release reports.
pub fn applications(repository: &Repository, release: &Release, chart: &Path) -> Vec<Arc<Applied>> {
    let helm = Helm { files: &repository.files, usual: &Install::default(), target: None };
    let output = may_render_applications(helm.files, chart).then(|| Output::of(release, helm));
    let files = Arc::new(release.files().into_iter().chain([chart.join("values.yaml")]).collect());
    let delivery = Delivery { files, ..Delivery::default() };
    let read = |Printed { document, output, offset, .. }: Printed| {
        let kind = document.root().get("kind").text();
        if !matches!(kind, "Application" | "ApplicationSet") || document.has_unknown() {
            return None;
        }
        // All of its values are copied with their places, so these are found in one render.
        let places = places(output, offset, document.source(), release);
        let locate = move |range: Range<usize>| {
            places[places.partition_point(|(start, _)| *start <= range.start) - 1].1.clone()
        };
        Some(Applied::rendered(document, &delivery, Box::new(locate)))
    };
    output.flatten().and_then(|output| output.map(read)).unwrap_or_default()
}

/// Where the key and the value of each line are written, by their starts in the document.
fn places(output: Value, offset: usize, source: &str, release: &Release) -> Vec<(usize, Span)> {
    let written = |strand: &Strand| {
        let span = strand.source.span().or_else(|| template::span_of(*strand.way.last()?))?;
        Some(release.locate(&span).unwrap_or(span))
            .filter(|it| it.text().iter().any(u8::is_ascii_alphanumeric))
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
