//! The order of the reading, and calls from one template to another.

use helm::{Instance, Renderer};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Extent, UNKNOWN};
use template::Library;
use template::ast::{Body, Template};
use value::{Arena, Map};

use super::frame::Frame;
use super::helpers::Helpers;
use super::keys::{KeyId, Keys};
use super::shape::{Object, ScopeId, Shape};
use super::{Holder, Reading, Seen, Site, documented, mentions, script};

const MAX_STEPS: usize = 1_000_000;
const MAX_BYTES: usize = 256 << 20;
/// Of blocks, parentheses and calls together.
const MAX_DEPTH: usize = 300;
/// How often a helper is followed into itself with new arguments.
const MAX_RECURSION: usize = 2;

/// Keeps the templates that were found inside values and files.
#[derive(Default)]
pub struct Parsed(pub(super) elsa::FrozenMap<Vec<u8>, Box<Template>>);

pub struct Reader<'a> {
    pub arena: &'a Arena,
    pub parsed: &'a Parsed,
    pub library: &'static Library,
    /// Each chart of the release with the key of its values, the top one first.
    pub scopes: Vec<(&'a Instance<'a>, KeyId)>,
    pub keys: Keys<'a>,
    pub helpers: Helpers<'a>,
    pub seen: Seen<'a>,
    /// A template changes what a `dict` holds, behind the back of whoever made it.
    pub changes_dicts: bool,
    /// The fields that templates add to the built-in objects or ask them for. `None` is a computed name.
    pub added_fields: FxHashSet<Option<&'a [u8]>>,
    /// How many of the branches around the current node the default values do not take.
    pub detours: usize,
    /// The first key that no values.yaml has, and that those branches need.
    pub switch: Option<KeyId>,
    /// The addresses of the embedded templates that were read.
    pub expanded: FxHashSet<*const u8>,
    outputs: FxHashMap<(*const Body, Shape<'a>, ScopeId, bool, bool), Shape<'a>>,
    running: Vec<*const Body>,
    may_define: FxHashMap<&'a [u8], bool>,
    steps: usize,
    depth: usize,
}

pub fn read<'a>(arena: &'a Arena, parsed: &'a Parsed, renderer: &'a Renderer) -> Reading<'a> {
    read_into(Seen::default(), arena, parsed, renderer)
}

/// Also reads third parties' charts and dead branches, and fills [`Seen::uses`].
pub fn read_with_uses<'a>(
    arena: &'a Arena,
    parsed: &'a Parsed,
    renderer: &'a Renderer,
) -> Reading<'a> {
    read_into(Seen { uses: Some(Vec::new()), ..Seen::default() }, arena, parsed, renderer)
}

