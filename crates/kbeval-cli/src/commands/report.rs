//! `verify`, `gate`, `report`, `compare` and `trend`: reading saved runs.

use std::path::{Path, PathBuf};

use kbeval::{Evaluation, Release, Settings};
use kbeval_report::{Format, Trend};
use serde_json::json;

use crate::args::ReportingArgs;
use crate::console::{self, say};
use crate::{Done, Result, progress};

/// Prints a report, and turns its decision into an exit status.
pub(super) fn decide(evaluation: &Evaluation, full: bool, json: bool) -> Result<Done> {
    if json || full {
        console::report(evaluation.report(), if json { Format::Json } else { Format::Text })?;
    } else {
        console::print(|out| write!(out, "{}", evaluation.report().brief()))?;
    }
    Ok(if evaluation.decision().release == Release::Hold { Done::Failed } else { Done::Well })
}

pub(super) fn gate(run: &Path, args: &ReportingArgs, mut settings: Settings, json: bool) -> Result<Done> {
    args.apply(&mut settings);
    let evaluation = progress::suite(settings).gate(run)?;
    if evaluation.decision().release == Release::NoGates {
        return Err("no gates are set, in kbeval.toml or in the run, so there is nothing to decide; add one, such as gates = [\"pass rate is at least 90%\"]".into());
    }
    decide(&evaluation, args.full, json)
}

pub(super) fn report(
    run: &Path,
    format: Option<Format>,
    files: &[PathBuf],
    baseline: Option<PathBuf>,
    mut settings: Settings,
    json: bool,
) -> Result {
    settings.reports = files.into();
    settings.baseline = baseline.or(settings.baseline);
    let evaluation = progress::suite(settings).evaluate(run)?;
    files.iter().for_each(|file| say(format_args!("Wrote {}", file.display())));
    match format {
        _ if json => console::report(evaluation.report(), Format::Json),
        _ if !files.is_empty() => Ok(()),
        format => console::report(evaluation.report(), format.unwrap_or(Format::Text)),
    }
}

pub(super) fn verify(run: &Path, json: bool) -> Result<Done> {
    let faults = kbeval_run::verify(run)?;
    let text = if faults.is_empty() { "The run matches its checksums.".into() } else { faults.join("\n") };
    console::show(json, &json!({"intact": faults.is_empty(), "faults": faults}), text)?;
    Ok(if faults.is_empty() { Done::Well } else { Done::Failed })
}

pub(super) fn trend(folder: &Path, html: Option<&Path>, json: bool) -> Result {
    let trend = Trend::of(folder)?;
    if let Some(path) = html {
        Settings::default().refuse_overwriting(path)?;
        kbeval::sheet::write_whole(path, |file| trend.write_html(file))
            .map_err(|error| format!("{}: {error}", path.display()))?;
    }
    console::show(json, &trend, trend.document())
}
