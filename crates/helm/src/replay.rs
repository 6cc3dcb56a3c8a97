//! Whether a render would come out the same on another Kubernetes version.
//!
//! Only the few values that depend on the version are worked out again, from their origins.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use template::function::{Call, Environment};
use template::{Callee, Host, format};
use value::{Builtin, Cause, Data, Marks, Value};

use super::capabilities::Capabilities;
use super::host::Helm;
use super::render::Render;
use super::runner::RenderedFile;
use super::{HelmVersion, functions};

const MAX_VISITS: usize = 100_000;

struct Replay<'a> {
    helm: Helm<'a>,
    version: HelmVersion,
    visits: Cell<usize>,
}

impl<'a> Render<'a> {
    pub fn holds_on(&self, capabilities: &'a Capabilities, version: HelmVersion) -> bool {
        let replay =
            Replay { helm: Helm { capabilities, ..self.helm }, version, visits: Cell::new(0) };
        let depends = |value: &Value| value.marks().has(Marks::VERSION);
        let is_alike = |file: &RenderedFile<'a>| {
            let (output, decisions) = self.run_of(file);
            let mut guards = decisions.iter().map(|decision| decision.value).filter(depends);
            let output = output.filter(|_| !file.template.is_notes()).filter(depends);
            guards.all(|it| replay.value(it).is_some_and(|again| again.is_true() == it.is_true()))
                && output.is_none_or(|it| {
                    replay.value(it).is_some_and(|again| again.as_bytes() == it.as_bytes())
                })
        };
        let cluster = FxBuildHasher.hash_one(capabilities);
        let holds = |file: &RenderedFile<'a>| {
            let Some(result) = &file.result else { return is_alike(file) };
            let mut known = result.holds_on.lock();
            *known.entry(cluster).or_insert_with(|| is_alike(file))
        };
        !self.faults.iter().any(|fault| fault.values.iter().any(depends))
            && self.files.iter().filter(|file| file.depends_on_version).all(holds)
    }
}

impl<'a> Replay<'a> {
    /// `None` where it cannot be told.
    fn value(&self, value: Value<'a>) -> Option<Value<'a>> {
        let Some(origin) = value.origin.filter(|origin| origin.marks.has(Marks::VERSION)) else {
            return Some(value);
        };
        self.visits.set(self.visits.get() + 1);
        let Helm { arena, capabilities, api_versions, .. } = self.helm;
        match (&origin.cause, value.data) {
            _ if self.visits.get() > MAX_VISITS => None,
            // Its entries are replayed where they are read. Building it again might change another.
            (_, Data::Map(_)) => Some(value),
            (Cause::Builtin(Builtin::ApiVersions), _) => {
                Some(capabilities.api_versions(arena, api_versions))
            }
            (Cause::Builtin(_), Data::Str([b'v', ..])) => {
                Some(capabilities.version.as_str().into())
            }
            (Cause::Builtin(_), Data::Str(b"1")) => Some(value),
            (Cause::Builtin(_), Data::Str(_)) => Some(capabilities.minor().into()),
            (Cause::Builtin(_), _) => Some(capabilities.kube_version(arena)),
            (Cause::Output { pieces, .. }, Data::Str(text)) => {
                let (mut again, mut start) = (Vec::with_capacity(text.len()), 0);
                for piece in *pieces {
                    match piece.value.filter(|printed| printed.marks().has(Marks::VERSION)) {
                        Some(&printed) => format::print(self.value(printed)?, &mut again).ok()?,
                        None => again.extend_from_slice(&text[start..piece.end as usize]),
                    }
                    start = piece.end as usize;
                }
                Some(Value::copied(arena, again))
            }
            (Cause::Call { name, arguments, passed, .. }, _)
                if !arguments.iter().any(|argument| {
                    argument.marks().has(Marks::VERSION) && argument.as_map().is_none()
                }) || *name == "tpl" =>
            {
                self.value(value.with_origin(*passed))
            }
            (Cause::Call { name: "Has", arguments: [list, name], .. }, _) => {
                self.helm.call_method(*list, "Has", &[self.value(*name)?]).ok()
            }
            (Cause::Call { name, arguments, .. }, _) => self.call(name, arguments, value),
            _ => None,
        }
    }

    fn call(&self, name: &str, arguments: &[Value<'a>], result: Value<'a>) -> Option<Value<'a>> {
        let again: Vec<Value> =
            arguments.iter().map(|&argument| self.value(argument)).collect::<Option<_>>()?;
        // Go's methods start with a capital, as `.KubeVersion.GitVersion` does.
        if let [Value { data: Data::Struct(receiver), .. }, given @ ..] = &again[..]
            && name.starts_with(char::is_uppercase)
        {
            return receiver.methods?(self.helm.arena, receiver, name, given)?.ok();
        }
        match functions::library(self.version).get(name.as_bytes())? {
            Callee::Plain(function, _) if !function.is_random => {
                let environment = Environment {
                    now: jiff::Timestamp::UNIX_EPOCH,
                    random: Cell::new(0),
                    fresh: false,
                    used_stand_in: Cell::new(false),
                };
                let arguments = self.helm.arena.alloc_slice_copy(&again);
                let value = (function.body)(&Call {
                    arena: self.helm.arena,
                    arguments,
                    environment: &environment,
                })
                .ok()?;
                // A field that is read from a parsed version takes the call as its origin.
                (std::mem::discriminant(&value.data) == std::mem::discriminant(&result.data))
                    .then_some(value)
            }
            Callee::And | Callee::Or => {
                let decides = |value: &Value| value.is_true() == (name == "or");
                let deciding = arguments.iter().position(decides).unwrap_or(arguments.len() - 1);
                let same_way = arguments
                    .iter()
                    .zip(&again)
                    .take(deciding + 1)
                    .all(|(old, new)| old.is_true() == new.is_true());
                same_way.then_some(again[deciding])
            }
            _ => None,
        }
    }
}
