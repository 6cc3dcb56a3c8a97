//! All that goes to one cluster, whichever build or release brings it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Applied, Release};

/// Tells a build or a destination from the others, also in another revision of the repository.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    /// Where following started.
    pub root: PathBuf,
    /// Empty if the root leads to only one.
    pub name: String,
}

/// Its releases are those that have its address.
#[derive(Default)]
pub struct Destination {
    pub address: Address,
    /// The objects of each build and each folder of manifests.
    pub parts: Vec<Vec<Arc<Applied>>>,
    /// What those were made from, with links resolved.
    pub files: BTreeSet<PathBuf>,
    /// It gets objects from a source that was not followed.
    pub has_unseen: bool,
    /// Applications name the cluster that they are applied in alike, whichever it is. So two parts
    /// with one object may be for different ones.
    pub may_hold_alternatives: bool,
}

impl Destination {
    /// Whether one of these releases goes to it, or one of its files is asked about.
    pub fn concerns(&self, releases: &[Release], is_asked: impl Fn(&PathBuf) -> bool) -> bool {
        releases.iter().any(|it| it.addresses.contains(&self.address))
            || self.files.iter().any(is_asked)
    }
}
