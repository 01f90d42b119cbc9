//! A `[judges.NAME]` table.

use std::path::{Path, PathBuf};

use kbeval_judge::{Bar, Calibration, Criterion, Judge, Method, PairJudge};
use serde::Deserialize;

use super::{Settings, TargetSettings};
use crate::error::{Error, Result};
use crate::event::Listener;

/// A model judge. docs/judges.md describes each setting.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct JudgeSettings {
    /// A built-in question.
    pub criterion: Option<Criterion>,
    /// A question of your own.
    pub rubric: Option<String>,
    /// Makes it grade from 1 to 5, and is the lowest grade that passes.
    pub pass_from: Option<u8>,
    /// Whether a reply must pass it too.
    pub decides: bool,
    /// The built-in check that it takes over, such as `answer`.
    pub replaces: Option<String>,
    /// `unsure` asks it only where the check that it replaces is unsure.
    pub only: Option<String>,
    /// Lets it decide without a calibration. Every decision then says so.
    pub uncalibrated: bool,
    /// Makes it compare two runs' replies by its `rubric`. It then scores no run.
    pub pairwise: bool,
    /// The record of how well it agrees with people.
    pub calibration: Option<PathBuf>,
    /// What that record must show.
    pub bar: Bar,
    /// The model.
    pub target: TargetSettings,
}

impl JudgeSettings {
    pub(super) fn anchor(&mut self, folder: &Path) {
        self.calibration = self.calibration.take().map(|path| folder.join(path));
        self.target.anchor(folder);
    }

    pub(crate) fn build(&self, name: &str, settings: &Settings, listener: &Listener) -> Result<Judge> {
        self.judge(name, settings, listener).map_err(|cause| Error::Judge { name: name.into(), cause: Box::new(cause) })
    }

    pub(crate) fn build_pairwise(&self, name: &str, settings: &Settings, listener: &Listener) -> Result<PairJudge> {
        let build = || {
            let question = self.rubric.as_ref().filter(|_| self.pairwise && self.target.t5.is_none());
            let question = question.ok_or_else(|| {
                Error::settings("to compare runs it needs `pairwise = true`, a `rubric`, and a model that writes JSON")
            })?;
            Ok(PairJudge::new(name, question, self.target.build(settings, 1, listener)?))
        };
        build().map_err(|cause| Error::Judge { name: name.into(), cause: Box::new(cause) })
    }

    fn judge(&self, name: &str, settings: &Settings, listener: &Listener) -> Result<Judge> {
        if self.pairwise {
            return Err(Error::settings(
                "a pairwise judge compares two runs, so it can neither decide nor replace a check",
            ));
        }
        if name == "pass" {
            return Err(Error::settings("that name stands for the whole reply; choose another"));
        }
        let criterion = match (&self.criterion, &self.rubric) {
            (Some(criterion), None) => criterion.clone(),
            (None, Some(question)) if !question.trim().is_empty() => Criterion::Rubric(question.clone()),
            (None, None) if self.replaces.as_deref() == Some("behavior") => Criterion::Behavior,
            _ => return Err(Error::settings("give either a `criterion` or a `rubric`")),
        };
        let method = match (self.pass_from, self.target.t5.is_some()) {
            (None, true) => Method::Probability,
            (None, false) => Method::PassOrFail,
            (Some(pass_from @ 2..=5), false) => Method::Grade { pass_from },
            (Some(_), true) => return Err(Error::settings("a T5 judge says yes or no, so it takes no `pass_from`")),
            (Some(_), false) => return Err(Error::settings("`pass_from` must be from 2 to 5")),
        };
        // Only the probabilities of a T5 judge are read, so it need write nothing.
        let mut judge = Judge::new(name, criterion, self.target.build(settings, 1, listener)?).method(method);
        // The record is missing until the first run has been rated.
        if let Some(path) = self.calibration.as_ref().filter(|path| path.exists()) {
            judge = judge.calibrated(Calibration::load(path)?, self.bar);
        }
        if let Some(check) = &self.replaces {
            judge = judge.replacing(check);
        }
        match self.only.as_deref() {
            Some("unsure") => judge = judge.when_unsure(),
            Some(other) => return Err(Error::settings(format!("`only` can be \"unsure\", not {other:?}"))),
            None => {}
        }
        Ok(if self.uncalibrated { judge.uncalibrated() } else { judge })
    }
}
