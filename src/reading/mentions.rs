//! The calls of helpers by a literal name, in every branch.

use helm::Chart;
use template::Callee;
use template::ast::{Node, Term};
use value::Arena;

use super::{Site, Unit, helpers, syntax};

pub struct Mention<'a> {
    pub name: &'a [u8],
    pub site: Site<'a>,
    pub chart: &'a Chart,
    /// The helper that it stands in.
    pub within: Option<&'a [u8]>,
    /// The condition whose first branch it stands in, with no other between them.
    pub guard: Option<Site<'a>>,
}

pub(super) fn all<'a>(arena: &'a Arena, root: &'a Chart) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    for chart in root.all().into_iter().filter(|chart| chart.is_own) {
        for file in &chart.templates {
            let (unit, template) = (helpers::unit(arena, chart, file), file.parsed());
            let defines = template.defines.iter().map(|define| (Some(&*define.name), &define.body));
            let top = Some((None, &template.body)).filter(|_| !file.is_partial());
            for (within, body) in defines.chain(top) {
                walk(unit, &body.nodes, None, &mut |name, site, guard| {
                    mentions.push(Mention { name, site, chart, within, guard });
                });
            }
        }
    }
    mentions
}

fn walk<'a>(
    unit: &'a Unit<'a>,
    nodes: &'a [Node],
    guard: Option<Site<'a>>,
    add: &mut impl FnMut(&'a [u8], Site<'a>, Option<Site<'a>>),
) {
    for node in nodes {
        in_node(unit, node, &mut |name, site| add(name, site, guard));
        if let Node::Control(control) = node {
            walk(unit, &control.then, Some(Site { unit, extent: control.condition.extent }), add);
            walk(unit, &control.otherwise, None, add);
        }
    }
}

fn in_node<'a>(unit: &'a Unit<'a>, node: &'a Node, add: &mut impl FnMut(&'a [u8], Site<'a>)) {
    if let Node::Template { name, extent, .. } = node {
        add(name, Site { unit, extent: *extent });
    }
    syntax::each_command(node, &mut |command| {
        if matches!(command.head.term, Term::Function(Callee::Include))
            && let Some(name) = command.arguments.first().and_then(|name| name.string(unit.text))
        {
            add(name, Site { unit, extent: command.extent });
        }
    });
}
