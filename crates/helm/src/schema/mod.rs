//! values.schema.json, checked offline.

mod outline;
mod references;

use std::sync::{Arc, OnceLock};

use boon::{Compiler, ErrorKind, SchemaIndex, Schemas, ValidationError};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use source::Severity;
use source::{SourceFile, Span, encoding_fault};
use value::{Data, Value};

pub(crate) use self::outline::DefaultHashes;
use self::outline::Outline;
use self::references::{Offline, Reference};
use crate::{HelmVersion, Problem, ProblemKind};

const URL: &str = "file:///values.schema.json";

pub struct Schema {
    pub file: Arc<SourceFile>,
    helm: HelmVersion,
    json: OnceLock<Result<Json, Box<Problem>>>,
    compiled: OnceLock<Result<Compiled, Box<Problem>>>,
    /// The same, where other documents allow nothing.
    strict: OnceLock<Option<Compiled>>,
    /// The file with its positions.
    document: OnceLock<Option<yaml::Document>>,
}

struct Compiled {
    schemas: Schemas,
    root: SchemaIndex,
    /// The other documents that it refers to.
    external: Vec<Reference>,
    outline: Outline,
    /// The hashes of the values that have passed.
    passed: Mutex<FxHashSet<u64>>,
}

impl Compiled {
    fn check(&self, values: &Json) -> Vec<Violation> {
        self.schemas.validate(values, self.root).err().map_or(Vec::new(), |it| violations(&it))
    }
}

pub struct Violation {
    /// The keys and indexes that lead to the value.
    pub path: Vec<String>,
    pub message: String,
    /// The keys that the value lacks, if that is the fault.
    pub missing: Vec<String>,
    /// A JSON pointer to the part of the schema.
    pub keyword: String,
    /// Where the schema allows several forms, what the value lacks for each.
    pub forms: Vec<Vec<Violation>>,
}

impl Violation {
    fn is_same(&self, other: &Self) -> bool {
        self.path == other.path && self.keyword == other.keyword
    }
}

impl Schema {
    pub fn new(file: &Arc<SourceFile>, helm: HelmVersion) -> Self {
        let (json, compiled, strict, document) = Default::default();
        Self { file: Arc::clone(file), helm, json, compiled, strict, document }
    }

    pub fn json(&self) -> Result<&Json, &Problem> {
        let parse = || {
            serde_json::from_slice(&self.file.bytes).map_err(|error| {
                let lines = self
                    .file
                    .bytes
                    .split_inclusive(|&byte| byte == b'\n')
                    .take(error.line().saturating_sub(1));
                let at = lines.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
                let reason = match std::str::from_utf8(&self.file.bytes) {
                    Ok(text) if text.trim().is_empty() => "the file is empty".to_owned(),
                    Ok(_) => error.to_string(),
                    Err(_) => encoding_fault(&self.file.bytes).to_owned(),
                };
                let message = format!(
                    "the schema is not JSON: {}",
                    reason.split(" at line ").next().unwrap_or_default()
                );
                Box::new(Problem::new(
                    ProblemKind::Schema,
                    Severity::Error,
                    Span::new(&self.file, at..at + 1),
                    message,
                ))
            })
        };
        self.json.get_or_init(parse).as_ref().map_err(Box::as_ref)
    }

    fn compiled(&self) -> Result<&Compiled, &Problem> {
        self.compiled.get_or_init(|| self.compile(true)).as_ref().map_err(Box::as_ref)
    }

    fn compile(&self, others_allow: bool) -> Result<Compiled, Box<Problem>> {
        let mut json = self.json().map_err(Problem::clone)?.clone();
        let outline = Outline::of(&json);
        let written = references::to_whole_documents(&mut json);
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        let offline = Offline::new(others_allow);
        compiler.use_loader(Box::new(offline.clone()));
        let root = match compiler.add_resource(URL, json) {
            Ok(()) => compiler.compile(URL, &mut schemas),
            Err(error) => Err(error),
        };
        let root = root.map_err(|error| {
            let (pointer, reason) = match &error {
                boon::CompileError::ValidationError { src, .. } => violations(src)
                    .into_iter()
                    .next()
                    .map(|first| (format!("/{}", first.path.join("/")), first.message))
                    .unwrap_or_default(),
                other => (String::new(), other.to_string().replace(URL, "")),
            };
            Box::new(Problem::new(
                ProblemKind::Schema,
                Severity::Error,
                self.span_of(&pointer),
                format!("the schema is not valid: {reason}"),
            ))
        })?;
        Ok(Compiled {
            schemas,
            root,
            external: offline.references(&written),
            outline,
            passed: Mutex::default(),
        })
    }

