//! Lists of globs.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;

use super::words::Parsed;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Patterns(#[schemars(with = "Vec<String>")] Vec<Parsed<Pattern>>);

#[derive(Clone)]
struct Pattern {
    /// The folders before the first wildcard.
    stem: PathBuf,
    /// `None` for a plain path, which needs no compiling.
    matcher: Option<GlobMatcher>,
}

impl FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.replace('\\', "/");
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let stem = parts.iter().take_while(|part| !part.contains(WILDCARDS)).collect();
        // `a/**` is written for the chart `a` as much as for what it holds.
        let glob = parts.strip_suffix(&["**"]).unwrap_or(&parts).join("/");
        if !glob.contains(WILDCARDS) {
            return Ok(Self { stem, matcher: None });
        }
        let glob = GlobBuilder::new(&glob).literal_separator(true).build()?;
        Ok(Self { stem, matcher: Some(glob.compile_matcher()) })
    }
}

impl Patterns {
    /// Whether a glob matches this relative path, or a folder that holds it.
    pub fn cover(&self, path: &Path) -> bool {
        self.0.iter().any(|Parsed(Pattern { stem, matcher })| {
            let mut holders = path.ancestors().filter(|holder| !holder.as_os_str().is_empty());
            path.starts_with(stem)
                && matcher.as_ref().is_none_or(|glob| holders.any(|holder| glob.is_match(holder)))
        })
    }

    pub fn each(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|pattern| Self(vec![pattern.clone()]))
    }

    /// For each glob, the path under which all of its matches lie.
    pub fn stems(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|pattern| pattern.0.stem.as_path())
    }
}

#[test]
fn a_glob_covers_what_its_matches_hold() {
    let covers =
        |glob: &str, path: &str| Patterns(vec![glob.parse().unwrap()]).cover(path.as_ref());
    assert!(covers("./charts/old/", "charts/old/values.yaml"));
    assert!(covers("charts/old/**", "charts/old"));
    assert!(covers("charts/*", "charts/web/templates/a.yaml"));
    assert!(covers("**/tests", "charts/web/tests/a.yaml"));
    assert!(covers(r"charts\old", "charts/old"));
    assert!(!covers("charts/old", "charts/older"));
    assert!(!covers("*.yaml", "charts/a.yaml"));
}
