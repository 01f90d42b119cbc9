//! The record of judges' calls.

use std::path::Path;

use kbeval_case::SavedReply;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::journal::{self, Journal};
use crate::names::JUDGEMENTS;
use crate::{Run, RunError};

/// One call to a judge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgement {
    /// The judge's name.
    pub judge: String,
    /// A hash of the judge's model and of all that it was sent. A call with the same key is not made again.
    pub key: String,
    /// The case, the prompt, and the judge's reply.
    #[serde(flatten)]
    pub call: SavedReply,
}

impl Judgement {
    /// A call that `judge` made.
    pub fn new(judge: impl Into<String>, key: impl Into<String>, call: SavedReply) -> Self {
        Self { judge: judge.into(), key: key.into(), call }
    }
}

/// A run folder's `judgements.ndjson`, open for appending.
#[derive(Debug)]
pub struct JudgementLog(Journal);

impl JudgementLog {
    /// Opens the log, and returns what it holds.
    ///
    /// Only a scorer that is called by a run into `folder` should do this, because that run holds the lock.
    pub fn open(folder: &Path) -> std::result::Result<(Self, Vec<Judgement>), RunError> {
        let journal = Journal::open(&folder.join(JUDGEMENTS))?;
        Ok((Self(journal), read(folder)?.collect::<Result<_>>()?))
    }

    /// Appends one call, or leaves the file as it was.
    pub fn append(&mut self, judgement: &Judgement) -> std::result::Result<(), RunError> {
        self.0.append(judgement)
    }
}

fn read(folder: &Path) -> Result<impl Iterator<Item = Result<Judgement>> + use<>> {
    Ok(journal::read(&folder.join(JUDGEMENTS))?.map(|line| Ok(line?.value)))
}

impl Run {
    /// Streams the judges' calls, those of the runs that it is a rescoring of included.
    pub fn judgements(&self) -> Result<impl Iterator<Item = Result<Judgement>>> {
        read(&self.folder)
    }
}
