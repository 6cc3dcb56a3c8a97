//! Works back from a guard's value to the settings that would turn it.
//!
//! The answers are good guesses. The render that follows shows whether they were right.

use std::hash::{BuildHasher, Hash, Hasher};

use helm::to_json;
use rustc_hash::FxBuildHasher;
use serde_json::Value as Json;
use template::Decision;
use value::{Builtin, Cause, Data, Marks, Origin, Setting, Step, Value};

const MAX_WAYS: usize = 8;
const MAX_VISITS: usize = 400;

#[derive(Clone, Debug, PartialEq)]
pub enum Want {
    Truthy,
    Falsy,
    Equal(Json),
    Unequal(Json),
    /// The value that another setting has, which says nothing of what this one may be.
    Copy(Json),
    Length(usize),
    /// A value of this Go kind, such as `map`.
    Kind(String),
}

impl Want {
    pub fn truth(is_true: bool) -> Self {
        if is_true { Self::Truthy } else { Self::Falsy }
    }

    fn is_met_by(&self, value: Value) -> bool {
        match self {
            Self::Truthy => value.is_true(),
            Self::Falsy => !value.is_true(),
            Self::Equal(json) | Self::Copy(json) => scalar(value).as_ref() == Some(json),
            Self::Unequal(json) => scalar(value).as_ref() != Some(json),
            Self::Length(_) | Self::Kind(_) => false,
        }
    }

    /// Whether a value that meets it is true, as far as that is known.
    fn as_truth(&self) -> bool {
        match self {
            Self::Falsy | Self::Length(0) => false,
            Self::Equal(json) | Self::Copy(json) => !is_empty(json),
            Self::Unequal(json) => is_empty(json),
            _ => true,
        }
    }
}

pub fn is_empty(json: &Json) -> bool {
    match json {
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.is_empty(),
        _ => json.is_null() || *json == false || *json == "" || json.as_f64() == Some(0.0),
    }
}

/// For a switch that is kept as text.
fn opposite_text(text: &Json) -> Option<Json> {
    let pairs = [("true", "false"), ("True", "False"), ("TRUE", "FALSE")];
    let mut both_ways = pairs.into_iter().flat_map(|(on, off)| [(on, off), (off, on)]);
    both_ways.find(|(one, _)| text == one).map(|(_, other)| other.into())
}

fn scalar(value: Value) -> Option<Json> {
    (!value.is_collection()).then(|| to_json(value))
}

#[derive(Clone)]
pub enum Wish<'a> {
    Setting { setting: &'a Setting<'a>, want: Want },
    Api(&'a str),
    Upgrade,
}

/// Alternatives, each a set of wishes that must all come true. One empty set means "as it is".
pub type Ways<'a> = Vec<Vec<Wish<'a>>>;

pub struct Solver<'a, 'r> {
    arena: &'a value::Arena,
    decisions: &'r [Decision<'a>],
    visits: usize,
}

fn all<'a>(parts: impl IntoIterator<Item = Ways<'a>>) -> Ways<'a> {
    parts.into_iter().fold(vec![Vec::new()], |ways, part| {
        ways.iter()
            .flat_map(|way| part.iter().map(move |more| [&way[..], more].concat()))
            .take(MAX_WAYS)
            .collect()
    })
}

/// Takes turns among the parts, so that the first does not crowd out the others.
fn any<'a>(parts: impl IntoIterator<Item = Ways<'a>>) -> Ways<'a> {
    let mut ranked: Vec<_> =
        parts.into_iter().flat_map(|part| part.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, way)| way).take(MAX_WAYS).collect()
}

fn is_constant(value: Value) -> bool {
    value.origin.is_none_or(|origin| matches!(origin.cause, Cause::Literal(_)))
}

