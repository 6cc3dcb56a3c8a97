//! `chartlint init`: a first chartlint.toml for the working directory.

mod chart_testing;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use source::{display_path, normalize};

use super::{Status, terminal};
use crate::config::FILE_NAME;
use crate::discover;
use crate::failure::Failure;
use crate::report::counted;

pub fn run() -> Result<Status, Failure> {
    let path = Path::new(FILE_NAME);
    if path.symlink_metadata().is_ok() {
        return Err(Failure::new(format!("`{FILE_NAME}` exists already"))
            .with_help("edit it, or delete it first"));
    }
    let listing = discover::list(&normalize(Path::new(".")), true);
    let mut charts: Vec<PathBuf> = listing.charts.into_iter().filter(|it| it.is_dir()).collect();
    charts.sort();
    let files = listing.files.iter().chain(listing.in_charts.values().flatten());
    let settings = chart_testing::read(files, &charts)?.unwrap_or_default();
    charts.retain(|chart| !settings.excluded.contains(chart));

    let mut text =
        "# `chartlint rules` lists the rules, and `chartlint schema` the keys.\n".to_owned();
    if settings.keys.get("k8s").is_none() {
        text +=
            "# k8s = \"1.30..1.33\" # the versions that you support; default: the four newest\n";
    }
    let excluded = settings.excluded.iter().map(|chart| glob_of(chart)).collect::<Vec<_>>();
    let mut keys = settings.keys;
    if !excluded.is_empty() {
        keys.insert("exclude".into(), excluded.into());
    }
    text += &keys.to_string();
    for (name, file) in charts.iter().flat_map(|it| deployments_in(it)).collect::<BTreeSet<_>>() {
        let [name, values] = [name, format!("{{chart}}/{file}")].map(toml::Value::from);
        text += &format!("\n[[deployment]]\nname = {name}\nvalues = [{values}]\n");
    }
    File::create_new(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .map_err(|error| Failure::io("write", path, &error))?;

    settings.left_out.iter().for_each(|warning| terminal::warn(warning));
    let said = format!(
        "Wrote {FILE_NAME} for {}.\nIn CI, run: chartlint{}\nTo fail only on new findings, first run: chartlint --write-baseline\n",
        counted(charts.len(), "chart"),
        settings
            .target
            .map(|it| format!(" --changed-since {}", it.escape_debug()))
            .unwrap_or_default(),
    );
    terminal::print(said.as_bytes()).map(|()| Status::Passed)
}

fn glob_of(chart: &Path) -> String {
    globset::escape(&display_path(chart))
}

/// The name and the file of each `values-NAME.yaml` or `values.NAME.yaml`.
fn deployments_in(chart: &Path) -> impl Iterator<Item = (String, String)> {
    chart.read_dir().into_iter().flatten().flatten().filter_map(|entry| {
        let file = entry.file_name().into_string().ok()?;
        let stem = file.strip_suffix(".yaml").or(file.strip_suffix(".yml"))?;
        let name = stem.strip_prefix("values")?.strip_prefix(['-', '.', '_'])?.to_owned();
        (name != "schema").then_some((name, file))
    })
}
