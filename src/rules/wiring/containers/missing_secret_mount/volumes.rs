//! Secret volumes whose files reach no container.

use kube::{Filesystem, Mount, Need, Pod, Reference, Release, Source, within};

use super::RULE;
use crate::diagnostic::Severity;
use crate::rules::{Claim, Context, Harm};

pub fn check_unmounted<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    for volume in pod.spec.get("volumes").items() {
        let name = volume.get("name").text();
        let Some(secret) = pod.sources(name).find(Source::is_secret) else { continue };
        if pod.may_mount(name) {
            continue;
        }
        // A spare volume does no harm if its Secret is the user's, is empty, or is read by other means.
        let wanted = secret.name().text();
        let is_read = |it: &Reference| {
            it.kind == "Secret"
                && it.name.text() == wanted
                && it.need != Need::Loose
                && it.name != secret.name()
        };
        let is_spare = release.name.is_some()
            && (release.named("Secret", wanted).all(|it| it.data().next().is_none())
                || release.pods.iter().any(|it| it.references().iter().any(is_read)));
        cx.report(
            &RULE,
            volume.get("name"),
            format!("no container mounts the Secret volume `{name}`"),
        )
        .severity(if is_spare { Severity::Note } else { RULE.severity })
        .lacks(name, Harm::LeadsNowhere)
        .label(secret.name(), "so nothing reads this Secret")
        .help("add it to a container's `volumeMounts`, or remove it");
    }
}

/// Runtimes mount outer paths first, whatever the order of the list.
pub fn check_hidden<'a>(files: Filesystem<'_, 'a>, cx: &mut Context<'a>) {
    let all: Vec<Mount> = files.container.mounts().collect();
    let mounts = || all.iter().copied();
    for (index, lower) in mounts().enumerate() {
        for (other, upper) in mounts().enumerate().filter(|(_, it)| it.name != lower.name) {
            let Some(rest) = within(upper.path, lower.path) else {
                continue;
            };
            let written = |mount: Mount<'a>| mount.node.get("mountPath");
            let hides = match rest {
                // The server refuses two paths that are spelled alike.
                "" => other > index && written(upper).text() != written(lower).text(),
                _ => files.sources(lower).filter(Source::is_secret).flat_map(Source::files).any(
                    |file| lower.shows(&file).is_some_and(|shown| within(shown, rest).is_some()),
                ),
            };
            if hides && !lower.path.is_empty() {
                let message = format!(
                    "volume `{}` hides what volume `{}` has at `{}`",
                    upper.name, lower.name, upper.path
                );
                cx.report(&RULE, written(upper), message)
                    .claim(if rest.is_empty() {
                        Claim::Clash { are_rivals: true }
                    } else {
                        Claim::Value
                    })
                    .label(written(lower), "this is mounted under it")
                    .help("mount them at different paths, or join them in a `projected` volume");
            }
        }
    }
}
