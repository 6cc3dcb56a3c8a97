//! The user that a container runs as, and what that user may do.

use kube::Container;
use yaml::Node;

use crate::knowledge::image::User;
use crate::rules::{Report, Settings};

#[derive(Clone, Copy)]
pub enum RunsAs<'a> {
    /// The `runAsUser` in effect.
    Given(i64, Node<'a>),
    /// The image's `USER`, and the `image` field.
    Image(&'a User, Node<'a>),
    /// Whatever the image has, and the `runAsNonRoot` that rules out root.
    NonRoot(Node<'a>),
    /// Whatever the image has.
    Unstated,
    /// The field could not be rendered, or is no number.
    Unknown,
}

impl<'a> RunsAs<'a> {
    pub fn of(container: &Container<'a>, settings: &'a Settings) -> Self {
        let (given, image) = (container.effective("runAsUser"), container.node.get("image"));
        if given.is_set() || given.is_unknown() {
            return given.as_int().map_or(Self::Unknown, |id| Self::Given(id, given));
        }
        let non_root = container.effective("runAsNonRoot");
        match settings.images.user(image.text()) {
            Some(user) => Self::Image(user, image),
            None if non_root.is_true() => Self::NonRoot(non_root),
            None if image.is_unknown() => Self::Unknown,
            None => Self::Unstated,
        }
    }

    pub fn id(self) -> Option<i64> {
        match self {
            Self::Given(id, _) => Some(id),
            Self::Image(user, _) => user.id().map(i64::from),
            _ => None,
        }
    }

    pub fn is_root(self) -> bool {
        self.id() == Some(0)
    }

    pub fn is_non_root(self) -> bool {
        !self.is_root() && !matches!(self, Self::Unstated | Self::Unknown)
    }

    /// Completes "runs as".
    pub fn name(self) -> String {
        match self {
            _ if self.is_root() => "root".to_owned(),
            Self::Given(id, _) => format!("user {id}"),
            Self::Image(user, _) => format!("its image's {user}"),
            Self::NonRoot(_) => "a user other than root".to_owned(),
            Self::Unstated | Self::Unknown => "its image's user".to_owned(),
        }
    }

    /// Labels the field that decides it.
    pub fn show(self, report: &mut Report<'a>) {
        match self {
            Self::Given(_, node) => report.label(node, "the user is set here"),
            Self::Image(user, node) => report.label(node, format!("this image runs as {user}")),
            Self::NonRoot(node) => report.label(node, "this rules out root"),
            Self::Unstated | Self::Unknown => report,
        };
    }
}

/// The item of `drop` that takes one of the default capabilities away from root.
pub fn dropped<'a>(container: &Container<'a>, capability: &str) -> Option<Node<'a>> {
    let context = container.node.get("securityContext");
    let (added, dropped) = (context.at("capabilities.add"), context.at("capabilities.drop"));
    let names = |item: &Node| {
        let name = item.text().trim_start_matches("CAP_");
        name.eq_ignore_ascii_case(capability) || name.eq_ignore_ascii_case("ALL")
    };
    let may_keep = context.get("privileged").is_true()
        || added.is_unknown()
        || added.items().any(|item| names(&item) || item.is_unknown());
    dropped.items().find(names).filter(|_| !may_keep)
}

/// Whether a container's process may be in a group. Its own is known only from `runAsGroup`.
pub fn may_be_in_group(container: &Container, user: RunsAs, group: i64) -> bool {
    let pod = container.pod_spec.get("securityContext");
    let own = container.effective("runAsGroup").as_int().or(user.is_root().then_some(0));
    let mut others = pod.get("supplementalGroups").items().chain([pod.get("fsGroup")]);
    own.is_none_or(|own| own == group)
        || others.any(|other| other.as_int() == Some(group) || other.is_unknown())
}
