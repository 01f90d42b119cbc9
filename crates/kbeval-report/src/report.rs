//! One run's summary, decision and comparison, ready to be written in any format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Deref;
use std::path::Path;
use std::str::FromStr;

use kbeval_case::Problem;
use kbeval_run::{CaseResult, Manifest, Run, RunError, is_run_record};
use serde::Serialize;

use crate::compare::{Pairing, brought_up_to};
use crate::measures::Measures;
use crate::{Comparison, Decision, Document, Gates, ReportError, Summary, render};

/// A way to write a [`Report`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal.
    Text,
    /// One document with every figure.
    Json,
    /// For a pull request.
    Markdown,
    /// JUnit XML, with a test for each gate and each case.
    Junit,
    /// A row for each output.
    Csv,
    /// The same rows as a workbook.
    Xlsx,
    /// One page that works offline.
    Html,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Problem> {
        let extension = path.as_ref().extension().unwrap_or_default().to_string_lossy();
        extension.parse().map_err(|_| {
            Problem::new(
                path.as_ref().display(),
                "a report's name must end in .txt, .json, .md, .xml, .csv, .xlsx or .html",
            )
        })
    }
}

impl FromStr for Format {
    type Err = Problem;

    /// Reads a format's name, or the extension of its files.
    fn from_str(name: &str) -> Result<Self, Problem> {
        Ok(match &*name.to_lowercase() {
            "text" | "txt" => Self::Text,
            "json" => Self::Json,
            "markdown" | "md" => Self::Markdown,
            "junit" | "xml" => Self::Junit,
            "csv" => Self::Csv,
            "xlsx" => Self::Xlsx,
            "html" | "htm" => Self::Html,
            _ => {
                return Err(Problem::new(
                    format_args!("the format {name:?}"),
                    "use text, json, md, xml (JUnit), csv, xlsx or html",
                ));
            }
        })
    }
}

/// All that there is to say of one run.
#[derive(Debug)]
pub struct Report<'a> {
    pub(crate) run: Held<'a>,
    pub(crate) gates: Gates,
    /// With the position in it of each case that it shares.
    pub(crate) baseline: Option<(Run, Vec<Option<u32>>)>,
    pub(crate) summary: Summary,
    pub(crate) decision: Decision,
    pub(crate) comparison: Option<Comparison>,
    /// The positions of the cases with an output that did not pass, worst first.
    pub(crate) failing: Vec<u32>,
    /// The first few of those, each as its id, reply, stage and reason.
    pub(crate) worst_failures: Vec<[String; 4]>,
    /// For each check, its first error on a reply.
    pub(crate) first_errors: BTreeMap<String, String>,
}

#[derive(Debug)]
pub(crate) enum Held<'a> {
    Borrowed(&'a Run),
    Owned(Box<Run>),
}

impl Deref for Held<'_> {
    type Target = Run;

    fn deref(&self) -> &Run {
        match self {
            Self::Borrowed(run) => run,
            Self::Owned(run) => run,
        }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    headline: String,
    decision: &'a Decision,
    run: &'a Manifest,
    summary: &'a Summary,
    comparison: &'a Option<Comparison>,
}

impl<'a> Report<'a> {
    /// Measures `run`, checks `gates`, and compares it with `baseline` if there is one.
    ///
    /// A baseline under older rules or answer keys is rescored in memory first. Where that takes an entailment model,
    /// pass the result of [`Run::rescored_like`].
    pub fn new(run: &'a Run, gates: &Gates, baseline: Option<&Run>) -> Result<Self, ReportError> {
        Self::of(Held::Borrowed(run), gates, baseline)
    }

    /// The same, for a report that keeps its run.
    pub fn owning(run: Run, gates: &Gates, baseline: Option<&Run>) -> Result<Self, ReportError> {
        Self::of(Held::Owned(Box::new(run)), gates, baseline)
    }

