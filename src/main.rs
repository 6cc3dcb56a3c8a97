fn main() -> std::process::ExitCode {
    chartlint::run()
}
