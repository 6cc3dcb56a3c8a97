//! Whether the values turn off the very thing that is missing. Then it is unused, or the user
//! means to supply it.

use kube::{Object, Release};

use super::likeness;
use crate::rules::Context;

/// What is missing, and who misses it.
pub struct Absence<'s, 'a> {
    pub from: &'s Object<'a>,
    pub kind: &'s str,
    pub name: &'s str,
    /// A pod cannot start without it, so it is not enough that a feature of that name is off.
    pub is_vital: bool,
}

/// A setting that is `false` or 0.
pub struct Switch {
    /// The way from the top chart's values, such as `redis.enabled`.
    pub path: String,
    /// The user or the explorer set it.
    is_given: bool,
    /// What it is about, in lower case. `server.createSecret` gives `server` and `secret`.
    subjects: Vec<String>,
    verb: Option<&'static str>,
}

const CREATING: [&str; 4] = ["create", "install", "deploy", "generate"];
const ENABLING: [&str; 5] = ["enabled", "enable", "replicacount", "count", "replicas"];

impl Switch {
    pub fn new(path: String, is_given: bool) -> Self {
        let mut subjects: Vec<String> = path.split('.').map(plain).collect();
        let last = subjects.pop().unwrap_or_default();
        let action = CREATING
            .into_iter()
            .chain(ENABLING)
            .find_map(|verb| Some((verb, last.strip_prefix(verb).or(last.strip_suffix(verb))?)));
        let rest = action.map(|(_, rest)| rest).filter(|rest| !matches!(*rest, "" | "chart"));
        subjects.extend(rest.map(str::to_owned));
        Self { path, is_given, subjects, verb: action.map(|(verb, _)| verb) }
    }

    pub fn is_given(&self) -> bool {
        self.is_given
    }

    /// Its subjects, as the chart at this path sees them.
    fn subjects_in(&self, chart: &str) -> &[String] {
        let mut steps = self.path.split('.').take(self.subjects.len()).peekable();
        let subcharts = chart.split("/charts/").skip(1);
        &self.subjects[subcharts.filter(|name| steps.next_if_eq(name).is_some()).count()..]
    }
}

fn plain(step: &str) -> String {
    let letters = step.chars().filter(|letter| !matches!(letter, '-' | '_'));
    letters.map(|letter| letter.to_ascii_lowercase()).collect()
}

impl Absence<'_, '_> {
    /// The setting that turns it off.
    pub fn switch<'c>(&self, release: &Release, cx: &Context<'c>) -> Option<&'c Switch> {
        let name = likeness::core(self.name, release, self.from);
        let referrer = likeness::core(self.from.name, release, self.from);
        let is_kind = |subject: &str| names_kind(subject, self.kind);
        let is_certificate =
            name.iter().any(|word| ["crt", "cert", "certs", "tls", "ca"].contains(word));
        let explains = |switch: &&Switch| {
            // Whoever turns off what generates a Secret must supply it.
            let is_generator = || {
                switch.path.starts_with("job")
                    || (is_certificate && switch.path.contains("Generate"))
            };
            if switch.is_given && self.kind == "Secret" && is_generator() {
                return true;
            }
            let Some(verb) = switch.verb else { return false };
            let (subjects, is_creation) =
                (switch.subjects_in(self.from.chart), CREATING.contains(&verb));
            let all_fit = subjects.iter().all(|subject| {
                is_kind(subject) || spells(&name, subject) || spells(&referrer, subject)
            });
            if !all_fit && !switch.is_given {
                return false;
            }
            let is_about_kind = subjects.iter().any(|subject| is_kind(subject));
            let is_about_name = subjects.iter().any(|subject| spells(&name, subject));
            let is_subchart = subjects.len() == 1 && !FEATURES.contains(&subjects[0].as_str());
            // Whoever turns off a component, or an object's creation, knows that it is gone.
            let has_word =
                |subject: &String| name.iter().any(|word| word.len() > 2 && subject.contains(word));
            let is_main_component =
                name.is_empty() && matches!(subjects, [only] if self.from.chart.ends_with(only));
            let is_chosen_off = switch.is_given
                && (is_creation || !self.is_vital)
                && (is_about_kind
                    || subjects.iter().any(has_word)
                    || is_main_component
                    || (all_fit && !subjects.is_empty() && !is_creation));
            if is_chosen_off {
                true
            } else if is_creation {
                all_fit && (is_about_kind || is_about_name)
            } else {
                all_fit && (is_about_kind || (is_about_name && (!self.is_vital || is_subchart)))
            }
        };
        cx.switched_off().iter().find(explains)
    }
}

/// Switches of a pod's own features. It must not need their objects while they are off.
const FEATURES: [&str; 8] =
    ["auth", "tls", "ssl", "https", "metrics", "persistence", "ldap", "smtp"];

/// Whether some words in a row spell a subject, as `query-frontend` does `queryfrontend`.
fn spells(words: &[&str], subject: &str) -> bool {
    (0..words.len()).any(|start| {
        let mut rest = subject;
        words[start..]
            .iter()
            .map_while(|word| {
                rest = rest.strip_prefix(word)?;
                Some(matches!(rest, "" | "s"))
            })
            .any(|is_done| is_done)
    })
}

fn names_kind(subject: &str, kind: &str) -> bool {
    let others: &[&str] = match kind {
        "ServiceAccount" => &["rbac"],
        "Role" | "ClusterRole" => &["rbac", "role", "clusterrole"],
        "ConfigMap" => &["cm"],
        "PersistentVolumeClaim" => &["pvc"],
        _ => &[],
    };
    let singular = subject.strip_suffix('s').unwrap_or(subject);
    singular.eq_ignore_ascii_case(kind) || others.contains(&singular)
}
