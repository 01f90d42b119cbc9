//! A `[judges.NAME]` table.

use std::path::{Path, PathBuf};

use kbeval_judge::{Bar, Calibration, Criterion, Judge, Method};
use serde::Deserialize;

use super::{Settings, TargetSettings};
use crate::Result;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JudgeSettings {
    criterion: Option<Criterion>,
    rubric: Option<String>,
    pass_from: Option<u8>,
    pub(crate) decides: bool,
    pub(crate) calibration: Option<PathBuf>,
    pub(crate) bar: Bar,
    target: TargetSettings,
}

impl JudgeSettings {
    pub(super) fn anchor(&mut self, folder: &Path) {
        self.calibration = self.calibration.take().map(|path| folder.join(path));
        self.target.anchor(folder);
    }

    pub(crate) fn build(&self, name: &str, settings: &Settings) -> Result<Judge> {
        self.judge(name, settings).map_err(|error| format!("judge {name}: {error}").into())
    }

    fn judge(&self, name: &str, settings: &Settings) -> Result<Judge> {
        let criterion = match (&self.criterion, &self.rubric) {
            (Some(criterion), None) => criterion.clone(),
            (None, Some(question)) if !question.trim().is_empty() => Criterion::Rubric(question.clone()),
            _ => return Err("give either a `criterion` or a `rubric`".into()),
        };
        let method = match (self.pass_from, self.target.t5.is_some()) {
            _ if name == "pass" => return Err("that name stands for the whole reply; choose another".into()),
            (None, true) => Method::Probability,
            (None, false) => Method::PassOrFail,
            (Some(pass_from @ 2..=5), false) => Method::Grade { pass_from },
            (Some(_), true) => return Err("a T5 judge says yes or no, so it takes no `pass_from`".into()),
            (Some(_), false) => return Err("`pass_from` must be from 2 to 5".into()),
        };
        // Only the probabilities of a T5 judge are read, so it need write nothing.
        let judge = Judge::new(name, criterion, self.target.build(settings, 1)?).method(method);
        // The record is missing until the first run has been rated.
        let record = self.calibration.as_ref().filter(|path| path.exists()).map(Calibration::load).transpose()?;
        Ok(record.into_iter().fold(judge, |judge, record| judge.calibrated(record, self.bar)))
    }
}
