//! Decides what is linted next, and does that beside the server's own thread.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};
use rayon::ThreadPool;
use source::FileSystem;

use super::target::Target;
use crate::cli::{self, Examined, LintArguments, Setup, workers};
use crate::evaluate::Cancel;
use crate::failure::Failure;
use crate::report::Report;

/// Work that takes long starts only when typing pauses for this time.
const PAUSE: Duration = Duration::from_millis(150);
/// From this many rendered objects on, the given values take longer than a keystroke should.
const LARGE: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Only the given values, for a first answer.
    Given,
    Explored,
}

#[derive(Clone)]
pub struct Task {
    pub target: Target,
    pub depth: Depth,
}

pub type Linted = Result<Report, Failure>;

pub struct Linter {
    pool: ThreadPool,
    /// At most one task a target.
    queue: VecDeque<Task>,
    running: Option<(Task, Cancel)>,
    /// The targets at which a keystroke first gets a glance.
    large: BTreeSet<Target>,
    pause_start: Instant,
    sender: Sender<Linted>,
    pub results: Receiver<Linted>,
}

impl Linter {
    pub fn new() -> Result<Self, Failure> {
        let (sender, results) = unbounded();
        Ok(Self {
            pool: workers::pool()?,
            queue: VecDeque::new(),
            running: None,
            large: BTreeSet::new(),
            pause_start: Instant::now(),
            sender,
            results,
        })
    }

    /// Something changed, so all `targets` are due again. `first` is where the user looks.
    pub fn restart(&mut self, first: Option<&Target>, targets: &[Target]) {
        let running =
            self.running.iter().inspect(|(_, cancel)| cancel.request()).map(|(task, _)| task);
        let unanswered = running.chain(&self.queue).filter(|task| task.depth == Depth::Given);
        let urgent: Vec<&Target> =
            first.into_iter().chain(unanswered.map(|task| &task.target)).collect();
        let task = |target: &Target| {
            let depth = if urgent.contains(&target) { Depth::Given } else { Depth::Explored };
            Task { target: target.clone(), depth }
        };
        let mut tasks: Vec<Task> = targets.iter().map(task).collect();
        tasks.sort_by_key(|task| (Some(&task.target) != first, task.depth == Depth::Explored));
        (self.queue, self.pause_start) = (tasks.into(), Instant::now());
    }

    /// When the next task may start.
    pub fn next_start(&self) -> Option<Instant> {
        let task = self.queue.front().filter(|_| self.running.is_none())?;
        let is_quick = task.depth == Depth::Given && !self.is_large(&task.target);
        Some(self.pause_start + if is_quick { Duration::ZERO } else { PAUSE })
    }

    /// A pause counts from when the user has an answer, however long that took.
    pub fn start_pause(&mut self) {
        self.pause_start = Instant::now();
    }

    pub fn is_large(&self, target: &Target) -> bool {
        self.large.contains(target)
    }

    pub fn has_other_than(&self, target: &Target) -> bool {
        self.queue.iter().any(|task| task.target != *target)
    }

    pub fn start(&mut self, files: &FileSystem, usual: &LintArguments) {
        let Some(task) = self.queue.pop_front() else { return };
        let mut arguments = task.target.arguments(usual);
        arguments.no_explore = task.depth == Depth::Given;
        let setup = setup(files);
        self.running = Some((task, setup.cancel.clone()));
        let sender = self.sender.clone();
        self.pool.spawn(move || drop(sender.send(lint(arguments, &setup))));
    }

    /// The task that gave a result, unless the text has changed since it began.
    pub fn finish(&mut self, result: &Linted) -> Option<Task> {
        let (task, _) = self.running.take().filter(|(_, cancel)| !cancel.is_requested())?;
        let inputs = result.iter().flat_map(|report| &report.inputs);
        let charts = inputs.filter(|input| task.depth == Depth::Given && input.manifests.is_none());
        if charts.clone().map(|it| it.objects * it.renders).sum::<usize>() >= LARGE {
            self.large.insert(task.target.clone());
        }
        if charts.count() > 0 && !matches!(task.target, Target::Values { .. }) {
            let at = self.queue.partition_point(|it| it.depth == Depth::Given);
            self.queue.insert(at, Task { depth: Depth::Explored, ..task.clone() });
        }
        Some(task)
    }
}

/// A quick look at one file of a target, which waits for no other work.
pub fn glance(target: &Target, file: &Path, files: &FileSystem, usual: &LintArguments) -> Linted {
    let arguments = LintArguments { no_explore: true, ..target.arguments(usual) };
    lint(arguments, &Setup { focus: Some(file.to_owned()), ..setup(files) })
}

fn setup(files: &FileSystem) -> Setup {
    Setup { files: files.clone(), is_quiet: true, keeps_fixers: true, ..Setup::default() }
}

fn lint(mut arguments: LintArguments, setup: &Setup) -> Linted {
    cli::expand_shorthands(&mut arguments, None);
    workers::contain("this file", || match cli::examine(&arguments, setup)? {
        Examined::Report(report, _) => Ok(*report),
        Examined::Done(_) => Ok(Report::default()),
    })
}
