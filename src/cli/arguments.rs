//! The flags and subcommands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::own_names;
use crate::config::{HelmOptions, Layer, RuleName, RunOptions};
use crate::failure::Failure;

const EXIT_STATUS: &str = "Exit status: 0 when no finding reaches --fail-on, 1 when one does, \
    2 when chartlint could not do its job.";

/// Lint Helm charts and Kubernetes manifests, with no Helm, cluster or network.
#[derive(Parser)]
#[command(name = "chartlint", version, after_help = EXIT_STATUS, max_term_width = 100)]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(disable_help_subcommand = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub lint: LintArguments,
    /// When to use colour. Default: `auto`, which obeys `NO_COLOR` and `FORCE_COLOR`.
    #[arg(long, value_name = "WHEN", global = true, help_heading = "Output")]
    pub color: Option<ColorChoice>,
}

/// The flags that change what a rule finds, and that hold no secret.
const CHECK_FLAGS: &[&str] = &[
    "k8s",
    "feature_gates",
    "cluster",
    "crds",
    "policy",
    "pod_security",
    "required_labels",
    "budget",
    "release_name",
    "namespace",
    "api_versions",
    "is_upgrade",
    "helm",
    "skip_tests",
    "third_party",
];

impl Arguments {
    /// Exits on a bad flag, and after `--help`.
    pub fn of_process() -> Result<Self, Failure> {
        let mut words: Vec<OsString> = std::env::args_os().collect();
        // A path of this name was linted before there was such a subcommand.
        let is_alone = words.get(2).is_none_or(|it| it != "--stdio");
        let is_path = |it: &&mut OsString| {
            (*it == "init" || (*it == "lsp" && is_alone)) && Path::new(it).exists()
        };
        if let Some(word) = words.get_mut(1).filter(is_path) {
            *word = Path::new(".").join(&*word).into();
        }
        let matches = match Self::command().try_get_matches_from(&words) {
            Err(error) if error.kind() == ErrorKind::ValueValidation => {
                own_names::learn(Self::command(), &words)?;
                Self::command().get_matches_from(words)
            }
            parsed => parsed.unwrap_or_else(|error| error.exit()),
        };
        let mut arguments = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        arguments.lint.check_flags = check_flags(&matches);
        Ok(arguments)
    }
}

fn check_flags(matches: &ArgMatches) -> String {
    let flags = CHECK_FLAGS.iter().flat_map(|id| {
        let values = matches.get_raw(id).into_iter().flatten();
        values.map(|value| format!("--{}={}", id.replace('_', "-"), value.to_string_lossy()))
    });
    flags.collect::<Vec<_>>().join(" ")
}

#[derive(Subcommand)]
pub enum Command {
    /// Print what `helm template` prints, or for a kustomization what `kustomize build` prints.
    #[command(args_override_self = true)]
    Render(Box<RenderArguments>),
    /// Write a first chartlint.toml, from the charts here and from a ct.yaml.
    Init,
    /// Serve an editor, by the Language Server Protocol on standard input and output.
    Lsp {
        /// The configuration. Default: the `chartlint.toml` nearest to each file.
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// A folder with the charts that releases and dependencies name, as `helm pull` leaves them.
        #[arg(long, value_name = "DIR")]
        charts: Vec<PathBuf>,
        /// Right after `lsp`, it means the server even where a path is named `lsp`.
        #[arg(long)]
        stdio: bool,
    },
    /// Print a rule's page.
    Explain {
        /// The rule's name.
        rule: RuleName,
        /// The configuration that defines it. Default: the nearest `chartlint.toml`.
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// Files or folders of ValidatingAdmissionPolicies, if it is one of them.
        #[arg(long, value_name = "PATH")]
        policy: Vec<PathBuf>,
    },
    /// List the rules.
    Rules,
    /// Print a shell's completion script.
    Completions {
        /// The shell.
        shell: clap_complete::Shell,
    },
    /// Print the manual page, as roff.
    Man,
    /// Print the JSON Schema of chartlint.toml.
    Schema,
}