    /// What is wrong with the schema itself, or limits the check.
    pub fn problem(&self) -> Option<Problem> {
        let external = match self.compiled() {
            Ok(compiled) => &compiled.external,
            Err(problem) => return Some(problem.clone()),
        };
        let problem = |reference: &Reference, severity, message: String| {
            let quoted = format!("\"{}", reference.written);
            let start = memchr::memmem::find(&self.file.bytes, quoted.as_bytes()).unwrap_or(0);
            let span = Span::new(&self.file, start + 1..start + quoted.len());
            Problem {
                limits_check: true,
                ..Problem::new(ProblemKind::Schema, severity, span, message)
            }
        };
        let refusal = external.iter().find_map(|it| Some((it, it.obstacle(self.helm)?)));
        if let Some((reference, reason)) = refusal {
            let message =
                format!("Helm cannot load the `$ref` to `{}`: {reason}", reference.written);
            let help = "copy that schema under `$defs`, and refer to it as `#/$defs/NAME`";
            return Some(problem(reference, Severity::Error, message).with_help(help));
        }
        let message = "the schema refers to other documents, which are not fetched, so values are only partly checked";
        Some(problem(external.first()?, Severity::Note, message.to_owned()))
    }

    pub(crate) fn check(&self, values: Value, known: &Mutex<DefaultHashes>) -> Vec<Violation> {
        let Ok(compiled) = self.compiled() else { return Vec::new() };
        let hash = compiled.outline.hash(values, &mut known.lock());
        if compiled.passed.lock().contains(&hash) {
            return Vec::new();
        }
        let values = compiled.outline.cut(values);
        let mut found = compiled.check(&values);
        // Under `oneOf`, `not` or `if`, a document that allows anything can be why a value fails.
        if !found.is_empty()
            && !compiled.external.is_empty()
            && let Some(strict) = self.strict.get_or_init(|| self.compile(false).ok())
        {
            let again = strict.check(&values);
            found.retain(|it| again.iter().any(|other| other.is_same(it)));
        }
        if found.is_empty() {
            compiled.passed.lock().insert(hash);
        }
        found
    }

    /// The pattern that a value fails, if that is its fault.
    pub fn pattern_of(&self, violation: &Violation) -> Option<&str> {
        let pointer = Some(&violation.keyword).filter(|it| it.ends_with("/pattern"))?;
        self.json().ok()?.pointer(pointer)?.as_str()
    }

    /// Where a JSON pointer leads in the schema's file.
    pub fn span_of(&self, pointer: &str) -> Span {
        let document = self.document.get_or_init(|| yaml::parse_first(&self.file.bytes).ok());
        let range = document.as_ref().map(|document| {
            let step = |node, key: &str| {
                let item = key.parse().ok().and_then(|index| yaml::Node::items(node).nth(index));
                item.unwrap_or_else(|| node.get(&key.replace("~1", "/").replace("~0", "~")))
            };
            pointer.split('/').skip(1).fold(document.root(), step).nearest().key().range()
        });
        Span::new(&self.file, range.unwrap_or(0..1)).first_line()
    }
}

fn violations(error: &ValidationError) -> Vec<Violation> {
    let is_choice = matches!(error.kind, ErrorKind::AnyOf | ErrorKind::OneOf(_));
    if !error.causes.is_empty() && !is_choice {
        return error.causes.iter().flat_map(violations).collect();
    }
    let token = |token: &boon::InstanceToken| match token {
        boon::InstanceToken::Prop(name) => name.to_string(),
        boon::InstanceToken::Item(index) => index.to_string(),
    };
    let path: Vec<String> = error.instance_location.tokens.iter().map(token).collect();
    let schema = error.schema_url.split_once('#').map_or("", |(_, pointer)| pointer);
    let keyword = error
        .kind
        .keyword_path()
        .map_or(schema.to_owned(), |keyword| format!("{schema}/{keyword}"));
    let violation = |path, message| Violation {
        path,
        message,
        missing: Vec::new(),
        keyword: keyword.clone(),
        forms: Vec::new(),
    };
    match &error.kind {
        ErrorKind::AdditionalProperties { got } => got
            .iter()
            .map(|key| {
                violation(
                    [&path[..], &[key.to_string()]].concat(),
                    "the schema does not know this key".into(),
                )
            })
            .collect(),
        ErrorKind::Required { want } => vec![Violation {
            missing: want.iter().map(|&key| key.to_owned()).collect(),
            ..violation(path, error.kind.to_string())
        }],
        // These would repeat the value, which may be a secret.
        ErrorKind::Pattern { want, .. } => {
            vec![violation(path, format!("it does not match `{want}`"))]
        }
        ErrorKind::Format { want, .. } => {
            vec![violation(path, format!("it is not a valid `{want}`"))]
        }
        _ if is_choice => {
            vec![Violation {
                forms: error.causes.iter().map(violations).collect(),
                ..violation(path, "it does not fit exactly one of the allowed forms".into())
            }]
        }
        kind => vec![violation(path, kind.to_string())],
    }
}

/// Plain data as JSON. Whole numbers become integers.
pub fn to_json(value: Value) -> Json {
    match value.data {
        Data::Missing | Data::Nil | Data::Struct(_) => Json::Null,
        Data::Bool(value) => value.into(),
        Data::Int(number, _) => number.into(),
        Data::Float(number) if number.fract() == 0.0 && number.abs() < 9e18 => {
            (number as i64).into()
        }
        Data::Float(number) => number.into(),
        Data::Str(text) => String::from_utf8_lossy(text).into(),
        Data::List(items, _) => items.iter().copied().map(to_json).collect(),
        Data::Map(map) => {
            map.iter().map(|(key, value)| (String::from_utf8_lossy(key), to_json(value))).collect()
        }
    }
}
