//! The releases of a kustomization's `helmCharts`.

use source::Span;
use yaml::Node;

use super::applied::Delivery;
use super::listing::Listed;
use super::{Applied, ChartSource, Release, Repository, Wanted};

/// kustomize goes on to change their objects, so only their values are judged as a release's.
pub fn releases(repository: &Repository, listed: &Listed) -> Vec<Release> {
    if memchr::memmem::find(&listed.file.bytes, b"helmCharts").is_none() {
        return Vec::new();
    }
    let documents = Applied::all_in(&listed.file, &Delivery::default());
    let Some(holder) = documents.first() else { return Vec::new() };
    let entries = holder.root().get("helmCharts").items();
    entries.filter_map(|entry| read(repository, listed, holder, entry)).collect()
}

fn read(
    repository: &Repository,
    listed: &Listed,
    holder: &Applied,
    entry: Node,
) -> Option<Release> {
    let [name, version, url] = ["name", "version", "repo"].map(|key| entry.get(key).text());
    let home = holder.root().at("helmGlobals.chartHome").as_str().unwrap_or("charts");
    let path = match version.is_empty() || url.is_empty() {
        true => format!("{home}/{name}"),
        false => format!("{home}/{name}-{version}/{name}"),
    };
    let find = |path: &str| repository.find_from(&listed.folder, path);
    let chart = match (find(&path).filter(|it| it.join("Chart.yaml").is_file()), url) {
        (Some(folder), "") => ChartSource::Own(folder),
        (Some(folder), _) => ChartSource::Fetched(folder),
        // The build says what is wrong.
        (None, "") => return None,
        (None, _) => ChartSource::Absent(Wanted::at(
            &format!("{}/{name}", url.trim_end_matches('/')),
            version,
        )),
    };
    let place: Span = holder.span(entry.get("name"));
    let [release_name, namespace] = ["releaseName", "namespace"].map(|key| entry.get(key).text());
    let mut release = Release::new(chart, place, release_name, namespace);
    let file = |name: Node| repository.text(&find(name.as_str()?)?);
    file(entry.get("valuesFile")).into_iter().for_each(|it| release.add_file(it));
    release.add_values(holder, entry.get("valuesInline"));
    entry.get("additionalValuesFiles").items().filter_map(file).for_each(|it| release.add_file(it));
    Some(Release { is_uncertain: true, ..release })
}
