//! Looking into a value: fields, keys, items and methods.

use helm::{RELEASE_FIELDS, ROOT_FIELDS};
use source::Extent;
use template::ast::Operand;

use super::frame::Frame;
use super::reader::Reader;
use super::shape::{Object, ScopeId, Shape};
use super::{Holder, KeyId, Misread, Site};

const MAX_KEY_DEPTH: usize = 64;

impl<'a> Reader<'a> {
    /// Follows `fields` of an operand.
    pub(super) fn fields(
        &mut self,
        frame: &Frame<'a>,
        mut shape: Shape<'a>,
        operand: &Operand,
        fields: &[Extent],
    ) -> Shape<'a> {
        let site = frame.site(operand.extent);
        for (index, &field) in fields.iter().enumerate() {
            let (name, goes_on) = (site.text_at(field), index + 1 < operand.fields.len());
            self.note_use(frame.text(field), shape);
            let mut inner = self.select(frame, shape, name);
            if frame.is_sure
                && let Some(holder) = self.lacks(shape, name, inner, goes_on)
                && (frame.unit.is_own || frame.caller.is_some())
            {
                let is_fatal = goes_on || holder == Holder::Scalar;
                self.seen.misreads.push(Misread {
                    site,
                    field,
                    holder,
                    is_fatal,
                    caller: frame.caller,
                    switch: self.switch,
                });
                // What follows from the fault is no further fault, and the value is still meant.
                if holder == Holder::Dict || name == "Values" {
                    inner = self.select(frame, Shape::Unknown, name);
                }
            }
            shape = inner;
        }
        if !fields.is_empty() {
            self.note_read(frame, site, shape);
        }
        shape
    }

    /// What the holder is, if it has no field `name` and that may be a fault.
    fn lacks(
        &self,
        holder: Shape<'a>,
        name: &str,
        found: Shape<'a>,
        goes_on: bool,
    ) -> Option<Holder> {
        match (holder, found) {
            (Shape::Object(Object::Root, _), _) if !ROOT_FIELDS.contains(&name) => {
                Some(Holder::Root)
            }
            (Shape::Object(Object::Release, _), Shape::Unknown) => Some(Holder::Release),
            (Shape::Dict(_), Shape::Nil) if goes_on => Some(Holder::Dict),
            (Shape::Setting(holder), Shape::Setting(key))
                if goes_on && holder != key && !self.keys[key].is_declared() =>
            {
                Some(Holder::Setting(holder))
            }
            (Shape::Choice(_, parts), _) if goes_on && ROOT_FIELDS.contains(&name) => {
                let lacks = |&part: &Shape| match part {
                    Shape::Setting(key) => self.keys[key].is_item.then_some(Holder::Setting(key)),
                    _ => part.is_scalar().then_some(Holder::Scalar),
                };
                parts.iter().map(lacks).collect::<Option<Vec<_>>>()?.into_iter().min()
            }
            _ => holder.is_scalar().then_some(Holder::Scalar),
        }
    }

    /// Records the read of a key, unless the operand may be something else too.
    pub(super) fn note_read(&mut self, frame: &Frame<'a>, site: Site<'a>, shape: Shape<'a>) {
        let mut found = shape.alternatives().iter().filter(|&&part| part != Shape::Nil);
        if let (Some(&Shape::Setting(key)), None) = (found.next(), found.next())
            && frame.is_evidence()
        {
            self.seen.reads.push((key, site));
        }
    }

    /// Records that a template takes either the settings in `these` or those in `those`.
    pub(super) fn note_stand_ins(&mut self, these: &[KeyId], those: &[KeyId]) {
        for (keys, others) in [(these, those), (those, these)] {
            for &absent in keys.iter().filter(|&&key| !self.keys[key].is_declared()) {
                self.seen.stand_ins.extend(others.iter().map(|&other| (absent, other)));
            }
        }
    }

    /// The same for values of which a function picks one.
    pub(super) fn note_choice(&mut self, choice: Shape<'a>) {
        let mut keys = Vec::new();
        choice.each_setting(&mut |key| keys.push(key));
        self.note_stand_ins(&keys, &keys);
    }

    pub(super) fn select(
        &mut self,
        frame: &Frame<'a>,
        holder: Shape<'a>,
        name: &'a str,
    ) -> Shape<'a> {
        match holder {
            Shape::Setting(key) if self.keys[key].is_scope && name == "AsMap" => holder,
            Shape::Setting(key)
                if self.keys[key].is_scope && name == "YAML"
                    || self.keys[key].depth > MAX_KEY_DEPTH =>
            {
                self.release(holder);
                Shape::Unknown
            }
            Shape::Setting(key) => {
                let child = self.keys.child(key, name);
                self.keys[child].is_read = true;
                Shape::Setting(child)
            }
            Shape::Object(object, scope) => self.built_in(object, scope, name),
            Shape::Dict(entries) => {
                let entry = entries.iter().rev().find(|(key, _)| *key == name.as_bytes());
                let found = entry.map_or(Shape::Nil, |&(_, shape)| shape);
                if self.changes_dicts { self.either(found, Shape::Unknown) } else { found }
            }
            Shape::Choice(..) => {
                self.map_each(holder, |reader, part| reader.select(frame, part, name))
            }
            Shape::Nil => Shape::Nil,
            // A root that the reader lost track of.
            Shape::Unknown if name == "Values" => {
                self.either(Shape::Setting(self.scopes[frame.scope].1), Shape::Unknown)
            }
            _ => Shape::Unknown,
        }
    }

    fn built_in(&mut self, object: Object, scope: ScopeId, name: &str) -> Shape<'a> {
        let (instance, values) = self.scopes[scope];
        match (object, name) {
            (Object::Root, "Values") => Shape::Setting(values),
            (Object::Root, "Chart") => Shape::Object(Object::Chart, scope),
            (Object::Root, "Files") => Shape::Object(Object::Files, scope),
            (Object::Root, "Release") => Shape::Object(Object::Release, scope),
            (Object::Root, "Subcharts") => Shape::Object(Object::Subcharts, scope),
            (Object::Root, "Template") => Shape::Object(Object::Template, scope),
            (Object::Chart, "Name") => Shape::Text(instance.name.as_bytes()),
            (Object::Release, _) if RELEASE_FIELDS.contains(&name) => Shape::Scalar,
            (Object::Template, "BasePath") => Shape::Text(
                self.arena.alloc_str(&[instance.path, "/templates"].concat()).as_bytes(),
            ),
            (Object::Subcharts, _) => {
                // A subchart that is off is not there.
                let root =
                    self.subchart(scope, name.as_bytes()).map(|at| Shape::Object(Object::Root, at));
                root.map_or(Shape::Unknown, |root| self.either(root, Shape::Nil))
            }
            _ => Shape::Unknown,
        }
    }

    /// The entry or item under a key that a function is given.
    pub(super) fn index(
        &mut self,
        frame: &Frame<'a>,
        holder: Shape<'a>,
        key: Shape<'a>,
    ) -> Shape<'a> {
        self.map_each(key, |reader, key| match (holder, key) {
            (_, Shape::Text(name)) => {
                reader.select(frame, holder, std::str::from_utf8(name).unwrap_or_default())
            }
            (Shape::List(items), Shape::Int(index)) => {
                items.get(index as usize).copied().unwrap_or(Shape::Unknown)
            }
            _ => {
                let item = reader.any_item(holder);
                // A computed key may well be absent.
                if matches!(item, Shape::Setting(_)) {
                    item
                } else {
                    reader.either(item, Shape::Unknown)
                }
            }
        })
    }

    pub(super) fn any_item(&mut self, holder: Shape<'a>) -> Shape<'a> {
        self.map_each(holder, |reader, holder| {
            let parts: Vec<Shape> = match holder {
                Shape::Setting(key) => {
                    let item = reader.keys.any_child(key);
                    reader.keys[item].is_read = true;
                    return Shape::Setting(item);
                }
                Shape::Object(Object::Subcharts, scope) => {
                    let names = reader.scopes[scope].0.children.iter().map(|child| child.name);
                    names.map(|name| reader.built_in(Object::Subcharts, scope, name)).collect()
                }
                Shape::Items(item) => return *item,
                Shape::Nil => return Shape::Nil,
                Shape::List(items) => items.to_vec(),
                Shape::Dict(entries) => entries.iter().map(|&(_, shape)| shape).collect(),
                _ => return Shape::Unknown,
            };
            let any = parts.into_iter().reduce(|all, part| reader.either(all, part));
            any.unwrap_or(Shape::Unknown)
        })
    }

    /// An operand with arguments, such as `.Files.Get "name"`.
    pub(super) fn method(
        &mut self,
        frame: &Frame<'a>,
        start: Shape<'a>,
        operand: &Operand,
        arguments: &[Shape<'a>],
    ) -> Shape<'a> {
        arguments.iter().for_each(|&argument| self.release(argument));
        let Some((&name, way)) = operand.fields.split_last() else {
            self.release(start);
            return Shape::Unknown;
        };
        match (self.fields(frame, start, operand, way), frame.text(name), arguments) {
            (Shape::Object(Object::Files, scope), b"Get", &[Shape::Text(path)]) => {
                let files = &self.scopes[scope].0.chart.files;
                let found = files.iter().position(|(name, _)| name.as_bytes() == path);
                found.map_or(Shape::Scalar, |file| Shape::File(scope, file))
            }
            (receiver, ..) => {
                self.release(receiver);
                Shape::Unknown
            }
        }
    }
}
