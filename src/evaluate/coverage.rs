//! Which branches of the user's own templates have rendered.

use std::sync::Arc;

use helm::{Chart, Render, RenderedFile, Side, TemplateFile};
use source::Span;
use value::Marks;

/// One side of a guard.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Branch {
    pub guard: u32,
    pub taken: bool,
}

impl Branch {
    fn index(self) -> usize {
        2 * self.guard as usize + usize::from(self.taken)
    }
}

const RENDERED: u8 = 1;
const NEEDS_VERSION: u8 = 2;
const NEEDS_CLUSTER: u8 = 4;

#[derive(Clone, Default)]
pub struct Coverage(Vec<u8>);

impl Coverage {
    fn state(&self, branch: Branch) -> u8 {
        self.0.get(branch.index()).copied().unwrap_or(0)
    }

    pub fn has(&self, branch: Branch) -> bool {
        self.state(branch) & RENDERED != 0
    }

    pub fn record(&mut self, render: &Render) {
        let reused = render.files.iter().filter_map(RenderedFile::reused);
        let sides = render.decisions.iter().filter_map(Side::of);
        for Side { guard, taken, marks } in sides.chain(reused.flat_map(|it| &it.sides).copied()) {
            let index = Branch { guard, taken }.index();
            self.0.resize(self.0.len().max((index | 1) + 1), 0);
            self.0[index] |= RENDERED;
            self.0[index ^ 1] |= (u8::from(marks.has(Marks::VERSION)) * NEEDS_VERSION)
                | (u8::from(marks.has(Marks::CLUSTER)) * NEEDS_CLUSTER);
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }

    /// Whether `other` too took the branches in which this rendered a line of the user's templates.
    pub fn shares_line(&self, other: &Self, chart: &Chart, line: &Span) -> bool {
        let is_its_file = |template: &&TemplateFile| Arc::ptr_eq(&template.file, &line.file);
        let Some(template) = chart.own_templates().find(is_its_file) else { return true };
        let guards = (template.first_guard.unwrap_or(0)..).zip(&template.parsed().guards);
        let at = line.range.start as u32;
        guards.filter(|(_, it)| (it.extent.end..it.whole.end).contains(&at)).all(|(guard, it)| {
            let sides = match it.otherwise {
                Some(otherwise) => [at < otherwise.start; 2],
                None => [true, false],
            };
            let mut taken = sides.into_iter().map(|taken| Branch { guard, taken });
            taken.clone().all(|side| !self.has(side))
                || taken.find(|side| self.has(*side)).is_some_and(|side| other.has(side))
        })
    }

    /// Whether `other` entered the body of an `if`, `with` or `range` that this did not.
    pub fn lacks_any_of(&self, other: &Self) -> bool {
        (0..other.0.len() as u32 / 2)
            .map(|guard| Branch { guard, taken: true })
            .any(|branch| other.has(branch) && !self.has(branch))
    }

    /// The number of branches, and those that did not render, with the reason where it is known.
    pub fn report(&self, chart: &Chart) -> (usize, Vec<(Span, Option<String>)>) {
        let (mut total, mut unrendered) = (0, Vec::new());
        for file in chart.own_templates() {
            for (guard, written) in (file.first_guard.unwrap_or(0)..).zip(&file.parsed().guards) {
                let sides = [(true, Some(written.extent)), (false, written.otherwise)];
                for (branch, extent) in sides
                    .into_iter()
                    .filter_map(|(taken, extent)| Some((Branch { guard, taken }, extent?)))
                {
                    total += 1;
                    let reason = match self.state(branch) {
                        state if state & RENDERED != 0 => continue,
                        state if state & NEEDS_CLUSTER != 0 => {
                            Some("it depends on what `lookup` finds in a cluster")
                        }
                        state if state & NEEDS_VERSION != 0 => {
                            Some("it depends on the Kubernetes version or its APIs")
                        }
                        _ if !self.has(Branch { guard, taken: !branch.taken }) => {
                            Some("nothing that rendered leads to its guard")
                        }
                        _ => None,
                    };
                    unrendered.push((
                        Span::new(&file.file, extent.range()).first_line(),
                        reason.map(str::to_owned),
                    ));
                }
            }
        }
        (total, unrendered)
    }
}
