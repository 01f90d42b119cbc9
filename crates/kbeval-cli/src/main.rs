//! The `kbeval` command. It turns flags and settings into library calls, and results into an exit status.

mod args;
mod commands;
mod console;
mod flags;
mod progress;

use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How a job that could be done came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Done {
    Well,
    /// A gate or a verification failed.
    Failed,
}

fn main() -> ExitCode {
    match commands::dispatch(args::Args::parse()) {
        Ok(Done::Well) => ExitCode::SUCCESS,
        Ok(Done::Failed) => ExitCode::from(1),
        Err(error) => {
            console::say(format_args!("error: {error}"));
            ExitCode::from(2)
        }
    }
}
