//! `--watch`: the main command, again after each change.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;
use source::{FileSystem, normalize, real_path};

use super::arguments::LintArguments;
use super::check::{self, Setup};
use super::offers::Fixing;
use super::{Status, terminal, workers};
use crate::config::Configs;
use crate::discover::common_ancestor;
use crate::failure::Failure;
use crate::watch::Watcher;

/// A save is often several events, and a checkout hundreds.
const SETTLING: Duration = Duration::from_millis(60);
const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

/// Ends only if it cannot watch.
pub fn run(pool: &rayon::ThreadPool, mut arguments: LintArguments) -> Result<Status, Failure> {
    check::expand_shorthands(&mut arguments, None);
    let named = arguments.paths.iter().chain(&arguments.layer.helm.values);
    if named.clone().any(|path| path == Path::new("-")) {
        return Err(Failure::new("`--watch` cannot read standard input again"));
    }
    let cannot_watch = |error| Failure::new(format!("cannot watch for changes: {error}"));
    let paths: Vec<PathBuf> = arguments.paths.iter().map(|path| normalize(path)).collect();
    let fixing = Some(Fixing::of(&arguments));
    let setup = Setup { files: FileSystem::remembering(), fixing, ..Setup::default() };
    // To read a file is to have it watched. These need no such name as the usual ones have.
    named
        .chain(&arguments.config)
        .chain(&arguments.run.baseline)
        .for_each(|path| drop(setup.files.read(path)));
    let mut watcher = Watcher::new().map_err(cannot_watch)?;
    let follow = |watcher: &mut Watcher| {
        watcher.follow(paths.iter().map(PathBuf::as_path), &setup.files).map_err(cannot_watch)
    };
    loop {
        follow(&mut watcher)?;
        if let Err(failure) =
            pool.install(|| workers::contain("this run", || check::run_with(&arguments, &setup)))
        {
            terminal::complain(&failure);
        }
        follow(&mut watcher)?;
        terminal::remark("Watching for changes. Ctrl-C ends it.\n");
        let reports = report_files(&arguments, &paths);
        let is_input = |path: PathBuf| !reports.contains(&path) && !is_redirected_to(&path);
        watcher.events.iter().find(|event| watcher.changed(event.clone()).any(is_input));
        while watcher
            .events
            .recv_timeout(SETTLING)
            .is_ok_and(|event| watcher.changed(event).any(is_input) || !watcher.events.is_empty())
        {
        }
        if io::stdout().is_terminal() {
            terminal::print(CLEAR_SCREEN.as_bytes())?;
        }
    }
}

/// What a run writes must not start the next one.
fn report_files(arguments: &LintArguments, paths: &[PathBuf]) -> Vec<PathBuf> {
    let place = common_ancestor(paths.iter().map(PathBuf::as_path));
    let config =
        Configs::new(arguments.config.as_deref()).and_then(|mut configs| configs.of(place));
    let options = arguments.run.clone().or(&config.unwrap_or_default().run);
    options.report.iter().map(|file| real_path(&file.0.path)).collect()
}

fn is_redirected_to(path: &Path) -> bool {
    let file = path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    file.is_some_and(|file| {
        [Handle::stdout(), Handle::stderr()].into_iter().flatten().any(|it| it == file)
    })
}
