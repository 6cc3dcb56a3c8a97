//! One run of all templates of a release.

use std::cell::Cell;
use std::cmp::Reverse;
use std::sync::Arc;

use template::function::Environment;
use template::{Code, Decision, Evaluator, Expansions, Fault, Mode};
use value::{Arena, Map, MapType, Setting, Unit, Value};

use super::assignment::Assignment;
use super::capabilities::Capabilities;
use super::cluster::{Cluster, Connection};
use super::given::Given;
use super::host::Helm;
use super::instance::Instance;
use super::merge::{Merger, NotAMap};
use super::objects::Objects;
use super::schema::{Schema, Violation};
use super::tree::{Chart, TemplateFile};
use super::{HelmVersion, functions};

/// What `now` gives while linting: the start of 2030.
const FIXED_CLOCK: i64 = 1_893_456_000;
/// An upgrade comes so much later that each part of the date differs.
const UPGRADE_CLOCK: i64 = FIXED_CLOCK + 400 * 86_400 + 3661;

/// A chart with the user's values, which stay the same for all renders of a run.
pub struct Renderer {
    pub chart: Chart,
    pub given: Given,
    pub helm: HelmVersion,
    expansions: Expansions,
}

/// What differs from one render to the next.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub release_name: &'a str,
    pub namespace: &'a str,
    pub is_upgrade: bool,
    pub capabilities: &'a Capabilities,
    pub api_versions: &'a [String],
    pub invented: &'a [Assignment],
    /// A strict render is for the user's eyes, and has a real clock and fresh random values.
    pub mode: Mode,
}

pub struct RenderedFile<'a> {
    /// As in `shop/charts/redis/templates/service.yaml`.
    pub path: &'a str,
    pub instance: &'a Instance<'a>,
    pub template: &'a TemplateFile,
    /// `None` for a partial, and for a file that is too broken to run or that hit a limit.
    pub output: Option<Value<'a>>,
    /// Its part of [`Render::choices`].
    pub choices: std::ops::Range<usize>,
}

pub struct Render<'a> {
    pub helm: Helm<'a>,
    pub values: &'a Map<'a>,
    /// In the order in which they ran.
    pub files: Vec<RenderedFile<'a>>,
    pub decisions: Vec<Decision<'a>>,
    pub choices: Vec<Value<'a>>,
    pub unanswered: Vec<&'a Setting<'a>>,
    pub faults: Vec<Fault<'a>>,
    /// Each with the values that it is about.
    pub violations: Vec<(&'a Instance<'a>, &'a Schema, Value<'a>, Violation)>,
    /// The names of all helpers.
    pub helpers: Vec<&'a [u8]>,
    /// What it cost, in steps.
    pub work: usize,
    pub used_stand_in: bool,
}

/// Why the values could not be put together.
pub enum BadValues<'a> {
    Flag(String),
    Subchart(NotAMap<'a>),
}

/// An instance with the dot of its templates.
struct Scope<'a> {
    instance: &'a Instance<'a>,
    values: &'a Map<'a>,
    dot: &'a Map<'a>,
}

impl Renderer {
    pub fn new(chart: Chart, given: Given, helm: HelmVersion) -> Self {
        Self { chart, given, helm, expansions: Expansions::default() }
    }

