//! The cases of a job, and the replies that may lie beside them.

use std::sync::{Mutex, PoisonError};

use kbeval_case::{Case, Conversations, SavedReply};
use kbeval_dataset::Reader;

use crate::Suite;
use crate::error::{Error, Result};
use crate::event::Listener;

/// What may bear on the verdict. Each is shown at once, and saved with the run.
pub(super) struct Warnings {
    listener: Listener,
    all: Mutex<Vec<String>>,
}

impl Warnings {
    pub(super) fn new(listener: Listener) -> Self {
        Self { listener, all: Mutex::default() }
    }

    pub(super) fn add(&self, warning: String) {
        let mut all = self.all.lock().unwrap_or_else(PoisonError::into_inner);
        if !all.contains(&warning) {
            self.listener.warn(&warning);
            all.push(warning);
        }
    }

    pub(super) fn all(&self) -> Vec<String> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

#[derive(Default)]
pub(super) struct Inputs {
    pub(super) cases: Vec<Case>,
    pub(super) replies: Vec<SavedReply>,
    /// The files, as messages name them.
    pub(super) name: String,
}

impl Inputs {
    pub(super) fn read(suite: &Suite, reader: &Reader, warnings: &Warnings) -> Result<Self> {
        if let Some(cases) = &suite.cases {
            return Ok(Self { cases: cases.clone(), replies: Vec::new(), name: "the cases".into() });
        }
        let files = &suite.settings.cases;
        if files.is_empty() {
            return Err(Error::settings("no cases are named; give --cases FILE, or begin with `kbeval init`"));
        }
        let name = files.iter().map(|file| file.display().to_string()).collect::<Vec<_>>().join(", ");
        let mut inputs = Self { name, ..Self::default() };
        for file in files {
            let mut set = reader.cases(file)?;
            for note in set.notes {
                if set.warnings.contains(&note) { warnings.add(note) } else { suite.listener.note(note) }
            }
            if inputs.cases.is_empty() {
                inputs.cases = set.cases;
            } else {
                inputs.cases.append(&mut set.cases);
            }
            inputs.replies.append(&mut set.replies);
        }
        Ok(inputs)
    }
}

/// The cases that `filter` and `sample` leave.
pub(super) fn subset(suite: &Suite, mut cases: Vec<Case>) -> Result<Vec<Case>> {
    let (all, settings) = (cases.len(), &suite.settings);
    if !settings.filter.is_empty() || settings.sample.is_some() {
        Conversations::check(&cases)?;
    }
    for condition in &settings.filter {
        cases = kbeval_dataset::filter(cases, condition)?;
    }
    if let Some(size) = settings.sample {
        cases = kbeval_dataset::sample(cases, size, settings.seed.unwrap_or(1));
    }
    if cases.len() < all {
        suite.listener.note(format!("only {} of the {all} cases are run", cases.len()));
    }
    Ok(cases)
}
