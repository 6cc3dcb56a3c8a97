//! Helmfile's templates. What they would take from outside the repository is unknown.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use helm::{Given, HelmVersion, Install};
use source::{SourceFile, Span, UNKNOWN};
use template::function::{Call, Environment, Function, Param};
use template::{Callee, Code, Evaluator, Expansions, Host, Library, Mode};
use value::{Arena, CallError, Map, MapType, Marks, Origin, Step, Unit, Value};

use crate::gitops::release::Values;

const fn outside(name: &'static str) -> Function {
    Function::new(name, &[], |_| Ok(Value::NIL)).variadic(Param::Any)
}

static UNKNOWABLE: [Function; 13] = [
    outside("env"),
    outside("envExec"),
    outside("exec"),
    outside("expandSecretRefs"),
    outside("expandenv"),
    outside("fetchSecretValue"),
    outside("isDir"),
    outside("isFile"),
    outside("readDir"),
    outside("readDirEntries"),
    outside("readFile"),
    outside("requiredEnv"),
    outside("setValueAtPath"),
];

/// Unlike Sprig's, these take a path with dots, and the map last.
static GETTERS: [Function; 2] = [
    Function::new("get", &[Param::Str, Param::Any], |call| match call.arguments {
        &[_, default, _] => Ok(at_path(call).unwrap_or(default)),
        _ => at_path(call).ok_or_else(|| CallError::argument("there is no such value")),
    })
    .variadic(Param::Any),
    Function::new("getOrNil", &[Param::Str, Param::Any], |call| {
        Ok(at_path(call).unwrap_or(Value::NIL))
    }),
];

fn at_path<'a>(call: &Call<'a, '_>) -> Option<Value<'a>> {
    call.text(0).split('.').try_fold(*call.arguments.last()?, |value, key| value.as_map()?.get(key))
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library::standard();
    for name in ["fail", "fromYaml", "required", "toYaml"] {
        if let Some(Callee::Plain(function, _)) =
            helm::library(HelmVersion::V4).get(name.as_bytes())
        {
            library.add(function, Marks::NONE);
        }
    }
    GETTERS.iter().for_each(|function| library.add(function, Marks::NONE));
    UNKNOWABLE.iter().for_each(|function| library.add(function, Marks::UNKNOWN));
    library
});

/// Notes the paths of the values that are read and not there. Helmfile fails on those.
#[derive(Default)]
struct Misses(RefCell<Vec<Vec<String>>>);

impl<'a> Host<'a> for Misses {
    fn may_define(&self, _: &[u8]) -> bool {
        true
    }

    fn may_give(&self, origin: &'a Origin<'a>) -> bool {
        let steps = origin.setting().map(|(_, setting)| setting.steps()).unwrap_or_default();
        let keys = steps.into_iter().map(|step| match step {
            Step::Key(key) => Some(String::from_utf8_lossy(key).into_owned()),
            Step::Index(_) => None,
        });
        self.0.borrow_mut().extend(keys.collect::<Option<Vec<_>>>());
        true
    }
}

/// What a template sees.
#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub environment: &'s str,
    pub values: &'s [Arc<Values>],
    /// Further values may come from what cannot be read.
    pub is_open: bool,
    /// The fields of `.Release`.
    pub release: &'s [(&'s str, &'s str)],
}

pub struct Rendered<'r> {
    pub text: &'r [u8],
    /// The place of a range of the text.
    pub locate: &'r dyn Fn(Range<usize>) -> Span,
    pub misses: Vec<Vec<String>>,
}

/// Renders `text`, which is written at `place`. `None` if it is no template that is understood.
pub fn render<T>(
    text: &[u8],
    place: &Span,
    scope: Scope,
    read: impl FnOnce(Rendered) -> T,
) -> Option<T> {
    let (file, expansions) = (SourceFile::new("<template>", text.to_vec()), Expansions::default());
    let template = Some(template::parse(&file.bytes, &LIBRARY)).filter(|it| it.error.is_none())?;
    let values_files = scope.values.iter().map(|it| Arc::clone(&it.file)).collect();
    let given =
        Given::new(&Install { values_files, ..Install::default() }, &mut Vec::new()).ok()?;
    let (misses, arena) = (Misses::default(), Arena::new());
    let environment = Environment {
        now: jiff::Timestamp::UNIX_EPOCH,
        random: Cell::new(0),
        fresh: false,
        used_stand_in: Cell::new(false),
    };
    let mut evaluator =
        Evaluator::new(&arena, &misses, &LIBRARY, &expansions, environment, Mode::Tolerant);
    let (unknown, known) = (evaluator.unknown(), given.import(&arena, &[]).ok()?.into());
    let values = if scope.is_open { unknown } else { known };
    let release = [("Labels", unknown), ("KubeContext", unknown)].into_iter();
    let release = release.chain(scope.release.iter().map(|&(key, text)| (key, text.into())));
    let of_environment =
        [("Name", scope.environment.into()), ("Values", values), ("KubeContext", unknown)];
    let dot = [
        ("Values", values),
        ("StateValues", values),
        ("Namespace", unknown),
        ("Environment", map(&arena, of_environment)),
        ("Release", map(&arena, release)),
    ];
    let unit = arena.alloc(Unit::File(&file));
    let code = Code {
        body: &template.body,
        template: &template,
        text: &file.bytes,
        unit,
        first_guard: None,
    };
    evaluator.define(code);
    let output = evaluator.run(code, map(&arena, dot)).ok()?;
    let text = output.as_bytes()?;
    let written = |span: Span| match Arc::ptr_eq(&span.file, &file) {
        true if place.text() == file.bytes => {
            let start = place.range.start;
            Some(Span::new(&place.file, start + span.range.start..start + span.range.end))
        }
        true => None,
        false => scope.values.iter().find_map(|values| values.locate(&span)),
    };
    let locate = |range: Range<usize>| {
        let end = range.end.min(source::line_around(text, range.start).end);
        let strands = template::trace(output, range.start..end.max(range.start + 1));
        // A quote is not what is to be edited, if a value stands between two.
        let mut spans = strands.iter().filter_map(|it| {
            it.source
                .span()
                .and_then(written)
                .or_else(|| written(template::span_of(*it.way.first()?)?))
        });
        let first = spans.next().unwrap_or_else(|| place.first_line());
        spans.next().filter(|_| matches!(first.text(), b"\"" | b"'")).unwrap_or(first)
    };
    Some(read(Rendered { text, locate: &locate, misses: misses.0.take() }))
}

fn map<'a>(arena: &'a Arena, entries: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Value<'a> {
    let entries: Vec<_> = entries.into_iter().map(|(key, value)| (key.as_bytes(), value)).collect();
    Map::of(arena, MapType::Any, None, entries).into()
}

/// Whether a block of the text is unknown, and not only a value in it.
pub fn has_gap(text: &[u8]) -> bool {
    text.lines().any(|line| line.trim().starts_with_str(UNKNOWN))
}
