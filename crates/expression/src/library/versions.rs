//! Kubernetes' library of semantic versions.

use cel::common::types::{BOOL_TYPE, CelBool, Kind, STRING_TYPE, Type};
use cel::common::value::CowVal;
use cel::{Env, ExecutionError};

use super::{
    Answer, Declared, cast, comparisons, failure, function, method, number, text, truth, value,
};

const TYPE: Type = Type::simple_type(Kind::Opaque, "kubernetes.Semver");

/// It has no build metadata, which no comparison sees.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version(semver::Version);

value!(Version, TYPE);

pub fn declare(env: &mut Env) -> Declared {
    function(env, "semver", [STRING_TYPE], made)?;
    function(env, "semver", [STRING_TYPE, BOOL_TYPE], made)?;
    function(env, "isSemver", [STRING_TYPE], |args| truth(parse(&args).is_ok()))?;
    function(env, "isSemver", [STRING_TYPE, BOOL_TYPE], |args| truth(parse(&args).is_ok()))?;
    method(env, "major", [TYPE], |args| number(cast::<Version>(&*args[0])?.0.major as i64))?;
    method(env, "minor", [TYPE], |args| number(cast::<Version>(&*args[0])?.0.minor as i64))?;
    method(env, "patch", [TYPE], |args| number(cast::<Version>(&*args[0])?.0.patch as i64))?;
    comparisons::<Version>(env)
}

fn made<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Answer<'b, 'v> {
    parse(&args).map(CowVal::owned)
}

fn parse(args: &[CowVal]) -> Result<Version, ExecutionError> {
    let is_lenient = args.get(1).is_some_and(|it| it.equals(&CelBool::from(true)));
    let text = text(&args[0])?;
    let parsed = if is_lenient { normalized(text).parse() } else { text.parse() };
    let version: semver::Version = parsed.map_err(|_| failure("semver", "this is no version"))?;
    Ok(Version(semver::Version { build: semver::BuildMetadata::EMPTY, ..version }))
}

/// Without a `v` or leading zeros, and with three parts.
fn normalized(text: &str) -> String {
    let parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(|part| {
        let zeros = part.len() - part.trim_start_matches('0').len();
        let is_needed = !part[zeros..].starts_with(|it: char| it.is_ascii_digit());
        &part[zeros.saturating_sub(usize::from(is_needed))..]
    });
    parts.chain(["0", "0"]).take(3).collect::<Vec<_>>().join(".")
}
