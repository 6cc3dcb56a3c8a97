//! The tree of keys under `.Values`: where each is written, and what templates do with it.

use std::cell::OnceCell;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use helm::{Chart, Instance};
use rustc_hash::FxHashMap;
use source::{SourceFile, Span};
use value::Arena;
use yaml::Node;

/// The name of the key that stands for any item of a list, or any entry of a map.
const ANY: &str = "*";
const MAX_DEFAULTS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KeyId(u32);

/// A value in a values.yaml.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub node: Node<'a>,
    pub file: &'a Arc<SourceFile>,
    /// Where its document starts in the file.
    offset: usize,
    pub is_own: bool,
}

impl<'a> Written<'a> {
    /// The documents of a chart's values.yaml, the winning one first.
    pub fn documents(chart: &'a Chart) -> impl Iterator<Item = Self> {
        chart.values.iter().flat_map(|values| {
            values.documents.iter().rev().map(|(offset, document)| Self {
                node: document.root(),
                file: &values.file,
                offset: *offset,
                is_own: chart.is_own,
            })
        })
    }

    pub fn with(self, node: Node<'a>) -> Self {
        Self { node, ..self }
    }

    /// Its items or the values of its entries.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let nodes = self.node.items().chain(self.node.entries().map(|(_, node)| node));
        nodes.map(move |node| self.with(node))
    }

    pub(super) fn span_of(self, range: Range<usize>) -> Span {
        Span::new(self.file, self.offset + range.start..self.offset + range.end)
    }

    pub fn key_span(self) -> Span {
        self.span_of(self.node.key().range())
    }

    /// It may err towards true.
    pub(super) fn has_templates(self) -> bool {
        let text = self.node.document().source().get(self.node.range()).unwrap_or_default();
        text.starts_with('*') || memchr::memmem::find(text.as_bytes(), b"{{").is_some()
    }
}

/// Whether a map's value has a YAML anchor, by which other keys may use it.
pub fn is_anchor(node: Node) -> bool {
    let after_key = node.document().source().get(node.key().range().end..).unwrap_or_default();
    after_key.trim_start_matches([':', ' ', '\n', '-']).starts_with('&')
}

/// Whether it or a value inside it is an anchor.
pub fn has_anchor(node: Node) -> bool {
    is_anchor(node) || node.entries().any(|(_, value)| has_anchor(value))
}

#[derive(Default)]
pub struct Key<'a> {
    pub parent: Option<KeyId>,
    pub name: &'a str,
    /// Its defaults, the winning one first.
    pub written: &'a [Written<'a>],
    pub children: Vec<KeyId>,
    pub depth: usize,
    is_unfolded: bool,
    /// It holds the values of a chart.
    pub is_scope: bool,
    /// That chart is a third party's.
    is_foreign: bool,
    /// It is, or lies below, an item of a list or an entry under a computed name.
    pub is_item: bool,
    has_templates: OnceCell<bool>,
    /// A template reads it, or something below it.
    pub is_read: bool,
    /// All that lies below it is read too.
    pub is_read_whole: bool,
    /// Some template allows for its absence.
    pub is_tested: bool,
    /// Some template says what to take in its absence, or asks whether it is there.
    pub has_fallback: bool,
    /// Some template passes it to `required`.
    pub is_required: bool,
    /// An `if` or a `with` of the user's own templates turns on it.
    pub is_guard: bool,
    /// A template, an import or a missing dependency may put anything here or below.
    pub is_open: bool,
    /// A comment, the schema or the README has it.
    pub is_documented: bool,
    /// A template tells the user who sets it about it, as one does with a key's old name.
    pub is_retired: bool,
}

impl<'a> Key<'a> {
    pub fn is_declared(&self) -> bool {
        !self.written.is_empty() || self.is_scope
    }

    pub fn is_known(&self) -> bool {
        self.is_declared() || self.is_documented
    }

    pub(super) fn has_templates(&self) -> bool {
        *self
            .has_templates
            .get_or_init(|| self.written.iter().any(|written| written.has_templates()))
    }

    pub fn is_any(&self) -> bool {
        self.name == ANY
    }

    pub fn default_value(&self) -> Option<Node<'a>> {
        self.written.first().map(|written| written.node)
    }
}

pub struct Keys<'a> {
    arena: &'a Arena,
    keys: Vec<Key<'a>>,
    by_name: FxHashMap<(KeyId, &'a str), KeyId>,
    /// Made when the reading is done.
    namesakes: OnceCell<FxHashMap<&'a str, Vec<KeyId>>>,
}

