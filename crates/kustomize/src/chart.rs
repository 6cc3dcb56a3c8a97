//! `helmCharts`, for charts that are on disk.

use std::path::PathBuf;
use std::sync::Arc;

use helm::{Install, OutputOptions};
use source::{SourceFile, Span};

use crate::layer::Step;
use crate::patch::Merger;
use crate::problem::{OmissionKind, Problem, ProblemKind, Result};
use crate::tree::{Dialect, Node, Text};

/// A chart that the build rendered. Its objects have the place of its entry.
pub struct Release {
    pub folder: PathBuf,
    pub install: Install,
    pub entry: Span,
}

/// The fields of `helmChartInflationGenerator`, and what `helmCharts` calls them.
const OLD_FIELDS: [(&str, &str); 7] = [
    ("chartName", "name"),
    ("chartVersion", "version"),
    ("chartRepoUrl", "repo"),
    ("values", "valuesFile"),
    ("valuesLocal", "valuesInline"),
    ("valuesMerge", "valuesMerge"),
    ("releaseName", "releaseName"),
];

impl Step<'_, '_> {
    pub fn inflate_charts(&mut self) {
        let folder = self.folder;
        let (own, old) =
            (&folder.kustomization, folder.kustomization.items_at("helmChartInflationGenerator"));
        let home = own.get("helmGlobals").into_iter().chain(old.iter().rev());
        let home = home.filter_map(|holder| holder.given("chartHome")).next();
        let namespace = folder.chain().find_map(|it| it.kustomization.given("namespace"));
        let renamed = old.iter().map(|entry| {
            let fields =
                OLD_FIELDS.iter().filter_map(|(old, new)| Some((*new, entry.get(old)?.clone())));
            Node::map(fields, &entry.span)
        });
        for entry in own.items_at("helmCharts").iter().cloned().chain(renamed) {
            let inflated = self.inflate(&entry, home, namespace);
            self.or_partial(inflated);
        }
    }

    pub fn inflate(
        &mut self,
        entry: &Node,
        home: Option<&Node>,
        namespace: Option<&Node>,
    ) -> Result<()> {
        let Some(Node { span, .. }) = entry.given("name") else {
            return Err(ProblemKind::Chart.at(&entry.span, "a chart needs a `name`"));
        };
        let [name, version, repository] = ["name", "version", "repo"].map(|key| entry.text_at(key));
        let home = home.map_or("charts", Node::text);
        let path = match version.is_empty() || repository.is_empty() {
            true => format!("{home}/{name}"),
            false => format!("{home}/{name}-{version}/{name}"),
        };
        let given = self.values_files(entry);
        let folder = match self.builder.find(&self.folder.path, &path, span) {
            Err(_) if !repository.is_empty() => {
                self.omit(OmissionKind::Chart, name, span);
                return Ok(());
            }
            found => found?.path,
        };
        self.builder.build.folders.insert(folder.clone());
        let Some((main, further)) = given else {
            self.layer.is_partial = true;
            return Ok(());
        };
        let text = |field: Option<&Node>| field.map(|field| field.text().to_owned());
        let install = Install {
            helm: self.builder.options.helm,
            release_name: text(entry.given("releaseName").or(entry.given("nameTemplate"))),
            namespace: text(entry.given("namespace").or(namespace)),
            api_versions: entry.items_at("apiVersions").iter().map(|it| it.text().into()).collect(),
            values_files: self
                .with_inline(entry, main, &path)?
                .into_iter()
                .chain(further)
                .collect(),
            ..Install::default()
        };
        let output = OutputOptions {
            include_crds: entry.flag("includeCRDs"),
            skip_tests: entry.flag("skipTests"),
            no_hooks: entry.flag("skipHooks"),
            ..OutputOptions::default()
        };
        let kube_version = entry.given("kubeVersion").map(Node::text);
        let kube_version = kube_version.or(self.builder.options.kube_version);
        let printed = helm::template(&folder, &install, kube_version, &output);
        self.builder.build.releases.push(Release { folder, install, entry: span.clone() });
        let (resources, problems) = match printed {
            Ok(printed) => self.builder.objects(&Text::made(&printed.text, span)),
            Err(problems) => {
                (Vec::new(), problems.into_iter().map(|it| of_helm(it, span)).collect())
            }
        };
        self.layer.is_partial |= !problems.is_empty();
        problems.into_iter().for_each(|problem| self.builder.refuse(problem));
        for mut resource in resources {
            resource.notes.is_from_chart = true;
            resource.origin = self.origin_of_generator("HelmChartInflationGenerator");
            let absorbed = self.absorb(resource, "");
            self.builder.attempt(absorbed);
        }
        Ok(())
    }

    /// `valuesFile` and `additionalValuesFiles`. `None` if one could not be read, which is logged.
    fn values_files(&mut self, entry: &Node) -> Option<(Option<File>, Vec<File>)> {
        let mut read = |name| self.builder.read_yaml(&self.folder.path, name);
        let main = entry.given("valuesFile").map(&mut read);
        let further: Vec<_> = entry.items_at("additionalValuesFiles").iter().map(read).collect();
        Some((
            main.map_or(Some(None), |it| it.map(Some))?,
            further.into_iter().collect::<Option<_>>()?,
        ))
    }

    /// The first values file that Helm gets.
    fn with_inline(
        &mut self,
        entry: &Node,
        main: Option<File>,
        chart: &str,
    ) -> Result<Option<File>> {
        let mode = entry.given("valuesMerge").map_or("override", Node::text);
        if !matches!(mode, "override" | "merge" | "replace") {
            let message = "`valuesMerge` must be `override`, `merge` or `replace`";
            return Err(ProblemKind::Field.at(entry.span_at("valuesMerge"), message));
        }
        let Some(inline) = entry.get("valuesInline").filter(|it| !it.is_empty()) else {
            return Ok(main);
        };
        let defaults = Node::string(format!("{chart}/values.yaml"), entry.span_at("name"));
        let file = match mode {
            "replace" => None,
            _ => main.or_else(|| self.builder.read_yaml(&self.folder.path, &defaults)),
        };
        let written = file.map(|file| Text::of_file(&file).first(Dialect::Object)).transpose()?;
        let (mut values, winner) = match written.filter(Node::is_map) {
            Some(written) if mode == "merge" => (inline.clone(), Some(written)),
            Some(written) => (written, Some(inline.clone())),
            None => (inline.clone(), None),
        };
        let mut merger = Merger::new(None);
        if let Some(winner) = winner {
            merger.merge_object(&mut values, &winner);
        }
        merger.problems.into_iter().for_each(|problem| self.builder.refuse(problem));
        let name = format!("{} (valuesInline)", inline.span.file.path);
        Ok(Some(SourceFile::new(name, values.to_yaml()?.into_bytes())))
    }
}

type File = Arc<SourceFile>;

fn of_helm(problem: helm::Problem, entry: &Span) -> Problem {
    let helm::Problem { span, message, help, labels, .. } = problem;
    Problem { kind: ProblemKind::Chart, span, message, help, labels }
        .with_label(entry, "the chart is used here")
}
