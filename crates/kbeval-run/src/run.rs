//! Reading a run folder.

use std::path::{Path, PathBuf};

use kbeval_case::{Case, Corrections, Line, Problem, Reply, SavedReply};
use kbeval_score::Score;

use crate::error::Result;
use crate::names::{CASES, OUTPUTS, SCORES};
use crate::outputs::Index;
use crate::score_record::ScoreRecord;
use crate::{Manifest, RunError, corrections, journal};

/// A saved run. It holds the cases, and reads outputs and scores from its folder as they are needed.
#[derive(Debug, Clone)]
pub struct Run {
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
    pub(crate) cases: Vec<Case>,
    pub(crate) index: Index,
    /// Whether the job that returned it found it finished already.
    pub(crate) is_replayed: bool,
    /// Scores that stand in for the saved ones, in the same order.
    pub(crate) rescored: Option<Vec<Score>>,
    pub(crate) corrections: Corrections,
}

/// One case with all its repeats.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CaseResult<'a> {
    /// The case.
    pub case: &'a Case,
    /// One for each repeat, in order, whether or not it got a reply.
    pub outputs: Vec<Output>,
}

/// One repeat of a case.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// From 1.
    pub repeat: u32,
    /// The highest attempt; `None` when no call is on record.
    pub saved: Option<SavedReply>,
    /// Its score, which is an error where the run was killed before scoring.
    pub score: Score,
}

impl Output {
    /// The reply, unless the call failed or was never made.
    pub fn reply(&self) -> Option<&Reply> {
        self.saved.as_ref()?.result.as_ref().ok()
    }
}

impl Run {
    /// Opens a run folder of this or any earlier format, finished or not. It changes nothing there.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let manifest = Manifest::read(folder)?;
        let cases = journal::read(&folder.join(CASES))?.map(|line| Ok(line?.value)).collect::<Result<Vec<Case>>>()?;
        // There may be more shards than cases.
        if cases.is_empty() && manifest.shard.is_none() {
            return Err(RunError::folder(folder, format!("{CASES} is missing or empty")));
        }
        let index = Index::read(&folder.join(OUTPUTS), &cases)?;
        Ok(Self { corrections: corrections::read(folder)?, ..Self::new(folder.into(), manifest, cases, index) })
    }

    pub(crate) fn new(folder: PathBuf, manifest: Manifest, cases: Vec<Case>, index: Index) -> Self {
        Self { folder, manifest, cases, index, is_replayed: false, rescored: None, corrections: Corrections::default() }
    }

    /// Whether the job that returned it found it finished already, and so made no new calls.
    pub fn is_replayed(&self) -> bool {
        self.is_replayed
    }

    /// Whether its scores were made by [`rescored_like`](Self::rescored_like), and are not those in its folder.
    pub fn is_rescored_in_memory(&self) -> bool {
        self.rescored.is_some()
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// How the run was made and scored.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The same, with one more warning for its reports. Its folder is not changed.
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.manifest.add_notes([note.into()]);
        self
    }

    /// The cases as they were scored.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Streams each case with its outputs and scores, in the order of the cases.
    pub fn results(&self) -> Result<impl Iterator<Item = Result<CaseResult<'_>>>> {
        let path = self.folder.join(SCORES);
        let (is_scored, mut scores, mut reader) =
            (path.exists(), journal::read::<ScoreRecord<String, Score>>(&path)?, self.index.reader()?);
        let mut rescored = self.rescored.iter().flatten();
        Ok(self.cases.iter().enumerate().map(move |(position, case)| {
            let output = |repeat: u32| {
                let score = match scores.next().transpose()? {
                    Some(Line { value, .. }) if (&value.case_id, value.repeat) == (&case.id, repeat) => value.score,
                    None if !is_scored => Score::unscored(),
                    _ => {
                        let cause =
                            format!("the score of case {}, repeat {repeat}, is missing or out of order", case.id);
                        return Err(Problem::new(path.display(), cause).into());
                    }
                };
                let saved = reader.get(position, repeat)?;
                let mut score = rescored.next().cloned().unwrap_or(score);
                corrections::apply(
                    &self.corrections,
                    &mut score,
                    case,
                    saved.as_ref(),
                    &self.manifest.scoring.contract,
                );
                Ok(Output { repeat, saved, score })
            };
            Ok(CaseResult { case, outputs: (1..=self.manifest.generation.repeats).map(output).collect::<Result<_>>()? })
        }))
    }
}
