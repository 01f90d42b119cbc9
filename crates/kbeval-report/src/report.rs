//! One run's summary, decision and comparison, ready to be written in any format.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::str::FromStr;

use kbeval_case::Problem;
use kbeval_run::{CaseResult, Run, RunError};
use serde_json::json;

use crate::compare::Pairing;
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
    pub(crate) run: &'a Run,
    pub(crate) summary: Summary,
    pub(crate) decision: Decision,
    pub(crate) comparison: Option<Comparison>,
    /// The positions of the cases with an output that did not pass.
    failing: Vec<u32>,
    /// The first few of those, each as its id, stage and reason.
    pub(crate) first_failures: Vec<[String; 3]>,
    /// For each check, its first error on a reply.
    pub(crate) first_errors: BTreeMap<String, String>,
}

impl<'a> Report<'a> {
    /// Measures `run`, checks `gates`, and compares it with `baseline` if there is one.
    pub fn new(run: &'a Run, gates: &Gates, baseline: Option<&Run>) -> Result<Self, ReportError> {
        let (measures, before) = (Measures::read(run)?, baseline.map(Measures::read).transpose()?);
        let pairing = before.as_ref().map(|before| Pairing::new(before, &measures)).transpose()?;
        if let Some(what) = baseline.and_then(|baseline| crate::compare::scoring_difference(baseline, run)) {
            let cause = format!(
                "it is a rescoring of its baseline under different {what}, which shows no regression; compare them instead"
            );
            return Err(Problem::new(run.folder().display(), cause).into());
        }
        let mut failing: Vec<u32> = measures.failures.iter().map(|(case, _)| *case).collect();
        failing.dedup();
        let mut report = Self {
            run,
            summary: Summary::new(&measures)?,
            decision: Decision::new(gates, &measures, pairing.as_ref())?,
            comparison: pairing.map(|pairing| Comparison::of(&[pairing])).transpose()?,
            failing,
            first_failures: Vec::new(),
            first_errors: measures.first_errors.clone(),
        };
        report.first_failures = render::text::first_failures(&report)?;
        Ok(report)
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
                let json = json!({"run": self.run.manifest(), "decision": self.decision, "summary": self.summary, "comparison": self.comparison});
                writeln!(out, "{json:#}")?;
            }
            Format::Junit => render::junit::write(self, &mut out)?,
            Format::Csv => render::rows::table(self, usize::MAX)?.write_csv(&mut out).map_err(io::Error::other)?,
            Format::Xlsx => {
                render::rows::table(self, render::rows::EXCEL_CELL)?.write_xlsx(&mut out).map_err(io::Error::other)?
            }
            Format::Html => render::html::report(self, &mut out)?,
        }
        Ok(out.flush()?)
    }

    /// Writes it to a file, in the format that the extension names.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), ReportError> {
        let path = path.as_ref();
        let format = Format::of(path)?;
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

    /// Streams at most `most` cases in their order, choosing those that failed before those that passed.
    pub(crate) fn some_results(
        &self,
        most: usize,
        passing_too: bool,
    ) -> Result<impl Iterator<Item = Result<CaseResult<'a>, RunError>> + use<'a>, RunError> {
        let passing =
            (0..self.run.cases().len() as u32).filter(|case| passing_too && self.failing.binary_search(case).is_err());
        let mut chosen: Vec<u32> = self.failing.iter().copied().chain(passing).take(most).collect();
        chosen.sort_unstable();
        let until = 0..chosen.last().map_or(0, |last| last + 1);
        Ok(until
            .zip(self.run.results()?)
            .filter(move |(case, result)| result.is_err() || chosen.binary_search(case).is_ok())
            .map(|(_, result)| result))
    }
}
