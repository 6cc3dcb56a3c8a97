//! Where a value came from.
//!
//! Origins form a graph that a render builds almost for free. Nothing reads it unless a finding
//! needs a source line, or the explorer needs to know what would turn a guard.

use std::cell::OnceCell;
use std::ops::{BitOr, Range};
use std::sync::Arc;

use source::SourceFile;
use yaml::Node;

use super::{Arena, Value};

pub struct Origin<'a> {
    pub marks: Marks,
    pub cause: Cause<'a>,
}

#[derive(Clone, Copy)]
pub enum Cause<'a> {
    /// A part of `.Values`.
    Setting(Setting<'a>),
    /// The key of a map's entry, whose value has this origin.
    KeyOf(&'a Origin<'a>),
    /// A constant in a template.
    Literal(Place<'a>),
    /// The content of a chart's file.
    File(&'a Arc<SourceFile>),
    Builtin(Builtin),
    /// A function's result. `passed` is its own origin, where the function only picked it.
    Call {
        name: &'a str,
        arguments: &'a [Value<'a>],
        passed: Option<&'a Origin<'a>>,
        /// Set where the result is long text, which would be slow to encode again for each trace.
        layout: Option<&'a Layout<'a>>,
    },
    /// What a template wrote, and which of the render's decisions it made.
    Output {
        pieces: &'a [Piece<'a>],
        decisions: (u32, u32),
    },
}

/// Where a function such as `toYaml` wrote each key and scalar. The first trace fills it in.
pub struct Layout<'a> {
    pub arena: &'a Arena,
    pub parts: OnceCell<Option<&'a [Encoded<'a>]>>,
}

#[derive(Clone)]
pub struct Encoded<'a> {
    pub range: Range<usize>,
    pub value: Value<'a>,
    pub is_key: bool,
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// The collection that holds it, and its place there. `None` for `.Values` itself.
    pub parent: Option<(&'a Origin<'a>, Step<'a>)>,
    /// `None` where a template asked for a key that nobody gave.
    pub written: Option<(&'a Written<'a>, Option<Node<'a>>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    Key(&'a [u8]),
    Index(usize),
}

/// A source of settings.
pub struct Written<'a> {
    pub giver: Giver,
    /// The file, and the offset of the document in it. Flags have none.
    pub file: Option<(&'a Arc<SourceFile>, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Giver {
    /// A chart's values.yaml.
    Chart,
    /// `-f` or a `--set` flag.
    User,
    /// Invented, to reach a branch.
    Explorer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    ReleaseName,
    Namespace,
    IsUpgrade,
    IsInstall,
    ChartName,
    KubeVersion,
    ApiVersions,
    /// Stands for the result of a failed action.
    Unknown,
}

/// Facts about a value that pass on to whatever is made from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Marks(u8);

impl Marks {
    pub const NONE: Self = Self(0);
    /// It depends on a failed action or a missing dependency.
    pub const UNKNOWN: Self = Self(1);
    /// It depends on the Kubernetes version.
    pub const VERSION: Self = Self(2);
    /// It differs from one run of Helm to the next.
    pub const RANDOM: Self = Self(4);
    /// It depends on what `lookup` finds in a cluster.
    pub const CLUSTER: Self = Self(8);

    pub fn has(self, mark: Self) -> bool {
        self.0 & mark.0 != 0
    }

    pub fn bits(self) -> u8 {
        self.0
    }

    pub fn without(self, mark: Self) -> Self {
        Self(self.0 & !mark.0)
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The text that a template was parsed from.
pub enum Unit<'a> {
    File(&'a Arc<SourceFile>),
    /// A string that was given to `tpl`.
    Text(Value<'a>),
}

/// A range of a template's text.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub unit: &'a Unit<'a>,
    pub start: u32,
    pub end: u32,
}

impl Place<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A run of output, which starts where the piece before it ends.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub end: u32,
    /// The literal text, or the action that printed `value`.
    pub place: Place<'a>,
    pub value: Option<&'a Value<'a>>,
}

impl<'a> Origin<'a> {
    pub fn new(arena: &'a Arena, cause: Cause<'a>) -> &'a Self {
        arena.alloc(Self { marks: Marks::NONE, cause })
    }

    /// The origin of an entry that the collection at `parent` lacks.
    pub fn absent(arena: &'a Arena, parent: Option<&'a Self>, step: Step<'a>) -> Option<&'a Self> {
        let parent = Some((parent?.setting()?.0, step));
        Some(Self::new(arena, Cause::Setting(Setting { parent, written: None })))
    }

    /// The setting that this is, seen through functions that only pick a value.
    pub fn setting(&'a self) -> Option<(&'a Self, &'a Setting<'a>)> {
        let mut origin = self;
        loop {
            match &origin.cause {
                Cause::Setting(setting) => return Some((origin, setting)),
                Cause::Call { passed, .. } => origin = (*passed)?,
                _ => return None,
            }
        }
    }
}

impl<'a> Setting<'a> {
    /// The way from the top chart's `.Values`.
    pub fn steps(&self) -> Vec<Step<'a>> {
        let Some((parent, step)) = self.parent else { return Vec::new() };
        let mut steps = parent.setting().map(|(_, setting)| setting.steps()).unwrap_or_default();
        steps.push(step);
        steps
    }

    pub fn giver(&self) -> Option<Giver> {
        self.written.map(|(written, _)| written.giver)
    }
}
