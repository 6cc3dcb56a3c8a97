//! What Chart.yaml says.

use go::versions::{Constraint, Version};
use source::Span;

use crate::Problem;

pub struct Metadata {
    pub name: String,
    pub version: String,
    pub api_version: String,
    pub app_version: String,
    pub chart_type: String,
    pub description: String,
    pub home: String,
    pub icon: String,
    pub condition: String,
    pub tags: String,
    pub kube_version: String,
    pub deprecated: bool,
    pub sources: Vec<String>,
    pub keywords: Vec<String>,
    /// Name, email and URL.
    pub maintainers: Vec<[String; 3]>,
    pub annotations: Option<Vec<(String, String)>>,
    pub dependencies: Option<Vec<Dependency>>,
    /// The chart's name, which stands for the chart as a whole.
    pub span: Span,
    pub api_version_span: Span,
    pub kube_version_span: Span,
}

pub struct Dependency {
    pub name: String,
    pub version: String,
    pub repository: String,
    pub condition: String,
    pub tags: Vec<String>,
    /// A path in the subchart's values, and the path in the parent's that it goes to.
    pub imports: Vec<(String, String)>,
    pub written_imports: Vec<serde_json::Value>,
    /// As written. Only a condition or a tag turns a dependency off.
    pub enabled: bool,
    pub alias: String,
    pub span: Span,
    pub version_span: Span,
    pub repository_span: Span,
}

/// Chart.lock, or requirements.lock.
pub struct Lock {
    pub dependencies: Option<Vec<Dependency>>,
    pub digest: String,
    /// That of the digest.
    pub span: Span,
}

impl Dependency {
    /// The name under which the parent knows it.
    pub fn key(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }

    /// Whether it comes from a chart repository.
    pub fn is_remote(&self) -> bool {
        !self.repository.is_empty() && !self.repository.starts_with("file://")
    }

    /// The version that a lock gives it, if that fits, or else its range.
    pub fn locked_in<'d>(&'d self, lock: Option<&'d Lock>) -> &'d str {
        let mut locked = lock.iter().flat_map(|lock| lock.dependencies.iter().flatten());
        let fits = |it: &&Self| it.name == self.name && in_range(&self.version, &it.version);
        &locked.find(fits).unwrap_or(self).version
    }

    pub fn accepts(&self, chart: &Metadata) -> bool {
        self.name == chart.name && in_range(&self.version, &chart.version)
    }
}

/// False also when either does not parse.
pub fn in_range(constraint: &str, version: &str) -> bool {
    matches!((Constraint::parse(constraint), Version::parse(version)), (Ok(constraint), Ok(version)) if constraint.matches(&version))
}

impl Metadata {
    /// Whether `kubeVersion` lets Helm install the chart on this version.
    pub fn admits(&self, kube_version: &str) -> bool {
        self.kube_version.is_empty() || in_range(&self.kube_version, kube_version)
    }

    /// The `helm lint` of both Helms refuses another API version, and Helm 4 does not install it.
    pub fn api_version_problem(&self) -> Option<Problem> {
        (!matches!(&*self.api_version, "v1" | "v2")).then(|| {
            let message = format!("`{}` is not a chart API version: use `v2`", self.api_version);
            Problem::metadata(self.api_version_span.clone(), message)
        })
    }

    pub fn is_library(&self) -> bool {
        self.chart_type == "library"
    }

    pub fn dependencies(&self) -> &[Dependency] {
        self.dependencies.as_deref().unwrap_or_default()
    }
}
