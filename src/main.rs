//! The `hvd-trace` program.

fn main() -> std::process::ExitCode {
    hvd_trace::run()
}
