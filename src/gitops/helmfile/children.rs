//! The helmfiles that a helmfile lists under `helmfiles`.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use source::UNKNOWN;
use yaml::Node;

use super::state::{Inherited, Layer, State};
use crate::gitops::Applied;
use crate::gitops::repository::is_pattern;
use crate::rules::gitops::missing_path::Sought;
use crate::rules::gitops::not_followed::Gap;

/// Helmfiles can list each other without end.
const MAX_HELMFILES: usize = 500;

/// A helmfile with all those below it.
pub fn with(root: State) -> Vec<State> {
    let (mut done, mut pending) = (Vec::new(), VecDeque::from([root]));
    let mut left = MAX_HELMFILES;
    while let Some(mut state) = pending.pop_front() {
        for part in state.parts.clone() {
            for entry in part.root().get("helmfiles").items() {
                pending.extend(load(&mut state, &part, entry, &mut left));
            }
        }
        done.push(state);
    }
    done
}

fn load<'s>(
    parent: &mut State<'s>,
    part: &Applied,
    entry: Node,
    left: &mut usize,
) -> Vec<State<'s>> {
    let mut paths = paths(parent, part, if entry.is_map() { entry.get("path") } else { entry });
    paths.retain(|path| *path != parent.path);
    let Some(rest) = left.checked_sub(paths.len()) else {
        parent
            .log
            .leave_out(part.span(entry), Gap::Limit { most: MAX_HELMFILES, things: "helmfiles" });
        return Vec::new();
    };
    *left = rest;
    let mut inherited = Inherited::default();
    for values in entry.get("values").items() {
        for layer in parent.layers(part, values, entry, None) {
            match layer {
                Layer::Known(values) => inherited.values.push(Arc::new(values)),
                Layer::Partial(_) | Layer::Unknown => inherited.is_open = true,
            }
        }
    }
    let (repository, environment) = (parent.repository, &*parent.environment);
    let children = paths.iter().filter_map(|path| {
        Some(State::load(repository, path, &repository.text(path)?, environment, inherited.clone()))
    });
    // Helmfile passes over one that does not know the environment, unless it hands it values.
    let knows =
        |child: &State| child.fields("environments").any(|it| !it.get(environment).is_absent());
    let is_read =
        |child: &State| environment == "default" || entry.get("values").is_set() || knows(child);
    children.filter(is_read).collect()
}

fn paths(parent: &mut State, part: &Applied, name: Node) -> Vec<PathBuf> {
    let text = name.text();
    if text.contains(UNKNOWN)
        || text.contains(':')
        || parent.repository.is_beyond(&parent.folder, text)
    {
        let path = text.to_owned();
        parent.log.leave_out(part.span(name), Gap::OtherRepository { path });
        return Vec::new();
    }
    let found = parent.repository.glob(&parent.folder, text);
    match parent.repository.find_from(&parent.folder, text) {
        Some(folder) if folder.is_dir() => return parent.repository.glob(&folder, "*.y*ml*"),
        None if !is_pattern(text) && !parent.tolerates_absence(part, name) => {
            parent.lacks(Sought::Helmfile, text, part.span(name))
        }
        _ => {}
    }
    found
}
