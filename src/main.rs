//! The `gemfall` command.

fn main() -> std::process::ExitCode {
    gemfall::cli::main()
}
