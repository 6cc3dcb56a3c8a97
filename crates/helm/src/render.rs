//! One run of all templates of a release.

use std::cell::{Cell, OnceCell, RefCell};
use std::mem::take;
use std::sync::Arc;

use parking_lot::Mutex;
use template::function::Environment;
use template::{Decision, Evaluator, Expansions, Fault, Mode};
use value::{Arena, Map, MapType, Setting, Value};

use super::assignment::Assignment;
use super::cache::{CacheView, FileCache, hash_branches};
use super::capabilities::Capabilities;
use super::cluster::{Cluster, Connection};
use super::error::FlagError;
use super::given::Given;
use super::helper_names::HelperNames;
use super::host::Helm;
use super::instance::Instance;
use super::merge::{Merger, NotAMap};
use super::objects::Objects;
use super::runner::{LateRun, MayReuse, RenderedFile, Runner, Scope};
use super::schema::{DefaultHashes, Schema, Violation};
use super::tree::Chart;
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
    default_hashes: Mutex<DefaultHashes>,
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

pub struct Render<'a> {
    pub helm: Helm<'a>,
    pub values: &'a Map<'a>,
    /// In the order in which they ran.
    pub files: Vec<RenderedFile<'a>>,
    /// Those of the files that ran.
    pub decisions: Vec<Decision<'a>>,
    pub choices: Vec<Value<'a>>,
    pub unanswered: Vec<&'a Setting<'a>>,
    pub faults: Vec<Fault<'a>>,
    /// Each with the values that it is about.
    pub violations: Vec<(&'a Instance<'a>, &'a Schema, Value<'a>, Violation)>,
    pub helpers: HelperNames<'a>,
    /// What it cost, in steps.
    pub work: usize,
    pub used_stand_in: bool,
    renderer: &'a Renderer,
    pub request: Request<'a>,
    runner: RefCell<Runner<'a>>,
    /// The same render without the cache, where a file cannot run late by itself.
    uncached: OnceCell<Option<Box<Render<'a>>>>,
}

impl<'a> Render<'a> {
    /// A file's output with its origins, for which a reused file has to run.
    pub fn output(&self, file: &RenderedFile<'a>) -> Option<Value<'a>> {
        self.run_of(file).0
    }

    /// A hash of the branches that a file took.
    pub fn branches(&self, file: &RenderedFile) -> u64 {
        let of_run = || hash_branches(&self.decisions[file.decisions.clone()]);
        file.result.as_ref().map_or_else(of_run, |result| result.branches)
    }

    pub(super) fn run_of<'s>(
        &'s self,
        file: &'s RenderedFile<'a>,
    ) -> (Option<Value<'a>>, &'s [Decision<'a>]) {
        if file.reused().is_none() {
            return (file.output, &self.decisions[file.decisions.clone()]);
        }
        let late = file.late.get_or_init(|| {
            let alone = self.runner.borrow_mut().run_late(file);
            alone.or_else(|| self.run_uncached(file)).unwrap_or_default()
        });
        (late.output, &late.decisions)
    }

    fn run_uncached(&self, file: &RenderedFile<'a>) -> Option<LateRun<'a>> {
        let render = || self.renderer.render(self.helm.arena, &self.request).ok().map(Box::new);
        let uncached = self.uncached.get_or_init(render).as_ref()?;
        let twin = uncached.files.iter().find(|twin| twin.path == file.path)?;
        let decisions = uncached.decisions[twin.decisions.clone()].to_vec();
        Some(LateRun { output: twin.output, decisions })
    }
}

/// Why the values could not be put together.
pub enum BadValues<'a> {
    Flag(FlagError),
    Subchart(NotAMap<'a>),
}

impl Renderer {
    pub fn new(chart: Chart, given: Given, helm: HelmVersion) -> Self {
        Self {
            chart,
            given,
            helm,
            expansions: Expansions::default(),
            default_hashes: Mutex::default(),
        }
    }

    pub fn render<'a>(
        &'a self,
        arena: &'a Arena,
        request: &Request<'a>,
    ) -> Result<Render<'a>, BadValues<'a>> {
        self.render_over(None, arena, request)
    }

    /// Runs only the files for which `cache` has no result that may stand for them.
    pub fn render_cached<'a>(
        &'a self,
        cache: &'a FileCache,
        may_reuse: MayReuse,
        arena: &'a Arena,
        request: &Request<'a>,
    ) -> Result<Render<'a>, BadValues<'a>> {
        self.run(None, Some(cache), may_reuse, arena, request)
    }

    /// With a cluster, it is the release's second revision: `lookup` finds the first, and time
    /// has passed.
    pub fn render_over<'a>(
        &'a self,
        cluster: Option<Arc<dyn Cluster>>,
        arena: &'a Arena,
        request: &Request<'a>,
    ) -> Result<Render<'a>, BadValues<'a>> {
        self.run(cluster, None, &|_| false, arena, request)
    }

    fn run<'a>(
        &'a self,
        cluster: Option<Arc<dyn Cluster>>,
        cache: Option<&'a FileCache>,
        may_reuse: MayReuse,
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
        let cache = cache.filter(|_| !fresh).and_then(|cache| {
            let charts = scopes.iter().map(|Scope { instance, .. }| {
                (instance.path, instance.missing().map(|it| it.key()).collect::<Vec<_>>())
            });
            let Request { capabilities, api_versions, mode, .. } = request;
            let setting = (capabilities, api_versions, mode, charts.collect::<Vec<_>>());
            CacheView::new(cache, setting, scopes[0].dot.into(), &evaluator)
        });
        let mut violations = Vec::new();
        for &Scope { instance, values, .. } in &scopes {
            let Some(schema) = instance.chart.schema.as_deref() else { continue };
            violations.extend(
                schema
                    .check(values.into(), &self.default_hashes)
                    .into_iter()
                    .map(|violation| (instance, schema, values.into(), violation)),
            );
        }
        let mut runner = Runner { evaluator, objects, cache, mode: request.mode };
        let files = runner.run_all(&scopes, may_reuse);
        let evaluator = &mut runner.evaluator;
        Ok(Render {
            helm: *helm,
            values,
            files,
            violations,
            helpers: if evaluator.faults.is_empty() {
                HelperNames::default()
            } else {
                HelperNames::of(evaluator.definitions.keys().copied())
            },
            used_stand_in: evaluator.environment.used_stand_in.get(),
            work: evaluator.work(),
            decisions: take(&mut evaluator.decisions),
            choices: take(&mut evaluator.choices),
            unanswered: take(&mut evaluator.unanswered),
            faults: take(&mut evaluator.faults),
            renderer: self,
            request: *request,
            runner: RefCell::new(runner),
            uncached: OnceCell::new(),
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