fn read_into<'a>(
    seen: Seen<'a>,
    arena: &'a Arena,
    parsed: &'a Parsed,
    renderer: &'a Renderer,
) -> Reading<'a> {
    let wants_all = seen.uses.is_some();
    let root = Instance::whole(arena, &renderer.chart);
    let given = renderer.given.import(arena, &[]).unwrap_or_else(|_| Map::new(arena));
    let mut keys = Keys::new(arena, root);
    let scope = |instance: &'a Instance<'a>| {
        (instance, keys.descend(Keys::TOP, instance.scope.iter().copied()))
    };
    let scopes = root.all().into_iter().map(scope).collect();
    let mut reader = Reader {
        arena,
        parsed,
        library: helm::library(renderer.helm),
        scopes,
        keys,
        helpers: Helpers::new(arena, root),
        seen,
        changes_dicts: false,
        added_fields: FxHashSet::default(),
        detours: 0,
        switch: None,
        expanded: FxHashSet::default(),
        outputs: FxHashMap::default(),
        running: Vec::new(),
        may_define: FxHashMap::default(),
        steps: 0,
        depth: 0,
    };
    // What a third party's subchart reads matters only for the user's own values.
    let is_wanted = |scope: &ScopeId| {
        let (instance, key) = reader.scopes[*scope];
        let is_configured = reader.keys[key].written.iter().any(|written| written.is_own);
        instance.chart.is_own || is_configured || wants_all || !renderer.given.is_empty()
    };
    let wanted: Vec<ScopeId> = (0..reader.scopes.len()).filter(is_wanted).collect();
    for scope in 0..reader.scopes.len() {
        if wanted.contains(&scope) {
            reader.read_files(scope);
        } else {
            reader.release(Shape::Setting(reader.scopes[scope].1));
        }
    }
    wanted.iter().for_each(|&scope| reader.read_unexpanded(scope));
    reader.read_given(given.into(), 0);
    let called = reader.seen.called.clone();
    wanted.iter().for_each(|&scope| reader.read_uncalled(scope, &called));
    let Reader { mut keys, helpers, mut seen, added_fields, changes_dicts, scopes, .. } = reader;
    seen.called = called;
    keys[Keys::TOP].is_read_whole |= seen.is_partial;
    seen.misreads.retain(|misread| match misread.holder {
        Holder::Root | Holder::Release => {
            let names = [None, Some(misread.field_name().as_bytes())];
            !names.iter().any(|name| added_fields.contains(name)) && !misread.site.is_in_value()
        }
        Holder::Dict => !changes_dicts,
        _ => true,
    });
    let absent = seen.reads.iter().filter(|&&(key, _)| !keys[key].is_declared());
    let short: FxHashSet<KeyId> = absent.map(|&(key, _)| keys.scope_of(key)).collect();
    if !short.is_empty() || wants_all || !renderer.given.is_empty() {
        keys.unfold_all();
        for (instance, scope) in scopes {
            if instance.chart.is_own || short.contains(&scope) {
                documented::mark(&mut keys, scope, instance.chart);
            }
        }
    }
    let mentions = mentions::all(arena, &renderer.chart);
    let scripts = script::all(&renderer.chart, &seen.reads);
    Reading { root, given, keys, helpers, mentions, seen, scripts }
}

impl<'a> Reader<'a> {
    pub(super) fn subchart(&self, scope: ScopeId, name: &[u8]) -> Option<ScopeId> {
        let child = self.scopes[scope].0.child(name)?;
        self.scopes.iter().position(|&(instance, _)| std::ptr::eq(instance, child))
    }

    fn read_files(&mut self, scope: ScopeId) {
        let chart = self.scopes[scope].0.chart;
        for file in &chart.templates {
            self.seen.is_partial |= file.parsed().error.is_some();
            if !file.is_partial() {
                let unit = super::helpers::unit(self.arena, chart, file);
                let root = Shape::Object(Object::Root, scope);
                self.run(Frame::new(unit, scope, chart.is_own), &file.parsed().body, root);
            }
        }
    }

    /// A computed name, the user's own template or another chart may yet call these helpers.
    fn read_uncalled(&mut self, scope: ScopeId, called: &FxHashSet<&[u8]>) {
        let chart = self.scopes[scope].0.chart;
        let is_computed = !self.seen.computed_names.is_empty();
        for file in chart.templates.iter().filter(|_| chart.is_own || is_computed) {
            let unit = super::helpers::unit(self.arena, chart, file);
            let defines = file.parsed().defines.iter();
            let bodies = defines.filter(|define| !called.contains(&*define.name));
            let own_body = Some(&file.parsed().body).filter(|_| file.is_partial() && is_computed);
            for body in bodies.map(|define| &define.body).chain(own_body) {
                self.guess(Frame::new(unit, scope, false), body);
            }
        }
    }

    /// Runs a template whose dot is not known, to see what it may read.
    pub(super) fn guess(&mut self, frame: Frame<'a>, body: &'a Body) {
        let dot = self.either(Shape::Object(Object::Root, frame.scope), Shape::Unknown);
        self.run(frame, body, dot);
    }

