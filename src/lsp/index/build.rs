//! Gathers the occurrences from values files, Chart.yaml and the reading of the templates.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;
use helm::{Instance, Renderer, ValuesFile};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{SourceFile, Span};
use value::Arena;
use yaml::Node;

use super::{ANY, Index, KeyPath, Occurrence, Role, Symbol, shared_globals};
use crate::gitops::Release;
use crate::reading::{self, Keys, Meaning, Reading, Written};

pub fn index(renderer: Renderer, release: Option<&Release>) -> Index {
    let (arena, parsed) = (Arena::new(), reading::Parsed::default());
    let reading = reading::read_with_uses(&arena, &parsed, &renderer);
    let instances = reading.root.all();
    let scopes: Vec<_> = instances[1..].iter().map(|it| scope_of(it)).collect();
    let mut builder = Builder {
        scopes: &scopes,
        release,
        texts: BTreeMap::new(),
        known: FxHashSet::default(),
        occurrences: Vec::new(),
    };
    for instance in instances {
        instance
            .chart
            .values
            .iter()
            .for_each(|values| builder.add_values(values, scope_of(instance), Role::Definition));
        builder.add_chart(instance, &reading);
    }
    renderer
        .given
        .files
        .iter()
        .for_each(|values| builder.add_values(values, Vec::new(), Role::Alternative));
    let other_fields = builder.add_uses(&reading);
    let text = |bytes: &[u8]| bytes.to_str_lossy().into_owned();
    let computed_names =
        reading.seen.computed_names.iter().map(|(start, end)| (text(start), text(end))).collect();
    let (occurrences, is_cut_short) = (builder.occurrences, reading.seen.stopped_at.is_some());
    drop(reading);
    Index { renderer, occurrences, other_fields, computed_names, is_cut_short, scopes }
}

pub fn scope_of(instance: &Instance) -> Vec<String> {
    instance.scope.iter().map(|&name| name.to_owned()).collect()
}

/// Text that may hold actions: a whole file, or a string of a document at some offset in it.
struct Text<'a> {
    bytes: &'a [u8],
    file: &'a Arc<SourceFile>,
    scalar: Option<(usize, Node<'a>)>,
}

struct Builder<'a> {
    scopes: &'a [Vec<String>],
    release: Option<&'a Release>,
    /// By their addresses.
    texts: BTreeMap<usize, Text<'a>>,
    known: FxHashSet<(Symbol, *const SourceFile, usize)>,
    occurrences: Vec<Occurrence>,
}

impl<'a> Builder<'a> {
    fn add(&mut self, symbol: Symbol, role: Role, span: Span) {
        // A release's values may have been printed from a part of an object.
        let mut values = self.release.iter().flat_map(|release| &release.values);
        let span = values
            .find_map(|values| values.locate(&span))
            .map_or(span.clone(), |it| narrowed(it, span.text()));
        if self.known.insert((symbol.clone(), Arc::as_ptr(&span.file), span.range.start)) {
            self.occurrences.push(Occurrence { symbol, role, span });
        }
    }

    fn add_value(&mut self, path: Vec<String>, role: Role, span: Span) {
        self.add(Symbol::Value(shared_globals(self.scopes, path).into()), role, span);
    }

    fn add_text(&mut self, text: Text<'a>) {
        self.texts.insert(text.bytes.as_ptr().addr(), text);
    }

    /// Where a part of one of the texts is written.
    fn place(&self, name: &[u8]) -> Option<Span> {
        let address = name.as_ptr().addr();
        let (start, text) = self.texts.range(..=address).next_back()?;
        let part = Some(address - start..address - start + name.len())
            .filter(|it| it.end <= text.bytes.len())?;
        Some(text.scalar.map_or(Span::new(text.file, part.clone()), |(offset, node)| {
            span_in(text.file, offset, node.range_of(part))
        }))
    }

    fn add_values(&mut self, values: &'a ValuesFile, mut path: Vec<String>, role: Role) {
        for (offset, document) in values.documents.iter().rev() {
            self.add_node(document.root(), (&values.file, *offset), &mut path, role);
        }
    }

