//! The calls of helpers by a literal name, in every branch.

use helm::Chart;
use template::Callee;
use template::ast::{self, Node, Term};
use value::Arena;

use super::{Site, Unit, helpers, syntax};

pub struct Mention<'a> {
    pub name: &'a [u8],
    pub site: Site<'a>,
    pub chart: &'a Chart,
    /// The helper that it stands in.
    pub within: Option<&'a [u8]>,
}

pub(super) fn all<'a>(arena: &'a Arena, root: &'a Chart) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    for chart in root.all().into_iter().filter(|chart| chart.is_own) {
        for file in &chart.templates {
            let (unit, template) = (helpers::unit(arena, chart, file), file.parsed());
            let defines = template.defines.iter().map(|define| (Some(&*define.name), &define.body));
            let top = Some((None, &template.body)).filter(|_| !file.is_partial());
            for (within, body) in defines.chain(top) {
                let mut add = |name, site| mentions.push(Mention { name, site, chart, within });
                ast::walk(&body.nodes, &mut |node| in_node(unit, node, &mut add));
            }
        }
    }
    mentions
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
