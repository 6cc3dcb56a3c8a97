//! Completion of the fields that Kubernetes, or a CRD, has at a place in an object.

use kube::Minors;
use kube::api::common::{self, CommonKind, Form};
use kube::api::{ApiKind, Shape, Type};
use lsp_types::{CompletionItem, CompletionItemKind, Documentation};
use yaml::Node;

use super::outline::Outline;
use super::{is_template, item};
use crate::discover;
use crate::lsp::charts::ChartUse;
use crate::lsp::documents::Cursor;
use crate::lsp::index::ANY;
use crate::lsp::requests::Context;

pub fn complete(cx: &Context, cursor: &Cursor, outline: &Outline) -> Vec<CompletionItem> {
    let Outline { api_version, kind, path, .. } = outline;
    let owner = discover::owner(&cursor.path);
    if kind.is_empty() || api_version.is_empty() {
        let is_object =
            path.is_empty() && (is_template(cursor) || !kind.is_empty() || !api_version.is_empty());
        return ["apiVersion", "kind", "metadata"]
            .iter()
            .filter(|_| is_object)
            .map(|name| field(name, None))
            .collect();
    }
    let home = owner.as_deref().or(cursor.path.parent()).unwrap_or(&cursor.path);
    let chart = ChartUse::new(home, &cx.documents.files, cx.arguments);
    let minors =
        chart.options.targets.as_ref().map_or(Minors::since(Minors::NEWEST), |it| it.minors);
    let computed = || ApiKind::preferred(kind).filter(|_| api_version.contains("{{"));
    let built_in = match (ApiKind::find(api_version, kind).or_else(computed), path.split_first()) {
        (Some(known), _) => known.schema().map(|root| (root, &path[..])),
        (None, Some((first, rest))) if first == "metadata" => {
            Type::named("meta/v1.ObjectMeta").map(|it| (it, rest))
        }
        (None, _) => None,
    };
    let items = match built_in {
        Some((root, path)) => of_built_in(root, path, minors),
        None => of_crd(&chart, outline)
            .or_else(|| of_common(CommonKind::find(api_version, kind)?.shape, path)),
    };
    items.unwrap_or_default()
}

fn field(name: &str, detail: Option<String>) -> CompletionItem {
    CompletionItem { detail, ..item(name, CompletionItemKind::PROPERTY) }
}

fn of_built_in(
    root: &'static Type,
    path: &[String],
    minors: Minors,
) -> Option<Vec<CompletionItem>> {
    let root = Shape::Object(root);
    let shape = path.iter().try_fold(&root, |shape, key| match shape {
        Shape::List(item) if key == ANY => Some(&**item),
        Shape::Map(value) => Some(&**value),
        Shape::Object(object) => Some(&object.field(key)?.shape),
        _ => None,
    })?;
    let Shape::Object(object) = shape else { return None };
    let served = object.fields().iter().filter(|it| !(it.minors & minors).is_empty());
    Some(served.map(|it| field(it.name, Some(it.shape.to_string()))).collect())
}

/// By a CRD that the configuration names, or that the chart has in `crds/`.
fn of_crd(
    chart: &ChartUse,
    Outline { api_version, kind, path, .. }: &Outline,
) -> Option<Vec<CompletionItem>> {
    let (group, version) = api_version.split_once('/')?;
    let mut crds = chart.options.settings.crds.clone();
    let renderer = chart
        .path
        .join("Chart.yaml")
        .is_file()
        .then(|| chart.renderer(&chart.options.files))
        .flatten();
    let files = renderer.iter().flat_map(|it| it.chart.all()).flat_map(|chart| chart.crds());
    let wanted = format!("kind: {kind}");
    for (_, file) in
        files.filter(|(_, file)| memchr::memmem::find(&file.bytes, wanted.as_bytes()).is_some())
    {
        for document in yaml::parse_all(&file.bytes).flat_map(|(_, parsed)| parsed) {
            crds.add(document.root());
        }
    }
    let schema = path.iter().fold(crds.find(group, kind)?.schema(version), |schema: Node, key| {
        let below = [
            schema.get("properties").get(key),
            schema.get(if key == ANY { "items" } else { "additionalProperties" }),
        ];
        below[usize::from(below[0].is_absent())]
    });
    let items = schema.get("properties").entries().map(|(name, schema)| CompletionItem {
        documentation: schema
            .get("description")
            .as_str()
            .map(|it| Documentation::String(it.into())),
        ..field(name, schema.get("type").as_str().map(Into::into))
    });
    Some(items.collect())
}

fn of_common(root: common::Shape, path: &[String]) -> Option<Vec<CompletionItem>> {
    let shape = path.iter().try_fold(root, |shape, key| match shape.form() {
        Form::List(item) if key == ANY => Some(item),
        Form::Map(value) => Some(value),
        Form::Object(fields) => Some(fields.get(key)?.shape),
        _ => None,
    })?;
    let Form::Object(fields) = shape.form() else { return None };
    Some(fields.all().map(|it| field(it.name, None)).collect())
}
