//! The options. Each is a flag and a key of chartlint.toml, with one description for both.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use helm::{Assignment, Given, Install, Key, KeyPath, SetKind};
use kube::Targets;
use kube::api::FeatureGates;
use schemars::JsonSchema;
use serde::Deserialize;
use source::normalize;

use super::own_rules::RuleTable;
use super::selection::{RuleName, Selector};
use super::words::{FailOn, Format, Helm, Level, Parsed, PodSecurity, ReportFile};
use crate::knowledge::cluster::Cluster;
use crate::knowledge::image::Image;
use crate::knowledge::operator::{External, Operator};
use crate::lint::DEFAULT_BUDGET;
use crate::rules::own::ShortRule;

/// What holds for a whole run.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Output", about = None, long_about = None)]
pub struct RunOptions {
    /// How to print the findings. Default: `text`.
    #[arg(long)]
    pub format: Option<Format>,

    /// Also write a report, such as `sarif=chartlint.sarif`. The file `-` is standard output.
    #[arg(long, value_name = "FORMAT=FILE")]
    pub report: Vec<Parsed<ReportFile>>,

    /// The least level that gives exit status 1. Default: `error`.
    #[arg(long, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,

    /// Print notes too.
    #[arg(long)]
    pub show_notes: bool,

    /// Also print the findings that triage dropped, each with its reason.
    #[arg(long)]
    pub show_dismissed: bool,

    /// List the branches that no scenario rendered.
    #[arg(long)]
    pub coverage: bool,

    /// The file of known findings. Default: the nearest `chartlint-baseline.json`.
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
}

/// What `helm template` is told.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "As in Helm", about = None, long_about = None)]
pub struct HelmOptions {
    /// Values files. The last one wins.
    #[arg(short = 'f', long, value_name = "FILE", value_delimiter = ',')]
    pub values: Vec<PathBuf>,

    /// Values, as `a.b=1,c=true`.
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,

    /// Values that stay strings.
    #[arg(long, value_name = "KEY=VALUE")]
    pub set_string: Vec<String>,

    /// Values written as JSON.
    #[arg(long, value_name = "KEY=JSON")]
    pub set_json: Vec<String>,

    /// Values read from files.
    #[arg(long, value_name = "KEY=FILE")]
    pub set_file: Vec<String>,

    /// One string, taken as it is.
    #[arg(long, value_name = "KEY=VALUE")]
    pub set_literal: Vec<String>,

    /// The release's name. Default: `release-name`.
    #[arg(long, visible_alias = "name-template", value_name = "NAME")]
    pub release_name: Option<String>,

    /// The release's namespace. Default: `default`.
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,

    /// Further entries of `.Capabilities.APIVersions`.
    #[arg(short, long, value_name = "API", value_delimiter = ',')]
    pub api_versions: Vec<String>,

    /// Render as an upgrade, not as an install.
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub is_upgrade: Option<bool>,

    /// Follow Helm 3.19 or Helm 4.2. Default: `4`.
    #[arg(long, value_name = "MAJOR")]
    pub helm: Option<Helm>,
}

/// What an input is checked for.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Checks", about = None, long_about = None)]
pub struct CheckOptions {
    /// Kubernetes versions: `1.28`, `1.28,1.33` or `1.27..1.33`. Default: the four newest that the
    /// chart allows.
    #[arg(long, visible_alias = "kube-version", value_name = "VERSIONS")]
    pub k8s: Option<Parsed<Targets>>,

    /// As on the API server: `A=true,B=false`.
    #[arg(long, value_name = "GATES")]
    pub feature_gates: Option<Parsed<FeatureGates>>,

    /// A kind of cluster whose habits are known, such as `minikube`.
    #[arg(long, value_name = "KIND")]
    pub cluster: Option<Parsed<Cluster>>,

    /// Files or folders with the CRDs that the cluster has. They win over those of the input.
    #[arg(long, value_name = "PATH")]
    pub crds: Vec<PathBuf>,

    /// Files or folders of ValidatingAdmissionPolicies, with their bindings, params and
    /// Namespaces.
    #[arg(long, value_name = "PATH")]
    pub policy: Vec<PathBuf>,

    /// The Pod Security level to enforce. Default: what a pod's Namespace says, or else `baseline`
    /// with warnings only.
    #[arg(long, value_name = "LEVEL")]
    pub pod_security: Option<PodSecurity>,

    /// Run only these rules or families. `default,policy` adds the policy family to the usual
    /// rules.
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    pub select: Option<Vec<Parsed<Selector>>>,

    /// Leave out these rules or families.
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    pub ignore: Vec<Parsed<Selector>>,

    /// The labels that the rule `missing-label` asks of each object.
    #[arg(long, value_name = "LABELS", value_delimiter = ',')]
    pub required_labels: Option<Vec<String>>,

    /// Leave out the objects that only `helm test` creates.
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub skip_tests: Option<bool>,