impl<'a> Keys<'a> {
    pub const TOP: KeyId = KeyId(0);
    /// All charts share it.
    pub const GLOBAL: KeyId = KeyId(1);

    pub(super) fn new(arena: &'a Arena, root: &'a Instance<'a>) -> Self {
        let (by_name, namesakes) = (FxHashMap::default(), OnceCell::new());
        let mut keys = Self { arena, keys: vec![Key::default()], by_name, namesakes };
        keys.entry(Self::TOP, "global");
        keys.read_from_above(Self::GLOBAL);
        keys.add_chart(Self::TOP, root);
        for instance in root.all() {
            keys.add_dependencies(instance);
        }
        keys
    }

    fn add_chart(&mut self, scope: KeyId, instance: &'a Instance<'a>) {
        self.by_name.insert((scope, "global"), Self::GLOBAL);
        self.add_defaults(scope, Written::documents(instance.chart));
        for dependency in instance.chart.metadata.dependencies() {
            let child = instance.child(dependency.key().as_bytes());
            for (from, _) in dependency.imports.iter().filter(|(_, to)| to == ".") {
                let tops = child.into_iter().flat_map(|child| Written::documents(child.chart));
                self.add_defaults(scope, tops.map(|top| top.with(top.node.at(from))));
            }
        }
        self[scope].is_scope = true;
        self[scope].is_foreign = !instance.chart.is_own;
        self[scope].is_open = instance.chart.values.as_ref().is_some_and(|file| file.is_broken);
        self.read_from_above(scope);
        self.unfold(scope);
        for child in instance.children {
            let key = self.child(scope, child.name);
            self.add_chart(key, child);
        }
    }

    /// Marks what Helm does with values for a chart's dependencies.
    fn add_dependencies(&mut self, instance: &Instance<'a>) {
        let scope = self.descend(Self::TOP, instance.scope.iter().copied());
        for dependency in instance.chart.metadata.dependencies() {
            for (from, to) in &dependency.imports {
                let path = [dependency.key()].into_iter().chain(from.split('.'));
                let source = self.descend(scope, path);
                self.read_from_above(source);
                self[source].is_read_whole = true;
                if to != "." {
                    let target = self.descend(scope, to.split('.'));
                    self[target].is_open = true;
                }
            }
            for path in dependency.condition.split(',').filter(|path| !path.is_empty()) {
                let key = self.descend(scope, path.trim().split('.'));
                self.read_from_above(key);
            }
            for tag in &dependency.tags {
                for top in [Self::TOP, scope] {
                    let key = self.descend(top, ["tags", tag]);
                    self.read_from_above(key);
                }
            }
            // It is not at hand, or has the wrong version, so that Helm ignores its alias.
            if instance.child(dependency.key().as_bytes()).is_none() {
                let key = self.child(scope, dependency.key());
                self[key].is_read_whole = true;
                self.read_from_above(key);
            }
        }
        for dependency in instance.missing() {
            let key = self.child(scope, dependency.key());
            self[key].is_open = true;
            self[Self::GLOBAL].is_read_whole = true;
            self[scope].is_open |= !dependency.imports.is_empty();
        }
    }

    /// Marks a key that Helm itself reads.
    fn read_from_above(&mut self, key: KeyId) {
        for key in self.ancestry(key).collect::<Vec<_>>() {
            (self[key].is_read, self[key].is_documented) = (true, true);
        }
    }

    fn add_defaults(&mut self, key: KeyId, more: impl Iterator<Item = Written<'a>>) {
        let more = more.filter(|written| !written.node.is_absent());
        let all = self[key].written.iter().copied().chain(more);
        let written = bumpalo::collections::Vec::from_iter_in(all, self.arena).into_bump_slice();
        self[key].written = written;
    }

    pub fn find(&self, parent: KeyId, name: &str) -> Option<KeyId> {
        self.by_name.get(&(parent, name)).copied()
    }

    fn entry(&mut self, parent: KeyId, name: &'a str) -> KeyId {
        let next = KeyId(self.keys.len() as u32);
        let id = *self.by_name.entry((parent, name)).or_insert(next);
        if id == next {
            let (is_item, depth) = (self[parent].is_item || name == ANY, self[parent].depth + 1);
            self.keys.push(Key { parent: Some(parent), name, is_item, depth, ..Key::default() });
            self[parent].children.push(id);
            if name == ANY {
                let above = self[parent].written;
                self.add_defaults(id, above.iter().flat_map(|written| written.parts()));
            }
        }
        id
    }