impl<'a, 'r> Solver<'a, 'r> {
    pub fn ways(render: &'r helm::Render<'a>, value: Value<'a>, want: &Want) -> Ways<'a> {
        let mut ways = Self { arena: render.helm.arena, decisions: &render.decisions, visits: 0 }
            .solve(value, want);
        ways.retain(|way| !way.is_empty());
        ways
    }

    fn solve(&mut self, value: Value<'a>, want: &Want) -> Ways<'a> {
        // An operand that was skipped, and could not be looked at, may well be right.
        if want.is_met_by(value) || (value.origin.is_none() && matches!(value.data, Data::Missing))
        {
            return vec![Vec::new()];
        }
        self.visits += 1;
        let Some(origin) = value.origin.filter(|_| self.visits < MAX_VISITS) else {
            return Vec::new();
        };
        match &origin.cause {
            Cause::Setting(setting) if setting.parent.is_some() => {
                vec![vec![Wish::Setting { setting, want: want.clone() }]]
            }
            Cause::Builtin(Builtin::IsUpgrade | Builtin::IsInstall) => vec![vec![Wish::Upgrade]],
            Cause::Call { name, arguments, passed, .. } => {
                self.call(name, arguments, value.with_origin(*passed), want)
            }
            Cause::Output { pieces, decisions, .. } => {
                let printed = pieces.iter().filter_map(|piece| piece.value.copied());
                let direct = match printed.collect::<Vec<_>>()[..] {
                    [only] if matches!(only.data, Data::Bool(_)) => {
                        self.solve(only, &Want::truth(!only.is_true()))
                    }
                    [only] if pieces.len() == 1 => self.solve(only, want),
                    _ => Vec::new(),
                };
                // Text comes from branches that were taken, and more text from those that were not.
                let inner = &self.decisions[decisions.0 as usize..decisions.1 as usize];
                let may_help = |decision: &&Decision| {
                    !decision.control.otherwise.is_empty()
                        || !matches!(want, Want::Truthy | Want::Falsy)
                        || decision.taken != want.as_truth()
                };
                let flips = inner
                    .iter()
                    .rev()
                    .filter(may_help)
                    .take(12)
                    .map(|decision| self.solve(decision.value, &Want::truth(!decision.taken)));
                let flips = any(flips.collect::<Vec<_>>());
                any([direct, flips])
            }
            _ => Vec::new(),
        }
    }

    fn each(&mut self, values: &[Value<'a>], want: &Want) -> Vec<Ways<'a>> {
        values.iter().map(|&value| self.solve(value, want)).collect()
    }

    /// `result` has the origin that the function passed on, if it only picked a value.
    fn call(
        &mut self,
        name: &str,
        arguments: &'a [Value<'a>],
        result: Value<'a>,
        want: &Want,
    ) -> Ways<'a> {
        let truth = want.as_truth();
        match (name, arguments) {
            ("not" | "empty", &[operand]) => self.solve(operand, &Want::truth(!truth)),
            ("and", _) if truth => all(self.each(arguments, &Want::Truthy)),
            ("and", _) => any(self.each(arguments, &Want::Falsy)),
            ("or" | "coalesce" | "default", _) if *want == Want::Falsy => {
                all(self.each(arguments, want))
            }
            ("or" | "coalesce", _) => any(self.each(arguments, want)),
            ("default", &[fallback, given])
                if matches!(want, Want::Unequal(_)) || given.is_true() =>
            {
                any([self.solve(given, want), self.solve(fallback, want)])
            }
            ("default", &[fallback, given]) => any(self.each(&[given, fallback], want)),
            ("ternary", &[_, _, condition]) => any([
                self.solve(condition, &Want::truth(!condition.is_true())),
                self.solve(result, want),
            ]),
            ("eq" | "ne", [left, others @ ..]) => {
                let equal = truth == (name == "eq");
                let ways: Vec<_> =
                    others.iter().map(|&right| self.compare(*left, right, equal)).collect();
                if equal { any(ways) } else { all(ways) }
            }
            ("lt" | "le" | "gt" | "ge", &[left, right]) => self.order(name, left, right, truth),
            ("len", &[collection]) => match want {
                Want::Equal(count) if truth => self
                    .solve(collection, &Want::Length(count.as_u64().unwrap_or(1).min(5) as usize)),
                _ => self.solve(collection, &Want::truth(truth)),
            },
            ("hasKey", &[map, key]) => self.entry(map, key, truth),
            ("contains" | "hasPrefix" | "hasSuffix", &[part, text])
                if is_constant(part) && part.as_bytes() != Some(b"{{") =>
            {
                self.compare(text, part, truth)
            }
            ("has" | "mustHas", &[item, list]) if is_constant(item) => self.solve(
                list,
                &if truth { Want::Equal(vec![to_json(item)].into()) } else { Want::Falsy },
            ),
            ("has" | "mustHas", &[item, list]) => {
                let ways: Vec<_> = list
                    .as_list()
                    .unwrap_or_default()
                    .iter()
                    .take(MAX_WAYS)
                    .map(|&choice| self.compare(item, choice, truth))
                    .collect();
                if truth { any(ways) } else { Vec::new() }
            }
            ("kindIs" | "typeIs", &[kind, subject]) => {
                match (kind.as_str().unwrap_or_default(), truth) {
                    ("invalid" | "<nil>", false) => self.solve(subject, &Want::Truthy),
                    (kind, true) => self.solve(subject, &Want::Kind(kind.to_owned())),
                    _ => Vec::new(),
                }
            }
            ("Has", &[_, api]) if truth => {
                api.as_str().map(|api| vec![Wish::Api(api)]).into_iter().collect()
            }
            (
                "Has" | "lookup" | "semverCompare" | "contains" | "hasPrefix" | "hasSuffix"
                | "regexMatch" | "Glob" | "Get",
                _,
            ) => Vec::new(),
            (
                "int" | "int64" | "float64" | "atoi" | "toString" | "lower" | "upper" | "trim"
                | "quote" | "print",
                &[subject],
            ) => self.solve(subject, want),
            ("printf", &[format, subject]) if matches!(format.as_str(), Some("%s" | "%v")) => {
                self.solve(subject, want)
            }
            ("index" | "get" | "dig" | "required" | "first" | "tpl", _)
                if result.origin.is_some() =>
            {
                self.solve(result, want)
            }
            _ => {
                let is_free = |value: &Value| {
                    !is_constant(*value)
                        && !value.marks().has(Marks::VERSION | Marks::CLUSTER)
                        && value.is_true() != truth
                };
                let parts = arguments.iter().flat_map(|argument| {
                    match argument.origin.and_then(Origin::setting) {
                        None => argument
                            .as_list()
                            .filter(|items| !items.is_empty())
                            .unwrap_or(std::slice::from_ref(argument)),
                        Some(_) => std::slice::from_ref(argument),
                    }
                });
                let parts: Vec<Value> = parts.copied().filter(is_free).take(MAX_WAYS).collect();
                any(self.each(&parts, &Want::truth(truth)))
            }
        }
    }

    fn compare(&mut self, left: Value<'a>, right: Value<'a>, equal: bool) -> Ways<'a> {
        let (subject, fixed) = if is_constant(left) { (right, left) } else { (left, right) };
        let Some(json) = scalar(fixed) else { return Vec::new() };
        let want = match (json, equal) {
            (json, true) if fixed.origin.and_then(Origin::setting).is_some() => Want::Copy(json),
            (json, true) if matches!(fixed.data, Data::Float(_)) => {
                return self.number(subject, json.as_f64().unwrap_or_default(), true);
            }
            (json, true) => Want::Equal(json),
            (Json::Bool(value), false) => Want::Equal((!value).into()),
            (Json::Number(number), false) => {
                return self.number(
                    subject,
                    number.as_f64().unwrap_or_default() + 1.0,
                    matches!(fixed.data, Data::Float(_)),
                );
            }
            (json, false) if is_empty(&json) => Want::Truthy,
            (json, false) => opposite_text(&json).map_or(Want::Unequal(json), Want::Equal),
        };
        self.solve(subject, &want)
    }

    /// Against a float, both kinds of number are tried: `--set` gives an integer, and a file a float.
    fn number(&mut self, subject: Value<'a>, number: f64, against_float: bool) -> Ways<'a> {
        let whole = self.solve(subject, &Want::Equal((number as i64).into()));
        if against_float {
            any([whole, self.solve(subject, &Want::Equal(number.into()))])
        } else {
            whole
        }
    }

    fn order(&mut self, name: &str, left: Value<'a>, right: Value<'a>, truth: bool) -> Ways<'a> {
        let swapped = is_constant(left);
        let (subject, fixed) = if swapped { (right, left) } else { (left, right) };
        let Some(bound) = scalar(fixed).and_then(|json| json.as_f64()) else { return Vec::new() };
        let is_above = (name.starts_with('g') != swapped) == truth;
        let may_be_equal = name.ends_with('e') == truth;
        let step = if may_be_equal {
            0.0
        } else if is_above {
            1.0
        } else {
            -1.0
        };
        if bound + step < 0.0 {
            Vec::new()
        } else {
            self.number(subject, bound + step, matches!(fixed.data, Data::Float(_)))
        }
    }

    fn entry(&mut self, map: Value<'a>, key: Value<'a>, is_there: bool) -> Ways<'a> {
        let Some(entry) =
            map.as_map().zip(key.as_bytes()).map(|(map, key)| map.get_or_nil(self.arena, key))
        else {
            return Vec::new();
        };
        let want = if is_there { Want::Truthy } else { Want::Equal(Json::Null) };
        entry
            .origin
            .and_then(Origin::setting)
            .map(|(_, setting)| vec![Wish::Setting { setting, want }])
            .into_iter()
            .collect()
    }
}

