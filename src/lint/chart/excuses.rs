//! Tells a chart's faults from those of the values that the explorer made up or left blank.

use std::ops::Range;

use helm::{Key, KeyPath, blame};
use kube::api::type_at;
use source::{Span, line_around};
use template::{Decision, Fault, FaultKind, Source, Strand, ast, span_of, trace};
use value::{Data, Giver, Setting, Step, Unit, Value};
use yaml::{Document, Kind, Node};

use super::rendered::{Broken, Rendered};
use crate::diagnostic::Severity;
use crate::explore::{Knob, Scenario, Trust, mistakes_root};
use crate::lint::locate::{Locator, shown_range};
use crate::rules::{Family, Mark, Report};

/// How many lines from a finding a skipped block may be, to count as what was left blank.
const NEARBY_LINES: usize = 8;

pub struct Excuses<'a, 'r, 'e> {
    pub rendered: &'e Rendered<'a, 'r>,
    pub scenario: &'e Scenario,
    pub is_refused: bool,
    pub misfits: &'e mut Vec<(KeyPath, Option<String>)>,
}

fn setting<'a>(strand: &Strand<'a>) -> Option<&'a Setting<'a>> {
    if let Source::Setting { setting, .. } = strand.source { Some(setting) } else { None }
}

/// Whether values.yaml offers the setting empty, for the user to fill in, or leaves it out.
fn is_blank(setting: &Setting) -> bool {
    match setting.written {
        Some((written, Some(node))) => {
            written.giver == Giver::Chart && node.text().is_empty() && node.is_empty()
        }
        Some((_, None)) => false,
        None => true,
    }
}

impl<'a> Excuses<'a, '_, '_> {
    /// A user who turns a feature on, or whom the chart asks for values, fills in its blanks.
    fn expects_more_values(&self) -> bool {
        !self.scenario.is_empty() || self.is_refused
    }

    fn invented(&self, setting: &Setting) -> Option<KeyPath> {
        let is_candidate = !self.scenario.is_empty()
            && setting.giver().is_none_or(|giver| giver == Giver::Explorer);
        is_candidate
            .then(|| KeyPath::from(setting.steps()))
            .filter(|path| self.scenario.holder(path).is_some())
    }

    fn invented_in(&self, strands: &[Strand]) -> Vec<KeyPath> {
        strands.iter().filter_map(|strand| self.invented(setting(strand)?)).collect()
    }

    pub fn covers_fault(&self, fault: &Fault) -> bool {
        let is_number = |value: &Value| matches!(value.data, Data::Int(..) | Data::Float(_));
        let compares_numbers =
            matches!(fault.kind, FaultKind::Call("eq" | "ne" | "lt" | "le" | "gt" | "ge"))
                && fault.values.iter().all(is_number);
        if !self.expects_more_values()
            || blame::is_refusal(fault)
            || mistakes_root(fault)
            || compares_numbers
        {
            return false;
        }
        // Whoever has a value run as a template escapes what in it is meant for another program.
        if let (FaultKind::UndefinedTemplate, Unit::Text(text)) = (fault.kind, fault.place.unit) {
            let name = String::from_utf8_lossy(fault.values[0].as_bytes().unwrap_or_default());
            let helpers = self.rendered.render.helpers.iter().copied();
            let is_default =
                || trace(*text, fault.place.range()).iter().any(|it| setting(it).is_some());
            if self.scenario.mentions(&["tpl"])
                && is_default()
                && blame::nearest_helper(&name, helpers).is_none()
            {
                return true;
            }
        }
        fault.values.iter().any(|&value| {
            let direct = blame::setting_of(value);
            // A map that values.yaml lacks is a slip, where a single value that it lacks is optional.
            let is_optional = |setting: &Setting| {
                is_blank(setting)
                    && (fault.kind != FaultKind::Field || setting.written.is_some())
                    && !value.is_true()
            };
            let strands = if direct.is_none() && value.as_map().is_none() {
                trace(value, 0..usize::MAX)
            } else {
                Vec::new()
            };
            direct
                .into_iter()
                .chain(strands.iter().filter_map(setting))
                .any(|setting| self.invented(setting).is_some() || is_optional(setting))
        })
    }

