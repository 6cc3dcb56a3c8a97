//! Works out what a repository deploys: it builds kustomizations, and follows Flux, Argo CD
//! and Helmfile to their sources. What it cannot follow is unknown, and never evidence.

mod applied;
mod argo;
mod cluster;
mod destination;
mod flux;
mod follow;
mod helmfile;
pub mod hidden;
mod inflated;
mod listing;
mod output;
mod post_render;
mod release;
mod repository;
mod secrets;
mod shelf;
mod survey;
mod unlisted;

pub use applied::Applied;
pub use argo::may_render_applications;
pub use cluster::Cluster;
pub use destination::{Address, Destination};
pub use helmfile::is_helmfile;
pub use listing::{has_kustomization, is_kustomization, may_deploy};
pub use output::{Helm, Output};
pub use release::{ChartSource, Release, Wanted};
pub use repository::Repository;
pub use secrets::secrets_in;
pub use shelf::{Shelf, helm_caches};
pub use survey::{Inventory, Survey};
