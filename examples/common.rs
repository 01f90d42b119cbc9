//! What the examples share: their fixtures and exit codes.

use std::process::ExitCode;

/// An example's result.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A small knowledge base with its cases.
pub const HANDBOOK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/handbook");

/// Prints an error as a sentence, and exits with 2 after one.
pub fn exit(result: Result) -> ExitCode {
    result.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