    /// Output that does not parse. Its invented values become misfits, so that other shapes are tried.
    pub fn covers_broken(&mut self, broken: &Broken<'a, '_>) -> bool {
        let Some((output, text)) = broken
            .file
            .output
            .filter(|_| self.expects_more_values())
            .and_then(|output| Some((output, output.as_bytes()?)))
        else {
            return false;
        };
        let line = line_around(
            text,
            (broken.range.start + broken.error.offset).min(broken.range.end.saturating_sub(1)),
        );
        let before = line_around(text, text[..line.start].trim_ascii_end().len());
        let strands = trace(output, before.start..line.end);
        for path in self.invented_in(&strands) {
            self.misfits.extend(
                self.scenario
                    .holder(&path)
                    .filter(|(.., trust)| *trust < Trust::Known)
                    .map(|(path, ..)| (path.clone(), None)),
            );
        }
        strands.iter().filter_map(setting).any(|setting| {
            is_blank(setting)
                && setting.written.is_none_or(|(_, node)| node.is_some_and(|node| !node.is_map()))
        })
    }

    /// A key that stands twice is the chart's fault unless one of them, alone, was invented.
    pub fn covers_flaw(&self, document: &Document, ranges: &[Range<usize>; 2]) -> bool {
        if self.scenario.is_empty() {
            return false;
        }
        let [later, earlier] =
            ranges.clone().map(|range| self.invented_in(&self.rendered.strands(document, range)));
        let is_guess = |path: &KeyPath| {
            self.scenario.holder(path).is_some_and(|(_, value, trust)| {
                trust < Trust::Known
                    && value.is_object()
                    && !value
                        .as_object()
                        .is_some_and(|map| map.keys().any(|key| key.contains("example")))
            })
        };
        later != earlier || later.iter().any(is_guess)
    }

    pub fn covers_report(&mut self, report: &Report) -> bool {
        if !self.expects_more_values() {
            return false;
        }
        let is_advice = report.is_by_choice
            || report.rule.family == Family::Policy
            || (report.severity == Severity::Note
                && report.absent.as_ref().is_none_or(|absent| !absent.awaits_evidence));
        if is_advice && !self.scenario.is_empty() {
            return true;
        }
        let node = report.mark.node.nearest();
        let strands = |range| self.rendered.strands(node.document(), range);
        if matches!(
            report.rule.name,
            "unknown-field"
                | "pruned-field"
                | "unavailable-api"
                | "deprecated-api"
                | "gated-field"
                | "sidecar-version"
        ) {
            let is_chosen_value = report.rule.name == "gated-field"
                && node.text().starts_with(char::is_uppercase)
                && !self.invented_in(&strands(node.range())).is_empty();
            if is_chosen_value {
                return true;
            }
            let invented = self.invented_in(&strands(node.key().range()));
            return !invented.is_empty()
                && !self.left_its_parent(node, &invented[0])
                && self.misfit(node.parent().unwrap_or(node), &invented);
        }
        // A collection is judged by how its entries start, as they may hold anything further in.
        let heads = node
            .items()
            .chain(node.entries().map(|(_, value)| value))
            .map(|child| shown_range(&child.key().into()));
        let own = strands(if node.is_empty() && report.mark.part.is_none() {
            node.key().range().start..node.range().end + 1
        } else {
            shown_range(&report.mark)
        });
        let all: Vec<Strand> = heads.take(20).flat_map(strands).chain(own).collect();
        let invented = self.invented_in(&all);
        if all.iter().filter_map(setting).any(is_blank)
            || self.awaits_values(report, node)
            || self.awaits_key(report)
            || self.awaits_choice(report)
        {
            return true;
        }
        let is_invented = |(mark, _): &(Mark, String)| {
            !self
                .invented_in(&self.rendered.strands(mark.node.document(), shown_range(mark)))
                .is_empty()
        };
        match (report.rule.family, report.rule.name) {
            (_, "duplicate-resource" | "invalid-value")
                if report.labels.iter().any(is_invented) =>
            {
                true
            }
            _ if invented.is_empty() => false,
            (_, "wrong-type") => {
                !self.lost_its_quotes(node, &invented) && self.misfit(node, &invented)
            }
            (_, "missing-volume") => !self.gave_volume(node.text()),
            (Family::Api, _) | (_, "invalid-image") => true,
            // A name that is built from an override is the chart's, but a whole one is the user's.
            _ => {
                invented.iter().any(|path| !path.to_string().to_lowercase().ends_with("override"))
                    && strands(shown_range(&report.mark))
                        .iter()
                        .all(|strand| !matches!(strand.source, Source::Builtin(_)))
            }
        }
    }

