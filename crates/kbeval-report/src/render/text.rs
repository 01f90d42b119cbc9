//! A report for a terminal or a pull request.

use kbeval_run::RunError;

use super::parts::{self, Line};
use crate::format::{clip, count, or_dash, rate};
use crate::slice::DIMENSIONS;
use crate::{Document, Report, Slice, explain};

/// Lists stop here. The page and the JSON have the rest.
const LISTED: usize = 8;

pub(crate) fn first_failures(report: &Report<'_>) -> Result<Vec<[String; 3]>, RunError> {
    let mut rows = Vec::new();
    for result in report.some_results(LISTED, false)? {
        let result = result?;
        rows.extend(result.outputs.iter().find(|output| !output.score.pass).map(|output| {
            let why = explain::why(&report.run.manifest().scoring.contract, result.case, output);
            [
                format!("{}: {}", result.case.id, clip(&result.case.question, 60)),
                explain::stage(output),
                clip(&why, 240),
            ]
        }));
    }
    Ok(rows)
}

pub(crate) fn report(report: &Report<'_>) -> Document {
    let (mut document, summary) = (Document::default(), &report.summary);
    document.heading(report.decision.headline());
    document.paragraph(parts::scope(report.run) + " Brackets hold 95% intervals, with the case as the unit.");
    parts::warnings(report).iter().for_each(|warning| document.paragraph(warning));
    document.table(
        ["Gate", "Verdict", "Measured"],
        report.decision.gates.iter().map(|gate| [gate.gate.clone(), gate.verdict.to_string(), gate.reason.clone()]),
    );
    rates(&mut document, ["Outputs", "Rate", ""], parts::outcomes(summary));

    let mut slices: Vec<&Slice> = Vec::new();
    for dimension in DIMENSIONS {
        let mut members: Vec<&Slice> = summary.slices.iter().filter(|slice| slice.by == dimension).collect();
        if members.len() > LISTED {
            members.sort_by(|a, b| a.figures.pass.interval.upper.total_cmp(&b.figures.pass.interval.upper));
        }
        slices.extend(members.into_iter().take(LISTED));
    }
    let row = |Slice { by, name, figures }: &Slice| {
        [format!("{by} {name}"), rate(&figures.pass), rate(&figures.pass_every_run)]
    };
    let columns = if summary.overall.unstable.is_some() { 3 } else { 2 };
    document.table(
        &["Slice", "Passed", "Passed every repeat"][..columns],
        slices.iter().map(|slice| row(slice).into_iter().take(columns)),
    );
    if slices.len() < summary.slices.len() {
        document.paragraph(format!(
            "Those are the weakest. The page and the JSON have {} more.",
            count(summary.slices.len() - slices.len(), "slice")
        ));
    }

    let (header, rows) = parts::behaviors(summary);
    document.table(header, rows);
    rates(
        &mut document,
        ["Check", "Passed", ""],
        parts::checks(report).into_iter().filter(|(_, rate, _)| rate.is_some()).collect(),
    );
    document.append(parts::reviews(summary));
    document.append(parts::retrieval(summary));
    rates(&mut document, ["Stage", "Held", "Meaning"], parts::funnel(summary));
    document.append(parts::failures(summary, 2 * LISTED));
    document.table(["First failures", "Stage", "Why"], &report.first_failures);
    document.paragraph(parts::time_and_cost(summary).join(" "));
    report.comparison.iter().for_each(|comparison| document.append(comparison.document()));
    document
}

fn rates(document: &mut Document, header: [&str; 3], lines: Vec<Line>) {
    document
        .table(header, lines.into_iter().map(|(name, value, remark)| [name, or_dash(value.as_ref(), rate), remark]));
}
