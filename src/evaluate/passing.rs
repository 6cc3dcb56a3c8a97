//! Which text of a render will be another at the next upgrade.

use memchr::memmem;
use value::Marks;
use yaml::Node;

use super::rendered::Rendered;

/// The means by which a template tells an upgrade from an install.
const MEMORY: [&str; 3] = ["lookup", ".IsUpgrade", ".IsInstall"];

impl Rendered<'_, '_> {
    /// Whether a text holds the `version` or the `appVersion` of one of the release's charts.
    pub(super) fn names_version(&self, text: &str) -> bool {
        let charts = self.render.helm.root.chart.all().into_iter().map(|chart| &chart.metadata);
        let mut versions = charts.flat_map(|it| [&it.version, &it.app_version]);
        // A label cannot hold a `+`, so charts replace it.
        versions.any(|it| !it.is_empty() && text.contains(it.split('+').next().unwrap_or(it)))
    }

    pub(super) fn draws_anew(&self, node: Node) -> bool {
        self.place(node.document()).is_some_and(|placed| placed.marks().has(Marks::RANDOM))
            && self.traced(node.document(), node.range()).is_random
            && !self.may_remember()
    }

    /// A guard leaves no mark on the text that it chooses, so any use of these counts.
    fn may_remember(&self) -> bool {
        let charts = self.render.helm.root.chart.all();
        let mut texts = charts.iter().flat_map(|chart| &chart.templates).map(|it| &it.file.bytes);
        texts.any(|text| MEMORY.iter().any(|word| memmem::find(text, word.as_bytes()).is_some()))
    }
}