    /// Notes that an invented value does not have the type of its place. Always true.
    fn misfit(&mut self, node: Node, invented: &[KeyPath]) -> bool {
        let mut steps: Vec<&str> = std::iter::successors(Some(node), |node| node.parent())
            .map(|node| if node.key() == node { "[]" } else { node.name() })
            .collect();
        steps.pop();
        steps.reverse();
        let root = node.document().root();
        if let Some((path, ..)) =
            self.scenario.holder(&invented[0]).filter(|(.., trust)| *trust < Trust::Known)
        {
            let is_item = steps.last() == Some(&"[]") && path.0.len() < invented[0].0.len();
            self.misfits.push((
                path.clone(),
                type_at(
                    root.get("apiVersion").text(),
                    root.get("kind").text(),
                    &steps[..steps.len() - usize::from(is_item)],
                ),
            ));
        }
        true
    }

    /// An invented string that the template printed bare, so that YAML read it as another type.
    fn lost_its_quotes(&self, node: Node, invented: &[KeyPath]) -> bool {
        let is_string =
            |path: &KeyPath| self.scenario.value_at(path).is_some_and(|it| it == node.text());
        node.is_plain()
            && matches!(node.kind(), Kind::Bool(_) | Kind::Int(_))
            && invented.iter().any(is_string)
    }

    /// A well-known value whose keys landed beside the key that should hold them.
    fn left_its_parent(&self, node: Node, invented: &KeyPath) -> bool {
        let siblings = node
            .parent()
            .into_iter()
            .flat_map(Node::entries)
            .map(|(_, value)| value)
            .take_while(|value| value.key().range() != node.key().range());
        let is_known = self.scenario.holder(invented).is_some_and(|(own, _, trust)| {
            trust == Trust::Known && own.0.len() + 1 == invented.0.len()
        });
        is_known
            && matches!(invented.0.last(), Some(Key::Name(_)))
            && siblings.last().is_some_and(|before| before.kind() == Kind::Null)
    }

    /// A key is missing that a skipped block would have written, had its value been given.
    fn awaits_key(&self, report: &Report) -> bool {
        if report.rule.family != Family::Wiring
            || !matches!(report.mark.node.name(), "key" | "subPath")
        {
            return false;
        }
        let key = format!("{}:", report.mark.node.text());
        self.skipped_for_blanks().any(|decision| {
            let (Unit::File(file), mut writes_key) = (decision.place.unit, false) else { return false };
            ast::walk(&decision.control.then, &mut |node| {
                writes_key |= matches!(node, ast::Node::Text(text) if memchr::memmem::find(&file.bytes[text.range()], key.as_bytes()).is_some());
            });
            writes_key
        })
    }

    /// A field is empty because its setting is, which `default ""` hides from the trace.
    fn awaits_choice(&self, report: &Report) -> bool {
        let name = report.mark.node.name();
        let is_its_setting = |setting: &Setting| {
            setting.parent.is_some_and(|(_, step)| step == Step::Key(name.as_bytes()))
        };
        let mut settings =
            self.rendered.render.choices.iter().filter_map(|&it| blame::setting_of(it));
        report.rule.name == "missing-field" && settings.any(|it| is_its_setting(it) && is_blank(it))
    }

    fn skipped_for_blanks(&self) -> impl Iterator<Item = &Decision<'a>> {
        let skipped =
            self.rendered.render.decisions.iter().filter(|decision| {
                !decision.taken && !matches!(decision.value.data, Data::Bool(_))
            });
        skipped.filter(|decision| blame::setting_of(decision.value).is_some_and(is_blank))
    }

    /// Something is missing where the template skipped a block, for want of a value.
    fn awaits_values(&self, report: &Report, node: Node) -> bool {
        if report.rule.family != Family::Api
            || (report.rule.name != "missing-field"
                && node.is_set()
                && !node.is_map()
                && !node.is_list()
                && !node.text().is_empty())
        {
            return false;
        }
        let last = node.range().end.saturating_sub(1);
        let trails = [shown_range(&report.mark), last..last + 1]
            .into_iter()
            .filter_map(|range| self.rendered.locate(node.document(), range));
        let places: Vec<Span> = trails
            .flat_map(|trail| trail.labels.into_iter().map(|label| label.span).chain([trail.span]))
            .collect();
        let is_near = |skipped: Span| {
            places.iter().any(|place| {
                place.file.path == skipped.file.path
                    && place.start().line.abs_diff(skipped.start().line) <= NEARBY_LINES
            })
        };
        self.skipped_for_blanks().filter_map(|decision| span_of(decision.place)).any(is_near)
    }

    /// Whether the explorer also gave the volume that an invented mount names.
    fn gave_volume(&self, name: &str) -> bool {
        self.scenario.iter().any(|(knob, value, _)| {
            matches!(knob, Knob::Value(path) if path.to_string().to_lowercase().ends_with("volumes")) && value[0]["name"] == name
        })
    }
}
