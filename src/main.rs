/// A run is short and makes many small values, which costs the system's allocator a third of it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    chartlint::run()
}
