//! A run with its decision.

use std::path::{Path, PathBuf};

use kbeval_report::{Decision, Gates, Release, Report, Summary};
use kbeval_run::Run;
use kbeval_sheet::Table;

use crate::error::Result;

/// A run, with its figures and what the gates say of it.
#[derive(Debug)]
#[must_use = "a run that may not ship is no error; call `assert_ships` or `ships`"]
pub struct Evaluation {
    report: Report<'static>,
}

impl Evaluation {
    pub(crate) fn new(run: Run, gates: &Gates, baseline: Option<&Run>) -> Result<Self> {
        Ok(Self { report: Report::owning(run, gates, baseline)? })
    }

    /// Brings the run's folder up to date: its baseline, `summary.json` and `report.html`.
    pub(crate) fn save_with_run(&self) -> Result {
        self.report.save_with_run()?;
        // A run that fails its checksums is held already, and must not get new ones.
        if let Some(baseline) = self.report.baseline()
            && kbeval_run::verify(self.folder())?.is_empty()
        {
            self.run().remember_baseline(baseline)?;
        }
        Ok(())
    }

    /// A blind sheet of the outputs that the gates ask people to rate next; `None` when no gate needs review.
    ///
    /// `size` asks for that many in the place of one round. [`Suite::import_ratings`](crate::Suite::import_ratings)
    /// reads it back.
    pub fn sheet_to_rate(&self, size: Option<usize>) -> std::result::Result<Option<Table>, crate::Error> {
        let outputs = self.report.next_to_rate(size)?;
        Ok((!outputs.is_empty()).then(|| kbeval_judge::sheet_to_rate(self.run(), &outputs)))
    }

    /// Whether a gate waits for people's ratings.
    pub fn needs_review(&self) -> bool {
        self.decision().ratings_needed > 0
    }

    pub(crate) fn save_as(&self, files: &[PathBuf]) -> Result {
        Ok(files.iter().try_for_each(|file| self.report.save(file))?)
    }

    /// The report, to print or save in any format.
    pub fn report(&self) -> &Report<'static> {
        &self.report
    }

    /// The cases, replies and scores.
    pub fn run(&self) -> &Run {
        self.report.run()
    }

    /// The run folder.
    pub fn folder(&self) -> &Path {
        self.run().folder()
    }

    /// The figures.
    pub fn summary(&self) -> &Summary {
        self.report.summary()
    }

    /// Ship or hold, and why.
    pub fn decision(&self) -> &Decision {
        self.report.decision()
    }

    /// Whether there are gates, all are met, and the run is sound.
    pub fn ships(&self) -> bool {
        self.decision().release == Release::Ship
    }

    /// # Panics
    /// Unless it [ships](Self::ships), with the gates that are not met, the worst cases and where the report is.
    #[track_caller]
    pub fn assert_ships(&self) {
        if !self.ships() {
            let advice = match self.decision().release {
                Release::NoGates => "Add a gate, such as .gates([\"pass rate is at least 90%\"]).\n",
                _ => "",
            };
            panic!(
                "\n{}\n{advice}The report is {}\n",
                self.report.brief(),
                self.folder().join("report.html").display()
            );
        }
    }
}