    pub fn render<'a>(
        &'a self,
        arena: &'a Arena,
        request: &Request<'a>,
    ) -> Result<Render<'a>, BadValues<'a>> {
        self.render_over(None, arena, request)
    }

    /// With a cluster, it is the release's second revision: `lookup` finds the first, and time
    /// has passed.
    pub fn render_over<'a>(
        &'a self,
        cluster: Option<Arc<dyn Cluster>>,
        arena: &'a Arena,
        request: &Request<'a>,
    ) -> Result<Render<'a>, BadValues<'a>> {
        let (revision, clock) =
            if cluster.is_some() { (2, UPGRADE_CLOCK) } else { (1, FIXED_CLOCK) };
        let is_strict = request.mode == Mode::Strict;
        let fresh = is_strict || cluster.as_ref().is_some_and(|it| it.needs_fresh_values());
        let _connection = Connection::to(cluster);
        let values = self.given.import(arena, request.invented).map_err(BadValues::Flag)?;
        let root = Instance::selected(arena, &self.chart, values);
        Merger { arena, helm: self.helm }.complete(root, values).map_err(BadValues::Subchart)?;
        let unknown_scopes = root.unknown_scopes(arena);
        let helm = &*arena.alloc(Helm {
            arena,
            root,
            capabilities: request.capabilities,
            api_versions: request.api_versions,
            unknown_scopes,
        });
        let now =
            if is_strict { jiff::Timestamp::now() } else { jiff::Timestamp::constant(clock, 0) };
        let environment =
            Environment { now, random: Cell::new(0), fresh, used_stand_in: Cell::new(false) };
        let mut evaluator = Evaluator::new(
            arena,
            helm,
            functions::library(self.helm),
            &self.expansions,
            environment,
            request.mode,
        );
        let (objects, mut scopes) = (Objects::new(arena, self.helm, request, revision), Vec::new());
        add_scopes(root, values, &objects, &mut evaluator, &mut scopes);
        evaluator.watch.add(scopes[0].dot.into());
        let mut violations = Vec::new();
        for &Scope { instance, values, .. } in &scopes {
            let Some(schema) = instance.chart.schema.as_deref() else { continue };
            violations.extend(
                schema
                    .check(values.into())
                    .into_iter()
                    .map(|violation| (instance, schema, values.into(), violation)),
            );
        }
        let files = run_files(&scopes, &objects, &mut evaluator, request.mode);
        Ok(Render {
            helm: *helm,
            values,
            files,
            violations,
            helpers: if evaluator.faults.is_empty() {
                Vec::new()
            } else {
                evaluator.definitions.keys().copied().collect()
            },
            used_stand_in: evaluator.environment.used_stand_in.get(),
            work: evaluator.work(),
            decisions: evaluator.decisions,
            choices: evaluator.choices,
            unanswered: evaluator.unanswered,
            faults: evaluator.faults,
        })
    }
}

fn add_scopes<'a>(
    instance: &'a Instance<'a>,
    values: &'a Map<'a>,
    objects: &Objects<'a>,
    evaluator: &mut Evaluator<'a>,
    scopes: &mut Vec<Scope<'a>>,
) -> &'a Map<'a> {
    let arena = evaluator.arena;
    let subcharts = Map::new(arena);
    let dot = objects.dot(instance, values, subcharts);
    scopes.push(Scope { instance, values, dot });
    for child in instance.children {
        let own = values
            .get(child.name)
            .and_then(Value::as_map)
            .unwrap_or_else(|| Map::of(arena, MapType::Any, Some(child.values_origin), []));
        subcharts.insert(
            child.name.as_bytes(),
            add_scopes(child, own, objects, evaluator, scopes).into(),
        );
    }
    for dependency in instance.missing() {
        subcharts.insert(dependency.key().as_bytes(), evaluator.unknown());
    }
    dot
}

fn run_files<'a>(
    scopes: &[Scope<'a>],
    objects: &Objects<'a>,
    evaluator: &mut Evaluator<'a>,
    mode: Mode,
) -> Vec<RenderedFile<'a>> {
    let arena = evaluator.arena;
    let join = |folder: &str, name: &str| &*arena.alloc_str(&[folder, "/", name].concat());
    let mut files = Vec::new();
    for scope in scopes {
        for file in &scope.instance.chart.templates {
            let (template, unit) = (file.parsed(), &*arena.alloc(Unit::File(&file.file)));
            let code = Code {
                body: &template.body,
                template,
                text: &file.file.bytes,
                unit,
                first_guard: file.first_guard,
            };
            files.push((join(scope.instance.path, &file.name), scope, file, code));
        }
    }
    // The last definition wins, so this lets a parent's beat its subcharts'.
    files.sort_by_cached_key(|file| Reverse((file.0.matches('/').count(), file.0)));
    for &(path, _, _, code) in &files {
        evaluator.definitions.insert(path.as_bytes(), code);
        evaluator.define(code);
    }
    let run = |(path, scope, template, code): (&'a str, &Scope<'a>, &'a TemplateFile, Code<'a>)| {
        let has_stopped = evaluator
            .faults
            .last()
            .is_some_and(|fault| mode == Mode::Strict || fault.kind == template::FaultKind::Limit);
        let (mut output, first_choice) = (None, evaluator.choices.len());
        let can_run =
            code.template.error.is_none() || (mode != Mode::Strict && !code.body.is_broken);
        if !template.is_partial() && can_run && !has_stopped {
            let own = objects.template(path, join(scope.instance.path, "templates"));
            evaluator.watch.put_passing(arena, scope.dot, b"Template", own);
            output = evaluator.run(code, scope.dot.into()).ok();
        }
        RenderedFile {
            path,
            instance: scope.instance,
            template,
            output,
            choices: first_choice..evaluator.choices.len(),
        }
    };
    files.into_iter().map(run).collect()
}
