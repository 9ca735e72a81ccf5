//! The `dunnock` command.

#[global_allocator]
static ALLOCATOR: dunnock::memory::Allocator = dunnock::memory::Allocator;

fn main() -> std::process::ExitCode {
    dunnock::cli::main()
}
