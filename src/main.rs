/// Exploring takes a tenth longer with glibc's allocator, and nearly twice as long with musl's.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    chartlint::run()
}
