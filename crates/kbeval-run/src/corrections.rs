//! A run under people's corrections, or without them.

use std::path::Path;

use kbeval_case::{Case, Contract, Corrections, SavedReply, write_json_line};
use kbeval_score::{Score, Status};

use crate::checksums::require_intact;
use crate::error::{At, Result};
use crate::folder::Folder;
use crate::hashing::hash_lines;
use crate::names::{CORRECTIONS, SCORES};
use crate::score_record::ScoreRecord;
use crate::{CaseResult, Manifest, Run, RunError, RunStatus, journal};

pub(crate) fn hash(corrections: &Corrections) -> Option<String> {
    (!corrections.rows().is_empty()).then(|| hash_lines(corrections.rows()))
}

pub(crate) fn read(folder: &Path) -> Result<Corrections> {
    let rows = journal::read(&folder.join(CORRECTIONS))?.map(|line| Ok(line?.value)).collect::<Result<Vec<_>>>()?;
    Ok(Corrections::new(rows)?)
}

pub(crate) fn save(corrections: &Corrections, folder: &Folder) -> Result<()> {
    let path = folder.join(CORRECTIONS);
    match corrections.rows() {
        [] if path.exists() => std::fs::remove_file(&path).at(&path),
        [] => Ok(()),
        rows => folder.replace(CORRECTIONS, |file| rows.iter().try_for_each(|row| write_json_line(&mut *file, row))),
    }
}

/// Leaves `score` with the correction that counts for its reply, and no other. `case` is as it was asked.
pub(crate) fn apply(
    corrections: &Corrections,
    score: &mut Score,
    case: &Case,
    saved: Option<&SavedReply>,
    contract: &Contract,
) {
    score.uncorrect();
    let Some(Ok(reply)) = saved.map(|saved| &saved.result) else { return };
    let Some(correction) = corrections.deciding(case, reply) else { return };
    let cites_badly = contract.is_decided_by("citations", case)
        && reply.citations.is_some()
        && score.checks.get("citations").is_some_and(|verdict| matches!(verdict.status, Status::Fail | Status::Error));
    // A row that names a reply by its text alone does not vouch for the citations beside that text.
    let is_unseen = cites_badly && correction.did.is_none();
    if !(correction.pass && (is_unseen || reply.text.trim().is_empty())) {
        score.correct(correction, case, contract);
    }
}

impl Run {
    /// People's corrections, which its scores follow.
    pub fn corrections(&self) -> &Corrections {
        &self.corrections
    }

    /// The same run under other corrections than it was scored with. The folder stays as it is.
    #[must_use]
    pub fn with_corrections(mut self, corrections: Corrections) -> Self {
        self.manifest.scoring.corrections_sha256 = hash(&corrections);
        Self { corrections, ..self }
    }

    /// The same, with its folder brought up to date. An unfinished run is left as it is.
    pub fn save_corrections(self, corrections: Corrections) -> std::result::Result<Self, RunError> {
        let folder = Folder::lock(&self.folder)?;
        self.save_corrections_in(&folder, corrections)
    }

    pub(crate) fn save_corrections_in(self, folder: &Folder, corrections: Corrections) -> Result<Self> {
        let saved = Manifest::read(&folder.path)?;
        let mut run = self.with_corrections(corrections);
        if saved.status == RunStatus::Running
            || saved.scoring.corrections_sha256 == run.manifest.scoring.corrections_sha256
        {
            return Ok(run);
        }
        require_intact(&folder.path, &saved)?;
        let scores = folder.stage(SCORES, |file, path| {
            for result in run.results()? {
                let CaseResult { case, outputs } = result?;
                for output in &outputs {
                    let record = ScoreRecord { case_id: &case.id, repeat: output.repeat, score: &output.score };
                    write_json_line(&mut *file, &record).at(path)?;
                }
            }
            Ok(())
        })?;
        folder.reopen(&mut run.manifest)?;
        scores.commit()?;
        save(&run.corrections, folder)?;
        folder.end(&mut run.manifest, saved.status)?;
        Ok(run)
    }

    /// Like [`results`](Self::results), with the machine's own verdicts.
    pub fn uncorrected_results(&self) -> Result<impl Iterator<Item = Result<CaseResult<'_>>>> {
        Ok(self.results()?.map(|result| {
            let mut result = result?;
            result.outputs.iter_mut().for_each(|output| output.score.uncorrect());
            Ok(result)
        }))
    }
}
