//! Making the calls that a run still lacks.
//!
//! One thread hands out the work and saves the results. It starts a call only when an earlier one is on record, so a
//! kill loses no more than the calls in flight.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::channel;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use kbeval_case::{Case, Reply, Request, SavedReply};
use kbeval_target::{Target, TargetError};

use crate::error::Result;
use crate::journal::Journal;
use crate::outputs::Index;
use crate::saving::storable;
use crate::{Generation, Progress, RunError, Runner};

/// A target that has never answered is given up after this many failed calls.
const FAILURES_TO_GIVE_UP: u64 = 5;
/// How often the stop flag is read.
const TICK: Duration = Duration::from_millis(50);

/// The cases and repeats of one call.
type Job = Vec<(usize, u32)>;
type Results = Vec<std::result::Result<Reply, TargetError>>;

pub(crate) struct Dispatch<'a> {
    runner: &'a Runner<'a>,
    target: &'a dyn Target,
    cases: &'a [Case],
    generation: &'a Generation,
    index: &'a Index,
    /// The least time between the starts of two calls.
    pause: Duration,
    /// Whether the folder held a reply at the start. If not, its failures say nothing about their cases.
    had_reply: bool,
    progress: Progress,
}

impl<'a> Dispatch<'a> {
    pub(crate) fn new(
        runner: &'a Runner<'a>,
        target: &'a dyn Target,
        cases: &'a [Case],
        generation: &'a Generation,
        index: &'a Index,
        pause: Duration,
    ) -> Self {
        let had_reply = index.entries.iter().any(|entry| !entry.failed);
        let kept =
            index.entries.iter().filter(|entry| !entry.failed || (had_reply && !runner.retry_errors)).count() as u64;
        let progress = Progress {
            total: cases.len() as u64 * u64::from(generation.repeats),
            done: kept,
            resumed: kept,
            errors: 0,
        };
        (runner.on_progress)(progress);
        Self { runner, target, cases, generation, index, pause, had_reply, progress }
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.progress.done >= self.progress.total
    }

    /// The attempt to make at one repeat of a case; `None` when what is on record stands.
    fn attempt(&self, (case, repeat): (usize, u32)) -> Option<u32> {
        match self.index.get(case, repeat) {
            None => Some(1),
            Some(entry) => {
                (entry.failed && (self.runner.retry_errors || !self.had_reply)).then(|| entry.attempt.saturating_add(1))
            }
        }
    }

    /// Every call of a whole run: pass after pass over the cases, or fixed batches with all their repeats.
    fn all_jobs(&self) -> Box<dyn Iterator<Item = Job>> {
        let (cases, repeats) = (self.cases.len(), self.generation.repeats);
        let with_repeats = move |case| (1..=repeats).map(move |repeat| (case, repeat));
        match self.generation.batch_cases {
            None => Box::new((1..=repeats).flat_map(move |repeat| (0..cases).map(move |case| vec![(case, repeat)]))),
            Some(size) => Box::new(
                (0..cases)
                    .step_by(size)
                    .map(move |first| (first..cases.min(first.saturating_add(size))).flat_map(with_repeats).collect()),
            ),
        }
    }

    /// The calls to make. Those that failed before come last, so that they cannot block a run for ever.
    fn jobs(&self) -> impl Iterator<Item = Job> {
        let is_new = |job: &Job| job.iter().any(|key| self.attempt(*key) == Some(1));
        let again =
            self.all_jobs().filter(move |job| !is_new(job) && job.iter().any(|key| self.attempt(*key).is_some()));
        self.all_jobs().filter(is_new).chain(again)
    }

    fn call(&self, job: &Job) -> (Vec<Request>, Results) {
        let contract = self.runner.rubric.contract();
        let request = |(case, repeat): &(usize, u32)| {
            contract.request(&self.cases[*case], *repeat, self.generation.seeds[*repeat as usize - 1])
        };
        let (requests, started): (Vec<Request>, _) = (job.iter().map(request).collect(), Instant::now());
        let answer = || match self.generation.batch_cases {
            None => vec![self.target.answer(&requests[0])],
            Some(_) => self.target.answer_batch(&requests),
        };
        let mut results = match catch_unwind(AssertUnwindSafe(answer)) {
            Ok(results) if results.len() == job.len() => results,
            Ok(results) => vec![
                Err(TargetError::fatal(format!(
                    "the target gave {} results for {} requests",
                    results.len(),
                    job.len()
                )));
                job.len()
            ],
            Err(panic) => vec![Err(TargetError::from_panic(&*panic)); job.len()],
        };
        let share = (started.elapsed().as_secs_f64() * 1e6 / job.len() as f64).round() / 1e3;
        for reply in results.iter_mut().flatten() {
            reply.latency_ms.get_or_insert(share);
        }
        (requests, results)
    }

