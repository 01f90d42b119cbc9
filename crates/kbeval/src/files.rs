//! Writing beside the user's files, and never over them.

use std::io::ErrorKind;
use std::path::Path;

use kbeval_case::Problem;
use kbeval_report::Format;
use kbeval_run::is_run_record;

use crate::error::Result;
use crate::{Error, Settings};

impl Settings {
    /// Fails if writing to `path` would replace the settings, cases, replies or a record of a run.
    pub fn refuse_overwriting(&self, path: &Path) -> std::result::Result<(), Error> {
        let what = if is_run_record(path) || path.canonicalize().is_ok_and(|real| is_run_record(&real)) {
            "a record of a run"
        } else if self.inputs().any(|input| same_file::is_same_file(input, path).unwrap_or(false)) {
            "an input"
        } else if self.holds_cases_or_replies(path) {
            "a file of cases or replies"
        } else {
            return Ok(());
        };
        Err(Problem::new(path.display(), format!("it is {what}, and is not overwritten; choose another name")).into())
    }

    fn holds_cases_or_replies(&self, path: &Path) -> bool {
        if !path.is_file() || !matches!(Format::of(path), Ok(Format::Csv | Format::Xlsx | Format::Json)) {
            return false;
        }
        let reader = self.reader();
        match reader.replies(path).ok().and_then(|mut replies| replies.next()?.ok()) {
            // A report with a row for each output reads as replies too.
            Some(saved) => {
                !saved.result.is_ok_and(|reply| reply.extra.contains_key("outcome") && reply.extra.contains_key("pass"))
            }
            None => reader.cases(path).is_ok(),
        }
    }

    /// Removes the `reports`, and those in `out` that say Ship, for a job that is refused before it can begin.
    pub fn retract_reports(&self) {
        // The job has failed already, and its own error says more than this one would.
        let _ = self.clear_reports();
        self.out.iter().for_each(|out| retract_ship(out));
    }

    /// Checks the names of the reports, and removes the old ones, so that none outlives a job that fails.
    pub(crate) fn clear_reports(&self) -> Result {
        let calibrations: Vec<_> = self.judges.values().filter_map(|judge| judge.calibration.as_ref()).collect();
        let clear = |report: &Path| -> Result {
            Format::of(report)?;
            self.refuse_overwriting(report)?;
            if calibrations.iter().any(|record| same_file::is_same_file(record, report).unwrap_or(false)) {
                return Err(Problem::new(
                    report.display(),
                    "it is a calibration, and is not overwritten; choose another name",
                )
                .into());
            }
            if report.is_file() { remove(report) } else { Ok(()) }
        };
        // A bad name must not keep the reports after it from being removed.
        self.reports.iter().map(|report| clear(report)).collect::<Vec<_>>().into_iter().collect()
    }
}

fn remove(path: &Path) -> Result {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Problem::new(path.display(), error).into()),
        _ => Ok(()),
    }
}

/// Removes the reports in a run folder if they say Ship. `kbeval report` makes them again.
pub(crate) fn retract_ship(folder: &Path) {
    let summary = std::fs::read(folder.join("summary.json")).unwrap_or_default();
    if serde_json::from_slice::<serde_json::Value>(&summary)
        .is_ok_and(|summary| summary["decision"]["release"] == "ship")
    {
        // The job has failed already, and its own error says more than this one would.
        let _ = remove(&folder.join("summary.json")).and(remove(&folder.join("report.html")));
    }
}
