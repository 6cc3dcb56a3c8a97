//! Generated ConfigMaps and Secrets, and their hashes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};
use source::{SourceFile, Span};

use crate::layer::Step;
use crate::problem::{ProblemKind, Result};
use crate::resource::Resource;
use crate::tree::{Entry, Node, Tag, Text};

/// Longer base64 is broken into lines.
const LINE_LENGTH: usize = 70;

struct Pair {
    key: String,
    key_span: Span,
    value: Vec<u8>,
    value_span: Span,
}

impl Pair {
    /// From `KEY=VALUE`, which starts at `start` in `text`.
    fn of_line(line: &str, start: usize, text: &Text) -> Self {
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        let end = start + line.len();
        Self {
            key: key.to_owned(),
            key_span: text.span(start..start + key.len()),
            value: value.into(),
            value_span: text.span(if value.is_empty() { start } else { end - value.len() }..end),
        }
    }

    fn of_literal(literal: &Node) -> Result<Self> {
        if literal.text().find('=').is_none_or(|at| at == 0) {
            return Err(ProblemKind::Generator.at(&literal.span, "a literal must be `KEY=VALUE`"));
        }
        let mut pair = Self::of_line(literal.text(), 0, &Text::of_string(literal));
        if let [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] = &pair.value[..] {
            pair.value = inner.to_vec();
        }
        Ok(pair)
    }
}

impl Step<'_, '_> {
    pub fn generate(&mut self) {
        let own = &self.folder.kustomization;
        for (key, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            for entry in own.items_at(key) {
                let generated = self.generate_one(kind, entry, own.get("generatorOptions"));
                self.or_partial(generated);
            }
        }
        self.inflate_charts();
        for config in self.plugins("generators") {
            let generated = self.run_generator(config);
            self.or_partial(generated);
        }
    }

    pub fn generate_one(&mut self, kind: &str, entry: &Node, shared: Option<&Node>) -> Result<()> {
        let Some(name) = entry.given("name") else {
            return Err(ProblemKind::Generator.at(&entry.span, "a generator needs a `name`"));
        };
        let span = &name.span;
        let options = || shared.into_iter().chain(entry.get("options"));
        let head = [("apiVersion", "v1"), ("kind", kind)];
        let mut resource =
            Resource::new(Node::map(head.map(|(key, it)| (key, Node::string(it, span))), span));
        resource.set_meta("name", Some(name.clone()));
        resource.set_meta("namespace", entry.given("namespace").cloned());
        for key in ["labels", "annotations"] {
            resource.set_meta(key, overlay(options().filter_map(|options| options.get(key))));
        }
        let node = &mut resource.node;
        if let Some(options) = options().find(|options| options.flag("immutable")) {
            let span = options.span_at("immutable");
            node.set("immutable", span, Node::scalar("true", Tag::Bool, span));
        }
        if kind == "Secret" {
            let default = Node::string("Opaque", span);
            node.set("type", span, entry.given("type").cloned().unwrap_or(default));
            node.set("data", span, Node::map([], span));
        }
        for pair in self.pairs(entry) {
            self.builder.spend(node.get("data").map_or(0, Node::search_weight), span)?;
            self.add_pair(node, pair, span);
        }
        resource.notes.is_generated = true;
        resource.notes.needs_hash = !options().any(|options| options.flag("disableNameSuffixHash"));
        resource.origin = self.origin_of_generator(&format!("{kind}Generator"));
        self.absorb(resource, entry.text_at("behavior"))
    }

    pub fn origin_of_generator(&self, kind: &str) -> String {
        let file = self.folder.kustomization.span.file.path.rsplit('/').next().unwrap_or_default();
        let path = self.folder.relative_to_root(file);
        let by = format!("configuredBy:\n  apiVersion: builtin\n  kind: {kind}\n");
        format!("configuredIn: {}\n{by}", path.display())
    }