    pub(crate) fn run(self, journal: &mut Journal) -> Result<()> {
        let workers = self.runner.concurrency.unwrap_or_else(|| self.target.concurrency()).max(1);
        let ((hand_out, queue), (hand_in, finished)) = (channel::<Job>(), channel());
        let queue = Mutex::new(queue);
        let mut state = State {
            progress: self.progress,
            answered: self.had_reply,
            failed_calls: 0,
            last_failure: String::new(),
            end: None,
        };
        std::thread::scope(|scope| {
            let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
            for hand_in in std::iter::repeat_n(hand_in, workers) {
                let this = &self;
                scope.spawn(move || {
                    std::iter::from_fn(next).try_for_each(|job| hand_in.send((this.call(&job), job)).ok())
                });
            }
            let (mut jobs, mut in_flight, mut next_start) = (self.jobs().peekable(), 0, Instant::now());
            loop {
                if state.end.is_none() && self.runner.is_stopping() && (in_flight > 0 || jobs.peek().is_some()) {
                    state.end = Some(RunError::Interrupted { saved: 0, total: state.progress.total });
                }
                if state.end.is_some() {
                    self.target.cancel();
                }
                // While it looks hopeless, the calls in flight decide.
                let wants_more = state.end.is_none() && !state.looks_hopeless() && jobs.peek().is_some();
                if in_flight == 0 && !wants_more {
                    break;
                }
                let until_start = next_start.saturating_duration_since(Instant::now());
                let has_room = wants_more && in_flight < workers;
                if let Some(job) = jobs.next_if(|_| has_room && until_start.is_zero()) {
                    in_flight += usize::from(hand_out.send(job).is_ok());
                    next_start = Instant::now() + self.pause;
                } else if let Ok(((requests, results), job)) =
                    finished.recv_timeout(if has_room { until_start.min(TICK) } else { TICK })
                {
                    in_flight -= 1;
                    self.save(&mut state, journal, job, requests, results);
                }
            }
            drop(hand_out);
        });
        match state.end {
            Some(RunError::Interrupted { total, .. }) => {
                Err(RunError::Interrupted { saved: state.progress.done, total })
            }
            Some(error) => Err(error),
            None if state.answered => self.target.finish().map_err(|error| RunError::Target(error.to_string())),
            None => Err(RunError::Target(format!("every call failed, the last with: {}", state.last_failure))),
        }
    }

    fn save(&self, state: &mut State, journal: &mut Journal, job: Job, requests: Vec<Request>, results: Results) {
        state.failed_calls += u64::from(results.iter().all(|result| result.is_err()));
        for ((key, request), result) in job.into_iter().zip(requests).zip(results) {
            let Some(attempt) = self.attempt(key) else { continue };
            let result = match result {
                Ok(reply) => storable(reply, &self.cases[key.0], self.runner.limits.max_record_bytes),
                // Neither a bad key nor a call that was cut off is the case's fault, so a resumed run makes them again.
                Err(_) if state.end.is_some() => continue,
                Err(error) if error.is_fatal() => {
                    state.end = Some(RunError::Target(error.to_string()));
                    continue;
                }
                Err(error) if error.to_string().trim().is_empty() => {
                    Err("the target reported an error, with no message".into())
                }
                Err(error) => Err(error.to_string()),
            };
            let mut saved = SavedReply::new(request.case_id, request.repeat, result);
            (saved.attempt, saved.prompt) = (attempt, Some(request.prompt));
            if let Err(error) = journal.append(&saved) {
                state.end = Some(error);
                return;
            }
            state.progress.done += 1;
            match saved.result {
                Ok(_) => state.answered = true,
                Err(cause) => (state.progress.errors, state.last_failure) = (state.progress.errors + 1, cause),
            }
        }
        (self.runner.on_progress)(state.progress);
    }
}

struct State {
    progress: Progress,
    /// Whether the target has ever given this run a reply.
    answered: bool,
    failed_calls: u64,
    last_failure: String,
    /// Why the run is ending early.
    end: Option<RunError>,
}

impl State {
    fn looks_hopeless(&self) -> bool {
        !self.answered && self.failed_calls >= FAILURES_TO_GIVE_UP
    }
}
