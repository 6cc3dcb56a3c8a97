//! HelmReleases.

use std::sync::Arc;

use super::sources::{self, Ref};
use crate::gitops::follow::Followed;
use crate::gitops::post_render::PostRenderer;
use crate::gitops::release::Wanted;
use crate::gitops::{Applied, ChartSource, Release};

/// The key that an entry of `valuesFrom` reads.
pub fn values_key(entry: yaml::Node<'_>) -> &str {
    entry.get("valuesKey").as_str().unwrap_or("values.yaml")
}

pub fn read(
    followed: &mut Followed,
    object: &Applied,
    objects: &[Arc<Applied>],
) -> Option<Release> {
    let spec = object.spec();
    let (template, reference) = (spec.at("chart.spec"), spec.get("chartRef"));
    let entry =
        [reference.get("name"), template.get("chart")].into_iter().find(|it| it.is_set())?;
    let holder = match Ref::of(object, reference) {
        source if source.kind == "HelmChart" => {
            source.find(objects).map(|it| (&**it, it.spec(), "sourceRef"))
        }
        _ => Some((object, template, "chart.spec.sourceRef")).filter(|_| !reference.is_set()),
    };
    let chart = match holder {
        Some((holder, chart, field)) => {
            let source = Ref::of(holder, chart.get("sourceRef"));
            let [name, version] = ["chart", "version"].map(|key| chart.get(key).text().to_owned());
            if source.kind == "HelmRepository" {
                let url = source.find(objects).map_or("", |it| it.spec().get("url").text());
                ChartSource::Absent(Wanted { name, version, repository: url.into() })
            } else if followed.repository.find(&name).is_some_and(|it| it.is_dir())
                || followed.own_sources.contains(&sources::identity(&source, objects))
            {
                ChartSource::Own(sources::folder(
                    followed,
                    holder,
                    field,
                    chart.get("chart"),
                    objects,
                )?)
            } else {
                ChartSource::Absent(Wanted::unknown(name.rsplit('/').next().unwrap_or_default()))
            }
        }
        None => ChartSource::Absent(of_registry(&Ref::of(object, reference), objects)),
    };

    let target = spec.get("targetNamespace").as_str();
    let usual = target.map_or(object.name().to_owned(), |it| format!("{it}-{}", object.name()));
    let name = spec.get("releaseName").as_str().unwrap_or(&usual);
    let mut release =
        Release::new(chart, object.span(entry), name, target.unwrap_or(object.namespace()));
    for entry in spec.get("postRenderers").items() {
        let renderer = PostRenderer::of(object, entry);
        release.is_uncertain |= renderer.is_none();
        release.post_renderers.extend(renderer.map(Arc::new));
    }
    let named = spec.get("valuesFrom").items().chain([reference]);
    let named = named.filter_map(|entry| Ref::of(object, entry).find(objects));
    release.shape_by(named.map(Arc::as_ref).chain([object]).flat_map(Applied::files));
    for name in holder.into_iter().flat_map(|(_, chart, _)| chart.get("valuesFiles").items()) {
        // They take the place of the chart's values.yaml, where `-f` only adds to it.
        release.is_uncertain = true;
        let path = followed
            .repository
            .find(name.text())
            .filter(|it| it.is_file() && !it.ends_with("values.yaml"));
        let path = path.filter(|_| matches!(release.chart, ChartSource::Own(_)));
        path.and_then(|it| followed.repository.text(&it))
            .into_iter()
            .for_each(|it| release.add_file(it));
    }
    for entry in spec.get("valuesFrom").items() {
        let holder = Ref::of(object, entry).find(objects).filter(|it| it.kind() == "ConfigMap");
        let values = holder.map(|it| (it, it.root().get("data").get(values_key(entry))));
        match values.filter(|(_, values)| values.is_set() && !entry.get("targetPath").is_set()) {
            Some((holder, values)) => release.add_values(holder, values),
            None => release.is_uncertain = true,
        }
    }
    release.add_values(object, spec.get("values"));
    Some(release)
}

fn of_registry(source: &Ref, objects: &[Arc<Applied>]) -> Wanted {
    let Some(spec) = source.find(objects).map(|it| it.spec()) else {
        return Wanted::unknown(source.name);
    };
    let version = ["ref.semver", "ref.tag"].into_iter().find_map(|key| spec.at(key).as_str());
    // A tag cannot hold the `+` of a version.
    Wanted::at(spec.get("url").text(), &version.unwrap_or_default().replace('_', "+"))
}
