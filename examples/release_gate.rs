//! From a saved run to ship or hold.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use kbeval_examples::{Result, exit};
use kbeval_report::{Gates, Release, Report};
use kbeval_run::Run;

/// Checks the starter gates, and against a baseline two more. Exits with 1 to hold the release.
#[derive(Parser)]
struct Args {
    /// The run folder, such as the runs/rag that the rag example writes
    run: PathBuf,
    /// The run of the version that is live
    baseline: Option<PathBuf>,
}

fn main() -> ExitCode {
    match decide(&Args::parse()) {
        Ok(Release::Ship) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::from(1),
        Err(error) => exit(Err(error)),
    }
}

fn decide(args: &Args) -> Result<Release> {
    let (run, baseline) = (Run::open(&args.run)?, args.baseline.as_ref().map(Run::open).transpose()?);
    let against_baseline = ["no case that always passed now fails", "no regression beyond 5 points"];
    let gates = Gates::parse(
        Gates::STARTER
            .iter()
            .chain(&["pass rate is at least 80%"])
            .chain(against_baseline.iter().filter(|_| baseline.is_some())),
    )?;
    let report = Report::new(&run, &gates, baseline.as_ref())?;
    println!("{}", report.decision().headline());
    for gate in &report.decision().gates {
        println!("{:>13}  {}: {}", gate.verdict, gate.gate, gate.reason.escape_debug());
    }
    Ok(report.decision().release)
}