/// Hashes which settings a value is made of and how they stand. Two runs of a guard with one
/// hash would be turned in the same ways.
pub fn hash_derivation(
    value: Value,
    decisions: &[Decision],
    depth: usize,
    hasher: &mut impl Hasher,
) {
    value.is_true().hash(hasher);
    match value.origin.filter(|_| depth < 4).map(|origin| &origin.cause) {
        Some(Cause::Setting(setting)) => hash_path(setting, hasher),
        Some(Cause::Call {
            passed: Some(passed), name: "index" | "get" | "dig" | "tpl", ..
        }) => hash_derivation(value.with_origin(Some(passed)), decisions, depth + 1, hasher),
        Some(Cause::Call { arguments, .. }) => arguments
            .iter()
            .take(8)
            .for_each(|&argument| hash_derivation(argument, decisions, depth + 1, hasher)),
        Some(Cause::Output { decisions: (first, end), .. }) => {
            // The branches count as a set, or each length of a helper's loop would be a new case.
            let branches = decisions[*first as usize..*end as usize].iter().take(128);
            let digests = branches.map(|it| FxBuildHasher.hash_one((it.place.start, it.taken)));
            digests.fold(0u128, |set, digest| set | 1 << (digest % 127)).hash(hasher);
        }
        _ => {}
    }
}

fn hash_path(setting: &Setting, hasher: &mut impl Hasher) {
    let Some((parent, step)) = setting.parent else { return };
    if let Step::Key(key) = step {
        key.hash(hasher);
    }
    if let Cause::Setting(parent) = &parent.cause {
        hash_path(parent, hasher);
    }
}
