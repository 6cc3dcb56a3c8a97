//! Runs the template files of a render in Helm's order, or takes their results from the cache.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use template::{Code, Decision, Evaluator, FaultKind, Mode};
use value::{Arena, Cause, Map, Marks, Origin, Setting, Step, Unit, Value};

use super::assignment::{Key, KeyPath};
use super::cache::{CacheView, FileResult, Run};
use super::instance::Instance;
use super::objects::Objects;
use super::tree::TemplateFile;

pub struct RenderedFile<'a> {
    /// As in `shop/charts/redis/templates/service.yaml`.
    pub path: &'a str,
    pub instance: &'a Instance<'a>,
    pub template: &'a TemplateFile,
    /// `None` for a partial, for a file that is too broken to run or that hit a limit, and for one
    /// that was [reused](Self::reused).
    pub output: Option<Value<'a>>,
    /// Its parts of [`Render::decisions`](crate::Render) and [`Render::choices`](crate::Render).
    pub decisions: Range<usize>,
    pub choices: Range<usize>,
    /// What the cache holds for it under these values.
    pub result: Option<Arc<FileResult>>,
    pub(super) depends_on_version: bool,
    /// The run of a reused file, once its origins are asked for.
    pub(super) late: OnceCell<LateRun<'a>>,
    code: Code<'a>,
    dot: &'a Map<'a>,
    base_path: &'a str,
}

#[derive(Default)]
pub(super) struct LateRun<'a> {
    pub output: Option<Value<'a>>,
    pub decisions: Vec<Decision<'a>>,
}

impl RenderedFile<'_> {
    /// The result that stands for it, if it did not run.
    pub fn reused(&self) -> Option<&FileResult> {
        self.result.as_deref().filter(|_| self.output.is_none())
    }

    pub fn marks(&self) -> Marks {
        let of_result = || self.result.as_ref().map_or(Marks::NONE, |result| result.marks);
        self.output.map_or_else(of_result, Value::marks)
    }

    pub fn text(&self) -> Option<&[u8]> {
        self.output.and_then(Value::as_bytes).or_else(|| Some(&self.result.as_ref()?.text))
    }
}

/// Whether a file's result may stand for it. One that does has no decisions in the render.
pub type MayReuse<'m> = &'m dyn Fn(&RenderedFile) -> bool;

/// An instance with the dot of its templates.
pub(super) struct Scope<'a> {
    pub instance: &'a Instance<'a>,
    pub values: &'a Map<'a>,
    pub dot: &'a Map<'a>,
}

pub(super) struct Runner<'a> {
    pub evaluator: Evaluator<'a>,
    pub objects: Objects<'a>,
    pub cache: Option<CacheView<'a>>,
    pub mode: Mode,
}