    fn of(held: Held<'a>, gates: &Gates, baseline: Option<&Run>) -> Result<Self, ReportError> {
        let run = &*held;
        let rescored = baseline.map(|baseline| brought_up_to(run, baseline)).transpose()?.flatten();
        let baseline = rescored.as_ref().or(baseline);
        let (measures, before) = (Measures::read(run)?, baseline.map(Measures::read).transpose()?);
        let pairing = before.as_ref().map(|before| Pairing::new(before, &measures)).transpose()?;
        if let Some(what) = baseline.and_then(|baseline| crate::compare::scoring_difference(baseline, run)) {
            let cause = format!(
                "it is a rescoring of its baseline under different {what}, which shows no regression; compare them instead"
            );
            return Err(Problem::new(run.folder().display(), cause).into());
        }
        let failing = measures.worst_first();
        let summary = Summary::new(&measures)?;
        let mut decision = Decision::new(gates, &measures, pairing.as_ref())?;
        decision.weigh_corrections(gates, &measures, before.as_ref())?;
        let partners = pairing.as_ref().map(|pairing| pairing.partners.clone());
        let comparison = pairing.map(|pairing| Comparison::of(&[pairing])).transpose()?;
        let first_errors = measures.first_errors;
        let baseline = baseline.cloned().zip(partners);
        let mut report = Self {
            run: held,
            gates: gates.clone(),
            baseline,
            summary,
            decision,
            comparison,
            failing,
            worst_failures: Vec::new(),
            first_errors,
        };
        report.worst_failures = render::text::worst_failures(&report)?;
        Ok(report)
    }

    /// The run that it is about.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The decision, the gates that are not met and the worst failures, and no more.
    pub fn brief(&self) -> Document {
        render::text::brief(self)
    }

    /// The figures.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Ship or hold.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// The comparison with the baseline.
    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    /// The decision and the main figures, as text.
    pub fn document(&self) -> Document {
        render::text::report(self)
    }

    /// Writes it in one format. Users' text stays text in each.
    pub fn write(&self, format: Format, mut out: impl Write) -> Result<(), ReportError> {
        match format {
            Format::Text => write!(out, "{}", self.document())?,
            Format::Markdown => self.document().write_markdown(&mut out)?,
            Format::Json => {
                let Self { run, summary, decision, comparison, .. } = self;
                let json = Json { headline: decision.headline(), decision, run: run.manifest(), summary, comparison };
                serde_json::to_writer_pretty(&mut out, &json).map_err(io::Error::from)?;
                writeln!(out)?;
            }
            Format::Junit => render::junit::write(self, &mut out)?,
            Format::Csv => render::rows::table(self, usize::MAX)?.write_csv(&mut out).map_err(io::Error::other)?,
            Format::Xlsx => render::rows::table(self, kbeval_sheet::Table::LONGEST_CELL)?
                .write_xlsx(&mut out)
                .map_err(io::Error::other)?,
            Format::Html => render::html::report(self, &mut out)?,
        }
        Ok(out.flush()?)
    }

    /// Writes it to a file, in the format that the extension names.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), ReportError> {
        let path = path.as_ref();
        let format = Format::of(path)?;
        if is_run_record(path) {
            return Err(Problem::new(path.display(), "it is a record of a run, which no report may replace").into());
        }
        match File::create(path).map_err(ReportError::Write).and_then(|file| self.write(format, BufWriter::new(file))) {
            Err(ReportError::Write(error)) => {
                Err(io::Error::new(error.kind(), format!("{}: {error}", path.display())).into())
            }
            other => other,
        }
    }

    /// Writes `summary.json` and `report.html` into the run's folder.
    pub fn save_with_run(&self) -> Result<(), ReportError> {
        ["summary.json", "report.html"].into_iter().try_for_each(|name| self.save(self.run.folder().join(name)))
    }

    /// Streams some cases in the run's order, each with its position.
    pub(crate) fn results_at(
        &self,
        positions: &[u32],
    ) -> Result<impl Iterator<Item = Result<(u32, CaseResult<'_>), RunError>>, RunError> {
        let wanted: BTreeSet<u32> = positions.iter().copied().collect();
        let until = wanted.last().map_or(0, |last| last + 1);
        let results =
            (0..until).zip(self.run.results()?).filter(move |(at, result)| result.is_err() || wanted.contains(at));
        Ok(results.map(|(at, result)| Ok((at, result?))))
    }
}
