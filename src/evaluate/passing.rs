//! Which text of a render will be another at the next upgrade.

use helm::TemplateFile;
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
        if !self.place(node.document()).is_some_and(|placed| placed.marks().has(Marks::RANDOM)) {
            return false;
        }
        let passed = &self.traced(node.document(), node.range()).drawn_in;
        !passed.is_empty() && !self.may_remember(passed)
    }

    /// A guard leaves no mark on the text that it chooses. So any use of these counts, in the files
    /// that the text passed and in the helpers of their charts.
    fn may_remember(&self, passed: &[String]) -> bool {
        let is_passed = |it: &TemplateFile| passed.contains(&it.file.path);
        let charts = self.render.helm.root.chart.all().into_iter();
        let mut templates =
            charts.filter(|it| it.templates.iter().any(is_passed)).flat_map(|it| &it.templates);
        templates.any(|it| {
            (it.is_partial() || is_passed(it))
                && MEMORY.iter().any(|word| memmem::find(&it.file.bytes, word.as_bytes()).is_some())
        })
    }
}
