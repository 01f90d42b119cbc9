//! From saved outputs to `scores.ndjson`, a few at a time.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use kbeval_case::{Case, Conversations, Reply, SavedReply, write_json_line};
use kbeval_score::{EntailmentModel, Rubric, Score};

use crate::error::{At, Result};
use crate::folder::Folder;
use crate::names::SCORES;
use crate::outputs::Index;
use crate::score_record::ScoreRecord;
use crate::{Manifest, Run, RunError, RunStatus, Runner, corrections};

struct Slot<'a> {
    case: Cow<'a, Case>,
    repeat: u32,
    saved: Option<SavedReply>,
    superseded: Vec<SavedReply>,
    score: Score,
}

impl Slot<'_> {
    fn score(&mut self, rubric: &Rubric) {
        self.score = match self.saved.as_ref().map(|saved| &saved.result) {
            Some(Ok(reply)) => rubric.score(&self.case, reply),
            Some(Err(cause)) => rubric.score_error(&self.case, &format!("the call failed: {cause}")),
            None => rubric.score_error(&self.case, "there is no reply"),
        };
        add_superseded(rubric, &mut self.score, &self.case, &self.superseded);
    }
}

/// A later attempt erases no leak.
pub(crate) fn add_superseded(rubric: &Rubric, score: &mut Score, case: &Case, superseded: &[SavedReply]) {
    for saved in superseded {
        let broken_off = saved.text_before_error().map(Reply::new);
        if let Some(reply) = saved.result.as_ref().ok().or(broken_off.as_ref()) {
            rubric.add_earlier_attempt(score, case, saved.attempt, reply);
        }
    }
}

impl Runner<'_> {
    /// The rules take microseconds. Only a model, or scorers such as judges, are worth threads or a stop.
    pub(crate) fn scores_slowly(&self) -> bool {
        self.rubric.scorers().next().is_some() || self.rubric.model().is_some()
    }

    fn scoring_threads(&self) -> usize {
        let for_model = self.rubric.model().map_or(1, EntailmentModel::concurrency).max(1);
        if self.rubric.scorers().next().is_some() { self.concurrency.unwrap_or(for_model) } else { for_model }
    }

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
        folder.stage(SCORES, |file, path| self.write_scores(&cases, repeats, &index, file, path))?.commit()?;
        corrections::save(&self.corrections, &folder)?;
        manifest.scoring.corrections_sha256 = corrections::hash(&self.corrections);
        folder.end(&mut manifest, status)?;
        Ok(Run::new(folder.path, manifest, cases, index).with_corrections(self.corrections.clone()))
    }

    fn write_scores(
        &self,
        cases: &[Case],
        repeats: u32,
        index: &Index,
        file: &mut dyn Write,
        path: &Path,
    ) -> Result<()> {
        let threads = self.scoring_threads();
        let total = cases.len() as u64 * u64::from(repeats);
        let mut keys = (0..cases.len()).flat_map(|case| (1..=repeats).map(move |repeat| (case, repeat)));
        let mut reader = index.reader()?;
        let conversations = Conversations::of(cases);
        let mut done = 0;
        while done < total {
            let mut slots = Vec::new();
            for (case, repeat) in keys.by_ref().take(16 * threads) {
                let (saved, superseded) = (reader.get(case, repeat)?, reader.superseded(case, repeat)?);
                slots.push(Slot {
                    case: reader.as_asked(cases, &conversations, case, repeat)?,
                    repeat,
                    saved,
                    superseded,
                    score: Score::unscored(),
                });
            }
            self.score_slots(&mut slots, threads);
            for scorer in self.rubric.scorers() {
                if let Some(cause) = scorer.halted() {
                    let advice = "put that right, and run the same command again";
                    return Err(RunError::Target(format!("{}: {cause}; {advice}", scorer.name())));
                }
            }
            if self.scores_slowly() && self.is_stopping() {
                return Err(RunError::Interrupted { saved: index.entries.len() as u64, total });
            }
            for Slot { case, repeat, score, saved, .. } in &mut slots {
                corrections::apply(&self.corrections, score, case, saved.as_ref(), self.rubric.contract());
                write_json_line(&mut *file, &ScoreRecord { case_id: &case.id, repeat: *repeat, score }).at(path)?;
            }
            done += slots.len() as u64;
            (self.on_scored)(done, total);
        }
        Ok(())
    }

    fn score_slots(&self, slots: &mut [Slot<'_>], threads: usize) {
        let may_stop = self.scores_slowly();
        let queue = Mutex::new(slots.iter_mut());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || {
            while let Some(slot) = next().filter(|_| !(may_stop && self.is_stopping())) {
                slot.score(self.rubric);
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
