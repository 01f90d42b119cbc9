//! How many cases a claim needs.

use std::process::ExitCode;

use kbeval_examples::{Result, exit};
use kbeval_stats::{Confidence, cases_for_drop, cases_for_lower_bound, cases_for_margin, wilson};

fn main() -> ExitCode {
    exit(plan(Confidence::P95))
}

fn plan(level: Confidence) -> Result {
    println!("20 passes of 20 show only that the true rate is above {:.1}%.", 100.0 * wilson(20, 20, level)?.lower);
    println!("To show 95% or more, {} cases must all pass.", cases_for_lower_bound(1.0, 0.95, level)?);
    println!("To know a rate near 90% within 3 points takes {} cases.", cases_for_margin(0.9, 0.03, level)?);
    let cases = cases_for_drop(0.05, 0.15, 0.8, level)?;
    println!("To catch a 5-point drop four times in five, when 15% of verdicts change, takes {cases} cases.");
    Ok(())
}