    /// Gives the template's output.
    pub(super) fn run(
        &mut self,
        mut frame: Frame<'a>,
        body: &'a Body,
        dot: Shape<'a>,
    ) -> Shape<'a> {
        let call =
            (std::ptr::from_ref(body), dot, frame.scope, frame.is_sure, self.switch.is_some());
        if let Some(&output) = self.outputs.get(&call) {
            return output;
        }
        if self.running.iter().filter(|&&running| running == call.0).count() >= MAX_RECURSION {
            self.release(dot);
            return Shape::Scalar;
        }
        frame.variables = vec![Shape::Unknown; body.slots.max(1)];
        (frame.variables[0], frame.nodes) = (dot, &body.nodes);
        frame.is_judged = frame.is_evidence() && matches!(dot, Shape::Object(Object::Root, _));
        self.running.push(call.0);
        let output = self.nodes(&mut frame, dot, &body.nodes);
        self.running.pop();
        self.outputs.insert(call, output);
        output
    }

    pub(super) fn is_full(&self) -> bool {
        self.arena.allocated_bytes() > MAX_BYTES
    }

    /// Goes one level deeper, unless that passes a limit.
    pub(super) fn nested(
        &mut self,
        site: Site<'a>,
        step: impl FnOnce(&mut Self) -> Shape<'a>,
    ) -> Shape<'a> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH || self.is_full() {
            self.seen.is_partial = true;
            self.seen.stopped_at.get_or_insert(site);
            return Shape::Unknown;
        }
        self.depth += 1;
        let shape = step(self);
        self.depth -= 1;
        shape
    }

    pub(super) fn include(
        &mut self,
        frame: &Frame<'a>,
        extent: Extent,
        name: Shape<'a>,
        dot: Shape<'a>,
    ) -> Shape<'a> {
        // Of several names, some may belong to paths that never lead here.
        let is_sure = frame.is_sure && name.is_literal();
        self.map_each(name, |reader, name| {
            let Shape::Text(name) = name else { return reader.include_computed(name, dot) };
            let Some(helper) = reader.helpers.get(name) else {
                let site = Some(frame.site(extent)).filter(|_| is_sure && frame.unit.is_own);
                return reader.include_absent(name, site, dot);
            };
            reader.seen.called.insert(name);
            let unit = super::helpers::unit(reader.arena, helper.chart, helper.file);
            let mut inner = Frame::new(unit, frame.scope, is_sure);
            inner.caller = if frame.unit.is_own { Some(frame.site(extent)) } else { frame.caller };
            reader.run(inner, helper.body(), dot)
        })
    }

    fn include_computed(&mut self, name: Shape<'a>, dot: Shape<'a>) -> Shape<'a> {
        let text = if let Shape::Pattern(text) = name { text } else { b"" };
        let unknown = UNKNOWN.as_bytes();
        let start = memchr::memmem::find(text, unknown).map_or(text, |at| &text[..at]);
        let end =
            memchr::memmem::rfind(text, unknown).map_or(text, |at| &text[at + unknown.len()..]);
        self.seen.computed_names.push((start, end));
        self.release(dot);
        Shape::Scalar
    }

    fn include_absent(
        &mut self,
        name: &'a [u8],
        site: Option<Site<'a>>,
        dot: Shape<'a>,
    ) -> Shape<'a> {
        let root = self.scopes[0].0;
        if *self.may_define.entry(name).or_insert_with(|| root.may_define(name)) {
            self.release_with_roots(dot);
        } else {
            self.release(dot);
            self.seen.failed_calls.extend(site.map(|site| (name, site)));
        }
        Shape::Scalar
    }

    /// Like [`Self::release`], for a taker that may look into `.Values` too.
    pub(super) fn release_with_roots(&mut self, shape: Shape<'a>) {
        self.release(shape);
        shape.each_within(&mut |part| {
            if let Shape::Object(Object::Root, scope) = part {
                self.release(Shape::Setting(self.scopes[scope].1));
            }
        });
    }
}
