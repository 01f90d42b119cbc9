//! From saved outputs to `scores.ndjson`, a few at a time.

use std::sync::{Mutex, PoisonError};

use kbeval_case::{Case, SavedReply, write_json_line};
use kbeval_score::Score;
use serde::Serialize;

use crate::error::{At, Result};
use crate::folder::{Folder, SCORES};
use crate::outputs::Index;
use crate::{Manifest, Run, RunError, RunStatus, Runner};

#[derive(Serialize)]
struct Record<'a> {
    case_id: &'a str,
    repeat: u32,
    #[serde(flatten)]
    score: &'a Score,
}

struct Slot<'a> {
    case: &'a Case,
    repeat: u32,
    saved: Option<SavedReply>,
    score: Score,
}

impl Runner<'_> {
    /// Scores the outputs, and ends the run as `status`.
    pub(crate) fn finish(
        &self,
        folder: Folder,
        mut manifest: Manifest,
        cases: Vec<Case>,
        index: Index,
        status: RunStatus,
    ) -> Result<Run> {
        let repeats = manifest.generation.repeats;
        // The rules take microseconds. Only added scorers, such as judges, may be worth threads or a stop.
        let slow = self.rubric.scorers().next().is_some();
        let threads = if slow { self.concurrency.unwrap_or(1) } else { 1 };
        let mut keys = (0..cases.len()).flat_map(|case| (1..=repeats).map(move |repeat| (case, repeat))).peekable();
        let mut reader = index.reader()?;
        let staged = folder.stage(SCORES, |file, path| {
            while keys.peek().is_some() {
                let slot = |(case, repeat)| {
                    Ok(Slot { case: &cases[case], repeat, saved: reader.get(case, repeat)?, score: Score::unscored() })
                };
                let mut slots = keys.by_ref().take(16 * threads).map(slot).collect::<Result<Vec<_>>>()?;
                self.score_slots(&mut slots, threads, slow);
                if let Some(cause) =
                    self.rubric.scorers().find_map(|scorer| Some(format!("{}: {}", scorer.name(), scorer.halted()?)))
                {
                    return Err(RunError::Target(format!("{cause}; put that right, and run the same command again")));
                }
                if slow && self.is_stopping() {
                    return Err(RunError::Interrupted {
                        saved: index.entries.len() as u64,
                        total: cases.len() as u64 * u64::from(repeats),
                    });
                }
                for Slot { case, repeat, score, .. } in &slots {
                    write_json_line(&mut *file, &Record { case_id: &case.id, repeat: *repeat, score }).at(path)?;
                }
            }
            Ok(())
        });
        staged?.commit()?;
        drop(keys);
        folder.end(&mut manifest, status)?;
        Ok(Run { folder: folder.path, manifest, cases, index })
    }

    fn score_slots(&self, slots: &mut [Slot<'_>], threads: usize, may_stop: bool) {
        let queue = Mutex::new(slots.iter_mut());
        let next = || {
            queue.lock().unwrap_or_else(PoisonError::into_inner).next().filter(|_| !(may_stop && self.is_stopping()))
        };
        let work = || {
            while let Some(slot) = next() {
                slot.score = match slot.saved.as_ref().map(|saved| &saved.result) {
                    Some(Ok(reply)) => self.rubric.score(slot.case, reply),
                    Some(Err(cause)) => self.rubric.score_error(slot.case, &format!("the call failed: {cause}")),
                    None => self.rubric.score_error(slot.case, "there is no reply"),
                };
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                scope.spawn(work);
            }
            work();
        });
    }
}
