//! Questions that a template's form answers, without running it.

use template::Callee;
use template::ast::{self, Command, Node, Operand, Pipeline, Slot, Term};

/// The functions that change their first argument.
pub const MERGES: [&str; 4] = ["merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite"];
pub const SETTERS: [&str; 2] = ["set", "unset"];

pub fn pipeline_of(node: &Node) -> Option<&Pipeline> {
    match node {
        Node::Action(pipeline, _) => Some(pipeline),
        Node::Control(control) => Some(&control.condition),
        Node::Template { argument, .. } => argument.as_ref(),
        Node::Text(_) | Node::Break | Node::Continue => None,
    }
}

fn each_within<'a>(pipeline: &'a Pipeline, visit: &mut impl FnMut(&'a Pipeline)) {
    visit(pipeline);
    for command in &pipeline.commands {
        for operand in std::iter::once(&command.head).chain(&command.arguments) {
            if let Term::Group(inner) = &operand.term {
                each_within(inner, visit);
            }
        }
    }
}

/// Visits the pipeline of a node's own action, and those in its parentheses.
pub fn each_pipeline<'a>(node: &'a Node, visit: &mut impl FnMut(&'a Pipeline)) {
    if let Some(pipeline) = pipeline_of(node) {
        each_within(pipeline, visit);
    }
}

/// Visits the commands of a node's own action, those in parentheses included.
pub fn each_command<'a>(node: &'a Node, visit: &mut impl FnMut(&'a Command)) {
    each_pipeline(node, &mut |pipeline| pipeline.commands.iter().for_each(&mut *visit));
}

pub fn calls(command: &Command, names: &[&str]) -> bool {
    matches!(command.head.term, Term::Function(callee) if names.contains(&callee.name()))
}

/// The variables that the nodes declare or assign.
pub fn assigned(nodes: &[Node]) -> Vec<Slot> {
    let mut slots = Vec::new();
    ast::walk(nodes, &mut |node| {
        slots.extend(
            pipeline_of(node).into_iter().flat_map(|pipeline| &pipeline.variables).flatten(),
        );
    });
    slots
}

/// The variables whose maps the nodes change in place.
pub fn changed(nodes: &[Node]) -> Vec<Slot> {
    let mut slots = Vec::new();
    ast::walk(nodes, &mut |node| {
        each_command(node, &mut |command| {
            if let Some(&Operand { term: Term::Variable(slot), .. }) = command.arguments.first()
                && (calls(command, &MERGES) || calls(command, &SETTERS))
            {
                slots.push(slot);
            }
        });
    });
    slots
}

/// Whether the nodes hold a `break` or a `continue`.
pub fn jumps(nodes: &[Node]) -> bool {
    let mut jumps = false;
    ast::walk(nodes, &mut |node| jumps |= matches!(node, Node::Break | Node::Continue));
    jumps
}

/// Whether an operand makes a map that nothing else holds.
pub fn is_fresh(operand: &Operand) -> bool {
    let makers = ["dict", "deepCopy", "mustDeepCopy", "omit", "pick", "fromYaml", "fromJson"];
    match &operand.term {
        Term::Function(_) => true,
        Term::Group(pipeline) => pipeline.commands.last().is_some_and(|last| calls(last, &makers)),
        _ => false,
    }
}

/// Whether it gives the same result twice in a row.
pub fn is_steady(pipeline: &Pipeline) -> bool {
    let mut is_steady = pipeline.variables.is_empty();
    let is_random = |command: &Command| matches!(command.head.term, Term::Function(Callee::Plain(function, _)) if function.is_random);
    each_within(pipeline, &mut |inner| is_steady &= !inner.commands.iter().any(is_random));
    is_steady
}
