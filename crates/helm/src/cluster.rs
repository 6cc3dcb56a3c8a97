//! What `lookup` finds while an upgrade is rendered.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::Value as Json;

/// The arguments of `lookup`. An empty name asks for a list, and an empty namespace for all.
pub struct Lookup<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

pub trait Cluster: Send + Sync {
    fn find(&self, lookup: &Lookup) -> Option<Json>;

    /// Whether random values must differ from the install's. Otherwise they are drawn alike, which
    /// is faster and can be repeated.
    fn needs_fresh_values(&self) -> bool;
}

thread_local! {
    /// A template function sees only its arguments, and a render stays on one thread.
    static CURRENT: RefCell<Option<Arc<dyn Cluster>>> = const { RefCell::new(None) };
}

/// While it lives, `lookup` on this thread asks a cluster.
pub(super) struct Connection(Option<Arc<dyn Cluster>>);

impl Connection {
    pub fn to(cluster: Option<Arc<dyn Cluster>>) -> Self {
        Self(CURRENT.replace(cluster))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

pub(super) fn find(lookup: &Lookup) -> Option<Json> {
    CURRENT.with_borrow(|cluster| cluster.as_ref()?.find(lookup))
}
