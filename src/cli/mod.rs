//! A file for each command, and the only place that prints or asks.

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::from(2)
}
