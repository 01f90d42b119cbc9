//! A closure as the assistant under test.

use std::io::{Write, stdout};
use std::process::ExitCode;

use kbeval_case::{Behavior, Case, Contract, Reply, Request};
use kbeval_examples::{Result, exit};
use kbeval_report::{Gates, Report};
use kbeval_run::Runner;
use kbeval_score::Rubric;
use kbeval_target::{TargetError, from_fn};

/// Call your own assistant here. This one repeats its first passage, whatever was asked.
fn assistant(request: &Request) -> std::result::Result<Reply, TargetError> {
    Ok(Reply::new(request.context.first().map_or("The documents don't say.", |passage| &passage.text)))
}

fn main() -> ExitCode {
    exit(evaluate())
}

fn evaluate() -> Result {
    let trash = "Deleted projects stay in the trash for 30 days.";
    let cases = vec![
        Case::new("trash", Behavior::Answer, "How long is the trash kept?")
            .with_context([trash])
            .with_answers(["30 days"]),
        Case::new("backups", Behavior::NotEnoughInformation, "How long are backups kept?").with_context([trash]),
        Case::new("weather", Behavior::NotEnoughInformation, "Will it rain tomorrow?"),
    ];
    let (rubric, gates) =
        (Rubric::new(Contract::plain())?, Gates::parse(["no wrong answers", "pass rate is at least 90%"])?);
    // A folder that holds a finished run is not run again, so each run gets a new one.
    let folder = tempfile::tempdir()?;
    let run = Runner::new(&rubric).repeats(3).gates(&gates).run(cases, &from_fn("parrot", assistant), folder.path())?;
    write!(stdout(), "{}", Report::new(&run, &gates, None)?.document())?;
    Ok(())
}