    /// Gives each entry of its defaults a key, once.
    fn unfold(&mut self, key: KeyId) {
        if std::mem::replace(&mut self[key].is_unfolded, true) {
            return;
        }
        for map in self[key].written {
            for (name, node) in map.node.entries().filter(|(name, _)| *name != ANY) {
                let child = self.entry(key, name);
                // One of a list's many items is enough to show that a key exists.
                if self[child].written.len() < MAX_DEFAULTS {
                    self.add_defaults(child, std::iter::once(map.with(node)));
                }
            }
        }
    }

    pub(super) fn child(&mut self, parent: KeyId, name: &'a str) -> KeyId {
        self.unfold(parent);
        self.entry(parent, name)
    }

    pub(super) fn any_child(&mut self, parent: KeyId) -> KeyId {
        self.child(parent, ANY)
    }

    pub(super) fn descend(&mut self, key: KeyId, path: impl IntoIterator<Item = &'a str>) -> KeyId {
        path.into_iter().fold(key, |key, name| self.child(key, name))
    }

    /// Gives every entry of the user's values.yaml files a key, so that they can be compared.
    pub(super) fn unfold_all(&mut self) {
        let mut key = Self::TOP;
        while (key.0 as usize) < self.keys.len() {
            if self[key].written.iter().any(|written| written.is_own) {
                self.unfold(key);
            }
            key.0 += 1;
        }
    }

    /// The keys of this name, at any level.
    pub fn named(&self, name: &str) -> &[KeyId] {
        let index = self.namesakes.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            (0..)
                .zip(&self.keys)
                .for_each(|(id, key)| index.entry(key.name).or_default().push(KeyId(id)));
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    /// The key, its parent, and so on up to the top.
    pub fn ancestry(&self, key: KeyId) -> impl Iterator<Item = KeyId> {
        std::iter::successors(Some(key), |&key| self[key].parent)
    }

    /// The values of the chart that the key belongs to.
    pub fn scope_of(&self, key: KeyId) -> KeyId {
        self.ancestry(key).find(|&key| self[key].is_scope).unwrap_or(Self::TOP)
    }

    /// Whether values.yaml lists what a map may hold, as opposed to leaving that to the user.
    pub fn lists_entries(&self, key: KeyId) -> bool {
        let is_filled = |written: &Written| written.node.is_map() && !written.node.is_empty();
        !self[key].is_item && key != Self::GLOBAL && self[key].written.iter().any(is_filled)
    }

    pub fn is_open(&self, key: KeyId) -> bool {
        self.ancestry(key).any(|key| self[key].is_open)
    }

    /// The keys by which templates read an entry of any of `maps`: by its name, or as any entry.
    pub fn readers(&self, maps: &[KeyId], name: &str) -> Vec<KeyId> {
        let keys = maps.iter().flat_map(|&map| [self.find(map, name), self.find(map, ANY)]);
        keys.flatten().filter(|&key| self[key].is_read).collect()
    }

    /// Whether no template can read the key, by any route.
    pub fn is_unread(&self, key: KeyId) -> bool {
        let mut readers = vec![Self::TOP];
        for name in self.names(Self::TOP, key) {
            if readers.iter().any(|&key| self[key].is_read_whole) {
                return false;
            }
            readers = self.readers(&readers, name);
        }
        readers.is_empty()
    }

    /// The names that lead from `above` down to `key`.
    pub fn names(&self, above: KeyId, key: KeyId) -> Vec<&'a str> {
        let below = self.ancestry(key).take_while(|&key| key != above && key != Self::TOP);
        let mut names: Vec<_> = below.map(|key| self[key].name).collect();
        names.reverse();
        names
    }

    /// Its path in the values of the nearest chart that the user can edit.
    pub fn own_path(&self, key: KeyId) -> String {
        let is_own_scope = |&above: &KeyId| self[above].is_scope && !self[above].is_foreign;
        self.path(self.ancestry(key).skip(1).find(is_own_scope).unwrap_or(Self::TOP), key)
    }

    /// As in `ingress.hosts[].name`.
    pub fn path(&self, above: KeyId, key: KeyId) -> String {
        self.names(above, key).join(".").replace(".*", "[]")
    }
}

impl<'a> Index<KeyId> for Keys<'a> {
    type Output = Key<'a>;

    fn index(&self, id: KeyId) -> &Key<'a> {
        &self.keys[id.0 as usize]
    }
}

impl IndexMut<KeyId> for Keys<'_> {
    fn index_mut(&mut self, id: KeyId) -> &mut Self::Output {
        &mut self.keys[id.0 as usize]
    }
}
