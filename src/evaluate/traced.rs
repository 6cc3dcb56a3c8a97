//! What the rules may ask of a traced range, in a form that outlives its render.

use helm::KeyPath;
use template::{Source, Strand};
use value::{Builtin, Giver, Marks};
use yaml::Node;

use super::grounds::setting;
use crate::rules::TextSources;

#[derive(Default)]
pub struct Traced {
    /// But for the fields that depend on more than this range.
    pub sources: TextSources,
    pub given: Vec<KeyPath>,
    /// A part of it could not be followed to its source.
    pub is_computed: bool,
    /// The paths of the templates that its random parts passed.
    pub drawn_in: Vec<String>,
}

impl Traced {
    pub fn of(strands: &[Strand]) -> Self {
        Self {
            sources: sources_of(strands),
            given: given_settings(strands),
            is_computed: strands.iter().any(|it| matches!(it.source, Source::Computed)),
            drawn_in: drawn_in(strands),
        }
    }
}

pub fn given_settings(strands: &[Strand]) -> Vec<KeyPath> {
    let settings = strands.iter().filter_map(setting);
    let given = settings.filter(|it| it.giver().is_some_and(|giver| giver != Giver::Chart));
    given.map(|setting| setting.steps().into()).collect()
}

fn is_optional(strand: &Strand) -> bool {
    let Some(action) = strand.way.last().and_then(|place| template::span_of(*place)) else {
        return false;
    };
    let file = &action.file;
    let above = source::line_above(&file.bytes, action.range.start);
    let guard = file.bytes[above].trim_ascii_start();
    let mut words = action.text().split(|byte| b" {}()|".contains(byte));
    guard.starts_with(b"{{")
        && words.any(|word| {
            word.len() > 1 && word.contains(&b'.') && memchr::memmem::find(guard, word).is_some()
        })
}

fn drawn_in(strands: &[Strand]) -> Vec<String> {
    let places = strands.iter().filter(|it| it.marks.has(Marks::RANDOM)).flat_map(|it| &it.way);
    places.filter_map(|place| Some(template::span_of(*place)?.file.path.clone())).collect()
}

fn sources_of(strands: &[Strand]) -> TextSources {
    let mut sources =
        TextSources { is_optional: strands.iter().any(is_optional), ..TextSources::default() };
    for strand in strands {
        sources.uncertain |= strand.marks.has(Marks::RANDOM | Marks::CLUSTER);
        match strand.source {
            Source::Text(_) | Source::Constant(_) => sources.literal = true,
            Source::Builtin(Builtin::ReleaseName) => sources.release_name = true,
            Source::Builtin(Builtin::ChartName) => sources.chart_name = true,
            Source::Builtin(Builtin::Namespace) => sources.namespace = true,
            Source::Builtin(Builtin::Unknown) => sources.uncertain = true,
            Source::Setting { setting, is_key, ref part } => {
                // Text is traced to a part of itself, and anything else as a whole.
                if !is_key && part.end == usize::MAX {
                    let written = setting.written.and_then(|(_, node)| node);
                    sources.formatted = Some(written.map_or("", Node::text).to_owned());
                }
                sources.has_key |= is_key;
                match setting.giver() {
                    Some(Giver::User | Giver::Explorer) => sources.given_value = true,
                    Some(Giver::Chart) | None => sources.default_value = true,
                }
                sources.settings.push(KeyPath::from(setting.steps()).to_string());
            }
            Source::Builtin(_) | Source::Computed => {}
        }
    }
    sources.settings.dedup();
    sources
}
