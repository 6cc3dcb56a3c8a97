//! Works out what a repository deploys: it builds kustomizations, and follows Flux, Argo CD
//! and Helmfile to their sources. What it cannot follow is unknown, and never evidence.

mod applied;
mod argo;
mod cluster;
mod flux;
mod follow;
mod helmfile;
pub mod hidden;
mod listing;
mod release;
mod secrets;
mod shelf;
mod survey;
mod unlisted;

pub use applied::Applied;
pub use cluster::Cluster;
pub use helmfile::is_helmfile;
pub use listing::{has_kustomization, is_kustomization};
pub use release::{ChartSource, Release};
pub use secrets::secrets_in;
pub use shelf::Shelf;
use source::Span;
pub use survey::{Repository, Survey, may_deploy};

use crate::diagnostic::Finding;
use crate::rules::Rule;

/// A finding at its rule's usual level.
fn finding(rule: &'static Rule, span: Span, message: impl Into<String>) -> Finding {
    let message = message.into().replace(source::UNKNOWN, "?");
    Finding::new(rule.id(), rule.severity, span.first_line(), message)
}

fn suggesting<'c>(
    finding: Finding,
    name: &str,
    candidates: impl IntoIterator<Item = &'c str>,
) -> Finding {
    match source::suggest::nearest(name, candidates) {
        Some(meant) => finding.with_help(format!("did you mean `{meant}`?")),
        None => finding,
    }
}