    fn pairs(&mut self, entry: &Node) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for name in entry.items_at("envs").iter().chain(entry.given("env")) {
            let read = self.env_file(name, &mut pairs);
            self.builder.attempt(read);
        }
        for literal in entry.items_at("literals") {
            pairs.extend(self.builder.attempt(Pair::of_literal(literal)));
        }
        for source in entry.items_at("files") {
            let read = self.whole_file(source);
            pairs.extend(self.builder.attempt(read).flatten());
        }
        pairs
    }

    fn env_file(&mut self, name: &Node, pairs: &mut Vec<Pair>) -> Result<()> {
        let read = self.builder.read(&self.folder.path, name.text(), &name.span);
        let Some(file) = read.map(|(path, bytes)| SourceFile::new(path, bytes)) else {
            return Ok(());
        };
        let content = str::from_utf8(&file.bytes).map_err(|_| {
            ProblemKind::Generator.at(&name.span, source::encoding_fault(&file.bytes))
        })?;
        let (text, mut start) = (Text::of_file(&file), 0);
        for whole in content.split('\n') {
            let line = whole.strip_suffix('\r').unwrap_or(whole);
            let rest = line.trim_start();
            if !rest.is_empty() && !rest.starts_with(['#', '=']) {
                self.builder.spend(2, &name.span)?;
                pairs.push(Pair::of_line(rest, start + line.len() - rest.len(), &text));
            }
            start += whole.len() + 1;
        }
        Ok(())
    }

    /// `None` if the file could not be read, which is logged.
    fn whole_file(&mut self, source: &Node) -> Result<Option<Pair>> {
        let text = source.text();
        let base = text.rsplit('/').next().unwrap_or_default();
        let (key, name) = text.split_once('=').unwrap_or((base, text));
        if key.is_empty() || name.is_empty() || name.contains('=') {
            return Err(ProblemKind::Generator.at(&source.span, "a file is `PATH` or `KEY=PATH`"));
        }
        Ok(self.builder.read(&self.folder.path, name, &source.span).map(|(path, value)| {
            let value_span = Span::new(&SourceFile::new(path, value.clone()), 0..value.len());
            Pair { key: key.to_owned(), key_span: source.span.clone(), value, value_span }
        }))
    }

    fn add_pair(&mut self, object: &mut Node, pair: Pair, generator: &Span) {
        let tables = ["data", "binaryData"].map(|field| object.get(field));
        if let Some(first) = tables.into_iter().flatten().find_map(|table| table.entry(&pair.key)) {
            let message = format!("the key `{}` is generated twice", pair.key);
            let problem = ProblemKind::Generator.at(&pair.key_span, message);
            return self.builder.refuse(problem.with_label(&first.span, "it is here too"));
        }
        let is_secret = object.text_at("kind") == "Secret";
        let (field, text) = match String::from_utf8(pair.value) {
            Ok(text) if !is_secret => ("data", text),
            Ok(text) if self.builder.is_opaque(&text) => ("data", crate::UNKNOWN_WORD.into()),
            Ok(text) => ("data", encode(text.as_bytes())),
            Err(raw) => (if is_secret { "data" } else { "binaryData" }, encode(raw.as_bytes())),
        };
        if let Some(table) = object.ensure(field, || Node::map([], generator)) {
            table.set_plain(&pair.key, &pair.key_span, Node::string(text, &pair.value_span));
        }
    }

    /// Adds a generated object, or lets it take the place of the one that it names.
    pub fn absorb(&mut self, mut new: Resource, behavior: &str) -> Result<()> {
        let (id, span) = (new.id(), new.name_span());
        let takes_over = matches!(behavior, "merge" | "replace");
        let Some(index) = self.find_one(id, span)? else {
            if takes_over {
                let message = format!("there is no {id} to {behavior}");
                self.refuse_missing(id.name, ProblemKind::NoTarget.at(span, message));
            }
            self.layer.resources.push(new);
            return Ok(());
        };
        let old = &mut self.layer.resources[index];
        if !takes_over {
            let help = "give the generator `behavior: merge` or `behavior: replace`";
            let mut problem = new.clash(old);
            problem.help = new.notes.is_generated.then(|| help.to_owned());
            return Err(problem);
        }
        for key in ["labels", "annotations"] {
            new.set_meta(key, overlay(old.meta(key).into_iter().chain(new.meta(key))));
        }
        for key in ["name", "namespace"] {
            new.set_meta(key, old.meta(key).cloned());
        }
        if behavior == "merge" {
            for key in ["data", "binaryData"] {
                let own = new.node.remove(key).map(|entry| entry.value);
                if let Some(table) = overlay(old.node.get(key).into_iter().chain(&own)) {
                    new.node.set(key, &table.span.clone(), table);
                }
            }
        } else {
            old.origin = new.origin;
        }
        old.notes.needs_hash &= new.notes.needs_hash;
        old.node = new.node;
        Ok(())
    }

    pub fn add_hashes(&mut self) {
        for resource in self.layer.resources.iter_mut().filter(|it| it.notes.needs_hash) {
            let name = format!("{}-{}", resource.name(), hash(&resource.node));
            resource.remember_id();
            resource.meta_mut("name").into_iter().for_each(|field| field.rewrite(name.clone()));
        }
    }
}

/// Maps of strings as one, in which the last wins. `None` if that is empty.
fn overlay<'n>(tables: impl Iterator<Item = &'n Node>) -> Option<Node> {
    let mut all = None;
    for table in tables {
        for Entry { key, span, value, .. } in table.entries() {
            let text = if value.is_null() { "" } else { value.text() };
            let all = all.get_or_insert_with(|| Node::map([], &table.span));
            all.remove(key);
            all.set_plain(key, span, Node::string(text, &value.span));
        }
    }
    all
}

fn encode(bytes: &[u8]) -> String {
    let encoded = STANDARD.encode(bytes);
    if encoded.len() < LINE_LENGTH {
        return encoded;
    }
    encoded
        .as_bytes()
        .chunks(LINE_LENGTH)
        .map(|line| String::from_utf8_lossy(line) + "\n")
        .collect()
}

fn hash(object: &Node) -> String {
    /// Hexadecimal digits, with those swapped that might spell a word.
    const DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";
    let blank = Node::string("", &object.span);
    let field = |key| (key, object.get(key).unwrap_or(&blank).clone());
    let is_secret = object.text_at("kind") == "Secret";
    // The name does not count, but its key does.
    let mut fields = vec![field("kind"), ("name", blank.clone()), field("data")];
    fields.extend(is_secret.then(|| field("type")));
    let further = field(if is_secret { "stringData" } else { "binaryData" });
    fields.extend(further.1.is_map().then_some(further));
    let digest = Sha256::digest(Node::map(fields, &object.span).to_json_text(false));
    let halves = digest[..5].iter().flat_map(|byte| [byte >> 4, byte & 15]);
    halves.map(|half| char::from(DIGITS[usize::from(half)])).collect()
}
