//! Feature gates: their defaults on each minor, and what the user says of them.

use std::str::{FromStr, SplitAsciiWhitespace};
use std::sync::LazyLock;

use source::suggest;

use super::table;
use crate::Minors;

/// Every gate that a real server has listed, with its defaults.
const SERVER_GATES: &str = include_str!("data/server-gates.txt");

pub struct Gate {
    pub name: &'static str,
    /// The minors that have the feature, on or off.
    pub exists: Minors,
    pub on_by_default: Minors,
    always_on: Minors,
    fields: SplitAsciiWhitespace<'static>,
}

pub(super) struct GatedField {
    pub gate: &'static Gate,
    pub field: &'static str,
    pub is_refused_when_off: bool,
}

/// Sorted by name.
static GATES: LazyLock<Vec<Gate>> = LazyLock::new(|| {
    let gate = |mut row: SplitAsciiWhitespace<'static>| {
        Some(Gate {
            name: row.next()?,
            exists: table::since(row.next()?),
            on_by_default: table::since(row.next()?),
            always_on: table::since(row.next()?),
            fields: row,
        })
    };
    table::rows(include_str!("data/gates.txt")).filter_map(gate).collect()
});

static GATED_FIELDS: LazyLock<Vec<(&str, &Gate)>> = LazyLock::new(|| {
    GATES.iter().flat_map(|gate| gate.fields.clone().map(move |field| (field, gate))).collect()
});

