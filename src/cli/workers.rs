//! The threads that do the work, and what happens when one panics.

use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};

use parking_lot::Mutex;
use rayon::ThreadPool;

use crate::failure::Failure;
use crate::lint::STACK_SIZE;

/// The message and the place of each panic. The thread that catches one may not be the one that
/// raised it, and the payload holds no place.
static PANICS: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

/// Runs the process's one command.
pub fn run<T: Send>(
    pool: ThreadPool,
    command: impl FnOnce() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    // To end the threads one by one would only delay the exit.
    ManuallyDrop::new(pool).install(|| contain("this run", command))
}

/// Threads with deep stacks.
pub fn pool() -> Result<ThreadPool, Failure> {
    panic::set_hook(Box::new(|panic| {
        if let Some(place) = panic.location() {
            PANICS.lock().push((message_of(panic.payload()).to_owned(), place.to_string()));
        }
    }));
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_SIZE)
        .num_threads(threads())
        // What is spawned only works ahead, so its panic comes again where it is contained.
        .panic_handler(drop)
        .build();
    pool.map_err(|error| Failure::new(format!("cannot start a thread: {error}")))
}

fn threads() -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let wanted =
        asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    // Under `ulimit -v`, the stacks must leave most of the address space to the heap.
    let affordable = address_space().map_or(usize::MAX, |bytes| bytes / 4 / STACK_SIZE);
    wanted.min(affordable).max(1)
}

#[cfg(unix)]
fn address_space() -> Option<usize> {
    rustix::process::getrlimit(rustix::process::Resource::As).current?.try_into().ok()
}

#[cfg(not(unix))]
fn address_space() -> Option<usize> {
    None
}

fn message_of(payload: &(dyn std::any::Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// Turns a panic into a failure, so that the other inputs are still checked.
pub fn contain<T>(subject: &str, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = message_of(&*payload);
        let panics = PANICS.lock();
        let place = panics.iter().find(|(raised, _)| raised == message);
        let place = place.map_or_else(String::new, |(_, at)| format!(" at {at}"));
        Err(Failure::new(format!("chartlint crashed on {subject}{place}: {message}"))
            .with_help("this is a bug in chartlint, not in your files: please report it"))
    })
}

#[test]
fn a_panic_costs_only_its_own_input() {
    use rayon::prelude::*;

    let check = |input: &&str| {
        contain(input, || {
            rayon::join(|| (), || assert!(*input != "bad", "out of bounds"));
            Ok(input.len())
        })
    };
    let results: Vec<_> = ["first", "bad", "last"].par_iter().map(check).collect();
    assert_eq!((&results[0], &results[2]), (&Ok(5), &Ok(4)));
    assert_eq!(results[1].as_ref().unwrap_err().message, "chartlint crashed on bad: out of bounds");
}
