//! A row for each output, for a spreadsheet.

use kbeval_run::RunError;
use kbeval_sheet::Table;

use crate::format::clip;
use crate::{Report, explain};

const COLUMNS: [&str; 16] = [
    "case_id",
    "repeat",
    "behavior",
    "risk",
    "topic",
    "owner",
    "question",
    "reply",
    "pass",
    "outcome",
    "detected",
    "failed_at",
    "why",
    "unsure",
    "latency_ms",
    "cost",
];

pub(crate) fn table(report: &Report<'_>, longest: usize) -> Result<Table, RunError> {
    fn or_blank(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let (checks, mut rows) = (report.summary.overall.checks.keys(), Vec::new());
    for (position, result) in (0..).zip(report.run.results()?) {
        let result = result?;
        for output in &result.outputs {
            let (case, score, reply) = (result.case, &output.score, output.reply());
            let cells: [String; COLUMNS.len()] = [
                case.id.clone(),
                output.repeat.to_string(),
                case.behavior.to_string(),
                or_blank(case.risk),
                or_blank(case.topic.as_ref()),
                or_blank(case.owner.as_ref()),
                case.question.clone(),
                or_blank(reply.map(|reply| &reply.text)),
                score.pass.to_string(),
                score.outcome.to_string(),
                or_blank(score.detected),
                explain::stage(output),
                explain::why(&report.run.manifest().scoring.contract, case, output),
                report.is_unsure(position, case, output).to_string(),
                or_blank(reply.and_then(|reply| reply.latency_ms)),
                or_blank(reply.and_then(|reply| reply.cost)),
            ];
            let statuses = checks.clone().map(|name| or_blank(score.checks.get(name).map(|verdict| verdict.status)));
            rows.push(
                cells
                    .into_iter()
                    .map(|cell| clip(&cell, longest))
                    .chain(statuses)
                    .chain([score.corrected.is_some().to_string()])
                    .collect::<Vec<_>>(),
            );
        }
    }
    Ok(Table::new(
        COLUMNS
            .map(String::from)
            .into_iter()
            .chain(checks.map(|name| format!("check {name}")))
            .chain(["corrected".into()]),
        rows,
    ))
}
