//! The objects that a missing name may have been meant for.

use std::cell::OnceCell;

use kube::{Need, Object, Pod, Release};
use rustc_hash::FxHashSet;

use super::likeness;
use super::missing_name::Missing;
use super::suppliers::Suppliers;

/// A name that may be the one that was meant.
pub struct Candidate<'e, 'a> {
    pub kind: &'e str,
    pub name: &'e str,
    /// The object of that name, or the one for which an operator creates it.
    pub object: &'e Object<'a>,
}

/// Up to this many objects of a kind are all compared with a missing name. Of more, only those
/// that sort beside it are.
const MOST_CANDIDATES: usize = 64;

pub struct Candidates<'r, 'a> {
    release: &'r Release<'a>,
    /// The kinds and names that something refers to.
    used: OnceCell<FxHashSet<(&'a str, &'a str)>>,
    /// The objects by kind and name, and by kind and name read backwards.
    sorted: OnceCell<[Vec<&'r Object<'a>>; 2]>,
}

impl<'r, 'a> Candidates<'r, 'a> {
    pub fn new(release: &'r Release<'a>) -> Self {
        Self { release, used: OnceCell::new(), sorted: OnceCell::new() }
    }

    /// The names that it could be meant for, the likeliest first.
    pub fn of<'e>(
        &'e self,
        missing: &Missing<'e, 'a>,
        suppliers: &'e Suppliers<'r, 'a>,
    ) -> Vec<Candidate<'e, 'a>> {
        let &Missing { kind, name, namespace, .. } = missing;
        let of_other_kinds =
            confusable(kind).iter().flat_map(|other| self.release.named(other, name));
        let objects = self.neighbours(kind, name).into_iter().chain(of_other_kinds);
        let objects =
            objects.map(|object| Candidate { kind: object.kind, name: object.name, object });
        let created = suppliers.all_created().take(MOST_CANDIDATES * MOST_CANDIDATES);
        let created = created.filter(|it| {
            it.kind == kind && self.release.is_same_namespace(it.cause.namespace, namespace)
        });
        // A slip is about as long, so of a whole cluster's those come first.
        let mut created: Vec<_> = created.collect();
        created.sort_by_key(|it| (it.name.len().abs_diff(name.len()), &it.name));
        let created = created.into_iter().take(MOST_CANDIDATES);
        let created = created.map(|it| Candidate { kind, name: &it.name, object: &it.cause });
        let mut candidates: Vec<Candidate> = objects
            .chain(created)
            .filter(|it| it.kind != kind || it.name != name)
            .filter(|it| {
                it.kind.starts_with("Cluster")
                    || self.release.is_same_namespace(it.object.namespace, namespace)
            })
            .collect();
        if self.release.name.is_none() {
            candidates.retain(|candidate| self.is_near(missing, candidate));
        }
        candidates.sort_by_cached_key(|it| (self.rank(missing, it), it.name));
        candidates.dedup_by_key(|it| it.name);
        candidates
    }

    /// The first of sorted candidates, and a few that are as likely.
    pub fn likeliest<'c, 'e>(
        &self,
        missing: &Missing,
        sorted: &'c [Candidate<'e, 'a>],
        has_given_name: impl Fn(&Object<'a>) -> bool,
    ) -> Vec<&'c Candidate<'e, 'a>> {
        let is_free = |it: &&Candidate| match it.kind {
            "Secret" | "ConfigMap" | "PersistentVolumeClaim" => {
                !self.is_used(it) || likeness::is_slip(missing.name, it.name)
            }
            _ => true,
        };
        let is_related = |it: &&Candidate<'e, 'a>| {
            likeness::distance(missing.name, it.name) <= 3
                || (self.is_renamed(missing, it) && has_given_name(it.object))
        };
        let free = sorted.iter().filter(is_free).filter(is_related);
        let best = free.clone().next().map(|best| self.rank(missing, best));
        free.take_while(|it| Some(self.rank(missing, it)) == best).take(3).collect()
    }

    fn neighbours(&self, kind: &str, name: &str) -> Vec<&'r Object<'a>> {
        if self.release.of_kind(kind).nth(MOST_CANDIDATES).is_none() {
            return self.release.of_kind(kind).collect();
        }
        let compare = |is_reversed: bool, object: &Object, kind: &str, name: &str| {
            object.kind.cmp(kind).then_with(|| match is_reversed {
                true => object.name.bytes().rev().cmp(name.bytes().rev()),
                false => object.name.cmp(name),
            })
        };
        let orders = self.sorted.get_or_init(|| {
            [false, true].map(|is_reversed| {
                let mut all: Vec<&Object> = self.release.objects.iter().collect();
                all.sort_by(|one, other| compare(is_reversed, one, other.kind, other.name));
                all
            })
        });
        let beside = orders.iter().zip([false, true]).flat_map(|(all, is_reversed)| {
            let at = all.partition_point(|object| compare(is_reversed, object, kind, name).is_lt());
            all[at.saturating_sub(4)..].iter().take(8)
        });
        beside.filter(|object| object.kind == kind).copied().collect()
    }

    /// Lower is likelier.
    fn rank(&self, missing: &Missing, candidate: &Candidate) -> (bool, bool, usize) {
        let Candidate { kind, name, object } = *candidate;
        let lacks_port =
            missing.port.is_some_and(|port| object.is_service() && !object.may_have_port(port));
        let is_namesake = name == missing.from.name;
        let wants_headless = missing.need == Need::Loose || missing.name.ends_with("headless");
        let doubts = [
            kind != "Service" && self.is_used(candidate),
            kind == "Service" && is_namesake == missing.is_in_text,
            object.is_headless() != wants_headless,
        ];
        let words = if self.is_renamed(missing, candidate) {
            0
        } else {
            likeness::distance(missing.name, name)
        };
        let distance = words + 2 * doubts.iter().filter(|it| **it).count();
        (name != missing.name && !likeness::is_slip(missing.name, name), lacks_port, distance)
    }

    /// Whether it has a name that the user gave, which the missing name ignores.
    fn is_renamed(&self, missing: &Missing, candidate: &Candidate) -> bool {
        candidate.object.chart == missing.from.chart
            && self.release.name.is_some_and(|release| {
                missing.name.contains(release) && !candidate.name.contains(release)
            })
    }

    fn is_used(&self, candidate: &Candidate) -> bool {
        let used = self.used.get_or_init(|| {
            self.release.references().iter().map(|it| (it.kind, it.name.text())).collect()
        });
        used.contains(&(candidate.kind, candidate.name))
    }

    /// Whether a candidate is so like the missing name that it is evidence of a slip.
    pub fn is_near(&self, missing: &Missing, candidate: &Candidate) -> bool {
        let &Missing { kind, name, from, .. } = missing;
        let object = candidate.object;
        if candidate.kind != kind {
            return !self.is_used(candidate);
        }
        if likeness::is_slip(name, candidate.name) {
            return true;
        }
        if missing.need == Need::Loose && kind == "Service" {
            let selects_it = |pod: &Pod| pod.owner.node == from.node;
            return object.is_headless() && self.release.pods_behind(object).any(selects_it);
        }
        let is_certificate = object.node.get("type").text() == "kubernetes.io/tls";
        if missing.need == Need::Loose && !is_certificate {
            return false;
        }
        let [wanted, found] =
            [name, candidate.name].map(|name| likeness::core(name, self.release, from));
        // `mail-service` is no more like `shop-service` than `mail` is like `shop`.
        let shares_only_kind = wanted.len() > 1
            && wanted == likeness::words(name)
            && matches!(found[..], [word] if word.eq_ignore_ascii_case(kind));
        let is_alike = match self.release.name {
            Some(_) if wanted.is_empty() => object.chart == from.chart,
            Some(_) if shares_only_kind => false,
            Some(_) => {
                likeness::has_run(&found, &wanted)
                    || (!found.is_empty() && wanted.ends_with(&found))
            }
            None => {
                likeness::is_extension(&wanted, &found) && wanted.len().abs_diff(found.len()) == 1
            }
        };
        is_alike
            && match (kind, missing.port) {
                ("Service", Some(port)) if object.is_service() => object.may_have_port(port),
                ("Service", _) => self.release.name.is_some(),
                _ => !self.is_used(candidate),
            }
    }
}

/// The kinds that a reference may have meant in place of this one.
fn confusable(kind: &str) -> &'static [&'static str] {
    match kind {
        "Role" => &["ClusterRole"],
        "ClusterRole" => &["Role"],
        "Issuer" => &["ClusterIssuer"],
        "ClusterIssuer" => &["Issuer"],
        "Secret" => &["ConfigMap"],
        "ConfigMap" => &["Secret"],
        "Deployment" => &["StatefulSet", "DaemonSet"],
        "StatefulSet" => &["Deployment", "DaemonSet"],
        "DaemonSet" => &["Deployment", "StatefulSet"],
        "Statefulset" | "statefulset" => &["StatefulSet"],
        "Daemonset" | "daemonset" => &["DaemonSet"],
        "deployment" => &["Deployment"],
        _ => &[],
    }
}