impl Gate {
    /// A gate that the rules know. Its name is a constant of theirs.
    pub fn named(name: &'static str) -> &'static Self {
        &GATES[GATES.binary_search_by_key(&name, |it| it.name).expect("it is in gates.txt")]
    }

    pub(super) fn of_fields_in(type_id: &str) -> impl Iterator<Item = GatedField> {
        GATED_FIELDS.iter().filter_map(move |&(path, gate)| {
            let field = path.strip_prefix(type_id)?.strip_prefix('.')?;
            let is_refused_when_off = field.ends_with('!');
            Some(GatedField { gate, field: field.trim_end_matches('!'), is_refused_when_off })
        })
    }

    /// What a cluster needs for it, such as `1.29, or 1.28 with the feature gate ...`.
    pub fn requirement(&self) -> String {
        let name = self.name;
        let by_choice = self.exists - self.on_by_default;
        match self.on_by_default.oldest() {
            None => format!("the feature gate `{name}`, which is off by default"),
            Some(_) if self.on_by_default == Minors::ALL => format!("the feature gate `{name}`"),
            Some(first) if by_choice.is_empty() => {
                format!("Kubernetes 1.{first} and its feature gate `{name}`")
            }
            Some(first) => {
                format!("Kubernetes 1.{first}, or {by_choice} with the feature gate `{name}`")
            }
        }
    }
}

/// The value of `--feature-gates`.
#[derive(Clone, Default)]
pub struct FeatureGates {
    /// In the order given.
    choices: Vec<(&'static str, bool)>,
}

impl FeatureGates {
    /// The minors on which a gate is on. No choice turns off a gate that is locked.
    pub fn on(&self, gate: &Gate) -> Minors {
        let choice = |name| self.choices.iter().rev().find(|it| it.0 == name).map(|it| it.1);
        let chosen = |minors, name| choice(name).map(|on| if on { minors } else { Minors::NONE });
        let (alpha, beta) = (gate.exists - gate.on_by_default, gate.on_by_default);
        let by_stage = || {
            chosen(alpha, "AllAlpha").unwrap_or_default() | chosen(beta, "AllBeta").unwrap_or(beta)
        };
        chosen(gate.exists, gate.name).unwrap_or_else(by_stage) | gate.always_on
    }
}

fn known_names() -> impl Iterator<Item = &'static str> {
    let listed = table::rows(SERVER_GATES).filter_map(|mut row| row.next());
    GATES.iter().map(|gate| gate.name).chain(listed)
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum GateError {
    #[error("`{0}` lacks a value: write `{0}=true` or `{0}=false`")]
    NoValue(String),
    #[error("the feature gate `{name}` is not known: did you mean `{near}`?")]
    Misspelt { name: String, near: &'static str },
    #[error("the feature gate `{0}` is not known: leave it out, as no check depends on it")]
    Unknown(String),
    #[error("the feature gate `{name}` must be `true` or `false`, not `{value}`")]
    NoBoolean { name: &'static str, value: String },
}

fn choice(text: &str) -> Result<(&'static str, bool), GateError> {
    let (name, state) = text.split_once('=').ok_or_else(|| GateError::NoValue(text.to_owned()))?;
    let name = match name.trim() {
        // Its name from 1.25 to 1.27.
        "UserNamespacesStatelessPodsSupport" => "UserNamespacesSupport",
        name => name,
    };
    let known =
        known_names().find(|known| *known == name).ok_or_else(|| {
            match suggest::nearest(name, known_names()) {
                Some(near) => GateError::Misspelt { name: name.to_owned(), near },
                None => GateError::Unknown(name.to_owned()),
            }
        })?;
    // As Go's strconv.ParseBool.
    match state.trim() {
        "true" | "True" | "TRUE" | "t" | "T" | "1" => Ok((known, true)),
        "false" | "False" | "FALSE" | "f" | "F" | "0" => Ok((known, false)),
        other => Err(GateError::NoBoolean { name: known, value: other.to_owned() }),
    }
}

impl FromStr for FeatureGates {
    type Err = GateError;

    fn from_str(text: &str) -> Result<Self, GateError> {
        let given = text.split(',').map(str::trim).filter(|part| !part.is_empty());
        Ok(Self { choices: given.map(choice).collect::<Result<_, _>>()? })
    }
}

#[cfg(test)]
mod tests {
    use super::super::Type;
    use super::*;

    fn sidecars_under(flag: &str) -> Minors {
        flag.parse::<FeatureGates>().unwrap().on(Gate::named("SidecarContainers"))
    }

    #[test]
    fn choices_count_until_a_feature_is_stable() {
        assert_eq!(sidecars_under(""), Minors::since(29));
        assert_eq!(sidecars_under("SidecarContainers=true"), Minors::since(28));
        assert_eq!(sidecars_under("SidecarContainers=false"), Minors::since(33));
        assert_eq!(sidecars_under("AllAlpha=true, CPUManager=false"), Minors::since(28));
        assert_eq!(sidecars_under("AllBeta=false,SidecarContainers=true"), Minors::since(28));
    }

    #[test]
    fn a_stable_gate_can_be_turned_off_until_it_is_locked() {
        for name in ["ClusterTrustBundleProjection", "PodCertificateRequest", "SELinuxMount"] {
            let gates: FeatureGates = format!("{name}=false").parse().unwrap();
            assert!(Gate::named(name).on_by_default.contains(37), "{name}");
            assert!(!gates.on(Gate::named(name)).contains(37), "{name}");
        }
    }

    #[test]
    fn bad_flags_are_named() {
        let error = |flag: &str| flag.parse::<FeatureGates>().err().unwrap();
        assert!(
            error("SidecarContainer=true").to_string().contains("did you mean `SidecarContainers`")
        );
        assert!(error("SidecarContainers").to_string().contains("lacks a value"));
        assert!(error("SidecarContainers=yes").to_string().contains("not `yes`"));
    }

    #[test]
    fn gated_fields_exist() {
        assert!(GATES.is_sorted_by_key(|gate| gate.name));
        for (path, _) in GATED_FIELDS.iter() {
            let (id, field) = path.trim_end_matches('!').rsplit_once('.').unwrap();
            let field = Type::named(id).and_then(|it| it.field(field));
            assert!(field.is_some_and(|field| field.gate.is_some()), "{path}");
        }
    }

    #[test]
    fn defaults_are_those_of_real_servers() {
        let list =
            |text: &str| text.split(',').filter_map(|it| it.parse().ok()).collect::<Minors>();
        for row in table::rows(SERVER_GATES) {
            let [name, on, off] = row.collect::<Vec<_>>()[..] else { panic!("three columns") };
            if let Some(gate) = GATES.iter().find(|gate| gate.name == name) {
                assert_eq!(gate.on_by_default & (list(on) | list(off)), list(on), "{name}");
            }
        }
    }
}
