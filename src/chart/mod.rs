//! Charts: loading them, merging their values, and rendering them as Helm does.

mod archive;
mod assignment;
pub mod blame;
mod capabilities;
mod chart_yaml;
pub mod documents;
mod files;
mod functions;
mod given;
mod glob;
mod host;
mod ignore;
mod install;
mod instance;
mod load;
mod merge;
mod metadata;
mod objects;
mod output;
mod render;
mod replay;
mod repository;
mod schema;
mod serializers;
mod set;
pub mod trail;
mod tree;
mod values_file;

pub use assignment::{Assignment, Key, KeyPath};
pub use capabilities::Capabilities;
pub use functions::library;
pub use given::Given;
pub use install::{HelmVersion, Install, SetKind};
pub use instance::Instance;
pub use load::{Loaded, load};
pub use metadata::Metadata;
pub use objects::{RELEASE_FIELDS, ROOT_FIELDS};
pub use output::{OutputOptions, template};
pub use render::{Render, RenderedFile, Renderer, Request};
pub use schema::to_json;
pub use tree::{Chart, TemplateFile};
pub use values_file::{ValuesFile, yaml_problem};

use crate::diagnostic::{Finding, Severity};
use crate::source::Span;

/// A fault in the make-up of a chart, which stops Helm from loading it.
fn problem(span: Span, message: impl Into<String>) -> Finding {
    Finding::new("chart-metadata", Severity::Error, span, message)
}
