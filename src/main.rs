/// With musl's own allocator a run takes nearly twice as long. The others start faster than this.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    chartlint::run()
}
