//! The data behind the page's list of cases.

use std::collections::HashSet;
use std::io::Write;

use kbeval_case::{Case, Contract, Passage};
use kbeval_run::Output;
use kbeval_score::Status;
use serde::Serialize;

use crate::{Report, ReportError, explain};

/// The list ends at this many outputs or bytes, so that the page opens quickly.
const MOST_OUTPUTS: usize = 12_000;
const MOST_BYTES: usize = 16 << 20;

#[derive(Serialize)]
struct Listed<'a> {
    repeat: u32,
    pass: bool,
    outcome: kbeval_score::Outcome,
    detected: Option<kbeval_case::Behavior>,
    stage: String,
    why: String,
    unsure: bool,
    sourceless: bool,
    text: Option<&'a str>,
    retrieved: &'a Option<Vec<Passage>>,
    picked: &'a Option<Vec<Passage>>,
    checks: Vec<Check<'a>>,
}

/// Name, status, reason, whether it decides, and its span in UTF-16 units.
type Check<'a> = (&'a str, Status, &'a str, bool, Option<[usize; 2]>);

fn listed<'a>(contract: &Contract, case: &Case, output: &'a Output) -> Listed<'a> {
    let (score, reply) = (&output.score, output.reply());
    let units = |end: usize| Some(reply?.text.get(..end)?.encode_utf16().count());
    let checks = score.checks.iter().filter(|(_, verdict)| verdict.status != Status::Skip).map(|(name, verdict)| {
        let span = verdict.span.as_ref().and_then(|span| Some([units(span.start)?, units(span.end)?]));
        (&**name, verdict.status, &*verdict.reason, explain::decides(contract, case, name), span)
    });
    Listed {
        repeat: output.repeat,
        pass: score.pass,
        outcome: score.outcome,
        detected: score.detected,
        stage: explain::stage(output),
        why: explain::why(contract, case, output),
        unsure: score.is_unsure(),
        sourceless: score.passed_without_source(),
        text: reply.map(|reply| &*reply.text),
        retrieved: reply.map_or(&None, |reply| &reply.retrieved),
        picked: reply.map_or(&None, |reply| &reply.picked),
        checks: checks.collect(),
    }
}

/// Writes JSON with no `<` in it, which therefore cannot end its script element.
pub(super) fn write(report: &Report<'_>, mut out: impl Write) -> Result<(), ReportError> {
    let manifest = report.run.manifest();
    let mut put = |json: serde_json::Result<String>, lead: &str| {
        let json = json?.replace('<', "\\u003c");
        write!(out, "{lead}{json}").map(|()| json.len())
    };
    put(serde_json::to_string(&report.run.cases().len()), "{\"total\":")?;
    let (mut bytes, mut lead) =
        (put(serde_json::to_string(&report.summary.overrides), ",\"overrides\":")?, ",\"cases\":[");
    let mut shown = 0;
    let failing: HashSet<u32> = report.failing.iter().copied().collect();
    let passing: Vec<u32> = (0..report.run.cases().len() as u32).filter(|case| !failing.contains(case)).collect();
    let most = (MOST_OUTPUTS / manifest.generation.repeats as usize).max(1);
    for cases in [&report.failing, &passing] {
        for result in report.results_at(&cases[..cases.len().min(most - shown)])? {
            let (_, result) = result?;
            let outputs: Vec<_> =
                result.outputs.iter().map(|output| listed(&manifest.scoring.contract, result.case, output)).collect();
            let json = serde_json::to_string(&(result.case, outputs));
            if bytes + json.as_ref().map_or(0, |json| json.len() + 5 * json.matches('<').count()) <= MOST_BYTES {
                bytes += put(json, lead)?;
                lead = ",\n";
                shown += 1;
            }
        }
    }
    if shown == 0 {
        out.write_all(lead.as_bytes())?;
    }
    Ok(out.write_all(b"]}")?)
}
