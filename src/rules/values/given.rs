//! A value that the user gives, as the rules on such values report it.

use helm::KeyPath;
use source::Span;

use crate::diagnostic::Finding;
use crate::rules::Rule;

pub struct Given<'g> {
    pub path: &'g KeyPath,
    pub span: Span,
}

impl Given<'_> {
    /// `fault` goes on from the value's path.
    pub fn finding(&self, rule: &'static Rule, fault: &str) -> Finding {
        let message = format!("`{}` {fault}", self.path);
        Finding {
            topic: self.path.to_string(),
            ..Finding::new(rule.id(), rule.severity, self.span.clone(), message)
        }
    }
}
