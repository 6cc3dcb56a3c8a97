//! A file that no mount supplies, with what is known about it.

use kube::{Datum, Filesystem, Found, Mount, Object, Source, within};
use source::suggest::nearest;

use super::RULE;
use super::evidence::{Secrets, Sibling};
use crate::knowledge::words::Words;
use crate::rules::{Context, Harm, Mark, Report};

/// What the kubelet, the runtime and the clouds' webhooks supply without a mount.
const SUPPLIED: &[&str] = &[
    "/var/run/secrets/kubernetes.io",
    "/run/secrets/kubernetes.io",
    "/var/run/secrets/eks.amazonaws.com",
    "/var/run/secrets/azure",
    "/dev",
    "/proc",
    "/sys",
];

pub struct Lack<'p, 'r, 'a> {
    files: Filesystem<'r, 'a>,
    pub path: &'p str,
    pub name: &'p str,
    /// The mount that covers the path, if one does.
    pub mount: Option<Mount<'a>>,
    /// That mount's files are all known, so the file is certainly not there.
    pub is_certain: bool,
    pub holder: Option<(Object<'a>, Datum<'a>)>,
    pub sibling: Option<Sibling<'r, 'a>>,
}

/// Whether the pod asks a webhook to put secrets into it.
fn is_injected(files: Filesystem) -> bool {
    files.pod.metadata.get("annotations").entries().any(|(key, _)| key.contains("inject-secret"))
}

impl<'p, 'r, 'a> Lack<'p, 'r, 'a> {
    pub fn of(files: Filesystem<'r, 'a>, path: &'p str, secrets: &Secrets<'r, 'a>) -> Option<Self> {
        let is_supplied = || SUPPLIED.iter().any(|folder| within(path, folder).is_some());
        let (mount, is_certain) = match files.find(path) {
            Found::Missing(mount) => (Some(mount), true),
            Found::Unmounted if !is_supplied() && !is_injected(files) => (None, false),
            Found::Depends(mount, source) if !source.is_secret() => (Some(mount), false),
            _ => return None,
        };
        let name = path.rsplit('/').next().unwrap_or_default();
        let (holder, sibling) = (secrets.holder(files, name), secrets.sibling(files, path));
        Some(Self { files, path, name, mount, is_certain, holder, sibling })
    }

    /// Whether its name says that no ConfigMap and no image would hold it.
    pub fn is_private(&self) -> bool {
        [".key", ".jwks", "-key.pem"].iter().any(|ending| self.name.ends_with(ending))
            || Words::of(self.name).has(&["password"])
    }

    /// Where the container has a Secret's file of this name instead.
    pub fn elsewhere(&self) -> Option<(Mount<'a>, String)> {
        let mut files = self.files.files();
        let (mount, file) = files.find(|(_, it)| it.source.is_secret() && it.path == self.name)?;
        Some((mount, mount.path_of(&file)))
    }

    /// A file of the covering mount that the path may be a slip of.
    pub fn near(&self) -> Option<String> {
        let mount = self.mount?;
        let files = self.files.files().filter(|(other, _)| other.node == mount.node);
        let shown: Vec<&str> = files.filter_map(|(_, file)| mount.shows(&file)).collect();
        let near = nearest(within(self.path, mount.path)?, shown)?;
        Some(format!("{}/{near}", mount.path))
    }

    /// The one Secret that is mounted there, when another that is not mounted holds the file.
    fn wrong_secret(&self) -> Option<Source<'a>> {
        let source = self.files.sources(self.mount?).next()?;
        let is_whole = source.defaults == source.node && source.node.get("items").is_empty();
        let is_wrong = self.is_certain && source.is_secret() && is_whole;
        (is_wrong && self.holder.is_some() && self.elsewhere().is_none()).then_some(source)
    }

    /// `subject` says who wants the file, up to its path.
    pub fn report<'c>(
        &self,
        mark: Mark<'a>,
        subject: &str,
        cx: &'c mut Context<'a>,
    ) -> &'c mut Report<'a> {
        let Self { path, name, .. } = *self;
        if let (Some(wrong), Some((secret, datum))) = (self.wrong_secret(), self.holder) {
            let message =
                format!("{subject} `{path}`, but the Secret that is mounted there has no `{name}`");
            return cx
                .report(&RULE, wrong.name(), message)
                .topic(name)
                .lacks(name, Harm::PodFails)
                .label(mark, "it is wanted here")
                .label(datum.node.key(), "this Secret holds it")
                .help(format!("did you mean Secret `{}`?", secret.name));
        }
        let meant = self.elsewhere().or_else(|| self.mount.zip(self.near()));
        let mounted = self.sibling.map(|sibling| sibling.source.name().text());
        let fault = match mounted.or(self.holder.map(|(secret, _)| secret.name)) {
            Some(secret) if meant.is_none() && !secret.is_empty() => {
                format!("but Secret `{secret}` is not mounted there")
            }
            _ => "which no mount supplies".to_owned(),
        };
        let report = cx.report(&RULE, mark, format!("{subject} `{path}`, {fault}")).topic(name);
        report.lacks(if self.mount.is_some() { name } else { "mountPath:" }, Harm::PodFails);
        match (meant, self.mount) {
            (Some((mount, path)), _) => report
                .label(mount.node.get("mountPath"), "the likely file is mounted here")
                .help(format!("did you mean `{path}`?")),
            (None, Some(mount)) => report.label(mount.node, "this mount lacks it").help(format!(
                "add it to volume `{}`; a `projected` volume can join several sources",
                mount.name
            )),
            (None, None) => report
                .label(self.files.container.node.get("volumeMounts"), "no mount covers it")
                .help(format!("mount a Secret at `{}`", &path[..path.len() - name.len()])),
        };
        if let Some((_, datum)) = self.holder {
            report.label(datum.node.key(), "this Secret holds it");
        }
        if let Some(Sibling { files, mount, .. }) = self.sibling {
            report.label(mount.node, format!("container `{}` mounts it", files.container.name));
        }
        report
    }
}
