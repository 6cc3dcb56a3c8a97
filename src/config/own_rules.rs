//! `[[rule]]` and `--policy`: the rules that a team writes.

use std::path::PathBuf;
use std::sync::Arc;

use kube::api::ApiKind;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;
use source::{SourceFile, Span, display_path, suggest};
use toml::Spanned;

use super::resolve::yaml_files;
use super::words::Level;
use crate::failure::Failure;
use crate::rules::own::{Admission, Each, Flaw, PolicyFile, ShortRule};

/// The keys of a layer that define rules.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OwnKeys {
    pub policy: Vec<PathBuf>,
    pub rule: Vec<RuleTable>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct RuleTable {
    /// What reports, suppressions and `chartlint explain` call it.
    #[schemars(with = "String")]
    name: Spanned<String>,
    /// What the expression is asked of. Default: `object`.
    each: Option<Each>,
    /// The kinds of object that it is for. Default: all.
    #[serde(default)]
    #[schemars(with = "Vec<String>", skip_serializing_if = "Vec::is_empty")]
    kinds: Vec<Spanned<String>>,
    /// An expression in CEL that must be true. It sees `object` and `release`, and by `each` also
    /// `pod` and `container`.
    #[schemars(with = "String")]
    require: Spanned<String>,
    /// What a finding says. Default: the expression.
    message: Option<String>,
    /// Default: `warning`.
    level: Option<Level>,
}

impl From<Flaw> for Failure {
    fn from(flaw: Flaw) -> Self {
        Self::new(flaw.message).at(flaw.span)
    }
}

/// The tables of one layer of a configuration.
pub fn compile(
    tables: &[RuleTable],
    source: &Arc<SourceFile>,
) -> Result<Vec<Arc<ShortRule>>, Failure> {
    let span = |text: &Spanned<String>| Span::new(source, text.span());
    let mut rules: Vec<Arc<ShortRule>> = Vec::new();
    for RuleTable { name, each, kinds, require, message, level } in tables {
        if rules.iter().any(|other| other.rule.name == name.get_ref()) {
            return Err(Failure::new(format!("there are two rules named `{name}`")).at(span(name)));
        }
        for kind in kinds {
            // Any other name may be that of a custom resource.
            let known = ApiKind::all().iter().map(|it| it.kind);
            let is_slip = |near: &&str| {
                let written = kind.get_ref();
                near.eq_ignore_ascii_case(written)
                    || near.eq_ignore_ascii_case(written.trim_end_matches('s'))
            };
            if let Some(near) = suggest::nearest(kind.get_ref(), known).filter(is_slip) {
                let failure = Failure::new(format!("`{kind}` is not a kind")).at(span(kind));
                return Err(failure.with_help(format!("did you mean `{near}`?")));
            }
        }
        rules.push(Arc::new(ShortRule::new(
            (name.get_ref(), span(name)),
            (require.get_ref(), span(require)),
            each.unwrap_or_default(),
            kinds.iter().map(|kind| kind.get_ref().clone()).collect(),
            message.as_deref().filter(|message| !message.trim().is_empty()),
            level.unwrap_or(Level::Warning).into(),
        )?));
    }
    Ok(rules)
}

/// Reads each policy file once. From then on, its policies can be named as rules.
#[derive(Default)]
pub struct PolicyFiles(FxHashMap<PathBuf, Arc<PolicyFile>>);

impl PolicyFiles {
    pub fn read(&mut self, paths: &[PathBuf]) -> Result<Vec<Arc<PolicyFile>>, Failure> {
        let mut files: Vec<Arc<PolicyFile>> = Vec::new();
        for path in paths {
            for path in yaml_files(path)?.iter().map(|path| source::normalize(path)) {
                if !self.0.contains_key(&path) {
                    let file =
                        SourceFile::read(&path).map_err(|it| Failure::io("read", &path, &it))?;
                    self.0.insert(path.clone(), Arc::new(PolicyFile::read(&file)?));
                }
                if !files.iter().any(|file| Arc::ptr_eq(file, &self.0[&path])) {
                    files.push(Arc::clone(&self.0[&path]));
                }
            }
        }
        Ok(files)
    }

    pub fn admission(&mut self, paths: &[PathBuf]) -> Result<Arc<Admission>, Failure> {
        let admission = Admission::new(self.read(paths)?)?;
        match paths.first().filter(|_| admission.is_empty()).map(|path| display_path(path)) {
            Some(path) => Err(Failure::new(format!("`{path}` holds no ValidatingAdmissionPolicy"))),
            None => Ok(Arc::new(admission)),
        }
    }
}