    fn add_node(
        &mut self,
        node: Node<'a>,
        at @ (file, offset): (&'a Arc<SourceFile>, usize),
        path: &mut Vec<String>,
        role: Role,
    ) {
        if node.text().contains("{{") {
            self.add_text(Text {
                bytes: node.text().as_bytes(),
                file,
                scalar: Some((offset, node)),
            });
        }
        for (name, child) in node.items().map(|item| (ANY, item)).chain(node.entries()) {
            path.push(name.to_owned());
            if node.is_map() {
                self.add_value(
                    path.clone(),
                    role,
                    span_in(file, offset, child.key().range_of(0..name.len())),
                );
            }
            self.add_node(child, at, path, role);
            path.pop();
        }
    }

    fn add_chart(&mut self, instance: &Instance<'a>, reading: &Reading<'a>) {
        let chart = instance.chart;
        if !instance.scope.is_empty() {
            self.add_value(scope_of(instance), Role::Subchart, chart.metadata.span.clone());
        }
        self.add_dependencies(instance);
        for file in chart
            .files
            .iter()
            .map(|(_, file)| file)
            .chain(chart.templates.iter().map(|it| &it.file))
        {
            self.add_text(Text { bytes: &file.bytes, file, scalar: None });
        }
        for template in &chart.templates {
            for define in &template.parsed().defines {
                let winner = reading.helpers.get(&define.name).and_then(|helper| helper.define);
                let role = if winner.is_some_and(|it| std::ptr::eq(it, define)) {
                    Role::Definition
                } else {
                    Role::Alternative
                };
                let action = &template.file.bytes[define.extent.range()];
                let start = define.extent.start as usize
                    + action.find_byteset(b"\"`").map_or(0, |at| at + 1);
                self.add(
                    helper(&define.name),
                    role,
                    Span::new(&template.file, start..start + define.name.len()),
                );
            }
            for name in reading::called_names(template) {
                self.place(name)
                    .into_iter()
                    .for_each(|span| self.add(helper(name), Role::Read, span));
            }
        }
    }

    /// Helm reads the values that a dependency's `condition` and `import-values` name.
    fn add_dependencies(&mut self, instance: &Instance) {
        let Some(file) = instance.chart.metadata.dependencies().first().map(|it| &it.span.file)
        else {
            return;
        };
        let Ok(document) = yaml::parse_first(&file.bytes) else { return };
        for dependency in document.root().get("dependencies").items() {
            let (own, mut sub) = (scope_of(instance), scope_of(instance));
            sub.push(
                dependency
                    .get("alias")
                    .as_str()
                    .unwrap_or(dependency.get("name").text())
                    .to_owned(),
            );
            let mut paths = vec![(dependency.get("condition"), own.clone())];
            for import in dependency.get("import-values").items() {
                let exported = [&sub[..], &["exports".into()]].concat();
                paths.extend([
                    (import, exported),
                    (import.get("child"), sub.clone()),
                    (import.get("parent"), own.clone()),
                ]);
            }
            for (node, scope) in paths {
                for dotted in node.text().split(',') {
                    let mut path = scope.clone();
                    for name in dotted.trim().split('.').filter(|name| !name.is_empty()) {
                        let start = name.as_ptr().addr() - node.text().as_ptr().addr();
                        path.push(name.to_owned());
                        self.add_value(
                            path.clone(),
                            Role::Read,
                            Span::new(file, node.range_of(start..start + name.len())),
                        );
                    }
                }
            }
        }
    }

    /// Gives [`Index::other_fields`].
    fn add_uses(&mut self, reading: &Reading<'a>) -> Vec<(Span, String)> {
        let (mut paths, mut other_fields) = (FxHashMap::<_, KeyPath>::default(), Vec::new());
        for found in reading.seen.uses.iter().flatten() {
            let Some(span) = self.place(found.name) else { continue };
            match found.meaning {
                Meaning::Helper => self.add(helper(found.name), Role::Read, span),
                Meaning::NoneBut(field) => other_fields.push((span, field.to_owned())),
                Meaning::Value(key) => {
                    let path = paths.entry(key).or_insert_with(|| {
                        let path: KeyPath = reading
                            .keys
                            .names(Keys::TOP, key)
                            .into_iter()
                            .map(str::to_owned)
                            .collect();
                        // An imported value is written under another path.
                        let own = &reading.keys[key];
                        let is_entry = |it: &&Written| !own.is_item && it.node.name() == own.name;
                        for written in own.written.iter().filter(is_entry) {
                            self.add(
                                Symbol::Value(path.clone()),
                                Role::Definition,
                                narrowed(written.key_span(), found.name),
                            );
                        }
                        path
                    });
                    self.add(Symbol::Value(path.clone()), Role::Read, span);
                }
            }
        }
        other_fields
    }
}

fn helper(name: &[u8]) -> Symbol {
    Symbol::Helper(name.to_str_lossy().into_owned())
}

fn span_in(file: &Arc<SourceFile>, offset: usize, range: Range<usize>) -> Span {
    Span::new(file, offset + range.start..offset + range.end)
}

/// The part of a span that holds the name, as it may have quotes.
fn narrowed(span: Span, name: &[u8]) -> Span {
    let start = span.text().find(name).map(|at| span.range.start + at);
    start.map_or(span.clone(), |start| Span::new(&span.file, start..start + name.len()))
}
