//! Doing one job: a batch, or a conversation turn by turn.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use kbeval_case::{Case, Contract, Reply, Request};
use kbeval_target::{Attempt, Session, Target, TargetError};

use crate::plan::{Job, Key};
use crate::turns::after_turns;

pub(crate) type Answered = (Request, Attempt);

pub(crate) struct Caller<'a> {
    pub(crate) target: &'a dyn Target,
    pub(crate) contract: &'a Contract,
    pub(crate) cases: &'a [Case],
    pub(crate) seeds: &'a [u64],
    /// The user's own columns that the target sends.
    pub(crate) columns: Vec<String>,
    /// The least time between the starts of two calls.
    pub(crate) pause: Duration,
}

impl Caller<'_> {
    /// One result for each of the job's keys. `is_stopping` ends a conversation between its turns.
    pub(crate) fn call(&self, job: &Job, is_stopping: impl Fn() -> bool) -> Vec<Answered> {
        match job {
            Job::Batch(keys) => self.batch(keys),
            Job::Turns(keys) => self.conversation(keys, is_stopping),
        }
    }

    fn request(&self, case: &Case, repeat: u32) -> Request {
        let mut request = self.contract.request(case, repeat, self.seeds[repeat as usize - 1]);
        request.extra =
            self.columns.iter().filter_map(|name| Some((name.clone(), case.extra.get(name)?.clone()))).collect();
        request
    }

    fn batch(&self, keys: &[Key]) -> Vec<Answered> {
        let requests: Vec<Request> =
            keys.iter().map(|(case, repeat)| self.request(&self.cases[*case], *repeat)).collect();
        let results =
            timed(keys.len(), || self.target.answer_batch(&requests).into_iter().map(Attempt::from).collect());
        requests.into_iter().zip(results).collect()
    }

    fn conversation(&self, keys: &[Key], is_stopping: impl Fn() -> bool) -> Vec<Answered> {
        let mut session = Session::default();
        let mut answered: Vec<Answered> = Vec::new();
        let mut said: Vec<(&Case, Reply)> = Vec::new();
        for (position, repeat) in keys {
            let case = &self.cases[*position];
            let request = match said[..] {
                [] => self.request(case, *repeat),
                _ => self.request(&after_turns(case, &said), *repeat),
            };
            let attempt = match answered.get(said.len()) {
                Some((failed, _)) => {
                    Err(TargetError::failed(format!("the earlier turn {} got no reply", failed.case_id))).into()
                }
                None if !said.is_empty() && is_stopping() => Err(TargetError::failed("the run was stopped")).into(),
                None => {
                    std::thread::sleep(if said.is_empty() { Duration::ZERO } else { self.pause });
                    timed(1, || vec![self.target.attempt(&request, &mut session)]).remove(0)
                }
            };
            if let Ok(reply) = &attempt.result
                && keys.len() > 1
            {
                said.push((case, Reply::new(kbeval_case::split_thinking(&reply.text).0)));
            }
            answered.push((request, attempt));
        }
        answered
    }
}

/// `count` attempts, each with its share of the time unless it has a latency of its own.
fn timed(count: usize, answer: impl FnOnce() -> Vec<Attempt>) -> Vec<Attempt> {
    let started = Instant::now();
    let mut attempts = match catch_unwind(AssertUnwindSafe(answer)) {
        Ok(attempts) if attempts.len() == count => attempts,
        Ok(attempts) => {
            let cause = format!("the target gave {} results for {count} requests", attempts.len());
            vec![Err(TargetError::fatal(cause)).into(); count]
        }
        Err(panic) => vec![Err(TargetError::from_panic(&*panic)).into(); count],
    };
    let share = (started.elapsed().as_secs_f64() * 1e6 / count as f64).round() / 1e3;
    for attempt in &mut attempts {
        match &mut attempt.result {
            Ok(reply) => reply.latency_ms = reply.latency_ms.or(Some(share)),
            Err(_) => attempt.lost_ms = share,
        }
    }
    attempts
}