#[derive(Args, Clone, Default)]
pub struct LintArguments {
    /// Charts (a folder or a .tgz), manifests, kustomizations, folders of these, or `-` for
    /// standard input. A file of a chart or a kustomization stands for it. Default: `.`.
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// The configuration. Default: the `chartlint.toml` nearest to each input.
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Lint only these deployments of the configuration.
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub deployment: Vec<String>,

    /// Lint only what differs from the merge base with this git revision, committed or not.
    #[arg(long, value_name = "REF")]
    pub changed_since: Option<String>,

    /// Also check the upgrade from this chart (a folder or a .tgz), copy of a GitOps repository
    /// or git revision. A path that exists wins.
    #[arg(long, value_name = "PATH|REF")]
    pub upgrade_from: Option<String>,

    /// Take the paths as the files of a commit: add the charts that lose a file, and be silent if
    /// there is nothing to check.
    #[arg(long)]
    pub pre_commit: bool,

    /// A folder with the charts that releases and dependencies name, as `helm pull` leaves them.
    #[arg(long, value_name = "DIR")]
    pub charts: Vec<PathBuf>,

    /// Lint nothing, and print the `helm pull` commands for the charts that are not at hand.
    #[arg(long)]
    pub missing_charts: bool,

    /// Lint again after each change to a file, until interrupted.
    #[arg(long, conflicts_with_all = ["write_baseline", "missing_charts", "pre_commit", "fix", "diff"])]
    pub watch: bool,

    /// The charts are someone else's: check them only as your values configure them.
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = "Checks")]
    pub third_party: Option<bool>,

    /// Check only the given values.
    #[arg(long, overrides_with = "explore", help_heading = "Checks")]
    pub no_explore: bool,

    #[command(flatten)]
    pub layer: Layer,

    #[command(flatten)]
    pub run: RunOptions,

    /// Fail on warnings too: `--fail-on warning`.
    #[arg(long, overrides_with = "fail_on", help_heading = "Output")]
    pub strict: bool,

    /// Record today's findings in the baseline, so that only new ones fail.
    #[arg(long, help_heading = "Output")]
    pub write_baseline: bool,

    /// Report the findings that the baseline knows too.
    #[arg(long, conflicts_with = "write_baseline", help_heading = "Output")]
    pub no_baseline: bool,

    /// Write the fixes that have one right answer, and report what is left.
    #[arg(long, conflicts_with = "write_baseline", help_heading = "Fixes")]
    pub fix: bool,

    /// With `--fix` or `--diff`, also make the fixes that guess at intent.
    #[arg(long, help_heading = "Fixes")]
    pub unsafe_fixes: bool,

    /// Print the fixes as a patch in place of the report, and write nothing.
    #[arg(long, conflicts_with_all = ["write_baseline", "report"], help_heading = "Fixes")]
    pub diff: bool,

    /// What was typed of `CHECK_FLAGS`.
    #[arg(skip)]
    pub check_flags: String,
}

#[derive(Args)]
pub struct RenderArguments {
    /// A chart's folder, a .tgz, or a folder with a kustomization.
    pub chart: PathBuf,

    /// The Kubernetes version that the chart sees. Default: as in Helm.
    #[arg(long, visible_alias = "kube-version", value_name = "VERSION")]
    pub k8s: Option<String>,

    /// Print the files of `crds/` too.
    #[arg(long)]
    pub include_crds: bool,

    /// Leave out the test hooks.
    #[arg(long)]
    pub skip_tests: bool,

    /// Leave out all hooks.
    #[arg(long)]
    pub no_hooks: bool,

    /// Print only what these templates give.
    #[arg(short, long, value_name = "TEMPLATE")]
    pub show_only: Vec<String>,

    #[command(flatten)]
    pub helm: HelmOptions,
}
