//! A schema's references to other documents, which are never fetched.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::Value as Json;

use crate::HelmVersion;

pub struct Reference {
    /// Without its fragment.
    pub written: String,
    url: String,
}

impl Reference {
    /// Why Helm cannot load it, on any machine.
    pub fn obstacle(&self, helm: HelmVersion) -> Option<&'static str> {
        let is_absolute = self.written.trim_start_matches("file:").starts_with('/');
        match self.url.split(':').next()? {
            "http" | "https" => None,
            // Helm 4 takes a URN to allow anything.
            "urn" if helm == HelmVersion::V4 => None,
            "file" if is_absolute => None,
            "file" => Some("it looks in the root of the file system, and not in the chart"),
            _ => Some("it loads only `http`, `https` and `file` URLs"),
        }
    }
}

/// Answers for any document outside the schema, and notes that it was asked for.
#[derive(Clone)]
pub struct Offline {
    /// Whether its answer allows any value, or none.
    allows: bool,
    asked: Rc<RefCell<Vec<String>>>,
}

impl boon::UrlLoader for Offline {
    fn load(&self, url: &str) -> Result<Json, Box<dyn std::error::Error>> {
        self.asked.borrow_mut().push(url.to_owned());
        Ok(self.allows.into())
    }
}

impl Offline {
    pub fn new(allows: bool) -> Self {
        Self { allows, asked: Rc::default() }
    }

    /// The documents that were asked for, each with the one of `written` that names it.
    pub fn references(&self, written: &[String]) -> Vec<Reference> {
        let reference = |url: String| {
            let named = written.iter().filter(|it| may_name(it, &url)).max_by_key(|it| it.len());
            Reference { written: named.unwrap_or(&url).clone(), url }
        };
        let mut urls = self.asked.take();
        urls.sort();
        urls.into_iter().map(reference).collect()
    }
}

fn may_name(reference: &str, url: &str) -> bool {
    url.ends_with(reference.trim_start_matches("file:").trim_start_matches(['.', '/']))
}

/// Points each `$ref` into another document at that document as a whole, since an empty stand-in
/// has no parts. Gives those documents as they are written.
pub fn to_whole_documents(schema: &mut Json) -> Vec<String> {
    let (mut own, mut others) = (vec![super::URL.to_owned()], Vec::new());
    each_text(schema, "$id", &mut |id| own.push(id.trim_end_matches('#').to_owned()));
    each_text(schema, "$ref", &mut |reference| {
        let document = reference.split('#').next().unwrap_or_default();
        let is_own = |id: &String| {
            let name = document.trim_start_matches("./");
            id.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        if !document.is_empty() && !own.iter().any(is_own) {
            reference.truncate(document.len());
            others.push(reference.clone());
        }
    });
    others
}

fn each_text(json: &mut Json, keyword: &str, visit: &mut impl FnMut(&mut String)) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| each_text(item, keyword, visit)),
        Json::Object(entries) => {
            for (key, value) in entries {
                match value {
                    Json::String(text) if key == keyword => visit(text),
                    _ => each_text(value, keyword, visit),
                }
            }
        }
        _ => {}
    }
}
