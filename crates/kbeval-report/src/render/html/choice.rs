//! Which cases the page has room for, and what counts against a gate among all of them.

use std::collections::{BTreeMap, HashSet};

use kbeval_run::{CaseResult, Output, RunError};
use kbeval_score::{Stage, Status};
use serde::Serialize;

use crate::Report;
use crate::gate::Evidence;

/// The list ends at this many outputs, so that the page opens quickly.
pub(super) const MOST_OUTPUTS: usize = 12_000;

/// How many outputs of the whole run count against each gate, by its number, and against each check and stage.
#[derive(Default, Serialize)]
pub(super) struct Against {
    gate: BTreeMap<usize, u64>,
    check: BTreeMap<String, u64>,
    stage: BTreeMap<Stage, u64>,
}

impl Against {
    fn add(&mut self, output: &Output, gates: &[Option<bool>]) {
        for (number, _) in (1..).zip(gates).filter(|(_, against)| **against == Some(true)) {
            *self.gate.entry(number).or_default() += 1;
        }
        let failed =
            output.score.checks.iter().filter(|(_, verdict)| matches!(verdict.status, Status::Fail | Status::Error));
        for (name, _) in failed {
            *self.check.entry(name.clone()).or_default() += 1;
        }
        let stages = output.score.stages.iter().chain([(&Stage::Answer, &output.score.pass)]);
        for (stage, _) in stages.filter(|(_, held)| !**held) {
            *self.stage.entry(*stage).or_default() += 1;
        }
    }
}

/// For each gate, whether an output counts against it.
pub(super) fn gates_against(
    report: &Report<'_>,
    position: u32,
    result: &CaseResult<'_>,
    output: &Output,
) -> Vec<Option<bool>> {
    let before = report.passed_before.get(position as usize).copied().flatten();
    let entry = report.ledger.of_case(position).get(output.repeat as usize - 1);
    report.gates.against(&Evidence {
        contract: &report.run.manifest().scoring.contract,
        result,
        output,
        before: before.map(|before| (before.hits.into(), before.of.into())),
        people_pass: entry.and_then(|entry| entry.opinion).map(kbeval_stats::Opinion::passes),
    })
}

/// The cases for which there may be room: those that failed, then those that a gate or a reviewer would want, then the rest.
pub(super) fn choose(report: &Report<'_>) -> Result<([Vec<u32>; 3], Against), RunError> {
    let most = (MOST_OUTPUTS / report.run.manifest().generation.repeats as usize).max(1);
    let failing: Vec<u32> = report.failing.iter().copied().take(most).collect();
    let is_failing: HashSet<&u32> = failing.iter().collect();
    let room = most - failing.len();
    let (mut notable, mut rest, mut against) = (Vec::new(), Vec::new(), Against::default());
    for (position, result) in (0..).zip(report.run.results()?) {
        let result = result?;
        let mut is_notable = false;
        for output in &result.outputs {
            let gates = gates_against(report, position, &result, output);
            against.add(output, &gates);
            is_notable |= gates.contains(&Some(true))
                || report.ledger.is_rated(position, output.repeat)
                || report.is_unsure(position, result.case, output);
        }
        let list = if is_notable { &mut notable } else { &mut rest };
        if list.len() < room && !is_failing.contains(&position) {
            list.push(position);
        }
    }
    rest.truncate(room - notable.len());
    Ok(([failing, notable, rest], against))
}
