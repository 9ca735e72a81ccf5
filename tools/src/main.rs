//! The `dunnock` command.

fn main() -> std::process::ExitCode {
    dunnock::cli::main()
}
