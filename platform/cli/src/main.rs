//! The `yuree` binary.

fn main() -> std::process::ExitCode {
    yuree_cli::run(std::env::args_os().skip(1)).into()
}