    /// Try other values to reach every branch. Default: on, but not for a deployment or when
    /// values are given by flag.
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub explore: Option<bool>,

    #[arg(long, value_name = "RENDERS", help = budget_help())]
    #[schemars(description = budget_help() + ".")]
    pub budget: Option<usize>,

    /// The level at which to report a rule, by its name.
    #[arg(skip)]
    #[schemars(with = "BTreeMap<String, Level>")]
    pub levels: BTreeMap<Parsed<RuleName>, Level>,

    /// The highest level of what `--upgrade-from` finds when the chart has a new major version.
    #[arg(skip)]
    pub major_upgrade: Option<Level>,

    /// Objects that exist outside the input, such as `Secret/registry-*`.
    #[arg(skip)]
    pub external: Vec<External>,

    /// What an image needs.
    #[arg(skip)]
    pub image: Vec<Image>,

    /// What an operator creates.
    #[arg(skip)]
    pub operator: Vec<Operator>,

    /// A rule of your own, in CEL.
    #[arg(skip)]
    #[serde(skip)]
    #[schemars(!skip, with = "Vec<RuleTable>", skip_serializing_if = "Vec::is_empty")]
    pub rule: Vec<Arc<ShortRule>>,
}

fn budget_help() -> String {
    format!(
        "The work to spend on exploring each chart, in small renders. Default: `{DEFAULT_BUDGET}`"
    )
}

/// The options from one place: the top of the file, an override, a deployment, or the flags.
#[derive(Args, Clone, Default, JsonSchema)]
#[command(about = None, long_about = None)]
pub struct Layer {
    #[command(flatten)]
    #[schemars(flatten)]
    pub check: CheckOptions,
    #[command(flatten)]
    #[schemars(flatten)]
    pub helm: HelmOptions,
}

/// Stands for a chart's folder at the start of a values file's path.
pub const CHART_PLACEHOLDER: &str = "{chart}";

impl RunOptions {
    /// These options, with `defaults` for what they leave open.
    pub fn or(self, defaults: &Self) -> Self {
        Self {
            format: self.format.or(defaults.format),
            report: if self.report.is_empty() { defaults.report.clone() } else { self.report },
            fail_on: self.fail_on.or(defaults.fail_on),
            show_notes: self.show_notes || defaults.show_notes,
            show_dismissed: self.show_dismissed || defaults.show_dismissed,
            coverage: self.coverage || defaults.coverage,
            baseline: self.baseline.or_else(|| defaults.baseline.clone()),
        }
    }
}

impl HelmOptions {
    pub fn sets(&self) -> impl Iterator<Item = (SetKind, &String)> {
        let kinds = [
            (SetKind::Json, &self.set_json),
            (SetKind::Typed, &self.set),
            (SetKind::String, &self.set_string),
            (SetKind::File, &self.set_file),
            (SetKind::Literal, &self.set_literal),
        ];
        kinds.into_iter().flat_map(|(kind, texts)| texts.iter().map(move |text| (kind, text)))
    }

    pub fn gives_values(&self) -> bool {
        !self.values.is_empty() || self.sets().next().is_some()
    }
}

impl Layer {
    /// The files and folders that it reads. Those in `{chart}` need a chart.
    pub fn files(&self, chart: Option<&Path>) -> Vec<PathBuf> {
        let values = self.helm.values.iter().filter(|path| chart.is_some() || !is_in_chart(path));
        let values = values.map(|path| chart.map_or(path.clone(), |chart| in_chart(path, chart)));
        let set = self.helm.set_file.iter().flat_map(|flag| set_files(flag).unwrap_or_default());
        let paths = values
            .chain(self.check.crds.clone())
            .chain(self.check.policy.clone())
            .chain(set.map(|(_, path)| path));
        paths.map(|path| normalize(&path)).collect()
    }
}

pub fn is_in_chart(path: &Path) -> bool {
    path.starts_with(CHART_PLACEHOLDER)
}

pub fn in_chart(path: &Path, chart: &Path) -> PathBuf {
    let inner = path.strip_prefix(CHART_PLACEHOLDER);
    inner.map_or_else(|_| path.to_owned(), |rest| normalize(&chart.join(rest)))
}

/// Each key of one `--set-file`, with its file. The flag has the syntax of `--set-string`.
pub fn set_files(flag: &str) -> Option<Vec<(KeyPath, PathBuf)>> {
    let install = Install { sets: vec![(SetKind::String, flag.into())], ..Install::default() };
    let mut files = Vec::new();
    for Assignment { path, value, .. } in Given::new(&install, &mut Vec::new()).ok()?.assignments {
        files.extend(value.as_str().map(|file| (path.clone(), file.into())));
        for (index, file) in value.as_array().into_iter().flatten().enumerate() {
            files.push((
                KeyPath([&path.0[..], &[Key::Index(index)]].concat()),
                file.as_str()?.into(),
            ));
        }
    }
    Some(files)
}
