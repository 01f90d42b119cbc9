//! `verify`, `gate`, `report`, `compare` and `trend`: reading saved runs.

use std::path::{Path, PathBuf};

use kbeval_report::{Comparison, Format, Gates, Release, Report, Trend};
use kbeval_run::Run;
use serde_json::json;

use crate::args::ReportingArgs;
use crate::console::{self, say};
use crate::settings::Settings;
use crate::{Done, Result};

pub(super) struct Reporting {
    pub(super) baseline: Option<Run>,
    files: Vec<PathBuf>,
}

impl Reporting {
    pub(super) fn new(args: ReportingArgs, settings: &Settings) -> Result<Self> {
        let files = if args.report.is_empty() { settings.reports.clone() } else { args.report };
        files.iter().try_for_each(|file| Format::of(file).map(drop))?;
        Ok(Self { baseline: args.baseline.as_ref().or(settings.baseline.as_ref()).map(Run::open).transpose()?, files })
    }
}

fn print(report: &Report<'_>, format: Format, json: bool) -> Result {
    console::print(|out| report.write(if json { Format::Json } else { format }, out))
}

/// Prints and saves a report, and turns its decision into an exit status.
pub(super) fn decide(report: &Report<'_>, reporting: &Reporting, json: bool) -> Result<Done> {
    print(report, Format::Text, json)?;
    reporting.files.iter().try_for_each(|file| report.save(file))?;
    Ok(if report.decision().release == Release::Hold { Done::Failed } else { Done::Well })
}

fn gates(settings: &Settings, run: &Run) -> Result<Gates> {
    Ok(settings.gates()?.map_or_else(|| Gates::recorded(run), Ok)?)
}

pub(super) fn gate(run: &Path, args: ReportingArgs, settings: Settings, json: bool) -> Result<Done> {
    let (run, reporting) = (Run::open(run)?, Reporting::new(args, &settings)?);
    let gates = gates(&settings, &run)?;
    if gates.is_empty() {
        return Err("no gates are set, in kbeval.toml or in the run, so there is nothing to decide; add one, such as gates = [\"pass rate is at least 90%\"]".into());
    }
    decide(&Report::new(&run, &gates, reporting.baseline.as_ref())?, &reporting, json)
}

pub(super) fn report(
    run: &Path,
    format: Option<Format>,
    files: &[PathBuf],
    baseline: Option<PathBuf>,
    settings: Settings,
    json: bool,
) -> Result {
    let reporting = Reporting::new(ReportingArgs { baseline, report: files.into() }, &settings)?;
    let run = Run::open(run)?;
    let report = Report::new(&run, &gates(&settings, &run)?, reporting.baseline.as_ref())?;
    files.iter().try_for_each(|file| report.save(file).map(|()| say(format_args!("Wrote {}", file.display()))))?;
    if files.is_empty() || json { print(&report, format.unwrap_or(Format::Text), json) } else { Ok(()) }
}

pub(super) fn verify(run: &Path, json: bool) -> Result<Done> {
    let faults = kbeval_run::verify(run)?;
    let text = if faults.is_empty() { "The run matches its checksums.".into() } else { faults.join("\n") };
    console::show(json, &json!({"intact": faults.is_empty(), "faults": faults}), text)?;
    Ok(if faults.is_empty() { Done::Well } else { Done::Failed })
}

pub(super) fn compare(baseline: &Path, runs: &[PathBuf], markdown: bool, json: bool) -> Result {
    let runs = runs.iter().map(Run::open).collect::<std::result::Result<Vec<_>, _>>()?;
    let comparison = Comparison::new(&Run::open(baseline)?, &runs.iter().collect::<Vec<_>>())?;
    let document = comparison.document();
    if markdown {
        console::print(|out| document.write_markdown(out))
    } else {
        console::show(json, &comparison, document)
    }
}

pub(super) fn trend(folder: &Path, html: Option<&Path>, json: bool) -> Result {
    let trend = Trend::of(folder)?;
    if let Some(path) = html {
        std::fs::File::create(path)
            .and_then(|file| trend.write_html(file))
            .map_err(|error| format!("{}: {error}", path.display()))?;
    }
    console::show(json, &trend, trend.document())
}
