//! The kinds of fix. Each proposes edits for what a rule saw, and leaves it to the proof to say
//! whether they work.

mod api_version;
mod dot;
mod duplicate;
mod function;
mod helper;
mod kube_version;
mod layout;
mod name;
mod number;
mod printing;
mod value;
mod word;

use helm::Chart;
use source::Span;

use super::fault::Sighting;
use super::outline::Outline;
use super::script::Script;
use super::stage::Stage;
use super::{Edit, Edits, Fix};
use crate::diagnostic::{Confidence, Finding};
use crate::evaluate::Slip;
use crate::rules::api::{missing_field, unknown_field};
use crate::rules::templates::{
    duplicate_key, invalid_yaml, render_error, template_syntax, undefined_helper,
};
use crate::rules::values::unknown_value;
use crate::rules::{Claim, Remedy, Rule};

type Kind = fn(&Context) -> Vec<Fix>;

/// The kinds that need no word from the rule, as the text at the finding tells all.
const BY_RULE: [(&Rule, &[Kind]); 7] = [
    (&unknown_value::RULE, &[value::respell_given]),
    (&template_syntax::RULE, &[function::rename]),
    (&undefined_helper::RULE, &[helper::rename]),
    (
        &render_error::RULE,
        &[dot::root, number::convert, printing::serialize_indented, value::relocate],
    ),
    (&invalid_yaml::RULE, &[layout::mend, printing::serialize, printing::quote_text]),
    (&duplicate_key::RULE, &[duplicate::remove]),
    (&unknown_field::RULE, &[printing::omit_switch]),
];

/// Whether it is worth asking. A note may be no fault, but one on `kubeVersion` is only less urgent.
pub fn may_have_fix(finding: &Finding) -> bool {
    let is_range = matches!(finding.remedy.as_deref(), Some(Remedy::KubeVersion(_)));
    let is_by_rule = match finding.rule == unknown_value::RULE.id() {
        true => value::may_respell(finding),
        false => BY_RULE.iter().any(|(rule, _)| rule.id() == finding.rule),
    };
    let has_kind = finding.remedy.is_some() || is_by_rule || lacks_path_type(finding);
    is_range || (has_kind && finding.confidence > Confidence::Possible)
}

fn lacks_path_type(finding: &Finding) -> bool {
    finding.rule == missing_field::RULE.id() && finding.topic == "pathType"
}

pub fn is_about_layout(sighting: &Sighting) -> bool {
    sighting.claim == Some(Claim::Layout) || sighting.slip == Some(Slip::Indentation)
}

pub fn propose(stage: &Stage, sighting: &Sighting) -> Vec<Fix> {
    let (cx, finding) = (&Context { stage, sighting }, &sighting.finding);
    let mut fixes = match finding.remedy.as_deref() {
        Some(Remedy::Level { home, is_inner }) => layout::move_to(cx, home, *is_inner),
        _ if sighting.slip == Some(Slip::Indentation) => layout::mend(cx),
        Some(Remedy::Word(slip)) => word::replace(cx, slip),
        Some(Remedy::Name(slip)) => name::replace(cx, slip),
        Some(Remedy::Fields { wrong, meant, is_sure }) => value::rename(cx, wrong, meant, *is_sure),
        Some(Remedy::ApiVersion(wrong)) => api_version::replace(cx, wrong),
        Some(Remedy::FormerField) => api_version::rewrite_field(cx),
        Some(Remedy::Quote) => printing::quote(cx),
        Some(Remedy::Unquote) => printing::unquote(cx),
        Some(Remedy::Encode) => printing::encode(cx),
        Some(Remedy::Serialize) => [printing::serialize(cx), layout::mend_widths(cx)].concat(),
        Some(Remedy::KubeVersion(range)) => kube_version::replace(cx, range),
        None if lacks_path_type(finding) => api_version::add_path_type(cx),
        None => Vec::new(),
    };
    let kinds = BY_RULE.iter().filter(|(rule, _)| rule.id() == finding.rule).flat_map(|it| it.1);
    fixes.extend(kinds.flat_map(|kind| kind(cx)));
    let checked = fixes.into_iter().filter_map(|fix| {
        let edits = Edits::of(&fix.edits)?.into_sorted();
        let mut files = edits.chunk_by(|one, other| one.span.file.path == other.span.file.path);
        let is_allowed = !edits.is_empty() && files.all(|edits| stage.may_edit(&edits[0].span));
        is_allowed.then_some(Fix { edits, ..fix })
    });
    checked.collect()
}

struct Context<'c> {
    stage: &'c Stage<'c>,
    sighting: &'c Sighting,
}

impl<'c> Context<'c> {
    fn finding(&self) -> &'c Finding {
        &self.sighting.finding
    }

    /// The marked text, and the lines that printed it.
    fn way(&self) -> Vec<&'c Span> {
        let span = &self.finding().span;
        std::iter::once(span).chain(self.sighting.way.iter().filter(|it| *it != span)).collect()
    }

    /// All the places of a slip that reading found.
    fn sites(&self) -> Vec<&'c Span> {
        let Finding { span, explains, .. } = self.finding();
        std::iter::once(span).chain(explains.iter().filter(|it| *it != span)).collect()
    }

    fn own_charts(&self) -> impl Iterator<Item = &'c Chart> + use<'c> {
        self.stage.chart().into_iter().flat_map(Chart::all).filter(|chart| chart.is_own)
    }

    /// The user's own chart that has this template.
    fn chart_of(&self, span: &Span) -> Option<&'c Chart> {
        self.own_charts()
            .find(|chart| chart.templates.iter().any(|it| it.file.path == span.file.path))
    }

    /// `None` for a file that is no template of the user's.
    fn script(&self, span: &Span) -> Option<Script<'c>> {
        self.stage.script(span)
    }

    fn outline(&self, span: &Span) -> (Outline, usize) {
        Outline::around(span, self.script(span).as_ref())
    }
}

impl Fix {
    fn new(title: impl Into<String>, is_safe: bool, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { title: title.into(), is_safe, edits: edits.into_iter().collect() }
    }
}

/// The source text whose output a fix may change.
pub enum Reach {
    Text(Vec<Span>),
    /// It makes a value or a block count that was lost, and any template may read a value.
    Anywhere,
}

impl Reach {
    pub fn of(stage: &Stage, sighting: &Sighting, fix: &Fix) -> Self {
        let mut spans = Vec::new();
        for Edit { span, .. } in &fix.edits {
            let (file, script) = (&span.file, stage.script(span));
            let is_of_values = sighting.claim.is_none() && script.is_none();
            if is_of_values || sighting.finding.rule == duplicate_key::RULE.id() {
                return Self::Anywhere;
            }
            let line =
                file.line_around(span.range.start).start..file.line_around(span.range.end).end;
            // A condition decides on its block, and a variable is printed further down.
            for script in script.iter() {
                for action in script.actions_in(&line) {
                    let assigns = action.pipeline.is_some_and(|it| !it.variables.is_empty());
                    let rest = assigns.then_some(line.start..file.bytes.len());
                    spans.extend(script.block_of(action).or(rest).map(|it| Span::new(file, it)));
                }
            }
            spans.push(Span::new(file, line));
        }
        Self::Text(spans)
    }

    pub fn covers(&self, span: &Span) -> bool {
        let Self::Text(spans) = self else { return true };
        spans.iter().any(|own| {
            own.range.start <= span.range.end
                && span.range.start <= own.range.end
                && own.file.path == span.file.path
        })
    }
}