impl<'a> Runner<'a> {
    pub fn run_all(&mut self, scopes: &[Scope<'a>], may_reuse: MayReuse) -> Vec<RenderedFile<'a>> {
        let mut files = self.list(scopes);
        let helpers: usize = files.iter().map(|it| it.code.template.defines.len()).sum();
        self.evaluator.definitions.reserve(files.len() + helpers);
        for file in &files {
            self.evaluator.definitions.insert(file.path.as_bytes(), file.code);
            self.evaluator.define(file.code);
        }
        for file in &mut files {
            let is_final = |kind| self.mode == Mode::Strict || kind == FaultKind::Limit;
            if self.evaluator.faults.last().is_some_and(|fault| is_final(fault.kind)) {
                break;
            }
            let can_run = file.code.template.error.is_none()
                || (self.mode != Mode::Strict && !file.code.body.is_broken);
            if can_run && !file.template.is_partial() {
                self.run_or_reuse(file, may_reuse);
            }
        }
        files
    }

    fn list(&self, scopes: &[Scope<'a>]) -> Vec<RenderedFile<'a>> {
        let arena = self.evaluator.arena;
        let join = |folder: &str, name: &str| {
            let mut path = bumpalo::collections::String::with_capacity_in(
                folder.len() + 1 + name.len(),
                arena,
            );
            [folder, "/", name].into_iter().for_each(|part| path.push_str(part));
            path.into_bump_str()
        };
        let mut listed = Vec::new();
        for scope in scopes {
            let base_path = join(scope.instance.path, "templates");
            for template in &scope.instance.chart.templates {
                let path = join(scope.instance.path, &template.name);
                let depth = path.bytes().filter(|&byte| byte == b'/').count();
                listed.push((depth, path, base_path, scope, template));
            }
        }
        // The last definition wins, so this lets a parent's beat its subcharts'.
        listed.sort_by_key(|&(depth, path, ..)| Reverse((depth, path)));
        let file =
            |(_, path, base_path, scope, template): (_, _, _, &Scope<'a>, &'a TemplateFile)| {
                RenderedFile {
                    path,
                    instance: scope.instance,
                    template,
                    output: None,
                    decisions: 0..0,
                    choices: 0..0,
                    result: None,
                    depends_on_version: false,
                    late: OnceCell::new(),
                    code: Code {
                        body: &template.parsed().body,
                        template: template.parsed(),
                        text: &template.file.bytes,
                        unit: arena.alloc(Unit::File(&template.file)),
                        first_guard: template.first_guard,
                    },
                    dot: scope.dot,
                    base_path,
                }
            };
        listed.into_iter().map(file).collect()
    }

    fn enter(&mut self, file: &RenderedFile<'a>) {
        let own = self.objects.template(file.path, file.base_path);
        self.evaluator.watch.put_passing(self.evaluator.arena, file.dot, b"Template", own);
        self.evaluator.seed = FxBuildHasher.hash_one(file.path) as u32;
    }

    fn run_or_reuse(&mut self, file: &mut RenderedFile<'a>, may_reuse: MayReuse) {
        self.enter(file);
        let evaluator = &mut self.evaluator;
        let is_logged = self.cache.is_some();
        let mut cache = self.cache.as_mut().filter(|_| file.dot.is_named());
        file.result = cache.as_mut().and_then(|cache| cache.find(file.path));
        if let Some(result) = &file.result
            && may_reuse(file)
            && evaluator.charge(result.cost)
        {
            let arena = evaluator.arena;
            evaluator.unanswered.extend(result.unanswered.iter().map(|it| absent(arena, it)));
            file.depends_on_version = result.depends_on_version;
            return;
        }

        let (first_decision, first_choice) = (evaluator.decisions.len(), evaluator.choices.len());
        let (first_read, cost) = (evaluator.reads.position(), evaluator.cost());
        let (side_effects, first_unanswered) =
            (evaluator.side_effects(), evaluator.unanswered.len());
        evaluator.reads.switch(is_logged);
        file.output = evaluator.run(file.code, file.dot.into()).ok();
        evaluator.reads.switch(false);
        file.decisions = first_decision..evaluator.decisions.len();
        file.choices = first_choice..evaluator.choices.len();
        let decisions = &evaluator.decisions[first_decision..];
        let mut values = decisions.iter().map(|decision| decision.value).chain(file.output);
        file.depends_on_version = values.any(|value| value.marks().has(Marks::VERSION));

        let is_pure = side_effects.is_some() && side_effects == evaluator.side_effects();
        file.result = cache.zip(file.output).filter(|_| is_pure).and_then(|(cache, output)| {
            let (path, depends_on_version) = (file.path, file.depends_on_version);
            let cost = evaluator.cost_since(cost);
            let unanswered = &evaluator.unanswered[first_unanswered..];
            let run =
                Run { path, output, decisions, unanswered, depends_on_version, cost, first_read };
            file.result.take().or_else(|| cache.keep(&run))
        });
    }

    /// Runs a reused file after all, unless a later one has changed what it read.
    pub fn run_late(&mut self, file: &RenderedFile<'a>) -> Option<LateRun<'a>> {
        self.enter(file);
        self.cache.as_mut()?.still_holds(file.result.as_ref()?).then(|| {
            self.evaluator.start_over();
            let output = self.evaluator.run(file.code, file.dot.into()).ok();
            LateRun { output, decisions: std::mem::take(&mut self.evaluator.decisions) }
        })
    }
}

fn absent<'a>(arena: &'a Arena, path: &KeyPath) -> &'a Setting<'a> {
    let below = |holder, key: &Key| {
        let step = match key {
            Key::Name(name) => Step::Key(arena.alloc_slice_copy(name.as_bytes())),
            Key::Index(index) => Step::Index(*index),
        };
        Setting { parent: Some((Origin::new(arena, Cause::Setting(holder)), step)), written: None }
    };
    arena.alloc(path.0.iter().fold(Setting { parent: None, written: None }, below))
}
