//! Templates inside values and files, which `tpl` runs.

use std::sync::Arc;

use memchr::memmem::find;
use source::{Extent, SourceFile};
use value::Value;

use super::frame::Frame;
use super::keys::Written;
use super::reader::Reader;
use super::shape::{ScopeId, Shape};
use super::{Home, Unit};

/// Whether a text that may never be given to `tpl` would use the chart if it were.
fn uses_chart(text: &[u8]) -> bool {
    find(text, b"{{").is_some()
        && [&b".Values"[..], b"include ", b"template "]
            .iter()
            .any(|word| find(text, word).is_some())
}

/// Visits the strings in a value that hold templates.
fn each_template<'a>(written: Written<'a>, visit: &mut impl FnMut(&'a [u8], Written<'a>)) {
    if written.node.text().contains("{{") {
        visit(written.node.text().as_bytes(), written);
    }
    written.parts().for_each(|part| each_template(part, visit));
}

impl<'a> Reader<'a> {
    /// `tpl`
    pub(super) fn expand(
        &mut self,
        frame: &Frame<'a>,
        extent: Extent,
        text: Shape<'a>,
        dot: Shape<'a>,
    ) -> Shape<'a> {
        // The user may give other text, which may read anything in the dot.
        self.release(text);
        self.release(dot);
        let mut units = Vec::new();
        text.each(&mut |part| match part {
            Shape::Setting(key) | Shape::Shown(key) if self.keys[key].has_templates() => {
                // A loop may pass just some of its items.
                let is_sure = !self.keys[key].is_item;
                for (layer, &written) in self.keys[key].written.iter().enumerate() {
                    each_template(written, &mut |text, written| {
                        let unit =
                            Unit { text, home: Home::Scalar(written), is_own: written.is_own };
                        units.push((unit, is_sure && layer == 0));
                    });
                }
            }
            Shape::File(scope, index) => {
                let chart = self.scopes[scope].0.chart;
                let file = &chart.files[index].1;
                units.push((
                    Unit { text: &file.bytes, home: Home::File(file), is_own: chart.is_own },
                    true,
                ));
            }
            Shape::Text(text) | Shape::Pattern(text) if uses_chart(text) => {
                units.push((self.homeless(text), false));
            }
            _ => {}
        });
        for (unit, is_sure) in units {
            let mut inner =
                Frame::new(self.arena.alloc(unit), frame.scope, frame.is_sure && is_sure);
            inner.caller = if frame.unit.is_own { Some(frame.site(extent)) } else { frame.caller };
            self.read_text(inner, Some(dot));
        }
        Shape::Scalar
    }

    /// For text that stands in no file as it is. Nothing is reported in it.
    fn homeless(&self, text: &'a [u8]) -> Unit<'a> {
        let file: &'a Arc<SourceFile> = &self.scopes[0].0.chart.metadata.span.file;
        Unit { text, home: Home::File(file), is_own: false }
    }

    fn read_text(&mut self, frame: Frame<'a>, dot: Option<Shape<'a>>) {
        let (unit, scope, cache) = (frame.unit, frame.scope, &self.parsed.0);
        self.expanded.insert(unit.text.as_ptr());
        let template = cache.get(unit.text).unwrap_or_else(|| {
            cache.insert(unit.text.to_vec(), Box::new(template::parse(unit.text, self.library)))
        });
        for define in &template.defines {
            if self.seen.embedded_helpers.insert(&define.name) {
                self.guess(Frame::new(unit, scope, false), &define.body);
            }
        }
        match dot {
            Some(dot) => drop(self.run(frame, &template.body, dot)),
            None => self.guess(frame, &template.body),
        }
    }

    /// Reads the templates in values and files that the reader did not see go through `tpl`.
    pub(super) fn read_unexpanded(&mut self, scope: ScopeId) {
        let chart = self.scopes[scope].0.chart;
        let is_prose = |name: &str| name.ends_with(".md") || name.ends_with(".md.gotmpl");
        let files =
            chart.files.iter().filter(|(name, _)| !is_prose(name) && !name.starts_with("crds/"));
        let mut texts: Vec<&[u8]> = files.map(|(_, file)| &file.bytes[..]).collect();
        for document in Written::documents(chart).filter(|document| document.has_templates()) {
            each_template(document, &mut |text, _| texts.push(text));
        }
        for text in texts {
            if !self.expanded.contains(&text.as_ptr()) && uses_chart(text) {
                self.read_text(
                    Frame::new(self.arena.alloc(self.homeless(text)), scope, false),
                    None,
                );
            }
        }
    }

    /// Reads the templates in the user's values, which may use keys of the user's own making.
    pub(super) fn read_given(&mut self, value: Value<'a>, scope: ScopeId) {
        if let Some(text) = value.as_bytes().filter(|text| uses_chart(text)) {
            for scope in [0, scope] {
                self.read_text(
                    Frame::new(self.arena.alloc(self.homeless(text)), scope, false),
                    None,
                );
            }
        }
        value.as_list().into_iter().flatten().for_each(|&item| self.read_given(item, scope));
        for (name, value) in value.as_map().into_iter().flat_map(|map| map.iter()) {
            self.read_given(value, self.subchart(scope, name).unwrap_or(scope));
        }
    }
}
