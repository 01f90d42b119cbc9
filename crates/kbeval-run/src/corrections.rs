//! A run under people's corrections, or without them.

use std::path::Path;

use kbeval_case::{Case, Contract, Corrections, SavedReply, write_json_line};
use kbeval_score::Score;

use crate::error::{At, Result};
use crate::folder::Folder;
use crate::hashing::hash_lines;
use crate::names::CORRECTIONS;
use crate::{CaseResult, Run, journal};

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

/// Leaves `score` with the correction that counts for its reply, and no other.
pub(crate) fn apply(
    corrections: &Corrections,
    score: &mut Score,
    case: &Case,
    saved: Option<&SavedReply>,
    contract: &Contract,
) {
    score.uncorrect();
    let reply = saved.and_then(|saved| saved.result.as_ref().ok());
    if let Some(correction) = reply.and_then(|reply| corrections.find(case, &reply.text)) {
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

    /// Like [`results`](Self::results), with the machine's own verdicts.
    pub fn uncorrected_results(&self) -> Result<impl Iterator<Item = Result<CaseResult<'_>>>> {
        Ok(self.results()?.map(|result| {
            let mut result = result?;
            result.outputs.iter_mut().for_each(|output| output.score.uncorrect());
            Ok(result)
        }))
    }
}
