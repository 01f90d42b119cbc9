//! Gates, comparisons and formats, on runs whose replies the tests choose.

mod compare;
mod coverage;
mod edges;
mod formats;
mod gates;
mod metrics;

use kbeval_case::{Behavior, Case, Contract, Reply, Request};
use kbeval_report::Gates;
use kbeval_run::{Run, Runner};
use kbeval_score::Rubric;
use kbeval_target::{TargetError, from_fn};
use tempfile::TempDir;

/// A run in a folder that lasts as long as it does.
struct Saved(Run, TempDir);

/// Cases `c0`, `c1`, … whose answer is 30 days.
fn cases(count: usize) -> Vec<Case> {
    (0..count).map(|n| Case::new(format!("c{n}"), Behavior::Answer, "How long?").with_answers(["30 days"])).collect()
}

/// The right reply, or a wrong one.
fn reply(is_right: bool) -> Result<Reply, TargetError> {
    Ok(Reply::new(if is_right { "It is 30 days." } else { "It is 60 days." }))
}

/// `answer` is given the case's number and the repeat.
fn run(
    cases: Vec<Case>,
    repeats: u32,
    answer: impl Fn(usize, u32) -> Result<Reply, TargetError> + Send + Sync,
) -> Saved {
    run_under(&Rubric::new(Contract::plain()).unwrap(), &Gates::default(), cases, repeats, answer)
}

fn run_under(
    rubric: &Rubric,
    gates: &Gates,
    cases: Vec<Case>,
    repeats: u32,
    answer: impl Fn(usize, u32) -> Result<Reply, TargetError> + Send + Sync,
) -> Saved {
    let (folder, target) = (
        tempfile::tempdir().unwrap(),
        from_fn("test", |request: &Request| answer(request.case_id[1..].parse().unwrap_or(0), request.repeat)),
    );
    let outcome = Runner::new(rubric).repeats(repeats).gates(gates).run(cases, &target, folder.path());
    Saved(outcome.or_else(|_| Run::open(folder.path())).unwrap(), folder)
}
